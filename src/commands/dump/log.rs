//! Dumps a log: which of its segments to read, from where, and which batches to format.

use std::io;
use std::ops::Range;

use super::committed::Outcomes;
use super::lines::Printer;
use super::pipeline::{self, Pipeline};
use super::sink::{Flow, Sink, Stop};
use super::target::{File, Log};
use super::{Options, recognise};
use crate::base::error::Error;
use crate::format::batch::Header;
use crate::format::damage::Cause;
use crate::format::index::{OffsetEntry, TimeEntry};
use crate::format::record::Record;
use crate::format::schema_registry::{DecodeError, SchemaRegistry};
use crate::format::walker::Event;
use crate::source::{DiskFile, LogWalker};

/// How far before a segment's end `--tail` first looks, and by what factor it goes further.
const FIRST_TAIL_BYTES: u64 = 256 << 10;
const TAIL_GROWTH: u64 = 8;

/// One log, and what is to be shown of it.
pub struct LogReader<'a> {
    log: &'a Log<'a>,
    options: &'a Options,
    /// `None` under `--no-decode`.
    registry: Option<&'a SchemaRegistry>,
    outcomes: Outcomes,
}

impl<'a> LogReader<'a> {
    /// Under `--read-committed`, this reads the outcomes of the log's transactions.
    pub fn new(
        log: &'a Log<'a>,
        options: &'a Options,
        registry: Option<&'a SchemaRegistry>,
        sink: &mut Sink,
    ) -> Self {
        let outcomes =
            if options.read_committed { Outcomes::read(log) } else { Outcomes::default() };
        outcomes.explain(log, sink);
        Self { log, options, registry, outcomes }
    }

    /// Writes the lines of the log.
    pub fn dump(&self, sink: &mut Sink) -> Flow {
        let mut starts: Vec<_> = self.segments().map(|file| (file, None)).collect();
        if let Some(wanted) = self.options.tail {
            sink.skip = self.keep_tail(&mut starts, wanted)?;
        }
        let dumped = starts.into_iter().try_for_each(|(file, start)| match self.open(file) {
            Ok(segment) => {
                segment.begin(sink);
                let range = segment.range();
                segment.dump(start.unwrap_or(range.start)..range.end, sink).map(drop)
            }
            Err(cause) => self.report_unopened(file, cause, sink),
        });
        sink.skip = 0;
        dumped
    }

    /// The segments that can hold the offsets asked for, going by their names as the broker does.
    pub fn segments(&self) -> impl Iterator<Item = &'a File<'a>> {
        let (from, to) = self.options.filter.offsets.clone().into_inner();
        let Log { segments, is_one_file, .. } = self.log;
        segments.iter().enumerate().filter_map(move |(index, file)| {
            let Some(base_offset) = file.base_offset.filter(|_| !is_one_file) else {
                return Some(file);
            };
            let end = segments.get(index + 1).and_then(|next| next.base_offset);
            (base_offset <= to && end.is_none_or(|end| end > from)).then_some(file)
        })
    }

