//! Settings that are wrong, have no effect or cannot be read.

use crate::sandbox::Sandbox;

#[test]
fn commented_out_setting() {
    Sandbox::new()
        .write("server.properties", "log.retention.hours=2\n#log.retention.bytes=1073741824\n")
        .raises("commented-out-setting", "config --config server.properties");
}

#[test]
fn invalid_setting() {
    Sandbox::new()
        .write("server.properties", "log.segment.bytes=5\n")
        .raises("invalid-setting", "config --config server.properties");
}

#[test]
fn shadowed_setting() {
    Sandbox::new()
        .write("server.properties", "log.retention.ms=1000\nlog.retention.hours=2\n")
        .raises("shadowed-setting", "config --config server.properties");
}

#[test]
fn topic_key_at_broker_level() {
    Sandbox::new()
        .write("server.properties", "log.retention.hours=2\nsegment.ms=3600000\n")
        .raises("topic-key-at-broker-level", "config --config server.properties");
}

#[test]
fn unknown_setting() {
    Sandbox::new()
        .write("server.properties", "log.roll.hours=2\nlog.retention.huors=2\n")
        .raises("unknown-setting", "config --config server.properties");
}

#[test]
fn skipped_input() {
    Sandbox::new()
        .write("server.properties", "log.roll.hours=2\nlog.retention.hours=${RETENTION}\n")
        .raises("skipped-input", "config --config server.properties");
}

#[test]
fn config_not_running() {
    let running = "All configs for topic t are:\n  retention.bytes=-1 sensitive=false \
                   synonyms={DEFAULT_CONFIG:log.retention.bytes=-1}";
    Sandbox::new()
        .write("server.properties", "log.retention.bytes=1073741824\n")
        .write("running.txt", running)
        .raises("config-not-running", "config --config server.properties --config running.txt");
}

#[test]
fn settings_unknown() {
    let snapshot =
        |offset: u32| format!("killed-4.4/__cluster_metadata-0/{offset:020}-0000000001.checkpoint");
    Sandbox::new()
        .copy("killed-4.4")
        .edit(&snapshot(175), |bytes| bytes.truncate(500))
        .edit(&snapshot(259), |bytes| bytes.truncate(500))
        .raises("settings-unknown", "scan killed-4.4/open-txn-0");
}

#[test]
fn traps_in_a_brokers_settings() {
    let compose = "services:\n  kafka:\n    image: apache/kafka:4.0.0\n    environment:\n      \
                   KAFKA_CFG_LOG_RETENTION_HOURS: 1\n";
    let topic = "kind: KafkaTopic\nmetadata:\n  name: users\nspec:\n  config:\n    \
                 cleanup.policy: compact\n    retention.ms: 3600000\n";
    Sandbox::new()
        .write("server.properties", "log.dirs=/tmp/kafka-logs\nlog.cleaner.enable=false\n")
        .write("compose.yml", compose)
        .write("topic.yaml", topic)
        .raises("cleaner-disabled", "config --config server.properties")
        .raises("log-dir-in-tmp", "plan --config server.properties")
        .raises("log-dir-in-tmp", "server.properties")
        .raises("ignored-setting", "config --config compose.yml")
        .raises("retention-not-applied", "config topic.yaml")
        .raises("retention-not-applied", "plan topic.yaml")
        .raises(
            "offsets-topic-deletes",
            "config --topic __consumer_offsets --set cleanup.policy=delete",
        );
}
