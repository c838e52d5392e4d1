//! The files that lie beside the partitions of a log directory.

use std::path::Path;

use super::files::write_file;
use super::report::{Report, WrittenPartition};
use crate::base::error::Result;
use crate::format::checkpoint::{OffsetLine, encode_offsets};
use crate::format::names::FileKind;

/// Writes them into `dir`. `node` is a cluster id and a node id.
pub fn write(dir: &Path, report: &Report, node: Option<&(String, i32)>) -> Result<()> {
    let end_ms = report.partitions.iter().map(|partition| partition.end_ms).max().unwrap_or(0);
    let file = |kind: FileKind, text: &str| write_file(dir.join(kind.name()), text, end_ms);
    let checkpoint = |kind, offset: fn(&WrittenPartition) -> Option<i64>| {
        let line = |written: &WrittenPartition| {
            let (topic, partition) = (written.topic.clone(), written.partition);
            Some(OffsetLine { topic, partition, offset: offset(written)? })
        };
        file(kind, &encode_offsets(&report.partitions.iter().filter_map(line).collect::<Vec<_>>()))
    };
    checkpoint(FileKind::HighWatermarks, |partition| Some(partition.log_end_offset))?;
    checkpoint(FileKind::RecoveryPoints, recovery_point)?;
    checkpoint(FileKind::LogStartOffsets, start_inside_a_segment)?;
    // No cleaner has run.
    file(FileKind::CleanerOffsets, "")?;
    if let Some((cluster_id, node_id)) = node {
        file(
            FileKind::MetaProperties,
            &format!("version=1\ncluster.id={cluster_id}\nnode.id={node_id}\n"),
        )?;
    }
    if report.running {
        file(FileKind::Lock, "")
    } else {
        file(FileKind::CleanShutdown, r#"{"version":0,"brokerEpoch":-1}"#)
    }
}

/// A broker flushes a segment when it rolls, and everything when it shuts down.
fn recovery_point(partition: &WrittenPartition) -> Option<i64> {
    let active = partition.segments.last()?;
    Some(if partition.running { active.base_offset } else { partition.log_end_offset })
}

/// A broker records only a log start that the first segment's name does not give.
fn start_inside_a_segment(partition: &WrittenPartition) -> Option<i64> {
    let first = partition.segments.first()?;
    Some(partition.log_start_offset).filter(|offset| *offset > first.base_offset)
}
