//! What could not be read, in which file, and at which byte.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::base::text::printable;
use crate::format::damage::{Cause, Damage};
use crate::format::snapshot::SnapshotError;

/// A file, or a part of one, that could not be read.
///
/// ```
/// use klogscan::fixture;
/// use klogscan::read::{ErrorKind, Partition};
///
/// # let temporary = tempfile::tempdir().unwrap();
/// # let out = temporary.path();
/// let damaged = fixture::Partition::new("orders", 0)
///     .scenario("{duration: 1h, traffic: [{every: 1m, value_bytes: 100}]}")
///     .fault("torn-tail")
///     .write(out)?;
///
/// let error = Partition::open(&damaged)?.batches().find_map(Result::err).unwrap();
/// assert_eq!(error.kind(), ErrorKind::Truncated);
/// assert_eq!(error.path(), damaged.join("00000000000000000000.log"));
/// assert!(error.position() > Some(0));
/// # Ok::<(), klogscan::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    kind: ErrorKind,
    path: PathBuf,
    position: Option<u64>,
    message: String,
}

/// The cause of a [`ReadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused to open or read the file.
    Io(io::ErrorKind),
    /// The file is not named as Kafka names it, or the directory holds no segment.
    Unrecognized,
    /// The bytes do not match their checksum.
    Checksum,
    /// The file ends inside a batch or an entry, as after a crash or during a write.
    Truncated,
    /// The bytes do not follow the format.
    Malformed,
    /// The next batch is intact, but its offsets do not belong at this place. It is still returned.
    OutOfOrder,
    /// The batch decompresses to more than 128 MiB.
    TooLarge,
}

impl ReadError {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file or directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The byte of the file at which the damaged batch or entry starts. `None` if the error concerns
    /// the whole file.
    pub fn position(&self) -> Option<u64> {
        self.position
    }

    pub(super) fn new(kind: ErrorKind, path: &Path, message: impl ToString) -> Self {
        Self { kind, path: path.to_owned(), position: None, message: message.to_string() }
    }

    pub(super) fn at(self, position: u64) -> Self {
        Self { position: Some(position), ..self }
    }

    pub(super) fn io(path: &Path, cause: io::Error) -> Self {
        Self::new(ErrorKind::Io(cause.kind()), path, cause)
    }

    pub(super) fn of_damage(path: &Path, damage: &Damage) -> Self {
        let kind = match damage.cause {
            Cause::CrcMismatch { .. } => ErrorKind::Checksum,
            Cause::TornTail => ErrorKind::Truncated,
            Cause::OutOfOrder { .. } | Cause::OffsetOutOfRange => ErrorKind::OutOfOrder,
            Cause::ReadFailed { .. } => ErrorKind::Io(io::ErrorKind::Other),
            Cause::BadLength { .. }
            | Cause::Zeroed { .. }
            | Cause::Garbage
            | Cause::BadRecords { .. } => ErrorKind::Malformed,
            // The command line's message names a flag, which a caller of the library does not have.
            Cause::TooLarge { cap } => {
                let message = format_args!("The batch decompresses to more than {cap} bytes.");
                return Self::new(ErrorKind::TooLarge, path, message).at(damage.position);
            }
        };
        Self::new(kind, path, damage).at(damage.position)
    }

    pub(super) fn of_snapshot(path: &Path, error: &SnapshotError) -> Self {
        let kind = match error {
            SnapshotError::Short(_) => ErrorKind::Truncated,
            SnapshotError::Version(_) => ErrorKind::Malformed,
            SnapshotError::Crc { .. } => ErrorKind::Checksum,
        };
        Self::new(kind, path, error)
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.path.to_string_lossy()))?;
        if let Some(position) = self.position {
            write!(f, ", position {position}")?;
        }
        write!(f, ": {}", printable(&self.message))
    }
}

impl std::error::Error for ReadError {}

impl From<ReadError> for crate::Error {
    fn from(error: ReadError) -> Self {
        match error.kind {
            ErrorKind::Io(kind) => {
                Self::io("read", &error.path, io::Error::new(kind, error.message))
            }
            _ => Self::new(error),
        }
    }
}
