//! A scenario in JSON or YAML, which is played if that is quick.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{saved, text_target};

text_target!(|text: &[u8]| fuzzing::scenario(&saved("scenario", text)));
