//! Decoded records, as `dump` shows them.

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::format::record::Record;
use crate::format::schema::{self, InternalTopic, Message, Undecoded};
use crate::format::schema_registry::{DecodeError, Field, Payload, SchemaRegistry};

/// What stands in for a value that is not shown.
pub const WITHHELD: &str = "(withheld; --show-secrets shows it)";

/// A record of an internal topic or a control batch. It serialises as the `decoded` field.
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

/// An application's record, of which the key, the value or both have a schema.
pub struct ApplicationRecord {
    pub key: Option<Payload>,
    pub value: Option<Payload>,
}

impl ApplicationRecord {
    /// `None` if no part of the record has a schema.
    pub fn decode(registry: &SchemaRegistry, topic: &str, record: &Record<'_>) -> Option<Self> {
        let [key, value] = [Field::Key, Field::Value].map(|it| registry.decode(topic, record, it));
        (key.is_some() || value.is_some()).then_some(Self { key, value })
    }

    /// The JSON of the key and of the value, for each that could be decoded.
    pub fn json(&self) -> [Option<&str>; 2] {
        [&self.key, &self.value].map(|part| part.as_ref()?.json.as_deref().ok())
    }

    /// Why the value, or else the key, could not be decoded.
    pub fn failure(&self) -> Option<&DecodeError> {
        self.value.iter().chain(&self.key).find_map(|part| part.json.as_ref().err())
    }

    /// Appends the content of the `decoded` field.
    pub fn append_json(&self, out: &mut Vec<u8>) {
        let main = self.value.as_ref().or(self.key.as_ref());
        out.extend_from_slice(br#"{"type":"#);
        serialize(out, &main.and_then(|part| part.format));
        out.extend_from_slice(br#","schema_id":"#);
        serialize(out, &main.and_then(|part| part.schema_id));
        if let Some(id) = self.key.as_ref().and_then(|key| key.schema_id) {
            out.extend_from_slice(br#","key_schema_id":"#);
            serialize(out, &id);
        }
        let parts = [
            (&self.key, r#","key":"#, r#","key_undecoded":"#),
            (&self.value, r#","data":"#, r#","undecoded":"#),
        ];
        for (part, label, label_of_failure) in parts {
            match part.as_ref().map_or(Ok("null"), |part| part.json.as_deref()) {
                Ok(json) => out.extend_from_slice([label, json].concat().as_bytes()),
                Err(why) => {
                    out.extend_from_slice(label_of_failure.as_bytes());
                    serialize(out, &why.to_string());
                }
            }
        }
        out.push(b'}');
    }
}

/// Appends the JSON of anything whose maps have only strings for keys.
pub fn serialize(out: &mut Vec<u8>, value: &impl serde::Serialize) {
    serde_json::to_writer(out, value).expect("a Vec takes any bytes, and every key is a string");
}
