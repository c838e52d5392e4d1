//! What deletes a log's segments, and how long an expired one can wait for it.

use super::traffic::Traffic;
use crate::base::amount::Amount;
use crate::rules::retention::{Limits, check_interval_ms};
use crate::rules::tiering::TASK_INTERVAL_MS;
use crate::settings::LogConfig;

/// The limits of one tier, and the longest wait for a check that applies them.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub limits: Limits,
    pub check_ms: Amount,
}

impl Retention {
    /// What bounds the broker's own disk. Without `traffic`, this holds for any.
    pub fn local(config: &LogConfig, traffic: Option<&Traffic>) -> Self {
        let limits = Limits::local(config);
        // The cleaner checks compacted logs only between two cleanings, so its pause is no bound.
        // It is allowed as long as the retention task would take.
        let interval_ms = check_interval_ms(config).max(config.retention_check_interval_ms);
        let check_ms = Amount::from(interval_ms.max(1));
        let prompt = Self { limits, check_ms };

        // A segment that expires before it is closed and uploaded waits for further checks.
        let uploaded_ms = |traffic: &Traffic| traffic.longest_ms(Amount::ONE) + TASK_INTERVAL_MS;
        if !limits.tiered || traffic.is_some_and(|t| uploaded_ms(t) <= prompt.kept_ms(t)) {
            return prompt;
        }
        let checks = Amount::from(TASK_INTERVAL_MS).parts_of(check_ms) + 1u64;
        Self { limits, check_ms: check_ms * checks }
    }

    /// What bounds a record's life in any tier.
    pub fn total(config: &LogConfig, traffic: Option<&Traffic>) -> Self {
        let local = Self::local(config, traffic);
        if !local.limits.tiered {
            return local;
        }
        let limits = Limits::total(config);
        Self { limits, check_ms: local.check_ms + TASK_INTERVAL_MS }
    }

    /// The age at which the time limit lets a segment go.
    pub fn expiry_ms(&self) -> Amount {
        self.limits.expiry_ms(0).into()
    }

    /// How many batches must follow a segment before the size limit lets it go.
    pub fn batches_kept(&self, traffic: &Traffic) -> Amount {
        Amount::from(self.limits.bytes).parts_of(traffic.batch_bytes.into())
    }

    /// How long those batches take to write, at the least.
    pub fn refill_ms(&self, traffic: &Traffic) -> Amount {
        traffic.shortest_ms(self.batches_kept(traffic))
    }

    /// The least time from a segment's last append until either limit lets it go.
    pub fn kept_ms(&self, traffic: &Traffic) -> Amount {
        self.expiry_ms().min(self.refill_ms(traffic))
    }
}
