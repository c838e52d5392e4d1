//! Sums batches up into the facts of a segment.

mod run;

use std::sync::Mutex;

use crate::base::units::{HOUR, MINUTE};
use crate::format::batch::{Batch, HEADER_SIZE, Header};
use crate::format::codec::CodecError;
use crate::format::damage::Damage;
use crate::format::record::{Decoder, RecordError};
use crate::format::walker::{Event, OwnedInput, Step, Walker};
use crate::model::{Ahead, Counts, Coverage, Depth, FirstBatch, LogFacts, Peak};

/// How many places of damage are kept for each segment. The rest are only counted.
const DAMAGE_KEPT: usize = 64;
/// Threads take turns at batches that decompress to more than this, so that memory does not grow
/// with their number.
const UNSHARED_CAP: usize = 1 << 20;
static LARGE_BATCH: Mutex<()> = Mutex::new(());

/// The facts of the batches seen so far.
pub struct Tally {
    facts: LogFacts,
    counts: Counts,
    open_all: bool,
    decoder: Decoder,
    cap: usize,
    /// These are plain numbers, and not options, because every batch updates them.
    last_offset: i64,
    last_timestamp: i64,
    min_timestamp: u64,
    peak: Peak,
    /// A timestamp beyond this was in the future when the file was last written.
    horizon: i64,
    max_within_horizon: i64,
    /// The last batch whose timestamp leapt, with its position. If it holds the peak it is opened
    /// at the end, to name the very record.
    leap: (u64, Vec<u8>),
}

impl Tally {
    /// An empty tally for a file last written at `mtime_ms`, with a limit on decompression.
    pub fn new(depth: Depth, mtime_ms: Option<i64>, cap: usize) -> Self {
        Self {
            facts: LogFacts::default(),
            counts: Counts::default(),
            open_all: depth == Depth::Records,
            decoder: Decoder::new(cap.min(UNSHARED_CAP)),
            cap,
            last_offset: -1,
            last_timestamp: -1,
            min_timestamp: u64::MAX,
            peak: Peak { timestamp: -1, offset: -1, exact: false, position: 0, producer_id: None },
            horizon: mtime_ms.map_or(i64::MAX, |mtime| mtime.saturating_add(HOUR)),
            max_within_horizon: -1,
            leap: (0, Vec::new()),
        }
    }

    /// Notes all that is left of a walk through a file of `length` bytes.
    pub fn walk(&mut self, walker: &mut Walker<impl OwnedInput>, length: u64) {
        walker.for_each(|step| self.step(step, length));
    }

    /// Notes one step of a walk through a file of `length` bytes.
    #[inline]
    pub fn step(&mut self, step: &Step<'_>, length: u64) {
        if !matches!(step, Step::Run(run) if self.ordinary_run(run)) {
            step.for_each(
                #[inline(always)]
                |event| self.note(event, length),
            );
        }
    }

    /// Notes one event of a walk through a file of `length` bytes.
    #[inline(always)]
    pub fn note(&mut self, event: &Event<'_>, length: u64) {
        match event {
            Event::Batch(batch) => self.batch(batch),
            Event::Damage(damage) => self.damage(Damage::clone(damage)),
            Event::Padding { position } => {
                self.facts.padding_bytes = length.saturating_sub(*position)
            }
        }
    }

    #[inline(always)]
    fn batch(&mut self, batch: &Batch<'_>) {
        let header = &batch.header;
        let before = self.peak.timestamp;
        self.header(header, batch.position);
        let rise = header.max_timestamp.saturating_sub(before);
        if rise > MINUTE || (rise > 0 && header.max_timestamp > self.horizon) {
            self.keep_leap(batch);
        }
        if self.open_all || header.is_wrapper() {
            self.open(batch);
        } else {
            self.counts.records += header.record_count.max(0) as u64;
        }
    }

