//! `klogscan check` on damaged copies of recorded partitions.
//!
//! The expected loads are those of Kafka 4.4.0's loader on the same files, and the expected starts
//! those of a 4.4.0 broker.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{copy_of, copy_tree, edit, findings, testdata};

/// A file of `payments-0`, whose segments start at 0, 49, 104, 152 and 196.
fn file(dir: &Path, offset: i64, ending: &str) -> PathBuf {
    dir.join(format!("{offset:020}.{ending}"))
}

fn flip(path: PathBuf, position: usize, mask: u8) {
    edit(&path, |bytes| bytes[position] ^= mask);
}

fn put(path: PathBuf, position: usize, new: &[u8]) {
    edit(&path, |bytes| bytes[position..position + new.len()].copy_from_slice(new));
}

fn resize(path: PathBuf, length: usize) {
    edit(&path, |bytes| bytes.resize(length, 0));
}

fn remove(path: PathBuf) {
    fs::remove_file(path).unwrap();
}

fn copy(from: PathBuf, to: PathBuf) {
    fs::copy(from, to).unwrap();
}

/// The log end offset, or `None` if the log is not loaded; and the truncated bytes.
type Load = (Option<i64>, u64);

/// A fault in `payments-0`: its name, how it is made, a finding that it raises, the load after a
/// crash, and the load after a clean shutdown.
type Fault = (&'static str, fn(&Path), &'static str, Load, Load);

#[rustfmt::skip]
const FAULTS: &[Fault] = &[
    ("payload", |d| flip(file(d, 49, "log"), 600, 1), "crc-mismatch", (Some(57), 10_516), (Some(216), 0)),
    ("torn", |d| resize(file(d, 196, "log"), 1268), "torn-tail", (Some(215), 68), (Some(196), 0)),
    ("torn.closed", |d| resize(file(d, 104, "log"), 3100), "torn-tail", (Some(151), 4_298), (Some(216), 0)),
    ("zero.tail", |d| resize(file(d, 196, "log"), 4096), "start-refused", (Some(216), 2_818), (None, 0)),
    ("zero.tail.closed", |d| resize(file(d, 49, "log"), 4096), "unreadable-bytes", (Some(104), 7_988), (Some(216), 0)),
    ("zeroed", |d| put(file(d, 49, "log"), 492, &[0; 1024]), "unreadable-bytes", (Some(57), 10_516), (Some(216), 0)),
    ("length", |d| flip(file(d, 49, "log"), 492 + 9, 1), "unreadable-bytes", (Some(57), 10_516), (Some(216), 0)),
    ("magic.three", |d| flip(file(d, 49, "log"), 492 + 16, 1), "unreadable-bytes", (Some(216), 0), (Some(216), 0)),
    ("backwards", |d| put(file(d, 49, "log"), 492, &50_i64.to_be_bytes()), "offsets-out-of-order", (Some(216), 0), (Some(216), 0)),
    ("below.base", |d| put(file(d, 49, "log"), 492, &[0; 8]), "offsets-out-of-order", (None, 0), (Some(216), 0)),
    ("overflow.inside", |d| flip(file(d, 49, "log"), 492 + 3, 1), "offsets-out-of-order", (None, 0), (Some(216), 0)),
    ("overflow.last", |d| flip(file(d, 49, "log"), 3480 + 3, 1), "offsets-out-of-order", (Some(4_294_967_400), 78), (Some(216), 0)),
    ("epoch", |d| flip(file(d, 49, "log"), 492 + 15, 4), "epoch-mismatch", (Some(216), 0), (Some(216), 0)),
    ("index.position", |d| flip(file(d, 0, "index"), 15, 1), "index-mismatch", (Some(216), 0), (Some(216), 0)),
    ("index.offset", |d| flip(file(d, 0, "index"), 11, 1), "index-mismatch", (Some(216), 0), (Some(216), 0)),
    ("index.past.end", |d| flip(file(d, 196, "index"), 13, 1), "start-loses-records", (Some(216), 0), (Some(196), 0)),
    ("time.entry", |d| flip(file(d, 49, "timeindex"), 19, 1), "time-index-mismatch", (Some(216), 0), (Some(216), 0)),
    ("time.padded", |d| resize(file(d, 49, "timeindex"), 1200), "time-index-mismatch", (Some(216), 0), (Some(216), 0)),
    ("txn.lost", |d| remove(file(d, 49, "txnindex")), "index-mismatch", (Some(216), 0), (Some(216), 0)),
    ("txn.first.offset", |d| flip(file(d, 49, "txnindex"), 17, 2), "index-mismatch", (Some(216), 0), (Some(216), 0)),
    ("txn.version", |d| flip(file(d, 49, "txnindex"), 1, 1), "start-refused", (None, 0), (None, 0)),
    ("snapshot", |d| flip(file(d, 216, "snapshot"), 30, 1), "snapshot-corrupt", (Some(216), 0), (Some(216), 0)),
    ("snapshot.stale", |d| copy(file(d, 49, "snapshot"), file(d, 104, "snapshot")), "snapshot-corrupt", (Some(216), 0), (Some(216), 0)),
    ("segment.gone", |d| remove(file(d, 104, "log")), "offsets-missing", (Some(216), 0), (Some(216), 0)),
    ("hole", |d| { flip(file(d, 49, "log"), 600, 1); remove(file(d, 49, "index")) }, "start-loses-records", (Some(216), 3_066), (Some(216), 3_066)),
    ("swap", |d| fs::rename(file(d, 196, "log"), file(d, 196, "log.swap")).unwrap(), "leftover-files", (Some(216), 0), (Some(216), 0)),
    ("swap.unfinished", |d| { fs::rename(file(d, 196, "log"), file(d, 196, "log.swap")).unwrap(); copy(file(d, 0, "log"), file(d, 0, "log.cleaned")) }, "leftover-files", (Some(196), 0), (Some(196), 0)),
    ("foreign", |d| fs::write(d.join("server.log"), "").unwrap(), "foreign-file", (None, 0), (None, 0)),
    ("epochs", |d| put(d.join("leader-epoch-checkpoint"), 0, &[0; 8]), "checkpoint-corrupt", (None, 0), (None, 0)),
    ("topic.id", |d| resize(d.join("partition.metadata"), 0), "checkpoint-corrupt", (None, 0), (None, 0)),
];

