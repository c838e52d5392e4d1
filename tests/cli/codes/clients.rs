//! Consumer groups and producers.

use crate::sandbox::Sandbox;

#[test]
fn consumer_lost_records() {
    Sandbox::new()
        .copy("broker-4.4")
        .raises("consumer-lost-records", "groups broker-4.4/trimmed-0 --now newest");
}

#[test]
fn consumer_at_risk() {
    Sandbox::new().copy("broker-4.4").raises(
        "consumer-at-risk",
        "groups broker-4.4/eu-west.orders.v2-1-0 --now newest --set retention.ms=1h",
    );
}

#[test]
fn group_offsets_unreadable() {
    Sandbox::new()
        .copy("broker-4.4")
        .edit("broker-4.4/__consumer_offsets-1/00000000000000000000.log", |bytes| bytes[80] ^= 1)
        .raises("group-offsets-unreadable", "groups broker-4.4 --now newest");
}

#[test]
fn hanging_transaction() {
    Sandbox::new().copy("killed-4.4").raises(
        "hanging-transaction",
        "producers killed-4.4/open-txn-0 --now 2026-12-25T06:30:00Z",
    );
}

#[test]
fn producer_id_flood() {
    Sandbox::new()
        .scenario("data", "{duration: 5m, traffic: [{every: 1s, value_bytes: 9, producers: 300}]}")
        .raises("producer-id-flood", "producers data --now newest");
}

#[test]
fn sequence_gap() {
    let skip_three = |batch: &mut Vec<u8>| {
        let sequence = i32::from_be_bytes(batch[53..57].try_into().unwrap());
        batch[53..57].copy_from_slice(&(sequence + 3).to_be_bytes());
        let crc = crc_fast::crc32_iscsi(&batch[21..]);
        batch[17..21].copy_from_slice(&crc.to_be_bytes());
    };
    Sandbox::new()
        .copy("broker-4.4")
        .edit("broker-4.4/user-profiles-0/00000000000000000090.log", skip_three)
        .raises("sequence-gap", "producers broker-4.4/user-profiles-0 --now newest");
}

#[test]
fn consumer_past_log_end() {
    Sandbox::new().copy("outage").raises("consumer-past-log-end", "groups outage/diverged.tar.zst");
}

#[test]
fn consumer_offsets_expiring() {
    Sandbox::new()
        .copy("broker-4.4")
        .raises("consumer-offsets-expiring", "groups broker-4.4 --now 2026-12-31T12:00:00Z");
}

#[test]
fn long_transaction() {
    Sandbox::new()
        .copy("killed-4.4")
        .copy_as("producers/__transaction_state-0", "killed-4.4/__transaction_state-0")
        .raises("long-transaction", "producers killed-4.4/open-txn-0 --now 2026-12-25T06:30:00Z");
}
