//! The records of internal topics and control batches, as `dump` shows them.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::format::record::Record;
use crate::format::schema::{self, InternalTopic, Message, Undecoded};

/// What stands in for a value that is not shown.
pub const WITHHELD: &str = "(withheld; --show-secrets shows it)";

/// A record in its topic's terms. It serialises as the `decoded` field.
pub enum Decoded<'a> {
    /// A metadata or control record.
    Single(Message<'a>),
    /// A coordinator's record. One without a value deletes its key.
    Keyed {
        key: Message<'a>,
        value: Option<Result<Message<'a>, Undecoded>>,
    },
    Bytes(Undecoded),
}

impl<'a> Decoded<'a> {
    /// Decodes a record of a control batch.
    pub fn control(record: &Record<'a>) -> Self {
        let decoded =
            schema::control(record.key.unwrap_or_default(), record.value.unwrap_or_default());
        decoded.map_or_else(Self::Bytes, Self::Single)
    }

    /// Decodes a data record of `topic`.
    pub fn data(topic: InternalTopic, record: &Record<'a>, show_secrets: bool) -> Self {
        if topic.is_keyed() {
            return topic.key(record.key.unwrap_or_default()).map_or_else(Self::Bytes, |key| {
                let value = record.value.map(|value| topic.value(&key, value));
                Self::Keyed { key, value }
            });
        }
        topic.framed(record.value.unwrap_or_default()).map_or_else(Self::Bytes, |mut message| {
            if !show_secrets {
                message.mask_secrets();
            }
            Self::Single(message)
        })
    }
}

impl Serialize for Decoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let content = match self {
            Self::Single(message) => {
                map.serialize_entry("type", &message.constant_name())?;
                Some(Ok(message))
            }
            Self::Keyed { key, value } => {
                map.serialize_entry("type", &key.constant_name())?;
                map.serialize_entry("key", &key.data)?;
                value.as_ref().map(Result::as_ref)
            }
            Self::Bytes(why) => Some(Err(why)),
        };
        match content {
            Some(Ok(message)) => {
                map.serialize_entry("version", &message.version)?;
                map.serialize_entry("data", &message.data)?;
            }
            Some(Err(why)) => map.serialize_entry("undecoded", &why.to_string())?,
            None => map.serialize_entry("data", &())?,
        }
        map.end()
    }
}
