//! Replays `__remote_log_metadata`, and tells each partition what it has in remote storage.
//!
//! A remote segment's states only move forward, so its records can be applied in any order. The
//! files of an archive can therefore be replayed as they pass by.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use crate::format::damage::Cause;
use crate::format::names::{DirName, DirState};
use crate::format::record::Decoder;
use crate::format::schema::{InternalTopic, Struct};
use crate::format::walker::Event;
use crate::model::remote::{
    RemoteLog, RemoteLookup, RemoteMetadataLog, RemoteSegment, UnfinishedUploads,
};
use crate::model::{Broker, Capture, LogDir, Partition};
use crate::rules::tiering;
use crate::source::{Mount, PartitionFiles};

const TOPIC: InternalTopic = InternalTopic::RemoteLogMetadata;

/// Values of Kafka's `RemoteLogSegmentState`. A segment starts at 0, `COPY_SEGMENT_STARTED`.
const COPY_FINISHED: i64 = 1;
const DELETE_STARTED: i64 = 2;

/// What has been replayed of one partition of `__remote_log_metadata`.
#[derive(Debug, Default)]
pub struct RemoteReplay {
    /// By topic id and partition.
    logs: BTreeMap<(String, i32), Uploads>,
    end_offset: i64,
    damaged: bool,
}

/// The uploads of one topic partition.
#[derive(Debug, Default)]
struct Uploads {
    /// By segment id. A segment that was uploaded and then deleted is dropped, to bound the memory.
    by_id: HashMap<String, Upload>,
    last_finished_ms: Option<i64>,
}

#[derive(Debug, Default)]
struct Upload {
    /// The segment, and when its upload started.
    started: Option<(RemoteSegment, i64)>,
    finished: bool,
    deleted: bool,
}

impl RemoteReplay {
    /// The number of a directory, if it is a live partition of `__remote_log_metadata`.
    pub fn partition_of(dir_name: &str) -> Option<i32> {
        let name = DirName::parse(dir_name)?;
        (name.topic == TOPIC.name() && name.state == DirState::Live).then_some(name.partition)
    }

    /// Applies the next batch of a segment, or notes its damage.
    pub fn note(&mut self, event: &Event<'_>, decoder: &mut Decoder) {
        match event {
            Event::Batch(batch) if !batch.header.is_control() => {
                self.end_offset = self.end_offset.max(batch.header.last_offset.saturating_add(1));
                let Ok(records) = decoder.records(batch) else { return self.mark_damaged() };
                for record in records {
                    let applied = match record.map(|record| record.value) {
                        Ok(Some(value)) => self.apply(value),
                        Ok(None) => Some(()),
                        Err(_) => None,
                    };
                    self.damaged |= applied.is_none();
                }
            }
            // A write that was cut short was never acknowledged.
            Event::Damage(damage) if damage.cause != Cause::TornTail => self.mark_damaged(),
            _ => {}
        }
    }

    /// Notes that a part of the log could not be read.
    pub fn mark_damaged(&mut self) {
        self.damaged = true;
    }

    /// `None` if the record cannot be decoded.
    fn apply(&mut self, value: &[u8]) -> Option<()> {
        let data = TOPIC.framed(value).ok()?.data;
        // The other records are about deleted topics, whose ids no live partition has.
        let Some(id) = data.nested("remoteLogSegmentId") else { return Some(()) };
        let owner = id.nested("topicIdPartition")?;
        let uploads = self.logs.entry((owner.uuid("id")?, owner.int32("partition")?)).or_default();
        let (id, at_ms) = (id.uuid("id")?, data.int("eventTimestampMs")?);
        let upload = uploads.by_id.entry(id.clone()).or_default();
        if let Some(segment) = segment_of(&data) {
            upload.started = Some((segment, at_ms));
        }
        match data.int("remoteLogSegmentState")? {
            COPY_FINISHED => {
                upload.finished = true;
                uploads.last_finished_ms = uploads.last_finished_ms.max(Some(at_ms));
            }
            DELETE_STARTED.. => upload.deleted = true,
            _ => {}
        }
        if upload.started.is_some() && upload.finished && upload.deleted {
            uploads.by_id.remove(&id);
        }
        Some(())
    }

    /// The result for partition number `partition` of `__remote_log_metadata`.
    pub fn finish(self, partition: i32) -> RemoteMetadataLog {
        // An upload that has finished but never started means that earlier records are missing.
        let mut uploads = self.logs.values().flat_map(|log| log.by_id.values());
        let damaged = self.damaged || uploads.any(|it| it.started.is_none() && !it.deleted);
        let log = |((topic_id, partition), uploads): (_, Uploads)| {
            Arc::new(uploads.finish(topic_id, partition))
        };
        let logs = self.logs.into_iter().map(log).collect();
        RemoteMetadataLog { partition, end_offset: self.end_offset, damaged, logs }
    }
}

fn segment_of(data: &Struct<'_>) -> Option<RemoteSegment> {
    Some(RemoteSegment {
        first_offset: data.int("startOffset")?,
        last_offset: data.int("endOffset")?,
        size_bytes: data.int("segmentSizeInBytes")?.max(0) as u64,
        max_timestamp: data.int("maxTimestampMs")?,
    })
}

