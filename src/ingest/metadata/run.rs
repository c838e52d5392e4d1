//! An unbroken stretch of the metadata log, digested, with its transactions (KIP-868) resolved as
//! far as it shows their ends.

use std::mem;
use std::ops::Range;

use super::changes::Changes;
use super::selection::Selection;
use super::stamp::Stamp;
use crate::format::record::Record;
use crate::format::schema::{InternalTopic, Undecoded};

/// The digest of the records at some consecutive offsets.
#[derive(Debug, Default)]
pub struct Run {
    pub offsets: Range<i64>,
    /// The times of its first and last batch.
    pub first_ms: Option<i64>,
    pub last_ms: Option<i64>,
    /// The Raft epoch of its last batch.
    pub last_epoch: Option<i32>,
    /// What comes before the first marker, and whether that marker aborts it. It belongs with the
    /// end of the run before, where its transaction may have begun.
    head: Option<(Changes, bool)>,
    /// What holds, between the first marker and the last.
    body: Changes,
    /// What follows the last marker, or everything if there is none.
    tail: Changes,
    /// The last marker began a transaction.
    open: bool,
}

impl Run {
    /// A run that will start at `offset`.
    pub fn at(offset: i64) -> Self {
        Self { offsets: offset..offset, ..Self::default() }
    }

    /// Takes in the next data record, of the batch that starts at `batch_offset`.
    pub fn read(
        &mut self,
        record: &Record,
        batch_offset: i64,
        selection: &mut Selection,
    ) -> Result<(), Undecoded> {
        let value = record.value.unwrap_or_default();
        match InternalTopic::ClusterMetadata.framed_type(value) {
            Ok("BeginTransactionRecord") => self.mark(false, true),
            Ok("EndTransactionRecord") => self.mark(false, false),
            Ok("AbortTransactionRecord") => self.mark(true, false),
            Ok(name) => self.tail.read(name, value, Stamp::of(record, batch_offset), selection)?,
            Err(Undecoded::UnknownType(_)) => {}
            Err(why) => return Err(why),
        }
        Ok(())
    }

    /// Takes in a control record. Raft writes those outside the controller's transactions.
    pub fn read_control(&mut self, record: &Record) {
        self.body.nodes.read_control(record, Stamp::of(record, record.offset));
    }

    fn mark(&mut self, aborts: bool, opens: bool) {
        let before = mem::take(&mut self.tail);
        match self.head {
            None => self.head = Some((before, aborts)),
            Some(_) if aborts => {}
            Some(_) => self.body.merge(before),
        }
        self.open = opens;
    }

    /// Joins on the run that starts where this one ends.
    pub fn append(&mut self, next: Self) {
        if let Some((head, aborts)) = next.head {
            self.tail.merge(head);
            self.mark(aborts, next.open);
        }
        self.body.merge(next.body);
        self.tail.merge(next.tail);
        self.offsets.end = self.offsets.end.max(next.offsets.end);
        self.first_ms = self.first_ms.or(next.first_ms);
        self.last_ms = next.last_ms.or(self.last_ms);
        self.last_epoch = next.last_epoch.or(self.last_epoch);
    }

    /// What a broker applies: all but aborted transactions and an unfinished one.
    pub fn into_changes(self) -> Changes {
        let mut changes = self.body;
        if let Some((head, false)) = self.head {
            changes.merge(head);
        }
        if !self.open {
            changes.merge(self.tail);
        }
        changes
    }
}
