//! Storage keys whose topic or broker is not known. A fragment that is all there is applies to any
//! topic. Otherwise the keys are reported, so that a value never moves to another topic.

use super::intake::{Intake, Loose, Owner, Pair, reference_in};
use super::sources::Source;
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::{Origin, Scope, Settings, Unread};

impl Loose {
    fn report(&self, settings: &mut Settings) {
        let unread = match &self.owner {
            Owner::Nameless(name) | Owner::Unlisted(name)
                if !name.is_empty() || self.pairs.is_empty() =>
            {
                Unread::TopicName { reference: reference_in(name) }
            }
            _ => {
                let is_plain = |key: &String| pattern!(r"^[A-Za-z][\w.-]{0,80}$").is_match(key);
                let keys: Vec<String> =
                    self.pairs.iter().map(|pair| pair.key.clone()).filter(is_plain).collect();
                Unread::NoOwner {
                    keys: if keys.is_empty() { vec!["some keys".into()] } else { keys },
                }
            }
        };
        settings.remarks.push(self.origin.remark(unread));
    }
}

impl Intake<'_> {
    /// Holds back keys until the whole input has been read.
    pub fn loose(&mut self, owner: Owner, pairs: Vec<Pair>, origin: Origin) {
        self.recognised |= owner != Owner::Unknown && !self.in_folder;
        self.loose.push(Loose { pairs, origin, owner });
    }

    /// Reports the loose keys of this input, and returns those that may yet apply to any topic.
    pub fn settle_loose(&mut self) -> Vec<Loose> {
        let mut all = std::mem::take(&mut self.loose);
        // A YAML anchor holds keys for the places that refer to it.
        all.retain(|it| {
            !it.pairs.iter().any(|pair| self.used.contains(&(pair.line, pair.key.clone())))
        });
        let about_kafka = || pattern!(r"(?i-u)kafka|topic|partition").is_match(self.text);
        if all.is_empty() || (self.in_folder && !self.recognised && !about_kafka()) {
            return Vec::new();
        }
        self.recognised = true;
        let (nameless, others): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|it| !self.in_folder && matches!(it.owner, Owner::Nameless(_)));
        others.iter().for_each(|it| it.report(self.settings));
        nameless
    }
}

/// Applies the keys of nameless topics to every topic, if they can be about only one topic.
pub fn settle_nameless(settings: &mut Settings, sources: &[Source], all: Vec<Loose>) -> Result<()> {
    let names_topics = settings.topics().any(|(_, topic)| topic.named_at.is_some());
    // Two fragments in one file are two topics, unless they have the same placeholder for a name.
    let differ = |pair: &[Loose]| {
        pair[0].origin.file() == pair[1].origin.file()
            && (pair[0].owner != pair[1].owner || pair[0].owner == Owner::Nameless(String::new()))
    };
    if names_topics || all.windows(2).any(differ) {
        all.iter().for_each(|it| it.report(settings));
        return Ok(());
    }
    for loose in all {
        let name = loose.origin.file().unwrap_or_default();
        let text =
            sources.iter().find(|source| source.name == name).map_or("", |source| &source.text);
        Intake::new(settings, name, text, false).all_written(Scope::UnnamedTopic, &loose.pairs)?;
    }
    Ok(())
}
