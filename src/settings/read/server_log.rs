//! A broker's `server.log`: the dump of its settings at start-up, and the release.

use super::group;
use super::intake::{Intake, Pair};
use crate::base::pattern;
use crate::settings::keys::Spelling;
use crate::settings::source::Attestation;
use crate::settings::strict::{split_pairs, unbracketed};
use crate::settings::{Scope, Unread};

/// What has been seen of a log so far.
#[derive(Default)]
pub struct ServerLog {
    /// The newest dump. An older one is from before a restart.
    dump: Vec<Pair>,
    /// The dump has its heading, and so is not only some lines that `grep` chose.
    headed: bool,
    /// The lines are in the dump of a client or plug-in, which has keys of the same names.
    in_other_dump: bool,
    /// Topics whose logs were created, with the line and the settings at that time.
    created: Vec<(String, usize, String)>,
    /// Whether any line was a log message.
    pub seen: bool,
}

impl ServerLog {
    /// Reads a line if it belongs to a log. `text` is the line without a collector's prefix.
    pub fn line(&mut self, intake: &mut Intake<'_>, text: &str, line: usize) -> bool {
        if let Some(dump) = pattern!(r"(\w+Config) values:").captures(text) {
            self.seen = true;
            self.in_other_dump = &dump[1] != "KafkaConfig";
            if !self.in_other_dump {
                self.dump = joined_dump(&text[dump.get_match().end()..], line);
                self.headed = true;
            }
        } else if let Some(pair) = self.dump_line(text, line) {
            self.dump.extend((!self.in_other_dump).then_some(pair));
        } else if let Some((topic, settings)) = created_log(text) {
            self.created.push((topic.to_owned(), line, settings));
        } else if pattern!(r"^[^=]*\b(TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b").is_match(text) {
            self.seen = true;
            if let Some(version) = pattern!(r"Kafka version ?: (\S+)").captures(text) {
                intake.version(&version[1]);
            }
        } else {
            return false;
        }
        true
    }

    /// A `key = value` of a dump. Without a log around it, the leading tab tells it from a line of
    /// properties.
    fn dump_line(&self, text: &str, line: usize) -> Option<Pair> {
        let (key, value) = text.split_once(" =").filter(|_| self.seen || text.starts_with('\t'))?;
        let is_key = !key.trim().contains([' ', '#', '"']);
        let for_topics =
            Spelling::of_topic(key.trim()).is_some() && Spelling::of_broker(key.trim()).is_none();
        (is_key && (self.seen || !for_topics)).then(|| Pair::new(key, unbracketed(value), line))
    }

    /// Adds what was found.
    pub fn finish(self, intake: &mut Intake<'_>) {
        let broker = group::node_id(&self.dump);
        for pair in &self.dump {
            if let Some(key) = Spelling::of_broker(&pair.key) {
                intake.reported_or_default(broker, key, pair);
            }
        }
        if self.headed {
            intake.whole(Scope::Static(broker));
            group::add_node(intake, &self.dump, None);
            return;
        }
        // These lines show a topic as it once was. They count only when they are what was pasted.
        for (topic, line, settings) in &self.created {
            for (_, key, value) in split_pairs(settings) {
                if let (Some(value), Some(_)) = (value, Spelling::of_topic(key)) {
                    let scope = intake.topic(topic, *line);
                    intake.reported(scope, &Pair::new(key, value, *line), Attestation::Effective);
                } else if let (Some(value), Some(known)) = (value, Spelling::of_broker(key)) {
                    intake.reported_or_default(None, known, &Pair::new(key, value, *line));
                }
            }
        }
        if let Some((_, line, _)) = self.created.iter().find(|(topic, ..)| !topic.is_empty()) {
            intake.remark(*line, Unread::AsCreated);
        }
    }
}

/// The values of a dump whose lines a collector has joined into one.
fn joined_dump(text: &str, line: usize) -> Vec<Pair> {
    let text = text.replace("\\n", " ").replace("\\t", " ");
    let pairs = pattern!(r"([a-z][\w.]+) = (\[[^\]]*\]|[\w.-]+ |\S+$)").captures_iter(&text);
    pairs.map(|pair| Pair::new(&pair[1], unbracketed(&pair[2]), line)).collect()
}

/// The topic and the `key=value` list of a `Created log` line, or of the map cut out of one.
fn created_log(text: &str) -> Option<(&str, String)> {
    let created = pattern!(
        r"(?x) (?:Created\ log\ for\ partition\ \[?([\w.-]+)[-,]\d+\]?\ .*)?
          (?:with\ properties\ |^\s*) \{(.*(?:\ ->\ |=).*)\}"
    );
    let found = text.contains('{').then(|| created.captures(text))??;
    let topic = found.get(1).map_or("", |topic| topic.as_str());
    Some((topic, found[2].replace(" -> ", "=").replace('"', "")))
}
