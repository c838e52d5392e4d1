//! A bundle's JSON, uncompressed, which gives the analyses and the reports any numbers at all.
//!
//! Input: a byte that is not used, the command, its options, and the JSON.

#![no_main]

use klogscan_fuzz::{mutate, sent};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [_, command, options, json @ ..] = input else { return };
    sent::run_on(json, *command, *options);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(mutate::decimal, 3, data, (size, max_size), seed)
});
