use std::path::Path;

use super::*;
use crate::format::batch::Batch;
use crate::format::encode::{BatchSpec, Encoder, NewRecord};
use crate::format::index::{Entry, OffsetEntry};
use crate::source::Disk;

const BEGIN: &[u8] = &[1, 23, 0, 0];
const END: &[u8] = &[1, 24, 0, 0];
const ABORT: &[u8] = &[1, 25, 0, 0];

fn text(text: &str) -> Vec<u8> {
    [&[text.len() as u8 + 1], text.as_bytes()].concat()
}

fn topic(name: &str, id: u8) -> Vec<u8> {
    [&[1, 2, 0], &text(name)[..], &[id; 16], &[0]].concat()
}

fn remove(id: u8) -> Vec<u8> {
    [&[1, 9, 0][..], &[id; 16], &[0]].concat()
}

fn config(resource_type: u8, resource: &str, key: &str, value: &str) -> Vec<u8> {
    [vec![1, 4, 0, resource_type], text(resource), text(key), text(value), vec![0]].concat()
}

fn retention(value: &str) -> Vec<u8> {
    config(2, "t", "retention.ms", value)
}

/// A batch for each record, stamped with a thousand times its offset.
fn segment(base_offset: i64, values: &[&[u8]]) -> (String, Vec<u8>) {
    let (mut encoder, mut bytes) = (Encoder::default(), Vec::new());
    for (offset, value) in (base_offset..).zip(values) {
        encoder.begin(&BatchSpec {
            base_offset: offset,
            last_offset: offset,
            ..Default::default()
        });
        encoder.push(&NewRecord {
            offset,
            timestamp: offset * 1000,
            value: Some(value),
            ..Default::default()
        });
        bytes.extend(encoder.finish().bytes);
    }
    (FileKind::Log.name_at(base_offset), bytes)
}

fn replay<'a>(files: impl IntoIterator<Item = &'a (String, Vec<u8>)>) -> ClusterMetadata {
    let mut replay = Replay::default();
    for (name, bytes) in files {
        replay.add(name, &bytes[..], bytes.len() as u64);
    }
    replay.finish()
}

fn recorded_dir(broker: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(broker).join("__cluster_metadata-0")
}

fn recorded_files(broker: &str) -> Vec<(String, Vec<u8>)> {
    let dir = recorded_dir(broker);
    let read = |file: FileEntry| (file.name.clone(), std::fs::read(dir.join(file.name)).unwrap());
    let mut files: Vec<_> = PartitionFiles::at(&Disk::default(), &dir)
        .list()
        .unwrap()
        .files
        .into_iter()
        .map(read)
        .collect();
    files.sort();
    files
}

fn overrides(model: &ClusterMetadata, topic: &str) -> Vec<String> {
    let configs = model.topics[topic].configs.iter();
    configs.map(|(key, setting)| format!("{key}={}", setting.value)).collect()
}

#[test]
fn agrees_with_what_the_brokers_reported() {
    for (broker, new_id) in
        [("broker-4.4", "pkRUu6OCR8q3P1eErmNYaQ"), ("killed-4.4", "AKIq8Vx0ToSZ1GbJ55H7VQ")]
    {
        let model =
            read(&PartitionFiles::at(&Disk::default(), recorded_dir(broker)), Selection::default());
        assert_eq!(model.unreadable, None);
        assert_eq!(model.release().unwrap().to_string(), "4.4");
        assert_eq!(model.cluster_configs["log.retention.ms"].value, "432000000");
        assert_eq!(model.broker_configs[&1]["log.segment.bytes"].value, "134217728");

        assert_eq!(overrides(&model, "recreated"), ["retention.bytes=52428800"]);
        assert_eq!(
            (&*model.topics["recreated"].id, model.topics["recreated"].partitions.len()),
            (new_id, 1)
        );
        assert_eq!(overrides(&model, "late-change"), ["retention.ms=777600000"]);
        assert!(model.topics["late-change"].removed_configs.contains_key("segment.ms"));
        assert_eq!(model.topics["eu-west.orders.v2-1"].partitions[&2].replicas, [1]);
    }
}

