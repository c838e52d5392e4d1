//! How a key or value names its schema.
//!
//! ```text
//! 0: u8, id: u32     or     1: u8, GUID: 16 bytes
//! Protobuf only: a count and that many message indexes, as zigzag varints. A count of 0 means [0].
//! the serialized data
//! ```
//!
//! Since Confluent Platform 8.0, all but the data may be in the header `__key_schema_id` or
//! `__value_schema_id` instead.

use std::fmt;

use apache_avro::Uuid;

use crate::format::record::{Record, varint};

/// Ids are given out in sequence, so bytes that claim a greater one are some other binary data.
const MAX_ID: u32 = 1 << 24;

/// The two parts of a record that can have a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Key,
    Value,
}

impl Field {
    /// The bytes of this part of `record`.
    pub fn of<'a>(self, record: &Record<'a>) -> Option<&'a [u8]> {
        match self {
            Self::Key => record.key,
            Self::Value => record.value,
        }
    }

    /// What `TopicNameStrategy` appends to the topic to name this part's subject.
    pub(super) fn subject_suffix(self) -> &'static str {
        match self {
            Self::Key => "-key",
            Self::Value => "-value",
        }
    }

    /// The value of the header that names this part's schema. The last one counts.
    pub(super) fn header<'a>(self, record: &Record<'a>) -> Option<&'a [u8]> {
        let wanted: &[u8] = match self {
            Self::Key => b"__key_schema_id",
            Self::Value => b"__value_schema_id",
        };
        record.headers.filter(|(name, _)| *name == wanted).last()?.1
    }
}

/// The name of a schema on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SchemaId {
    Number(u32),
    Guid([u8; 16]),
}

impl SchemaId {
    fn parse(bytes: &[u8]) -> Option<(Self, &[u8])> {
        match bytes {
            [0, rest @ ..] => {
                let (id, rest) = rest.split_first_chunk()?;
                Some((Self::Number(u32::from_be_bytes(*id)), rest))
            }
            [1, rest @ ..] => rest.split_first_chunk().map(|(id, rest)| (Self::Guid(*id), rest)),
            _ => None,
        }
    }

    pub(super) fn number(self) -> Option<u32> {
        match self {
            Self::Number(id) => Some(id),
            Self::Guid(_) => None,
        }
    }
}

impl fmt::Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(id) => write!(f, "{id}"),
            Self::Guid(guid) => write!(f, "{}", Uuid::from_bytes(*guid)),
        }
    }
}

/// Where a payload has its Protobuf message indexes.
#[derive(Clone, Copy, Debug)]
enum Indexes<'a> {
    Absent,
    BeforeBody,
    InHeader(&'a [u8]),
}

/// A key or value without its schema id.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    indexes: Indexes<'a>,
    pub body: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Bytes that were serialized without a registry.
    pub fn bare(body: &'a [u8]) -> Self {
        Self { indexes: Indexes::Absent, body }
    }

    /// Takes the schema id from the header if there is one, and otherwise from the bytes. The
    /// serializers put a GUID only in a header.
    pub fn parse(bytes: &'a [u8], header: Option<&'a [u8]>) -> Option<(SchemaId, Self)> {
        if let Some((id, rest)) = header.and_then(SchemaId::parse) {
            return Some((id, Self { indexes: Indexes::InHeader(rest), body: bytes }));
        }
        let (id, body) = SchemaId::parse(bytes)?;
        matches!(id, SchemaId::Number(1..MAX_ID))
            .then_some((id, Self { indexes: Indexes::BeforeBody, body }))
    }

    /// The path to a Protobuf message type within its file, if the payload has one, and the message.
    /// `None` if the path is malformed.
    pub fn split_indexes(self) -> Option<(Option<Vec<usize>>, &'a [u8])> {
        match self.indexes {
            Indexes::Absent | Indexes::InHeader([]) => Some((None, self.body)),
            Indexes::BeforeBody => indexes(self.body).map(|(path, rest)| (Some(path), rest)),
            Indexes::InHeader(header) => indexes(header).map(|(path, _)| (Some(path), self.body)),
        }
    }
}

fn indexes(mut bytes: &[u8]) -> Option<(Vec<usize>, &[u8])> {
    let mut next = || {
        let number;
        (bytes, number) = varint(bytes).ok()?;
        usize::try_from(number).ok()
    };
    let path = match next()? {
        0 => vec![0],
        count @ ..100 => (0..count).map(|_| next()).collect::<Option<_>>()?,
        _ => return None,
    };
    Some((path, bytes))
}

/// A quick test that is true for every record that has a [`schema_id`].
#[inline]
pub fn may_have_schema_id(record: &Record<'_>) -> bool {
    matches!(record.value, Some([0, 0, ..])) || matches!(record.key, Some([0, 0, ..])) || {
        record.headers
    }
    .any(|(name, _)| name.ends_with(b"_schema_id"))
}

/// The schema that one part of a record names.
pub fn schema_id(record: &Record<'_>, field: Field) -> Option<SchemaId> {
    Frame::parse(field.of(record)?, field.header(record)).map(|(id, _)| id)
}
