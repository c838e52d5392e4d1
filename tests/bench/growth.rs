//! How time and memory grow with the number of commits, keys and producer ids.

use std::fs::{self, File};
use std::path::Path;

use kafka_protocol::records::Record;

use crate::data::Data;
use crate::large::{append_batch, record};
use crate::measure::{klogscan, once};
use crate::{memory, table};

type Maker = fn(&Path, u64);

pub fn run(data: &Data) {
    let columns =
        ["command", "input", "time", "memory", "ten times as much", "time ratio", "memory"];
    table("Growth with the input", &columns);
    let jobs: [(&str, &str, u64, Maker); 3] = [
        ("groups", "live keys, committed 10 times each", 100_000, commits),
        ("compaction --set cleanup.policy=compact", "keys", 3_000_000, keys),
        ("producers", "producer ids", 300_000, producers),
    ];
    for (name, noun, size, make) in jobs {
        let verb = name.split(' ').next().unwrap();
        let [small, large] = [size, 10 * size].map(|size| {
            let dir = data.kept(&format!("{verb}-{size}"), |dir| make(dir, size));
            once(klogscan(name.split(' ')).args(["--now", "newest"]).arg(&*dir))
        });
        println!(
            "| `{verb}` | {size} {noun} | {:.2} s | {} | {:.1} s | {:.1} | {} |",
            small.seconds,
            memory(small),
            large.seconds,
            large.seconds / small.seconds,
            memory(large)
        );
    }

    table("A forecast from recorded traffic", &["partitions", "time", "memory"]);
    let dir = data.kept("4000-partitions", |dir| {
        write(dir, "--partitions 4000 --duration 9d --every 1h --value-bytes 300 --set segment.ms=2d,retention.ms=-1");
    });
    let plan = once(
        klogscan("plan --now newest --set retention.ms=14d --disk 1TiB".split(' ')).arg(&*dir),
    );
    println!("| 4,000, with 9 days of writes | {:.1} s | {} |", plan.seconds, memory(plan));
}

fn write(dir: &Path, flags: &str) {
    once(klogscan(["write", "--log-dir"]).args(flags.split(' ')).arg(dir));
}

fn keys(dir: &Path, keys: u64) {
    let stream =
        format!("{{every: 1ms, records: 100, value_bytes: 8, key_bytes: 9, keys: {keys}}}");
    scenario(
        dir,
        &format!(
            "{{duration_ms: {}, config: {{segment.bytes: 16MiB}}, traffic: [{stream}]}}",
            keys / 100
        ),
    );
}

fn producers(dir: &Path, ids: u64) {
    scenario(
        dir,
        &format!(
            "{{duration_ms: {ids}, traffic: [{{every: 1ms, value_bytes: 8, producers: {ids}}}]}}"
        ),
    );
}

fn scenario(dir: &Path, text: &str) {
    let file = dir.with_extension("yaml");
    fs::write(&file, text).unwrap();
    once(klogscan(["write", "--log-dir"]).arg(&file).arg(dir));
}

/// One partition of `__consumer_offsets`, with keys of version 1 and values of version 3.
fn commits(dir: &Path, keys: u64) {
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let commit = |offset: u64| {
        let (group, partition) = (offset % keys / 100, (offset % 100) as u32);
        let key =
            [&[0, 1], &*text(&format!("group-{group}")), &text("orders"), &partition.to_be_bytes()]
                .concat();
        let value =
            [&[0, 3], &offset.to_be_bytes()[..], &[0; 6], &1_767_225_600_000u64.to_be_bytes()]
                .concat();
        Record { key: Some(key.into()), ..record(offset as i64, value) }
    };
    let partition = dir.join("__consumer_offsets-0");
    fs::create_dir_all(&partition).unwrap();
    let mut file = File::create(partition.join(format!("{:020}.log", 0))).unwrap();
    for first in (0..10 * keys).step_by(100) {
        append_batch(&mut file, (first..first + 100).map(commit));
    }
}
