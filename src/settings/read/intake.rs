//! Where every reader delivers: checks each key and value, and notes what is wrong with them.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::Arc;

use super::excerpt;
use crate::base::error::{Error, Result};
use crate::base::pattern;
use crate::base::yaml::{self, Node};
use crate::settings::keys::{Kind, Spelling};
use crate::settings::source::{Attestation, Origin};
use crate::settings::unusable::Fault;
use crate::settings::{
    KafkaVersion, Misplaced, RemarkKind, Scope, Settings, UnknownCause, Unread, value,
};

/// A key and its value, as a reader found them.
#[derive(Clone, Debug)]
pub struct Pair {
    pub key: String,
    pub value: String,
    /// The line's number, from 1.
    pub line: usize,
    /// The file, if it can be another than the one being read.
    pub file: Option<Arc<str>>,
}

impl Pair {
    /// The pair on line `line`.
    pub fn new(key: &str, value: &str, line: usize) -> Self {
        Self { key: key.trim().to_owned(), value: value.trim().to_owned(), line, file: None }
    }

    /// The pair whose value is written at `node`.
    pub fn at(key: &str, value: &str, node: &Node) -> Self {
        Self { file: file_of(node), ..Self::new(key, value, node.line()) }
    }
}

fn file_of(node: &Node) -> Option<Arc<str>> {
    match &node.origin {
        yaml::Origin::Text { source, .. } => Some(source.name.as_str().into()),
        yaml::Origin::Argument(_) => None,
    }
}

/// One input on its way into the settings.
pub struct Intake<'a> {
    pub settings: &'a mut Settings,
    /// What sources and errors call the input.
    pub name: Arc<str>,
    pub text: &'a str,
    /// It was found in a folder, so it may be about something else altogether.
    pub in_folder: bool,
    /// Something in it was seen to be about Kafka's settings.
    pub recognised: bool,
    /// Keys whose owner is not known yet.
    pub loose: Vec<Loose>,
    /// The line and key of each pair that has found its owner.
    pub used: HashSet<(usize, String)>,
}

impl<'a> Intake<'a> {
    /// Starts on the input called `name`.
    pub fn new(settings: &'a mut Settings, name: &str, text: &'a str, in_folder: bool) -> Self {
        Self {
            settings,
            name: name.into(),
            text,
            in_folder,
            recognised: false,
            loose: Vec::new(),
            used: HashSet::new(),
        }
    }

    /// Whether the file's own name says that it is about Kafka.
    pub fn is_about_kafka_by_name(&self) -> bool {
        pattern!(r"(?i)kafka[^/\\]*$").is_match(&self.name)
    }

    /// Adds values that stand together. Kafka never sees a value whose key is repeated further
    /// down, so such a value may be anything.
    pub fn all_written(&mut self, scope: Scope<'_>, pairs: &[Pair]) -> Result<()> {
        for (place, pair) in pairs.iter().enumerate() {
            let is_invalid = scope
                .key(&pair.key)
                .is_some_and(|key| value::parse(key, &pair.value, None).is_err());
            if !(is_invalid && pairs[place + 1..].iter().any(|later| later.key == pair.key)) {
                self.written(scope, pair)?;
            }
        }
        Ok(())
    }

    /// Adds a value that somebody wrote down, or notes why it has no effect.
    pub fn written(&mut self, scope: Scope<'_>, pair: &Pair) -> Result<()> {
        self.recognised = true;
        self.used.insert((pair.line, pair.key.clone()));
        let origin = self.origin(pair);
        let Some(key) = scope.key(&pair.key) else {
            let misplaced = Misplaced::find(scope, &pair.key, &pair.value);
            self.settings.remarks.extend(misplaced.map(|it| origin.remark(it)));
            return Ok(());
        };
        let text = with_shell_default(&pair.value);
        let takes_empty = matches!(key.key().kind, Kind::Policy | Kind::Replicas);
        if matches!(text, "null" | "~") {
            // In a merge patch and in Helm values, null removes a key.
            if scope.is_topic() {
                self.settings.layer(scope).delete(key.index);
            }
        } else if is_placeholder(text) || (text.is_empty() && !takes_empty) {
            self.unknown(scope, Some(key), origin, UnknownCause::Placeholder(reference_in(text)));
        } else {
            self.checked(scope, key, text, pair)?;
        }
        Ok(())
    }

    /// Adds a value if Kafka would accept it. Otherwise notes it, or fails if it makes no sense.
    fn checked(&mut self, scope: Scope<'_>, key: Spelling, text: &str, pair: &Pair) -> Result<()> {
        let (name, origin) = (key.name, self.origin(pair));
        let why = match value::parse(key, text, None) {
            Ok(_) if matches!(scope, Scope::Broker(_) | Scope::Cluster) && !key.is_dynamic() => {
                let other = key.key().synonyms.first();
                let other = other.map_or(String::new(), |other| format!(": use {other}"));
                format!("cannot be changed on a running broker{other}")
            }
            Ok(value) => {
                self.settings.add(scope, key, value, origin);
                return Ok(());
            }
            Err(why) if value::is_intelligible(key, text) || origin.file() != Some(&self.name) => {
                why
            }
            Err(why) => {
                let message = format!("cannot understand the value of {name}");
                return Err(self
                    .error(pair.line, message, "Kafka refuses this")
                    .with_help(format!("{name} {why}.")));
            }
        };
        let value = value::is_harmless(text).then(|| text.to_owned());
        self.settings.add_unusable(scope, Some(key), origin, Fault::Refused { value, why });
        Ok(())
    }

