//! Replays the KRaft metadata log.

use std::path::Path;

use crate::model::metadata::ClusterMetadata;
use crate::source::Disk;

/// Reads the newest snapshot in `dir`, and the log after it.
pub fn read(_disk: &Disk, _dir: &Path) -> ClusterMetadata {
    ClusterMetadata { unreadable: Some("it was not read".into()), ..ClusterMetadata::default() }
}
