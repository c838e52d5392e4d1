//! Format v2: record batches.

use super::{NewRecord, RecordHeader};
use crate::format::batch::{HEADER_SIZE, Header, LOG_OVERHEAD};

#[inline]
fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

#[inline]
fn varint_size(number: i64) -> u64 {
    u64::from((zigzag(number) | 1).ilog2() / 7 + 1)
}

#[inline]
/// Appends a zigzag varint.
pub fn put_varint(out: &mut Vec<u8>, number: i64) {
    let mut rest = zigzag(number);
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[inline]
fn field_size(length: Option<usize>) -> u64 {
    length.map_or(1, |length| varint_size(length as i64) + length as u64)
}

#[inline]
fn put_field(out: &mut Vec<u8>, bytes: Option<&[u8]>) {
    put_varint(out, bytes.map_or(-1, |bytes| bytes.len() as i64));
    if let Some(bytes) = bytes {
        out.extend_from_slice(bytes);
    }
}

/// The encoded size of a record's headers, with their count.
#[inline]
pub fn headers_size(headers: &[RecordHeader]) -> u64 {
    let one = |(name, value): &RecordHeader| {
        field_size(Some(name.len())) + field_size(value.as_ref().map(Vec::len))
    };
    varint_size(headers.len() as i64) + headers.iter().map(one).sum::<u64>()
}

/// The encoded size of a record that has its batch's base timestamp, from the lengths of its parts.
pub fn record_size(
    offset_delta: i64,
    key_bytes: Option<usize>,
    value_bytes: Option<usize>,
    headers_size: u64,
) -> u64 {
    let body = body_size((0, offset_delta), key_bytes, value_bytes) + headers_size;
    varint_size(body as i64) + body
}

/// A record's size without its length and its headers. `deltas` are its timestamp's and offset's.
#[inline]
fn body_size(deltas: (i64, i64), key_bytes: Option<usize>, value_bytes: Option<usize>) -> u64 {
    1 + varint_size(deltas.0)
        + varint_size(deltas.1)
        + field_size(key_bytes)
        + field_size(value_bytes)
}

/// Appends one record.
#[inline]
pub fn put_record(
    out: &mut Vec<u8>,
    record: &NewRecord<'_>,
    base_offset: i64,
    base_timestamp: i64,
) {
    let deltas =
        (record.timestamp.wrapping_sub(base_timestamp), record.offset.wrapping_sub(base_offset));
    let body = body_size(deltas, record.key.map(<[u8]>::len), record.value.map(<[u8]>::len));
    put_varint(out, (body + headers_size(record.headers)) as i64);
    out.push(0);
    put_varint(out, deltas.0);
    put_varint(out, deltas.1);
    put_field(out, record.key);
    put_field(out, record.value);
    put_varint(out, record.headers.len() as i64);
    for (name, value) in record.headers {
        put_field(out, Some(name));
        put_field(out, value.as_deref());
    }
}

/// Writes `header` over the start of the whole batch `bytes`, and returns the checksum.
#[inline]
pub fn seal(bytes: &mut [u8], header: &Header) -> u32 {
    let head = &mut bytes[..HEADER_SIZE];
    let last_offset_delta = header.last_offset.wrapping_sub(header.base_offset) as i32;
    head[..8].copy_from_slice(&header.base_offset.to_be_bytes());
    head[8..12].copy_from_slice(&((header.size_bytes - LOG_OVERHEAD) as i32).to_be_bytes());
    head[12..16].copy_from_slice(&header.leader_epoch.to_be_bytes());
    head[16] = header.magic;
    head[21..23].copy_from_slice(&header.attributes.to_be_bytes());
    head[23..27].copy_from_slice(&last_offset_delta.to_be_bytes());
    head[27..35].copy_from_slice(&header.base_timestamp.to_be_bytes());
    head[35..43].copy_from_slice(&header.max_timestamp.to_be_bytes());
    head[43..51].copy_from_slice(&header.producer_id.to_be_bytes());
    head[51..53].copy_from_slice(&header.producer_epoch.to_be_bytes());
    head[53..57].copy_from_slice(&header.base_sequence.to_be_bytes());
    head[57..].copy_from_slice(&header.record_count.to_be_bytes());
    let crc = header.checksum(bytes);
    bytes[17..21].copy_from_slice(&crc.to_be_bytes());
    crc
}
