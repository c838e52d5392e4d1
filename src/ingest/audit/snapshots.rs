//! Tests producer snapshots: their checksums, and each producer's last batch against the log.

use std::io;

use super::faults::Faults;
use super::files::open_txn;
use super::transactions::Open;
use crate::format::batch::Header;
use crate::format::snapshot::SnapshotError;
use crate::rules::recovery::OpenTxn;
use crate::source::PartitionFiles;

/// Of a larger snapshot only this many producers are looked for in the log, to bound the memory.
const MAX_CLAIMS: usize = 16_384;

/// A snapshot's word on the last batch of one producer. The offset is -1 if its epoch has none yet.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    last_offset: i64,
    producer_id: i64,
    epoch: i16,
    last_sequence: i32,
}

/// A producer snapshot that has been read.
#[derive(Debug)]
pub struct Snapshot {
    pub offset: i64,
    /// Its open transactions, unless it is corrupt.
    pub open: Result<Vec<OpenTxn>, SnapshotError>,
    /// In the order of their offsets.
    pub claims: Vec<Claim>,
    pub faults: Faults,
}

impl Snapshot {
    /// Reads the snapshot of the state before `offset`.
    pub fn read(files: &PartitionFiles<'_>, name: &str, offset: i64) -> io::Result<Self> {
        let (mut open, mut claims, mut faults) = (Vec::new(), Vec::new(), Faults::default());
        let result = files.producer_snapshot(name, |producer| {
            let (producer_id, last_offset) = (producer.producer_id, producer.last_offset);
            open.extend(open_txn(&producer));
            if last_offset >= offset {
                faults.add(None, Some(last_offset), || {
                    format!(
                        "It has producer {producer_id} write offset {last_offset}, which is not \
                         before its own."
                    )
                });
            } else if claims.len() < MAX_CLAIMS {
                claims.push(Claim {
                    last_offset,
                    producer_id,
                    epoch: producer.producer_epoch,
                    last_sequence: producer.last_sequence,
                });
            }
        })?;
        if result.is_err() {
            (claims, faults) = (Vec::new(), Faults::default());
        }
        claims.sort_unstable_by_key(|claim| claim.last_offset);
        Ok(Self { offset, open: result.map(|()| open), claims, faults })
    }

    /// Tests that it knows of a producer's batch that ends at `last_offset`, if it knows the producer.
    pub fn test_is_current(&mut self, producer_id: i64, epoch: i16, last_offset: i64) {
        let claim = self.claims.iter().find(|claim| claim.producer_id == producer_id);
        let is_older =
            |claim: &Claim| claim.epoch < epoch || (0..last_offset).contains(&claim.last_offset);
        if last_offset < self.offset && claim.is_some_and(is_older) {
            self.faults.add(None, Some(last_offset), || {
                format!(
                    "It is older than its name: it lacks the batch of producer {producer_id} at \
                     offset {last_offset}."
                )
            });
        }
    }

    /// Where its open transactions differ from those that the batches leave open.
    pub fn compare(&self, replayed: &Open) -> Faults {
        let mut faults = Faults::default();
        let Ok(open) = &self.open else { return faults };
        let own: std::collections::HashMap<i64, i64> =
            open.iter().map(|txn| (txn.producer_id, txn.first_offset)).collect();
        for (producer_id, first) in &replayed.first_offsets {
            if own.get(producer_id).is_none_or(|own| own > first) {
                faults.add(None, Some(*first), || {
                    format!(
                        "It lacks the transaction that producer {producer_id} has open from \
                         offset {first}."
                    )
                });
            }
        }
        for OpenTxn { producer_id, first_offset } in open {
            if *first_offset >= replayed.known_from
                && !replayed.first_offsets.contains_key(producer_id)
            {
                faults.add(None, Some(*first_offset), || {
                    format!(
                        "It keeps a transaction of producer {producer_id} open from offset \
                         {first_offset}, and the log does not."
                    )
                });
            }
        }
        faults
    }
}

/// Finds the batches that a snapshot names, in one part of a segment.
pub struct ClaimTest<'a> {
    claims: &'a [Claim],
    due_offset: i64,
    pub faults: Faults,
}

impl<'a> ClaimTest<'a> {
    /// A test of these claims.
    pub fn new(claims: &'a [Claim]) -> Self {
        Self { claims, due_offset: i64::MIN, faults: Faults::default() }
    }

    /// Takes the next batch.
    #[inline(always)]
    pub fn batch(&mut self, header: &Header) {
        if header.last_offset >= self.due_offset {
            self.step(header);
        }
    }

    /// A claim for an offset that the log no longer has is passed over.
    #[inline(never)]
    fn step(&mut self, header: &Header) {
        let due = self.claims.iter().take_while(|claim| claim.last_offset <= header.last_offset);
        let (passed, rest) = self.claims.split_at(due.count());
        for claim in passed.iter().filter(|claim| claim.last_offset >= header.base_offset.max(0)) {
            let Claim { last_offset, producer_id, last_sequence, .. } = *claim;
            let same_batch = last_offset == header.last_offset
                && (header.is_control() || last_sequence == header.sequence_at(last_offset));
            if producer_id != header.producer_id || !same_batch {
                self.faults.add(None, Some(last_offset), || {
                    format!(
                        "It has producer {producer_id} end with sequence {last_sequence} at \
                         offset {last_offset}, but the batch there is another."
                    )
                });
            }
        }
        self.claims = rest;
        self.due_offset = rest.first().map_or(i64::MAX, |claim| claim.last_offset);
    }
}
