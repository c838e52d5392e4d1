//! Compares two replicas, over the offsets that both should have.
//!
//! At an offset that both hold, the records must be the same. A record that only one holds is no
//! difference if the cleaner can have removed it from the other. The cleaner removes a value only
//! for a later record of its key, and never leaves an earlier one behind. Testing that takes a
//! second walk, for the keys of such records alone.

use serde::Serialize;

use super::Replica;
use super::cursor::{Cursor, Item, Role};
use crate::ingest::keys::KeyTable;
use crate::ingest::replay::Faults;
use crate::source::Disk;

/// How two replicas differ at an offset. `side` is the one that lacks the record: 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    /// The records differ, and so may their leader epochs.
    Content { leader_epochs: [i32; 2] },
    /// The same record, under different leaders.
    Epoch { leader_epochs: [i32; 2] },
    /// One lacks the record, in a log that is not compacted or where the cleaner cannot be why.
    Missing { side: usize },
    /// One lacks a value that nothing supersedes.
    LiveKey { side: usize },
    /// One lacks a tombstone, and has a value that it erases.
    Tombstone { side: usize },
    /// One lacks a marker, and has records that it decides.
    Marker { side: usize },
    /// One has damage in the record's place.
    Damaged { side: usize },
}

/// The first difference.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Difference {
    pub offset: i64,
    #[serde(flatten)]
    pub kind: Kind,
}

/// The outcome for two replicas.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Pair {
    /// Their places among the partition's replicas.
    pub replicas: [usize; 2],
    /// The offsets compared: from the later log start, up to the earlier log end.
    pub from_offset: i64,
    pub until_offset: i64,
    /// The records that each lacks, before any difference, because it is further compacted.
    pub compacted_away: [u64; 2],
    pub difference: Option<Difference>,
    #[serde(skip)]
    pub faults: [Faults; 2],
}

/// What is known of a key that one replica lacks a record of.
#[derive(Clone, Copy, Debug, Default)]
struct Suspect {
    /// Its last offset in either replica.
    last_offset: i64,
    /// Whether each replica has had a record of it so far.
    held: [bool; 2],
}

/// One offset, in the two replicas.
enum Step {
    Both(Item, Item),
    /// The side that lacks it, and the other's record.
    Lacks(usize, Item),
    /// A record past the end of the shorter replica.
    Beyond(Item),
}

/// Two cursors that move together.
struct Merge<'a> {
    cursors: [Cursor<'a>; 2],
    ends: [i64; 2],
}

impl<'a> Merge<'a> {
    fn new(disk: &'a Disk, replicas: [&'a Replica<'a>; 2], from: i64) -> Self {
        let cursors = replicas.map(|replica| Cursor::new(disk, replica.partition, from));
        Self { cursors, ends: replicas.map(Replica::end) }
    }

    fn skip_identical(&mut self) {
        let [first, second] = &mut self.cursors;
        first.skip_identical(second);
    }

    fn next(&mut self) -> Option<Step> {
        let (lacking, item) = match [self.cursors[0].peek(), self.cursors[1].peek()] {
            [Some(first), Some(second)] if first.offset == second.offset => {
                self.cursors.iter_mut().for_each(Cursor::advance);
                return Some(Step::Both(first, second));
            }
            [Some(first), second] if second.is_none_or(|it| first.offset < it.offset) => (1, first),
            [_, second] => (0, second?),
        };
        self.cursors[1 - lacking].advance();
        let beyond = item.offset >= self.ends[lacking] && !self.cursors[lacking].is_at_damage();
        Some(if beyond { Step::Beyond(item) } else { Step::Lacks(lacking, item) })
    }
}

