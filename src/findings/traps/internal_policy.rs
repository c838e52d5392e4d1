//! A cleanup policy other than `compact` on a topic in which a coordinator keeps its state.

use super::TopicUnderLoad;
use crate::base::units::{duration, size};
use crate::findings::{Action, Code, Evidence, Fix, Severity};
use crate::settings::LogConfig;

pub(super) const OFFSETS_TOPIC_DELETES: Code = Code {
    name: "offsets-topic-deletes",
    summary: "__consumer_offsets or __transaction_state has a policy other than compact",
    meaning: "These topics hold the only copy of each group's commits and each transaction's \
              state. With delete in the policy, retention removes the last commit of a partition \
              that has been quiet. The group then resets its position when the coordinator next \
              loads the log. People set this to shrink a huge offsets topic, but the cause of \
              that size is a cleaner that has stopped.",
    action: "Set cleanup.policy=compact. If the topic is too large, run `klogscan compaction` on \
             the log directory to find out why the cleaner has stopped.",
};

pub(super) struct NotOnlyCompacted<'a> {
    topic: &'a str,
    config: &'a LogConfig,
}

pub(super) fn detect<'a>(topic: &TopicUnderLoad<'a>) -> Option<NotOnlyCompacted<'a>> {
    let name =
        topic.name.filter(|name| ["__consumer_offsets", "__transaction_state"].contains(name))?;
    (topic.config.delete || !topic.config.compact)
        .then_some(NotOnlyCompacted { topic: name, config: topic.config })
}

impl Evidence for NotOnlyCompacted<'_> {
    fn code(&self) -> &'static Code {
        &OFFSETS_TOPIC_DELETES
    }

    fn severity(&self) -> Severity {
        Severity::Warning
    }

    fn message(&self) -> String {
        let LogConfig { delete, compact, retention_ms, retention_bytes, .. } = *self.config;
        let limit = match (delete, retention_ms, retention_bytes) {
            (true, 0.., _) => format!("after {}", duration(retention_ms)),
            (true, _, 0..) => format!("once the log exceeds {}", size(retention_bytes as u64)),
            _ if compact => "as soon as a retention limit is set".to_owned(),
            _ => {
                return "cleanup.policy lacks compact, so this topic grows without limit."
                    .to_owned();
            }
        };
        match self.topic {
            "__consumer_offsets" => format!(
                "cleanup.policy has delete, so Kafka deletes the only commit of a quiet partition \
                 {limit}. The group then resets its position."
            ),
            _ => format!(
                "cleanup.policy has delete, so Kafka deletes the state of a quiet transactional id {limit}."
            ),
        }
    }

    fn fixes(&self) -> Vec<Fix> {
        let summary = "Compact this topic only. If it is too large, get the cleaner running.";
        vec![Fix::new(summary, Action::set(self.topic, "cleanup.policy", "compact"))]
    }
}
