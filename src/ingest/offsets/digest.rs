//! Replays the files of one `__consumer_offsets` partition.
//!
//! Of the records for one key, the one at the highest offset wins. A record in a transaction counts
//! only if the next marker of its producer commits it, and that marker may be in a later file.
//!
//! Deleting a group writes a tombstone for each of its offsets. The tombstone of the group itself
//! removes none, since a group that changes its protocol gets one too.

use std::collections::{BTreeMap, HashMap};

use super::keys::{GroupKeys, Version};
use crate::format::batch::Batch;
use crate::format::damage::Cause;
use crate::format::record::{Decoder, TxnMarker};
use crate::format::walker::Event;
use crate::model::offsets::{GroupOffsets, OffsetsLog};

/// The state of one partition after any number of its files. By default the files may come in any
/// order, as they do in an archive.
#[derive(Debug, Default)]
pub struct Digest {
    keys: GroupKeys,
    in_order: bool,
    /// The records of each producer's open transaction, by the place of their key.
    open: HashMap<i64, HashMap<u32, Version>>,
    /// Files in any order: the records of transactions that were open at the end of their file.
    undecided: Vec<(i64, u32, Version)>,
    /// Files in any order: the offset of each producer's first marker in this file, and whether
    /// that marker commits.
    first_markers: HashMap<i64, (i64, bool)>,
    /// The same for the earlier files, by producer id and offset.
    earlier_markers: BTreeMap<(i64, i64), bool>,
    log: OffsetsLog,
}

impl Digest {
    /// A digest for files that come oldest first. It forgets a key as soon as the key is deleted.
    pub fn in_order() -> Self {
        Self { keys: GroupKeys::forgetting(), in_order: true, ..Self::default() }
    }

    /// Notes a file or directory that could not be read to its end.
    pub fn note_unreadable(&mut self) {
        self.log.faults += 1;
        self.log.unreadable = true;
    }

    /// Takes the next event of a walk through a file.
    pub fn note(&mut self, event: &Event<'_>, decoder: &mut Decoder) {
        match event {
            Event::Batch(batch) => {
                let end_offset = batch.header.last_offset.saturating_add(1);
                self.log.end_offset = self.log.end_offset.max(end_offset);
                self.log.leader_epoch = self.log.leader_epoch.max(batch.header.leader_epoch);
                match batch.header.is_control() {
                    true => self.marker(batch, decoder),
                    false => self.data(batch, decoder),
                }
            }
            Event::Damage(damage) => match damage.cause {
                // A commit that was cut short was never acknowledged.
                Cause::TornTail => {}
                Cause::ReadFailed { .. } => self.note_unreadable(),
                _ => self.log.faults += 1,
            },
            Event::Padding { .. } => {}
        }
    }

    /// Ends a file. The next file need not be the one that follows it in the log.
    pub fn end_file(&mut self) {
        if self.in_order {
            return;
        }
        for (producer_id, records) in self.open.drain() {
            let records = records.into_iter().map(|(place, it)| (producer_id, place, it));
            self.undecided.extend(records);
        }
        let markers = self.first_markers.drain();
        self.earlier_markers.extend(markers.map(|(id, (offset, commit))| ((id, offset), commit)));
    }

    fn marker(&mut self, batch: &Batch<'_>, decoder: &mut Decoder) {
        let Some(marker) = TxnMarker::of(batch, decoder) else { return };
        let producer_id = batch.header.producer_id;
        if !self.in_order {
            let first = (batch.header.base_offset, marker.commit);
            self.first_markers.entry(producer_id).or_insert(first);
        }
        for (place, version) in self.open.remove(&producer_id).unwrap_or_default() {
            self.keys.release(place, marker.commit.then_some(version));
        }
    }

    fn data(&mut self, batch: &Batch<'_>, decoder: &mut Decoder) {
        let Ok(records) = decoder.records(batch) else { return self.log.faults += 1 };
        let share = batch.bytes.len() as f64 / records.remaining_bytes().max(1) as f64;
        for record in records {
            let Ok(record) = record else {
                self.log.faults += 1;
                continue;
            };
            let bytes = (record.bytes.len() as f64 * share).round() as u64;
            let Some((place, version)) = self.keys.hold(&record, bytes) else { continue };
            if !batch.header.is_transactional() {
                self.keys.release(place, Some(version));
                continue;
            }
            let open = self.open.entry(batch.header.producer_id).or_default();
            if open.insert(place, version).is_some() {
                self.keys.release(place, None);
            }
        }
    }

