//! The `--html` flag, which `scan`, `plan` and `simulate` share.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::output::write_new_file;
use crate::base::error::{Error, Result};
use crate::base::text::list;
use crate::doc::Doc;
use crate::doc::html::{Masthead, is_own_page};
use crate::findings::Conclusion;

/// Writes the report that `draw` fills as a page: to a new file, or in place of a page that
/// klogscan wrote earlier.
pub fn write(
    path: &Path,
    masthead: &Masthead,
    conclusion: &Conclusion,
    draw: impl FnOnce(&mut Doc),
) -> Result<()> {
    let mut doc = Doc::new(true);
    draw(&mut doc);
    doc.conclude(conclusion);
    let page = doc.to_html(masthead, conclusion);
    if holds_own_page(path) {
        fs::remove_file(path).map_err(|cause| Error::io("replace", path, cause))?;
    }
    write_new_file(path, page.as_bytes())
}

fn holds_own_page(path: &Path) -> bool {
    let mut head = Vec::new();
    path.symlink_metadata().is_ok_and(|file| file.is_file())
        && File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_ok()
        && is_own_page(&head)
}

/// The subject of a page: the paths given, or else `otherwise`.
pub fn subject<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, otherwise: &str) -> String {
    let named = paths.into_iter().filter(|path| path.as_os_str() != "-");
    let names = list(named.map(|path| path.display()), 3);
    if names.is_empty() { otherwise.to_owned() } else { names }
}
