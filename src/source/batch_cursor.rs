//! The batches of a partition in offset order, across its segments.
//!
//! If a broker replaces or deletes a segment meanwhile, the cursor goes on from the next offset in
//! the files that are there now, as a consumer would.

use std::collections::VecDeque;
use std::io;

use super::{LogWalker, PartitionFiles};
use crate::format::batch::Batch;
use crate::format::damage::{Cause, Damage};
use crate::format::walker::Event;
use crate::model::{Partition, Segment};

/// How often in a row a segment may turn out to be gone before that is reported as a failure.
const MAX_RELISTINGS: u32 = 20;

/// What a cursor meets, with the place of the model's segment that it belongs to.
#[derive(Debug)]
pub enum Met<'data> {
    /// A batch with a good checksum.
    Batch(usize, Batch<'data>),
    /// Bytes that could not be read or are no batch.
    Damage(usize, Damage),
}

/// A segment that is still to be read.
struct Ahead {
    name: String,
    base_offset: i64,
    /// The place of the model's segment that holds its base offset.
    place: usize,
}

/// A walk through a partition, up to the log end that the model has.
pub struct BatchCursor<'a> {
    files: PartitionFiles<'a>,
    partition: &'a Partition,
    ahead: VecDeque<Ahead>,
    open: Option<(usize, LogWalker<'a>)>,
    /// The offset to look for in the next segment's index.
    seek_to: Option<i64>,
    /// The offset after the last batch that was given out, or the one to start at.
    next_offset: i64,
    /// Batches below this offset were given out from files that have since been replaced.
    skip_below: i64,
    /// The segments are those on disk now, and no longer the model's.
    follows_broker: bool,
    relistings: u32,
    rewritten: bool,
}

impl<'a> BatchCursor<'a> {
    /// Starts where a broker would start to look for `offset`: at its batch, or a little before it.
    pub fn new(files: PartitionFiles<'a>, partition: &'a Partition, offset: i64) -> Self {
        let segments = partition.segments.iter().enumerate().skip(place_of(partition, offset));
        let ahead = |(place, segment): (usize, &Segment)| Ahead {
            name: segment.log_name(),
            base_offset: segment.base_offset,
            place,
        };
        let mut cursor = Self {
            ahead: segments.map(ahead).collect(),
            files,
            partition,
            open: None,
            seek_to: Some(offset),
            next_offset: offset,
            skip_below: i64::MIN,
            follows_broker: false,
            relistings: 0,
            rewritten: false,
        };
        if cursor.files.is_live() {
            cursor.follow_broker();
        }
        cursor
    }

    /// Whether a broker has compacted or deleted part of the log since the model was read. Batches
    /// may then be missing that the model's checkpoints and snapshots still count on.
    pub fn was_rewritten(&self) -> bool {
        self.rewritten
    }

    /// Gives `visit` the next batch or damage. `None` at the end of the log.
    #[inline]
    pub fn next_with<T>(&mut self, visit: impl FnOnce(Met<'_>) -> T) -> Option<T> {
        loop {
            let end_offset = self.follows_broker.then(|| self.partition.log_end_offset()).flatten();
            if end_offset.is_some_and(|end| self.next_offset >= end) {
                return None;
            }
            let Some((place, walker)) = &mut self.open else {
                match self.open_next()? {
                    Ok(()) => continue,
                    Err((place, damage)) => return Some(visit(Met::Damage(place, *damage))),
                }
            };
            match walker.next_event() {
                Some(Event::Batch(batch)) if batch.header.last_offset < self.skip_below => {}
                Some(Event::Batch(batch)) => {
                    self.skip_below = i64::MIN;
                    self.next_offset = batch.header.last_offset.saturating_add(1);
                    if end_offset.is_some_and(|end| batch.header.base_offset >= end) {
                        return None;
                    }
                    return Some(visit(Met::Batch(*place, batch)));
                }
                Some(Event::Damage(damage)) => {
                    // The batch that a broker is writing lies past the model's log end.
                    let is_being_written = self.follows_broker
                        && self.ahead.is_empty()
                        && damage.cause == Cause::TornTail;
                    if !is_being_written {
                        return Some(visit(Met::Damage(*place, *damage)));
                    }
                }
                Some(Event::Padding { .. }) | None => self.open = None,
            }
        }
    }

    /// Opens the next segment, or turns to the current files. `None` if no segment is left.
    #[inline(never)]
    fn open_next(&mut self) -> Option<Result<(), (usize, Box<Damage>)>> {
        let Ahead { name, base_offset, place } = self.ahead.pop_front()?;
        let segment = &self.partition.segments[place];
        let opened = match self.follows_broker {
            true => self.files.open(&name),
            false => self.files.open_segment(segment),
        };
        let mut walker = match opened {
            Ok(file) => file.walk(),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && self.follow_broker() => {
                return Some(Ok(()));
            }
            Err(cause) => {
                let cause = Cause::ReadFailed { why: cause.to_string() };
                return Some(Err((
                    place,
                    Box::new(Damage::at(0, segment.size_bytes, cause, None)),
                )));
            }
        };
        if !self.follows_broker {
            walker.stop_at(segment.data_bytes());
        }
        let offset = self.seek_to.take().filter(|offset| *offset > base_offset);
        let start = offset.and_then(|to| self.files.seek(&name, |entry| entry.offset <= to));
        walker.seek(start.map_or(0, |start| start.position), None);
        (self.open, self.relistings) = (Some((place, walker)), 0);
        Some(Ok(()))
    }

    /// Replaces the segments ahead with those on disk now. False if that is not possible.
    fn follow_broker(&mut self) -> bool {
        self.relistings += 1;
        let is_log = self.partition.segments.iter().any(|segment| segment.file_name.is_none());
        if !is_log || self.relistings > MAX_RELISTINGS {
            return false;
        }
        let files = self.files.afresh();
        let segments = match files.segments() {
            Ok(segments) => segments,
            // The broker has removed the whole partition.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(_) => return false,
        };
        let is_kept = |segment: &Segment| {
            let found = segments.binary_search_by_key(&segment.base_offset, |(base, _)| *base);
            found.is_ok_and(|at| segments[at].1.size_bytes >= segment.data_bytes())
        };
        let unread = &self.partition.segments[place_of(self.partition, self.next_offset)..];
        self.rewritten |= !unread.iter().all(is_kept);

        let first = segments.partition_point(|(base, _)| *base <= self.next_offset);
        let ahead =
            segments.into_iter().skip(first.saturating_sub(1)).map(|(base_offset, file)| Ahead {
                name: file.name,
                base_offset,
                place: place_of(self.partition, base_offset),
            });
        self.ahead = ahead.collect();
        if self.seek_to.replace(self.next_offset).is_none() {
            self.skip_below = self.next_offset;
        }
        (self.files, self.follows_broker) = (files, true);
        true
    }
}

/// The place of the segment that holds `offset`, or of the first one.
fn place_of(partition: &Partition, offset: i64) -> usize {
    partition.segments.partition_point(|segment| segment.base_offset <= offset).saturating_sub(1)
}
