//! Takes the batches that are kept, in order, and decides where segments begin.

use std::path::Path;

use crate::base::error::Result;
use crate::format::batch::Batch;
use crate::format::index::OffsetEntry;
use crate::format::record::{Decoder, TxnMarker};
use crate::rules::index::Indexer;
use crate::rules::producer_state::ProducerState;
use crate::rules::roll::{Incoming, OpenSegment, RollLimits};
use crate::settings::LogConfig;
use crate::sim::writer::PartitionWriter;

/// Above this many producers, those that a broker would have forgotten are dropped at each roll.
const MANY_PRODUCERS: usize = 100_000;

/// Where the batches go.
enum Target {
    Files(Box<PartitionWriter>),
    /// A dry run follows only the producers.
    Nowhere(ProducerState, Box<Decoder>),
}

/// The new log.
pub struct Sink {
    target: Target,
    /// Only what a segment can hold forces a roll, so that the old boundaries stay.
    limits: RollLimits,
    expiration_ms: i64,
    active: Option<(OpenSegment, Indexer)>,
    /// The base offset of a segment of the input that has not been begun here yet.
    wanted_base: Option<i64>,
    mtime_ms: i64,
    pub start_offset: Option<i64>,
    /// The offset after the last batch.
    pub end_offset: i64,
}

impl Sink {
    /// A log in the new directory `dir`, or nowhere.
    pub fn new(
        dir: Option<&Path>,
        config: &LogConfig,
        producers: ProducerState,
        now_ms: i64,
    ) -> Result<Self> {
        let config = LogConfig { preallocate: false, ..*config };
        let limits = RollLimits { bytes: i32::MAX as u64, ms: i64::MAX, ..RollLimits::of(&config) };
        let expiration_ms = config.producer_id_expiration_ms;
        let target = match dir {
            Some(dir) => {
                let mut writer = PartitionWriter::create(dir.to_owned(), config)?;
                writer.producers = producers;
                Target::Files(Box::new(writer))
            }
            None => Target::Nowhere(producers, Box::default()),
        };
        let (active, wanted_base, start_offset) = (None, None, None);
        Ok(Self {
            target,
            limits,
            expiration_ms,
            active,
            wanted_base,
            mtime_ms: now_ms,
            start_offset,
            end_offset: 0,
        })
    }

    /// The producers so far.
    pub fn producers(&mut self) -> &mut ProducerState {
        match &mut self.target {
            Target::Files(writer) => &mut writer.producers,
            Target::Nowhere(producers, _) => producers,
        }
    }

    /// Notes that a segment of the input begins. Retention may go by its mtime, so that is kept.
    pub fn begin_segment(&mut self, base_offset: i64, mtime_ms: Option<i64>) {
        self.wanted_base = Some(base_offset);
        self.mtime_ms = mtime_ms.unwrap_or(self.mtime_ms);
    }

    /// Appends a batch whose offsets start at `first_offset`, at or after the log's end.
    pub fn append(&mut self, batch: &Batch<'_>, first_offset: i64) -> Result<()> {
        let (header, size_bytes) = (&batch.header, batch.bytes.len() as u64);
        let (last_offset, max_timestamp) = (header.last_offset, header.max_timestamp);
        if let Some(base) = self.wanted_base.take() {
            let fits = (self.end_offset..=first_offset).contains(&base)
                && last_offset - base <= i32::MAX.into();
            self.roll(if fits { base } else { first_offset })?;
        }
        let incoming = Incoming { size_bytes, last_offset, max_timestamp };
        let is_full = |(segment, _): &(OpenSegment, _)| {
            segment.size_bytes > 0 && self.limits.roll(segment, &incoming, 0).is_some()
        };
        if self.active.as_ref().is_none_or(is_full) {
            self.roll(first_offset)?;
        }
        if let Some((segment, indexer)) = &mut self.active {
            let at = OffsetEntry { offset: last_offset, position: segment.size_bytes };
            let (offset_entry, time_entry) =
                indexer.append(&self.limits.index, at, size_bytes, max_timestamp);
            segment.offset_entries += u64::from(offset_entry.is_some());
            segment.time_entries += u64::from(time_entry.is_some());
            segment.size_bytes += size_bytes;
        }
        self.end_offset = last_offset + 1;
        match &mut self.target {
            Target::Files(writer) => writer.append(batch, self.mtime_ms)?,
            Target::Nowhere(producers, decoder) => {
                producers.apply(header, TxnMarker::of(batch, decoder));
            }
        }
        Ok(())
    }

    fn roll(&mut self, base_offset: i64) -> Result<()> {
        if self.producers().producers().len() > MANY_PRODUCERS {
            let (now_ms, expiration_ms) = (self.mtime_ms, self.expiration_ms);
            self.producers().expire(now_ms, expiration_ms);
        }
        let segment = OpenSegment {
            base_offset,
            size_bytes: 0,
            first_timestamp: None,
            created_ms: 0,
            jitter_ms: 0,
            offset_entries: 0,
            time_entries: 0,
        };
        self.active = Some((segment, Indexer::default()));
        self.start_offset.get_or_insert(base_offset);
        self.end_offset = base_offset;
        match &mut self.target {
            Target::Files(writer) => writer.roll(base_offset, self.mtime_ms),
            Target::Nowhere(..) => Ok(()),
        }
    }

    /// Ends the log, and returns its first and next offset. A last segment without batches is kept,
    /// so that no offset before it is used again.
    pub fn close(mut self, topic_id: Option<&str>) -> Result<(i64, i64)> {
        let empty = self.wanted_base.or(self.active.is_none().then_some(0));
        if let Some(base) = empty.filter(|base| *base >= self.end_offset) {
            self.roll(base)?;
        }
        if let Target::Files(mut writer) = self.target {
            topic_id.map_or(Ok(()), |id| writer.set_topic_id(id, self.mtime_ms))?;
            writer.close(self.mtime_ms)?;
        }
        Ok((self.start_offset.unwrap_or(0), self.end_offset))
    }
}
