//! Takes the topics and the broker settings out of evaluated Terraform.

use super::definition::{Definition, NAME};
use super::document::{self, Walk};
use super::intake::{Intake, Owner};
use super::shared::Shared;
use super::terraform::{Instance, Parsed, is_terraform_file};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::Tool;

/// Refuses a file that Terraform would refuse. A paste may start and stop anywhere.
pub fn check_syntax(intake: &Intake<'_>, parsed: &Parsed) -> Result<()> {
    let name = &intake.name;
    if let Some(line) = parsed.too_deep_at {
        return Err(intake.error(
            line,
            format!("cannot read {name}: blocks are nested too deeply"),
            "here",
        ));
    }
    match parsed
        .broken_lines
        .first()
        .filter(|_| is_terraform_file(name) && intake.text.contains("resource \""))
    {
        Some(line) => Err(intake
            .error(*line, format!("cannot parse {name}"), "not valid Terraform")
            .with_help("Check this line and its braces. `terraform validate` gives details.")),
        None => Ok(()),
    }
}

/// Adds the topics and broker settings of one instance.
pub fn read(intake: &mut Intake<'_>, instance: &Instance, shared: &Shared) -> Result<()> {
    let Instance { kind, address, node, stands_for_unknown } = instance;
    let Some(address) = address else { return document::read(intake, node, shared) };
    let is_topic = pattern!(r"(kafka|msk|redpanda)\w*_topic$").is_match(kind);
    if let Some(source) = stands_for_unknown
        .as_ref()
        .filter(|_| is_topic || (kind.is_empty() && pattern!("(?i)kafka|topic").is_match(address)))
    {
        intake.loose(Owner::Unlisted(source.to_string()), Vec::new(), intake.origin_of(node));
    } else if is_topic {
        let tool = match kind.as_str() {
            "aiven_kafka_topic" => Tool::TerraformAiven,
            "kafka_topic" | "confluent_kafka_topic" | "redpanda_topic" => Tool::Terraform,
            _ => Tool::Other,
        };
        Definition {
            resource: Some(address),
            ..Definition::new(tool, node.field(NAME).unwrap_or(""), node)
        }
        .add(intake)?;
    } else if kind.is_empty() {
        Walk::arguments(intake, shared, address, address, node)?;
    } else if pattern!("kafka|msk|helm_release|manifest|^kubernetes_|^docker_container")
        .is_match(kind)
        && !kind.contains("connect")
    {
        Walk::arguments(intake, shared, kind, address, node)?;
    }
    Ok(())
}
