//! The values of Terraform's language, with one more for what cannot be known offline.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::base::yaml::{Content, MAX_DEPTH, Node, Origin};

/// The largest size of one value, roughly in bytes. Locals that refer to each other can double in
/// size at each step.
const MAX_BYTES: usize = 16 << 20;

/// The result of an expression.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<str>),
    List(Rc<Measured<Vec<Value>>>),
    /// A map or an object. A set of strings is a map from each string to itself.
    Map(Rc<Measured<Map>>),
    /// It depends on something that was not given. The text has `${...}` for each unknown part.
    Unknown(Rc<str>),
    /// Terraform would fail here, unless `try` or `can` catches the failure.
    Error,
}

/// A collection with its size and depth, which are limited.
#[derive(Debug)]
pub struct Measured<T> {
    pub content: T,
    bytes: usize,
    depth: usize,
}

/// The entries of a map, in Terraform's order.
#[derive(Clone, Debug, Default)]
pub struct Map {
    /// Each value, with the place where it is written if that is known.
    pub entries: BTreeMap<Rc<str>, (Value, Option<Origin>)>,
    /// What stands for further entries that are unknown.
    pub more: Option<Rc<str>>,
}

impl Map {
    /// Adds entries that are unknown. Any of them could replace an earlier entry.
    pub fn add_unknown(&mut self, unknown: &Value) {
        let shown = unknown.text().unwrap_or_else(|| unknown.placeholder());
        self.entries.values_mut().for_each(|(value, _)| *value = Value::Unknown(shown.clone()));
        self.more = Some(shown);
    }
}

impl Value {
    /// An unknown value. `source` is a reference such as `var.days`, or the name of a function.
    pub fn unknown(source: &str) -> Self {
        Self::Unknown(format!("${{{source}}}").into())
    }

    pub fn string(text: String) -> Self {
        if text.len() > MAX_BYTES { Self::Error } else { Self::Text(text.into()) }
    }

    pub fn list(items: Vec<Self>) -> Self {
        let size = measure(items.iter());
        size.map_or(Self::Error, |(bytes, depth)| {
            Self::List(Rc::new(Measured { content: items, bytes, depth }))
        })
    }

    pub fn map(map: Map) -> Self {
        let keys: usize = map.entries.keys().map(|key| key.len()).sum();
        let size = measure(map.entries.values().map(|(value, _)| value));
        size.map_or(Self::Error, |(bytes, depth)| {
            Self::Map(Rc::new(Measured { content: map, bytes: bytes + keys, depth }))
        })
    }

