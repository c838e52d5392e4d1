//! What is amiss in a log directory itself, and in its small files.

use std::path::Path;

use crate::findings::{Code, Finding, Fix, Severity, Unchecked};
use crate::format::names::FileKind;
use crate::model::{FileProblem, LogDir, Segment};
use crate::state::BrokerView;

pub const CHECKPOINT_CORRUPT: Code = Code {
    name: "checkpoint-corrupt",
    summary: "A checkpoint or metadata file is malformed",
    meaning: "A full disk or a power cut can leave these small files cut short or zeroed. A \
              malformed leader-epoch-checkpoint, partition.metadata or meta.properties stops the \
              broker's start. klogscan judges without the file's values.",
    action: "Run klogscan check for what this file does to the next start. A \
             leader-epoch-checkpoint or an offset checkpoint can be removed while the broker is \
             stopped. Restore partition.metadata from another replica: a KRaft broker sets aside \
             a log without it.",
};

pub const UNREADABLE_FILE: Code = Code {
    name: "unreadable-file",
    summary: "A file or directory could not be read",
    meaning: "The system refused it, usually for want of permission. The report leaves out what \
              it holds.",
    action: "Run klogscan as the broker's user.",
};

pub const FOREIGN_FILE: Code = Code {
    name: "foreign-file",
    summary: "A .log file among the segments is not named after an offset",
    meaning: "The broker fails to load a partition that holds one. klogscan leaves it out of the \
              log.",
    action: "Move it out of the partition directory. To read it, give its own path to klogscan.",
};

pub const FOREIGN_DIRECTORY: Code = Code {
    name: "foreign-directory",
    summary: "A directory in the log directory is not a partition",
    meaning: "The broker refuses to start if a directory in log.dirs is not named \
              topic-partition. The usual ones are lost+found at the root of a volume, a backup, \
              and a filer's .snapshot. Stray files do no harm.",
    action: "Move it out, or point log.dirs at a subdirectory of the volume.",
};

pub const UNCLEAN_SHUTDOWN: Code = Code {
    name: "unclean-shutdown",
    summary: "The broker is running, or did not stop cleanly",
    meaning: "The clean-shutdown marker is missing, and the active indexes still have their \
              padding. That is normal for a running broker and for a copy of one. After a crash, \
              the next start checks every segment past the recovery point and rebuilds its \
              indexes, which takes time and logs corrupt-index warnings.",
    action: "Nothing, if the broker is running. If it happens at every restart, give the broker \
             more time to stop. klogscan check --startup says what the next start will do.",
};

pub const SETTINGS_UNKNOWN: Code = Code {
    name: "settings-unknown",
    summary: "The metadata log could not be read, so the settings are unknown",
    meaning: "Topic overrides live in the KRaft metadata log and its snapshots, which only the \
              broker's user may read. Without them every verdict rests on values that may be \
              wrong, and klogscan advises no deletion.",
    action: "Run klogscan as the broker's user, or give it the output of kafka-configs --describe \
             --all with --config.",
};

pub const ARCHIVE_INCOMPLETE: Code = Code {
    name: "archive-incomplete",
    summary: "The archive is cut off or corrupt",
    meaning: "The report covers the members that could be read. Segments and checkpoints that are \
              missing from it may still be on the broker, so its verdicts can be wrong.",
    action: "Make the archive again, or send the much smaller output of klogscan bundle.",
};

/// A file that could not be read or understood.
pub fn of_problem(problem: &FileProblem) -> Finding {
    let (code, severity, what) = match problem.kind {
        _ if problem.unreadable => (&UNREADABLE_FILE, Severity::Error, "could not be read"),
        None => (
            &ARCHIVE_INCOMPLETE,
            Severity::Error,
            "is incomplete, and the report covers only what it holds",
        ),
        Some(FileKind::Log) => {
            (&FOREIGN_FILE, Severity::Error, "stops a broker from loading the partition")
        }
        _ => (&CHECKPOINT_CORRUPT, Severity::Error, "is malformed"),
    };
    let name = Path::new(&problem.path)
        .file_name()
        .map_or(problem.path.as_str().into(), |name| name.to_string_lossy());
    let message = format!("{name} {what}: {}.", problem.why);
    let finding =
        Finding::new(code, severity, message).in_file(&problem.path).at_position(problem.position);
    let unread = problem.unreadable || problem.kind.is_none();
    let gap = unread.then(|| Unchecked::gap(&problem.path, &problem.why));
    finding.leaving(gap).with_fix(problem.unreadable.then(|| Fix::advice(code.action)))
}

/// Reports on each directory of a node that was asked for.
pub fn of_node(node: &BrokerView<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for dir in node.broker.dirs.iter().filter(|dir| dir.whole || !dir.partitions.is_empty()) {
        findings.extend(dir.problems.iter().map(of_problem));
        for partition in &dir.partitions {
            findings.extend(
                partition
                    .problems
                    .iter()
                    .map(|problem| of_problem(problem).in_partition(&partition.name)),
            );
        }
        findings
            .extend(dir.foreign_dirs.iter().filter(|_| dir.whole).map(|name| foreign(dir, name)));
        // `ls` hides the marker unless it is given -a.
        findings.extend(unclean(dir).filter(|_| node.capture.listing.is_none()));
    }
    findings.extend(unknown_settings(node));
    findings
}

/// Reports a metadata log that could not be read in full.
pub fn unknown_settings(node: &BrokerView<'_>) -> Option<Finding> {
    let why = node.broker.metadata.as_ref()?.unreadable.as_ref()?.trim_end_matches('.');
    let message =
        format!("The topics' settings are unknown, because the metadata log is incomplete: {why}.");
    let finding = Finding::new(&SETTINGS_UNKNOWN, Severity::Warning, message)
        .leaving(Unchecked::gap("the topics' settings", why));
    Some(finding.with_fix(Fix::advice(SETTINGS_UNKNOWN.action)))
}

fn foreign(dir: &LogDir, name: &str) -> Finding {
    let message = format!(
        "The directory {name} is not named like a partition. If this is in log.dirs, the broker \
         refuses to start."
    );
    let path = Path::new(&dir.path).join(name).display().to_string();
    Finding::new(&FOREIGN_DIRECTORY, Severity::Error, message)
        .in_file(path)
        .with_fix(Fix::advice(FOREIGN_DIRECTORY.action))
}

fn unclean(dir: &LogDir) -> Option<Finding> {
    let topics = dir.partitions.iter().filter(|partition| !partition.is_metadata_log());
    let padded =
        topics.filter_map(|partition| partition.segments.last()).any(Segment::has_padded_index);
    let message = match dir.is_brokers {
        _ if dir.locked => return None,
        true if !dir.clean_shutdown => "There is no clean-shutdown marker",
        false if padded => "The active indexes still have their padding",
        _ => return None,
    };
    let message = format!(
        "{message}: this is a copy of a running broker, or it did not stop cleanly. A start \
         rebuilds the active indexes."
    );
    Some(Finding::new(&UNCLEAN_SHUTDOWN, Severity::Info, message).in_file(&dir.path))
}
