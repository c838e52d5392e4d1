//! Recognizes the cause of a failure in a warning or an error.
//!
//! The patterns follow the messages of Kafka 2.0 to 4.4, and the texts that Linux, Windows and the
//! JVM put into exceptions.

use regex::Regex;

use crate::base::pattern;
use crate::format::names::DirName;
use crate::model::broker_log::{FaultCause, LoggedFault, Occurrences};
use crate::source::broker_log::{Level, Problem};

/// The first group of `pattern` that took part in its match.
pub fn group<'t>(pattern: &Regex, text: &'t str) -> Option<&'t str> {
    Some(pattern.captures(text)?.iter().skip(1).flatten().next()?.as_str())
}

/// The first group of `pattern`, as a number.
pub fn number<T: std::str::FromStr>(pattern: &Regex, text: &str) -> Option<T> {
    group(pattern, text)?.parse().ok()
}

/// The cause that `problem` shows. `text` is all of its lines.
pub fn of(problem: &Problem, text: &str) -> Option<FaultCause> {
    let is_error = problem.level != Some(Level::Warn);
    // Most warnings are about connections, and a busy broker logs millions of them.
    let of_note = pattern!(
        r"space|quota|open files|process|uncleanable|future timestamp|runcating|during recovery|Map failed|output error"
    );
    if !is_error && !of_note.is_match(text) {
        return None;
    }
    of_system(text, is_error)
        .or_else(|| of_data(problem, text, is_error))
        .or_else(|| is_error.then(|| of_identity(text).or_else(|| of_files(text))).flatten())
}

/// Limits and failures of the operating system. They explain whichever operation reports them.
fn of_system(text: &str, is_error: bool) -> Option<FaultCause> {
    let has = |pattern: &Regex| pattern.is_match(text);
    // Windows denies the rename of a directory that has open files.
    let on_windows = pattern!(
        r"being used by another process|user-mapped section open|AccessDeniedException: \S*\\.* -> "
    );
    // The JVM reports the same failure for a heap that does not fit, but with a large size.
    let maps = pattern!(r"Map failed|allocation \(m(map|protect)\) failed to \w+ \d{1,7} bytes");
    let denied = pattern!(
        r"file\.AccessDeniedException|(IO|File\w+)Exception: .*(Permission denied|Operation not permitted|Access is denied)|is not a readable log directory|: Permission denied$"
    );
    let not_of_data = pattern!(r"BindException|SocketException|(?i)(key|trust)store|keytab|jaas");
    let broken = pattern!(r"Read-only file system|Stale (NFS )?file handle|needs cleaning");
    Some(match () {
        () if has(pattern!(
            r"No space left on device|Disk quota exceeded|not enough space on the disk"
        )) =>
        {
            FaultCause::DiskFull
        }
        () if text.contains("Too many open files") => FaultCause::TooManyFiles,
        () if has(maps) => FaultCause::TooManyMaps,
        () if has(on_windows) => FaultCause::WindowsFileLock,
        () if text.contains("Input/output error") => FaultCause::DiskFailed,
        () if !is_error => return None,
        () if text.contains("unsafe memory access") => FaultCause::MappedWriteFailed,
        () if has(denied) && !has(not_of_data) => FaultCause::PermissionDenied,
        () if has(broken) => FaultCause::DiskFailed,
        () => return None,
    })
}

/// Faults of one partition's records, which leave the broker running.
fn of_data(problem: &Problem, text: &str, is_error: bool) -> Option<FaultCause> {
    let in_cleaner = problem.is_in_cleaner || text.contains("log-cleaner-thread");
    let committed = pattern!(r"Truncating \S+ to offset (\d+) below high watermark (\d+)");
    Some(match () {
        () if text.contains(" as uncleanable") => FaultCause::CleanerFailed { thread_died: false },
        () if is_error
            && in_cleaner
            && pattern!(r"Error due to|Exception in thread").is_match(text) =>
        {
            FaultCause::CleanerFailed { thread_died: true }
        }
        () if text.contains("contains future timestamp") => FaultCause::FutureTimestamp {
            base_offset: number(pattern!(r"baseOffset=(\d+)"), text),
            timestamp_ms: number(pattern!(r"largestRecordTimestamp=(?:Some\()?(\d+)"), text),
        },
        () if pattern!(r"Corruption found in segment|invalid offset during recovery")
            .is_match(text) =>
        {
            let offset = number(pattern!(r"(?:truncating to|starting) offset (\d+)"), text);
            FaultCause::TruncatedInRecovery { offset }
        }
        () if text.contains("while copying log segments") => FaultCause::UploadFailed,
        () => {
            let (_, [offset, watermark]) = committed.captures(text)?.extract();
            let (offset, high_watermark) = (offset.parse().ok()?, watermark.parse().ok()?);
            FaultCause::TruncatedCommitted { offset, high_watermark }
        }
    })
}

