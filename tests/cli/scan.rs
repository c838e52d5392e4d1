//! `klogscan scan` on what real brokers wrote, against what Kafka's own classes say of it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{copy_of, edit, findings, partition, recorded, testdata};

/// When `testdata/broker-4.4` was captured.
const CAPTURED: &str = "1798175802976";
const FIRST_LOG: &str = "00000000000000000000.log";

fn column(partition: &Value, pointer: &str) -> Value {
    let segments = partition["segments"].as_array().unwrap();
    segments.iter().map(|segment| segment.pointer(pointer).cloned().unwrap()).collect()
}

fn scan(path: &Path) -> Value {
    klogscan!(path, "--json", "--now", CAPTURED).exits(0).json()
}

#[test]
fn segments_are_what_kafka_reads_at_every_depth() {
    for expected in recorded("expected/segments.jsonl") {
        let dir = testdata(expected["dir"].as_str().unwrap());
        for depth in ["edges", "batches", "records"] {
            let report = klogscan!(dir, "--json", "--depth", depth).exits(0).json();
            for theirs in expected["partitions"].as_array().unwrap() {
                let ours = partition(&report, theirs["name"].as_str().unwrap());
                for field in [
                    "base_offset",
                    "size_bytes",
                    "first_offset",
                    "last_offset",
                    "max_timestamp",
                    "batches",
                    "records",
                ] {
                    let (ours, theirs) =
                        (column(ours, &format!("/{field}")), column(theirs, &format!("/{field}")));
                    if depth == "edges" && matches!(field, "batches" | "records") {
                        assert!(ours.as_array().unwrap().iter().all(Value::is_null));
                    } else {
                        assert_eq!(ours, theirs, "{field} in {dir:?} at {depth}");
                    }
                }
            }
        }
    }
}

#[test]
fn due_is_what_kafka_deletes() {
    for case in recorded("expected/retention.jsonl") {
        let (set, now) = (case["set"].as_str().unwrap(), case["now"].to_string());
        let path = testdata(case["partition"].as_str().unwrap());
        let report = klogscan!(path, "--json", "--now", now, "--set", set).exits(0).json();
        let segments = report["partitions"][0]["segments"].as_array().unwrap().iter();
        let due = segments.filter(|segment| segment["retention"]["due"] == true);
        let due: Value = due
            .map(|s| json!({"base_offset": s["base_offset"], "reason": s["retention"]["reason"]}))
            .collect();
        assert_eq!(due, case["deleted"], "{case}");
    }
}

#[test]
fn the_answer_comes_first() {
    let run = klogscan!(testdata("broker-4.4/slow-audit-0"), "--now", CAPTURED).exits(0);
    let verdict = "slow-audit-0: the oldest record is 6d old, but retention is 6h.\n";
    assert!(run.stdout.starts_with(verdict), "{}", run.stdout);
    // The newest record is from 05:16:13, and the first from six days before.
    run.says("All records are in the active segment.")
        .says("Rolls 2026-12-26 05:16 UTC (in 23h 59m), by segment.ms=7d")
        .says("2026-12-25 11:16 UTC (in 5h 59m) if they stop");
}

#[test]
fn an_assumed_retention_is_called_so_in_the_opening() {
    for path in ["broker-2.8/upgraded-0", "broker-2.8"] {
        let run = klogscan!(testdata(path), "--now", "2026-12-26").exits(0);
        assert!(run.stdout.split("\n\n").next().unwrap().contains("assumed"), "{}", run.stdout);
    }
}

#[test]
fn text_fits_a_hundred_columns_and_pipes_get_no_colour() {
    for dir in ["broker-4.4", "killed-4.4", "broker-2.8", "broker-4.4/micros-0"] {
        let run = klogscan!(testdata(dir), "--now", CAPTURED, "--partitions", "--all").exits(0);
        assert!(!run.stdout.contains('\x1b'));
        assert_eq!(run.stdout.lines().find(|line| line.chars().count() > 100), None);
    }
}

#[test]
fn roll_reasons_are_the_brokers() {
    let report = scan(&testdata("broker-4.4"));
    let reasons = |name| column(partition(&report, name), "/roll_reason");
    let full = "offset_index_full";
    assert_eq!(reasons("roll-by-index-1"), json!([full, full, full, null]));
    assert_eq!(reasons("micros-0"), json!(["time", "time", "time", null]));
    assert_eq!(reasons("user-profiles-0")[0], Value::Null, "the cleaner has rewritten it");
}

#[test]
fn the_checkpoint_files_count() {
    let report = scan(&testdata("broker-4.4/trimmed-0"));
    let trimmed = &report["partitions"][0];
    assert_eq!(
        (&trimmed["log_start_offset"], &trimmed["log_end_offset"]),
        (&json!(125), &json!(200))
    );
}

