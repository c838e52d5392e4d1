//! The first two lines of a check: what the broker will do, and the safest action.

use serde::Serialize;

use super::advice::Remedy;
use super::blockers::Blocker;
use super::forecast::Forecast;
use super::next_start::Unnoticed;
use super::report::Checked;
use crate::base::text::{count, list};
use crate::format::names::DirState;
use crate::rules::recovery::Effect;
use crate::state::BrokerView;

/// A summary fits on one line. Where it would not, it leaves out what matters least.
const LONGEST_SUMMARY: usize = 100;

/// How a start comes out, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Starts,
    /// The input does not tell.
    Unknown,
    ServesDamage,
    LosesRecords,
    DirectoryOffline,
    Refuses,
}

/// What one broker will do. It serialises as an entry of `starts`.
#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    pub broker: Option<i32>,
    pub outcome: Outcome,
    /// One sentence.
    pub summary: String,
    /// One sentence.
    pub action: String,
    /// Every file that stops the start, or takes a log directory offline.
    pub blocked_by: Vec<String>,
    pub lost_records: u64,
    pub recovered_segments: usize,
    pub recovered_bytes: u64,
    pub finished_swaps: usize,
}

/// All that an answer is drawn from.
pub struct Evidence<'r, 'a> {
    pub node: &'r BrokerView<'a>,
    /// Whether the input has other brokers, so that this one needs its number.
    pub among_several: bool,
    pub partitions: &'r [Checked<'a>],
    pub blockers: &'r [Blocker<'a>],
    /// The way out of the largest loss of intact records.
    pub loss: Option<Remedy>,
    pub unnoticed: Unnoticed,
}

impl Answer {
    /// Sums up one broker.
    pub fn of(evidence: &Evidence<'_, '_>) -> Self {
        let starts =
            || evidence.partitions.iter().filter_map(|checked| checked.next_start.as_ref());
        let blocking = evidence.blockers.iter().filter(|b| b.failure.effect != Effect::Unknown);
        let mut answer = Self {
            broker: evidence.node.broker.node_id,
            outcome: Outcome::Starts,
            summary: String::new(),
            action: String::new(),
            blocked_by: blocking.map(Blocker::path).collect(),
            lost_records: evidence.partitions.iter().map(lost_records).fold(0, u64::saturating_add),
            recovered_segments: starts().map(|start| start.load.steps.recovered.len()).sum(),
            recovered_bytes: starts()
                .map(|start| start.recovered_bytes)
                .fold(0, u64::saturating_add),
            finished_swaps: starts().map(|start| start.load.steps.swapped.len()).sum(),
        };
        let subject = match answer.broker.filter(|_| evidence.among_several) {
            Some(id) => format!("Broker {id}"),
            None if evidence.node.broker.dirs.iter().any(|dir| dir.is_brokers) => {
                "The broker".into()
            }
            None => "A broker".into(),
        };
        let (outcome, summary, action) = answer
            .blocked(evidence, &subject)
            .or_else(|| untold(evidence))
            .unwrap_or_else(|| answer.started(evidence, &subject));
        (answer.outcome, answer.summary) = (outcome, summary);
        answer.action = format!("Safest action: {action}.");
        answer
    }

    fn blocked(
        &self,
        evidence: &Evidence<'_, '_>,
        subject: &str,
    ) -> Option<(Outcome, String, String)> {
        let first = evidence.blockers.first()?;
        let more = match self.blocked_by.len() {
            0 | 1 => String::new(),
            all => format!(" and {} more", all - 1),
        };
        let (outcome, verb) = match first.failure.effect {
            Effect::Exit => (Outcome::Refuses, "refuse to start"),
            Effect::DirOffline => (Outcome::DirectoryOffline, "take a log directory offline"),
            Effect::Unknown if evidence.loss.is_some() => return None,
            Effect::Unknown => {
                let summary =
                    format!("The next start cannot be told: {} could not be read.", first.name());
                return Some((Outcome::Unknown, summary, first.action.brief.clone()));
            }
        };
        let summary = format!("{subject} will {verb} because of {}{more}.", first.name());
        Some((outcome, summary, first.action.brief.clone()))
    }

