//! The names in `--rates` and `--policy` that match no topic of the plan.

use super::workload::{Given, Workload};
use crate::base::text::closest;
use crate::findings::Finding;
use crate::findings::plan::UnmatchedTopics;
use crate::settings::is_internal;

/// Only this many names get a suggestion, since each is compared with every topic.
const MAX_SUGGESTIONS: usize = 200;

/// One finding for each file that has such names. `wanted` is the filter of `--topic`, if any.
pub fn unmatched_topics(
    workloads: &[&Workload],
    given: &Given,
    wanted: Option<&globset::GlobSet>,
) -> Vec<Finding> {
    let topics = workloads.iter().flat_map(|workload| &workload.topics);
    let mut topics: Vec<&str> = topics.filter_map(|topic| topic.name.as_deref()).collect();
    topics.sort_unstable();
    let globs = given.rates.idle_globs(&topics).filter(|_| wanted.is_none());
    let files: [(_, Vec<&str>); 2] = [
        ("--rates", given.rates.names().chain(globs).collect()),
        ("--policy", given.policy.names().collect()),
    ];
    let of_file = |(flag, mut names): (&'static str, Vec<&str>)| {
        names.retain(|name| {
            let asked = wanted.is_none_or(|globs| globs.is_match(name));
            asked && !is_internal(name) && topics.binary_search(name).is_err()
        });
        names.sort_unstable();
        let with_suggestion = |(index, name)| {
            (
                name,
                (index < MAX_SUGGESTIONS).then(|| closest(name, topics.iter().copied())).flatten(),
            )
        };
        let mut names: Vec<_> = names.into_iter().enumerate().map(with_suggestion).collect();
        names.sort_by_key(|(_, meant)| meant.is_none());
        (!names.is_empty()).then(|| Finding::of(&UnmatchedTopics { flag, names }))
    };
    files.into_iter().filter_map(of_file).collect()
}
