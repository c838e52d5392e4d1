//! Recognizes and parses YAML and JSON, with errors that cannot show a secret.

use super::intake::Intake;
use super::paste;
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::yaml::{self, Content, Node, SyntaxProblem};

/// A scalar, or a list of scalars joined by commas, which is how Kafka takes a list.
pub fn value(node: &Node) -> Option<String> {
    match &node.content {
        Content::Null if node.as_written() == Some("") => Some(String::new()),
        Content::Null => Some("null".to_owned()),
        Content::Scalar(text) => Some(text.to_string()),
        Content::List(items) => {
            items.iter().map(Node::text).collect::<Option<Vec<_>>>().map(|all| all.join(","))
        }
        // Without quotes, a template's `{{ ... }}` parses as a map whose key is a map.
        Content::Map(pairs) => {
            pairs.iter().any(|(key, _)| !key.pairs().is_empty()).then(|| "{{".to_owned())
        }
    }
}

/// Whether text starts as YAML or JSON does, and is not one of the line forms that start alike.
pub fn looks_like(text: &str) -> bool {
    let start = pattern!(
        r#"(?x)^\s*( --- | %YAML | -\s | ["']?[\w./$-]+["']?:(\s|$) | "[^"]+":
          | \{\s*($|["'}]|\w+:) | \[\s*($|[{"\]]) )"#
    );
    let line_form = pattern!(r"^\s*Topic:|^\S+\.(properties|log):\s+\S+ ?=");
    paste::first_content(text)
        .is_some_and(|(_, line)| start.is_match(line) && !line_form.is_match(line))
}

/// Parses every document of `text`.
pub fn parse(intake: &Intake<'_>, text: &str) -> Result<Vec<Node>> {
    yaml::parse(&intake.name, text).map_err(|error| {
        let (name, line) = (&intake.name, error.origin.line());
        let SyntaxProblem::Invalid(problem) = &error.problem else {
            return intake.error(line, format!("cannot read {name}: {}", error.problem), "here");
        };
        let form = if text.trim_start().starts_with(['{', '[']) { "JSON" } else { "YAML" };
        let help = match text.contains("{{") {
            true => "If this is a template, render it first, as with `helm template`.",
            false => "Check the indentation and the quotes on this line and the one above.",
        };
        intake.error(line, format!("{name} is not valid {form}"), problem).with_help(help)
    })
}
