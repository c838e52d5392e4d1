//! Records to batches, in all three formats. The layouts are in [`super::batch`] and
//! [`super::record`].

mod compress;
mod legacy;
mod v2;

pub use self::v2::put_varint;
pub use legacy::message_size;
pub use v2::{headers_size, record_size};

use self::compress::Compressor;
use super::batch::{Batch, HEADER_SIZE, Header, NO_TIMESTAMP, attribute};
use super::codec::Codec;
use super::record::TxnMarker;

/// A record header's name and value.
pub type RecordHeader = (Vec<u8>, Option<Vec<u8>>);

/// A record to encode. Formats v0 and v1 have no place for headers, nor v0 for the timestamp.
#[derive(Clone, Copy, Debug, Default)]
pub struct NewRecord<'a> {
    pub offset: i64,
    pub timestamp: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub headers: &'a [RecordHeader],
}

/// What a batch says beyond its records. Fields that do not apply are -1, as in Kafka.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchSpec {
    pub magic: u8,
    pub codec: Codec,
    /// At most the first record's offset.
    pub base_offset: i64,
    /// At least the last record's offset. They differ once the cleaner has removed records.
    pub last_offset: i64,
    pub leader_epoch: i32,
    pub producer_id: i64,
    pub producer_epoch: i16,
    pub base_sequence: i32,
    pub transactional: bool,
    pub control: bool,
    /// The broker's clock, under `LogAppendTime`.
    pub append_time_ms: Option<i64>,
    pub delete_horizon_ms: Option<i64>,
}

/// A plain v2 batch of one record at offset 0, under leader epoch 0.
impl Default for BatchSpec {
    fn default() -> Self {
        Self {
            magic: 2,
            codec: Codec::None,
            base_offset: 0,
            last_offset: 0,
            leader_epoch: 0,
            producer_id: -1,
            producer_epoch: -1,
            base_sequence: -1,
            transactional: false,
            control: false,
            append_time_ms: None,
            delete_horizon_ms: None,
        }
    }
}

impl BatchSpec {
    /// The header of such a batch, but for its checksum. `timestamps` are the first and the largest
    /// that the producer gave.
    #[inline]
    pub fn header(&self, record_count: i32, timestamps: (i64, i64), size_bytes: usize) -> Header {
        let bit = |set: bool, bit: u16| if set { bit } else { 0 };
        let attributes = self.codec as u16
            | bit(self.append_time_ms.is_some() && self.magic > 0, attribute::LOG_APPEND_TIME)
            | bit(self.transactional, attribute::TRANSACTIONAL)
            | bit(self.control, attribute::CONTROL)
            | bit(self.delete_horizon_ms.is_some(), attribute::DELETE_HORIZON);
        let header = Header {
            base_offset: self.base_offset,
            last_offset: self.last_offset,
            size_bytes,
            leader_epoch: self.leader_epoch,
            magic: self.magic,
            crc: 0,
            attributes,
            base_timestamp: self.delete_horizon_ms.unwrap_or(timestamps.0),
            max_timestamp: self.append_time_ms.unwrap_or(timestamps.1),
            producer_id: self.producer_id,
            producer_epoch: self.producer_epoch,
            base_sequence: self.base_sequence,
            record_count,
        };
        if self.magic == 2 { header } else { legacy::narrowed(header) }
    }
}

/// Builds one batch after another, reusing its buffers.
///
/// The caller keeps to what the format can hold: under 2 GiB, offsets within 2^31 of the base, a
/// single record in an uncompressed v0 or v1 message, and no zstd before v2.
#[derive(Default)]
pub struct Encoder {
    spec: BatchSpec,
    record_count: i32,
    /// The first and the largest timestamp so far.
    timestamps: (i64, i64),
    /// Room for a v2 header, then the records before compression.
    plain: Vec<u8>,
    packed: Vec<u8>,
    compressor: Compressor,
}

impl Encoder {
    /// Starts a batch.
    #[inline]
    pub fn begin(&mut self, spec: &BatchSpec) {
        self.spec = *spec;
        self.record_count = 0;
        self.timestamps = (NO_TIMESTAMP, NO_TIMESTAMP);
        self.plain.resize(HEADER_SIZE, 0);
    }

    /// Adds a record.
    #[inline]
    pub fn push(&mut self, record: &NewRecord<'_>) {
        if self.record_count == 0 {
            self.timestamps.0 = record.timestamp;
        }
        self.timestamps.1 = self.timestamps.1.max(record.timestamp);
        self.record_count += 1;
        if self.spec.magic == 2 {
            let base_timestamp = self.spec.delete_horizon_ms.unwrap_or(self.timestamps.0);
            v2::put_record(&mut self.plain, record, self.spec.base_offset, base_timestamp);
        } else {
            legacy::put_record(&mut self.plain, &self.spec, record);
        }
    }

    /// Ends the batch, and lends it until the next is begun.
    #[inline]
    pub fn finish(&mut self) -> Batch<'_> {
        let BatchSpec { magic, codec, .. } = self.spec;
        if codec != Codec::None {
            self.packed.resize(Header::least_size(magic), 0);
            self.compressor.append(codec, magic, &self.plain[HEADER_SIZE..], &mut self.packed);
        }
        self.seal()
    }

    /// The records of the last batch again, under a new header. In v2 they hold only differences
    /// from it. That batch had this codec, one timestamp throughout, and no delete horizon.
    #[inline]
    pub fn repeat(&mut self, spec: &BatchSpec, timestamp: i64) -> Batch<'_> {
        (self.spec, self.timestamps) = (*spec, (timestamp, timestamp));
        self.seal()
    }

    #[inline]
    fn seal(&mut self) -> Batch<'_> {
        let BatchSpec { magic, codec, .. } = self.spec;
        let bytes = match (magic, codec) {
            (2, Codec::None) => &mut self.plain[..],
            (_, Codec::None) => &mut self.plain[HEADER_SIZE..],
            _ => &mut self.packed[..],
        };
        let mut header = self.spec.header(self.record_count, self.timestamps, bytes.len());
        header.crc = match (magic, codec) {
            (2, _) => v2::seal(bytes, &header),
            (_, Codec::None) => header.checksum(bytes),
            _ => legacy::seal_wrapper(bytes, &header),
        };
        Batch { header, position: 0, bytes }
    }

    /// The batch that ends a transaction. `spec` gives its offset and its producer.
    pub fn marker(&mut self, spec: &BatchSpec, marker: TxnMarker, timestamp: i64) -> Batch<'_> {
        let key = [0, 0, 0, u8::from(marker.commit)];
        let mut value = [0; 6];
        value[2..].copy_from_slice(&marker.coordinator_epoch.to_be_bytes());
        self.begin(&BatchSpec {
            magic: 2,
            codec: Codec::None,
            last_offset: spec.base_offset,
            base_sequence: -1,
            transactional: true,
            control: true,
            ..*spec
        });
        let (key, value) = (Some(&key[..]), Some(&value[..]));
        self.push(&NewRecord { offset: spec.base_offset, timestamp, key, value, headers: &[] });
        self.finish()
    }
}

#[cfg(test)]
mod tests;
