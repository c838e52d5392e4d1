//! A disk that the logs will outgrow, or on which not enough space can be freed.

use crate::base::amount::Amount;
use crate::base::text::list;
use crate::base::units::{duration, rate};
use crate::findings::{Code, Evidence, Fix, Severity};
use crate::rules::steady::Ratio;

/// The logs of a broker need more disk than it has.
pub const DISK_TOO_SMALL: Code = Code {
    name: "disk-too-small",
    summary: "A broker's logs outgrow its disk",
    meaning: "At their peak, the logs and their indexes need more than --disk less --headroom, or \
              more than the volume that they are on. The peak includes one segment beyond the \
              retention limit, and the writes of one check interval and the delete delay. A topic \
              without a retention limit counts at its size at --horizon. A broker whose disk \
              fills stops, and may need free space to start again.",
    action: "Add disk or brokers, use tiered storage, or lower the retention. The plan lists these \
             options with their costs.",
};

pub(super) const NOT_ENOUGH_TO_FREE: Code = Code {
    name: "not-enough-to-free",
    summary: "No safe way frees as much space as was asked for",
    meaning: "Leftover files, moves and shorter retention together free less than --free. klogscan \
              never proposes a shorter retention for a topic that is compacted, is set to keep \
              data forever, has a name that starts with _, or has settings that could not be read.",
    action: "Grow the volume, or reassign replicas to other brokers. Never remove the files of a \
             live segment by hand.",
};

/// A broker or a volume whose logs need more than its usable space.
#[derive(Clone, Copy, Debug)]
pub struct DiskTooSmall<'a> {
    /// Such as "each broker" or "broker 2".
    pub subject: &'a str,
    pub needed_bytes: Amount,
    /// Some topics are unknown, so more may be needed.
    pub at_least: bool,
    pub disk_bytes: Amount,
    /// The disk less the headroom.
    pub usable_bytes: Amount,
    pub fills_in_ms: Option<u64>,
    pub spike: Option<Ratio>,
    /// The topics without a retention limit, their bytes per second, and the horizon.
    pub growing: (&'a [String], f64, i64),
    /// The need if preallocated files were sparse.
    pub sparse_bytes: Amount,
}

impl Evidence for DiskTooSmall<'_> {
    fn code(&self) -> &'static Code {
        &DISK_TOO_SMALL
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn degree(&self) -> u64 {
        self.needed_bytes.saturating_sub(self.usable_bytes).long() as u64
    }

    fn message(&self) -> String {
        let needed = match (self.needed_bytes.is_bounded(), self.at_least) {
            (false, _) => "more than any disk".to_owned(),
            (true, true) => format!("at least {}", self.needed_bytes.size()),
            (true, false) => self.needed_bytes.size(),
        };
        let available = match self.usable_bytes < self.disk_bytes {
            true => format!("{} after headroom", self.usable_bytes.size()),
            false => self.disk_bytes.size(),
        };
        let mut message =
            format!("Does not fit: {} needs {needed} and has {available}.", self.subject);
        if let Some(factor) = self.spike {
            message += &format!(" This is during a lasting {}x spike.", factor.float());
        }
        message += &match self.fills_in_ms {
            Some(0) => " The disk is too small already.".to_owned(),
            Some(ms) => format!(" The disk is full in {}.", duration(ms as i64)),
            None => String::new(),
        };
        let (growing, bytes_per_second, horizon_ms) = self.growing;
        let endless_bytes = Amount::near(bytes_per_second / 1000.0 * horizon_ms as f64);
        if self.needed_bytes.saturating_sub(endless_bytes) <= self.usable_bytes
            && !growing.is_empty()
        {
            message += &format!(
                " No retention limits {}, which adds {} over the horizon of {}.",
                list(growing, 3),
                rate(bytes_per_second),
                duration(horizon_ms),
            );
        }
        if self.sparse_bytes <= self.usable_bytes && self.spike.is_none() {
            message += &format!(
                " If preallocated files are sparse, as on ext4 and XFS, the logs need only {}: add \
                 --filesystem sparse.",
                self.sparse_bytes.size()
            );
        }
        message
    }
}

/// Every allowed step together frees too little.
#[derive(Clone, Copy, Debug)]
pub struct NotEnoughToFree {
    pub wanted_bytes: Amount,
    /// With every topic cut as far as allowed.
    pub possible_bytes: Amount,
    /// What the topics hold whose retention is never cut.
    pub protected_bytes: Amount,
}

impl Evidence for NotEnoughToFree {
    fn code(&self) -> &'static Code {
        &NOT_ENOUGH_TO_FREE
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        format!(
            "Cannot free {}: at most {} can be freed. Topics whose retention is never cut hold {}.",
            self.wanted_bytes.size(),
            self.possible_bytes.size(),
            self.protected_bytes.size(),
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice("Grow the volume, or reassign its largest replicas to other brokers.")]
    }
}