    fn started(&self, evidence: &Evidence<'_, '_>, subject: &str) -> (Outcome, String, String) {
        let Unnoticed { damage, early_deletion, false_index } = &evidence.unnoticed;
        let losing: Vec<_> = evidence.partitions.iter().filter(|c| lost_records(c) > 0).collect();
        let torn_bytes = |checked: &Checked<'_>| counted_loss(checked).map_or(0, |loss| loss.bytes);
        let torn_bytes: u64 = evidence.partitions.iter().map(torn_bytes).sum();
        let cut = (torn_bytes > 0).then(|| format!("cut {}", count(torn_bytes, "unreadable byte")));
        let lose = format!("lose {}", count(self.lost_records, "record"));
        let whose = match &losing[..] {
            [one] => format!(" of {}", one.log().partition.name),
            all => format!(" of {} partitions", all.len()),
        };
        let lost = if losing.is_empty() { cut } else { Some(format!("{lose}{whose}")) };
        let served = damage.as_ref().map(|_| "serve damage unnoticed");
        // The metadata log is recovered at every start, which is not worth a word.
        let topics = evidence.partitions.iter().filter(|c| !c.log().partition.is_metadata_log());
        let rebuilt: usize = topics.filter_map(|c| c.next_start.as_ref()).map(rebuilt).sum();
        let clauses = [
            Some("start".to_owned()),
            lost,
            early_deletion.as_ref().map(|_| "delete fresh records by a false time index".into()),
            served.or(false_index.as_ref().map(|_| "trust a false index")).map(str::to_owned),
            (self.finished_swaps > 0)
                .then(|| format!("finish {}", count(self.finished_swaps, ".swap"))),
            (rebuilt > 0).then(|| format!("rebuild {}", count(rebuilt, "index"))),
        ];
        let mut clauses: Vec<String> = clauses.into_iter().flatten().collect();
        let sentence =
            |clauses: &[String]| format!("{subject} will {}.", list(clauses, usize::MAX));
        if sentence(&clauses).len() > LONGEST_SUMMARY && !losing.is_empty() {
            clauses[1] = lose;
        }
        while sentence(&clauses).len() > LONGEST_SUMMARY {
            clauses.pop();
        }
        let summary = sentence(&clauses);

        let actions = [&evidence.loss, early_deletion, damage, false_index];
        let action = match actions.into_iter().flatten().next() {
            Some(action) => action.brief.clone(),
            None if torn_bytes > 0 => "start it; nothing intact follows what it cuts".into(),
            None => "none is needed for the start".into(),
        };
        let outcome = match () {
            () if self.lost_records > 0 || early_deletion.is_some() => Outcome::LosesRecords,
            () if damage.is_some() || false_index.is_some() => Outcome::ServesDamage,
            () => Outcome::Starts,
        };
        (outcome, summary, action)
    }
}

/// The answer for an input that has no log whose load could be worked out.
fn untold(evidence: &Evidence<'_, '_>) -> Option<(Outcome, String, String)> {
    let is_told = |checked: &Checked<'_>| {
        checked.next_start.is_some() && checked.log().partition.topic.is_some()
    };
    let (summary, action) = match () {
        () if !super::has_files(evidence.node.capture) => (
            "The next start cannot be told from a bundle or a listing, which have no batches.",
            "run klogscan check on the files themselves",
        ),
        () if evidence.partitions.is_empty() || evidence.partitions.iter().any(is_told) => {
            return None;
        }
        () if evidence.partitions.iter().all(|checked| checked.log().partition.topic.is_none()) => {
            (
                "No broker loads these files as they are: their folder is not named \
                 topic-partition.",
                "copy them to a folder such as orders-0, and check that",
            )
        }
        () => (
            "The next start cannot be told from these files alone.",
            "check the partition's directory",
        ),
    };
    Some((Outcome::Unknown, summary.into(), action.into()))
}

/// A loss from a log that is served. A write that a running broker has under way is none.
fn counted_loss(checked: &Checked<'_>) -> Option<super::loss::Loss> {
    let (log, loss) = (checked.log(), checked.next_start.as_ref()?.loss?);
    (log.partition.state != DirState::Stray && (loss.intact > 0 || !log.dir.locked)).then_some(loss)
}

fn lost_records(checked: &Checked<'_>) -> u64 {
    counted_loss(checked).map_or(0, |loss| loss.records())
}

/// How many segments with batches get new indexes.
fn rebuilt(start: &Forecast) -> usize {
    if start.recovered_bytes > 0 { start.load.steps.recovered.len() } else { 0 }
}
