//! Estimates how long a scenario takes to simulate, before it starts.

use super::scenario::{Scenario, Stream};
use super::sizer::Sizer;
use crate::format::codec::Codec;

/// The cost of a batch of which only the size is needed, and the cost of a byte that is written.
const BATCH_NS: f64 = 20.0;
const WRITTEN_BYTE_NS: f64 = 1.0;

/// The work in a scenario. The numbers are estimates, and can exceed any integer type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    pub batches: f64,
    /// Their size before compression.
    pub plain_bytes: f64,
    /// Whether some batches have to be built, since they are compressed.
    pub compresses: bool,
    playing_ns: f64,
}

impl Effort {
    /// The work of playing `scenario` once.
    pub fn of(scenario: &Scenario) -> Self {
        let changed = scenario.changes.iter().map(|change| change.topic_codec);
        let topic_codec =
            changed.chain([scenario.topic_codec]).flatten().find(|c| *c != Codec::None);
        let mut effort = Self::default();
        for stream in &scenario.traffic {
            let size_bytes = Sizer::default().size_bytes(stream, 0) as f64;
            let batches = batches(stream, scenario.duration_ms).min(match stream.total_bytes {
                u64::MAX => f64::INFINITY,
                bytes => (bytes as f64 / size_bytes).ceil(),
            });
            let codec = stream.stored_codec(topic_codec);
            let (batch_ns, byte_ns) = codec_costs_ns(codec);
            effort.batches += batches;
            effort.plain_bytes += batches * size_bytes;
            effort.compresses |= codec != Codec::None;
            effort.playing_ns += batches * (sizing_ns(stream) + batch_ns + byte_ns * size_bytes);
        }
        effort
    }

    /// The time to play it and to write `written_bytes`, on a current processor and disk.
    pub fn time_ms(&self, written_bytes: f64) -> i64 {
        ((self.playing_ns + written_bytes * WRITTEN_BYTE_NS) / 1e6) as i64
    }
}

fn batches(stream: &Stream, duration_ms: i64) -> f64 {
    let span_ms = (stream.until_ms.min(duration_ms) - stream.from_ms).max(0) as u64;
    span_ms.div_ceil(stream.every_ms as u64) as f64 * stream.batches as f64
}

/// Records are sized in runs of equal size. A tombstone or a key of another length ends a run.
fn sizing_ns(stream: &Stream) -> f64 {
    let periods = [stream.tombstone_every, stream.keys].into_iter().flatten();
    BATCH_NS * (1.0 + periods.map(|period| f64::from(stream.records) / period as f64).sum::<f64>())
}

/// What a codec takes for each batch, and for each byte.
fn codec_costs_ns(codec: Codec) -> (f64, f64) {
    match codec {
        Codec::None => (0.0, 0.0),
        Codec::Gzip => (15_000.0, 15.0),
        Codec::Snappy | Codec::Lz4 => (500.0, 1.5),
        Codec::Zstd => (3000.0, 4.0),
    }
}
