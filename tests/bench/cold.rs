//! Commands on a volume whose reads take 2 ms each, with nothing in the page cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::data::Data;
use crate::measure::{Usage, baseline_of, command, klogscan, once};
use crate::{memory, table};

const SLOW_DISK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/slow-disk");
const READ_MICROS: &str = "2000";
/// A cold run takes seconds, so there are fewer rounds than elsewhere.
const ROUNDS: usize = 3;
/// The partitions of each layout, and the segments of each partition.
const LAYOUTS: [(u64, u64); 2] = [(250, 9), (1, 2250)];

/// The mounted volume. It is removed on drop.
struct Volume(PathBuf);

impl Volume {
    fn control(&self, verb: &str, arguments: &[&str]) -> Option<String> {
        let output = command(SLOW_DISK, [verb]).arg(&self.0).args(arguments).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Runs a command with nothing cached, and counts the device's read requests.
    fn cold(&self, command: &mut Command) -> (Usage, u64) {
        let requests = || -> u64 {
            self.control("reads", &[]).unwrap().split(' ').next().unwrap().parse().unwrap()
        };
        self.control("cold", &[READ_MICROS]).unwrap();
        let before = requests();
        (once(command), requests() - before)
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        self.control("remove", &[]);
    }
}

pub fn run(data: &Data) {
    let volume = Volume(data.dir().join("slow-disk"));
    if volume.control("make", &["3G"]).is_none() {
        return println!("\nThe cold figures need root, gcc, libfuse3-dev, fuse3 and pkg-config.");
    }
    let columns =
        ["partitions", "command", "time", "requests", "against", "ratio", "baseline", "memory"];
    table("On a cold volume with 2 ms reads: 2,250 segments", &columns);
    for (partitions, segments) in LAYOUTS {
        let dir = volume.0.join("mnt").join(partitions.to_string());
        volume.control("cold", &["0"]).unwrap();
        write(&dir, partitions, segments);
        let du = || command("du", ["-s".as_ref(), dir.as_os_str()]);
        let cats = || {
            let line = r#"find "$0" -type f -print0 | xargs -0 -P32 -n64 cat"#;
            command("sh", ["-c".as_ref(), line.as_ref(), dir.as_os_str()])
        };
        let rows: [(&str, &str, Command); 3] = [
            ("scan", "`du -s`", du()),
            ("check --startup", "`du -s`", du()),
            ("check", "32 `cat`s", cats()),
        ];
        for (name, rival_name, mut rival) in rows {
            let mut ours = klogscan(name.split(' '));
            ours.arg(&dir);
            let runs: Vec<_> =
                (0..ROUNDS).map(|_| (volume.cold(&mut rival).0, volume.cold(&mut ours))).collect();
            let by_time = |a: &Usage, b: &Usage| a.seconds.total_cmp(&b.seconds);
            let rival = runs.iter().map(|run| run.0).min_by(by_time).unwrap();
            let (usage, requests) =
                runs.iter().map(|run| run.1).min_by(|a, b| by_time(&a.0, &b.0)).unwrap();
            let baseline = baseline_of(&ours).map_or(String::new(), |mut baseline| {
                format!("{:.1}", volume.cold(&mut baseline).0.seconds / rival.seconds)
            });
            println!(
                "| {partitions} | `{name}` | {:.2} s | {requests} | {rival_name}, {:.2} s | {:.2} \
                 | {baseline} | {} |",
                usage.seconds,
                rival.seconds,
                usage.seconds / rival.seconds,
                memory(usage)
            );
        }
    }
}

/// A cleanly stopped broker's directory, with segments of 400 batches of 1 KiB.
fn write(dir: &Path, partitions: u64, segments: u64) {
    let flags = format!(
        "write --log-dir --partitions {partitions} --duration {}s --every 1s --value-bytes 950 \
         --set segment.ms=399000,retention.ms=-1",
        400 * segments
    );
    once(klogscan(flags.split(' ')).arg(dir));
    let names = fs::read_dir(dir.join("scenario-0")).unwrap().map(|it| it.unwrap().file_name());
    let logs = names.filter(|name| name.to_string_lossy().ends_with(".log"));
    assert_eq!(logs.count() as u64, segments);
}
