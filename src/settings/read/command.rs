//! Pasted `kafka-configs`, `kafka-topics` and `kafka-server-start` commands.

use super::describe::{Entity, Section};
use super::intake::{Intake, Owner, Pair, is_placeholder, reference_in};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::strict::{split_pairs, unbracketed};
use crate::settings::{Scope, UnknownCause};

/// The flags of one command, each with its value if it has one.
struct Flags(Vec<(String, Option<String>)>);

/// The commands on a line, each from after its tool's name.
pub fn on_line(text: &str) -> Vec<&str> {
    if !text.contains("kafka-") || !text.contains("--") {
        return Vec::new();
    }
    let tool = pattern!(r#"kafka-(configs|topics|server-start)(\.sh|\.bat)?["']?\s"#);
    tool.split(text).skip(1).collect()
}

/// Reads one command. A `--describe` returns what the lines after it are about.
pub fn read(intake: &mut Intake<'_>, arguments: &str, line: usize) -> Result<Option<Section>> {
    let flags = Flags::parse(arguments);
    for (key, value) in flags.values("override").filter_map(|pair| pair.split_once('=')) {
        intake.written(Scope::Static(None), &Pair::new(key, value, line))?;
    }
    let Some(entity) = flags.entity() else { return Ok(None) };
    if flags.has("describe") {
        return Ok(Some(Section { entity, all: flags.has("all") }));
    }
    if !flags.has("create") && !flags.has("alter") {
        return Ok(None);
    }
    let Some(scope) = entity.scope(intake, line) else { return Ok(None) };
    intake.counts(scope, [flags.value("partitions"), flags.value("replication-factor")], line);
    if flags.has("create") && scope != Scope::UnnamedTopic {
        intake.whole(scope);
    }
    for name in flags.values("delete-config").flat_map(|names| names.split(',')) {
        intake.recognised = true;
        match scope.key(name.trim()) {
            Some(key) => intake.settings.layer(scope).delete(key.index),
            None => intake.written(scope, &Pair::new(name, "", line))?,
        }
    }
    let lists = flags.values("add-config").chain(flags.values("config"));
    let pairs: Vec<Pair> = lists
        .flat_map(split_pairs)
        .map(|(_, key, value)| Pair::new(key, unbracketed(value.unwrap_or("")), line))
        .collect();
    let origin = intake.origin_on(line);
    if flags.has("add-config-file") {
        intake.unknown(
            scope,
            None,
            origin.clone(),
            UnknownCause::Missing("the content of --add-config-file".into()),
        );
    }
    if let Some(pair) = pairs.iter().find(|pair| is_placeholder(&pair.key)) {
        intake.unknown(
            scope,
            None,
            origin.clone(),
            UnknownCause::Placeholder(reference_in(&pair.key)),
        );
    }
    match (&entity, scope) {
        (Entity::Topic(name), Scope::UnnamedTopic) => {
            intake.loose(Owner::Nameless(name.clone()), pairs, origin)
        }
        _ => intake.all_written(scope, &pairs)?,
    }
    Ok(None)
}

impl Flags {
    fn parse(arguments: &str) -> Self {
        // A placeholder is one word, and the backslashes of a Windows path escape nothing.
        let one_word = |found: &regex::Captures<'_>| found[0].replace(' ', "-");
        let text = pattern!(r"<[\w -]+>|\{\{[^}]*\}\}")
            .replace_all(arguments, one_word)
            .replace('\\', "/");
        // The command may be the inside of `sh -c "..."`, and so end with half a pair of quotes.
        let loosely =
            |_| text.split_whitespace().map(|word| word.replace(['"', '\''], "")).collect();
        let words: Vec<String> = shell_words::split(&text).unwrap_or_else(loosely);
        let mut flags: Vec<(String, Option<String>)> = Vec::new();
        for word in
            words.iter().take_while(|word| !["|", "||", "&&", ";", ">"].contains(&word.as_str()))
        {
            let bare = word.trim_end_matches(';');
            match (bare.strip_prefix("--"), flags.last_mut()) {
                (Some(flag), _) => flags.push(match flag.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                    None => (flag.to_owned(), None),
                }),
                (None, Some((_, Some(list)))) if list.ends_with(',') => list.push_str(bare),
                (None, Some((_, value))) => _ = value.get_or_insert_with(|| bare.to_owned()),
                (None, None) => {}
            }
        }
        Self(flags)
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(flag, _)| flag == name)
    }

    fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(flag, _)| flag == name)
            .filter_map(|(_, value)| value.as_deref())
    }

    fn value(&self, name: &'static str) -> Option<&str> {
        self.values(name).next()
    }

    fn entity(&self) -> Option<Entity> {
        let named = |kind| self.value(kind).map(|name| Entity::new(kind, Some(name)));
        let typed =
            self.value("entity-type").map(|kind| Entity::new(kind, self.value("entity-name")));
        let defaults = self.has("broker-defaults").then_some(Entity::Cluster);
        typed.or_else(|| named("topic")).or_else(|| named("broker")).or(defaults)
    }
}
