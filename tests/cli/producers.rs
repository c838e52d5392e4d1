//! `klogscan producers`, against what the recorded brokers and their clients did.

use std::fs;
use std::path::Path;

use klogscan::fixture::Partition;
use serde_json::{Value, json};

use crate::support::{self, copy_of, edit, findings, testdata};

/// The timestamp of offset 18 in `open-txn-0`, where the stuck transaction starts.
const BEGAN_MS: i64 = 1_798_175_899_753;
const MINUTE: i64 = 60_000;

fn producers(path: &Path, now_ms: i64, flags: &[&str]) -> Value {
    let now = now_ms.to_string();
    let args = [&["producers", path.to_str().unwrap(), "--json", "--now", &now], flags].concat();
    support::run(&args, &[]).exits(0).json()
}

fn remove(dir: &Path, wanted: impl Fn(&str) -> bool) {
    let files = fs::read_dir(dir).unwrap().map(Result::unwrap);
    let files = files.filter(|file| wanted(file.file_name().to_str().unwrap()));
    files.for_each(|file| fs::remove_file(file.path()).unwrap());
}

#[test]
fn an_open_transaction_holds_the_last_stable_offset_at_either_depth() {
    for depth in ["edges", "batches"] {
        let report =
            producers(&testdata("killed-4.4/open-txn-0"), BEGAN_MS + MINUTE, &["--depth", depth]);
        let partition = &report["partitions"][0];
        assert_eq!(partition["last_stable_offset"], 18);
        let open = partition["open_transactions"].as_array().unwrap();
        let fields = ["producer_id", "producer_epoch", "first_offset", "age_ms", "offsets_held"];
        assert_eq!(open.len(), 1);
        assert_eq!(fields.map(|field| open[0][field].as_i64().unwrap()), [4, 0, 18, MINUTE, 70]);
        let size = |name| fs::metadata(testdata("killed-4.4/open-txn-0").join(name)).unwrap().len();
        // Its first batch is at position 1174.
        let held = size("00000000000000000000.log") + size("00000000000000000058.log") - 1174;
        assert_eq!(open[0]["bytes_held"], held);
        assert_eq!(report["findings"], json!([]));
    }
}

#[test]
fn it_hangs_from_fifteen_minutes_on() {
    let partition = testdata("killed-4.4/open-txn-0");
    assert!(
        findings(&producers(&partition, BEGAN_MS + 15 * MINUTE - 1, &[]), "hanging-transaction")
            .is_empty()
    );
    let report = producers(&partition, BEGAN_MS + 15 * MINUTE, &[]);
    assert_eq!(findings(&report, "hanging-transaction")[0]["offset"], 18);
    assert_eq!(
        report["partitions"][0]["open_transactions"][0]["abort_command"],
        "kafka-transactions.sh --bootstrap-server \"$BOOTSTRAP\" abort --topic open-txn \
         --partition 0 --start-offset 18"
    );
    klogscan!(
        "producers",
        partition,
        "--now",
        (BEGAN_MS + 60 * MINUTE).to_string(),
        "--fail-on",
        "warning"
    )
    .exits(1)
    .says("open-txn-0: A transaction has been open for 1h.");
}

#[test]
fn the_coordinator_names_the_producer() {
    let out = tempfile::tempdir().unwrap();
    let broker = copy_of("killed-4.4", out.path());
    copy_of("producers/__transaction_state-0", &broker);
    let report = producers(&broker.join("open-txn-0"), BEGAN_MS + MINUTE, &[]);
    let view = &report["partitions"][0]["open_transactions"][0]["coordinator"];
    let fields =
        ["transactional_id", "state", "includes_partition"].map(|field| view[field].clone());
    assert_eq!(fields, [json!("open-txn-stuck"), json!("Ongoing"), json!(true)]);
}

