//! A scenario's text as a tree whose nodes remember where they came from.
//!
//! JSON is read as the YAML that it also is. Flags add nodes to the same tree, so that one reader
//! checks all three forms.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};

use crate::base::error::{Error, Result};

/// No scenario nests a quarter as deep.
const MAX_DEPTH: usize = 24;

/// A named text.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
}

/// Where a node was written.
#[derive(Clone, Debug)]
pub enum Origin {
    /// At these characters of a text.
    Text(Rc<Source>, Range<usize>),
    /// In the flag, or the call, of this name. The name is empty for the flags as a whole.
    Argument(&'static str),
}

impl Origin {
    /// An error that points here.
    pub fn error(&self, message: impl Display) -> Error {
        match self {
            Self::Argument("") => Error::new(message),
            Self::Argument(name) => Error::new(format_args!("{name}: {message}")),
            Self::Text(source, chars) => {
                let Source { name, text } = &**source;
                let byte = |index| text.char_indices().nth(index).map_or(text.len(), |(at, _)| at);
                let last = text.trim_end().len().saturating_sub(1);
                let span = byte(chars.start).min(last)..byte(chars.end.max(chars.start + 1));
                Error::new(message).at(name, text, span, "here")
            }
        }
    }
}

/// What a node holds. Aliases share their anchor's content, so that they cannot multiply memory.
#[derive(Clone, Debug)]
pub enum Content {
    Null,
    Scalar(Rc<str>),
    List(Rc<Vec<Node>>),
    Map(Rc<Vec<(Node, Node)>>),
}

/// A value and its origin.
#[derive(Clone, Debug)]
pub struct Node {
    pub content: Content,
    pub origin: Origin,
}

impl Node {
    /// A single value that was given as `argument`.
    pub fn scalar(argument: &'static str, value: impl Display) -> Self {
        let content = Content::Scalar(value.to_string().into());
        Self { content, origin: Origin::Argument(argument) }
    }

    /// A map without fields yet, which `argument` calls for.
    pub fn map(argument: &'static str) -> Self {
        Self { content: Content::Map(Rc::default()), origin: Origin::Argument(argument) }
    }

    /// Its text, if it is a single value.
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// What a field of this map holds.
    fn get(&self, field: &str) -> Option<&Content> {
        let Content::Map(fields) = &self.content else { return None };
        fields.iter().find(|(key, _)| key.names(field)).map(|(_, value)| &value.content)
    }

    /// Whether this map has `field`.
    pub fn has(&self, field: &str) -> bool {
        self.get(field).is_some()
    }

