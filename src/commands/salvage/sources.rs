//! The files that hold a partition's batches, and the state that comes before them.

use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::format::names::FileKind;
use crate::ingest::audit::files::Files;
use crate::model::{Partition, Segment};
use crate::rules::producer_state::ProducerState;
use crate::rules::recovery::{File, Listing, complete_swaps};
use crate::source::PartitionFiles;

/// One file of batches.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub path: PathBuf,
    /// From its name, or else from its first batch.
    pub base_offset: i64,
    pub mtime_ms: Option<i64>,
    pub txn_index: Option<String>,
}

/// A partition's segments in order. A finished `.swap` stands in for those that it replaces, as at a
/// start, unless it is too damaged to tell which those are.
pub fn segments(dir: &PartitionFiles<'_>, partition: &Partition) -> Result<Vec<Source>> {
    let files = Files { files: dir, partition, audit: None };
    let listed = Listing::new(dir.names().map_err(|cause| Error::io("list", dir.path(), cause))?);
    let by_themselves = partition.only_segments.is_some()
        || !partition.segments.is_empty()
            && partition.segments.iter().all(|s| s.file_name.is_some());
    let mut swapped = listed.clone();
    let (listed, logs): (&Listing, Vec<File>) = match () {
        () if by_themselves => (&listed, Vec::new()),
        () if complete_swaps(&files, &mut swapped).is_ok() => {
            (&swapped, swapped.all(FileKind::Log).collect())
        }
        () => {
            let lone_swap =
                |file: &File| file.swap && files.segment(File { swap: false, ..*file }).is_none();
            (
                &listed,
                listed
                    .live(FileKind::Log)
                    .chain(listed.all(FileKind::Log).filter(lone_swap))
                    .collect(),
            )
        }
    };

    let listed_mtime = |name: &str, base_offset: i64| {
        let place = partition.segments.binary_search_by_key(&base_offset, |it| it.base_offset);
        Some(&partition.segments[place.ok()?]).filter(|it| it.log_name() == name)?.mtime_ms
    };
    let source = |name: String, base_offset| Source {
        mtime_ms: listed_mtime(&name, base_offset).or_else(|| dir.stat(&name).ok()?.mtime_ms),
        txn_index: listed.file(base_offset, FileKind::TxnIndex).map(|file| file.to_string()),
        path: dir.path_of(&name),
        name,
        base_offset,
    };
    let renamed = |segment: &Segment| {
        let name = segment.log_name();
        let first_offset = || Some(dir.walk(&name).ok()?.header_at(0)?.base_offset);
        let base_offset = Some(segment.base_offset).filter(|base| *base >= 0).or_else(first_offset);
        source(name, base_offset.unwrap_or(0).max(0))
    };
    let others = partition.chosen_segments().map(|(_, segment)| segment);
    let others = others.filter(|segment| by_themselves || segment.file_name.is_some()).map(renamed);
    let mut sources: Vec<Source> =
        logs.into_iter().map(|file| source(file.to_string(), file.offset)).chain(others).collect();
    sources.sort_by_key(|source| source.base_offset);
    Ok(sources)
}

/// The producers before the first segment, which only its snapshot knows.
pub fn producers_before(files: &PartitionFiles<'_>, first: &Source) -> ProducerState {
    let name = FileKind::ProducerSnapshot.name_at(first.base_offset);
    let mut producers = Vec::new();
    let result = files.producer_snapshot(&name, |producer| producers.push(producer));
    let sound =
        matches!(result, Ok(Ok(()))) && producers.iter().all(|p| p.last_offset < first.base_offset);
    producers.into_iter().filter(|_| sound).collect()
}
