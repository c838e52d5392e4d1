//! Ways into the private parsers, for the fuzz targets in `tests/fuzz`. Only a build with
//! `--cfg fuzzing` has this module. Results are dropped: the fuzzer looks for panics, hangs and
//! large allocations.

use std::hint::black_box;
use std::io;
use std::path::Path;

use crate::base::{text, units};
use crate::commands::plan;
use crate::format::index::{AbortedTxn, Entry, OffsetEntry, TimeEntry};
use crate::format::names::{DirName, FileKind, FileName};
use crate::format::record::{Decoder, Record, TxnMarker};
use crate::format::schema::{self, InternalTopic, Message};
use crate::format::walker::{Event, Walker};
use crate::format::{checkpoint, snapshot};
use crate::ingest::tally::Tally;
use crate::ingest::{listing, metadata, offsets};
use crate::model::{Coverage, Depth};
use crate::rules::index::IndexLimits;
use crate::rules::recovery::{self, Directory, File, Listing, OpenTxn, Proof, Start};
use crate::settings::Settings;
use crate::sim::input;
use crate::sim::writer::records;
use crate::source::{Disk, PartitionFiles, consumer_groups};
use crate::{Result, ingest, sim};

/// The most that a batch may decompress to. It is small, so that bombs are quick to refuse.
const CAP: usize = 2 << 20;

fn walker(log: &[u8], base_offset: Option<i64>) -> Walker<Vec<u8>> {
    Walker::new(log.to_vec(), log.len() as u64, base_offset)
}

/// Visits each record that can be read, and whether it is a control record.
fn for_each_record(log: &[u8], mut visit: impl FnMut(&Record<'_>, bool)) {
    let (mut walker, mut decoder) = (walker(log, None), Decoder::new(CAP));
    while let Some(event) = walker.next_event() {
        let Event::Batch(batch) = event else { continue };
        for record in decoder.records(&batch).into_iter().flatten().flatten() {
            visit(&record, batch.header.is_control());
        }
    }
}

/// Reads every record of a segment.
pub fn records(log: &[u8]) {
    for_each_record(log, |record, _| {
        black_box((record.headers.count(), TxnMarker::parse(record)));
    });
}

/// Gathers a segment's facts, at both depths that walk it. Runs and single batches must agree.
pub fn tally(log: &[u8], base_offset: Option<i64>, mtime_ms: i64) {
    for depth in [Depth::Batches, Depth::Records] {
        let [mut by_run, mut by_batch] = [(); 2].map(|()| Tally::new(depth, Some(mtime_ms), CAP));
        by_run.walk(&mut walker(log, base_offset), log.len() as u64);
        let mut walker = walker(log, base_offset);
        while let Some(event) = walker.next_event() {
            by_batch.note(&event, log.len() as u64);
        }
        assert_eq!(by_run.finish(Coverage::Whole), by_batch.finish(Coverage::Whole));
    }
}

/// Looks for the last batch that the index beside the segment at `path` names.
pub fn seek(path: &Path, base_offset: i64) {
    let (disk, name) = (Disk::default(), FileKind::Log.name_at(base_offset));
    black_box(PartitionFiles::at(&disk, path.with_file_name("")).seek(&name, |_| true));
}

/// A partition of one segment, with empty indexes.
struct OneSegment<'a>(&'a [u8]);

impl<'a> OneSegment<'a> {
    fn bytes(&self, file: File) -> &'a [u8] {
        if file.kind == FileKind::Log { self.0 } else { &[] }
    }
}

impl<'a> Directory for OneSegment<'a> {
    type Reader = &'a [u8];

    fn size(&self, file: File) -> io::Result<u64> {
        Ok(self.bytes(file).len() as u64)
    }

    fn open(&self, file: File, _size_bytes: u64) -> io::Result<&'a [u8]> {
        Ok(self.bytes(file))
    }

    fn open_transactions(&self, _snapshot: File) -> io::Result<Option<Vec<OpenTxn>>> {
        Ok(None)
    }

    fn proof(&self, _base_offset: i64) -> Option<Proof> {
        None
    }
}

/// Loads a segment as a starting broker does.
pub fn recover(log: &[u8], base_offset: i64, clean_shutdown: bool) {
    let kinds = [FileKind::Log, FileKind::OffsetIndex, FileKind::TimeIndex];
    let listing = Listing::new(kinds.map(|kind| kind.name_at(base_offset)));
    let index = IndexLimits {
        offset_entries: 8,
        time_entries: 4,
        interval_bytes: 64,
        preallocated_bytes: (64, 60),
    };
    let start =
        Start { clean_shutdown, recovery_point: 0, log_start_offset: 0, deleting: false, index };
    black_box(recovery::load(&OneSegment(log), &listing, start));
}

/// Reads the bytes as each kind of checkpoint, snapshot and index, and each line as a name.
pub fn side_file(bytes: &[u8]) {
    fn entries<E: Entry>(bytes: &[u8]) {
        for base_offset in [0, i64::MAX] {
            black_box(bytes.chunks(E::SIZE).filter_map(|slot| E::parse(slot, base_offset)).count());
        }
    }
    black_box((
        checkpoint::parse_offsets(bytes).is_ok(),
        checkpoint::parse_epochs(bytes).is_ok(),
        checkpoint::parse_topic_id(bytes).is_ok(),
        checkpoint::parse_meta_properties(bytes).is_ok(),
        checkpoint::parse_broker_epoch(bytes),
        snapshot::parse(bytes).is_ok(),
    ));
    entries::<OffsetEntry>(bytes);
    entries::<TimeEntry>(bytes);
    entries::<AbortedTxn>(bytes);
    for name in String::from_utf8_lossy(bytes).lines() {
        black_box((FileName::parse(name), DirName::parse(name)));
    }
}