/// A `meta.properties` that is missing or belongs to another node.
fn of_identity(text: &str) -> Option<FaultCause> {
    let id = |pattern| group(pattern, text).map(str::to_owned);
    if pattern!(
        r"doesn't match (stored|previous) (broker|node)[. ]id|Inconsistent(Broker|Node)IdException"
    )
    .is_match(text)
    {
        return Some(FaultCause::NodeIdMismatch {
            configured: number(pattern!(r"(?:Configured \w+\.id|previous node id) `?(\d+)"), text),
            stored: number(pattern!(r"(?:stored \w+\.id|Stored node id) (?:Some\(|`)?(\d+)"), text),
        });
    }
    if pattern!(
        r"match stored clusterId|Invalid cluster\.id|InconsistentClusterId|INCONSISTENT_CLUSTER_ID"
    )
    .is_match(text)
    {
        return Some(FaultCause::ClusterIdMismatch {
            expected: id(pattern!(r"(?:The Cluster ID|\. Expected|Expected cluster ID) ([\w-]+)")),
            stored: id(pattern!(
                r"(?:stored clusterId Some\(|but read |but got cluster ID )([\w-]+)"
            )),
        });
    }
    pattern!(r"No `meta\.properties` found|No readable meta\.properties")
        .is_match(text)
        .then_some(FaultCause::Unformatted)
}

/// A directory or a file that is not what the broker expects.
fn of_files(text: &str) -> Option<FaultCause> {
    let has = |pattern: &Regex| pattern.is_match(text);
    let duplicate =
        pattern!(r"Duplicate log directories (?:for \S+ are found in both|found:) (\S+?),? ");
    let malformed = pattern!(
        r"(Malformed line|Unrecognized version|Expected \[?\d+\]? entries).* (checkpoint|partition metadata) file"
    );
    let missing = group(
        pattern!(
            r"NoSuchFileException: (\S.*)|FileNotFoundException: (.*) \((?:No such|The system cannot)"
        ),
        text,
    );
    Some(match missing {
        _ if text.contains("Failed to acquire lock on file") => FaultCause::DirLocked,
        _ if text.contains("is not in the form of topic-partition") => FaultCause::ForeignDirectory,
        _ if has(malformed) => FaultCause::CheckpointCorrupt,
        Some(path) if pattern!(r"\d{20}\.(log|index|timeindex)").is_match(path) => {
            FaultCause::SegmentMissing
        }
        Some(path) if path.contains("-offset-checkpoint") => FaultCause::DirVanished,
        _ => FaultCause::DuplicatePartition { other_path: group(duplicate, text)?.to_owned() },
    })
}

/// Adds the partition, the path and the log directory that `text` names to a cause.
pub fn locate(cause: FaultCause, text: &str) -> LoggedFault {
    let log_dir = group(
        pattern!(
            r"(?m)(?: in dir|log dir|log dirs in|on file \.lock in|properties` found in|partition=[\w.-]+, dir=) ?((?:[A-Za-z]:|\.{0,2})[/\\][^\s\]]*?)\.?(?:[\s\]]|$)"
        ),
        text,
    );
    let path = path_at_fault(&cause, text, log_dir);
    let in_path = path.as_deref().and_then(split_at_partition);
    let partition = in_path.as_ref().map(|(_, name)| name.clone()).or_else(|| partition(text));
    let is_in_log_dir = matches!(cause, FaultCause::ForeignDirectory)
        || path.as_deref().is_some_and(|it| {
            pattern!(r"(-offset-checkpoint|meta\.properties|\.lock)").is_match(it)
        });
    let above = path
        .as_deref()
        .filter(|_| is_in_log_dir)
        .and_then(|it| Some(it.rsplit_once(['/', '\\'])?.0));
    let log_dir = in_path.map(|(dir, _)| dir).or(above).or(log_dir).map(str::to_owned);
    let partition = partition.filter(|_| !is_in_log_dir);
    LoggedFault { cause, partition, path, log_dir, seen: Occurrences::default(), consequences: 0 }
}

