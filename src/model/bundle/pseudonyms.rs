//! Replaces the names that can give a business away: topics, groups, paths and the cluster's id.
//!
//! A pseudonym is the start of a SHA-256 over a secret key and the name. Under one key every broker
//! gives a name the same pseudonym, and without the key no guess at a name can be confirmed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::format::names::{DirName, DirState, FileKind, FileName};
use crate::model::attachment::{Attachment, Content, DiskUse};
use crate::model::broker_log::{BrokerLog, FaultCause, Step};
use crate::model::history::{Change, Event};
use crate::model::offsets::GroupOffsets;
use crate::model::transactions::CoordinatorLookup;
use crate::model::{Broker, Capture, FileProblem, LogDir, Partition};
use crate::settings::is_internal;

/// 48 bits: among 100,000 names, two meet once in 50,000 keys.
const PSEUDONYM_BYTES: usize = 6;
/// Directories that are the filesystem's and tell nothing.
const COMMON_DIRS: [&str; 2] = ["lost+found", ".snapshot"];

/// A key, and the names that have been replaced under it.
pub struct Pseudonyms {
    keyed: Sha256,
    names: BTreeMap<String, String>,
}

impl Pseudonyms {
    /// Pseudonyms under a secret of any length.
    pub fn new(key: &[u8]) -> Self {
        Self { keyed: Sha256::new_with_prefix(Sha256::digest(key)), names: BTreeMap::new() }
    }

    /// Each pseudonym that has been given, and the name that it stands for.
    pub fn names(&self) -> &BTreeMap<String, String> {
        &self.names
    }

    /// Replaces every name in a capture.
    pub fn apply(&mut self, capture: &mut Capture) {
        capture.brokers.iter_mut().for_each(|broker| self.broker(broker));
        if let Some(settings) = &mut capture.settings {
            let names = RefCell::new(&mut *self);
            let file = |name: &str| names.borrow_mut().of("file", name);
            settings.rename(|topic| names.borrow_mut().topic(topic), file);
        }
        capture.attachments.iter_mut().for_each(|attachment| self.attachment(attachment));
        for problem in &mut capture.problems {
            problem.path = self.of("path", &problem.path);
            // The flaw of an archive goes on to name a member.
            problem.why.truncate(problem.why.find(" in ").unwrap_or(problem.why.len()));
        }
    }

    fn of(&mut self, kind: &str, name: &str) -> String {
        let digest = self.keyed.clone().chain_update(kind).chain_update([0]).chain_update(name);
        let digest = digest.finalize();
        let hex: String = digest[..PSEUDONYM_BYTES].iter().map(|b| format!("{b:02x}")).collect();
        // With a hyphen, one that happens to be all digits would read as a partition's name.
        let pseudonym = format!("{kind}_{hex}");
        self.names.entry(pseudonym.clone()).or_insert_with(|| name.to_owned());
        pseudonym
    }

    /// Kafka's own topics keep their names, by which they are judged.
    fn topic(&mut self, name: &str) -> String {
        if is_internal(name) { name.to_owned() } else { self.of("topic", name) }
    }

    fn broker(&mut self, broker: &mut Broker) {
        self.cluster_id(&mut broker.cluster_id);
        broker.dirs.iter_mut().for_each(|dir| self.log_dir(dir));
        let described = broker.described.as_mut().map(std::sync::Arc::make_mut);
        for metadata in broker.metadata.iter_mut().chain(described) {
            let topics = take(&mut metadata.topics).into_iter();
            metadata.topics = topics.map(|(name, topic)| (self.topic(&name), topic)).collect();
        }
        if let Some(journal) = &mut broker.journal {
            self.events(&mut journal.events);
        }
        broker.offsets.iter_mut().for_each(|offsets| self.offsets(offsets));
    }

    /// Bundles made under different keys then count as different clusters, and are not compared.
    fn cluster_id(&mut self, id: &mut Option<String>) {
        *id = id.take().map(|id| self.of("cluster", &id));
    }

