//! A range of a `.log` file that is not a valid batch, and the reason.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text::count;

/// Damage in a `.log` file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Damage {
    pub position: u64,
    /// The bytes skipped. Zero if the batch at `position` was still read.
    pub length: u64,
    pub cause: Cause,
    /// The first and last offset in the damaged batch's header, if that header is plausible.
    pub offsets: Option<(i64, i64)>,
    /// The last offset of the good batch before it.
    pub after_offset: Option<i64>,
    /// The offset in the header of the next good batch, if one follows at once.
    pub next_offset: Option<i64>,
}

/// What is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A complete batch whose bytes do not match its checksum. `computed` equals `stored` if only
    /// the verdict of `kafka-dump-log` is known.
    CrcMismatch { stored: u32, computed: u32 },
    /// The file ends, or turns to zeros, inside a batch.
    TornTail,
    /// A batch that is intact except for its length field.
    BadLength { claimed_bytes: u64 },
    /// A run of zeros where batches should be, as when a page never reached the disk.
    Zeroed { zero_bytes: u64 },
    /// Bytes that are not a batch.
    Garbage,
    /// A good batch whose offsets do not come after `floor - 1`.
    OutOfOrder { floor: i64 },
    /// A good batch whose offsets are too far above the segment's base offset for its indexes.
    OffsetOutOfRange,
    /// A batch with a good checksum, whose records cannot be decoded.
    BadRecords { why: String },
    /// A batch with a valid checksum that was not decompressed, because it exceeds the size limit.
    TooLarge { cap: u64 },
    /// The operating system refused the read.
    ReadFailed { why: String },
}

impl Damage {
    /// The damage of a good batch whose records could not be decoded.
    pub fn in_records(batch: &super::batch::Batch<'_>, error: &super::record::RecordError) -> Self {
        use super::codec::CodecError;
        use super::record::RecordError;
        let cause = match *error {
            RecordError::Codec(CodecError::TooLarge { cap }) => Cause::TooLarge { cap: cap as u64 },
            RecordError::InnerCrc { stored, computed, .. } => {
                Cause::CrcMismatch { stored, computed }
            }
            _ => Cause::BadRecords { why: error.to_string() },
        };
        let offsets = match *error {
            RecordError::InnerCrc { offset, .. } => (offset, offset),
            _ => (batch.header.base_offset, batch.header.last_offset),
        };
        Self::at(batch.position, 0, cause, Some(offsets))
    }

    /// Damage without information about the batches before and after it.
    pub fn at(position: u64, length: u64, cause: Cause, offsets: Option<(i64, i64)>) -> Self {
        Self { position, length, cause, offsets, after_offset: None, next_offset: None }
    }

    /// The first offset that is lost or in doubt.
    pub fn first_offset(&self) -> Option<i64> {
        self.offsets
            .map(|(first, _)| first)
            .or(self.after_offset.map(|last| last.saturating_add(1)))
    }
}

/// Whole sentences, without the file and position.
impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let batch = match self.offsets {
            Some((first, last)) if first < last => format!("batch at offsets {first} to {last}"),
            Some((first, _)) => format!("batch at offset {first}"),
            None => "batch".to_owned(),
        };
        let bytes = count(self.length, "byte");
        match &self.cause {
            Cause::CrcMismatch { stored, computed } if stored == computed => {
                write!(f, "The {batch} does not match its checksum.")
            }
            Cause::CrcMismatch { stored, computed } => {
                write!(
                    f,
                    "The {batch} is corrupt. It has the checksum {stored}, but its bytes give {computed}."
                )
            }
            Cause::TornTail => write!(f, "The last {batch} is cut short; {bytes} are left over."),
            Cause::BadLength { claimed_bytes } => {
                write!(f, "The {batch} takes {bytes}, but its length field says {claimed_bytes}.")
            }
            Cause::Zeroed { zero_bytes } => {
                write!(f, "{bytes} cannot be read: {zero_bytes} of them in a row are zeros.")
            }
            Cause::Garbage => write!(f, "{bytes} are not a batch of any Kafka format."),
            Cause::OutOfOrder { floor } => {
                write!(f, "The {batch} is out of order: offset {floor} or later should come here.")
            }
            Cause::OffsetOutOfRange => {
                write!(f, "The {batch} is too far above the segment's base offset to belong in it.")
            }
            Cause::BadRecords { why } => write!(f, "The {batch} cannot be decoded: {why}."),
            Cause::TooLarge { cap } => write!(
                f,
                "The {batch} was not opened: it is larger than the cap of {cap} bytes, which \
                 --max-decompressed raises."
            ),
            Cause::ReadFailed { why } => write!(f, "{bytes} could not be read: {why}."),
        }?;
        if let (Some(after), 1..) = (self.after_offset, self.length) {
            write!(f, " The last good offset before it is {after}.")?;
        }
        match self.next_offset {
            Some(next) => write!(f, " Reading resumes at offset {next}."),
            None => Ok(()),
        }
    }
}
