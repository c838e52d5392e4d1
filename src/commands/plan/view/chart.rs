//! The chart of a broker's disk use over time, before and after a change.

use crate::base::amount::Amount;
use crate::base::units::{DAY, short_time};
use crate::commands::plan::Report;
use crate::commands::plan::broker::{BrokerPlan, ForecastPoint};
use crate::doc::Doc;
use crate::doc::drawing::{Areas, Clock, Mark, Paint};

/// A chart shows at least this long, so that a weekly shape can be seen twice.
const MIN_SPAN_MS: i64 = 14 * DAY;

/// One chart for each broker.
pub fn disk_over_time(doc: &mut Doc, report: &Report) {
    for (index, broker) in report.brokers.iter().enumerate() {
        let before = report.change.as_ref().and_then(|change| change.brokers_before.get(index));
        chart(doc, report, before, broker);
    }
}

fn chart(
    doc: &mut Doc,
    report: &Report,
    before: Option<&BrokerPlan>,
    broker: &BrokerPlan,
) -> Option<()> {
    let start_ms =
        broker.forecast.first().filter(|_| broker.judged().disk_bytes.is_bounded())?.at_ms;
    let full_ms = broker.soonest_full_ms().map(|ms| Amount::from(ms).long());
    let end_ms = start_ms.saturating_add(span_ms(&broker.forecast, full_ms));
    let shown = broker.forecast.partition_point(|point| point.at_ms < end_ms) + 1;
    let times: Vec<i64> = broker.forecast.iter().take(shown).map(|point| point.at_ms).collect();
    let layer = |part: fn(f64, f64) -> f64| {
        let old = &before.unwrap_or(broker).forecast;
        times.iter().map(|ms| part(bytes_at(old, *ms), bytes_at(&broker.forecast, *ms))).collect()
    };
    let layers: [(Paint, &str, Vec<f64>); 3] = [
        (
            Paint::Kept,
            if before.is_some() { "before and after the change" } else { "disk used" },
            layer(f64::min),
        ),
        (Paint::Late, "added by the change", layer(|old, new| (new - old).max(0.0))),
        (Paint::Idle, "freed by the change", layer(|old, new| (old - new).max(0.0))),
    ];
    let layers: Vec<_> =
        layers.into_iter().filter(|it| it.2.iter().any(|bytes| *bytes > 0.0)).collect();

    let goals = &report.goals;
    let limit = broker.capacity_bytes(goals).and_then(|disk| {
        let label = match goals.headroom {
            Some(_) => {
                format!("limit {} ({} less headroom)", goals.usable(disk).size(), disk.size())
            }
            None => format!("disk size {}", disk.size()),
        };
        Some((goals.usable(disk).get()?, label))
    });
    let full_at_ms =
        full_ms.map(|ms| start_ms.saturating_add(ms)).filter(|ms| Some(ms) <= times.last());
    doc.section(format!("Disk use of {}", broker.label()));
    if !broker.unforecast.is_empty() {
        doc.note("Some topics cannot be forecast, so the real disk use can be higher.");
    }
    doc.legend(&layers.iter().map(|(paint, name, _)| (*paint, *name)).collect::<Vec<_>>());
    doc.areas(Areas {
        description: format!("The disk use of {} over time", broker.label()),
        clock: Clock::Dates,
        marks: full_at_ms
            .map(|ms| Mark::moment(ms, format!("full {}", short_time(ms))))
            .into_iter()
            .collect(),
        times,
        layers: layers.into_iter().map(|(paint, _, bytes)| (paint, bytes)).collect(),
        limit,
    });
    Some(())
}

/// Long enough to show the disk fill, and the use come close to its peak.
fn span_ms(forecast: &[ForecastPoint], full_ms: Option<i64>) -> i64 {
    let peak = forecast.iter().map(|point| point.disk_bytes.float()).fold(0.0, f64::max);
    let near_peak = forecast.iter().find(|point| point.disk_bytes.float() >= 0.9 * peak);
    let rise_ms = near_peak.map_or(0, |point| point.at_ms - forecast[0].at_ms);
    (rise_ms.max(full_ms.unwrap_or(0)) / 2).saturating_mul(3).max(MIN_SPAN_MS)
}

fn bytes_at(forecast: &[ForecastPoint], at_ms: i64) -> f64 {
    let next = forecast.partition_point(|point| point.at_ms < at_ms);
    forecast.get(next).or(forecast.last()).map_or(0.0, |point| point.disk_bytes.float())
}