#[test]
fn a_killed_broker_is_one_note_and_its_leftovers_are_counted_apart() {
    let report = klogscan!(
        testdata("killed-4.4"),
        "--json",
        "--now",
        "1798175915681",
        "--fail-on",
        "warning"
    )
    .exits(0)
    .json();
    assert_eq!(findings(&report, "unclean-shutdown").len(), 1);
    let metadata = partition(&report, "__cluster_metadata-0");
    assert_eq!(column(metadata, "/base_offset"), json!([174, 204, 234, 274]));
    assert_eq!(metadata["leftovers"][0]["files"], 13);
    let removed = partition(&report, "recreated-1.f645c601f6bc4e28b0bdb1592cf3b9f8-delete");
    assert_eq!((&removed["topic"], &removed["state"]), (&json!("recreated"), &json!("delete")));
    // The padding of the active index would read as 1970.
    assert_eq!(column(partition(&report, "open-txn-0"), "/retention/due"), json!([false, false]));
}

#[test]
fn one_segment_is_judged_among_its_neighbours() {
    let report = scan(&testdata("broker-4.4/payments-0/00000000000000000049.log"));
    assert_eq!(column(&report["partitions"][0], "/base_offset"), json!([49]));
    assert_eq!(column(&report["partitions"][0], "/active"), json!([false]));
}

#[test]
fn a_segment_reads_under_any_name_and_without_indexes() {
    let dir = tempdir().unwrap();
    let renamed = dir.path().join("from support.bin");
    fs::copy(testdata("broker-4.4/payments-0/00000000000000000049.log"), &renamed).unwrap();
    for depth in ["edges", "batches"] {
        let report = klogscan!(renamed, "--json", "--depth", depth).exits(0).json();
        let segment = &report["partitions"][0]["segments"][0];
        assert_eq!((&segment["base_offset"], &segment["last_offset"]), (&json!(49), &json!(103)));
    }
}

#[test]
fn a_damaged_batch_is_named_and_reading_resumes() {
    let dir = tempdir().unwrap();
    let copy = copy_of("broker-4.4/balances-changelog-0", dir.path());
    // The batch of offsets 12 to 16 starts at byte 156, and carries the checksum 2919382260.
    edit(&copy.join(FIRST_LOG), |bytes| bytes[300] ^= 1);
    let report = klogscan!(copy, "--json", "--fail-on", "error").exits(1).json();
    let [damage] = findings(&report, "crc-mismatch")[..] else { panic!("{report}") };
    assert_eq!((&damage["position"], &damage["offset"]), (&json!(156), &json!(12)));
    assert!(damage["file"].as_str().unwrap().ends_with(FIRST_LOG));
    assert!(damage["message"].as_str().unwrap().contains("2919382260"));
    assert_eq!(column(&report["partitions"][0], "/last_offset"), json!([17, 18]));
}

#[test]
fn edges_walk_a_segment_whose_index_lies() {
    let dir = tempdir().unwrap();
    let copy = copy_of("broker-4.4/payments-0", dir.path());
    let truth = column(&scan(&copy)["partitions"][0], "/max_timestamp");
    edit(&copy.join("00000000000000000000.index"), |bytes| *bytes.last_mut().unwrap() ^= 7);
    edit(&copy.join("00000000000000000049.timeindex"), |bytes| bytes.truncate(12));
    edit(&copy.join("00000000000000000104.timeindex"), |bytes| bytes[50] = 9);
    let report = klogscan!(copy, "--json", "--depth", "edges").exits(0).json();
    assert_eq!(column(&report["partitions"][0], "/max_timestamp"), truth);
    assert_eq!(
        column(&report["partitions"][0], "/read"),
        json!(["whole", "whole", "whole", "edges", "edges"])
    );
}

#[test]
fn a_large_segment_reads_alike_on_any_number_of_threads() {
    let dir = tempdir().unwrap();
    let out = dir.path().join("out");
    klogscan!("write", out, "--duration", "800s", "--every", "1s", "--value-bytes", "64KiB")
        .exits(0);
    let partition = out.join("scenario-0");
    // Every cut that the index proposes is now inside a batch.
    edit(&partition.join("00000000000000000000.index"), |bytes| {
        bytes.chunks_mut(8).for_each(|entry| entry[7] ^= 1)
    });
    edit(&partition.join(FIRST_LOG), |bytes| bytes[30 << 20] ^= 1);
    let reports = ["1", "2", "7"].map(|threads| {
        let mut report =
            klogscan!(partition, "--json", "--now", CAPTURED, "--threads", threads).json();
        // The filesystem may add blocks of its own to a new file, whenever it writes the file out.
        report["partitions"][0]["disk"]["allocated_bytes"].take();
        report
    });
    for report in &reports {
        assert_eq!(report["partitions"][0]["segments"][0]["batches"], 799);
        assert_eq!(findings(report, "crc-mismatch").len(), 1);
        assert_eq!(
            (&report["partitions"], &report["findings"]),
            (&reports[0]["partitions"], &reports[0]["findings"])
        );
    }
}