#[test]
fn a_stream_gives_the_same_in_any_order() {
    let json = |model| serde_json::to_value(model).unwrap();
    let expected = json(read(
        &PartitionFiles::at(&Disk::default(), recorded_dir("killed-4.4")),
        Selection::default(),
    ));
    let (mut files, mut random) = (recorded_files("killed-4.4"), fastrand::Rng::with_seed(1));
    for _ in 0..5 {
        random.shuffle(&mut files);
        assert_eq!(json(replay(&files)), expected);
    }
}

#[test]
fn a_snapshot_gives_only_a_bound_on_the_time() {
    let model = replay(&recorded_files("killed-4.4"));
    let old = &model.topics["roll-by-time"].configs["segment.ms"];
    assert!(!old.since_is_exact && old.since_ms.is_some() && old.since_ms == model.history_from_ms);
    assert!(model.topics["late-change"].configs["retention.ms"].since_is_exact);
}

#[test]
fn an_older_snapshot_stands_in_for_a_damaged_one() {
    let mut files = recorded_files("killed-4.4");
    let mut cut_short = |stem: &str| {
        files.iter_mut().find(|(name, _)| name.ends_with(stem)).unwrap().1.truncate(4000);
        replay(&files)
    };
    let model = cut_short("259-0000000001.checkpoint");
    assert_eq!(model.unreadable, None);
    assert_eq!(
        overrides(&model, "roll-by-time"),
        ["retention.ms=2592000000", "segment.ms=3600000"]
    );

    let why = cut_short("175-0000000001.checkpoint").unreadable.unwrap();
    assert!(why.contains("259-0000000001.checkpoint cannot be read"), "{why}");
}

#[test]
fn gaps_and_damage_make_the_settings_unknown() {
    let first = segment(0, &[&topic("t", 1), &retention("1"), &retention("2")]);
    let why = replay([&first, &segment(5, &[])]).unreadable;
    assert_eq!(why.unwrap(), "its records at offsets 3 to 4 are missing");
    assert!(replay([&segment(0, &[])]).unreadable.is_some());

    let mut damaged = first.clone();
    *damaged.1.last_mut().unwrap() ^= 1;
    assert!(replay([&damaged]).unreadable.unwrap().contains("at offset 2"));

    let newer = segment(0, &[&topic("t", 1), &[1, 4, 9, 0]]);
    assert!(replay([&newer]).unreadable.unwrap().contains("unknown version 9 of ConfigRecord"));
}

#[test]
fn a_torn_tail_and_unknown_types_do_not() {
    let mut log = segment(0, &[&topic("t", 1), &[1, 99, 0, 7], &retention("1"), &retention("2")]);
    log.1.truncate(log.1.len() - 5);
    let model = replay([&log]);
    assert_eq!(
        (overrides(&model, "t"), model.unreadable),
        (vec!["retention.ms=1".to_owned()], None)
    );
}

#[test]
fn only_finished_transactions_count_wherever_the_segments_end() {
    let (one, two, three) = (retention("1"), retention("2"), retention("3"));
    let records =
        [&topic("t", 1), BEGIN, &one, END, BEGIN, &two, &topic("u", 2), ABORT, BEGIN, &three];
    for second in 0..records.len() {
        for third in second..records.len() {
            let ends = [(third, records.len()), (0, second), (second, third)];
            let model = replay(&ends.map(|(from, to)| segment(from as i64, &records[from..to])));
            assert_eq!(overrides(&model, "t"), ["retention.ms=1"], "cut at {second} and {third}");
            assert_eq!(model.topics["t"].configs["retention.ms"].since_ms, Some(2000));
            assert_eq!((model.topics.len(), model.unreadable), (1, None));
        }
    }
}

#[test]
fn a_topic_created_again_starts_afresh() {
    let model =
        replay([&segment(0, &[&topic("t", 9), &retention("1"), &remove(9), &topic("t", 1)])]);
    assert_eq!(model.topics["t"].id, "AQEBAQEBAQEBAQEBAQEBAQ");
    assert_eq!((model.topics["t"].configs.len(), model.topics["t"].created_ms), (0, Some(3000)));
}

/// The topic was created with `retention.ms`, deleted, and created again with `segment.ms`.
#[test]
fn kafka_3_3_writes_settings_before_their_topic() {
    let model = read(
        &PartitionFiles::at(&Disk::default(), recorded_dir("dump/broker-3.3")),
        Selection::default(),
    );
    assert_eq!(overrides(&model, "a"), ["segment.ms=7654321"]);
    assert_eq!(model.topics["a"].partitions.len(), 2);
    assert_eq!(model.release().unwrap().to_string(), "3.3");
}

