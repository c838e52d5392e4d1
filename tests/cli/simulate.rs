//! `klogscan simulate`, against what Kafka's storage engine did and against arithmetic.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Run, run, testdata};

const HOUR: i64 = 3_600_000;

fn simulate(scenario: &str, flags: &[&str]) -> Run {
    run(&[&["simulate", "-"], flags].concat(), scenario.as_bytes())
}

fn report(scenario: &str) -> Value {
    simulate(scenario, &["--json"]).exits(0).json()
}

fn times(report: &Value, events: &str) -> Vec<i64> {
    report[events]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["at_ms"].as_i64().unwrap())
        .collect()
}

#[track_caller]
fn assert_as_recorded(report: &Value, name: &str) {
    let recorded = fs::read(testdata(&format!("scenarios/{name}.expected.json"))).unwrap();
    for (field, expected) in
        serde_json::from_slice::<Value>(&recorded).unwrap().as_object().unwrap()
    {
        assert_eq!(&report[field], expected, "{field} of {name}");
    }
}

#[test]
fn reports_what_kafka_did() {
    let files =
        fs::read_dir(testdata("scenarios")).unwrap().map(|entry| entry.unwrap().file_name());
    let names: Vec<_> =
        files.filter_map(|f| Some(f.to_str()?.strip_suffix(".sha256")?.to_owned())).collect();
    assert!(names.len() > 10);
    for name in names {
        let scenario = testdata(&format!("scenarios/{name}.json"));
        assert_as_recorded(&klogscan!("simulate", scenario, "--json").exits(0).json(), &name);
    }
}

#[test]
fn yaml_and_flags_say_the_same_as_json() {
    let yaml = "duration: 10d\r\nconfig:\r\n  retention.ms: 12h\r\ntraffic:\r\n- every: 1m\r\n  value_bytes: 74 B\r\n";
    assert_as_recorded(&report(yaml), "slow-topic");
    assert_as_recorded(&report(&format!("```yaml\n{yaml}```\n")), "slow-topic");
    let tabs = "\u{feff}{\n\t\"duration_ms\":864000000,\"config\":{\"retention.ms\":43200000},\n\t\"traffic\":[{\"every_ms\":60000,\"value_bytes\":74}]}";
    assert_as_recorded(&report(tabs), "slow-topic");
    let flags = "simulate --json --duration 10d --every 1m --value-bytes 74 --set retention.ms=12h";
    assert_as_recorded(&run(&flags.split(' ').collect::<Vec<_>>(), b"").json(), "slow-topic");
}

#[test]
fn a_scenario_beats_a_config_file_and_set_beats_both() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("server.properties");
    fs::write(&file, "log.retention.hours=3\nlog.retention.bytes=900\n").unwrap();
    let scenario = "{duration: 1h, config: {retention.ms: 2h}}";
    let limits = |flags: &[&str]| {
        let flags = [&["--json", "--config", file.to_str().unwrap()], flags].concat();
        let report = simulate(scenario, &flags).exits(0).json();
        (report["retention_ms"].clone(), report["retention_bytes"].clone())
    };
    assert_eq!(limits(&[]), (json!(2 * HOUR), json!(900)));
    assert_eq!(limits(&["--set", "retention.ms=1h"]), (json!(HOUR), json!(900)));
}

#[test]
fn lowering_segment_ms_drains_a_slow_topic() {
    let flags = ["--json", "--change", "3d:segment.ms=1h"];
    let scenario = fs::read_to_string(testdata("scenarios/slow-topic.json")).unwrap();
    let report = simulate(&scenario, &flags).exits(0).json();
    // The append of the same millisecond rolls, and the next roll comes 61 batches later.
    assert_eq!(times(&report, "rolls")[..2], [72 * HOUR, 73 * HOUR + 60_000]);
    assert_eq!(report["deletions"][0]["at_ms"], 84 * HOUR + 30_000);
    assert_eq!(report["deletions"][0]["size_bytes"], 72 * 60 * 144);
}

#[test]
fn jitter_shortens_segments_within_its_bound_and_follows_the_seed() {
    let rolls = |seed: u32| {
        let config = "{segment.ms: 100s, segment.jitter.ms: 40s}";
        let traffic = "[{every: 1s, value_bytes: 1}]";
        times(
            &report(&format!(
                "{{seed: {seed}, duration: 3h, config: {config}, traffic: {traffic}}}"
            )),
            "rolls",
        )
    };
    let gaps: Vec<i64> = rolls(1).windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert!((61_000..65_000).contains(gaps.iter().min().unwrap()), "{gaps:?}");
    assert!((97_000..=101_000).contains(gaps.iter().max().unwrap()), "{gaps:?}");
    assert_eq!(rolls(1), rolls(1));
    assert_ne!(rolls(1), rolls(2));
}

/// Segment 0 holds offsets 0 to 60, and goes at 1h 10m 30s.
const HOURLY: &str = "{duration: 2h, config: {retention.ms: 10m, segment.ms: 1h}, traffic: [{every: 1m, value_bytes: 74}]}";

#[test]
fn a_consumer_loses_what_is_deleted_during_its_outage() {
    let consumer = |flags: &[&str]| {
        simulate(HOURLY, &[&["--json"], flags].concat()).json()["consumers"][0].clone()
    };
    let back_in_time = consumer(&["--outage-at", "20m", "--outage", "50m 30s"]);
    assert_eq!((&back_in_time["lost_records"], &back_in_time["peak_lag"]), (&json!(0), &json!(51)));
    let late = consumer(&["--outage-at", "20m", "--outage", "50m 31s"]);
    assert_eq!((&late["lost_records"], &late["first_loss_at_ms"]), (&json!(41), &json!(4_230_000)));
    simulate(HOURLY, &["--outage", "2h", "--fail-on", "error"]).exits(1).says("loses 61 records");
    // Back with 30 seconds to go, it reads offsets 20 to 49.
    assert_eq!(
        consumer(&["--outage-at", "20m", "--outage", "50m", "--read-rate", "1"])["lost_records"],
        11
    );
}

