//! The commands that take what people send: an archive, a bundle or a listing.

use crate::{NOW_MS, pick, run, saved};

const COMMANDS: &[&str] = &[
    "scan @input",
    "scan @input --all --partitions --html @out",
    "scan @input --json --depth records",
    "scan @input --prometheus",
    "scan @input --set retention.ms=1 --set retention.bytes=100",
    "scan @input --offset 20",
    "scan @input --time 1798175790000",
    "scan @input @input",
    "plan @input --all --explain",
    "plan @input --set segment.ms=60000 --set retention.ms=1000 --html @out",
    "plan @input --free 1KiB",
    "groups @input --all",
    "producers @input --all",
    "compaction @input --all",
    "config @input",
    "check @input",
    "history @input --all --html @out",
    "bundle @input --pseudonyms -o @out",
];

/// Saves `file`, and runs on it the command that the two bytes choose.
pub fn run_on(file: &[u8], command: u8, options: u8) {
    saved("input", file);
    let [soon, later] = [NOW_MS, 2 * NOW_MS].map(|now_ms| format!("--now {now_ms}"));
    let now = pick(&["", "--now newest", &soon, &later], options);
    run(&format!("{} {now}", pick(COMMANDS, command)));
}
