//! `klogscan compaction`, against Kafka's own cleaner.
//!
//! `testdata/compaction/kafka-turns.jsonl` has what Kafka 4.4.0's cleaner did with recorded logs,
//! under the settings on each line. The partitions beside it are logs that it has cleaned.

use std::fs;
use std::path::{Path, PathBuf};

use klogscan::fixture::{LogDir, Partition};
use serde_json::{Value, json};

use crate::support::{self, copy_of, edit, findings, testdata};

const CAPTURED: &str = "1798175802976";
const START_MS: i64 = 1_767_225_600_000;
const HOUR: i64 = 3_600_000;

fn compaction(path: &Path, now: impl ToString, flags: &[&str]) -> Value {
    let now = now.to_string();
    let args = [&["compaction", path.to_str().unwrap(), "--json", "--now", &now], flags].concat();
    support::run(&args, &[]).exits(0).json()
}

fn partition(path: &Path, now: impl ToString, flags: &[&str]) -> Value {
    compaction(path, now, flags)["partitions"][0].take()
}

fn profiles() -> PathBuf {
    testdata("broker-4.4/user-profiles-0")
}

/// A log that the cleaner has never touched: an hour to a segment, and a record a minute.
fn uncleaned(topic: &str, hours: u32, stream: &str) -> Partition {
    let traffic = format!("[{{every: 1m, value_bytes: 20, key_bytes: 4, {stream}}}]");
    let scenario = format!("{{start_ms: {START_MS}, duration: {hours}h, traffic: {traffic}}}");
    let partition = Partition::new(topic, 0).scenario(&scenario);
    partition.config("cleanup.policy", "compact").config("segment.ms", "1h")
}

#[test]
fn the_forecast_is_what_kafkas_cleaner_did_however_little_memory_keys_get() {
    let turns = fs::read_to_string(testdata("compaction/kafka-turns.jsonl")).unwrap();
    for (number, line) in turns.lines().enumerate() {
        let turn: Value = serde_json::from_str(line).unwrap();
        let text = |field: &str| turn[field].as_str().unwrap();
        let memory = ["256MiB", "1KiB"][number % 2];
        let (set, checkpoint) = (text("set"), text("checkpoint"));
        let flags = [
            "--set",
            set,
            "--first-dirty-offset",
            checkpoint,
            "--key-memory",
            memory,
            "--surviving-offsets",
        ];
        let mut forecast = partition(&testdata(text("log")), text("now"), &flags);
        forecast["surviving_offsets"] = forecast["records"]["surviving_offsets"].take();
        for (field, kafka) in turn["kafka"].as_object().unwrap() {
            assert_eq!(&forecast[field], kafka, "{field} on line {}", number + 1);
        }
    }
}

#[test]
fn the_bytes_freed_are_those_that_kafka_freed() {
    let flags = ["--set", "cleanup.policy=compact"];
    let log_bytes = |it: &Value| it["cleanable_bytes"].as_f64().unwrap();
    let before = partition(&testdata("broker-4.4/payments-0"), CAPTURED, &flags);
    let freed = log_bytes(&before)
        - log_bytes(&partition(&testdata("compaction/payments-0"), CAPTURED, &flags));
    let forecast = before["records"]["pass"]["freed_bytes"].as_f64().unwrap();
    assert!((forecast / freed - 1.0).abs() < 0.02, "{forecast} for {freed}");
}

#[test]
fn tombstones_and_erased_keys_are_as_they_were_written() {
    let report = partition(&profiles(), CAPTURED, &[]);
    assert_eq!(
        (&report["standing"], &report["min_cleanable_ratio"]),
        (&json!("below_ratio"), &json!(0.9))
    );
    let stages = |report: &Value| {
        ["active", "held", "dirty", "kept", "expired"]
            .map(|it| report["records"]["tombstones"][it].as_u64().unwrap())
    };
    assert_eq!(stages(&report), [1, 0, 1, 2, 0]);
    let erased = json!([
        {"offset": 7, "tombstone_offset": 89, "goes_at_ms": null},
        {"offset": 11, "tombstone_offset": 90, "goes_at_ms": null},
    ]);
    assert_eq!(report["records"]["erased"]["examples"], erased);
    assert_eq!(report["erasure_bound_ms"], Value::Null);

    let later = partition(&profiles(), 1_799_175_802_976i64, &[]);
    assert_eq!((stages(&later), &later["chosen"]), ([1, 0, 1, 0, 2], &json!(false)));
}

#[test]
fn a_maximum_lag_dates_the_erasure() {
    // The dirty segment's first batch is stamped 2026-11-25T15:16:05.672Z.
    let overdue_ms = 1_795_619_765_672 + 60 * 24 * HOUR + 1;
    let report = partition(&profiles(), CAPTURED, &["--set", "max.compaction.lag.ms=60d"]);
    assert_eq!(report["next_pass_at_ms"], overdue_ms);
    assert_eq!(report["records"]["erased"]["examples"][0]["goes_at_ms"], overdue_ms);
    assert_eq!(report["records"]["erased"]["values_without_date"], 1);
    assert!(report["erasure_bound_ms"].as_i64().unwrap() > 60 * 24 * HOUR);
}

