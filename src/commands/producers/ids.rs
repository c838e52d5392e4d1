//! How many producer ids a partition has, how fast new ones come, and how many are used only once.

use serde::Serialize;

use super::history::SeenIds;
use crate::base::text::{count, grouped};
use crate::base::units::{HOUR, SECOND, duration, size};
use crate::findings::{Code, Finding, Fix, Severity};
use crate::format::snapshot::{ENTRY_SIZE, ProducerEntry};
use crate::rules::producer_state::{ProducerState, is_expired};
use crate::state::PartitionView;

/// A flood has at least this many ids that were used once, and they are most of all ids.
const FLOOD_IDS: u64 = 100;
/// A slower flood is worth a warning only once the broker holds [`HEAVY_IDS`].
const FAST_IDS_PER_HOUR: f64 = 100.0;
const HEAVY_IDS: u64 = 10_000;

/// Clients make a new producer for each send.
pub const FLOOD: Code = Code {
    name: "producer-id-flood",
    summary: "Producer ids pile up, most of them used for a single batch",
    meaning: "Each new idempotent producer gets an id, and every replica keeps that id in memory \
              and in each snapshot until producer.id.expiration.ms after its last write. A client \
              that makes a producer for each send, as short-lived functions do, can fill the \
              brokers' heaps. It is a warning while the broker holds 100 ids and 100 more come \
              each hour, or while it holds 10,000.",
    action: "Make the client reuse one producer, or set enable.idempotence=false in it. Until \
             then, a lower producer.id.expiration.ms on the brokers makes them forget sooner; \
             keep it above the clients' delivery.timeout.ms.",
};

/// The producer ids of one partition.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ids {
    /// In the log if every batch was read, and otherwise in the broker's state.
    pub count: u64,
    /// There are more in the log than were followed; the figures are those of the first.
    pub capped: bool,
    /// Those of them that wrote one batch, which was their first.
    pub one_shot: u64,
    /// By their first timestamps. `None` if those span less than a second.
    pub new_per_hour: Option<f64>,
    /// Those that the broker still holds in memory.
    pub live: u64,
}

impl Ids {
    /// From a walk through the whole log.
    pub fn in_log(log: &PartitionView<'_>, state: &ProducerState, seen: &SeenIds) -> Self {
        let ids = seen.by_id.values().map(|seen| (seen.one_shot, seen.first_ms));
        Self { capped: seen.capped, ..Self::of(log, state, ids) }
    }

    /// From the state alone, where a last batch that starts at sequence 0 is the only one.
    pub fn remembered(log: &PartitionView<'_>, state: &ProducerState) -> Self {
        let once =
            |it: &ProducerEntry| it.producer_epoch == 0 && it.last_sequence == it.offset_delta;
        Self::of(log, state, state.producers().map(|it| (once(it), it.timestamp)))
    }

    fn of(
        log: &PartitionView<'_>,
        state: &ProducerState,
        ids: impl Iterator<Item = (bool, i64)>,
    ) -> Self {
        let (mut count, mut one_shot, mut times) = (0, 0, Vec::new());
        for (once, first_ms) in ids {
            count += 1;
            one_shot += u64::from(once);
            times.extend(Some(first_ms).filter(|ms| *ms >= 0));
        }
        let expiration_ms = log.config().producer_id_expiration_ms;
        let live = state.producers().filter(|it| !is_expired(it, log.now_ms, expiration_ms));
        let new_per_hour = per_hour(times);
        Self { count, capped: false, one_shot, new_per_hour, live: live.count() as u64 }
    }

    /// The finding, if they are a flood.
    pub fn finding(&self, log: &PartitionView<'_>) -> Option<Finding> {
        if self.one_shot < FLOOD_IDS || self.one_shot * 2 < self.count {
            return None;
        }
        let fast = self.new_per_hour.is_none_or(|rate| rate >= FAST_IDS_PER_HOUR);
        let heavy = self.live >= if fast { FLOOD_IDS } else { HEAVY_IDS };
        let rate = self.new_per_hour.map_or(String::new(), |rate| {
            format!(" New ones came at about {} an hour.", grouped(rate.round()))
        });
        let message = format!(
            "{}% of {}{} wrote a single batch.{rate} The broker holds {} of them, each for {} \
             after its last write, which makes a snapshot {}.",
            self.one_shot * 100 / self.count,
            if self.capped { "the first " } else { "" },
            count(self.count, "producer id"),
            grouped(self.live),
            duration(log.config().producer_id_expiration_ms),
            size(self.live * ENTRY_SIZE as u64),
        );
        let severity = if heavy { Severity::Warning } else { Severity::Info };
        let advice = "Make the client reuse one producer, or set enable.idempotence=false in it.";
        let finding = Finding::new(&FLOOD, severity, message).in_partition(&log.partition.name);
        Some(finding.with_fix(Fix::advice(advice)))
    }
}

/// The rate over all but the outer twentieths, so that one stray timestamp does not decide it.
fn per_hour(mut times: Vec<i64>) -> Option<f64> {
    times.sort_unstable();
    let middle = &times[times.len() / 20..times.len() - times.len() / 20];
    let span_ms = middle.last()? - middle.first()?;
    (span_ms >= SECOND).then(|| (middle.len() - 1) as f64 * HOUR as f64 / span_ms as f64)
}
