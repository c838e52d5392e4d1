//! A batch that owns its bytes.

use std::cell::RefCell;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{BatchHeader, ReadError, Record};
use crate::format::batch as borrowed;
use crate::format::damage::Damage;
use crate::format::record::{Decoder, RecordError, Records};

thread_local! {
    /// Setting up a codec costs more than decompressing a typical batch, so each thread keeps one.
    static DECODER: RefCell<Decoder> = RefCell::default();
}

/// A v2 record batch, or a v0 or v1 message, whose checksum has been verified.
///
/// It owns its bytes, so it can be sent to another thread. It is decompressed when its records are
/// first asked for.
#[derive(Clone)]
pub struct Batch {
    path: Arc<Path>,
    header: BatchHeader,
    position: u64,
    bytes: Vec<u8>,
    uncompressed: OnceLock<Result<Vec<u8>, RecordError>>,
}

impl Batch {
    pub(super) fn new(path: Arc<Path>, batch: &borrowed::Batch<'_>) -> Self {
        let (header, position) = (batch.header, batch.position);
        Self { path, header, position, bytes: batch.bytes.to_vec(), uncompressed: OnceLock::new() }
    }

    /// Its offsets, timestamps, producer and attributes.
    pub fn header(&self) -> &BatchHeader {
        &self.header
    }

    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The byte of that file at which it starts.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The whole batch, as it is on disk.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its records. A batch that cannot be decompressed yields one error.
    ///
    /// ```
    /// use klogscan::read::{Partition, TxnMarker};
    ///
    /// let mut aborts = 0;
    /// for batch in Partition::open("testdata/broker-4.4/payments-0")?.batches() {
    ///     let batch = batch?;
    ///     for record in batch.records() {
    ///         let record = record?;
    ///         if batch.header().is_control() {
    ///             aborts += u32::from(TxnMarker::parse(&record).is_some_and(|it| !it.commit));
    ///         }
    ///     }
    /// }
    /// assert!(aborts > 0);
    /// # Ok::<(), klogscan::read::ReadError>(())
    /// ```
    pub fn records(&self) -> impl Iterator<Item = Result<Record<'_>, ReadError>> {
        let batch =
            borrowed::Batch { header: self.header, position: self.position, bytes: &self.bytes };
        let uncompressed = self.uncompressed.get_or_init(|| {
            DECODER.with_borrow_mut(|decoder| {
                let bytes = decoder.records(&batch).map(|records| records.as_bytes().to_vec());
                decoder.release();
                bytes
            })
        });
        let records = uncompressed.iter().flat_map(|bytes| Records::new(self.header, bytes));
        records.chain(uncompressed.as_ref().err().cloned().map(Err)).map(move |record| {
            record
                .map_err(|why| ReadError::of_damage(&self.path, &Damage::in_records(&batch, &why)))
        })
    }
}

/// Leaves out the payload.
impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Batch");
        fields.field("path", &self.path).field("position", &self.position);
        fields.field("header", &self.header).finish_non_exhaustive()
    }
}
