//! Segments that the broker could not have written under the settings that are said to apply.

use crate::base::units::{duration, size};
use crate::findings::{Code, Finding, Severity};
use crate::model::Segment;
use crate::rules::roll::RollLimits;
use crate::settings::{Certainty, Level, Setting};
use crate::state::PartitionView;
use crate::state::clock::is_date;

pub const CODE: Code = Code {
    name: "files-contradict-config",
    summary: "The newest segments do not fit the settings given",
    meaning: "A segment is larger than segment.bytes, or spans more than segment.ms, although it \
              was written after that setting was made, as far as can be told. So the broker runs \
              with other settings: a container was restarted but not recreated, the file is not \
              the one in use, or a topic override wins. Only the newest segments count, since \
              older ones may predate a change that worked.",
    action: "Get the running settings with kafka-configs --describe --all, and give that output \
             to --config.",
};

/// A setting that some source other than `--set` vouches for.
fn stated<'a>(log: &'a PartitionView<'_>, key: &str) -> Option<&'a Setting> {
    let setting = log.settings.get(key)?;
    let hypothetical =
        matches!(setting.winner.level, Level::Set | Level::SetOnBroker | Level::Internal);
    let given = setting.winner.level != Level::Default || setting.certainty == Certainty::Known;
    (given && !hypothetical && setting.certainty != Certainty::Unknown).then_some(setting)
}

/// Whether the last append to a segment came after a setting was made, where that time is known.
fn written_since(segment: &Segment, setting: &Setting) -> bool {
    let stamped = segment.log.last_timestamp.filter(|timestamp| is_date(*timestamp));
    let written_ms = stamped.into_iter().chain(segment.mtime_ms).min();
    setting.changed_ms.is_none() || written_ms > setting.changed_ms
}

/// How the last append to a segment broke a limit, and that setting.
fn breach<'a>(log: &'a PartitionView<'_>, index: usize) -> Option<(String, &'a Setting)> {
    let segment = Some(&log.partition.segments[index]).filter(|_| !log.is_cleaned(index))?;
    let limits = RollLimits::of(log.config());
    let too_large = (segment.data_bytes() > limits.bytes).then(|| {
        (
            format!(
                "has {}, above the segment.bytes of {}",
                size(segment.data_bytes()),
                size(limits.bytes)
            ),
            "segment.bytes",
        )
    });
    let span_ms =
        || Some(segment.log.last_timestamp?.saturating_sub(segment.log.first?.max_timestamp?));
    let too_long = span_ms().filter(|span_ms| *span_ms > log.config().segment_ms).map(|span_ms| {
        (
            format!(
                "spans {}, above the segment.ms of {}",
                duration(span_ms),
                duration(log.config().segment_ms)
            ),
            "segment.ms",
        )
    });
    let mut breaches = too_large
        .into_iter()
        .chain(too_long)
        .filter_map(|(what, key)| Some((what, stated(log, key)?)));
    breaches.find(|(_, setting)| written_since(segment, setting))
}

/// Looks at the newest segment with data, and at the one before it.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let newest = log.states.iter().rposition(|state| state.size_bytes > 0)?;
    let breached = |index: usize| Some((index, breach(log, index)?));
    let (index, (what, setting)) = breached(newest).or_else(|| breached(newest.checked_sub(1)?))?;
    let (severity, conclusion) = match setting.changed_ms {
        Some(_) => (Severity::Warning, "It was written after that was set."),
        None if index == newest => (
            Severity::Warning,
            "Unless that was set after the last write, the broker does not run with it.",
        ),
        None if log.is_like_previous(index) => (
            Severity::Info,
            "Either that was set just before the last roll, or the broker does not run with it.",
        ),
        None => return None,
    };
    let message = format!(
        "Segment {} {what} from {}. {conclusion}",
        log.states[index].base_offset, setting.winner.source
    );
    Some(
        log.finding_in(index, &CODE, severity, message)
            .at_offset(log.states[index].base_offset)
            .with_fix(log.ask_broker()),
    )
}

impl PartitionView<'_> {
    /// Whether the segment at `index` looks to have been closed by the same limit as the one before
    /// it. One that a lowered setting cut off would be smaller.
    fn is_like_previous(&self, index: usize) -> bool {
        let size = |index: usize| self.states[index].size_bytes;
        index
            .checked_sub(1)
            .is_some_and(|before| size(index).abs_diff(size(before)) <= size(before) / 20)
    }
}
