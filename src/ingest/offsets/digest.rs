//! What some files of one `__consumer_offsets` partition add to the groups' state.
//!
//! Of the records for one key, the one at the highest offset wins. A record in a transaction counts
//! only if the next marker of its producer commits it, and that marker may be in a later file.
//!
//! Deleting a group writes a tombstone for each of its offsets. The tombstone of the group itself
//! removes none, since a group that changes its protocol gets one too.

use std::collections::{BTreeMap, HashMap};

use crate::format::batch::Batch;
use crate::format::damage::Cause;
use crate::format::record::{Decoder, Record, TxnMarker};
use crate::format::schema::{InternalTopic, Message};
use crate::format::walker::Event;
use crate::model::offsets::{Commit, Group, GroupOffsets, OffsetsLog};

const TOPIC: InternalTopic = InternalTopic::ConsumerOffsets;

/// What a record is about, within its group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Subject {
    /// A topic and partition.
    Offset(String, i32),
    /// All members of a classic group.
    Members,
    /// One member of a newer kind of group.
    Member(String),
}

/// What a record says of its subject.
#[derive(Clone, Debug)]
enum Fact {
    Deleted,
    Offset { offset: i64, committed_ms: Option<i64>, topic_id: Option<String> },
    Members(u64),
}

/// A fact, with the offset of the record that states it.
#[derive(Clone, Debug)]
struct Entry {
    group: String,
    subject: Subject,
    log_offset: i64,
    fact: Fact,
}

/// The digest of any number of files of one partition.
#[derive(Clone, Debug, Default)]
pub struct Digest {
    latest: HashMap<(String, Subject), (i64, Fact)>,
    /// The records of transactions that were open at the end of their file, by producer id.
    undecided: Vec<(i64, Entry)>,
    /// Whether the first marker of a producer in a file commits, by producer id and offset.
    first_markers: BTreeMap<(i64, i64), bool>,
    /// The records and bytes of each group.
    written: HashMap<String, (u64, u64)>,
    end_offset: i64,
    faults: u64,
}

impl Digest {
    /// Stands for a file that could not be opened.
    pub fn unreadable() -> Self {
        Self { faults: 1, ..Self::default() }
    }

    /// The digest of both sets of files, whichever comes first in the log.
    pub fn merge(mut self, other: Self) -> Self {
        for ((group, subject), (log_offset, fact)) in other.latest {
            self.keep(Entry { group, subject, log_offset, fact });
        }
        for (group, written) in other.written {
            self.count(group, written);
        }
        self.undecided.extend(other.undecided);
        self.first_markers.extend(other.first_markers);
        self.end_offset = self.end_offset.max(other.end_offset);
        self.faults += other.faults;
        self
    }

    fn keep(&mut self, entry: Entry) {
        let key = (entry.group, entry.subject);
        if self.latest.get(&key).is_none_or(|(known, _)| *known < entry.log_offset) {
            self.latest.insert(key, (entry.log_offset, entry.fact));
        }
    }

    fn count(&mut self, group: String, (records, bytes): (u64, u64)) {
        let sums = self.written.entry(group).or_default();
        *sums = (sums.0 + records, sums.1 + bytes);
    }

    /// Settles the transactions that span files, and adds the result to a broker's state.
    pub(super) fn add_to(mut self, offsets: &mut GroupOffsets, log_partition: i32) {
        for (producer_id, entry) in std::mem::take(&mut self.undecided) {
            let later = (producer_id, entry.log_offset)..=(producer_id, i64::MAX);
            if self.first_markers.range(later).next().is_some_and(|(_, commits)| *commits) {
                self.keep(entry);
            }
        }
        let mut members: HashMap<String, u64> = HashMap::new();
        for ((group, subject), (_, fact)) in self.latest {
            match (subject, fact) {
                (_, Fact::Members(count)) => *members.entry(group).or_default() += count,
                (
                    Subject::Offset(topic, partition),
                    Fact::Offset { offset, committed_ms, topic_id },
                ) if offset >= 0 => offsets.commits.push(Commit {
                    group,
                    topic,
                    partition,
                    offset,
                    committed_ms,
                    topic_id,
                    log_partition: Some(log_partition),
                    next_record: None,
                }),
                _ => {}
            }
        }
        offsets.groups.extend(self.written.into_iter().map(|(name, (records, bytes))| {
            let members = members.get(&name).copied().unwrap_or(0);
            Group { name, log_partition, members, records, bytes }
        }));
        let Self { end_offset, faults, .. } = self;
        offsets.logs.push(OffsetsLog { partition: log_partition, end_offset, faults });
    }
}

