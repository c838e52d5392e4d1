//! What the next start does about each place of damage: remove it, repair it, or serve it.

use std::collections::HashMap;
use std::path::Path;

use super::checked::Checked;
use super::forecast::Forecast;
use super::loss::{offsets_of, removed_from};
use crate::base::text::offsets;
use crate::base::units::size;
use crate::findings::files::time_index;
use crate::findings::integrity::INDEX_MISMATCH;
use crate::findings::start::{Obstacle, Outcome, Starting, remedy};
use crate::findings::{Finding, Severity};
use crate::format::names::{DirState, FileKind, FileName};
use crate::rules::recovery::Steps;

/// Adds to each finding in a segment's files what the next start does about it, and what to do.
/// Returns those that the start leaves in place without noticing.
pub fn explain<'a>(
    start: &Starting<'_, 'a>,
    partitions: &[Checked<'a>],
    findings: &mut [Finding],
) -> Vec<Obstacle<'a>> {
    let by_path: HashMap<&Path, &Checked<'a>> =
        partitions.iter().map(|it| (Path::new(&it.log().partition.path), it)).collect();
    let unnoticed = |finding: &mut Finding| {
        let path = Path::new(finding.file.as_ref()?);
        let name = FileName::parse(path.file_name()?.to_str()?)?;
        let checked = *by_path.get(path.parent()?)?;
        let segments = &checked.log().partition.segments;
        let index = segments.binary_search_by_key(&name.offset?, |it| it.base_offset).ok()?;
        let (outcome, cause) = match name.kind {
            FileKind::Log if finding.severity == Severity::Error => {
                explain_damage(start, checked, index, finding)
            }
            _ if finding.code == &INDEX_MISMATCH || finding.code == &time_index::CODE => {
                explain_index(start, checked, index, finding)
            }
            _ => None,
        }?;
        Some(Obstacle { outcome, cause, dir: None, finding: finding.clone() })
    };
    let problems = findings.iter_mut().filter(|it| it.severity > Severity::Info);
    problems.filter(|it| it.gap.is_none()).filter_map(unnoticed).collect()
}

fn steps_of<'a>(checked: &'a Checked<'_>) -> Option<&'a Steps> {
    let loads = |start: &&Forecast| start.failure().is_none();
    checked.next_start.as_ref().filter(loads).map(|start| &start.load.steps)
}

/// Returns the outcome and its cause, if the broker will serve the damage.
fn explain_damage(
    start: &Starting<'_, '_>,
    checked: &Checked<'_>,
    index: usize,
    finding: &mut Finding,
) -> Option<(Outcome, String)> {
    let (log, partition) = (checked.log(), checked.log().partition);
    let segment = &partition.segments[index];
    let position = finding.position.unwrap_or(0);
    let next_base = partition.segments.get(index + 1).map(|next| next.base_offset);
    let damage = segment.log.damage.iter().find(|damage| Some(damage.position) == finding.position);
    let lost = damage.and_then(|damage| offsets_of(damage, segment.base_offset, next_base));
    if let Some(lost) = lost {
        finding.message += &format!(" Unreadable: {}.", offsets(lost));
    }
    let steps = steps_of(checked).filter(|_| partition.state != DirState::Delete)?;
    if removed_from(steps, segment).is_some_and(|from| from <= position) {
        finding.message += " The next start removes the damage.";
        return None;
    }
    if steps.replaced.contains(&segment.base_offset) {
        finding.message += " The next start replaces this segment with a .swap file.";
        return None;
    }
    let after = log.bytes_of(index..partition.segments.len()).saturating_sub(position);
    finding.message +=
        &format!(" The next start keeps the damage. A cut there would lose {}.", size(after));
    finding.fixes = remedy::for_damage(start, partition).into();
    let cause = match lost {
        Some((first, _)) => format!("consumers of {} will fail at offset {first}", partition.name),
        None => format!("{} stays damaged", partition.name),
    };
    (partition.state != DirState::Stray).then_some((Outcome::ServesDamage, cause))
}

/// Returns the outcome and its cause, if the broker will believe the index.
fn explain_index(
    start: &Starting<'_, '_>,
    checked: &Checked<'_>,
    index: usize,
    finding: &mut Finding,
) -> Option<(Outcome, String)> {
    let partition = checked.log().partition;
    let segment = &partition.segments[index];
    let steps = steps_of(checked).filter(|_| checked.log().is_served())?;
    if steps.recovered.binary_search(&segment.base_offset).is_ok()
        || removed_from(steps, segment).is_some()
    {
        finding.message += " The next start replaces this index, so no action is needed.";
        finding.fixes.clear();
        return None;
    }
    let fixes = match segment.log.damage.is_empty() {
        true => remedy::for_indexes(partition, segment.base_offset),
        false => remedy::for_damage(start, partition),
    };
    finding.fixes = fixes.into();
    let name = &partition.name;
    Some(match finding.bytes.is_some() && finding.severity == Severity::Error {
        true => (Outcome::LosesRecords, format!("a false time index expires {name} too early")),
        false => (Outcome::ServesDamage, format!("it will trust a false index of {name}")),
    })
}
