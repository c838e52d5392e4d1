//! `klogscan explain`: what a finding means, and what a storage setting does.

mod guides;
mod setting;

use serde::Serialize;

use self::setting::SettingExplanation;
use crate::base::error::{Error, Result};
use crate::base::text::{closest, list};
use crate::doc::Doc;
use crate::findings::{Code, registry};
use crate::settings::{KafkaVersion, Spelling};

/// One finding code, one setting, or all of both.
#[derive(Serialize)]
pub struct Report {
    codes: Vec<CodeExplanation>,
    settings: Vec<SettingExplanation>,
}

#[derive(Serialize)]
struct CodeExplanation {
    code: &'static str,
    summary: &'static str,
    meaning: &'static str,
    action: &'static str,
}

impl From<&Code> for CodeExplanation {
    fn from(&Code { name, summary, meaning, action }: &Code) -> Self {
        Self { code: name, summary, meaning, action }
    }
}

impl Report {
    /// Explains every code and setting. Defaults are those of `version`.
    pub fn everything(version: KafkaVersion) -> Self {
        Self {
            codes: registry::codes().into_iter().map(CodeExplanation::from).collect(),
            settings: guides::all().map(|guide| SettingExplanation::new(guide, version)).collect(),
        }
    }

    /// Explains the code or the setting called `name`. A setting may be given by its broker key,
    /// with a value, or as an environment variable such as `KAFKA_LOG_ROLL_MS`.
    pub fn of(name: &str, version: KafkaVersion) -> Result<Self> {
        let typed = name.split('=').next().unwrap_or(name).trim().to_lowercase();
        let code = typed.replace('_', "-");
        let bare = ["kafka_cfg_", "kafka_"].iter().find_map(|prefix| typed.strip_prefix(prefix));
        let key = bare.unwrap_or(&typed).replace(['_', '-'], ".");
        let setting = Spelling::of(&key).map_or(key.as_str(), |spelling| spelling.key().name);

        let mut report = Self::everything(version);
        let names = report.names();
        report.codes.retain(|it| it.code == code);
        report.settings.retain(|it| it.name == setting);
        if !report.codes.is_empty() || !report.settings.is_empty() {
            return Ok(report);
        }
        let known = || names.iter().copied();
        let guesses = match closest(&code, known()).or_else(|| closest(&key, known())) {
            Some(guess) => guess.to_owned(),
            None => list(known().filter(|name| name.contains(&code) || name.contains(&key)), 4),
        };
        let hint = if guesses.is_empty() { guesses } else { format!("Did you mean {guesses}? ") };
        Err(Error::new(format_args!("{typed} is not a finding's code or a storage setting"))
            .with_help(hint + "`klogscan explain` lists them all."))
    }

    fn names(&self) -> Vec<&'static str> {
        let settings = self.settings.iter().map(|it| it.name);
        let broker_keys = Spelling::broker_keys().map(|it| it.name);
        let only_for_brokers = broker_keys.filter(|key| settings.clone().all(|name| name != *key));
        let codes = self.codes.iter().map(|it| it.code);
        codes.chain(settings.clone()).chain(only_for_brokers).collect()
    }

    /// Adds the explanation, or a list of summaries if there are several.
    pub fn draw(&self, doc: &mut Doc) {
        match (&self.codes[..], &self.settings[..]) {
            ([code], []) => {
                doc.verdict(format!("{}: {}", code.code, code.summary));
                doc.gap();
                doc.text(code.meaning);
                doc.heading("What to do");
                doc.text(code.action);
            }
            ([], [setting]) => setting.draw(doc),
            (codes, settings) => {
                doc.heading("Findings");
                codes.iter().for_each(|it| doc.line(it.code, it.summary));
                doc.heading("Settings");
                settings.iter().for_each(|it| doc.line(it.name, it.summary));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_explained_under_each_of_its_names() {
        for spelling in Spelling::topic_keys().chain(Spelling::broker_keys()) {
            let report = Report::of(spelling.name, KafkaVersion::LATEST).unwrap();
            assert_eq!(report.settings.len(), 1, "{}", spelling.name);
            assert_eq!(report.settings[0].name, spelling.key().name);
        }
    }

    #[test]
    fn every_guide_has_exactly_one_source_for_its_default() {
        for guide in guides::all() {
            let is_unread = guides::UNREAD_DEFAULTS.iter().any(|(name, _)| *name == guide.name);
            assert_ne!(Spelling::of(guide.name).is_some(), is_unread, "{}", guide.name);
        }
    }
}
