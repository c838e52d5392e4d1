//! Snapshots of `klogscan write`.

use crate::sandbox::Sandbox;

#[test]
fn scenario() {
    let flags = "--duration 3h --every 10m --value-bytes 74 --set segment.ms=1h";
    Sandbox::new()
        .pin("partition", &format!("write first {flags}"))
        .pin("faults", &format!("write second {flags} --log-dir --fault torn-tail"))
        .pin_json("faults", &format!("write third {flags} --log-dir --fault torn-tail"));
}

#[test]
fn records() {
    Sandbox::new()
        .copy_as("dump/records/v1-compacted-0.jsonl", "records.jsonl")
        .pin("records", "write --records records.jsonl --topic copy out");
}
