//! Input to `simulate` and `write` that a broker would not take as it is.

use crate::sandbox::Sandbox;

#[test]
fn batches_refused() {
    Sandbox::new()
        .raises("batches-refused", "simulate --duration 1h --every 10m --value-bytes 2MiB");
}

#[test]
fn markers_missing() {
    let sandbox = Sandbox::new();
    let records = sandbox
        .copy_as("broker-4.4/payments-0", "payments-0")
        .run("dump payments-0 --json")
        .exits(0)
        .stdout;
    sandbox
        .write("records.jsonl", records)
        .raises("markers-missing", "write --records records.jsonl --topic copy out");
}