    /// Notes a batch of which only the header is at hand.
    #[inline(always)]
    pub fn header(&mut self, header: &Header, position: u64) {
        if self.counts.batches == 0 {
            self.facts.first = Some(first_batch(header));
        }
        let counts = &mut self.counts;
        counts.batches += 1;
        counts.transactional |= header.is_transactional();
        counts.bytes += header.size_bytes as u64;
        counts.largest_batch_bytes = counts.largest_batch_bytes.max(header.size_bytes as u64);
        counts.batches_without_timestamp += u64::from(header.max_timestamp < 0);
        counts.formats[usize::from(header.magic.min(2))] += 1;
        if let Some(codec) = header.codec() {
            counts.codecs[codec as usize] += 1;
        }

        let timestamp = header.max_timestamp;
        (self.last_offset, self.last_timestamp) = (header.last_offset, timestamp);
        // As unsigned numbers, missing timestamps are larger than any real one.
        self.min_timestamp = self.min_timestamp.min(header.first_timestamp() as u64);
        if timestamp > self.peak.timestamp {
            self.peak = peak(header, position);
        }
        if timestamp > self.horizon {
            self.note_ahead(header);
        } else {
            self.max_within_horizon = self.max_within_horizon.max(timestamp);
        }
    }

    #[cold]
    fn note_ahead(&mut self, header: &Header) {
        let first_offset = header.base_offset;
        let ahead = self.facts.ahead.get_or_insert_with(|| {
            Box::new(Ahead {
                batches: 0,
                records: 0,
                exact: true,
                first_offset,
                last_offset: -1,
                others_max_timestamp: None,
            })
        });
        ahead.batches += 1;
        ahead.records += header.record_count.max(0) as u64;
        ahead.exact &= !header.is_wrapper()
            && (header.record_count == 1 || header.first_timestamp() > self.horizon);
        ahead.last_offset = header.last_offset;
    }

    #[cold]
    fn keep_leap(&mut self, batch: &Batch<'_>) {
        if !self.peak.exact && batch.bytes.len() <= UNSHARED_CAP {
            self.leap.0 = batch.position;
            batch.bytes.clone_into(&mut self.leap.1);
        }
    }

    fn open(&mut self, batch: &Batch<'_>) {
        let mut result = self.read_records(batch);
        if matches!(result, Err(RecordError::Codec(CodecError::TooLarge { .. })))
            && self.cap > UNSHARED_CAP
        {
            let _turn = LARGE_BATCH.lock();
            self.decoder.cap = self.cap;
            result = self.read_records(batch);
            self.decoder.cap = UNSHARED_CAP;
            self.decoder.release();
        }
        if let Err(error) = result {
            self.damage(Damage::in_records(batch, &error));
        }
    }

    fn read_records(&mut self, batch: &Batch<'_>) -> Result<(), RecordError> {
        let header = &batch.header;
        let records = self.decoder.records(batch)?;
        if header.codec().is_some_and(|codec| codec as u8 != 0) {
            let frame = if header.is_wrapper() { 0 } else { HEADER_SIZE };
            self.counts.opened_bytes.0 += header.size_bytes as u64;
            self.counts.opened_bytes.1 += (frame + records.remaining_bytes()) as u64;
        }
        let mut peak_offset = None;
        let (mut read, mut min_timestamp, mut result) = (0, self.min_timestamp, Ok(()));
        for record in records {
            let record = match record {
                Ok(record) => record,
                Err(error) => {
                    result = result.and(Err(error));
                    continue;
                }
            };
            if let (0, 1, Some(first)) = (read, self.counts.batches, &mut self.facts.first) {
                first.first_timestamp = known(record.timestamp);
                if header.is_wrapper() {
                    first.base_offset = record.offset;
                }
            }
            if record.timestamp == self.peak.timestamp && peak_offset.is_none() {
                peak_offset = Some(record.offset);
            }
            min_timestamp = min_timestamp.min(record.timestamp as u64);
            read += 1;
        }
        self.counts.records += read;
        self.min_timestamp = min_timestamp;
        if let Some(offset) = peak_offset.filter(|_| self.peak.position == batch.position) {
            (self.peak.offset, self.peak.exact) = (offset, true);
        }
        result
    }

    #[cold]
    fn damage(&mut self, damage: Damage) {
        keep_damage(&mut self.facts, damage);
    }

