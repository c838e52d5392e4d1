//! Replays `__consumer_offsets` into what each group has committed.
//!
//! Each partition is replayed into a [`Digest`], which holds only the latest record of each key.

mod digest;
mod keys;
mod next_record;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use self::digest::Digest;
pub use self::next_record::find_next_records;
use crate::format::names::{DirName, FileKind};
use crate::model::offsets::GroupOffsets;
use crate::source::folder::live_offset;
use crate::source::{Mount, PartitionFiles};

/// Reads the partition directories `logs`.
pub fn read(mount: &Mount<'_>, logs: &[PathBuf]) -> GroupOffsets {
    let number = |dir: &Path| Some(DirName::parse(dir.file_name()?.to_str()?)?.partition);
    let list = |dir: &PathBuf| {
        let files = mount.partition(dir);
        Some((number(dir)?, files.segments(), files))
    };
    let listed: Vec<_> = logs.iter().filter_map(list).collect();
    let segments = listed.iter().flat_map(|(_, segments, _)| segments.iter().flatten());
    let bytes = segments.map(|(_, file)| file.size_bytes).fold(0, u64::saturating_add);
    mount.disk().expect(bytes);
    let digests = listed.into_par_iter().map(|(partition, segments, files)| {
        let mut digest = Digest::in_order();
        if segments.is_err() || (!files.is_live() && lacks_segment(&files)) {
            digest.note_unreadable();
        }
        segments.iter().flatten().for_each(|(_, file)| add_file(&mut digest, &files, &file.name));
        (partition, digest)
    });
    assemble(digests.collect::<Vec<_>>())
}

/// The state of one broker, from the digest of each partition of `__consumer_offsets`.
pub fn assemble(digests: impl IntoIterator<Item = (i32, Digest)>) -> GroupOffsets {
    let mut offsets = GroupOffsets::default();
    for (partition, digest) in digests {
        digest.add_to(&mut offsets, partition);
    }
    offsets.commits.sort_unstable_by(|a, b| {
        (&a.group, &a.topic, a.partition).cmp(&(&b.group, &b.topic, b.partition))
    });
    offsets.groups.sort_by(|a, b| a.name.cmp(&b.name));
    offsets.logs.sort_by_key(|log| log.partition);
    offsets
}

/// Whether an index has lost its `.log` file.
fn lacks_segment(files: &PartitionFiles<'_>) -> bool {
    let names = files.names().unwrap_or_default();
    let offsets = |kind| names.iter().filter_map(move |name| live_offset(name, kind));
    let logs: HashSet<i64> = offsets(FileKind::Log).collect();
    offsets(FileKind::OffsetIndex).any(|base_offset| !logs.contains(&base_offset))
}

fn add_file(digest: &mut Digest, files: &PartitionFiles<'_>, name: &str) {
    let Ok(mut walker) = files.walk(name) else { return digest.note_unreadable() };
    let mut decoder = files.disk().decoder();
    while let Some(event) = walker.next_event() {
        digest.note(&event, &mut decoder);
    }
    digest.end_file();
}
