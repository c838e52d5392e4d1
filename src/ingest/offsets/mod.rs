//! Replays `__consumer_offsets` into what each group has committed.
//!
//! Each `.log` file is boiled down to a [`Digest`]. Digests merge in any order, so the files can be
//! read by many threads, or as they pass by in an archive.

mod digest;
mod next_record;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use self::digest::{Digest, Digester};
pub use self::next_record::find_next_records;
use super::Groups;
use super::replay::segment_files;
use crate::base::units::MIB;
use crate::format::names::DirName;
use crate::model::offsets::GroupOffsets;
use crate::source::Disk;

/// The most log that [`Groups::IfSmall`] reads.
pub const SMALL_BYTES: u64 = 64 * MIB;

/// Reads the partition directories `logs`. `None` if they were passed over for their size.
pub fn read(disk: &Disk, logs: &[PathBuf], groups: Groups) -> Option<GroupOffsets> {
    let number = |dir: &Path| Some(DirName::parse(dir.file_name()?.to_str()?)?.partition);
    let listed: Vec<_> =
        logs.iter().filter_map(|dir| Some((number(dir)?, segment_files(dir)))).collect();
    let files = listed.iter().flat_map(|(_, files)| files.iter().flatten());
    let bytes = files.map(|(_, bytes)| *bytes).fold(0, u64::saturating_add);
    if groups != Groups::Always && bytes > SMALL_BYTES {
        return None;
    }
    disk.expect(bytes);
    let digest = |files: &[(PathBuf, u64)]| {
        let digests = files.par_iter().map(|(path, _)| digest_file(disk, path));
        digests.reduce(Digest::default, Digest::merge)
    };
    let digests = listed.into_par_iter().map(|(partition, files)| {
        (partition, files.map_or_else(Digest::unreadable, |files| digest(&files)))
    });
    Some(assemble(digests.collect::<Vec<_>>()))
}

/// The state of one broker, from the merged digest of each partition of `__consumer_offsets`.
pub fn assemble(digests: impl IntoIterator<Item = (i32, Digest)>) -> GroupOffsets {
    let mut offsets = GroupOffsets::default();
    for (partition, digest) in digests {
        digest.add_to(&mut offsets, partition);
    }
    offsets
        .commits
        .sort_by(|a, b| (&a.group, &a.topic, a.partition).cmp(&(&b.group, &b.topic, b.partition)));
    offsets.groups.sort_by(|a, b| a.name.cmp(&b.name));
    offsets.logs.sort_by_key(|log| log.partition);
    offsets
}

fn digest_file(disk: &Disk, path: &Path) -> Digest {
    let Ok(mut walker) = disk.walk(path) else { return Digest::unreadable() };
    let mut digester = Digester::new(disk.decoder());
    while let Some(event) = walker.next_event() {
        digester.note(&event);
    }
    digester.finish()
}
