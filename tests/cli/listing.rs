//! Pasted `ls` and `kafka-log-dirs` output as a PATH.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, run, testdata};

/// When the recorded listings were taken.
const CAPTURED: &str = "2026-12-25T05:16:42Z";
const HOUR: i64 = 3_600_000;

const PASTE: &str = "bash-5.1$ ls -lah --time-style=long-iso \\
   /var/lib/kafka/data/invoices-3/
-rw-r--r--. 1 ... 9.1K 2026-03-02 09:41 00000000000000000000.log        <-- closed
-rw-r--r--. 1 ...  150 2026-03-02 09:42 00000000000000000064.log
-rw-r--r--. 1 ...  10M 2026-03-02 09:42 00000000000000000064.timeindex
";
/// 2026-03-02 09:41 UTC.
const CLOSED_MS: i64 = 1_772_444_460_000;

fn piped(text: &str, flags: &[&str]) -> Run {
    run(&[&["scan", "-"], flags].concat(), text.as_bytes())
}

/// One field of every segment of a partition.
fn column(report: &Value, partition: &str, pointer: &str) -> Value {
    let mut partitions = report["partitions"].as_array().unwrap().iter();
    let segments = &partitions.find(|found| found["name"] == partition).unwrap()["segments"];
    segments.as_array().unwrap().iter().map(|segment| segment.pointer(pointer).cloned()).collect()
}

fn warnings(report: &Value) -> Vec<&Value> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["severity"] != "info")
        .collect()
}

#[test]
fn a_partial_paste_gives_segments_and_a_verdict_from_mtimes() {
    let report = piped(PASTE, &["--json", "--set", "retention.ms=1h"]).exits(0).json();
    assert_eq!(report["now_ms"], CLOSED_MS + 60_000);
    assert_eq!(report["partitions"][0]["path"], "/var/lib/kafka/data/invoices-3");
    assert_eq!(column(&report, "invoices-3", "/size_bytes"), json!([9318, 150]));
    assert_eq!(column(&report, "invoices-3", "/active"), json!([false, true]));
    assert_eq!(column(&report, "invoices-3", "/records"), json!([null, null]));
    assert_eq!(
        column(&report, "invoices-3", "/retention/deletable_at_ms")[0],
        CLOSED_MS + HOUR + 1
    );
    assert_eq!(warnings(&report), Vec::<&Value>::new());
    piped(PASTE, &[]).says("approximate").says("/var/lib/kafka/data/invoices-3");
}

#[test]
fn recorded_listings_give_the_brokers_segments() {
    for file in ["ls-l.txt", "ls-lahR.txt"] {
        let path = testdata("pastes/4.4").join(file);
        let report = klogscan!(path, "--json", "--now", CAPTURED).exits(0).json();
        assert_eq!(report["partitions"].as_array().unwrap().len(), 2, "{file}");
        assert_eq!(column(&report, "roll-by-size-0", "/base_offset"), json!([360, 480, 600]));
        assert_eq!(column(&report, "trimmed-0", "/base_offset"), json!([100, 150]));
        assert_eq!(warnings(&report), Vec::<&Value>::new(), "{file}");
    }
}

#[test]
fn size_retention_needs_no_contents() {
    let path = testdata("pastes/4.4/ls-l.txt");
    let report = klogscan!(path, "--json", "--set", "retention.bytes=1MiB").json();
    assert_eq!(
        column(&report, "roll-by-size-0", "/size_bytes"),
        json!([968_130, 968_135, 806_762])
    );
    assert_eq!(column(&report, "roll-by-size-0", "/retention/due"), json!([true, false, false]));
}

#[test]
fn a_date_without_a_year_is_before_now() {
    let paste = "a-0:\n-rw-r--r-- 1 k k 9 Dec 31 23:00 00000000000000000000.log";
    let report =
        piped(paste, &["--json", "--now", "2020-01-01", "--set", "retention.ms=2h"]).json();
    let deletable_ms = report["now_ms"].as_i64().unwrap() + HOUR + 1;
    assert_eq!(column(&report, "a-0", "/retention/deletable_at_ms"), json!([deletable_ms]));
}

#[test]
fn without_dates_nothing_is_due() {
    for paste in [
        "$ ls a-0\n00000000000000000000.log.deleted  \
         00000000000000000005.log\n00000000000000000009.log",
        "a-0:\n-rw-r--r-- 1 k k 9,1K 00000000000000000005.log\n-rw-r--r-- 1 k k 70 \
         00000000000000000009.log",
    ] {
        let report = piped(paste, &["--json", "--set", "retention.ms=1"]).exits(0).json();
        assert_eq!(column(&report, "a-0", "/base_offset"), json!([5, 9]));
        assert_eq!(column(&report, "a-0", "/retention/deletable_at_ms"), json!([null, null]));
    }
}

#[test]
fn a_paste_need_not_name_its_partition() {
    let report =
        piped("-rw-r--r-- 1 k k 9 Mar 2 09:41 00000000000000000007.log", &["--json"]).json();
    assert_eq!(column(&report, "PARTITION_DIR", "/base_offset"), json!([7]));
    assert_eq!(report["partitions"][0]["topic"], Value::Null);
}

#[test]
fn a_directory_listed_twice_is_as_it_was_last() {
    let listing = |offset: u8| {
        format!("$ ls -l a-0\ntotal 4\n-rw-r--r-- 1 k k 9 Mar 2 09:41 {offset:020}.log\n")
    };
    let report = piped(&(listing(0) + &listing(7)), &["--json"]).json();
    assert_eq!(column(&report, "a-0", "/base_offset"), json!([7]));
}

#[cfg(unix)]
#[test]
fn this_systems_ls_agrees_with_the_directory() {
    let dir = testdata("broker-4.4/payments-0");
    let direct = klogscan!(dir, "--json").json();
    let ls = std::process::Command::new("ls").arg("-la").arg(&dir).output().unwrap();
    let listed =
        piped(&format!("payments-0:\n{}", String::from_utf8_lossy(&ls.stdout)), &["--json"]).json();
    for field in ["/base_offset", "/size_bytes", "/active"] {
        assert_eq!(column(&listed, "payments-0", field), column(&direct, "payments-0", field));
    }
}

#[test]
fn listings_that_cannot_answer_say_what_would() {
    piped("total 8\ndrwxr-xr-x 2 k k 4096 Mar 2 09:41 orders-0\n", &[]).exits(2).says("ls -lR");
    let sizes = fs::read_to_string(testdata("pastes/4.4/log-dirs.txt")).unwrap();
    piped(&sizes[..600], &[]).exits(2).says("not whole kafka-log-dirs output");
}

#[test]
fn log_dirs_output_gives_sizes_to_the_planner() {
    let sizes = testdata("pastes/4.4/log-dirs.txt");
    // The three segments of the `ls -l` above.
    klogscan!("plan", sizes, "--topic", "roll-by-size")
        .exits(0)
        .says("roll-by-size")
        .says("2.62 MiB");
}