/// A record whose value is not yet decoded. Nearly all are superseded before the file ends.
#[derive(Debug, Default)]
struct Raw {
    log_offset: i64,
    value: Option<Vec<u8>>,
}

impl Raw {
    fn set(&mut self, record: &Record<'_>) {
        self.log_offset = record.offset;
        match record.value {
            Some(value) => value.clone_into(self.value.get_or_insert_default()),
            None => self.value = None,
        }
    }
}

/// All that one file has under one key.
#[derive(Debug, Default)]
struct Slot {
    key: Vec<u8>,
    latest: Option<Raw>,
    records: u64,
    bytes: u64,
}

/// Makes the [`Digest`] of one file from the events of a walk through it.
pub struct Digester {
    decoder: Decoder,
    /// The place of each key among the slots.
    places: HashMap<Vec<u8>, usize>,
    slots: Vec<Slot>,
    /// The records of each producer's open transaction, by their key's place.
    open: HashMap<i64, HashMap<usize, Raw>>,
    digest: Digest,
}

impl Digester {
    /// A digester at the start of a file.
    pub fn new(decoder: Decoder) -> Self {
        let (places, slots, open, digest) = Default::default();
        Self { decoder, places, slots, open, digest }
    }

    /// Takes the next event.
    pub fn note(&mut self, event: &Event<'_>) {
        match event {
            Event::Batch(batch) => {
                let end_offset = batch.header.last_offset.saturating_add(1);
                self.digest.end_offset = self.digest.end_offset.max(end_offset);
                if batch.header.is_control() { self.marker(batch) } else { self.data(batch) }
            }
            // A commit that was cut short was never acknowledged.
            Event::Damage(damage) if damage.cause != Cause::TornTail => self.digest.faults += 1,
            Event::Damage(_) | Event::Padding { .. } => {}
        }
    }

    fn marker(&mut self, batch: &Batch<'_>) {
        let Some(marker) = TxnMarker::of(batch, &mut self.decoder) else { return };
        let (producer_id, markers) = (batch.header.producer_id, &mut self.digest.first_markers);
        if markers.range((producer_id, i64::MIN)..=(producer_id, i64::MAX)).next().is_none() {
            markers.insert((producer_id, batch.header.base_offset), marker.commit);
        }
        let committed = self.open.remove(&producer_id).filter(|_| marker.commit);
        for (place, raw) in committed.into_iter().flatten() {
            let latest = &mut self.slots[place].latest;
            if latest.as_ref().is_none_or(|known| known.log_offset < raw.log_offset) {
                *latest = Some(raw);
            }
        }
    }

    fn data(&mut self, batch: &Batch<'_>) {
        let Ok(records) = self.decoder.records(batch) else { return self.digest.faults += 1 };
        let share = batch.bytes.len() as f64 / records.remaining_bytes().max(1) as f64;
        for record in records {
            let Ok(record) = record else {
                self.digest.faults += 1;
                continue;
            };
            let Some(key) = record.key else { continue };
            let place = self.places.get(key).copied().unwrap_or_else(|| {
                self.places.insert(key.to_vec(), self.slots.len());
                self.slots.push(Slot { key: key.to_vec(), ..Slot::default() });
                self.slots.len() - 1
            });
            let slot = &mut self.slots[place];
            slot.records += 1;
            slot.bytes += (record.bytes.len() as f64 * share).round() as u64;
            let raw = if batch.header.is_transactional() {
                self.open.entry(batch.header.producer_id).or_default().entry(place).or_default()
            } else {
                slot.latest.get_or_insert_default()
            };
            raw.set(&record);
        }
    }

