//! Several brokers side by side, and one broker at two times.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{copy_tree, edit, findings, testdata};

const CAPTURED: &str = "1798175802976";
const A_DAY_LATER: &str = "1798262202976";

/// A broker with some partitions of the recorded one, whose metadata assigns them all to node 1.
fn broker(parent: &Path, node_id: i32, partitions: &[&str]) -> PathBuf {
    let dir = parent.join(format!("broker-{node_id}"));
    for name in partitions {
        copy_tree(&testdata("broker-4.4").join(name), &dir.join(name));
    }
    let meta = format!("version=1\nnode.id={node_id}\ncluster.id=a2xvZ3NjYW4tY2x1c3Rlcg\n");
    fs::write(dir.join("meta.properties"), meta).unwrap();
    fs::write(dir.join(".kafka_cleanshutdown"), "").unwrap();
    dir
}

fn bundle(dir: &Path, now: &str) -> PathBuf {
    let file = dir.with_extension(now);
    klogscan!("bundle", dir, "-o", file, "--now", now).exits(0);
    file
}

fn log_bytes(partition: &str) -> u64 {
    let files = fs::read_dir(testdata("broker-4.4").join(partition)).unwrap().map(Result::unwrap);
    let logs = files.filter(|file| file.path().extension().is_some_and(|end| end == "log"));
    logs.map(|file| file.metadata().unwrap().len()).sum()
}

fn remove_segment(partition: &Path, base_offset: i64) -> u64 {
    let file = |ending: &str| partition.join(format!("{base_offset:020}.{ending}"));
    let bytes = fs::metadata(file("log")).unwrap().len();
    for ending in ["log", "index", "timeindex"] {
        let _ = fs::remove_file(file(ending));
    }
    bytes
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut entries = list.as_array().unwrap().iter();
    entries.find(|entry| entry["name"] == name).unwrap_or_else(|| panic!("no {name} in {list}"))
}

#[test]
fn directories_and_bundles_give_the_same_cluster() {
    let temporary = tempdir().unwrap();
    let one = broker(temporary.path(), 1, &["payments-0", "trimmed-0", "codec-gzip-0"]);
    let two = broker(temporary.path(), 2, &["trimmed-0"]);
    let missing = remove_segment(&two.join("trimmed-0"), 150);

    let report = klogscan!(temporary.path(), "--now", CAPTURED, "--json").exits(0).json();
    let cluster = &report["clusters"][0];
    let bytes_of_two = log_bytes("trimmed-0") - missing;
    let bytes_of_one = log_bytes("payments-0") + log_bytes("trimmed-0") + log_bytes("codec-gzip-0");
    let fullest = named(&cluster["brokers"], "broker 1");
    assert_eq!((&fullest["replicas"], &fullest["log_bytes"]), (&json!(3), &json!(bytes_of_one)));
    let mean = (bytes_of_one + bytes_of_two) as f64 / 2.0;
    assert!((fullest["skew"].as_f64().unwrap() - bytes_of_one as f64 / mean).abs() < 1e-9);
    assert_eq!(findings(&report, "disk-skew")[0]["severity"], "info");
    let replicas = named(&cluster["partitions"], "trimmed-0")["replicas"].as_array().unwrap();
    let ends: Vec<_> =
        replicas.iter().map(|at| json!([at["broker"], at["log_end_offset"]])).collect();
    assert_eq!(ends, [json!([1, 200]), json!([2, 150])]);

    let [one, two] = [one, two].map(|dir| bundle(&dir, CAPTURED));
    let bundled = klogscan!(two, one, "--json").exits(0).json();
    assert_eq!(bundled["clusters"][0]["partitions"], cluster["partitions"]);
    klogscan!(one, two).says("2 brokers of cluster").says("in 4 replicas of 3 partitions");
}

#[test]
fn a_directory_that_the_metadata_gives_to_others_is_an_orphan() {
    let temporary = tempdir().unwrap();
    let one = broker(temporary.path(), 1, &["__cluster_metadata-0", "trimmed-0"]);
    let two = broker(temporary.path(), 2, &["__cluster_metadata-0", "trimmed-0"]);
    copy_tree(&one.join("trimmed-0"), &one.join("long-deleted-0"));

    let report = klogscan!(one, two, "--now", CAPTURED, "--json").json();
    let orphans = findings(&report, "orphaned-partition");
    let mut paths: Vec<_> =
        orphans.iter().map(|at| Path::new(at["file"].as_str().unwrap())).collect();
    paths.sort();
    assert_eq!(paths, [one.join("long-deleted-0"), two.join("trimmed-0")]);
    assert!(orphans.iter().all(|orphan| orphan["severity"] == "warning"));
    // The recorded broker gave up its leadership as it stopped.
    let replicas = &named(&report["clusters"][0]["partitions"], "trimmed-0")["replicas"];
    assert_eq!([&replicas[0]["role"], &replicas[1]["role"]], ["offline", "orphan"]);

    // One broker's own metadata is enough, and a healthy one has no orphan.
    klogscan!(two).says("trimmed-0 on broker 2").says("assigns it to broker 1");
    let healthy = klogscan!(testdata("broker-4.4"), "--json").json();
    assert!(findings(&healthy, "orphaned-partition").is_empty());
}

