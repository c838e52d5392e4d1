//! Runs klogscan beside `cat`, `du`, `cp`, `kafka-dump-log` and the `kafka-protocol` crate, and
//! prints the ratios as Markdown.
//!
//! ```text
//! cargo bench --bench speed -- [SECTION...]
//! ```
//!
//! [`SECTIONS`] lists the sections; without any, all run. `BENCH_DIR` keeps the generated data for
//! the next run, and `BENCH_MIB` changes its size from 1024. `BENCH_BASELINE` names another klogscan
//! binary to compare with. The `kafka` section needs Java, and Kafka's jars in `KAFKA_CLASSPATH`.
//! `tests/bench/run` provides the baseline and the jars.

mod cold;
mod data;
mod growth;
mod large;
mod measure;
mod search;

use std::fs;
use std::iter;
use std::path::Path;
use std::process::Command;

use data::{BATCH_SIZES, CODECS, Data, logs_in};
use kafka_protocol::records::RecordBatchDecoder;
use measure::{
    Usage, baseline_of, best, best_by, command, compare, klogscan, once, piped, scan, scanned,
};

const MIB: f64 = (1 << 20) as f64;

type Section = (&'static str, fn(&Data));
const SECTIONS: &[Section] = &[
    ("cold", cold::run),
    ("batches", batches),
    ("records", records),
    ("edges", edges),
    ("search", search::run),
    ("kafka", kafka),
    ("others", others),
    ("large", large::run),
    ("growth", growth::run),
];

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    // The rival decoder runs as a child too, so that both sides pay for a process and its reads.
    if let [verb, file] = &args[..]
        && verb == "decode"
    {
        return decode_with_kafka_protocol(Path::new(file));
    }
    let data = Data::new();
    for (name, run) in SECTIONS {
        if args.is_empty() || args.iter().any(|arg| arg == name) {
            run(&data);
        }
    }
    let ratios = measure::AGAINST_BASELINE.lock().unwrap();
    if !ratios.is_empty() {
        table("Against the baseline", &["command", "time / baseline"]);
        ratios.iter().for_each(|(name, ratio)| println!("| `{name}` | {ratio:.2} |"));
    }
}

