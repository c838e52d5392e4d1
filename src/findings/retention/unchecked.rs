//! What a retention verdict depends on, and the input does not show.

use std::collections::BTreeSet;

use crate::base::text::count;
use crate::findings::Unchecked;
use crate::model::Segment;
use crate::settings::Certainty;
use crate::state::Assessment;

/// The gaps and assumptions behind the retention verdicts of some partitions.
pub fn unchecked(assessments: &[Assessment<'_>]) -> Vec<Unchecked> {
    let served = || assessments.iter().filter(|assessment| assessment.log.is_served());
    let mut entries = Vec::new();
    for log in served().map(|assessment| &assessment.log) {
        let Some(why) = log.remote.unknown() else { continue };
        let entry = match log.is_tiered_only_by_flag() {
            true => Unchecked::assumed("the remote tier", "only --set turns tiered storage on"),
            false => Unchecked::gap("the remote tier", why.to_string()),
        };
        entries.push(entry.in_partition(&log.partition.name));
    }
    let lacks_timestamps = |segment: &Segment| segment.max_timestamp().is_none();
    let undated = |it: &Assessment<'_>| {
        it.log.states.iter().any(|state| state.size_bytes > 0 && state.timestamp_ms == i64::MAX)
            && it.sizes.is_some()
    };
    if served().any(|assessment| !assessment.is_judged() || undated(assessment)) {
        entries.push(Unchecked::gap("the ages of the records", "the input shows no file dates"));
    } else if served()
        .any(|it| it.sizes.is_some() && it.log.partition.segments.iter().any(lacks_timestamps))
    {
        entries.push(Unchecked::assumed("record timestamps", "a listing shows only mtimes"));
    }
    let assumed = served().filter(|it| it.log.certainty() == Certainty::Assumed);
    let topics: Vec<&str> =
        assumed.map(|it| it.log.topic()).collect::<BTreeSet<_>>().into_iter().collect();
    let subject = match topics[..] {
        [] => return entries,
        [topic] => topic.to_owned(),
        _ => count(topics.len(), "topic"),
    };
    let why = "it is assumed, because --config does not give every source of settings";
    entries.push(Unchecked::assumed(format!("the retention of {subject}"), why));
    entries
}
