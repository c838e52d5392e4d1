//! Where a salvage may write, and making what it wrote durable.

use std::fs::{self, File, OpenOptions};
use std::path::{Component, Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::state::Inputs;

/// Refuses an `out` that would change the input: one inside a partition, or a broker's log directory.
pub fn check(out: &Path, case: &Inputs) -> Result<()> {
    let target = resolved(out);
    let dirs =
        case.captures.iter().flat_map(|capture| &capture.brokers).flat_map(|broker| &broker.dirs);
    for dir in dirs {
        let own = (dir.is_brokers || dir.whole).then_some(&dir.path);
        let mut inputs =
            own.into_iter().chain(dir.partitions.iter().map(|partition| &partition.path));
        if let Some(input) = inputs.find(|input| target.starts_with(resolved(Path::new(input)))) {
            return Err(Error::new(format_args!("{} lies inside {input}", out.display()))
                .with_help(
                    "Name a directory elsewhere. The input is never changed, and a broker refuses \
                     to start with a foreign directory among its partitions.",
                ));
        }
    }
    Ok(())
}

/// A path without links or `..`, of which only a first part need exist.
fn resolved(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
            result = fs::canonicalize(&result).unwrap_or(result);
        }
    }
    result
}

/// Waits until a directory's files are on the disk, since the user may remove the originals next.
pub fn sync(dir: &Path) -> Result<()> {
    for entry in fs::read_dir(dir).map_err(|cause| Error::io("list", dir, cause))? {
        let path = entry.map_err(|cause| Error::io("list", dir, cause))?.path();
        let synced = OpenOptions::new().write(true).open(&path).and_then(|file| file.sync_all());
        synced.map_err(|cause| Error::io("write", &path, cause))?;
    }
    // Not every system can sync a directory.
    let _ = File::open(dir).and_then(|dir| dir.sync_all());
    Ok(())
}
