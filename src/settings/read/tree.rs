//! YAML and JSON as a tree that remembers its lines.
//!
//! An alias shares its anchor's node. What a walk would meet is counted as the tree is built, so an
//! alias bomb or deep nesting is refused before anything follows it.

use std::collections::HashMap;
use std::rc::Rc;

use saphyr_parser::{Event, Parser};

use super::intake::Intake;
use super::paste;
use crate::base::error::Result;
use crate::base::pattern;

/// How deeply maps and lists may nest.
pub const MAX_DEPTH: usize = 100;
/// With its aliases written out, a file may be this many times its own size, or one mebibyte.
const MAX_GROWTH: usize = 30;

/// What a node holds.
#[derive(Debug)]
pub enum Content {
    Text(String),
    List(Vec<Rc<Node>>),
    /// In order, and with repeated keys: the last one counts.
    Map(Vec<(String, Rc<Node>)>),
}

/// A value and the line where it starts.
#[derive(Debug)]
pub struct Node {
    pub content: Content,
    pub line: usize,
    /// Roughly its size in bytes, with aliases written out.
    weight: usize,
    depth: usize,
}

impl Node {
    /// A node on line `line`.
    pub fn new(content: Content, line: usize) -> Rc<Self> {
        let mut node = Self { content, line, weight: 1, depth: 1 };
        let children = node.items().iter().map(|item| (0, item));
        let children = children.chain(node.entries().iter().map(|(key, value)| (key.len(), value)));
        let own = node.text().map_or(0, str::len) + 1;
        (node.weight, node.depth) = children.fold((own, 1), |(weight, depth), (key, child)| {
            (weight.saturating_add(key).saturating_add(child.weight), depth.max(child.depth + 1))
        });
        Rc::new(node)
    }

    /// The text of a scalar.
    pub fn text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    /// The items of a list, or none.
    pub fn items(&self) -> &[Rc<Self>] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    /// The entries of a map, or none.
    pub fn entries(&self) -> &[(String, Rc<Self>)] {
        if let Content::Map(entries) = &self.content { entries } else { &[] }
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().rfind(|(name, _)| name == key).map(|(_, value)| &**value)
    }

    /// The value at the end of a path of keys.
    pub fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The text under the first of `keys` that has any.
    pub fn field(&self, keys: &[&str]) -> Option<&str> {
        let is_null = |text: &&str| matches!(*text, "" | "~" | "null");
        keys.iter().find_map(|key| self.get(key)?.text().filter(|text| !is_null(text)))
    }

    /// A scalar, or a list of them joined by commas, as Kafka takes a list.
    pub fn value(&self) -> Option<String> {
        match &self.content {
            Content::Text(text) => Some(text.clone()),
            Content::List(items) => items
                .iter()
                .map(|item| item.text())
                .collect::<Option<Vec<_>>>()
                .map(|all| all.join(",")),
            Content::Map(_) => None,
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

/// A map or list whose end has not been read.
struct Open {
    is_map: bool,
    anchor: usize,
    line: usize,
    children: Vec<Rc<Node>>,
}

/// Parses every document of `text`.
pub fn parse(intake: &Intake<'_>, text: &str) -> Result<Vec<Rc<Node>>> {
    let json = text.trim_start().starts_with(['{', '[']);
    // JSON has tabs and surrogate pairs, which YAML refuses, and often comments. No setting does.
    let foreign = pattern!(r"(?m)^[ \t]*//.*|\t|\\u[dD][89a-fA-F]\w\w");
    let text = if json { foreign.replace_all(text, " ") } else { text.into() };
    let mut room = text.len().saturating_mul(MAX_GROWTH).max(1 << 20);
    let (mut documents, mut open, mut anchors) = (Vec::new(), Vec::<Open>::new(), HashMap::new());
    let too_much = |line, what: &str| {
        let message = format!("{} {what}", intake.name);
        intake.error(line, message, "here").with_help("No file of Kafka settings needs that.")
    };
    for event in Parser::new_from_str(&text) {
        let (event, span) = event.map_err(|error| {
            let form = if json { "JSON" } else { "YAML" };
            let line = error.marker().line().min(text.lines().count());
            // The parser's own words can quote the input.
            let label = error.info().split(['`', '\'', '"']).next().unwrap_or("");
            let help = match text.contains("{{") {
                true => "If this is a template, render it first, as with `helm template`.",
                false => "Check the indentation and the quotes on this line and the one above.",
            };
            intake
                .error(line, format!("{} is not valid {form}", intake.name), label)
                .with_help(help)
        })?;
        let line = span.start.line();
        let (node, anchor) = match event {
            Event::Scalar(text, _, anchor, _) => {
                (Node::new(Content::Text(text.into()), line), anchor)
            }
            Event::Alias(anchor) => {
                let node: Option<&Rc<Node>> = anchors.get(&anchor);
                let node =
                    node.ok_or_else(|| too_much(line, "has an alias inside its own anchor"))?;
                let rest = room.checked_sub(node.weight);
                room = rest.ok_or_else(|| too_much(line, "has aliases that expand too far"))?;
                (node.clone(), 0)
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(Open { is_map, anchor, line, children: Vec::new() });
                if open.len() > MAX_DEPTH {
                    return Err(too_much(line, "is nested too deeply"));
                }
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => match open.pop() {
                Some(ended) => (ended.node(), ended.anchor),
                None => continue,
            },
            _ => continue,
        };
        if node.depth > MAX_DEPTH {
            return Err(too_much(line, "is nested too deeply"));
        }
        if anchor > 0 {
            anchors.insert(anchor, node.clone());
        }
        open.last_mut().map_or(&mut documents, |parent| &mut parent.children).push(node);
    }
    Ok(documents)
}

impl Open {
    fn node(&self) -> Rc<Node> {
        if !self.is_map {
            return Node::new(Content::List(self.children.clone()), self.line);
        }
        let (mut merged, mut own) = (Vec::new(), Vec::new());
        for [key, value] in self.children.as_chunks().0 {
            match key.text().unwrap_or("{{") {
                "<<" => {
                    let maps = value.items().iter().rev().chain([value]);
                    merged.extend(maps.flat_map(|map| map.entries()).cloned());
                }
                key => own.push((key.to_owned(), value.clone())),
            }
        }
        if !merged.is_empty() {
            let replaced: std::collections::HashSet<&String> =
                own.iter().map(|(key, _)| key).collect();
            merged.retain(|(key, _)| !replaced.contains(key));
        }
        merged.append(&mut own);
        Node::new(Content::Map(merged), self.line)
    }
}
