//! What a case holds beside Kafka's data: logs, settings and the output of tools.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Volume;
use super::broker_log::BrokerLog;
use super::offsets::Commit;

/// One thing that a text file shows. A paste can hold several.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attachment {
    pub path: String,
    /// The node that it is about. `None` if it is about the cluster, or if that is unknown.
    pub node_id: Option<i32>,
    /// It was found in a folder or an archive, and not given by its own path.
    #[serde(skip)]
    pub was_found: bool,
    pub content: Content,
}

/// The kinds of [`Attachment`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    BrokerLog(Box<BrokerLog>),
    /// Settings in any form that `--config` reads. A bundle keeps only their checked values.
    Settings {
        #[serde(skip)]
        text: String,
        /// If a broker logged them at its start: the number of their first line in its log.
        logged_at: Option<u64>,
    },
    /// The output of `df`.
    Volumes(Vec<Mounted>),
    DiskUse(DiskUse),
    /// The output of `kafka-consumer-groups --describe`.
    Commits(Vec<ListedCommit>),
    /// Text of `kafka-dump-log`. The segments of the capture have its facts.
    DumpText,
    OpenFiles(OpenFiles),
    ApplicationLogs(ApplicationLogs),
    EmptyLogDir(EmptyLogDir),
    /// A file that was passed over. `why` is a clause without a full stop.
    Unused {
        why: String,
    },
    /// A file that may bear on the verdict, and that could not be read or understood.
    Unreadable {
        why: String,
    },
    /// The rest of a compressed file that is cut off or corrupt.
    CutOff {
        why: String,
    },
}

/// One row of `df`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mounted {
    pub path: String,
    pub volume: Volume,
    /// The figures in `volume` are inodes, as from `df -i`.
    pub counts_inodes: bool,
    /// A log directory of the input is on it.
    pub is_matched: bool,
}

/// The output of `du`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiskUse {
    /// Each path with its bytes.
    pub paths: Vec<(String, u64)>,
    /// The unit of the plain numbers, if the paste does not show the command.
    pub assumed_unit_bytes: Option<u64>,
}

/// One row of `kafka-consumer-groups --describe`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListedCommit {
    pub commit: Commit,
    pub log_end_offset: Option<i64>,
}

impl ListedCommit {
    /// The offsets from the commit to the log end. It is negative for a commit past the end.
    pub fn lag(&self) -> Option<i64> {
        self.log_end_offset?.checked_sub(self.commit.offset)
    }
}

/// The descriptors of a broker's process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OpenFiles {
    pub descriptors: u64,
    /// The descriptors of segment files.
    pub by_topic: BTreeMap<String, u64>,
    /// The number of those whose file is deleted.
    pub deleted: u64,
}

/// A listing of the files that log4j and the JVM write.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ApplicationLogs {
    pub files: u64,
    pub bytes: u64,
}

/// A listing of a log directory that has no partition.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct EmptyLogDir {
    /// The mtime of its oldest file.
    pub created_ms: Option<i64>,
}

impl Attachment {
    /// Something that the file at `path` shows.
    pub fn new(path: &str, content: Content) -> Self {
        Self { path: path.to_owned(), node_id: None, was_found: false, content }
    }

    /// The folder that holds the file.
    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The log, if it is one.
    pub fn log(&self) -> Option<&BrokerLog> {
        match &self.content {
            Content::BrokerLog(log) => Some(log),
            _ => None,
        }
    }

    /// The log, if it is one, to be changed.
    pub fn log_mut(&mut self) -> Option<&mut BrokerLog> {
        match &mut self.content {
            Content::BrokerLog(log) => Some(log),
            _ => None,
        }
    }

    /// The text of its settings. A bundle does not keep it.
    pub fn settings_text(&self) -> Option<&str> {
        match &self.content {
            Content::Settings { text, .. } if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// Its rows of `kafka-consumer-groups --describe`.
    pub fn commits(&self) -> &[ListedCommit] {
        if let Content::Commits(commits) = &self.content { commits } else { &[] }
    }

    /// Whether anything was learnt from it.
    pub fn is_used(&self) -> bool {
        !matches!(
            self.content,
            Content::Unused { .. } | Content::Unreadable { .. } | Content::CutOff { .. }
        )
    }
}
