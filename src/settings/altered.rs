//! The settings of a log after a `kafka-configs --alter`.

use super::keys::Spelling;
use super::{Level, LogConfig, Resolved, Setting};

impl Resolved {
    /// The typed settings after `changes` are made at `level`. A change is a key with its new value,
    /// or with `None` to delete the key at that level. A value at a stronger level still wins.
    pub fn altered(&self, level: Level, changes: &[(String, Option<String>)]) -> LogConfig {
        let level_of = |other: Level| if other == Level::Internal { Level::Topic } else { other };
        let value = |setting: &'_ Setting| -> Option<String> {
            let is_about = |key: &str| {
                Spelling::of(key).is_some_and(|key| key.key().name == setting.key().name)
            };
            match changes.iter().find(|(key, _)| is_about(key)) {
                Some((_, new)) if level_of(setting.winner.level) <= level => {
                    new.clone().or_else(|| {
                        let inherited =
                            setting.candidates().find(|it| level_of(it.level) < level)?;
                        Some(inherited.value.clone())
                    })
                }
                _ => Some(setting.value().to_owned()),
            }
        };
        let values: Vec<_> =
            self.all().filter_map(|it| Some((it.key().name, value(it)?))).collect();
        LogConfig::from_values(values.iter().map(|(key, value)| (*key, value.as_str())))
    }
}
