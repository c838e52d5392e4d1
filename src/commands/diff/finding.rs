//! The finding of replicas that disagree.

use super::pair::{Kind, Pair};
use super::{Comparison, Replica};
use crate::base::text::list;
use crate::findings::action::Inspection;
use crate::findings::{Code, Finding, Fix, Severity};

/// Two replicas have different records at one offset.
pub const DIVERGE: Code = Code {
    name: "replicas-diverge",
    summary: "Replicas of a partition hold different data",
    meaning: "At one offset the replicas have different records or leader epochs, or one lacks a \
              record that neither retention nor the cleaner can have removed. What consumers read \
              then depends on which broker leads. The usual causes are an unclean leader \
              election, a missed truncation, and a tombstone or marker that was cleaned away \
              while a replica was offline. A follower that is stopped may also just have an \
              uncommitted tail, which it drops when it next fetches.",
    action: "Copy every replica first. Decide which is right, and make its broker the leader. \
             Then stop each other broker in turn, move its copy of the partition out of the log \
             directory, and start it, so that it fetches the partition again.",
};

/// The finding for the first difference, if there is one.
pub fn of(comparison: &Comparison<'_>) -> Option<Finding> {
    let differing = comparison.pairs.iter().filter_map(|pair| Some((pair, pair.difference?)));
    let (pair, difference) = differing.min_by_key(|(_, difference)| difference.offset)?;
    let (both, offset) =
        (pair.replicas.map(|place| &comparison.replicas[place]), difference.offset);
    let mut sentences = vec![describe(difference.kind, offset, both.map(|replica| replica.path))];
    if let [Some(first), Some(second)] = both.map(|replica| replica.partition.topic_id.as_ref())
        && first != second
    {
        sentences.push(format!(
            "Their topic ids differ too ({first} and {second}): these are two topics."
        ));
    }
    let is_tail =
        |it: &&&Replica<'_>| it.partition.checkpoints.high_watermark.is_some_and(|at| at <= offset);
    if let Some(replica) = both.iter().find(is_tail) {
        sentences.push(format!(
            "That is past the checkpointed high watermark of {}, so it may be an uncommitted tail.",
            replica.path
        ));
    }
    sentences.extend(majority(comparison, offset));
    let dump = |it: &Replica<'_>| {
        ["dump", it.path, "--offset", &offset.to_string()].map(str::to_owned).to_vec()
    };
    let look =
        Fix::new("Look at that offset in both.", Inspection::Klogscan(both.map(dump).to_vec()));
    let finding = Finding::new(&DIVERGE, Severity::Error, sentences.join(" ")).with_fix(look);
    Some(finding.in_partition(comparison.name).at_offset(offset))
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
    Some(format!("{} stands alone there: {others} agree.", comparison.replicas[odd].path))
}
