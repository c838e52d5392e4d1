//! The state of a running stream: when it sends, and what.

use super::random::draw;
use super::scenario::{Stream, ValueKind};
use super::sizer::Sizer;
use super::values::Values;
use crate::format::batch::{Batch, NO_TIMESTAMP};
use crate::format::codec::Codec;
use crate::format::encode::{BatchSpec, Encoder, NewRecord};
use crate::format::record::TxnMarker;

/// The progress of one stream.
#[derive(Debug)]
pub struct Sender<'a> {
    pub stream: &'a Stream,
    seed: u64,
    until_ms: i64,
    /// When the next turn is due before jitter.
    planned_ms: i64,
    /// Records sent, the refused ones too.
    sent_records: u64,
    taken_batches: u64,
    taken_bytes: u64,
    /// The producer whose transaction is open.
    open_producer_id: Option<i64>,
    sizer: Sizer,
}

/// The description of one batch, from which its bytes can be built.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    pub stream: &'a Stream,
    seed: u64,
    /// The number of its first record within the stream.
    first: u64,
    pub timestamp: i64,
    /// Its size without compression.
    pub plain_bytes: u64,
}

impl<'a> Sender<'a> {
    /// A stream that has sent nothing, in a scenario that lasts `duration_ms`.
    pub fn new(stream: &'a Stream, seed: u64, duration_ms: i64) -> Self {
        Self {
            stream,
            seed,
            until_ms: stream.until_ms.min(duration_ms),
            planned_ms: stream.from_ms,
            sent_records: 0,
            taken_batches: 0,
            taken_bytes: 0,
            open_producer_id: None,
            sizer: Sizer::default(),
        }
    }

    /// The time of the next turn, if there is one. Each call moves on by a turn.
    #[inline]
    pub fn next_turn_ms(&mut self) -> Option<i64> {
        let mut at_ms = self.planned_ms;
        if self.stream.jitter_ms > 0 {
            let late_ms = draw(!self.seed, at_ms as u64) % self.stream.jitter_ms as u64;
            at_ms = at_ms.saturating_add(late_ms as i64);
        }
        self.planned_ms = self.planned_ms.saturating_add(self.stream.every_ms);
        (at_ms < self.until_ms).then_some(at_ms)
    }

    /// Whether the stream has sent its `total_bytes`.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.taken_bytes >= self.stream.total_bytes
    }

    /// The next batch, sent at `now_ms`.
    #[inline]
    pub fn draft(&mut self, now_ms: i64) -> Draft<'a> {
        let Self { stream, seed, sent_records: first, .. } = *self;
        self.sent_records = first.saturating_add(stream.records.into());
        let shifted = now_ms.saturating_add(stream.timestamp_shift_ms);
        let timestamp = if stream.timestamps { shifted } else { NO_TIMESTAMP };
        Draft { stream, seed, first, timestamp, plain_bytes: self.sizer.size_bytes(stream, first) }
    }

    /// Fills in the producer of the next batch. A refused batch uses up no sequence numbers.
    #[inline]
    pub fn sign(&self, spec: BatchSpec) -> BatchSpec {
        let ids = &self.stream.producer_ids;
        if ids.is_empty() {
            return spec;
        }
        let producers = (ids.end - ids.start) as u64;
        let per_round = self.stream.transactions.map_or(1, |transactions| transactions.batches);
        let (round, within) = (self.taken_batches / per_round, self.taken_batches % per_round);
        let own_batches = round / producers * per_round + within;
        BatchSpec {
            producer_id: ids.start + (round % producers) as i64,
            producer_epoch: 0,
            base_sequence: own_batches.wrapping_mul(self.stream.records.into()) as i32 & i32::MAX,
            transactional: self.stream.transactions.is_some(),
            ..spec
        }
    }

    /// Records that the log accepted a batch.
    #[inline]
    pub fn taken(&mut self, spec: &BatchSpec, size_bytes: u64) {
        self.taken_batches += 1;
        self.taken_bytes = self.taken_bytes.saturating_add(size_bytes);
        self.open_producer_id = spec.transactional.then_some(spec.producer_id);
    }

    /// The producer and the marker, if a transaction ends now. `last` is set after the last batch.
    #[inline]
    pub fn end_transaction(&mut self, last: bool) -> Option<(i64, TxnMarker)> {
        let (producer_id, plan) = (self.open_producer_id?, self.stream.transactions?);
        let ends =
            if last { !plan.leave_open } else { self.taken_batches.is_multiple_of(plan.batches) };
        if !ends {
            return None;
        }
        self.open_producer_id = None;
        let ordinal = self.taken_batches.div_ceil(plan.batches);
        let commit = plan.abort_every.is_none_or(|every| !ordinal.is_multiple_of(every));
        Some((producer_id, TxnMarker { commit, coordinator_epoch: 0 }))
    }
}

