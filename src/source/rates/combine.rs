//! From exported series to one rate for each topic: chooses the metric, turns counters into rates,
//! and sums the brokers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Export, RateSample, RateSeries, SeriesId, is_topic_label, refusal};
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::text::list;

/// No topic takes a petabyte in a second, so a larger value is not a rate.
const MAX_BYTES_PER_SECOND: f64 = 1e15;

/// The rate of each topic. Series without a topic, such as a broker's total, are left out.
pub fn by_topic(name: &str, mut export: Export) -> Result<Vec<RateSeries>> {
    if export.is_empty() {
        return Err(refusal(format_args!("{name} holds no series")));
    }
    export.retain(|id, _| topic(id).is_some());
    let metric = chosen_metric(name, &export)?.to_owned();
    export.retain(|id, _| id.metric == metric);
    for label in ["cluster", "kafka_cluster", "strimzi_io_cluster", "kafka_id"] {
        let clusters: BTreeSet<_> = export.keys().filter_map(|id| id.labels.get(label)).collect();
        if clusters.len() > 1 {
            return Err(refusal(format_args!("{name} mixes the clusters {}", list(clusters, 3))));
        }
    }
    let mut topics = BTreeMap::<String, Vec<Vec<RateSample>>>::new();
    for (id, values) in export {
        let topic = topic(&id).unwrap_or_default();
        let samples =
            rates(&metric, values).map_err(|why| refusal(format_args!("{name}: {topic} {why}")))?;
        topics
            .entry(topic.to_owned())
            .or_default()
            .extend((!samples.is_empty()).then_some(samples));
    }
    let series = |(topic, parts): (String, Vec<_>)| match sum(&parts) {
        samples if samples.is_empty() => Err(refusal(format_args!("{name}: {topic} has no value"))),
        samples => Ok(RateSeries { topic, samples }),
    };
    topics.into_iter().map(series).collect()
}

fn topic(id: &SeriesId) -> Option<&str> {
    let mut named =
        id.labels.iter().filter(|(label, name)| is_topic_label(label) && !name.is_empty());
    named.next().map(|(_, name)| name.as_str())
}

fn is_counter(metric: &str) -> bool {
    pattern!("(?i)_(total|count)$").is_match(metric)
}

/// The metric that measures what producers write. A whole scrape of a broker has many others.
fn chosen_metric<'a>(name: &str, export: &'a Export) -> Result<&'a str> {
    let all: BTreeSet<&str> = export.keys().map(|id| id.metric.as_str()).collect();
    let other_measure = pattern!(
        "(?i)bytes_?out|messages|records|offset|replica|reassignment|rejected|log_?size|remote|sent_bytes|retained|_lag|requests|partitions"
    );
    let mut fitting: Vec<&str> =
        all.iter().copied().filter(|it| !other_measure.is_match(it)).collect();
    let preferences: [&dyn Fn(&str) -> bool; 3] = [
        &|metric| pattern!("(?i)bytes_?in|received_bytes").is_match(metric),
        &|metric| !is_counter(metric),
        &|metric| pattern!("(?i)fifteen_?minute").is_match(metric),
    ];
    for is_preferred in preferences {
        if fitting.iter().any(|metric| is_preferred(metric)) {
            fitting.retain(|metric| is_preferred(metric));
        }
    }
    Err(refusal(match fitting[..] {
        [metric] => return Ok(metric),
        [] if all.is_empty() => format!("no series in {name} has a topic label"),
        [] => {
            format!("{name} does not measure the bytes written to topics: it has {}", list(all, 3))
        }
        _ => {
            format!("{name} has several metrics that could be the write rate: {}", list(fitting, 3))
        }
    }))
}

/// One series as rates, oldest first. The error completes a sentence that starts with the topic.
fn rates(metric: &str, mut values: Vec<(Option<i64>, f64)>) -> Result<Vec<RateSample>, String> {
    // Prometheus gives NaN where it has no data.
    values.retain(|(_, value)| !value.is_nan());
    values.sort_by_key(|(at_ms, _)| *at_ms);
    values.dedup();
    if values.windows(2).any(|pair| pair[0].0.is_none() || pair[0].0 == pair[1].0) {
        return Err("has two different values for the same time".to_owned());
    }
    if is_counter(metric) {
        if values.len() == 1 {
            return Err(format!("has one value of the counter {metric}, which gives no rate"));
        }
        let increase = |pair: &[(Option<i64>, f64)]| {
            let ((from_ms, before), (to_ms, after)) = (pair[0], pair[1]);
            // A counter starts again from zero when its broker restarts.
            let bytes = if after < before { after } else { after - before };
            Some((to_ms, bytes * 1000.0 / (to_ms? - from_ms?) as f64))
        };
        values = values.windows(2).filter_map(increase).collect();
    }
    if values.iter().any(|(_, value)| !(0.0..MAX_BYTES_PER_SECOND).contains(value)) {
        return Err("has a value that is negative or too large to be a rate".to_owned());
    }
    // Confluent Cloud exports the bytes of each minute.
    let seconds = if metric == "confluent_kafka_server_received_bytes" { 60.0 } else { 1.0 };
    let sample = |(at_ms, value)| RateSample { at_ms, bytes_per_second: value / seconds };
    Ok(values.into_iter().map(sample).collect())
}

/// The sum of some series. Brokers are scraped at different moments, so each sample counts for one
/// step of its series, or until the next sample if that comes sooner.
fn sum(parts: &[Vec<RateSample>]) -> Vec<RateSample> {
    if let [only] = parts {
        return only.clone();
    }
    if parts.iter().all(|part| part.len() == 1) {
        let add = |a: RateSample, b: RateSample| RateSample {
            at_ms: a.at_ms.max(b.at_ms),
            bytes_per_second: a.bytes_per_second + b.bytes_per_second,
        };
        return parts.iter().map(|part| part[0]).reduce(add).into_iter().collect();
    }
    // At each time: the change of the total, and whether any series has a sample there.
    let mut changes = BTreeMap::<i64, (f64, bool)>::new();
    for part in parts {
        let times: Vec<i64> = part.iter().map(|sample| sample.at_ms.unwrap_or(0)).collect();
        let mut steps: Vec<i64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_unstable();
        let step_ms = steps.get(steps.len().saturating_sub(1) / 2).copied().unwrap_or(1);
        for (place, (sample, at_ms)) in part.iter().zip(&times).enumerate() {
            let until_ms = (at_ms + step_ms).min(times.get(place + 1).copied().unwrap_or(i64::MAX));
            let start = changes.entry(*at_ms).or_default();
            *start = (start.0 + sample.bytes_per_second, true);
            changes.entry(until_ms).or_default().0 -= sample.bytes_per_second;
        }
    }
    let mut total = 0.0;
    let sample = |(at_ms, (change, is_sampled)): (i64, (f64, bool))| {
        total += change;
        is_sampled
            .then_some(RateSample { at_ms: Some(at_ms), bytes_per_second: f64::max(total, 0.0) })
    };
    changes.into_iter().filter_map(sample).collect()
}
