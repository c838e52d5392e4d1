//! Snapshots of `klogscan producers`.

use crate::sandbox::Sandbox;

#[test]
fn healthy() {
    Sandbox::new()
        .copy("broker-4.4")
        .pin("log_directory", "producers broker-4.4 --now newest")
        .pin("partition", "producers broker-4.4/payments-0 --now newest");
}

#[test]
fn hanging_transaction() {
    Sandbox::new()
        .copy("killed-4.4")
        .copy_as("producers/__transaction_state-0", "killed-4.4/__transaction_state-0")
        .pin_text_and_json("hanging", "producers killed-4.4/open-txn-0 --now 2026-12-25T06:30:00Z");
}
