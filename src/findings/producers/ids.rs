//! Producer ids that pile up.

use crate::base::text::{count, grouped};
use crate::base::units::{duration, size};
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::format::snapshot::ENTRY_SIZE;
use crate::settings::Release;
use crate::state::PartitionView;
use crate::state::producer_ids::ProducerIds;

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

struct Flood {
    ids: ProducerIds,
    /// How long an idle id is kept, in each part of the range of releases.
    expiration_ms: Vec<(Release, i64)>,
}

/// The finding, if most of many ids were used only once.
pub fn find(log: &PartitionView<'_>, ids: &ProducerIds) -> Option<Finding> {
    let flood = Flood { ids: *ids, expiration_ms: log.settings.producer_id_expiration() };
    let is_flood = ids.one_shot >= FLOOD_IDS && ids.one_shot * 2 >= ids.count;
    is_flood.then(|| Finding::of(&flood).in_partition(&log.partition.name))
}

impl Evidence for Flood {
    fn code(&self) -> &'static Code {
        &FLOOD
    }

    fn severity(&self) -> Severity {
        let fast = self.ids.new_per_hour.is_none_or(|rate| rate >= FAST_IDS_PER_HOUR);
        let heavy = self.ids.live >= if fast { FLOOD_IDS } else { HEAVY_IDS };
        if heavy { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        let ids = self.ids;
        let rate = ids.new_per_hour.map_or(String::new(), |rate| {
            format!(" About {} new ids appear each hour.", grouped(rate.round()))
        });
        let in_release = |(release, ms): &(Release, i64)| match self.expiration_ms.len() {
            1 => duration(*ms),
            _ => format!("{} (Kafka {release})", duration(*ms)),
        };
        let kept = self.expiration_ms.iter().map(in_release).collect::<Vec<_>>().join(" or ");
        format!(
            "{}% of {}{} wrote a single batch.{rate} The broker holds {} ids, each for {} after \
             its last write. A snapshot of them takes {}.",
            ids.one_shot * 100 / ids.count,
            if ids.capped { "an estimated " } else { "" },
            count(ids.count, "producer id"),
            grouped(ids.live),
            kept,
            size(ids.live * ENTRY_SIZE as u64),
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(
            "Make the client reuse one producer, or set enable.idempotence=false in it.",
        )]
    }
}
