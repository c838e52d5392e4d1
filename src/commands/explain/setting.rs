//! The explanation of one setting: its guide, and its facts from the table of settings.

use serde::Serialize;

use super::guides::{Guide, UNREAD_DEFAULTS};
use crate::doc::Doc;
use crate::settings::{KafkaVersion, Key, Kind, Spelling, human};

/// An entry of `settings` in JSON.
#[derive(Serialize)]
pub struct SettingExplanation {
    pub name: &'static str,
    pub summary: &'static str,
    /// As Kafka spells it. `None` if it is null, or if the release does not have the setting.
    default: Option<&'static str>,
    /// The broker keys that set it, the strongest first.
    broker_keys: Vec<&'static str>,
    /// Whether a topic can override it.
    per_topic: bool,
    interaction: &'static str,
    mistake: &'static str,
    #[serde(skip)]
    key: Option<&'static Key>,
    #[serde(skip)]
    version: KafkaVersion,
}

impl SettingExplanation {
    /// Explains a setting as the release `version` has it.
    pub fn new(guide: &'static Guide, version: KafkaVersion) -> Self {
        let &Guide { name, summary, interaction, mistake } = guide;
        let key = Spelling::of(name).map(Spelling::key);
        let topic_key = key.filter(|key| key.topic);
        Self {
            name,
            summary,
            default: key
                .filter(|key| key.exists_in(version))
                .and_then(|key| key.default_in(version)),
            broker_keys: topic_key.map_or(vec![name], |key| key.synonyms.to_vec()),
            per_topic: topic_key.is_some(),
            interaction,
            mistake,
            key,
            version,
        }
    }

    /// Adds the whole explanation.
    pub fn draw(&self, doc: &mut Doc) {
        let (first, rest) = self.summary.split_at(1);
        doc.verdict(format!("{}: {}{rest}.", self.name, first.to_lowercase()));
        doc.gap();
        doc.line("Default", self.default_text());
        self.key.and_then(|key| self.values(key)).into_iter().for_each(|it| doc.line("Values", it));
        doc.line("Broker key", self.broker_text());
        self.key.and_then(releases).into_iter().for_each(|text| doc.line("Releases", text));
        doc.line("Interaction", self.interaction);
        doc.line("Common mistake", self.mistake);
        doc.gap();
        doc.text("To see the value in force, and where it comes from:");
        doc.command("klogscan config /var/lib/kafka/data --config server.properties --all");
    }

    fn default_text(&self) -> String {
        let Some(key) = self.key else {
            let unread = UNREAD_DEFAULTS.iter().find(|(name, _)| *name == self.name);
            return unread.map_or("not set", |(_, default)| default).to_owned();
        };
        if !key.exists_in(self.version) {
            return format!("Kafka {} does not have this setting.", self.version);
        }
        let text = |version| match key.default_in(version) {
            None => "not set".to_owned(),
            Some("") => "empty".to_owned(),
            Some(value) if human(key, value).replace(',', "") == value => value.to_owned(),
            Some(value) => format!("{value} ({})", human(key, value)),
        };
        let own = text(self.version);
        let others = [KafkaVersion::OLDEST, KafkaVersion::LATEST].map(|it| it.max(key.since));
        match others.iter().find(|version| text(**version) != own) {
            Some(other) => {
                format!("{own} in Kafka {}, but {} in Kafka {other}", self.version, text(*other))
            }
            None => own,
        }
    }

    fn values(&self, key: &Key) -> Option<String> {
        match (key.kind, Spelling::of(key.name)?.range_in(Some(self.version))) {
            (_, Some((min, _))) if min <= i64::from(i32::MIN) => None,
            (_, Some((min, i64::MAX))) => Some(format!("{min} or more")),
            (_, Some((min, max))) => Some(format!("{min} to {max}")),
            (Kind::Ratio, _) => Some("0 to 1".to_owned()),
            (Kind::OneOf(choices), _) => Some(choices.join(", ")),
            _ => None,
        }
    }

    fn broker_text(&self) -> String {
        let restart = match self.broker_keys.first().and_then(|name| Spelling::of_broker(name)) {
            Some(key) if key.is_dynamic() => {
                format!(" {} can be changed without a restart.", key.name)
            }
            Some(_) => " A change needs a restart.".to_owned(),
            None => String::new(),
        };
        match self.broker_keys[..] {
            _ if !self.per_topic => format!("{}. Topics cannot override it.{restart}", self.name),
            [] => "None. It can only be set on a topic.".to_owned(),
            _ => format!(
                "{}. A topic's own value wins.{restart}",
                self.broker_keys.join(", or else ")
            ),
        }
    }
}

fn releases(key: &Key) -> Option<String> {
    let added =
        (key.since > KafkaVersion::OLDEST).then(|| format!("Added in Kafka {}.", key.since));
    let removed = key.removed.map(|version| format!("Removed in Kafka {version}."));
    added.into_iter().chain(removed).reduce(|added, removed| format!("{added} {removed}"))
}
