//! Reads a scenario from JSON, YAML or flags, with errors that point at the field.
//!
//! Stored scenarios must keep opening: add fields, but never rename one or change its default.

mod config;
mod fields;
mod layout;
mod stream;
mod tree;

use std::path::Path;

pub use crate::base::yaml::Node;

use self::config::Overrides;
use self::fields::{Field, Fields, NATURAL, POSITIVE};
use super::layout::Layout;
use super::scenario::{Change, Consumer, Scenario};
use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::units::{MIB, clock_ms};
use crate::base::yaml::{self, SyntaxError, SyntaxProblem};

/// The newest version of the scenario format.
const SCHEMA: i64 = 1;
const MAX_FILE_BYTES: u64 = 16 * MIB;

const FIELDS: [&str; 11] = [
    "schema",
    "start_ms",
    "end_ms",
    "duration_ms",
    "config",
    "first_check_ms",
    "check_interval_ms",
    "traffic",
    "changes",
    "consumers",
    "seed",
];

/// Parses a scenario file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Node> {
    let help = "A scenario is a JSON or YAML file. `klogscan simulate --help` shows one.";
    let input = TextInput::read(path, MAX_FILE_BYTES, help)?;
    parse(&input.name, &input.text)
}

/// Parses the one JSON or YAML document of a scenario.
pub fn parse(name: &str, text: &str) -> Result<Node> {
    let documents =
        yaml::parse(name, text).map_err(|SyntaxError { problem, origin }| match problem {
            SyntaxProblem::Invalid(_) => {
                origin.error(format_args!("this is neither JSON nor YAML: {problem}"))
            }
            _ => origin.error(problem),
        })?;
    match &documents[..] {
        [root] => Ok(root.clone()),
        [_, second, ..] => Err(second.origin.error("a scenario file holds only one document")),
        [] => Err(Error::new(format_args!("{name} is empty"))
            .with_help("A scenario needs at least a duration, as in `duration: 2h`.")),
    }
}

/// Checks a whole scenario.
pub fn read(root: &Node) -> Result<(Scenario, Layout)> {
    let fields = Fields::of(root, "a scenario", &[&FIELDS[..], &layout::FIELDS].concat())?;
    fields.read("schema", schema)?;
    let defaults = Scenario::default();
    let duration = fields.require("duration_ms", "`duration: 2h`, or give --duration")?;
    let duration_ms = duration.duration(NATURAL)?;
    let start_ms = start_ms(&fields, duration_ms)?.unwrap_or(defaults.start_ms);
    if start_ms.checked_add(duration_ms).is_none() {
        return Err(duration.error("takes the clock past the largest timestamp"));
    }
    let mut overrides = Overrides::default();
    let (config, topic_codec) = overrides.apply(fields.get("config"))?;
    let first_check_ms = fields.read("first_check_ms", |field| field.duration(NATURAL))?;
    let check_interval_ms = fields.read("check_interval_ms", |field| field.duration(POSITIVE))?;
    let scenario = Scenario {
        start_ms,
        duration_ms,
        config,
        topic_codec,
        first_check_ms: first_check_ms.unwrap_or(defaults.first_check_ms),
        check_interval_ms: check_interval_ms.unwrap_or(defaults.check_interval_ms),
        traffic: stream::read_all(&fields, start_ms, duration_ms)?,
        changes: changes(&fields, &mut overrides, duration_ms)?,
        consumers: consumers(&fields, duration_ms)?,
        seed: fields.read("seed", |field| field.number(NATURAL))?.unwrap_or(0) as u64,
    };
    Ok((scenario, layout::read(&fields, overrides.pairs())?))
}

fn schema(field: Field<'_>) -> Result<()> {
    match field.number(POSITIVE)? {
        ..=SCHEMA => Ok(()),
        _ => Err(field
            .error(format_args!("is above {SCHEMA}, the newest that this release reads"))
            .with_help("Use a later release of klogscan.")),
    }
}

/// The start, which the scenario may give by way of its end.
fn start_ms(fields: &Fields<'_>, duration_ms: i64) -> Result<Option<i64>> {
    let time =
        |field: Field<'_>| if field.text()? == "now" { Ok(clock_ms()) } else { field.time() };
    match (fields.get("start_ms"), fields.get("end_ms")) {
        (Some(_), Some(end)) => Err(end.error("cannot be given together with a start")),
        (None, Some(end)) => match time(end)? - duration_ms {
            ..0 => Err(end.error("is so early that the scenario would start before 1970")),
            start_ms => Ok(Some(start_ms)),
        },
        (start, None) => start.map(time).transpose(),
    }
}

fn changes<'a>(
    fields: &Fields<'a>,
    overrides: &mut Overrides<'a>,
    duration_ms: i64,
) -> Result<Vec<Change>> {
    const FIELDS: [&str; 5] =
        ["at_ms", "config", "leader_epoch", "delete_records_before", "uploads_fail"];
    let mut timed = fields.list("changes", |node| {
        let fields = Fields::of(node, "a change", &FIELDS)?;
        let at = fields.require("at_ms", "`at: 6h`")?;
        match at.duration(NATURAL)? {
            at_ms if at_ms > duration_ms => Err(at.error("is after the scenario's end")),
            at_ms => Ok((at_ms, fields)),
        }
    })?;
    timed.sort_by_key(|(at_ms, _)| *at_ms);

    let mut epoch = 0;
    let mut change = |(at_ms, fields): (i64, Fields<'a>)| {
        let settings = fields.read("config", |field| overrides.apply(Some(field)))?;
        let leader_epoch =
            fields.read("leader_epoch", |f| f.number(epoch + 1..=i32::MAX.into()))?;
        epoch = leader_epoch.unwrap_or(epoch);
        Ok(Change {
            at_ms,
            config: settings.map(|(config, _)| config),
            topic_codec: settings.and_then(|(_, codec)| codec),
            leader_epoch: leader_epoch.map(|epoch| epoch as i32),
            delete_records_before: fields.read("delete_records_before", |f| f.number(NATURAL))?,
            uploads_fail: fields.read("uploads_fail", Field::flag)?,
        })
    };
    timed.into_iter().map(&mut change).collect()
}

fn consumers(fields: &Fields<'_>, duration_ms: i64) -> Result<Vec<Consumer>> {
    const FIELDS: [&str; 4] = ["name", "down_from_ms", "down_for_ms", "records_per_second"];
    let mut number = 0;
    fields.list("consumers", |node| {
        let fields = Fields::of(node, "a consumer", &FIELDS)?;
        number += 1;
        let from_ms = fields.read("down_from_ms", |field| field.duration(0..=duration_ms))?;
        let for_ms = fields.read("down_for_ms", |field| field.duration(NATURAL))?;
        // Without a length, an outage that has a start lasts to the end.
        let for_ms = for_ms.unwrap_or(if from_ms.is_some() { i64::MAX } else { 0 });
        let from_ms = from_ms.unwrap_or(0);
        let name = fields.read("name", Field::text)?;
        let rate = fields.read("records_per_second", |field| field.number(POSITIVE))?;
        Ok(Consumer {
            name: name.map_or_else(|| format!("consumer-{number}"), str::to_owned),
            outage_ms: from_ms..from_ms.saturating_add(for_ms),
            records_per_second: rate.map(|rate| rate as u64),
        })
    })
}
