//! Finds the log directories and partitions that a path stands for.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::tree::Tree;
use crate::base::pattern;
use crate::format::names::{DirName, FileKind, FileName, OLD_METADATA_ENDING, Stage};
use crate::model::FileProblem;
use crate::source::folder::Folder;

/// Log directories are looked for this many levels down.
const DEEPEST: usize = 12;
/// No more folders than this are searched.
const MAX_FOLDERS: usize = 200_000;

/// A directory, and the partitions in it that were asked for.
#[derive(Clone, Debug)]
pub struct Place {
    pub dir: PathBuf,
    /// `None` is all of them.
    pub chosen: Option<Vec<Chosen>>,
}

/// One partition directory.
#[derive(Clone, Debug)]
pub struct Chosen {
    pub path: PathBuf,
    /// The names of the files that were asked for. `None` is all of them.
    pub files: Option<Vec<String>>,
}

/// The places found so far, in the order asked for. Nothing is listed twice.
#[derive(Debug, Default)]
pub struct Places {
    pub places: Vec<Place>,
    /// Folders that could not be searched.
    pub problems: Vec<FileProblem>,
    /// The files that are not Kafka's data, and may be logs, settings or the output of tools.
    pub others: Vec<PathBuf>,
    searched: HashSet<PathBuf>,
    /// The index in `places` of each directory, by its absolute path.
    place_of: HashMap<PathBuf, usize>,
}

impl Places {
    /// Adds a partition directory, a log directory, or all the log directories below a folder.
    pub fn add_dir(&mut self, tree: &dyn Tree, dir: &Path) {
        self.search(tree, dir, 0);
    }

    /// Adds what one file stands for: its log directory if it is a broker's own, and otherwise its
    /// segment.
    pub fn add_file(&mut self, path: &Path) {
        let (dir, name) = (parent(path), name_of(path));
        match FileName::parse(&name) {
            Some(name) if name.kind.marks_log_dir() => self.add_whole(&dir),
            Some(name) if name.kind > FileKind::ProducerSnapshot => self.add_partition(&dir, None),
            _ => self.add_partition(&dir, Some(name)),
        }
    }

    /// Adds the places that another search found.
    pub fn extend(&mut self, other: Self) {
        self.problems.extend(other.problems);
        self.others.extend(other.others);
        for place in other.places {
            let Some(chosen) = place.chosen else {
                self.add_whole(&place.dir);
                continue;
            };
            chosen.iter().for_each(|chosen| self.add_partition(&chosen.path, None));
        }
    }

    fn search(&mut self, tree: &dyn Tree, dir: &Path, depth: usize) {
        if depth > DEEPEST || self.searched.len() > MAX_FOLDERS {
            return;
        }
        if !self.searched.insert(tree.identity(dir)) {
            return;
        }
        if self.searched.len() > MAX_FOLDERS {
            let why = format!("the search for log directories stops after {MAX_FOLDERS} folders");
            return self.problems.push(FileProblem::unreadable(dir, None, why));
        }
        let mut folder = match tree.outline(dir) {
            Ok(folder) => folder,
            Err(cause) => return self.problems.push(FileProblem::unreadable(dir, None, cause)),
        };
        folder.dirs.retain(|name| !name.ends_with(OLD_METADATA_ENDING));
        folder.dirs.sort();
        if !is_partition(tree, dir, &folder) {
            let paths = folder.files.iter().map(|file| dir.join(&file.name));
            self.others.extend(paths.filter(|path| is_candidate(path)));
        }
        // What lies in a broker's own directories is not its data, but a folder of copies may hold more.
        if is_brokers(&folder) {
            return self.add_whole(dir);
        }
        let holds_partition = |name: &String| {
            let path = dir.join(name);
            DirName::parse(name).is_some()
                && tree.outline(&path).is_ok_and(|inner| is_partition(tree, &path, &inner))
        };
        if is_partition(tree, dir, &folder) {
            self.add_partition(dir, None);
            if DirName::parse(&name_of(dir)).is_some() {
                return;
            }
        }
        let (copies, others): (Vec<&String>, Vec<&String>) =
            folder.dirs.par_iter().partition(|name| holds_partition(name));
        if copies.is_empty() {
            let unreadable = |(name, why): &(String, String)| {
                FileProblem::unreadable(&dir.join(name), None, why)
            };
            self.problems.extend(folder.failures.iter().map(unreadable));
        } else {
            self.add_whole(dir);
        }
        others.into_iter().for_each(|name| self.search(tree, &dir.join(name), depth + 1));
    }

