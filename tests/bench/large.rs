//! Time and memory on inputs of about ten times the usual size.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kafka_protocol::records::{
    Compression, Record, RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use crate::data::Data;
use crate::measure::{baseline_of, klogscan, once};
use crate::{MIB, memory, table};

const CLUSTER_ID: &str = "YmVuY2htYXJrLWNsdXN0ZQ";
const BROKERS: u32 = 100;
const PARTITIONS_OF_TOPIC: u32 = 100;

pub fn run(data: &Data) {
    let columns = ["input", "command", "time", "memory", "limit", "memory / limit", "baseline"];
    table("Large inputs", &columns);

    let dir = data.kept("200000-segments", many_segments);
    let bundle = data.dir().join("out.klogscan");
    for name in [
        "scan",
        "scan --json",
        "check",
        "check --startup",
        "producers",
        "compaction",
        "config",
        "plan --set retention.ms=1h",
        "salvage --dry-run",
        "bundle -o",
    ] {
        let mut command = klogscan(name.split(' '));
        command.args(name.ends_with("-o").then_some(&bundle)).arg(&*dir);
        row("200,000 segments", name, command, 64.0 + 200_000.0 / 1024.0, &bundle);
    }
    drop(dir);

    let dir = data.kept("million-partitions", |dir| {
        broker(&dir.join("node"), 0, 1, &dir.join("topics"));
        write_metadata_log(&dir.join("node/__cluster_metadata-0"), 1_000_000 / PARTITIONS_OF_TOPIC);
    });
    for name in ["scan", "check"] {
        let mut command = klogscan([name]);
        command.arg(dir.join("node/t0-0"));
        row("one of a million partitions", name, command, 64.0, &bundle);
    }

    let dir = data.kept("bundles", bundles);
    for name in ["scan", "scan --json"] {
        let mut command = klogscan(name.split(' '));
        command.args((0..BROKERS).map(|id| bundle_path(&dir, id)));
        row("100 bundles of 4,000 partitions", name, command, 1536.0, &bundle);
    }
}

fn row(input: &str, name: &str, mut command: Command, limit_mib: f64, output: &Path) {
    let run = |command: &mut Command| {
        let usage = once(command.args(["--now", "newest", "--fail-on", "never"]));
        fs::remove_file(output).ok();
        usage
    };
    let baseline = baseline_of(&command).map(|mut baseline| run(&mut baseline));
    let baseline =
        baseline.map_or(String::new(), |it| format!("{:.1} s, {}", it.seconds, memory(it)));
    let usage = run(&mut command);
    println!(
        "| {input} | `{name}` | {:.1} s | {} | {limit_mib:.0} MiB | {:.2} | {baseline} |",
        usage.seconds,
        memory(usage),
        usage.peak_bytes as f64 / MIB / limit_mib
    );
}

/// 2,000 partitions of 100 segments. They are hard links to one, since the files would take 5 GiB.
fn many_segments(dir: &Path) {
    let flags =
        "write --log-dir --duration 1000s --every 1s --value-bytes 1000 --set segment.ms=9000";
    once(klogscan(flags.split(' ')).arg(dir));
    for number in 1..2000 {
        let copy = dir.join(format!("scenario-{number}"));
        fs::create_dir(&copy).unwrap();
        for file in fs::read_dir(dir.join("scenario-0")).unwrap().map(Result::unwrap) {
            fs::hard_link(file.path(), copy.join(file.file_name())).unwrap();
        }
    }
}

/// The bundles of 100 brokers, each with its share of three replicas of 133,400 partitions.
fn bundles(dir: &Path) {
    const TOPICS: u32 = 1334;
    let (node, metadata) = (dir.join("node"), dir.join("metadata"));
    write_metadata_log(&metadata, TOPICS);
    for id in 0..BROKERS {
        broker(&node, id, TOPICS, &dir.join("topics"));
        link(&metadata, &node.join("__cluster_metadata-0"));
        once(klogscan(["bundle", "--now", "newest", "-o"]).arg(bundle_path(dir, id)).arg(&node));
        fs::remove_dir_all(&node).unwrap();
    }
}

