//! One broker at two times.

use std::cmp::Reverse;

use crate::base::text::{count, grouped};
use crate::base::units::{DAY, HOUR, SECOND, duration, size, time};
use crate::doc::{Doc, Table};
use crate::state::cluster::{Course, Growth, PartitionChange};

const PARTITIONS: usize = 12;

/// The answer for one broker, a sentence at a time.
pub fn answer(growth: &Growth<'_>) -> Vec<String> {
    let total = &growth.total;
    let span_ms = growth.until_ms.saturating_sub(growth.from_ms);
    let [before, after] = [total.bytes_before, total.bytes_after].map(size);
    let by = size(total.bytes_after.abs_diff(total.bytes_before));
    let course = match total.net_bytes() {
        0 => format!("stayed at {after}"),
        1.. => format!("grew by {by}, from {before} to {after}"),
        _ => format!("shrank by {by}, from {before} to {after}"),
    };
    let (span, since) = (duration(span_ms), time(growth.from_ms));
    let mut sentences =
        vec![format!("In the {span} after {since}, the logs of {} {course}.", growth.broker)];
    let deleted = match total.deleted_segments {
        0 => "no segment was deleted".to_owned(),
        segments => {
            format!("{} went, in {}", size(total.deleted_bytes), count(segments, "deleted segment"))
        }
    };
    sentences.push(format!("At least {} was written, and {deleted}.", size(total.written_bytes)));
    if total.compacted_bytes > 0 {
        sentences.push(format!("Compaction or truncation took {}.", size(total.compacted_bytes)));
    }
    // A shorter span says more about the phase of the segments than about a trend.
    if total.net_bytes() > 0 && span_ms >= HOUR {
        let per_day = size((growth.bytes_per_second * (DAY / SECOND) as f64) as u64);
        sentences.push(format!("At that pace they grow by {per_day} a day."));
    }
    sentences
}

/// Adds the partitions that changed, starting with those where the most bytes moved.
pub fn partitions(doc: &mut Doc, growth: &Growth<'_>) {
    let mut shown: Vec<&PartitionChange<'_>> = growth.partitions.iter().collect();
    shown.sort_by_key(|at| Reverse(at.change.written_bytes.max(at.change.deleted_bytes)));
    let bytes = |bytes: u64| if bytes == 0 { "-".to_owned() } else { size(bytes) };
    let row = |partition: &PartitionChange<'_>| {
        let change = &partition.change;
        let course = match partition.course {
            Course::Kept => "",
            Course::Added => " (new)",
            Course::Removed => " (gone)",
            Course::Recreated => " (recreated)",
        };
        let sign = if change.net_bytes() < 0 { '-' } else { '+' };
        vec![
            format!("{}{course}", partition.name),
            size(change.bytes_after),
            format!("{sign}{}", size(change.bytes_after.abs_diff(change.bytes_before))),
            bytes(change.written_bytes),
            partition.new_offsets.filter(|new| *new != 0).map_or("-".to_owned(), grouped),
            bytes(change.deleted_bytes),
            partition.deleted_offsets.map_or("-".to_owned(), |(from, to)| format!("{from}-{to}")),
        ]
    };
    let titles =
        ["partition", ">size", ">change", ">written", "?>offsets", ">deleted", "?>deleted offsets"];
    doc.heading(format!("What changed on {}", growth.broker));
    doc.add_table(Table::new(&titles, shown.into_iter().map(row)).first(PARTITIONS, "partition"));
}