fn table(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

fn cat(partition: &Path) -> Command {
    command("cat", logs_in(partition))
}

fn memory(usage: Usage) -> String {
    format!("{:.0} MiB", usage.peak_bytes as f64 / MIB)
}

fn batches(data: &Data) {
    let columns = [
        "batch",
        "codec",
        "segments",
        "cat",
        "scan / cat",
        "one thread / cat",
        "check / scan",
        "memory, 64 threads",
    ];
    table("`scan --depth batches` and `check`, against `cat`", &columns);
    for batch_bytes in BATCH_SIZES {
        let layouts = CODECS.map(|codec| (codec, 1)).into_iter().chain([("none", 128)]);
        for (codec, segments) in layouts {
            let partition = data.partition(batch_bytes, codec, segments);
            let on_threads = |threads: &str| {
                let mut scan = scan(&partition, "batches");
                scan.args(["--threads", threads]);
                scan
            };
            let mut check = klogscan(["check", "--json"]);
            check.arg(&*partition);
            let [cat, all, one, check] =
                best([cat(&partition), scan(&partition, "batches"), on_threads("1"), check]);
            println!(
                "| {batch_bytes} B | {codec} | {segments} | {:.0} ms | {:.2} | {:.2} | {:.2} | {} \
                 |",
                cat.seconds * 1000.0,
                all.seconds / cat.seconds,
                one.seconds / cat.seconds,
                check.seconds / all.seconds,
                memory(once(&mut on_threads("64")))
            );
        }
    }
}

fn record_count(partition: &Path) -> f64 {
    scanned(partition, "batches").partitions[0].batches.unwrap().records
}

fn decode_with_kafka_protocol(file: &Path) {
    let mut bytes = bytes::Bytes::from(fs::read(file).unwrap());
    let mut records = 0;
    while !bytes.is_empty() {
        records += RecordBatchDecoder::decode(&mut bytes).unwrap().records.len();
    }
    println!("{records}");
}

fn records(data: &Data) {
    let columns = ["batch", "codec", "million records a second", "times kafka-protocol", "memory"];
    table("`scan --depth records` on one thread, against the `kafka-protocol` crate", &columns);
    for (batch_bytes, codec) in
        BATCH_SIZES.into_iter().flat_map(|bytes| CODECS.map(|codec| (bytes, codec)))
    {
        let partition = data.sample(batch_bytes, codec);
        let mut ours = scan(&partition, "records");
        ours.args(["--threads", "1"]);
        let mut theirs = command(std::env::current_exe().unwrap(), ["decode"]);
        theirs.args(logs_in(&partition));
        let [ours, theirs] = best([ours, theirs]);
        let rate = record_count(&partition) / ours.seconds / 1e6;
        println!(
            "| {batch_bytes} B | {codec} | {rate:.1} | {:.1} | {} |",
            theirs.seconds / ours.seconds,
            memory(ours)
        );
    }
}

fn edges(data: &Data) {
    table("`scan --depth edges`", &["input", "read per segment", "time / du", "memory"]);
    let large = BATCH_SIZES.into_iter().map(|bytes| {
        (format!("128 segments, {bytes} B batches"), data.partition(bytes, "none", 128))
    });
    let many = iter::once_with(|| ("100,000 segments".to_owned(), data.many_segments()));
    for (name, path) in large.chain(many) {
        let report = scanned(&path, "edges");
        let segments: f64 = report.log_dirs.iter().map(|dir| dir.segments).sum();
        let [du, ours] =
            best([command("du", ["-s".as_ref(), path.as_os_str()]), scan(&path, "edges")]);
        let read_kib = report.bytes_read / segments / 1024.0;
        println!(
            "| {name} | {read_kib:.0} KiB | {:.1} | {} |",
            ours.seconds / du.seconds,
            memory(ours)
        );
    }
}

fn kafka(data: &Data) {
    let Ok(classpath) = std::env::var("KAFKA_CLASSPATH") else {
        return println!(
            "\nThe comparison with kafka-dump-log needs KAFKA_CLASSPATH: see tests/bench/run."
        );
    };
    let dump_log = |partition: &Path, flags: &[&str]| {
        let mut java = command(
            "java",
            ["-Xmx1g", "-cp", &classpath, "org.apache.kafka.tools.DumpLogSegments"],
        );
        java.args(flags).arg("--files").args(logs_in(partition));
        java
    };
    table(
        "Against `kafka-dump-log`: how many times faster, and that tool's time",
        &["klogscan", "batch", "into a pipe", "into `/dev/null`", "memory"],
    );
    let row = |name: &str, batch: String, mut theirs: Command, mut ours: Command| {
        let cells = [piped, once].map(|run| {
            let (theirs, [ours]) = (run(&mut theirs), best_by(run, [&mut ours]));
            format!("{:.0} ({:.1} s)", theirs.seconds / ours.seconds, theirs.seconds)
        });
        println!("| {name} | {batch} | {} | {} |", cells.join(" | "), memory(once(&mut ours)));
    };
    for bytes in BATCH_SIZES {
        let partition = data.partition(bytes, "none", 1);
        row(
            "`scan`, for `--files`",
            format!("{bytes} B"),
            dump_log(&partition, &[]),
            scan(&partition, "batches"),
        );
    }
    for bytes in BATCH_SIZES {
        let partition = data.sample(bytes, "lz4");
        let dump = klogscan(["dump".as_ref(), "--json".as_ref(), partition.as_os_str()]);
        row(
            "`dump --json`, for `--print-data-log`",
            format!("{bytes} B, lz4"),
            dump_log(&partition, &["--print-data-log"]),
            dump,
        );
    }
}

fn others(data: &Data) {
    table("The writer, the simulator and the planner", &["job", "result", "memory"]);
    let out = data.dir().join("out");
    let least = |make: &dyn Fn() -> Command| {
        let runs = (0..3).map(|_| {
            fs::remove_dir_all(&out).ok();
            once(&mut make())
        });
        runs.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap()
    };
    for bytes in BATCH_SIZES {
        let source = data.partition(bytes, "none", 1);
        let copy = least(&|| {
            command(
                "cp",
                ["-r".as_ref(), "--reflink=never".as_ref(), source.as_os_str(), out.as_os_str()],
            )
        });
        let plain = || data.write_plain(&out, bytes);
        let write = least(&plain);
        if baseline_of(&plain()).is_some() {
            compare(&plain(), write, least(&|| baseline_of(&plain()).unwrap()));
        }
        println!(
            "| `write`, {bytes} B batches | {:.2} times `cp` | {} |",
            write.seconds / copy.seconds,
            memory(write)
        );
    }
    fs::remove_dir_all(&out).ok();

    const BATCHES: f64 = 86_400_000.0;
    let [simulate] = best([klogscan([
        "simulate",
        "--json",
        "--duration",
        "1d",
        "--every",
        "1ms",
        "--value-bytes",
        "100",
    ])]);
    println!(
        "| `simulate` | {:.0} million batches a second | {} |",
        BATCHES / simulate.seconds / 1e6,
        memory(simulate)
    );

    let mut plan = klogscan(["plan", "--json", "--rate", "1MiB/s", "--config"]);
    plan.arg(data.topic_definitions(10_000));
    let [plan] = best([plan]);
    println!("| `plan`, 10,000 topics | {:.2} s | {} |", plan.seconds, memory(plan));
}
