//! `klogscan diff`, on recorded logs and on copies that Kafka's cleaner or a fault has changed.

use std::fs;
use std::path::{Path, PathBuf};

use klogscan::fixture::Partition;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{copy_of, edit, findings, testdata};

const FIRST_LOG: &str = "00000000000000000000.log";

/// The first difference, which must be the same whichever replica is named first.
fn difference(first: &Path, second: &Path) -> Option<(i64, String)> {
    let [forward, backward] = [[first, second], [second, first]].map(|[a, b]| {
        let run = klogscan!("diff", a, b, "--json", "--key-memory", "1KiB");
        let report = run.json();
        let found = &report["partitions"][0]["pairs"][0]["difference"];
        let offsets: Vec<_> =
            findings(&report, "replicas-diverge").iter().map(|it| it["offset"].as_i64()).collect();
        assert_eq!(offsets, Vec::from_iter(found["offset"].as_i64().map(Some)));
        run.exits(i32::from(!found.is_null()));
        Some((found["offset"].as_i64()?, found["kind"].as_str()?.to_owned()))
    });
    assert_eq!(forward, backward);
    forward
}

fn at(offset: i64, kind: &str) -> Option<(i64, String)> {
    Some((offset, kind.to_owned()))
}

/// Changes the batch with a base offset. An emptied one is gone.
fn edit_batch(log: &Path, base_offset: i64, change: impl FnOnce(&mut Vec<u8>)) {
    edit(log, |bytes| {
        let size =
            |at: usize| 12 + u32::from_be_bytes(bytes[at + 8..][..4].try_into().unwrap()) as usize;
        let mut start = 0;
        while bytes[start..start + 8] != base_offset.to_be_bytes() {
            start += size(start);
        }
        let range = start..start + size(start);
        let mut batch = bytes[range.clone()].to_vec();
        change(&mut batch);
        bytes.splice(range, batch);
    });
}

/// A copy of a partition without its broker, so that its policy is not known.
fn copy(path: &str) -> (TempDir, PathBuf) {
    let out = tempdir().unwrap();
    let copy = copy_of(path, out.path());
    (out, copy)
}

fn written(out: &Path, name: &str, extra: &str, stream: &str, segment_ms: &str) -> PathBuf {
    let scenario =
        format!("{{{extra}, traffic: [{{every: 1m, records: 2, value_bytes: 9, {stream}}}]}}");
    let partition = Partition::new("t", 0).scenario(&scenario).config("segment.ms", segment_ms);
    partition.write(out.join(name)).unwrap()
}

#[test]
fn boundaries_compression_retention_and_lag_are_not_divergence() {
    let out = tempdir().unwrap();
    let whole = written(out.path(), "a", "duration: 3h", "compression: none", "1h");
    let other = "duration: 2h, config: {retention.ms: 1h}";
    let other = written(out.path(), "b", other, "compression: gzip", "17m");
    assert!(!other.join(FIRST_LOG).exists());
    assert_eq!(difference(&whole, &other), None);
    klogscan!("diff", whole, other).says("The 2 replicas of t-0 agree.").says("120 behind");
}

#[test]
fn what_kafkas_cleaner_removes_is_not_divergence() {
    for name in ["payments-0", "user-profiles-0"] {
        let (before, after) = (format!("broker-4.4/{name}"), format!("compaction/{name}"));
        assert_eq!(difference(&testdata(&before), &testdata(&after)), None);
    }
}

#[test]
fn a_new_leader_diverges_by_its_epoch() {
    let out = tempdir().unwrap();
    let old = written(out.path(), "a", "duration: 1h", "format: v2", "1h");
    let elected = "duration: 1h, changes: [{at_ms: 30m, leader_epoch: 4}]";
    let new = written(out.path(), "b", elected, "format: v2", "20m");
    assert_eq!(difference(&old, &new), at(60, "epoch"));
}