    /// Names the very record with the peak, and those that are ahead if they share its batch.
    fn open_leap(&mut self) {
        let (position, bytes) = &self.leap;
        let batch = Batch::parse(bytes, *position).filter(|_| *position == self.peak.position);
        let Some(records) = batch.and_then(|batch| self.decoder.records(&batch).ok()) else {
            return;
        };
        let records = || records.clone().flatten();
        if let Some(record) = records().find(|record| record.timestamp == self.peak.timestamp) {
            (self.peak.offset, self.peak.exact) = (record.offset, true);
        }
        if let Some(ahead) = self.facts.ahead.as_mut().filter(|ahead| ahead.batches == 1) {
            let (late, others): (Vec<_>, Vec<_>) =
                records().partition(|record| record.timestamp > self.horizon);
            if let Some((first, last)) = late.first().zip(late.last()) {
                (ahead.first_offset, ahead.last_offset) = (first.offset, last.offset);
                (ahead.records, ahead.exact) = (late.len() as u64, true);
            }
            self.max_within_horizon = others
                .iter()
                .map(|record| record.timestamp)
                .fold(self.max_within_horizon, i64::max);
        }
    }

    /// The facts. Counts are given only if every batch was seen.
    pub fn finish(mut self, coverage: Coverage) -> LogFacts {
        self.open_leap();
        if let Some(ahead) = &mut self.facts.ahead {
            ahead.others_max_timestamp = known(self.max_within_horizon);
        }
        let producer_id = self.peak.producer_id.and_then(known);
        LogFacts {
            coverage,
            last_offset: (self.counts.batches > 0).then_some(self.last_offset),
            last_timestamp: known(self.last_timestamp),
            min_timestamp: known(self.min_timestamp as i64),
            peak: known(self.peak.timestamp).map(|_| Peak { producer_id, ..self.peak }),
            counts: (coverage == Coverage::Whole).then_some(self.counts),
            ..self.facts
        }
    }
}

/// Kafka takes any negative timestamp or id as none.
fn known(value: i64) -> Option<i64> {
    (value >= 0).then_some(value)
}

#[inline(always)]
fn peak(header: &Header, position: u64) -> Peak {
    Peak {
        timestamp: header.max_timestamp,
        offset: header.last_offset,
        exact: header.base_offset == header.last_offset,
        position,
        producer_id: Some(header.producer_id),
    }
}

#[cold]
fn first_batch(header: &Header) -> FirstBatch {
    FirstBatch {
        base_offset: header.base_offset,
        last_offset: header.last_offset,
        size_bytes: header.size_bytes as u64,
        first_timestamp: known(header.first_timestamp()),
        max_timestamp: known(header.max_timestamp),
    }
}

fn keep_damage(facts: &mut LogFacts, damage: Damage) {
    if facts.damage.len() < DAMAGE_KEPT {
        facts.damage.push(damage)
    } else {
        facts.more_damage += 1
    }
}

/// Extends `facts` with those of the batches that come next in the same file.
pub fn append(facts: &mut LogFacts, next: LogFacts) {
    let ordinary_max = |facts: &LogFacts| match &facts.ahead {
        Some(ahead) => ahead.others_max_timestamp,
        None => facts.peak.map(|peak| peak.timestamp),
    };
    let others_max_timestamp = ordinary_max(facts).max(ordinary_max(&next));
    facts.ahead =
        [facts.ahead.take(), next.ahead].into_iter().flatten().reduce(|mut first, second| {
            (first.batches, first.last_offset) =
                (first.batches + second.batches, second.last_offset);
            (first.records, first.exact) =
                (first.records + second.records, first.exact && second.exact);
            first
        });
    if let Some(ahead) = &mut facts.ahead {
        ahead.others_max_timestamp = others_max_timestamp;
    }
    if next.peak.map(|peak| peak.timestamp) > facts.peak.map(|peak| peak.timestamp) {
        facts.peak = next.peak;
    }
    if next.last_offset.is_some() {
        (facts.last_offset, facts.last_timestamp) = (next.last_offset, next.last_timestamp);
    }
    if let (Some(counts), Some(more)) = (&mut facts.counts, &next.counts) {
        counts.add(more);
    }
    facts.first = facts.first.or(next.first);
    facts.min_timestamp = [facts.min_timestamp, next.min_timestamp].into_iter().flatten().min();
    facts.padding_bytes += next.padding_bytes;
    facts.more_damage += next.more_damage;
    next.damage.into_iter().for_each(|damage| keep_damage(facts, damage));
}
