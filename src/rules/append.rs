//! Which batches the broker rejects, and the timestamps of those that it accepts.
//!
//! This follows `UnifiedLog.append` and `LogValidator`. A rejected batch uses no offsets and causes
//! no roll.

use serde::Serialize;

use crate::format::batch::NO_TIMESTAMP;
use crate::settings::LogConfig;

/// Why the broker rejects a batch, in the order of its checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    MessageTooLarge,
    NoKey,
    TimestampTooOld,
    TimestampTooNew,
    LargerThanSegment,
}

impl Refusal {
    /// Every reason, in order.
    pub const ALL: [Self; 5] = [
        Self::MessageTooLarge,
        Self::NoKey,
        Self::TimestampTooOld,
        Self::TimestampTooNew,
        Self::LargerThanSegment,
    ];

    /// What is wrong with such batches, and the setting that decides it.
    pub fn label(self) -> &'static str {
        match self {
            Self::MessageTooLarge => "larger than max.message.bytes",
            Self::NoKey => "without a key, under cleanup.policy=compact",
            Self::TimestampTooOld => "older than message.timestamp.before.max.ms allows",
            Self::TimestampTooNew => "further ahead than message.timestamp.after.max.ms allows",
            Self::LargerThanSegment => "larger than segment.bytes",
        }
    }
}

/// The facts that the broker validates, for a batch whose records share one timestamp.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// Its size as the producer sent it.
    pub sent_bytes: u64,
    /// Its size in the log, which differs if the topic's `compression.type` changes the codec.
    pub stored_bytes: u64,
    pub timestamp: i64,
    pub has_keys: bool,
}

/// Why the broker refuses `offer` at `now_ms`, if it does.
#[inline]
pub fn refusal(config: &LogConfig, offer: &Offer, now_ms: i64) -> Option<Refusal> {
    let exceeds = |bytes: u64, limit: i64| bytes > limit.max(0) as u64;
    let timed = !config.log_append_time && offer.timestamp != NO_TIMESTAMP;
    if exceeds(offer.sent_bytes.max(offer.stored_bytes), config.max_message_bytes) {
        Some(Refusal::MessageTooLarge)
    } else if config.compact && !offer.has_keys {
        Some(Refusal::NoKey)
    } else if timed && now_ms.saturating_sub(offer.timestamp) > config.timestamp_before_max_ms {
        Some(Refusal::TimestampTooOld)
    } else if timed && offer.timestamp.saturating_sub(now_ms) > config.timestamp_after_max_ms {
        Some(Refusal::TimestampTooNew)
    } else if exceeds(offer.stored_bytes, config.segment_bytes) {
        Some(Refusal::LargerThanSegment)
    } else {
        None
    }
}

/// The largest timestamp of a batch after the broker has appended it at `now_ms`.
#[inline]
pub fn stored_timestamp(config: &LogConfig, sent_timestamp: i64, now_ms: i64) -> i64 {
    if config.log_append_time { now_ms } else { sent_timestamp }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::units::HOUR;

    const PLAIN: Offer =
        Offer { sent_bytes: 100, stored_bytes: 100, timestamp: 0, has_keys: false };

    #[test]
    fn limits_are_inclusive() {
        let config = LogConfig { max_message_bytes: 100, ..LogConfig::default() };
        let at = |timestamp| Offer { timestamp, ..PLAIN };
        assert_eq!(refusal(&config, &at(HOUR), 0), None);
        assert_eq!(refusal(&config, &at(HOUR + 1), 0), Some(Refusal::TimestampTooNew));
        let grown = Offer { stored_bytes: 101, ..PLAIN };
        assert_eq!(refusal(&config, &grown, 0), Some(Refusal::MessageTooLarge));
    }

    #[test]
    fn only_a_producers_own_timestamp_is_tested() {
        let strict = LogConfig { timestamp_before_max_ms: 5, ..LogConfig::default() };
        assert_eq!(refusal(&strict, &PLAIN, 6), Some(Refusal::TimestampTooOld));
        assert_eq!(refusal(&strict, &Offer { timestamp: NO_TIMESTAMP, ..PLAIN }, 6), None);
        assert_eq!(refusal(&LogConfig { log_append_time: true, ..strict }, &PLAIN, 6), None);
    }
}
