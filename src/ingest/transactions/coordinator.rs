//! What `__transaction_state` says about the producers that have a transaction open.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use crate::base::units::{MIB, MINUTE, clock_ms};
use crate::format::damage::Cause;
use crate::format::record::Record;
use crate::format::schema::InternalTopic;
use crate::format::walker::Event;
use crate::model::transactions::{CoordinatorLookup, CoordinatorRecord, Transactions};
use crate::model::{Broker, LogDir, Partition};
use crate::source::{Disk, Mount, PartitionFiles};

const TOPIC: InternalTopic = InternalTopic::TransactionState;
/// The default of `transaction.state.log.num.partitions`.
const USUAL_PARTITIONS: usize = 50;
/// A running broker always has young transactions open. They are worth no more reading than this.
const MAX_BYTES_FOR_YOUNG: u64 = 64 * MIB;
const YOUNG_MS: i64 = 5 * MINUTE;

/// One producer's last record in one copy of a partition.
struct LastRecord {
    record: CoordinatorRecord,
    updated_ms: i64,
    partitions: HashSet<(String, i32)>,
}

/// One copy of a partition of `__transaction_state`.
struct StateLog<'a> {
    cluster_id: Option<&'a str>,
    number: i32,
    /// How many partitions the topic has.
    count: usize,
    files: PartitionFiles<'a>,
    producers: HashMap<i64, LastRecord>,
    damaged: bool,
}

/// Adds the coordinator's record to each open transaction in `found`. The partitions of
/// `__transaction_state` are taken from `brokers`, whether the user named them or not.
pub fn consult<'a>(
    disk: &'a Disk,
    brokers: impl Iterator<Item = &'a Broker>,
    mut found: Vec<(&LogDir, &Partition, &mut Transactions)>,
) {
    found.retain(|(_, _, transactions)| !transactions.open.is_empty());
    let open = || found.iter().flat_map(|(dir, _, it)| it.open.iter().map(move |txn| (dir, txn)));
    let wanted: HashSet<i64> = open().map(|(_, it)| it.producer_id).collect();
    if wanted.is_empty() {
        return;
    }
    let mut logs: Vec<StateLog<'_>> = brokers.flat_map(|it| state_logs(disk, it)).collect();
    let young = clock_ms() - YOUNG_MS..=clock_ms() + YOUNG_MS;
    if open().all(|(dir, it)| dir.locked && young.contains(&it.timestamp)) {
        let segments = logs.iter().flat_map(|log| log.files.segments().unwrap_or_default());
        if segments.map(|(_, it)| it.size_bytes).fold(0, u64::saturating_add) > MAX_BYTES_FOR_YOUNG
        {
            return;
        }
    }
    logs.par_iter_mut().for_each(|log| log.replay(&wanted));
    for (dir, partition, transactions) in found {
        let cluster_id = dir.meta.as_ref().and_then(|meta| meta.cluster_id.as_deref());
        let own: Vec<_> = logs.iter().filter(|log| log.cluster_id == cluster_id).collect();
        for open in &mut transactions.open {
            match look_up(&own, open.producer_id, partition) {
                // A bundle may already have the answer.
                CoordinatorLookup::Unknown => {}
                answer => open.coordinator = answer,
            }
        }
    }
}

fn look_up(logs: &[&StateLog<'_>], producer_id: i64, partition: &Partition) -> CoordinatorLookup {
    let known = logs.iter().filter_map(|log| Some((log.producers.get(&producer_id)?, log.damaged)));
    let Some((last, damaged)) = known.max_by_key(|(it, damaged)| (it.updated_ms, !damaged)) else {
        let read: BTreeSet<i32> =
            logs.iter().filter(|it| !it.damaged).map(|it| it.number).collect();
        let has_all = logs.iter().map(|log| log.count).max().is_some_and(|all| read.len() >= all);
        return if has_all { CoordinatorLookup::Forgotten } else { CoordinatorLookup::Unknown };
    };
    let name = partition.topic.clone().zip(partition.partition);
    let includes_partition = name.is_none_or(|name| last.partitions.contains(&name));
    // The damage may hide a later record that begins a transaction with this partition.
    if damaged && !includes_partition {
        return CoordinatorLookup::Unknown;
    }
    CoordinatorLookup::Found(CoordinatorRecord { includes_partition, ..last.record.clone() })
}

fn state_logs<'a>(disk: &'a Disk, broker: &'a Broker) -> Vec<StateLog<'a>> {
    let topic = broker.metadata.as_ref().and_then(|metadata| metadata.topics.get(TOPIC.name()));
    let count = topic.map(|it| it.partition_count()).filter(|count| *count > 0);
    let in_dir = |dir: &LogDir| {
        Mount::of(disk, dir).partitions_of(Path::new(&dir.path), TOPIC.name()).unwrap_or_default()
    };
    let log = |(number, files)| StateLog {
        cluster_id: broker.cluster_id.as_deref(),
        number,
        count: count.unwrap_or(USUAL_PARTITIONS),
        files,
        producers: HashMap::new(),
        damaged: false,
    };
    broker.dirs.iter().flat_map(in_dir).map(log).collect()
}

impl StateLog<'_> {
    fn replay(&mut self, wanted: &HashSet<i64>) {
        let Ok(segments) = self.files.segments() else { return self.damaged = true };
        let mut decoder = self.files.disk().decoder();
        for (_, file) in segments {
            let Ok(mut walker) = self.files.walk(&file.name) else {
                self.damaged = true;
                continue;
            };
            while let Some(event) = walker.next_event() {
                match event {
                    Event::Batch(batch) => {
                        let records = decoder.records(&batch).into_iter().flatten().flatten();
                        self.producers.extend(records.filter_map(|it| last_record(&it, wanted)));
                    }
                    Event::Damage(damage) => self.damaged |= damage.cause != Cause::TornTail,
                    Event::Padding { .. } => {}
                }
            }
        }
    }
}

fn last_record(record: &Record<'_>, wanted: &HashSet<i64>) -> Option<(i64, LastRecord)> {
    let key = TOPIC.key(record.key?).ok()?;
    let data = TOPIC.value(&key, record.value?).ok()?.data;
    let producer_id = data.int("producerId").filter(|id| wanted.contains(id))?;
    let mut partitions = HashSet::new();
    for topic in data.structs("transactionPartitions") {
        let (name, numbers) = (topic.text("topic")?, topic.int32s("partitionIds")?);
        partitions.extend(numbers.into_iter().map(|number| (name.to_owned(), number)));
    }
    let record = CoordinatorRecord {
        transactional_id: key.data.text("transactionalId")?.to_owned(),
        state: data.text("transactionStatus")?.to_owned(),
        includes_partition: false,
        started_ms: data.int("transactionStartTimestampMs").filter(|ms| *ms >= 0),
        timeout_ms: data.int("transactionTimeoutMs")?,
    };
    let updated_ms = data.int("transactionLastUpdateTimestampMs")?;
    Some((producer_id, LastRecord { record, updated_ms, partitions }))
}
