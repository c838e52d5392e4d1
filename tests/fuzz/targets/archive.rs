//! Tar and zip archives, through the commands that take them.
//!
//! Input: a byte that is odd if tar's checksums stay as they are, the command, its options, and the
//! archive.

#![no_main]

use klogscan_fuzz::{mutate, repair, sent};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [as_it_is, command, options, archive @ ..] = input else { return };
    let mut archive = archive.to_vec();
    if as_it_is & 1 == 0 {
        repair::tar(&mut archive);
    }
    sent::run_on(&archive, *command, *options);
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(mutate::decimal, 3, data, (size, max_size), seed)
});
