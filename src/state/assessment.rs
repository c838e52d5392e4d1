//! One partition's retention under the settings asked for, and under today's where they differ.

use serde::ser::{Serialize, Serializer};

use super::answer::Cause;
use super::forecast::Forecast;
use super::outcome::{Lookup, Outcome, Question};
use super::remote::RemoteSummary;
use super::{BrokerView, PartitionView, Rate};
use crate::format::names::DirState;
use crate::model::{Counts, Coverage, Leftover, ListedSizes, Usage};
use crate::rules::retention::DeletionForecast;
use crate::rules::roll::RollReason;
use crate::rules::timestamp::AgeBasis;
use crate::settings::{Certainty, DiskSettings, Level, Resolved};

/// All that a scan says about one partition. It serialises as an entry of `partitions`.
#[derive(Clone, Debug)]
pub struct Assessment<'a> {
    pub node_id: Option<i32>,
    /// What the sizes are worth, if the facts come from a listing.
    pub sizes: Option<ListedSizes>,
    pub log: PartitionView<'a>,
    pub forecast: Forecast,
    /// The same log without `--set`, where that replaces a known value.
    pub today: Option<Box<PartitionView<'a>>>,
    pub lookup: Option<Lookup>,
}

impl<'a> Assessment<'a> {
    /// Judges a log, and answers a question about one of its records.
    pub fn new(
        node: &BrokerView<'a>,
        log: PartitionView<'a>,
        today: Option<PartitionView<'a>>,
        question: Option<Question>,
    ) -> Self {
        let forecast = Forecast::of(&log);
        let lookup = question.map(|question| Lookup::of(&log, &forecast, question));
        let node_id = node.broker.node_id;
        let sizes = node.capture.listing.map(|listing| listing.sizes);
        Self { node_id, sizes, log, forecast, today: today.map(Box::new), lookup }
    }

    /// The log under the settings that the broker is believed to run with.
    pub fn in_force(&self) -> &PartitionView<'a> {
        self.today.as_deref().unwrap_or(&self.log)
    }

    /// What the settings asked for lead to.
    pub fn outcome(&self) -> Outcome {
        Outcome::of(&self.log, &self.forecast)
    }

    /// What today's settings lead to, if they are others.
    pub fn outcome_today(&self) -> Option<Outcome> {
        self.today.as_deref().map(|today| Outcome::of(today, &Forecast::of(today)))
    }

    /// Why a segment was closed. The past is judged by today's settings first.
    pub fn roll_reason(&self, index: usize) -> Option<RollReason> {
        self.in_force().roll_reason(index).or_else(|| self.log.roll_reason(index))
    }

    /// The age of the oldest record, in either tier. For a remote segment it is a lower bound.
    pub fn oldest_age_ms(&self) -> Option<i64> {
        let remote = self.log.remote.known().and_then(|remote| remote.segments.first());
        let local = self.log.oldest_from(0).map(|(_, timestamp)| timestamp);
        let oldest = remote.map(|segment| segment.max_timestamp).into_iter().chain(local).min()?;
        Some(self.log.now_ms.saturating_sub(oldest))
    }

    /// The sums over the segments whose batches were all read.
    pub fn counts(&self) -> Option<Counts> {
        let counted =
            self.log.partition.chosen_segments().filter_map(|(_, segment)| segment.log.counts);
        counted.reduce(|mut sum, counts| {
            sum.add(&counts);
            sum
        })
    }

    /// A size, unless the facts come from a listing of names alone.
    pub fn known_bytes(&self, bytes: u64) -> Option<u64> {
        (self.sizes != Some(ListedSizes::Missing)).then_some(bytes)
    }

    /// Whether there is enough to judge retention by.
    pub fn is_judged(&self) -> bool {
        self.log.is_served()
            && !matches!(self.sizes, Some(ListedSizes::Missing | ListedSizes::PerPartition))
    }

    /// The segments that were asked for. `kafka-log-dirs` shows none.
    pub fn segments(&self) -> impl Iterator<Item = SegmentRow<'_>> {
        let shown = self
            .log
            .partition
            .chosen_segments()
            .filter(|_| self.sizes != Some(ListedSizes::PerPartition));
        shown.map(|(index, segment)| SegmentRow {
            index,
            base_offset: segment.base_offset,
            file_name: segment.file_name.as_deref(),
            size_bytes: self.known_bytes(segment.size_bytes),
            active: self.log.is_active(index),
            batches: segment.log.counts.map(|counts| counts.batches),
            records: segment.log.counts.map(|counts| counts.records),
            first_offset: segment.log.first.map(|first| first.base_offset),
            last_offset: segment.log.last_offset,
            min_timestamp: segment.log.min_timestamp,
            max_timestamp: segment.max_timestamp(),
            mtime_ms: segment.mtime_ms,
            padding_bytes: segment.log.padding_bytes,
            read: segment.log.coverage,
            age_from: self.log.age_basis(index),
            roll_reason: self.roll_reason(index),
            retention: self.log.fates[index],
            retention_today: self.today.as_ref().map(|today| today.fates[index]),
        })
    }
}

impl<'a> BrokerView<'a> {
    /// Assesses every partition that was asked for.
    pub fn assessments(&self, question: Option<Question>) -> Vec<Assessment<'a>> {
        let assess = |(log, today)| Assessment::new(self, log, today, question);
        self.logs_and_today().map(assess).collect()
    }

    /// Every partition, under the settings that the broker is believed to run with. `--set` counts
    /// only where it supplies a value that no other source gives.
    pub fn logs_in_force(&self) -> Vec<PartitionView<'a>> {
        self.logs_and_today().map(|(log, today)| today.unwrap_or(log)).collect()
    }

    /// Each partition, and the same partition without `--set` where that replaces a known value.
    fn logs_and_today(
        &self,
    ) -> impl Iterator<Item = (PartitionView<'a>, Option<PartitionView<'a>>)> {
        let settings = &self.settings;
        let today =
            settings.has_overrides().then(|| self.logs_under(&settings.without_overrides()));
        let mut today = today.into_iter().flatten();
        let from_disk = settings.disk() == DiskSettings::Complete;
        self.logs().into_iter().map(move |log| {
            let today = today.next().filter(|today| {
                today.config() != log.config() && (from_disk || replaces_known(&log, today))
            });
            (log, today)
        })
    }
}

