//! Keeps the examples in the README and the manual current.
//!
//! Each `$ ` line in a `console` block is run with `sh`, and the lines below it must be its output.
//! The commands of one page share a directory that has a copy of the test data that they name.
//! `UPDATE_MANUAL=1 cargo test --test cli manual` writes the real output into the pages.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::sandbox::Sandbox;
use crate::support::BINARY;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let manual = fs::read_dir(root().join("man")).unwrap().map(|entry| entry.unwrap().path());
    let manual = manual.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    manual.chain([root().join("README.md")]).collect()
}

/// The commands of a `console` block, each with the lines that continue it.
fn commands(block: &str) -> Vec<&str> {
    let command = Regex::new(r"(?m)^\$ ((?:.*[\\|]\n)*.*)").unwrap();
    command.captures_iter(block).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// The page with the real output below each command.
fn with_real_output(page: &str) -> String {
    let block = Regex::new(r"(?ms)^(?:````console\n(.*?)^````|```console\n(.*?)^```)$").unwrap();
    let fixture = Regex::new(r"testdata/([\w.-]+)").unwrap();
    let sandbox = Sandbox::new();
    let mut copied = BTreeSet::new();
    let run = |found: &regex::Captures<'_>| {
        let mut session = String::new();
        for command in commands(found.get(1).or(found.get(2)).unwrap().as_str()) {
            for name in fixture.captures_iter(command).filter(|it| copied.insert(it[1].to_owned()))
            {
                sandbox.copy_as(&name[1], &name[0]);
            }
            let directory = Path::new(BINARY).parent().unwrap().to_str().unwrap();
            let script =
                format!("PATH={}:$PATH; exec 2>&1; {command}", shell_words::quote(directory));
            let output = sandbox.run_program("sh", &shell_words::join(["-c", &script])).stdout;
            session += &format!("$ {command}\n");
            session.extend(output.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]));
        }
        // Markdown output has code blocks of its own.
        let fence = if session.contains("```") { "````" } else { "```" };
        format!("{fence}console\n{session}{fence}")
    };
    block.replace_all(page, run).into_owned()
}

#[test]
fn every_example_shows_its_real_output() {
    let mut stale = Vec::new();
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let real = with_real_output(&page);
        if real != page && std::env::var_os("UPDATE_MANUAL").is_some() {
            fs::write(&path, real).unwrap();
        } else if real != page {
            let line = page.lines().zip(real.lines()).find(|(shown, real)| shown != real);
            stale.push(format!("{}: {line:?}", path.display()));
        }
    }
    assert!(stale.is_empty(), "run UPDATE_MANUAL=1 cargo test --test cli manual\n{stale:#?}");
}

#[test]
fn every_link_leads_to_a_file() {
    let link = Regex::new(r"\]\(([\w./-]+)(#[\w-]+)?\)").unwrap();
    for path in pages() {
        for found in link.captures_iter(&fs::read_to_string(&path).unwrap()) {
            let target = path.with_file_name(&found[1]);
            assert!(target.exists(), "{} links to {}", path.display(), &found[1]);
        }
    }
}
