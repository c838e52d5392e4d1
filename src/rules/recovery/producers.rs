//! The part of the producer state that can fail a load: which transactions are open.
//!
//! During a load, Kafka only logs errors in sequences and epochs, so they are not modelled here.
//! The complete state is in [`crate::rules::producer_state`].

use std::collections::{BTreeMap, HashMap};

use super::frames::{Control, Frame, Frames};
use super::state::Segment;
use super::{Directory, Failure, File, OpenTxn};
use crate::format::batch::Header;
use crate::format::walker::Input;

/// A producer snapshot.
#[derive(Clone, Debug)]
pub enum Snapshot {
    Stored(File),
    /// Written during this load.
    Taken(Vec<OpenTxn>),
}

/// The snapshots of a log, by offset.
pub type Snapshots = BTreeMap<i64, Snapshot>;

/// The open transactions up to some offset.
#[derive(Debug, Default)]
pub struct Producers {
    /// The first offset of each producer's open transaction.
    open: HashMap<i64, i64>,
    /// Kafka also indexes open transactions by first offset alone, so two with the same first
    /// offset collide.
    started: BTreeMap<i64, i64>,
    /// The first offset of the oldest transaction that ended during the replay.
    oldest_ended: Option<i64>,
    /// The offset of the last abort marker that a recovery has put in the `.txnindex`.
    last_abort: Option<i64>,
    pub end_offset: i64,
    snapshot_offset: i64,
}

impl Producers {
    /// The state at `end_offset`, from the latest valid snapshot and the batches after it. Kafka
    /// does not check the CRCs of those batches.
    pub fn rebuild(
        dir: &impl Directory,
        segments: &BTreeMap<i64, Segment>,
        snapshots: &mut Snapshots,
        (start_offset, end_offset): (i64, i64),
    ) -> Result<Self, Failure> {
        while snapshots.last_key_value().is_some_and(|(offset, _)| *offset > end_offset) {
            snapshots.pop_last();
        }
        while snapshots.first_key_value().is_some_and(|(offset, _)| *offset <= start_offset) {
            snapshots.pop_first();
        }
        let mut state = Self::from_latest(dir, snapshots, start_offset)?;
        if end_offset > state.end_offset {
            let from = state.end_offset.max(start_offset);
            let floor = segments.range(..=from).next_back().map_or(from, |(base, _)| *base);
            let last = segments.range(..=end_offset).next_back().map(|(base, _)| *base);
            for (base, segment) in segments.range(floor..end_offset) {
                let until = Some(end_offset).filter(|_| last == Some(*base));
                state.replay(dir, segment, from.max(*base), until)?;
            }
        }
        state.end_offset = end_offset;
        state.take_snapshot(snapshots);
        Ok(state)
    }

    fn from_latest(
        dir: &impl Directory,
        snapshots: &mut Snapshots,
        start_offset: i64,
    ) -> Result<Self, Failure> {
        while let Some((&offset, snapshot)) = snapshots.last_key_value() {
            let open = match snapshot {
                Snapshot::Taken(open) => Some(open.clone()),
                Snapshot::Stored(file) => {
                    dir.open_transactions(*file).map_err(|cause| Failure::unknown(file, cause))?
                }
            };
            if let Some(open) = open {
                let mut state =
                    Self { end_offset: offset, snapshot_offset: offset, ..Self::default() };
                open.into_iter().for_each(|txn| state.begin(txn));
                return Ok(state);
            }
            snapshots.pop_last();
        }
        Ok(Self { end_offset: start_offset, snapshot_offset: start_offset, ..Self::default() })
    }

