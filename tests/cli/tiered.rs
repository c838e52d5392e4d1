//! The remote tier. The expected offsets are what `kafka-get-offsets` printed on the recorded brokers.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::support::{findings, partition};

const DAY_MS: i64 = 86_400_000;

fn scan(sandbox: &Sandbox, path: &str) -> Value {
    sandbox.run(&format!("scan {path} --now newest --json")).json()
}

#[test]
fn both_log_starts_are_kafkas_from_a_directory_an_archive_and_a_bundle() {
    let sandbox = Sandbox::new();
    sandbox.recorded("tiered-4.4").copy_as("advice/tiered-4.4.tar.gz", "case.tar.gz");
    sandbox.run("bundle tiered-4.4 -o case.klogscan");
    for input in ["tiered-4.4", "case.tar.gz", "case.klogscan"] {
        let report = scan(&sandbox, input);
        for (name, offsets) in [("clicks-0", [300, 900, 949]), ("audit-trail-0", [0, 600, 599])] {
            let it = partition(&report, name);
            let found = [
                &it["log_start_offset"],
                &it["local_log_start_offset"],
                &it["remote"]["last_offset"],
            ];
            assert_eq!(json!(found), json!(offsets), "{name} in {input}");
        }
    }
}

#[test]
fn the_oldest_record_is_in_the_remote_tier() {
    let sandbox = Sandbox::new();
    let report = scan(sandbox.recorded("tiered-4.4"), "tiered-4.4/data-0/clicks-0");
    let oldest_ms = partition(&report, "clicks-0")["outcome"]["oldest_timestamp"].as_i64().unwrap();
    let age_ms = report["now_ms"].as_i64().unwrap() - oldest_ms;
    assert!((6 * DAY_MS..8 * DAY_MS).contains(&age_ms), "{age_ms}");
}

#[test]
fn segments_whose_uploads_fail_are_not_due() {
    let sandbox = Sandbox::new();
    let report = scan(sandbox.recorded("tiered-4.4"), "tiered-4.4");
    let [stalled] = findings(&report, "upload-stalled")[..] else { panic!("{report:#}") };
    assert_eq!(stalled["partition"], "audit-trail-0");
    assert_eq!((&stalled["offset"], &stalled["records"]), (&json!(600), &json!(400)));
    assert!(stalled["message"].as_str().unwrap().contains("27 attempts"));
    let outcome = &partition(&report, "audit-trail-0")["outcome"];
    assert_eq!((&outcome["due_segments"], &outcome["next_deletion"]), (&json!(0), &Value::Null));
}

#[test]
fn without_its_metadata_the_remote_tier_is_unknown_and_the_partition_to_fetch_is_named() {
    let sandbox = Sandbox::new();
    fs::remove_dir_all(
        sandbox.recorded("tiered-4.4").path("tiered-4.4/data-1/__remote_log_metadata-2"),
    )
    .unwrap();
    let report = scan(&sandbox, "tiered-4.4/data-1/audit-trail-0");
    assert_eq!(partition(&report, "audit-trail-0")["remote"], Value::Null);
    assert_ne!(report["verdict"], "pass");
    assert!(report["unchecked"].to_string().contains("__remote_log_metadata-2"), "{report:#}");
}

#[test]
fn the_remote_index_cache_counts_as_disk() {
    let sandbox = Sandbox::new();
    let used =
        || scan(&sandbox, "tiered-3.9")["log_dirs"][0]["disk"]["apparent_bytes"].as_u64().unwrap();
    sandbox.recorded("tiered-3.9");
    let before = used();
    sandbox.write("tiered-3.9/remote-log-index-cache/9_a.index", [1; 4096]);
    assert_eq!(used(), before + 4096);
}

#[test]
fn a_topic_filter_on_an_archive_keeps_the_broker_and_its_remote_tier() {
    let sandbox = Sandbox::new();
    sandbox.copy_as("advice/tiered-4.4.tar.gz", "case.tar.gz");
    let report = scan(&sandbox, "case.tar.gz --topic audit-trail");
    assert_eq!(partition(&report, "audit-trail-0")["remote"]["last_offset"], 599);
    assert_eq!(findings(&report, "upload-stalled").len(), 1);
}

#[test]
fn a_search_says_that_it_did_not_read_the_remote_tier() {
    let sandbox = Sandbox::new();
    sandbox.recorded("tiered-4.4").copy("broker-4.4");
    for pattern in [".", "no-such-text"] {
        let search =
            |dir: &str| sandbox.run(&format!("dump {dir} --count --grep {pattern}")).stderr;
        assert!(search("tiered-4.4 --topic clicks").contains("older records of clicks-0"));
        assert!(!search("broker-4.4").contains("remote storage"));
    }
}