    fn place(&mut self, dir: &Path) -> &mut Place {
        // A glob spells one directory both as `data` and as `./data`.
        let key = std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned());
        let index = *self.place_of.entry(key).or_insert_with(|| {
            self.places.push(Place { dir: dir.to_owned(), chosen: Some(Vec::new()) });
            self.places.len() - 1
        });
        &mut self.places[index]
    }

    fn add_whole(&mut self, dir: &Path) {
        self.place(dir).chosen = None;
    }

    fn add_partition(&mut self, path: &Path, file: Option<String>) {
        let Some(chosen) = &mut self.place(&parent(path)).chosen else { return };
        match (chosen.iter_mut().find(|known| known.path.file_name() == path.file_name()), file) {
            (Some(known), Some(file)) => {
                known.files.iter_mut().for_each(|files| files.push(file.clone()))
            }
            (Some(known), None) => known.files = None,
            (None, file) => {
                chosen.push(Chosen { path: path.to_owned(), files: file.map(|file| vec![file]) })
            }
        }
    }
}

fn names(folder: &Folder) -> impl Iterator<Item = (&str, FileName)> {
    folder.files.iter().filter_map(|file| Some((file.name.as_str(), FileName::parse(&file.name)?)))
}

/// The same, with the entries that could not be examined.
fn all_names(folder: &Folder) -> impl Iterator<Item = (&str, FileName)> {
    let failed = folder.failures.iter().map(|(name, _)| name.as_str());
    names(folder).chain(failed.filter_map(|name| Some((name, FileName::parse(name)?))))
}

/// Whether a folder holds the files that a broker keeps beside its partitions. A `.lock` alone
/// could be anyone's.
pub fn is_brokers(folder: &Folder) -> bool {
    all_names(folder).any(|(_, name)| name.kind.marks_log_dir() && name.kind != FileKind::Lock)
}

/// Whether a folder holds a segment, or any other file that only a partition has.
pub fn is_partition(tree: &dyn Tree, dir: &Path, folder: &Folder) -> bool {
    let unnumbered_log = |name: &FileName| name.kind == FileKind::Log && name.offset.is_none();
    let own = |name: &FileName| match name.kind {
        FileKind::LeaderEpochs | FileKind::PartitionMetadata => true,
        _ => name.offset.is_some(),
    };
    // Applications number their logs too, but not with twenty digits.
    let kafkas = |(text, name): (&str, FileName)| {
        own(&name) && (!name.kind.is_numbered() || text.len() > 20)
    };
    all_names(folder).any(kafkas)
        || names(folder).any(|(text, name)| {
            name.stage == Stage::Live
                && (unnumbered_log(&name) || own(&name))
                && tree.holds_batches(&dir.join(text))
        })
}

/// The last part of a path, as text.
pub fn name_of(path: &Path) -> String {
    let name = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
    let relative = || path.components().next().filter(|_| !path.has_root());
    name(path)
        .or_else(|| name(&relative().and_then(|_| path.canonicalize().ok())?))
        .unwrap_or_default()
}

/// The directory above, spelled as briefly as the path allows. The root of an archive has none, and
/// stands in for it.
fn parent(path: &Path) -> PathBuf {
    match (path.file_name(), path.parent()) {
        (Some(_), Some(parent)) => parent.to_owned(),
        (None, Some(_)) => path.join(".."),
        (_, None) => path.to_owned(),
    }
}

/// Whether a file beside the data is worth a look, by its name.
pub fn is_candidate(path: &Path) -> bool {
    let name = |path: &Path| path.file_name().map(|name| name.to_string_lossy().into_owned());
    let Some(own) = name(path) else { return false };
    let is_kafkas = FileName::parse(&own)
        .is_some_and(|it| !it.kind.is_numbered() || (it.offset.is_some() && own.len() > 20));
    // A container runtime writes `0.log`, and so does a person who renames a segment.
    let is_in_partition =
        || path.parent().and_then(name).is_some_and(|dir| DirName::parse(&dir).is_some());
    let is_segment = pattern!(r"^\d+\.(log|index|timeindex)$").is_match(&own) && is_in_partition();
    let is_other = pattern!(
        r"(?i)^(\._|LICENSE|NOTICE|README|quorum-state|bootstrap\.checkpoint)|\.(jar|class|so|png|jpe?g|pdf|hprof|jks|p12|pem|key|crt|keytab|html|md|sh|bat|java|py|checkpoint)$"
    );
    !is_kafkas && !is_segment && !is_other.is_match(&own)
}
