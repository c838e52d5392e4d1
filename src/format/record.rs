//! The records inside a batch.
//!
//! ```text
//! v2       length, attributes: i8, timestamp delta, offset delta, key, value, header count, headers
//!          Numbers are zigzag varints. Bytes follow their length, which is -1 for null.
//! v0, v1   A message is its own record, with i32 lengths. A compressed one wraps whole messages,
//!          whose offsets are absolute in v0 and relative in v1 (KIP-31).
//! ```

use nom::Parser;
use nom::bytes::complete::take;
use nom::combinator::cond;
use nom::number::complete::{be_i16, be_i32};

use super::Parsed;
use super::batch::{Batch, HEADER_SIZE, Header};
use super::codec::{CodecError, Decompressor};

/// The default limit on the decompressed size of one batch.
pub const DEFAULT_DECOMPRESSED_CAP: usize = 128 << 20;

/// One record, borrowed from its batch or from the decompressed bytes.
#[derive(Clone, Copy, Debug)]
pub struct Record<'data> {
    /// Its offset in the partition.
    pub offset: i64,
    /// As a consumer sees it: the broker's under `LogAppendTime`, and -1 if there is none.
    pub timestamp: i64,
    /// `None` for a null key.
    pub key: Option<&'data [u8]>,
    /// `None` for a null value, which is a tombstone in a compacted topic.
    pub value: Option<&'data [u8]>,
    /// Empty in v0 and v1.
    pub headers: Headers<'data>,
    /// Its encoding before compression: with its length in v2, and a whole message in v0 and v1.
    pub bytes: &'data [u8],
}

/// An iterator over the name and value of each of a record's headers. A value may be null.
#[derive(Clone, Copy, Debug, Default)]
pub struct Headers<'data>(&'data [u8]);

impl Headers<'_> {
    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'data> Iterator for Headers<'data> {
    type Item = (&'data [u8], Option<&'data [u8]>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (rest, header) = record_header(self.0).ok()?;
        self.0 = rest;
        Some(header)
    }
}

/// Why the records of a batch with a good checksum cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error("its codec id is not one of Kafka's")]
    UnknownCodec,
    #[error("its record number {0} is malformed")]
    Malformed(u32),
    #[error("it holds more bytes than its count of {0} records")]
    Surplus(i32),
    #[error(
        "its message at offset {offset} has the checksum {stored}, but its bytes give {computed}"
    )]
    InnerCrc { offset: i64, stored: u32, computed: u32 },
}

/// Opens batches. Keep one per thread, since it reuses its buffers.
pub struct Decoder {
    decompressor: Decompressor,
    /// The most bytes that one batch may decompress to.
    pub cap: usize,
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new(DEFAULT_DECOMPRESSED_CAP)
    }
}

impl Decoder {
    /// A decoder that refuses to decompress a batch to more than `cap` bytes.
    pub fn new(cap: usize) -> Self {
        Self { decompressor: Decompressor::default(), cap }
    }

    /// Decompresses `batch` if need be, and returns its records.
    #[inline]
    pub fn records<'a>(&'a mut self, batch: &Batch<'a>) -> Result<Records<'a>, RecordError> {
        let header = batch.header;
        let codec = header.codec().ok_or(RecordError::UnknownCodec)?;
        let stored = match header.magic {
            2 => &batch.bytes[HEADER_SIZE..],
            _ if header.is_wrapper() => legacy_fields(batch)
                .and_then(|(_, value)| value)
                .ok_or(RecordError::Malformed(0))?,
            _ => batch.bytes,
        };
        let rest = self.decompressor.decompress(codec, header.magic, stored, self.cap)?;
        Ok(Records::new(header, rest))
    }

