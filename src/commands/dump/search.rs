//! Reads logs on all threads, for a dump that shows few of their records.
//!
//! Each segment is cut into parts of equal size. A worker looks for the first batch of its part and
//! goes on from there, until the part ends, has too many lines, or is damaged. A record's value can
//! hold batches too, so the worker's lines count only if the part before it ended exactly where the
//! worker began. The calling thread reads whatever is left, as it would without a search.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use memchr::memchr_iter;

use super::lines::Scratch;
use super::log::{LogReader, OpenSegment};
use super::sink::{Flow, Lines, Sink, Stop};
use super::target::File;
use crate::format::batch::{Batch, MAGIC_POSITION};
use crate::format::codec::Codec;
use crate::format::damage::Cause;
use crate::format::walker::{Event, Step, Walker};
use crate::source::window::Window;

const PART_BYTES: u64 = 16 << 20;
/// A worker that must give up does so within this many bytes.
const STEP_BYTES: u64 = 2 << 20;
/// A worker looks this far for its first batch. Kafka's default limit on a batch is a quarter of this.
const FIRST_BATCH_BYTES: u64 = 4 << 20;
/// It first looks this far for a batch of format v2, at this many places.
const SMALL_BATCH_BYTES: usize = 64 << 10;
const MAX_GUESSES: usize = 2000;
/// A worker tries again after a false header only this close to the start of its part.
const MAX_FALSE_START: u64 = 4;
/// The most that a worker decompresses.
const WORKER_CAP: usize = 8 << 20;

/// The lines of the batches in `covered`.
#[derive(Default)]
struct Found {
    covered: Range<u64>,
    lines: Lines,
}

/// What the calling thread has to finish next.
enum Pending<'a> {
    Part { segment: Arc<OpenSegment<'a>>, range: Range<u64>, found: Receiver<Found> },
    Unopened(&'a LogReader<'a>, &'a File<'a>, std::io::Error),
}

/// Writes the matching lines of `logs`, in order.
pub fn search<'a>(logs: &'a [LogReader<'a>], sink: &mut Sink) -> Flow {
    let threads = rayon::current_num_threads();
    rayon::in_place_scope(|scope| {
        let (mut pending, mut position) = (VecDeque::new(), 0);
        let mut add = |next: Pending<'a>| {
            pending.push_back(next);
            let oldest = (pending.len() > 2 * threads).then(|| pending.pop_front()).flatten();
            oldest.map_or(Ok(()), |oldest| finish(oldest, &mut position, sink))
        };
        for (log, file) in logs.iter().flat_map(|log| log.segments().map(move |file| (log, file))) {
            let segment = match log.open(file) {
                Ok(segment) => Arc::new(segment),
                Err(cause) => {
                    add(Pending::Unopened(log, file, cause))?;
                    continue;
                }
            };
            let Range { start, end } = segment.range();
            for start in (start..end).step_by(PART_BYTES as usize) {
                let range = start..end.min(start + PART_BYTES);
                let (done, found) = mpsc::sync_channel(1);
                let (shared, part) = (segment.clone(), range.clone());
                // Nobody waits for the result once enough lines have been written.
                scope.spawn(move |_| drop(done.send(search_part(&shared, part))));
                add(Pending::Part { segment: segment.clone(), range, found })?;
            }
        }
        pending.into_iter().try_for_each(|next| finish(next, &mut position, sink))
    })
}

/// `position` is where the previous part ended.
fn finish(next: Pending<'_>, position: &mut u64, sink: &mut Sink) -> Flow {
    let (segment, range, found) = match next {
        Pending::Unopened(log, file, cause) => return log.report_unopened(file, cause, sink),
        Pending::Part { segment, range, found } => (segment, range, found),
    };
    // A worker fails to answer only by a panic, which its scope passes on.
    let Found { covered, mut lines } = found.recv().map_err(|_| Stop::Enough)?;
    if range.start == segment.range().start {
        segment.begin(sink);
        *position = range.start;
    }
    if covered.start == *position {
        sink.write(&mut lines)?;
        *position = covered.end;
    }
    if *position < range.end {
        *position = segment.dump(*position..range.end, sink)?;
    }
    Ok(())
}

