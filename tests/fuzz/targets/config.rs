//! Every form of settings that `--config` takes.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::text_target;

text_target!(|text: &[u8]| fuzzing::config(text));
