//! The forms that go line by line. One paste may hold several: a prompt, a command, its output.

use std::collections::HashSet;

use java_properties::{LineContent, PropertiesIter};

use super::container::{Container, Image, key};
use super::describe::{self, Section};
use super::intake::{Intake, Pair, is_placeholder};
use super::server_log::ServerLog;
use super::{command, env, group, paste, spring};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::keys::Spelling;
use crate::settings::strict::{split_pairs, unbracketed};
use crate::settings::{Ignored, Invalid, Unread};

/// What the lines so far have given.
#[derive(Default)]
struct Reader {
    /// The `kafka-configs` heading or command above.
    section: Option<Section>,
    log: ServerLog,
    properties: Vec<Pair>,
    /// The values that `properties` has without their quotes or brackets, as Java reads them.
    literal: Vec<(usize, String)>,
    variables: Vec<Pair>,
    /// The images that the lines name, as `docker run` and `kubectl describe` do.
    images: Vec<Image>,
    /// Known keys behind a `#`.
    commented: Vec<Pair>,
    /// The numbers of the lines that are no known form.
    skipped: Vec<usize>,
    /// The first of those lines that mentions a storage key, and that key.
    skipped_setting: Option<(usize, &'static str)>,
    /// The text is a whole properties file, and not a paste with remarks.
    is_file: bool,
    /// A file name, in a prompt or before a match of `grep`, says that a broker reads this.
    for_broker: bool,
}

/// Reads lines, of which the first has the number `first`. `within` is the key whose value they
/// are, if they are embedded in a document.
pub fn read(intake: &mut Intake<'_>, text: &str, first: usize, within: Option<&str>) -> Result<()> {
    let for_broker = match within {
        Some(key) => group::is_broker_file(key) || pattern!("^(extraC|c)onfig$").is_match(key),
        None => group::is_broker_file(&intake.name),
    };
    let is_file =
        within.unwrap_or(&intake.name).ends_with(".properties") || (within.is_some() && for_broker);
    let mut reader = Reader { for_broker, is_file, ..Reader::default() };
    for (place, (line, text)) in paste::logical_lines(text, first).enumerate() {
        reader.line(intake, &text, line, place == 0)?;
    }
    reader.finish(intake, within.is_none())
}

impl Reader {
    fn line(
        &mut self,
        intake: &mut Intake<'_>,
        whole: &str,
        line: usize,
        first: bool,
    ) -> Result<()> {
        if describe::has_suffix(whole) && whole.starts_with(' ') {
            describe::value_line(intake, self.section.as_ref(), whole, line);
            return Ok(());
        }
        let prompt = paste::is_prompt(whole);
        let (prefix, text) = if prompt { ("", whole) } else { paste::split_prefix(whole) };
        self.for_broker |= group::is_broker_file(if prompt { whole } else { prefix });
        let commands = command::on_line(text);
        // On the first line, a `#` before a command is root's prompt.
        let comment = text.trim_start().strip_prefix(['#', '!', ';']);
        if let Some(comment) = comment.filter(|_| !first || commands.is_empty()) {
            let pairs = env::on_line(comment, line)
                .into_iter()
                .filter_map(|pair| Some(Pair { key: key(&pair.key)?, ..pair }))
                .chain(property(comment.trim_start_matches('#'), line));
            let live = |pair: &Pair| {
                Spelling::of(&pair.key).is_some()
                    && !pair.value.contains(' ')
                    && !pair.value.is_empty()
            };
            self.commented.extend(pairs.filter(live));
            return Ok(());
        }
        let variables = env::on_line(text, line);
        if text.contains('/')
            && let Some(image) = Image::find(text)
            && !self.images.contains(&image)
        {
            self.images.push(image);
        }
        if prompt || !commands.is_empty() || !variables.is_empty() {
            self.section = None;
            self.variables.extend(variables);
            for arguments in commands {
                self.section = command::read(intake, arguments, line)?;
            }
        } else if let Some(section) = describe::heading(intake, text, line) {
            self.section = Some(section);
        } else if describe::has_suffix(text) || self.continues_section(text) {
            describe::value_line(intake, self.section.as_ref(), text, line);
        } else if !paste::is_filler(text)
            && !describe::topic_line(intake, text, line)
            && !self.log.line(intake, if self.is_file { text.trim_start() } else { text }, line)
            && (!self.log.seen || text.starts_with("log."))
        {
            self.property_line(intake, text, line);
        }
        Ok(())
    }

    /// Whether a line without suffixes is still a value under the heading above it.
    fn continues_section(&self, text: &str) -> bool {
        let fits = |section: &Section| match (&section.entity, text.split_once('=')) {
            (_, None) => false,
            (describe::Entity::Topic(_), Some((key, _))) => {
                !key.contains(':') && !group::is_broker_key(key.trim())
            }
            _ => true,
        };
        self.section.as_ref().is_some_and(fits)
    }

