//! Builds Kafka partitions and log directories for tests, without a broker.
//!
//! The files are those that Kafka 4.4 writes: segments, their indexes, producer snapshots, leader
//! epochs and checkpoints. The same calls always give the same bytes.
//!
//! A [`Partition`] is made of records that you give, or of the traffic of a scenario:
//!
//! ```
//! use klogscan::fixture::{LogDir, Partition, Record};
//!
//! # let temporary = tempfile::tempdir().unwrap();
//! # let out = temporary.path();
//! let noon = 1_767_268_800_000;
//! let orders = Partition::new("orders", 0)
//!     .config("compression.type", "lz4")
//!     .batch([
//!         Record::new(noon).key("order-1").value("placed").header("source", "web"),
//!         Record::new(noon + 5).key("order-1"), // No value: a tombstone.
//!     ]);
//! let clicks = Partition::new("clicks", 3)
//!     .scenario("{duration: 3h, traffic: [{every: 1m, value_bytes: 74}]}")
//!     .config("segment.ms", "1h")
//!     .fault("torn-tail");
//! LogDir::new().partition(orders).partition(clicks).running().write(out)?;
//!
//! assert!(out.join("orders-0/00000000000000000000.log").exists());
//! assert!(out.join("clicks-3/00000000000000000061.log").exists());
//! # Ok::<(), klogscan::Error>(())
//! ```
//!
//! Old formats, producers, transactions and leader epochs come from scenarios, which
//! `man/scenarios.md` describes. Nothing is checked until `write`, which reports the first mistake.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::format::encode::BatchSpec;
use crate::sim::input;
use crate::sim::input::Node;
use crate::sim::writer::{Batches, GivenBatch, GivenRecord, Job};

/// One record. It has no key, no value and no headers until it is given them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Record(GivenRecord);

impl Record {
    /// A record stamped with these milliseconds since 1970. A negative time stands for none.
    pub fn new(timestamp_ms: i64) -> Self {
        Self(GivenRecord { timestamp: timestamp_ms.max(-1), ..GivenRecord::default() })
    }

    /// Sets the key.
    pub fn key(mut self, key: impl AsRef<[u8]>) -> Self {
        self.0.key = Some(key.as_ref().to_vec());
        self
    }

    /// Sets the value.
    pub fn value(mut self, value: impl AsRef<[u8]>) -> Self {
        self.0.value = Some(value.as_ref().to_vec());
        self
    }

    /// Adds a header. Names may repeat.
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.0.headers.push((name.into(), Some(value.as_ref().to_vec())));
        self
    }
}

/// One partition's directory.
#[derive(Clone, Debug)]
#[must_use]
pub struct Partition {
    topic: String,
    number: u32,
    topic_id: Option<String>,
    scenario: Option<String>,
    config: Vec<(String, String)>,
    faults: Vec<String>,
    batches: Vec<GivenBatch>,
}

impl Partition {
    /// An empty partition with Kafka's default settings.
    pub fn new(topic: &str, number: u32) -> Self {
        Self {
            topic: topic.to_owned(),
            number,
            topic_id: None,
            scenario: None,
            config: Vec::new(),
            faults: Vec::new(),
            batches: Vec::new(),
        }
    }

    /// Sets the topic's id, as `kafka-topics --describe` prints it. A KRaft broker sets aside a
    /// directory whose id it does not know.
    pub fn topic_id(mut self, id: &str) -> Self {
        self.topic_id = Some(id.to_owned());
        self
    }

    /// Sets a topic setting, over the scenario's. Units work: `12h`, `1MiB`.
    pub fn config(mut self, key: &str, value: &str) -> Self {
        self.config.push((key.to_owned(), value.to_owned()));
        self
    }

    /// Plays a scenario, given in JSON or YAML. The partition keeps the name that it has.
    pub fn scenario(mut self, text: &str) -> Self {
        self.scenario = Some(text.to_owned());
        self
    }

    /// Appends one batch, whose records take the next offsets. Without records it adds nothing.
    ///
    /// Segments roll as the settings say, but no batch is refused and nothing is deleted. Batches
    /// cannot be mixed with a scenario's traffic.
    pub fn batch(mut self, records: impl IntoIterator<Item = Record>) -> Self {
        let base_offset = self.batches.last().map_or(0, |batch| batch.spec.last_offset + 1);
        let numbered = |(record, offset): (Record, _)| GivenRecord { offset, ..record.0 };
        let records: Vec<_> = records.into_iter().zip(base_offset..).map(numbered).collect();
        if let Some(last) = records.last() {
            let spec = BatchSpec { base_offset, last_offset: last.offset, ..BatchSpec::default() };
            self.batches.push(GivenBatch { partition: None, spec, records });
        }
        self
    }

    /// Damages the finished files. `klogscan write --help` lists the names, such as `torn-tail` and
    /// `flipped-bit`. The scenario's seed decides the place.
    pub fn fault(mut self, name: &str) -> Self {
        self.faults.push(name.to_owned());
        self
    }

    /// Writes the partition to `out/TOPIC-NUMBER`, and returns that path.
    ///
    /// # Errors
    ///
    /// If `out` is neither missing nor empty, if anything given is invalid, or if writing fails.
    /// `out` is then left as it was.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<PathBuf> {
        crate::sim::writer::write(vec![self.job()?], out.as_ref())?;
        Ok(out.as_ref().join(format!("{}-{}", self.topic, self.number)))
    }

    fn job(&self) -> Result<Job<'_>> {
        let mut root =
            input::parse("the scenario", self.scenario.as_deref().unwrap_or("duration: 0"))?;
        root.set("topic", Node::scalar("Partition::new", &self.topic));
        root.set("partition", Node::scalar("Partition::new", self.number));
        if let Some(id) = &self.topic_id {
            root.set("topic_id", Node::scalar("Partition::topic_id", id));
        }
        for (key, value) in &self.config {
            root.set_within("config", key, Node::scalar("Partition::config", value));
        }
        self.faults
            .iter()
            .for_each(|name| root.push("faults", Node::scalar("Partition::fault", name)));

        let (scenario, layout) = input::read(&root)?;
        if self.batches.is_empty() {
            return Ok(Job { scenario, layout, batches: None });
        }
        if !scenario.traffic.is_empty() {
            return Err(Error::new("a partition takes either batches or a scenario's traffic"));
        }
        let batches: Batches<'_> = Box::new(self.batches.iter().cloned().map(Ok));
        Ok(Job { scenario, layout, batches: Some(batches) })
    }
}

/// A broker's log directory: partitions, and the checkpoint files beside them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LogDir {
    partitions: Vec<Partition>,
    running: bool,
}

impl LogDir {
    /// A directory as a clean shutdown leaves it, with no partition yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a partition.
    pub fn partition(mut self, partition: Partition) -> Self {
        self.partitions.push(partition);
        self
    }

    /// Leaves it as a running or killed broker has it: with padded indexes on the active segments,
    /// and no marker of a clean shutdown.
    pub fn running(mut self) -> Self {
        self.running = true;
        self
    }

    /// Writes the directory at `out`.
    ///
    /// # Errors
    ///
    /// As for [`Partition::write`], and if there is no partition or two have the same name.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<()> {
        let mut jobs = self.partitions.iter().map(Partition::job).collect::<Result<Vec<_>>>()?;
        let first =
            jobs.first_mut().ok_or_else(|| Error::new("a log directory needs a partition"))?;
        first.layout.log_dir = true;
        first.layout.running |= self.running;
        crate::sim::writer::write(jobs, out.as_ref()).map(drop)
    }
}
