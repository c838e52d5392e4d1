//! Formats v0 and v1: messages, and the wrappers that hold compressed sets of them.

use super::{BatchSpec, NewRecord};
use crate::format::batch::{Header, LOG_OVERHEAD, MAGIC_POSITION, NO_TIMESTAMP, attribute};
use crate::format::codec::Codec;

/// The size of an uncompressed message, from the lengths of its parts.
pub fn message_size(magic: u8, key_bytes: Option<usize>, value_bytes: Option<usize>) -> u64 {
    [Some(Header::least_size(magic)), key_bytes, value_bytes]
        .iter()
        .flatten()
        .map(|n| *n as u64)
        .sum()
}

/// The header with only the fields that formats v0 and v1 have.
pub fn narrowed(header: Header) -> Header {
    let timestamp = if header.magic == 0 { NO_TIMESTAMP } else { header.max_timestamp };
    Header {
        base_offset: header.last_offset,
        leader_epoch: -1,
        attributes: header.attributes & (attribute::CODEC | attribute::LOG_APPEND_TIME),
        base_timestamp: timestamp,
        max_timestamp: timestamp,
        producer_id: -1,
        producer_epoch: -1,
        base_sequence: -1,
        record_count: 1,
        ..header
    }
}

/// Appends a record as a message, either standalone or inside a wrapper. Inside a wrapper, it keeps
/// the producer's timestamp, and in v1 has a relative offset.
pub fn put_record(out: &mut Vec<u8>, spec: &BatchSpec, record: &NewRecord<'_>) {
    let wrapped = spec.codec != Codec::None;
    let origin = if wrapped && spec.magic == 1 { spec.base_offset } else { 0 };
    let own = BatchSpec {
        codec: Codec::None,
        last_offset: record.offset.wrapping_sub(origin),
        append_time_ms: spec.append_time_ms.filter(|_| !wrapped),
        ..*spec
    };
    let start = out.len();
    out.resize(start + key_position(spec.magic), 0);
    for field in [record.key, record.value] {
        out.extend(field.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
        out.extend_from_slice(field.unwrap_or_default());
    }
    let message = &mut out[start..];
    seal(message, &own.header(1, (record.timestamp, record.timestamp), message.len()));
}

/// Completes a wrapper whose value is already in place, and returns the checksum.
pub fn seal_wrapper(bytes: &mut [u8], header: &Header) -> u32 {
    let key_at = key_position(header.magic);
    let value_bytes = bytes.len() - Header::least_size(header.magic);
    bytes[key_at..][..4].copy_from_slice(&(-1i32).to_be_bytes());
    bytes[key_at + 4..][..4].copy_from_slice(&(value_bytes as i32).to_be_bytes());
    seal(bytes, header)
}

/// The position of the key's length. In the smallest message, only the value's length follows it.
fn key_position(magic: u8) -> usize {
    Header::least_size(magic) - 8
}

fn seal(bytes: &mut [u8], header: &Header) -> u32 {
    bytes[..8].copy_from_slice(&header.last_offset.to_be_bytes());
    bytes[8..12].copy_from_slice(&((header.size_bytes - LOG_OVERHEAD) as i32).to_be_bytes());
    bytes[MAGIC_POSITION] = header.magic;
    bytes[17] = header.attributes as u8;
    if header.magic == 1 {
        bytes[18..26].copy_from_slice(&header.max_timestamp.to_be_bytes());
    }
    let crc = header.checksum(bytes);
    bytes[12..16].copy_from_slice(&crc.to_be_bytes());
    crc
}
