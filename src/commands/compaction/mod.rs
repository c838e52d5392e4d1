//! Why a log is or is not being compacted, what a pass would do, and what erased keys leave behind.
//!
//! Keys are payload. Reports give offsets and counts, and never a key that was read from the disk.

pub mod classify;
pub mod erasure;
pub mod key_view;
pub mod keys;
mod proof;
mod reason;
mod survey;
mod trace;
pub mod view;

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;

pub use self::classify::Stage;
use self::keys::KeySet;
use self::proof::KeyProof;
pub use self::survey::Survey;
use self::trace::Search;
pub use self::trace::{KeyState, Occurrence, Trace};
use crate::base::text::count;
use crate::findings::files::damage::of_replay;
use crate::findings::producers::transactions;
use crate::findings::scan::of_case;
use crate::findings::{self, Conclusion, Finding, Severity, Unchecked};
use crate::format::names::{DirState, Stage as FileStage};
use crate::ingest::replay::{Faults, has_files};
use crate::rules::cleaner::{Barrier, dirty_ratio};
use crate::settings::{Certainty, is_internal};
use crate::source::Disk;
use crate::state::cleaner::{CleanerStatus, CleanerView, Policy, stall};
use crate::state::{BrokerView, Inputs, PartitionView};

/// What to find out.
pub struct Options {
    /// Read the records. Without them, only the cleaner's choice is known.
    pub records: bool,
    /// Follow these keys, in place of counting all.
    pub keys: Option<KeySet>,
    /// The memory for keys, across all threads.
    pub key_bytes: u64,
    /// Replaces the cleaner's checkpoint.
    pub first_dirty_offset: Option<i64>,
    pub list_survivors: bool,
    /// The user chose the topics, so those that are not compacted are reported too.
    pub every_log: bool,
}

/// The answer of `klogscan compaction`.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub now_ms: i64,
    pub partitions: Vec<Compaction>,
    /// The partitions that were left out because they are not compacted.
    pub not_compacted: usize,
    /// The partitions that were searched for keys. One that is not compacted is listed only if it
    /// has a record of a key, or could not be read in full.
    #[serde(skip)]
    pub searched: usize,
    /// The keys that were followed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<KeyProof>,
    #[serde(skip)]
    pub unchecked: Vec<Unchecked>,
}

