//! What `__transaction_state` says of the producers that have a transaction open.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::Producers;
use crate::base::units::duration;
use crate::format::record::Record;
use crate::format::schema::{InternalTopic, Struct};
use crate::format::walker::Event;
use crate::ingest::offsets::SMALL_BYTES;
use crate::ingest::replay::has_files;
use crate::source::folder::FileEntry;
use crate::source::{Disk, Mount, PartitionFiles};
use crate::state::{BrokerView, PartitionView};

const TOPIC: InternalTopic = InternalTopic::TransactionState;

/// The coordinator's last record for one producer.
#[derive(Clone, Debug, Serialize)]
pub struct Coordinated {
    pub transactional_id: String,
    /// As Kafka names it, such as `Ongoing` or `CompleteCommit`.
    pub state: String,
    /// Its current transaction takes in the partition in question.
    pub includes_partition: bool,
    pub started_ms: Option<i64>,
    pub timeout_ms: i64,
    #[serde(skip)]
    updated_ms: i64,
    #[serde(skip)]
    partitions: HashSet<(String, i32)>,
}

impl Coordinated {
    fn of(transactional_id: &str, data: &Struct<'_>) -> Option<Self> {
        let mut partitions = HashSet::new();
        for topic in data.structs("transactionPartitions") {
            let name = topic.text("topic")?;
            let numbers = topic.int32s("partitionIds")?;
            partitions.extend(numbers.into_iter().map(|number| (name.to_owned(), number)));
        }
        Some(Self {
            transactional_id: transactional_id.to_owned(),
            state: data.text("transactionStatus")?.to_owned(),
            includes_partition: false,
            started_ms: data.int("transactionStartTimestampMs").filter(|ms| *ms >= 0),
            timeout_ms: data.int("transactionTimeoutMs")?,
            updated_ms: data.int("transactionLastUpdateTimestampMs")?,
            partitions,
        })
    }

    /// Whether the coordinator knows of this transaction, and has not decided it.
    pub fn is_ongoing(&self) -> bool {
        self.includes_partition && self.state == "Ongoing"
    }

    /// Whether it has decided to commit, so that an abort here would tear the transaction apart.
    pub fn is_committing(&self) -> bool {
        self.includes_partition && self.state == "PrepareCommit"
    }
}

/// A whole sentence.
impl fmt::Display for Coordinated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The coordinator has {} as {}", self.transactional_id, self.state)?;
        match () {
            () if self.is_ongoing() => {
                write!(f, ", with a timeout of {}.", duration(self.timeout_ms))
            }
            () if self.is_committing() => {
                f.write_str(" and still owes the marker: do not abort it.")
            }
            () if self.includes_partition => f.write_str(" and still owes the marker."),
            () => f.write_str(", without this partition, so it has no marker to send."),
        }
    }
}

/// Adds the coordinator's view to each open transaction. `partitions` runs parallel to `logs`.
pub fn consult(
    disk: &Disk,
    nodes: &[BrokerView<'_>],
    logs: &[(PartitionView<'_>, bool)],
    partitions: &mut [Producers],
) {
    let open = || partitions.iter().flat_map(Producers::open);
    let wanted: HashSet<i64> = open().map(|open| open.producer_id).collect();
    if wanted.is_empty() {
        return;
    }
    let state_logs: Vec<_> = nodes.iter().flat_map(|node| state_logs(disk, node)).collect();
    let files = state_logs.iter().flat_map(|(_, (_, segments))| segments);
    let bytes = files.map(|(_, file)| file.size_bytes).fold(0, u64::saturating_add);
    // A busy broker always has young transactions open, which are not worth a long read.
    if bytes > SMALL_BYTES && !open().any(|open| open.hanging) {
        return;
    }
    let views: Vec<_> =
        state_logs.par_iter().map(|(_, it)| replay(&it.0, &it.1, &wanted)).collect();
    for ((log, _), producers) in logs.iter().zip(partitions) {
        let cluster_id = log.dir.meta.as_ref().and_then(|meta| meta.cluster_id.as_deref());
        let name = (log.topic().to_owned(), log.partition.partition.unwrap_or(-1));
        for open in producers.open_transactions.iter_mut().flatten() {
            let own = state_logs.iter().zip(&views).filter(|((id, _), _)| *id == cluster_id);
            let known = own.filter_map(|(_, views)| views.get(&open.producer_id));
            if let Some(view) = known.max_by_key(|view| view.updated_ms) {
                let includes_partition = view.partitions.contains(&name);
                open.coordinate(log, Coordinated { includes_partition, ..view.clone() });
            }
        }
    }
}

/// A cluster's id, and the files and segments of one partition.
type StateLog<'a> = (Option<&'a str>, (PartitionFiles<'a>, Vec<(i64, FileEntry)>));

/// The partitions of `__transaction_state` on a node, whether the user named them or not.
fn state_logs<'a>(disk: &'a Disk, node: &BrokerView<'a>) -> Vec<StateLog<'a>> {
    let mut logs = Vec::new();
    for dir in node.broker.dirs.iter().filter(|_| has_files(node.capture)) {
        let partitions = Mount::of(disk, dir).partitions_of(Path::new(&dir.path), TOPIC.name());
        for (_, files) in partitions.unwrap_or_default() {
            let segments = files.segments().unwrap_or_default();
            logs.push((node.broker.cluster_id.as_deref(), (files, segments)));
        }
    }
    logs
}

/// The last record of each wanted producer. Damage only leaves a producer without one.
fn replay(
    files: &PartitionFiles<'_>,
    segments: &[(i64, FileEntry)],
    wanted: &HashSet<i64>,
) -> HashMap<i64, Coordinated> {
    let mut views = HashMap::new();
    let mut decoder = files.disk().decoder();
    for mut walker in segments.iter().filter_map(|(_, file)| files.walk(&file.name).ok()) {
        while let Some(event) = walker.next_event() {
            let Event::Batch(batch) = event else { continue };
            let records = decoder.records(&batch).into_iter().flatten().flatten();
            views.extend(records.filter_map(|record| view_in(&record, wanted)));
        }
    }
    views
}

fn view_in(record: &Record<'_>, wanted: &HashSet<i64>) -> Option<(i64, Coordinated)> {
    let key = TOPIC.key(record.key?).ok()?;
    let data = TOPIC.value(&key, record.value?).ok()?.data;
    let producer_id = data.int("producerId").filter(|id| wanted.contains(id))?;
    Some((producer_id, Coordinated::of(key.data.text("transactionalId")?, &data)?))
}
