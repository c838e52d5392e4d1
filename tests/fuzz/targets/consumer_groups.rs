//! The output of `kafka-consumer-groups --describe`.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::text_target;

text_target!(|text: &[u8]| fuzzing::consumer_groups(text));