impl Uploads {
    fn finish(self, topic_id: String, partition: i32) -> RemoteLog {
        let (mut segments, mut attempts_ms) = (Vec::new(), Vec::new());
        for upload in self.by_id.into_values() {
            match upload.started {
                Some((segment, _)) if upload.finished => segments.push(segment),
                Some((_, at_ms)) if Some(at_ms) >= self.last_finished_ms => attempts_ms.push(at_ms),
                _ => {}
            }
        }
        segments.sort_unstable();
        let span = attempts_ms.iter().min().zip(attempts_ms.iter().max());
        let unfinished = span.map(|(&first_ms, &last_ms)| UnfinishedUploads {
            attempts: attempts_ms.len() as u64,
            first_ms,
            last_ms,
        });
        RemoteLog {
            topic_id,
            partition,
            segments,
            last_upload_ms: self.last_finished_ms,
            unfinished,
        }
    }
}

/// Whether a question about these partitions of a log directory can involve the remote tier. Kafka
/// checkpoints the log start offset of every tiered partition.
pub fn is_needed(dir: &LogDir) -> bool {
    let may_be_tiered = |partition: &Partition| partition.checkpoints.log_start.is_some();
    dir.whole || dir.partitions.iter().any(|it| may_be_tiered(it) || is_metadata_topic(it))
}

fn is_metadata_topic(partition: &Partition) -> bool {
    partition.topic.as_deref() == Some(TOPIC.name())
}

/// Replays the given directories of `__remote_log_metadata`.
pub fn read(mount: &Mount<'_>, dirs: &[PathBuf]) -> Vec<RemoteMetadataLog> {
    let replay = |dir: &PathBuf| {
        let number = RemoteReplay::partition_of(dir.file_name()?.to_str()?)?;
        Some(read_dir(&mount.partition(dir)).finish(number))
    };
    dirs.par_iter().filter_map(replay).collect()
}

fn read_dir(files: &PartitionFiles<'_>) -> RemoteReplay {
    let (mut replay, mut decoder) = (RemoteReplay::default(), files.disk().decoder());
    let segments = files.segments().unwrap_or_default();
    replay.damaged = segments.is_empty();
    for (_, file) in segments {
        let Ok(mut walker) = files.walk(&file.name) else {
            replay.mark_damaged();
            continue;
        };
        while let Some(event) = walker.next_event() {
            replay.note(&event, &mut decoder);
        }
    }
    replay
}

/// The best replica of each partition of one cluster's `__remote_log_metadata`.
#[derive(Default)]
struct RemoteIndex {
    partition_count: Option<i32>,
    /// Whether the best replica is damaged, by partition number.
    damaged: HashMap<i32, bool>,
    /// By topic id and partition, each with the number of the partition that describes it.
    logs: HashMap<(String, i32), (i32, Arc<RemoteLog>)>,
}

impl RemoteIndex {
    fn of(brokers: &[&mut Broker]) -> Self {
        let count = |broker: &&mut Broker| {
            let topic = broker.metadata.as_ref()?.topics.get(TOPIC.name())?;
            i32::try_from(topic.partition_count()).ok().filter(|count| *count > 0)
        };
        let mut index =
            Self { partition_count: brokers.iter().filter_map(count).max(), ..Self::default() };
        let mut replicas: Vec<_> = brokers.iter().flat_map(|it| &it.remote_metadata).collect();
        replicas.sort_by_key(|replica| (replica.damaged, std::cmp::Reverse(replica.end_offset)));
        let mut seen = HashSet::new();
        for replica in replicas.into_iter().filter(|replica| seen.insert(replica.partition)) {
            index.damaged.insert(replica.partition, replica.damaged);
            for log in &replica.logs {
                let key = (log.topic_id.clone(), log.partition);
                index.logs.insert(key, (replica.partition, log.clone()));
            }
        }
        index
    }

    fn look_up(&self, topic_id: &str, partition: i32) -> RemoteLookup {
        let found = self.logs.get(&(topic_id.to_owned(), partition));
        let by_hash = || tiering::metadata_partition(topic_id, partition, self.partition_count?);
        let metadata_partition = found.map(|(number, _)| *number).or_else(by_hash);
        match metadata_partition.and_then(|number| Some((number, *self.damaged.get(&number)?))) {
            None => RemoteLookup::Missing { metadata_partition },
            Some((metadata_partition, true)) => RemoteLookup::Damaged { metadata_partition },
            Some(_) => RemoteLookup::Found(found.map(|(_, log)| log.clone()).unwrap_or_default()),
        }
    }
}

/// Gives every partition its remote log. A partition's remote metadata is often on another broker,
/// so this runs when all inputs have been read.
pub fn attach(captures: &mut [Capture]) {
    let mut clusters = HashMap::<_, Vec<&mut Broker>>::new();
    for broker in captures.iter_mut().flat_map(|capture| &mut capture.brokers) {
        clusters.entry(broker.cluster_id.clone()).or_default().push(broker);
    }
    for brokers in clusters.into_values() {
        let index = RemoteIndex::of(&brokers);
        if index.partition_count.is_none() && index.damaged.is_empty() {
            continue;
        }
        let dirs = brokers.into_iter().flat_map(|broker| &mut broker.dirs);
        for partition in dirs.flat_map(|dir| &mut dir.partitions) {
            if let Some((topic_id, number)) = partition.topic_id.as_ref().zip(partition.partition) {
                partition.remote = index.look_up(topic_id, number);
            }
        }
    }
}
