//! What happened, and when: one timeline from the metadata log, the partitions and brokers' logs.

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
use crate::findings::{Action, Fix, Unchecked};
use crate::model::history::Event;
use crate::state::Inputs;
use crate::state::broker_logs::NodeLog;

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

impl Report {
    /// Tells what happened within `period`. `epochs` are the dated leader epochs of all replicas.
    pub fn new(
        inputs: &Inputs,
        epochs: Vec<Event>,
        zones: &Zones,
        period: &RangeInclusive<i64>,
    ) -> Self {
        let logs = NodeLog::all(inputs);
        let mut events = merge::timeline(inputs, &logs, epochs);
        let mut causes = causes::link(&mut events);
        causes.extend(inferred::stories(inputs, &events, &causes));
        events.retain(|entry| period.contains(&entry.at_ms));
        causes.retain(|story| story.at_ms.is_none_or(|at_ms| period.contains(&at_ms)));
        causes.sort_by_key(|story| (story.cause, std::cmp::Reverse(story.at_ms)));
        let sources = sources::all(inputs, &logs, zones);
        let unchecked = sources::unchecked(inputs, &logs, &sources, period);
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
