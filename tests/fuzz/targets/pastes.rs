//! A broker's log, and any paste of `df`, `du`, `lsof`, `kafka-dump-log` and settings.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::text_target;

text_target!(|text: &[u8]| fuzzing::paste(text));
