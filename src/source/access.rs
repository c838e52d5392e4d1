//! What the broker's user may not use in a log directory, by owners and modes.
//!
//! The answer does not depend on who runs klogscan. ACLs and supplementary groups are not read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use rayon::prelude::*;

use crate::format::names::{FileKind, FileName};
use crate::model::{LogDir, Partition};

const ROOT: u32 = 0;
const READ: u32 = 0o4;
const READ_WRITE: u32 = 0o6;
const ALL: u32 = 0o7;

/// The owner and mode of one path.
#[derive(Clone, Debug)]
pub struct Owned {
    pub path: String,
    pub uid: u32,
    pub gid: u32,
    pub mode: u32,
}

/// The paths of one log directory that the broker's user may not use as Kafka does.
#[derive(Clone, Debug)]
pub struct Denied {
    /// The broker's user and group.
    pub user: u32,
    pub group: u32,
    /// The entries of the log directory that are or hold such paths. Empty if the log directory
    /// itself is one.
    pub entries: Vec<String>,
    pub example: Owned,
    pub paths: u64,
}

/// Paths with the same owner, mode and needs, under one entry of the log directory.
struct Alike<'d> {
    entry: Option<&'d str>,
    example: Owned,
    needs: u32,
    paths: u64,
}

/// Examines a log directory on the local disk.
pub fn denied(dir: &LogDir) -> Option<Denied> {
    let root = Path::new(&dir.path);
    // The listing has shown who owns the files of most partitions, so those are not examined again.
    let survey_unless = |is_known: &(dyn Fn(u32) -> bool + Sync)| {
        let mut all = survey(root, None, dir.whole);
        all.par_extend(dir.partitions.par_iter().flat_map_iter(|it| {
            survey(it.path.as_ref(), Some(&it.name), !it.file_owner.is_some_and(is_known))
        }));
        all
    };
    let user = broker_user(dir, || survey_unless(&|_| true))?;
    let all = survey_unless(&|owner| owner == user);
    let own = || all.iter().map(|it| &it.example).filter(|it| it.uid == user);
    let groups: BTreeSet<u32> = own().map(|it| it.gid).collect();
    let is_denied = |it: &&Alike<'_>| {
        let Owned { uid, gid, mode, .. } = it.example;
        let shift = if uid == user { 6 } else { 3 * u32::from(groups.contains(&gid)) };
        (mode >> shift) & it.needs != it.needs
    };
    let denied: Vec<&Alike<'_>> = all.iter().filter(is_denied).collect();
    let entry = |it: &&Alike<'_>| {
        let own_file = || Path::new(&it.example.path).strip_prefix(root).ok()?.to_str();
        it.entry.or_else(own_file).filter(|name| !name.is_empty()).map(str::to_owned)
    };
    let mut entries: Vec<String> =
        denied.iter().map(entry).collect::<Option<_>>().unwrap_or_default();
    entries.dedup();
    Some(Denied {
        user,
        group: own().next()?.gid,
        entries,
        example: denied.first()?.example.clone(),
        paths: denied.iter().map(|it| it.paths).sum(),
    })
}

/// The owner of `meta.properties` or of the log directory, or else of most files. `None` if all of
/// those are root, which may use any file.
fn broker_user<'d>(dir: &LogDir, other_paths: impl FnOnce() -> Vec<Alike<'d>>) -> Option<u32> {
    const FILES_OF_SEGMENT: u64 = 3;
    let commonest = || {
        let files =
            |it: &Partition| Some((it.file_owner?, FILES_OF_SEGMENT * it.segments.len() as u64));
        let others = other_paths().into_iter().map(|it| (it.example.uid, it.paths));
        let mut paths_by_user = BTreeMap::new();
        for (uid, paths) in dir.partitions.iter().filter_map(files).chain(others) {
            *paths_by_user.entry(uid).or_insert(0) += paths;
        }
        paths_by_user.into_iter().max_by_key(|(_, paths)| *paths).map(|(uid, _)| uid)
    };
    let root = Path::new(&dir.path);
    let owners = [&root.join(FileKind::MetaProperties.name()), root].map(owned);
    let owner = owners.into_iter().flatten().map(|it| it.uid).find(|uid| *uid != ROOT);
    owner.or_else(commonest).filter(|uid| *uid != ROOT)
}

/// A directory, and with `has_files` the files of Kafka's in it.
fn survey<'d>(dir: &Path, entry: Option<&'d str>, has_files: bool) -> Vec<Alike<'d>> {
    let files = has_files.then(|| fs::read_dir(dir).ok()).flatten().into_iter().flatten().flatten();
    let files = files.filter_map(|file| {
        let needs = match FileName::parse(file.file_name().to_str()?)?.kind {
            FileKind::Log
            | FileKind::OffsetIndex
            | FileKind::TimeIndex
            | FileKind::TxnIndex
            | FileKind::Lock => READ_WRITE,
            // Kafka replaces its other files by renaming a new one.
            _ => READ,
        };
        Some((file.path(), needs))
    });
    let mut groups: Vec<Alike<'d>> = Vec::new();
    for (path, needs) in [(dir.to_owned(), ALL)].into_iter().chain(files) {
        let Some(example) = owned(&path) else { continue };
        let key = |it: &Owned| (it.uid, it.gid, it.mode);
        let is_alike = |it: &&mut Alike<'d>| it.needs == needs && key(&it.example) == key(&example);
        match groups.iter_mut().filter(|_| entry.is_some()).find(is_alike) {
            Some(group) => group.paths += 1,
            None => groups.push(Alike { entry, example, needs, paths: 1 }),
        }
    }
    groups
}

#[cfg(unix)]
fn owned(path: &Path) -> Option<Owned> {
    use std::os::unix::fs::MetadataExt;
    let it = fs::metadata(path).ok()?;
    Some(Owned { path: path.display().to_string(), uid: it.uid(), gid: it.gid(), mode: it.mode() })
}

#[cfg(not(unix))]
fn owned(_: &Path) -> Option<Owned> {
    None
}
