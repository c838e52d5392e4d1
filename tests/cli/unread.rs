//! Input that cannot be read is an error in every command, and a failed run leaves nothing behind.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::Sandbox;
use crate::support::{BINARY, findings};

const COMMANDS: [&str; 11] = [
    "scan",
    "check",
    "check --startup",
    "producers",
    "groups",
    "compaction",
    "config",
    "plan",
    "diff other",
    "salvage --dry-run",
    "bundle -o out.klogscan",
];
const SEGMENT: &str = "data/payments-0/00000000000000000049.log";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_as("broker-4.4", "data").broker("other", 2, &["payments-0"]);
    sandbox
}

fn assert_every_command_reports(sandbox: &Sandbox, input: &str, code: &str) {
    for command in COMMANDS {
        let run = sandbox.run(&format!("{command} {input} --now newest --json --fail-on error"));
        assert_eq!(run.status, 1, "{command}: {}", run.stderr);
        let report = run.json();
        assert_eq!(findings(&report, code).len(), 1, "{command}: {}", report["findings"]);
        assert_ne!(report["verdict"], "pass", "{command}");
        assert_ne!(report["unchecked"].as_array().unwrap().len(), 0, "{command}");
    }
}

fn cut_archive(sandbox: &Sandbox) {
    sandbox.pack("data").edit("data.tar", |tar| {
        let header = tar.windows(SEGMENT.len()).position(|name| name == SEGMENT.as_bytes());
        tar.truncate(header.unwrap() + 1500);
    });
}

#[test]
fn a_cut_off_archive_is_an_error_in_every_command() {
    let sandbox = sandbox();
    cut_archive(&sandbox);
    assert_every_command_reports(&sandbox, "data.tar", "archive-incomplete");
    let salvage = sandbox.run("salvage data.tar out --topic payments");
    salvage.says("The loss is unknown").says("Do not replace");
    assert!(!salvage.stdout.contains("lost nothing"));
}

#[test]
fn a_dangling_link_is_an_error_in_every_command() {
    for name in [SEGMENT, "data/payments-0/00000000000000000049.index", "data/payments-0"] {
        let sandbox = sandbox();
        fs::rename(sandbox.path(name), sandbox.path("moved")).unwrap();
        symlink("nowhere", sandbox.path(name)).unwrap();
        sandbox.broker("data", 1, &[]);
        if name == "data/payments-0" {
            sandbox.broker("other", 2, &["trimmed-0"]);
        }
        assert_every_command_reports(&sandbox, "data", "unreadable-file");
    }
}

#[test]
fn a_salvage_that_could_not_read_a_segment_fails() {
    let sandbox = sandbox();
    sandbox.remove(SEGMENT);
    sandbox.run("salvage data/payments-0 -n").exits(0).says("the input lacks");
    symlink("nowhere", sandbox.path(SEGMENT)).unwrap();
    sandbox.run("salvage data/payments-0 out").exits(1).says("The loss is unknown");
}

#[test]
fn a_failed_bundle_leaves_no_file() {
    let sandbox = sandbox();
    sandbox.write("taken", "");
    for (output, names) in [("taken", "names"), ("no/such/dir", "names"), ("out", "taken")] {
        sandbox.run(&format!("bundle other --pseudonyms --names {names} -o {output}")).exits(2);
        assert!(!sandbox.path("names").exists() && !sandbox.path("out").exists());
    }
    assert!(sandbox.path("taken").exists());
}

#[test]
fn a_signal_leaves_no_unpacked_payloads() {
    let sandbox = sandbox();
    cut_archive(&sandbox);
    let temporary = sandbox.path("tmp");
    fs::create_dir(&temporary).unwrap();
    for signal in [Signal::INT, Signal::TERM] {
        let mut check = Command::new(BINARY);
        check.args(["check", "-"]).env("TMPDIR", &temporary).stdin(Stdio::piped());
        let mut child = check.spawn().unwrap();
        // The pipe stays open, so the command waits for the rest of the archive.
        let mut pipe = child.stdin.take().unwrap();
        pipe.write_all(&fs::read(sandbox.path("data.tar")).unwrap()).unwrap();
        while fs::read_dir(&temporary).unwrap().count() == 0 {
            std::thread::yield_now();
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        // A shell that runs the tests in the background makes its children ignore SIGINT.
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert!(child.wait().unwrap().signal().is_some());
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    }
}
