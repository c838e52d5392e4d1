//! The interface through which the partition writer follows a simulation.

use super::report::SegmentLife;
use crate::base::error::Result;
use crate::format::batch::{Batch, Header};
use crate::format::record::TxnMarker;
use crate::settings::LogConfig;

/// Receives each step of a simulation. Times are those of the broker's clock.
pub trait Storage {
    /// Whether it wants the bytes of the batch at `offset`.
    fn keeps(&self, _offset: i64) -> bool {
        false
    }

    /// A segment is begun.
    fn roll(&mut self, _base_offset: i64, _config: &LogConfig, _now_ms: i64) -> Result<()> {
        Ok(())
    }

    /// A batch that it keeps is appended.
    fn append(&mut self, _batch: &Batch<'_>, _now_ms: i64) -> Result<()> {
        Ok(())
    }

    /// A batch that it does not keep is appended.
    fn pass(&mut self, _header: &Header, _marker: Option<TxnMarker>, _now_ms: i64) {}

    /// A leader's epoch is recorded without an append.
    fn begin_epoch(&mut self, _epoch: i32, _start_offset: i64) {}

    /// Records are deleted on request.
    fn start_at(&mut self, _start_offset: i64) {}

    /// A segment is deleted.
    fn delete(&mut self, _segment: &SegmentLife) -> Result<()> {
        Ok(())
    }
}

/// The storage of a plain simulation.
pub struct NoFiles;

impl Storage for NoFiles {}
