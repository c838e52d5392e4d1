//! What the broker does at each event of a simulation, and the resulting report.

use super::consumer::Reader;
use super::disk::DiskMeter;
use super::log::Log;
use super::report::{RemoteOutcome, Report, SegmentLife};
use super::scenario::{Change, Scenario};
use super::sender::{Builder, Draft, Sender};
use super::storage::Storage;
use crate::base::error::{Error, Result};
use crate::base::text::grouped;
use crate::base::units::duration;
use crate::findings::scenario::BatchesRefused;
use crate::format::batch::NO_TIMESTAMP;
use crate::format::codec::Codec;
use crate::format::encode::BatchSpec;
use crate::format::record::TxnMarker;
use crate::rules::append::{Offer, Refusal, refusal, stored_timestamp};
use crate::rules::retention::{Limits, is_checked};
use crate::rules::roll::Incoming;

/// A history of this many segments takes about a gigabyte.
const MAX_ROLLS: usize = 5_000_000;

/// The log, with the meters and consumers that observe it.
pub struct Broker<'a, S> {
    pub log: Log,
    storage: &'a mut S,
    topic_codec: Option<Codec>,
    leader_epoch: i32,
    builder: Builder<'a>,
    readers: Vec<Reader<'a>>,
    pub disk: DiskMeter,
    peak_segments: usize,
    appended_batches: u64,
    /// In the order of [`Refusal::ALL`].
    refused_batches: [u64; Refusal::ALL.len()],
}

impl<'a, S: Storage> Broker<'a, S> {
    /// A broker with an empty log.
    pub fn new(scenario: &'a Scenario, storage: &'a mut S) -> Self {
        Self {
            log: Log::new(scenario.config, 0, scenario.start_ms, scenario.seed),
            storage,
            topic_codec: scenario.topic_codec,
            leader_epoch: 0,
            builder: Builder::default(),
            readers: scenario.consumers.iter().map(Reader::new).collect(),
            disk: DiskMeter::new(scenario.duration_ms),
            peak_segments: 0,
            appended_batches: 0,
            refused_batches: Default::default(),
        }
    }

    /// Appends the batches of one turn, and returns the time of the sender's next turn.
    #[inline]
    pub fn take_turn(&mut self, sender: &mut Sender<'a>, at_ms: i64) -> Result<Option<i64>> {
        self.let_consumers_read(at_ms);
        let next_ms = sender.next_turn_ms();
        for left in (0..sender.stream.batches).rev() {
            self.produce(sender, at_ms)?;
            let last = sender.is_spent() || (left == 0 && next_ms.is_none());
            if let Some((producer_id, marker)) = sender.end_transaction(last) {
                self.append_marker(producer_id, marker, at_ms)?;
            }
            if last {
                return Ok(None);
            }
        }
        Ok(next_ms)
    }

    #[inline]
    fn produce(&mut self, sender: &mut Sender<'a>, at_ms: i64) -> Result<()> {
        let now_ms = self.log.clock(at_ms);
        let draft = sender.draft(now_ms);
        let Draft { stream, timestamp, plain_bytes, .. } = draft;
        let spec = sender.sign(BatchSpec {
            magic: stream.magic,
            codec: stream.stored_codec(self.topic_codec),
            last_offset: self.log.end_offset.saturating_add(i64::from(stream.records) - 1),
            ..self.next_spec(now_ms)
        });

        let sent_bytes = (stream.codec != spec.codec).then(|| self.sent_bytes(&draft, &spec));
        // The compressed size is known only after running the codec.
        let built = (spec.codec != Codec::None).then(|| self.builder.build(&draft, &spec));
        let stored_bytes = built.map_or(plain_bytes, |batch| batch.bytes.len() as u64);
        let sent_bytes = sent_bytes.unwrap_or(stored_bytes);
        let offer =
            Offer { sent_bytes, stored_bytes, timestamp, has_keys: stream.key_bytes.is_some() };
        if let Some(reason) = refusal(self.log.config(), &offer, now_ms) {
            self.refuse(reason, &spec);
            return Ok(());
        }

        let max_timestamp = match stream.magic {
            0 => NO_TIMESTAMP,
            _ => stored_timestamp(self.log.config(), timestamp, now_ms),
        };
        let incoming =
            Incoming { size_bytes: stored_bytes, last_offset: spec.last_offset, max_timestamp };
        append(&mut self.log, self.storage, &incoming, at_ms)?;
        self.appended_batches += 1;
        sender.taken(&spec, stored_bytes);
        if !self.storage.keeps(spec.base_offset) {
            let header =
                spec.header(stream.records as i32, (timestamp, timestamp), stored_bytes as usize);
            self.storage.pass(&header, None, now_ms);
            return Ok(());
        }
        match built {
            Some(batch) => self.storage.append(&batch, now_ms),
            None => self.storage.append(&self.builder.build(&draft, &spec), now_ms),
        }
    }

