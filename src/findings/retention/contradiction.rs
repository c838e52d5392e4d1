//! Segments that the broker could not have written under the settings that are said to apply.

use super::{fixes, in_segment};
use crate::base::units::{duration, size};
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::model::Segment;
use crate::rules::roll::RollLimits;
use crate::settings::{Certainty, Level, Setting};
use crate::state::PartitionView;
use crate::state::clock::is_date;

pub const CODE: Code = Code {
    name: "files-contradict-config",
    summary: "The newest segments do not fit the settings given",
    meaning: "A segment is larger than segment.bytes, or spans more than segment.ms, although it \
              was written after that setting was made, as far as the input shows. So the broker runs \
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

/// A segment that exceeds a limit, although it was written after the limit was set.
struct Contradiction<'a> {
    log: &'a PartitionView<'a>,
    index: usize,
    breach: Breach,
    setting: &'a Setting,
    /// It is the newest segment with records.
    is_newest: bool,
}

#[derive(Clone, Copy)]
enum Breach {
    Bytes(u64),
    SpanMs(i64),
}

/// How the last append to a segment broke a limit, and the setting of that limit.
fn breach<'a>(log: &'a PartitionView<'_>, index: usize) -> Option<(Breach, &'a Setting)> {
    let segment = Some(&log.partition.segments[index]).filter(|_| !log.is_cleaned(index))?;
    let too_large =
        Some(segment.data_bytes()).filter(|it| *it > RollLimits::of(log.config()).bytes);
    let span_ms =
        || Some(segment.log.last_timestamp?.saturating_sub(segment.log.first?.max_timestamp?));
    let too_long = span_ms().filter(|span_ms| *span_ms > log.config().segment_ms);
    let breaches = [
        too_large.map(Breach::Bytes).zip(stated(log, "segment.bytes")),
        too_long.map(Breach::SpanMs).zip(stated(log, "segment.ms")),
    ];
    breaches.into_iter().flatten().find(|(_, setting)| written_since(segment, setting))
}

/// Whether the segment at `index` seems to have been closed by the same limit as the segment before
/// it. A segment that a lowered setting cut off would be smaller.
fn is_like_previous(log: &PartitionView<'_>, index: usize) -> bool {
    let size = |index: usize| log.states[index].size_bytes;
    index
        .checked_sub(1)
        .is_some_and(|before| size(index).abs_diff(size(before)) <= size(before) / 20)
}

/// Looks at the newest segment with records, and at the segment before it.
pub fn find(log: &PartitionView<'_>) -> Option<Finding> {
    let newest = log.states.iter().rposition(|state| state.size_bytes > 0)?;
    let breached = |index: usize| Some((index, breach(log, index)?));
    let (index, (breach, setting)) =
        breached(newest).or_else(|| breached(newest.checked_sub(1)?))?;
    let is_newest = index == newest;
    (setting.changed_ms.is_some() || is_newest || is_like_previous(log, index))
        .then(|| in_segment(&Contradiction { log, index, breach, setting, is_newest }, log, index))
}

impl Evidence for Contradiction<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        let is_sure = self.setting.changed_ms.is_some() || self.is_newest;
        if is_sure { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        let (segment, config) = (self.log.states[self.index].base_offset, self.log.config());
        let fact = match self.breach {
            Breach::Bytes(bytes) => format!(
                "Segment {segment} has {}, but segment.bytes is {}.",
                size(bytes),
                size(RollLimits::of(config).bytes)
            ),
            Breach::SpanMs(ms) => format!(
                "Segment {segment} spans {}, but segment.ms is {}.",
                duration(ms),
                duration(config.segment_ms)
            ),
        };
        let conclusion = match (self.setting.changed_ms, self.is_newest) {
            (Some(_), _) => "The segment was written after the value was set.",
            (None, true) => {
                "The broker does not use the value, unless it was set after the last write."
            }
            (None, false) => {
                "The broker does not use the value, unless it was set just before the last roll."
            }
        };
        format!("{fact} The source of that value is: {}. {conclusion}", self.setting.winner.source)
    }

    fn fixes(&self) -> Vec<Fix> {
        fixes::ask_broker(self.log).into_iter().collect()
    }
}
