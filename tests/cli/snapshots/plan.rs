//! Snapshots of `klogscan plan`.

use crate::sandbox::Sandbox;

#[test]
fn from_settings() {
    let plan = "plan --set retention.ms=12h --rate 2MiB/s --partitions 9 --replicas 3 --brokers 3 \
                --now 2026-12-25";
    Sandbox::new()
        .pin_text_and_json("settings", plan)
        .pin("settings.md", &format!("{plan} --markdown"))
        .pin_html("settings", plan)
        .pin("explain", &format!("{plan} --explain"))
        .pin("limits_exceeded", &format!("{plan} --disk 50GiB --deadline 2d --fail-on error"))
        .pin("compacted", "plan --set cleanup.policy=compact --rate 1/s --live-size 1GiB")
        .pin("tiered", "plan --set remote.storage.enable=true,local.retention.ms=1h --rate 1MiB/s");
}

#[test]
fn from_disk() {
    let partitions = ["__cluster_metadata-0", "slow-audit-0", "roll-by-time-0"];
    Sandbox::new()
        .broker("data", 1, &partitions)
        .pack("data")
        .pin("disk", "plan data.tar")
        .pin_text_and_json("what_if", "plan data.tar --topic roll-by-time --set retention.ms=1d")
        .pin_text_and_json("free", "plan data.tar --free 3KiB")
        .pin("free.md", "plan data.tar --free 3KiB --markdown");
}

#[test]
fn review() {
    let topic = |retention_ms: u64| {
        format!(
            "apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaTopic\nmetadata:\n  name: orders\n\
             spec:\n  partitions: 3\n  replicas: 1\n  config:\n    retention.ms: {retention_ms}\n"
        )
    };
    let review = "plan --from old --to new --rates rates.txt --disk 1TiB --now 2026-12-25";
    Sandbox::new()
        .write("old/orders.yaml", topic(2_592_000_000))
        .write("new/orders.yaml", topic(604_800_000))
        .write("rates.txt", "orders 100KiB/s\n")
        .pin("review", review)
        .pin("review.md", &format!("{review} --markdown"))
        .pin_html("review", review);
}
