//! The causes of retention surprises, as `klogscan scan` names them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{self, copy_of, edit, findings, testdata};

/// When `testdata/broker-4.4` was captured.
const CAPTURED: &str = "1798175802976";
/// When a scenario starts.
const START: i64 = 1_767_225_600_000;
const HOUR: i64 = 3_600_000;

/// A log directory written from a scenario.
struct Written(TempDir);

impl Written {
    fn new(scenario: &Value) -> Self {
        let dir = tempdir().unwrap();
        let file = dir.path().join("scenario.json");
        fs::write(&file, scenario.to_string()).unwrap();
        klogscan!("write", file, dir.path().join("data"), "--log-dir").exits(0);
        Self(dir)
    }

    /// A record a minute for some hours, in hourly segments.
    fn hourly(hours: i64, retention_ms: i64) -> Self {
        let config = json!({"segment.ms": "3600000", "retention.ms": retention_ms.to_string()});
        Self::new(
            &json!({"duration_ms": hours * HOUR, "config": config, "traffic": [{"every_ms": 60_000, "value_bytes": 10}]}),
        )
    }

    fn partition(&self) -> PathBuf {
        self.0.path().join("data/scenario-0")
    }

    /// Scans it `hours` after the start, with the settings of a broker's file.
    fn scan(&self, hours: i64, properties: &str) -> Value {
        let file = self.0.path().join("server.properties");
        fs::write(&file, properties).unwrap();
        klogscan!(
            self.partition(),
            "--json",
            "--now",
            (START + hours * HOUR).to_string(),
            "--config",
            file
        )
        .exits(0)
        .json()
    }
}

#[track_caller]
fn only<'a>(report: &'a Value, code: &str, severity: &str) -> &'a Value {
    let [finding] = findings(report, code)[..] else {
        panic!("not one {code} in {}", report["findings"])
    };
    assert_eq!(finding["severity"], severity, "{finding}");
    finding
}

#[track_caller]
fn assert_says(value: &Value, phrase: &str) {
    assert!(value.to_string().contains(phrase), "no {phrase:?} in {value}");
}

fn recorded(partition: &str) -> Value {
    klogscan!(testdata(&format!("broker-4.4/{partition}")), "--json", "--now", CAPTURED)
        .exits(0)
        .json()
}

fn touch(path: &Path, at_ms: i64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_millis(at_ms as u64)).unwrap();
}

#[test]
fn a_healthy_partition_raises_no_warning() {
    let report =
        Written::hourly(30, 12 * HOUR).scan(30, "log.retention.hours=12\nlog.roll.hours=1");
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().all(|finding| finding["severity"] == "info"), "{findings:?}");
}

#[test]
fn a_slow_topic_gets_the_segment_ms_that_would_help() {
    let report = recorded("slow-audit-0");
    let fix = &only(&report, "expired-records-retained", "warning")["fixes"][0];
    assert_says(&fix["command"], "--entity-name slow-audit --add-config segment.ms=1800000");
    assert_says(&fix["strimzi"], "segment.ms");
}

#[test]
fn a_future_timestamp_is_traced_to_its_record_and_its_queue() {
    let config = json!({"segment.bytes": "1048576", "segment.ms": "3600000", "retention.ms": "3600000", "message.timestamp.after.max.ms": i64::MAX.to_string()});
    let stray = json!({"from_ms": 90_000, "until_ms": 90_001, "every_ms": 1, "value_bytes": 10, "timestamp_shift_ms": 1000 * HOUR});
    let small = json!({"every_ms": 60_000, "value_bytes": 30_000});

    let written = Written::new(
        &json!({"duration_ms": 6 * HOUR, "config": config, "traffic": [small, stray]}),
    );
    let report = written.scan(6, "log.retention.hours=1");

    // Two ordinary records come before it, and its leap rolls a segment.
    let finding = only(&report, "future-timestamp", "warning");
    assert_eq!(finding["offset"], 2);
    assert_eq!(finding["ends_at_ms"], START + 90_000 + 1001 * HOUR + 1);
    assert_eq!(report["partitions"][0]["segments"][1]["retention"]["blocked_by"], 2);
    let trim = finding["fixes"].as_array().unwrap().last().unwrap();
    assert_eq!(trim["risk"], "loses_data");
    assert_says(&trim["command"], "kafka-delete-records");
}

#[test]
fn judging_at_an_earlier_time_does_not_make_true_timestamps_future_ones() {
    let report = Written::hourly(9, -1).scan(1, "log.retention.hours=12");
    assert_eq!(findings(&report, "future-timestamp").len(), 0);
}

