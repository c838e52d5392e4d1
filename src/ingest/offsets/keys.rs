//! The latest record of each key of a `__consumer_offsets` partition, in about 150 bytes a key.
//!
//! Nearly every commit is replaced before the log ends. So a key is decoded when it is first seen,
//! and a commit's value only if it is still the latest at the end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::format::record::Record;
use crate::format::schema::{InternalTopic, Message};
use crate::ingest::keys::{KeyHash, KeyMap};
use crate::model::offsets::{Commit, Group, GroupOffsets};

const TOPIC: InternalTopic = InternalTopic::ConsumerOffsets;
/// A commit's key with empty names. Kafka reads a value by the value's own version, whichever of
/// the two versions of the key it comes with.
const COMMIT_KEY: &[u8] = &[0, 1, 0, 0, 0, 0, 0, 0, 0, 0];
/// A commit's value fits in this, unless the client has attached metadata.
const INLINE_BYTES: usize = 46;
/// Deleted groups are kept for their share of the log. Past this many, the smaller half is dropped.
const MAX_DELETED_GROUPS: usize = 4000;

/// What a key is about, within its group.
#[derive(Debug)]
enum Subject {
    Commit {
        topic: Arc<str>,
        partition: i32,
    },
    /// All members of a classic group.
    Members,
    /// One member of a newer kind of group.
    Member,
    /// An assignment, or another record that only takes up space.
    Other,
}

/// What a record says of its subject.
#[derive(Debug)]
enum Fact {
    Deleted,
    /// A commit's value that is not yet decoded, and its length.
    Raw([u8; INLINE_BYTES], u8),
    Commit(Option<Committed>),
    Members(u64),
    /// A classic group whose last member left at this time.
    EmptySince(i64),
}

#[derive(Debug)]
struct Committed {
    offset: i64,
    at_ms: Option<i64>,
    topic_id: Option<Arc<str>>,
}

/// One record of a key.
#[derive(Debug)]
pub struct Version {
    pub log_offset: i64,
    fact: Fact,
}

#[derive(Debug)]
struct Slot {
    hash: KeyHash,
    group: u32,
    /// The records of this key that wait for a transaction marker.
    held: u32,
    subject: Subject,
    latest: Version,
}

#[derive(Debug, Default)]
struct GroupSums {
    name: Arc<str>,
    keys: u32,
    members: u64,
    empty_since_ms: Option<i64>,
    records: u64,
    bytes: u64,
}

/// The keys of one partition, and the groups that they belong to.
#[derive(Debug, Default)]
pub struct GroupKeys {
    places: KeyMap<u32>,
    slots: Vec<Slot>,
    free_slots: Vec<u32>,
    group_places: HashMap<Arc<str>, u32>,
    groups: Vec<GroupSums>,
    free_groups: Vec<u32>,
    deleted_groups: usize,
    names: Names,
    forgets: bool,
}

impl GroupKeys {
    /// A table that frees the place of a deleted key. Its records must come in the log's order.
    pub fn forgetting() -> Self {
        Self { forgets: true, ..Self::default() }
    }

    /// The most keys that were held at once.
    #[cfg(test)]
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    /// Counts a record that takes `bytes` of the log, and keeps its key's place until
    /// [`Self::release`]. `None` for a record of a kind that this release does not know.
    pub fn hold(&mut self, record: &Record<'_>, bytes: u64) -> Option<(u32, Version)> {
        let key = record.key?;
        let hash = KeyHash::of(match key {
            [0, 0 | 1, names @ ..] => names,
            other => other,
        });
        let place = match self.places.get(&hash) {
            Some(place) => *place,
            None => self.add_key(hash, &TOPIC.key(key).ok()?)?,
        };
        let slot = &mut self.slots[place as usize];
        slot.held += 1;
        let group = &mut self.groups[slot.group as usize];
        (group.records, group.bytes) = (group.records + 1, group.bytes + bytes);
        let fact = match (&slot.subject, record.value) {
            (_, None) => Fact::Deleted,
            (Subject::Commit { .. }, Some(value)) if value.len() <= INLINE_BYTES => {
                let mut raw = [0; INLINE_BYTES];
                raw[..value.len()].copy_from_slice(value);
                Fact::Raw(raw, value.len() as u8)
            }
            (Subject::Commit { .. }, Some(value)) => Fact::Commit(self.names.committed(value)),
            (Subject::Members, Some(value)) => members(key, value).unwrap_or(Fact::Members(0)),
            (Subject::Member, Some(_)) => Fact::Members(1),
            (Subject::Other, Some(_)) => Fact::Members(0),
        };
        Some((place, Version { log_offset: record.offset, fact }))
    }

    /// Ends a hold on a key. `version` is the record, unless it was aborted or replaced.
    pub fn release(&mut self, place: u32, version: Option<Version>) {
        let slot = &mut self.slots[place as usize];
        slot.held -= 1;
        if let Some(version) = version.filter(|it| it.log_offset > slot.latest.log_offset) {
            slot.latest = version;
        }
        if !(self.forgets && slot.held == 0 && matches!(slot.latest.fact, Fact::Deleted)) {
            return;
        }
        self.places.remove(&slot.hash);
        self.free_slots.push(place);
        let group = &mut self.groups[slot.group as usize];
        group.keys -= 1;
        self.deleted_groups += usize::from(group.keys == 0);
        if self.deleted_groups > MAX_DELETED_GROUPS.max(self.group_places.len() / 2) {
            self.drop_small_deleted_groups();
        }
    }

