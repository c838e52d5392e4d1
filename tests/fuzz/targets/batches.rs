//! A segment through the walker, the codecs, the tally, a seek and a broker's recovery.
//!
//! Input: the reader, a byte of options, and the segment.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{NOW_MS, mutate, pick, repair, saved};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| {
    let [reader, options, log @ ..] = input else { return };
    let mut log = log.to_vec();
    if options & 1 == 0 {
        repair::log(&mut log);
    }
    let base_offset = pick(&[0, 1 << 31, i64::MAX - 100, i64::MAX], options >> 1);
    let flag = options & 8 == 0;
    match reader % 4 {
        0 => fuzzing::records(&log),
        1 => {
            let mtime_ms = pick(&[NOW_MS, 0, i64::MIN, i64::MAX], options >> 4);
            fuzzing::tally(&log, flag.then_some(base_offset), mtime_ms);
        }
        2 => fuzzing::recover(&log, base_offset, flag),
        _ => {
            // The last two entries' worth of the input is the index.
            let (log, index) = log.split_at(log.len().saturating_sub(16));
            saved(&format!("{base_offset:020}.index"), index);
            fuzzing::seek(&saved("segment.log", log), base_offset);
        }
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate::with(|log, rng| mutate::log(log, rng), 2, data, (size, max_size), seed)
});
