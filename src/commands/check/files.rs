//! A partition directory on disk, as the rules of a load want to read it.

use std::path::Path;
use std::{fs, io};

use super::audit::Audit;
use crate::format::names::FileKind;
use crate::format::snapshot::{self, ProducerEntry, SnapshotError};
use crate::model::{Partition, Segment};
use crate::rules::recovery::{Directory, File, Listing, OpenTxn, Proof};
use crate::source::archive::real_path;
use crate::source::window::Window;
use crate::source::{Disk, DiskFile};

/// An index is searched, not read through.
const INDEX_READ_AHEAD: usize = 512;
/// Most reads of a log are of its tail, or stop at a batch near their start.
const LOG_READ_AHEAD: usize = 64 << 10;

/// The files of one partition.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub disk: &'a Disk,
    pub partition: &'a Partition,
    /// What is already known of them, and so need not be read again.
    pub audit: Option<&'a Audit>,
}

/// The names of a directory's files. The model has their sizes, so none is asked for here.
pub fn listing(dir: &Path) -> io::Result<Listing> {
    let is_file = |entry: &fs::DirEntry| {
        entry
            .file_type()
            .is_ok_and(|kind| kind.is_file() || kind.is_symlink() && entry.path().is_file())
    };
    let entries = fs::read_dir(real_path(dir))?.map_while(Result::ok).filter(is_file);
    Ok(Listing::new(entries.map(|entry| entry.file_name().to_string_lossy().into_owned())))
}

/// Gives `each` the producers in a snapshot file: see [`snapshot::read`].
pub fn read_snapshot(
    disk: &Disk,
    path: &Path,
    each: impl FnMut(ProducerEntry),
) -> io::Result<Result<(), SnapshotError>> {
    let file = disk.open(path)?;
    let length = file.length()?;
    snapshot::read(&mut Window::new(file, length), each)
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

    /// Where a file is.
    pub fn path(&self, file: File) -> std::path::PathBuf {
        Path::new(&self.partition.path).join(file.to_string())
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
        listed.map_or_else(|| Ok(fs::metadata(real_path(&self.path(file)))?.len()), Ok)
    }

    fn open(&self, file: File, size_bytes: u64) -> io::Result<Self::Reader> {
        let searched = file.kind == FileKind::OffsetIndex;
        let window = Window::new(self.disk.open(&self.path(file))?, size_bytes);
        Ok(window.with_read_ahead(if searched { INDEX_READ_AHEAD } else { LOG_READ_AHEAD }))
    }

    fn open_transactions(&self, snapshot: File) -> io::Result<Option<Vec<OpenTxn>>> {
        let known = self.audit.filter(|_| !snapshot.swap);
        if let Some(known) = known.and_then(|audit| audit.snapshots.get(&snapshot.offset)) {
            return Ok(known.clone());
        }
        let mut open = Vec::new();
        let note = |producer| open.extend(open_txn(&producer));
        Ok(read_snapshot(self.disk, &self.path(snapshot), note)?.ok().map(|()| open))
    }

    fn proof(&self, base_offset: i64) -> Option<Proof> {
        self.audit?.proofs.get(&base_offset).copied()
    }
}
