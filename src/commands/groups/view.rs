//! The text report of `klogscan groups`.

use std::cmp::Reverse;

use super::GroupsReport;
use crate::base::text::{count, grouped};
use crate::base::units::{duration, size, time};
use crate::doc::Doc;
use crate::findings::Finding;
use crate::state::groups::{Lag, Outlook, Status};

/// With more commits than this, each row sums up a group's partitions of one topic.
const MAX_ROWS: usize = 20;
const MAX_WRITERS: usize = 5;

/// Draws the report.
pub fn draw(doc: &mut Doc, report: &GroupsReport<'_>, found: &[Finding]) {
    let totals = Totals::of(report);
    match doc.lead_with(found) {
        true if totals.unharmed_groups > 0 => {
            doc.line(
                "Also",
                format!(
                    "Nothing is lost or at risk for {}.",
                    count(totals.unharmed_groups, "group")
                ),
            );
        }
        true => {}
        false => doc.all_clear(match (totals.unharmed_groups, totals.commits) {
            (0, 0) => "Found no commit for these partitions.".to_owned(),
            (0, commits) => {
                format!("Found {}, but no lag could be measured.", count(commits, "commit"))
            }
            (groups, _) => {
                format!("No records are lost or at risk for {}.", count(groups, "consumer group"))
            }
        }),
    }
    lags(doc, report, &totals);
    doc.findings(found);
    writers(doc, report);
    doc.footer();
    doc.note(format!("Evaluated at {}.", time(report.now_ms)));
}

#[derive(Default)]
struct Totals {
    commits: usize,
    commits_with_log: usize,
    /// The groups with a measured lag, and with no loss or risk in any partition.
    unharmed_groups: usize,
    is_changed_by_set: bool,
}

impl Totals {
    fn of(report: &GroupsReport<'_>) -> Self {
        let (mut totals, mut lags) = (Self::default(), report.groups.iter().peekable());
        let (mut is_measured, mut is_doubtful) = (false, false);
        while let Some(lag) = lags.next() {
            totals.commits += 1;
            totals.commits_with_log += usize::from(lag.status != Status::NotHere);
            totals.is_changed_by_set |= lag.without_set.is_some();
            is_measured |= lag.status > Status::EarlierTopic;
            is_doubtful |= lag.status > Status::Lagging
                || lag.log_was_truncated
                || lag.remote_unknown.is_some();
            if lags.peek().is_none_or(|next| next.group != lag.group) {
                totals.unharmed_groups += usize::from(is_measured && !is_doubtful);
                (is_measured, is_doubtful) = (false, false);
            }
        }
        totals
    }
}

fn sum(lags: &[Lag], field: impl Fn(&Lag) -> Option<i64>) -> Option<i64> {
    lags.iter().filter_map(field).reduce(i64::saturating_add)
}

fn lags(doc: &mut Doc, report: &GroupsReport<'_>, totals: &Totals) {
    let only_with_log = !doc.shows_all() && totals.commits_with_log > 0;
    let shown = if only_with_log { totals.commits_with_log } else { totals.commits };
    let most = doc.limit(MAX_ROWS);
    let is_summed = shown > most;
    let worst_first = |lags: &Vec<Lag>| {
        let status = lags.iter().map(|lag| (lag.log_was_truncated, lag.status)).max();
        Reverse((status, sum(lags, |lag| lag.lag)))
    };
    let lags = report.groups.iter().filter(|lag| !only_with_log || lag.status != Status::NotHere);
    let (mut lags, mut rows, mut all_rows) = (lags.peekable(), Vec::new(), 0);
    while let Some(first) = lags.next() {
        let mut row = vec![first];
        while let Some(next) =
            lags.next_if(|it| is_summed && (&it.group, &it.topic) == (&row[0].group, &row[0].topic))
        {
            row.push(next);
        }
        let key = worst_first(&row);
        let place =
            if is_summed { rows.partition_point(|(known, _)| *known <= key) } else { rows.len() };
        rows.insert(place, (key, row));
        rows.truncate(most);
        all_rows += 1;
    }
    if rows.is_empty() {
        return;
    }
    doc.section("Lag");
    let titles = [
        "group",
        "partition",
        ">committed",
        ">lag",
        ">behind",
        ">lost",
        "deleted",
        "WITHOUT --set",
    ];
    let columns = titles.len() - usize::from(!totals.is_changed_by_set);
    doc.table(&titles[..columns], rows.iter().map(|(_, lags)| row(lags, report.now_ms)));
    doc.more(all_rows, rows.len(), "row");
    let summed = if is_summed {
        " Rows sum up a topic, the worst first; --all lists partitions."
    } else {
        ""
    };
    doc.note(format!(
        "Behind is the age of the next unread record. Deleted is when retention deletes that \
         record. ~ marks an estimate.{summed}"
    ));
}

