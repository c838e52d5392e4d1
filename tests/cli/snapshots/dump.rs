//! Snapshots of `klogscan dump`.

use crate::sandbox::Sandbox;

#[test]
fn records() {
    let payments = "dump payments-0 --from-offset 14 --to-offset 18";
    Sandbox::new()
        .copy_as("broker-4.4/payments-0", "payments-0")
        .pin("records", &format!("{payments} --control"))
        .pin("records.jsonl", &format!("{payments} --control --json"))
        .pin("raw", &format!("{payments} --raw"))
        .pin("batches", &format!("{payments} --batches"))
        .pin("batches.jsonl", &format!("{payments} --batches --json"))
        .pin("read_committed", "dump payments-0 --read-committed --tail 3")
        .edit("payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1)
        .pin("damaged", "dump payments-0 --from-offset 55 --to-offset 62");
}

#[test]
fn unusual_records() {
    Sandbox::new()
        .copy("dump/odd-records-0")
        .copy("broker-2.8/v1-snappy-0")
        .pin("odd_records", "dump dump/odd-records-0")
        .pin("old_format", "dump broker-2.8/v1-snappy-0 --limit 3");
}

#[test]
fn indexes_and_snapshots() {
    let sandbox = Sandbox::new();
    sandbox.copy_as("broker-4.4/payments-0", "payments-0");
    for kind in ["index", "timeindex", "txnindex", "snapshot"] {
        let file = format!("payments-0/00000000000000000049.{kind}");
        sandbox
            .pin(kind, &format!("dump {file}"))
            .pin(&format!("{kind}.jsonl"), &format!("dump {file} --json"));
    }
}

#[test]
fn internal_topics() {
    let sandbox = Sandbox::new();
    sandbox.copy_as("dump/every-record-type", "data");
    for topic in [
        "cluster_metadata",
        "consumer_offsets",
        "remote_log_metadata",
        "share_group_state",
        "transaction_state",
    ] {
        let arguments = format!("dump data/__{topic}-0 --limit 2");
        sandbox
            .pin(topic, &arguments)
            .pin(&format!("{topic}.jsonl"), &format!("{arguments} --json"));
    }
}

#[test]
fn flags_of_kafka_dump_log() {
    let files = "dump --files user-profiles-0/00000000000000000088.log";
    Sandbox::new()
        .copy_as("broker-4.4/user-profiles-0", "user-profiles-0")
        .pin("kafka_dump_log", files)
        .pin("kafka_dump_log_data", &format!("{files} --print-data-log"));
}
