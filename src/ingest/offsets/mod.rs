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
use crate::base::units::MIB;
use crate::format::names::DirName;
use crate::model::offsets::GroupOffsets;
use crate::source::{Mount, PartitionFiles};

/// The most log that [`Groups::IfSmall`] reads.
pub const SMALL_BYTES: u64 = 64 * MIB;

/// Reads the partition directories `logs`. `None` if they were passed over for their size.
pub fn read(mount: &Mount<'_>, logs: &[PathBuf], groups: Groups) -> Option<GroupOffsets> {
    let number = |dir: &Path| Some(DirName::parse(dir.file_name()?.to_str()?)?.partition);
    let list = |dir: &PathBuf| {
        let files = mount.partition(dir);
        Some((number(dir)?, files.segments(), files))
    };
    let listed: Vec<_> = logs.iter().filter_map(list).collect();
    let segments = listed.iter().flat_map(|(_, segments, _)| segments.iter().flatten());
    let bytes = segments.map(|(_, file)| file.size_bytes).fold(0, u64::saturating_add);
    if groups != Groups::Always && bytes > SMALL_BYTES {
        return None;
    }
    mount.disk().expect(bytes);
    let digests = listed.into_par_iter().map(|(partition, segments, files)| {
        let Ok(segments) = segments else { return (partition, Digest::unreadable()) };
        let digests = segments.par_iter().map(|(_, file)| digest_file(&files, &file.name));
        (partition, digests.reduce(Digest::default, Digest::merge))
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

fn digest_file(files: &PartitionFiles<'_>, name: &str) -> Digest {
    let Ok(mut walker) = files.walk(name) else { return Digest::unreadable() };
    let mut digester = Digester::new(files.disk().decoder());
    while let Some(event) = walker.next_event() {
        digester.note(&event);
    }
    digester.finish()
}
