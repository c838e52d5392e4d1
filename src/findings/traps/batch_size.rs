//! Batches that the broker refuses for their size.

use super::TopicUnderLoad;
use crate::base::units::size;
use crate::findings::{Code, Evidence, Severity};
use crate::rules::append::{Offer, Refusal, refusal};

pub(super) const BATCH_TOO_LARGE: Code = Code {
    name: "batch-too-large",
    summary: "The broker refuses batches of the planned size",
    meaning: "A batch must fit in both max.message.bytes and segment.bytes. The plan's figures \
              assume that the broker accepts the batches anyway.",
    action: "Send smaller batches, or raise the limit that the finding names.",
};

pub(super) struct BatchTooLarge {
    batch_bytes: u64,
    refusal: Refusal,
}

pub(super) fn detect(topic: &TopicUnderLoad<'_>) -> Option<BatchTooLarge> {
    let bytes = topic.writes()?.batch_bytes;
    let offer = Offer { sent_bytes: bytes, stored_bytes: bytes, timestamp: 0, has_keys: true };
    Some(BatchTooLarge { batch_bytes: bytes, refusal: refusal(topic.config, &offer, 0)? })
}

impl Evidence for BatchTooLarge {
    fn code(&self) -> &'static Code {
        &BATCH_TOO_LARGE
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let (bytes, why) = (size(self.batch_bytes), self.refusal.label());
        format!("The broker refuses batches of {bytes}, because they are {why}.")
    }
}