#[test]
fn deleted_files_stay_on_disk_for_the_delay() {
    let report = simulate(HOURLY, &["--json", "--set", "file.delete.delay.ms=20m"]).json();
    assert_eq!(report["peak_log_bytes"], 71 * 144);
    assert_eq!(report["peak_disk_bytes"], 91 * 144);
    assert_eq!(report["longest_on_disk_ms"], 4_230_000 + 1_200_000);
}

#[test]
fn idle_time_costs_nothing() {
    let scenario = "{start: 0, duration_ms: 9223372036854775807, check_interval: 1, first_check: 0,
        traffic: [{every: 100y, until: 150y, value_bytes: 1}]}";
    assert_eq!(times(&report(scenario), "deletions")[0], 168 * HOUR + 1);
    simulate(scenario, &[]).exits(0).says("Deleted 2 segments");
}

#[test]
fn a_long_run_says_so_first() {
    let mut child = Command::new(env!("CARGO_BIN_EXE_klogscan"))
        .args("simulate --duration 365d --every 1ms --value-bytes 1".split(' '))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let notice = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(notice.unwrap().unwrap().starts_with("This scenario sends 31,536,000,000 batches"));
}

#[test]
fn refused_batches_are_a_finding() {
    let scenario = testdata("scenarios/future-timestamp-refused.json");
    klogscan!("simulate", scenario, "--fail-on", "warning")
        .exits(1)
        .says("refused 1 batch further ahead than message.timestamp.after.max.ms allows");
}

#[test]
fn the_timeline_shows_the_expected_window_beside_the_real_one() {
    let run = klogscan!("simulate", testdata("scenarios/slow-topic.json")).exits(0);
    run.says("Records live from 12h to 7d 12h, where retention.ms is 12h.");
    run.says("▼ retention 12h").says("7d 00:01:00 time 7d 12:00:30 time");
    for preset in
        ["slow-topic", "future-timestamp", "traffic-spike", "crash", "hanging-transaction"]
    {
        let text = klogscan!("simulate", preset, "--outage", "1h").exits(0).stdout;
        assert!(
            text.lines().all(|line| line.chars().count() <= 100) && text.lines().count() < 60,
            "{text}"
        );
    }
}

#[test]
fn a_stored_scenario_still_opens_and_gives_the_same_rolls() {
    let report =
        klogscan!("simulate", testdata("scenarios/schema-1.yaml"), "--json").exits(0).json();
    assert_eq!(report["start_ms"], 1_772_366_400_000 - 4 * HOUR);
    // 400 batches of 3 records, a marker after every 4 but the last, and 5 messages of 100 bytes.
    assert_eq!(report["log_end_offset"], 1200 + 99 + 5);
    // What the first release drew from this seed.
    assert_eq!(times(&report, "rolls")[..3], [1_579_633, 3_388_626, 5_119_136]);
}

#[test]
fn errors_point_at_the_field() {
    let stream =
        |fields: &str| format!("duration: 1h\ntraffic:\n  - value_bytes: 1\n    {fields}\n");
    let config = |setting: &str| format!("duration: 1h\nconfig:\n  retention.ms: 1\n  {setting}\n");
    let cases = [
        (stream("evry: 1m"), "unknown field `evry`", "Did you mean `every`?"),
        (stream("every_ms: 0"), "`every_ms` must be at least 1", ":4:15]"),
        (stream("every: soon"), "`soon` is not a duration", ":4:12]"),
        (stream("every: 1\n    key_bytes: 1.5"), "`1.5` is not a whole number", ":5:16]"),
        (stream("records: 2"), "a stream needs `every_ms`", ":3:"),
        (stream("every: 1\n    every_ms: 2"), "`every_ms` is given twice", ":5:5]"),
        (stream("every: 1\n    timestamp_shift: -60y"), "before 1970", ":5:22]"),
        (
            stream("every: 1\n    format: v1\n    compression: zstd"),
            "must be v2 for zstd",
            ":5:13]",
        ),
        (stream("every: 1\n    records: 2000000000"), "over 1.5 GiB", ":3:"),
        (config("segment.bytes: 1000"), "Kafka refuses segment.bytes=1000", ":4:18]"),
        (config("segmnet.ms: 1"), "Did you mean segment.ms?", ":4:3]"),
        (config("segment.index.bytes: 8"), "below 12", ":4:24]"),
        ("duration: 1h\ncheck_interval: 0s".into(), "must be at least 1", ":2:17]"),
        ("duration: 1h\nretention.ms: 1".into(), "unknown field", "go under `config`"),
        ("duration: 1h\ntopic: ../up".into(), "not a name that Kafka accepts", ":2:8]"),
        ("duration: 1h\nchanges: [{at: 2h}]".into(), "after the scenario's end", ":2:16]"),
        ("schema: 2\nduration: 1h".into(), "the newest that this release reads", ":1:9]"),
        ("{\"duration_ms\": 5,\n\"traffic\": [".into(), "neither JSON nor YAML", ":2:"),
        ("[".repeat(200), "nested too deeply", ":1:"),
        ("# nothing".into(), "is empty", "duration"),
    ];
    for (scenario, message, place) in cases {
        simulate(&scenario, &[]).exits(2).says(message).says(place);
    }
    simulate(HOURLY, &["--every", "0"]).exits(2).says("--every: `every` must be at least 1");
}
