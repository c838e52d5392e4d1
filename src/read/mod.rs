//! Reads Kafka's files without a broker: segments, batches, records, indexes and producer snapshots.
//!
//! All three message formats and all four codecs are read, and every checksum is verified. Files are
//! opened read-only, and only one batch at a time is held in memory.
//!
//! ```
//! use klogscan::read::Partition;
//!
//! for batch in Partition::open("testdata/broker-4.4/payments-0")?.batches() {
//!     let batch = batch?;
//!     if batch.header().is_control() {
//!         continue; // A transaction marker, not data.
//!     }
//!     for record in batch.records() {
//!         let record = record?;
//!         println!("{} {:?}", record.offset, record.key.map(String::from_utf8_lossy));
//!     }
//! }
//! # Ok::<(), klogscan::read::ReadError>(())
//! ```
//!
//! Damage does not end an iteration. It is one [`ReadError`], and the next item is the next good
//! batch. The iterators return all that is on disk, including aborted transactions and records below
//! the log start offset.

mod batch;
mod error;
mod partition;
mod segment;

use std::sync::LazyLock;

pub use self::batch::Batch;
pub use self::error::{ErrorKind, ReadError};
pub use self::partition::{Partition, ProducerSnapshot};
pub use self::segment::Segment;
pub use crate::format::batch::Header as BatchHeader;
pub use crate::format::codec::Codec;
pub use crate::format::index::{AbortedTxn, OffsetEntry, TimeEntry};
pub use crate::format::record::{Headers, Record, TxnMarker};
pub use crate::format::snapshot::ProducerEntry;
use crate::source::Disk;

/// The reader behind this module. It has no rate limit, and does not change the I/O priority.
static DISK: LazyLock<Disk> = LazyLock::new(Disk::default);