#[test]
fn keeps_no_setting_that_is_not_the_logs() {
    let password = config(4, "1", "listener.name.ssl.ssl.key.password", "hunter2");
    let plug_in = config(4, "", "log.shipper.pin", "hunter2");
    let model = replay([&segment(0, &[&password, &plug_in, &config(4, "1", "log.roll.ms", "5")])]);
    assert!(!serde_json::to_string(&model).unwrap().contains("hunter2"));
    assert_eq!(model.broker_configs[&1]["log.roll.ms"].value, "5");
}

/// A snapshot without its header, which the replay can do without.
fn snapshot(end_offset: i64, values: &[&[u8]]) -> (String, Vec<u8>) {
    let (mut encoder, offset) = (Encoder::default(), values.len() as i64);
    let spec =
        BatchSpec { base_offset: offset, last_offset: offset, control: true, ..Default::default() };
    encoder.begin(&spec);
    encoder.push(&NewRecord {
        offset,
        key: Some(&[0, 0, 0, 4]),
        value: Some(&[0, 0, 0]),
        ..Default::default()
    });
    let bytes = [&segment(0, values).1, encoder.finish().bytes].concat();
    (format!("{end_offset:020}-0000000001.checkpoint"), bytes)
}

#[test]
fn partition_changes_alter_only_their_own_fields() {
    let brokers = |ids: &[u8]| -> Vec<u8> {
        [ids.len() as u8 + 1].into_iter().chain(ids.iter().flat_map(|id| [0, 0, 0, *id])).collect()
    };
    let head = |kind: u8| [&[1, kind, 0][..], &[0; 4], &[1; 16]].concat();
    let created =
        [head(3), brokers(&[1, 2]), brokers(&[1, 2]), vec![1, 1, 0, 0, 0, 1], vec![0; 9]].concat();
    let shrunk = [head(5), vec![1, 0, 5], brokers(&[2])].concat();
    let elected = [head(5), vec![1, 1, 4, 0, 0, 0, 2]].concat();
    let base = snapshot(7, &[&topic("t", 1), &created]);
    let partition = |log: &[&[u8]]| {
        let model = replay([&base, &segment(7, log)]);
        assert_eq!(model.unreadable, None);
        model.topics["t"]
            .partitions
            .get(&0)
            .map(|now| (now.replicas.clone(), now.isr.clone(), now.leader))
    };
    assert_eq!(partition(&[&shrunk]), Some((vec![1, 2], vec![2], 1)));
    assert_eq!(partition(&[&shrunk, &elected]), Some((vec![1, 2], vec![2], 2)));
    assert_eq!(partition(&[&[1, 5, 9, 0]]), None);
}

#[test]
fn a_long_log_is_read_only_near_the_snapshot() {
    let (created, early, late) = (topic("t", 1), retention("1"), config(2, "t", "segment.ms", "2"));
    let filler = [&[1, 99, 0][..], &[7; 256 << 10]].concat();
    let mut records = vec![&filler[..]; 160];
    (records[0], records[1], records[159]) = (&created, &early, &late);
    let (name, log) = segment(0, &records);
    let (mut index, mut position) = (Vec::new(), 0);
    while let Some(batch) = Batch::parse(&log[position..], position as u64) {
        let entry = OffsetEntry { offset: batch.header.last_offset, position: batch.position };
        if position > 0 {
            entry.encode(0, &mut index);
        }
        position += batch.bytes.len();
    }
    let (dir, disk, log_bytes) = (tempfile::tempdir().unwrap(), Disk::default(), log.len() as u64);
    let index = (FileKind::OffsetIndex.name_at(0), index);
    for (name, bytes) in [(name, log), index, snapshot(158, &[&created, &early])] {
        std::fs::write(dir.path().join(name), bytes).unwrap();
    }
    let model = read(&PartitionFiles::at(&disk, dir.path()), Selection::default());
    assert_eq!(overrides(&model, "t"), ["retention.ms=1", "segment.ms=2"]);
    assert_eq!(model.unreadable, None);
    assert!(disk.bytes_read() < log_bytes / 2, "{}", disk.bytes_read());
}
