//! Holds the man pages, the completions and the list of findings to the code that they come from.
//!
//! `UPDATE_GENERATED=1 cargo test --lib generated` writes them anew.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use clap_complete::Shell;
use clap_mangen::Man;

use super::{JOBS, definition};
use crate::doc::Doc;
use crate::doc::text::DEFAULT_WIDTH;
use crate::findings::registry;

/// The files by their paths from the crate's root.
fn generated() -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for (shell, name) in
        [(Shell::Bash, "klogscan.bash"), (Shell::Zsh, "_klogscan"), (Shell::Fish, "klogscan.fish")]
    {
        let script = files.entry(format!("completions/{name}")).or_default();
        clap_complete::generate(shell, &mut definition(), "klogscan", script);
    }
    let mut root = definition().disable_help_subcommand(true);
    root.build();
    for command in root.get_subcommands().chain([&root]) {
        let man = Man::new(command.clone()).source("klogscan").manual("klogscan manual");
        let mut page = Vec::new();
        man.render(&mut page).unwrap();
        let text = String::from_utf8(page).unwrap();
        // The text after a command's flags is its examples, whose lines must stay as they are.
        let text = text
            .replace(".SH EXTRA\nExamples:\n", ".SH EXAMPLES\n.nf\n")
            .replace(".SH EXTRA", ".SH NOTES");
        files.insert(format!("man/{}", man.get_filename()), text.into_bytes());
    }
    files.insert("man/findings.md".into(), findings_page().into_bytes());
    files
}

fn findings_page() -> String {
    let mut text = "# Findings\n\n`klogscan explain CODE` prints the same text.\n".to_owned();
    for code in registry::codes() {
        let mut doc = Doc::new(true);
        doc.text(format!("{}. {}", code.summary, code.meaning));
        doc.gap();
        doc.text(code.action);
        text += &format!(
            "\n## {}\n\n{}",
            code.name,
            doc.to_text(DEFAULT_WIDTH).replace('*', "\\*").replace("__", "\\_\\_")
        );
    }
    text
}

#[test]
fn generated_files_are_fresh() {
    for (name, content) in generated() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(&name);
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, &content).unwrap();
        }
        let stale = fs::read(&path).ok().as_ref() != Some(&content);
        assert!(!stale, "{name} is stale; run UPDATE_GENERATED=1 cargo test --lib generated");
    }
}

#[test]
fn every_command_belongs_to_one_job() {
    let root = definition();
    let mut grouped: Vec<&str> = JOBS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
    let mut commands: Vec<&str> = root.get_subcommands().map(clap::Command::get_name).collect();
    grouped.sort_unstable();
    commands.sort_unstable();
    assert_eq!(grouped, commands);
    root.clone().debug_assert();
}

#[test]
fn codes_are_unique_and_explained() {
    let mut names = BTreeSet::new();
    for code in registry::codes() {
        assert!(names.insert(code.name), "{} is defined twice", code.name);
        assert!(
            code.name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'),
            "{}",
            code.name
        );
        assert!(
            !code.summary.ends_with('.') && code.meaning.ends_with('.') && !code.action.is_empty(),
            "{}",
            code.name
        );
    }
}
