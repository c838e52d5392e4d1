//! The flags that make or alter a scenario, shared by `simulate` and `write`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::base::error::{Error, Result};
use crate::base::text::{closest, grouped, list};
use crate::base::units::{MINUTE, duration};
use crate::settings::{Level, Settings};
use crate::sim::input::Node;
use crate::sim::presets::PRESETS;
use crate::sim::{input, presets};

/// The flags that describe traffic.
pub const TRAFFIC_FLAGS: &str = "TrafficArgs";

// Each flag stands for the scenario's field of the same name, and replaces it.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Scenario")]
pub struct ScenarioArgs {
    /// Start from a built-in scenario
    #[arg(long, value_name = "NAME", value_parser = preset_names())]
    preset: Option<String>,

    /// How long it runs, as in 10d
    #[arg(long, value_name = "DURATION")]
    duration: Option<String>,

    /// The clock at its start: RFC 3339, epoch ms or `now` [default: 2026-01-01]
    #[arg(long, value_name = "TIME", conflicts_with = "end")]
    start: Option<String>,

    /// The clock at its end, in the same forms
    #[arg(long, value_name = "TIME")]
    end: Option<String>,

    /// Set a topic setting, as in retention.ms=12h (repeatable, or joined by commas)
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// Take the settings that the scenario does not give from a file, in any form (repeatable)
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,

    /// Alter settings on the way, as in 3d:segment.ms=1h (repeatable)
    #[arg(long, value_name = "AT:KEY=VALUE")]
    change: Vec<String>,

    /// The time between retention checks [default: 5m]
    #[arg(long, value_name = "DURATION")]
    check_interval: Option<String>,

    /// The time of the first retention check [default: 30s]
    #[arg(long, value_name = "DURATION")]
    first_check: Option<String>,

    /// Decides jitter, random values and where faults fall [default: 0]
    #[arg(long, value_name = "NUMBER")]
    seed: Option<String>,

    #[command(flatten)]
    traffic: TrafficArgs,
}

// These alter the scenario's first stream, or make one.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Traffic (the first stream)")]
struct TrafficArgs {
    /// The time between batches, as in 1m
    #[arg(long, value_name = "DURATION")]
    every: Option<String>,

    /// The size of each record's value, as in 100 or 16KiB
    #[arg(long, value_name = "SIZE")]
    value_bytes: Option<String>,

    /// What values hold: x, text (partly compressible) or random [default: x]
    #[arg(long, value_name = "KIND")]
    values: Option<String>,

    /// Records in each batch [default: 1]
    #[arg(long, value_name = "COUNT")]
    batch_records: Option<String>,

    /// Give records keys of this length
    #[arg(long, value_name = "SIZE")]
    key_bytes: Option<String>,

    /// Repeat the keys after this many
    #[arg(long, value_name = "COUNT")]
    keys: Option<String>,

    /// Put timestamps this far ahead of the clock, or behind it as in -30d
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    timestamp_shift: Option<String>,

    /// The producer's codec: none, gzip, snappy, lz4 or zstd [default: none]
    #[arg(long, value_name = "CODEC")]
    compression: Option<String>,

    /// The message format: v0, v1 or v2 [default: v2]
    #[arg(long, value_name = "FORMAT")]
    format: Option<String>,

    /// Stop the stream once it has added this much to the log, as in 1GiB
    #[arg(long, value_name = "SIZE")]
    total_bytes: Option<String>,
}

fn preset_names() -> PossibleValuesParser {
    PossibleValuesParser::new(PRESETS.map(|p| PossibleValue::new(p.name).help(p.summary)))
}