fn load_of(forecast: &Value) -> Load {
    assert_eq!(forecast["loaded"], !forecast["log_end_offset"].is_null());
    (forecast["log_end_offset"].as_i64(), forecast["truncated_bytes"].as_u64().unwrap())
}

fn partition<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["partitions"].as_array().unwrap().iter().find(|found| found["name"] == name).unwrap()
}

fn raises(report: &Value, name: &str, code: &str) -> bool {
    findings(report, code).iter().any(|finding| finding["partition"] == name)
}

/// A copy of a recorded log directory.
fn broker(name: &str) -> (TempDir, PathBuf) {
    let root = tempdir().unwrap();
    let dir = copy_of(name, root.path());
    (root, dir)
}

fn verdict(dir: &Path) -> String {
    klogscan!("check", dir, "--quiet").stdout.trim_end().to_owned()
}

#[test]
fn each_fault_is_found_and_loads_as_in_kafka() {
    let root = tempdir().unwrap();
    fs::write(root.path().join(".kafka_cleanshutdown"), "").unwrap();
    for (name, make, ..) in FAULTS {
        let dir = root.path().join(format!("{name}-0"));
        copy_tree(&testdata("broker-4.4/payments-0"), &dir);
        make(&dir);
    }
    let report = klogscan!("check", root.path(), "--json").exits(1).json();
    let quick = klogscan!("check", root.path(), "--json", "--startup").exits(1).json();
    for (name, _, code, after_crash, after_shutdown) in FAULTS {
        let name = format!("{name}-0");
        assert!(raises(&report, &name, code), "{name} does not raise {code}");
        assert_eq!(load_of(&partition(&report, &name)["recovery"]), *after_crash, "{name}");
        assert_eq!(load_of(&partition(&report, &name)["next_start"]), *after_shutdown, "{name}");
        assert_eq!(load_of(&partition(&quick, &name)["next_start"]), *after_shutdown, "{name}");
    }
}

#[test]
fn healthy_directories_raise_no_warning() {
    for name in ["broker-4.4", "broker-2.8", "killed-4.4"] {
        for depth in ["edges", "batches", "records"] {
            let run = klogscan!("check", testdata(name), "--depth", depth, "--fail-on", "warning");
            assert!(run.exits(0).stdout.starts_with("The broker will start"));
        }
    }
    let killed = klogscan!("check", testdata("killed-4.4"), "--json").json();
    assert_eq!(findings(&killed, "unclean-shutdown").len(), 1);
}