    /// The single value of a field of this map.
    pub fn text_of(&self, field: &str) -> Option<&str> {
        match self.get(field)? {
            Content::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// Whether the map in `outer` has `field`.
    pub fn has_within(&self, outer: &str, field: &str) -> bool {
        matches!(self.get(outer), Some(Content::Map(all)) if all.iter().any(|(key, _)| key.names(field)))
    }

    /// Whether this is the key of `field`. A field that ends in `_ms` may be written without that.
    pub fn names(&self, field: &str) -> bool {
        self.text().is_some_and(|key| key == field || Some(key) == field.strip_suffix("_ms"))
    }

    /// Gives a field of this map a value. Anything but a map is left for the reader to refuse.
    pub fn set(&mut self, field: &str, value: Node) {
        let origin = value.origin.clone();
        if let Some(place) = self.entry(field, &origin) {
            *place = value;
        }
    }

    /// Gives a value to a field of the map in `outer`.
    pub fn set_within(&mut self, outer: &str, field: &str, value: Node) {
        if let Some(inner) = self.entry(outer, &value.origin) {
            inner.set(field, value);
        }
    }

    /// Gives a value to a field of the first map in the list `outer`, which is added if need be.
    pub fn set_in_first(&mut self, outer: &str, field: &str, value: Node) {
        if !matches!(self.get(outer), Some(Content::List(items)) if !items.is_empty()) {
            self.push(
                outer,
                Self { content: Content::Map(Rc::default()), origin: value.origin.clone() },
            );
        }
        if let Some(Node { content: Content::List(items), .. }) = self.entry(outer, &value.origin) {
            Rc::make_mut(items)[0].set(field, value);
        }
    }

    /// Takes a field out of this map.
    pub fn remove(&mut self, field: &str) {
        if let Content::Map(fields) = &mut self.content {
            Rc::make_mut(fields).retain(|(key, _)| !key.names(field));
        }
    }

    /// Adds an item to the list in a field of this map.
    pub fn push(&mut self, field: &str, item: Node) {
        let Some(list) = self.entry(field, &item.origin) else { return };
        match &mut list.content {
            Content::Null => list.content = Content::List(Rc::new(vec![item])),
            Content::List(items) => Rc::make_mut(items).push(item),
            _ => {}
        }
    }

    /// A field of this map, which is added as null if it is missing.
    fn entry(&mut self, field: &str, origin: &Origin) -> Option<&mut Node> {
        if matches!(self.content, Content::Null) {
            self.content = Content::Map(Rc::default());
        }
        let Content::Map(fields) = &mut self.content else { return None };
        let fields = Rc::make_mut(fields);
        let index = fields.iter().position(|(key, _)| key.names(field)).unwrap_or_else(|| {
            let node = |content| Node { content, origin: origin.clone() };
            fields.push((node(Content::Scalar(field.into())), node(Content::Null)));
            fields.len() - 1
        });
        Some(&mut fields[index].1)
    }
}

/// Parses one JSON or YAML document.
pub fn parse(name: &str, text: &str) -> Result<Node> {
    let source = Rc::new(Source { name: name.to_owned(), text: tidy(text) });
    let events = Parser::new_from_str(&source.text);
    let mut builder = Builder { events, source: &source, anchors: HashMap::new() };
    let mut root = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, origin) => {
                let node = builder.node(event, origin, 0)?;
                if matches!(node.content, Content::Null) {
                    continue;
                }
                if root.replace(node.clone()).is_some() {
                    return Err(node.origin.error("a scenario file holds only one document"));
                }
            }
        }
    }
    root.ok_or_else(|| {
        Error::new(format_args!("{name} is empty"))
            .with_help("A scenario needs at least a duration, as in `duration: 2h`.")
    })
}

/// Blanks the lines of a Markdown fence and of `//` comments. Every other line keeps its place.
fn tidy(text: &str) -> String {
    let stray = |line: &str| ["```", "//"].iter().any(|start| line.trim_start().starts_with(start));
    let lines: Vec<&str> =
        text.split('\n').map(|line| if stray(line) { "" } else { line }).collect();
    let text = lines.join("\n");
    // JSON allows tabs wherever it allows spaces, and YAML does not.
    if text.trim_start().starts_with('{') { text.replace('\t', " ") } else { text }
}

struct Builder<'a> {
    events: Parser<'a, saphyr_parser::StrInput<'a>>,
    source: &'a Rc<Source>,
    anchors: HashMap<usize, Content>,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Origin)> {
        let origin =
            |span: Span| Origin::Text(Rc::clone(self.source), span.start.index()..span.end.index());
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, origin(span))),
            Some(Err(error)) => Err(origin(Span::empty(*error.marker()))
                .error(format_args!("this is neither JSON nor YAML: {}", error.info()))),
            None => Ok((Event::StreamEnd, origin(Span::default()))),
        }
    }

    fn node(&mut self, event: Event<'a>, origin: Origin, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            return Err(origin.error("this is nested too deeply to be a scenario"));
        }
        let (content, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let null = style == ScalarStyle::Plain && matches!(&*text, "" | "~" | "null");
                (if null { Content::Null } else { Content::Scalar(text.into()) }, anchor)
            }
            Event::SequenceStart(anchor, _) => (Content::List(self.items(depth)?.into()), anchor),
            Event::MappingStart(anchor, _) => {
                let mut items = self.items(depth)?.into_iter();
                let pairs = std::iter::from_fn(|| items.next().zip(items.next()));
                (Content::Map(Rc::new(pairs.collect())), anchor)
            }
            Event::Alias(anchor) => match self.anchors.get(&anchor) {
                Some(content) => (content.clone(), 0),
                None => return Err(origin.error("this alias lies inside its own anchor")),
            },
            _ => return Err(origin.error("the scenario ends too early")),
        };
        if anchor > 0 {
            self.anchors.insert(anchor, content.clone());
        }
        Ok(Node { content, origin })
    }

    /// The nodes up to the end of the open list or map.
    fn items(&mut self, depth: usize) -> Result<Vec<Node>> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok(items),
                (event, origin) => items.push(self.node(event, origin, depth + 1)?),
            }
        }
    }
}