/// The cleaner's view of one partition, and what its records show.
#[derive(Debug, Serialize)]
pub struct Compaction {
    pub name: String,
    pub path: String,
    pub broker: Option<i32>,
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
    /// Set if exactly one key was followed.
    pub key: Option<Trace>,
    #[serde(skip)]
    search: Option<Search>,
    /// The first offset in its files, and the log end offset.
    #[serde(skip)]
    offsets: Option<(i64, i64)>,
    #[serde(skip)]
    is_served: bool,
    /// It was read only because any topic can hold a key.
    #[serde(skip)]
    is_aside: bool,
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
    let mut report = Report { now_ms: case.now_ms(), ..Report::default() };
    for node in &nodes {
        let (logs, others): (Vec<PartitionView<'_>>, Vec<_>) =
            node.logs().into_iter().partition(|log| {
                let is_users = log.partition.topic.as_deref().is_some_and(|it| !is_internal(it));
                is_asked_for(node, log, options) || (options.keys.is_some() && is_users)
            });
        report.not_compacted += others.iter().filter(|log| log.is_served()).count();
        let (mut partitions, mut found) = of_node(disk, node, &logs, options);
        found.iter_mut().for_each(|it| it.broker = node.broker.node_id.filter(|_| nodes.len() > 1));
        if options.keys.is_some() {
            report.unchecked.extend(logs.iter().filter_map(proof::beside_log));
        }
        if node.settings.has_overrides() {
            add_standings_without_set(node, options, &mut partitions);
        }
        report.partitions.extend(partitions);
        findings.extend(found);
    }
    report.unchecked.extend(report.partitions.iter().flat_map(|it| it.unchecked(options)));
    if options.keys.is_some() {
        report.unchecked.extend(proof::missing_replicas(&nodes, &report.partitions));
        let skipped =
            (report.not_compacted > 0).then(|| count(report.not_compacted, "other partition"));
        let why = "they are Kafka's own; --topic searches them";
        report.unchecked.extend(skipped.map(|what| Unchecked::assumed(what, why)));
        report.searched = report.partitions.len();
        report.partitions.retain(|it| !it.is_aside || !it.has_no_trace());
        report.not_compacted += report.searched - report.partitions.len();
    }
    (report, findings)
}

impl Report {
    /// Sums up each key. No proof is complete if `conclusion` has a gap.
    pub fn add_proofs(&mut self, keys: &KeySet, conclusion: &Conclusion) {
        let has_gaps = conclusion.unchecked().iter().any(Unchecked::is_gap);
        self.keys = KeyProof::all(keys, &self.partitions, has_gaps);
    }
}

fn is_asked_for(node: &BrokerView<'_>, log: &PartitionView<'_>, options: &Options) -> bool {
    // A directory that was set aside still holds whatever values it had.
    let may_hold_key = options.keys.is_some() && log.partition.state != DirState::Live;
    let compacted = Policy::of(node, log) != Policy::Other && log.is_served();
    compacted || may_hold_key || !log.dir.whole || options.every_log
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
    let read = |cleaner: &CleanerView<'_>| {
        let is_aside = !is_asked_for(node, cleaner.log, options);
        Compaction { is_aside, ..Compaction::of(cleaner) }
            .with_records(disk, cleaner, options, key_bytes)
    };
    let partitions: Vec<Compaction> = cleaners.par_iter().map(read).collect();
    let damaged =
        |index: usize| partitions[index].faults.iter().flat_map(Faults::offsets).collect();
    let mut findings = findings::cleaner::find(&cleaners, damaged);
    findings.extend(partitions.iter().zip(&cleaners).flat_map(|(it, of)| it.findings(of, options)));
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
            broker: cleaner.node.broker.node_id,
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
            search: None,
            offsets: partition
                .segments
                .first()
                .map(|it| it.base_offset)
                .zip(partition.log_end_offset()),
            is_served: log.is_served(),
            is_aside: false,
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
        match &options.keys {
            _ if !options.records || !has_files(cleaner.node.capture) => self,
            Some(keys) => {
                let (search, faults) = Search::of(disk, cleaner, keys, key_bytes);
                let key = if let [only] = &keys.asked[..] {
                    Some(search.of_only_key(only.is_text))
                } else {
                    None
                };
                Self { key, search: Some(search), faults: Some(faults), ..self }
            }
            None if wanted => {
                let (survey, faults) = Survey::of(disk, cleaner, key_bytes, options.list_survivors);
                Self { records: Some(survey), faults: Some(faults), ..self }
            }
            None => self,
        }
    }

    fn has_no_trace(&self) -> bool {
        self.search
            .as_ref()
            .is_some_and(|it| it.is_read && it.opaque_keys == 0 && it.traces.is_empty())
    }

    fn findings(&self, cleaner: &CleanerView<'_>, options: &Options) -> Vec<Finding> {
        let blocking =
            cleaner.open.as_ref().filter(|_| self.limited_by == Barrier::LastStableOffset);
        let found = [
            blocking.and_then(|open| transactions::find(cleaner.log, open)),
            self.records.as_ref().and_then(|it| erasure::of_log(cleaner, &it.erased, it.estimated)),
        ];
        let traces = self.search.iter().flat_map(|search| &search.traces);
        let of_keys = traces.filter_map(|(place, trace)| {
            erasure::of_key(cleaner, &options.keys.as_ref()?.asked[*place].typed, trace)
        });
        let damage = self.faults.as_ref().map(|faults| of_replay(cleaner.log.partition, faults));
        found.into_iter().flatten().chain(of_keys).chain(damage.unwrap_or_default()).collect()
    }

    /// What the answer on this partition assumes, or could not examine.
    fn unchecked(&self, options: &Options) -> Vec<Unchecked> {
        let (search, is_compacted) =
            (self.search.as_ref(), self.standing != CleanerStatus::NotCompacted);
        let has_text = options.keys.iter().flat_map(|it| &it.asked).any(|key| key.is_text);
        let is_damaged = self.faults.as_ref().is_some_and(|faults| faults.count > 0);
        let has_opaque_keys = has_text && search.is_some_and(|it| it.opaque_keys > 0);
        let binary = "they are binary, and no schema decodes them; add _schemas or --schema, or use --key-hex";
        let gaps = [
            (
                is_damaged || search.is_some_and(|it| !it.is_read),
                "some records",
                "a file is damaged or unreadable",
            ),
            (has_opaque_keys, "some keys", binary),
        ];
        let assumptions = [
            (
                self.policy_assumed,
                "cleanup.policy",
                "no source gives it, so it is taken as compact",
            ),
            (
                self.settings_assumed,
                "the cleaner's settings",
                "some are assumed; give them with --config",
            ),
            (
                self.checkpoint_assumed,
                "the cleaner's checkpoint",
                "it is not in the input, so the whole log counts as dirty; see --first-dirty-offset",
            ),
            (
                self.records.as_ref().is_some_and(|survey| survey.estimated),
                "exact counts",
                "they are estimated from a sample of the keys; raise --key-memory",
            ),
            (
                self.records.is_none() && search.is_none(),
                "tombstones and the effect of a pass",
                "the records were not read",
            ),
        ];
        let gaps =
            gaps.into_iter().filter(|it| it.0).map(|(_, what, why)| Unchecked::gap(what, why));
        let assumptions =
            assumptions.into_iter().filter(|it| it.0 && is_compacted && search.is_none());
        let entries = gaps.chain(assumptions.map(|(_, what, why)| Unchecked::assumed(what, why)));
        entries.map(|entry| entry.in_partition(&self.name)).collect()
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