#[test]
fn the_document_is_a_scans_with_more() {
    let dir = testdata("broker-4.4/payments-0");
    let scan = klogscan!("scan", dir, "--json", "--now", "newest").json();
    let mut check = klogscan!("check", dir, "--json", "--now", "newest").json();
    let own = check["partitions"][0].as_object_mut().unwrap();
    assert_eq!(load_of(&own.remove("recovery").unwrap()), (Some(216), 0));
    assert_eq!(load_of(&own.remove("next_start").unwrap()), (Some(216), 0));
    for key in ["schema", "now_ms", "depth", "topics", "partitions"] {
        assert_eq!(check[key], scan[key], "{key}");
    }
}

#[test]
fn every_flipped_bit_under_a_checksum_is_found() {
    // A transaction marker and the batch after it, and three messages of format v0.
    let payments = fs::read(file(&testdata("broker-4.4/payments-0"), 49, "log")).unwrap();
    let old = fs::read(file(&testdata("broker-2.8/upgraded-0"), 0, "log")).unwrap();
    let size = |bytes: &[u8]| 12 + u32::from_be_bytes(bytes[8..12].try_into().unwrap()) as usize;
    let root = tempdir().unwrap();
    let mut files = 0;
    for (bytes, start, checksum_at) in [
        (&payments[..754], 414, 17),
        (&payments[..492], 414, 17),
        (&old[..3 * size(&old)], size(&old), 12),
    ] {
        for bit in (start + checksum_at) * 8..(start + size(&bytes[start..])) * 8 {
            let mut flipped = bytes.to_vec();
            flipped[bit / 8] ^= 1 << (bit % 8);
            let dir = root.path().join(format!("bit-{files}"));
            fs::create_dir(&dir).unwrap();
            fs::write(file(&dir, 0, "log"), flipped).unwrap();
            files += 1;
        }
    }
    let report = klogscan!("check", root.path(), "--json").exits(1).json();
    let damage = ["crc-mismatch", "unreadable-bytes", "torn-tail"]
        .map(|code| findings(&report, code))
        .concat();
    let found: std::collections::HashSet<_> =
        damage.iter().map(|f| f["partition"].as_str()).collect();
    assert_eq!(found.len(), files);
}

#[test]
fn the_first_lines_say_what_the_start_does_and_what_to_do() {
    let (_root, dir) = broker("broker-4.4");
    flip(file(&dir.join("payments-0"), 49, "log"), 600, 1);
    let salvage = "Salvage payments-0: no other replica has its records.";
    let served = "The broker will start, but consumers of payments-0 will fail at offset 57.";
    assert_eq!(verdict(&dir), served);
    klogscan!("check", dir).says(salvage);

    // After a crash the damage still lies below the recovery point.
    remove(dir.join(".kafka_cleanshutdown"));
    assert_eq!(verdict(&dir), served);
    fs::write(dir.join("recovery-point-offset-checkpoint"), "0\n1\npayments 0 60\n").unwrap();
    let cut = "The broker will lose 159 records at its start: recovery cuts payments-0.";
    assert_eq!(verdict(&dir), cut);
    klogscan!("check", dir).says(salvage);
    klogscan!("check", dir)
        .exits(1)
        .says("Unreadable: offsets 57 to 60")
        .says("resumes at offset 61");
}

#[test]
fn another_replica_in_sync_is_better_than_a_salvage() {
    // The metadata has node 1 in sync, so for any other node that is another replica.
    let (_root, dir) = broker("killed-4.4");
    let meta = dir.join("meta.properties");
    fs::write(&meta, fs::read_to_string(&meta).unwrap().replace("node.id=1", "node.id=2")).unwrap();
    flip(file(&dir.join("open-txn-0"), 0, "log"), 600, 1);
    klogscan!("check", dir.join("open-txn-0")).says("Refetch open-txn-0 from broker 1");
    klogscan!("check", dir.join("user-profiles-0")).says("orphaned-partition");
}

