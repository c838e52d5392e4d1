//! The library's builder, as another crate's tests would use it.

use std::fs;

use klogscan::fixture::{LogDir, Partition, Record};
use serde_json::json;

#[test]
fn given_records_read_back_and_roll_by_the_settings() {
    let out = tempfile::tempdir().unwrap();
    let path = Partition::new("orders", 2)
        .config("segment.ms", "1h")
        .config("compression.type", "snappy")
        .batch([Record::new(0).key("a").value([0xff]), Record::new(5).key("a").header("h", "1")])
        .batch([])
        .batch([Record::new(3_600_006).value("late")])
        .write(&out)
        .unwrap();

    assert_eq!(path, out.path().join("orders-2"));
    assert!(path.join("00000000000000000002.log").exists());
    let lines = klogscan!("dump", "--json", path).exits(0).lines();
    let values: Vec<_> = lines.iter().map(|line| line["value"].clone()).collect();
    assert_eq!(values, [json!({"base64": "/w=="}), json!(null), json!("late")]);
    assert_eq!(lines[1]["headers"], json!([{"key": "h", "value": "1"}]));
    assert_eq!(lines[1]["batch"]["codec"], "snappy");
}

#[test]
fn a_log_directory_lists_its_partitions_in_its_checkpoints() {
    let out = tempfile::tempdir().unwrap();
    let busy = Partition::new("busy", 0)
        .scenario("{duration: 9s, traffic: [{every: 1s, value_bytes: 1}]}");
    LogDir::new().partition(busy).partition(Partition::new("idle", 1)).write(&out).unwrap();
    let watermarks = fs::read_to_string(out.path().join("replication-offset-checkpoint")).unwrap();
    assert_eq!(watermarks, "0\n2\nbusy 0 9\nidle 1 0\n");
    assert!(out.path().join(".kafka_cleanshutdown").exists());
}

#[test]
fn mistakes_are_errors_that_leave_nothing() {
    let out = tempfile::tempdir().unwrap();
    let plain = || Partition::new("t", 0);
    let cases = [
        (Partition::new("../t", 0), "not a name that Kafka accepts"),
        (Partition::new("t", u32::MAX), "must be at most"),
        (plain().topic_id("short"), "is not a topic id"),
        (plain().config("segment.bytes", "1"), "Kafka refuses segment.bytes=1"),
        (plain().fault("gremlins"), "cannot be `gremlins`"),
        (plain(), "would be written twice"),
    ];
    for (partition, complaint) in cases {
        let error = LogDir::new().partition(plain()).partition(partition).write(&out).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
        assert_eq!(fs::read_dir(&out).unwrap().count(), 0);
    }
}
