//! A fixture for every finding code, in one module for each family of codes.
//!
//! A fixture is an ordinary test that prepares a [`Sandbox`] and calls [`Sandbox::raises`] with the
//! code as a string literal.

mod clients;
mod cluster;
mod compaction;
mod damage;
mod evidence;
mod plan;
mod retention;
mod scenarios;
mod settings;
mod start;

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use crate::sandbox::Sandbox;
use crate::support::{findings, testdata};

impl Sandbox {
    /// Runs `klogscan` with `arguments` and `--json`, and asserts that a finding has the code.
    #[track_caller]
    fn raises(&self, code: &str, arguments: &str) -> &Self {
        let report = self.run(&format!("{arguments} --json")).json();
        let found = findings(&report, code);
        assert!(!found.is_empty(), "`{arguments}` raises no {code}: {:#}", report["findings"]);
        self
    }
}

/// The codes that `klogscan explain` lists.
pub fn registry() -> BTreeSet<String> {
    let listed = klogscan!("explain", "--json").exits(0).json();
    let codes = listed["codes"].as_array().unwrap().iter();
    codes.map(|entry| entry["code"].as_str().unwrap().to_owned()).collect()
}

/// The codes that the modules declared above pass to `raises` or `raises_*`.
fn codes_with_fixtures() -> BTreeSet<String> {
    let call = Regex::new(r#"\.raises\w*\(\s*"([a-z0-9-]+)""#).unwrap();
    let lines = include_str!("mod.rs").lines();
    let mut codes = BTreeSet::new();
    for family in lines.filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')) {
        let source = fs::read_to_string(testdata(&format!("../tests/cli/codes/{family}.rs")));
        codes.extend(call.captures_iter(&source.unwrap()).map(|found| found[1].to_owned()));
    }
    codes
}

#[test]
fn every_code_has_a_fixture_and_is_in_the_registry() {
    let (registry, fixtures) = (registry(), codes_with_fixtures());
    let missing: Vec<_> = registry.difference(&fixtures).collect();
    assert!(missing.is_empty(), "Add a fixture in tests/cli/codes for: {missing:?}");
    let unlisted: Vec<_> = fixtures.difference(&registry).collect();
    assert!(unlisted.is_empty(), "`klogscan explain` does not list: {unlisted:?}");
}
