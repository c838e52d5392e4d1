//! Goes through one partition's batches, each judged once the next is known.

use std::collections::BTreeSet;
use std::path::Path;

use super::Job;
use super::batch::{Held, Neighbours, Placement, reframe};
use super::report::{Lost, MAX_LISTED, Repair, Salvaged};
use super::side_files::{copy_metadata_files, topic_id};
use super::sink::Sink;
use super::sources::{self, Source};
use crate::base::error::Result;
use crate::findings::Finding;
use crate::findings::files::damage::of_damage;
use crate::findings::salvage::{AbsentOffsets, DroppedBatch, TransactionsInDoubt};
use crate::format::batch::{Batch, Header};
use crate::format::damage::{Cause, Damage};
use crate::format::encode::{BatchSpec, Encoder};
use crate::format::index::AbortedTxn;
use crate::format::names::FileKind;
use crate::format::record::{Decoder, TxnMarker};
use crate::format::snapshot::ProducerEntry;
use crate::format::walker::Event;
use crate::ingest::audit::Gaps;
use crate::source::PartitionFiles;
use crate::source::folder::live_offset;
use crate::source::index_file::IndexFile;

/// Longer damage than this is not tried as one batch.
const LARGEST_REFRAMED: u64 = 16 << 20;

/// Salvages one partition into the new directory `dir`, or nowhere.
pub fn partition(
    files: &PartitionFiles<'_>,
    job: &Job<'_>,
    dir: Option<&Path>,
) -> Result<Salvaged> {
    let partition = job.log.partition;
    let sources = sources::segments(files, partition)?;
    let producers =
        sources.first().map(|first| sources::producers_before(files, first)).unwrap_or_default();
    let mut copy = Copier {
        files,
        sink: Sink::new(dir, job.log.config(), producers, job.log.now_ms)?,
        decoder: files.disk().decoder(),
        report: Salvaged {
            name: job.name.clone(),
            path: partition.path.clone(),
            ..Salvaged::default()
        },
        expected: 0,
        last: None,
        hole: None,
        held: None,
        hole_after_held: None,
        spare: Vec::new(),
        in_doubt: BTreeSet::new(),
        absent: Gaps::default(),
        has_inner_gaps: false,
    };
    let names = files.names().unwrap_or_default();
    let log_end = names.iter().filter_map(|it| live_offset(it, FileKind::ProducerSnapshot)).max();
    for (index, source) in sources.iter().enumerate() {
        copy.segment(source, sources.get(index + 1).map(|next| next.base_offset), log_end)?;
    }

    // A checkpoint or a producer snapshot shows how far the log once reached.
    let reached = log_end.max(partition.checkpoints.recovery_point);
    if let Some(reached) = reached.filter(|_| copy.report.lost_bytes == 0) {
        copy.absent.note(copy.expected, reached);
    }
    let Copier { sink, mut report, in_doubt, absent, has_inner_gaps, .. } = copy;
    let is_compacted =
        has_inner_gaps || job.log.config().compact || partition.checkpoints.first_dirty.is_some();
    let is_whole_log = partition.only_segments.is_none() && !partition.is_loose_files();
    if let Some(first_gap) = absent.first.filter(|_| is_whole_log && !is_compacted) {
        report.absent_offsets = absent.offsets;
        let evidence = AbsentOffsets { first_gap, total: absent.offsets };
        report.findings.push(Finding::of(&evidence).at_offset(first_gap.0));
    }
    report.topic_id = topic_id(job);
    (report.log_start_offset, report.log_end_offset) = sink.close(report.topic_id.as_deref())?;
    if let Some(dir) = dir.filter(|_| partition.is_metadata_log()) {
        copy_metadata_files(files, dir)?;
    }
    if !in_doubt.is_empty() {
        report.findings.push(Finding::of(&TransactionsInDoubt(in_doubt)));
    }
    report.findings.iter_mut().for_each(|finding| finding.partition = Some(partition.name.clone()));
    Ok(report)
}

/// Bytes that are left out, whose offsets are known only when a batch is next kept.
struct Hole {
    /// What was wrong first, and where.
    finding: Finding,
    bytes: u64,
    /// The last offset that a damaged batch claims.
    claimed_end: Option<i64>,
}

impl Hole {
    fn of(evidence: &DroppedBatch, batch: &Batch<'_>) -> Self {
        let finding = Finding::of(evidence).at_position(batch.position);
        Self { finding, bytes: batch.bytes.len() as u64, claimed_end: None }
    }

    /// Joins itself to the hole that comes just before it, if there is one.
    fn add_to(self, earlier: &mut Option<Self>) {
        *earlier = Some(match earlier.take() {
            Some(first) => Self {
                bytes: first.bytes + self.bytes,
                claimed_end: self.claimed_end.or(first.claimed_end),
                ..first
            },
            None => self,
        });
    }
}