/// Whether `--set` has changed a value that some other source gave, and not just an assumed one.
fn replaces_known(log: &PartitionView<'_>, today: &PartitionView<'_>) -> bool {
    today.settings.governing().any(|old| {
        let given = old.winner.level != Level::Default || old.certainty == Certainty::Known;
        given && log.settings.get(old.key().name).is_some_and(|new| new.value() != old.value())
    })
}

/// One segment, as an entry of `segments`.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct SegmentRow<'a> {
    /// Its place in the partition.
    #[serde(skip)]
    pub index: usize,
    pub base_offset: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_name: Option<&'a str>,
    pub size_bytes: Option<u64>,
    pub active: bool,
    pub batches: Option<u64>,
    pub records: Option<u64>,
    pub first_offset: Option<i64>,
    pub last_offset: Option<i64>,
    pub min_timestamp: Option<i64>,
    pub max_timestamp: Option<i64>,
    pub mtime_ms: Option<i64>,
    pub padding_bytes: u64,
    pub read: Coverage,
    pub age_from: AgeBasis,
    pub roll_reason: Option<RollReason>,
    pub retention: DeletionForecast,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention_today: Option<DeletionForecast>,
}

/// Writes the rows as it makes them, so that 100,000 of them take no memory.
struct Rows<'a>(&'a Assessment<'a>);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.segments())
    }
}

#[derive(serde::Serialize)]
struct Entry<'a> {
    name: &'a str,
    path: &'a str,
    topic: Option<&'a str>,
    partition: Option<i32>,
    state: DirState,
    topic_id: Option<&'a str>,
    broker: Option<i32>,
    answer: String,
    #[serde(flatten)]
    cause: Cause,
    log_start_offset: Option<i64>,
    #[serde(flatten)]
    tiers: Option<Tiers>,
    log_end_offset: Option<i64>,
    high_watermark: Option<i64>,
    log_bytes: Option<u64>,
    bytes_past_retention: u64,
    disk: Usage,
    leftovers: &'a [Leftover],
    batches: Option<BatchSummary>,
    rate: Option<Rate>,
    approximate: bool,
    retention_certainty: Certainty,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome_today: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<Lookup>,
    config: &'a Resolved,
    segments: Rows<'a>,
}

/// The fields that only a tiered partition has.
#[derive(serde::Serialize)]
struct Tiers {
    local_log_start_offset: Option<i64>,
    remote: Option<RemoteSummary>,
}

impl Serialize for Assessment<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let partition = self.log.partition;
        let answer = self.answer();
        let entry = Entry {
            name: &partition.name,
            path: &partition.path,
            topic: partition.topic.as_deref(),
            partition: partition.partition,
            state: partition.state,
            topic_id: partition.topic_id.as_deref(),
            broker: self.node_id,
            answer: answer.paragraph(),
            cause: answer.cause,
            log_start_offset: self.log.log_start_offset(),
            tiers: self.log.remote.exists().then(|| Tiers {
                local_log_start_offset: partition.log_start_offset(),
                remote: self.log.remote.summary(),
            }),
            log_end_offset: partition.log_end_offset().filter(|_| self.known_bytes(0).is_some()),
            high_watermark: partition.checkpoints.high_watermark,
            log_bytes: self.known_bytes(partition.log_bytes()),
            bytes_past_retention: self.log.bytes_past_retention(),
            disk: partition.usage,
            leftovers: &partition.leftovers,
            batches: self.counts().and_then(BatchSummary::of),
            rate: self.forecast.rate,
            approximate: self.sizes.is_some(),
            retention_certainty: self.log.certainty(),
            outcome: self.outcome(),
            outcome_today: self.outcome_today(),
            record: self.lookup,
            config: &self.log.settings,
            segments: Rows(self),
        };
        entry.serialize(serializer)
    }
}

/// The shape of the batches that were read.
#[derive(Clone, Debug, serde::Serialize)]
pub struct BatchSummary {
    pub count: u64,
    pub records: u64,
    pub mean_bytes: u64,
    pub largest_bytes: u64,
    /// Batches by codec name, and by `v0`, `v1` or `v2`. Those with none are left out.
    pub codecs: std::collections::BTreeMap<&'static str, u64>,
    pub formats: std::collections::BTreeMap<&'static str, u64>,
    /// Plain size over size on disk, for the compressed batches that were opened.
    pub compression_ratio: Option<f64>,
}

impl BatchSummary {
    /// `None` if there are no batches.
    pub fn of(counts: Counts) -> Option<Self> {
        let used = |(_, batches): &(&str, u64)| *batches > 0;
        let codecs = crate::format::codec::Codec::ALL.map(|codec| codec.name());
        let (stored, plain) = counts.opened_bytes;
        Some(Self {
            count: counts.batches,
            records: counts.records,
            mean_bytes: counts.bytes.checked_div(counts.batches)?,
            largest_bytes: counts.largest_batch_bytes,
            codecs: codecs.into_iter().zip(counts.codecs).filter(used).collect(),
            formats: ["v0", "v1", "v2"].into_iter().zip(counts.formats).filter(used).collect(),
            compression_ratio: (stored > 0).then(|| plain as f64 / stored as f64),
        })
    }
}
