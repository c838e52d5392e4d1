//! Where every reader delivers: checks each key and value, and notes what is wrong with them.

use std::fmt::Display;
use std::sync::Arc;

use super::excerpt;
use crate::base::error::{Error, Result};
use crate::base::pattern;
use crate::findings::{Code, Finding, Severity};
use crate::settings::codes::{INVALID_SETTING, SKIPPED_INPUT};
use crate::settings::keys::{Kind, Spelling};
use crate::settings::source::{Attestation, Origin};
use crate::settings::{KafkaVersion, ManagedBy, Scope, Settings, Tool, misplaced, value};

/// A key and its value, as a reader found them.
#[derive(Clone, Debug)]
pub struct Pair {
    pub key: String,
    pub value: String,
    /// The line's number, from 1.
    pub line: usize,
}

impl Pair {
    /// The pair on line `line`.
    pub fn new(key: &str, value: &str, line: usize) -> Self {
        Self { key: key.trim().to_owned(), value: value.trim().to_owned(), line }
    }
}

/// One input on its way into the settings.
pub struct Intake<'a> {
    pub settings: &'a mut Settings,
    /// What sources and errors call the input.
    pub name: Arc<str>,
    text: &'a str,
    /// It was found in a folder, so it may be about something else altogether.
    pub in_folder: bool,
    /// Something in it was seen to be about Kafka's settings.
    pub recognised: bool,
}

impl<'a> Intake<'a> {
    /// Starts on the input called `name`.
    pub fn new(settings: &'a mut Settings, name: &str, text: &'a str, in_folder: bool) -> Self {
        Self { settings, name: name.into(), text, in_folder, recognised: false }
    }

    /// Adds a value that somebody wrote down, or says why it has no effect.
    pub fn written(&mut self, scope: Scope<'_>, pair: &Pair) -> Result<()> {
        self.recognised = true;
        let (name, line) = (pair.key.as_str(), pair.line);
        let origin = self.origin(line, Attestation::Written);
        let Some(key) = scope.key(name) else {
            let finding = misplaced::finding(scope, name, &pair.value, &origin);
            self.settings.remarks.extend(finding);
            return Ok(());
        };
        let text = with_shell_default(&pair.value);
        if scope == Scope::UnnamedTopic && self.in_folder {
            let why = format!(
                "{name} is for a topic whose name is missing or a placeholder, so it is left out."
            );
            self.remark(&SKIPPED_INPUT, Severity::Warning, line, why);
            return Ok(());
        }
        // In a merge patch and in Helm values, null removes a key.
        if matches!(text, "null" | "~") {
            if scope.is_topic() {
                self.settings.layer(scope).delete(key.index);
            }
            return Ok(());
        }
        let takes_empty = matches!(key.key().kind, Kind::Policy | Kind::Replicas);
        if is_placeholder(text) || (text.is_empty() && !takes_empty) {
            let why =
                format!("{name} has a placeholder or nothing for a value, so it is left out.");
            self.remark(&SKIPPED_INPUT, Severity::Warning, line, why);
            return Ok(());
        }
        self.checked(scope, key, text, line)
    }

    /// Adds a value if Kafka would take it. Otherwise reports it, or fails if it makes no sense.
    fn checked(&mut self, scope: Scope<'_>, key: Spelling, text: &str, line: usize) -> Result<()> {
        let (name, origin) = (key.name, self.origin(line, Attestation::Written));
        let refusal = match value::parse(key, text, None) {
            Ok(_) if matches!(scope, Scope::Broker(_) | Scope::Cluster) && !key.is_dynamic() => {
                let other = key.key().synonyms.first();
                let other = other.map_or(String::new(), |other| format!(": use {other}"));
                format!("cannot be changed on a running broker{other}")
            }
            Ok(value) => {
                self.settings.add(scope, key, value, origin);
                return Ok(());
            }
            Err(why) if value::is_intelligible(key, text) => why,
            Err(why) => {
                let message = format!("cannot understand the value of {name}");
                return Err(self
                    .error(line, message, "Kafka refuses this")
                    .with_help(format!("{name} {why}.")));
            }
        };
        let pair = if value::is_harmless(text) { format!("{name}={text}") } else { name.into() };
        let why = format!("Kafka refuses {pair}, which {refusal}. It is left out here.");
        self.remark(&INVALID_SETTING, Severity::Error, line, why);
        Ok(())
    }

    /// Adds a value that a broker reported. What klogscan does not know is no mistake there.
    pub fn reported(&mut self, scope: Scope<'_>, pair: &Pair, standing: Attestation) {
        self.recognised = true;
        if let Some(key) = scope.key(&pair.key) {
            self.reported_as(scope, key, pair, standing);
        }
    }

