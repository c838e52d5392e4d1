//! Everything that people type or paste.
//!
//! Input: the reader, and the text.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{NOW_MS, mutate, run, saved};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [reader, text @ ..] = input else { return };
    match reader % 9 {
        0 => fuzzing::config(text),
        1 => fuzzing::flags(text),
        2 => fuzzing::listing(text, NOW_MS),
        3 => fuzzing::consumer_groups(text),
        4 => fuzzing::scenario(&saved("scenario", text)),
        5 => fuzzing::record_lines(&saved("records", text), false),
        6 => fuzzing::record_lines(&saved("records", text), true),
        7 => fuzzing::rates(&saved("rates", text)),
        _ => plan(&String::from_utf8_lossy(text)),
    }
});

/// Plans with each word of the form `FLAG=VALUE`, for the flags that name no file.
fn plan(text: &str) {
    const FLAGS: &str = "set rate batch-size partitions replicas brokers live-size skew spike \
                         outage deadline keep-at-least disk max-files max-maps";
    let is_flag = |name: &str| FLAGS.split(' ').any(|flag| flag == name);
    let words = text
        .split_whitespace()
        .filter(|word| word.split_once('=').is_some_and(|(name, _)| is_flag(name)));
    let flags: String = words.map(|word| format!(" --{word}")).collect();
    run(&format!("plan --explain{flags}"));
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(mutate::decimal, 1, data, (size, max_size), seed)
});
