//! One `.log` file and its three indexes.

use std::path::Path;
use std::sync::Arc;
use std::{io, iter};

use super::{AbortedTxn, Batch, DISK, ErrorKind, OffsetEntry, ReadError, TimeEntry};
use crate::format::index::is_padding;
use crate::format::names::{FileKind, FileName};
use crate::format::walker::Event;
use crate::source::PartitionFiles;
use crate::source::index_file::IndexEntry;

/// One `.log` file, and the indexes beside it.
#[derive(Clone, Debug)]
pub struct Segment {
    pub(super) path: Arc<Path>,
    pub(super) base_offset: i64,
}

impl Segment {
    /// Opens a `.log` file. Its name must give its base offset, and may end in `.deleted`,
    /// `.cleaned` or `.swap`.
    ///
    /// ```
    /// use klogscan::read::Segment;
    ///
    /// let segment = Segment::open("testdata/broker-4.4/payments-0/00000000000000000049.log")?;
    /// let first = segment.batches().next().unwrap()?;
    /// assert_eq!((segment.base_offset(), first.header().base_offset), (49, 49));
    /// # Ok::<(), klogscan::read::ReadError>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        Ok(Self { base_offset: locate(path, FileKind::Log)?, path: path.into() })
    }

    /// The `.log` file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The offset in its name. Compaction can leave its first record with a higher offset.
    pub fn base_offset(&self) -> i64 {
        self.base_offset
    }

    /// Its batches, up to the file's length at this call. Each damaged range is one error, and the
    /// next good batch follows it. The zeros of a preallocated segment are not an error.
    pub fn batches(&self) -> impl Iterator<Item = Result<Batch, ReadError>> + Send + use<> {
        self.batches_from(i64::MIN)
    }

    /// Like [`Self::batches`], from the batch that holds `offset` or else the next one. The offset
    /// index is used only where the log confirms it.
    pub fn batches_from(
        &self,
        offset: i64,
    ) -> impl Iterator<Item = Result<Batch, ReadError>> + Send + use<> {
        let (path, (files, name)) = (self.path.clone(), files_beside(&self.path));
        let (mut walker, failure) = match files.walk(&name) {
            Ok(walker) => (Some(walker), None),
            Err(cause) => (None, Some(Err(ReadError::io(&path, cause)))),
        };
        if let Some(walker) = walker.as_mut().filter(|_| offset > self.base_offset)
            && let Some(start) = files.seek(&name, |entry| entry.offset <= offset)
        {
            walker.seek(start.position, None);
        }
        let mut has_begun = false;
        failure.into_iter().chain(iter::from_fn(move || {
            loop {
                match walker.as_mut()?.next_event()? {
                    Event::Batch(batch) if has_begun || batch.header.last_offset >= offset => {
                        has_begun = true;
                        return Some(Ok(Batch::new(path.clone(), &batch)));
                    }
                    Event::Damage(damage)
                        if has_begun || damage.next_offset.is_none_or(|next| next > offset) =>
                    {
                        return Some(Err(ReadError::of_damage(&path, &damage)));
                    }
                    _ => {}
                }
            }
        }))
    }

    /// The entries of its `.index`, without the zeros that pad an active segment's. They are not
    /// checked against the log.
    ///
    /// ```
    /// # let partition = klogscan::read::Partition::open("testdata/broker-4.4/payments-0")?;
    /// # let segment = &partition.segments()[0];
    /// for entry in segment.offset_index()? {
    ///     println!("offset {} is at or after byte {}", entry.offset, entry.position);
    /// }
    /// # Ok::<(), klogscan::read::ReadError>(())
    /// ```
    pub fn offset_index(&self) -> Result<Vec<OffsetEntry>, ReadError> {
        self.index()
    }

    /// The entries of its `.timeindex`, in the same way.
    ///
    /// ```
    /// # let partition = klogscan::read::Partition::open("testdata/broker-4.4/payments-0")?;
    /// # let segment = &partition.segments()[0];
    /// // Kafka's time retention goes by the last entry of a closed segment.
    /// let largest_timestamp = segment.time_index()?.last().map(|entry| entry.timestamp);
    /// assert!(largest_timestamp.is_some());
    /// # Ok::<(), klogscan::read::ReadError>(())
    /// ```
    pub fn time_index(&self) -> Result<Vec<TimeEntry>, ReadError> {
        self.index()
    }

    /// The entries of its `.txnindex`. A segment without an abort marker has no such file.
    ///
    /// ```
    /// # let partition = klogscan::read::Partition::open("testdata/broker-4.4/payments-0")?;
    /// # let segment = &partition.segments()[0];
    /// for aborted in segment.aborted_transactions()? {
    ///     println!("{} to {}", aborted.first_offset, aborted.last_offset);
    /// }
    /// # Ok::<(), klogscan::read::ReadError>(())
    /// ```
    pub fn aborted_transactions(&self) -> Result<Vec<AbortedTxn>, ReadError> {
        match self.index() {
            Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::NotFound) => Ok(Vec::new()),
            result => result,
        }
    }

    fn index<E: IndexEntry>(&self) -> Result<Vec<E>, ReadError> {
        let (files, log_name) = files_beside(&self.path);
        // A broker renames a segment's indexes with it, as in `.index.deleted`.
        let stage = log_name.split_once(".log").map_or("", |(_, stage)| stage);
        let name = E::KIND.name_at(self.base_offset) + stage;
        let path = files.path_of(&name);
        let bytes = files.read_small(&name).map_err(|cause| ReadError::io(&path, cause))?;
        let mut slots = bytes.chunks_exact(E::SIZE);
        if !slots.remainder().is_empty() {
            let error = ReadError::new(ErrorKind::Truncated, &path, "The last entry is cut short.");
            return Err(error.at((bytes.len() - slots.remainder().len()) as u64));
        }
        let used = slots.rposition(|slot| !is_padding(slot)).map_or(0, |last| last + 1);
        let entries = bytes.chunks_exact(E::SIZE).take(used);
        Ok(entries.filter_map(|slot| E::parse(slot, self.base_offset)).collect())
    }
}

/// The directory of a file, and the file's name in it.
pub(super) fn files_beside(file: &Path) -> (PartitionFiles<'static>, String) {
    let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    (PartitionFiles::at(&DISK, file.parent().unwrap_or(file)), name)
}

/// Checks that `path` exists and is named as a file of this kind. Returns the offset in its name.
pub(super) fn locate(path: &Path, kind: FileKind) -> Result<i64, ReadError> {
    let (files, name) = files_beside(path);
    files.stat(&name).map_err(|cause| ReadError::io(path, cause))?;
    FileName::parse(&name).filter(|name| name.kind == kind).and_then(|it| it.offset).ok_or_else(
        || {
            let message = format!("the name is not of the form {}", kind.name_at(0));
            ReadError::new(ErrorKind::Unrecognized, path, message)
        },
    )
}