    /// Opens one of the segments, and finds where to start in it.
    pub fn open<'s>(&'s self, source: &'s File<'s>) -> io::Result<OpenSegment<'s>> {
        let file = source.open()?;
        let topic = recognise::topic(source, &file);
        let printer = Printer::new(self.options, self.registry, topic, self.log, &source.shown);
        let mut segment =
            OpenSegment { reader: self, source, start: 0, end: file.length(), file, printer };
        segment.end = segment.end_by_offset().unwrap_or(segment.end);
        segment.start = segment.start_by_offset().max(segment.start_by_time()).unwrap_or(0);
        Ok(segment)
    }

    /// Reports a segment that could not be opened.
    pub fn report_unopened(&self, file: &File<'_>, cause: io::Error, sink: &mut Sink) -> Flow {
        if self.log.is_one_file {
            return Err(Error::io("read", &file.shown, cause).into());
        }
        if cause.kind() == io::ErrorKind::NotFound {
            sink.skipped(&format!("{} was deleted before it was read.", file.shown.display()));
        } else {
            sink.begin_file(&file.shown, false);
            sink.fault(0, format_args!("The file cannot be read: {cause}."));
        }
        Ok(())
    }

    /// Cuts `starts` down to what holds the last `wanted` lines. Returns how many lines precede those.
    fn keep_tail(
        &self,
        starts: &mut Vec<(&File<'_>, Option<u64>)>,
        wanted: u64,
    ) -> Result<u64, Stop> {
        let (mut first, mut found) = (starts.len(), 0);
        while found < wanted && first > 0 {
            first -= 1;
            let (file, start) = &mut starts[first];
            if let Ok(segment) = self.open(file) {
                let (position, lines) = segment.start_of_tail(wanted - found)?;
                (*start, found) = (Some(position), found + lines);
            }
        }
        starts.drain(..first);
        Ok(found.saturating_sub(wanted))
    }
}

/// A segment that is being dumped. It stays the same file even if a broker replaces it meanwhile.
pub struct OpenSegment<'a> {
    reader: &'a LogReader<'a>,
    pub source: &'a File<'a>,
    pub file: DiskFile<'a>,
    pub printer: Printer<'a>,
    /// No batch outside these positions can match.
    start: u64,
    end: u64,
}