    fn property_line(&mut self, intake: &mut Intake<'_>, text: &str, line: usize) {
        let Some(pair) = property(text, line) else {
            // Brackets and bare headings are what is left of a nested form.
            self.skipped.extend((!pattern!(r"^[\s\W]*$|:\s*\{?$").is_match(text)).then_some(line));
            let mentioned = pattern!(r"[a-z]+(?:\.[a-z]+)+")
                .find_iter(text)
                .filter_map(|word| Spelling::of(word.as_str()));
            let key = mentioned
                .map(|key| key.name)
                .find(|key| pattern!(r"retention|policy|segment|roll").is_match(key));
            let has_value = pattern!(r"\.[a-z]+\W*[=:]").is_match(text);
            self.skipped_setting =
                self.skipped_setting.or(key.filter(|_| has_value).map(|key| (line, key)));
            return;
        };
        if Spelling::of(&pair.key).is_none() {
            return self.properties.push(pair);
        }
        let value = paste::uncommented(&pair.value);
        if pair.value[value.len()..].trim_start().starts_with('#')
            && text.contains('=')
            && group::is_broker_key(&pair.key)
        {
            intake.remark(
                line,
                Invalid::TrailingComment { key: pair.key.clone(), in_paste: !self.is_file },
            );
        }
        let joined = format!("{}={}", pair.key, paste::unquoted(value));
        let pairs = split_pairs(&joined);
        // Spaces around `=` or a quoted key show that the line is from a log, from HCL or from JSON.
        let is_plain = text
            .trim_start()
            .strip_prefix(&pair.key)
            .is_some_and(|rest| rest.starts_with('=') || self.is_file);
        if pairs.len() == 1 && is_plain && !is_placeholder(value) {
            self.literal.push((self.properties.len(), value.trim().to_owned()));
        }
        self.properties.extend(
            pairs
                .into_iter()
                .map(|(_, key, value)| Pair::new(key, unbracketed(value.unwrap_or("")), line)),
        );
    }

    fn finish(mut self, intake: &mut Intake<'_>, alone: bool) -> Result<()> {
        // Kafka keeps the quotes, brackets and punctuation of a properties file, and refuses them.
        let has = |test: fn(&str) -> bool| self.properties.iter().any(|pair| test(&pair.key));
        if !self.log.seen && (self.for_broker || has(group::is_broker_key)) {
            std::mem::take(&mut self.literal)
                .into_iter()
                .for_each(|(place, value)| self.properties[place].value = value);
        }
        if self.properties.iter().any(|pair| pair.key.starts_with(spring::PREFIX)) {
            spring::read(intake, &self.properties)?;
        } else if self.for_broker
            && self.properties.iter().any(|pair| pair.key.contains(['.', ',']))
        {
            group::broker(intake, &self.properties, None)?;
        } else {
            group::unowned(intake, &self.properties, alone)?;
        }
        let image = Some(self.images.as_slice()).filter(|all| all.len() == 1).map(|all| all[0]);
        env::read(
            intake,
            &self.variables,
            alone,
            Some(Container { image, ..Container::default() }),
        )?;
        let variables = self.variables.iter().filter_map(|pair| key(&pair.key));
        let live: HashSet<String> =
            self.properties.iter().map(|pair| pair.key.clone()).chain(variables).collect();
        self.commented.retain(|pair| !live.contains(pair.key.as_str()));
        if let Some(first) =
            self.commented.first().filter(|_| intake.recognised || !intake.in_folder)
        {
            let keys = self.commented.iter().map(|pair| pair.key.clone()).collect();
            intake.remark(first.line, Ignored::CommentedOut { keys });
            intake.recognised = true;
        }
        let in_log = self.log.seen;
        self.log.finish(intake);
        if alone && intake.recognised && !in_log && !intake.in_folder {
            if let Some((line, key)) = self.skipped_setting {
                intake.remark(line, Unread::Lines { numbers: vec![line], key: Some(key) });
            } else if let Some(first) = self.skipped.first() {
                intake.remark(*first, Unread::Lines { numbers: self.skipped, key: None });
            }
        }
        Ok(())
    }
}

/// One line of Java properties, or of a YAML or JSON map that has lost its surroundings.
fn property(text: &str, line: usize) -> Option<Pair> {
    let text = text.trim().trim_start_matches("- ");
    if let Some(quoted) = pattern!(r#"^["']([\w.]+)["']\s*[=:](.*)"#).captures(text) {
        return Some(Pair::new(&quoted[1], &quoted[2], line));
    }
    let key = text.split(['=', ':', ' ', '\t']).next()?;
    let assigned = text[key.len()..].trim_start().starts_with(['=', ':']);
    if Spelling::of(key).is_none() {
        // An unknown key's value may be anything, and is only ever compared.
        let is_key = assigned && pattern!(r"^[\w.,\[\]-]+$").is_match(key);
        let value = text[key.len()..].trim_start().get(1..);
        return value.filter(|_| is_key).map(|value| Pair::new(key, value, line));
    }
    // Java takes a space for `=`, but a sentence that starts with a key is no setting.
    if !assigned && text.split_whitespace().nth(2).is_some() {
        return None;
    }
    let parsed = PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8).next()?;
    match parsed.ok()?.consume_content() {
        LineContent::KVPair(key, value) => Some(Pair::new(&key, &value, line)),
        LineContent::Comment(_) => None,
    }
}
