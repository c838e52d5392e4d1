//! The records of Kafka's internal topics, decoded from one table of layouts, `layouts.txt`.
//!
//! ```text
//! metadata topics     value: frame version (1), type, version as unsigned varints, then fields
//! coordinator topics  key: type: i16, fields; value: version: i16, fields, or null to delete
//! control batches     key: version: i16, type: i16; value: fields, the first of them its version
//! ```
//!
//! To decode a new record type or field, add it to the table.

mod decode;
mod layout;
mod secrets;
mod value;

use nom::Parser;
use nom::number::complete::be_i16;

use self::decode::short_varint;
use self::layout::Layout;
pub use self::value::{Struct, Value};
use super::Parsed;

/// A topic whose records Kafka writes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InternalTopic {
    ClusterMetadata,
    ConsumerOffsets,
    TransactionState,
    ShareGroupState,
    RemoteLogMetadata,
}

/// A decoded key or value.
#[derive(Clone, Debug)]
pub struct Message<'a> {
    /// The number of its record type, within its topic.
    pub id: i16,
    /// The name of that type in the table: `TopicRecord`, `OffsetCommit`.
    pub name: &'static str,
    pub version: i16,
    pub data: Struct<'a>,
}

/// Why a record could not be decoded. A newer release may write an unknown type or version, so
/// neither is damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undecoded {
    #[error("unknown record type {0}")]
    UnknownType(i16),
    #[error("unknown version {version} of {name}")]
    UnknownVersion { name: &'static str, version: i16 },
    #[error("the bytes do not fit the layout at {field}")]
    Malformed { field: &'static str },
}

/// The states of a transaction, by their number in `__transaction_state`.
const TRANSACTION_STATES: [&str; 8] = [
    "Empty",
    "Ongoing",
    "PrepareCommit",
    "PrepareAbort",
    "CompleteCommit",
    "CompleteAbort",
    "Dead",
    "PrepareEpochFence",
];

impl InternalTopic {
    /// The internal topic of this name, if it is one.
    pub fn named(name: &str) -> Option<Self> {
        use InternalTopic::*;
        [ClusterMetadata, ConsumerOffsets, TransactionState, ShareGroupState, RemoteLogMetadata]
            .into_iter()
            .find(|topic| topic.name() == name)
    }

    /// The topic's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClusterMetadata => "__cluster_metadata",
            Self::ConsumerOffsets => "__consumer_offsets",
            Self::TransactionState => "__transaction_state",
            Self::ShareGroupState => "__share_group_state",
            Self::RemoteLogMetadata => "__remote_log_metadata",
        }
    }

    /// Whether a record's type is in its key ([`Self::key`] and [`Self::value`]) rather than in a
    /// frame around its value ([`Self::framed`]).
    pub fn is_keyed(self) -> bool {
        !matches!(self, Self::ClusterMetadata | Self::RemoteLogMetadata)
    }

    /// Decodes the key of a coordinator's record.
    pub fn key(self, bytes: &[u8]) -> Result<Message<'_>, Undecoded> {
        let (bytes, id) = header(be_i16(bytes))?;
        let layout = find(self.name(), id)?;
        let data = whole(decode::read(bytes, &layout.key, 0, false)?)?;
        Ok(Message { id, name: layout.name, version: 0, data })
    }

    /// Decodes the value that goes with `key`. As in `kafka-dump-log`, a transaction's status is
    /// given by name, and classic consumers' subscriptions and assignments are decoded too.
    pub fn value<'a>(self, key: &Message, bytes: &'a [u8]) -> Result<Message<'a>, Undecoded> {
        let (bytes, version) = header(be_i16(bytes))?;
        let mut message = message(find(self.name(), key.id)?, version, bytes)?;
        match message.name {
            "GroupMetadata" => open_consumer_protocol(&mut message.data),
            "TransactionLog" => name_transaction_status(&mut message.data),
            _ => {}
        }
        Ok(message)
    }

    /// Decodes the value of a record of one of the two metadata topics. Secrets are in the clear
    /// until [`Message::mask_secrets`].
    pub fn framed(self, bytes: &[u8]) -> Result<Message<'_>, Undecoded> {
        let (bytes, (id, version)) = frame(bytes)?;
        message(find(self.name(), id)?, version, bytes)
    }

    /// The name of a framed value's type, at the cost of reading three bytes.
    pub fn framed_type(self, bytes: &[u8]) -> Result<&'static str, Undecoded> {
        let (_, (id, _)) = frame(bytes)?;
        Ok(find(self.name(), id)?.name)
    }
}

