//! What happened, and when: one timeline from the metadata log, the partitions and brokers' logs.

mod blind_spots;
mod causes;
mod configs;
mod event;
mod inferred;
mod merge;
mod sources;
pub mod view;
mod zones;

use std::ops::RangeInclusive;

use serde::Serialize;

use self::causes::Story;
use self::event::Entry;
use self::sources::Source;
use self::zones::Zones;
pub use self::zones::settle as settle_zones;
use crate::findings::{Action, Finding, Fix, Unchecked};
use crate::model::history::Event;
use crate::state::broker_logs::NodeLog;
use crate::state::{BrokerView, Inputs};

/// The report of `klogscan history`.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The deletions with their causes, the least expected first.
    causes: Vec<Story>,
    /// Oldest first.
    events: Vec<Entry>,
    sources: Vec<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_step: Option<Fix>,
    #[serde(skip)]
    pub unchecked: Vec<Unchecked>,
}

/// What the user asks about.
pub struct Question<'a> {
    pub period: RangeInclusive<i64>,
    /// The patterns of `--topic`, as they were typed.
    pub topics: Vec<&'a str>,
}

impl Report {
    /// Answers `question`. `nodes` are those of `inputs`,
    /// `epochs` are the dated leader epochs of all replicas, and `found` has the
    /// losses that are still to come.
    pub fn new(
        inputs: &Inputs,
        nodes: &[BrokerView<'_>],
        epochs: Vec<Event>,
        zones: &Zones,
        found: &[Finding],
        question: &Question<'_>,
    ) -> Self {
        let period = &question.period;
        let logs = NodeLog::all(inputs);
        let mut events = merge::timeline(inputs, &logs, epochs);
        let mut causes = causes::link(&mut events);
        causes.extend(inferred::stories(nodes, &events, &causes));
        let mut unchecked =
            Vec::from_iter(blind_spots::unknown_topic(nodes, &events, &question.topics));
        unchecked.extend(blind_spots::unseen_partitions(nodes, &logs));
        unchecked.extend(blind_spots::set_aside(nodes, &causes, found));
        unchecked.extend(blind_spots::unclean_elections(&events, period, found));
        events.retain(|entry| period.contains(&entry.at_ms));
        causes.retain(|story| story.at_ms.is_none_or(|at_ms| period.contains(&at_ms)));
        causes.sort_by_key(|story| (story.cause, std::cmp::Reverse(story.at_ms)));
        let sources = sources::all(inputs, &logs, zones);
        unchecked.extend(sources::unchecked(inputs, &logs, &sources, period));
        let paths = |more: &str| Action::klogscan(["history", "LOG_DIR", more]);
        let next_step = match (logs.is_empty(), inputs.has_data()) {
            (true, _) => Some(
                "Only a broker's log records each deleted segment. Add the folder with server.log:",
            ),
            (false, false) => {
                Some("The data adds the metadata log and the leader epochs. Run this on a broker:")
            }
            (false, true) => None,
        };
        let next_step = next_step.map(|summary| Fix::new(summary, paths("KAFKA_HOME/logs")));
        Self { causes, events, sources, next_step, unchecked }
    }
}
