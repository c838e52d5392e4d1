//! `klogscan salvage` on damaged copies of recorded partitions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{copy_of, edit, findings, testdata};

/// The second of five segments of `payments-0`. Offsets 57 to 60 lie at positions 492 to 754, and
/// the abort marker at offset 84 at position 2274.
const SEGMENT: &str = "00000000000000000049.log";

struct Case {
    root: TempDir,
    input: PathBuf,
}

impl Case {
    fn new(damage: impl FnOnce(&mut Vec<u8>)) -> Self {
        let root = tempdir().unwrap();
        let input = copy_of("broker-4.4/payments-0", root.path());
        edit(&input.join(SEGMENT), damage);
        Self { root, input }
    }

    fn out(&self) -> PathBuf {
        self.root.path().join("out")
    }

    /// The report, after a check that the input is as it was and that the copy loads uncut.
    fn salvage(&self) -> Value {
        let before = contents(&self.input);
        let report = klogscan!("salvage", self.input, self.out(), "--json").exits(0).json();
        assert_eq!(contents(&self.input), before);
        let checked = klogscan!("check", self.out(), "--json").exits(0).json();
        assert_eq!(checked["partitions"][0]["recovery"]["truncated_bytes"], 0);
        report
    }
}

fn contents(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let file = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
    };
    fs::read_dir(dir).unwrap().flatten().map(file).collect()
}

fn original() -> BTreeMap<String, Vec<u8>> {
    contents(&testdata("broker-4.4/payments-0"))
}

#[test]
fn batches_after_the_damage_are_kept_and_the_loss_is_listed() {
    let case = Case::new(|bytes| bytes[600] ^= 1);
    let report = case.salvage();
    let partition = &report["partitions"][0];
    let lost =
        ["first_offset", "last_offset", "position", "bytes"].map(|key| &partition["lost"][0][key]);
    assert_eq!(json!(lost), json!([57, 60, 492, 262]));
    assert_eq!(json!([partition["kept_records"], partition["log_end_offset"]]), json!([212, 216]));
    assert_eq!(findings(&report, "crc-mismatch").len(), 1);

    let (mut expected, copy) = (original(), contents(&case.out().join("payments-0")));
    expected.get_mut(SEGMENT).unwrap().drain(492..754);
    for name in expected.keys().filter(|name| name.ends_with(".log") || name.ends_with(".metadata"))
    {
        assert_eq!(copy[name], expected[name], "{name}");
    }
}

#[test]
fn fields_outside_the_checksum_are_restored() {
    // The offset up and down, the length, the leader epoch and the magic.
    for (field, mask) in [(2, 1), (7, 64), (7, 8), (9, 1), (15, 4), (16, 1)] {
        let case = Case::new(|bytes| bytes[492 + field] ^= mask);
        let partition = &case.salvage()["partitions"][0];
        assert_eq!(
            (&partition["lost"], &partition["repaired"][0]["offset"]),
            (&json!([]), &json!(57))
        );
        assert_eq!(
            contents(&case.out().join("payments-0"))[SEGMENT],
            original()[SEGMENT],
            "{field}"
        );
    }
}

#[test]
fn a_repeated_batch_is_dropped() {
    let case = Case::new(|bytes| drop(bytes.splice(754..754, bytes[492..754].to_vec())));
    assert_eq!(case.salvage()["partitions"][0]["lost_offsets"], 0);
    assert_eq!(contents(&case.out().join("payments-0"))[SEGMENT], original()[SEGMENT]);
}

#[test]
fn a_lost_abort_marker_does_not_make_its_records_visible() {
    let case = Case::new(|bytes| bytes[2274 + 70] ^= 1);
    assert_eq!(case.salvage()["partitions"][0]["repaired"][0]["offset"], 84);
    let index = "00000000000000000049.txnindex";
    assert_eq!(contents(&case.out().join("payments-0"))[index], original()[index]);
}

#[test]
fn a_finished_swap_is_the_copy_that_counts() {
    let case = Case::new(|_| ());
    fs::rename(case.input.join(SEGMENT), case.input.join(format!("{SEGMENT}.swap"))).unwrap();
    assert_eq!(case.salvage()["partitions"][0]["kept_records"], 216);
}

#[test]
fn a_dry_run_says_the_same_and_writes_nothing() {
    let case = Case::new(|bytes| bytes.truncate(3000));
    let dry = klogscan!("salvage", case.input, case.out(), "--dry-run", "--json").exits(0).json();
    assert!(!case.out().exists());
    assert_eq!(dry["partitions"], case.salvage()["partitions"]);
    klogscan!("salvage", case.input, "--dry-run").exits(0).says("offsets 94 to 103");
}

#[test]
fn it_writes_neither_into_its_input_nor_over_anything() {
    let case = Case::new(|_| ());
    let inside = case.root.path().join("new/../payments-0/out");
    klogscan!("salvage", case.input, inside).exits(2).says("lies inside");
    klogscan!("salvage", case.input, case.root.path()).exits(2).says("is not empty");
    assert_eq!(contents(&case.input), original());
}

#[test]
fn healthy_log_directories_of_every_format_keep_their_segments() {
    for name in ["broker-2.8", "broker-4.4"] {
        let root = tempdir().unwrap();
        let report = klogscan!("salvage", testdata(name), root.path(), "--json").exits(0).json();
        assert_eq!(report["findings"], json!([]));
        for partition in report["partitions"].as_array().unwrap() {
            let logs = |key: &str| {
                let mut files = contents(Path::new(partition[key].as_str().unwrap()));
                files.retain(|name, _| name.ends_with(".log") || name.ends_with(".checkpoint"));
                files
            };
            assert!(logs("output") == logs("path"), "{}", partition["name"]);
        }
    }
}
