//! One partition's segments against its retention window.

use std::ops::Range;

use crate::base::text::{count, grouped};
use crate::base::units::{MINUTE, duration, size, time};
use crate::doc::Doc;
use crate::doc::drawing::{Clock, Mark, Paint, Row, Timeline};
use crate::model::Segment;
use crate::state::clock::is_date;
use crate::state::{Assessment, PartitionView};

/// What the colours mean.
pub const LEGEND: [(Paint, &str); 4] = [
    (Paint::Due, "due for deletion"),
    (Paint::Late, "expired"),
    (Paint::Kept, "within retention"),
    (Paint::Active, "active segment"),
];

/// Adds a timeline of a few lines, with a legend of the colours that it uses.
pub fn small(doc: &mut Doc, assessment: &Assessment<'_>) {
    let Some(timeline) = of(assessment, 1) else { return };
    let is_used = |paint| timeline.rows.iter().flat_map(|row| &row.bars).any(|bar| bar.0 == paint);
    let legend: Vec<_> = LEGEND.into_iter().filter(|(paint, _)| is_used(*paint)).collect();
    doc.section("Timeline");
    doc.timeline(timeline);
    doc.legend(&legend);
}

/// The drawing, with adjacent segments merged into about `rows` rows. `None` if no segment has
/// data with a time.
pub fn of(assessment: &Assessment<'_>, rows: usize) -> Option<Timeline> {
    let log = &assessment.log;
    let blocker = blocker(log);
    let rows: Vec<Row> =
        runs(log, blocker, rows).filter_map(|run| row(log, run, blocker)).collect();
    let oldest = rows.iter().flat_map(|row| &row.bars).map(|(_, times)| times.start).min()?;

    // A window far wider than the data would squeeze it into a line, and is cut off on the left.
    let (now, cutoff) = (log.now_ms, cutoff_ms(log));
    let data_ms = now.saturating_sub(oldest).max(MINUTE);
    let shown_cutoff = cutoff.filter(|cutoff| now.saturating_sub(*cutoff) / 3 < data_ms);
    let span_ms = data_ms.max(shown_cutoff.map_or(0, |cutoff| now.saturating_sub(cutoff)));
    let is_ahead = rows.iter().any(|row| {
        row.bars.iter().map(|(_, times)| times.end).chain(row.pin.iter().map(|pin| pin.0)).max()
            > Some(now)
    });
    let start = now.saturating_sub(span_ms).saturating_sub(span_ms / 40);
    let end = now.saturating_add(span_ms / if is_ahead { 10 } else { 12 });
    let limit = shown_cutoff.zip(log.limits.ms);
    let limit = limit.map(|(at_ms, ms)| Mark::limit(at_ms, format!("retention {}", duration(ms))));
    let now_label = match log.limits.ms.filter(|_| shown_cutoff.is_none()) {
        Some(ms) => format!("now (retention {} is off the scale)", duration(ms)),
        None => "now".to_owned(),
    };
    Some(Timeline {
        description: format!("The segments of {} by the time of their records", log.partition.name),
        times: start..end,
        clock: Clock::Dates,
        rows,
        window: cutoff.map(|cutoff| cutoff..now),
        marks: limit.into_iter().chain([Mark::moment(now, now_label)]).collect(),
    })
}

fn cutoff_ms(log: &PartitionView<'_>) -> Option<i64> {
    log.limits.ms.map(|ms| log.now_ms.saturating_sub(ms))
}

/// The place of the oldest segment that stays, if its newest record is what keeps expired ones on
/// disk, or lies in the future.
fn blocker(log: &PartitionView<'_>) -> Option<usize> {
    let first_kept = log.due_count();
    let newest_ms = log.states.get(first_kept)?.timestamp_ms;
    let holds_expired = (first_kept..log.states.len()).any(|index| log.expired_bytes(index) > 0);
    let blocks = newest_ms >= cutoff_ms(log)? && (holds_expired || newest_ms > log.now_ms);
    blocks.then_some(first_kept).filter(|_| newest_ms < i64::MAX)
}

/// Runs of segments that share a row. The blocker and the active segment have their own.
fn runs(
    log: &PartitionView<'_>,
    blocker: Option<usize>,
    rows: usize,
) -> impl Iterator<Item = Range<usize>> {
    let total = log.states.len();
    let mut cuts: Vec<usize> = (0..total).step_by(total.div_ceil(rows).max(1)).collect();
    cuts.extend([log.due_count(), total.saturating_sub(1), total]);
    cuts.extend(blocker.map(|index| index + 1));
    cuts.sort_unstable();
    cuts.dedup();
    (1..cuts.len()).map(move |cut| cuts[cut - 1]..cuts[cut])
}

/// From a segment's oldest record to its newest, not counting those that were stamped far ahead.
pub fn span_of(segment: &Segment) -> Option<Range<i64>> {
    let others = segment.log.ahead.as_ref().and_then(|ahead| ahead.others_max_timestamp);
    let newest = others.or(segment.max_timestamp()).or(segment.mtime_ms.filter(|at| is_date(*at)));
    let newest = newest.filter(|_| segment.data_bytes() > 0)?;
    Some(segment.log.min_timestamp.unwrap_or(newest).min(newest)..newest)
}

fn row(log: &PartitionView<'_>, run: Range<usize>, blocker: Option<usize>) -> Option<Row> {
    let (index, segments) = (run.start, &log.partition.segments[run.clone()]);
    let spans = segments.iter().filter_map(span_of);
    let span = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
    let own = if log.is_active(index) { Paint::Active } else { Paint::Kept };
    let bars = match cutoff_ms(log) {
        _ if log.fates[index].due => vec![(Paint::Due, span.clone())],
        Some(cutoff) if span.end < cutoff => vec![(Paint::Late, span.clone())],
        Some(cutoff) if span.start < cutoff => {
            vec![(Paint::Late, span.start..cutoff), (own, cutoff..span.end)]
        }
        _ => vec![(own, span.clone())],
    };
    let (base_offset, bytes) = (segments[0].base_offset, size(log.bytes_of(run.clone())));
    let label = match run.len() {
        1 => format!("segment {base_offset}"),
        many => format!("{} segments", grouped(many)),
    };
    let fate = match log.fates[run.end - 1].deletable_at_ms {
        Some(at_ms) => format!("Deletable from {} if writes stop.", time(at_ms)),
        None => "Nothing deletes it if writes stop.".to_owned(),
    };
    let (many, from, until) = (count(run.len(), "segment"), time(span.start), time(span.end));
    Some(Row {
        label,
        hint: format!("{many} from offset {base_offset}: {bytes}, {from} to {until}. {fate}"),
        figure: bytes,
        bars,
        pin: (blocker == Some(index)).then(|| pin(log, index)),
    })
}

fn pin(log: &PartitionView<'_>, index: usize) -> (i64, String) {
    let at_ms = log.states[index].timestamp_ms;
    let peak = log.partition.segments[index].log.peak.filter(|peak| peak.timestamp == at_ms);
    let what = match peak {
        Some(peak) if peak.exact => format!("offset {}, stamped", peak.offset),
        Some(peak) => format!("the batch up to offset {}, stamped", peak.offset),
        None => "this segment, last written".to_owned(),
    };
    (at_ms, format!("Blocked by {what} {}", time(at_ms)))
}
