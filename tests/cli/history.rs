//! `klogscan history`, against what was done to the recorded brokers.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::broker_log::recorded;
use crate::sandbox::Sandbox;

fn events<'a>(report: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    report["events"].as_array().unwrap().iter().filter(move |event| event["kind"] == kind)
}

#[test]
fn every_deleted_segment_is_listed_once_with_its_reason() {
    let (sandbox, truths) = recorded();
    let key = |it: &Value| json!([it["partition"], it["base_offset"], it["reason"]]).to_string();
    for truth in truths.iter().filter(|truth| truth["kind"] == "deletions") {
        let path = format!("failures/{}", truth["file"].as_str().unwrap());
        sandbox.run(&format!("bundle {path} -o {path}.klogscan")).exits(0);
        for input in [format!("{path}.klogscan"), path] {
            let report = sandbox.run(&format!("history {input} --json")).exits(0).json();
            let mut found: Vec<String> = events(&report, "segment_deleted").map(key).collect();
            found.sort();
            let expected: BTreeSet<_> =
                truth["deletions"].as_array().unwrap().iter().map(key).collect();
            assert_eq!(found, Vec::from_iter(expected), "{input}");
        }
    }
}

#[test]
fn the_metadata_log_gives_config_changes_and_the_unclean_election() {
    let sandbox = Sandbox::new();
    sandbox.copy("outage");
    let report = sandbox.run("history outage/diverged.tar.zst --json").exits(0).json();
    let times: Vec<_> =
        report["events"].as_array().unwrap().iter().map(|it| it["at_ms"].as_i64()).collect();
    assert!(times.is_sorted());
    let changes = events(&report, "config_changed");
    let changes = changes.filter(|it| it["topic"] == "sessions" && it["key"] == "retention.ms");
    let values: Vec<_> = changes.map(|it| json!([it["old"], it["new"]])).collect();
    assert!(
        values.ends_with(&[json!(["604800000", "86400000"]), json!(["86400000", "604800000"])]),
        "{values:?}"
    );
    let unclean = events(&report, "leader_changed").filter(|it| it["unclean"] == true);
    let unclean: Vec<_> = unclean.map(|it| json!([it["partition"], it["leader"]])).collect();
    assert_eq!(unclean, [json!(["payments-0", 3])]);
    assert!(events(&report, "topic_deleted").any(|it| it["topic"] == "legacy-feed"));
}

#[test]
fn the_filters_choose_events() {
    let (sandbox, _) = recorded();
    let history = |flags: &str| {
        sandbox.run(&format!("history failures/4.4.0/deletions.log {flags} --json")).json()
    };
    let of_topic = history("--topic audit_log");
    assert!(events(&of_topic, "segment_deleted").all(|it| it["topic"] == "audit_log"));
    assert_eq!(events(&of_topic, "segment_deleted").count(), 7);
    assert_eq!(history("--until 2026-01-01")["events"], json!([]));
    assert_eq!(history("--since 2027-01-01")["events"], json!([]));
}

#[test]
fn a_metadata_log_that_began_again_is_no_all_clear() {
    let run = Sandbox::new().copy("outage").run("history outage/controller-lost.tar.zst");
    assert!(run.stdout.starts_with("The controllers have lost the metadata"), "{}", run.stdout);
}

#[test]
fn no_deletion_is_a_pass_only_if_a_source_could_have_shown_one() {
    let sandbox = Sandbox::new();
    sandbox.unpack("outage/diverged.tar.zst", "");
    for (arguments, gap) in [
        ("controller-0 --topic sessions", "brokers 2 and 3"),
        ("broker-3 --topic payments", "unclean election of payments-0"),
        ("broker-2 --topic sesions", "--topic sesions"),
    ] {
        let report = sandbox.run(&format!("history diverged/{arguments} --json")).json();
        assert_eq!(report["verdict"], "unknown", "{arguments}");
        assert!(report["unchecked"].to_string().contains(gap), "{}", report["unchecked"]);
    }
}
