//! The text of `kafka-dump-log`, as the facts of the segments that it shows. Only numbers are read,
//! never keys or payloads.

use crate::base::pattern;
use crate::format::damage::{Cause, Damage};
use crate::format::names::{FileKind, FileName};
use crate::model::{Coverage, FirstBatch, LogFacts, Peak};

/// Further damaged batches of one file are only counted.
const MAX_DAMAGE: usize = 16;

/// What the text shows of one `.log` file.
#[derive(Debug, Default)]
pub struct DumpedSegment {
    /// The directory in the `Dumping` line. It is empty if the paste has lost that line.
    pub dir: String,
    pub base_offset: i64,
    /// The end of the last batch shown.
    pub end_position: u64,
    pub log: LogFacts,
}

/// The segments in a paste.
pub fn parse(text: &str) -> Vec<DumpedSegment> {
    let mut segments: Vec<DumpedSegment> = Vec::new();
    // The file of the lines that follow. `None` is a file other than a `.log`.
    let mut next = Some((String::new(), None));
    let mut is_open = false;
    for line in text.lines().map(|line| line.trim_start_matches(['>', ' ', '\t'])) {
        if let Some(path) = line.strip_prefix("Dumping ") {
            let path = path.trim_end().replace('\\', "/");
            let (dir, name) = path.rsplit_once('/').unwrap_or(("", &path));
            let name = FileName::parse(name).filter(|name| name.kind == FileKind::Log);
            (next, is_open) = (name.map(|name| (dir.to_owned(), name.offset)), false);
        } else if let Some(batch) = Batch::parse(line) {
            if let Some((dir, base_offset)) = next.take() {
                let base_offset = base_offset.unwrap_or(batch.base_offset);
                segments.push(DumpedSegment { dir, base_offset, ..DumpedSegment::default() });
                is_open = true;
            }
            segments.last_mut().filter(|_| is_open).into_iter().for_each(|it| it.add(&batch));
        } else if let Some(segment) = segments.last_mut().filter(|_| is_open) {
            segment.add_other(line);
        }
    }
    segments
}

impl DumpedSegment {
    fn add(&mut self, batch: &Batch) {
        let log = &mut self.log;
        // The paste may end before the file does, so it never counts as the whole file.
        log.coverage = Coverage::Edges;
        self.end_position = batch.position.saturating_add(batch.size_bytes);
        if let Some(stored) = batch.bad_crc {
            let cause = Cause::CrcMismatch { stored, computed: stored };
            let offsets = Some((batch.base_offset, batch.last_offset));
            return self.damaged(Damage::at(batch.position, batch.size_bytes, cause, offsets));
        }
        let timestamp = batch.timestamp;
        if batch.position == 0 && log.first.is_none() {
            log.first = Some(FirstBatch {
                base_offset: batch.base_offset,
                last_offset: batch.last_offset,
                size_bytes: batch.size_bytes,
                first_timestamp: timestamp,
                max_timestamp: timestamp,
            });
        }
        (log.last_offset, log.last_timestamp) = (Some(batch.last_offset), timestamp);
        log.min_timestamp = log.min_timestamp.into_iter().chain(timestamp).min();
        if let Some(timestamp) = timestamp.filter(|it| Some(*it) > log.peak.map(|it| it.timestamp))
        {
            log.peak = Some(Peak {
                timestamp,
                offset: batch.last_offset,
                exact: batch.base_offset == batch.last_offset,
                position: batch.position,
                producer_id: batch.producer_id,
            });
        }
    }

    /// Reads the line of a record, or the tool's note on a torn tail.
    fn add_other(&mut self, line: &str) {
        if let Some(found) = pattern!(r"^Found (\d+) invalid bytes at the end").captures(line) {
            let length = found[1].parse().unwrap_or(0);
            self.damaged(Damage::at(self.end_position, length, Cause::TornTail, None));
            self.end_position = self.end_position.saturating_add(length);
        }
        let Some(record) = line.strip_prefix("| ").map(Fields::of) else { return };
        let (Some(offset), Some(timestamp)) = (record.number("offset"), record.timestamp()) else {
            return;
        };
        let log = &mut self.log;
        log.min_timestamp = log.min_timestamp.map(|least| least.min(timestamp));
        if let Some(peak) = log.peak.as_mut().filter(|it| !it.exact && it.timestamp == timestamp) {
            (peak.offset, peak.exact) = (offset, true);
        }
    }

    fn damaged(&mut self, damage: Damage) {
        match self.log.damage.len() < MAX_DAMAGE {
            true => self.log.damage.push(Damage { after_offset: self.log.last_offset, ..damage }),
            false => self.log.more_damage += 1,
        }
    }
}

/// The line of a batch, or of a message in a format before v2.
struct Batch {
    base_offset: i64,
    last_offset: i64,
    position: u64,
    size_bytes: u64,
    timestamp: Option<i64>,
    producer_id: Option<i64>,
    /// The stored checksum, if the tool found it wrong.
    bad_crc: Option<u32>,
}

impl Batch {
    fn parse(line: &str) -> Option<Self> {
        let is_batch = line.starts_with("baseOffset: ") || line.starts_with("offset: ");
        let fields = is_batch.then(|| Fields::of(line))?;
        fields.get("CreateTime").or(fields.get("LogAppendTime")).or(fields.get("magic"))?;
        let base_offset = fields.number("baseOffset").or(fields.number("offset"))?;
        let is_bad = fields.get("isvalid") == Some("false");
        Some(Self {
            base_offset,
            last_offset: fields.number("lastOffset").unwrap_or(base_offset),
            position: fields.number("position")?.unsigned_abs(),
            size_bytes: fields.number("size").unwrap_or(0).unsigned_abs(),
            timestamp: fields.timestamp(),
            producer_id: fields.number("producerId"),
            bad_crc: is_bad.then(|| fields.number("crc").unwrap_or(0) as u32),
        })
    }
}

/// The `name: value` pairs of a line, up to the first that a producer chose.
struct Fields<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Fields<'a> {
    fn of(line: &'a str) -> Self {
        let mut words = line.split_ascii_whitespace();
        let pairs = std::iter::from_fn(|| Some((words.next()?.strip_suffix(':')?, words.next()?)));
        Self(
            pairs
                .take_while(|(name, _)| !matches!(*name, "headerKeys" | "key" | "payload"))
                .collect(),
        )
    }

    fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
    }

    /// Kafka prints -1 for a value that is not set.
    fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.parse().ok().filter(|number| *number >= 0)
    }

    fn timestamp(&self) -> Option<i64> {
        self.number("CreateTime").or(self.number("LogAppendTime"))
    }
}
