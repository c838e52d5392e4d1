//! The fields of a scenario that only the writer uses.

use super::fields::{Field, Fields, NATURAL};
use crate::base::error::Result;
use crate::base::yaml::Node;
use crate::format::checkpoint::{encode_id, parse_id};
use crate::sim::layout::{FAULTS, Fault, Layout, MAX_TOPIC_LENGTH, is_topic_name};

/// The fields that are read here.
pub const FIELDS: [&str; 9] = [
    "topic",
    "topic_id",
    "partition",
    "partitions",
    "log_dir",
    "running",
    "cluster_id",
    "node_id",
    "faults",
];

/// The longest topic name leaves room for five digits in the name of a directory.
const MAX_PARTITIONS: i64 = 100_000;

/// Reads them.
pub fn read(fields: &Fields<'_>, settings: Vec<(String, String)>) -> Result<Layout> {
    let partitions =
        fields.read("partitions", |f| f.number(1..=MAX_PARTITIONS))?.unwrap_or(1) as i32;
    let highest_first = i64::from(i32::MAX - (partitions - 1));
    let first =
        fields.read("partition", |field| field.number(0..=highest_first))?.unwrap_or(0) as i32;
    let running = fields.read("running", Field::flag)?.unwrap_or(false);
    let node = node(fields)?;
    Ok(Layout {
        topic: fields.read("topic", topic)?.unwrap_or("scenario").to_owned(),
        partitions: first..=first + (partitions - 1),
        topic_id: fields.read("topic_id", topic_id)?,
        log_dir: fields.read("log_dir", Field::flag)?.unwrap_or(running || node.is_some()),
        running,
        node,
        settings,
        faults: fields.list("faults", fault)?,
    })
}

fn topic(field: Field<'_>) -> Result<&str> {
    let name = field.text()?;
    if is_topic_name(name) {
        return Ok(name);
    }
    Err(field.error("is not a name that Kafka accepts").with_help(format_args!(
        "A topic's name has up to {MAX_TOPIC_LENGTH} ASCII letters, digits, dots, hyphens and \
         underscores."
    )))
}

fn topic_id(field: Field<'_>) -> Result<String> {
    let id = parse_id(field.text()?).filter(|id| *id != [0; 16]);
    id.as_ref().map(encode_id).ok_or_else(|| {
        field.error("is not a topic id").with_help(
            "Copy the 22 characters after TopicId in the output of `kafka-topics --describe`.",
        )
    })
}

fn node(fields: &Fields<'_>) -> Result<Option<(String, i32)>> {
    let node_id = fields.read("node_id", |field| field.number(0..=i32::MAX.into()))?;
    let Some(cluster) = fields.get("cluster_id") else {
        return fields.get("node_id").map_or(Ok(None), |id| Err(id.error("needs a `cluster_id`")));
    };
    let id = cluster.text()?;
    if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        return Err(cluster.error("must be made of letters, digits, hyphens and underscores"));
    }
    Ok(Some((id.to_owned(), node_id.unwrap_or(1) as i32)))
}

/// A name, or a map with a name and a segment.
fn fault(node: &Node) -> Result<Fault> {
    let kinds = FAULTS.map(|(kind, name, _)| (name, kind));
    if node.text().is_some() {
        return Ok(Fault { kind: Field { name: "fault", node }.choice(&kinds)?, segment: None });
    }
    let fields = Fields::of(node, "a fault", &["name", "segment"])?;
    Ok(Fault {
        kind: fields.require("name", "`name: torn-tail`")?.choice(&kinds)?,
        segment: fields.read("segment", |field| field.number(NATURAL))?,
    })
}