#[test]
fn the_file_that_stops_a_start_is_named() {
    let zeroed = [
        "meta.properties",
        "recovery-point-offset-checkpoint",
        "log-start-offset-checkpoint",
        "replication-offset-checkpoint",
        "cleaner-offset-checkpoint",
        "payments-0/leader-epoch-checkpoint",
        "__cluster_metadata-0/quorum-state",
        "__cluster_metadata-0/00000000000000000262-0000000001.checkpoint",
    ];
    let (_root, dir) = broker("broker-4.4");
    let blockers =
        || klogscan!("check", dir, "--startup", "--json").exits(1).json()["starts"][0].clone();
    for name in zeroed {
        let (path, good) = (dir.join(name), fs::read(dir.join(name)).unwrap());
        fs::write(&path, [0; 64]).unwrap();
        let start = blockers();
        assert_eq!(
            (&start["outcome"], &start["blocked_by"]),
            (&json!("refuses"), &json!([path])),
            "{name}"
        );
        fs::write(path, good).unwrap();
    }
    fs::create_dir(dir.join("remote-log-index-cache")).unwrap();
    fs::create_dir(dir.join("lost+found")).unwrap();
    assert_eq!(verdict(&dir), "The broker will refuse to start: it cannot load lost+found.");
    copy_tree(&dir.join("payments-0"), &dir.join("payments-00"));
    assert_eq!(blockers()["blocked_by"].as_array().unwrap().len(), 2);
}

#[test]
fn a_new_volume_keeps_the_broker_up_when_the_other_goes_offline() {
    let (root, dir) = broker("broker-4.4");
    let add_volume = |name: &str, directory_id: &str| {
        let identity = fs::read_to_string(dir.join("meta.properties")).unwrap();
        let volume = root.path().join(name);
        fs::create_dir(&volume).unwrap();
        let identity = identity.replace("kaFO4oR0gcVAzovqj74pcQ", directory_id);
        fs::write(volume.join("meta.properties"), identity).unwrap();
        volume
    };
    let outcome = || {
        let report = klogscan!("check", root.path(), "--startup", "--json").exits(1).json();
        report["starts"][0]["outcome"].clone()
    };
    let metadata = add_volume("metadata", "bWV0YWRhdGEtdm9sdW1lIQ");
    fs::rename(dir.join("__cluster_metadata-0"), metadata.join("__cluster_metadata-0")).unwrap();
    fs::write(dir.join("payments-0/leader-epoch-checkpoint"), [0; 8]).unwrap();
    assert_eq!(outcome(), "refuses");
    add_volume("new", "YS1uZXctZW1wdHktZGlzaw");
    assert_eq!(outcome(), "directory_offline");
}

#[test]
fn a_kraft_broker_sets_aside_a_log_without_its_topic_id() {
    let (_root, dir) = broker("broker-4.4");
    remove(dir.join("payments-0/partition.metadata"));
    let report = klogscan!("check", dir, "--json").exits(1).json();
    let start = &partition(&report, "payments-0")["next_start"];
    assert_eq!((load_of(start), &start["lost_records"]), ((Some(0), 0), &json!(216)));
    klogscan!("check", dir).says("topic_id: kgs9S7K9RmuueBsVU3DSTw");
}

#[test]
fn a_large_segment_is_tested_across_its_parts_and_skipped_at_startup() {
    let root = tempdir().unwrap();
    let scenario = root.path().join("large.yaml");
    let text = "log_dir: true\nduration: 900s\nconfig: {segment.bytes: 50000000}\n\
        traffic: [{every: 1s, value_bytes: 60000, transactions: {batches: 7, abort_every: 2}}]";
    fs::write(&scenario, text).unwrap();
    let out = root.path().join("data");
    klogscan!("write", scenario, out).exits(0);
    let check = |more: &str| klogscan!("check", out, "--json", "--fail-on", "warning", more);
    let read = |more: &str| check(more).exits(0).json()["bytes_read"].as_u64().unwrap();
    assert!((54_000_000..55_000_000).contains(&read("--threads=3")));
    assert!(read("--startup") < 500_000);

    // The last entries but one, which the last part tests.
    let dir = out.join("scenario-0");
    for (ending, back) in [("index", 9), ("timeindex", 17), ("txnindex", 51)] {
        edit(&file(&dir, 0, ending), |bytes| *bytes.iter_mut().nth_back(back - 1).unwrap() ^= 1);
    }
    let report = check("--threads=1").exits(1).json();
    assert_eq!(findings(&report, "index-mismatch").len(), 2);
    assert_eq!(findings(&report, "time-index-mismatch").len(), 1);
}