    /// The size of a batch before the broker changes its codec.
    fn sent_bytes(&mut self, draft: &Draft<'a>, spec: &BatchSpec) -> u64 {
        match draft.stream.codec {
            Codec::None => draft.plain_bytes,
            codec => self.builder.build(draft, &BatchSpec { codec, ..*spec }).bytes.len() as u64,
        }
    }

    fn refuse(&mut self, reason: Refusal, spec: &BatchSpec) {
        self.refused_batches[reason as usize] += 1;
        if reason == Refusal::LargerThanSegment && spec.magic == 2 {
            // The broker makes this test only after it has noted the batch's epoch.
            self.storage.begin_epoch(spec.leader_epoch, spec.base_offset);
        }
    }

    fn append_marker(&mut self, producer_id: i64, marker: TxnMarker, at_ms: i64) -> Result<()> {
        let now_ms = self.log.clock(at_ms);
        let spec = BatchSpec { producer_id, producer_epoch: 0, ..self.next_spec(now_ms) };
        let batch = self.builder.marker(&spec, marker, now_ms);
        append(&mut self.log, self.storage, &Incoming::of(&batch.header), at_ms)?;
        self.appended_batches += 1;
        if self.storage.keeps(spec.base_offset) {
            return self.storage.append(&batch, now_ms);
        }
        self.storage.pass(&batch.header, Some(marker), now_ms);
        Ok(())
    }

    /// The header fields that the broker sets in the next batch.
    #[inline]
    fn next_spec(&self, now_ms: i64) -> BatchSpec {
        BatchSpec {
            base_offset: self.log.end_offset,
            leader_epoch: self.leader_epoch,
            append_time_ms: self.log.config().log_append_time.then_some(now_ms),
            ..BatchSpec::default()
        }
    }

    #[inline]
    fn let_consumers_read(&mut self, at_ms: i64) {
        self.readers.iter_mut().for_each(|reader| reader.read_until(at_ms, self.log.end_offset));
    }

    /// Lets the consumers read until `at_ms`. They lose any unread records below the log start
    /// offset.
    fn overtake_consumers(&mut self, at_ms: i64) {
        self.let_consumers_read(at_ms);
        self.readers.iter_mut().for_each(|reader| reader.skip_to(self.log.start_offset));
    }

    /// Records the peaks. The log only grows between two calls.
    pub fn measure(&mut self) {
        self.disk.measure(self.log.size_bytes);
        self.peak_segments = self.peak_segments.max(self.log.live_segments());
    }

    /// Runs a retention check.
    pub fn check_retention(&mut self, at_ms: i64) -> Result<()> {
        let (rolls, deletions) = (self.log.rolls.len(), self.log.deletions.len());
        self.log.check_retention(at_ms);
        if self.log.rolls.len() > rolls {
            rolled(&self.log, self.storage, self.log.end_offset, at_ms)?;
        }
        for segment in &self.log.lives[deletions..self.log.deletions.len()] {
            self.disk.delete(segment.size_bytes, segment.removed_at_ms.unwrap_or(at_ms));
            self.storage.delete(segment)?;
        }
        self.overtake_consumers(at_ms);
        Ok(())
    }

    /// Uploads segments, and applies retention to the remote tier.
    pub fn run_remote_tasks(&mut self, at_ms: i64) {
        self.log.run_remote_tasks(at_ms);
        self.overtake_consumers(at_ms);
    }

