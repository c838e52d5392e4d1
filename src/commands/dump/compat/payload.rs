//! The `key:` and `payload:` of a record's line, under each decoder.

use std::borrow::Cow;

use super::{DecoderClass, Options, remote};
use crate::commands::dump::decoded::{Decoded, WITHHELD};
use crate::commands::dump::{java, recognise};
use crate::format::batch::Header;
use crate::format::record::Record;
use crate::format::schema::{self, InternalTopic, Message, Undecoded};

/// Prints the contents of one file's records.
pub struct Payloads<'a> {
    pub options: &'a Options,
    /// The topic that the file is known to be from. Only a flag chooses the decoder.
    pub topic: Option<InternalTopic>,
}

type Part<'a> = Option<Cow<'a, str>>;

impl Payloads<'_> {
    /// Appends the contents of a data record, with `gap` before the first part.
    pub fn append<'a>(
        &self,
        out: &mut Vec<u8>,
        header: &Header,
        record: &Record<'a>,
        mut gap: &str,
    ) {
        let (key, value) = match self.options.decoder {
            Some(topic) => self.decoded(topic, record),
            None => self.plain(header, record),
        };
        for (label, part) in [("key: ", key), ("payload: ", value)] {
            let Some(part) = part else { continue };
            for text in [gap, label, &part] {
                out.extend_from_slice(text.as_bytes());
            }
            gap = " ";
        }
    }

    fn plain<'a>(&self, header: &Header, record: &Record<'a>) -> (Part<'a>, Part<'a>) {
        let is_secret = !self.options.show_secrets
            && (self.topic == Some(InternalTopic::ClusterMetadata)
                || recognise::may_hold_secret(header, record));
        let value = |bytes| {
            if is_secret { WITHHELD.into() } else { self.options.value_class.decode(bytes) }
        };
        (record.key.map(|key| self.options.key_class.decode(key)), record.value.map(value))
    }

    fn decoded<'a>(&self, topic: InternalTopic, record: &Record) -> (Part<'a>, Part<'a>) {
        let offset = record.offset;
        let skipping = |why: &dyn std::fmt::Display| {
            Some(format!("Error at offset {offset}, skipping. {why}").into())
        };
        match (topic, Decoded::data(topic, record, self.options.show_secrets)) {
            (InternalTopic::ClusterMetadata, Decoded::Single(message)) => {
                let (name, version, data) =
                    (message.constant_name(), message.version, java::json(&message.data));
                (
                    None,
                    Some(
                        format!(r#"{{"type":"{name}","version":{version},"data":{data}}}"#).into(),
                    ),
                )
            }
            (InternalTopic::ClusterMetadata, Decoded::Bytes(why)) => {
                (None, Some(format!("Error at {offset}, skipping. {why}").into()))
            }
            (_, Decoded::Single(message)) => (
                None,
                remote::describe(&message).map(Cow::from).or_else(|| skipping(&"unknown state")),
            ),
            (InternalTopic::RemoteLogMetadata, Decoded::Bytes(why)) => (None, skipping(&why)),
            (_, Decoded::Bytes(Undecoded::UnknownType(id))) => (
                Some(format!("Unknown record type {id} at offset {offset}, skipping.").into()),
                None,
            ),
            (
                _,
                Decoded::Keyed { key, value: Some(Err(Undecoded::UnknownVersion { version, .. })) },
            ) => (
                skipping(&format_args!(
                    "Found an unknown record version {version} for {} type",
                    key.id
                )),
                None,
            ),
            (_, Decoded::Bytes(why) | Decoded::Keyed { value: Some(Err(why)), .. }) => {
                (skipping(&why), None)
            }
            (_, Decoded::Keyed { key, value }) => {
                let value = value
                    .and_then(Result::ok)
                    .map(|value| labelled("version", value.version, &value));
                (Some(labelled("type", key.id, &key)), Some(value.unwrap_or("<DELETE>".into())))
            }
        }
    }
}

fn labelled<'a>(label: &str, number: i16, message: &Message) -> Cow<'a, str> {
    format!(r#"{{"{label}":"{number}","data":{}}}"#, java::json(&message.data)).into()
}

impl DecoderClass {
    /// Like Kafka, the numeric ones read the first bytes. Too few are shown as a string.
    fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        let number = match self {
            Self::String => None,
            // Java prints an array as its type and an arbitrary hash.
            Self::Bytes => return format!("[B@{:x}", crc_fast::crc32_iscsi(bytes) >> 1).into(),
            Self::Integer => bytes.first_chunk().map(|first| i64::from(i32::from_be_bytes(*first))),
            Self::Long => bytes.first_chunk().map(|first| i64::from_be_bytes(*first)),
        };
        number.map_or_else(|| java::string(bytes), |number| number.to_string().into())
    }
}

/// What follows the metadata of a control record.
pub fn control(record: &Record) -> String {
    let message =
        match schema::control(record.key.unwrap_or_default(), record.value.unwrap_or_default()) {
            Ok(message) => message,
            Err(Undecoded::UnknownType(id)) => return format!(" controlType: UNKNOWN({id})"),
            Err(why) => return format!(" controlType: UNKNOWN ({why})"),
        };
    if let Some(epoch) = message.data.int("coordinatorEpoch") {
        return format!(" endTxnMarker: {} coordinatorEpoch: {epoch}", message.constant_name());
    }
    let label = match message.name {
        "LeaderChange" => "LeaderChange:",
        "KraftVersion" => "KRaftVersion",
        "KraftVoters" => "KRaftVoters",
        name => name,
    };
    format!(" {label} {}", java::json(&message.data))
}
