//! Private temporary folders that are removed on drop, and also when the user presses Ctrl-C.
//!
//! They hold unpacked payloads, which must not stay behind in `$TMPDIR`.

use std::path::{Path, PathBuf};
use std::sync::{Once, PoisonError, RwLock};
use std::{fs, io};

/// The folders that exist now. A signal handler has no other way to find them.
static EXISTING: RwLock<Vec<PathBuf>> = RwLock::new(Vec::new());

/// A temporary folder that only this user can enter.
#[derive(Debug)]
pub struct TempFolder {
    path: PathBuf,
}

impl TempFolder {
    /// Creates a folder in `$TMPDIR`. The first call installs the signal handler.
    pub fn new() -> io::Result<Self> {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(handle_signals);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut existing = EXISTING.write().unwrap_or_else(PoisonError::into_inner);
        let path = builder.prefix("klogscan-").tempdir()?.keep();
        existing.push(path.clone());
        Ok(Self { path })
    }

    /// Where the folder is. Use [`Self::create`] to add entries to it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `create`, which adds files or directories below the given path and must not block.
    /// The signal handler waits for it, so that nothing is created after the folder's removal.
    pub fn create<T>(&self, create: impl FnOnce(&Path) -> T) -> T {
        let _existing = EXISTING.read().unwrap_or_else(PoisonError::into_inner);
        create(&self.path)
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        let mut existing = EXISTING.write().unwrap_or_else(PoisonError::into_inner);
        let _ = fs::remove_dir_all(&self.path);
        existing.retain(|path| *path != self.path);
    }
}

/// Handles SIGINT, SIGTERM and SIGHUP, except those that the parent has set to be ignored, as
/// `nohup` does.
fn handle_signals() {
    #[cfg(unix)]
    let ignored = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].map(|signal| {
        // SAFETY: the default action is valid for each of these signals.
        let earlier = unsafe { libc::signal(signal, libc::SIG_DFL) };
        (earlier == libc::SIG_IGN).then_some(signal)
    });
    let _ = ctrlc::set_handler(remove_all_and_exit);
    #[cfg(unix)]
    for signal in ignored.into_iter().flatten() {
        // SAFETY: this restores the action that the signal had.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

fn remove_all_and_exit() {
    let existing = EXISTING.write().unwrap_or_else(PoisonError::into_inner);
    for path in existing.iter() {
        let _ = fs::remove_dir_all(path);
    }
    // A shell stops a loop only if the command died of the signal.
    #[cfg(unix)]
    // SAFETY: both calls take integers, and the default action ends the process.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::raise(libc::SIGINT);
    }
    std::process::exit(130);
}
