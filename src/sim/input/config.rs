//! A scenario's topic settings.

use super::fields::Field;
use crate::base::error::{Error, Result};
use crate::base::yaml::{Content, Node};
use crate::format::codec::Codec;
use crate::format::index::{Entry, TimeEntry};
use crate::settings::{LogConfig, validate};

/// The one broker setting that a scenario can have among its topic settings.
const CLEANER_ENABLE: &str = "log.cleaner.enable";

/// The settings that a scenario has given so far.
#[derive(Default)]
pub struct Overrides<'a>(Vec<Override<'a>>);

struct Override<'a> {
    key: &'a Node,
    field: Field<'a>,
    value: String,
}

impl<'a> Overrides<'a> {
    /// Adds a `config` map, and returns the settings then in force, with the topic's codec. A null
    /// value goes back to Kafka's default.
    pub fn apply(&mut self, map: Option<Field<'a>>) -> Result<(LogConfig, Option<Codec>)> {
        for (key, field) in map.map(Field::entries).transpose()?.unwrap_or_default() {
            let earlier = self.0.extract_if(.., |old| old.field.name == field.name).count();
            let value = match &field.node.content {
                Content::Null if earlier > 0 => continue,
                Content::List(items) => {
                    let words = items.iter().map(|node| Field { node, ..field }.text());
                    words.collect::<Result<Vec<_>>>()?.join(",")
                }
                _ => field.text()?.to_owned(),
            };
            self.0.push(Override { key, field, value });
            // Keys are checked one by one, so that a long list of unknown keys fails at the first.
            self.check_last()?;
        }
        let of_topic = self.0.iter().filter(|given| given.field.name != CLEANER_ENABLE);
        let pairs = of_topic.map(|given| (given.field.name, given.value.as_str()));
        let mut config =
            validate(pairs, true).map_err(|refusal| self.error(&refusal.key, refusal.message))?;
        config.cleaner_enable = self.find(CLEANER_ENABLE).map_or(Ok(true), |it| it.field.flag())?;
        self.refuse_unplayable(&config)?;
        let codec = match self.find("compression.type").map(|given| given.value.trim()) {
            Some("uncompressed") => Some(Codec::None),
            name => Codec::ALL.into_iter().find(|codec| Some(codec.name()) == name),
        };
        Ok((config, codec))
    }

    /// Each key with its value.
    pub fn pairs(&self) -> Vec<(String, String)> {
        self.0.iter().map(|given| (given.field.name.to_owned(), given.value.clone())).collect()
    }

    fn check_last(&self) -> Result<()> {
        let Some(given) = self.0.last().filter(|it| it.field.name != CLEANER_ENABLE) else {
            return Ok(());
        };
        let Err(refusal) = validate([(given.field.name, given.value.as_str())], true) else {
            return Ok(());
        };
        // The error points at the key if it suggests another key, or if there is no value.
        let of_key = refusal.help.is_some() || !refusal.message.contains(given.value.trim());
        let error = if of_key { given.key } else { given.field.node }.origin.error(refusal.message);
        Err(refusal.help.into_iter().fold(error, Error::with_help))
    }

    fn refuse_unplayable(&self, config: &LogConfig) -> Result<()> {
        if config.segment_index_bytes < TimeEntry::SIZE as i64 {
            let why = "a broker cannot open a log whose segment.index.bytes is below 12";
            return Err(self.error("segment.index.bytes", why.to_owned()));
        }
        let is_above = |local: i64, total: i64| total >= 0 && (local > total || local == -1);
        let conflicts = [
            ("remote.storage.enable", config.compact, "on a compacted topic"),
            (
                "local.retention.ms",
                is_above(config.local_retention_ms, config.retention_ms),
                "above retention.ms",
            ),
            (
                "local.retention.bytes",
                is_above(config.local_retention_bytes, config.retention_bytes),
                "above retention.bytes",
            ),
        ];
        if let Some((key, _, why)) =
            conflicts.into_iter().find(|it| it.1 && config.remote_storage_enable)
        {
            return Err(self.error(key, format!("Kafka refuses {key} {why}")));
        }
        Ok(())
    }

    fn find(&self, key: &str) -> Option<&Override<'a>> {
        self.0.iter().find(|given| given.field.name == key)
    }

    /// An error that points at the value of `key`.
    fn error(&self, key: &str, message: String) -> Error {
        match self.find(key) {
            Some(given) => given.field.node.origin.error(message),
            None => Error::new(message),
        }
    }
}