    /// Adds a broker's own value from a list that does not tell set values from defaults.
    pub fn reported_or_default(&mut self, broker: Option<i32>, key: Spelling, pair: &Pair) {
        // Only the weakest synonym has a default. A stronger one that has a value was set.
        let weakest = key.synonym.is_none_or(|place| place + 1 >= key.key().synonyms.len());
        let value = value::parse(key, &pair.value, None);
        let default = weakest && value.is_ok_and(|value| key.key().is_a_default(&value));
        let scope = if default { Scope::Default } else { Scope::Static(broker) };
        self.reported_as(scope, key, pair, Attestation::Reported);
    }

    fn reported_as(&mut self, scope: Scope<'_>, key: Spelling, pair: &Pair, standing: Attestation) {
        self.recognised = true;
        let Ok(value) = value::parse(key, &pair.value, None) else { return };
        if key.key().removed.is_some() {
            self.settings.version_hint = Some(KafkaVersion::LAST_WITH_ZOOKEEPER);
        }
        // Until 3.0 the default message format was named after the release.
        if scope == Scope::Default && key.key().kind == Kind::Release && value.starts_with('2') {
            self.version(&value);
        }
        let origin = self.origin(pair.line, standing);
        self.settings.add(scope, key, value, origin);
    }

    /// Names a topic, and returns its scope. A placeholder stands for any topic.
    pub fn topic<'n>(&mut self, name: &'n str, line: usize) -> Scope<'n> {
        self.recognised = true;
        if name.is_empty() || is_placeholder(name) {
            return Scope::UnnamedTopic;
        }
        let origin = self.origin(line, Attestation::Written);
        self.settings.topic_mut(name).named_at.get_or_insert(origin);
        Scope::Topic(name)
    }

    /// Gives a topic's partition count and replication factor, from line `line` or just below it.
    pub fn counts(&mut self, scope: Scope<'_>, counts: [Option<&str>; 2], line: usize) {
        let Scope::Topic(name) = scope else { return };
        // -1 asks for the broker's default.
        let [partitions, replicas] = counts.map(|text| {
            let text =
                text.map(|text| with_shell_default(text.trim())).filter(|text| *text != "-1")?;
            let number = text.trim_end_matches(".0").parse().ok().filter(|number| *number > 0);
            if number.is_none() {
                let why = format!(
                    "A partition or replica count of {name} is not a number, so it is left out."
                );
                self.remark(&SKIPPED_INPUT, Severity::Warning, line, why);
            }
            number
        });
        let topic = self.settings.topic_mut(name);
        topic.partitions = partitions.or(topic.partitions);
        topic.replicas = replicas.or(topic.replicas);
    }

    /// Notes that a tool manages a topic through the definition on line `line`.
    pub fn managed(
        &mut self,
        scope: Scope<'_>,
        tool: Tool,
        line: usize,
        resource: Option<&str>,
        namespace: Option<&str>,
    ) {
        let Scope::Topic(name) = scope else { return };
        let (resource, namespace) = (resource.map(str::to_owned), namespace.map(str::to_owned));
        let file = self.name.to_string();
        self.settings.topic_mut(name).managed_by =
            Some(ManagedBy { tool, file, line, resource, namespace });
    }

    /// Says that the input gives all of a scope's values.
    pub fn whole(&mut self, scope: Scope<'_>) {
        self.recognised = true;
        self.settings.layer(scope).whole = true;
    }

    /// Takes the input's word for the release.
    pub fn version(&mut self, text: &str) {
        if let Ok(version) = text.parse() {
            let name = self.name.rsplit(['/', '\\']).next().unwrap_or(&self.name);
            self.settings.infer_version(version, name);
        }
    }

    /// Notes something about a line.
    pub fn remark(
        &mut self,
        code: &'static Code,
        severity: Severity,
        line: usize,
        text: impl Display,
    ) {
        let origin = self.origin(line, Attestation::Written);
        self.settings.remarks.push(origin.mark(Finding::new(code, severity, text.to_string())));
    }

    /// An error that points at a line, and shows as much of it as cannot be secret.
    pub fn error(&self, line: usize, message: impl Display, label: &str) -> Error {
        let shown = excerpt::redacted(self.text, line);
        let text = "\n".repeat(line.saturating_sub(1)) + &shown;
        let start = text.len() - shown.trim_start().len();
        Error::new(message).at(&self.name, &text, start..text.len(), label)
    }

    fn origin(&self, line: usize, standing: Attestation) -> Origin {
        Origin::File { name: self.name.clone(), line, standing }
    }
}

/// Whether text is still to be filled in, by a reader, a shell or a template.
fn is_placeholder(text: &str) -> bool {
    pattern!(r"<.*>|\$[\w{(]|\{\{|^%\w+%$").is_match(text)
}

/// The default in `${NAME:-default}`, or else the text itself.
fn with_shell_default(text: &str) -> &str {
    let default = pattern!(r"^\$\{\w+:?-([^}]*)\}$").captures(text).and_then(|found| found.get(1));
    default.map_or(text, |default| default.as_str())
}
