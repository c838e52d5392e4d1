//! `klogscan groups`, against what `kafka-consumer-groups` said of the same broker.

use std::fs;
use std::path::Path;

use klogscan::fixture::{LogDir, Partition};
use serde_json::{Value, json};

use crate::support::{self, copy_of, edit, findings, testdata};

const CAPTURED: &str = "1798175802976";
const ORDERS: &str = "eu-west.orders.v2-1";
/// Of the first partition of that topic, as `kafka-dump-log` shows them.
const TIMESTAMP_AT_50: i64 = 1_798_101_377_273;
const LAST_TIMESTAMP: i64 = 1_798_137_137_273;
const WEEK_MS: i64 = 604_800_000;
const TITLES: &str = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG";

fn groups(path: &Path, now: &str, flags: &[&str]) -> Value {
    given(path, now, flags, "")
}

/// With `rows` of `kafka-consumer-groups` on standard input, if there are any.
fn given(path: &Path, now: &str, flags: &[&str], rows: &str) -> Value {
    let mut args = vec!["groups", path.to_str().unwrap(), "--json", "--now", now];
    args.extend(flags);
    args.extend(["--offsets", "-"].iter().filter(|_| !rows.is_empty()));
    support::run(&args, format!("{TITLES}\n{rows}").as_bytes()).exits(0).json()
}

fn rows(report: &Value) -> &[Value] {
    report["groups"].as_array().unwrap()
}

fn row<'a>(report: &'a Value, group: &str) -> &'a Value {
    rows(report).iter().find(|row| row["group"] == group).unwrap()
}

#[test]
fn commits_and_lags_are_those_of_kafkas_tool() {
    let described = fs::read_to_string(testdata("groups/describe-4.4.txt")).unwrap();
    let words = described.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let table = words.filter(|words| words.len() > 5 && words[2].parse::<u32>().is_ok());
    // The test data lacks payments-1.
    let lag =
        |words: &[&str]| if words[1] == "payments" { "null".into() } else { words[5].to_owned() };
    let expected: Vec<String> =
        table.map(|w| format!("{} {}", w[..4].join(" "), lag(&w))).collect();
    assert_eq!(expected.len(), 11);

    let report = groups(&testdata("broker-4.4"), CAPTURED, &[]);
    let fields = ["group", "topic", "partition", "committed_offset", "lag"];
    let line = |row: &Value| fields.map(|field| row[field].to_string().replace('"', "")).join(" ");
    assert_eq!(rows(&report).iter().map(line).collect::<Vec<_>>(), expected);
}

#[test]
fn a_commit_in_an_open_transaction_does_not_count() {
    let report = groups(&testdata("killed-4.4"), "1798175915681", &[]);
    assert!(rows(&report).iter().all(|row| row["group"] != "open-txn-etl"));
    assert_eq!(row(&report, "payments-etl")["committed_offset"], 12);
}

#[test]
fn records_below_the_log_start_are_lost_and_mere_lag_is_no_warning() {
    let report = groups(&testdata("broker-4.4"), CAPTURED, &[]);
    assert_eq!(row(&report, "fallen-behind")["lost_records"], 125 - 30);
    assert_eq!(row(&report, "analytics")["lost_records"], 0);
    let found = report["findings"].as_array().unwrap();
    assert_eq!(found.len(), 1);
    assert_eq!(
        (&found[0]["code"], &found[0]["partition"]),
        (&json!("consumer-lost-records"), &json!("trimmed-0"))
    );
    klogscan!(
        "groups",
        testdata("broker-4.4/trimmed-0"),
        "--now",
        CAPTURED,
        "--fail-on",
        "warning"
    )
    .exits(1)
    .says("Group fallen-behind has lost 95 unread records");
}

#[test]
fn the_next_unread_record_is_dated_and_goes_with_its_segment() {
    let partition = testdata(&format!("broker-4.4/{ORDERS}-0"));
    let report = groups(&partition, CAPTURED, &[]);
    assert_eq!(rows(&report).len(), 3, "only the partition that was named");
    let goes_ms = LAST_TIMESTAMP + WEEK_MS + 1;
    assert_eq!(
        row(&report, "analytics")["lag_ms"],
        CAPTURED.parse::<i64>().unwrap() - TIMESTAMP_AT_50
    );
    assert_eq!(row(&report, "analytics")["at_risk_from_ms"], goes_ms);
    assert_eq!(row(&report, "billing")["at_risk_from_ms"], Value::Null);

    let at_risk = |hours: i64| {
        let now = (goes_ms - hours * 3_600_000).to_string();
        findings(&groups(&partition, &now, &[]), "consumer-at-risk").len()
    };
    assert_eq!((at_risk(25), at_risk(23)), (0, 2));
}

#[test]
fn a_what_if_shows_both_outcomes() {
    let partition = testdata(&format!("broker-4.4/{ORDERS}-0"));
    let report = groups(&partition, CAPTURED, &["--set", "retention.ms=1h"]);
    let analytics = row(&report, "analytics");
    assert_eq!(
        (&analytics["status"], &analytics["at_risk_records"]),
        (&json!("at_risk"), &json!(150))
    );
    assert_eq!(analytics["without_set"]["at_risk_from_ms"], LAST_TIMESTAMP + WEEK_MS + 1);
    let scan =
        klogscan!("scan", partition, "--json", "--now", CAPTURED, "--set", "retention.ms=1h");
    assert_eq!(findings(&scan.json(), "consumer-at-risk").len(), 2);
}

