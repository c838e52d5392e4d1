//! Write rates as monitoring systems export them: Prometheus API JSON, `promtool` output, the
//! exposition format and Grafana CSV.

mod combine;
mod grafana;
mod prometheus;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::base::error::{Error, Result};

const QUERY: &str = "Export the result of a query such as: \
                     sum by (topic) (rate(kafka_server_brokertopicmetrics_bytesin_total[1h]))";

/// The write rate of one topic over time, summed over its brokers.
#[derive(Clone, Debug, PartialEq)]
pub struct RateSeries {
    pub topic: String,
    /// Oldest first, and never empty. An instant query gives one sample.
    pub samples: Vec<RateSample>,
}

/// The write rate at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RateSample {
    /// `None` if the export has no timestamps.
    pub at_ms: Option<i64>,
    /// Finite, and never negative.
    pub bytes_per_second: f64,
}

/// What tells one exported series from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct SeriesId {
    /// Empty for the result of a function such as `rate`, which drops the name.
    metric: String,
    labels: BTreeMap<String, String>,
}

/// The values of each series as they were exported, with their times.
type Export = BTreeMap<SeriesId, Vec<(Option<i64>, f64)>>;

/// Reads the rate of each topic, in order of name. `name` is what errors call the input. Returns
/// `None` if the text is in none of the monitoring formats.
pub fn parse(name: &str, text: &str) -> Result<Option<Vec<RateSeries>>> {
    let export = match prometheus::json(name, text)? {
        Some(export) => Some(export),
        None => match grafana::csv(name, text)? {
            Some(export) => Some(export),
            None => prometheus::lines(name, text)?,
        },
    };
    export.map(|export| combine::by_topic(name, export)).transpose()
}

/// Whether a label or a column of this name holds the topic.
fn is_topic_label(label: &str) -> bool {
    ["topic", "topic_name", "kafka_topic"].iter().any(|name| label.eq_ignore_ascii_case(name))
}

fn refusal(message: impl Display) -> Error {
    Error::new(message).with_help(QUERY)
}
