//! The logs that the benchmark reads, made by `klogscan write` on first use.

use std::fmt::Write;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::measure::{klogscan, once, scanned};

/// The size of a batch on disk, compressed or not.
pub const BATCH_SIZES: [u64; 3] = [150, 1024, 16 * 1024];
/// The codecs compared.
pub const CODECS: [&str; 3] = ["none", "lz4", "zstd"];

/// A folder of generated logs.
pub struct Data {
    dir: PathBuf,
    total_bytes: u64,
    temporary: Option<TempDir>,
}

/// The path of generated logs. Unless `BENCH_DIR` keeps them, they are removed on drop, so that one
/// input at a time fills the disk and the page cache.
pub struct Logs {
    path: PathBuf,
    to_remove: Option<PathBuf>,
}

impl Deref for Logs {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl Drop for Logs {
    fn drop(&mut self) {
        if let Some(folder) = &self.to_remove {
            fs::remove_dir_all(folder).ok();
        }
    }
}

impl Data {
    /// Uses `BENCH_DIR`, or else a temporary folder.
    pub fn new() -> Self {
        let kept = std::env::var_os("BENCH_DIR").map(PathBuf::from);
        let temporary =
            kept.is_none().then(|| TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let dir = kept.or(temporary.as_ref().map(|dir| dir.path().to_owned())).unwrap();
        fs::create_dir_all(&dir).unwrap();
        let mib: u64 = std::env::var("BENCH_MIB").map_or(1024, |mib| mib.parse().unwrap());
        Self { dir, total_bytes: mib << 20, temporary }
    }

    /// The folder itself.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// A full-sized partition in about this many segments.
    pub fn partition(&self, batch_bytes: u64, codec: &str, segments: u64) -> Logs {
        self.made(batch_bytes, codec, self.total_bytes, segments)
    }

    /// An eighth of that in one segment, for jobs that decode every record.
    pub fn sample(&self, batch_bytes: u64, codec: &str) -> Logs {
        self.made(batch_bytes, codec, self.total_bytes / 8, 1)
    }

    fn made(&self, batch_bytes: u64, codec: &str, total_bytes: u64, segments: u64) -> Logs {
        let out = self.dir.join(format!("{batch_bytes}-{codec}-{total_bytes}-{segments}"));
        if !out.exists() {
            let shape = self.shape(batch_bytes, codec);
            let segment_bytes =
                (total_bytes / segments + 2 * batch_bytes * u64::from(segments == 1)).max(1 << 20);
            once(write(&out, shape, codec, total_bytes).args([
                "--values",
                "text",
                "--set",
                &format!("segment.bytes={segment_bytes}"),
            ]));
        }
        self.logs(out.join("scenario-0"), out)
    }

    /// The folder called `name`, which `make` fills unless an earlier run has.
    pub fn kept(&self, name: &str, make: impl FnOnce(&Path)) -> Logs {
        let out = self.dir.join(name);
        if !out.exists() {
            make(&out);
        }
        self.logs(out.clone(), out)
    }

    fn logs(&self, path: PathBuf, folder: PathBuf) -> Logs {
        Logs { path, to_remove: self.temporary.is_some().then_some(folder) }
    }

    /// The command that writes a full-sized, uncompressed partition with the simplest values.
    pub fn write_plain(&self, out: &Path, batch_bytes: u64) -> Command {
        write(out, plain_shape(batch_bytes), "none", self.total_bytes)
    }

    /// The records in a batch, and the bytes in a value, that come to `batch_bytes` on disk.
    fn shape(&self, batch_bytes: u64, codec: &str) -> (u64, u64) {
        let (mut records, value_bytes) = plain_shape(batch_bytes);
        let trial = self.dir.join("trial");
        for _ in 0..3 {
            once(write(&trial, (records, value_bytes), codec, 1 << 20).args(["--values", "text"]));
            let mean_bytes = scanned(&trial, "batches").partitions[0].batches.unwrap().mean_bytes;
            records = (records as f64 * batch_bytes as f64 / mean_bytes).round().max(1.0) as u64;
            fs::remove_dir_all(&trial).unwrap();
        }
        (records, value_bytes)
    }

    /// A log directory of 1,000 partitions with 100 segments each, every one with index entries.
    pub fn many_segments(&self) -> Logs {
        let flags = "write --log-dir --partitions 1000 --duration 1000s --every 1s --value-bytes 1000 \
                     --set segment.ms=9000";
        self.kept("many-segments", |out| _ = once(klogscan(flags.split(' ')).arg(out)))
    }

    /// A file of Strimzi `KafkaTopic` resources.
    pub fn topic_definitions(&self, topics: u64) -> PathBuf {
        let mut text = String::new();
        for number in 0..topics {
            let head = "---\napiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaTopic\nmetadata:";
            let spec = "spec:\n  partitions: 6\n  replicas: 1\n  config:";
            writeln!(
                text,
                "{head}\n  name: t{number}\n{spec}\n    retention.ms: {}",
                86_400_000 + number
            )
            .unwrap();
        }
        let path = self.dir.join("topics.yaml");
        fs::write(&path, text).unwrap();
        path
    }
}

fn plain_shape(batch_bytes: u64) -> (u64, u64) {
    match batch_bytes {
        ..1024 => (2, 38),
        _ => (batch_bytes / 127, 111),
    }
}

fn write(out: &Path, (records, value_bytes): (u64, u64), codec: &str, total_bytes: u64) -> Command {
    let mut write =
        klogscan(["write", "--duration", "1d", "--every", "1ms", "--compression", codec]);
    for (flag, number) in [
        ("--batch-records", records),
        ("--value-bytes", value_bytes),
        ("--total-bytes", total_bytes),
    ] {
        write.arg(flag).arg(number.to_string());
    }
    write.arg(out);
    write
}

/// The `.log` files of a partition.
pub fn logs_in(partition: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(partition).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "log")).collect()
}
