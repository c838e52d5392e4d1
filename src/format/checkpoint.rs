//! The small text files beside the logs.
//!
//! ```text
//! *-offset-checkpoint       0, a count, then lines of: topic partition offset
//! leader-epoch-checkpoint   0, a count, then lines of: epoch start-offset
//! partition.metadata        version: 0, topic_id: an id in URL-safe base64
//! meta.properties           Java properties that name the cluster, the node and the directory
//! .kafka_cleanshutdown      empty, or since 3.7 JSON with the broker's epoch
//! ```
//!
//! The parsers are as strict as Kafka's, since a file that Kafka rejects can stop a broker.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use java_properties::PropertiesIter;
use serde::{Deserialize, Serialize};

/// Why Kafka would refuse one of these files.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{why}")]
pub struct Malformed {
    /// Where the line at fault starts.
    pub position: u64,
    pub why: String,
}

/// A line of one of the four offset checkpoint files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OffsetLine {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
}

/// The first offset written under a leader epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EpochStart {
    pub epoch: i32,
    pub start_offset: i64,
}

/// The content of `meta.properties`: the node and cluster that own a log directory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MetaProperties {
    /// 0 under ZooKeeper and 1 under KRaft.
    pub version: i32,
    pub cluster_id: Option<String>,
    /// `node.id`, or `broker.id` under ZooKeeper.
    pub node_id: Option<i32>,
    pub directory_id: Option<String>,
}

/// The numbered lines of a file, with the position of each.
fn lines(bytes: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let mut position = 0;
    bytes.split_inclusive(|byte| *byte == b'\n').zip(1..).map(move |(raw, number)| {
        let text = str::from_utf8(raw).unwrap_or("\u{fffd}").trim_end_matches(['\r', '\n']);
        let line = Line { number, position, text };
        position += raw.len() as u64;
        line
    })
}

struct Line<'a> {
    number: usize,
    position: u64,
    text: &'a str,
}

impl Line<'_> {
    fn is_not(&self, expected: &str) -> Malformed {
        Malformed {
            position: self.position,
            why: format!("line {} is not {expected}", self.number),
        }
    }
}

/// Reads the version, count and lines that all checkpoint files have. Kafka treats a file that ends
/// before its count as empty.
fn entries<T>(
    bytes: &[u8],
    shape: &str,
    entry: impl Fn(&[&str]) -> Option<T>,
) -> Result<Vec<T>, Malformed> {
    let mut lines = lines(bytes);
    let Some(version) = lines.next() else { return Ok(Vec::new()) };
    if version.text.parse() != Ok(0) {
        return Err(version.is_not("the version, 0"));
    }
    let Some(count) = lines.next() else { return Ok(Vec::new()) };
    let expected: i32 = count.text.parse().map_err(|_| count.is_not("a count of entries"))?;
    let read = |line: Line<'_>| {
        let words: Vec<&str> = line.text.split_ascii_whitespace().collect();
        let indented = line.text.starts_with([' ', '\t']);
        entry(&words).filter(|_| !indented).ok_or_else(|| line.is_not(shape))
    };
    let entries = lines.map(read).collect::<Result<Vec<T>, _>>()?;
    if usize::try_from(expected) != Ok(entries.len()) {
        let why = format!("it announces {expected} entries but has {}", entries.len());
        return Err(Malformed { position: count.position, why });
    }
    Ok(entries)
}

fn framed(lines: impl ExactSizeIterator<Item = String>) -> String {
    format!("0\n{}\n", lines.len()) + &lines.map(|line| line + "\n").collect::<String>()
}

/// Reads one of the four offset checkpoint files.
pub fn parse_offsets(bytes: &[u8]) -> Result<Vec<OffsetLine>, Malformed> {
    entries(bytes, "a topic, a partition and an offset", |words| {
        let [topic, partition, offset] = *words else { return None };
        let (partition, offset) = (partition.parse().ok()?, offset.parse().ok()?);
        Some(OffsetLine { topic: topic.to_owned(), partition, offset })
    })
}

/// The text of an offset checkpoint file.
pub fn encode_offsets(lines: &[OffsetLine]) -> String {
    framed(lines.iter().map(|line| format!("{} {} {}", line.topic, line.partition, line.offset)))
}

