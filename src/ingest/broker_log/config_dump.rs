//! The settings that a broker logs at its start, and again after a dynamic change.

use crate::source::broker_log::{Hit, Line};

/// The line before the settings.
pub const ANCHOR: &str = "KafkaConfig values:";
/// This holds the 450 settings of Kafka 4.4 behind the longest prefixes.
const MAX_DUMP_BYTES: usize = 96 << 10;

/// The bytes from the start of a dump on. Only the last dump of a log is parsed.
pub struct ConfigDump {
    /// The number of its first line in the log.
    pub line: u64,
    /// Where the dump starts in the next block of the log.
    start: usize,
    bytes: Vec<u8>,
}

impl ConfigDump {
    /// The dump that starts at `hit`.
    pub fn at(hit: &Hit<'_>) -> Self {
        Self { line: hit.number, start: hit.before.len(), bytes: Vec::new() }
    }

    /// Takes in the block of the hit, or a later one.
    pub fn add(&mut self, block: &[u8]) {
        let rest = &block[std::mem::take(&mut self.start).min(block.len())..];
        self.bytes.extend(&rest[..rest.len().min(MAX_DUMP_BYTES - self.bytes.len())]);
    }

    /// The dump as a log of the stock layout, from the lines of `stream`.
    pub fn text(&self, stream: &str) -> String {
        let raw = String::from_utf8_lossy(&self.bytes);
        // The last line may have been cut.
        let whole = raw.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let mut lines = whole
            .map(|line| Line::parse(line.trim_end_matches('\n')))
            .filter(|it| it.stream == stream);
        let mut text = format!("INFO {ANCHOR}");
        let in_json = lines.next().map(|first| first.exception).unwrap_or_default();
        let following =
            lines.take_while(|line| line.level.is_none()).map(|line| line.text.into_owned());
        for line in in_json.into_iter().chain(following).take_while(|line| line.contains(" =")) {
            text.extend(["\n\t", line.trim().trim_start_matches("#011")]);
        }
        text
    }
}
