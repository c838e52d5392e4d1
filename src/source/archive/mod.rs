//! Tar and zip archives, as a sequence of members.
//!
//! Nothing in an archive is trusted. A member's path is reduced to plain names before anyone sees
//! it, symbolic links are never followed, devices are never passed on, and no length is allocated before its bytes
//! have arrived.

mod body;
mod pax;
mod spool;
pub mod tar;
pub mod zip;

use std::io::{self};
use std::path::{Component, Path, PathBuf};

use crate::base::error::Result;
pub use body::Body;
pub use spool::Spool;

/// A deeper or longer path is no broker's, and its member is passed over.
const MAX_COMPONENTS: usize = 40;
const LONGEST_PATH: usize = 4096;

/// What a member is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    /// A second name for the earlier member at this path.
    HardLink(PathBuf),
    /// A symbolic link, which is never followed or created.
    Symlink,
}

/// One entry of an archive.
#[derive(Clone, Debug)]
pub struct Member {
    /// Relative, and made of plain names only.
    pub path: PathBuf,
    pub kind: Kind,
    pub mtime_ms: Option<i64>,
}

/// What is called with each member, in the archive's order. It need not read all of the body.
pub type Visitor<'a> = dyn FnMut(&Member, &mut Body<'_>) -> Result<()> + 'a;

/// Why an archive has not given all that was put into it.
#[derive(Debug)]
pub struct Flaw {
    /// The member that it spoils, if it lies inside one.
    pub member: Option<PathBuf>,
    /// `UnexpectedEof` if the archive is cut off.
    pub cause: io::Error,
}

/// Reduces a member's name to plain names below the archive's root. As tar does, it drops a leading
/// `/` and all up to the last `..`. `None` for what is to be passed over, such as the `._*` files in
/// which macOS keeps attributes.
fn clean_path(name: &str) -> Option<PathBuf> {
    let mut parts = Vec::new();
    for part in name.split('/') {
        let mut components = Path::new(part).components();
        match (components.next(), components.next()) {
            (Some(Component::Normal(_)), None) => parts.push(part),
            (Some(Component::ParentDir), None) => parts.clear(),
            (_, None) => {}
            // A separator or a drive of this platform's own.
            (_, Some(_)) => return None,
        }
    }
    // A topic's name may start with `._` too, so only the last part is judged, by what follows.
    let is_attributes =
        |last: &&str| last.starts_with("._") && !name.ends_with('/') || parts.contains(&"__MACOSX");
    let usable = name.len() <= LONGEST_PATH
        && parts.len() <= MAX_COMPONENTS
        && !parts.last().is_some_and(is_attributes);
    usable.then(|| parts.iter().collect())
}

/// Headers take this many bytes, and contents are padded to a multiple of it.
pub(super) const BLOCK: usize = 512;

pub(super) fn corrupt(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_below_the_root() {
        for name in ["a/b", "./a/b", "/a//b/", "../../a/b", "x/../a/./b"] {
            assert_eq!(clean_path(name), Some(["a", "b"].iter().collect()), "{name}");
        }
        assert_eq!(clean_path("a/.."), Some(PathBuf::new()));
        for name in ["a/._00000000000000000000.log", "__MACOSX/a/", &"a/".repeat(100)] {
            assert_eq!(clean_path(name), None, "{name}");
        }
    }
}
