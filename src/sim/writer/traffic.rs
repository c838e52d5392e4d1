//! Partitions from a scenario's traffic: the simulator's engine, with files behind it.

use super::report::WrittenPartition;
use super::{Destination, PartitionWriter, finish};
use crate::base::error::{Error, Result};
use crate::base::units::size;
use crate::findings::Finding;
use crate::format::batch::{Batch, Header};
use crate::format::record::TxnMarker;
use crate::rules::producer_state::EXPIRY_CHECK_INTERVAL_MS;
use crate::rules::retention::Limits;
use crate::settings::LogConfig;
use crate::sim::layout::Layout;
use crate::sim::{Effort, NoFiles, Scenario, SegmentLife, Storage, play};

/// Writes each partition of `layout`.
pub(super) fn write(
    scenario: &Scenario,
    layout: &Layout,
    destination: &mut Destination<'_>,
) -> Result<Vec<WrittenPartition>> {
    let one = |(partition, index): (i32, u64)| {
        let scenario = Scenario { seed: scenario.seed.wrapping_add(index), ..scenario.clone() };
        let first_kept_offset = rehearse(&scenario, destination)?;
        let (writer, written) = destination.begin(&scenario, layout, (&layout.topic, partition))?;
        let mut files = Files {
            writer,
            first_kept_offset,
            linger_after_ms: destination.running.then_some(scenario.duration_ms),
            expiry_check_ms: scenario.start_ms,
        };
        let report = play(&scenario, &mut files)?;
        let end_ms = scenario.start_ms + scenario.duration_ms;
        files.expire_producers(end_ms);
        let written = WrittenPartition {
            log_start_offset: report.log_start_offset,
            log_end_offset: report.log_end_offset,
            end_ms,
            segments: report.live_segments().iter().map(Into::into).collect(),
            findings: report.rejections.iter().map(Finding::of).collect(),
            ..written
        };
        finish(files.writer, written)
    };
    layout.partitions.clone().zip(0..).map(one).collect()
}

/// Simulates the scenario without files first, to check that the segments left at its end fit on
/// the disk, and returns the offset at which those segments begin. If that would run a codec twice,
/// every segment is written instead, and deleted when it expires.
fn rehearse(scenario: &Scenario, destination: &Destination<'_>) -> Result<i64> {
    let effort = Effort::of(scenario);
    // If the free space is unknown, a full disk shows up as a failed write.
    let free = fs4::available_space(destination.output.path()).unwrap_or(u64::MAX);
    if effort.compresses || (effort.plain_bytes < free as f64 && !may_delete(scenario)) {
        return Ok(0);
    }
    let report = play(scenario, &mut NoFiles)?;
    let linger_after_ms = destination.running.then_some(scenario.duration_ms);
    let gone = |segment: &&SegmentLife| {
        segment.deleted_at_ms.is_some() && !lingers(segment, linger_after_ms)
    };
    let kept = &report.segments[report.segments.iter().take_while(gone).count()..];
    let needed: u64 = kept.iter().map(|segment| segment.size_bytes).sum();
    if needed > free {
        let (out, needed, free) = (destination.out.display(), size(needed), size(free));
        return Err(Error::new(format_args!(
            "no space for {out}: the log takes {needed}, and {free} is free"
        ))
        .with_help("Free some space, use another volume, or shorten the scenario."));
    }
    Ok(kept.first().map_or(0, |segment| segment.base_offset))
}

/// False only if retention certainly deletes nothing.
fn may_delete(scenario: &Scenario) -> bool {
    let limits = Limits::local(&scenario.config);
    let backdated_ms =
        scenario.traffic.iter().map(|stream| stream.timestamp_shift_ms).fold(0, i64::min);
    let oldest_ms = scenario.duration_ms.saturating_sub(backdated_ms);
    !scenario.changes.is_empty()
        || limits.bytes.is_some()
        || limits.ms.is_some_and(|ms| oldest_ms > ms)
}

/// Whether a deleted segment's files are still there at the end. A shutdown removes them.
fn lingers(segment: &SegmentLife, linger_after_ms: Option<i64>) -> bool {
    linger_after_ms.is_some_and(|end_ms| segment.removed_at_ms > Some(end_ms))
}

struct Files {
    writer: PartitionWriter,
    /// Segments before this one are deleted before the end, and so are never written.
    first_kept_offset: i64,
    /// The scenario's duration, if the broker is still running then.
    linger_after_ms: Option<i64>,
    /// When the broker last looked for expired producers.
    expiry_check_ms: i64,
}

impl Files {
    #[inline]
    fn expire_producers(&mut self, now_ms: i64) {
        let waited_ms = now_ms - self.expiry_check_ms;
        if waited_ms >= EXPIRY_CHECK_INTERVAL_MS {
            self.expiry_check_ms = now_ms - waited_ms % EXPIRY_CHECK_INTERVAL_MS;
            let expiration_ms = self.writer.config.producer_id_expiration_ms;
            self.writer.producers.expire(self.expiry_check_ms, expiration_ms);
        }
    }
}

impl Storage for Files {
    #[inline]
    fn keeps(&self, offset: i64) -> bool {
        offset >= self.first_kept_offset
    }

    fn roll(&mut self, base_offset: i64, config: &LogConfig, now_ms: i64) -> Result<()> {
        self.expire_producers(now_ms);
        self.writer.config = *config;
        if self.keeps(base_offset) {
            return self.writer.roll(base_offset, now_ms);
        }
        self.writer.note_roll();
        Ok(())
    }

    #[inline]
    fn append(&mut self, batch: &Batch<'_>, now_ms: i64) -> Result<()> {
        self.expire_producers(now_ms);
        self.writer.append(batch, now_ms)
    }

    #[inline]
    fn pass(&mut self, header: &Header, marker: Option<TxnMarker>, now_ms: i64) {
        self.expire_producers(now_ms);
        self.writer.note(header, marker);
    }

    fn begin_epoch(&mut self, epoch: i32, start_offset: i64) {
        self.writer.begin_epoch(epoch, start_offset);
    }

    fn start_at(&mut self, start_offset: i64) {
        self.writer.start_at(start_offset);
    }

    fn delete(&mut self, segment: &SegmentLife) -> Result<()> {
        self.writer.delete(segment.base_offset, lingers(segment, self.linger_after_ms))
    }
}
