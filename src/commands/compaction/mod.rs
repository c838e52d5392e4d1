//! Why a log is or is not being compacted, what a pass would do, and what erased keys leave behind.
//!
//! Keys are payload. Reports give offsets and counts, and never a key that was read from the disk.

pub mod classify;
pub mod erasure;
mod reason;
mod survey;
mod trace;
pub mod view;

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;

pub use self::classify::Stage;
pub use self::survey::Survey;
pub use self::trace::{KeyState, Occurrence, Trace};
use crate::findings::files::damage::of_replay;
use crate::findings::producers::transactions;
use crate::findings::scan::of_case;
use crate::findings::{self, Code, Finding, Severity};
use crate::format::names::Stage as FileStage;
use crate::ingest::replay::{Faults, has_files};
use crate::rules::cleaner::{Barrier, dirty_ratio};
use crate::settings::Certainty;
use crate::source::Disk;
use crate::state::cleaner::{CleanerStatus, CleanerView, Policy, stall};
use crate::state::{BrokerView, Inputs, PartitionView};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&erasure::VALUES_ON_DISK];

/// What to find out.
#[derive(Debug)]
pub struct Options {
    /// Read the records. Without them, only the cleaner's choice is known.
    pub records: bool,
    /// Follow this key, in place of counting all.
    pub key: Option<Vec<u8>>,
    /// The memory for keys, across all threads.
    pub key_bytes: u64,
    /// Replaces the cleaner's checkpoint.
    pub first_dirty_offset: Option<i64>,
    pub list_survivors: bool,
    /// The user chose the topics, so those that are not compacted are reported too.
    pub every_log: bool,
}

/// The answer of `klogscan compaction`.
#[derive(Debug, Serialize)]
pub struct Report {
    pub now_ms: i64,
    pub partitions: Vec<Compaction>,
    /// The partitions that were left out because they are not compacted.
    pub not_compacted: usize,
}

/// The cleaner's view of one partition, and what its records show.
#[derive(Debug, Serialize)]
pub struct Compaction {
    pub name: String,
    pub path: String,
    pub topic: Option<String>,
    pub partition: Option<i32>,
    pub standing: CleanerStatus,
    /// The standing in whole sentences.
    pub reason: String,
    /// Its standing without the values of `--set`, if there are any.
    pub standing_without_set: Option<CleanerStatus>,
    /// The cleaner would choose it now.
    pub chosen: bool,
    pub first_dirty_offset: i64,
    pub first_uncleanable_offset: i64,
    pub limited_by: Barrier,
    pub cleanable_ratio: Option<f64>,
    pub min_cleanable_ratio: f64,
    pub clean_bytes: u64,
    pub cleanable_bytes: u64,
    /// From the first uncleanable offset on.
    pub uncleanable_bytes: u64,
    /// In segments that the broker has replaced or deleted, but not yet removed.
    pub leftover_bytes: u64,
    /// When the last record that the cleaner has been through was written.
    pub cleaned_until_ms: Option<i64>,
    pub stalled_since_ms: Option<i64>,
    /// When it is next chosen, if nothing more is written.
    pub next_pass_at_ms: Option<i64>,
    /// See [`erasure::bound_ms`].
    pub erasure_bound_ms: Option<i64>,
    /// No source gives the policy, and it is taken to be `compact`.
    pub policy_assumed: bool,
    /// A source that could set the ratio or the lags was not given.
    pub settings_assumed: bool,
    /// There is no checkpoint file, so the whole log is taken to be dirty.
    pub checkpoint_assumed: bool,
    /// `None` if the records were not read, or only for one key.
    pub records: Option<Survey>,
    pub key: Option<Trace>,
    #[serde(skip)]
    cause: String,
    #[serde(skip)]
    faults: Option<Faults>,
}

