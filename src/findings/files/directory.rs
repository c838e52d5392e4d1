//! Problems of a log directory itself, and of its small files.

use std::path::Path;

use crate::findings::{Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::format::names::FileKind;
use crate::model::{FileProblem, LogDir, Partition, Segment};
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
    meaning: "The operating system refused to read it, usually because of its permissions. Its \
              contents are missing from the report.",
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
              and a filer's .snapshot. Files do no harm, and neither does a \
              directory in a metadata.log.dir that is not in log.dirs.",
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

/// Reports a file that could not be read or understood.
pub fn of_problem(problem: &FileProblem) -> Finding {
    Finding::of(problem).in_file(&problem.path).at_position(problem.position)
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
    Some(Finding::of(&UnreadMetadata { why }))
}

fn foreign(dir: &LogDir, name: &str) -> Finding {
    let in_metadata_dir = dir.has_metadata_log
        && !dir.has_checkpoints
        && dir.partitions.iter().all(Partition::is_metadata_log);
    let path = Path::new(&dir.path).join(name).display().to_string();
    Finding::of(&ForeignDirectory { name, in_metadata_dir }).in_file(path)
}

fn unclean(dir: &LogDir) -> Option<Finding> {
    let topics = dir.partitions.iter().filter(|partition| !partition.is_metadata_log());
    let padded =
        topics.filter_map(|partition| partition.segments.last()).any(Segment::has_padded_index);
    let evidence = match dir.is_brokers {
        _ if dir.locked => return None,
        true if !dir.clean_shutdown => UncleanShutdown::NoMarker,
        false if padded => UncleanShutdown::PaddedIndexes,
        _ => return None,
    };
    Some(Finding::of(&evidence).in_file(&dir.path))
}

impl Evidence for FileProblem {
    fn code(&self) -> &'static Code {
        match self.kind {
            _ if self.unreadable => &UNREADABLE_FILE,
            None => &ARCHIVE_INCOMPLETE,
            Some(FileKind::Log) => &FOREIGN_FILE,
            Some(_) => &CHECKPOINT_CORRUPT,
        }
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let name = Path::new(&self.path).file_name().map(|name| name.to_string_lossy());
        let (name, why) = (name.unwrap_or(self.path.as_str().into()), &self.why);
        match self.kind {
            _ if self.unreadable => format!("{name} could not be read: {why}."),
            None => {
                format!("{name} is incomplete, and the report covers only what it holds: {why}.")
            }
            Some(FileKind::Log) => {
                format!("{name} stops a broker from loading the partition: {why}.")
            }
            Some(_) => format!("{name} is malformed: {why}."),
        }
    }

    fn fixes(&self) -> Vec<Fix> {
        self.unreadable.then(|| Fix::advice(UNREADABLE_FILE.action)).into_iter().collect()
    }

    fn gap(&self) -> Option<Unchecked> {
        (self.unreadable || self.kind.is_none()).then(|| Unchecked::gap(&self.path, &self.why))
    }
}

/// A metadata log that could not be read in full.
struct UnreadMetadata<'a> {
    why: &'a str,
}

impl Evidence for UnreadMetadata<'_> {
    fn code(&self) -> &'static Code {
        &SETTINGS_UNKNOWN
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let why = self.why;
        format!("The topics' settings are unknown, because the metadata log is incomplete: {why}.")
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(SETTINGS_UNKNOWN.action)]
    }

    fn gap(&self) -> Option<Unchecked> {
        Some(Unchecked::gap("the topics' settings", self.why))
    }
}

/// A directory in a log directory that is not named like a partition.
struct ForeignDirectory<'a> {
    name: &'a str,
    /// Its parent holds only the metadata log, so `LogManager` does not list it.
    in_metadata_dir: bool,
}

impl Evidence for ForeignDirectory<'_> {
    fn code(&self) -> &'static Code {
        &FOREIGN_DIRECTORY
    }

    fn severity(&self) -> Severity {
        if self.in_metadata_dir { Severity::Info } else { Severity::Error }
    }

    fn message(&self) -> String {
        let effect = match self.in_metadata_dir {
            true => "That is harmless in a directory that holds only the metadata log.",
            false => "If this is in log.dirs, the broker refuses to start.",
        };
        format!("The directory {} is not named like a partition. {effect}", self.name)
    }

    fn fixes(&self) -> Vec<Fix> {
        let fix = (!self.in_metadata_dir).then(|| Fix::advice(FOREIGN_DIRECTORY.action));
        fix.into_iter().collect()
    }
}

/// What shows that the broker has not stopped cleanly.
enum UncleanShutdown {
    NoMarker,
    PaddedIndexes,
}

impl Evidence for UncleanShutdown {
    fn code(&self) -> &'static Code {
        &UNCLEAN_SHUTDOWN
    }

    fn severity(&self) -> Severity {
        Severity::Info
    }

    fn message(&self) -> String {
        let sign = match self {
            Self::NoMarker => "There is no clean-shutdown marker",
            Self::PaddedIndexes => "The active indexes still have their padding",
        };
        format!(
            "{sign}: this is a copy of a running broker, or it did not stop cleanly. A start \
             rebuilds the active indexes."
        )
    }
}
