//! Space from shorter retention: the fewest topics, each cut as little as possible.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::site::{BrokerState, Site};
use super::unused::removal_ms;
use super::way::{Way, WayKind};
use crate::base::amount::Amount;
use crate::base::round;
use crate::base::units::{MINUTE, time};
use crate::commands::plan::stored::{Deleted, StoredLog};
use crate::findings::Action;
use crate::findings::action::Protection;
use crate::rules::retention::Limits;
use crate::settings::{Certainty, Level};
use crate::state::{BrokerView, PartitionView};

/// The parts of its retention that a topic may be left with, the mildest first.
const SHARES: [f64; 5] = [0.5, 0.25, 0.1, 0.01, 0.0];
/// How many ways are offered beside those chosen.
const ALTERNATIVES: usize = 3;
const SEARCH_STEPS: usize = 24;

/// Whether a shorter retention may be proposed for a log at all.
pub(super) fn may_trim(node: &BrokerView<'_>, log: &PartitionView<'_>) -> bool {
    let tiered = log.limits.tiered;
    let deletes = (log.config().delete || tiered) && !log.config().compact;
    // A shorter local retention deletes nothing that is not in remote storage.
    let is_protected =
        Protection::of(log).is_some_and(|it| !tiered || it != Protection::KeptForever);
    // With another vendor's tiering, Kafka's settings do not say what a cut would free.
    let is_opaque = !tiered && log.remote.unknown().is_some();
    // A log that outlives its assumed retention may be set to keep data forever.
    let is_kept_longer = log.certainty() != Certainty::Known && log.due_count() > 0;
    let is_doubtful = overrides_unseen(node, log) && (looks_compacted(log) || is_kept_longer);
    log.is_served()
        && log.partition.topic.is_some()
        && deletes
        && !(is_protected || is_opaque || is_doubtful)
}

/// Neither the disk nor a file has shown the topic's own settings.
fn overrides_unseen(node: &BrokerView<'_>, log: &PartitionView<'_>) -> bool {
    let named = node.settings.topic(log.topic()).is_some();
    !named && log.settings.certainty(&["cleanup.policy"]) != Certainty::Known
}

/// The cleaner has been through it, or it is named like the state of Streams, Connect or a registry.
fn looks_compacted(log: &PartitionView<'_>) -> bool {
    let endings = ["changelog", "offsets", "configs", "status", "schemas"];
    let topic = log.topic();
    log.partition.checkpoints.first_dirty.is_some()
        || endings.iter().any(|ending| topic.ends_with(ending))
}

/// The replicas of one topic on the volume.
struct Candidate<'a> {
    logs: Vec<(&'a PartitionView<'a>, StoredLog)>,
    /// No cut leaves less.
    least_history_ms: Amount,
}

/// A lower limit, and what it deletes beyond today's.
#[derive(Clone, Copy)]
struct Cut {
    limit: Lowered,
    deleted: Deleted,
}

#[derive(Clone, Copy)]
enum Lowered {
    Ms(Amount),
    Bytes(Amount),
}

impl Lowered {
    fn applied_to(self, limits: Limits) -> Limits {
        match self {
            Self::Ms(ms) => Limits { ms: Some(ms.long()), ..limits },
            Self::Bytes(bytes) => Limits { bytes: bytes.get(), ..limits },
        }
    }
}

/// Cuts to the topics that are `tiered`, or to those that are not, which together free `wanted`.
/// If even all their records would not, no loss is chosen, and a few mild cuts are offered instead.
pub(super) fn ways(site: &Site<'_>, tiered: bool, wanted: Amount, keep_ms: Amount) -> Vec<Way> {
    let candidates = candidates(site, tiered, keep_ms);
    let enough = |share: &f64| freed(&candidates, *share) >= wanted;
    let (share, mut lacking) = match SHARES.into_iter().find(enough) {
        Some(share) => (share, wanted),
        None if tiered => (SHARES[2], wanted),
        None => (SHARES[0], Amount::ZERO),
    };
    let mut cuts: Vec<_> = candidates.iter().map(|topic| (topic, topic.cut(share))).collect();
    cuts.retain(|(_, cut)| cut.deleted.bytes > Amount::ZERO);
    cuts.sort_by_key(|(_, cut)| Reverse(cut.deleted.bytes));

    let (mut ways, mut alternatives) = (Vec::new(), 0);
    for (topic, cut) in cuts {
        if lacking > Amount::ZERO {
            let cut = topic.mildest_cut(share, lacking.min(cut.deleted.bytes));
            lacking = lacking.saturating_sub(cut.deleted.bytes);
            ways.push(topic.way(site, cut, true));
        } else if alternatives < ALTERNATIVES {
            alternatives += 1;
            ways.push(topic.way(site, topic.mildest_cut(share, cut.deleted.bytes), false));
        }
    }
    ways
}

/// What deleting all that may be deleted of the untiered topics would free.
pub(super) fn at_most(site: &Site<'_>, keep_ms: Amount) -> Amount {
    freed(&candidates(site, false, keep_ms), 0.0)
}

fn candidates<'a>(site: &'a Site<'_>, tiered: bool, keep_ms: Amount) -> Vec<Candidate<'a>> {
    let mut by_topic = BTreeMap::<&str, Vec<_>>::new();
    for log in
        site.logs.iter().filter(|log| may_trim(site.node, log) && log.limits.tiered == tiered)
    {
        by_topic.entry(log.topic()).or_default().push((log, StoredLog::of(site.node, log)));
    }
    let least_history_ms = keep_ms * u64::from(!tiered);
    by_topic.into_values().map(|logs| Candidate { logs, least_history_ms }).collect()
}

