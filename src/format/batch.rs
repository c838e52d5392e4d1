//! The unit of a `.log` file: a v2 record batch (KIP-98), or a v0 or v1 message.
//!
//! ```text
//!     v2                              v0 and v1
//!  0  base offset: i64                offset: i64 (of the last message inside, if compressed)
//!  8  length of the rest: i32         length of the rest: i32
//! 12  partition leader epoch: i32     CRC-32 of bytes 16..
//! 16  magic: i8 = 2                   magic: i8 = 0 or 1
//! 17  CRC-32C of bytes 21..           attributes: i8
//! 18                                  timestamp: i64 (v1 only), key, value
//! 21  attributes: i16
//! 23  last offset delta: i32
//! 27  base timestamp: i64 (or the delete horizon)
//! 35  max timestamp: i64
//! 43  producer id: i64, producer epoch: i16, base sequence: i32
//! 57  record count: i32, records
//! ```
//!
//! No checksum covers the offset, the length or the leader epoch.

use crc_fast::{CrcAlgorithm, Digest};

use super::codec::Codec;

/// The size of the offset and length fields, which the length does not include.
pub const LOG_OVERHEAD: usize = 12;
/// Where every format keeps its version.
pub const MAGIC_POSITION: usize = 16;
/// The first byte of a v2 batch that its checksum covers.
pub const V2_CHECKSUMMED_FROM: usize = 21;
/// The size of a v2 batch without records, and so the most that a header needs.
pub const HEADER_SIZE: usize = 61;
/// The timestamp of a record that has none.
pub const NO_TIMESTAMP: i64 = -1;

/// The bits of a batch's attributes.
pub mod attribute {
    /// The codec's id.
    pub const CODEC: u16 = 0x07;
    /// The broker's clock replaced the producer's timestamps.
    pub const LOG_APPEND_TIME: u16 = 0x08;
    /// The batch belongs to a transaction.
    pub const TRANSACTIONAL: u16 = 0x10;
    /// The batch holds a marker, not data.
    pub const CONTROL: u16 = 0x20;
    /// The base timestamp is the time after which the cleaner may drop tombstones and markers.
    pub const DELETE_HORIZON: u16 = 0x40;
}

/// The fixed fields of a batch. Those that a format lacks are -1, as in Kafka.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// For a [wrapper](Self::is_wrapper), this is the last offset. The first offset is in the
    /// compressed data.
    pub base_offset: i64,
    /// The last offset that the batch was written with. Compaction may have removed that record.
    pub last_offset: i64,
    /// The whole batch, with its offset and length.
    pub size_bytes: usize,
    /// The epoch of the leader that appended the batch.
    pub leader_epoch: i32,
    /// The message format: 0, 1 or 2.
    pub magic: u8,
    /// The stored checksum.
    pub crc: u32,
    /// The raw bits behind [`Self::codec`], [`Self::is_control`] and the like.
    pub attributes: u16,
    /// The first record's timestamp, or the [delete horizon](Self::delete_horizon_ms).
    pub base_timestamp: i64,
    /// The largest timestamp, in milliseconds since 1970.
    pub max_timestamp: i64,
    /// -1 unless the producer is idempotent or transactional.
    pub producer_id: i64,
    /// The epoch of that producer id.
    pub producer_epoch: i16,
    /// The producer's sequence number for the first record.
    pub base_sequence: i32,
    /// 1 for any v0 or v1 message, even a wrapper of many.
    pub record_count: i32,
}