/// Gives each field its flag's value, where the flag is there.
pub fn overlay<const N: usize>(
    flags: [(&'static str, &str, &Option<String>); N],
    mut set: impl FnMut(&str, Node),
) {
    for (flag, field, value) in flags {
        value.iter().for_each(|value| set(field, Node::scalar(flag, value)));
    }
}

impl ScenarioArgs {
    /// Whether the flags make a scenario without a file.
    pub fn stand_alone(&self) -> bool {
        self.preset.is_some() || self.duration.is_some() || self.traffic.every.is_some()
    }

    /// The scenario in `file`, or the preset, or none, with the flags laid over it.
    pub fn tree(&self, file: Option<&Path>) -> Result<Node> {
        let mut root = match (file, &self.preset) {
            (Some(_), Some(_)) => {
                return Err(Error::new("give a scenario file or --preset, not both"));
            }
            (Some(path), None) => open(path)?,
            (None, Some(name)) => preset(name).unwrap_or_else(|| open(Path::new(name)))?,
            (None, None) => Node::map(""),
        };
        if self.start.is_some() || self.end.is_some() {
            root.remove("start_ms");
            root.remove("end_ms");
        }
        let flags = [
            ("--duration", "duration_ms", &self.duration),
            ("--start", "start_ms", &self.start),
            ("--end", "end_ms", &self.end),
            ("--check-interval", "check_interval_ms", &self.check_interval),
            ("--first-check", "first_check_ms", &self.first_check),
            ("--seed", "seed", &self.seed),
        ];
        overlay(flags, |field, value| root.set(field, value));
        self.traffic.lay_over(&mut root);
        self.change
            .iter()
            .try_for_each(|text| change(text).map(|node| root.push("changes", node)))?;
        Ok(root)
    }

    /// Adds `--set` and `--config`, which depends on the topic's name and so comes last.
    pub fn add_settings(&self, root: &mut Node) -> Result<()> {
        let mut settings = Settings::default();
        self.set.iter().try_for_each(|argument| settings.set(argument))?;
        settings.read_all(&self.config)?;
        let named = root.text_of("topic").map(str::to_owned);
        let topic = named.map_or_else(|| only_topic(&settings), |name| Ok(Some(name)))?;
        lay_settings_over(root, &settings, topic.as_deref());
        Ok(())
    }
}

impl TrafficArgs {
    fn lay_over(&self, root: &mut Node) {
        let flags = [
            ("--every", "every_ms", &self.every),
            ("--value-bytes", "value_bytes", &self.value_bytes),
            ("--values", "values", &self.values),
            ("--batch-records", "records", &self.batch_records),
            ("--key-bytes", "key_bytes", &self.key_bytes),
            ("--keys", "keys", &self.keys),
            ("--timestamp-shift", "timestamp_shift_ms", &self.timestamp_shift),
            ("--compression", "compression", &self.compression),
            ("--format", "format", &self.format),
            ("--total-bytes", "total_bytes", &self.total_bytes),
        ];
        overlay(flags, |field, value| root.set_in_first("traffic", field, value));
    }
}

fn preset(name: &str) -> Option<Result<Node>> {
    presets::find(name).map(|preset| input::parse(preset.name, preset.text))
}

/// A file, or the preset of that name if there is no such file.
fn open(path: &Path) -> Result<Node> {
    let name = path.to_string_lossy();
    if let Some(preset) = preset(&name).filter(|_| !path.is_file()) {
        return preset;
    }
    input::open(path).map_err(|error| match closest(&name, PRESETS.map(|preset| preset.name)) {
        Some(meant) if !path.exists() => {
            error.with_help(format!("Did you mean the preset {meant}?"))
        }
        _ => error,
    })
}

/// The topic whose settings the `--config` files give, if they give any topic's.
fn only_topic(settings: &Settings) -> Result<Option<String>> {
    let names: Vec<&str> = settings.topics().map(|(name, _)| name).collect();
    match names[..] {
        [] | [_] => Ok(names.first().map(|name| (*name).to_owned())),
        _ => Err(Error::new(format_args!("--config names the topics {}", list(&names, 5)))
            .with_help("Choose one with --topic.")),
    }
}

/// A scenario's settings are its topic's own, so only a topic key in `--set` beats them.
fn lay_settings_over(root: &mut Node, settings: &Settings, topic: Option<&str>) {
    let (resolved, latest) =
        (settings.resolve(topic, None), Settings::default().resolve(None, None));
    for setting in resolved.governing().filter(|setting| setting.winner.level > Level::Default) {
        let (key, level) = (setting.key(), setting.winner.level);
        let flagged = matches!(level, Level::Set | Level::SetOnBroker);
        let value = Node::scalar(if flagged { "--set" } else { "--config" }, setting.value());
        if key.name == "log.retention.check.interval.ms" {
            if flagged || !root.has("check_interval_ms") {
                root.set("check_interval_ms", value);
            }
        } else if (key.topic || key.name == "log.cleaner.enable")
            && (level == Level::Set
                || latest.get(key.name).is_some() && !root.has_within("config", key.name))
        {
            root.set_within("config", key.name, value);
        }
    }
}

/// One `--change`.
fn change(text: &str) -> Result<Node> {
    let Some((at, pairs)) = text.split_once(':').filter(|(_, pairs)| pairs.contains('=')) else {
        return Err(Error::new(format_args!("--change needs a time and a setting, not `{text}`"))
            .with_help("Write it as in --change 3d:segment.ms=1h."));
    };
    let mut settings = Settings::default();
    settings.set(pairs)?;
    let mut node = Node::map("--change");
    node.set("at_ms", Node::scalar("--change", at));
    for setting in
        settings.resolve(None, None).governing().filter(|s| s.winner.level > Level::Default)
    {
        node.set_within("config", setting.key().name, Node::scalar("--change", setting.value()));
    }
    Ok(node)
}

/// Says so on standard error if the work ahead is long.
pub fn announce(batches: f64, time_ms: i64) {
    if time_ms >= MINUTE / 2 {
        let (batches, time) =
            (grouped(format_args!("{batches:.0}")), duration((time_ms / MINUTE).max(1) * MINUTE));
        // A notice that cannot be shown is no reason to stop.
        let _ = writeln!(
            io::stderr(),
            "This scenario sends {batches} batches, which may take {time} or so. Ctrl-C stops it."
        );
    }
}
