//! The finding of replicas that disagree.

use super::pair::{Kind, Pair};
use super::{Comparison, Replica};
use crate::base::text::list;
use crate::findings::action::Inspection;
use crate::findings::records::DIVERGE;
use crate::findings::{Code, Evidence, Finding, Fix, Severity};

/// The first offset at which two replicas of a partition differ.
struct Divergence<'a> {
    comparison: &'a Comparison<'a>,
    both: [&'a Replica<'a>; 2],
    kind: Kind,
    offset: i64,
}

/// The finding for the first difference, if there is one.
pub fn of(comparison: &Comparison<'_>) -> Option<Finding> {
    let differing = comparison.pairs.iter().filter_map(|pair| Some((pair, pair.difference?)));
    let (pair, difference) = differing.min_by_key(|(_, difference)| difference.offset)?;
    let both = pair.replicas.map(|place| &comparison.replicas[place]);
    let evidence =
        Divergence { comparison, both, kind: difference.kind, offset: difference.offset };
    Some(Finding::of(&evidence).in_partition(comparison.name).at_offset(difference.offset))
}

impl Evidence for Divergence<'_> {
    fn code(&self) -> &'static Code {
        &DIVERGE
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let Self { comparison, both, kind, offset } = *self;
        let mut sentences = vec![describe(kind, offset, both.map(|replica| replica.path))];
        if let [Some(first), Some(second)] = both.map(|replica| replica.partition.topic_id.as_ref())
            && first != second
        {
            sentences.push(format!(
                "Their topic ids differ too ({first} and {second}): these are two topics."
            ));
        }
        let is_tail = |it: &&&Replica<'_>| {
            it.partition.checkpoints.high_watermark.is_some_and(|at| at <= offset)
        };
        sentences.extend(both.iter().find(is_tail).map(|replica| {
            format!("The offset is past the checkpointed high watermark of {}, so it may be an uncommitted tail.", replica.path)
        }));
        sentences.extend(majority(comparison, offset));
        sentences.join(" ")
    }

    fn fixes(&self) -> Vec<Fix> {
        let offset = &self.offset.to_string();
        let dump =
            |it: &Replica<'_>| ["dump", it.path, "--offset", offset].map(str::to_owned).to_vec();
        vec![Fix::new(
            "Compare the two records.",
            Inspection::Klogscan(self.both.map(dump).to_vec()),
        )]
    }
}

fn describe(kind: Kind, offset: i64, paths: [&str; 2]) -> String {
    let [first, second] = paths;
    let lacks = |side: usize, what: &str, why: &str| {
        format!(
            "{} lacks the {what} that {} has at offset {offset}{why}.",
            paths[side],
            paths[1 - side]
        )
    };
    match kind {
        Kind::Content { leader_epochs: [a, b] } => {
            let epochs =
                if a == b { String::new() } else { format!(", from leader epochs {a} and {b}") };
            format!("{first} and {second} have different records at offset {offset}{epochs}.")
        }
        Kind::Epoch { leader_epochs: [a, b] } => {
            format!("Offset {offset} has leader epoch {a} in {first}, and {b} in {second}.")
        }
        Kind::Missing { side } => lacks(side, "record", ", and compaction does not explain that"),
        Kind::LiveKey { side } => lacks(
            side,
            "value",
            ". Nothing later replaces it, so its key is live on one replica only: a tombstone or \
             an abort marker may have been cleaned away while that one was offline",
        ),
        Kind::Tombstone { side } => {
            lacks(side, "tombstone", ", and still has the value that it erases")
        }
        Kind::Marker { side } => {
            lacks(side, "marker", ", and still has records of that transaction")
        }
        Kind::Damaged { side } => lacks(side, "record", ": it is damaged there"),
    }
}

/// A sentence on which replica stands alone, if all the others agree at `offset`.
fn majority(comparison: &Comparison<'_>, offset: i64) -> Option<String> {
    let differs = |pair: &&Pair| pair.difference.is_some_and(|it| it.offset == offset);
    let pairs: Vec<&Pair> = comparison.pairs.iter().filter(differs).collect();
    let in_all = |place: &&usize| pairs.iter().all(|pair| pair.replicas.contains(place));
    let odd = *pairs.get(1)?.replicas.iter().find(in_all)?;
    let others = pairs.iter().flat_map(|pair| pair.replicas).filter(|place| *place != odd);
    let others = list(others.map(|place| comparison.replicas[place].path), 3);
    Some(format!("Only {} differs at that offset: {others} agree.", comparison.replicas[odd].path))
}