/// The topic id and partition number of a `PartitionRecord` or `PartitionChangeRecord`, without
/// decoding the rest. Every version of both records starts with these two fields.
pub fn partition_of(value: &[u8]) -> Option<([u8; 16], i32)> {
    let (fields, _) = frame(value).ok()?;
    let (number, rest) = fields.split_first_chunk()?;
    Some((*rest.first_chunk()?, i32::from_be_bytes(*number)))
}

/// Decodes a record of a control batch.
pub fn control<'a>(key: &[u8], value: &'a [u8]) -> Result<Message<'a>, Undecoded> {
    let (_, (_, id)) = header((be_i16, be_i16).parse(key))?;
    let layout = find("control", id)?;
    let (_, version) = header(be_i16(value))?;
    message(layout, version, value)
}

impl Message<'_> {
    /// The type's name as Kafka's enums spell it: `TOPIC_RECORD`.
    pub fn constant_name(&self) -> String {
        let mut name = String::with_capacity(self.name.len() + 8);
        for letter in self.name.chars() {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_uppercase());
        }
        name
    }
}

fn find(section: &str, id: i16) -> Result<&'static Layout, Undecoded> {
    layout::find(section, id).ok_or(Undecoded::UnknownType(id))
}

fn header<T>(parsed: Parsed<'_, T>) -> Result<(&[u8], T), Undecoded> {
    parsed.map_err(|_| Undecoded::Malformed { field: "header" })
}

/// The type and version in front of a framed value.
fn frame(bytes: &[u8]) -> Result<(&[u8], (i16, i16)), Undecoded> {
    match header((short_varint, short_varint, short_varint).parse(bytes))? {
        (rest, (1, id, version)) => Ok((rest, (id, version))),
        _ => Err(Undecoded::Malformed { field: "frame version" }),
    }
}

fn message<'a>(
    layout: &'static Layout,
    version: i16,
    bytes: &'a [u8],
) -> Result<Message<'a>, Undecoded> {
    let data = whole(read_value(layout, version, bytes)?)?;
    Ok(Message { id: layout.id, name: layout.name, version, data })
}

fn read_value<'a>(
    layout: &'static Layout,
    version: i16,
    bytes: &'a [u8],
) -> Result<(&'a [u8], Struct<'a>), Undecoded> {
    if !layout.versions.contains(&version) {
        return Err(Undecoded::UnknownVersion { name: layout.name, version });
    }
    let flexible = layout.flexible_from.is_some_and(|first| version >= first);
    decode::read(bytes, &layout.value, version, flexible)
}

/// Leftover bytes mean that the layout was wrong, so the decoded values cannot be trusted.
fn whole<'a>((rest, data): (&[u8], Struct<'a>)) -> Result<Struct<'a>, Undecoded> {
    if rest.is_empty() { Ok(data) } else { Err(Undecoded::Malformed { field: "its end" }) }
}

/// Clients write these bytes, and may extend them. Bytes that do not decode are left unchanged.
fn open_consumer_protocol(group: &mut Struct) {
    fn open(id: i16, member: &mut Struct) -> Option<()> {
        let layout = layout::find("consumer_protocol", id)?;
        let slot = member.get_mut(layout.name)?;
        let Value::Bytes(bytes) = *slot else { return None };
        let (bytes, version) = header(be_i16(bytes)).ok()?;
        *slot = Value::Struct(read_value(layout, version, bytes).ok()?.1);
        Some(())
    }
    if group.text("protocolType") != Some("consumer") {
        return;
    }
    let Some(Value::Array(members)) = group.get_mut("members") else { return };
    for member in members {
        if let Value::Struct(member) = member {
            open(0, member);
            open(1, member);
        }
    }
}