/// Turns drafts into bytes.
#[derive(Default)]
pub struct Builder<'a> {
    encoder: Encoder,
    /// The stream and the codec of the previous batch, if all batches of that stream have the same
    /// records.
    repeatable: Option<(&'a Stream, Codec)>,
    values: Values,
    key: Vec<u8>,
}

impl<'a> Builder<'a> {
    /// Builds the batch that ends a transaction.
    pub fn marker(&mut self, spec: &BatchSpec, marker: TxnMarker, now_ms: i64) -> Batch<'_> {
        self.repeatable = None;
        self.encoder.marker(spec, marker, now_ms)
    }

    /// Builds a batch. The result borrows the builder until the next batch is built.
    #[inline]
    pub fn build(&mut self, draft: &Draft<'a>, spec: &BatchSpec) -> Batch<'_> {
        let Draft { stream, seed, first, timestamp, .. } = *draft;
        if self
            .repeatable
            .is_some_and(|(last, codec)| std::ptr::eq(last, stream) && codec == spec.codec)
        {
            return self.encoder.repeat(spec, timestamp);
        }
        let alike = stream.values == ValueKind::X
            && stream.key_bytes.is_none()
            && stream.tombstone_every.is_none();
        self.repeatable = (alike && stream.magic == 2).then_some((stream, spec.codec));
        self.encoder.begin(spec);
        for index in 0..stream.records {
            let number = first.saturating_add(index.into());
            let key =
                stream.key_bytes.map(|least| padded(stream.key(number), least, &mut self.key));
            let value = (!stream.is_tombstone(number)).then(|| {
                self.values.value(stream.values, stream.value_bytes as usize, seed, number)
            });
            let offset = spec.base_offset + i64::from(index);
            self.encoder.push(&NewRecord {
                offset,
                timestamp,
                key,
                value,
                headers: &stream.headers,
            });
        }
        self.encoder.finish()
    }
}

/// `number` in decimal, with zeros before it up to `least_bytes`.
#[inline]
fn padded(number: u64, least_bytes: u32, out: &mut Vec<u8>) -> &[u8] {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    out.clear();
    out.resize((least_bytes as usize).saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn computed_sizes_are_those_of_the_built_batches() {
        let shapes = [(2, 1), (2, 7), (2, 65), (2, 300), (1, 1), (0, 1)];
        let keys = [(None, None), (Some(0), None), (Some(1), Some(11)), (Some(3), Some(1000))];
        for ((magic, records), (key_bytes, keys)) in
            shapes.iter().flat_map(|s| keys.map(|k| (*s, k)))
        {
            for tombstone_every in [None, Some(1), Some(9)] {
                let stream = Stream {
                    magic,
                    records,
                    key_bytes,
                    keys,
                    tombstone_every,
                    value_bytes: 56,
                    ..Stream::default()
                };
                let (mut sender, mut builder) = (Sender::new(&stream, 0, 0), Builder::default());
                for _ in 0..1200 / records {
                    let draft = sender.draft(0);
                    let built = builder.build(&draft, &BatchSpec { magic, ..BatchSpec::default() });
                    assert_eq!(draft.plain_bytes, built.bytes.len() as u64, "{draft:?}");
                }
            }
        }
    }
}
