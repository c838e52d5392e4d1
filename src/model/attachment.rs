//! What a case holds beside Kafka's data: logs, settings and the output of tools.

use serde::{Deserialize, Serialize};

use super::broker_log::BrokerLog;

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
        /// They are what a broker logged at its start.
        is_logged: bool,
    },
    /// A file that was passed over. `why` is a clause without a full stop.
    Unused {
        why: String,
    },
    /// A file that may bear on the verdict, and that could not be read or understood.
    Unreadable {
        why: String,
    },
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

    /// Whether anything was learnt from it.
    pub fn is_used(&self) -> bool {
        !matches!(self.content, Content::Unused { .. } | Content::Unreadable { .. })
    }
}