struct Copier<'a> {
    files: &'a PartitionFiles<'a>,
    sink: Sink,
    decoder: Decoder,
    report: Salvaged,
    /// The offset that the next batch has in a log without gaps.
    expected: i64,
    /// The last batch kept.
    last: Option<Header>,
    /// What has come since, in order.
    hole: Option<Hole>,
    held: Option<Held>,
    hole_after_held: Option<Hole>,
    spare: Vec<u8>,
    /// The producers that were in a transaction when offsets were lost.
    in_doubt: BTreeSet<i64>,
    /// The offsets between the end of one segment and the start of the next.
    absent: Gaps,
    /// Offsets are skipped inside a segment, as compaction leaves them.
    has_inner_gaps: bool,
}

impl Copier<'_> {
    fn segment(
        &mut self,
        source: &Source,
        next_base: Option<i64>,
        log_end: Option<i64>,
    ) -> Result<()> {
        self.sink.begin_segment(source.base_offset, source.mtime_ms);
        self.expected = self.sink.end_offset.max(source.base_offset);
        let mut walker = match self.files.walk(&source.name) {
            Ok(walker) => walker,
            Err(cause) => {
                let bytes = self.files.stat(&source.name).map_or(0, |file| file.size_bytes);
                let cause = Cause::ReadFailed { why: cause.to_string() };
                let finding = of_damage(&Damage::at(0, bytes, cause, None));
                self.hole = Some(Hole { finding, bytes, claimed_end: None });
                return self.close_hole(source, next_base);
            }
        };
        let is_growing = next_base.is_none() && self.files.is_live();
        let mut padding = None;
        while let Some(event) = walker.next_event() {
            match event {
                Event::Batch(batch) => self.batch(source, &batch)?,
                Event::Damage(damage) if is_growing && damage.cause == Cause::TornTail => {}
                Event::Damage(damage) if damage.length > 0 => self.damage(source, &damage)?,
                Event::Damage(_) => {}
                Event::Padding { position } => padding = Some(position),
            }
        }
        self.release(source, next_base, None, log_end)?;
        // Zeros that stand where the next segment's name says that batches were.
        if let Some(position) = padding.filter(|_| next_base > Some(self.expected)) {
            let zero_bytes = walker.position() - position;
            let finding =
                of_damage(&Damage::at(position, zero_bytes, Cause::Zeroed { zero_bytes }, None));
            Hole { finding, bytes: zero_bytes, claimed_end: None }.add_to(&mut self.hole);
        }
        if let Some(next_base) = next_base.filter(|_| self.hole.is_none()) {
            self.absent.note(self.expected, next_base);
        }
        self.close_hole(source, next_base)
    }

    fn batch(&mut self, source: &Source, batch: &Batch<'_>) -> Result<()> {
        match Held::new(batch, &mut self.decoder, std::mem::take(&mut self.spare)) {
            Ok(held) => {
                self.release(
                    source,
                    Some(held.first_offset),
                    Some(batch.header.leader_epoch),
                    None,
                )?;
                self.held = Some(held);
            }
            Err(why) => {
                Hole::of(&DroppedBatch::Undecodable(why), batch).add_to(&mut self.hole_after_held)
            }
        }
        Ok(())
    }

    fn damage(&mut self, source: &Source, damage: &Damage) -> Result<()> {
        let read = || {
            self.files
                .open(&source.name)
                .ok()?
                .read_range(damage.position, damage.length as usize)
                .ok()
        };
        let worth_trying =
            damage.length <= LARGEST_REFRAMED && !matches!(damage.cause, Cause::ReadFailed { .. });
        let mut bytes = worth_trying.then(read).flatten().unwrap_or_default();
        if let Some(batch) = reframe(&mut bytes, damage.position) {
            self.repair(
                source,
                batch.header.base_offset,
                "its length or magic was restored, and its checksum holds".into(),
            );
            return self.batch(source, &batch);
        }
        let claimed_end = damage.offsets.map(|(_, last)| last);
        Hole { finding: of_damage(damage), bytes: damage.length, claimed_end }
            .add_to(&mut self.hole_after_held);
        Ok(())
    }

    /// Keeps or drops the held batch, now that the offset and leader epoch after it are known.
    fn release(
        &mut self,
        source: &Source,
        next: Option<i64>,
        next_epoch: Option<i32>,
        log_end: Option<i64>,
    ) -> Result<()> {
        if let Some(mut held) = self.held.take() {
            let (floor, expected) = (self.sink.end_offset, self.expected);
            let around =
                Neighbours { floor, expected, next, log_end, base_offset: source.base_offset };
            let claimed = held.first_offset;
            match self.check_producer(&held).unwrap_or_else(|| held.place(around)) {
                Placement::Drop(why) => {
                    let evidence = DroppedBatch::Misplaced { claimed_offset: claimed, why };
                    Hole::of(&evidence, &held.batch()).add_to(&mut self.hole);
                }
                Placement::Renumber => {
                    held.renumber(expected);
                    self.repair(
                        source,
                        expected,
                        format!("it claimed offset {claimed}, and fills the hole here exactly"),
                    );
                    self.keep(source, &mut held, next_epoch)?;
                }
                Placement::Keep => self.keep(source, &mut held, next_epoch)?,
            }
            self.spare = held.into_buffer();
        }
        if let Some(hole) = self.hole_after_held.take() {
            hole.add_to(&mut self.hole);
        }
        Ok(())
    }

    /// A broker fails to load a log in which a producer writes outside its open transaction.
    fn check_producer(&mut self, held: &Held) -> Option<Placement> {
        let header = held.batch().header;
        let is_plain =
            header.producer_id >= 0 && !header.is_transactional() && !header.is_control();
        let outside = is_plain
            && self
                .sink
                .producers()
                .open_transactions()
                .any(|p| p.producer_id == header.producer_id);
        outside.then_some(Placement::Drop("was written outside its producer's open transaction"))
    }

    fn keep(&mut self, source: &Source, held: &mut Held, next_epoch: Option<i32>) -> Result<()> {
        self.has_inner_gaps |= self.hole.is_none() && held.first_offset > self.expected;
        self.close_hole(source, Some(held.first_offset))?;
        let own = held.batch().header;
        let agreed = self
            .last
            .map(|last| last.leader_epoch)
            .filter(|epoch| Some(*epoch) == next_epoch && *epoch >= 0);
        if let Some(epoch) = agreed.filter(|epoch| own.magic == 2 && *epoch != own.leader_epoch) {
            held.set_leader_epoch(epoch);
            let what = format!(
                "it had the leader epoch {}, between two batches of epoch {epoch}",
                own.leader_epoch
            );
            self.repair(source, held.first_offset, what);
        }
        let batch = held.batch();
        self.sink.append(&batch, held.first_offset)?;
        (self.expected, self.last) = (self.sink.end_offset, Some(batch.header));
        self.report.kept_batches += 1;
        self.report.kept_records += held.records;
        self.report.kept_bytes += batch.bytes.len() as u64;
        Ok(())
    }

    /// Lists what was left out before offset `next`.
    fn close_hole(&mut self, source: &Source, next: Option<i64>) -> Result<()> {
        let Some(Hole { finding, bytes, claimed_end }) = self.hole.take() else { return Ok(()) };
        let last = next.map(|next| next.saturating_sub(1)).or(claimed_end);
        let offsets = last.map(|last| (self.expected, last)).filter(|(first, last)| first <= last);
        if let Some((first, last)) = offsets {
            self.report.lost_offsets =
                self.report.lost_offsets.saturating_add(last.abs_diff(first) + 1);
            self.restore_aborts(source, last)?;
            self.in_doubt.extend(
                self.sink.producers().open_transactions().map(|producer| producer.producer_id),
            );
        }
        self.report.lost_bytes += bytes;
        if self.report.lost.len() < MAX_LISTED {
            let (file, first_offset) =
                (source.path.display().to_string(), offsets.map(|(first, _)| first));
            self.report.lost.push(Lost {
                file: file.clone(),
                position: finding.position.unwrap_or(0),
                bytes,
                first_offset,
                last_offset: offsets.map(|(_, last)| last),
                reason: finding.message.clone(),
            });
            self.report.findings.push(finding.in_file(file).at_offset(first_offset).holding(bytes));
        }
        Ok(())
    }

    /// Writes again the abort markers up to `last_offset` that the `.txnindex` knows of. Without one,
    /// its producer's next commit would make the aborted records visible.
    fn restore_aborts(&mut self, source: &Source, last_offset: i64) -> Result<()> {
        let open = |name: &str| {
            IndexFile::<AbortedTxn>::of(self.files.open(name).ok()?, source.base_offset).ok()
        };
        let (Some(index), Some(last)) = (source.txn_index.as_deref().and_then(open), self.last)
        else {
            return Ok(());
        };
        let from = index.count_where(|entry| entry.last_offset < self.expected);
        for entry in index.iter_from(from).take_while(|entry| entry.last_offset <= last_offset) {
            let began_it = |p: &&ProducerEntry| {
                p.producer_id == entry.producer_id
                    && p.current_txn_first_offset >= Some(entry.first_offset)
            };
            let offset = entry.last_offset;
            let producer = self.sink.producers().open_transactions().find(began_it).copied();
            let Some(producer) = producer.filter(|_| (self.expected..i64::MAX).contains(&offset))
            else {
                continue;
            };
            let spec = BatchSpec {
                base_offset: offset,
                last_offset: offset,
                leader_epoch: last.leader_epoch,
                producer_id: producer.producer_id,
                producer_epoch: producer.producer_epoch,
                transactional: true,
                control: true,
                ..BatchSpec::default()
            };
            let marker =
                TxnMarker { commit: false, coordinator_epoch: producer.coordinator_epoch.max(0) };
            self.sink
                .append(&Encoder::default().marker(&spec, marker, last.max_timestamp), offset)?;
            self.expected = self.sink.end_offset;
            let what = format!(
                "the abort marker of producer {} was written again from the .txnindex",
                entry.producer_id
            );
            self.repair(source, offset, what);
        }
        Ok(())
    }

    fn repair(&mut self, source: &Source, offset: i64, what: String) {
        if self.report.repaired.len() < MAX_LISTED {
            self.report.repaired.push(Repair {
                file: source.path.display().to_string(),
                offset,
                what,
            });
        }
    }
}
