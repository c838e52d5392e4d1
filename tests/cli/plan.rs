//! `klogscan plan`, from settings, from disks and for a change.

use std::fs;
use std::path::{Path, PathBuf};

use klogscan::fixture::{LogDir, Partition};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::sandbox::Sandbox;
use crate::support::{self, Run, findings, testdata};

const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// Runs `plan` with the words of `flags`, each `%` standing for the next of `paths`.
fn plan_at(flags: &str, paths: &[&Path]) -> Run {
    let mut paths = paths.iter();
    let word = |word: &str| match word {
        "%" => paths.next().unwrap().as_os_str().to_owned(),
        _ => word.into(),
    };
    let words: Vec<_> = ["plan"].into_iter().chain(flags.split_whitespace()).map(word).collect();
    support::run(&words, &[])
}

fn plan(flags: &str) -> Run {
    plan_at(flags, &[])
}

fn report(flags: &str) -> Value {
    plan(&format!("{flags} --json")).exits(0).json()
}

#[track_caller]
fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// The codes of the warnings and errors.
fn raised(report: &Value) -> Vec<&str> {
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|f| f["severity"] != "info").map(|f| f["code"].as_str().unwrap()).collect()
}

fn file(dir: &TempDir, name: &str, content: &str) -> PathBuf {
    let path = dir.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// A folder of Strimzi topics, each a name and its config in YAML's flow style.
fn topics(dir: &TempDir, folder: &str, topics: &[(&str, &str)]) -> PathBuf {
    for (name, config) in topics {
        let resource = format!(
            "apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaTopic\nmetadata:\n  name: {name}\n\
             spec:\n  partitions: 1\n  replicas: 1\n  config: {{{config}}}\n"
        );
        file(dir, &format!("{folder}/{name}.yaml"), &resource);
    }
    dir.path().join(folder)
}

/// Ten hours of `orders` and of `audit`: a batch of 144 bytes a minute, 61 to a segment.
fn broker(dir: &TempDir) -> PathBuf {
    let partition = |topic| {
        let scenario = "{duration: 10h, traffic: [{every: 1m, value_bytes: 74}]}";
        Partition::new(topic, 0).scenario(scenario).config("segment.ms", "1h")
    };
    let data = dir.path().join("data");
    LogDir::new()
        .partition(partition("orders"))
        .partition(partition("audit"))
        .write(&data)
        .unwrap();
    data
}

#[test]
fn a_topic_on_three_brokers() {
    let flags = "--set retention.ms=12h --rate 2MiB/s --batch-size 16KiB --partitions 9 --replicas 3 --brokers 3";
    let report = report(flags);
    let (topic, broker) = (&report["topics"][0], &report["broker"]);
    assert_eq!(topic["name"], Value::Null);
    assert_eq!(topic["roll"]["trigger"], "size");
    assert_eq!(topic["roll"]["every_ms"], 9 * 512 * 1000);
    assert_eq!(topic["roll"]["segment_bytes"], GIB);
    assert_eq!(topic["segments_per_partition"], json!({"min": 10, "max": 11}));
    assert_eq!(topic["log_bytes_per_partition"]["min"], 12 * 3600 * 2 * MIB / 9);
    assert_eq!(topic["lifetime_ms"]["worst_case"], 7 * DAY + 12 * HOUR + 5 * MINUTE);
    assert_eq!(topic["lifetime_ms"]["worst_case_on_disk"], 7 * DAY + 12 * HOUR + 6 * MINUTE);
    assert_eq!(
        [&broker["replicas"], &broker["file_descriptors"], &broker["memory_maps"]],
        [9, 99, 198]
    );
    assert_eq!(broker["preallocated_index_bytes"], 9 * (10_485_760 + 10_485_756));
    assert_eq!(raised(&report), [""; 0]);

    let text = plan(&format!("{flags} --explain")).exits(0);
    text.says("Records live 12h to 13h 21m at this rate, and at most 7d 12h 5m under any traffic.")
        .says("1 GiB ÷ 16 KiB, rounded down = 65,536 batches")
        .says("Open files")
        .says("1 GiB (now)");
    assert!(text.stdout.lines().all(|line| line.chars().count() <= 100));
}

/// Each case has what Kafka 4.4's storage engine did, at one phase of the check: the longest and the
/// shortest life, and the peak in bytes and in segments.
#[test]
fn bounds_enclose_what_kafka_did() {
    for (settings, per_hour, batch_bytes, [longest_ms, shortest_ms, bytes, segments]) in [
        ("retention.ms=12h", 60, 144, [648_030_000, 43_230_000, 1_555_344, 2]),
        ("retention.ms=12h,segment.ms=1h", 60, 144, [47_070_000, 43_230_000, 113_040, 13]),
        ("retention.ms=10m,segment.ms=2m", 60, 144, [990_000, 630_000, 2448, 6]),
        ("retention.ms=1h,segment.ms=1h", 1, 144, [7_500_000, 3_900_000, 432, 2]),
        (
            "retention.bytes=1MiB,segment.bytes=1MiB",
            360,
            10_072,
            [2_310_000, 1_100_000, 2_336_704, 3],
        ),
        (
            "retention.ms=30m,segment.index.bytes=1024",
            360,
            5070,
            [2_930_000, 1_840_000, 1_490_580, 4],
        ),
    ] {
        let report =
            report(&format!("--set {settings} --rate {per_hour}/h --batch-size {batch_bytes}"));
        let topic = &report["topics"][0];
        let within = |figure: &str, end: &str, least: u64, slack: u64| {
            let planned = number(&topic[figure][end]);
            assert!(
                (least..=least + slack).contains(&planned),
                "{settings}: {figure} {end} {planned}"
            );
        };
        within("lifetime_ms", "max", longest_ms, 5 * MINUTE);
        within("lifetime_ms", "min", shortest_ms - 5 * MINUTE, 5 * MINUTE);
        within("log_bytes_per_partition", "max", bytes, (per_hour / 12 + 1) * batch_bytes);
        within("segments_per_partition", "max", segments, 1);
    }
}

#[test]
fn skew_and_a_lost_broker_raise_the_peak() {
    let flags = "--rate 12MiB/s --partitions 12 --replicas 2 --brokers 4";
    let (even, skewed) = (report(flags), report(&format!("{flags} --skew 2x")));
    let peak = |broker: &Value| number(&broker["peak_disk_bytes"]) as f64;
    let lost = &even["cluster"]["after_losing_a_broker"];
    assert_eq!([&even["broker"]["replicas"], &lost["replicas"]], [6, 8]);
    assert!((peak(lost) / peak(&even["broker"]) - 8.0 / 6.0).abs() < 0.01);
    assert!((peak(&skewed["broker"]) / peak(&even["broker"]) - 2.0).abs() < 0.01);
    assert_eq!(skewed["cluster"]["peak_disk_bytes"], even["cluster"]["peak_disk_bytes"]);
}

#[test]
fn a_spike_shortens_the_history_that_an_outage_needs() {
    let flags = "--set retention.bytes=36000MiB --rate 1MiB/s --outage 4h";
    let calm = report(flags);
    assert_eq!(calm["topics"][0]["limited_by"], "size");
    assert_eq!(calm["topics"][0]["outage"]["margin_ms"], 6 * HOUR);
    let spiked = plan(&format!("{flags} --spike 4x --fail-on error --json")).exits(1).json();
    assert_eq!(spiked["topics"][0]["spike"]["history_ms"], 150 * MINUTE);
    assert_eq!(raised(&spiked), ["history-too-short"]);
}

#[test]
fn a_size_limit_is_no_disk_cap() {
    let report = report("--set retention.bytes=1GiB --rate 6MiB/s --partitions 6 --disk 8GiB");
    let least = 6 * (2 * GIB + 360 * MIB + 20 * MIB);
    assert!((least..least + least / 100).contains(&number(&report["broker"]["peak_disk_bytes"])));
    assert_eq!(raised(&report), ["disk-too-small", "retention-bytes-not-a-cap"]);
}

#[test]
fn empty_partitions_fill_a_volume_without_sparse_files() {
    let flags = "--rate 0 --partitions 50 --disk 1GB";
    assert_eq!(report(flags)["broker"]["peak_disk_bytes"], 50 * (10_485_760 + 10_485_756));
    plan(&format!("{flags} --fail-on error")).exits(1).says("--filesystem sparse");
    plan(&format!("{flags} --fail-on error --filesystem sparse")).exits(0);
    plan("--rate 0 --partitions 50 --disk 1GiB --fail-on error").exits(0);
}

#[test]
fn topic_keys_do_nothing_in_a_broker_file() {
    let dir = tempdir().unwrap();
    let properties =
        "broker.id=1\nsegment.ms=3600000\nretention.ms=7200000\nlog.retention.hours=2\n";
    let path = file(&dir, "server.properties", properties);
    let report = plan_at("--config % --json", &[&path]).exits(0).json();
    assert_eq!(report["topics"][0]["lifetime_ms"]["worst_case"], 7 * DAY + 2 * HOUR + 5 * MINUTE);
    assert!(raised(&report).contains(&"topic-key-at-broker-level"));
}

#[test]
fn compaction_erases_only_while_writes_go_on() {
    let unbounded = report("--set cleanup.policy=compact --rate 1/s");
    assert_eq!(unbounded["topics"][0]["lifetime_ms"]["worst_case"], Value::Null);
    assert_eq!(unbounded["topics"][0]["compaction"]["unbounded_because"], "dirty_ratio");
    assert_eq!(unbounded["broker"]["peak_disk_bytes"], Value::Null);

    let flags = "--set cleanup.policy=compact,max.compaction.lag.ms=1d --deadline 7d";
    let written = report(&format!("{flags} --rate 1/min --live-size 1GiB"));
    let gone_ms = DAY + MINUTE + 15_000 + MINUTE;
    assert_eq!(written["topics"][0]["compaction"]["old_value_ms"], gone_ms);
    assert!(number(&written["broker"]["peak_disk_bytes"]) > GIB);
    assert_eq!(raised(&written), ["deadline-needs-writes"]);
    assert_eq!(raised(&report(flags)), ["deadline-missed", "limits-collide"]);
}

#[test]
fn tiers_are_planned_apart() {
    let flags =
        "--set remote.storage.enable=true,retention.ms=3h,segment.bytes=60MiB --rate 1MiB/s";
    let topic = &report(&format!("{flags} --set local.retention.ms=36m"))["topics"][0];
    assert_eq!(topic["lifetime_ms"]["min"], 3 * HOUR + 1);
    assert_eq!(topic["tiered"]["local_lifetime_ms"]["min"], 36 * MINUTE + 1);
    assert_eq!(topic["log_bytes_per_partition"]["min"], 36 * 60 * MIB);
    assert!(number(&topic["tiered"]["remote_bytes_per_partition"]) > 180 * 60 * MIB);
    assert_eq!(report(flags)["topics"][0]["tiered"]["local_lifetime_ms"]["min"], 3 * HOUR + 1);
}

#[test]
fn silent_mistakes_are_flagged() {
    for (settings, code) in [
        ("retention.ms=12h", "segment-outlives-retention"),
        ("segment.bytes=1MiB", "tiny-segments"),
        ("segment.ms=1m", "tiny-segments"),
        ("segment.index.bytes=4096", "index-limits-segment"),
        ("cleanup.policy=compact,max.compaction.lag.ms=1m,segment.jitter.ms=1h", "roll-storm"),
        ("cleanup.policy=compact,segment.ms=9223372036854775807", "compacted-never-rolls"),
        ("retention.bytes=1GiB", "retention-bytes-not-a-cap"),
        ("max.message.bytes=1000 --rate 1/s", "batch-too-large"),
        ("segment.ms=1h --rate 1MiB/s --partitions 200", "too-many-maps"),
    ] {
        assert_eq!(raised(&report(&format!("--set {settings}"))), [code], "{settings}");
    }
    for healthy in
        ["", "--rate 5MiB/s", "--set cleanup.policy=compact", "--set segment.jitter.ms=1h"]
    {
        assert_eq!(raised(&report(healthy)), [""; 0], "{healthy}");
    }
}

#[test]
fn recommended_settings_meet_every_limit() {
    for flags in [
        "--set retention.ms=30d --deadline 30d",
        "--set retention.ms=1d --keep-at-least 5d --deadline 6d",
        "--rate 1MiB/s --keep-at-least 5d --deadline 10d --disk 500GiB",
        "--rate 1MiB/s --set retention.ms=-1 --disk 1TiB",
        "--rate 2MiB/s --set retention.bytes=100GiB --spike 3x --outage 12h",
        "--rate 1MiB/s --partitions 100 --set segment.ms=1m --max-files 2000 --deadline 8d",
        "--rate 50KiB/s --partitions 100 --set retention.ms=1d --keep-at-least 1d --disk 8GiB",
        "--rate 80KiB/s --set retention.bytes=1GiB --partitions 8 --disk 8GiB",
        "--rate 1MiB/s --set remote.storage.enable=true --keep-at-least 7d --disk 50GiB",
        "--rate 1/min --set cleanup.policy=compact --deadline 7d",
    ] {
        let missed = plan(&format!("{flags} --fail-on error --json")).exits(1).json();
        let advice = &missed["recommendation"]["topics"][0];
        let command = advice["command"].as_str().unwrap_or_else(|| panic!("{flags}: {missed}"));
        let (_, settings) = command.split_once("--add-config ").unwrap();
        plan(&format!("{flags} --set {settings} --fail-on error")).exits(0);
        assert!(advice["strimzi"].as_str().unwrap().contains("spec:\n  config:"));
    }
}

#[test]
fn colliding_limits_are_named() {
    for (flags, limits) in [
        (
            "--deadline 5d --keep-at-least 5d --max-files 9000 --rate 1/s",
            ["deadline", "keep_at_least"],
        ),
        (
            "--rate 5MiB/s --deadline 30d --keep-at-least 5d --disk 500GiB",
            ["keep_at_least", "disk"],
        ),
    ] {
        let report = report(flags);
        assert_eq!(report["recommendation"]["collisions"][0]["limits"], json!(limits));
        assert_eq!(findings(&report, "limits-collide").len(), 1);
    }
}

#[test]
fn a_folder_of_topics_is_a_gate() {
    let dir = tempdir().unwrap();
    let folder = topics(&dir, "topics", &[("fine", ""), ("late", "retention.ms: 2592000000")]);
    let gate =
        plan_at("--config % --deadline 30d --fail-on error --json", &[&folder]).exits(1).json();
    assert_eq!(raised(&gate), ["deadline-missed"]);
    assert!(gate["findings"][0]["file"].as_str().unwrap().contains("late.yaml"));
    assert_eq!(gate["recommendation"]["topics"].as_array().unwrap().len(), 1);
    plan_at("--config % --topic fine --deadline 30d --fail-on error", &[&folder]).exits(0);
    plan_at("--config % --topic late --set retention.ms=1d", &[&folder]).says("30d → 1d");
    plan_at("--config % --topic other", &[&folder])
        .exits(2)
        .says("no topic in the settings matches");
}

#[test]
fn a_directory_gives_its_rate_and_what_a_change_deletes() {
    let dir = tempdir().unwrap();
    let data = broker(&dir);
    let flags = "% --topic orders --now newest --set retention.ms=5h,segment.ms=1h";
    let report = plan_at(&format!("{flags} --json"), &[&data]).exits(0).json();
    let (topic, change) = (&report["topics"][0], &report["change"]["topics"][0]);
    assert_eq!(topic["traffic"], json!({"bytes_per_second": 2.4, "batch_bytes": 144}));
    assert_eq!(topic["roll"]["every_ms"], 61 * MINUTE);
    assert_eq!(change["before"]["roll"]["every_ms"], 7 * DAY + MINUTE);
    assert_eq!(
        change["deleted_at_once"],
        json!({"segments": 4, "bytes": 4 * 8784, "offsets": 244})
    );
    assert_eq!(raised(&report), ["change-deletes-data"]);
    plan_at(flags, &[&data]).says("the change deletes records of orders").says("7d → 5h");
}

#[test]
fn a_growing_topic_fills_the_disk_at_its_rate() {
    let dir = tempdir().unwrap();
    let flags = "% --now newest --set retention.ms=-1 --disk 100MiB --filesystem sparse --json";
    let report = plan_at(flags, &[&broker(&dir)]).exits(0).json();
    let days = number(&report["broker"]["fills_in_ms"]) / DAY;
    assert_eq!(days, (100 * MIB - 600_000) / (2 * 144 * 1440));
    assert_eq!(raised(&report), ["disk-too-small"]);
}

#[test]
fn a_review_opens_with_the_worst_and_fails_only_on_what_is_new() {
    let dir = tempdir().unwrap();
    let flawed = ("flawed", "segment.bytes: 1048576");
    let old = topics(
        &dir,
        "old",
        &[flawed, ("orders", "retention.ms: 2592000000"), ("same", "segment.ms: 604800000")],
    );
    let new = topics(&dir, "new", &[flawed, ("orders", ""), ("same", ""), ("added", "")]);
    let rates = file(&dir, "rates", "added 2MiB/s\norders 10KiB/s\n* 0\n");
    let paths: [&Path; 3] = [&old, &new, &rates];
    let flags = "--from % --to % --rates % --disk 1TiB";

    let report = plan_at(&format!("{flags} --fail-on error --json"), &paths).exits(1).json();
    let changed = report["change"]["topics"].as_array().unwrap();
    assert_eq!(
        changed.iter().map(|topic| &topic["name"]).collect::<Vec<_>>(),
        ["orders", "added", "same"]
    );
    assert_eq!(changed[0]["loss"]["bytes"], 23 * 86_400 * 10_240u64);
    assert_eq!(changed[2]["settings"][0]["override_removed"], true);
    assert_eq!(raised(&report), ["disk-too-small", "change-deletes-data"]);

    let comment = plan_at(&format!("{flags} --markdown"), &paths).exits(0);
    assert!(comment.stdout.starts_with("**Does not fit"), "{}", comment.stdout);
    comment.says("| orders | retention.ms | 30d → 7d (override removed) |");
    assert!(!comment.stdout.contains("flawed"));
    plan_at("--from % --to % --fail-on warning", &[&old, &old])
        .exits(0)
        .says("1 finding from before");
}

#[test]
fn a_review_measures_disks_and_sees_past_the_overrides_on_them() {
    let dir = tempdir().unwrap();
    let old = topics(&dir, "old", &[("orders", "retention.ms: 2592000000"), ("audit", "")]);
    let new = topics(&dir, "new", &[("orders", "retention.ms: 18000000")]);
    let flags = "--from % --to % % --now newest --json";
    let report = plan_at(flags, &[&old, &new, &broker(&dir)]).exits(0).json();
    let losses: Vec<_> =
        report["change"]["topics"].as_array().unwrap().iter().map(|t| &t["loss"]).collect();
    let expected = [
        json!({"cause": "topic_removed", "bytes": 600 * 144}),
        json!({"cause": "retention", "bytes": 4 * 8784}),
    ];
    assert_eq!(losses, expected.each_ref());

    let old = topics(&dir, "applied", &[("slow-audit", "retention.ms: 21600000")]);
    let new = topics(&dir, "removed", &[("slow-audit", "")]);
    let report = plan_at(flags, &[&old, &new, &testdata("broker-4.4")]).exits(0).json();
    let setting = &report["change"]["topics"][0]["settings"][0];
    assert_eq!([&setting["from"], &setting["to"]], ["21600000", "432000000"]);
}

#[test]
fn space_is_freed_without_loss_first_and_with_the_least_loss_after() {
    let dir = tempdir().unwrap();
    let data = broker(&dir);
    let stray = data.join("audit-0.0123456789abcdef0123456789abcdef-stray");
    support::copy_tree(&data.join("audit-0"), &stray);
    let ways = |bytes: u64| {
        let flags = format!("% --now 2026-01-01T10:00:00Z --free {bytes} --json");
        plan_at(&flags, &[&data]).exits(0).json()
    };
    let lossless = number(&ways(1)["lossless_bytes"]);
    let report = ways(lossless + 20_000);
    let [first, second] = [&report["ways"][0], &report["ways"][1]];
    assert_eq!([&first["kind"], &second["kind"]], ["stray", "retention"]);
    assert!(first["command"].as_str().unwrap().contains("-stray") && first["lost"].is_null());
    assert_eq!([&second["bytes"], &second["within_ms"]], [3 * 8784, 6 * MINUTE]);
    assert!(second["undo"].as_str().unwrap().ends_with("--delete-config retention.ms"));
    assert_eq!(report["ways"][2]["chosen"], false);
    assert_eq!(raised(&ways(GIB)), ["not-enough-to-free"]);
}

#[test]
fn consumers_that_would_lose_records_are_named() {
    let data = testdata("broker-4.4");
    let flags = "% --now 1798175802976 --topic eu-west*";
    plan_at(&format!("{flags} --fail-on warning"), &[&data]).exits(0);
    let cut = plan_at(&format!("{flags} --set retention.ms=1m --json"), &[&data]).exits(0).json();
    assert!(raised(&cut).contains(&"consumer-at-risk"));
    let freed = plan_at(&format!("{flags} --free 15KiB --json"), &[&data]).exits(0).json();
    assert_eq!(freed["ways"][0]["unread_by"], json!(["analytics", "shipping"]));
}

#[test]
fn internal_and_compacted_topics_are_never_trimmed() {
    for broker in ["broker-4.4", "broker-2.8"] {
        for wanted in ["2KiB", "1GiB"] {
            let run =
                plan_at(&format!("% --now newest --free {wanted} --all"), &[&testdata(broker)])
                    .exits(0);
            for topic in ["__consumer_offsets", "__transaction_state", "user-profiles", "sessions"]
            {
                assert!(!run.stdout.contains(topic), "{}", run.stdout);
            }
        }
    }
}

#[test]
fn extremes_give_an_answer_or_a_clear_error() {
    let long = i64::MAX;
    let settings = [
        format!(
            "retention.ms={long},segment.ms={long},retention.bytes={long},segment.jitter.ms={long}"
        ),
        format!(
            "retention.ms={0},file.delete.delay.ms={0},log.retention.check.interval.ms={0}",
            long - 1
        ),
        "retention.ms=0,retention.bytes=0,segment.ms=1,segment.index.bytes=4".to_owned(),
        "retention.ms=-1,cleanup.policy=compact,min.cleanable.dirty.ratio=1".to_owned(),
    ];
    let traffics = [
        "--rate 0 --disk 0 --deadline 0".to_owned(),
        format!(
            "--rate {long}/ms --batch-size 1 --spike 999999999x --keep-at-least {long} --max-files 1"
        ),
        format!("--rate 1/{long} --outage {long} --disk {long} --live-size {long}"),
        "--rate 7EiB/s --partitions 2147483647 --replicas 2147483647 --skew 9x --disk 1TiB"
            .to_owned(),
    ];
    for (settings, traffic) in settings.iter().flat_map(|s| traffics.iter().map(move |t| (s, t))) {
        plan(&format!("--set {settings} {traffic} --explain")).exits(0);
    }
    let forever = report(&format!("--set retention.ms={long} --rate 1/s"));
    assert_eq!(forever["topics"][0]["lifetime_ms"]["max"], Value::Null);

    for (flags, phrase) in [
        ("--rate -1", "is not a rate"),
        ("--batch-size 0", "no batch can be"),
        ("--partitions 0", "from 1 to"),
        ("--disk 9EiB", "too large"),
        ("--replicas 3 --brokers 2", "do not fit on 2 brokers"),
        ("--interactive", "needs a terminal"),
    ] {
        plan(flags).exits(2).says(phrase);
    }
}

#[test]
fn removing_a_topic_breaks_the_retention_that_the_policy_requires() {
    let sandbox = Sandbox::new();
    sandbox.copy("topics").remove("topics/pr/ledger.yaml");
    let review = "plan --from topics/main --to topics/pr --policy topics/policy.yaml";
    let report = sandbox.run(&format!("{review} --fail-on error --json")).exits(1).json();
    assert_eq!(findings(&report, "history-too-short")[0]["topic"], "ledger");
}

#[test]
fn an_edit_that_keeps_more_than_the_deployed_retention_deletes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.copy("topics");
    let review =
        "plan --from topics/main --to topics/pr --rates topics/rates.txt --brokers 3 --all";
    // The deployed 3d of orders need 822 GiB on each broker.
    for (disk, deletes) in [("2TiB", false), ("600GiB", true)] {
        let text = sandbox.run(&format!("{review} --disk {disk}")).stdout;
        assert!(text.contains("orders: Set retention.ms"), "{text}");
        assert_eq!(text.contains("MAY DELETE DATA"), deletes, "{text}");
    }
}

#[test]
fn one_topic_among_several_is_never_said_to_fit_a_disk() {
    let sandbox = Sandbox::new();
    sandbox.copy("topics").copy("broker-4.4");
    sandbox.broker("no-metadata", 1, &["slow-audit-0", "user-profiles-0"]);
    for input in [
        "--config topics/main --rates topics/rates.txt --topic orders",
        "broker-4.4 --topic slow-audit",
        "no-metadata --topic slow-audit --set retention.ms=14d",
    ] {
        let report = sandbox.run(&format!("plan {input} --disk 100TiB --json")).json();
        assert_eq!(report["verdict"], "unknown", "{input}");
        assert!(report["unchecked"].to_string().contains("the other topics"), "{input}");
        let text = sandbox.run(&format!("plan {input} --disk 100TiB")).stdout;
        assert!(text.starts_with("Unknown") && !text.contains("Fits"), "{text}");
        let failed = sandbox.run(&format!("plan {input} --disk 20KiB --json")).json();
        assert_eq!(json!([failed["verdict"], failed["options"]]), json!(["fail", []]), "{input}");
    }
}