#[test]
fn one_key_is_followed_into_deleted_files_too() {
    let state = |path: &Path, flag: &str, key: &str| {
        partition(path, CAPTURED, &[flag, key])["key"]["state"].take()
    };
    assert_eq!(state(&profiles(), "--key", "user-0003"), "erased");
    assert_eq!(state(&profiles(), "--key", "user-0007"), "values_remain");
    assert_eq!(state(&profiles(), "--key-hex", "757365722d30303131"), "values_remain");
    assert_eq!(state(&profiles(), "--key-base64", "dXNlci0wMDAx"), "live");
    assert_eq!(state(&profiles(), "--key", "user"), "absent");

    let out = tempfile::tempdir().unwrap();
    let cleaned = copy_of("compaction/user-profiles-0", out.path());
    assert_eq!(state(&cleaned, "--key", "user-0007"), "erased");
    let name = "00000000000000000000.log";
    fs::copy(profiles().join(name), cleaned.join(format!("{name}.deleted"))).unwrap();
    klogscan!("compaction", cleaned, "--key", "user-0007", "--fail-on", "warning")
        .exits(1)
        .says("A value of user-0007 is in 00000000000000000000.log.deleted");
}

#[test]
fn damage_voids_the_proof_of_an_erasure() {
    let out = tempfile::tempdir().unwrap();
    let copy = copy_of("broker-4.4/user-profiles-0", out.path());
    edit(&copy.join("00000000000000000000.log"), |bytes| bytes[70] ^= 1);
    let report = compaction(&copy, CAPTURED, &["--key", "user-0003"]);
    assert_eq!(report["partitions"][0]["key"]["complete"], false);
    assert_eq!(findings(&report, "crc-mismatch").len(), 1);
}

#[test]
fn no_key_from_the_disk_is_shown_and_a_healthy_broker_raises_no_warning() {
    for json in [&["--all"][..], &["--json"]] {
        let broker = testdata("broker-4.4");
        let args =
            ["compaction", broker.to_str().unwrap(), "--now", CAPTURED, "--fail-on", "warning"];
        let run = support::run(&[&args[..], json].concat(), &[]).exits(0);
        assert!(run.stdout.contains("user-profiles-0") && !run.stdout.contains("user-00"));
    }
    klogscan!("compaction", testdata("broker-4.4/trimmed-0")).says("is not compacted");
}

#[test]
fn an_open_transaction_and_a_minimum_lag_hold_the_cleaner() {
    let flags = ["--set", "cleanup.policy=compact"];
    let report = compaction(&testdata("killed-4.4/open-txn-0"), 1_798_179_999_999i64, &flags);
    let held = &report["partitions"][0];
    assert_eq!(
        (&held["standing"], &held["first_uncleanable_offset"]),
        (&json!("open_transaction"), &json!(0))
    );
    assert_eq!(held["standing_without_set"], "not_compacted");
    assert_eq!(findings(&report, "hanging-transaction").len(), 1);

    let young = partition(&profiles(), CAPTURED, &["--set", "min.compaction.lag.ms=60d"]);
    assert_eq!(
        (&young["standing"], &young["first_uncleanable_offset"]),
        (&json!("min_compaction_lag"), &json!(88))
    );
    assert_eq!(young["records"]["tombstones"]["held"], 1);
}

#[test]
fn a_stalled_cleaner_is_told_from_a_skipped_log() {
    let out = tempfile::tempdir().unwrap();
    let logs = ["a", "b"].map(|topic| uncleaned(topic, 12, "keys: 7"));
    logs.into_iter().fold(LogDir::new(), LogDir::partition).write(out.path()).unwrap();
    let messages = |checkpoints: &str| -> Vec<String> {
        fs::write(out.path().join("cleaner-offset-checkpoint"), checkpoints).unwrap();
        let report = compaction(out.path(), START_MS + 12 * HOUR, &[]);
        // One segment of 61 records is clean, so the second dirty one passes the ratio.
        assert_eq!(report["partitions"][0]["stalled_since_ms"], START_MS + 183 * 60_000);
        findings(&report, "cleaner-stalled").iter().map(|it| it["message"].to_string()).collect()
    };
    let together = messages("0\n2\na 0 61\nb 0 61\n");
    assert!(together.len() == 2 && together[0].contains("the cleaner has stopped"), "{together:?}");
    let skipped = messages("0\n2\na 0 61\nb 0 671\n");
    assert!(skipped.len() == 1 && skipped[0].contains("skip"), "{skipped:?}");
}

#[test]
fn far_too_many_keys_for_the_memory_give_an_estimate() {
    let out = tempfile::tempdir().unwrap();
    let log = uncleaned("t", 3, "records: 50, keys: 3000").write(out.path()).unwrap();
    let survey = |memory| partition(&log, START_MS, &["--key-memory", memory])["records"].take();
    // Two closed segments of 61 batches hold 6,100 records.
    let (exact, sampled) = (survey("1MiB"), survey("4KiB"));
    assert_eq!((&exact["estimated"], &exact["pass"]["superseded"]), (&json!(false), &json!(3100)));
    assert_eq!(sampled["estimated"], true);
    assert!(sampled["pass"]["superseded"].as_u64().unwrap().abs_diff(3100) < 310);
}
