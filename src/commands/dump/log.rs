//! Dumps a log: which of its segments to read, from where, and which batches to format.

use std::io;

use super::committed::Outcomes;
use super::lines::Printer;
use super::pipeline::{self, Pipeline};
use super::sink::{Flow, Sink, Stop};
use super::target::{File, Log};
use super::{Options, recognise};
use crate::base::error::Error;
use crate::format::batch::Header;
use crate::format::damage::Cause;
use crate::format::index::OffsetEntry;
use crate::format::walker::Event;
use crate::source::{Disk, LogWalker, PartitionFiles};

/// How far before a segment's end `--tail` first looks, and by what factor it goes further.
const FIRST_TAIL_BYTES: u64 = 256 << 10;
const TAIL_GROWTH: u64 = 8;

/// Writes the lines of `log`.
pub fn dump(log: &Log, disk: &Disk, options: &Options, sink: &mut Sink) -> Flow {
    let outcomes =
        if options.read_committed { Outcomes::read(log, disk) } else { Outcomes::default() };
    outcomes.explain(log, sink);
    let reader = Reader { log, disk, options, outcomes };
    let mut stretches = reader.segments_in_range();
    if let Some(wanted) = options.tail {
        (stretches, sink.skip) = reader.tail(stretches, wanted)?;
    }
    let dumped = stretches.iter().try_for_each(|stretch| reader.dump(*stretch, sink));
    sink.skip = 0;
    dumped
}

/// A segment, from the batch at a position on.
type Stretch<'a> = (&'a File, u64);

struct Reader<'a> {
    log: &'a Log,
    disk: &'a Disk,
    options: &'a Options,
    outcomes: Outcomes,
}

impl<'a> Reader<'a> {
    /// The segments that can hold the offsets asked for, going by their names as the broker does.
    fn segments_in_range(&self) -> Vec<Stretch<'a>> {
        let (from, to) = self.options.filter.offsets.clone().into_inner();
        let segments = &self.log.segments;
        let in_range = |(place, file): (usize, &'a File)| {
            let Some(base_offset) = file.base_offset.filter(|_| !self.log.is_one_file) else {
                return Some(file);
            };
            let end = segments.get(place + 1).and_then(|next| next.base_offset);
            (base_offset <= to && end.is_none_or(|end| end > from)).then_some(file)
        };
        let start = |file: &File| match file.base_offset {
            Some(base_offset) if base_offset < from => {
                self.seek(file, |entry| entry.offset <= from).unwrap_or(0)
            }
            _ => 0,
        };
        segments.iter().enumerate().filter_map(in_range).map(|file| (file, start(file))).collect()
    }

    fn seek(&self, file: &File, early_enough: impl Fn(&OffsetEntry) -> bool) -> Option<u64> {
        let files = PartitionFiles::at(self.disk, file.path.parent()?);
        Some(files.seek(file.path.file_name()?.to_str()?, early_enough)?.position)
    }

    /// The start of a batch shortly before `latest`, and not before the one at `earliest`. Without a
    /// usable index it is found by walking, which is still far quicker than formatting.
    fn batch_near(&self, file: &File, earliest: u64, latest: u64) -> Option<u64> {
        let indexed = self.seek(file, |entry| entry.position <= latest);
        let mut found = indexed.unwrap_or(0).max(earliest);
        let mut walker = file.walk(self.disk).ok()?;
        walker.seek(found, None);
        walker.stop_at(latest);
        while let Some(event) = walker.next_event() {
            if let Event::Batch(batch) = event {
                found = batch.position;
            }
        }
        Some(found)
    }

    /// The stretches that hold the last `wanted` lines, and how many lines they have before those.
    fn tail(
        &self,
        mut all: Vec<Stretch<'a>>,
        wanted: u64,
    ) -> Result<(Vec<Stretch<'a>>, u64), Stop> {
        let (mut stretches, mut found) = (Vec::new(), 0);
        while found < wanted
            && let Some((file, earliest)) = all.pop()
        {
            let (position, lines) = self.end_of(file, earliest, wanted - found)?;
            stretches.push((file, position));
            found += lines;
        }
        stretches.reverse();
        Ok((stretches, found.saturating_sub(wanted)))
    }

    /// A position with `wanted` lines after it, or else `earliest`; and the number of those lines.
    fn end_of(&self, file: &File, earliest: u64, wanted: u64) -> Result<(u64, u64), Stop> {
        let (mut back, mut tried) = (FIRST_TAIL_BYTES, None);
        loop {
            let latest = file.size_bytes.saturating_sub(back);
            let near = (latest > earliest).then(|| self.batch_near(file, earliest, latest));
            let position = near.flatten().unwrap_or(earliest);
            if tried.replace(position) != Some(position) {
                let lines = Sink::count(|sink| self.dump((file, position), sink))?;
                if lines >= wanted || position == earliest {
                    return Ok((position, lines));
                }
            }
            back = back.saturating_mul(TAIL_GROWTH);
        }
    }

    fn dump(&self, (file, position): Stretch, sink: &mut Sink) -> Flow {
        sink.begin_file(&file.shown, self.options.form.is_text());
        let mut walker = match file.walk(self.disk) {
            Ok(walker) => walker,
            Err(cause) if self.log.is_one_file => {
                return Err(Error::io("read", &file.shown, cause).into());
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                sink.note(&format!(
                    "{} was deleted before it could be read.",
                    file.shown.display()
                ));
                return Ok(());
            }
            Err(cause) => {
                sink.fault(0, format_args!("The file cannot be read: {cause}."));
                return Ok(());
            }
        };
        walker.seek(position, None);
        let printer = Printer::new(
            self.options,
            recognise::topic(self.disk, &file.path),
            self.log.partition.as_deref(),
            &file.shown,
        );
        pipeline::run(&printer, sink, |pipeline| self.feed(file, &mut walker, pipeline))
    }

    fn feed(&self, file: &File, walker: &mut LogWalker, pipeline: &mut Pipeline) -> Flow {
        let filter = &self.options.filter;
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
                        break;
                    }
                }
                // A running broker was in the middle of this batch when the file was listed.
                Event::Damage(damage) if damage.cause == Cause::TornTail && file.has_grown() => {}
                Event::Damage(damage) if filter.is_hit_by(&damage) => pipeline.damage(*damage)?,
                Event::Damage(_) | Event::Padding { .. } => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn shows(&self, header: &Header) -> bool {
        (self.options.control || !header.is_control())
            && self.options.filter.may_match(header)
            && self.outcomes.is_visible(header)
    }
}
