//! A full volume: the ways to get space back, those that lose nothing first.

mod lossless;
mod trim;

use std::collections::BTreeSet;

use serde::Serialize;

use super::goals::Goals;
use super::measure::filesystems;
use super::stored::require_sizes;
use crate::base::amount::Amount;
use crate::base::error::{Error, Result};
use crate::findings::plan::NotEnoughToFree;
use crate::findings::{Finding, Fix, scan};
use crate::model::LogDir;
use crate::state::groups::Commits;
use crate::state::{BrokerView, Inputs, PartitionView};

/// What kind of step a way is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WayKind {
    Stray,
    Leftovers,
    /// Segments that today's settings already delete.
    Expired,
    Move,
    /// Keep less of a tiered topic on the broker.
    LocalRetention,
    Retention,
}

/// One way to free space.
#[derive(Clone, Debug, Serialize)]
pub struct Way {
    pub kind: WayKind,
    /// What to do, in a few words.
    pub title: String,
    /// The topic whose settings it changes.
    pub topic: Option<String>,
    /// What it frees on this volume.
    pub bytes: Amount,
    /// How soon that is at the latest. `None` if it takes a copy or a start of the broker.
    pub within_ms: Option<Amount>,
    /// The same in words.
    pub how_soon: String,
    /// What is gone for good. `None` if nothing is.
    pub lost: Option<String>,
    /// It is one of the steps that together free enough. The others are alternatives.
    pub chosen: bool,
    #[serde(flatten)]
    pub fix: Fix,
    /// Puts the setting back, which brings back no records.
    pub undo: Option<String>,
    /// The consumer groups that have yet to read some of what is lost.
    pub unread_by: BTreeSet<String>,
}

impl Way {
    /// A step that loses nothing and changes no setting.
    fn lossless(kind: WayKind, title: String, bytes: Amount, fix: Fix) -> Self {
        Self {
            kind,
            title,
            topic: None,
            bytes,
            within_ms: Some(Amount::ZERO),
            how_soon: "at once".into(),
            lost: None,
            chosen: true,
            fix,
            undo: None,
            unread_by: BTreeSet::new(),
        }
    }

    fn within(self, ms: Amount) -> Self {
        Self { within_ms: Some(ms), how_soon: format!("within {}", ms.duration()), ..self }
    }

    fn when(self, how_soon: &str) -> Self {
        Self { within_ms: None, how_soon: how_soon.into(), ..self }
    }
}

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
    /// What internal and compacted topics hold, and those whose settings are not known.
    pub protected_bytes: Amount,
    /// In the order in which to take them.
    pub ways: Vec<Way>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// The volume to make room on.
struct Site<'a> {
    node: &'a BrokerView<'a>,
    dirs: Vec<&'a LogDir>,
    logs: Vec<PartitionView<'a>>,
    commits: Commits<'a>,
}

impl FreeReport {
    /// Ranks the ways to free `wanted_bytes`. No topic is cut below the history that `goals` ask for.
    pub fn of(case: &Inputs, wanted_bytes: u64, goals: &Goals) -> Result<Self> {
        let nodes = case.nodes();
        require_sizes(&nodes)?;
        let volumes: Vec<_> = nodes
            .iter()
            .flat_map(|node| filesystems(node.broker).into_iter().map(move |dirs| (node, dirs)))
            .collect();
        let volumes_read = volumes.len();
        let (node, dirs) =
            volumes.into_iter().rev().max_by_key(|(_, dirs)| fullness(dirs)).ok_or_else(|| {
                Error::new("there are no partitions here to free space from")
                    .with_help("Give the broker's log directory.")
            })?;
        let mut logs = node.logs();
        logs.retain(|log| dirs.iter().any(|dir| std::ptr::eq(*dir, log.dir)));
        let mut site = Site { node, dirs, logs, commits: Commits::of(&case.nodes()) };

        let lacking =
            |ways: &[Way]| Amount::from(wanted_bytes).saturating_sub(freed(ways, |_| true));
        let mut ways = lossless::already_dead(&site);
        ways.extend(lossless::moves(&mut site, lacking(&ways)));
        for tiered in [true, false] {
            ways.extend(trim::ways(&site, tiered, lacking(&ways), goals.history_ms()));
        }
        ways.sort_by_key(|way| (!way.chosen, way.lost.is_some()));

        let protected =
            site.logs.iter().filter(|log| log.is_served() && !trim::may_trim(node, log));
        let mut report = Self {
            now_ms: node.now_ms,
            volume: site.dirs[0].path.clone(),
            volumes_read,
            wanted_bytes,
            freed_bytes: freed(&ways, |_| true),
            lossless_bytes: freed(&ways, |way| way.lost.is_none()),
            protected_bytes: protected.map(|log| Amount::from(log.partition.log_bytes())).sum(),
            findings: scan::of_case(case, &nodes),
            ways,
        };
        report.findings.extend(report.shortfall(trim::at_most(&site, goals.history_ms())));
        Ok(report)
    }

    /// Whether the chosen ways free all that was asked for.
    pub fn is_enough(&self) -> bool {
        self.freed_bytes >= self.wanted_bytes.into()
    }

    fn shortfall(&self, trimmed_bytes: Amount) -> Option<Finding> {
        (!self.is_enough()).then(|| {
            Finding::of(&NotEnoughToFree {
                wanted_bytes: self.wanted_bytes.into(),
                possible_bytes: self.freed_bytes + trimmed_bytes,
                protected_bytes: self.protected_bytes,
            })
        })
    }
}

fn freed(ways: &[Way], counts: impl Fn(&Way) -> bool) -> Amount {
    ways.iter().filter(|way| way.chosen && counts(way)).map(|way| way.bytes).sum()
}

/// A sort key: the percentage in use where that is known, and then the bytes of the logs.
fn fullness(dirs: &[&LogDir]) -> (Option<Amount>, Amount) {
    let percent =
        dirs[0].volume.map(|v| Amount::from(v.used_bytes).scaled_down(100, v.total_bytes.max(1)));
    let partitions = dirs.iter().flat_map(|dir| &dir.partitions);
    (percent, partitions.map(|partition| Amount::from(partition.usage.used_bytes)).sum())
}