/// Decodes the records of a segment of the internal topic `name`, and writes them as JSON.
pub fn internal_records(name: &str, log: &[u8]) {
    let topic = InternalTopic::named(name).expect("the target names an internal topic");
    for_each_record(log, |record, is_control| {
        let (key, value) = (record.key.unwrap_or_default(), record.value.unwrap_or_default());
        let message = if is_control {
            schema::control(key, value)
        } else if topic.is_keyed() {
            topic.key(key).inspect(show).and_then(|key| topic.value(&key, value))
        } else {
            topic.framed(value)
        };
        message.iter().for_each(show);
    });
}

fn show(message: &Message<'_>) {
    serde_json::to_writer(io::sink(), &message.data).expect("every message is valid JSON");
}

/// Replays the file `name` of the metadata log.
pub fn replay_metadata(name: &str, log: &[u8]) {
    let mut replay = metadata::Replay::default();
    replay.add(name, log, log.len() as u64);
    black_box(replay.finish());
}

/// Gathers the commits in a segment of `__consumer_offsets`.
pub fn digest_offsets(log: &[u8]) {
    for mut digest in [offsets::Digest::default(), offsets::Digest::in_order()] {
        let mut decoder = Decoder::new(CAP);
        walker(log, None).for_each(|step| step.for_each(|event| digest.note(event, &mut decoder)));
        digest.end_file();
        black_box(offsets::assemble([(0, digest)]));
    }
}

/// Draws an error with its excerpt, whose span must lie in the text.
fn explain<T>(result: Result<T>) -> Option<T> {
    let draw = |error: &crate::Error| {
        let _ = miette::GraphicalReportHandler::new().render_report(&mut String::new(), error);
    };
    result.inspect_err(draw).ok()
}

fn review(settings: &Settings) {
    let topics = settings.topics().take(2).map(|(name, _)| Some(name));
    for topic in topics.chain([None]) {
        black_box(settings.resolve(topic, settings.broker_in_files()));
    }
    black_box(crate::findings::settings::of(settings, settings.broker_in_files()));
}

/// Reads what `--config` takes.
pub fn config(bytes: &[u8]) {
    let mut settings = Settings::default();
    if explain(settings.read_text("config", &text::decode(bytes))).is_some() {
        review(&settings);
    }
}

/// Reads the arguments of flags, one on each line: a `--set`, a size, a duration or a time.
pub fn flags(bytes: &[u8]) {
    let mut settings = Settings::default();
    for argument in String::from_utf8_lossy(bytes).lines() {
        explain(settings.set(argument));
        black_box((
            units::parse_size(argument).map(units::size).is_ok(),
            units::parse_duration(argument).map(units::duration).is_ok(),
            units::parse_time(argument).map(|ms| [units::time(ms), units::short_time(ms)]).is_ok(),
        ));
    }
    review(&settings);
}

/// Reads the output of `ls`, `du` or `kafka-log-dirs`.
pub fn listing(bytes: &[u8], now_ms: i64) {
    let options = ingest::Options { now_ms: Some(now_ms), ..Default::default() };
    explain(listing::read(Path::new("listing"), &text::decode(bytes), &options));
}

/// Reads a broker's log or a paste, as a PATH.
pub fn paste(mut bytes: &[u8]) {
    let options = ingest::Options { events: true, now_ms: Some(1 << 40), ..Default::default() };
    explain(ingest::attachments::text::read(Path::new("paste"), &mut bytes, None, &options));
}

/// Reads the output of `kafka-consumer-groups --describe`.
pub fn consumer_groups(bytes: &[u8]) {
    explain(consumer_groups::parse("groups", bytes));
}

/// Reads a scenario, and plays it if that is quick.
pub fn scenario(path: &Path) {
    let read = input::open(path).and_then(|root| input::read(&root));
    let Some((scenario, _)) = explain(read) else { return };
    let effort = sim::Effort::of(&scenario);
    if effort.batches < 2000.0 && effort.plain_bytes < 1e6 && effort.time_ms(0.0) < 1 {
        black_box(sim::play(&scenario, &mut sim::NoFiles).is_ok());
    }
}

/// Reads what `write --records` takes.
pub fn record_lines(path: &Path, renumber: bool) {
    let options = records::Options { keep_names: renumber, renumber };
    let reader = explain(records::Reader::open(path, options));
    black_box(reader.into_iter().flatten().map_while(explain).count());
}

/// Reads what `plan --rates` takes.
pub fn rates(path: &Path) {
    black_box(explain(plan::Rates::read(path)).map(|rates| rates.of("orders").is_some()));
}

/// Reads a file as `--schema` does, and decodes `bytes` as a key and as a value.
pub fn schemas(path: &Path, bytes: &[u8]) {
    use crate::format::schema_registry::{Field, KeyParts};
    let Ok(schemas) = ingest::schemas::Schemas::from_paths(&Disk::default(), &[path.into()]) else {
        return;
    };
    let (key, value, headers) = (Some(bytes), Some(bytes), Default::default());
    let record = Record { offset: 0, timestamp: 0, key, value, headers, bytes };
    for field in [Field::Key, Field::Value] {
        black_box(schemas.registry.decode("t", &record, field).as_ref().and_then(KeyParts::of));
    }
}
