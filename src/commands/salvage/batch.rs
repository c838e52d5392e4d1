//! A batch that waits for the next one, and what can be put right in it.
//!
//! No checksum covers a batch's offset, length, leader epoch or magic. A length or magic is restored
//! only if the checksum then holds, and an offset or epoch only if both neighbours agree on it.

use crate::format::batch::{Batch, HEADER_SIZE, Header, LOG_OVERHEAD, MAGIC_POSITION};
use crate::format::codec::CodecError;
use crate::format::record::{Decoder, RecordError, TxnMarker};

/// A good batch with its own copy of its bytes.
#[derive(Debug)]
pub struct Held {
    header: Header,
    pub position: u64,
    bytes: Vec<u8>,
    /// Inside a v0 or v1 wrapper, these two are known only by opening it.
    pub first_offset: i64,
    pub records: u64,
}

/// Where a batch goes, given its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Keep,
    /// Its offset is wrong, and it fills the hole at the expected offset exactly.
    Renumber,
    Drop(&'static str),
}

/// The offsets around a batch.
#[derive(Clone, Copy, Debug)]
pub struct Neighbours {
    /// The offset after the last one kept.
    pub floor: i64,
    /// That, or the segment's base offset if the batch is its first.
    pub expected: i64,
    /// Where the next batch or segment begins.
    pub next: Option<i64>,
    /// Where a snapshot says that the log ends, for its last batch.
    pub log_end: Option<i64>,
    pub base_offset: i64,
}

impl Held {
    /// Copies a batch into `buffer`, or says why no consumer or broker could use it.
    pub fn new(
        batch: &Batch<'_>,
        decoder: &mut Decoder,
        mut buffer: Vec<u8>,
    ) -> Result<Self, String> {
        let header = batch.header;
        let (mut first_offset, mut records) =
            (header.base_offset, header.record_count.max(0) as u64);
        if header.is_wrapper() {
            match inner_offsets(batch, decoder) {
                Ok(inner) => (first_offset, records) = inner,
                Err(RecordError::Codec(CodecError::TooLarge { .. })) => {}
                Err(error) => return Err(format!("A compressed message cannot be used: {error}.")),
            }
        }
        let is_marker = header.is_control() && header.producer_id >= 0 && records > 0;
        if is_marker && TxnMarker::of(batch, decoder).is_none() {
            return Err("A producer's control batch holds no transaction marker.".into());
        }
        batch.bytes.clone_into(&mut buffer);
        Ok(Self { header, position: batch.position, bytes: buffer, first_offset, records })
    }

    /// The batch as it is now.
    pub fn batch(&self) -> Batch<'_> {
        Batch { header: self.header, position: self.position, bytes: &self.bytes }
    }

    /// Gives up its buffer, for the next batch.
    pub fn into_buffer(self) -> Vec<u8> {
        self.bytes
    }

    /// Decides whether its offsets can be believed.
    pub fn place(&self, around: Neighbours) -> Placement {
        let (first, last) = (self.first_offset, self.header.last_offset);
        let span = last
            .checked_sub(first)
            .filter(|delta| (0..i32::MAX.into()).contains(delta) && last < i64::MAX);
        let Some(end_if_expected) = span.and_then(|delta| around.expected.checked_add(delta + 1))
        else {
            return Placement::Drop("has an impossible offset");
        };
        let fills_hole = around.next.or(around.log_end) == Some(end_if_expected);
        let jumps = |next: i64| first > around.expected && last >= next && next >= end_if_expected;
        let out_of_range = last.saturating_sub(around.base_offset) > i32::MAX.into();
        match around.next {
            _ if first != around.expected && fills_hole && !self.header.is_wrapper() => {
                Placement::Renumber
            }
            _ if first < around.floor => Placement::Drop("repeats offsets that come before it"),
            Some(next) if jumps(next) => {
                Placement::Drop("lies beyond the offsets that come after it")
            }
            None if out_of_range && first > around.expected => {
                Placement::Drop("is too far above the one before")
            }
            _ => Placement::Keep,
        }
    }

    /// Moves it to another first offset.
    pub fn renumber(&mut self, first_offset: i64) {
        self.header.last_offset = first_offset + (self.header.last_offset - self.first_offset);
        (self.header.base_offset, self.first_offset) = (first_offset, first_offset);
        self.bytes[..8].copy_from_slice(&first_offset.to_be_bytes());
    }

    /// Gives a v2 batch another leader epoch.
    pub fn set_leader_epoch(&mut self, epoch: i32) {
        self.header.leader_epoch = epoch;
        self.bytes[LOG_OVERHEAD..MAGIC_POSITION].copy_from_slice(&epoch.to_be_bytes());
    }
}

/// The first offset in a wrapper, and the number of its messages.
fn inner_offsets(batch: &Batch<'_>, decoder: &mut Decoder) -> Result<(i64, u64), RecordError> {
    let (mut first, mut count) = (None, 0);
    for record in decoder.records(batch)? {
        first.get_or_insert(record?.offset);
        count += 1;
    }
    Ok((first.ok_or(RecordError::Malformed(0))?, count))
}

/// Makes damaged `bytes` one good batch, if only its length or its v2 magic is wrong.
pub fn reframe(bytes: &mut [u8], position: u64) -> Option<Batch<'_>> {
    let length = i32::try_from(bytes.len().checked_sub(LOG_OVERHEAD)?).ok()?;
    bytes.get_mut(8..LOG_OVERHEAD)?.copy_from_slice(&length.to_be_bytes());
    let is_good = |bytes: &[u8]| {
        Header::parse(bytes).is_some_and(|header| header.checksum(bytes) == header.crc)
    };
    if !is_good(bytes) && bytes.len() >= HEADER_SIZE {
        bytes[MAGIC_POSITION] = 2;
    }
    Batch::parse(bytes, position).filter(|batch| is_good(batch.bytes))
}