#[test]
fn a_snapshot_knows_of_a_transaction_whose_segment_is_gone() {
    let out = tempfile::tempdir().unwrap();
    let partition = copy_of("killed-4.4/open-txn-0", out.path());
    remove(&partition, |name| name.starts_with("00000000000000000000."));
    let report = producers(&partition, BEGAN_MS + 20 * MINUTE, &[]);
    let open = &report["partitions"][0]["open_transactions"][0];
    assert_eq!((&open["first_offset"], &open["start_deleted"]), (&json!(18), &json!(true)));
    assert_eq!(open["hanging"], true);
    assert_eq!(report["partitions"][0]["last_stable_offset"], 58);
}

#[test]
fn the_log_stands_in_for_a_corrupt_snapshot() {
    let out = tempfile::tempdir().unwrap();
    let partition = copy_of("killed-4.4/open-txn-0", out.path());
    edit(&partition.join("00000000000000000058.snapshot"), |bytes| bytes[20] ^= 1);
    assert_eq!(producers(&partition, BEGAN_MS, &[])["partitions"][0]["last_stable_offset"], 18);
}

#[test]
fn aborted_ranges_are_those_that_the_clients_aborted() {
    let first_offsets = |partition: &Path| -> Vec<i64> {
        let report = producers(partition, BEGAN_MS, &[]);
        let aborted = report["partitions"][0]["history"]["aborted"].as_array().unwrap();
        aborted.iter().map(|txn| txn["first_offset"].as_i64().unwrap()).collect()
    };
    let out = tempfile::tempdir().unwrap();
    let partition = copy_of("broker-4.4/payments-0", out.path());
    assert_eq!(first_offsets(&partition), [10, 37, 75, 117, 154, 44, 187]);
    remove(&partition, |name| name.starts_with("00000000000000000000."));
    assert_eq!(first_offsets(&partition), [75, 117, 154, 44, 187]);
}

#[test]
fn healthy_and_compacted_logs_raise_nothing() {
    for broker in ["broker-4.4", "broker-2.8"] {
        assert_eq!(producers(&testdata(broker), BEGAN_MS, &[])["findings"], json!([]));
    }
}

#[test]
fn a_skipped_sequence_is_a_gap() {
    let out = tempfile::tempdir().unwrap();
    let partition = copy_of("broker-4.4/user-profiles-0", out.path());
    let mut expected = 0;
    edit(&partition.join("00000000000000000090.log"), |batch| {
        expected = i32::from_be_bytes(batch[53..57].try_into().unwrap());
        batch[53..57].copy_from_slice(&(expected + 3).to_be_bytes());
        let crc = crc_fast::crc32_iscsi(&batch[21..]);
        batch[17..21].copy_from_slice(&crc.to_be_bytes());
    });
    let report = producers(&partition, BEGAN_MS, &[]);
    let gap = &report["partitions"][0]["history"]["sequence_gaps"][0];
    assert_eq!((&gap["offset"], &gap["expected_sequence"]), (&json!(90), &json!(expected)));
    assert!(
        findings(&report, "sequence-gap")[0]["message"]
            .as_str()
            .unwrap()
            .contains("lacks 3 records")
    );
}

#[test]
fn one_shot_ids_are_a_flood_and_reused_ones_are_not() {
    let out = tempfile::tempdir().unwrap();
    let write = |topic: &str, every: &str| {
        let traffic = format!("{{every: {every}, value_bytes: 9, producers: 300}}");
        let scenario = format!("{{start_ms: {BEGAN_MS}, duration: 300s, traffic: [{traffic}]}}");
        Partition::new(topic, 0).scenario(&scenario).write(out.path().join(topic)).unwrap()
    };
    let (flood, reused) = (write("flood", "1s"), write("reused", "250ms"));
    for depth in ["edges", "batches"] {
        let report = producers(&flood, BEGAN_MS + 5 * MINUTE, &["--depth", depth]);
        let ids = json!({"count": 300, "capped": false, "one_shot": 300, "new_per_hour": 3600.0, "live": 300});
        assert_eq!(report["partitions"][0]["producer_ids"], ids);
        assert_eq!(findings(&report, "producer-id-flood")[0]["severity"], "warning");
        assert_eq!(
            producers(&reused, BEGAN_MS + 5 * MINUTE, &["--depth", depth])["findings"],
            json!([])
        );
    }
}