    /// Gives `each` the records of `batch` that can be read, and returns the first error.
    pub fn for_each(
        &mut self,
        batch: &Batch<'_>,
        mut each: impl FnMut(&Record<'_>),
    ) -> Result<(), RecordError> {
        let mut result = Ok(());
        for record in self.records(batch)? {
            result = result.and(record.map(|record| each(&record)));
        }
        result
    }

    /// Gives back the memory that an unusually large batch took.
    pub fn release(&mut self) {
        self.decompressor.release();
    }
}

/// What turns the relative offsets in a v1 wrapper into absolute ones. Some clients leave the
/// wrapper's offset at 0, and Kafka then takes the inner ones as they are.
fn shift(wrapper: &Header, mut messages: &[u8]) -> i64 {
    let mut last = 0;
    while let Some(message) = Batch::parse(messages, 0) {
        last = message.header.last_offset;
        messages = &messages[message.bytes.len()..];
    }
    if wrapper.last_offset == 0 { 0 } else { wrapper.last_offset.wrapping_sub(last) }
}

/// The records of one batch. After a malformed one it yields no more.
#[derive(Clone, Debug)]
pub struct Records<'data> {
    header: Header,
    rest: &'data [u8],
    read: u32,
    ended: bool,
    offset_shift: i64,
}

impl<'data> Records<'data> {
    /// The records in `bytes`, which are the uncompressed content of the batch with this header.
    #[inline]
    pub fn new(header: Header, bytes: &'data [u8]) -> Self {
        let offset_shift =
            if header.magic == 1 && header.is_wrapper() { shift(&header, bytes) } else { 0 };
        Self { header, rest: bytes, read: 0, ended: false, offset_shift }
    }

    /// The uncompressed size of the records not yet read.
    pub fn remaining_bytes(&self) -> usize {
        self.rest.len()
    }

    /// The uncompressed bytes of the records not yet read.
    pub fn as_bytes(&self) -> &'data [u8] {
        self.rest
    }

    fn fail(&mut self, error: RecordError) -> Option<Result<Record<'data>, RecordError>> {
        (!std::mem::replace(&mut self.ended, true)).then_some(Err(error))
    }

    fn next_legacy(&mut self) -> Option<Result<Record<'data>, RecordError>> {
        if self.rest.is_empty() {
            return None;
        }
        let message = Batch::parse(self.rest, 0).filter(|inner| !inner.header.is_wrapper());
        let Some((message, (key, value))) = message.and_then(|m| Some((m, legacy_fields(&m)?)))
        else {
            return self.fail(RecordError::Malformed(self.read));
        };
        self.rest = &self.rest[message.bytes.len()..];
        self.read += 1;

        let offset = message.header.last_offset.wrapping_add(self.offset_shift);
        if self.header.is_wrapper() {
            let (stored, computed) = (message.header.crc, message.header.checksum(message.bytes));
            if stored != computed {
                return Some(Err(RecordError::InnerCrc { offset, stored, computed }));
            }
        }
        let clock = if self.header.is_log_append_time() { &self.header } else { &message.header };
        let (timestamp, headers) = (clock.max_timestamp, Headers::default());
        Some(Ok(Record { offset, timestamp, key, value, headers, bytes: message.bytes }))
    }
}

impl<'data> Iterator for Records<'data> {
    type Item = Result<Record<'data>, RecordError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.header.magic < 2 {
            return self.next_legacy();
        }
        if self.read == self.header.record_count as u32 {
            // Kafka does not look inside a batch that claims no records.
            let whole = self.rest.is_empty() || self.read == 0;
            return if whole {
                None
            } else {
                self.fail(RecordError::Surplus(self.header.record_count))
            };
        }
        match record(self.rest, &self.header) {
            Ok((rest, record)) => {
                self.rest = rest;
                self.read += 1;
                Some(Ok(record))
            }
            Err(_) => self.fail(RecordError::Malformed(self.read)),
        }
    }
}

type Nullable<'a> = Option<&'a [u8]>;

const INVALID: nom::Err<()> = nom::Err::Error(());

