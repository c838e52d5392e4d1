//! The findings that follow from the forecasts and the settings.

use super::advice::{self, Remedy};
use super::audit::Gaps;
use super::blockers::Blocker;
use super::forecast::is_assigned;
use super::offsets;
use super::report::Checked;
use crate::base::text::count;
use crate::base::units::{KIB, MIB, size};
use crate::findings::cluster::orphan::CODE as ORPHAN;
use crate::findings::files::damage::UNREADABLE_BYTES;
use crate::findings::files::volume::VOLUME_FULL;
use crate::findings::integrity::{OFFSETS_MISSING, START_LOSES_RECORDS, START_REFUSED};
use crate::findings::{Finding, Fix, Severity};
use crate::format::names::{DirState, FileKind, FileName, Stage};
use crate::model::{Broker, LogDir, Origin, Segment};
use crate::rules::recovery::Effect;
use crate::rules::recovery::broker::Stray;
use crate::settings::Certainty;
use crate::state::{BrokerView, PartitionView};

/// What a start writes at the least: checkpoints, and a few blocks for each partition.
const START_BYTES: (u64, u64) = (MIB, 16 * KIB);

/// Offsets that are gone although nothing compacts the log.
pub fn missing_offsets(broker: &Broker, log: &PartitionView<'_>, gaps: Gaps) -> Vec<Finding> {
    let partition = log.partition;
    let mut findings = Vec::new();
    let compacted = log.config().compact || partition.checkpoints.first_dirty.is_some();
    let swapping = partition.leftovers.iter().any(|leftover| leftover.stage == Stage::Swap);
    if let Some(first) = gaps.first.filter(|_| !compacted && !swapping) {
        let known = log.settings.certainty(&["cleanup.policy"]) == Certainty::Known
            || is_assigned(broker, partition);
        let mut message = format!("No batch has {}.", offsets(first));
        if gaps.count > 1 {
            message += &format!(
                " In all, {} leave out {}.",
                count(gaps.count, "gap"),
                count(gaps.offsets, "offset")
            );
        }
        message += if known {
            " No setting has this topic compacted."
        } else {
            " That is normal only if the topic is compacted."
        };
        let severity = if known { Severity::Warning } else { Severity::Info };
        findings.push(Finding::new(&OFFSETS_MISSING, severity, message).at_offset(first.0));
    }
    let intact = partition.segments.last().is_some_and(|active| active.log.damage.is_empty());
    let flushed = partition
        .checkpoints
        .recovery_point
        .filter(|_| log.dir.clean_shutdown && intact && !swapping);
    if let Some((end, flushed)) =
        partition.log_end_offset().zip(flushed).filter(|(end, flushed)| end < flushed)
    {
        let message = format!(
            "The log lacks {}, which the broker had flushed when it stopped.",
            offsets((end, flushed - 1))
        );
        findings.push(Finding::new(&OFFSETS_MISSING, Severity::Error, message).at_offset(end));
    }
    findings.into_iter().map(|finding| finding.in_partition(&partition.name)).collect()
}

/// Zeros at the end of a closed segment. A broker trims its preallocated space when it rolls.
pub fn zero_tails(log: &PartitionView<'_>) -> Vec<Finding> {
    let partition = log.partition;
    let is_fault = |(index, segment): &(usize, &Segment)| {
        segment.log.padding_bytes > 0
            && !log.is_active(*index)
            && !log.dir.locked
            && segment.file_name.is_none()
    };
    let finding = |(_, segment): (usize, &Segment)| {
        let message = format!(
            "This closed segment ends in {} of zeros.",
            count(segment.log.padding_bytes, "byte")
        );
        Finding::new(&UNREADABLE_BYTES, Severity::Error, message)
            .in_partition(&partition.name)
            .in_file(partition.file(&segment.log_name()))
            .at_position(segment.data_bytes())
            .at_offset(segment.log.last_offset.map(|last| last.saturating_add(1)))
            .holding(segment.log.padding_bytes)
    };
    partition.chosen_segments().filter(is_fault).map(finding).collect()
}

