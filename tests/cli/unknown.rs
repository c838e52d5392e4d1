//! Unknown is never a pass: hiding part of an input never hides its problem.

use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::sandbox::Sandbox;

/// A command that fails on the input of [`with_problems`], and the partitions that show why.
const CASES: [(&str, &[&str]); 9] = [
    ("scan --topic micros", &["micros-0"]),
    ("check --topic payments", &["payments-0"]),
    ("diff other --topic payments", &["payments-0"]),
    ("salvage --dry-run --topic payments", &["payments-0"]),
    ("groups --topic trimmed", &["trimmed-0", "__consumer_offsets-1"]),
    ("producers --topic open-txn", &["open-txn-0"]),
    ("compaction --topic user-profiles --key user-0007", &["user-profiles-0"]),
    ("plan --topic slow-audit --deadline 7h", &["slow-audit-0"]),
    ("config --topic open-txn --set segment.jitter.ms=9d,segment.ms=1h", &["open-txn-0"]),
];

#[derive(Clone, Copy, Debug)]
enum Harm {
    /// A dangling link cannot be read, even by root.
    Unreadable,
    Removed,
    CutArchive,
}

fn with_problems() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_as("broker-4.4", "data").broker("other", 2, &["payments-0"]);
    sandbox.copy_as("killed-4.4/open-txn-0", "data/open-txn-0");
    sandbox.edit("data/payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1);
    sandbox.edit("data/recovery-point-offset-checkpoint", |text| {
        let old = String::from_utf8(text.clone()).unwrap();
        let mut lines: Vec<&str> =
            old.lines().skip(2).filter(|it| !it.starts_with("open-txn ")).collect();
        lines.push("open-txn 0 88");
        *text = format!("0\n{}\n{}\n", lines.len(), lines.join("\n")).into();
    });
    sandbox
}

/// The verdict, or `None` if the command refused the input.
fn verdict(sandbox: &Sandbox, command: &str, input: &str) -> Option<String> {
    let run = sandbox.run(&format!("{command} {input} --now 2026-12-25T07:00:00Z --json"));
    (run.status != 2).then(|| run.json()["verdict"].as_str().unwrap().to_owned())
}

#[test]
fn every_case_has_a_problem() {
    let sandbox = with_problems();
    for (command, _) in CASES {
        let verdict = verdict(&sandbox, command, "data");
        assert!(verdict.as_ref().is_some_and(|it| it != "pass"), "{command}: {verdict:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 90, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_harm_turns_a_problem_into_a_pass(
        (command, partitions) in prop::sample::select(&CASES[..]),
        harm in prop::sample::select(&[Harm::Unreadable, Harm::Removed, Harm::CutArchive][..]),
        choice in any::<prop::sample::Index>(),
    ) {
        let sandbox = with_problems();
        let mut parts = Vec::new();
        for dir in partitions.iter().map(|name| sandbox.path("data").join(name)) {
            let files = fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().path());
            parts.extend(files.filter(|path| path.extension().is_some_and(|it| it == "log")).chain([dir]));
        }
        parts.sort();
        let part = choice.get(&parts);
        let mut input = "data";
        match harm {
            Harm::Removed => fs::rename(part, sandbox.path("moved")).unwrap(),
            Harm::Unreadable => {
                fs::rename(part, sandbox.path("moved")).unwrap();
                symlink("nowhere", part).unwrap();
            }
            Harm::CutArchive => {
                let name = part.strip_prefix(sandbox.path("")).unwrap().to_str().unwrap();
                sandbox.pack("data").edit("data.tar", |tar| {
                    // The cut is between two members, where the archive looks whole.
                    tar.truncate(tar.windows(name.len()).position(|it| it == name.as_bytes()).unwrap());
                });
                input = "data.tar";
            }
        }
        let verdict = verdict(&sandbox, command, input);
        prop_assert_ne!(verdict.as_deref(), Some("pass"), "{} with {:?} {:?}", command, harm, part);
    }
}