/// Judges every compacted partition, and those that the user named.
pub fn report(disk: &Disk, case: &Inputs, options: &Options) -> (Report, Vec<Finding>) {
    let nodes = case.nodes();
    let mut findings = of_case(case, &nodes);
    findings.retain(|finding| finding.severity > Severity::Info);
    let mut report = Report { now_ms: case.now_ms(), partitions: Vec::new(), not_compacted: 0 };
    for node in &nodes {
        let (logs, others): (Vec<PartitionView<'_>>, Vec<_>) =
            node.logs().into_iter().partition(|log| is_asked_for(node, log, options));
        report.not_compacted += others.iter().filter(|log| log.is_served()).count();
        let (mut partitions, found) = of_node(disk, node, &logs, options);
        if node.settings.has_overrides() {
            add_standings_without_set(node, options, &mut partitions);
        }
        report.partitions.extend(partitions);
        findings.extend(found);
    }
    (report, findings)
}

fn is_asked_for(node: &BrokerView<'_>, log: &PartitionView<'_>, options: &Options) -> bool {
    // A directory that was set aside still holds whatever values it had.
    let may_hold_key = options.key.is_some() && !log.partition.is_metadata_log();
    let compacted = Policy::of(node, log) != Policy::Other && (log.is_served() || may_hold_key);
    compacted || !log.dir.whole || options.every_log
}

fn of_node(
    disk: &Disk,
    node: &BrokerView<'_>,
    logs: &[PartitionView<'_>],
    options: &Options,
) -> (Vec<Compaction>, Vec<Finding>) {
    let cleaners = logs.par_iter().map(|it| CleanerView::new(node, it, options.first_dirty_offset));
    let cleaners: Vec<CleanerView<'_>> = cleaners.flatten().collect();
    if options.records {
        let bytes = logs.iter().map(|log| log.partition.log_bytes()).fold(0, u64::saturating_add);
        disk.expect(bytes.saturating_mul(2));
    }
    let key_bytes =
        options.key_bytes / cleaners.len().clamp(1, rayon::current_num_threads()) as u64;
    let read = |cleaner| Compaction::of(cleaner).with_records(disk, cleaner, options, key_bytes);
    let partitions: Vec<Compaction> = cleaners.par_iter().map(read).collect();
    let damaged =
        |index: usize| partitions[index].faults.iter().flat_map(Faults::offsets).collect();
    let mut findings = findings::cleaner::find(&cleaners, damaged);
    findings.extend(partitions.iter().zip(&cleaners).flat_map(|(it, of)| it.findings(of)));
    (partitions, findings)
}

impl Compaction {
    fn of(cleaner: &CleanerView<'_>) -> Self {
        let (log, partition, selection) = (cleaner.log, cleaner.log.partition, &cleaner.selection);
        let stalled_since_ms = stall::stalled_since_ms(cleaner);
        let standing =
            stalled_since_ms.map_or_else(|| CleanerStatus::of(cleaner), |_| CleanerStatus::Stalled);
        let cause = reason::cause(standing, cleaner);
        let leftovers = partition.leftovers.iter().filter(|it| it.stage != FileStage::Live);
        Self {
            name: partition.name.clone(),
            path: partition.path.clone(),
            topic: partition.topic.clone(),
            partition: partition.partition,
            standing,
            reason: format!("{} {cause}", reason::headline(standing)),
            cause,
            standing_without_set: None,
            chosen: selection.trigger.is_some(),
            first_dirty_offset: selection.first_dirty_offset,
            first_uncleanable_offset: selection.first_uncleanable_offset,
            limited_by: selection.barrier,
            cleanable_ratio: dirty_ratio(selection.clean_bytes, selection.cleanable_bytes),
            min_cleanable_ratio: log.config().min_cleanable_dirty_ratio,
            clean_bytes: selection.clean_bytes,
            cleanable_bytes: selection.cleanable_bytes,
            uncleanable_bytes: log.bytes_of(selection.cleanable.end..log.states.len()),
            leftover_bytes: leftovers.map(|it| it.usage.disk_bytes()).fold(0, u64::saturating_add),
            cleaned_until_ms: stall::cleaned_until_ms(cleaner),
            stalled_since_ms,
            next_pass_at_ms: cleaner.pass_times.iter().flatten().next().copied(),
            erasure_bound_ms: erasure::bound_ms(cleaner),
            policy_assumed: cleaner.policy == Policy::TakenAsCompact,
            settings_assumed: log.settings.certainty(stall::KEYS) != Certainty::Known,
            checkpoint_assumed: !cleaner.checkpoint_known,
            records: None,
            key: None,
            faults: None,
        }
    }

    fn with_records(
        self,
        disk: &Disk,
        cleaner: &CleanerView<'_>,
        options: &Options,
        key_bytes: u64,
    ) -> Self {
        let wanted = cleaner.policy != Policy::Other || options.list_survivors;
        match &options.key {
            _ if !options.records || !has_files(cleaner.node.capture) => self,
            Some(key) => {
                let (trace, faults) = Trace::of(disk, cleaner, key);
                Self { key: Some(trace), faults: Some(faults), ..self }
            }
            None if wanted => {
                let (survey, faults) = Survey::of(disk, cleaner, key_bytes, options.list_survivors);
                Self { records: Some(survey), faults: Some(faults), ..self }
            }
            None => self,
        }
    }

    fn findings(&self, cleaner: &CleanerView<'_>) -> Vec<Finding> {
        let blocking =
            cleaner.open.as_ref().filter(|_| self.limited_by == Barrier::LastStableOffset);
        let found = [
            blocking.and_then(|open| transactions::find(cleaner.log, open)),
            self.records.as_ref().and_then(|it| erasure::of_log(cleaner, &it.erased, it.estimated)),
            self.key.as_ref().and_then(|trace| erasure::of_key(cleaner, trace)),
        ];
        let damage = self.faults.as_ref().map(|faults| of_replay(cleaner.log.partition, faults));
        found.into_iter().flatten().chain(damage.unwrap_or_default()).collect()
    }
}

/// Adds to each partition how it stands without the values of `--set`.
fn add_standings_without_set(
    node: &BrokerView<'_>,
    options: &Options,
    partitions: &mut [Compaction],
) {
    let logs = node.logs_under(&node.settings.without_overrides());
    let logs: HashMap<&String, &PartitionView<'_>> =
        logs.iter().map(|it| (&it.partition.path, it)).collect();
    partitions.par_iter_mut().for_each(|partition| {
        let cleaner = CleanerView::new(node, logs[&partition.path], options.first_dirty_offset);
        partition.standing_without_set = cleaner.as_ref().map(CleanerStatus::of);
    });
}
