//! Cuts a log into blocks of whole lines, and finds the lines of interest in them.

use std::io::{self, Read};
use std::sync::{Mutex, mpsc};

use aho_corasick::AhoCorasick;
use memchr::{memchr, memchr_iter, memrchr};

/// The size of one read. It fits in the CPU's cache, since each byte is searched twice.
const READ_BYTES: usize = 512 << 10;
/// The rest of a longer line is skipped. A line that lists 30,000 deleted segments still fits.
const MAX_LINE_BYTES: usize = 4 << 20;
/// Reading and parsing take turns, and are about half of the work, so more threads gain nothing.
const MAX_THREADS: usize = 4;

/// Where a log's text comes from.
pub enum Text<'a> {
    /// Only the calling thread can read it.
    Stream(&'a mut dyn Read),
    /// Any thread can read it.
    File(&'a mut (dyn Read + Send)),
}

/// Some whole lines of a log.
#[derive(Default)]
pub struct Block {
    buffer: Vec<u8>,
    length: usize,
    /// Where each line with an anchor starts, and how many line ends come before it.
    pub marks: Vec<(usize, u64)>,
    pub line_ends: u64,
}

impl Block {
    /// The lines. The last lacks its line end if the log ends there, or if the line is too long.
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    fn mark(&mut self, anchors: &AhoCorasick) {
        let text = &self.buffer[..self.length];
        let count = |part: &[u8]| memchr_iter(b'\n', part).count() as u64;
        let (mut counted, mut next) = (0, 0);
        self.marks.clear();
        self.line_ends = 0;
        while let Some(found) = anchors.find(&text[next..]) {
            let at = next + found.start();
            let start = memrchr(b'\n', &text[next..at]).map_or(next, |end| next + end + 1);
            self.line_ends += count(&text[counted..start]);
            self.marks.push((start, self.line_ends));
            (counted, next) =
                (start, memchr(b'\n', &text[at..]).map_or(text.len(), |end| at + end + 1));
        }
        self.line_ends += count(&text[counted..]);
    }
}

/// Gives `each` the blocks of a log in order. Returns the read error that ended it, if any.
pub fn for_each(
    text: Text<'_>,
    anchors: &AhoCorasick,
    mut each: impl FnMut(&Block) + Send,
) -> Option<io::Error> {
    match text {
        Text::File(reader) => on_all_threads(Cutter::new(reader), anchors, each),
        Text::Stream(reader) => {
            let (mut cutter, mut block) = (Cutter::new(reader), Block::default());
            while cutter.fill(&mut block) {
                block.mark(anchors);
                each(&block);
            }
            cutter.failure
        }
    }
}

/// One thread reads, searches and passes on a block, which so stays in the cache of one core.
fn on_all_threads(
    cutter: Cutter<impl Read + Send>,
    anchors: &AhoCorasick,
    each: impl FnMut(&Block) + Send,
) -> Option<io::Error> {
    // Each block has a channel, which closes once the block has been passed on.
    let (reading, each) = (Mutex::new((cutter, mpsc::channel::<()>().1)), Mutex::new(each));
    let step = |block: &mut Block| {
        let (_open_until_done, done) = mpsc::channel();
        let previous = {
            let (cutter, last) = &mut *reading.lock().ok()?;
            cutter.fill(block).then(|| std::mem::replace(last, done))?
        };
        block.mark(anchors);
        _ = previous.recv();
        each.lock().ok().map(|mut each| each(block))
    };
    let work = || {
        let mut block = Block::default();
        while step(&mut block).is_some() {}
    };
    std::thread::scope(|scope| {
        for _ in 1..rayon::current_num_threads().min(MAX_THREADS) {
            // A container may limit its threads. The ones that did start then do all the work.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    reading.into_inner().ok()?.0.failure
}

struct Cutter<R> {
    reader: R,
    /// The start of the line that the last block ended before.
    rest: Vec<u8>,
    /// The bytes up to the next line end belong to a line that was too long.
    is_skipping: bool,
    has_ended: bool,
    failure: Option<io::Error>,
}

impl<R: Read> Cutter<R> {
    fn new(reader: R) -> Self {
        Self { reader, rest: Vec::new(), is_skipping: false, has_ended: false, failure: None }
    }

    /// Reads the next block. False at the end of the log.
    fn fill(&mut self, Block { buffer, length, .. }: &mut Block) -> bool {
        buffer.resize(buffer.len().max(READ_BYTES).max(2 * self.rest.len()).min(MAX_LINE_BYTES), 0);
        let mut filled = self.rest.len();
        buffer[..filled].copy_from_slice(&std::mem::take(&mut self.rest));
        while !self.has_ended {
            let read = self.read(&mut buffer[filled..]);
            let last_end = memrchr(b'\n', &buffer[filled..filled + read]).map(|at| filled + at + 1);
            filled += read;
            if let Some(end) = last_end {
                self.rest.extend(&buffer[end..filled]);
                let skipped = memchr(b'\n', buffer).filter(|_| self.is_skipping).unwrap_or(0);
                buffer[..skipped].fill(b' ');
                (*length, self.is_skipping) = (end, false);
                return true;
            } else if filled == buffer.len() && (self.is_skipping || buffer[filled - 1] == 0) {
                // `logrotate` with `copytruncate` leaves a hole of any size before the first line.
                filled = 0;
            } else if filled == MAX_LINE_BYTES {
                (*length, self.is_skipping) = (filled, true);
                return true;
            } else if filled == buffer.len() {
                buffer.resize((2 * filled).min(MAX_LINE_BYTES), 0);
            }
        }
        *length = filled;
        filled > 0 && !self.is_skipping
    }

    fn read(&mut self, room: &mut [u8]) -> usize {
        loop {
            match self.reader.read(room) {
                Ok(read @ 1..) => return read,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                end => {
                    (self.has_ended, self.failure) = (true, end.err());
                    return 0;
                }
            }
        }
    }
}