#[test]
fn wrong_units_are_named() {
    assert_says(only(&recorded("micros-0"), "timestamp-unit", "warning"), "microseconds");
    assert_says(only(&recorded("seconds-0"), "timestamp-unit", "warning"), "in seconds");
    assert_eq!(findings(&recorded("micros-0"), "future-timestamp").len(), 0);
}

#[test]
fn old_event_time_is_told_from_the_mtimes() {
    let replay = json!({"every_ms": 60_000, "value_bytes": 10, "timestamp_shift_ms": -720 * HOUR});
    let config = json!({"retention.ms": "-1", "segment.ms": "3600000"});
    let written =
        Written::new(&json!({"duration_ms": 3 * HOUR, "config": config, "traffic": [replay]}));
    assert_says(
        only(&written.scan(3, "log.retention.hours=168"), "old-event-time", "warning"),
        "expired on arrival",
    );
}

#[test]
fn a_segment_without_timestamps_ages_by_its_mtime() {
    let dir = tempdir().unwrap();
    let copy = copy_of("broker-2.8/v0-lz4-0", dir.path());
    touch(&copy.join("00000000000000000000.log"), START);
    let report = klogscan!(copy, "--json", "--now", START.to_string(), "--set", "retention.ms=1h")
        .exits(0)
        .json();
    assert_eq!(
        report["partitions"][0]["segments"][0]["retention"]["deletable_at_ms"],
        START + HOUR + 1
    );
    only(&report, "no-timestamp", "info");
}

#[test]
fn a_padded_time_index_puts_fresh_data_at_risk() {
    let written = Written::hourly(3, -1);
    edit(&written.partition().join("00000000000000000000.timeindex"), |bytes| {
        bytes.extend([0; 24])
    });
    let report = written.scan(3, "log.retention.hours=24");
    assert_says(
        only(&report, "time-index-mismatch", "error"),
        "A restart would delete the unexpired records",
    );
    let segment = &report["partitions"][0]["segments"][0];
    assert_eq!(
        (&segment["max_timestamp"], &segment["retention"]["due"]),
        (&json!(START + HOUR), &json!(true))
    );
}

#[test]
fn the_high_watermark_holds_deletion_back() {
    let written = Written::hourly(4, -1);
    fs::write(written.0.path().join("data/replication-offset-checkpoint"), "0\n1\nscenario 0 70\n")
        .unwrap();
    let report = written.scan(4, "log.retention.minutes=30");
    assert_eq!(only(&report, "high-watermark-behind", "warning")["offset"], 70);
    let due = |index: usize| report["partitions"][0]["segments"][index]["retention"]["due"].clone();
    assert_eq!([due(0), due(1)], [true, false]);
}

#[test]
fn a_running_brokers_trailing_checkpoint_does_not_mean_never() {
    let written = Written::hourly(1, -1);
    fs::write(written.0.path().join("data/replication-offset-checkpoint"), "0\n1\nscenario 0 58\n")
        .unwrap();
    let goes_at = || {
        written.scan(1, "log.retention.hours=1")["partitions"][0]["segments"][0]["retention"]
            ["deletable_at_ms"]
            .clone()
    };
    assert_eq!(goes_at(), Value::Null);
    fs::remove_file(written.0.path().join("data/.kafka_cleanshutdown")).unwrap();
    assert_eq!(goes_at(), START + 59 * 60_000 + HOUR + 1);
}

#[test]
fn a_stuck_broker_is_told_from_a_stale_copy() {
    let stuck = Written::hourly(10, -1).scan(10, "log.retention.hours=2");
    assert_says(only(&stuck, "deletion-overdue", "warning"), "still running");
    let stale = Written::hourly(10, 2 * HOUR).scan(500, "log.retention.hours=2");
    assert_says(only(&stale, "deletion-overdue", "info"), "stale copy");
}

#[test]
fn files_contradict_a_setting_that_never_applied_but_not_one_that_worked() {
    let traffic = json!([{"every_ms": 60_000, "value_bytes": 10}]);
    let ignored = Written::new(&json!({"duration_ms": 5 * HOUR, "traffic": traffic}));
    assert_says(
        only(&ignored.scan(5, "log.roll.hours=1"), "files-contradict-config", "warning"),
        "segment.ms",
    );

    let dir = tempdir().unwrap();
    let flags = [
        "--duration",
        "9h",
        "--every",
        "1m",
        "--value-bytes",
        "10",
        "--change",
        "5h:segment.ms=1h",
    ];
    support::run(
        &[&["write", dir.path().join("data").to_str().unwrap()], &flags[..]].concat(),
        &[],
    )
    .exits(0);
    assert_eq!(
        findings(&Written(dir).scan(9, "log.roll.hours=1"), "files-contradict-config").len(),
        0
    );
}

