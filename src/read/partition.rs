//! A partition's directory, and its producer snapshots.

use std::path::{Path, PathBuf};

use super::segment::{files_beside, locate};
use super::{Batch, DISK, ErrorKind, ProducerEntry, ReadError, Segment};
use crate::format::names::FileKind;
use crate::source::PartitionFiles;

/// The directory of one replica, such as `orders-0`.
#[derive(Clone, Debug)]
pub struct Partition {
    path: PathBuf,
    segments: Vec<Segment>,
    producer_snapshots: Vec<ProducerSnapshot>,
}

impl Partition {
    /// Lists the directory's segments and producer snapshots. Files that end in `.deleted`,
    /// `.cleaned` or `.swap` are left out; [`Segment::open`] reads those.
    ///
    /// ```
    /// use klogscan::read::{ErrorKind, Partition};
    ///
    /// let partition = Partition::open("testdata/broker-4.4/payments-0")?;
    /// assert_eq!(partition.segments()[1].base_offset(), 49);
    ///
    /// // A log directory is not a partition.
    /// let error = Partition::open("testdata/broker-4.4").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Unrecognized);
    /// # Ok::<(), klogscan::read::ReadError>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        let files = PartitionFiles::at(&DISK, path);
        let list = |kind| {
            let found = files.numbered(kind).map_err(|cause| ReadError::io(path, cause))?;
            Ok(found.into_iter().map(|(offset, file)| (offset, path.join(file.name))))
        };
        let segments: Vec<_> = list(FileKind::Log)?
            .map(|(base_offset, path)| Segment { path: path.into(), base_offset })
            .collect();
        if segments.is_empty() {
            let message = "the directory holds no segment; give a partition, such as orders-0";
            return Err(ReadError::new(ErrorKind::Unrecognized, path, message));
        }
        let producer_snapshots = list(FileKind::ProducerSnapshot)?
            .map(|(offset, path)| ProducerSnapshot { path, offset })
            .collect();
        Ok(Self { path: path.to_owned(), segments, producer_snapshots })
    }

    /// The directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its segments, oldest first. There is at least one, and the last is the active segment.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// Its producer snapshots, oldest first.
    pub fn producer_snapshots(&self) -> &[ProducerSnapshot] {
        &self.producer_snapshots
    }

    /// The [batches](Segment::batches) of all segments. A segment that a broker has deleted since
    /// [`Self::open`] is one error.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch, ReadError>> + Send + use<> {
        self.batches_from(i64::MIN)
    }

    /// Like [`Self::batches`], from the batch that holds `offset` or else the next one.
    ///
    /// ```
    /// # let partition = klogscan::read::Partition::open("testdata/broker-4.4/payments-0")?;
    /// let batch = partition.batches_from(60).next().unwrap()?;
    /// assert!((batch.header().base_offset..=batch.header().last_offset).contains(&60));
    /// # Ok::<(), klogscan::read::ReadError>(())
    /// ```
    pub fn batches_from(
        &self,
        offset: i64,
    ) -> impl Iterator<Item = Result<Batch, ReadError>> + Send + use<> {
        let after = self.segments.partition_point(|segment| segment.base_offset <= offset);
        let segments = self.segments.clone().into_iter().skip(after.saturating_sub(1));
        segments.flat_map(move |segment| segment.batches_from(offset))
    }
}

/// A `.snapshot` file: the state of each idempotent or transactional producer.
///
/// ```
/// # let partition = klogscan::read::Partition::open("testdata/broker-4.4/payments-0")?;
/// let snapshot = partition.producer_snapshots().last().unwrap();
/// for producer in snapshot.producers()? {
///     if let Some(first) = producer.current_txn_first_offset {
///         println!("producer {} has had a transaction open since {first}", producer.producer_id);
///     }
/// }
/// # Ok::<(), klogscan::read::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct ProducerSnapshot {
    path: PathBuf,
    offset: i64,
}

impl ProducerSnapshot {
    /// Opens a `.snapshot` file. Its name must give its offset.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        Ok(Self { offset: locate(path, FileKind::ProducerSnapshot)?, path: path.to_owned() })
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The offset in its name. The snapshot covers the records below this offset.
    pub fn offset(&self) -> i64 {
        self.offset
    }

    /// Reads its entries, and verifies its checksum.
    pub fn producers(&self) -> Result<Vec<ProducerEntry>, ReadError> {
        let ((files, name), mut producers) = (files_beside(&self.path), Vec::new());
        files
            .producer_snapshot(&name, |producer| producers.push(producer))
            .map_err(|cause| ReadError::io(&self.path, cause))?
            .map_err(|error| ReadError::of_snapshot(&self.path, &error))?;
        Ok(producers)
    }
}
