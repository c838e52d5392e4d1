//! What the next start does about each place of damage: remove it, repair it, or serve it.

use std::collections::HashMap;
use std::path::Path;

use super::advice::{self, Remedy};
use super::forecast::Forecast;
use super::loss::{offsets_of, removed_from};
use super::offsets;
use super::report::Checked;
use crate::base::units::size;
use crate::findings::files::time_index;
use crate::findings::integrity::{INDEX_MISMATCH, START_LOSES_RECORDS, START_REFUSED};
use crate::findings::{Finding, Severity};
use crate::format::names::{DirState, FileKind, FileName};
use crate::model::Broker;
use crate::rules::recovery::Steps;

/// The worst thing that a start leaves in place without noticing.
#[derive(Clone, Debug, Default)]
pub struct Unnoticed {
    /// Damaged batches.
    pub damage: Option<Remedy>,
    /// A time index by which retention deletes fresh records.
    pub early_deletion: Option<Remedy>,
    pub false_index: Option<Remedy>,
}

/// Says of each finding in a segment's files what the next start does about it, and what to do.
pub fn explain(broker: &Broker, partitions: &[Checked<'_>], findings: &mut [Finding]) -> Unnoticed {
    let by_path: HashMap<&Path, &Checked<'_>> = partitions
        .iter()
        .map(|checked| (Path::new(&checked.log().partition.path), checked))
        .collect();
    let mut unnoticed = Unnoticed::default();
    let is_ours = |finding: &&mut Finding| {
        finding.code != &START_REFUSED && finding.code != &START_LOSES_RECORDS
    };
    for finding in
        findings.iter_mut().filter(|finding| finding.severity > Severity::Info).filter(is_ours)
    {
        let place = finding.file.as_deref().map(Path::new).and_then(|path| {
            let name = FileName::parse(path.file_name()?.to_str()?)?;
            let checked = *by_path.get(path.parent()?)?;
            let segments = &checked.log().partition.segments;
            let index =
                segments.binary_search_by_key(&name.offset?, |segment| segment.base_offset).ok()?;
            Some((checked, index, name.kind))
        });
        match place {
            Some((checked, index, FileKind::Log)) if finding.severity == Severity::Error => {
                if let Some(action) = explain_damage(broker, checked, index, finding) {
                    unnoticed.damage.get_or_insert(action);
                }
            }
            Some((checked, index, _))
                if finding.code == &INDEX_MISMATCH || finding.code == &time_index::CODE =>
            {
                let deletes = finding.bytes.is_some() && finding.severity == Severity::Error;
                let slot = if deletes {
                    &mut unnoticed.early_deletion
                } else {
                    &mut unnoticed.false_index
                };
                if let Some(action) = explain_index(broker, checked, index, finding) {
                    slot.get_or_insert(action);
                }
            }
            _ => {}
        }
    }
    unnoticed
}

fn steps_of<'a>(checked: &'a Checked<'_>) -> Option<&'a Steps> {
    let loads = |start: &&Forecast| start.failure().is_none();
    checked.next_start.as_ref().filter(loads).map(|start| &start.load.steps)
}

/// Returns the way out, if the broker will serve the damage.
fn explain_damage(
    broker: &Broker,
    checked: &Checked<'_>,
    index: usize,
    finding: &mut Finding,
) -> Option<Remedy> {
    let (log, partition) = (checked.log(), checked.log().partition);
    let segment = &partition.segments[index];
    let position = finding.position.unwrap_or(0);
    let next_base = partition.segments.get(index + 1).map(|next| next.base_offset);
    let damage = segment.log.damage.iter().find(|damage| Some(damage.position) == finding.position);
    if let Some(lost) = damage.and_then(|damage| offsets_of(damage, segment.base_offset, next_base))
    {
        finding.message += &format!(" Unreadable: {}.", offsets(lost));
    }
    let steps = steps_of(checked).filter(|_| partition.state != DirState::Delete)?;
    if removed_from(steps, segment).is_some_and(|from| from <= position) {
        finding.message += " The next start removes it.";
        return None;
    }
    let action = advice::for_damage(broker, partition);
    let after = log.bytes_of(index..partition.segments.len()).saturating_sub(position);
    if steps.replaced.contains(&segment.base_offset) {
        finding.message += " The next start replaces this segment with a .swap file.";
        return None;
    }
    finding.message +=
        &format!(" The next start leaves it in the log; a cut there would lose {}.", size(after));
    finding.fixes.push(action.fix.clone());
    Some(action).filter(|_| partition.state != DirState::Stray)
}

/// Returns the way out, if the broker will believe the index.
fn explain_index(
    broker: &Broker,
    checked: &Checked<'_>,
    index: usize,
    finding: &mut Finding,
) -> Option<Remedy> {
    let partition = checked.log().partition;
    let segment = &partition.segments[index];
    let steps = steps_of(checked).filter(|_| checked.log().is_served())?;
    if steps.recovered.binary_search(&segment.base_offset).is_ok()
        || removed_from(steps, segment).is_some()
    {
        if !finding.message.contains("rebuilds") {
            finding.message += " The next start rebuilds or removes this index.";
        }
        finding.fixes.clear();
        return None;
    }
    let action = match segment.log.damage.is_empty() {
        true => advice::for_indexes(partition, segment.base_offset),
        false => advice::for_damage(broker, partition),
    };
    finding.fixes = vec![action.fix.clone()];
    Some(action)
}