/// Reads a `leader-epoch-checkpoint`.
pub fn parse_epochs(bytes: &[u8]) -> Result<Vec<EpochStart>, Malformed> {
    entries(bytes, "an epoch and an offset", |words| {
        let [epoch, offset] = *words else { return None };
        Some(EpochStart { epoch: epoch.parse().ok()?, start_offset: offset.parse().ok()? })
    })
}

/// The text of a `leader-epoch-checkpoint`.
pub fn encode_epochs(epochs: &[EpochStart]) -> String {
    framed(epochs.iter().map(|entry| format!("{} {}", entry.epoch, entry.start_offset)))
}

/// The 16 bytes of a topic or directory id, from the form that Kafka prints.
pub fn parse_id(text: &str) -> Option<[u8; 16]> {
    URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()?.try_into().ok()
}

/// An id as Kafka prints it.
pub fn encode_id(id: &[u8; 16]) -> String {
    URL_SAFE_NO_PAD.encode(id)
}

/// Reads the topic id from a `partition.metadata`.
pub fn parse_topic_id(bytes: &[u8]) -> Result<String, Malformed> {
    let mut lines = lines(bytes);
    let mut value = |expected: &str, valid: fn(&str) -> bool| {
        let why = format!("it ends before {expected}");
        let line = lines.next().ok_or(Malformed { position: bytes.len() as u64, why })?;
        let value = line.text.split_once(": ").map(|(_, value)| value.trim_start());
        value.filter(|value| valid(value)).map(str::to_owned).ok_or_else(|| line.is_not(expected))
    };
    value("the version", |version| version.parse::<i32>().is_ok_and(|version| version >= 0))?;
    value("the topic id", |id| parse_id(id).is_some_and(|id| id != [0; 16]))
}

/// The text of a `partition.metadata`.
pub fn encode_topic_id(topic_id: &str) -> String {
    format!("version: 0\ntopic_id: {topic_id}")
}

/// Reads a `meta.properties`.
pub fn parse_meta_properties(bytes: &[u8]) -> Result<MetaProperties, Malformed> {
    let malformed = |why: String| Malformed { position: 0, why };
    // The reader follows a byte order mark, and panics if the text then ends inside a character.
    let text = crate::base::text::decode(bytes);
    let mut values = HashMap::new();
    PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8)
        .read_into(|key, value| drop(values.insert(key, value)))
        .map_err(|_| malformed("it is not a properties file".into()))?;
    let number = |key: &str| {
        let parsed = values.get(key).map(|value| value.parse::<i32>()).transpose();
        parsed.map_err(|_| malformed(format!("its {key} is not a number")))
    };
    let version = number("version")?.unwrap_or(0);
    let node_id = match version {
        0 => number("broker.id")?,
        1 => Some(number("node.id")?.ok_or_else(|| malformed("it has no node.id".into()))?),
        _ => {
            return Err(malformed(format!("its version is {version}, and only 0 and 1 are known")));
        }
    };
    let (cluster_id, directory_id) = (values.remove("cluster.id"), values.remove("directory.id"));
    if version == 1 && cluster_id.is_none() {
        return Err(malformed("it has no cluster.id".into()));
    }
    Ok(MetaProperties { version, cluster_id, node_id, directory_id })
}

/// The broker epoch in a clean-shutdown marker. Kafka accepts the marker whatever it contains.
pub fn parse_broker_epoch(bytes: &[u8]) -> Option<i64> {
    serde_json::from_slice::<serde_json::Value>(bytes).ok()?.get("brokerEpoch")?.as_i64()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_read_as_kafka_writes_them() {
        let text = "0\n2\neu-west.orders 1 125\n-t 0 0\n";
        let lines = parse_offsets(text.replace('\n', "\r\n").as_bytes()).unwrap();
        assert_eq!(
            (lines[0].topic.as_str(), lines[0].partition, lines[0].offset),
            ("eu-west.orders", 1, 125)
        );
        assert_eq!(encode_offsets(&lines), text);
        assert_eq!(parse_offsets(b""), Ok(vec![]));
    }

    #[test]
    fn what_stops_a_broker_is_malformed() {
        assert_eq!(parse_epochs(b"0\n1\n0 x\n").unwrap_err().position, 4);
        assert!(parse_epochs(b"0\n2\n0 0\n").unwrap_err().why.contains("announces 2"));
        assert!(parse_epochs(&[0; 8]).is_err());
        assert!(parse_topic_id(b"").is_err());
        assert!(parse_meta_properties(b"version=1\nnode.id=1\n").is_err());
    }
}
