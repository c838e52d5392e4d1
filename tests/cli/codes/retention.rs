//! Why records are kept too long, or deleted too early.

use crate::sandbox::Sandbox;

const SCAN: &str = "scan data/scenario-0 --now newest --config server.properties";

/// Ten hours of records in hourly segments, none of them deleted, and the broker's settings.
fn hourly(properties: &str) -> Sandbox {
    let scenario =
        "{duration: 10h, config: {segment.ms: 1h}, traffic: [{every: 1m, value_bytes: 10}]}";
    let sandbox = Sandbox::new();
    sandbox.scenario("data", scenario).write("server.properties", properties);
    sandbox
}

#[test]
fn expired_records_retained() {
    Sandbox::new()
        .copy("broker-4.4")
        .raises("expired-records-retained", "scan broker-4.4/slow-audit-0 --now newest");
}

#[test]
fn timestamp_unit() {
    Sandbox::new()
        .copy("broker-4.4")
        .raises("timestamp-unit", "scan broker-4.4/micros-0 --now newest");
}

#[test]
fn retention_not_applied() {
    Sandbox::new()
        .copy("broker-4.4")
        .raises("retention-not-applied", "scan broker-4.4/user-profiles-0 --now newest");
}

#[test]
fn future_timestamp() {
    let sandbox = Sandbox::new();
    sandbox.run("write future-timestamp data --end 2026-01-10T00:00:00Z").exits(0);
    sandbox.raises("future-timestamp", "scan data --now newest");
}

#[test]
fn no_timestamp() {
    Sandbox::new()
        .copy("broker-2.8/v0-lz4-0")
        .raises("no-timestamp", "scan broker-2.8/v0-lz4-0 --now newest");
}

#[test]
fn old_event_time() {
    let scenario = "{duration: 3h, config: {retention.ms: -1, segment.ms: 1h}, \
                    traffic: [{every: 1m, value_bytes: 10, timestamp_shift: -30d}]}";
    Sandbox::new()
        .scenario("data", scenario)
        .write("server.properties", "log.retention.hours=168")
        .raises("old-event-time", SCAN);
}

#[test]
fn deletion_overdue() {
    hourly("log.retention.hours=2").raises("deletion-overdue", SCAN);
}

#[test]
fn files_contradict_config() {
    hourly("log.roll.ms=600000").raises("files-contradict-config", SCAN);
}

#[test]
fn above_retention_bytes() {
    hourly("log.retention.bytes=45000").raises("above-retention-bytes", SCAN);
}

#[test]
fn high_watermark_behind() {
    hourly("log.retention.hours=2")
        .write("data/replication-offset-checkpoint", "0\n1\nscenario 0 70\n")
        .raises("high-watermark-behind", SCAN);
}

#[test]
fn local_retention_exceeded() {
    hourly("log.retention.hours=720").raises(
        "local-retention-exceeded",
        &format!("{SCAN} --set remote.storage.enable=true,local.retention.ms=1h"),
    );
}

#[test]
fn partition_unlike_siblings() {
    let recent = "{start: '2026-01-01T09:00:00Z', duration: 1h, partition: 1, \
                  traffic: [{every: 1m, value_bytes: 10}]}";
    let sandbox = hourly("log.retention.hours=2");
    sandbox.scenario("recent", recent);
    std::fs::rename(sandbox.path("recent/scenario-1"), sandbox.path("data/scenario-1")).unwrap();
    sandbox
        .raises("partition-unlike-siblings", "scan data --now newest --config server.properties");
}

#[test]
fn upload_stalled() {
    Sandbox::new().recorded("tiered-4.4").raises("upload-stalled", "scan tiered-4.4 --now newest");
}

#[test]
fn record_age_unknown() {
    let listing = "slow-0:\n-rw-r--r-- 1 k k 90000 2026-01-05 10:00 00000000000000000000.log\n";
    Sandbox::new()
        .write("ls.txt", listing)
        .raises("record-age-unknown", "scan ls.txt --now newest --set retention.ms=6h");
}

#[test]
fn repartition_not_purged() {
    let scenario = "{topic: app-by-page-repartition, duration: 20d, config: {retention.ms: -1}, \
                    traffic: [{every: 1h, value_bytes: 10}]}";
    Sandbox::new()
        .scenario("data", scenario)
        .raises("repartition-not-purged", "scan data --now newest --set retention.ms=-1");
}

#[test]
fn abandoned_log_dir() {
    let sandbox = Sandbox::new();
    for day in [1, 2] {
        let flags = "--duration 1h --every 1m --value-bytes 9 --cluster-id q1Sh-9_ISia_zwGINzRvyQ";
        sandbox
            .run(&format!("write all/logs-{day} {flags} --end 2026-01-0{day}T10:00:00Z"))
            .exits(0);
    }
    sandbox.raises("abandoned-log-dir", "scan all --now newest");
    sandbox.run("scan all --now newest").says("Cluster 1 broker");
}
