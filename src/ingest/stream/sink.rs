//! Where the members of an archive go, and how they are named.

use std::path::Path;

use crate::base::error::Result;
use crate::format::names::{DirName, FileName};
use crate::model::Capture;
use crate::source::archive::{Body, Member};

/// So many unreadable members are named.
pub const MAX_PROBLEMS: usize = 1000;

/// Where members go.
pub trait Sink {
    /// Takes in one member. A failure that concerns only this member is kept as a problem.
    fn add(&mut self, member: &Member, body: &mut Body<'_>) -> Result<()>;

    /// What the members hold.
    fn finish(self: Box<Self>) -> Capture;
}

/// What Kafka makes of the last part of a path.
pub fn file_name(path: &Path) -> Option<FileName> {
    FileName::parse(path.file_name()?.to_str()?)
}

/// What Kafka makes of the name of the directory that a file is in.
pub fn dir_name(path: &Path) -> Option<DirName> {
    DirName::parse(path.parent()?.file_name()?.to_str()?)
}
