//! Checkpoints, snapshots, indexes and names, and the records of Kafka's own topics.
//!
//! Input: the kind of file, and the file.

#![no_main]

use fastrand::Rng;
use klogscan::fuzzing;
use klogscan_fuzz::{mutate, repair};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [kind, bytes @ ..] = input else { return };
    let (kind, mut bytes) = (kind % 10, bytes.to_vec());
    match kind {
        0 => {}
        1 => repair::snapshot(&mut bytes),
        _ => repair::log(&mut bytes),
    }
    match kind {
        0 | 1 => fuzzing::side_file(&bytes),
        2 => fuzzing::internal_records("__cluster_metadata", &bytes),
        3 => fuzzing::internal_records("__consumer_offsets", &bytes),
        4 => fuzzing::internal_records("__transaction_state", &bytes),
        5 => fuzzing::internal_records("__share_group_state", &bytes),
        6 => fuzzing::internal_records("__remote_log_metadata", &bytes),
        7 => fuzzing::replay_metadata("00000000000000000000.log", &bytes),
        8 => fuzzing::replay_metadata("00000000000000000133-0000000001.checkpoint", &bytes),
        _ => fuzzing::digest_offsets(&bytes),
    }
});

fn edit(bytes: &mut Vec<u8>, rng: &mut Rng) {
    if bytes.is_ascii() && !bytes.contains(&0) {
        mutate::decimal(bytes, rng);
    } else {
        mutate::log(bytes, rng);
    }
}

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(edit, 1, data, (size, max_size), seed)
});
