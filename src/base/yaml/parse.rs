//! Builds the tree from libyaml's events.
//!
//! The size and depth that a walk would meet are counted while the tree is built, so an alias bomb
//! or deep nesting is refused before anything follows it.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::rc::Rc;

use super::events::{Event, Events, Position, Style};
use super::{Content, Node, Origin};
use crate::base::input::TextInput;
use crate::base::pattern;

/// How deeply maps and lists may nest.
pub const MAX_DEPTH: usize = 100;
/// With its aliases written out, a file may be this many times its own size, or one mebibyte.
const MAX_GROWTH: usize = 30;

/// Why a text could not be parsed, and where.
#[derive(Debug)]
pub struct SyntaxError {
    pub problem: SyntaxProblem,
    pub origin: Origin,
}

/// What is wrong with a text. It displays as a clause that never quotes the input.
#[derive(Debug, PartialEq, Eq)]
pub enum SyntaxProblem {
    /// libyaml's description of a syntax error.
    Invalid(String),
    TooDeep,
    AliasWithoutAnchor,
    AliasesTooLarge,
}

impl fmt::Display for SyntaxProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Invalid(problem) => problem,
            Self::TooDeep => "maps and lists are nested too deeply",
            Self::AliasWithoutAnchor => "this alias has no anchor, or lies inside its own anchor",
            Self::AliasesTooLarge => "the aliases expand too far",
        })
    }
}

/// A node, with its size in bytes and its depth once its aliases are written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    bytes: usize,
    depth: usize,
}

/// A map or list whose end has not been read yet.
struct Open {
    is_map: bool,
    anchor: Option<String>,
    origin: Origin,
    children: Vec<Node>,
    bytes: usize,
    depth: usize,
}

/// Parses every document of a YAML or JSON text. Empty documents are left out.
pub fn parse(name: &str, text: &str) -> Result<Vec<Node>, SyntaxError> {
    let source = Rc::new(TextInput { name: name.to_owned(), text: tidy(text) });
    let origin =
        |at: Position| Origin::Text { source: source.clone(), bytes: at.bytes, line: at.line };
    let mut events = Events::new(&source.text);
    let mut room = text.len().saturating_mul(MAX_GROWTH).max(1 << 20);
    let (mut documents, mut open) = (Vec::new(), Vec::<Open>::new());
    let mut anchors = HashMap::<String, Measured>::new();
    loop {
        let (event, mut at) = events.next().map_err(|(problem, mut at)| {
            let before =
                &source.text.as_bytes()[..at.bytes.start.min(source.text.trim_end().len())];
            at.line = before.iter().filter(|byte| **byte == b'\n').count() + 1;
            SyntaxError { problem: SyntaxProblem::Invalid(problem), origin: origin(at) }
        })?;
        at.line += usize::from(matches!(event, Event::Scalar { style: Style::Block, .. }));
        let origin = origin(at);
        let refuse = |problem| SyntaxError { problem, origin: origin.clone() };
        let (finished, anchor) = match event {
            Event::StreamEnd => return Ok(documents),
            Event::Boundary => continue,
            Event::Scalar { text, style, tag, anchor } => {
                let bytes = text.len() + 1;
                let node = Node { content: scalar(text, style, tag), origin: origin.clone() };
                (Measured { node, bytes, depth: 1 }, anchor)
            }
            Event::Alias(anchor) => {
                let target = anchors.get(&anchor);
                let target = target.ok_or_else(|| refuse(SyntaxProblem::AliasWithoutAnchor))?;
                let rest = room.checked_sub(target.bytes);
                room = rest.ok_or_else(|| refuse(SyntaxProblem::AliasesTooLarge))?;
                (target.clone(), None)
            }
            Event::Start { .. } if open.len() >= MAX_DEPTH => {
                return Err(refuse(SyntaxProblem::TooDeep));
            }
            Event::Start { is_map, anchor } => {
                open.push(Open {
                    is_map,
                    anchor,
                    origin,
                    children: Vec::new(),
                    bytes: 1,
                    depth: 1,
                });
                continue;
            }
            Event::End => match open.pop() {
                Some(ended) => ended.close(),
                None => continue,
            },
        };
        if finished.depth > MAX_DEPTH {
            return Err(refuse(SyntaxProblem::TooDeep));
        }
        anchors.extend(anchor.map(|anchor| (anchor, finished.clone())));
        match open.last_mut() {
            Some(parent) => {
                parent.bytes = parent.bytes.saturating_add(finished.bytes);
                parent.depth = parent.depth.max(finished.depth + 1);
                parent.children.push(finished.node);
            }
            None if matches!(finished.node.content, Content::Null) => {}
            None => documents.push(finished.node),
        }
    }
}

