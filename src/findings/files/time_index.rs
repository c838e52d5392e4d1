//! A time index whose last slot, which the broker believes, disagrees with the records.

use crate::base::text::count;
use crate::base::units::{HOUR, time};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::format::names::FileKind;
use crate::rules::timestamp::AgeBasis;
use crate::state::PartitionView;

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

/// The segment most at risk from a wrong time index.
struct WrongTimeIndex<'a> {
    log: &'a PartitionView<'a>,
    index: usize,
    records_ms: i64,
    loaded_ms: i64,
    /// How many other segments have a wrong time index.
    others: usize,
}

/// Reports the segment most at risk, and counts the others.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let chosen = log.partition.chosen_segments().filter(|_| log.is_served());
    let wrong: Vec<_> = chosen.filter_map(|(at, _)| Some((at, disagreement(log, at)?))).collect();
    let evidence = |&(index, (records_ms, loaded_ms)): &(usize, (i64, i64))| WrongTimeIndex {
        log,
        index,
        records_ms,
        loaded_ms,
        others: wrong.len() - 1,
    };
    let worst = wrong.iter().map(evidence).min_by_key(|it| !it.expires_fresh_data())?;
    let base_offset = log.states[worst.index].base_offset;
    let bytes = wrong.iter().map(|it| log.states[it.0].size_bytes).fold(0, u64::saturating_add);
    let finding = Finding::of(&worst).in_partition(&log.partition.name);
    let file = log.partition.file(&FileKind::TimeIndex.name_at(base_offset));
    Some(finding.in_file(file).at_offset(base_offset).holding(bytes))
}

impl WrongTimeIndex<'_> {
    fn expires_fresh_data(&self) -> bool {
        let log = self.log;
        let expired = |ms: i64| log.limits.expiry_ms(ms).is_some_and(|at_ms| at_ms <= log.now_ms);
        expired(self.loaded_ms) && !expired(self.records_ms)
    }

    /// Whether the next start recovers the segment, and so rebuilds the index.
    fn is_rebuilt(&self) -> bool {
        let log = self.log;
        log.dir.is_brokers
            && !log.dir.clean_shutdown
            && log.state_end(self.index) > log.partition.checkpoints.recovery_point.unwrap_or(0)
    }
}

impl Evidence for WrongTimeIndex<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        let loses_data = self.expires_fresh_data() && !self.is_rebuilt();
        if loses_data { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let Self { log, index, records_ms, loaded_ms, others } = *self;
        let segment = &log.partition.segments[index];
        let base = segment.base_offset;
        let verdict = match (self.is_rebuilt(), self.expires_fresh_data()) {
            (true, _) => format!("Segment {base} has a wrong time index, which a start rebuilds."),
            (false, true) => {
                format!("A restart would delete the unexpired records of segment {base}.")
            }
            (false, false) => format!("Segment {base} has a wrong time index."),
        };
        let source = match segment.time_index {
            Some(facts) if facts.padded => "its time index ends in zeros, which a broker loads as",
            _ if log.age_basis(index) == AgeBasis::Mtime => {
                "its time index is missing or empty, so a broker uses the mtime,"
            }
            _ => "its time index, which a broker loads, ends at",
        };
        let more = format!(" The index is also wrong in {}.", count(others, "other segment"));
        format!(
            "{verdict} Its newest record is from {} ({records_ms}), but {source} {} ({loaded_ms}).{}",
            time(records_ms),
            time(loaded_ms),
            if others > 0 { &more } else { "" }
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let name = FileKind::OffsetIndex.name_at(self.log.states[self.index].base_offset);
        let summary = "While the broker is stopped, remove the segment's offset index. The next \
                       start then rebuilds both indexes from the records.";
        vec![Fix::new(summary, Action::RemoveIndex { path: self.log.partition.file(&name) })]
    }
}
