//! What can be tested only by going through a log's segments in order.

use std::collections::BTreeMap;

use super::Audit;
use super::epochs::EpochTest;
use super::faults::{Faults, Mismatch, Subject};
use super::segment::{Audited, Walk, has_disorder};
use super::snapshots::Snapshot;
use super::transactions::{Open, ProducerIds};
use crate::format::names::FileKind;
use crate::model::Segment;
use crate::rules::recovery::Proof;

/// The state between two segments.
pub struct Sequence {
    audit: Audit,
    epochs: EpochTest,
    open: Open,
    ids: ProducerIds,
    /// The offset that should come next, unless damage or an unread segment leaves that open.
    expected: Option<i64>,
    /// Every segment so far was read, is undamaged, and could be followed.
    unbroken: bool,
    disorder: bool,
    /// Mismatches that compaction would explain.
    unless_compacted: Vec<Mismatch>,
}

impl Sequence {
    /// The state before a log's first segment.
    pub fn new(audit: Audit, epochs: EpochTest) -> Self {
        Self {
            audit,
            epochs,
            open: Open::default(),
            ids: ProducerIds::default(),
            expected: None,
            unbroken: false,
            disorder: false,
            unless_compacted: Vec::new(),
        }
    }

    /// Takes the next segment. `next_base` is the base offset of the one after it.
    pub fn segment(&mut self, segment: &Segment, next_base: Option<i64>, audited: Audited) {
        let (earlier, later): (Vec<_>, Vec<_>) = audited
            .snapshots
            .into_iter()
            .partition(|snapshot| snapshot.offset <= segment.base_offset);
        earlier.into_iter().for_each(|snapshot| self.snapshot(snapshot));
        if !std::mem::replace(&mut self.unbroken, true) {
            self.open = Open { first_offsets: BTreeMap::new(), known_from: segment.base_offset };
        }
        match audited.walk {
            Some(walk) => self.walk(segment, next_base, *walk),
            None => (self.expected, self.unbroken) = (None, false),
        }
        for snapshot in later {
            if self.unbroken && Some(snapshot.offset) == self.expected {
                let name = FileKind::ProducerSnapshot.name_at(snapshot.offset);
                let differs =
                    snapshot.compare(&self.open).of_file(Subject::ProducerSnapshot, name, false);
                self.unless_compacted.extend(differs.filter(|_| snapshot.faults.is_empty()));
            }
            self.snapshot(snapshot);
        }
    }

    fn snapshot(&mut self, Snapshot { offset, open, mut faults, .. }: Snapshot) {
        match &open {
            Ok(open) => self.ids.add_open(open),
            Err(why) => faults.add(None, Some(offset), || {
                format!(
                    "The broker drops this producer snapshot if it needs it, and replays the log: \
                     {why}."
                )
            }),
        }
        let name = FileKind::ProducerSnapshot.name_at(offset);
        self.report(faults, Subject::ProducerSnapshot, name, false);
        self.audit.snapshots.insert(offset, open.ok());
    }

    fn walk(&mut self, segment: &Segment, next_base: Option<i64>, mut walk: Walk) {
        let facts = &segment.log;
        let next_offset =
            facts.last_offset.map_or(segment.base_offset, |last| last.saturating_add(1));
        let disorder = has_disorder(segment) || next_base.is_some_and(|base| next_offset > base);
        let intact = facts.damage.is_empty() && !disorder;
        self.disorder |= disorder;
        if intact && segment.file_name.is_none() {
            let batches = facts.counts.map_or(u64::MAX, |counts| counts.batches);
            let (data_bytes, indexes_true) = (segment.data_bytes(), walk.indexes_true);
            let proof = Proof { next_offset, batches, data_bytes, indexes_true };
            self.audit.proofs.insert(segment.base_offset, proof);
        }

        // The cleaner leaves a segment's name as it was, so the first may start above it.
        let first_offset = walk.first_offset.or(Some(segment.base_offset));
        if let Some((expected, first_offset)) = self.expected.zip(first_offset) {
            self.audit.gaps.note(expected, first_offset);
        }
        self.audit.gaps.append(walk.gaps);
        self.expected = Some(next_offset).filter(|_| !walk.ends_in_damage);

        let backwards = self.epochs.segment(&walk.runs, !disorder);
        self.report(backwards, Subject::BatchEpochs, segment.log_name(), false);
        self.open.pass(&mut walk.transactions);
        self.unbroken = intact && !walk.transactions.crowded;
        self.ids.append(std::mem::take(&mut walk.transactions.ids));
        if !disorder {
            self.report_indexes(segment.base_offset, walk);
        }
    }

    fn report_indexes(&mut self, base_offset: i64, mut walk: Walk) {
        let is_open = walk.unsettled;
        let name = |kind: FileKind| kind.name_at(base_offset);
        self.report(walk.offset_index, Subject::Index, name(FileKind::OffsetIndex), is_open);
        self.report(walk.time_index, Subject::TimeIndex, name(FileKind::TimeIndex), is_open);
        if !self.unbroken {
            return;
        }
        let faults = walk.transactions.faults;
        if !walk.unsettled {
            walk.txn_index.append(faults.missing);
        }
        if walk.txn_index.is_empty() {
            let name = name(FileKind::TxnIndex);
            self.unless_compacted.extend(faults.first_offsets.of_file(
                Subject::Index,
                name,
                is_open,
            ));
        }
        self.report(walk.txn_index, Subject::Index, name(FileKind::TxnIndex), is_open);
    }

    fn report(&mut self, faults: Faults, subject: Subject, file: String, is_open: bool) {
        self.audit.mismatches.extend(faults.of_file(subject, file, is_open));
    }

    /// Ends the log. `cleaned` says that the cleaner has a checkpoint for it.
    pub fn finish(mut self, cleaned: bool) -> Audit {
        if !self.audit.mismatches.iter().any(|it| it.subject == Subject::BatchEpochs) {
            let (faults, name) =
                (std::mem::take(&mut self.epochs.faults), FileKind::LeaderEpochs.name());
            self.report(faults, Subject::EpochCheckpoint, name.to_owned(), false);
        }
        if !cleaned && self.audit.gaps.count == 0 {
            self.audit.mismatches.append(&mut self.unless_compacted);
        }
        if !self.ids.are_regular(!self.disorder) {
            self.audit.proofs.clear();
        }
        if self.disorder {
            self.audit.gaps = Default::default();
        }
        self.audit
    }
}