#[test]
fn a_group_further_behind_than_the_retention_is_at_risk_before_its_segment_is_due() {
    let partition = testdata(&format!("broker-4.4/{ORDERS}-0"));
    let report = groups(&partition, CAPTURED, &["--set", "retention.ms=18h"]);
    // They are 20 and 11 hours behind, and their segment has 7 hours left.
    assert_eq!(row(&report, "analytics")["status"], "at_risk");
    assert_eq!(row(&report, "shipping")["status"], "lagging");
}

#[test]
fn given_offsets_replace_the_disks_and_an_unread_marker_is_no_risk() {
    let rows =
        "etl payments 0 215 216 1\nfallen-behind trimmed 0 130 200 70\nnew trimmed 0 999 999 0";
    let report = given(&testdata("broker-4.4"), CAPTURED, &["--set", "retention.ms=1"], rows);
    let etl = row(&report, "etl");
    assert_eq!((&etl["lag"], &etl["status"]), (&json!(1), &json!("caught_up")));
    assert_eq!(row(&report, "fallen-behind")["lost_records"], 0);
    assert_eq!(row(&report, "new")["status"], "past_end");
}

#[test]
fn a_size_limit_is_a_risk_only_near_its_end() {
    let out = tempfile::tempdir().unwrap();
    let scenario =
        "{start_ms: 1767225600000, duration: 10h, traffic: [{every: 1m, value_bytes: 900}]}";
    let partition = Partition::new("t", 0).scenario(scenario).config("segment.ms", "1h");
    let dir = partition.write(out.path()).unwrap();
    let rows = "slow t 0 5 600 595\nfast t 0 500 600 100";
    let report = given(&dir, "1767261600000", &["--set", "retention.bytes=600000"], rows);
    assert_eq!(row(&report, "slow")["status"], "at_risk");
    assert_eq!(row(&report, "fast")["status"], "lagging");
    assert!(row(&report, "fast")["size_limit_at_ms"].is_i64());
}

#[test]
fn a_commit_for_an_earlier_topic_of_the_name_has_no_lag() {
    let out = tempfile::tempdir().unwrap();
    let broker = copy_of("broker-4.4", out.path());
    let metadata = "version: 0\ntopic_id: pkRUu6OCR8q3P1eErmNYaQ";
    fs::write(broker.join(format!("{ORDERS}-0/partition.metadata")), metadata).unwrap();
    let report = groups(&broker, CAPTURED, &["--group", "shipping"]);
    assert_eq!(
        (&rows(&report)[0]["status"], &rows(&report)[0]["lag"]),
        (&json!("earlier_topic"), &Value::Null)
    );
    assert_eq!(rows(&report)[1]["lag"], 0);
}

#[test]
fn commits_on_one_broker_apply_on_another_and_the_furthest_replica_speaks() {
    let out = tempfile::tempdir().unwrap();
    let [first, second] = ["a", "b"].map(|name| copy_of("broker-4.4", &out.path().join(name)));
    fs::remove_dir_all(first.join("trimmed-0")).unwrap();
    // This replica has not yet heard of any group.
    edit(&second.join("__consumer_offsets-1/00000000000000000000.log"), Vec::clear);
    let report = groups(out.path(), CAPTURED, &[]);
    assert_eq!(rows(&report).len(), 11);
    assert_eq!(row(&report, "fallen-behind")["lost_records"], 95);
}

#[test]
fn writers_account_for_the_offsets_log_deleted_groups_too() {
    let report = groups(&testdata("broker-4.4"), CAPTURED, &[]);
    let writers = report["writers"].as_array().unwrap();
    let retired = writers.iter().find(|writer| writer["group"] == "retired").unwrap();
    assert_eq!(retired["live_commits"], 0);
    // The two logs end at offsets 22 and 36, and two of their records are markers.
    assert_eq!(writers.iter().map(|it| it["records"].as_u64().unwrap()).sum::<u64>(), 22 + 36 - 2);
}

#[test]
fn damage_among_the_commits_is_reported() {
    let out = tempfile::tempdir().unwrap();
    let broker = copy_of("broker-4.4", out.path());
    edit(&broker.join("__consumer_offsets-1/00000000000000000000.log"), |bytes| bytes[80] ^= 1);
    let report = groups(&broker, CAPTURED, &[]);
    assert_eq!(
        findings(&report, "group-offsets-unreadable")[0]["partition"],
        "__consumer_offsets-1"
    );
}

#[test]
fn missing_commits_and_wrong_input_are_explained() {
    let out = tempfile::tempdir().unwrap();
    LogDir::new().partition(Partition::new("t", 0)).write(out.path()).unwrap();
    klogscan!("groups", out.path()).exits(0).says("__consumer_offsets is not in the input");
    klogscan!("groups", out.path(), "--offsets", testdata("broker-4.4/meta.properties"))
        .exits(2)
        .says("has no table of consumer group offsets");
    klogscan!("groups", testdata("broker-4.4"), "--group", "nobody")
        .exits(2)
        .says("no group here matches");
}