/// Removes what surrounds pasted YAML, and what JSON has and YAML lacks. Lines keep their numbers.
fn tidy(text: &str) -> String {
    let text = pattern!(r"(?m)^[ \t]*```.*|^//.*").replace_all(text, "");
    if !pattern!(r"\A(\s|//.*)*[\[{]").is_match(&text) {
        return pattern!(r"(?m)^[ \t]+// .*").replace_all(&text, "").into_owned();
    }
    // libyaml refuses the surrogate pairs with which JSON escapes an emoji.
    let pair = pattern!(r"\\\\|\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})");
    let text = pair.replace_all(&text, |found: &regex::Captures<'_>| {
        let unit = |group| u16::from_str_radix(found.get(group)?.as_str(), 16).ok();
        match unit(1).zip(unit(2)) {
            Some((high, low)) => String::from_utf16_lossy(&[high, low]),
            None => found[0].to_owned(),
        }
    });
    pattern!(r"(?m)^[ \t]*//.*|\t").replace_all(&text, " ").into_owned()
}

fn scalar(text: String, style: Style, tag: Option<String>) -> Content {
    match tag {
        Some(tag) if tag.starts_with('!') && tag.len() > 1 => {
            Content::Scalar(format!("{tag} {text}").into())
        }
        _ if style == Style::Plain && matches!(&*text, "" | "~" | "null") => Content::Null,
        _ => Content::Scalar(text.into()),
    }
}

impl Open {
    fn close(self) -> (Measured, Option<String>) {
        let content = match self.is_map {
            true => Content::Map(Rc::new(merged(self.children))),
            false => Content::List(Rc::new(self.children)),
        };
        let node = Node { content, origin: self.origin };
        (Measured { node, bytes: self.bytes, depth: self.depth }, self.anchor)
    }
}

/// Pairs up the children of a map, and resolves `<<`. The map's own keys beat merged keys, and an
/// earlier merged map beats a later one.
fn merged(children: Vec<Node>) -> Vec<(Node, Node)> {
    let mut children = children.into_iter();
    let pairs = std::iter::from_fn(|| children.next().zip(children.next()));
    let (merges, mut own): (Vec<_>, Vec<_>) = pairs.partition(|(key, value)| {
        key.text() == Some("<<") && matches!(value.content, Content::Map(_) | Content::List(_))
    });
    if merges.is_empty() {
        return own;
    }
    let mut taken: HashSet<Option<&str>> = own.iter().map(|(key, _)| key.text()).collect();
    let maps = merges.iter().flat_map(|(_, value)| value.items().iter().chain([value]));
    let inherited = maps.flat_map(Node::pairs).filter(|(key, _)| taken.insert(key.text()));
    let mut all: Vec<_> = inherited.cloned().collect();
    all.append(&mut own);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root(text: &str) -> Node {
        parse("test", text).unwrap().remove(0)
    }

    #[test]
    fn own_keys_beat_merged_keys_and_earlier_maps_beat_later_maps() {
        let root = root("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n");
        let entries =
            root.get("c").unwrap().entries().map(|(key, node)| (key, node.text().unwrap()));
        assert_eq!(entries.collect::<Vec<_>>(), [("y", "1"), ("z", "2"), ("x", "3")]);
    }

    #[test]
    fn what_libyaml_accepts_is_accepted() {
        let root =
            root("a:\n  test: [\n  \"é\",\n  ]\n  text: \"one\ntwo\"\n  tags: [!x, b]\n  last: 1");
        assert_eq!(root.at(&["a", "text"]).unwrap().text(), Some("one two"));
        let last = root.at(&["a", "last"]).unwrap();
        assert_eq!((last.line(), last.as_written()), (8, Some("1")));
    }

    #[test]
    fn json_keeps_its_escapes() {
        let root = root("{\n\t// note\n\t\"a\":\"\\ud83d\\ude00\\/\"}");
        assert_eq!(root.field(&["a"]), Some("😀/"));
    }

    #[test]
    fn bombs_are_refused() {
        let levels =
            (1..12).map(|n| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9)));
        let bomb = format!("k0: &k0 x\n{}", levels.collect::<String>());
        let problem = |text: &str| parse("test", text).unwrap_err().problem;
        assert_eq!(problem(&bomb), SyntaxProblem::AliasesTooLarge);
        assert_eq!(problem(&"[".repeat(100_000)), SyntaxProblem::TooDeep);
        assert_eq!(problem("&a [*a]"), SyntaxProblem::AliasWithoutAnchor);
    }
}
