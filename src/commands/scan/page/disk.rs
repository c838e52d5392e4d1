//! When the bytes that are on disk now arrived, and when they leave.

use std::collections::HashMap;
use std::ops::Range;

use crate::base::units::{DAY, MINUTE};
use crate::commands::scan::view::timeline::span_of;
use crate::doc::Doc;
use crate::doc::drawing::{Areas, Clock, Mark, Paint};
use crate::doc::text::shorten;
use crate::findings::overview::Overview;
use crate::state::clock::{is_date, written_by};

const SAMPLES: usize = 240;
/// So many topics have a colour of their own.
const NAMED_TOPICS: usize = 5;
/// The axis leaves out this share of the bytes at each end, so that no stray timestamp stretches it.
const OUTLIERS: f64 = 0.02;
/// A deletion does not stretch the axis if it is further off than this, and than ten times the age
/// of the data.
const HORIZON_MS: i64 = 31 * DAY;

/// One segment's time on disk.
struct Stay {
    layer: usize,
    bytes: f64,
    written: Range<i64>,
    leaves_ms: Option<i64>,
}

/// Adds the section, if anything is stored.
pub fn draw(doc: &mut Doc, report: &Overview<'_>) {
    let stays = stays(report);
    let now = report.now_ms;
    let Some(first) = quantile(stays.iter().map(|s| (s.written.start, s.bytes)), OUTLIERS) else {
        return;
    };
    let past_ms = now.saturating_sub(first).max(MINUTE);
    let horizon = now.saturating_add(past_ms.saturating_mul(10).max(HORIZON_MS));
    let leaving = stays.iter().filter_map(|stay| Some((stay.leaves_ms?, stay.bytes)));
    let leaving = leaving.filter(|(at_ms, _)| *at_ms <= horizon);
    let future_ms = quantile(leaving, 1.0 - OUTLIERS).map_or(0, |last| last.saturating_sub(now));
    let future_ms = future_ms.max(past_ms / 4);
    let step = (past_ms.saturating_add(future_ms) / (SAMPLES as i64 - 12)).max(1);
    let start = now.saturating_sub(past_ms).saturating_sub(step.saturating_mul(3));
    let at = |sample: usize| start.saturating_add(step.saturating_mul(sample as i64));
    let times: Vec<i64> = (0..SAMPLES).map(at).collect();

    let mut names: Vec<String> =
        report.topics.iter().take(NAMED_TOPICS).map(|topic| shorten(topic.name, 32)).collect();
    names.extend(stays.iter().any(|stay| stay.layer == NAMED_TOPICS).then(|| "others".to_owned()));
    let layer = |layer: usize| {
        (Paint::Series(layer), sample(stays.iter().filter(|stay| stay.layer == layer), &times))
    };
    let layers: Vec<_> = (0..names.len()).map(layer).collect();
    doc.section("Disk over time");
    doc.note(
        "The bytes that are on disk now: when they arrived, and when they will be deleted if \
         writes continue at their recent rate. Deleted and future data are not drawn.",
    );
    doc.legend(&layers.iter().zip(&names).map(|(l, name)| (l.0, &**name)).collect::<Vec<_>>());
    let description = "The bytes now on disk, by topic, over time".to_owned();
    let marks = vec![Mark::moment(now, "now")];
    doc.areas(Areas { description, clock: Clock::Dates, times, layers, limit: None, marks });
}

fn stays(report: &Overview<'_>) -> Vec<Stay> {
    let layers: HashMap<&str, usize> =
        report.topics.iter().take(NAMED_TOPICS).map(|topic| topic.name).zip(0..).collect();
    let mut stays = Vec::new();
    for verdict in &report.partitions {
        let log = &verdict.log;
        let layer = layers.get(log.topic()).copied().unwrap_or(layers.len());
        for (segment, deletion) in log.partition.segments.iter().zip(&verdict.forecast.deletions) {
            let Some(span) = span_of(segment) else { continue };
            let by = written_by(segment, log.now_ms);
            let is_true = is_date(span.start) && span.start <= by;
            stays.push(Stay {
                layer,
                bytes: segment.data_bytes() as f64,
                written: if is_true { span.start..span.end.min(by) } else { by..by },
                leaves_ms: deletion.map(|deletion| deletion.at_ms),
            });
        }
    }
    stays
}

/// The earliest time by which `share` of the bytes have come.
fn quantile(events: impl Iterator<Item = (i64, f64)>, share: f64) -> Option<i64> {
    let mut events: Vec<(i64, f64)> = events.collect();
    events.sort_unstable_by_key(|(at_ms, _)| *at_ms);
    let mut left = share * events.iter().map(|(_, bytes)| bytes).sum::<f64>();
    let is_reached = |(_, bytes): &&(i64, f64)| {
        left -= bytes;
        left <= 0.0
    };
    events.iter().find(is_reached).map(|(at_ms, _)| *at_ms)
}

/// The bytes present at each of `times`, taking each segment to fill evenly.
fn sample<'a>(stays: impl Iterator<Item = &'a Stay>, times: &[i64]) -> Vec<f64> {
    let (mut filling, mut steps) = (vec![0.0; times.len()], vec![0.0; times.len() + 1]);
    let place = |at_ms: i64| times.partition_point(|time| *time < at_ms);
    for Stay { bytes, written, leaves_ms, .. } in stays {
        let span_ms = written.end.abs_diff(written.start) as f64;
        for sample in place(written.start)..place(written.end) {
            filling[sample] += bytes * times[sample].abs_diff(written.start) as f64 / span_ms;
        }
        steps[place(written.end)] += bytes;
        steps[leaves_ms.map_or(times.len(), |at_ms| place(at_ms.max(written.end)))] -= bytes;
    }
    let mut full = 0.0;
    let present = |(partly, step): (&f64, &f64)| {
        full += step;
        f64::max(full + partly, 0.0)
    };
    filling.iter().zip(&steps).map(present).collect()
}
