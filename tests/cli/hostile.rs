//! Inputs that once caused a panic, a hang or a large allocation. `tests/fuzz` looks for more.

use std::fs;

use tempfile::tempdir;

use crate::support::{self, testdata};

#[test]
fn a_glob_too_large_to_compile_is_a_bad_line_of_rates() {
    let dir = tempdir().unwrap();
    let rates = dir.path().join("rates.txt");
    fs::write(&rates, format!("a{} 1MiB/s\n", "?".repeat(400_000))).unwrap();
    klogscan!("plan", testdata("broker-2.8/upgraded-0"), "--rates", rates)
        .exits(2)
        .says("is not a topic and its rate");
}

/// Elsewhere a file's holes may take up disk.
#[cfg(unix)]
#[test]
fn a_sparse_index_or_snapshot_of_an_impossible_size_is_not_read_through() {
    use std::os::unix::fs::FileExt;

    for (base_offset, extension) in
        [(0, "index"), (0, "timeindex"), (0, "txnindex"), (19, "snapshot")]
    {
        let dir = tempdir().unwrap();
        let partition = support::copy_of("broker-4.4/balances-changelog-0", dir.path());
        let path = partition.join(format!("{base_offset:020}.{extension}"));
        // With bytes after it, the hole is not padding.
        let file = fs::File::options().write(true).open(path).unwrap();
        file.write_all_at(&[1; 100], 1 << 40).unwrap();
        klogscan!("check", partition, "--all").says("far larger than any such file");
        assert!(klogscan!("producers", partition).status < 2, "{extension}");
    }
}

#[test]
fn a_meta_properties_that_ends_inside_a_character_does_not_stop_a_scan() {
    let dir = tempdir().unwrap();
    support::copy_of("broker-2.8/upgraded-0", dir.path());
    for bytes in [&b"\xfe\xff5\0\xff"[..], b"\xff\xfea", b"\xef\xbb\xbf\xe2\x82", b"\xef\xbb"] {
        fs::write(dir.path().join("meta.properties"), bytes).unwrap();
        support::partition(&klogscan!("scan", dir.path(), "--json").exits(0).json(), "upgraded-0");
    }
}

#[test]
fn no_trim_is_offered_for_a_wrongly_stamped_segment_that_is_already_due() {
    let dir = tempdir().unwrap();
    let partition = support::copy_of("broker-4.4/micros-0", dir.path());
    for base_offset in [1000, 2000] {
        fs::write(partition.join(format!("{base_offset:020}.log")), "").unwrap();
    }
    fs::write(dir.path().join("log-start-offset-checkpoint"), "0\n1\nmicros 0 2000\n").unwrap();
    let report =
        klogscan!("scan", dir.path(), "--set", "retention.ms=1000", "--json").exits(0).json();
    let finding = support::findings(&report, "timestamp-unit")[0].to_string();
    assert!(!finding.contains("kafka-delete-records"), "{finding}");
}