impl OpenSegment<'_> {
    /// The positions at which a batch that matches can start.
    pub fn range(&self) -> Range<u64> {
        self.start..self.end
    }

    /// Tells `sink` that the next lines are this segment's.
    pub fn begin(&self, sink: &mut Sink) {
        sink.begin_file(&self.source.shown, self.reader.options.form.is_text());
        // Without any schema no record is decoded, so a sample has to show that some should be.
        let lacks_schemas = self.reader.registry.is_some_and(SchemaRegistry::is_empty);
        if lacks_schemas && self.printer.decoded_as().is_none() && sink.tally.undecoded.is_none() {
            sink.tally.undecoded = recognise::schema_id(&self.file).map(DecodeError::UnknownSchema);
        }
        let content = &self.reader.options.filter.content;
        let is_unseen = content.looks_at_decoded() && !sink.tally.has_binary;
        if is_unseen && self.printer.decoded_as().is_none() {
            let is_raw = |record: &Record<'_>| {
                let value = record.value.filter(|_| content.pattern().is_some());
                let mut searched = [record.key, value].into_iter().flatten();
                !self.reader.registry.is_some_and(|it| it.may_decode(record))
                    && searched.any(|bytes| str::from_utf8(bytes).is_err())
            };
            let found = recognise::in_first_batch(&self.file, |it| is_raw(it).then_some(()));
            sink.tally.has_binary = found.is_some();
        }
    }

    /// Writes the lines of the batches that start in `range`, and returns where the last one ends.
    pub fn dump(&self, range: Range<u64>, sink: &mut Sink) -> Result<u64, Stop> {
        let mut walker = self.file.clone().walk();
        walker.seek(range.start, None);
        walker.stop_at(range.end);
        pipeline::run(&self.printer, sink, |pipeline| self.feed(&mut walker, pipeline))?;
        Ok(walker.position())
    }

    /// Whether the header leaves it possible that the batch has lines.
    #[inline]
    pub fn shows(&self, header: &Header) -> bool {
        let LogReader { options, outcomes, .. } = self.reader;
        (options.control || !header.is_control())
            && options.filter.may_match(header)
            && outcomes.is_visible(header)
    }

    fn feed(&self, walker: &mut LogWalker, pipeline: &mut Pipeline) -> Flow {
        let filter = &self.reader.options.filter;
        let mut was_beyond = false;
        while let Some(event) = walker.next_event() {
            match event {
                Event::Batch(batch) if self.shows(&batch.header) => {
                    was_beyond = false;
                    pipeline.batch(&batch)?;
                }
                Event::Batch(batch) => {
                    // No checksum covers an offset, so it takes two batches to end the range.
                    let is_beyond = filter.is_beyond(&batch.header);
                    if std::mem::replace(&mut was_beyond, is_beyond) && is_beyond {
                        walker.seek(self.file.length(), None);
                    }
                }
                // A running broker was in the middle of this batch when the file was opened.
                Event::Damage(damage) if damage.cause == Cause::TornTail && self.has_grown() => {}
                Event::Damage(damage) if filter.is_hit_by(&damage) => pipeline.damage(*damage)?,
                Event::Damage(_) | Event::Padding { .. } => {}
            }
        }
        Ok(())
    }

    fn has_grown(&self) -> bool {
        self.file.read_range(self.file.length(), 1).is_ok_and(|more| !more.is_empty())
    }

    fn seek(&self, early_enough: impl Fn(&OffsetEntry) -> bool) -> Option<u64> {
        Some(self.source.directory().seek(&self.source.name(), early_enough)?.position)
    }

    fn start_by_offset(&self) -> Option<u64> {
        let from = *self.reader.options.filter.offsets.start();
        (self.source.base_offset? < from).then(|| self.seek(|entry| entry.offset <= from))?
    }

    /// The first index entry past the last offset can be that of the batch which holds it, so this
    /// takes the second.
    fn end_by_offset(&self) -> Option<u64> {
        let to = Some(*self.reader.options.filter.offsets.end()).filter(|to| *to < i64::MAX)?;
        let files = self.source.directory();
        let index = files.index::<OffsetEntry>(self.source.base_offset?).ok()?;
        let beyond = index.get(index.count_where(|entry| entry.offset <= to) + 1)?;
        let start = files.seek(&self.source.name(), |entry| entry.offset <= beyond.offset)?;
        (start.offset > to).then_some(start.position)
    }

    /// No record up to the offset of a time index entry is later than its timestamp. The entry is
    /// believed only if the batch at that offset has exactly that timestamp.
    fn start_by_time(&self) -> Option<u64> {
        let since_ms = Some(*self.reader.options.filter.times_ms.start()).filter(|ms| *ms > 0)?;
        let is_early = |entry: &TimeEntry| entry.timestamp < since_ms;
        let index = self.source.directory().index(self.source.base_offset?).ok()?;
        let entry = index.last_where(is_early).filter(is_early)?;
        let mut walker = self.file.clone().walk_in_steps(32 << 10);
        walker.seek(self.seek(|it| it.offset <= entry.offset)?, None);
        loop {
            let Event::Batch(batch) = walker.next_event()? else { return None };
            if batch.header.last_offset >= entry.offset {
                return (batch.header.max_timestamp == entry.timestamp).then_some(batch.position);
            }
        }
    }

    /// A position with `wanted` lines after it, or else the start; and the number of those lines.
    fn start_of_tail(&self, wanted: u64) -> Result<(u64, u64), Stop> {
        let Range { start, end } = self.range();
        let (mut back, mut tried) = (FIRST_TAIL_BYTES, None);
        loop {
            let latest = end.saturating_sub(back);
            let position = if latest > start { self.batch_before(latest) } else { start };
            if tried.replace(position) != Some(position) {
                let lines = Sink::count(|sink| self.dump(position..end, sink).map(drop))?;
                if lines >= wanted || position == start {
                    return Ok((position, lines));
                }
            }
            back = back.saturating_mul(TAIL_GROWTH);
        }
    }

    /// The start of a batch shortly before `latest`. Without a usable index it is found by walking,
    /// which is still far quicker than formatting.
    fn batch_before(&self, latest: u64) -> u64 {
        let mut found = self.seek(|entry| entry.position <= latest).unwrap_or(0).max(self.start);
        let mut walker = self.file.clone().walk();
        walker.seek(found, None);
        walker.stop_at(latest);
        while let Some(event) = walker.next_event() {
            if let Event::Batch(batch) = event {
                found = batch.position;
            }
        }
        found
    }
}
