//! The files behind the `--config` paths, each parsed in the form that its content shows.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{FORMS, paste, terraform, tree};
use crate::base::error::{Error, Result};
use crate::base::input::{self, TextInput};
use crate::base::pattern;
use crate::base::units::MIB;
use crate::base::yaml::{self, Node, SyntaxError};

/// `kafka-configs --describe --all` takes about 5 KB a topic.
const MAX_FILE_BYTES: u64 = 256 * MIB;

/// One input.
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// `None` for standard input and for text.
    pub path: Option<PathBuf>,
    pub text: String,
    pub form: Form,
    /// It was found in a folder, so it may not be about Kafka at all.
    pub in_folder: bool,
}

/// The syntax of an input.
pub enum Form {
    /// The documents of a YAML or JSON file.
    Tree(Vec<Node>),
    /// It starts like YAML or JSON, but cannot be parsed.
    BrokenTree(SyntaxError),
    Hcl(terraform::Parsed),
    Lines,
}

impl Source {
    pub fn of_text(name: &str, text: &str) -> Self {
        let text = paste::tidy(text);
        let form = if terraform::looks_like(name, &text) {
            Form::Hcl(terraform::parse(name, &text))
        } else if tree::looks_like(&text) {
            yaml::parse(name, &paste::without_chatter(&text))
                .map_or_else(Form::BrokenTree, Form::Tree)
        } else {
            Form::Lines
        };
        Self { name: name.to_owned(), path: None, text, form, in_folder: false }
    }

    /// Reads a file, or standard input for `-`.
    pub fn of_file(path: &Path) -> Result<Self> {
        let input = TextInput::read(path, MAX_FILE_BYTES, FORMS)?;
        let path = (!input::is_stdin(path)).then(|| path.to_owned());
        Ok(Self { path, ..Self::of_text(&input.name, &input.text) })
    }

    /// Reads the files below a folder that may hold settings, or variables that settings refer to.
    pub fn of_folder(folder: &Path) -> Result<Vec<Self>> {
        let may_matter = pattern!(
            r"(?i-u)kafka|topic|broker|retention|cleanup|segment|partition|\blog[._]|asyncapi"
        );
        let holds_variables = pattern!(r"\.tf(vars)?$|vars|defaults");
        let mut sources = Vec::new();
        for path in files_below(folder)? {
            match TextInput::read(&path, MAX_FILE_BYTES, FORMS) {
                Ok(input)
                    if may_matter.is_match(&input.text)
                        || holds_variables.is_match(&input.name) =>
                {
                    sources.push(Self {
                        path: Some(path),
                        in_folder: true,
                        ..Self::of_text(&input.name, &input.text)
                    });
                }
                Err(error) if error.io_kind().is_some() => return Err(error),
                _ => {}
            }
        }
        Ok(sources)
    }

    /// The file, if it is HCL. `place` is its position among all inputs.
    pub fn as_hcl(&self, place: usize) -> Option<terraform::File<'_>> {
        let Form::Hcl(parsed) = &self.form else { return None };
        let (name, path, in_folder) = (&*self.name, self.path.as_deref(), self.in_folder);
        Some(terraform::File { place, name, path, in_folder, parsed })
    }

    /// The documents, if it is YAML or JSON.
    pub fn documents(&self) -> &[Node] {
        if let Form::Tree(documents) = &self.form { documents } else { &[] }
    }
}

/// The files whose names suit a file of settings, in order of path. Each folder is listed once.
fn files_below(root: &Path) -> Result<Vec<PathBuf>> {
    let wanted =
        pattern!(r"\.(ya?ml|json|tf|tfvars|properties|env|txt|sh|j2|jinja|tpl)$|^server\.log$");
    let (mut folders, mut files, mut listed) = (vec![root.to_owned()], Vec::new(), HashSet::new());
    while let Some(folder) = folders.pop() {
        let failed = |cause| Error::io("list", &folder, cause);
        if !listed.insert(folder.canonicalize().map_err(failed)?) {
            continue;
        }
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
            if path.is_dir() {
                // A link to a folder above would lead to files that were not asked for.
                let leads_up = || {
                    path.canonicalize().is_ok_and(|real| {
                        listed.iter().any(|seen: &PathBuf| seen.starts_with(&real))
                    })
                };
                let is_skipped = name.starts_with('.')
                    || name == "node_modules"
                    || (path.is_symlink() && leads_up());
                folders.extend((!is_skipped).then_some(path));
            } else if wanted.is_match(&name) && (path.is_file() || !path.exists()) {
                // Reading a dangling link fails, as it should.
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}
