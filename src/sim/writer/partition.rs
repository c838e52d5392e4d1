//! A partition directory, from batches that are already encoded.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::files::{touch_dir, write_file};
use super::segment::SegmentWriter;
use crate::base::error::{Error, Result};
use crate::format::batch::{Batch, Header};
use crate::format::checkpoint::{EpochStart, encode_epochs, encode_topic_id};
use crate::format::names::FileKind;
use crate::format::record::{Decoder, TxnMarker};
use crate::format::snapshot;
use crate::rules::producer_state::ProducerState;
use crate::settings::LogConfig;

/// The files that are removed when a segment is deleted.
const SEGMENT_FILES: [FileKind; 5] = [
    FileKind::Log,
    FileKind::OffsetIndex,
    FileKind::TimeIndex,
    FileKind::TxnIndex,
    FileKind::ProducerSnapshot,
];

/// Writes segments, their indexes, producer snapshots and leader epochs as a broker would.
///
/// The caller decides when to roll, and must respect a segment's limits: increasing offsets within
/// 2^31 of its base offset, and under 2 GiB. Each `now_ms` becomes the mtime of the files that the
/// step changes.
pub struct PartitionWriter {
    dir: PathBuf,
    /// Each segment takes its index settings from here when it is begun.
    pub config: LogConfig,
    /// The next snapshot is taken from here.
    pub producers: ProducerState,
    active: Option<SegmentWriter>,
    end_offset: i64,
    /// Whether a batch has come since the last snapshot.
    snapshot_due: bool,
    /// Whether any batch has come.
    followed: bool,
    /// The offset of the newest snapshot that has not been deleted.
    snapshot_offset: Option<i64>,
    /// `None` until an epoch begins.
    epochs: Option<Vec<EpochStart>>,
    decoder: Decoder,
}

impl PartitionWriter {
    /// Creates the directory `dir`, which has no segment yet.
    pub fn create(dir: PathBuf, config: LogConfig) -> Result<Self> {
        fs::create_dir(&dir).map_err(|cause| Error::io("create", &dir, cause))?;
        Ok(Self {
            dir,
            config,
            producers: ProducerState::default(),
            active: None,
            end_offset: 0,
            snapshot_due: false,
            followed: false,
            snapshot_offset: None,
            epochs: None,
            decoder: Decoder::default(),
        })
    }

    /// Closes the active segment, if there is one, and begins another. An empty one with the same
    /// base offset is replaced.
    pub fn roll(&mut self, base_offset: i64, now_ms: i64) -> Result<()> {
        let first = self.active.is_none();
        if let Some(closed) = self.active.take() {
            closed.close(now_ms)?;
        }
        self.end_offset = base_offset;
        self.active = Some(SegmentWriter::create(&self.dir, base_offset, &self.config, now_ms)?);
        // Producers that the caller has added are recorded only in a snapshot.
        self.snapshot_due |= first && !self.followed && self.producers.producers().len() > 0;
        self.take_snapshot(now_ms)
    }

    /// Appends a batch. Without a segment, it begins one at the batch's base offset.
    #[inline]
    pub fn append(&mut self, batch: &Batch<'_>, now_ms: i64) -> Result<()> {
        if self.active.is_none() {
            self.roll(batch.header.base_offset, now_ms)?;
        }
        let control = batch.header.is_control();
        let marker = if control { TxnMarker::of(batch, &mut self.decoder) } else { None };
        self.note(&batch.header, marker);
        self.active.as_mut().map_or(Ok(()), |active| active.append(batch, now_ms))
    }

    /// Updates the producer state and leader epoch for a batch without writing it, as for a batch
    /// before the first segment.
    #[inline]
    pub fn note(&mut self, header: &Header, marker: Option<TxnMarker>) {
        let aborted = self.producers.apply(header, marker).and_then(|txn| txn.index_entry());
        if let (Some(entry), Some(active)) = (aborted, &mut self.active) {
            active.abort(entry);
        }
        if header.magic < 2 {
            self.epochs.iter_mut().for_each(Vec::clear);
        } else if header.leader_epoch >= 0 {
            self.begin_epoch(header.leader_epoch, header.base_offset);
        }
        self.end_offset = header.last_offset.saturating_add(1);
        (self.snapshot_due, self.followed) = (true, true);
    }

    /// Follows a roll that comes before the first segment, without writing anything.
    pub fn note_roll(&mut self) {
        self.claim_snapshot();
    }

    /// Notes that `epoch` is the leader's from `start_offset` on, unless it already is.
    #[inline]
    pub fn begin_epoch(&mut self, epoch: i32, start_offset: i64) {
        let epochs = self.epochs.get_or_insert_default();
        if epochs.last().is_none_or(|last| last.epoch != epoch) {
            epochs.truncate(
                epochs.partition_point(|e| e.epoch < epoch && e.start_offset < start_offset),
            );
            epochs.push(EpochStart { epoch, start_offset });
        }
    }

