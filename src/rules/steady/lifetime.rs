//! How long a record lives, and what that time is made of.

use serde::Serialize;

use super::bounds::Steady;
use super::retention::Retention;
use crate::base::amount::{Amount, Span};
use crate::rules::roll::RollLimits;
use crate::settings::LogConfig;

/// The waits that add up to the time from a record's append until its bytes leave the disk.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Waits {
    /// For the last record of its segment to arrive.
    pub roll_wait: Amount,
    /// For that last record to pass the retention limit.
    pub retention: Amount,
    /// For a check to notice.
    pub check_interval: Amount,
    /// For the renamed files to be removed.
    pub delete_delay: Amount,
}

impl Waits {
    /// The waits under the worst traffic: one record opens a segment, a trickle keeps it from
    /// expiring until the time limit closes it, and then the writes stop, so that no size limit
    /// but zero is ever reached.
    pub fn worst(config: &LogConfig, retention: &Retention) -> Self {
        let (roll_wait, kept) = match retention.limits.bytes {
            Some(0) => (Amount::ZERO, Amount::ZERO),
            _ => (RollLimits::of(config).ms.into(), retention.limits.ms.into()),
        };
        Self {
            roll_wait,
            retention: kept,
            check_interval: retention.check_ms,
            delete_delay: config.file_delete_delay_ms.into(),
        }
    }

    /// The time until consumers can no longer read the record.
    pub fn readable_ms(&self) -> Amount {
        self.roll_wait + self.retention + self.check_interval
    }
}

/// The time from a record's append to the deletion of its segment, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Lifetime {
    /// At the planned rate.
    #[serde(flatten)]
    pub steady: Span,
    /// Under any traffic whose timestamps are true.
    pub worst_case: Amount,
    pub worst_case_on_disk: Amount,
    /// What the longest life at the planned rate is made of.
    pub parts: Option<Waits>,
    pub worst_case_parts: Waits,
}

impl Lifetime {
    /// The lifetime when the rate is unknown. Only a time limit then promises a shortest life.
    pub fn at_any_rate(config: &LogConfig, retention: &Retention) -> Self {
        let worst = Waits::worst(config, retention);
        let min =
            if retention.limits.bytes.is_some() { Amount::ZERO } else { retention.expiry_ms() };
        Self {
            steady: Span { min, max: worst.readable_ms() },
            worst_case: worst.readable_ms(),
            worst_case_on_disk: worst.readable_ms() + worst.delete_delay,
            parts: None,
            worst_case_parts: worst,
        }
    }

    /// The lifetime of the last record written to a log that then stays idle.
    pub fn when_idle(config: &LogConfig, retention: &Retention) -> Self {
        let any = Self::at_any_rate(config, retention);
        let parts = Waits { roll_wait: Amount::ZERO, ..any.worst_case_parts };
        let min =
            if retention.limits.bytes == Some(0) { Amount::ZERO } else { retention.expiry_ms() };
        Self { steady: Span { min, max: parts.readable_ms() }, parts: Some(parts), ..any }
    }

    /// Narrows a lifetime at any rate to one steady state.
    pub fn at(self, steady: &Steady, retention: &Retention) -> Self {
        let span = steady.lifetime_ms;
        let kept = span.min.min(retention.limits.ms.into());
        let parts = Waits {
            roll_wait: steady.roll_wait_ms,
            retention: kept,
            check_interval: span
                .max
                .saturating_sub(steady.roll_wait_ms + kept)
                .min(retention.check_ms),
            ..self.worst_case_parts
        };
        Self { steady: span, parts: Some(parts), ..self }
    }
}
