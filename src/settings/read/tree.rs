//! Recognises YAML and JSON, and takes keys and values from their trees.

use super::intake::{Intake, Pair};
use super::paste;
use crate::base::error::Error;
use crate::base::pattern;
use crate::base::yaml::{Content, Node, SyntaxError, SyntaxProblem};

/// A scalar, or a list of scalars joined by commas, which is how Kafka takes a list.
pub fn value(node: &Node) -> Option<String> {
    match &node.content {
        Content::Null if node.as_written() == Some("") => Some(String::new()),
        Content::Null => Some("null".to_owned()),
        // YAML 1.1, which these tools read, allows `86_400_000`.
        Content::Scalar(text)
            if node.as_written() == Some(text) && pattern!(r"^[1-9]\d*_[\d_]*$").is_match(text) =>
        {
            Some(text.replace('_', ""))
        }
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

/// An entry of a map, if its value could be a setting's.
pub fn pair(key: &str, node: &Node) -> Option<Pair> {
    Some(Pair::at(key, &value(node)?, node))
}

/// The entries of a map that could be settings.
pub fn pairs(node: &Node) -> Vec<Pair> {
    node.entries().filter_map(|(key, child)| pair(key, child)).collect()
}

/// Every such entry at any depth, with its keys from `node` down joined by dots.
pub fn leaves(node: &Node) -> Vec<(String, Pair)> {
    let mut found: Vec<_> = node.items().iter().flat_map(leaves).collect();
    for (key, child) in node.entries() {
        match pair(key, child) {
            Some(pair) => found.push((key.to_owned(), pair)),
            None => found.extend(
                leaves(child).into_iter().map(|(path, pair)| (format!("{key}.{path}"), pair)),
            ),
        }
    }
    found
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

/// Words a syntax error in `text`.
pub fn syntax_error(intake: &Intake<'_>, text: &str, error: &SyntaxError) -> Error {
    let (name, line) = (&intake.name, error.origin.line());
    let SyntaxProblem::Invalid(problem) = &error.problem else {
        return intake.error(line, format!("cannot read {name}: {}", error.problem), "here");
    };
    let form = if text.trim_start().starts_with(['{', '[']) { "JSON" } else { "YAML" };
    let help = match text.contains("{{") || text.contains("{%") {
        true => "If this is a template, render it first, as with `helm template`.",
        false => "Check the indentation and the quotes on this line and the one above.",
    };
    intake.error(line, format!("{name} is not valid {form}"), problem).with_help(help)
}