    /// Settles the transactions that span files, and adds the result to a broker's state.
    pub(super) fn add_to(mut self, offsets: &mut GroupOffsets, partition: i32) {
        for (producer_id, place, version) in self.undecided {
            let later = (producer_id, version.log_offset)..=(producer_id, i64::MAX);
            let commits = self.earlier_markers.range(later).next().is_some_and(|(_, it)| *it);
            self.keys.release(place, commits.then_some(version));
        }
        let faults = self.log.faults + self.keys.add_to(offsets, partition);
        offsets.logs.push(OffsetsLog { partition, faults, ..self.log });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::encode::{BatchSpec, Encoder, NewRecord};
    use crate::format::walker::Walker;
    use crate::ingest::offsets::assemble;

    /// A commit to a partition of topic `t` by group `g`, by a transactional producer or by none.
    enum Step {
        Commit(i32, Option<i64>, Option<i64>),
        Marker(i64, bool),
    }

    fn batch(offset: i64, step: &Step) -> Vec<u8> {
        let mut encoder = Encoder::default();
        let spec = |producer: Option<i64>| BatchSpec {
            base_offset: offset,
            last_offset: offset,
            producer_id: producer.unwrap_or(-1),
            transactional: producer.is_some(),
            ..BatchSpec::default()
        };
        match *step {
            Step::Marker(producer, commit) => {
                let marker = TxnMarker { commit, coordinator_epoch: 0 };
                encoder.marker(&spec(Some(producer)), marker, 1).bytes.to_vec()
            }
            Step::Commit(partition, committed, producer) => {
                let key = [&b"\0\x01\0\x01g\0\x01t"[..], &partition.to_be_bytes()].concat();
                let value = committed.map(|n| [&[0, 2], &n.to_be_bytes()[..], &[0; 10]].concat());
                encoder.begin(&spec(producer));
                let (key, value) = (Some(&key[..]), value.as_deref());
                encoder.push(&NewRecord { offset, timestamp: 1, key, value, headers: &[] });
                encoder.finish().bytes.to_vec()
            }
        }
    }

    fn read(mut digest: Digest, files: &[&[Vec<u8>]]) -> Digest {
        for bytes in files.iter().map(|file| file.concat()) {
            let mut walker = Walker::new(&bytes[..], bytes.len() as u64, None);
            while let Some(event) = walker.next_event() {
                digest.note(&event, &mut Decoder::default());
            }
            digest.end_file();
        }
        digest
    }

    #[test]
    fn deleted_keys_take_no_memory_when_files_come_in_order() {
        let steps = (0..1000).flat_map(|n| [Some(5), None].map(|it| Step::Commit(n, it, None)));
        let batches: Vec<_> = (0..).zip(steps).map(|(at, step)| batch(at, &step)).collect();
        assert_eq!(read(Digest::in_order(), &[&batches]).keys.capacity(), 1);
    }

    #[test]
    fn the_state_is_the_same_wherever_files_are_cut_and_in_whatever_order_they_come() {
        use Step::*;
        let steps = [
            Commit(0, Some(5), None),
            Commit(0, Some(6), Some(70)),
            Commit(1, Some(10), Some(71)),
            Commit(1, Some(11), None),
            Marker(71, true),
            Marker(70, true),
            Commit(0, Some(7), Some(70)),
            Commit(2, Some(20), None),
            Marker(70, false),
            Commit(3, Some(30), Some(70)),
            Commit(2, None, None),
            Marker(70, true),
            Commit(3, Some(31), Some(70)),
        ];
        let batches: Vec<_> = (0..).zip(&steps).map(|(offset, step)| batch(offset, step)).collect();
        let mut random = fastrand::Rng::with_seed(1);
        for per_file in 1..=steps.len() {
            let mut files: Vec<_> = batches.chunks(per_file).collect();
            let in_order = read(Digest::in_order(), &files);
            random.shuffle(&mut files);
            for digest in [in_order, read(Digest::default(), &files)] {
                let offsets = assemble([(4, digest)]);
                let commits: Vec<_> =
                    offsets.commits.iter().map(|c| (c.partition, c.offset)).collect();
                assert_eq!(commits, [(0, 6), (1, 11), (3, 30)], "{per_file} batches to a file");
                assert_eq!((offsets.logs[0].end_offset, offsets.logs[0].faults), (13, 0));
                assert_eq!(offsets.groups[0].records, 9);
            }
        }
    }
}