    /// Makes a change.
    pub fn change(&mut self, change: &Change) {
        if let Some(config) = change.config {
            self.log.configure(config);
            self.topic_codec = change.topic_codec;
        }
        self.log.remote.is_failing = change.uploads_fail.unwrap_or(self.log.remote.is_failing);
        if let Some(epoch) = change.leader_epoch {
            self.leader_epoch = epoch;
            self.storage.begin_epoch(epoch, self.log.end_offset);
        }
        let offset = change.delete_records_before.unwrap_or(0).min(self.log.end_offset);
        if offset > self.log.start_offset {
            self.log.start_offset = offset;
            self.storage.start_at(offset);
            self.overtake_consumers(change.at_ms);
        }
    }

    /// Ends the run.
    pub fn report(self, scenario: &Scenario) -> Report {
        let Self { mut log, disk, .. } = self;
        let Scenario { start_ms, duration_ms, .. } = *scenario;
        log.update_active();
        let total = Limits::total(&scenario.config);
        let outcome = std::mem::take(&mut log.remote.outcome);
        let remote =
            RemoteOutcome { retention_ms: total.ms, retention_bytes: total.bytes, ..outcome };
        let oldest = log.lives.iter().find(|life| life.gone_at_ms().is_none());
        let spans = |span: fn(&SegmentLife) -> Option<i64>| log.lives.iter().filter_map(span);
        let rejections = Refusal::ALL.into_iter().zip(self.refused_batches).filter(|(_, n)| *n > 0);
        let limits = Limits::local(&scenario.config);
        let finish = |reader: Reader<'_>| reader.finish(duration_ms, log.end_offset);
        Report {
            peak_log_bytes: disk.samples.iter().map(|s| s.peak_log_bytes).max().unwrap_or(0),
            peak_disk_bytes: disk.samples.iter().map(|s| s.peak_disk_bytes).max().unwrap_or(0),
            peak_segments: self.peak_segments,
            longest_lifetime_ms: spans(|s| Some(s.gone_at_ms()? - s.first_append_ms?)).max(),
            shortest_lifetime_ms: spans(|s| Some(s.gone_at_ms()? - s.last_append_ms?)).min(),
            longest_on_disk_ms: spans(|s| Some(s.removed_at_ms? - s.first_append_ms?)).max(),
            oldest_record_age_ms: oldest.and_then(|s| Some(duration_ms - s.first_append_ms?)),
            log_start_offset: log.start_offset,
            local_log_start_offset: scenario.is_tiered().then(|| log.local_start_offset()),
            remote: scenario.is_tiered().then_some(remote),
            is_unchecked: !is_checked(&scenario.config),
            log_end_offset: log.end_offset,
            rejected_batches: self.refused_batches.iter().sum(),
            rejections: rejections
                .map(|(reason, batches)| BatchesRefused { reason, batches })
                .collect(),
            appended_batches: self.appended_batches,
            start_ms,
            duration_ms,
            retention_ms: limits.ms,
            retention_bytes: limits.bytes,
            changes_at_ms: scenario
                .changes
                .iter()
                .filter(|c| c.config.is_some())
                .map(|c| c.at_ms)
                .collect(),
            consumers: self.readers.into_iter().map(finish).collect(),
            rolls: log.rolls,
            deletions: log.deletions,
            segments: log.lives,
            disk: disk.samples,
        }
    }
}

/// Appends at the log's end, and tells `storage` if that rolls a segment.
#[inline]
fn append(log: &mut Log, storage: &mut impl Storage, batch: &Incoming, at_ms: i64) -> Result<()> {
    let base_offset = log.end_offset;
    if log.append(base_offset, batch, at_ms) {
        rolled(log, storage, base_offset, at_ms)
    } else {
        Ok(())
    }
}

#[cold]
fn rolled(log: &Log, storage: &mut impl Storage, base_offset: i64, at_ms: i64) -> Result<()> {
    if log.rolls.len() > MAX_ROLLS {
        let (rolls, time) = (grouped(MAX_ROLLS), duration(at_ms));
        return Err(Error::new(format_args!("the log rolls {rolls} times in the first {time}"))
            .with_help(
                "That is too many to report. Shorten the scenario, or make segments larger.",
            ));
    }
    storage.roll(base_offset, log.config(), log.clock(at_ms))
}
