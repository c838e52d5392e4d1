//! Where the files of a partition or a log directory can be opened.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::temp_folder::TempFolder;

/// Where the files behind some facts are. A bundle does not store this.
#[derive(Clone, Debug, Default)]
pub enum Location {
    /// The input was a bundle, a listing, or an archive that was not unpacked.
    #[default]
    Nowhere,
    /// The files are on this machine, at the paths that reports show.
    Local,
    /// The files were unpacked into a temporary folder.
    Unpacked(Arc<UnpackedArchive>),
}

impl Location {
    /// Whether the files are on this machine, at the paths that reports show.
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Local)
    }
}

/// An archive in a temporary folder, which is removed when the last user of it is dropped.
#[derive(Debug)]
pub struct UnpackedArchive {
    /// The archive's path. Reports show a member as `ARCHIVE/MEMBER`.
    pub name: PathBuf,
    /// The folder that holds the members.
    pub folder: TempFolder,
}
