//! The files of a partition that cannot be rebuilt from its batches.

use std::path::Path;

use super::Job;
use crate::base::error::{Error, Result};
use crate::format::names::FileKind;
use crate::ingest::audit::metadata::{quorum_state_fault, snapshot_damage, snapshot_names};
use crate::rules::recovery::broker::METADATA_TOPIC_ID;
use crate::source::PartitionFiles;
use crate::source::window::CHUNK;

/// The partition's own topic id; or, if it has lost that, the one that the metadata gives its topic.
pub fn topic_id(job: &Job<'_>) -> Option<String> {
    let partition = job.log.partition;
    let from_metadata =
        || Some(job.broker.metadata.as_ref()?.topics.get(partition.topic.as_ref()?)?.id.clone());
    let fixed = || partition.is_metadata_log().then(|| METADATA_TOPIC_ID.to_owned());
    partition.topic_id.clone().or_else(from_metadata).or_else(fixed)
}

/// Copies the metadata log's snapshots and `quorum-state`, unless they are damaged.
pub fn copy_metadata_files(from: &PartitionFiles<'_>, to: &Path) -> Result<()> {
    let mut names = snapshot_names(from);
    names.retain(|name| !matches!(from.open(name).map(snapshot_damage), Ok(Some(_))));
    let state = FileKind::QuorumState.name();
    if from.read_small(state).is_ok_and(|bytes| quorum_state_fault(&bytes).is_none()) {
        names.push(state.to_owned());
    }
    for name in names {
        let (source, target) = (from.path_of(&name), to.join(&name));
        let mut input = from
            .open(&name)
            .map(|file| std::io::BufReader::with_capacity(CHUNK, file.reader()))
            .map_err(|cause| Error::io("read", &source, cause))?;
        let copied = std::fs::File::create_new(&target)
            .and_then(|mut out| std::io::copy(&mut input, &mut out));
        copied.map_err(|cause| Error::io("write", &target, cause))?;
    }
    Ok(())
}
