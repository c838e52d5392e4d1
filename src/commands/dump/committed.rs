//! What a `read_committed` consumer is given of a log.
//!
//! The outcome of each transaction is taken from its marker, in a pass over the batch headers. The
//! `.txnindex` files would be quicker, but a stale one would let aborted records through.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::sink::Sink;
use super::target::{self, File, LeftOut, Log};
use crate::format::batch::Header;
use crate::format::damage::Cause;
use crate::format::record::TxnMarker;
use crate::format::walker::Event;
use crate::rules::producer_state::ProducerState;

/// The outcomes of one log's transactions.
#[derive(Debug, Default)]
pub struct Outcomes {
    /// By producer id, in order.
    aborted: HashMap<i64, Vec<RangeInclusive<i64>>>,
    /// The producer and first offset of the oldest open transaction: the last stable offset.
    open: Option<(i64, i64)>,
    /// Some bytes could not be read, and a marker may have been among them.
    in_doubt: bool,
}

impl Outcomes {
    /// Reads `log`. A transaction can outlast a segment, so for one that lies in its partition's
    /// directory, this reads the whole partition.
    pub fn read(log: &Log<'_>) -> Self {
        let mut left_out = LeftOut::default();
        let in_partition = log.is_one_file && log.partition.is_some();
        let whole = log.segments.first().filter(|_| in_partition).and_then(|file| {
            let dir = target::dir_of(&file.path);
            let all = target::segments_in(&file.mount, &dir, &dir, &mut left_out);
            all.iter().any(|other| other.name() == file.name()).then_some(all)
        });

        let mut outcomes = Self { in_doubt: !left_out.unreadable.is_empty(), ..Self::default() };
        let mut producers = ProducerState::default();
        for file in whole.as_ref().unwrap_or(&log.segments) {
            outcomes.read_segment(file, &mut producers);
        }
        let oldest = producers.open_transactions().next();
        outcomes.open =
            oldest.map(|open| (open.producer_id, producers.last_stable_offset(i64::MAX)));
        outcomes
    }

    fn read_segment(&mut self, file: &File<'_>, producers: &mut ProducerState) {
        let Ok(opened) = file.open() else {
            self.in_doubt = true;
            return;
        };
        let (mut decoder, mut walker) = (opened.disk().decoder(), opened.walk());
        while let Some(event) = walker.next_event() {
            match event {
                // The cleaner keeps a producer's last batch, emptied, after its marker has gone.
                Event::Batch(batch)
                    if batch.header.is_transactional() && batch.header.record_count > 0 =>
                {
                    let ended = producers.apply(&batch.header, TxnMarker::of(&batch, &mut decoder));
                    if let Some(txn) = ended.filter(|txn| !txn.committed) {
                        let offsets = txn.first_offset..=txn.last_offset;
                        self.aborted.entry(txn.producer_id).or_default().push(offsets);
                    }
                }
                Event::Damage(damage) => {
                    self.in_doubt |= damage.length > 0 && damage.cause != Cause::TornTail;
                }
                _ => {}
            }
        }
    }

    /// Whether the batch is stable and not part of an aborted transaction.
    #[inline]
    pub fn is_visible(&self, header: &Header) -> bool {
        let is_aborted = |ranges: &Vec<RangeInclusive<i64>>| {
            let next = ranges.partition_point(|range| *range.end() < header.base_offset);
            ranges.get(next).is_some_and(|range| range.contains(&header.base_offset))
        };
        self.open.is_none_or(|(_, first_offset)| header.base_offset < first_offset)
            && !(header.is_transactional()
                && self.aborted.get(&header.producer_id).is_some_and(is_aborted))
    }

    /// Says what holds records back, and what is unknown.
    pub fn explain(&self, log: &Log, sink: &mut Sink) {
        let name = log.partition.as_deref().unwrap_or("this log");
        if let Some((producer_id, first_offset)) = self.open {
            sink.note(&format!(
                "In {name}, producer {producer_id} has a transaction open from offset \
                 {first_offset}. A read_committed consumer stops there, and so does this dump."
            ));
        }
        if self.in_doubt && (self.open.is_some() || !self.aborted.is_empty()) {
            sink.note(&format!(
                "Part of {name} cannot be read. If a transaction's marker was there, the producer's \
                 next marker decides whether its records are shown."
            ));
        }
    }
}
