//! The records of Kafka's own topics, decoded and replayed.
//!
//! Input: the reader, and a segment.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{mutate, repair};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [reader, log @ ..] = input else { return };
    let mut log = log.to_vec();
    repair::log(&mut log);
    match reader % 8 {
        0 => fuzzing::internal_records("__cluster_metadata", &log),
        1 => fuzzing::internal_records("__consumer_offsets", &log),
        2 => fuzzing::internal_records("__transaction_state", &log),
        3 => fuzzing::internal_records("__share_group_state", &log),
        4 => fuzzing::internal_records("__remote_log_metadata", &log),
        5 => fuzzing::replay_metadata("00000000000000000000.log", &log),
        6 => fuzzing::replay_metadata("00000000000000000133-0000000001.checkpoint", &log),
        _ => fuzzing::digest_offsets(&log),
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(|log, rng| mutate::log(log, rng), 1, data, (size, max_size), seed)
});
