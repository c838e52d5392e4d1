//! Snapshots of `klogscan compaction`.

use crate::sandbox::Sandbox;

#[test]
fn recorded_broker() {
    let profiles = "compaction broker-4.4/user-profiles-0 --now newest";
    Sandbox::new()
        .copy("broker-4.4")
        .pin("log_directory", "compaction broker-4.4 --now newest")
        .pin_text_and_json("partition", profiles)
        .pin_text_and_json("key", &format!("{profiles} --key user-0007"))
        .pin("what_if", &format!("{profiles} --set max.compaction.lag.ms=60d"))
        .pin("not_compacted", "compaction broker-4.4/trimmed-0 --now newest");
}