    fn replay(
        &mut self,
        dir: &impl Directory,
        segment: &Segment,
        from: i64,
        until: Option<i64>,
    ) -> Result<(), Failure> {
        if segment.size_bytes == 0 || segment.harmless().is_some() {
            return Ok(());
        }
        let mut frames = segment.frames(dir)?;
        let last = until.map(|offset| segment.translate(dir, &mut frames, Some(offset)));
        let end = last.transpose()?.flatten().map_or(segment.size_bytes, |frame| frame.position);
        let Some(first) = segment.translate(dir, &mut frames, Some(from))? else { return Ok(()) };
        if end < first.position {
            return Err(
                frames.failure(end, "its offsets are out of order, so it cannot be replayed")
            );
        }
        let mut position = first.position;
        while let Some(frame) = frames.at(position, end)? {
            let header = frames.header(&frame)?;
            if !self.apply(&mut frames, &frame, &header, false)? {
                return Err(frames.failure(position, "the transaction marker there is malformed"));
            }
            position = frame.end();
        }
        Ok(())
    }

    /// Applies a batch that recovery has validated. Returns false if the segment is truncated after
    /// it.
    pub fn recover(
        &mut self,
        frames: &mut Frames<impl Input>,
        frame: &Frame,
        header: &Header,
    ) -> Result<bool, Failure> {
        let good = self.apply(frames, frame, header, true)?;
        if good {
            self.end_offset = header.last_offset.wrapping_add(1);
        }
        Ok(good)
    }

    /// Returns false for a control batch whose record is malformed.
    fn apply(
        &mut self,
        frames: &mut Frames<impl Input>,
        frame: &Frame,
        header: &Header,
        indexing: bool,
    ) -> Result<bool, Failure> {
        let (producer_id, offset) = (header.producer_id, header.base_offset);
        if producer_id < 0 {
            return Ok(true);
        }
        let fault = if header.is_control() {
            match frames.control(frame)? {
                Control::Marker(marker) => {
                    self.end(producer_id, offset, indexing && !marker.commit)
                }
                Control::Empty => None,
                Control::Malformed => return Ok(false),
                Control::Other => Some("writes a control record that is no transaction marker"),
            }
        } else if self.open.contains_key(&producer_id) {
            (!header.is_transactional())
                .then_some("writes outside the transaction that it has open")
        } else {
            if header.is_transactional() {
                self.begin(OpenTxn { producer_id, first_offset: offset });
            }
            None
        };
        let why = |fault| format!("at offset {offset}, producer {producer_id} {fault}");
        fault.map_or(Ok(true), |fault| Err(frames.failure(frame.position, why(fault))))
    }

    fn begin(&mut self, txn: OpenTxn) {
        self.open.insert(txn.producer_id, txn.first_offset);
        self.started.insert(txn.first_offset, txn.producer_id);
    }

    /// Ends a producer's open transaction, if there is one, and reports the error that Kafka would
    /// raise.
    fn end(&mut self, producer_id: i64, offset: i64, indexed: bool) -> Option<&'static str> {
        let first_offset = self.open.remove(&producer_id)?;
        if indexed && self.last_abort.replace(offset) >= Some(offset) {
            return Some("aborts a transaction at an offset not above the abort before");
        }
        self.oldest_ended = Some(self.oldest_ended.map_or(first_offset, |o| o.min(first_offset)));
        let collided = self.started.remove(&first_offset).is_none();
        collided.then_some("ends a transaction that starts at the same offset as another")
    }

    /// The offsets that the broker looks up in the log as soon as it has loaded it.
    pub fn unstable_offsets(&self) -> impl Iterator<Item = i64> {
        self.started.keys().next().copied().into_iter().chain(self.oldest_ended)
    }

    /// Writes a snapshot, unless the log has not grown since the last snapshot.
    pub fn take_snapshot(&mut self, snapshots: &mut Snapshots) {
        if self.end_offset > self.snapshot_offset {
            let txn =
                |(id, first): (&i64, &i64)| OpenTxn { producer_id: *id, first_offset: *first };
            snapshots.insert(self.end_offset, Snapshot::Taken(self.open.iter().map(txn).collect()));
            self.snapshot_offset = self.end_offset;
        }
    }
}
