//! The output of `ls`, `du` and `kafka-log-dirs`.
//!
//! Input: a byte that is odd if only the parser runs, the command, its options, and the text.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{NOW_MS, mutate, sent};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [only_parse, command, options, text @ ..] = input else { return };
    if only_parse & 1 == 1 {
        fuzzing::listing(text, NOW_MS);
    } else {
        sent::run_on(text, *command, *options);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(mutate::decimal, 3, data, (size, max_size), seed)
});