#[test]
fn policies_that_keep_records_are_named() {
    assert_says(
        only(&recorded("user-profiles-0"), "retention-not-applied", "info"),
        "cleanup.policy is compact",
    );

    let written = Written::hourly(10, -1);
    let set = "remote.storage.enable=true,local.retention.ms=1h,retention.ms=30d";
    let report = klogscan!(
        written.partition(),
        "--json",
        "--now",
        (START + 10 * HOUR).to_string(),
        "--set",
        set
    )
    .exits(0)
    .json();
    assert_says(only(&report, "local-retention-exceeded", "warning"), "upload");
    assert_eq!(findings(&report, "deletion-overdue").len(), 0);
}

#[test]
fn a_what_if_shows_both_outcomes_and_goes_past_nothing() {
    let partition = testdata("broker-4.4/slow-audit-0");
    let report = klogscan!(partition, "--json", "--now", CAPTURED, "--set", "retention.ms=10s")
        .exits(0)
        .json();
    let audit = &report["partitions"][0];
    assert_eq!(
        (&audit["outcome_today"]["due_bytes"], &audit["outcome"]["due_bytes"]),
        (&json!(0), &json!(5474))
    );
    assert_eq!(audit["outcome"]["due_offsets"], json!([0, 48]));

    let run = klogscan!(partition, "--now", CAPTURED, "--set", "retention.ms=4h", "--all").exits(0);
    run.says("changes retention.ms from 6h to 4h")
        .says("next deletion (UTC) 2026-12-26 11:16, 5.35 KiB 2026-12-26 09:16");
}

#[test]
fn a_size_limit_is_foreseen_even_without_a_rate() {
    // All 6,833 bytes were written within a second.
    let set = "retention.ms=-1,retention.bytes=1MiB,segment.bytes=2MiB";
    let run =
        klogscan!(testdata("broker-4.4/codec-gzip-0"), "--now", CAPTURED, "--set", set).exits(0);
    run.says("After at most 2.99 MiB more is written").says("never if writes stop");
}

#[test]
fn one_record_can_be_asked_about() {
    let written = Written::hourly(3, -1);
    let ask = |flag: &str, value: i64| {
        let now = (START + 3 * HOUR).to_string();
        let run = klogscan!(
            written.partition(),
            "--json",
            "--now",
            now,
            "--set",
            "retention.ms=5h",
            flag,
            value.to_string()
        );
        run.exits(0).json()["partitions"][0]["record"].clone()
    };
    // The second segment holds offsets 61 to 121, a minute apart.
    for record in [ask("--offset", 100), ask("--time", START + 90 * 60_000)] {
        assert_eq!(
            (&record["segment"], &record["deletable_at_ms"]),
            (&json!(61), &json!(START + 121 * 60_000 + 5 * HOUR + 1))
        );
    }
    assert_eq!(ask("--offset", 180)["status"], "not_yet_written");
}

#[test]
fn unreadable_metadata_means_unknown_settings_and_no_advice_to_delete() {
    let dir = tempdir().unwrap();
    let data = copy_of("killed-4.4", dir.path());
    copy_of("broker-4.4/micros-0", &data);
    for name in
        ["00000000000000000175-0000000001.checkpoint", "00000000000000000259-0000000001.checkpoint"]
    {
        edit(&data.join("__cluster_metadata-0").join(name), |bytes| bytes.truncate(500));
    }
    let run = klogscan!(data.join("micros-0"), "--now", CAPTURED).exits(0);
    run.says("the settings are unknown").says("settings-unknown");
    assert!(!run.stdout.contains("kafka-delete-records"));
}

#[test]
fn a_wrong_topic_id_is_found() {
    let dir = tempdir().unwrap();
    let data = copy_of("killed-4.4", dir.path());
    fs::write(
        data.join("recreated-0/partition.metadata"),
        "version: 0\ntopic_id: ZhO673kzSYqRhilNn8JKmA",
    )
    .unwrap();
    let report = klogscan!(data, "--json").exits(0).json();
    assert_says(only(&report, "topic-id-mismatch", "error"), "AKIq8Vx0ToSZ1GbJ55H7VQ");
}

#[test]
fn explain_knows_the_codes() {
    klogscan!("explain", "future-timestamp").exits(0).says("What to do");
    klogscan!("explain", "future-timestmap").exits(2).says("Did you mean future-timestamp?");
    klogscan!("explain").exits(0).says("crc-mismatch").says("deadline-missed");
}
