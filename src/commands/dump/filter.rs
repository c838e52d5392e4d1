//! Which batches and records a dump shows.

use std::ops::RangeInclusive;

use super::ContentFilter;
use crate::format::batch::Header;
use crate::format::damage::Damage;
use crate::format::record::Record;

/// No bound.
const ANY: RangeInclusive<i64> = i64::MIN..=i64::MAX;

/// What a record must all match. An empty list matches anything.
#[derive(Clone, Debug)]
pub struct Filter {
    pub offsets: RangeInclusive<i64>,
    pub times_ms: RangeInclusive<i64>,
    pub content: ContentFilter,
    pub producer_ids: Vec<i64>,
}

impl Filter {
    /// Whether the header leaves it possible that a record in its batch matches.
    #[inline]
    pub fn may_match(&self, header: &Header) -> bool {
        let too_early =
            header.magic == 2 && (0..*self.times_ms.start()).contains(&header.max_timestamp);
        header.last_offset >= *self.offsets.start()
            && !self.is_beyond(header)
            && !too_early
            && self.matches_producer(header.producer_id)
    }

    /// Whether the whole batch comes after the offsets asked for.
    #[inline]
    pub fn is_beyond(&self, header: &Header) -> bool {
        header.base_offset > *self.offsets.end() && !header.is_wrapper()
    }

    /// Whether only the records can tell if a batch matches.
    pub fn needs_records(&self) -> bool {
        self.times_ms != ANY || !self.content.is_empty()
    }

    /// Whether a record is within the offsets and times.
    #[inline]
    pub fn is_in_range(&self, record: &Record) -> bool {
        self.offsets.contains(&record.offset) && self.matches_time(record.timestamp)
    }

    /// Whether every record of a batch that [may match](Self::may_match) does.
    pub fn matches_all(&self) -> bool {
        self.offsets == ANY && !self.needs_records()
    }

    /// A record without a timestamp is in no range of time.
    #[inline]
    pub fn matches_time(&self, timestamp: i64) -> bool {
        self.times_ms == ANY || (timestamp != -1 && self.times_ms.contains(&timestamp))
    }

    /// Whether this producer was asked for.
    #[inline]
    pub fn matches_producer(&self, producer_id: i64) -> bool {
        self.producer_ids.is_empty() || self.producer_ids.contains(&producer_id)
    }

    /// Whether `damage` may have hit the offsets asked for. Damage elsewhere goes unreported, so that
    /// a dump is the same whether or not an index let it jump past.
    pub fn is_hit_by(&self, damage: &Damage) -> bool {
        let before = damage.next_offset.is_some_and(|next| next <= *self.offsets.start());
        let after = damage.after_offset.is_some_and(|last| last >= *self.offsets.end());
        !before && !after
    }
}
