//! What a `read_committed` consumer is given of a log.
//!
//! The outcome of each transaction is taken from its marker, in a pass over the batch headers. The
//! `.txnindex` files would be quicker, but a stale one would let aborted records through.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::sink::Sink;
use super::target::{self, File, Log, Remarks};
use crate::format::batch::Header;
use crate::format::damage::Cause;
use crate::format::record::TxnMarker;
use crate::format::walker::Event;
use crate::rules::producer_state::ProducerState;
use crate::source::Disk;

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
    pub fn read(log: &Log, disk: &Disk) -> Self {
        let siblings = |file: &File| {
            let dir = target::dir_of(&file.path);
            let all = target::segments_in(&dir, &dir, disk, &mut Remarks::default()).ok()?;
            all.iter().any(|other| other.path.file_name() == file.path.file_name()).then_some(all)
        };
        let in_partition = log.is_one_file && log.partition.is_some();
        let whole = log.segments.first().filter(|_| in_partition).and_then(siblings);

        let (mut outcomes, mut producers) = (Self::default(), ProducerState::default());
        for file in whole.as_ref().unwrap_or(&log.segments) {
            outcomes.read_segment(file, disk, &mut producers);
        }
        let oldest = producers.open_transactions().next();
        outcomes.open =
            oldest.map(|open| (open.producer_id, producers.last_stable_offset(i64::MAX)));
        outcomes
    }

    fn read_segment(&mut self, file: &File, disk: &Disk, producers: &mut ProducerState) {
        let Ok(mut walker) = file.walk(disk) else {
            self.in_doubt = true;
            return;
        };
        let mut decoder = disk.decoder();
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

    /// Says what holds records back, and what cannot be told.
    pub fn explain(&self, log: &Log, sink: &mut Sink) {
        let name = log.partition.as_deref().unwrap_or("this log");
        if let Some((producer_id, first_offset)) = self.open {
            sink.note(&format!(
                "In {name}, producer {producer_id} has a transaction open from offset \
                 {first_offset}. As for a consumer, nothing from there on is shown."
            ));
        }
        if self.in_doubt && (self.open.is_some() || !self.aborted.is_empty()) {
            sink.note(&format!(
                "Part of {name} cannot be read. If a transaction's marker was there, its records \
                 are judged by that producer's next marker."
            ));
        }
    }
}
