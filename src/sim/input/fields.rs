//! Typed, range-checked values out of the maps of a scenario.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::base::error::{Error, Result};
use crate::base::text::{closest, grouped};
use crate::base::units::{parse_duration, parse_size, parse_time};
use crate::base::yaml::{Content, Node};

/// Every number from zero up.
pub const NATURAL: RangeInclusive<i64> = 0..=i64::MAX;
/// Every number from one up.
pub const POSITIVE: RangeInclusive<i64> = 1..=i64::MAX;

/// A map whose keys are all known, and all different.
pub struct Fields<'a> {
    map: &'a Node,
    /// What the map describes, as in "a stream".
    subject: &'static str,
    entries: &'a [(Node, Node)],
}

impl<'a> Fields<'a> {
    /// Checks that `map` has only `known` fields.
    pub fn of(map: &'a Node, subject: &'static str, known: &[&str]) -> Result<Self> {
        let Content::Map(entries) = &map.content else {
            let error = map.origin.error(format_args!("{subject} must be a map of fields"));
            return Err(error.with_help(listing(subject, known)));
        };
        for (index, (key, _)) in entries.iter().enumerate() {
            let Some(field) = known.iter().find(|field| key.names(field)) else {
                return Err(unknown(key, subject, known));
            };
            if entries[..index].iter().any(|(earlier, _)| earlier.names(field)) {
                let error = key.origin.error(format_args!("`{field}` is given twice"));
                return Err(error.with_help("Keep one of the two."));
            }
        }
        Ok(Self { map, subject, entries })
    }

    /// A field, if it is there.
    pub fn get(&self, field: &str) -> Option<Field<'a>> {
        let (key, node) = self.entries.iter().find(|(key, _)| key.names(field))?;
        Some(Field { name: key.text()?, node })
    }

    /// Reads a field, if it is there.
    pub fn read<T>(
        &self,
        field: &str,
        how: impl FnOnce(Field<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(field).map(how).transpose()
    }

    /// A field that must be there. `example` shows how to write it.
    pub fn require(&self, field: &str, example: &str) -> Result<Field<'a>> {
        self.get(field).ok_or_else(|| {
            let error = self.map.origin.error(format_args!("{} needs `{field}`", self.subject));
            error.with_help(format_args!("Add it, as in {example}."))
        })
    }

    /// Reads each item of a list, which may be missing.
    pub fn list<T>(&self, field: &str, how: impl FnMut(&'a Node) -> Result<T>) -> Result<Vec<T>> {
        let Some(field) = self.get(field) else { return Ok(Vec::new()) };
        match &field.node.content {
            Content::Null => Ok(Vec::new()),
            Content::List(items) => items.iter().map(how).collect(),
            _ => Err(field.error("must be a list")),
        }
    }
}

fn unknown(key: &Node, subject: &str, known: &[&str]) -> Error {
    let name = key.text().unwrap_or_default();
    let spellings = known.iter().flat_map(|field| [*field, field.trim_end_matches("_ms")]);
    let help = match closest(name, spellings) {
        Some(field) => format!("Did you mean `{field}`?"),
        None if name.contains('.') => "Topic settings go under `config`.".to_owned(),
        None => listing(subject, known),
    };
    key.origin.error(format_args!("unknown field `{name}` in {subject}")).with_help(help)
}

fn listing(subject: &str, known: &[&str]) -> String {
    format!("The fields of {subject} are: {}.", known.join(", "))
}

/// A value, under the name that the user gave it.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'a str,
    pub node: &'a Node,
}

impl<'a> Field<'a> {
    /// An error that points at the value. `complaint` continues a sentence that starts with the
    /// field's name.
    pub fn error(self, complaint: impl Display) -> Error {
        self.node.origin.error(format_args!("`{}` {complaint}", self.name))
    }

    /// A single value.
    pub fn text(self) -> Result<&'a str> {
        self.node.text().ok_or_else(|| self.error("needs a single value"))
    }

    /// A value that `parse` accepts.
    pub fn parsed<T>(self, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T> {
        parse(self.text()?).map_err(|why| self.node.origin.error(format!("{}: {why}", self.name)))
    }

    /// A whole number.
    pub fn number(self, range: RangeInclusive<i64>) -> Result<i64> {
        let parse =
            |text: &str| text.parse().map_err(|_| format!("`{text}` is not a whole number"));
        self.within(self.parsed(parse)?, range)
    }

    /// Milliseconds, or a duration with a unit, perhaps with a sign.
    pub fn duration(self, range: RangeInclusive<i64>) -> Result<i64> {
        let parse = |text: &str| match text.strip_prefix('-') {
            Some(rest) => parse_duration(rest).map(|ms| -ms),
            None => parse_duration(text.strip_prefix('+').unwrap_or(text)),
        };
        self.within(self.parsed(parse)?, range)
    }

    /// Bytes, or a size with a unit.
    pub fn size(self, range: RangeInclusive<i64>) -> Result<i64> {
        if self.text()?.parse::<f64>().is_ok() {
            return self.number(range);
        }
        self.within(self.parsed(parse_size)? as i64, range)
    }

    /// Epoch milliseconds or a date, from 1970 on.
    pub fn time(self) -> Result<i64> {
        self.within(self.parsed(parse_time)?, NATURAL)
    }

    /// True or false.
    pub fn flag(self) -> Result<bool> {
        self.choice(&[("true", true), ("false", false)])
    }

    /// One of some words, in any case.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
        found.map(|(_, value)| *value).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
            let help = format!("Write one of: {}.", words.join(", "));
            self.error(format_args!("cannot be `{text}`")).with_help(help)
        })
    }

    /// The entries of a map whose keys are the user's to choose.
    pub fn entries(self) -> Result<Vec<(&'a Node, Field<'a>)>> {
        let entry = |(key, node): &'a (Node, Node)| {
            let name = key.text().ok_or_else(|| key.origin.error("a name is missing here"))?;
            Ok((key, Field { name, node }))
        };
        match &self.node.content {
            Content::Null => Ok(Vec::new()),
            Content::Map(entries) => entries.iter().map(entry).collect(),
            _ => Err(self.error("must be a map of names and values")),
        }
    }

    fn within(self, value: i64, range: RangeInclusive<i64>) -> Result<i64> {
        if value < *range.start() {
            Err(self.error(format_args!("must be at least {}", grouped(range.start()))))
        } else if value > *range.end() {
            Err(self.error(format_args!("must be at most {}", grouped(range.end()))))
        } else {
            Ok(value)
        }
    }
}
