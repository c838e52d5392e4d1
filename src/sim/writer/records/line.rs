//! One line of a dump.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::format::batch::NO_TIMESTAMP;
use crate::format::codec::Codec;
use crate::format::encode::BatchSpec;
use crate::sim::writer::GivenRecord;

/// A record, and what `dump` says of its batch. Every field may be left out.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a record, as a JSON object")]
pub struct Line {
    pub offset: Option<i64>,
    timestamp: Option<i64>,
    key: Option<Bytes>,
    value: Option<Bytes>,
    headers: Option<Vec<LineHeader>>,
    pub partition: Option<String>,
    pub batch: Option<LineBatch>,
    /// The dump left out a value that may hold secrets.
    #[serde(default)]
    pub value_withheld: bool,
    #[serde(rename = "decoded")]
    _decoded: Option<IgnoredAny>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LineHeader {
    key: Bytes,
    value: Option<Bytes>,
}

/// The batch that a record was in. Fields that follow from the records, such as its position, are
/// passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct LineBatch {
    /// Consecutive records with the same base offset form one batch.
    pub base_offset: Option<i64>,
    pub last_offset: Option<i64>,
    magic: Option<u8>,
    codec: Codec,
    timestamp_type: Option<TimestampType>,
    leader_epoch: Option<i32>,
    producer_id: Option<i64>,
    producer_epoch: Option<i16>,
    base_sequence: Option<i32>,
    transactional: bool,
    control: bool,
    delete_horizon_ms: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TimestampType {
    Create,
    Append,
}

impl Line {
    /// The record, at `offset`.
    pub fn into_record(self, offset: i64) -> GivenRecord {
        let bytes = |bytes: Option<Bytes>| bytes.map(|bytes| bytes.0);
        let header = |header: LineHeader| (header.key.0, bytes(header.value));
        GivenRecord {
            offset,
            timestamp: self.timestamp.unwrap_or(NO_TIMESTAMP),
            key: bytes(self.key),
            value: bytes(self.value),
            headers: self.headers.into_iter().flatten().map(header).collect(),
        }
    }
}

impl LineBatch {
    /// The spec of such a batch with only the record `first`. Without a leader epoch, it uses
    /// `earlier_epoch`.
    pub fn spec(&self, first: &GivenRecord, earlier_epoch: i32) -> BatchSpec {
        let own =
            |value: Option<i32>| value.unwrap_or(if self.producer_id.is_some() { 0 } else { -1 });
        let appended = self.timestamp_type == Some(TimestampType::Append);
        BatchSpec {
            magic: self.magic.unwrap_or(2),
            codec: self.codec,
            base_offset: first.offset,
            last_offset: first.offset,
            leader_epoch: self.leader_epoch.unwrap_or(earlier_epoch),
            producer_id: self.producer_id.unwrap_or(-1),
            producer_epoch: own(self.producer_epoch.map(i32::from)) as i16,
            base_sequence: if self.control { -1 } else { own(self.base_sequence) },
            transactional: self.transactional,
            control: self.control,
            append_time_ms: appended.then_some(first.timestamp),
            delete_horizon_ms: self.delete_horizon_ms,
        }
    }
}

/// A string, or `{"base64": "..."}`.
#[derive(Debug)]
struct Bytes(Vec<u8>);

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(BytesVisitor)
    }
}

struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = Bytes;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(r#"a string, null or {"base64": "..."}"#)
    }

    fn visit_str<E>(self, text: &str) -> Result<Bytes, E> {
        Ok(Bytes(text.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Bytes, A::Error> {
        if map.next_key::<String>()?.as_deref() != Some("base64") {
            return Err(de::Error::invalid_type(de::Unexpected::Map, &self));
        }
        let decoded = STANDARD.decode(map.next_value::<String>()?);
        decoded.map(Bytes).map_err(|_| de::Error::custom("invalid base64"))
    }
}
