//! The batches of one stream.

use super::scenario::Stream;

/// The size of a stream's batch whose first record is the stream's `first`th.
pub fn batch_bytes(stream: &Stream, first: u64) -> u64 {
    let varint = |n: u64| u64::from((64 - (n << 1 | 1).leading_zeros()).div_ceil(7));
    let field = |bytes: u64| varint(bytes) + bytes;
    let record = |index: u64| {
        let number = (first + index) % stream.keys.unwrap_or(u64::MAX);
        let key = stream.key_bytes.map(|least| least.max(number.max(1).ilog10() + 1));
        let key = key.map_or(1, |bytes| field(bytes.into()));
        field(3 + varint(index) + key + field(stream.value_bytes.into()))
    };
    61 + (0..stream.records.into()).map(record).sum::<u64>()
}
