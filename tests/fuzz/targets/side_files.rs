//! Checkpoints, snapshots, indexes and names.
//!
//! Input: a byte that is odd if the file gets a snapshot's checksum, and the file.

#![no_main]

use fastrand::Rng;
use klogscan::fuzzing;
use klogscan_fuzz::{mutate, repair};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [is_snapshot, bytes @ ..] = input else { return };
    let mut bytes = bytes.to_vec();
    if is_snapshot & 1 == 1 {
        repair::snapshot(&mut bytes);
    }
    fuzzing::side_file(&bytes);
});

fn edit(bytes: &mut Vec<u8>, rng: &mut Rng) {
    if bytes.is_ascii() && !bytes.contains(&0) {
        mutate::decimal(bytes, rng);
    } else {
        mutate::binary(bytes, rng);
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(edit, 1, data, (size, max_size), seed)
});
