//! The remote tier of a simulated log: what the leader uploads, and what retention deletes there.

use super::log::Log;
use super::report::Deletion;
use crate::rules::retention::{DeleteReason, Limits, LogState, retain};
use crate::rules::tiering;

impl Log {
    /// The offset from which nothing is uploaded.
    pub(super) fn uploaded_end(&self) -> i64 {
        self.lives[self.remote.next].base_offset
    }

    /// Runs the leader's two tasks, as `RemoteLogManager` does: it uploads the closed segments, and
    /// then applies `retention.ms` and `retention.bytes` to both tiers.
    pub fn run_remote_tasks(&mut self, at_ms: i64) {
        self.update_active();
        if tiering::uploads(self.config()) && !self.remote.is_failing {
            self.upload(at_ms);
        }
        let (first, next) = (self.remote.first, self.remote.next);
        if first == next {
            return;
        }
        let reasons = if tiering::has_remote_tier(self.config()) {
            let not_uploaded = self.states[next.max(self.deletions.len())..].iter();
            let whole = LogState {
                segments: &self.states[first..=next],
                size_bytes: self.remote.outcome.bytes
                    + not_uploaded.map(|it| it.size_bytes).sum::<u64>(),
                log_start_offset: self.start_offset,
                high_watermark: self.uploaded_end(),
                log_end_offset: self.end_offset,
            };
            retain(&whole, &Limits::total(self.config()), self.clock(at_ms))
        } else {
            // With tiered storage off, the log starts at its first local segment.
            self.start_offset = self.local_start_offset();
            vec![DeleteReason::StartOffset; next - first]
        };
        for (index, reason) in (first..next).zip(reasons) {
            let life = &mut self.lives[index];
            life.remote_deleted_at_ms = Some(at_ms);
            let (base_offset, size_bytes) = (life.base_offset, life.size_bytes);
            let outcome = &mut self.remote.outcome;
            outcome.deletions.push(Deletion { at_ms, base_offset, size_bytes, reason });
            (outcome.segments, outcome.bytes) = (outcome.segments - 1, outcome.bytes - size_bytes);
            self.remote.first = index + 1;
            if tiering::has_remote_tier(self.config()) {
                self.start_offset = self.start_offset.max(self.lives[index + 1].base_offset);
            }
        }
    }

    fn upload(&mut self, at_ms: i64) {
        let remote = &mut self.remote;
        if remote.first == remote.next {
            // The segments that were deleted while nothing was uploaded are skipped.
            remote.next = remote.next.max(self.deletions.len());
            remote.first = remote.next;
        } else if remote.next < self.deletions.len() {
            // The remote segments are below the log start, and are deleted first.
            return;
        }
        let active = self.lives.len() - 1;
        for life in &mut self.lives[remote.next..active] {
            life.uploaded_at_ms = Some(at_ms);
            remote.outcome.segments += 1;
            remote.outcome.bytes += life.size_bytes;
        }
        remote.next = active;
        remote.outcome.peak_bytes = remote.outcome.peak_bytes.max(remote.outcome.bytes);
    }

    /// Just after the remote tasks: the earliest time at which they could do more, if nothing is
    /// appended, rolled or changed.
    pub fn next_remote_expiry_ms(&self) -> Option<i64> {
        let oldest = self.states[self.remote.first..self.remote.next].first()?;
        let expiry_ms = Limits::total(self.config()).expiry_ms(oldest.timestamp_ms)?;
        Some(expiry_ms.saturating_sub(self.clock(0)))
    }
}
