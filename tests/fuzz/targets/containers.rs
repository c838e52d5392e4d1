//! Archives, bundles and listings, through the commands that take them. A bundle's JSON is read
//! uncompressed too, which gives the analyses and the reports any numbers at all.
//!
//! Input: a byte that is odd if tar's checksums stay as they are, the command, its options, and the
//! file.

#![no_main]

use klogscan_fuzz::{NOW_MS, mutate, pick, repair, run, saved};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

const COMMANDS: &[&str] = &[
    "scan @input",
    "scan @input --all --partitions --html @out",
    "scan @input --json --depth records",
    "scan @input --prometheus",
    "scan @input --set retention.ms=1 --set retention.bytes=100",
    "scan @input --offset 20",
    "scan @input --time 1798175790000",
    "scan @input @input",
    "plan @input --all --explain",
    "plan @input --set segment.ms=60000 --set retention.ms=1000 --html @out",
    "plan @input --free 1KiB",
    "groups @input --all",
    "producers @input --all",
    "compaction @input --all",
    "config @input",
    "check @input",
    "bundle @input --pseudonyms -o @out",
];

fuzz_target!(|input: &[u8]| {
    let [as_it_is, command, options, bytes @ ..] = input else { return };
    let mut bytes = bytes.to_vec();
    if as_it_is & 1 == 0 {
        repair::tar(&mut bytes);
    }
    saved("input", &bytes);
    let [soon, later] = [NOW_MS, 2 * NOW_MS].map(|now_ms| format!("--now {now_ms}"));
    let now = pick(&["", "--now newest", &soon, &later], *options);
    run(&format!("{} {now}", pick(COMMANDS, *command)));
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(mutate::decimal, 3, data, (size, max_size), seed)
});
