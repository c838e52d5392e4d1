//! Searching records and reading a broker's log, against ripgrep.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use crate::data::{BATCH_SIZES, Data, logs_in};
use crate::measure::{best, command, klogscan, scan};
use crate::{memory, table};

/// No record has this text, so every byte is searched.
const ABSENT: &str = "order-4711";

/// ripgrep exits with 1 if nothing matches.
fn ripgrep(pattern: &str, files: impl IntoIterator<Item: AsRef<Path>>) -> std::process::Command {
    let mut rg = command("sh", ["-c", r#"rg -acF "$@"; [ $? -le 1 ]"#, "sh", pattern]);
    rg.args(files.into_iter().map(|file| file.as_ref().to_owned()));
    rg
}

pub fn run(data: &Data) {
    table(
        "Searching, against `rg -acF`",
        &["batch", "rg", "`--grep` / rg", "`--key` / rg", "memory"],
    );
    let search = |partition: &Path, flag: &str| {
        let mut dump = klogscan(["dump", flag, ABSENT]);
        dump.arg(partition);
        dump
    };
    for batch_bytes in BATCH_SIZES {
        let partition = data.partition(batch_bytes, "none", 1);
        let [rg, grep, key] = best([
            ripgrep(ABSENT, logs_in(&partition)),
            search(&partition, "--grep"),
            search(&partition, "--key"),
        ]);
        let (grep_ratio, key_ratio) = (grep.seconds / rg.seconds, key.seconds / rg.seconds);
        println!(
            "| {batch_bytes} B | {:.0} ms | {grep_ratio:.2} | {key_ratio:.2} | {} |",
            rg.seconds * 1000.0,
            memory(grep)
        );
    }

    table("Searching compressed logs", &["codec", "`--grep` / `scan --depth records`"]);
    for codec in ["lz4", "zstd"] {
        let partition = data.sample(16 * 1024, codec);
        let [decode, grep] = best([scan(&partition, "records"), search(&partition, "--grep")]);
        println!("| {codec} | {:.2} |", grep.seconds / decode.seconds);
    }

    let title = "A broker's log of 1 GiB, against `rg -acF ERROR`";
    table(title, &["log", "rg", "`scan` / rg", "memory"]);
    for (name, folder, restarts) in
        [("one run", "one-run", false), ("a crash loop", "broker-log", true)]
    {
        let dir = data.kept(folder, |dir| write_broker_log(dir, restarts));
        let log = dir.join("server.log");
        let [rg, ours] = best([ripgrep("ERROR", [&log]), klogscan([&log])]);
        println!(
            "| {name} | {:.0} ms | {:.2} | {} |",
            rg.seconds * 1000.0,
            ours.seconds / rg.seconds,
            memory(ours)
        );
    }
}

/// A recorded log with many deletions, and then either all of it again and again, or only what the
/// running broker logged.
fn write_broker_log(dir: &Path, restarts: bool) {
    let recorded = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/logs/failures.tar.zst");
    let mut archive = tar::Archive::new(zstd::Decoder::new(File::open(recorded).unwrap()).unwrap());
    let mut entries = archive.entries().unwrap().map(Result::unwrap);
    let mut log = Vec::new();
    entries
        .find(|it| it.path().unwrap().ends_with("4.4.0/deletions.log"))
        .unwrap()
        .read_to_end(&mut log)
        .unwrap();
    std::fs::create_dir_all(dir).unwrap();
    let mut file = File::create(dir.join("server.log")).unwrap();
    let text = str::from_utf8(&log).unwrap();
    let ready = text.rfind("Kafka Server started").unwrap();
    let (start, running) = text.split_at(ready + text[ready..].find('\n').unwrap() + 1);
    let end = running.find("Terminating process").map(|at| running[..at].rfind('\n').unwrap() + 1);
    let (first, repeated) =
        if restarts { ("", text) } else { (start, &running[..end.unwrap_or(running.len())]) };
    file.write_all(first.as_bytes()).unwrap();
    (0..(1 << 30) / repeated.len()).for_each(|_| file.write_all(repeated.as_bytes()).unwrap());
}
