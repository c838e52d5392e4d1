//! The patterns and format strings of `dump`, and the key file of `compaction`.
//!
//! Input: the flag, and its value.

#![no_main]

use klogscan_fuzz::{run, saved, text_target};

const PARTITION: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/schemas/data/members-0");

text_target!(|input: &[u8]| {
    let [flag, value @ ..] = input else { return };
    let word: String = String::from_utf8_lossy(value).split_whitespace().collect();
    match flag % 5 {
        0 => run(&format!("dump {PARTITION} --grep={word}")),
        1 => run(&format!("dump {PARTITION} --format={word}")),
        2 => run(&format!("dump {PARTITION} --header={word}")),
        3 => run(&format!("dump {PARTITION} --key={word}")),
        _ => {
            saved("keys", value);
            run(&format!("compaction {PARTITION} --key-file @keys"));
        }
    }
});
