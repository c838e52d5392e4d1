//! Reads a partition so that the work of a running broker never looks like damage.

use super::locate::Chosen;
use super::partition;
use crate::format::damage::Damage;
use crate::format::names::{DirState, FileKind};
use crate::format::walker::Event;
use crate::model::{FileProblem, Partition, Segment};
use crate::source::{DiskFile, PartitionFiles};

/// How often a partition is read before klogscan reports that it keeps changing.
const MAX_ATTEMPTS: usize = 5;

/// Runs `read` on a listed partition, and runs it again if the files changed under it. Beside a
/// running broker, each attempt starts from a new listing whose files are held open.
pub fn read_consistently<'a, T>(
    mut files: PartitionFiles<'a>,
    partition: &mut Partition,
    mut read: impl FnMut(&PartitionFiles<'a>, &mut Partition) -> T,
) -> T {
    let is_log = partition.segments.iter().any(|segment| segment.file_name.is_none());
    for attempt in 1.. {
        if is_log && files.is_live() {
            list_again(&files, partition);
        }
        let result = read(&files, partition);
        if !files.has_changed() {
            return result;
        }
        if attempt == MAX_ATTEMPTS || !is_log {
            let why = "its files were replaced each time that klogscan read them";
            partition.problems.push(FileProblem::unreadable(files.path(), None, why));
            return result;
        }
        files = files.afresh();
    }
    unreachable!("the last attempt returns")
}

/// Keeps the checkpoints, which a broker always writes later than the log that they describe.
fn list_again(files: &PartitionFiles<'_>, partition: &mut Partition) {
    let names = |offsets: &Vec<i64>| offsets.iter().map(|at| FileKind::Log.name_at(*at)).collect();
    let chosen = Chosen {
        path: files.path().to_owned(),
        files: partition.only_segments.as_ref().map(names),
    };
    let mut listed = partition::named(files.path());
    match files.list() {
        Ok(folder) => listed = partition::list(files.mount(), &chosen, folder),
        // The broker has renamed the directory, because the replica was deleted or moved.
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
            listed.state = DirState::Delete
        }
        Err(cause) => listed.problems.push(FileProblem::unreadable(files.path(), None, cause)),
    }
    let location = partition.location.clone();
    *partition = Partition { checkpoints: partition.checkpoints, location, ..listed };
}

/// Confirms the damage of a segment against the open file. An append that was under way is cut off
/// the segment. Any other damage that is no longer there means that the file was rewritten.
pub fn confirm_damage(files: &PartitionFiles<'_>, file: &DiskFile<'_>, segment: &mut Segment) {
    if segment.log.damage.is_empty() && !files.is_live() {
        return;
    }
    let Ok(now) = file.as_it_is() else { return };
    if now.length() < file.length() {
        return files.note_change();
    }
    let Some(first) = segment.log.damage.first() else { return };
    let is_unchanged = (now.length(), now.mtime_ms()) == (file.length(), file.mtime_ms());
    // An mtime advances only once in each tick of the kernel's clock.
    if is_unchanged && !files.is_live() || is_still_there(now, first) {
        return;
    }
    let was_appending = segment.log.damage.len() == 1
        && first.length > 0
        && first.next_offset.is_none()
        && files.is_live();
    if !was_appending {
        return files.note_change();
    }
    match segment.log.padding_bytes {
        0 => segment.size_bytes = first.position,
        _ => segment.log.padding_bytes = segment.size_bytes - first.position,
    }
    segment.log.damage.clear();
}

fn is_still_there(file: DiskFile<'_>, damage: &Damage) -> bool {
    let mut walker = file.walk();
    walker.seek(damage.position, damage.after_offset);
    matches!(walker.next_event(), Some(Event::Damage(_)))
}