    /// Notes that the value of a key, or with `None` of every unlisted key, is unknown.
    pub fn unknown(
        &mut self,
        scope: Scope<'_>,
        key: Option<Spelling>,
        origin: Origin,
        cause: UnknownCause,
    ) {
        self.recognised = true;
        self.settings.add_unusable(scope, key, origin, Fault::Unknown(cause));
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
        let origin = Origin::File { name: self.name.clone(), line: pair.line, standing };
        self.settings.add(scope, key, value, origin);
    }

    /// Names a topic, and returns its scope. A placeholder stands for any topic.
    pub fn topic<'n>(&mut self, name: &'n str, line: usize) -> Scope<'n> {
        self.recognised = true;
        if name.is_empty() || is_placeholder(name) {
            return Scope::UnnamedTopic;
        }
        let origin = self.origin_on(line);
        self.settings.topic_mut(name).named_at.get_or_insert(origin);
        Scope::Topic(name)
    }

    /// Gives a topic's partition count and replication factor, from line `line` or just below it.
    pub fn counts(&mut self, scope: Scope<'_>, counts: [Option<&str>; 2], line: usize) {
        let Scope::Topic(name) = scope else { return };
        // -1 asks for the broker's default.
        let given = counts.map(|text| {
            text.map(|text| with_shell_default(text.trim())).filter(|text| *text != "-1")
        });
        let numbers = given
            .map(|text| text?.trim_end_matches(".0").parse().ok().filter(|number| *number > 0));
        let is_unknown = given.iter().flatten().count() > numbers.iter().flatten().count();
        let topic = self.settings.topic_mut(name);
        topic.partitions = numbers[0].or(topic.partitions);
        topic.replicas = numbers[1].or(topic.replicas);
        if is_unknown && !std::mem::replace(&mut topic.counts_unknown, true) {
            self.remark(line, Unread::Count { topic: name.to_owned() });
        }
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
    pub fn remark(&mut self, line: usize, kind: impl Into<RemarkKind>) {
        self.settings.remarks.push(self.origin_on(line).remark(kind));
    }

    /// An error that points at a line, and shows as much of it as cannot be secret.
    pub fn error(&self, line: usize, message: impl Display, label: &str) -> Error {
        let shown = excerpt::redacted(self.text, line);
        let text = "\n".repeat(line.saturating_sub(1)) + &shown;
        let start = text.len() - shown.trim_start().len();
        Error::new(message).at(&self.name, &text, start..text.len(), label)
    }

    /// Where a pair is written.
    pub fn origin(&self, pair: &Pair) -> Origin {
        Origin::written(pair.file.clone().unwrap_or_else(|| self.name.clone()), pair.line)
    }

    /// Where a node is written.
    pub fn origin_of(&self, node: &Node) -> Origin {
        Origin::written(file_of(node).unwrap_or_else(|| self.name.clone()), node.line())
    }

    /// A line of this input.
    pub fn origin_on(&self, line: usize) -> Origin {
        Origin::written(self.name.clone(), line)
    }
}

/// Whether text is still to be filled in: by a reader, a shell, a template or a YAML tag.
pub fn is_placeholder(text: &str) -> bool {
    pattern!(r"<.*>|\$[\w{(]|\{[{%]|^%\w+%$|^@[\w.]+@$|^![A-Za-z]\w* ").is_match(text)
}

/// The first variable that a placeholder names, such as `var.days`.
pub fn reference_in(text: &str) -> Option<String> {
    let reference = pattern!(r"(?:\$\{|\{\{ *|^\$)([A-Za-z_.][\w.]{0,60}(?:\(\))?) *(?:\}|$)")
        .captures(text)?;
    Some(reference[1].to_owned())
}

/// The default in `${NAME:-default}`, or else the text itself.
pub fn with_shell_default(text: &str) -> &str {
    let default = pattern!(r"^\$\{\w+:?-([^}]*)\}$").captures(text).and_then(|found| found.get(1));
    default.map_or(text, |default| default.as_str())
}

/// Some keys that stand together.
pub struct Loose {
    pub pairs: Vec<Pair>,
    pub origin: Origin,
    pub owner: Owner,
}

/// What is known about the owner of loose keys.
#[derive(Clone, PartialEq, Eq)]
pub enum Owner {
    /// A topic whose name is missing, or is this placeholder.
    Nameless(String),
    /// A topic or a list of topics that cannot be listed, because of this placeholder.
    Unlisted(String),
    Unknown,
}