    /// A map whose values have no place of their own.
    pub fn map_of<K: Into<Rc<str>>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), (value, None))).collect();
        Self::map(Map { entries, more: None })
    }

    /// A map whose values are written at the given nodes.
    pub fn map_at<'a>(entries: impl Iterator<Item = (&'a str, Self, &'a Node)>) -> Self {
        let entries =
            entries.map(|(key, value, node)| (key.into(), (value, Some(node.origin.clone()))));
        Self::map(Map { entries: entries.collect(), more: None })
    }

    /// A whole number where that is exact.
    pub fn number(number: f64) -> Self {
        match number {
            _ if !number.is_finite() => Self::Error,
            _ if number.fract() == 0.0 && number.abs() < 9e18 => Self::Int(number as i64),
            _ => Self::Float(number),
        }
    }

    pub fn parse_number(text: &str) -> Option<Self> {
        text.parse().map(Self::Int).ok().or_else(|| text.parse().ok().map(Self::number))
    }

    /// The size, roughly in bytes.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Unknown(text) => text.len() + 8,
            Self::List(list) => list.bytes,
            Self::Map(map) => map.bytes,
            _ => 8,
        }
    }

    /// Whether the value itself is unknown or an error. A collection may still hold such values.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Unknown(_) | Self::Error)
    }

    /// The value as a string, as Terraform converts it.
    pub fn text(&self) -> Option<Rc<str>> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Bool(value) => Some(value.to_string().into()),
            Self::Int(number) => Some(number.to_string().into()),
            Self::Float(number) => Some(number.to_string().into()),
            _ => None,
        }
    }

    /// What stands for the value where it cannot be shown as text.
    pub fn placeholder(&self) -> Rc<str> {
        if let Self::Unknown(shown) = self { shown.clone() } else { "${}".into() }
    }

    /// The value as an `Int` or a `Float`. Terraform converts a string that holds a number.
    pub fn to_number(&self) -> Option<Self> {
        match self {
            Self::Int(_) | Self::Float(_) => Some(self.clone()),
            Self::Text(text) => Self::parse_number(text),
            _ => None,
        }
    }

    pub fn float(&self) -> Option<f64> {
        match self.to_number()? {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn int(&self) -> Option<i64> {
        if let Self::Int(number) = self.to_number()? { Some(number) } else { None }
    }

    pub fn bool(&self) -> Option<bool> {
        self.text()?.parse().ok()
    }

    /// The keys and values of a map, or the indexes and items of a list. `None` unless every
    /// element is there.
    pub fn elements(&self) -> Option<Vec<(Self, Self)>> {
        match self {
            Self::List(list) => {
                Some((0..).map(Self::Int).zip(list.content.iter().cloned()).collect())
            }
            Self::Map(map) if map.content.more.is_none() => {
                let entries = map.content.entries.iter();
                Some(
                    entries
                        .map(|(key, (value, _))| (Self::Text(key.clone()), value.clone()))
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// `self[key]`.
    pub fn index(&self, key: &Self) -> Self {
        match (self, key.text()) {
            (Self::Unknown(_) | Self::Error, _) => self.clone(),
            _ if key.is_missing() => key.clone(),
            (Self::Map(map), Some(key)) => match map.content.entries.get(&key) {
                Some((value, _)) => value.clone(),
                None => map.content.more.clone().map_or(Self::Error, Self::Unknown),
            },
            (Self::List(list), Some(key)) => key
                .parse()
                .ok()
                .and_then(|at: usize| list.content.get(at))
                .cloned()
                .unwrap_or(Self::Error),
            _ => Self::Error,
        }
    }

    /// Reads the tree of a YAML or JSON file.
    pub fn from_node(node: &Node) -> Self {
        match &node.content {
            Content::Null => Self::Null,
            Content::Scalar(text) if node.as_written() != Some(text) => Self::Text(text.clone()),
            Content::Scalar(text) => match (text.parse(), text.parse()) {
                (Ok(number), _) => Self::Int(number),
                (_, Ok(flag)) => Self::Bool(flag),
                _ => Self::Text(text.clone()),
            },
            Content::List(items) => Self::list(items.iter().map(Self::from_node).collect()),
            Content::Map(_) => Self::map_at(
                node.entries().map(|(key, value)| (key, Self::from_node(value), value)),
            ),
        }
    }

    /// The value as a tree for the readers of settings. Null entries are left out, as Terraform
    /// does. What is unknown becomes a placeholder.
    pub fn to_node(&self, origin: &Origin) -> Node {
        let scalar =
            |text: Rc<str>| Node { content: Content::Scalar(text), origin: origin.clone() };
        let content = match self {
            Self::Null => Content::Null,
            Self::List(list) => Content::List(Rc::new(
                list.content.iter().map(|item| item.to_node(origin)).collect(),
            )),
            Self::Map(map) => {
                let more = map
                    .content
                    .more
                    .iter()
                    .map(|shown| (scalar(shown.clone()), scalar(shown.clone())));
                let set = map
                    .content
                    .entries
                    .iter()
                    .filter(|(_, (value, _))| !matches!(value, Self::Null));
                let known = set.map(|(key, (value, own))| {
                    (scalar(key.clone()), value.to_node(own.as_ref().unwrap_or(origin)))
                });
                Content::Map(Rc::new(more.chain(known).collect()))
            }
            _ => Content::Scalar(self.text().unwrap_or_else(|| self.placeholder())),
        };
        Node { content, origin: origin.clone() }
    }
}

/// The size and depth of a collection, or `None` if either is past its limit.
fn measure<'a>(values: impl Iterator<Item = &'a Value>) -> Option<(usize, usize)> {
    let (bytes, depth) = values.fold((8usize, 0), |(bytes, depth), value| {
        let below = match value {
            Value::List(list) => list.depth,
            Value::Map(map) => map.depth,
            _ => 0,
        };
        (bytes.saturating_add(value.bytes()), depth.max(below))
    });
    (bytes <= MAX_BYTES && depth < MAX_DEPTH).then_some((bytes, depth + 1))
}