/// A start that takes intact records away, with the way out; or one that sets an orphan aside.
pub fn of_loss(broker: &Broker, checked: &Checked<'_>) -> Option<(Finding, Option<Remedy>)> {
    let (partition, start) = (checked.log().partition, checked.next_start.as_ref()?);
    let loss = start.loss.filter(|_| partition.state != DirState::Stray)?;
    let replaced = start.stray.filter(|_| is_assigned(broker, partition));
    if start.stray.is_some() && replaced.is_none() && loss.intact == 0 {
        let message = "The metadata does not put this partition on this broker, so the next start \
                       renames it to *-stray.";
        let finding =
            Finding::new(&ORPHAN, Severity::Warning, message).in_partition(&partition.name);
        return Some((finding.holding(partition.usage.disk_bytes()), None));
    }
    let lost = Some(loss.intact)
        .filter(|intact| *intact > 0)
        .map(|intact| count(intact, "intact record"))?;
    let (steps, end_offset) = (&start.load.steps, start.end_offset()?);
    let mut finding =
        Finding::new(&START_LOSES_RECORDS, Severity::Error, "").in_partition(&partition.name);
    let mut action = advice::for_damage(broker, partition);
    let how = if let Some(stray) = replaced {
        action = advice::for_topic_id(broker, partition);
        let why = if stray == Stray::NoTopicId {
            "has no topic id"
        } else {
            "has another topic id than the metadata"
        };
        format!("sets this log aside as a stray, since it {why}, and begins an empty one")
    } else if let Some(cut) = steps.cuts.iter().find(|cut| !cut.file.swap).or(steps.cuts.first()) {
        finding = finding.in_file(partition.file(&cut.file.to_string())).at_position(cut.position);
        let cause = if cut.backwards { ", because its offsets go backwards" } else { "" };
        let later = match steps.dropped.len() {
            0 => String::new(),
            segments => format!(", and deletes the {} after it", count(segments, "segment")),
        };
        format!("cuts segment {} at position {}{cause}{later}", cut.file.offset, cut.position)
    } else if steps.emptied {
        if partition.checkpoints.log_start > partition.log_end_offset() {
            action = advice::for_dir_file(checked.log().dir, FileKind::LogStartOffsets.name());
        }
        format!(
            "finds that the log ends before its start offset, {end_offset}, and deletes every \
             segment"
        )
    } else {
        if let Some(active) = partition.segments.last().filter(|_| checked.recovers_in_full()) {
            action = advice::for_indexes(partition, active.base_offset);
        }
        "trusts the active segment's index and batch lengths, which lead it to a false end"
            .to_owned()
    };
    finding.message = format!(
        "The next start {how}. That loses {lost}, and the log then ends at offset {end_offset}."
    );
    Some((
        finding.at_offset(end_offset).holding(loss.bytes).with_fix(action.fix.clone()),
        Some(action),
    ))
}

/// Adds a blocker: to the finding that already names its file, or else as a new one.
pub fn add_blocker(findings: &mut Vec<Finding>, blocker: &Blocker<'_>) {
    let consequence = match blocker.failure.effect {
        Effect::Exit => "The broker will not start",
        Effect::DirOffline => "The broker will take this log directory offline",
        Effect::Unknown => return,
    };
    let path = blocker.path();
    let is_small = FileName::parse(&blocker.failure.file).is_none_or(|name| name.offset.is_none());
    let same = |finding: &&mut Finding| {
        finding.severity == Severity::Error && finding.file.as_ref() == Some(&path)
    };
    if let Some(finding) = findings.iter_mut().filter(|_| is_small).find(same) {
        if !finding.message.contains("broker") {
            finding.message += &format!(" {consequence}.");
        }
        finding.fixes = vec![blocker.action.fix.clone()];
        return;
    }
    // What lies beside the partitions that were asked for is not their fault.
    let severity = if blocker.partition.is_some() || blocker.dir.whole {
        Severity::Error
    } else {
        Severity::Warning
    };
    let name = Some(&blocker.failure.file)
        .filter(|name| !name.is_empty())
        .map_or("this directory", |name| name);
    let message = format!("{consequence}, because of {name}: {}.", blocker.failure.why);
    let finding = Finding::new(&START_REFUSED, severity, message)
        .in_file(path)
        .at_position(blocker.failure.position);
    let partition = blocker.partition.map(|partition| partition.name.clone());
    findings.push(Finding { partition, ..finding.with_fix(blocker.action.fix.clone()) });
}

/// A volume on which a start would run out of space.
pub fn full_volume(node: &BrokerView<'_>, dir: &LogDir) -> Option<Finding> {
    let volume =
        dir.volume.filter(|_| dir.is_brokers && node.capture.origin == Origin::Directory)?;
    let needed = START_BYTES.0 + START_BYTES.1 * dir.partitions.len() as u64;
    let message = format!(
        "The volume has {} free, and a start writes about {}.",
        size(volume.free_bytes),
        size(needed)
    );
    let finding = Finding::new(&VOLUME_FULL, Severity::Warning, message).in_file(&dir.path);
    (volume.free_bytes < needed).then(|| finding.with_fix(Fix::advice(VOLUME_FULL.action)))
}