fn path_at_fault(cause: &FaultCause, text: &str, log_dir: Option<&str>) -> Option<String> {
    let pattern = match cause {
        FaultCause::DirLocked => return Some(format!("{}/.lock", log_dir?)),
        FaultCause::Unformatted => return log_dir.map(str::to_owned),
        FaultCause::TruncatedInRecovery { .. } | FaultCause::FutureTimestamp { .. } => {
            let base: u64 = number(pattern!(r"(?:in segment |baseOffset=)(\d+)"), text)?;
            return Some(format!("{}/{}/{base:020}.log", log_dir?, partition(text)?));
        }
        FaultCause::NodeIdMismatch { .. } | FaultCause::ClusterIdMismatch { .. } => {
            pattern!(r"(\S+[/\\]meta\.properties)")
        }
        FaultCause::ForeignDirectory => pattern!(r"Found directory (.+?), '"),
        FaultCause::DuplicatePartition { .. } => {
            pattern!(r"found in both \S+ and (\S+)\. |directories found: \S+, ([^\s!]+)")
        }
        FaultCause::CheckpointCorrupt => {
            pattern!(r"(?:checkpoint|metadata) file (?:at:? )?[(\[]?(\S*[/\\][^\s)\]]+)")
        }
        FaultCause::CleanerFailed { .. } => pattern!(r"Log\(dir=([^,]+),"),
        _ => pattern!(
            r"(?m)(?:AccessDenied|NoSuchFile|FileSystem|FileNotFound)Exception: ((?:[A-Za-z]:|\.{0,2})[/\\].*?)(?: -> |: | \(|$)"
        ),
    };
    group(pattern, text).map(|path| path.trim().to_owned())
}

/// The log directory and the partition in a path such as `/data/orders-0/leader-epoch-checkpoint`.
pub fn split_at_partition(path: &str) -> Option<(&str, String)> {
    let split = |path| -> Option<(&str, &str)> { str::rsplit_once(path, ['/', '\\']) };
    let (above, last) = split(path)?;
    let is_partitions_file =
        pattern!(r"^(\d{20}\.|leader-epoch-|partition\.metadata)").is_match(last);
    let (log_dir, name) = if is_partitions_file { split(above)? } else { (above, last) };
    let DirName { topic, partition, .. } = DirName::parse(name)?;
    Some((log_dir, format!("{topic}-{partition}")))
}

/// The partition that a message is about.
pub fn partition(text: &str) -> Option<String> {
    let named = pattern!(
        r"(?:partition[= ]\(?(?:[\w-]{22}:)?|\[Partition |records to |(?:segments?|log|dir|directories) for |in log |Truncating )([A-Za-z0-9._-]+-\d+)(?:[\s,\])]|\.?$)"
    );
    group(named, text).map(str::to_owned)
}

/// Whether an error says that the process exits.
pub fn is_exit(text: &str) -> bool {
    pattern!(
        r"Shutdown broker because|Exiting Kafka|Halting (Kafka|broker|because)|Fatal error during \w+ startup|Encountered fatal fault|Exception in thread .main."
    )
    .is_match(text)
}

/// Whether an error only reports the effect of an earlier failure.
pub fn is_effect(text: &str) -> bool {
    pattern!(
        r"(?m)Shutdown broker because|(Exiting|Halting) Kafka\.|Halting broker because dir|KafkaStorageException|ClosedChannelException|(is|already) offline|KAFKA_STORAGE_ERROR"
    )
    .is_match(text)
}

/// Whether an error is of a kind that a process logs because it is stopping.
pub fn is_of_shutdown(text: &str) -> bool {
    pattern!(r"(?i)shut|clos|stop|start|interrupt|cancel|time ?d? ?out|exit|halt|fatal|fault|Killed|code=").is_match(text)
}

/// Whether a healthy broker logs this error. A KRaft broker logs the first whenever a reassignment
/// gives it a replica.
pub fn is_routine(text: &str) -> bool {
    text.contains("to exist, but it was missing. Creating")
}
