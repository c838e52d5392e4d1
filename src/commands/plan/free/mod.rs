//! A full volume: the ways to free space, those that lose nothing first.

mod relocate;
mod site;
mod trim;
mod unused;
mod way;

use serde::Serialize;

use self::site::Site;
pub use self::way::Way;
use self::way::freed;
use super::goals::Goals;
use super::stored::require_sizes;
use crate::base::amount::Amount;
use crate::base::error::Result;
use crate::findings::action::Advisor;
use crate::findings::plan::NotEnoughToFree;
use crate::findings::{Conclusion, Finding, scan};
use crate::state::{Inputs, PartitionView};

/// How to free space on one volume.
#[derive(Clone, Debug, Serialize)]
pub struct FreeReport {
    pub now_ms: i64,
    /// The first log directory on it. Of several volumes, it is the fullest.
    pub volume: String,
    pub volumes_read: usize,
    pub wanted_bytes: u64,
    /// What the chosen ways free.
    pub freed_bytes: Amount,
    /// The part of that which loses nothing.
    pub lossless_bytes: Amount,
    /// What the topics hold whose retention is never cut.
    pub protected_bytes: Amount,
    /// What the `-stray` directories hold, if they are the broker's data and must stay.
    pub protected_stray_bytes: Amount,
    /// In the order in which to take them.
    pub ways: Vec<Way>,
    /// The partition that keeps the most bytes because of a record dated in the future.
    #[serde(skip)]
    pub held_back: Option<HeldBack>,
}

/// Segments that retention cannot delete, because a record is dated in the future.
#[derive(Clone, Debug)]
pub struct HeldBack {
    pub partition: String,
    /// The size of the record's segment and of all later ones.
    pub bytes: u64,
    pub timestamp_ms: i64,
}

impl HeldBack {
    fn of(log: &PartitionView<'_>) -> Option<Self> {
        let first = log.oldest_kept().filter(|_| log.is_served() && log.limits.ms.is_some())?;
        let timestamp_ms = log.future_record(first)?.timestamp;
        let bytes = log.bytes_of(first..log.states.len());
        Some(Self { partition: log.partition.name.clone(), bytes, timestamp_ms })
    }
}

impl FreeReport {
    /// Ranks the ways to free `wanted_bytes`. No topic is cut below the retention that `goals` ask for.
    pub fn of(inputs: &Inputs, wanted_bytes: u64, goals: &Goals) -> Result<(Self, Conclusion)> {
        let nodes = inputs.nodes();
        require_sizes(&nodes)?;
        let advisor = Advisor::new(&nodes).with_settings(&inputs.settings);
        let (mut site, volumes_read) = Site::fullest(&nodes, &advisor)?;
        let held_back = site.logs.iter().filter_map(HeldBack::of).max_by_key(|it| it.bytes);

        let lacking = |ways: &[Way]| Amount::from(wanted_bytes).saturating_sub(freed(ways));
        let mut ways = unused::ways(&site);
        ways.extend(relocate::moves(&mut site, lacking(&ways), goals.disk_bytes));
        ways.extend(relocate::dropped_replicas(&mut site, lacking(&ways)));
        for tiered in [true, false] {
            ways.extend(trim::ways(&site, tiered, lacking(&ways), goals.history_ms()));
        }
        ways.sort_by_key(|way| (way.lost.is_some(), !way.chosen, !way.offline));

        let protected =
            site.logs.iter().filter(|log| log.is_served() && !trim::may_trim(site.node, log));
        let report = Self {
            now_ms: site.node.now_ms,
            volume: site.dirs[0].path.clone(),
            volumes_read,
            wanted_bytes,
            freed_bytes: freed(&ways),
            lossless_bytes: freed(ways.iter().filter(|way| way.lost.is_none())),
            protected_bytes: protected.map(|log| Amount::from(log.partition.log_bytes())).sum(),
            protected_stray_bytes: unused::protected_stray_bytes(&site),
            ways,
            // A small partition does not explain a full volume.
            held_back: held_back.filter(|it| it.bytes >= wanted_bytes / 10),
        };
        let mut findings = scan::of_case(inputs, &nodes);
        findings.extend((!report.is_enough()).then(|| {
            Finding::of(&NotEnoughToFree {
                wanted_bytes: wanted_bytes.into(),
                possible_bytes: report.freed_bytes + trim::at_most(&site, goals.history_ms()),
                protected_bytes: report.protected_bytes,
            })
        }));
        Ok((report, Conclusion::of(inputs, &nodes, findings).failing_on_errors()))
    }

    /// Whether the chosen ways free all that was asked for.
    pub fn is_enough(&self) -> bool {
        self.freed_bytes >= self.wanted_bytes.into()
    }
}