#[test]
fn a_topic_that_a_bundle_left_out_is_not_taken_for_deleted() {
    let temporary = tempdir().unwrap();
    let one = broker(temporary.path(), 1, &["__cluster_metadata-0", "trimmed-0"]);
    let two = broker(temporary.path(), 2, &["payments-0"]);
    let narrow = temporary.path().join("narrow");
    klogscan!("bundle", one, "-o", narrow, "--topic", "trimmed").exits(0);
    assert!(findings(&klogscan!(narrow, two, "--json").json(), "orphaned-partition").is_empty());
}

#[test]
fn a_group_is_set_against_a_partition_on_another_broker() {
    let temporary = tempdir().unwrap();
    let offsets = ["__consumer_offsets-0", "__consumer_offsets-1", "__consumer_offsets-2"];
    let one = bundle(&broker(temporary.path(), 1, &offsets), CAPTURED);
    let two = bundle(&broker(temporary.path(), 2, &["trimmed-0"]), CAPTURED);

    let report = klogscan!(one, two, "--json").json();
    let groups = report["clusters"][0]["groups"].as_array().unwrap();
    let fields = ["group", "offsets_on", "partitions_on", "lag", "lost_records"];
    let rows: Vec<_> = groups.iter().map(|group| json!(fields.map(|at| &group[at]))).collect();
    // It committed 30. Without the checkpoint, the log starts with its first segment.
    assert_eq!(rows, [json!(["fallen-behind", [1], [2], 200 - 30, 100 - 30])]);
    assert_eq!(findings(&report, "consumer-lost-records").len(), 1);
}

#[test]
fn brokers_of_different_clusters_are_not_compared() {
    let temporary = tempdir().unwrap();
    let one = broker(temporary.path(), 1, &["trimmed-0"]);
    let two = broker(temporary.path(), 2, &["trimmed-0"]);
    edit(&two.join("meta.properties"), |meta| meta.extend(b"cluster.id=another\n"));
    let report = klogscan!(one, two, "--json").json();
    assert_eq!(report["clusters"], json!([]));
    assert_eq!(report["partitions"].as_array().unwrap().len(), 2);
}

#[test]
fn two_bundles_of_one_broker_show_growth_and_deletions() {
    let temporary = tempdir().unwrap();
    let dir = broker(temporary.path(), 1, &["roll-by-time-0", "trimmed-0", "sessions-0"]);
    let log = dir.join("roll-by-time-0");
    let written = remove_segment(&log, 105) + remove_segment(&log, 90);
    let before = bundle(&dir, CAPTURED);
    broker(temporary.path(), 1, &["roll-by-time-0", "payments-0"]);
    let deleted = remove_segment(&log, 0) + remove_segment(&log, 15) + remove_segment(&log, 30);
    fs::remove_dir_all(dir.join("trimmed-0")).unwrap();
    let after = bundle(&dir, A_DAY_LATER);

    let report = klogscan!(after, before, "--json").exits(0).json();
    assert_eq!(report["clusters"], json!([]));
    assert_eq!(report["partitions"].as_array().unwrap().len(), 3, "only the newest look is judged");
    let growth = &report["growth"][0];
    assert_eq!(
        [growth["from_ms"].to_string(), growth["until_ms"].to_string()],
        [CAPTURED, A_DAY_LATER]
    );
    assert_eq!(growth["written_bytes"], written + log_bytes("payments-0"));
    assert_eq!(growth["deleted_bytes"], deleted + log_bytes("trimmed-0"));

    let changed = &growth["partitions"];
    assert_eq!(changed.as_array().unwrap().len(), 3);
    let rolled = named(changed, "roll-by-time-0");
    assert_eq!(
        (&rolled["deleted_offsets"], &rolled["deleted_segments"]),
        (&json!([0, 44]), &json!(3))
    );
    assert_eq!(rolled["new_offsets"], 30);
    assert_eq!(named(changed, "payments-0")["course"], "added");
    assert_eq!(named(changed, "trimmed-0")["course"], "removed");
    klogscan!(before, after)
        .says("In the 1d after 2026-12-25 05:16:42 UTC")
        .says("trimmed-0 (gone)");
}

#[test]
fn a_look_at_one_partition_does_not_make_the_others_gone() {
    let temporary = tempdir().unwrap();
    let dir = broker(temporary.path(), 1, &["trimmed-0", "sessions-0"]);
    let (before, after) = (bundle(&dir, CAPTURED), temporary.path().join("after"));
    klogscan!("bundle", dir.join("trimmed-0"), "-o", after, "--now", A_DAY_LATER).exits(0);
    assert_eq!(klogscan!(before, after, "--json").json()["growth"][0]["partitions"], json!([]));
}