    /// Deletes a closed segment. With `linger`, its files stay as they do during the delete delay.
    pub fn delete(&mut self, base_offset: i64, linger: bool) -> Result<()> {
        self.snapshot_offset.take_if(|offset| *offset == base_offset);
        if self.active.is_none() {
            return Ok(());
        }
        for kind in SEGMENT_FILES {
            let path = self.dir.join(kind.name_at(base_offset));
            let renamed = path.with_added_extension("deleted");
            match if linger { fs::rename(&path, renamed) } else { fs::remove_file(&path) } {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(Error::io("delete", &path, cause));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Moves the log's start up, and forgets the leader epochs that end before it.
    pub fn start_at(&mut self, start_offset: i64) {
        // Without a snapshot, a broker assumes that the last snapshot was at the log start offset.
        self.snapshot_due &= self.snapshot_offset.is_some() || start_offset < self.end_offset;
        let Some(epochs) = &mut self.epochs else { return };
        let begun = epochs.partition_point(|epoch| epoch.start_offset <= start_offset);
        if begun > 0 {
            epochs.drain(..begun - 1);
            epochs[0].start_offset = start_offset;
        }
    }

    /// Writes the `partition.metadata`.
    pub fn set_topic_id(&mut self, topic_id: &str, now_ms: i64) -> Result<()> {
        let path = self.dir.join(FileKind::PartitionMetadata.name());
        write_file(path, encode_topic_id(topic_id), now_ms)
    }

    /// Ends the partition as a clean shutdown does.
    pub fn close(mut self, now_ms: i64) -> Result<()> {
        self.active.take().map_or(Ok(()), |active| active.close(now_ms))?;
        self.take_snapshot(now_ms)?;
        self.write_epochs(now_ms)
    }

    /// Leaves the partition as a running broker has it, or one that was killed.
    pub fn leave_open(mut self, now_ms: i64) -> Result<()> {
        self.active.take().map_or(Ok(()), SegmentWriter::leave_open)?;
        self.write_epochs(now_ms)
    }

    /// Whether a snapshot is due. If so, marks it as taken.
    fn claim_snapshot(&mut self) -> bool {
        if self.snapshot_due {
            self.snapshot_offset = Some(self.end_offset);
        }
        std::mem::take(&mut self.snapshot_due)
    }

    fn take_snapshot(&mut self, now_ms: i64) -> Result<()> {
        if !self.claim_snapshot() {
            return Ok(());
        }
        let producers: Vec<_> = self.producers.producers().copied().collect();
        let path = self.dir.join(FileKind::ProducerSnapshot.name_at(self.end_offset));
        write_file(path, snapshot::encode(&producers), now_ms)
    }

    fn write_epochs(&self, now_ms: i64) -> Result<()> {
        // A broker creates this file empty, and first writes it when an epoch begins.
        let text = self.epochs.as_deref().map(encode_epochs).unwrap_or_default();
        write_file(self.dir.join(FileKind::LeaderEpochs.name()), text, now_ms)?;
        touch_dir(&self.dir, now_ms)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::format::names::FileName;

    /// From the batches of a real broker's transactional partition, the writer reproduces its other
    /// files.
    #[test]
    fn rebuilds_a_recorded_partition() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/broker-4.4/payments-0");
        let names = |dir: &Path| {
            let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
            let mut names: Vec<_> = fs::read_dir(dir).unwrap().flatten().map(name).collect();
            names.sort();
            names
        };
        let root = tempfile::tempdir().unwrap();
        let copy = root.path().join("payments-0");
        let config = LogConfig { index_interval_bytes: 512, ..LogConfig::default() };
        let mut writer = PartitionWriter::create(copy.clone(), config).unwrap();
        writer.set_topic_id("kgs9S7K9RmuueBsVU3DSTw", 0).unwrap();
        for name in names(&source).iter().filter(|name| name.ends_with(".log")) {
            writer.roll(FileName::parse(name).unwrap().offset.unwrap(), 0).unwrap();
            let bytes = fs::read(source.join(name)).unwrap();
            let mut rest = &bytes[..];
            while let Some(batch) = Batch::parse(rest, 0) {
                writer.append(&batch, 0).unwrap();
                rest = &rest[batch.bytes.len()..];
            }
        }
        writer.close(0).unwrap();

        assert_eq!(names(&copy), names(&source));
        for name in names(&source) {
            assert_eq!(
                fs::read(copy.join(&name)).unwrap(),
                fs::read(source.join(&name)).unwrap(),
                "{name}"
            );
        }
    }
}