    fn add_key(&mut self, hash: KeyHash, key: &Message<'_>) -> Option<u32> {
        let data = &key.data;
        let name = data.text("group").or_else(|| data.text("groupId"))?;
        let subject = match key.name {
            "OffsetCommit" | "LegacyOffsetCommit" => Subject::Commit {
                topic: self.names.share(data.text("topic")?),
                partition: data.int32("partition")?,
            },
            "GroupMetadata" => Subject::Members,
            name if name.ends_with("GroupMemberMetadata") => Subject::Member,
            _ => Subject::Other,
        };
        let group = match self.group_places.get(name) {
            Some(&group) => {
                self.deleted_groups -= usize::from(self.groups[group as usize].keys == 0);
                group
            }
            None => {
                let name: Arc<str> = name.into();
                let sums = GroupSums { name: name.clone(), ..GroupSums::default() };
                let group = store(&mut self.groups, &mut self.free_groups, sums);
                self.group_places.insert(name, group);
                group
            }
        };
        self.groups[group as usize].keys += 1;
        let latest = Version { log_offset: i64::MIN, fact: Fact::Deleted };
        let slot = Slot { hash, group, held: 0, subject, latest };
        let place = store(&mut self.slots, &mut self.free_slots, slot);
        self.places.insert(hash, place);
        Some(place)
    }

    fn drop_small_deleted_groups(&mut self) {
        let places = self.group_places.values().copied();
        let mut deleted: Vec<u32> =
            places.filter(|it| self.groups[*it as usize].keys == 0).collect();
        deleted.sort_unstable_by_key(|place| (self.groups[*place as usize].bytes, *place));
        deleted.truncate(deleted.len() / 2);
        self.deleted_groups -= deleted.len();
        for place in deleted {
            self.group_places.remove(&std::mem::take(&mut self.groups[place as usize]).name);
            self.free_groups.push(place);
        }
    }

    /// Adds the commits and the groups to a broker's state. Returns how many commits could not be
    /// decoded.
    pub fn add_to(mut self, offsets: &mut GroupOffsets, log_partition: i32) -> u64 {
        offsets.commits.reserve(self.places.len());
        drop((self.places, self.group_places));
        let mut faults = 0;
        while let Some(Slot { group, subject, latest, .. }) = self.slots.pop() {
            // The slots are given back as the commits take their place.
            if self.slots.len().is_multiple_of(1 << 16) {
                self.slots.shrink_to_fit();
            }
            let group = &mut self.groups[group as usize];
            let committed = match latest.fact {
                Fact::Deleted => continue,
                Fact::Members(count) => {
                    group.members += count;
                    continue;
                }
                Fact::EmptySince(ms) => {
                    group.empty_since_ms = Some(ms);
                    continue;
                }
                Fact::Raw(raw, length) => self.names.committed(&raw[..usize::from(length)]),
                Fact::Commit(committed) => committed,
            };
            faults += u64::from(committed.is_none());
            if let Some(committed) = committed.filter(|it| it.offset >= 0)
                && let Subject::Commit { topic, partition } = subject
            {
                offsets.commits.push(Commit {
                    group: group.name.clone(),
                    topic,
                    partition,
                    offset: committed.offset,
                    committed_ms: committed.at_ms,
                    topic_id: committed.topic_id,
                    log_partition: Some(log_partition),
                    next_record: None,
                });
            }
        }
        let groups = self.groups.into_iter().filter(|group| group.records > 0);
        offsets.groups.extend(groups.map(|sums| Group {
            name: sums.name,
            log_partition,
            members: sums.members,
            empty_since_ms: sums.empty_since_ms,
            records: sums.records,
            bytes: sums.bytes,
        }));
        faults
    }
}

/// Topic names and topic ids, each stored once.
#[derive(Debug, Default)]
struct Names(HashSet<Arc<str>>);

impl Names {
    fn share(&mut self, name: &str) -> Arc<str> {
        self.0.get(name).cloned().unwrap_or_else(|| {
            let name: Arc<str> = name.into();
            self.0.insert(name.clone());
            name
        })
    }

    fn committed(&mut self, value: &[u8]) -> Option<Committed> {
        let data = TOPIC.value(&TOPIC.key(COMMIT_KEY).ok()?, value).ok()?.data;
        Some(Committed {
            offset: data.int("offset")?,
            at_ms: data.int("commitTimestamp").filter(|ms| *ms >= 0),
            topic_id: data.uuid("topicId").map(|id| self.share(&id)),
        })
    }
}

fn members(key: &[u8], value: &[u8]) -> Option<Fact> {
    let data = TOPIC.value(&TOPIC.key(key).ok()?, value).ok()?.data;
    let had_members = data.text("protocolType").is_some_and(|name| !name.is_empty());
    Some(match (data.structs("members").count(), data.int("currentStateTimestamp")) {
        (0, Some(ms @ 0..)) if had_members => Fact::EmptySince(ms),
        (count, _) => Fact::Members(count as u64),
    })
}

/// Puts `item` in a free place of `items`, or else at the end, and returns the place.
fn store<T>(items: &mut Vec<T>, free: &mut Vec<u32>, item: T) -> u32 {
    match free.pop() {
        Some(place) => {
            items[place as usize] = item;
            place
        }
        None => {
            items.push(item);
            (items.len() - 1) as u32
        }
    }
}
