//! Settings that must be right, or the run stops: those of a scenario, and `--set`.

use std::sync::Arc;

use super::keys::Spelling;
use super::misplaced::topic_key_for;
use super::source::{Candidate, Level, Origin, Precedence};
use super::{KafkaVersion, LogConfig, Settings, value};
use crate::base::error::{Error, Result};
use crate::base::text::closest;

/// A setting that Kafka would refuse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The key at fault, as it was written.
    pub key: String,
    /// What is wrong, naming the key.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let error = Self::new(refusal.message);
        match refusal.help {
            Some(help) => error.with_help(help),
            None => error,
        }
    }
}

impl Refusal {
    fn new(key: &str, message: String) -> Self {
        Self { key: key.to_owned(), message, help: None }
    }
}

/// Checks topic settings as `LogConfig.validate` of the latest release does, and lays them over its
/// defaults. With `units`, values such as `12h` and `1GiB` are taken too.
pub fn validate<'a>(
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    units: bool,
) -> Result<LogConfig, Refusal> {
    let version = KafkaVersion::LATEST;
    let mut values = Vec::new();
    for (name, written) in pairs {
        let key = Spelling::of_topic(name).filter(|key| key.key().exists_in(version));
        let key = key.ok_or_else(|| Refusal {
            help: topic_key_for(name).map(|meant| format!("Did you mean {meant}?")),
            ..Refusal::new(name, format!("`{name}` is not a topic setting of Kafka {version}"))
        })?;
        values.push((key, checked(key, written, units, Some(version))?));
    }
    values.sort_by_key(|(key, _)| key.index);
    let log = LogConfig::from_values(values.iter().map(|(key, value)| (key.name, value.as_str())));
    lag_conflict(&log).map_or(Ok(log), Err)
}

/// The one check across keys that Kafka makes on every topic.
pub(super) fn lag_conflict(log: &LogConfig) -> Option<Refusal> {
    let (min, max) = (log.min_compaction_lag_ms, log.max_compaction_lag_ms);
    let key = "min.compaction.lag.ms";
    let message = || format!("{key} ({min}) must not be more than max.compaction.lag.ms ({max})");
    (min > max).then(|| Refusal::new(key, message()))
}

fn checked(
    key: Spelling,
    written: &str,
    units: bool,
    version: Option<KafkaVersion>,
) -> Result<String, Refusal> {
    let name = key.name;
    let plain = if units { value::with_units(key, written) } else { Ok(written.to_owned()) };
    let plain = plain.map_err(|why| Refusal::new(name, format!("{name}: {why}")))?;
    value::parse(key, &plain, version)
        .map_err(|why| Refusal::new(name, format!("Kafka refuses {name}={written}: it {why}")))
}

/// Splits `a=1,b=[x,y]` as `kafka-configs --add-config` does. A comma that no `key=` follows also
/// stays in its value, so `cleanup.policy=compact,delete` needs no brackets. Each pair comes with
/// its position in `text`; the value is `None` where the first item has no `=`.
pub fn split_pairs(text: &str) -> Vec<(usize, &str, Option<&str>)> {
    let mut starts = vec![0];
    let mut position = 0;
    for item in text.split(',') {
        if position > 0 && item.contains('=') {
            starts.push(position);
        }
        position += item.len() + 1;
    }
    starts.push(position);
    let pair = |bounds: &[usize]| {
        let item = text[bounds[0]..bounds[1] - 1].trim_end().trim_end_matches(',');
        match item.split_once('=') {
            Some((key, value)) => (bounds[0], key.trim(), Some(unbracketed(value))),
            None => (bounds[0], item.trim(), None),
        }
    };
    starts.windows(2).map(pair).collect()
}

/// A list without the brackets that tools put around it.
pub(super) fn unbracketed(value: &str) -> &str {
    let value = value.trim();
    value.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(value)
}

impl Settings {
    /// Adds one `--set` argument: `KEY=VALUE`, or several joined by commas.
    pub fn set(&mut self, argument: &str) -> Result<()> {
        for (_, name, written) in split_pairs(argument) {
            let Some(written) = written else {
                return Err(Error::new(format_args!(
                    "--set needs KEY=VALUE, and `{name}` has no `=`"
                ))
                .with_help("Write it as in --set retention.ms=12h,segment.bytes=256MiB."));
            };
            let key = Spelling::of(name).ok_or_else(|| unknown_key(name))?;
            let value = checked(key, written, true, None)?;
            let level = if key.synonym.is_none() { Level::Set } else { Level::SetOnBroker };
            self.given += 1;
            self.flags.retain(|old| old.key.name != key.name);
            let candidate = Candidate::new(key, value, level, Origin::Flag);
            self.flags.push(Arc::new(Candidate {
                precedence: Precedence::Given(self.given),
                ..candidate
            }));
        }
        Ok(())
    }
}

fn unknown_key(name: &str) -> Error {
    let broker_key = || closest(name, Spelling::broker_keys().map(|key| key.name));
    let help = match topic_key_for(name).or_else(broker_key) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => "`klogscan config --all` lists the settings.".to_owned(),
    };
    Error::new(format_args!("`{name}` is not a setting that bears on Kafka's logs")).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_and_the_typed_defaults_agree() {
        assert_eq!(Settings::default().resolve(None, None).log, LogConfig::default());
    }

    #[test]
    fn the_internal_segment_size_wins_in_any_order() {
        let pairs = [("internal.segment.bytes", "100"), ("segment.bytes", "1MiB")];
        assert_eq!(validate(pairs, true).unwrap().segment_bytes, 100);
        assert_eq!(validate(pairs, false).unwrap_err().key, "segment.bytes");
    }

    #[test]
    fn refusals_name_the_key() {
        let lags = [("min.compaction.lag.ms", "2"), ("max.compaction.lag.ms", "1")];
        assert_eq!(validate(lags, false).unwrap_err().key, "min.compaction.lag.ms");
        for wrong in ["log.roll.hours", "segmnet.ms", "SEGMENT_MS"] {
            let help = validate([(wrong, "1")], false).unwrap_err().help;
            assert_eq!(help.as_deref(), Some("Did you mean segment.ms?"));
        }
    }

    #[test]
    fn lists_need_no_brackets() {
        let values = |text| split_pairs(text).iter().map(|pair| pair.2).collect::<Vec<_>>();
        assert_eq!(values("a=[x,y],b=1"), [Some("x,y"), Some("1")]);
        assert_eq!(values("a=x,y, b=,"), [Some("x,y"), Some("")]);
        assert_eq!(values("a"), [None]);
    }
}
