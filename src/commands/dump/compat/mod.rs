//! The output of Kafka 4.4's `kafka-dump-log`, line for line, for the scripts that parse it.
//!
//! That includes its complaints on standard error, some of which it makes of healthy files. Where it
//! would throw an exception, this prints a sentence and goes on to the next file.

mod complaints;
mod indexes;
mod log;
mod payload;
mod remote;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use self::complaints::Complaints;
use super::java::optional_long;
use super::target::{self, File, LeftOut};
use crate::base::error::{Error, Result};
use crate::base::text::printable;
use crate::format::index::AbortedTxn;
use crate::format::names::{FileKind, FileName};
use crate::format::schema::InternalTopic;
use crate::format::snapshot;
use crate::ingest::locate::name_of;
use crate::source::index_file::IndexFile;
use crate::source::{Disk, Mount};

/// `kafka-dump-log`'s flags, with what they imply filled in.
#[derive(Clone, Debug)]
pub struct Options {
    pub print_data_log: bool,
    pub deep_iteration: bool,
    pub skip_record_metadata: bool,
    pub index_sanity_check: bool,
    pub verify_index_only: bool,
    pub max_bytes: Option<u64>,
    pub decoder: Option<InternalTopic>,
    /// How to print the keys and values of other topics.
    pub key_class: DecoderClass,
    pub value_class: DecoderClass,
    pub show_secrets: bool,
    /// The output is a terminal, which a payload must not be able to control.
    pub escaped: bool,
}

/// The decoder classes that come with Kafka.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DecoderClass {
    #[default]
    String,
    Integer,
    Long,
    /// `DefaultDecoder`, which returns the byte array itself.
    Bytes,
}

/// One run of the tool.
struct Tool<'a> {
    disk: &'a Disk,
    options: &'a Options,
    out: &'a mut dyn Write,
    messages: &'a mut dyn Write,
    complaints: Complaints,
    /// Some file is damaged.
    damaged: bool,
}

/// Dumps `files`, and returns whether any is damaged. A partition directory stands for its segments.
pub fn run(
    files: &[PathBuf],
    disk: &Disk,
    options: &Options,
    out: &mut dyn Write,
    messages: &mut dyn Write,
) -> Result<bool> {
    let mut tool =
        Tool { disk, options, out, messages, complaints: Complaints::default(), damaged: false };
    match tool.all(files) {
        Err(error) if error.io_kind() != Some(ErrorKind::BrokenPipe) => Err(error),
        _ => Ok(tool.damaged),
    }
}

impl Tool<'_> {
    fn all(&mut self, files: &[PathBuf]) -> Result<()> {
        for file in files {
            // Java drops doubled and trailing slashes from a path.
            let path: PathBuf = file.components().collect();
            let (mount, mut left_out) = (Mount::local(self.disk), LeftOut::default());
            let segments =
                path.is_dir().then(|| target::segments_in(&mount, &path, &path, &mut left_out));
            let segments = segments.unwrap_or_default();
            if segments.is_empty() && left_out.unreadable.is_empty() {
                self.file(&path)?;
            }
            for problem in left_out.unreadable {
                self.fault(
                    problem.path.as_ref(),
                    format_args!("It cannot be read: {}.", problem.why),
                )?;
            }
            segments.iter().try_for_each(|segment| self.file(&segment.path))?;
        }
        self.out.flush()?;
        Ok(std::mem::take(&mut self.complaints).print(self.messages)?)
    }

    /// The internal topic that the log at `path` is from.
    fn topic_of(&self, path: &Path) -> Option<InternalTopic> {
        let mount = Mount::local(self.disk);
        let file = File { mount, path: path.into(), shown: path.into(), base_offset: None };
        super::recognise::topic(&file, &file.open().ok()?)
    }

    fn file(&mut self, path: &Path) -> Result<()> {
        writeln!(self.out, "Dumping {}", shown(path))?;
        // Kafka's tool ignores leftovers such as `.log.deleted`, which people then have to rename.
        let dump = match FileName::parse(&name_of(path)).map(|name| name.kind) {
            Some(FileKind::Log | FileKind::MetadataSnapshot) => Self::log,
            Some(FileKind::OffsetIndex) => Self::offset_index,
            Some(FileKind::TimeIndex) => Self::time_index,
            Some(FileKind::ProducerSnapshot) => Self::producer_snapshot,
            Some(FileKind::TxnIndex) => Self::txn_index,
            _ => {
                self.out.flush()?;
                return Ok(writeln!(self.messages, "Ignoring unknown file {}", shown(path))?);
            }
        };
        if !path.metadata().map_err(unreadable(path))?.is_file() {
            return Err(Error::new(format_args!("{} is not a regular file", path.display()))
                .with_help("Without --files, `klogscan dump` takes directories and pipes too."));
        }
        let dir = target::dir_of(path);
        self.disk.notice_broker(dir.parent().unwrap_or(&dir));
        dump(self, path)
    }

    /// Reports damage, of which `kafka-dump-log` would say little, or throw.
    fn fault(&mut self, path: &Path, what: impl std::fmt::Display) -> Result<()> {
        self.damaged = true;
        self.out.flush()?;
        Ok(writeln!(self.messages, "klogscan: {}: {what}", shown(path))?)
    }

    fn txn_index(&mut self, path: &Path) -> Result<()> {
        let index = self
            .disk
            .open(path)
            .and_then(|file| IndexFile::<AbortedTxn>::of(file, 0))
            .map_err(unreadable(path))?;
        for AbortedTxn { version, producer_id, first_offset, last_offset, last_stable_offset } in
            index.iter()
        {
            if version != 0 {
                return self.fault(
                    path,
                    format_args!("An entry has the version {version}, and only 0 is known."),
                );
            }
            writeln!(
                self.out,
                "version: 0 producerId: {producer_id} firstOffset: {first_offset} lastOffset: \
                 {last_offset} lastStableOffset: {last_stable_offset}"
            )?;
        }
        Ok(())
    }

    fn producer_snapshot(&mut self, path: &Path) -> Result<()> {
        let producers = match snapshot::parse(
            &self.disk.open(path).and_then(|file| file.read_small()).map_err(unreadable(path))?,
        ) {
            Ok(producers) => producers,
            Err(why) => {
                return self.fault(path, format_args!("The snapshot is corrupt: {why}."));
            }
        };
        for producer in producers {
            let snapshot::ProducerEntry {
                last_sequence, last_offset, offset_delta, timestamp, ..
            } = producer;
            write!(
                self.out,
                "producerId: {} producerEpoch: {} coordinatorEpoch: {} currentTxnFirstOffset: {} \
                 lastTimestamp: {timestamp}",
                producer.producer_id,
                producer.producer_epoch,
                producer.coordinator_epoch,
                optional_long(producer.current_txn_first_offset),
            )?;
            if last_offset >= 0 {
                // Sequences wrap at 2^31.
                let first_sequence = last_sequence.wrapping_sub(offset_delta) & i32::MAX;
                write!(
                    self.out,
                    " firstSequence: {first_sequence} lastSequence: {last_sequence} lastOffset: \
                     {last_offset} offsetDelta: {offset_delta} timestamp: {timestamp}"
                )?;
            }
            writeln!(self.out)?;
        }
        Ok(())
    }
}

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error::io("read", path, cause)
}

/// The number that a file's name starts with.
fn base_offset(path: &Path) -> Option<i64> {
    name_of(path).split('.').next()?.parse().ok()
}
