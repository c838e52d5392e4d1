//! A partition directory on disk, as the rules of a load want to read it.

use std::io;

use super::Audit;
use crate::format::names::FileKind;
use crate::format::snapshot::ProducerEntry;
use crate::model::{Partition, Segment};
use crate::rules::recovery::{Directory, File, OpenTxn, Proof};
use crate::source::window::Window;
use crate::source::{DiskFile, PartitionFiles};

/// An index is searched, not read through.
const INDEX_READ_AHEAD: usize = 512;
/// Most reads of a log are of its tail, or stop at a batch near their start.
const LOG_READ_AHEAD: usize = 64 << 10;

/// The files of one partition.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub files: &'a PartitionFiles<'a>,
    pub partition: &'a Partition,
    /// What is already known of them, and so need not be read again.
    pub audit: Option<&'a Audit>,
}

/// The transaction that a snapshot's entry has open.
pub fn open_txn(producer: &ProducerEntry) -> Option<OpenTxn> {
    let first_offset = producer.current_txn_first_offset?;
    Some(OpenTxn { producer_id: producer.producer_id, first_offset })
}

impl<'a> Files<'a> {
    /// The model's segment that `file` belongs to.
    pub fn segment(&self, file: File) -> Option<&'a Segment> {
        let segments = &self.partition.segments;
        let from = segments.partition_point(|segment| segment.base_offset < file.offset);
        let same = segments[from..].iter().take_while(|segment| segment.base_offset == file.offset);
        same.filter(|_| !file.swap).find(|segment| segment.file_name.is_none())
    }
}

impl<'a> Directory for Files<'a> {
    type Reader = Window<DiskFile<'a>>;

    fn size(&self, file: File) -> io::Result<u64> {
        let listed = self.segment(file).and_then(|segment| match file.kind {
            FileKind::Log => Some(segment.size_bytes),
            FileKind::OffsetIndex => Some(segment.offset_index?.size_bytes),
            FileKind::TimeIndex => Some(segment.time_index?.size_bytes),
            _ => None,
        });
        listed.map_or_else(|| Ok(self.files.stat(&file.to_string())?.size_bytes), Ok)
    }

    fn open(&self, file: File, size_bytes: u64) -> io::Result<Self::Reader> {
        let searched = file.kind == FileKind::OffsetIndex;
        let window = Window::new(self.files.open(&file.to_string())?, size_bytes);
        Ok(window.with_read_ahead(if searched { INDEX_READ_AHEAD } else { LOG_READ_AHEAD }))
    }

    fn open_transactions(&self, snapshot: File) -> io::Result<Option<Vec<OpenTxn>>> {
        let known = self.audit.filter(|_| !snapshot.swap);
        if let Some(known) = known.and_then(|audit| audit.snapshots.get(&snapshot.offset)) {
            return Ok(known.clone());
        }
        let mut open = Vec::new();
        let note = |producer| open.extend(open_txn(&producer));
        Ok(self.files.producer_snapshot(&snapshot.to_string(), note)?.ok().map(|()| open))
    }

    fn proof(&self, base_offset: i64) -> Option<Proof> {
        self.audit?.proofs.get(&base_offset).copied()
    }
}
