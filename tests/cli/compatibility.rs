//! A program written against the first release keeps working.
//!
//! The lists in `testdata/released` were recorded from commit dec55c9. Lines are never removed from
//! them. `bundle.rs` and `simulate.rs` test that the released bundle and scenario formats open.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::codes::registry;
use crate::sandbox::Sandbox;
use crate::support::testdata;

fn released(name: &str) -> String {
    fs::read_to_string(testdata("released").join(name)).unwrap()
}

#[test]
fn finding_codes_remain() {
    let (released, registry) = (released("codes.txt"), registry());
    let removed: Vec<_> = released.lines().filter(|code| !registry.contains(*code)).collect();
    assert!(removed.is_empty(), "These released codes are gone: {removed:?}");
}

/// Each line is a command, a flag and possibly one of the flag's values. With `--help` after the
/// flag, the parser reads the flag and the command does not run.
#[test]
fn flags_remain() {
    let refused = Regex::new("unexpected argument|unrecognized subcommand|invalid value").unwrap();
    let (sandbox, released) = (Sandbox::new(), released("flags.txt"));
    let is_gone = |line: &&str| {
        let run = sandbox.run(&format!("{line} --help"));
        // A flag whose value may start with a hyphen takes `--help` as that value.
        let is_refused = refused.is_match(&run.stderr) && !run.stderr.contains("value '--help'");
        run.status != 0 && (line.contains('=') || is_refused)
    };
    let removed: Vec<_> = released.lines().filter(is_gone).collect();
    assert!(removed.is_empty(), "These released flags are gone: {removed:#?}");
}

/// The files that the command lines in `testdata/released/json` read.
fn inputs() -> Sandbox {
    let scenario = "{duration: 4h, config: {retention.ms: 1h, segment.ms: 1h}, \
                    traffic: [{every: 1m, value_bytes: 74}, {every: 1h, value_bytes: 2MiB}], \
                    changes: [{at: 3h, config: {retention.ms: 30m}}], \
                    consumers: [{name: billing, down_from: 30m, down_for: 3h}]}";
    let topic = |retention_ms: u64| {
        format!(
            "kind: KafkaTopic\nmetadata: {{name: orders}}\n\
             spec: {{partitions: 3, replicas: 1, config: {{retention.ms: {retention_ms}}}}}\n"
        )
    };
    let sandbox = Sandbox::new();
    sandbox
        .copy("broker-4.4")
        .copy("killed-4.4")
        .copy_as("producers/__transaction_state-0", "killed-4.4/__transaction_state-0")
        .copy("bundles")
        .copy("dump")
        .copy("pastes/4.4")
        .broker("one", 1, &["__cluster_metadata-0", "__consumer_offsets-1", "payments-0"])
        .broker("two", 2, &["payments-0", "trimmed-0"])
        .edit("two/payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1)
        .broker("refuses", 1, &["payments-0"])
        .write("refuses/payments-0/leader-epoch-checkpoint", [0; 8])
        .write("scenario.yaml", scenario)
        .write("old/orders.yaml", topic(2_592_000_000))
        .write("new/orders.yaml", topic(604_800_000))
        .write("rates.txt", "orders 100KiB/s\n");
    sandbox
}

/// Adds the path of every field under `value`, written as in jq: `.partitions[].name`.
fn add_paths(value: &Value, path: &str, paths: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => {
            items.iter().for_each(|item| add_paths(item, &format!("{path}[]"), paths));
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                add_paths(field, &path, paths);
                paths.insert(path);
            }
        }
        _ => {}
    }
}

/// A list starts with command lines. Each path after them must be in the output of at least one.
/// If a corrected result no longer has a field, add a command line whose result does.
fn assert_fields_remain(command: &str) {
    let (sandbox, released) = (inputs(), released(&format!("json/{command}.txt")));
    let mut paths = BTreeSet::new();
    for arguments in released.lines().filter_map(|line| line.strip_prefix("$ klogscan ")) {
        let run = sandbox.run(arguments);
        assert_ne!(run.status, 2, "{arguments}: {}", run.stderr);
        run.lines().iter().for_each(|document| add_paths(document, "", &mut paths));
    }
    let expected: Vec<_> = released.lines().filter(|line| line.starts_with('.')).collect();
    assert!(!expected.is_empty());
    let removed: Vec<_> = expected.into_iter().filter(|path| !paths.contains(*path)).collect();
    assert!(removed.is_empty(), "These released fields of {command} are gone: {removed:#?}");
}

macro_rules! json_fields_remain {
    ($($command:ident),*) => {
        mod json_fields_remain {
            $(#[test]
            fn $command() {
                super::assert_fields_remain(stringify!($command));
            })*
        }
    };
}

json_fields_remain!(
    bundle, check, compaction, config, diff, dump, explain, groups, plan, producers, salvage, scan,
    simulate, write
);