fn bundle_path(dir: &Path, id: u32) -> PathBuf {
    dir.join(format!("{id}.klogscan"))
}

/// The log directory of broker `id`. Each replica is a link to its topic's one partition in `store`.
fn broker(dir: &Path, id: u32, topics: u32, store: &Path) {
    fs::create_dir_all(dir).unwrap();
    let identity = format!("version=1\nnode.id={id}\ncluster.id={CLUSTER_ID}\n");
    fs::write(dir.join("meta.properties"), identity).unwrap();
    fs::write(dir.join(".kafka_cleanshutdown"), "").unwrap();
    for topic in 0..topics {
        let original = store.join(topic.to_string());
        if !original.exists() {
            let flags = "write --duration 10s --every 1s --value-bytes 100 --topic-id".split(' ');
            once(klogscan(flags).arg(URL_SAFE_NO_PAD.encode(topic_id(topic))).arg(&original));
        }
        for number in (0..PARTITIONS_OF_TOPIC).filter(|it| replicas(topic, *it).contains(&id)) {
            link(&original.join("scenario-0"), &dir.join(format!("t{topic}-{number}")));
        }
    }
}

fn link(original: &Path, link: &Path) {
    #[cfg(unix)]
    std::os::unix::fs::symlink(original, link).unwrap();
    #[cfg(windows)]
    std::os::windows::fs::symlink_dir(original, link).unwrap();
}

fn topic_id(topic: u32) -> [u8; 16] {
    (u128::from(topic) + (1 << 100)).to_be_bytes()
}

fn replicas(topic: u32, partition: u32) -> [u32; 3] {
    [0, 1, 2].map(|place| (topic + partition + place) % BROKERS)
}

/// A metadata log with one batch for each topic: a `TopicRecord`, a `ConfigRecord` and the
/// `PartitionRecord`s, all of version 0.
fn write_metadata_log(dir: &Path, topics: u32) {
    let text = |text: &str| [&[text.len() as u8 + 1], text.as_bytes()].concat();
    fs::create_dir_all(dir).unwrap();
    let (mut file, mut offsets) = (File::create(dir.join(format!("{:020}.log", 0))).unwrap(), 0..);
    for topic in 0..topics {
        let (name, id) = (text(&format!("t{topic}")), topic_id(topic));
        let setting = [text("retention.ms"), text(&(86_400_000 + topic).to_string())].concat();
        let mut values = vec![
            [&[1, 2, 0], &name[..], &id, &[0]].concat(),
            [&[1, 4, 0, 2], &name[..], &setting, &[0]].concat(),
        ];
        values.extend((0..PARTITIONS_OF_TOPIC).map(|number| {
            let brokers = replicas(topic, number).map(u32::to_be_bytes);
            let list = [&[4], brokers.as_flattened()].concat();
            let number = number.to_be_bytes();
            [&[1, 3, 0], &number[..], &id, &list, &list, &[1, 1], &brokers[0], &[0; 9]].concat()
        }));
        let records = values.into_iter().zip(&mut offsets).map(|(value, at)| record(at, value));
        append_batch(&mut file, records);
    }
}

pub fn append_batch(file: &mut File, records: impl Iterator<Item = Record>) {
    let options = RecordEncodeOptions { version: 2, compression: Compression::None };
    let mut batch = bytes::BytesMut::new();
    RecordBatchEncoder::encode(&mut batch, &records.collect::<Vec<_>>(), &options).unwrap();
    file.write_all(&batch).unwrap();
}

pub fn record(offset: i64, value: Vec<u8>) -> Record {
    Record {
        transactional: false,
        control: false,
        delete_horizon: false,
        partition_leader_epoch: 1,
        producer_id: -1,
        producer_epoch: -1,
        timestamp_type: TimestampType::Creation,
        offset,
        // The encoder starts a new batch wherever sequences and offsets fall out of step.
        sequence: offset as i32,
        timestamp: 1_767_225_600_000,
        key: None,
        value: Some(value.into()),
        headers: Default::default(),
    }
}
