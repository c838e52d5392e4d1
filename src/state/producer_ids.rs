//! How many producer ids a partition has, how fast new ones come, and how many are used only once.

use serde::Serialize;

use super::PartitionView;
use crate::base::units::{HOUR, SECOND};
use crate::format::snapshot::ProducerEntry;
use crate::ingest::transactions::{CurrentProducers, IdSample, SeenIds};
use crate::rules::producer_state::is_expired;

/// The producer ids of one partition.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ProducerIds {
    /// In the log if every batch was read, and otherwise in the broker's state.
    pub count: u64,
    /// There were too many ids to follow, so the figures are estimates from a sample.
    pub capped: bool,
    /// Those of them that wrote one batch, which was their first.
    pub one_shot: u64,
    /// By their first timestamps. `None` if those span less than a second.
    pub new_per_hour: Option<f64>,
    /// Those that the broker still holds in memory.
    pub live: u64,
}

impl ProducerIds {
    /// From the broker's state alone. A last batch that starts at sequence 0 is the only one.
    pub fn remembered(log: &PartitionView<'_>, current: &CurrentProducers) -> Self {
        let sampled = || current.state.producers().filter(|it| current.sample.has(it.producer_id));
        let once =
            |it: &ProducerEntry| it.producer_epoch == 0 && it.last_sequence == it.offset_delta;
        let expiration_ms = log.settings.longest_producer_id_expiration_ms();
        let live = sampled().filter(|it| !is_expired(it, log.now_ms, expiration_ms)).count();
        let ids = sampled().map(|it| (once(it), it.timestamp));
        Self { live: live as u64 * current.sample.weight(), ..Self::of(ids, current.sample) }
    }

    /// Replaces the counts with those of a walk through the whole log.
    pub fn with_log(self, seen: &SeenIds) -> Self {
        let all = Self::of(seen.by_id.values().map(|it| (it.one_shot, it.first_ms)), seen.sample);
        Self { live: self.live, capped: self.capped || all.capped, ..all }
    }

    fn of(ids: impl Iterator<Item = (bool, i64)>, sample: IdSample) -> Self {
        let (mut count, mut one_shot, mut times) = (0, 0, Vec::new());
        for (once, first_ms) in ids {
            count += sample.weight();
            one_shot += u64::from(once) * sample.weight();
            times.extend(Some(first_ms).filter(|ms| *ms >= 0));
        }
        let new_per_hour = per_hour(times).map(|rate| rate * sample.weight() as f64);
        Self { count, capped: !sample.is_whole(), one_shot, new_per_hour, live: 0 }
    }
}

/// The rate over all but the outer twentieths, so that one stray timestamp does not decide it.
fn per_hour(mut times: Vec<i64>) -> Option<f64> {
    times.sort_unstable();
    let middle = &times[times.len() / 20..times.len() - times.len() / 20];
    let span_ms = middle.last()? - middle.first()?;
    (span_ms >= SECOND).then(|| (middle.len() - 1) as f64 * HOUR as f64 / span_ms as f64)
}
