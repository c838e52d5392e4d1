//! A file of write rates: a topic or glob, its rate, and perhaps its batch size, on each line.
//!
//! Columns may be set apart by spaces, tabs, commas, semicolons, bars, `=` or `:`, so a table, a CSV
//! file and a flat YAML or JSON map all read as they are.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use regex::Regex;

use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::units::MIB;
use crate::rules::steady::{Rate, parse_batch_size};

/// Far more than any list of topics takes.
const MAX_BYTES: u64 = 64 * MIB;
const HELP: &str = "Write one topic on each line, with its rate and perhaps its batch size, as in \
                    `orders 2MiB/s 16KiB`. A name may be a glob.";

/// A rate, and the batch size if that is given too.
type Entry = (Rate, Option<u64>);

/// Write rates by topic. A name beats a glob, and a later line an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Rates {
    by_name: HashMap<String, Entry>,
    by_glob: Vec<(GlobSet, Entry)>,
}

impl Rates {
    /// Reads a file of rates, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let input = TextInput::read(path, MAX_BYTES, HELP)?;
        Self::parse(&input.name, &input.text)
    }

    fn parse(file: &str, text: &str) -> Result<Self> {
        let as_lines = json_as_lines(text);
        let text = as_lines.as_deref().unwrap_or(text);
        let mut rates = Self::default();
        for (index, line) in text.lines().enumerate() {
            let line =
                line.split('#').next().unwrap_or_default().replace(['"', '\'', '“', '”'], "");
            let Some((name, rest)) = columns(&line) else { continue };
            // Column titles are words. The line is not quoted: the wrong file may hold secrets.
            let titles = rates.is_empty() && !rest.contains(|c: char| c.is_ascii_digit());
            if !titles && rates.add(name, &rest).is_none() {
                let message = format!("line {} of {file} is not a topic and its rate", index + 1);
                return Err(Error::new(message).with_help(HELP));
            }
        }
        if rates.is_empty() {
            return Err(Error::new(format_args!("{file} has no rates")).with_help(HELP));
        }
        Ok(rates)
    }

    fn add(&mut self, name: &str, rest: &str) -> Option<()> {
        static RATE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^[0-9.]+(\s*[A-Za-z]*\s*/\s*\w+)?").expect("the pattern is valid")
        });
        let rate = RATE.find(rest).filter(|_| !name.is_empty())?;
        let batch_bytes = match rest[rate.end()..].strip_prefix(char::is_whitespace) {
            Some(batch) => Some(parse_batch_size(batch).ok()?),
            None if rate.end() == rest.len() => None,
            None => return None,
        };
        let entry = (rate.as_str().parse().ok()?, batch_bytes);
        if name.contains(['*', '?', '[']) {
            // A set, because a lone glob panics if it is too large to compile.
            self.by_glob.push((GlobSet::new([Glob::new(name).ok()?]).ok()?, entry));
        } else {
            self.by_name.insert(name.to_owned(), entry);
        }
        Some(())
    }

    fn is_empty(&self) -> bool {
        self.by_name.is_empty() && self.by_glob.is_empty()
    }

    /// The rate of a topic, and its batch size.
    pub fn of(&self, topic: &str) -> Option<Entry> {
        let by_glob = || self.by_glob.iter().rev().find(|(glob, _)| glob.is_match(topic));
        self.by_name.get(topic).or_else(|| by_glob().map(|(_, entry)| entry)).copied()
    }

    /// The topics that it names one by one.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }
}

/// The first column, and the others joined by spaces. What follows the name tells the separator,
/// so that a comma inside a number is not taken for one.
fn columns(line: &str) -> Option<(&str, String)> {
    let separates = |c: char| ",;=:|".contains(c);
    let line = line.trim().trim_start_matches('|').trim_start();
    if !line.contains(char::is_alphanumeric) {
        return None;
    }
    let (name, rest) =
        line.split_at(line.find(|c: char| c.is_whitespace() || separates(c)).unwrap_or(line.len()));
    let separator = rest.trim_start().chars().next().filter(|c| separates(*c)).unwrap_or(' ');
    Some((name, rest.replace(separator, " ").trim().to_owned()))
}

fn json_as_lines(text: &str) -> Option<String> {
    let map: serde_json::Map<String, serde_json::Value> = serde_json::from_str(text).ok()?;
    Some(map.iter().map(|(topic, rate)| format!("{topic} {rate}\n")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_and_maps_read_alike() {
        for text in [
            "# measured in May\norders 2MiB/s 4KiB\n\n* 1/min # the rest\n",
            "topic,rate,batch\n\"orders\",2 MiB/s,4096\n*,1/min,\n",
            "sep=;\norders;2097152;4 KiB\n*;60/h\n",
            "---\norders: 2MiB/s 4KiB\n'*': 1/min\n",
            "| topic | rate |\n|---|---|\n| orders | 2MiB/s | 4KiB |\n| * | 1/min |\n",
            r#"{"orders": "2MiB/s 4KiB", "*": "1/min"}"#,
        ] {
            let rates = Rates::parse("rates", text).unwrap();
            assert_eq!(rates.of("orders"), Some(("2MiB/s".parse().unwrap(), Some(4096))), "{text}");
            assert_eq!(rates.of("audit"), Some(("1/min".parse().unwrap(), None)), "{text}");
        }
    }

    #[test]
    fn a_bad_line_is_named_but_not_quoted() {
        for bad in ["b 1,500", "b fast", "b", ",1/s", "password=hunter2"] {
            let error = Rates::parse("rates", &format!("a 1/s\n{bad}\n")).unwrap_err();
            assert_eq!(error.to_string(), "line 2 of rates is not a topic and its rate");
        }
    }
}
