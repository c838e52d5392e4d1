//! The bytes of the `.log` files over time, including deleted files that wait for
//! `file.delete.delay.ms`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::report::DiskSample;

/// The most samples that a report has.
const SAMPLES: u64 = 200;

/// Tracks disk usage. Appends only increase it, so it is measured only just before a deletion, a
/// removal or a sample.
#[derive(Debug)]
pub struct DiskMeter {
    duration_ms: i64,
    step_ms: i64,
    /// The `.deleted` files: when each is removed, and its size.
    waiting: BinaryHeap<Reverse<(i64, u64)>>,
    waiting_bytes: u64,
    /// The next sample, with its peaks so far.
    next: Option<DiskSample>,
    pub samples: Vec<DiskSample>,
}

impl DiskMeter {
    /// A meter whose last sample falls at `duration_ms`.
    pub fn new(duration_ms: i64) -> Self {
        let step_ms = (duration_ms as u64).div_ceil(SAMPLES).max(1) as i64;
        let next = Some(DiskSample { at_ms: step_ms.min(duration_ms), ..DiskSample::default() });
        let waiting = BinaryHeap::new();
        Self { duration_ms, step_ms, waiting, waiting_bytes: 0, next, samples: Vec::new() }
    }

    /// The last millisecond whose appends may be made before the meter is next called.
    pub fn horizon_ms(&self) -> i64 {
        let removal_ms = self.waiting.peek().map_or(i64::MAX, |Reverse((at_ms, _))| at_ms - 1);
        self.next.map_or(self.duration_ms, |sample| sample.at_ms).min(removal_ms)
    }

    /// Measures, while the live segments hold `log_bytes`.
    pub fn measure(&mut self, log_bytes: u64) {
        if let Some(sample) = &mut self.next {
            let disk_bytes = log_bytes.saturating_add(self.waiting_bytes);
            sample.peak_log_bytes = sample.peak_log_bytes.max(log_bytes);
            sample.peak_disk_bytes = sample.peak_disk_bytes.max(disk_bytes);
        }
    }

    /// Notes a deleted segment, whose files stay until `removed_at_ms`.
    pub fn delete(&mut self, size_bytes: u64, removed_at_ms: i64) {
        self.waiting.push(Reverse((removed_at_ms, size_bytes)));
        self.waiting_bytes += size_bytes;
    }

    /// Ends the millisecond `at_ms`: takes a sample if one is due, and removes the files whose
    /// delete delay ends before the next millisecond's appends.
    pub fn end_millisecond(&mut self, at_ms: i64, log_bytes: u64) {
        if let Some(sample) = self.next.take_if(|sample| sample.at_ms == at_ms) {
            self.samples.push(DiskSample { log_bytes, ..sample });
            let next_ms = at_ms.saturating_add(self.step_ms).min(self.duration_ms);
            self.next =
                (next_ms > at_ms).then(|| DiskSample { at_ms: next_ms, ..Default::default() });
        }
        while let Some(&Reverse((removed_at_ms, size_bytes))) = self.waiting.peek() {
            if removed_at_ms - 1 > at_ms {
                break;
            }
            self.waiting.pop();
            self.waiting_bytes -= size_bytes;
        }
    }
}