#[inline(always)]
fn record<'a>(input: &'a [u8], batch: &Header) -> Parsed<'a, Record<'a>> {
    let (rest, body) = nullable(input)?;
    let (_attributes, body) = body.and_then(<[u8]>::split_first).ok_or(INVALID)?;
    let (body, timestamp_delta) = varint(body)?;
    let (body, offset_delta) = varint(body)?;
    let (body, key) = nullable(body)?;
    let (body, value) = nullable(body)?;
    let (headers, header_count) = varint(body)?;
    let mut unread = headers;
    for _ in 0..header_count {
        (unread, _) = record_header(unread)?;
    }
    if header_count < 0 || !unread.is_empty() {
        return Err(INVALID);
    }
    let timestamp = if batch.is_log_append_time() {
        batch.max_timestamp
    } else {
        batch.base_timestamp.wrapping_add(timestamp_delta)
    };
    let offset = batch.base_offset.wrapping_add(offset_delta);
    let bytes = &input[..input.len() - rest.len()];
    Ok((rest, Record { offset, timestamp, key, value, headers: Headers(headers), bytes }))
}

#[inline]
fn record_header(input: &[u8]) -> Parsed<'_, (&[u8], Nullable<'_>)> {
    let (input, name) = nullable(input)?;
    let (input, value) = nullable(input)?;
    Ok((input, (name.ok_or(INVALID)?, value)))
}

#[inline(always)]
fn nullable(input: &[u8]) -> Parsed<'_, Nullable<'_>> {
    let (input, length) = varint(input)?;
    let Ok(length) = usize::try_from(length) else { return Ok((input, None)) };
    let (bytes, rest) = input.split_at_checked(length).ok_or(INVALID)?;
    Ok((rest, Some(bytes)))
}

/// Nearly all are of one or two bytes, which are read without a loop.
#[inline(always)]
pub(super) fn varint(input: &[u8]) -> Parsed<'_, i64> {
    let (zigzag, rest) = match input {
        [low @ ..0x80, rest @ ..] => (u64::from(*low), rest),
        [low, high @ ..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
        _ => long_varint(input).ok_or(INVALID)?,
    };
    Ok((rest, (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)))
}

#[inline(always)]
fn long_varint(input: &[u8]) -> Option<(u64, &[u8])> {
    let mut zigzag = 0u64;
    for (index, byte) in input.iter().take(10).enumerate() {
        zigzag |= u64::from(byte & 0x7f) << (7 * index);
        if byte & 0x80 == 0 {
            return Some((zigzag, &input[index + 1..]));
        }
    }
    None
}

/// The key and value of a v0 or v1 message.
fn legacy_fields<'a>(message: &Batch<'a>) -> Option<(Nullable<'a>, Nullable<'a>)> {
    let field = || be_i32.flat_map(|length: i32| cond(length >= 0, take(length.unsigned_abs())));
    let key_position = Header::least_size(message.header.magic) - 8;
    let parsed: Parsed<_> = (field(), field()).parse(message.bytes.get(key_position..)?);
    parsed.ok().map(|(_, fields)| fields)
}

/// How a transaction ended: the record in a transactional control batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TxnMarker {
    /// Committed, or else aborted.
    pub commit: bool,
    /// The epoch of the transaction coordinator that wrote the marker.
    pub coordinator_epoch: i32,
}

impl TxnMarker {
    /// Reads a control record. `None` if it is of another type.
    pub fn parse(record: &Record<'_>) -> Option<Self> {
        let key: Parsed<_> = (be_i16, be_i16).parse(record.key?);
        let value: Parsed<_> = (be_i16, be_i32).parse(record.value?);
        let ((_, (_, kind)), (_, (_, coordinator_epoch))) = (key.ok()?, value.ok()?);
        matches!(kind, 0 | 1).then_some(Self { commit: kind == 1, coordinator_epoch })
    }

    /// The marker in `batch`, if it is a control batch that the cleaner has not emptied.
    pub(crate) fn of(batch: &Batch<'_>, decoder: &mut Decoder) -> Option<Self> {
        if !batch.header.is_control() {
            return None;
        }
        Self::parse(&decoder.records(batch).ok()?.next()?.ok()?)
    }
}
