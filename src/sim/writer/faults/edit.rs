//! The edits to files that make up a fault.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::format::names::FileKind;
use crate::sim::writer::files::{touch_dir, write_file};

/// What happens to a file. Only a replaced one gets a new mtime.
#[derive(Debug)]
pub enum Change {
    /// It gets this content, and is created if need be.
    Replace(Vec<u8>),
    /// It is cut to this length.
    Resize(u64),
    /// Zeros make it up to this length.
    Pad(u64),
    /// These bytes go at this position.
    Overwrite(u64, Vec<u8>),
    Remove,
    /// A directory of this name is made beside the partition's.
    Sibling,
}

/// A change to one file of a partition.
#[derive(Debug)]
pub struct Edit {
    pub file: String,
    pub change: Change,
}

impl Edit {
    /// A change to a file that is named after `offset`.
    pub fn of(kind: FileKind, offset: i64, change: Change) -> Self {
        Self { file: kind.name_at(offset), change }
    }

    /// The position of the first byte that is changed or removed.
    pub fn position(&self) -> Option<u64> {
        match self.change {
            Change::Resize(position) | Change::Overwrite(position, _) => Some(position),
            _ => None,
        }
    }

    /// The order in which edits of one file are applied, so that no edit hides another.
    pub fn order(&self) -> u8 {
        match self.change {
            Change::Resize(_) => 0,
            Change::Remove => 2,
            _ => 1,
        }
    }

    /// Makes the change in the partition's directory.
    pub fn apply(&self, dir: &Path, now_ms: i64) -> Result<()> {
        let path = dir.join(&self.file);
        let outcome = match &self.change {
            Change::Replace(content) => return write_file(path, content, now_ms),
            Change::Sibling => {
                let path = dir.with_file_name(&self.file);
                fs::create_dir_all(&path).map_err(|cause| Error::io("create", &path, cause))?;
                return touch_dir(&path, now_ms);
            }
            Change::Resize(length) => in_place(&path, |file, old| file.set_len(old.min(*length))),
            Change::Pad(length) => in_place(&path, |file, old| file.set_len(old.max(*length))),
            Change::Overwrite(position, bytes) => in_place(&path, |file, _| {
                file.seek(SeekFrom::Start(*position))?;
                file.write_all(bytes)
            }),
            Change::Remove => match fs::remove_file(&path) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
                outcome => outcome,
            },
        };
        outcome.map_err(|cause| Error::io("change", &path, cause))
    }
}

/// Runs `change` on the file and its length, and keeps its mtime.
fn in_place(path: &Path, change: impl FnOnce(&mut File, u64) -> io::Result<()>) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let before = file.metadata()?;
    change(&mut file, before.len())?;
    file.set_modified(before.modified()?)
}
