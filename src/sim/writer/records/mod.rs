//! Reads the JSON Lines of `dump` back into batches, perhaps after someone has edited them.

mod input;
mod line;

use std::path::Path;

use self::input::Lines;
use self::line::{Line, LineBatch};
use super::{GivenBatch, GivenRecord};
use crate::base::error::{Error, Result};
use crate::base::units::GIB;
use crate::format::batch::NO_TIMESTAMP;
use crate::format::codec::Codec;
use crate::format::encode::BatchSpec;
use crate::format::names::DirName;
use crate::sim::layout::is_topic_name;

/// What to do with the names and offsets in a dump.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Each record goes to the partition that its line names.
    pub keep_names: bool,
    /// Offsets count up from 0, whatever the lines say.
    pub renumber: bool,
}

/// The batches of a file of records. Only one is in memory at a time.
pub struct Reader {
    lines: Lines,
    options: Options,
    /// The partition that the lines last named, as they spell it.
    partition: Option<String>,
    /// The least offset that the next record may have.
    next_offset: i64,
    leader_epoch: i32,
    open: Option<OpenBatch>,
}

/// A batch that the next line may still join.
struct OpenBatch {
    batch: GivenBatch,
    described: LineBatch,
    line_bytes: u64,
}

impl Reader {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, options: Options) -> Result<Self> {
        let lines = Lines::open(path)?;
        Ok(Self { lines, options, partition: None, next_offset: 0, leader_epoch: 0, open: None })
    }

    fn next_batch(&mut self) -> Result<Option<GivenBatch>> {
        while let Some(text) = self.lines.next_line()? {
            let line_bytes = text.len() as u64;
            let parsed = serde_json::from_slice(text);
            let mut line: Line = parsed.map_err(|cause| self.unreadable(&cause))?;
            let mut done = None;
            if self.enter_partition(line.partition.take())? {
                done = self.close(i64::MAX);
                (self.next_offset, self.leader_epoch) = (0, 0);
            }
            let described = line.batch.unwrap_or_default();
            let record = self.record(line)?;
            if !self.open.as_ref().is_some_and(|open| open.takes(&described)) {
                done = done.or_else(|| {
                    self.close(described.base_offset.unwrap_or(i64::MAX).min(record.offset))
                });
                self.begin(described, &record)?;
            }
            self.add(record, line_bytes)?;
            if done.is_some() {
                return Ok(done);
            }
        }
        Ok(self.close(i64::MAX))
    }

    /// Whether a line that names `partition` is the first of another one.
    fn enter_partition(&mut self, partition: Option<String>) -> Result<bool> {
        if partition.is_none() || partition == self.partition {
            return Ok(false);
        }
        let earlier = std::mem::replace(&mut self.partition, partition);
        if earlier.is_some() && !self.options.keep_names && !self.options.renumber {
            return Err(self
                .lines
                .error("the records of a second partition begin here")
                .with_help(
                    "--keep-names writes each partition under its own name, and --renumber joins \
                     them.",
                ));
        }
        Ok(self.options.keep_names)
    }

    fn record(&self, line: Line) -> Result<GivenRecord> {
        if line.value_withheld {
            let error = self.lines.error("the dump withheld this record's value");
            return Err(error.with_help("Make the dump with --show-secrets."));
        }
        let offset = line.offset.filter(|_| !self.options.renumber).unwrap_or(self.next_offset);
        if !(self.next_offset..i64::MAX).contains(&offset) {
            let least = self.next_offset;
            return Err(self
                .lines
                .error(format_args!(
                    "the offset {offset} is out of order; the next one free is {least}"
                ))
                .with_help("Offsets must rise. --renumber gives the records new ones."));
        }
        let record = line.into_record(offset);
        if record.timestamp < NO_TIMESTAMP {
            return Err(self.lines.error("a timestamp cannot be negative; null stands for none"));
        }
        Ok(record)
    }

    fn begin(&mut self, described: LineBatch, first: &GivenRecord) -> Result<()> {
        let mut spec = described.spec(first, self.leader_epoch);
        if let Some(fault) = impossible(&spec) {
            return Err(self.lines.error(fault));
        }
        // The cleaner keeps a batch's first offset when it removes its first record.
        if let Some(base_offset) = described.base_offset.filter(|_| self.keeps_range(&spec)) {
            let least = self.next_offset.max(first.offset - i64::from(i32::MAX));
            spec.base_offset = base_offset.clamp(least, first.offset);
        }
        self.leader_epoch = spec.leader_epoch;
        let batch = GivenBatch { partition: self.own_name()?, spec, records: Vec::new() };
        self.open = Some(OpenBatch { batch, described, line_bytes: 0 });
        Ok(())
    }

    fn add(&mut self, record: GivenRecord, line_bytes: u64) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        let spec = &mut open.batch.spec;
        open.line_bytes += line_bytes;
        if open.line_bytes > GIB || record.offset - spec.base_offset > i32::MAX.into() {
            return Err(self.lines.error("this record makes its batch larger than Kafka's can be"));
        }
        if spec.magic < 2 && !record.headers.is_empty() {
            return Err(self.lines.error("headers need a batch whose magic is 2"));
        }
        spec.last_offset = record.offset;
        self.next_offset = record.offset + 1;
        open.batch.records.push(record);
        Ok(())
    }

    /// Ends the open batch. The batch keeps its original last offset, but ends before `limit`.
    fn close(&mut self, limit: i64) -> Option<GivenBatch> {
        let OpenBatch { mut batch, described, .. } = self.open.take()?;
        if let Some(last_offset) = described.last_offset.filter(|_| self.keeps_range(&batch.spec)) {
            let most =
                limit.saturating_sub(1).min(batch.spec.base_offset.saturating_add(i32::MAX.into()));
            batch.spec.last_offset = batch.spec.last_offset.max(last_offset.min(most));
            self.next_offset = batch.spec.last_offset + 1;
        }
        Some(batch)
    }

    /// Whether a batch's offsets may reach beyond those of its records.
    fn keeps_range(&self, spec: &BatchSpec) -> bool {
        spec.magic == 2 && !self.options.renumber
    }

    fn own_name(&self) -> Result<Option<(String, i32)>> {
        let Some(name) = self.partition.as_ref().filter(|_| self.options.keep_names) else {
            return Ok(None);
        };
        match DirName::parse(name).filter(|name| is_topic_name(&name.topic) && name.partition >= 0)
        {
            Some(name) => Ok(Some((name.topic, name.partition))),
            None => Err(self.lines.error("`partition` is not a name such as orders-0")),
        }
    }

    fn unreadable(&self, cause: &serde_json::Error) -> Error {
        let message = cause.to_string();
        let why = message.rsplit_once(" at line ").map_or(&*message, |(why, _)| why);
        // Such a message quotes the value, which may be a payload.
        let why = match why.split_once(", expected ").filter(|_| why.starts_with("invalid ")) {
            Some((_, expected)) => format!("expected {expected}"),
            None => why.to_owned(),
        };
        self.lines.error(format_args!("{why} (column {})", cause.column())).with_help(
            "Each line is one record, as `klogscan dump --json` prints it. The least is \
             {\"timestamp\":1767225600000,\"key\":\"k\",\"value\":\"v\"}.",
        )
    }
}

impl Iterator for Reader {
    type Item = Result<GivenBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().transpose()
    }
}

impl OpenBatch {
    /// Whether a record that was in a batch like `described` joins this one.
    fn takes(&self, described: &LineBatch) -> bool {
        let spec = &self.batch.spec;
        let holds_several = !spec.control && (spec.magic == 2 || spec.codec != Codec::None);
        holds_several && described.base_offset.is_some() && *described == self.described
    }
}

/// Why no broker could hold such a batch.
fn impossible(spec: &BatchSpec) -> Option<&'static str> {
    let needs_v2 =
        spec.codec == Codec::Zstd || spec.producer_id >= 0 || spec.transactional || spec.control;
    if spec.magic > 2 {
        Some("`magic` must be 0, 1 or 2")
    } else if spec.magic < 2 && needs_v2 {
        Some("zstd, producer ids and control records need a batch whose magic is 2")
    } else if spec.transactional && spec.producer_id < 0 {
        Some("a transactional batch needs a `producer_id`")
    } else {
        None
    }
}