/// One partition, or the sums and the worst of several.
fn row(lags: &[Lag], now_ms: i64) -> Vec<String> {
    let first = &lags[0];
    let number = |number: Option<i64>| number.map_or("-".to_owned(), grouped);
    let (place, committed) = match lags {
        [_] => (first.partition_name(), first.committed_offset.to_string()),
        _ => (format!("{} ({})", first.topic, lags.len()), String::new()),
    };
    let oldest = lags.iter().max_by_key(|lag| lag.lag_ms).unwrap_or(first);
    let about = if oldest.lag_ms_estimated { "~" } else { "" };
    let behind = oldest.lag_ms.filter(|ms| *ms > 0).map(|ms| format!("{about}{}", duration(ms)));
    vec![
        first.group.to_string(),
        place,
        committed,
        number(sum(lags, |lag| lag.lag)),
        behind.unwrap_or_else(|| "-".into()),
        number(sum(lags, |lag| lag.lost_records)),
        outlook(lags, Lag::outlook, now_ms),
        outlook(lags, |lag| lag.without_set.unwrap_or(lag.outlook()), now_ms),
    ]
}

fn outlook(lags: &[Lag], of: fn(&Lag) -> Outlook, now_ms: i64) -> String {
    let by_time = lags.iter().filter_map(|lag| of(lag).at_risk_from_ms).min();
    let by_size = lags.iter().filter_map(|lag| of(lag).size_limit_at_ms).min();
    let left = |at_ms: i64| duration(at_ms.saturating_sub(now_ms));
    match (by_time, by_size, lags.iter().map(|lag| of(lag).status).max().unwrap_or_default()) {
        (Some(at_ms), ..) if at_ms <= now_ms => "next check".into(),
        (_, Some(at_ms), _) if by_time.is_none_or(|time| at_ms < time) => {
            format!("in ~{}, by size", left(at_ms))
        }
        (Some(at_ms), ..) => format!("in {}", left(at_ms)),
        (.., Status::NotHere) => "(log not here)".into(),
        (.., Status::EarlierTopic) => "(earlier topic)".into(),
        (.., Status::PastEnd) => "(past the log end)".into(),
        _ if lags.iter().any(|lag| lag.remote_unknown.is_some()) => "unknown".into(),
        _ if lags.iter().all(|lag| lag.lag_ms == Some(0)) => "(none unread)".into(),
        _ => "no date".into(),
    }
}

fn writers(doc: &mut Doc, report: &GroupsReport<'_>) {
    if report.writers.is_empty() {
        return;
    }
    doc.details("What fills __consumer_offsets");
    let most = doc.limit(MAX_WRITERS);
    let rows = report.writers.iter().take(most).map(|writer| {
        vec![
            writer.group.to_owned(),
            writer.offsets_partition.to_string(),
            size(writer.bytes),
            format!("{:.0}%", writer.share * 100.0),
            grouped(writer.records),
            grouped(writer.live_commits),
        ]
    });
    let titles = ["group", ">partition", ">size", ">share", ">records", ">live commits"];
    doc.table(&titles, rows);
    doc.more(report.writers.len(), most, "group");
}