fn search_part(segment: &OpenSegment<'_>, part: Range<u64>) -> Found {
    let is_first = part.start == segment.range().start;
    let start = if is_first { Some(part.start) } else { first_batch(segment, part.start) };
    let Some(start) = start else { return Found::default() };
    let mut worker = Worker {
        segment,
        scratch: Scratch::with_cap(WORKER_CAP.min(segment.printer.options.decompressed_cap)),
        lines: Lines::default(),
        gave_up_at: None,
    };
    let mut walker = segment.file.clone().walk();
    walker.seek(start, None);
    while walker.position() < part.end && worker.gave_up_at.is_none() {
        walker.stop_at(part.end.min(walker.position() + STEP_BYTES));
        walker.for_each(|step| worker.step(step));
    }
    Found { covered: start..worker.gave_up_at.unwrap_or(walker.position()), lines: worker.lines }
}

/// The position of the first bytes from `position` on that look like an intact batch.
fn first_batch(segment: &OpenSegment<'_>, position: u64) -> Option<u64> {
    small_batch(segment, position).or_else(|| any_batch(segment, position))
}

/// The common case, which wastes no time on the long batches that false headers claim.
fn small_batch(segment: &OpenSegment<'_>, position: u64) -> Option<u64> {
    let bytes = segment.file.read_range(position, SMALL_BATCH_BYTES).ok()?;
    let is_intact = |start: &usize| {
        let batch = Batch::parse(&bytes[*start..], 0);
        batch.is_some_and(|it| it.header.checksum(it.bytes) == it.header.crc)
    };
    let starts = memchr_iter(2, &bytes).filter_map(|magic| magic.checked_sub(MAGIC_POSITION));
    Some(position + starts.take(MAX_GUESSES).find(is_intact)? as u64)
}

fn any_batch(segment: &OpenSegment<'_>, position: u64) -> Option<u64> {
    let length = segment.file.length().min(position + FIRST_BATCH_BYTES);
    let window = Window::new(segment.file.clone(), length).with_read_ahead(32 << 10);
    let mut walker = Walker::new(window, length, segment.source.base_offset);
    walker.seek(position, None);
    loop {
        let torn_at = match walker.next_event()? {
            Event::Batch(batch) => return Some(batch.position),
            Event::Damage(damage) if damage.cause == Cause::TornTail => damage.position,
            _ => continue,
        };
        // Bytes inside a batch can look like the header of one that runs past the window.
        if torn_at >= position + MAX_FALSE_START {
            return None;
        }
        walker.seek(torn_at + 1, None);
    }
}

struct Worker<'a> {
    segment: &'a OpenSegment<'a>,
    scratch: Scratch,
    lines: Lines,
    gave_up_at: Option<u64>,
}

impl Worker<'_> {
    #[inline]
    fn step(&mut self, step: &Step<'_>) {
        match step {
            _ if self.gave_up_at.is_some() => {}
            Step::Run(run) => {
                let skips_plain = self.segment.printer.can_skip(run.bytes());
                if skips_plain && !run.has_compressed() {
                    return;
                }
                for batch in run.batches() {
                    if !(skips_plain && batch.header.codec() == Some(Codec::None)) {
                        self.batch(&{ batch });
                    }
                }
            }
            Step::Event(Event::Batch(batch)) => self.batch(batch),
            Step::Event(Event::Damage(damage)) => self.gave_up_at = Some(damage.position),
            Step::Event(Event::Padding { .. }) => {}
        }
    }

    #[inline(never)]
    fn batch(&mut self, batch: &Batch<'_>) {
        if self.gave_up_at.is_none()
            && self.segment.shows(&batch.header)
            && !self.segment.printer.try_batch(batch, &mut self.scratch, &mut self.lines)
        {
            self.gave_up_at = Some(batch.position);
        }
    }
}
