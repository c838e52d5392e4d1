//! A file of write rates: a table of topics, or the export of a monitoring system.
//!
//! A table has a topic or glob, its rate and perhaps its batch size on each line. Spaces, tabs,
//! commas, semicolons, bars, `=` or `:` may separate the columns, so that CSV and a flat YAML or
//! JSON map read as they are.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use globset::{Glob, GlobSet};

use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::pattern;
use crate::base::units::{MIB, SECOND};
use crate::rules::steady::{Rate, Ratio, parse_batch_size};
use crate::source::rates::{self, RateSeries};
use crate::state::traffic::{Profile, WriteHistory};

/// Far more than any list of topics takes.
const MAX_BYTES: u64 = 64 * MIB;
const HELP: &str = "Write one topic on each line, with its rate and perhaps its batch size, as in \
                    `orders 2MiB/s 16KiB`. A name may be a glob. Exports of Prometheus and Grafana \
                    also work.";

/// The writes to one topic.
#[derive(Clone, Debug)]
pub struct TopicRate {
    pub rate: Rate,
    pub batch_bytes: Option<u64>,
    /// From a monitoring system's samples over time.
    pub profile: Option<Arc<Profile>>,
}

/// Write rates by topic. A name beats a glob, and a later line beats an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Rates {
    by_name: HashMap<String, TopicRate>,
    by_glob: Vec<(String, GlobSet, TopicRate)>,
}

impl Rates {
    /// Reads a file of rates, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let input = TextInput::read(path, MAX_BYTES, HELP)?;
        match rates::parse(&input.name, &input.text)? {
            Some(export) => Ok(Self::of_export(export)),
            None => Self::parse_table(&input.name, &input.text),
        }
    }

    fn of_export(export: Vec<RateSeries>) -> Self {
        let entry = |series: RateSeries| {
            let timed =
                series.samples.iter().filter_map(|it| Some((it.at_ms?, it.bytes_per_second)));
            let history = WriteHistory::of_rates(&timed.collect::<Vec<_>>());
            let profile = history.and_then(|history| Profile::of(&history, 0)).map(Arc::new);
            let sum: f64 = series.samples.iter().map(|sample| sample.bytes_per_second).sum();
            let mean = sum / series.samples.len() as f64 / SECOND as f64;
            let rate =
                Rate::Bytes(Ratio::near(profile.as_ref().map_or(mean, |it| it.bytes_per_ms)));
            (series.topic, TopicRate { rate, batch_bytes: None, profile })
        };
        Self { by_name: export.into_iter().map(entry).collect(), by_glob: Vec::new() }
    }

    fn parse_table(file: &str, text: &str) -> Result<Self> {
        let as_lines = json_as_lines(text);
        let mut rates = Self::default();
        for (index, line) in as_lines.as_deref().unwrap_or(text).lines().enumerate() {
            let line =
                line.split('#').next().unwrap_or_default().replace(['"', '\'', '“', '”'], "");
            let Some((name, cells)) = columns(&line) else { continue };
            // The line is not quoted, since the wrong file may hold secrets.
            let fault = |problem: &str| {
                Error::new(format_args!("line {} of {file} {problem}", index + 1)).with_help(HELP)
            };
            let rest = cells.join(" ");
            let is_titles =
                rest.contains(|c: char| !c.is_whitespace()) && !rest.contains(char::is_numeric);
            if rates.is_empty() && (is_titles || line.trim_end().ends_with(':')) {
                continue;
            } else if cells.first().is_some_and(|rate| rate.is_empty()) {
                return Err(fault("has an empty cell where the rate belongs"));
            }
            rates.add(name, rest.trim()).ok_or_else(|| fault("is not a topic and its rate"))?;
        }
        if rates.is_empty() {
            return Err(Error::new(format_args!("{file} has no rates")).with_help(HELP));
        }
        Ok(rates)
    }

    fn add(&mut self, name: &str, rest: &str) -> Option<()> {
        let rate = pattern!(r"^[0-9.]+(\s*[A-Za-z]*\s*/\s*\w+)?")
            .find(rest)
            .filter(|_| !name.is_empty())?;
        let batch_bytes = match rest[rate.end()..].strip_prefix(char::is_whitespace) {
            Some(batch) => Some(parse_batch_size(batch).ok()?),
            None if rate.end() == rest.len() => None,
            None => return None,
        };
        let entry = TopicRate { rate: rate.as_str().parse().ok()?, batch_bytes, profile: None };
        if name.contains(['*', '?', '[']) {
            // A set, because a lone glob panics if it is too large to compile.
            self.by_glob.push((
                name.to_owned(),
                GlobSet::new([Glob::new(name).ok()?]).ok()?,
                entry,
            ));
        } else {
            self.by_name.insert(name.to_owned(), entry);
        }
        Some(())
    }

    fn is_empty(&self) -> bool {
        self.by_name.is_empty() && self.by_glob.is_empty()
    }

    /// The writes to a topic.
    pub fn of(&self, topic: &str) -> Option<&TopicRate> {
        let by_glob = || self.by_glob.iter().rev().find(|(_, glob, _)| glob.is_match(topic));
        self.by_name.get(topic).or_else(|| by_glob().map(|(.., entry)| entry))
    }

    /// The topics that it names one by one.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// The globs that match none of `topics`.
    pub fn idle_globs(&self, topics: &[&str]) -> impl Iterator<Item = &str> {
        let is_idle = |glob: &GlobSet| !topics.iter().any(|topic| glob.is_match(topic));
        self.by_glob.iter().filter(move |it| is_idle(&it.1)).map(|(text, ..)| text.as_str())
    }

    /// The time of the newest sample, if the rates are series over time.
    pub fn newest_ms(&self) -> Option<i64> {
        self.by_name.values().filter_map(|it| Some(it.profile.as_ref()?.basis?.until_ms)).max()
    }
}

/// The first column, and the other cells. The character after the name is the separator, so that a
/// comma inside a number is not taken for one.
fn columns(line: &str) -> Option<(&str, Vec<&str>)> {
    let separates = |c: char| ",;=:|".contains(c);
    let line = line.trim_matches(' ').trim_start_matches(['|', '\t']).trim_start();
    if !line.contains(char::is_alphanumeric) {
        return None;
    }
    let name_end = line.find(|c: char| c.is_whitespace() || separates(c)).unwrap_or(line.len());
    let (name, rest) = line.split_at(name_end);
    let cells = match rest.trim_start().chars().next().filter(|c| separates(*c)) {
        Some(separator) => rest.split(separator).skip(1).map(str::trim).collect(),
        None => vec![rest.trim()],
    };
    Some((name, cells))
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
            let rates = Rates::parse_table("rates", text).unwrap();
            let of = |topic| rates.of(topic).map(|it| (it.rate, it.batch_bytes));
            assert_eq!(of("orders"), Some(("2MiB/s".parse().unwrap(), Some(4096))), "{text}");
            assert_eq!(of("audit"), Some(("1/min".parse().unwrap(), None)), "{text}");
        }
    }

    #[test]
    fn a_bad_line_is_named_but_not_quoted() {
        for bad in ["b 1,500", "b fast", ",1/s", "password=hunter2"] {
            let error = Rates::parse_table("rates", &format!("a 1/s\n{bad}\n")).unwrap_err();
            assert_eq!(error.to_string(), "line 2 of rates is not a topic and its rate");
        }
    }
}
