//! Files that change while klogscan reads them. Each test holds whatever the timing turns out to be.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use rustix::fs::{FlockOperation, fcntl_lock};
use tempfile::tempdir;

use crate::support::{Run, run, testdata};

/// Writes a running broker's directory with `cmp-0`, and a larger `aaa-0` that is read before it.
fn broker(root: &Path) -> PathBuf {
    let (data, other) = (root.join("data"), root.join("other"));
    let write = |flags: &str, out: &Path| {
        let words = ["write", out.to_str().unwrap()].into_iter().chain(flags.split(' '));
        run(&words.collect::<Vec<_>>(), &[]).exits(0);
    };
    write(
        "--topic cmp --running --duration 3m --every 1s --value-bytes 500 --key-bytes 4 \
         --set cleanup.policy=compact,segment.ms=1m",
        &data,
    );
    write("--topic aaa --duration 2m --every 1s --value-bytes 3000", &other);
    fs::rename(other.join("aaa-0"), data.join("aaa-0")).unwrap();
    data
}

fn segments(partition: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(partition).unwrap().map(|entry| entry.unwrap().path());
    let mut logs: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "log")).collect();
    logs.sort();
    logs
}

/// Merges the first two segments into one without its first batch, in the steps of Kafka's
/// `LocalLog.replaceSegments`.
fn clean(partition: &Path) {
    let logs = segments(partition);
    let merged = [fs::read(&logs[0]).unwrap(), fs::read(&logs[1]).unwrap()].concat();
    let first_batch = 12 + u32::from_be_bytes(merged[8..12].try_into().unwrap()) as usize;
    let files = [("index", &[][..]), ("timeindex", &[]), ("log", &merged[first_batch..])];
    let staged = |kind, stage| logs[0].with_extension(format!("{kind}.{stage}"));
    for (kind, bytes) in files {
        fs::write(staged(kind, "cleaned"), bytes).unwrap();
        fs::rename(staged(kind, "cleaned"), staged(kind, "swap")).unwrap();
    }
    for (log, (kind, _)) in logs[..2].iter().flat_map(|log| files.map(|file| (log, file))) {
        fs::remove_file(log.with_extension(kind)).unwrap();
    }
    for (kind, _) in files {
        fs::rename(staged(kind, "swap"), logs[0].with_extension(kind)).unwrap();
    }
}

#[track_caller]
fn assert_no_damage(command: &str, finished: Run) {
    let report = finished.json();
    let errors =
        report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    assert_eq!(errors.collect::<Vec<_>>(), [&serde_json::Value::Null; 0], "{command}");
    finished.exits(0);
}

#[test]
fn a_cleaners_swap_is_no_damage_even_if_the_brokers_lock_is_not_visible() {
    let commands = ["scan", "check", "producers", "compaction", "salvage --dry-run"];
    let beside_cleaner = |command: &str, is_locked: bool| {
        let root = tempdir().unwrap();
        let data = broker(root.path());
        let lock = File::create(data.join(".lock")).unwrap();
        if is_locked {
            fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive).unwrap();
        }
        let flags = "--threads 1 --read-limit 1MiB/s --json --set cleanup.policy=compact";
        let words = command.split(' ').chain(flags.split(' ')).chain(data.to_str());
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(200));
                clean(&data.join("cmp-0"));
            });
            assert_no_damage(command, run(&words.collect::<Vec<_>>(), &[]));
        });
    };
    thread::scope(|scope| {
        for command in commands {
            scope.spawn(move || [true, false].map(|locked| beside_cleaner(command, locked)));
        }
    });
}

#[test]
fn a_large_index_that_is_truncated_during_a_check_does_not_kill_it() {
    let root = tempdir().unwrap();
    let data = root.path().join("data");
    let flags =
        "--log-dir --duration 150s --every 1ms --value-bytes 1 --set index.interval.bytes=1";
    let words = ["write", data.to_str().unwrap()].into_iter().chain(flags.split(' '));
    run(&words.collect::<Vec<_>>(), &[]).exits(0);
    let index = segments(&data.join("scenario-0"))[0].with_extension("index");
    let entries = fs::read(&index).unwrap();
    assert!(entries.len() > 1 << 20);
    thread::scope(|scope| {
        let checks = scope.spawn(|| [(); 3].map(|()| klogscan!("check", data).status));
        while !checks.is_finished() {
            fs::write(&index, &entries).unwrap();
            thread::sleep(Duration::from_millis(20));
        }
        assert!(checks.join().unwrap().iter().all(|status| *status < 2));
    });
}

#[test]
fn results_do_not_depend_on_the_concurrency() {
    for command in ["scan", "check", "producers"] {
        let report = |flag: &str, value: &str| {
            let data = testdata("broker-4.4");
            let mut report =
                klogscan!(command, data, "--now", "newest", "--json", flag, value).json();
            // The free space of the volume changes from run to run.
            report["log_dirs"].take();
            report
        };
        let alone = report("--threads", "1");
        assert_eq!(alone, report("--threads", "16"), "{command}");
        assert_eq!(alone, report("--request-limit", "100000/s"), "{command}");
    }
}