#[test]
fn decompression_stops_at_the_cap() {
    // The last batch has about 100 kB of records.
    let zstd = testdata("broker-4.4/codec-zstd-0");
    let report = klogscan!(zstd, "--json", "--depth", "records", "--max-decompressed", "50kB")
        .exits(0)
        .json();
    assert_eq!(findings(&report, "decompression-cap")[0]["offset"], 240);
    assert_eq!(report["partitions"][0]["segments"][0]["last_offset"], 339);
}

#[test]
fn bad_paths_say_what_to_do() {
    let dir = tempdir().unwrap();
    klogscan!(dir.path().join("missing")).exits(2).says("Check the spelling");
    fs::write(dir.path().join("server.log"), "[2026-01-01] INFO started\n").unwrap();
    klogscan!(dir.path()).exits(2).says("holds nothing of Kafka's").says("log.dirs");
    klogscan!(dir.path().join("server.log")).exits(2);
    klogscan!("chek", dir.path()).exits(2).says("similar subcommand exists: 'check'");
    klogscan!(testdata("broker-4.4"), "--topic", "nothing*").exits(2).says("no topic here matches");
}

#[test]
fn the_metadata_log_may_be_on_another_volume() {
    let dir = tempdir().unwrap();
    let [first, second] =
        ["data-0", "data-1"].map(|volume| dir.path().join(volume).join("kafka-log1"));
    copy_of("broker-4.4/__cluster_metadata-0", &first);
    let audit = copy_of("broker-4.4/slow-audit-0", &second);
    for (volume, id) in [(first, "A"), (second, "Q")] {
        let meta = format!("version=1\nnode.id=1\ncluster.id=c\ndirectory.id={}\n", id.repeat(22));
        fs::write(volume.join("meta.properties"), meta).unwrap();
    }
    assert_eq!(scan(&audit)["partitions"][0]["config"]["retention.ms"]["value"], "21600000");
}

#[cfg(unix)]
#[test]
fn a_running_broker_is_noticed_and_hostile_names_stay_text() {
    let dir = tempdir().unwrap();
    let data = copy_of("killed-4.4", dir.path());
    fs::create_dir(data.join("\x1b[2Jlost+found")).unwrap();
    let lock = fs::File::create(data.join(".lock")).unwrap();
    rustix::fs::fcntl_lock(&lock, rustix::fs::FlockOperation::NonBlockingLockExclusive).unwrap();

    let run = klogscan!(data, "--now", CAPTURED).exits(0);
    assert_eq!(klogscan!(data, "--json").json()["log_dirs"][0]["running"], true);
    run.says("\\u{1b}[2Jlost+found");
    assert!(!run.stdout.contains('\x1b') && !run.stdout.contains("unclean-shutdown"));
}

#[cfg(unix)]
#[test]
fn links_do_not_count_a_partition_twice() {
    let dir = tempdir().unwrap();
    let copy = copy_of("broker-4.4/trimmed-0", &dir.path().join("copies"));
    std::os::unix::fs::symlink("..", copy.join("up")).unwrap();
    std::os::unix::fs::symlink("copies", dir.path().join("again")).unwrap();
    for path in [&copy, dir.path()] {
        assert_eq!(scan(path)["partitions"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn files_that_change_during_a_scan_do_not_crash_it() {
    let dir = tempdir().unwrap();
    let copy = copy_of("broker-4.4/roll-by-time-0", dir.path());
    let files: Vec<_> = fs::read_dir(&copy).unwrap().map(|entry| entry.unwrap().path()).collect();
    std::thread::scope(|scope| {
        let scanner =
            scope.spawn(|| klogscan!(copy, "--json", "--read-limit", "20kB/s", "--threads", "1"));
        for (number, file) in
            files.iter().enumerate().filter(|(_, file)| !file.ends_with(FIRST_LOG))
        {
            std::thread::sleep(std::time::Duration::from_millis(5));
            match number % 3 {
                0 => fs::remove_file(file).unwrap(),
                1 => edit(file, |bytes| bytes.truncate(bytes.len() / 2)),
                _ => edit(file, |bytes| bytes.extend([7; 99])),
            }
        }
        let report = scanner.join().unwrap().exits(0).json();
        assert_eq!(report["partitions"][0]["segments"][0]["records"], 15);
    });
}
