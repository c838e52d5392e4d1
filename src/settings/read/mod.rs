//! Settings as people have them, recognised by content.
//!
//! Text is either a tree (YAML, JSON, HCL) or lines (everything else). Each reader hands its keys
//! and values to an [`Intake`], which checks them. Only values of known keys are ever kept or
//! shown, so the passwords in a pasted environment go no further than the reader.

mod asyncapi;
mod command;
mod describe;
mod document;
mod env;
mod excerpt;
mod group;
mod hcl;
mod intake;
mod lines;
pub mod paste;
mod server_log;
#[cfg(test)]
mod tests;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};

use self::intake::Intake;
use super::Settings;
use super::codes::SKIPPED_INPUT;
use crate::base::error::{Error, Result};
use crate::base::input::TextInput;
use crate::base::pattern;
use crate::base::units::MIB;
use crate::findings::{Finding, Severity};

/// `kafka-configs --describe --all` takes about 5 KB a topic.
const MAX_FILE_BYTES: u64 = 256 * MIB;
/// The files that are tried in a folder, beside `server.log` and `.env`.
const EXTENSIONS: [&str; 8] = ["yaml", "yml", "json", "tf", "properties", "env", "txt", "sh"];
const FORMS: &str = "--config reads server.properties, server.log, KAFKA_* variables, the output \
                     or commands of kafka-configs and kafka-topics, Strimzi resources, Helm \
                     values, Terraform and AsyncAPI.";

impl Settings {
    /// Adds a file in any supported form, standard input for `-`, or every file of settings below a
    /// folder.
    pub fn read(&mut self, path: &Path) -> Result<()> {
        if path.is_dir() {
            return self.read_folder(path);
        }
        let input = TextInput::read(path, MAX_FILE_BYTES, FORMS)?;
        self.read_text(&input.name, &input.text)
    }

    /// Adds text in any supported form. `name` is what sources and errors call it.
    pub fn read_text(&mut self, name: &str, text: &str) -> Result<()> {
        let text = paste::tidy(text);
        let mut intake = Intake::new(self, name, &text, false);
        read_any(&mut intake, &text)?;
        if intake.recognised {
            return Ok(());
        }
        let message = format!("{name} holds no Kafka settings");
        Err(match paste::first_content(&text) {
            Some((line, _)) => intake.error(line, message, "not a form that klogscan knows"),
            None => Error::new(message),
        }
        .with_help(FORMS))
    }

    /// Reads a repository's folder. Files about other things are passed over, but a broken topic
    /// definition stops the run: a gate that skipped it would pass for the wrong reason.
    fn read_folder(&mut self, folder: &Path) -> Result<()> {
        let mut recognised = false;
        for path in files_below(folder)? {
            let text = match TextInput::read(&path, MAX_FILE_BYTES, FORMS) {
                Ok(input) => paste::tidy(&input.text),
                Err(error) if error.io_kind().is_some() => return Err(error),
                Err(_) => continue,
            };
            let defines_topics = pattern!(r#"(?m)kind"?: *["']?Kafka(Topic)?\b|^\W*asyncapi"?:"#);
            let mut intake = Intake::new(self, &path.display().to_string(), &text, true);
            match read_any(&mut intake, &text) {
                Err(error) if intake.recognised || defines_topics.is_match(&text) => {
                    return Err(error);
                }
                _ => recognised |= intake.recognised,
            }
        }
        if !recognised {
            let message = format!("No file in {} holds Kafka settings.", folder.display());
            self.remarks.push(Finding::new(&SKIPPED_INPUT, Severity::Warning, message));
        }
        Ok(())
    }
}

fn read_any(intake: &mut Intake<'_>, text: &str) -> Result<()> {
    if hcl::looks_like(text) {
        let root = hcl::parse(intake, text)?;
        return document::read(intake, &root);
    }
    if !tree::looks_like(text) {
        return lines::read(intake, text, 1, None);
    }
    // Flat `key: value` lines survive a paste that breaks YAML's indentation. Nested ones do not.
    let nested = pattern!(r#"(?m)^\W*(kind|asyncapi|services|topics|name)"?:|\A\s*[\[{]"#);
    match tree::parse(intake, &paste::without_chatter(text)) {
        Ok(documents) => documents.iter().try_for_each(|root| document::read(intake, root)),
        Err(error) if nested.is_match(text) => Err(error),
        Err(error) => {
            lines::read(intake, text, 1, None)?;
            if intake.recognised { Ok(()) } else { Err(error) }
        }
    }
}

/// The files that may hold settings, in order of path. Links to folders are not followed.
fn files_below(root: &Path) -> Result<Vec<PathBuf>> {
    let (mut folders, mut files) = (vec![root.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        let failed = |cause| Error::io("list", &folder, cause);
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
            let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
            if entry.file_type().map_err(failed)?.is_dir() {
                folders.extend((!name.starts_with('.') && name != "node_modules").then_some(path));
            } else if (EXTENSIONS.contains(&extension) || name == "server.log") && path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}