fn freed(candidates: &[Candidate<'_>], share: f64) -> Amount {
    candidates.iter().map(|topic| topic.cut(share).deleted.bytes).sum()
}

impl Candidate<'_> {
    fn cut_to(&self, limit: Lowered) -> Cut {
        let beyond = |(log, stored): &(&PartitionView<'_>, StoredLog)| {
            let check = |limits| stored.deleted_by(&limits, log.now_ms);
            check(limit.applied_to(log.limits)).beyond(check(log.limits))
        };
        Cut { limit, deleted: self.logs.iter().map(beyond).sum() }
    }

    /// The cut that leaves `share` of the retention. It is by time, unless timestamps in the future,
    /// or none at all, make that useless.
    fn cut(&self, share: f64) -> Cut {
        let part =
            |whole: Option<Amount>| Amount::near(whole.unwrap_or_default().long() as f64 * share);
        let age = |(log, _): &(&PartitionView<'_>, StoredLog)| {
            Some(Amount::from(log.now_ms.saturating_sub(log.oldest_from(log.due_count())?.1)))
        };
        let limits = self.logs[0].0.limits;
        let history_ms = self.logs.iter().filter_map(age).max().min(Some(limits.ms.into()));
        let ms =
            round::duration_down(part(history_ms)).max(self.least_history_ms).max(MINUTE.into());

        let ageless = self.logs.iter().any(|(_, stored)| !stored.dated || stored.held_by_future);
        if self.least_history_ms > Amount::ZERO || !ageless {
            return self.cut_to(Lowered::Ms(ms));
        }
        let largest = self.logs.iter().map(|(_, stored)| Amount::from(stored.size_bytes)).max();
        self.cut_to(Lowered::Bytes(round::size_down(part(largest)).max(Amount::ONE)))
    }

    /// The cut that leaves the most and still frees `wanted`, which leaving `share` does.
    fn mildest_cut(&self, share: f64, wanted: Amount) -> Cut {
        let (mut low, mut high, mut best) = (share, 1.0, self.cut(share));
        for _ in 0..SEARCH_STEPS {
            let middle = (low + high) / 2.0;
            match self.cut(middle) {
                cut if cut.deleted.bytes >= wanted => (low, best) = (middle, cut),
                _ => high = middle,
            }
        }
        best
    }

    /// The groups whose next record `cut` deletes.
    fn unread_by(&self, site: &Site<'_>, cut: &Cut) -> BTreeSet<String> {
        let new_start = |(log, stored): &(&PartitionView<'_>, StoredLog)| {
            let offsets = stored.deleted_by(&cut.limit.applied_to(log.limits), log.now_ms).offsets;
            let start = offsets + log.partition.log_start_offset()?;
            (offsets > Amount::ZERO).then_some((log.partition.partition?, start.long()))
        };
        let starts: BTreeMap<_, _> = self.logs.iter().filter_map(new_start).collect();
        let mut lags: Vec<_> =
            site.commits.lags(self.logs.iter().map(|(log, _)| *log)).iter().collect();
        lags.retain(|lag| {
            *lag.topic == *self.logs[0].0.topic()
                && starts.get(&lag.partition).is_some_and(|start| lag.committed_offset < *start)
        });
        lags.into_iter().map(|lag| lag.group.to_string()).collect()
    }

    fn way(&self, site: &Site<'_>, cut: Cut, chosen: bool) -> Way {
        let first = self.logs[0].0;
        let (topic, tiered) = (first.topic(), first.limits.tiered);
        let (unit, value, human) = match cut.limit {
            Lowered::Ms(ms) => ("ms", ms, ms.duration()),
            Lowered::Bytes(bytes) => ("bytes", bytes, bytes.size()),
        };
        let key = &format!("{}retention.{unit}", if tiered { "local." } else { "" });
        let (kind, effect) = match tiered {
            true => (
                WayKind::LocalRetention,
                "Only uploaded segments are deleted, and they stay readable from remote storage.",
            ),
            false => {
                (WayKind::Retention, "This applies to every replica of the topic, on every broker.")
            }
        };
        let mut summary = effect.to_owned();
        if site.state == BrokerState::Down {
            summary += " It frees space here only once this broker runs.";
        }
        if overrides_unseen(site.node, first) {
            summary += " Its settings are assumed: first make sure that it is not compacted or kept forever.";
        }
        let fix = site.fix(summary, Action::set(topic, key, value.long()));
        let own = first.settings.get(key).filter(|setting| setting.winner.level >= Level::Topic);
        let undo = Action::alter_topic(
            topic,
            [(key.as_str(), own.map(|setting| setting.value().to_owned()))],
        );
        let title = format!("Lower {key} of {topic} to {human}");
        Way {
            topic: Some(topic.to_owned()),
            lost: (!tiered).then(|| lost(&cut, first.now_ms)),
            chosen,
            undo: site.fix("", undo).command,
            unread_by: if tiered { BTreeSet::new() } else { self.unread_by(site, &cut) },
            ..Way::new(kind, title, cut.deleted.bytes, fix).within(removal_ms(first))
        }
    }
}

fn lost(cut: &Cut, now_ms: i64) -> String {
    let which = match cut.limit {
        Lowered::Ms(ms) => {
            format!("records from before {}", time(now_ms.saturating_sub(ms.long())))
        }
        Lowered::Bytes(_) => "the oldest records".to_owned(),
    };
    format!("{which} ({} here)", cut.deleted.text())
}
