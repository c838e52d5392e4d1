//! The file of `--policy`: limits and exceptions for each topic or glob.
//!
//! ```yaml
//! topics:
//!   "*": {deadline: 30d}
//!   ledger: {deadline: none, keep_at_least: 7y, reason: required by the auditors}
//!   scratch-*: {allow: [change-deletes-data]}
//! ```

use std::path::Path;

use globset::{Glob, GlobSet};

use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::text::closest;
use crate::base::units::{MIB, parse_duration};
use crate::base::yaml::{self, Content, Node};
use crate::findings::registry;

const MAX_BYTES: u64 = 4 * MIB;
const KEYS: [&str; 5] = ["deadline", "keep_at_least", "outage", "allow", "reason"];
const HELP: &str = "Under `topics:`, give each topic or glob any of deadline, keep_at_least, outage, \
                    allow and reason, as in `orders: {deadline: 30d}`.";

/// What a policy says about one topic. For each limit, `Some(None)` lifts the limit of a flag.
#[derive(Clone, Debug, Default)]
pub struct TopicPolicy {
    pub deadline_ms: Option<Option<i64>>,
    pub keep_at_least_ms: Option<Option<i64>>,
    pub outage_ms: Option<Option<i64>>,
    /// The codes of findings that are only notes for this topic.
    pub allowed: Vec<&'static str>,
}

/// Entries for topics. For each limit, a name beats a glob, and a later glob beats an earlier one.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    by_glob: Vec<(GlobSet, TopicPolicy)>,
    by_name: Vec<(String, TopicPolicy)>,
}

impl Policy {
    /// Reads a YAML or JSON file. Anything that is not understood is an error.
    pub fn read(path: &Path) -> Result<Self> {
        let input = TextInput::read(path, MAX_BYTES, HELP)?;
        let documents = yaml::parse(&input.name, &input.text)
            .map_err(|error| error.origin.error(error.problem).with_help(HELP))?;
        let [root] = &documents[..] else {
            let message = format!("{} must hold exactly one YAML document", input.name);
            return Err(Error::new(message).with_help(HELP));
        };
        let mut policy = Self::default();
        for (key, topics) in map(root)? {
            if key.text() != Some("topics") {
                return Err(fault(key, "a policy has only the key `topics`"));
            }
            map(topics)?.iter().try_for_each(|(name, entry)| policy.add(name, entry))?;
        }
        Ok(policy)
    }

    fn add(&mut self, name: &Node, entry: &Node) -> Result<()> {
        let text = name.text().ok_or_else(|| fault(name, "this is not a topic's name"))?;
        let entry = TopicPolicy::parse(entry)?;
        if text.contains(['*', '?', '[', '{']) {
            let glob = Glob::new(text).and_then(|glob| GlobSet::new([glob]));
            self.by_glob.push((glob.map_err(|_| fault(name, "this is not a valid glob"))?, entry));
        } else {
            self.by_name.push((text.to_owned(), entry));
        }
        Ok(())
    }

    /// The entries that match a topic, merged.
    pub fn of(&self, topic: &str) -> TopicPolicy {
        let globs = self.by_glob.iter().filter(|(glob, _)| glob.is_match(topic)).map(|it| &it.1);
        let names = self.by_name.iter().filter(|(name, _)| name == topic).map(|it| &it.1);
        globs.chain(names).fold(TopicPolicy::default(), |general, specific| TopicPolicy {
            deadline_ms: specific.deadline_ms.or(general.deadline_ms),
            keep_at_least_ms: specific.keep_at_least_ms.or(general.keep_at_least_ms),
            outage_ms: specific.outage_ms.or(general.outage_ms),
            allowed: [general.allowed, specific.allowed.clone()].concat(),
        })
    }

    /// The topics that the file names one by one.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.iter().map(|(name, _)| name.as_str())
    }
}

impl TopicPolicy {
    fn parse(entry: &Node) -> Result<Self> {
        let mut policy = Self::default();
        for (key, value) in map(entry)? {
            match key.text().unwrap_or_default().replace('-', "_").as_str() {
                "deadline" => policy.deadline_ms = Some(limit(value)?),
                "keep_at_least" => policy.keep_at_least_ms = Some(limit(value)?),
                "outage" => policy.outage_ms = Some(limit(value)?),
                "allow" => policy.allowed = codes(value)?,
                "reason" => {}
                other => {
                    let hint = closest(other, KEYS).map(|key| format!("; did you mean {key}?"));
                    return Err(fault(key, &format!("unknown key{}", hint.unwrap_or_default())));
                }
            }
        }
        Ok(policy)
    }
}

/// The pairs of a map that has at least one, and no key twice.
fn map(node: &Node) -> Result<&[(Node, Node)]> {
    let mut seen = std::collections::HashSet::new();
    match node.pairs().iter().find(|(key, _)| !seen.insert(key.text())) {
        Some((key, _)) => Err(fault(key, "this key is given twice")),
        None if node.pairs().is_empty() => Err(fault(node, "expected keys with values")),
        None => Ok(node.pairs()),
    }
}

/// A bare number would be milliseconds, which is never what a policy means.
fn limit(node: &Node) -> Result<Option<i64>> {
    let with_unit = node.text().filter(|text| text.contains(char::is_alphabetic));
    match with_unit.map(|text| (text, parse_duration(text))) {
        Some(("none", _)) => Ok(None),
        Some((_, Ok(ms))) => Ok(Some(ms)),
        _ => Err(fault(node, "expected a duration with a unit, such as 30d, or `none`")),
    }
}

fn codes(node: &Node) -> Result<Vec<&'static str>> {
    let items =
        if let Content::List(items) = &node.content { items } else { std::slice::from_ref(node) };
    let code = |item: &Node| {
        let known = registry::codes().into_iter().find(|code| Some(code.name) == item.text());
        let unknown = || fault(item, "this is not a finding code; `klogscan explain` lists them");
        known.map(|code| code.name).ok_or_else(unknown)
    };
    items.iter().map(code).collect()
}

fn fault(node: &Node, problem: &str) -> Error {
    node.origin.error(problem).with_help(HELP)
}
