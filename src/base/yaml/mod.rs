//! YAML and JSON as a tree whose nodes remember where they were written.
//!
//! Scalars stay text, so that no large number is rounded. Aliases and `<<` merges are resolved.

mod events;
mod parse;

use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;

pub use parse::{MAX_DEPTH, SyntaxError, SyntaxProblem, parse};

use crate::base::error::Error;
use crate::base::input::TextInput;

/// Where a node was written.
#[derive(Clone, Debug)]
pub enum Origin {
    /// At these bytes of a text.
    Text { source: Rc<TextInput>, bytes: Range<usize>, line: usize },
    /// In the flag, or the call, of this name. The name is empty for the flags as a whole.
    Argument(&'static str),
}

impl Origin {
    /// An error that points here. It shows the line, so it is not for a file that may hold secrets.
    pub fn error(&self, message: impl Display) -> Error {
        match self {
            Self::Argument("") => Error::new(message),
            Self::Argument(name) => Error::new(format_args!("{name}: {message}")),
            Self::Text { source, bytes, .. } => {
                let last = source.text.trim_end().len().saturating_sub(1);
                let span = bytes.start.min(last)..bytes.end.max(bytes.start + 1);
                Error::new(message).at(&source.name, &source.text, span, "here")
            }
        }
    }

    /// The line, counted from 1. An argument has the line 0.
    pub fn line(&self) -> usize {
        match self {
            Self::Text { line, .. } => *line,
            Self::Argument(_) => 0,
        }
    }
}

/// What a node holds. Aliases share their anchor's content, so that they cannot multiply memory.
#[derive(Clone, Debug)]
pub enum Content {
    /// `null`, `~` or nothing at all.
    Null,
    /// A value under a local tag keeps the tag before it: `!Ref Retention`.
    Scalar(Rc<str>),
    List(Rc<Vec<Node>>),
    /// Keys and values in order. A repeated key is kept, so that a reader can refuse it.
    Map(Rc<Vec<(Node, Node)>>),
}

/// A value and where it was written.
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

    /// An empty map that `argument` calls for.
    pub fn map(argument: &'static str) -> Self {
        Self { content: Content::Map(Rc::default()), origin: Origin::Argument(argument) }
    }

    /// The line where the value starts, counted from 1.
    pub fn line(&self) -> usize {
        self.origin.line()
    }

    /// A scalar as it stands in the file, with its quotes. It is empty for a missing value.
    pub fn as_written(&self) -> Option<&str> {
        let Origin::Text { source, bytes, .. } = &self.origin else { return None };
        source.text.get(bytes.clone())
    }

    /// The text of a scalar.
    pub fn text(&self) -> Option<&str> {
        if let Content::Scalar(text) = &self.content { Some(text) } else { None }
    }

    /// The items of a list. Any other node has none.
    pub fn items(&self) -> &[Self] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }

    /// The keys and values of a map. Any other node has none.
    pub fn pairs(&self) -> &[(Self, Self)] {
        if let Content::Map(pairs) = &self.content { pairs } else { &[] }
    }

    /// The entries of a map whose keys are scalars.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Self)> {
        self.pairs().iter().filter_map(|(key, value)| Some((key.text()?, value)))
    }

    /// The value of a key. If the key is repeated, the last value counts.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().rfind(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// The value at the end of a path of keys.
    pub fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The text under the first of `keys` that has a scalar that is not empty.
    pub fn field(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key)?.text().filter(|text| !text.is_empty()))
    }
}
