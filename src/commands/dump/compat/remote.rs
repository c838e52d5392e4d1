//! Tiered storage's records, which `kafka-dump-log` prints as Java objects and not as JSON.

use std::collections::BTreeMap;

use crate::format::schema::{Message, Struct, Value};

const SEGMENT_STATES: [&str; 4] = [
    "COPY_SEGMENT_STARTED",
    "COPY_SEGMENT_FINISHED",
    "DELETE_SEGMENT_STARTED",
    "DELETE_SEGMENT_FINISHED",
];
const DELETE_STATES: [&str; 3] =
    ["DELETE_PARTITION_MARKED", "DELETE_PARTITION_STARTED", "DELETE_PARTITION_FINISHED"];

/// The `toString()` of the object that Kafka makes of this record.
pub fn describe(message: &Message) -> Option<String> {
    let shown = match message.name {
        "RemoteLogSegmentMetadataRecord" => {
            "remoteLogSegmentId startOffset endOffset brokerId maxTimestampMs eventTimestampMs \
             segmentLeaderEpochs segmentSizeInBytes customMetadata state txnIdxEmpty"
        }
        "RemoteLogSegmentMetadataUpdateRecord" => {
            "remoteLogSegmentId customMetadata state eventTimestampMs brokerId"
        }
        "RemotePartitionDeleteMetadataRecord" => "topicPartition state eventTimestampMs brokerId",
        _ => {
            "segmentId startOffset endOffset maxTimestampMs segmentLeaderEpochs segmentSizeInBytes \
             customMetadata state txnIdxEmpty"
        }
    };
    let pair = |name| Some(format!("{name}={}", field(&message.data, name)?));
    let pairs: Vec<_> = shown.split(' ').map(pair).collect::<Option<_>>()?;
    Some(format!("{}{{{}}}", message.name.trim_end_matches("Record"), pairs.join(", ")))
}

fn field(data: &Struct, name: &str) -> Option<String> {
    Some(match name {
        "remoteLogSegmentId" => {
            let segment = data.nested(name)?;
            let (partition, id) = (partition(segment)?, segment.uuid("id")?);
            format!("RemoteLogSegmentId{{topicIdPartition={partition}, id={id}}}")
        }
        "topicPartition" => partition(data)?,
        "segmentId" => data.uuid(name)?,
        "segmentLeaderEpochs" => {
            let entry = |entry: &Struct| Some((entry.int("leaderEpoch")?, entry.int("offset")?));
            let epochs: BTreeMap<_, _> = data.structs(name).map(entry).collect::<Option<_>>()?;
            let pairs: Vec<_> = epochs.iter().map(|(epoch, at)| format!("{epoch}={at}")).collect();
            format!("{{{}}}", pairs.join(", "))
        }
        "customMetadata" => match data.get(name)? {
            Value::Bytes(bytes) => format!("Optional[CustomMetadata{{{} bytes}}]", bytes.len()),
            _ => "Optional.empty".to_owned(),
        },
        "state" => {
            let (names, state) = match data.int("remoteLogSegmentState") {
                Some(state) => (&SEGMENT_STATES[..], state),
                None => (&DELETE_STATES[..], data.int("remotePartitionDeleteState")?),
            };
            (*names.get(usize::try_from(state).ok()?)?).to_owned()
        }
        "txnIdxEmpty" => matches!(data.get("txnIndexEmpty"), Some(Value::Bool(true))).to_string(),
        _ => data.int(name)?.to_string(),
    })
}

fn partition(owner: &Struct) -> Option<String> {
    let partition = owner.nested("topicIdPartition")?;
    let (id, topic) = (partition.uuid("id")?, partition.text("name")?);
    Some(format!("{id}:{topic}-{}", partition.int("partition")?))
}