impl Header {
    /// Reads the header at the start of `bytes`. `None` if there are too few bytes, or if the magic
    /// or the length is impossible. This runs once per batch, so the fields are loaded directly
    /// from their fixed positions.
    #[inline(always)]
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        match *bytes.get(MAGIC_POSITION)? {
            2 => Self::parse_v2(bytes.first_chunk()?),
            magic @ (0 | 1) => Self::parse_legacy(bytes.get(..Self::least_size(magic))?, magic),
            _ => None,
        }
    }

    /// The size of the smallest batch of a format.
    pub(crate) const fn least_size(magic: u8) -> usize {
        match magic {
            0 => 26,
            1 => 34,
            _ => HEADER_SIZE,
        }
    }

    #[inline(always)]
    pub(super) fn parse_v2(bytes: &[u8; HEADER_SIZE]) -> Option<Self> {
        let base_offset = i64::from_be_bytes(field(bytes, 0));
        Some(Self {
            base_offset,
            last_offset: base_offset.wrapping_add(i32::from_be_bytes(field(bytes, 23)).into()),
            size_bytes: claimed_size(bytes).filter(|size| *size >= HEADER_SIZE)?,
            leader_epoch: i32::from_be_bytes(field(bytes, 12)),
            magic: 2,
            crc: u32::from_be_bytes(field(bytes, 17)),
            attributes: u16::from_be_bytes(field(bytes, 21)),
            base_timestamp: i64::from_be_bytes(field(bytes, 27)),
            max_timestamp: i64::from_be_bytes(field(bytes, 35)),
            producer_id: i64::from_be_bytes(field(bytes, 43)),
            producer_epoch: i16::from_be_bytes(field(bytes, 51)),
            base_sequence: i32::from_be_bytes(field(bytes, 53)),
            record_count: i32::from_be_bytes(field(bytes, 57)),
        })
    }

    fn parse_legacy(bytes: &[u8], magic: u8) -> Option<Self> {
        let offset = i64::from_be_bytes(field(bytes, 0));
        let (timestamp, known_bits) = match magic {
            0 => (NO_TIMESTAMP, attribute::CODEC),
            _ => (
                i64::from_be_bytes(field(bytes, 18)),
                attribute::CODEC | attribute::LOG_APPEND_TIME,
            ),
        };
        Some(Self {
            base_offset: offset,
            last_offset: offset,
            size_bytes: claimed_size(bytes).filter(|size| *size >= bytes.len())?,
            leader_epoch: -1,
            magic,
            crc: u32::from_be_bytes(field(bytes, 12)),
            attributes: u16::from(bytes[17]) & known_bits,
            base_timestamp: timestamp,
            max_timestamp: timestamp,
            producer_id: -1,
            producer_epoch: -1,
            base_sequence: -1,
            record_count: 1,
        })
    }

    /// `None` for an id that Kafka has not assigned.
    #[inline]
    pub fn codec(&self) -> Option<Codec> {
        Codec::from_id(self.attributes & attribute::CODEC)
    }

    /// A compressed v0 or v1 message, whose value is a set of messages.
    #[inline]
    pub fn is_wrapper(&self) -> bool {
        self.magic < 2 && self.attributes & attribute::CODEC != 0
    }

    /// Whether `max_timestamp` is the broker's time, and stands for every record's.
    #[inline]
    pub fn is_log_append_time(&self) -> bool {
        self.attributes & attribute::LOG_APPEND_TIME != 0
    }

    /// Whether the batch belongs to a transaction.
    #[inline]
    pub fn is_transactional(&self) -> bool {
        self.attributes & attribute::TRANSACTIONAL != 0
    }

    /// Whether the batch holds a marker, not data.
    #[inline]
    pub fn is_control(&self) -> bool {
        self.attributes & attribute::CONTROL != 0
    }

    /// The time from which the cleaner may drop this batch's tombstones or marker.
    #[inline]
    pub fn delete_horizon_ms(&self) -> Option<i64> {
        (self.attributes & attribute::DELETE_HORIZON != 0).then_some(self.base_timestamp)
    }

    /// The first record's timestamp where the header has it, and otherwise the largest.
    #[inline]
    pub fn first_timestamp(&self) -> i64 {
        let replaced = attribute::LOG_APPEND_TIME | attribute::DELETE_HORIZON;
        if self.attributes & replaced != 0 || self.base_timestamp < 0 {
            self.max_timestamp
        } else {
            self.base_timestamp
        }
    }

    /// The producer's sequence number for the record at `offset`. Sequences wrap at 2^31.
    pub fn sequence_at(&self, offset: i64) -> i32 {
        if self.base_sequence == -1 {
            return -1;
        }
        self.base_sequence.wrapping_add(offset.wrapping_sub(self.base_offset) as i32) & i32::MAX
    }

    /// The first byte of the batch that its checksum covers.
    #[inline]
    pub(crate) fn checksummed_from(&self) -> usize {
        if self.magic == 2 { V2_CHECKSUMMED_FROM } else { MAGIC_POSITION }
    }

    /// The checksum that the whole batch `bytes` should carry.
    #[inline(always)]
    pub(crate) fn checksum(&self, bytes: &[u8]) -> u32 {
        let covered = &bytes[self.checksummed_from()..];
        if self.magic == 2 { castagnoli(covered) } else { crc_fast::crc32_iso_hdlc(covered) }
    }

    /// The same checksum, for a batch that is read in pieces.
    pub(crate) fn digest(&self) -> Digest {
        Digest::new(if self.magic == 2 {
            CrcAlgorithm::Crc32Iscsi
        } else {
            CrcAlgorithm::Crc32IsoHdlc
        })
    }
}

/// The size that the length field at the start of `bytes` gives to its batch, unless negative.
#[inline(always)]
pub fn claimed_size(bytes: &[u8]) -> Option<usize> {
    let length = i32::from_be_bytes(*bytes.get(8..)?.first_chunk()?);
    Some(usize::try_from(length).ok()? + LOG_OVERHEAD)
}

#[inline(always)]
fn field<const N: usize>(bytes: &[u8], position: usize) -> [u8; N] {
    *bytes[position..].first_chunk().expect("the caller has checked the header's length")
}

/// A whole batch, borrowed from the bytes that it was read from.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'data> {
    pub header: Header,
    /// Where it starts in its file.
    pub position: u64,
    /// All of it, from the offset on.
    pub bytes: &'data [u8],
}

impl<'data> Batch<'data> {
    /// Parses the batch at the start of `bytes`, without checking its CRC.
    #[inline(always)]
    pub fn parse(bytes: &'data [u8], position: u64) -> Option<Self> {
        let header = Header::parse(bytes)?;
        Some(Self { header, position, bytes: bytes.get(..header.size_bytes)? })
    }
}

/// CRC-32C, using the crate that is faster for this length on this processor. Without AVX-512,
/// `crc-fast` takes 50% longer than `crc32c` on a 1 KiB batch, because it derives its constants on
/// every call. A scan would then be slower than `cat`.
#[inline(always)]
pub(super) fn castagnoli(bytes: &[u8]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if bytes.len() > 256 && !is_x86_feature_detected!("avx512vl") {
        return crc32c::crc32c(bytes);
    }
    crc_fast::crc32_iscsi(bytes)
}
