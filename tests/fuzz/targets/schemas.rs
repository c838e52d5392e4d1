//! Avro, Protobuf and JSON schemas, and the keys and values that they decode.
//!
//! Input: a record's bytes, a line `@@`, and a file for `--schema`. A file that is a registration
//! gives the record's schema id its meaning.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{saved, text_target};

text_target!(|input: &[u8]| {
    let Some(split) = memchr::memmem::find(input, b"\n@@\n") else { return };
    fuzzing::schemas(&saved("schema", &input[split + 4..]), &input[..split]);
});
