//! Formats batches on many threads, and writes the lines in the order of the file.
//!
//! The calling thread reads, checks CRCs and writes. It copies batches into chunks, of which only a
//! few are under way at a time. A worker gives up on a chunk that swells past its share of memory,
//! and the calling thread then does the rest of it, writing as it goes.

use std::collections::VecDeque;
use std::mem;
use std::sync::mpsc::{self, Receiver};

use super::lines::{Printer, Scratch};
use super::sink::{FULL_BYTES, Flow, Lines, Sink, Stop};
use crate::format::batch::Batch;
use crate::format::damage::Damage;

/// One thread cannot write faster than this many format.
const MAX_WORKERS: usize = 6;
/// The bounds on a chunk's input. A larger batch is not copied.
const CHUNK_BYTES: std::ops::RangeInclusive<usize> = 4 << 10..=512 << 10;
/// The most that a worker decompresses.
const WORKER_CAP: usize = 1 << 20;

/// Some batches on their way to being lines, with what it takes to get them there.
#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    /// The position of each batch in `bytes` that is not yet formatted.
    positions: VecDeque<u64>,
    /// Where the first of them starts in `bytes`.
    start: usize,
    lines: Lines,
    scratch: Scratch,
}

impl Chunk {
    fn first(&self) -> Option<Batch<'_>> {
        Batch::parse(&self.bytes[self.start..], *self.positions.front()?)
    }

    fn drop_first(&mut self, size_bytes: usize) {
        self.positions.pop_front();
        self.start += size_bytes;
    }

    /// Formats as many batches as fit.
    fn format(&mut self, printer: &Printer) {
        let (mut lines, mut scratch) = (mem::take(&mut self.lines), mem::take(&mut self.scratch));
        scratch.decoder.cap = WORKER_CAP.min(printer.options.decompressed_cap);
        while let Some(batch) = self.first()
            && printer.try_batch(&batch, &mut scratch, &mut lines)
        {
            self.drop_first(batch.bytes.len());
        }
        (self.lines, self.scratch) = (lines, scratch);
    }
}

/// Takes the batches of one file in order.
pub struct Pipeline<'a, 'scope, 'sink> {
    scope: &'a rayon::Scope<'scope>,
    printer: &'scope Printer<'scope>,
    sink: &'a mut Sink<'sink>,
    filling: Chunk,
    under_way: VecDeque<Receiver<Chunk>>,
    /// How many chunks may be under way. With none, the calling thread does all the work.
    most_under_way: usize,
    spare: Vec<Chunk>,
    /// How much input should fill half a buffer of lines, going by the last chunk.
    chunk_bytes: usize,
    lines: Lines,
    scratch: Scratch,
}

/// Lets `feed` fill a pipeline, and writes all that comes of it to `sink`.
pub fn run(printer: &Printer, sink: &mut Sink, feed: impl FnOnce(&mut Pipeline) -> Flow) -> Flow {
    let workers = rayon::current_num_threads().min(MAX_WORKERS);
    rayon::in_place_scope(|scope| {
        let mut pipeline = Pipeline {
            scope,
            printer,
            sink,
            filling: Chunk::default(),
            under_way: VecDeque::new(),
            most_under_way: if workers > 1 { workers + 2 } else { 0 },
            spare: Vec::new(),
            chunk_bytes: 8 * CHUNK_BYTES.start(),
            lines: Lines::default(),
            scratch: Scratch::with_cap(printer.options.decompressed_cap),
        };
        feed(&mut pipeline)?;
        pipeline.flush()
    })
}

impl Pipeline<'_, '_, '_> {
    /// Takes the next batch.
    #[inline]
    pub fn batch(&mut self, batch: &Batch) -> Flow {
        if batch.bytes.len() > *CHUNK_BYTES.end() {
            self.flush()?;
            return self.format_here(batch);
        }
        self.filling.bytes.extend_from_slice(batch.bytes);
        self.filling.positions.push_back(batch.position);
        if self.filling.bytes.len() >= self.chunk_bytes { self.dispatch() } else { Ok(()) }
    }

    /// Reports damage after the batches so far.
    pub fn damage(&mut self, damage: Damage) -> Flow {
        self.flush()?;
        self.lines.add_damage(damage);
        self.sink.write(&mut self.lines)
    }

    fn dispatch(&mut self) -> Flow {
        if self.most_under_way == 0 {
            return self.flush();
        }
        if self.under_way.len() == self.most_under_way {
            self.finish_oldest()?;
        }
        let mut chunk = mem::replace(&mut self.filling, self.spare.pop().unwrap_or_default());
        let (printer, (done, receiver)) = (self.printer, mpsc::sync_channel(1));
        self.scope.spawn(move |_| {
            chunk.format(printer);
            // Nobody waits for it once enough lines have been written.
            let _ = done.send(chunk);
        });
        self.under_way.push_back(receiver);
        Ok(())
    }

    fn finish_oldest(&mut self) -> Flow {
        // A worker fails to answer only by a panic, which its scope passes on.
        let Some(Ok(mut chunk)) = self.under_way.pop_front().map(|done| done.recv()) else {
            return Err(Stop::Enough);
        };
        let fitting = chunk.start.saturating_mul(FULL_BYTES / 2) / chunk.lines.bytes.len().max(1);
        self.chunk_bytes = fitting.clamp(*CHUNK_BYTES.start(), *CHUNK_BYTES.end());
        self.finish(&mut chunk)?;
        self.spare.push(chunk);
        Ok(())
    }

    /// Writes a chunk's lines, and those of the batches that it has left.
    fn finish(&mut self, chunk: &mut Chunk) -> Flow {
        self.sink.write(&mut chunk.lines)?;
        while let Some(batch) = chunk.first() {
            self.format_here(&batch)?;
            chunk.drop_first(batch.bytes.len());
        }
        chunk.bytes.clear();
        chunk.start = 0;
        self.sink.write(&mut self.lines)
    }

    fn format_here(&mut self, batch: &Batch) -> Flow {
        let Self { printer, scratch, lines, sink, .. } = self;
        if let Some(error) = printer.batch(batch, scratch, lines, &mut |lines| sink.write(lines))? {
            lines.add_damage(Damage::in_records(batch, &error));
        }
        scratch.decoder.release();
        if batch.bytes.len() > *CHUNK_BYTES.end() { sink.write(lines) } else { Ok(()) }
    }

    /// Writes all that has been taken.
    fn flush(&mut self) -> Flow {
        while !self.under_way.is_empty() {
            self.finish_oldest()?;
        }
        let mut chunk = mem::take(&mut self.filling);
        self.finish(&mut chunk)?;
        self.filling = chunk;
        Ok(())
    }
}
