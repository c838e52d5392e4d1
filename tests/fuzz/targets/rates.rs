//! The rates of topics that `plan --rates` takes.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{saved, text_target};

text_target!(|text: &[u8]| fuzzing::rates(&saved("rates", text)));