    fn attachment(&mut self, attachment: &mut Attachment) {
        attachment.path = format!(
            "{}/{}",
            self.of("dir", attachment.folder()),
            self.of("file", &attachment.path)
        );
        match &mut attachment.content {
            Content::BrokerLog(log) => self.broker_log(log),
            Content::Unused { why } | Content::Unreadable { why } | Content::CutOff { why } => {
                *why = "it was not read".into()
            }
            Content::Volumes(mounts) => {
                mounts.iter_mut().for_each(|mount| mount.path = self.of("dir", &mount.path));
            }
            // The brokers of the capture have what the first two show.
            Content::DiskUse(DiskUse { paths, .. }) => paths.clear(),
            Content::Commits(commits) => commits.clear(),
            Content::OpenFiles(files) => {
                let topics = std::mem::take(&mut files.by_topic).into_iter();
                files.by_topic = topics.map(|(name, open)| (self.topic(&name), open)).collect();
            }
            Content::Settings { .. }
            | Content::DumpText
            | Content::ApplicationLogs(_)
            | Content::EmptyLogDir(_) => {}
        }
    }

    fn broker_log(&mut self, log: &mut BrokerLog) {
        self.replace("dir", &mut log.log_dir);
        for milestone in &mut log.milestones {
            if let Step::Recovering(progress) = &mut milestone.step {
                self.replace("dir", &mut progress.log_dir);
                self.partition_name(&mut progress.partition);
            }
        }
        for fault in &mut log.faults {
            self.replace("dir", &mut fault.log_dir);
            self.partition_name(&mut fault.partition);
            let name = fault
                .path
                .take()
                .and_then(|path| Some(path.rsplit(['/', '\\']).next()?.to_owned()));
            let kept =
                |name: &String| FileName::parse(name).is_some() || COMMON_DIRS.contains(&&**name);
            let name = name
                .filter(kept)
                .map(|name| if COMMON_DIRS.contains(&&*name) { name } else { self.file(&name) });
            let parts = [fault.log_dir.clone(), fault.partition.clone(), name];
            fault.path = parts.into_iter().flatten().reduce(|path, part| format!("{path}/{part}"));
            match &mut fault.cause {
                FaultCause::DuplicatePartition { other_path } => {
                    *other_path = self.of("path", other_path)
                }
                FaultCause::ClusterIdMismatch { expected, stored } => {
                    self.cluster_id(expected);
                    self.cluster_id(stored);
                }
                _ => {}
            }
        }
        // A plug-in's exception is named after its owner.
        let is_public = |name: &mut String| {
            ["java.", "kafka.", "org.apache."].iter().any(|it| name.starts_with(it))
        };
        log.unrecognized
            .iter_mut()
            .for_each(|error| drop(error.exception.take_if(|name| !is_public(name))));
        self.events(&mut log.events);
    }

    fn events(&mut self, events: &mut [Event]) {
        for event in events {
            event.topic = event.topic.take().map(|topic| self.topic(&topic));
            if let Change::LogDirFailed { dir } = &mut event.change {
                *dir = self.of("dir", dir);
            }
        }
    }

    fn replace(&mut self, kind: &str, name: &mut Option<String>) {
        *name = name.take().map(|name| self.of(kind, &name));
    }

    fn partition_name(&mut self, name: &mut Option<String>) {
        let parsed = name.take().and_then(|name| DirName::parse(&name));
        *name = parsed.map(|name| format!("{}-{}", self.topic(&name.topic), name.partition));
    }

    fn offsets(&mut self, offsets: &mut GroupOffsets) {
        for commit in &mut offsets.commits {
            commit.group = self.of("group", &commit.group).into();
            commit.topic = self.topic(&commit.topic).into();
        }
        offsets
            .groups
            .iter_mut()
            .for_each(|group| group.name = self.of("group", &group.name).into());
        offsets.groups.sort_by(|a, b| a.name.cmp(&b.name));
        offsets.commits.sort_by(|a, b| (&a.group, &a.topic).cmp(&(&b.group, &b.topic)));
    }

