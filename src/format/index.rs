//! The three index files of a segment: arrays of fixed-size, big-endian entries.
//!
//! ```text
//! .index      relative offset: i32, position: i32
//! .timeindex  timestamp: i64, relative offset: i32
//! .txnindex   version: i16, producer id: i64, first offset: i64, last offset: i64,
//!             last stable offset: i64
//! ```
//!
//! Offsets are stored relative to the segment's base offset, except in `.txnindex`. While a broker
//! runs, the active segment's `.index` and `.timeindex` are padded with zeros.

use nom::Parser;
use nom::number::complete::{be_i16, be_i32, be_i64, be_u32};
use serde::{Deserialize, Serialize};

use super::Parsed;

/// An entry of an index file.
pub trait Entry: Copy {
    /// Its length in bytes.
    const SIZE: usize;

    /// Reads the entry at the start of `bytes`, if they are long enough.
    fn parse(bytes: &[u8], base_offset: i64) -> Option<Self>;

    /// Appends the entry to `out`.
    fn encode(&self, base_offset: i64, out: &mut Vec<u8>);
}

/// The batch that holds `offset` starts at or after byte `position`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OffsetEntry {
    /// The absolute offset.
    pub offset: i64,
    /// A byte of the `.log` file at which a batch starts.
    pub position: u64,
}

/// No record up to `offset` is later than `timestamp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeEntry {
    /// In milliseconds since 1970.
    pub timestamp: i64,
    /// The absolute offset.
    pub offset: i64,
}

/// A transaction that was aborted by the marker at `last_offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct AbortedTxn {
    /// The entry's format, which is 0.
    pub version: i16,
    /// The producer whose transaction was aborted.
    pub producer_id: i64,
    /// The transaction's first offset in this partition.
    pub first_offset: i64,
    /// The offset of the abort marker.
    pub last_offset: i64,
    /// The partition's last stable offset after the abort.
    pub last_stable_offset: i64,
}

impl Entry for OffsetEntry {
    const SIZE: usize = 8;

    fn parse(bytes: &[u8], base_offset: i64) -> Option<Self> {
        let parsed: Parsed<_> = (be_i32, be_u32).parse(bytes);
        let (_, (relative, position)) = parsed.ok()?;
        Some(Self { offset: base_offset.wrapping_add(relative.into()), position: position.into() })
    }

    fn encode(&self, base_offset: i64, out: &mut Vec<u8>) {
        out.extend((self.offset.wrapping_sub(base_offset) as i32).to_be_bytes());
        out.extend((self.position as u32).to_be_bytes());
    }
}

impl Entry for TimeEntry {
    const SIZE: usize = 12;

    fn parse(bytes: &[u8], base_offset: i64) -> Option<Self> {
        let parsed: Parsed<_> = (be_i64, be_i32).parse(bytes);
        let (_, (timestamp, relative)) = parsed.ok()?;
        Some(Self { timestamp, offset: base_offset.wrapping_add(relative.into()) })
    }

    fn encode(&self, base_offset: i64, out: &mut Vec<u8>) {
        out.extend(self.timestamp.to_be_bytes());
        out.extend((self.offset.wrapping_sub(base_offset) as i32).to_be_bytes());
    }
}

impl Entry for AbortedTxn {
    const SIZE: usize = 34;

    fn parse(bytes: &[u8], _base_offset: i64) -> Option<Self> {
        let parsed: Parsed<_> = (be_i16, be_i64, be_i64, be_i64, be_i64).parse(bytes);
        let (_, (version, producer_id, first_offset, last_offset, last_stable_offset)) =
            parsed.ok()?;
        Some(Self { version, producer_id, first_offset, last_offset, last_stable_offset })
    }

    fn encode(&self, _base_offset: i64, out: &mut Vec<u8>) {
        out.extend(self.version.to_be_bytes());
        for field in
            [self.producer_id, self.first_offset, self.last_offset, self.last_stable_offset]
        {
            out.extend(field.to_be_bytes());
        }
    }
}

/// Whether the bytes of a slot are padding. A real entry is all zeros only for a first record with
/// timestamp 0, which no reader can distinguish from padding.
pub fn is_padding(slot: &[u8]) -> bool {
    slot.iter().all(|byte| *byte == 0)
}
