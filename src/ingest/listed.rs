//! A log directory that has been listed, and whose segments are not read yet.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::format::names::METADATA_TOPIC;
use crate::model::{FileProblem, LogDir};

/// A log directory, with what is needed to give it to a broker.
pub struct Listed {
    pub dir: LogDir,
    /// The names of all of its partition directories, asked for or not.
    pub partition_names: Vec<String>,
    /// The entries that could not be examined, and that a broker would pass over.
    pub unexamined: Vec<FileProblem>,
}

impl Listed {
    /// Whether the KRaft metadata log is here.
    pub fn has_metadata_log(&self) -> bool {
        self.partition_names.iter().any(|name| is_metadata_log(name))
    }

    /// Whether two directories can be volumes of one node. Two copies of one volume cannot.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        let (Some(own), Some(theirs)) = (&self.dir.meta, &other.dir.meta) else { return false };
        let same_node = own.node_id.is_some()
            && (own.node_id, &own.cluster_id) == (theirs.node_id, &theirs.cluster_id);
        let same_dir = own.directory_id.is_some() && own.directory_id == theirs.directory_id;
        same_node && !same_dir && {
            let names: HashSet<&String> = self.partition_names.iter().collect();
            !other.partition_names.iter().any(|name| names.contains(name))
        }
    }
}

/// Whether a directory's name is that of the KRaft metadata log.
pub fn is_metadata_log(name: &str) -> bool {
    name.strip_suffix("-0") == Some(METADATA_TOPIC)
}

/// The paths of a node's partition directories whose names match.
pub fn partition_dirs(dirs: &[Listed], matches: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let paths = |listed: &Listed| -> Vec<PathBuf> {
        let names = listed.partition_names.iter().filter(|name| matches(name));
        names.map(|name| Path::new(&listed.dir.path).join(name)).collect()
    };
    dirs.iter().flat_map(paths).collect()
}