    fn log_dir(&mut self, dir: &mut LogDir) {
        dir.path = self.of("dir", &dir.path);
        dir.meta.iter_mut().for_each(|meta| self.cluster_id(&mut meta.cluster_id));
        for name in dir.foreign_dirs.iter_mut().filter(|name| !COMMON_DIRS.contains(&&***name)) {
            *name = self.of("dir", name);
        }
        dir.foreign_dirs.sort();
        for missing in &mut dir.missing_partitions {
            missing.topic = self.topic(&missing.topic);
        }
        dir.missing_partitions.sort_by(|a, b| a.topic.cmp(&b.topic));
        self.problems(&mut dir.problems, &dir.path);
        dir.partitions.iter_mut().for_each(|partition| self.partition(partition, &dir.path));
        // The old order would tell how the true names sort.
        dir.partitions.sort_by(|a, b| a.topic.cmp(&b.topic));
    }

    fn partition(&mut self, partition: &mut Partition, dir: &str) {
        partition.name = match DirName::parse(&partition.name) {
            Some(name) if name.state == DirState::Live => {
                format!("{}-{}", self.topic(&name.topic), name.partition)
            }
            Some(name) => {
                let ending = partition.name.rsplit('.').next().unwrap_or_default();
                format!("{}-{}.{ending}", self.topic(&name.topic), name.partition)
            }
            None => self.of("dir", &partition.name),
        };
        partition.topic = partition.topic.take().map(|topic| self.topic(&topic));
        partition.path = format!("{dir}/{}", partition.name);
        for segment in &mut partition.segments {
            segment.file_name = segment.file_name.take().map(|name| self.file(&name));
        }
        for open in partition.transactions.iter_mut().flat_map(|found| &mut found.open) {
            if let CoordinatorLookup::Found(record) = &mut open.coordinator {
                record.transactional_id = self.of("producer", &record.transactional_id);
            }
        }
        self.problems(&mut partition.problems, &partition.path);
    }

    /// Problems with the directory that is now called `dir`, or with its files.
    fn problems(&mut self, problems: &mut [FileProblem], dir: &str) {
        for problem in problems {
            let name = Path::new(&problem.path).file_name().unwrap_or_default().to_string_lossy();
            let is_file = problem.kind.is_some() || FileName::parse(&name).is_some();
            problem.path = if is_file { format!("{dir}/{}", self.file(&name)) } else { dir.into() };
        }
    }

    /// A file keeps a name that Kafka gave it.
    fn file(&mut self, name: &str) -> String {
        let is_plain = |name: &str| !name.contains(|c: char| c.is_ascii_alphabetic());
        match FileName::parse(name) {
            Some(known) if !known.kind.is_numbered() => name.to_owned(),
            Some(known) if name.split(known.kind.name()).next().is_some_and(is_plain) => {
                name.to_owned()
            }
            _ => self.of("file", name) + FileKind::Log.name(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Brokers that run different releases must agree. The value is from `sha256sum`.
    #[test]
    fn a_pseudonym_depends_on_the_key_and_nothing_else() {
        assert_eq!(Pseudonyms::new(b"key").topic("orders"), "topic_cfe8b024dff0");
        assert_ne!(Pseudonyms::new(b"other").topic("orders"), "topic_cfe8b024dff0");
        assert_eq!(Pseudonyms::new(b"key").topic("__consumer_offsets"), "__consumer_offsets");
    }

    #[test]
    fn only_kafkas_own_file_names_are_kept() {
        let mut names = Pseudonyms::new(b"key");
        for name in ["00000000000000000061.log", "61.index.swap", "partition.metadata"] {
            assert_eq!(names.file(name), name);
        }
        assert!(names.file("payroll.log").starts_with("file_"));
    }
}
