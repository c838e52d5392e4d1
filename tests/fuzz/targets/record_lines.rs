//! The JSON Lines that `write --records` takes.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{saved, text_target};

text_target!(|text: &[u8]| {
    let path = saved("records", text);
    for renumber in [false, true] {
        fuzzing::record_lines(&path, renumber);
    }
});