#[test]
fn the_very_record_that_differs_is_named() {
    let (_out, changed) = copy("broker-4.4/payments-0");
    edit_batch(&changed.join(FIRST_LOG), 18, |batch| {
        let in_last_value = batch.len() - 3;
        batch[in_last_value] ^= 1;
        let crc = crc_fast::crc32_iscsi(&batch[21..]);
        batch[17..21].copy_from_slice(&crc.to_be_bytes());
    });
    let original = testdata("broker-4.4/payments-0");
    assert_eq!(difference(&original, &changed), at(21, "content"));
    klogscan!("diff", original, changed, original).exits(1).says("differs at that offset");
}

#[test]
fn damage_is_a_difference_even_in_the_last_batch() {
    for (file, offset) in [("00000000000000000088.log", 88), ("00000000000000000090.log", 90)] {
        let (_out, damaged) = copy("broker-4.4/user-profiles-0");
        edit_batch(&damaged.join(file), offset, |batch| batch[70] ^= 1);
        assert_eq!(
            difference(&testdata("broker-4.4/user-profiles-0"), &damaged),
            at(offset, "damaged")
        );
    }
}

#[test]
fn a_batch_whose_offsets_go_back_is_damage_at_the_offset_that_it_should_have() {
    let (_out, damaged) = copy("broker-4.4/payments-0");
    edit_batch(&damaged.join(FIRST_LOG), 18, |batch| batch[7] = 2);
    assert_eq!(difference(&testdata("broker-4.4/payments-0"), &damaged), at(18, "damaged"));
}

#[test]
fn a_lost_tombstone_or_marker_is_divergence() {
    let (_out, lacking) = copy("broker-4.4/user-profiles-0");
    edit_batch(&lacking.join("00000000000000000088.log"), 89, Vec::clear);
    assert_eq!(difference(&testdata("broker-4.4/user-profiles-0"), &lacking), at(89, "tombstone"));

    // The other replica has cleaned away the value at 7, and later its tombstone.
    let (_out, cleaned) = copy("compaction/user-profiles-0");
    edit_batch(&cleaned.join(FIRST_LOG), 89, Vec::clear);
    assert_eq!(difference(&cleaned, &lacking), at(7, "live_key"));

    let (_out, undecided) = copy("broker-4.4/payments-0");
    edit_batch(&undecided.join(FIRST_LOG), 17, Vec::clear);
    assert_eq!(difference(&testdata("broker-4.4/payments-0"), &undecided), at(17, "marker"));
}

#[test]
fn a_hole_that_no_cleaner_would_leave_is_divergence() {
    let out = tempdir().unwrap();
    for (name, stream) in [("keyed", "key_bytes: 2, keys: 5"), ("keyless", "format: v2")] {
        let [whole, holed] = ["a", "b"]
            .map(|side| written(&out.path().join(name), side, "duration: 1h", stream, "2h"));
        edit_batch(&holed.join(FIRST_LOG), 40, Vec::clear);
        assert_eq!(difference(&whole, &holed), at(40, "missing"), "{name}");
    }
}

#[test]
fn log_directories_are_matched_by_partition() {
    let (_out, other) = copy("broker-4.4");
    fs::remove_dir_all(other.join("micros-0")).unwrap();
    let original = testdata("broker-4.4");
    let report = klogscan!("diff", original, other, "--json").exits(0).json();
    assert_eq!(report["unmatched"], json!(["micros-0"]));

    // The metadata log says that this topic is not compacted, so even its first batch must be there.
    edit_batch(&other.join("payments-0").join(FIRST_LOG), 0, Vec::clear);
    let report = klogscan!("diff", original, other, "--json").exits(1).json();
    let found: Vec<[&Value; 2]> = findings(&report, "replicas-diverge")
        .iter()
        .map(|it| [&it["partition"], &it["offset"]])
        .collect();
    assert_eq!(found, [[&json!("payments-0"), &json!(0)]]);
}

#[test]
fn copies_under_other_names_are_compared_and_a_lone_replica_is_an_error() {
    let (out, copied) = copy("broker-2.8/upgraded-0");
    let renamed = out.path().join("from broker 2");
    fs::rename(copied, &renamed).unwrap();
    assert_eq!(difference(&testdata("broker-2.8/upgraded-0"), &renamed), None);
    klogscan!("diff", renamed).exits(2).says("no partition has two replicas");
}