fn name_transaction_status(transaction: &mut Struct) {
    if let Some(slot) = transaction.get_mut("transactionStatus")
        && let Value::Int(status) = *slot
    {
        let name = usize::try_from(status).ok().and_then(|status| TRANSACTION_STATES.get(status));
        *slot = Value::Text(name.map_or_else(|| status.to_string().into(), |name| (*name).into()));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::InternalTopic::*;
    use super::*;

    fn json(message: &Message) -> String {
        serde_json::to_string(&message.data).unwrap()
    }

    fn config_record(resource_type: u8, name: &str) -> Vec<u8> {
        [&[1, 4, 0, resource_type, 1, name.len() as u8 + 1], name.as_bytes(), b"\x02x\0"].concat()
    }

    #[test]
    fn reads_an_offset_commit_of_each_encoding() {
        let key = ConsumerOffsets.key(b"\0\x01\0\x01g\0\x01t\0\0\0\x02").unwrap();
        assert_eq!(json(&key), r#"{"group":"g","topic":"t","partition":2}"#);

        let old = [&[0, 2][..], &7i64.to_be_bytes(), &[0, 0], &9i64.to_be_bytes()].concat();
        let old = ConsumerOffsets.value(&key, &old).unwrap();
        assert_eq!(json(&old), r#"{"offset":7,"metadata":"","commitTimestamp":9}"#);
        assert_eq!(old.data.int("leaderEpoch"), Some(-1));

        let fixed = [&[0, 4][..], &7i64.to_be_bytes(), &[0, 0, 0, 3, 1], &9i64.to_be_bytes()];
        let tags = [&[2, 0, 16][..], &[0xff; 16], &[99, 2, 1, 1]];
        let new = [fixed.concat(), tags.concat()].concat();
        let new = ConsumerOffsets.value(&key, &new).unwrap();
        assert_eq!(new.data.int("leaderEpoch"), Some(3));
        assert_eq!(new.data.uuid("topicId").unwrap(), "_____________________w");
    }

    #[test]
    fn says_why_a_record_stays_bytes() {
        assert_eq!(ClusterMetadata.framed(&[1, 99, 0, 0]).unwrap_err(), Undecoded::UnknownType(99));
        assert_eq!(
            ClusterMetadata.framed(&[1, 20, 1, 0]).unwrap_err().to_string(),
            "unknown version 1 of NoOpRecord"
        );
        assert_eq!(
            ClusterMetadata.framed(&[1, 2, 0, 0xff, 0xff, 0xff, 0xff, 7]).unwrap_err(),
            Undecoded::Malformed { field: "name" }
        );
        assert_eq!(ClusterMetadata.framed(&[1, 20, 0, 0]).unwrap().constant_name(), "NO_OP_RECORD");
    }

    #[test]
    fn masks_sensitive_and_unknown_broker_configs() {
        let shown = |resource_type, name| {
            let bytes = config_record(resource_type, name);
            let mut message = ClusterMetadata.framed(&bytes).unwrap();
            message.mask_secrets();
            message.data.text("value") == Some("x")
        };
        assert!(shown(2, "retention.ms") && shown(4, "log.retention.ms"));
        assert!(!shown(4, "listener.name.ssl.ssl.keystore.password"));
        assert!(!shown(4, "remote.log.storage.s3.access.key"));
        assert!(!shown(4, "my.plugin.pin"));
    }

    #[test]
    fn a_huge_array_is_refused() {
        let mut bytes = [&[1, 5, 0][..], &[0; 20], &[1, 0]].concat();
        bytes.extend([0x84, 0x80, 0x80, 4, 0x81, 0x80, 0x80, 1]);
        bytes.resize(bytes.len() + (8 << 20), 0);
        let error = ClusterMetadata.framed(&bytes).unwrap_err();
        assert_eq!(error, Undecoded::Malformed { field: "isr" });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_decodes_is_json(id in 0u8..30, body in prop::collection::vec(0u8..3, 0..60)) {
            if let Ok(message) = ClusterMetadata.framed(&[&[1, id, 0], &body[..]].concat()) {
                prop_assert!(serde_json::to_value(&message.data).unwrap().is_object());
            }
        }
    }
}
