//! AsyncAPI 2 and 3: channels with Kafka bindings.

use super::definition::Definition;
use super::intake::Intake;
use super::tree;
use crate::base::error::Result;
use crate::base::yaml::Node;
use crate::settings::{Tool, UnknownCause, Unread};

/// A longer chain of `$ref`s is taken for a loop.
const MAX_HOPS: usize = 16;

/// Adds each channel that is a Kafka topic.
pub fn read(intake: &mut Intake<'_>, root: &Node) -> Result<()> {
    let entries = |key| root.get(key).into_iter().flat_map(Node::entries);
    let is_kafka =
        |server: &Node| server.field(&["protocol"]).is_some_and(|p| p.starts_with("kafka"));
    let servers: Vec<_> = entries("servers").collect();
    let all_kafka = !servers.is_empty() && servers.iter().all(|(_, server)| is_kafka(server));
    for (id, channel) in entries("channels") {
        let Some(channel) = resolved(intake, root, channel) else { continue };
        let bindings = child(intake, root, channel, "bindings");
        let binding = bindings.and_then(|bindings| child(intake, root, bindings, "kafka"));
        if binding.is_none() && !all_kafka {
            continue;
        }
        let name = binding.and_then(|binding| binding.field(&["topic"]));
        let name = name.or(channel.field(&["address"])).unwrap_or(id);
        let Some(binding) = binding else {
            intake.topic(name, channel.line());
            continue;
        };
        let mut definition =
            Definition { start: channel, ..Definition::new(Tool::Other, name, binding) };
        if binding.at(&["topicConfiguration", "$ref"]).is_some() {
            match child(intake, root, binding, "topicConfiguration") {
                Some(config) => definition.inherited = tree::pairs(config),
                None => definition
                    .unknown
                    .push((None, UnknownCause::Missing("the target of its $ref".into()))),
            }
        }
        definition.add(intake)?;
    }
    Ok(())
}

fn child<'n>(
    intake: &mut Intake<'_>,
    root: &'n Node,
    node: &'n Node,
    key: &str,
) -> Option<&'n Node> {
    resolved(intake, root, node.get(key)?)
}

/// Follows `$ref`s within the document.
fn resolved<'n>(intake: &mut Intake<'_>, root: &'n Node, start: &'n Node) -> Option<&'n Node> {
    let step = |node: &'n Node, key: &str| node.get(&key.replace("~1", "/").replace("~0", "~"));
    let mut node = start;
    for _ in 0..MAX_HOPS {
        let Some(pointer) = node.field(&["$ref"]) else { return Some(node) };
        let target =
            pointer.strip_prefix("#/").and_then(|path| path.split('/').try_fold(root, step));
        let Some(target) = target else { break };
        node = target;
    }
    intake.remark(start.line(), Unread::Reference);
    None
}