impl Pair {
    /// Compares two of `replicas`, with `key_bytes` of memory for keys.
    pub fn compare(
        disk: &Disk,
        replicas: &[Replica<'_>],
        places: [usize; 2],
        key_bytes: u64,
    ) -> Self {
        let both = places.map(|place| &replicas[place]);
        let mut pair = Self {
            replicas: places,
            from_offset: both[0].start().max(both[1].start()),
            until_offset: both[0].end().min(both[1].end()),
            ..Self::default()
        };
        let mut suspects = KeyTable::new(key_bytes);
        loop {
            pair.collect(Merge::new(disk, both, pair.from_offset), both, &mut suspects);
            if suspects.values().len() > 0 {
                pair.judge(Merge::new(disk, both, pair.from_offset), &mut suspects);
            }
            if !suspects.next_slice() {
                // A file that could not be read may well be whole.
                let is_unread = |it: &Difference| matches!(it.kind, Kind::Damaged { side } if pair.faults[side].is_only_unread());
                pair.difference = pair.difference.filter(|it| !is_unread(it));
                return pair;
            }
        }
    }

    /// Whether they have any offset in common.
    pub fn overlaps(&self) -> bool {
        self.from_offset < self.until_offset
    }

    fn is_past(&self, offset: i64) -> bool {
        self.difference.is_some_and(|known| known.offset <= offset)
    }

    /// Finds plain differences, and the keys of records that one replica lacks.
    fn collect(
        &mut self,
        mut merge: Merge<'_>,
        replicas: [&Replica<'_>; 2],
        suspects: &mut KeyTable<Suspect>,
    ) {
        self.compacted_away = [0, 0];
        loop {
            let unsuspecting = suspects.values().len() == 0;
            if unsuspecting {
                merge.skip_identical();
            }
            let Some(step) = merge.next() else { break };
            let (Step::Both(item, _) | Step::Lacks(_, item) | Step::Beyond(item)) = step;
            let is_over = matches!(step, Step::Beyond(_)) || self.is_past(item.offset);
            let kind = match step {
                _ if is_over && unsuspecting => break,
                Step::Both(first, second) if !is_over => disagreement(&first, &second),
                Step::Lacks(side, _) if !is_over => {
                    let kind = unexplained(side, &item, replicas[side], &merge.cursors[side]);
                    self.compacted_away[side] += u64::from(kind.is_none());
                    if kind.is_none() && is_data(&item) {
                        suspects.entry(item.key);
                    }
                    kind
                }
                _ => None,
            };
            self.difference =
                kind.map(|kind| Difference { offset: item.offset, kind }).or(self.difference);
            if let Some(suspect) = suspects.get_mut(item.key).filter(|_| is_data(&item)) {
                suspect.last_offset = item.offset;
            }
        }
        self.faults = merge.cursors.map(Cursor::into_faults);
    }

    /// Finds the first lacking record of a suspect key that the cleaner cannot have removed.
    fn judge(&mut self, mut merge: Merge<'_>, suspects: &mut KeyTable<Suspect>) {
        loop {
            let (lacking, item) = match merge.next() {
                Some(Step::Both(item, _)) => (None, item),
                Some(Step::Lacks(side, item)) => (Some(side), item),
                Some(Step::Beyond(_)) | None => return,
            };
            if self.is_past(item.offset) {
                return;
            }
            let Some(suspect) = suspects.get_mut(item.key).filter(|_| is_data(&item)) else {
                continue;
            };
            let kind = lacking.and_then(|side| match item.role {
                Role::Tombstone if suspect.held[side] => Some(Kind::Tombstone { side }),
                _ if suspect.held[side] => Some(Kind::Missing { side }),
                Role::Value if suspect.last_offset == item.offset => Some(Kind::LiveKey { side }),
                _ => None,
            });
            if let Some(kind) = kind {
                return self.difference = Some(Difference { offset: item.offset, kind });
            }
            suspect.held = [0, 1].map(|side| suspect.held[side] || lacking != Some(side));
        }
    }
}

fn is_data(item: &Item) -> bool {
    !matches!(item.role, Role::Aborted | Role::Marker)
}

fn disagreement(first: &Item, second: &Item) -> Option<Kind> {
    let leader_epochs = [first.leader_epoch, second.leader_epoch];
    // Formats before v2 have no epoch.
    let epochs_differ = leader_epochs[0] != leader_epochs[1] && !leader_epochs.contains(&-1);
    match first.content == second.content {
        false => Some(Kind::Content { leader_epochs }),
        true => epochs_differ.then_some(Kind::Epoch { leader_epochs }),
    }
}

/// The difference that a lacking record is, whatever else the logs hold.
fn unexplained(
    side: usize,
    item: &Item,
    replica: &Replica<'_>,
    cursor: &Cursor<'_>,
) -> Option<Kind> {
    let decides = || item.transaction.is_some_and(|producer_id| cursor.has_open(producer_id));
    match () {
        () if cursor.is_at_damage() => Some(Kind::Damaged { side }),
        () if item.role == Role::Marker && decides() => Some(Kind::Marker { side }),
        () => (!replica.may_be_compacted).then_some(Kind::Missing { side }),
    }
}
