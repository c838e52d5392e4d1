//! The size of a stream's uncompressed batches, found without building them.

use super::scenario::Stream;
use crate::format::batch::HEADER_SIZE;
use crate::format::encode::{headers_size, message_size, record_size};

/// Sizes one stream's batches. Sizes change only where keys gain a digit or a tombstone occurs, so
/// the previous size is usually still right.
#[derive(Debug, Default)]
pub struct Sizer {
    size_bytes: u64,
    /// The cached size is valid for any batch that ends before this record.
    holds_until: u64,
}

impl Sizer {
    /// The size of the batch that begins with the stream's `first`th record. `first` never falls.
    #[inline]
    pub fn size_bytes(&mut self, stream: &Stream, first: u64) -> u64 {
        if first.saturating_add(stream.records.into()) > self.holds_until {
            self.size_bytes = measure(stream, first);
            self.holds_until = first.saturating_add(shape(stream, first).alike);
        }
        self.size_bytes
    }
}

/// Sums the records in runs of equal size.
fn measure(stream: &Stream, first: u64) -> u64 {
    let records = u64::from(stream.records);
    let headers = headers_size(&stream.headers);
    let mut total = if stream.magic == 2 { HEADER_SIZE as u64 } else { 0 };
    let mut index = 0;
    while index < records {
        let Shape { key_bytes, value_bytes, alike } = shape(stream, first.saturating_add(index));
        // An offset delta grows a byte only at a power of two.
        let run = alike.min((index + 1).next_power_of_two().min(records) - index);
        let each = match stream.magic {
            2 => record_size(index as i64, key_bytes, value_bytes, headers),
            magic => message_size(magic, key_bytes, value_bytes),
        };
        total = total.saturating_add(each.saturating_mul(run));
        index += run;
    }
    total
}

/// The lengths of one record's parts.
struct Shape {
    key_bytes: Option<usize>,
    value_bytes: Option<usize>,
    /// The number of records in a row, starting with this one, that are known to have these
    /// lengths.
    alike: u64,
}

fn shape(stream: &Stream, number: u64) -> Shape {
    let mut alike = u64::MAX;
    let key_bytes = stream.key_bytes.map(|least| {
        let key = stream.key(number);
        let length = |key: u64| least.max(key.max(1).ilog10() + 1);
        let keys = stream.keys.unwrap_or(u64::MAX);
        if length(0) != length(keys - 1) {
            alike = (10u64.saturating_pow(length(key)).min(keys) - key).max(1);
        }
        length(key) as usize
    });
    if let Some(every) = stream.tombstone_every {
        alike = alike.min((every - 1 - number % every).max(1));
    }
    let value_bytes = (!stream.is_tombstone(number)).then_some(stream.value_bytes as usize);
    Shape { key_bytes, value_bytes, alike }
}
