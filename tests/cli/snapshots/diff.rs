//! Snapshots of `klogscan diff`.

use crate::sandbox::Sandbox;

#[test]
fn replicas() {
    Sandbox::new()
        .copy_as("broker-4.4/payments-0", "a/payments-0")
        .copy_as("compaction/payments-0", "cleaned/payments-0")
        .copy_as("broker-4.4/payments-0", "b/payments-0")
        .edit("b/payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1)
        .pin("agree", "diff a/payments-0 cleaned/payments-0 --now newest")
        .pin_text_and_json("diverge", "diff a/payments-0 b/payments-0 --now newest");
}
