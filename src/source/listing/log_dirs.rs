//! The JSON of `kafka-log-dirs --describe`: the size of each replica, and nothing of its segments.

use serde::Deserialize;

use crate::base::pattern;

/// One broker's answer.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BrokerSizes {
    /// The node id. `du` does not show it.
    pub broker: Option<i32>,
    pub log_dirs: Vec<DirSizes>,
}

/// One of its log directories.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DirSizes {
    pub log_dir: String,
    /// The exception's name, if the directory is offline.
    pub error: Option<String>,
    #[serde(default)]
    pub partitions: Vec<ReplicaSize>,
}

/// One replica.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaSize {
    /// `TOPIC-PARTITION`.
    pub partition: String,
    /// The bytes of its `.log` files.
    pub size: u64,
    /// It is being copied here from another directory.
    #[serde(default)]
    pub is_future: bool,
}

/// Parses the document, past the tool's two lines of chatter. `None` if the text has none.
pub fn parse(text: &str) -> Option<serde_json::Result<Vec<BrokerSizes>>> {
    #[derive(Deserialize)]
    struct Document {
        brokers: Vec<BrokerSizes>,
    }
    let start = pattern!(r#"\{\s*("version"\s*:\s*\d+\s*,\s*)?"brokers"\s*:"#).find(text)?.start();
    let mut documents = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Document>();
    let document = documents.next().filter(|_| text.contains("\"logDirs\""))?;
    Some(document.map(|document| document.brokers))
}
