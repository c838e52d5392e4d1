//! Everything that is tested while one part of a segment is read.

use super::epochs::Run;
use super::faults::Faults;
use super::indexes::{OffsetTest, Slot, Tested, TimeTest};
use super::snapshots::{Claim, ClaimTest};
use super::transactions::{Transactions, TxnTest};
use crate::format::batch::Batch;
use crate::format::damage::Damage;
use crate::format::index::{AbortedTxn, TimeEntry};
use crate::format::walker::{Event, Step};
use crate::ingest::batches::Observer;
use crate::ingest::local::OpenSegment;
use crate::source::index_file::IndexFile;

/// No real log changes its leader this often within one part.
const MAX_RUNS: usize = 1024;

/// What the parts of a segment are tested against.
#[derive(Clone, Copy)]
pub struct SegmentContext<'a> {
    pub segment: &'a OpenSegment<'a>,
    pub aborts: Option<&'a IndexFile<'a, AbortedTxn>>,
    pub claims: &'a [Claim],
    pub base_offset: i64,
    /// A broker has the segment open, or had when it stopped.
    pub unsettled: bool,
}

/// Offsets that no batch has, with no damage to account for them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gaps {
    pub count: u64,
    pub offsets: u64,
    /// The first and last offset of the first gap.
    pub first: Option<(i64, i64)>,
}

impl Gaps {
    /// Notes that `next` came where `expected` should have.
    #[cold]
    pub fn note(&mut self, expected: i64, next: i64) {
        if next > expected {
            let first = Some((expected, next - 1));
            self.append(Self { count: 1, offsets: next.abs_diff(expected), first });
        }
    }

    /// Adds later ones.
    pub fn append(&mut self, later: Self) {
        self.count += later.count;
        self.offsets = self.offsets.saturating_add(later.offsets);
        self.first = self.first.or(later.first);
    }
}

/// What a part has shown.
#[derive(Debug)]
pub struct Part {
    pub offset_index: Tested,
    pub time_index: Tested,
    pub txn_index: Tested,
    /// Whether its first and its last offset are in doubt, for damage or a wrapper.
    pub open_ends: (bool, bool),
    /// The first and the last offset of its batches.
    pub offsets: Option<(i64, i64)>,
    pub largest_timestamp: i64,
    pub first_time_entry: Option<Slot<TimeEntry>>,
    pub gaps: Gaps,
    pub runs: Vec<Run>,
    pub transactions: Transactions,
    pub claim_faults: Faults,
    /// The producer, its epoch and the last offset of its last data batch that has a producer.
    pub last_produced: Option<(i64, i16, i64)>,
}

/// The tests of one part.
pub struct PartTest<'a> {
    offset_index: OffsetTest<'a>,
    time_index: TimeTest<'a>,
    transactions: TxnTest<'a>,
    claims: ClaimTest<'a>,
    unsettled: bool,
    /// The position after the last event.
    end: u64,
    first_offset: Option<i64>,
    last_offset: i64,
    /// The next batch is the first, or follows damage.
    resuming: bool,
    open_start: bool,
    gaps: Gaps,
    /// Wider than an epoch, so that the first batch differs from it.
    epoch: i64,
    runs: Vec<Run>,
    last_produced: Option<(i64, i16, i64)>,
}

impl<'a> PartTest<'a> {
    /// The tests of the part that begins at `start`.
    pub fn new(against: SegmentContext<'a>, start: u64) -> Self {
        Self {
            offset_index: OffsetTest::new(against.segment.offsets.as_ref(), start),
            time_index: TimeTest::new(against.segment.times.as_ref(), start),
            transactions: TxnTest::new(against.aborts),
            claims: ClaimTest::new(against.claims),
            unsettled: against.unsettled,
            end: start,
            first_offset: None,
            last_offset: against.base_offset.saturating_sub(1),
            resuming: true,
            open_start: false,
            gaps: Gaps::default(),
            epoch: i64::MIN,
            runs: Vec::new(),
            last_produced: None,
        }
    }

    #[inline(always)]
    fn batch(&mut self, batch: &Batch<'_>) {
        let (header, previous) = (&batch.header, self.last_offset);
        if self.resuming {
            self.resume(batch);
        } else if header.base_offset != previous.wrapping_add(1) && !header.is_wrapper() {
            self.gaps.note(previous.saturating_add(1), header.base_offset);
        }
        self.offset_index.batch(batch, previous);
        self.time_index.batch(header, previous);
        self.claims.batch(header);
        if i64::from(header.leader_epoch) != self.epoch {
            self.begin_run(batch);
        }
        if header.producer_id >= 0 {
            self.transactions.batch(batch);
            if !header.is_control() {
                self.last_produced =
                    Some((header.producer_id, header.producer_epoch, header.last_offset));
            }
        }
        self.last_offset = header.last_offset;
        self.end = batch.position + header.size_bytes as u64;
    }

    #[cold]
    fn resume(&mut self, batch: &Batch<'_>) {
        self.resuming = false;
        if self.first_offset.is_none() {
            let offset = batch.header.base_offset;
            self.first_offset = Some(offset);
            self.open_start |= batch.header.is_wrapper();
            self.transactions.begin((batch.position > 0).then_some(offset));
        }
    }

    #[cold]
    fn begin_run(&mut self, batch: &Batch<'_>) {
        let (epoch, first_offset) = (batch.header.leader_epoch, batch.header.base_offset);
        self.end_run();
        self.epoch = epoch.into();
        // Past the limit the last run gives way, so that the last one is always the current one.
        self.runs.truncate(MAX_RUNS);
        self.runs.push(Run {
            epoch,
            first_offset,
            last_offset: first_offset,
            position: batch.position,
        });
    }

    fn end_run(&mut self) {
        if let Some(run) = self.runs.last_mut() {
            run.last_offset = self.last_offset;
        }
    }

    #[cold]
    fn damage(&mut self, damage: &Damage) {
        self.end = damage.position + damage.length;
        self.offset_index.damage(damage.position..self.end);
        self.time_index.damage();
        self.resuming = true;
        self.open_start |= self.first_offset.is_none();
    }
}

impl Observer for PartTest<'_> {
    type Output = Part;

    #[inline(always)]
    fn note(&mut self, step: &Step<'_>) {
        step.for_each(
            #[inline(always)]
            |event| match event {
                Event::Batch(batch) => self.batch(batch),
                Event::Damage(damage) => self.damage(damage),
                Event::Padding { .. } => {}
            },
        );
    }

    fn finish(mut self) -> Part {
        self.end_run();
        let (txn_index, transactions) = self.transactions.finish(self.last_offset);
        let open_end = self.resuming && (self.open_start || self.first_offset.is_some());
        Part {
            offset_index: self.offset_index.finish(self.end, self.unsettled),
            largest_timestamp: self.time_index.largest,
            first_time_entry: self.time_index.first,
            time_index: self.time_index.finish(),
            txn_index,
            open_ends: (self.open_start, open_end),
            offsets: self.first_offset.map(|first| (first, self.last_offset)),
            gaps: self.gaps,
            runs: self.runs,
            transactions,
            claim_faults: self.claims.faults,
            last_produced: self.last_produced,
        }
    }
}
