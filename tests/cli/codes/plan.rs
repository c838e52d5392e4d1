//! Limits that a plan exceeds, and settings that work badly together.

use crate::sandbox::Sandbox;

#[test]
fn segment_outlives_retention() {
    Sandbox::new().raises("segment-outlives-retention", "plan --set retention.ms=12h");
}

#[test]
fn tiny_segments() {
    Sandbox::new().raises("tiny-segments", "plan --set segment.ms=1m");
}

#[test]
fn index_limits_segment() {
    Sandbox::new().raises("index-limits-segment", "plan --set segment.index.bytes=4096");
}

#[test]
fn roll_storm() {
    Sandbox::new().raises(
        "roll-storm",
        "plan --set cleanup.policy=compact,max.compaction.lag.ms=1m,segment.jitter.ms=1h",
    );
}

#[test]
fn compacted_never_rolls() {
    Sandbox::new().raises(
        "compacted-never-rolls",
        "plan --set cleanup.policy=compact,segment.ms=9223372036854775807",
    );
}

#[test]
fn retention_bytes_not_a_cap() {
    Sandbox::new().raises("retention-bytes-not-a-cap", "plan --set retention.bytes=1GiB");
}

#[test]
fn batch_too_large() {
    Sandbox::new().raises("batch-too-large", "plan --set max.message.bytes=1000 --rate 1/s");
}

#[test]
fn too_many_maps() {
    Sandbox::new()
        .raises("too-many-maps", "plan --set segment.ms=1h --rate 1MiB/s --partitions 200");
}

#[test]
fn too_many_files() {
    Sandbox::new().raises("too-many-files", "plan --rate 1MiB/s --partitions 200 --max-files 100");
}

#[test]
fn disk_too_small() {
    Sandbox::new().raises("disk-too-small", "plan --rate 6MiB/s --disk 8GiB");
}

#[test]
fn history_too_short() {
    Sandbox::new().raises("history-too-short", "plan --set retention.ms=1d --keep-at-least 5d");
}

#[test]
fn deadline_missed() {
    Sandbox::new().raises("deadline-missed", "plan --set retention.ms=30d --deadline 30d");
}

#[test]
fn deadline_needs_writes() {
    Sandbox::new().raises(
        "deadline-needs-writes",
        "plan --set cleanup.policy=compact,max.compaction.lag.ms=1d --deadline 7d --rate 1/min",
    );
}

#[test]
fn limit_not_checked() {
    Sandbox::new().raises("limit-not-checked", "plan --disk 1TiB");
}

#[test]
fn limits_collide() {
    Sandbox::new().raises("limits-collide", "plan --rate 5MiB/s --keep-at-least 5d --disk 500GiB");
}

#[test]
fn change_deletes_data() {
    Sandbox::new()
        .broker("data", 1, &["__cluster_metadata-0", "roll-by-time-0"])
        .raises("change-deletes-data", "plan data --now newest --set retention.ms=1h");
}

#[test]
fn not_enough_to_free() {
    Sandbox::new()
        .broker("data", 1, &["__cluster_metadata-0", "roll-by-time-0"])
        .raises("not-enough-to-free", "plan data --now newest --free 1GiB");
}

#[test]
fn change_refused_and_unmatched_topic() {
    let topic = |partitions| {
        format!("kind: KafkaTopic\nmetadata:\n  name: orders\nspec:\n  partitions: {partitions}\n")
    };
    Sandbox::new()
        .write("old.yaml", topic(24))
        .write("new.yaml", topic(12))
        .write("rates.txt", "orders 1MiB/s\nodrers 1MiB/s\n")
        .raises("change-refused", "plan --from old.yaml --to new.yaml")
        .raises("unmatched-topic", "plan --config old.yaml --rates rates.txt");
}
