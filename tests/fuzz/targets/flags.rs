//! The values of flags: settings, sizes, rates, durations and times.

#![no_main]

use klogscan::fuzzing;
use klogscan_fuzz::{run, text_target};

text_target!(|text: &[u8]| {
    if text.starts_with(b"set=") {
        plan(&String::from_utf8_lossy(text));
    } else {
        fuzzing::flags(text);
    }
});

/// Plans with each word of the form `FLAG=VALUE`, for the flags that name no file.
fn plan(text: &str) {
    const FLAGS: &str = "set rate batch-size partitions replicas brokers live-size skew spike \
                         outage deadline keep-at-least disk max-files max-maps";
    let is_flag = |name: &str| FLAGS.split(' ').any(|flag| flag == name);
    let words = text
        .split_whitespace()
        .filter(|word| word.split_once('=').is_some_and(|(name, _)| is_flag(name)));
    let flags: String = words.map(|word| format!(" --{word}")).collect();
    run(&format!("plan --explain{flags}"));
}
