//! The secrets in the metadata log, which are shown only on request.

use super::Message;
use super::value::Value;

/// The text that replaces a secret. Kafka uses the same text in its own logs.
const MASK: &str = "[hidden]";

/// The resource types of a `ConfigRecord` whose keys Kafka validates: topic, client metrics and
/// group. A broker accepts any key, for its plug-ins.
const VALIDATED_RESOURCES: [i64; 3] = [2, 16, 32];

/// Words that make any key sensitive.
const SENSITIVE_WORDS: [&str; 8] =
    ["password", "secret", "jaas", "token", "credential", ".key", "certificate", "auth"];

/// The prefixes of the broker's own dynamic keys. Like Kafka, klogscan treats any other key as
/// sensitive.
const PLAIN_PREFIXES: [&str; 24] = [
    "advertised.listeners",
    "background.threads",
    "compression.",
    "cordoned.",
    "follower.",
    "group.",
    "leader.replication.",
    "listener.security.protocol.map",
    "listeners",
    "log.",
    "max.connection",
    "message.",
    "metric.reporters",
    "min.insync.",
    "num.",
    "producer.id.",
    "queued.",
    "remote.fetch.",
    "remote.list.",
    "remote.log.",
    "replica.",
    "share.",
    "transaction.",
    "unclean.",
];

impl Message<'_> {
    /// Whether records of this type can hold a secret.
    pub fn may_hold_secret(&self) -> bool {
        self.name == "ConfigRecord" || self.data.fields.iter().any(|field| field.secret)
    }

    /// Replaces credentials, token ids and the values of sensitive configs with `[hidden]`.
    pub fn mask_secrets(&mut self) {
        let sensitive_config = self.name == "ConfigRecord"
            && is_sensitive(self.data.int("resourceType"), self.data.text("name").unwrap_or(""));
        for (field, value) in self.data.fields.iter().zip(&mut self.data.values) {
            let secret = field.secret || (sensitive_config && field.name == "value");
            if secret && !matches!(value, None | Some(Value::Null)) {
                *value = Some(Value::Text(MASK.into()));
            }
        }
    }
}

fn is_sensitive(resource_type: Option<i64>, key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let known = resource_type.is_some_and(|kind| VALIDATED_RESOURCES.contains(&kind))
        || PLAIN_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
    !known || SENSITIVE_WORDS.iter().any(|word| key.contains(word))
}
