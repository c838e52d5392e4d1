//! Settings as people have them, recognised by content.
//!
//! Text is either a tree (YAML, JSON, HCL) or lines (everything else). Each reader hands its keys
//! and values to an [`Intake`], which checks them. Only values of known keys are ever kept or
//! shown, so the passwords in a pasted environment go no further than the reader.

mod ansible;
mod asyncapi;
mod command;
mod container;
mod definition;
mod describe;
mod document;
mod env;
mod excerpt;
mod group;
mod intake;
mod lines;
mod loose;
pub mod paste;
mod resources;
mod server_log;
mod shared;
mod sources;
mod spring;
mod strimzi;
mod terraform;
#[cfg(test)]
mod tests;
mod tools;
mod tree;

use std::path::Path;

use self::intake::Intake;
use self::shared::Shared;
use self::sources::{Form, Source};
use super::{Origin, Settings, Unread};
use crate::base::error::{Error, Result};
use crate::base::pattern;

const FORMS: &str = "--config reads server.properties, server.log, KAFKA_* variables, the output \
                     or commands of kafka-configs and kafka-topics, Strimzi resources, Helm \
                     values, Terraform, Ansible, topicctl, Jikkou, JulieOps and AsyncAPI.";

impl Settings {
    /// Adds a file in any supported form, standard input for `-`, or every file of settings below a
    /// folder.
    pub fn read(&mut self, path: &Path) -> Result<()> {
        self.read_all(&[path])
    }

    /// Adds several paths. A later file beats an earlier one, and any file may refer to another:
    /// to Terraform or Ansible variables, a Jikkou config map or a JulieOps plan.
    pub fn read_all(&mut self, paths: &[impl AsRef<Path>]) -> Result<()> {
        let (mut sources, mut folders) = (Vec::new(), Vec::new());
        for path in paths.iter().map(AsRef::as_ref) {
            if path.is_dir() {
                let first = sources.len();
                sources.extend(Source::of_folder(path)?);
                folders.push((path, first..sources.len()));
            } else {
                sources.push(Source::of_file(path)?);
            }
        }
        let recognised = self.read_sources(&sources)?;
        for (folder, _) in
            folders.into_iter().filter(|(_, files)| !recognised[files.clone()].contains(&true))
        {
            self.remarks
                .push(Origin::written(folder.display().to_string(), 0).remark(Unread::EmptyFolder));
        }
        Ok(())
    }

    /// Adds text in any supported form. `name` is what sources and errors call it.
    pub fn read_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.read_sources(&[Source::of_text(name, text)]).map(drop)
    }

    /// Adds a part of a broker's log, whose first line has the number `first_line`.
    pub fn read_log(&mut self, name: &str, text: &str, first_line: usize) -> Result<()> {
        lines::read(&mut Intake::new(self, name, "", false), text, first_line, None)
    }

    /// Returns whether each source was about Kafka's settings.
    fn read_sources(&mut self, sources: &[Source]) -> Result<Vec<bool>> {
        let hcl: Vec<_> = sources.iter().enumerate().filter_map(|(at, it)| it.as_hcl(at)).collect();
        let (terraform, shared) = (terraform::evaluate(&hcl)?, Shared::collect(sources));
        let (mut recognised, mut nameless) = (Vec::new(), Vec::new());
        for (place, source) in sources.iter().enumerate() {
            let real = || source.path.as_ref()?.canonicalize().ok();
            if !terraform.data_files.is_empty()
                && real().is_some_and(|it| terraform.data_files.contains(&it))
            {
                recognised.push(true);
                continue;
            }
            let mut intake = Intake::new(self, &source.name, &source.text, source.in_folder);
            intake.recognised = shared.is_supplier(place);
            let instances = terraform.instances.get(&place).map_or(&[][..], Vec::as_slice);
            match read_source(&mut intake, source, instances, &shared) {
                // A gate that skipped a broken topic definition would pass for the wrong reason.
                Err(error)
                    if !source.in_folder || intake.recognised || defines_topics(&source.text) =>
                {
                    return Err(error);
                }
                _ => nameless.extend(intake.settle_loose()),
            }
            let is_part_of_module = terraform::is_terraform_file(&source.name) && sources.len() > 1;
            if !intake.recognised && !source.in_folder && !is_part_of_module {
                return Err(no_settings(&intake, source));
            }
            recognised.push(intake.recognised);
        }
        loose::settle_nameless(self, sources, nameless)?;
        strimzi::settle_pools(self);
        Ok(recognised)
    }
}

fn defines_topics(text: &str) -> bool {
    let by_kind = pattern!(
        r#"(?m)kind"?: *["']?Kafka(Topic|TopicList|NodePool)?\b|^\W*asyncapi"?:|retentionMinutes:|kafka_topics?\b"#
    );
    let by_key = pattern!(
        r#"(retention\.(ms|bytes|hours)|cleanup\.policy)["']?\s*[:=]|KAFKA_\w*LOG_RETENTION"#
    );
    by_kind.is_match(text) || by_key.is_match(text)
}

fn no_settings(intake: &Intake<'_>, source: &Source) -> Error {
    let message = format!("{} holds no Kafka settings", source.name);
    match paste::first_content(&source.text) {
        Some((line, _)) => intake.error(line, message, "not a form that klogscan knows"),
        None => Error::new(message),
    }
    .with_help(FORMS)
}

fn read_source(
    intake: &mut Intake<'_>,
    source: &Source,
    instances: &[terraform::Instance],
    shared: &Shared,
) -> Result<()> {
    match &source.form {
        Form::Lines => lines::read(intake, &source.text, 1, None),
        Form::Tree(documents) => {
            documents.iter().try_for_each(|root| document::read(intake, root, shared))
        }
        Form::Hcl(parsed) => {
            resources::check_syntax(intake, parsed)?;
            instances.iter().try_for_each(|instance| resources::read(intake, instance, shared))
        }
        Form::BrokenTree(error) => {
            // Flat `key: value` lines survive a paste that breaks the indentation. Nested lines do not.
            let nested =
                pattern!(r#"(?m)^\W*(kind|asyncapi|services|topics|name|meta)"?:|\A\s*[\[{]"#);
            if !nested.is_match(&source.text) {
                lines::read(intake, &source.text, 1, None)?;
                if intake.recognised {
                    return Ok(());
                }
            }
            Err(tree::syntax_error(intake, &source.text, error))
        }
    }
}