    /// Decodes what is left standing.
    pub fn finish(self) -> Digest {
        let mut digest = self.digest;
        for slot in &self.slots {
            // A kind of record from a newer release is no commit.
            let Ok(key) = TOPIC.key(&slot.key) else { continue };
            let Some(group) = group_of(&key) else { continue };
            digest.count(group.to_owned(), (slot.records, slot.bytes));
            let entry = slot.latest.as_ref().and_then(|raw| decode(&key, raw, &mut digest.faults));
            entry.into_iter().for_each(|entry| digest.keep(entry));
        }
        for (producer_id, records) in &self.open {
            for (place, raw) in records {
                let key = TOPIC.key(&self.slots[*place].key).ok();
                let entry = key.and_then(|key| decode(&key, raw, &mut digest.faults));
                digest.undecided.extend(entry.map(|entry| (*producer_id, entry)));
            }
        }
        digest
    }
}

fn group_of<'a>(key: &'a Message<'_>) -> Option<&'a str> {
    key.data.text("group").or_else(|| key.data.text("groupId"))
}

fn subject_of(key: &Message<'_>) -> Option<Subject> {
    Some(match key.name {
        "OffsetCommit" | "LegacyOffsetCommit" => {
            Subject::Offset(key.data.text("topic")?.to_owned(), key.data.int32("partition")?)
        }
        "GroupMetadata" => Subject::Members,
        name if name.ends_with("GroupMemberMetadata") => {
            Subject::Member(key.data.text("memberId")?.to_owned())
        }
        _ => return None,
    })
}

/// `None` for a record that says nothing of offsets or members.
fn decode(key: &Message<'_>, raw: &Raw, faults: &mut u64) -> Option<Entry> {
    let subject = subject_of(key)?;
    let fact = match (&subject, &raw.value) {
        (_, None) => Fact::Deleted,
        (Subject::Member(_), Some(_)) => Fact::Members(1),
        (Subject::Members, Some(value)) => {
            Fact::Members(TOPIC.value(key, value).ok()?.data.structs("members").count() as u64)
        }
        (Subject::Offset(..), Some(value)) => {
            let fact = committed(key, value);
            *faults += u64::from(fact.is_none());
            fact?
        }
    };
    Some(Entry { group: group_of(key)?.to_owned(), subject, log_offset: raw.log_offset, fact })
}

fn committed(key: &Message<'_>, value: &[u8]) -> Option<Fact> {
    // Kafka reads a value by its own version, whichever of the two keys it comes with.
    let key = Message { id: 1, ..key.clone() };
    let data = TOPIC.value(&key, value).ok()?.data;
    Some(Fact::Offset {
        offset: data.int("offset")?,
        committed_ms: data.int("commitTimestamp").filter(|ms| *ms >= 0),
        topic_id: data.uuid("topicId"),
    })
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

    fn digest(file: &[Vec<u8>]) -> Digest {
        let bytes = file.concat();
        let mut walker = Walker::new(&bytes[..], bytes.len() as u64, None);
        let mut digester = Digester::new(Decoder::default());
        while let Some(event) = walker.next_event() {
            digester.note(&event);
        }
        digester.finish()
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
            let mut digests: Vec<Digest> = batches.chunks(per_file).map(digest).collect();
            random.shuffle(&mut digests);
            let offsets = assemble([(4, digests.into_iter().reduce(Digest::merge).unwrap())]);
            let commits: Vec<_> = offsets.commits.iter().map(|c| (c.partition, c.offset)).collect();
            assert_eq!(commits, [(0, 6), (1, 11), (3, 30)], "{per_file} batches to a file");
            assert_eq!(offsets.logs, [OffsetsLog { partition: 4, end_offset: 13, faults: 0 }]);
            assert_eq!(offsets.groups[0].records, 9);
        }
    }
}
