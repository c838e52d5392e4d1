//! Writes partitions from given batches. Like a follower, it keeps their offsets and timestamps and
//! rejects none. Segments roll by the usual rules, and nothing is deleted.

use std::iter::Peekable;

use super::report::WrittenPartition;
use super::{Batches, Destination, finish};
use crate::base::error::Result;
use crate::format::encode::{BatchSpec, Encoder, NewRecord, RecordHeader};
use crate::rules::roll::Incoming;
use crate::sim::layout::Layout;
use crate::sim::{Log, Scenario};

/// A record that owns its bytes.
#[derive(Clone, Debug, Default)]
pub struct GivenRecord {
    pub offset: i64,
    /// -1 for none.
    pub timestamp: i64,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<RecordHeader>,
}

/// A batch that its format can hold, and that starts after the one before it.
#[derive(Clone, Debug)]
pub struct GivenBatch {
    /// The topic and number of its partition, if that is not the job's.
    pub partition: Option<(String, i32)>,
    pub spec: BatchSpec,
    pub records: Vec<GivenRecord>,
}

/// Writes a partition for each run of batches that name the same one.
pub(super) fn write(
    batches: Batches<'_>,
    scenario: &Scenario,
    layout: &Layout,
    destination: &mut Destination<'_>,
) -> Result<Vec<WrittenPartition>> {
    let mut batches = batches.peekable();
    let mut partitions = vec![partition(&mut batches, scenario, layout, destination)?];
    while batches.peek().is_some() {
        partitions.push(partition(&mut batches, scenario, layout, destination)?);
    }
    Ok(partitions)
}

fn partition(
    batches: &mut Peekable<Batches<'_>>,
    scenario: &Scenario,
    layout: &Layout,
    destination: &mut Destination<'_>,
) -> Result<WrittenPartition> {
    let first = batches.peek().and_then(|first| first.as_ref().ok());
    let own_name = first.and_then(|batch| batch.partition.clone());
    let start_offset = first.map_or(0, |batch| batch.spec.base_offset);
    // Each batch's timestamp is used as the broker's clock.
    let first_timestamp = first.and_then(|batch| Some(batch.records.first()?.timestamp));
    let mut now_ms = first_timestamp.filter(|ms| *ms >= 0).unwrap_or(scenario.start_ms);
    let mut end_ms = now_ms;

    let (topic, number) =
        own_name.clone().unwrap_or((layout.topic.clone(), *layout.partitions.start()));
    let (mut writer, written) = destination.begin(scenario, layout, (&topic, number))?;
    writer.roll(start_offset, now_ms)?;
    let mut log = Log::new(scenario.config, start_offset, now_ms, scenario.seed);
    let (start_ms, mut encoder, mut has_markers) = (now_ms, Encoder::default(), false);
    let belongs =
        |next: &Result<GivenBatch>| !matches!(next, Ok(next) if next.partition != own_name);
    while let Some(GivenBatch { mut spec, records, .. }) = batches.next_if(belongs).transpose()? {
        if spec.magic == 2 && !spec.control {
            spec.codec = scenario.topic_codec.unwrap_or(spec.codec);
        }
        encoder.begin(&spec);
        records.iter().for_each(|record| encoder.push(&record.borrowed()));
        let batch = encoder.finish();
        now_ms = Some(batch.header.max_timestamp).filter(|ms| *ms >= 0).unwrap_or(now_ms);
        end_ms = end_ms.max(now_ms);
        if log.append(spec.base_offset, &Incoming::of(&batch.header), now_ms - start_ms) {
            writer.roll(spec.base_offset, now_ms)?;
        }
        writer.append(&batch, now_ms)?;
        has_markers |= spec.control;
    }

    log.update_active();
    let written = WrittenPartition {
        log_start_offset: start_offset,
        log_end_offset: log.end_offset,
        end_ms,
        segments: log.lives.iter().map(Into::into).collect(),
        ..written
    };
    let mut written = finish(writer, written)?;
    if !has_markers {
        written.note_missing_markers();
    }
    Ok(written)
}

impl GivenRecord {
    fn borrowed(&self) -> NewRecord<'_> {
        let Self { offset, timestamp, ref headers, .. } = *self;
        NewRecord {
            offset,
            timestamp,
            key: self.key.as_deref(),
            value: self.value.as_deref(),
            headers,
        }
    }
}
