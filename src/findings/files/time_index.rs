//! A time index whose last slot, which the broker believes, disagrees with the records.

use crate::base::text::count;
use crate::base::units::{HOUR, time};
use crate::findings::{Code, Finding, Fix, Severity};
use crate::format::names::FileKind;
use crate::state::{PartitionView};
use crate::rules::timestamp::AgeBasis;

pub const CODE: Code = Code {
    name: "time-index-mismatch",
    summary: "A time index disagrees with the records",
    meaning: "After a start, the broker takes a segment's largest timestamp from the last slot of \
              its .timeindex, and does not read the log. An index that was cut short makes the \
              segment older than it is. One left padded with zeros means 1970, so the first check \
              after a start deletes fresh data. A missing or empty one means the file's mtime.",
    action: "Before the next start, remove that segment's .index and .timeindex while the broker \
             is stopped: it rebuilds both from the log. To be safe meanwhile, set retention.ms=-1.",
};

/// The records' largest timestamp and the one that a start would load, if they differ.
fn disagreement(log: &PartitionView<'_>, index: usize) -> Option<(i64, i64)> {
    let segment = &log.partition.segments[index];
    let records_ms = segment.max_timestamp().filter(|_| segment.log.damage.is_empty())?;
    // No recovery trims the padding of the active segment after what passes for a clean stop.
    let stays_padded = log.dir.clean_shutdown
        && !log.dir.locked
        && segment.offset_index.is_some()
        && segment.time_index.is_some_and(|index| index.padded);
    let loaded_ms = if stays_padded { 0 } else { log.states[index].timestamp_ms };
    let by_mtime = !stays_padded && log.age_basis(index) == AgeBasis::Mtime;
    (loaded_ms.abs_diff(records_ms) > if by_mtime { HOUR as u64 } else { 0 })
        .then_some((records_ms, loaded_ms))
}

/// Reports the segment most at risk, and counts the others.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let wrong = log
        .partition
        .chosen_segments()
        .filter_map(|(index, _)| Some((index, disagreement(log, index)?)));
    let wrong: Vec<_> = wrong.filter(|_| log.is_served()).collect();
    let expired =
        |timestamp: i64| log.limits.expiry_ms(timestamp).is_some_and(|at_ms| at_ms <= log.now_ms);
    let at_risk = |(_, (records_ms, loaded_ms)): &&(usize, (i64, i64))| {
        expired(*loaded_ms) && !expired(*records_ms)
    };
    let risk = wrong.iter().find(at_risk);
    let &(index, (records_ms, loaded_ms)) = risk.or(wrong.first())?;
    let segment = &log.partition.segments[index];
    let source = match segment.time_index {
        Some(facts) if facts.padded => "its time index ends in zeros, which a broker loads as",
        _ if log.age_basis(index) == AgeBasis::Mtime => {
            "its time index is missing or empty, so a broker uses the mtime,"
        }
        _ => "its time index, which a broker loads, ends at",
    };
    let mut message = format!(
        "The newest record of segment {} is from {} ({records_ms}), but {source} {} ({loaded_ms}).",
        segment.base_offset,
        time(records_ms),
        time(loaded_ms)
    );
    let recovered = log.dir.is_brokers
        && !log.dir.clean_shutdown
        && log.state_end(index) > log.partition.checkpoints.recovery_point.unwrap_or(0);
    if recovered {
        message += " A start after this unclean stop rebuilds that index.";
    } else if risk.is_some() {
        message += " A restart would delete this fresh data at the first check that reaches it.";
    }
    if wrong.len() > 1 {
        message += &format!(" The same holds for {}.", count(wrong.len() - 1, "more segment"));
    }
    let severity = if risk.is_some() && !recovered { Severity::Error } else { Severity::Warning };
    let file = log.partition.file(&FileKind::TimeIndex.name_at(segment.base_offset));
    let bytes =
        wrong.iter().map(|(index, _)| log.states[*index].size_bytes).fold(0, u64::saturating_add);
    let finding =
        log.finding(&CODE, severity, message).in_file(file).at_offset(segment.base_offset);
    Some(finding.holding(bytes).with_fix(Fix::advice(CODE.action)))
}
