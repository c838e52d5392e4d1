//! A small log directory with good checksums, through every command that reads one.
//!
//! Input: a byte that is odd if checksums stay as they are, the command, its options, and then the
//! files, each as `\n@@PATH\nCONTENT`. Paths start with `1/`, or `2/` for a second replica.

#![no_main]

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Component, Path};
use std::time::{Duration, UNIX_EPOCH};

use fastrand::Rng;
use klogscan_fuzz::{NOW_MS, mutate, pick, repair, run, scratch};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

const SEPARATOR: &[u8] = b"\n@@";

/// Commands that judge, and so take `--now`.
const JUDGING: &[&str] = &[
    "scan @data/1 --all --partitions --html @out",
    "scan @data/1 --depth edges",
    "scan @data --depth records --json",
    "scan @data/1 --offset 20",
    "scan @data/1 --time 1798175790000 --set retention.ms=1",
    "plan @data/1 --set retention.bytes=100",
    "check @data/1 --all",
    "check @data/1 --depth records",
    "check @data/1 --startup",
    "salvage @data/1 --dry-run",
    "salvage @data/1 @out",
    "groups @data/1 --all",
    "producers @data/1 --all",
    "compaction @data/1 --all --set cleanup.policy=compact",
    "compaction @data/1 --set cleanup.policy=compact --json --surviving-offsets",
    "compaction @data/1 --key user-0007 --key-memory 1MiB",
    "diff @data/1 @data/2 --all",
];

const DUMPS: &[&str] = &[
    "dump @data/1 --control",
    "dump @data/1 --batches --json",
    "dump @data/1 --read-committed --json --tail 3",
    "dump @data/1 --from-offset 20 --since 1798175790000",
];

/// Commands for one of the files.
const FILE_DUMPS: &[&str] = &[
    "dump",
    "dump --print-data-log --files",
    "dump --offsets-decoder --files",
    "dump --transaction-log-decoder --files",
    "dump --cluster-metadata-decoder --files",
    "dump --index-sanity-check --files",
];

/// Where each file's path and content lie.
fn files(packed: &[u8]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut marks: Vec<usize> = memchr::memmem::find_iter(packed, SEPARATOR).collect();
    marks.push(packed.len());
    let file = |pair: &[usize]| {
        let (start, end) = (pair[0] + SEPARATOR.len(), pair[1]);
        let newline = start + memchr::memchr(b'\n', &packed[start..end])?;
        Some((start..newline, newline + 1..end))
    };
    marks.windows(2).filter_map(file).collect()
}

fn holds_batches(name: &str) -> bool {
    name.contains(".log") || name.ends_with(".checkpoint")
}

/// Makes a file, unless its name leads out of the scratch folder.
fn create(name: &str, bytes: &[u8], mtime_ms: i64) -> io::Result<()> {
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    let path = scratch().join("data").join(name);
    fs::create_dir_all(path.parent().unwrap())?;
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.set_modified(UNIX_EPOCH + Duration::from_millis(mtime_ms as u64))
}

fuzz_target!(|input: &[u8]| {
    let [as_it_is, command, options, packed @ ..] = input else { return };
    let _ = fs::remove_dir_all(scratch().join("data"));
    fs::create_dir(scratch().join("data")).unwrap();
    let mtime_ms = pick(&[NOW_MS, NOW_MS, 0, i64::MAX], *options);
    let mut names = Vec::new();
    for (name, content) in files(packed) {
        let (name, mut bytes) = (String::from_utf8_lossy(&packed[name]), packed[content].to_vec());
        if as_it_is & 1 == 0 && holds_batches(&name) {
            repair::log(&mut bytes);
        } else if as_it_is & 1 == 0 && name.ends_with(".snapshot") {
            repair::snapshot(&mut bytes);
        }
        // A name is part of a command line, where a space or a comma would start another path.
        let is_one_word = !name.contains(|c: char| c.is_whitespace() || c == ',');
        if create(&name, &bytes, mtime_ms).is_ok() && is_one_word {
            names.push(name);
        }
    }
    let command = usize::from(*command) % (JUDGING.len() + DUMPS.len() + FILE_DUMPS.len());
    if let Some(line) = JUDGING.get(command) {
        let [soon, later] = [NOW_MS, 2 * NOW_MS].map(|now_ms| format!("--now {now_ms}"));
        run(&format!("{line} {}", pick(&["--now newest", &soon, &later], options >> 2)));
    } else if let Some(line) = DUMPS.get(command - JUDGING.len()) {
        run(line);
    } else if !names.is_empty() {
        let name = &names[usize::from(options >> 2) % names.len()];
        run(&format!("{} @data/{name}", FILE_DUMPS[command - JUDGING.len() - DUMPS.len()]));
    }
});

fn edit(packed: &mut Vec<u8>, rng: &mut Rng) {
    let files = files(packed);
    let is_log =
        |name: &Range<usize>| holds_batches(&String::from_utf8_lossy(&packed[name.clone()]));
    // Segments have most of the fields, so they get more than their share.
    let wants_log = rng.bool();
    let candidates = files.into_iter().filter(|(name, _)| !wants_log || is_log(name));
    let Some((name, content)) = rng.choice(candidates.collect::<Vec<_>>()) else { return };
    let bytes = &packed[content.clone()];
    if rng.u8(..6) == 0 {
        rename(packed, name, rng);
    } else if is_log(&name) {
        mutate::log(&mut packed[content], rng);
    } else if bytes.contains(&0) {
        mutate::binary(&mut packed[content], rng);
    } else {
        let mut text = bytes.to_vec();
        mutate::decimal(&mut text, rng);
        packed.splice(content, text);
    }
}

/// Gives all the files of a segment another base offset, and its batches too.
fn rename(packed: &mut [u8], name: Range<usize>, rng: &mut Rng) {
    let Some(old) = packed[name].windows(20).find(|part| part.iter().all(u8::is_ascii_digit))
    else {
        return;
    };
    let (old, base_offset) = (old.to_vec(), i64::MAX - pick(&[0, 1, 20, 1000], rng.u8(..)));
    for (name, content) in files(packed) {
        let Some(at) = memchr::memmem::find(&packed[name.clone()], &old) else { continue };
        packed[name.start + at..][..20].copy_from_slice(format!("{base_offset:020}").as_bytes());
        if packed[name].ends_with(b".log") {
            shift(&mut packed[content], base_offset);
        }
    }
}

/// Moves every batch by the same amount, so that the first is at `base_offset`.
fn shift(log: &mut [u8], base_offset: i64) {
    let mut first = None;
    for batch in repair::batches(log) {
        let field = log[batch].first_chunk_mut().unwrap();
        let offset = i64::from_be_bytes(*field);
        let delta = offset.wrapping_sub(*first.get_or_insert(offset));
        *field = base_offset.wrapping_add(delta).to_be_bytes();
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(edit, 3, data, (size, max_size), seed)
});
