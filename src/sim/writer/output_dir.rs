//! A new output directory that looks finished only when it is.
//!
//! Everything is written below a folder inside it, and moved up at the end. An error removes that
//! folder. A killed process leaves it, under a name that no broker loads.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::text::count;

/// The folder that holds unfinished work. A broker refuses to start beside it.
const UNFINISHED: &str = "klogscan.unfinished";

/// An output directory under construction. Dropping it before [`OutputDir::finish`] undoes it.
#[derive(Debug)]
pub struct OutputDir {
    out: PathBuf,
    staging: PathBuf,
    /// The directories that did not exist before, the innermost first.
    created: Vec<PathBuf>,
    finished: bool,
}

impl OutputDir {
    /// Claims `out`, which must be missing or empty.
    pub fn create(out: &Path) -> Result<Self> {
        refuse_if_used(out)?;
        let missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.exists();
        let created = out.ancestors().take_while(missing).map(Path::to_owned).collect();
        let staging = out.join(UNFINISHED);
        fs::create_dir_all(out).map_err(|cause| Error::io("create", out, cause))?;
        // This fails if another run has claimed the directory since it was found empty.
        fs::create_dir(&staging).map_err(|cause| Error::io("write to", out, cause))?;
        Ok(Self { out: out.to_owned(), staging, created, finished: false })
    }

    /// Where to write. What is here at the end moves to the output directory.
    pub fn path(&self) -> &Path {
        &self.staging
    }

    /// Moves the work into place: directories first, then files, and last those that begin with a
    /// dot, such as the marker of a clean shutdown.
    pub fn finish(mut self) -> Result<()> {
        let failed = |cause| Error::io("finish", &self.out, cause);
        let entries = fs::read_dir(&self.staging).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.map_err(failed)?;
        entries.sort_by_cached_key(|entry| {
            (entry.file_name().as_encoded_bytes().starts_with(b"."), entry.path().is_file())
        });
        for (done, entry) in entries.iter().enumerate() {
            if let Err(cause) = fs::rename(entry.path(), self.out.join(entry.file_name())) {
                for moved in &entries[..done] {
                    // The first failure is the one worth reporting.
                    let _ = fs::rename(self.out.join(moved.file_name()), moved.path());
                }
                return Err(failed(cause));
            }
        }
        fs::remove_dir(&self.staging).map_err(failed)?;
        self.finished = true;
        Ok(())
    }
}

impl Drop for OutputDir {
    fn drop(&mut self) {
        if !self.finished {
            // An error is already on its way, and what cannot be removed is marked unfinished.
            let _ = fs::remove_dir_all(&self.staging);
            let _ = self.created.iter().try_for_each(fs::remove_dir);
        }
    }
}

fn refuse_if_used(out: &Path) -> Result<()> {
    const ADVICE: &str = "klogscan never overwrites anything. Name a new or an empty directory.";
    let shown = out.display();
    let entries = match fs::read_dir(out) {
        Ok(entries) => entries.count(),
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        Err(_) if out.is_file() => {
            return Err(Error::new(format_args!("{shown} is a file")).with_help(ADVICE));
        }
        Err(cause) => return Err(Error::io("open", out, cause)),
    };
    if entries == 0 {
        return Ok(());
    }
    let error =
        Error::new(format_args!("{shown} is not empty: it has {}", count(entries, "entry")));
    Err(if out.join(UNFINISHED).exists() {
        error.with_help(format_args!("An earlier run did not finish. Remove its {UNFINISHED}."))
    } else {
        error.with_help(ADVICE)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfinished_work_leaves_only_what_was_there() {
        let root = tempfile::tempdir().unwrap();
        let output = OutputDir::create(&root.path().join("a/b")).unwrap();
        fs::write(output.path().join("file"), "x").unwrap();
        drop(output);
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
    }

    #[test]
    fn finished_work_moves_up_and_is_never_overwritten() {
        let root = tempfile::tempdir().unwrap();
        let output = OutputDir::create(root.path()).unwrap();
        fs::write(output.path().join("file"), "x").unwrap();
        output.finish().unwrap();
        let error = OutputDir::create(root.path()).unwrap_err();
        assert!(error.to_string().ends_with("is not empty: it has 1 entry"), "{error}");
        assert_eq!(fs::read(root.path().join("file")).unwrap(), b"x");
    }
}
