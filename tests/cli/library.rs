//! `klogscan::read`, against what Kafka's own classes and `kafka-dump-log` read.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use klogscan::read::{ErrorKind, Partition, ProducerSnapshot, ReadError, Segment};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{copy_of, edit, recorded, testdata};

const SEGMENT: &str = "00000000000000000049";

fn payload(bytes: Option<&[u8]>) -> Value {
    bytes.map_or(Value::Null, |bytes| match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => json!({"base64": BASE64_STANDARD.encode(bytes)}),
    })
}

#[test]
fn segments_hold_the_batches_and_records_that_kafka_counts() {
    for broker in recorded("expected/segments.jsonl") {
        for expected in broker["partitions"].as_array().unwrap() {
            let dir = testdata(broker["dir"].as_str().unwrap());
            let partition = Partition::open(dir.join(expected["name"].as_str().unwrap())).unwrap();
            let facts = |segment: &Segment| {
                let batches: Vec<_> = segment.batches().map(Result::unwrap).collect();
                let records = batches.iter().flat_map(|it| it.records().map(Result::unwrap));
                json!([segment.base_offset(), batches.len(), records.count()])
            };
            let theirs = expected["segments"].as_array().unwrap().iter();
            assert_eq!(
                partition.segments().iter().map(facts).collect::<Value>(),
                theirs
                    .map(|it| json!([it["base_offset"], it["batches"], it["records"]]))
                    .collect::<Value>(),
                "{partition:?}"
            );
        }
    }
}

#[test]
fn records_are_those_that_kafka_reads() {
    for dir in ["dump/odd-records-0", "broker-2.8/upgraded-0", "broker-2.8/v1-compacted-0"] {
        let name = dir.rsplit('/').next().unwrap();
        let mut expected = recorded(&format!("dump/records/{name}.jsonl")).into_iter();
        for batch in Partition::open(testdata(dir)).unwrap().batches().map(Result::unwrap) {
            for record in
                batch.records().map(Result::unwrap).filter(|_| !batch.header().is_control())
            {
                let theirs = expected.next().unwrap();
                assert_eq!(theirs["offset"], record.offset);
                assert_eq!(theirs["timestamp"].as_i64().unwrap_or(-1), record.timestamp);
                assert_eq!(theirs["key"], payload(record.key));
                assert_eq!(theirs["value"], payload(record.value));
                assert_eq!(
                    theirs["headers"].as_array().map_or(0, Vec::len),
                    record.headers.count()
                );
            }
        }
        assert_eq!(expected.next(), None);
    }
}

#[test]
fn indexes_and_snapshots_are_those_that_kafka_dump_log_prints() {
    let file = |suffix| testdata(&format!("broker-4.4/payments-0/{SEGMENT}.{suffix}"));
    let printed = |suffix| {
        let name = format!("dump/kafka-dump-log/payments-0/{SEGMENT}.{suffix}.txt");
        fs::read_to_string(testdata(&name)).unwrap()
    };
    let segment = Segment::open(file("log")).unwrap();
    let offsets = segment.offset_index().unwrap().into_iter();
    let lines = offsets.map(|it| format!("offset: {} position: {}\n", it.offset, it.position));
    assert_eq!(lines.collect::<String>(), printed("index"));
    let times = segment.time_index().unwrap().into_iter();
    let lines = times.map(|it| format!("timestamp: {} offset: {}\n", it.timestamp, it.offset));
    assert_eq!(lines.collect::<String>(), printed("timeindex"));
    let [aborted] = segment.aborted_transactions().unwrap()[..] else { panic!() };
    let range =
        format!("firstOffset: {} lastOffset: {}", aborted.first_offset, aborted.last_offset);
    assert!(printed("txnindex").contains(&range));
    let producers = ProducerSnapshot::open(file("snapshot")).unwrap().producers().unwrap();
    let open: Vec<_> = producers.iter().map(|it| it.current_txn_first_offset).collect();
    assert_eq!(open, [None, Some(44)]);
}

#[test]
fn a_read_from_any_offset_gives_the_rest_of_the_log() {
    for dir in ["broker-4.4/payments-0", "broker-2.8/v1-compacted-0"] {
        let partition = Partition::open(testdata(dir)).unwrap();
        let ends = |from| -> Vec<i64> {
            partition.batches_from(from).map(|it| it.unwrap().header().last_offset).collect()
        };
        let all = ends(-1);
        for from in (0..all[all.len() - 1] + 9).step_by(7) {
            assert_eq!(ends(from), all[all.partition_point(|end| *end < from)..], "{from}");
        }
    }
}

#[test]
fn errors_have_a_kind_a_file_and_a_position_and_reading_goes_on() {
    let out = tempdir().unwrap();
    let dir = copy_of("broker-4.4/payments-0", out.path());
    let file = |suffix| dir.join(format!("{SEGMENT}.{suffix}"));
    let facts = |error: ReadError| (error.kind(), error.path().to_owned(), error.position());
    let (partition, segment) =
        (Partition::open(&dir).unwrap(), Segment::open(file("log")).unwrap());
    let batches = partition.batches().count();

    // The segment's index has a batch at position 754.
    edit(&file("log"), |bytes| bytes[754 + 65] ^= 1);
    let errors: Vec<_> = partition.batches().filter_map(Result::err).map(facts).collect();
    assert_eq!(errors, [(ErrorKind::Checksum, file("log"), Some(754))]);
    assert_eq!(partition.batches().flatten().count(), batches - 1);

    edit(&file("index"), |bytes| bytes.truncate(19));
    let error = segment.offset_index().unwrap_err();
    assert_eq!(facts(error), (ErrorKind::Truncated, file("index"), Some(16)));

    edit(&file("snapshot"), |bytes| bytes[20] ^= 1);
    let error = ProducerSnapshot::open(file("snapshot")).unwrap().producers().unwrap_err();
    assert_eq!(facts(error), (ErrorKind::Checksum, file("snapshot"), None));

    assert_eq!(Segment::open(file("index")).unwrap_err().kind(), ErrorKind::Unrecognized);
    fs::remove_file(file("log")).unwrap();
    let error = partition.batches().find_map(Result::err).unwrap();
    assert_eq!(klogscan::Error::from(error).io_kind(), Some(std::io::ErrorKind::NotFound));
}
