//! A broker's own log, read as a stream of messages in bounded memory.
//!
//! Nearly all lines of a log are of no interest. One SIMD search for a few literal anchors finds the
//! others, and only those lines are parsed.

mod blocks;
mod json;
mod line;
mod parts;
mod secrets;
mod time;

use std::io;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::{memchr, memrchr_iter};

use self::blocks::Block;
pub use self::blocks::Text;
pub use self::parts::{Level, Line};
pub use self::secrets::quotable;
pub use self::time::{LogTime, zone_between};
use crate::base::pattern;

/// The most lines that are kept of one message, not counting stack frames.
const MAX_MESSAGE_LINES: usize = 24;
/// The most bytes that are kept of each of those lines.
const MAX_KEPT_BYTES: usize = 4096;
/// A message ends after this many lines of other containers.
const MAX_INTERLEAVED_LINES: usize = 200;
/// The most lines that are searched for one that has a time.
const MAX_UNTIMED_LINES: usize = 2000;
/// These start a warning or an error. The JVM, a shell or a supervisor writes those from the
/// seventh on, without a logger.
const PROBLEM_ANCHORS: &[&str] = &[
    "WARN",
    "ERROR",
    "FATAL",
    "\"warn",
    "\"error\"",
    "\"fatal\"",
    "Exception in thread",
    "OutOfMemoryError",
    "Native memory allocation",
    "Java Runtime Environment",
    "code=killed",
    "code=dumped",
    "code 13",
    "Killed",
];

/// A warning or an error, with its exceptions.
#[derive(Debug, Default)]
pub struct Problem {
    pub stream: String,
    /// The number of its first line.
    pub line: u64,
    /// `None` for output of the JVM, or for a stack trace whose first line is not in the input.
    pub level: Option<Level>,
    pub time: Option<LogTime>,
    /// The message and the lines that continue it, without stack frames.
    pub lines: Vec<String>,
    /// Whether its stack trace passes through the log cleaner.
    pub is_in_cleaner: bool,
    interleaved: usize,
}

impl Problem {
    fn start(line: &Line<'_>, number: u64) -> Self {
        let (stream, level, time) = (line.stream.to_string(), line.level, line.time);
        let mut problem = Self { stream, line: number, level, time, ..Self::default() };
        problem.add(line);
        problem
    }

    fn add(&mut self, line: &Line<'_>) {
        self.add_text(&line.text);
        line.exception.iter().for_each(|text| self.add_text(text));
    }

    fn add_text(&mut self, text: &str) {
        if line::is_frame(text) {
            self.is_in_cleaner |= text.contains("CleanerThread");
        } else if self.lines.len() < MAX_MESSAGE_LINES && !text.trim().is_empty() {
            self.lines.push(text[..text.floor_char_boundary(MAX_KEPT_BYTES)].to_owned());
        }
    }

    /// Whether it says that the process crashed or was killed.
    pub fn is_death(&self) -> bool {
        self.level.is_none() && line::is_death(&self.lines[0])
    }

    /// The lines that name an exception, the outermost first.
    pub fn exceptions(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.lines.iter().map(String::as_str).filter(|text| line::is_exception(text))
    }
}

/// A line that contains one of the caller's anchors.
pub struct Hit<'a> {
    pub anchor: &'a str,
    pub line: Line<'a>,
    pub number: u64,
    /// The buffered text before the line.
    pub before: &'a [u8],
}

/// Receives the parts of a log, in order.
pub trait Visitor {
    /// Called with each block of whole lines, after the hits in it.
    fn block(&mut self, text: &[u8]);
    /// Called for a line below WARN that contains an anchor.
    fn hit(&mut self, hit: &Hit<'_>);
    /// Called for each warning and error.
    fn problem(&mut self, problem: &Problem);
}

/// Whether `text` is a broker's log or a part of one, as opposed to any other text.
pub fn is_log(text: &str) -> bool {
    let is_logged = |raw: &str| {
        let line = Line::parse(raw);
        line.level.is_some() || line.is_frame() || line.is_exception()
    };
    let of_kafka = pattern!(
        r"(?i:kafka)|state\.change\.logger|partition=|log dir| in dir |meta\.properties|checkpoint|\d{20}\.|LogManager|Server id=|[Bb]roker[= ]"
    );
    text.lines().take(MAX_UNTIMED_LINES).any(is_logged) && of_kafka.is_match(text)
}

/// `text` with its log messages and stack traces blanked, so that other pasted text keeps its lines.
pub fn without_messages(text: &str) -> String {
    let mut is_in_dump = false;
    let mut is_logged = |raw: &str| {
        let line = Line::parse(raw);
        is_in_dump = line.level.is_some() || (is_in_dump && line.text.starts_with('\t'));
        is_in_dump || line.is_frame() || line.is_exception()
    };
    text.lines().flat_map(|raw| [if is_logged(raw) { "" } else { raw }, "\n"]).collect()
}

/// The time of the first of `lines` that has one, in `stream` or with `None` in any stream.
fn first_time<'a>(lines: impl Iterator<Item = &'a [u8]>, stream: Option<&str>) -> Option<LogTime> {
    let counts =
        |line: &Line<'_>| line.level.is_some() && stream.is_none_or(|it| it == line.stream);
    let time = |raw| Some(Line::parse(&String::from_utf8_lossy(raw))).filter(counts)?.time;
    // Stack frames and dumped settings are indented, and can fill most of a log.
    lines.take(MAX_UNTIMED_LINES).filter(|raw| !raw.starts_with(b"\t")).find_map(time)
}

/// The time of the first message in `text`.
pub fn earliest_time(text: &[u8]) -> Option<LogTime> {
    first_time(text.split(|byte| *byte == b'\n'), None)
}

/// The time of the last message in `text`, in `stream` or with `None` in any stream.
pub fn latest_time(text: &[u8], stream: Option<&str>) -> Option<LogTime> {
    let starts = memrchr_iter(b'\n', text).map(|line_end| line_end + 1).chain([0]);
    let lines = starts.scan(text.len(), |end, start| {
        Some(&text[start..std::mem::replace(end, start.saturating_sub(1))])
    });
    first_time(lines, stream)
}

/// Reads a log to its end or to its first read error. Returns the number of lines, and that error.
pub fn scan(
    text: Text<'_>,
    anchors: &[&str],
    visitor: &mut (impl Visitor + Send),
) -> (u64, Option<io::Error>) {
    let mut builder = AhoCorasick::builder();
    let anchors =
        builder.match_kind(MatchKind::LeftmostFirst).build(PROBLEM_ANCHORS.iter().chain(anchors));
    let anchors = &anchors.expect("a few short literals always fit");
    // A fragment can start in the middle of a stack trace.
    let open = Some(Problem { line: 1, ..Problem::default() });
    let mut scanner = Scanner { anchors, visitor, open, lines: 0 };
    let mut is_unended = false;
    let failure = blocks::for_each(text, anchors, |block| {
        scanner.block(block);
        is_unended = !block.text().ends_with(b"\n");
    });
    scanner.close();
    (scanner.lines + u64::from(is_unended), failure)
}

struct Scanner<'v, V> {
    anchors: &'v AhoCorasick,
    visitor: &'v mut V,
    /// The message that later lines may continue. While there is one, every line is parsed.
    open: Option<Problem>,
    /// The line ends that have been passed.
    lines: u64,
}

impl<V: Visitor> Scanner<'_, V> {
    fn block(&mut self, block: &Block) {
        let (text, before) = (block.text(), self.lines);
        let (mut marks, mut start) = (block.marks.iter(), 0);
        while start < text.len() {
            if self.open.is_none() {
                let Some(&(at, line_ends)) = marks.find(|(at, _)| *at >= start) else { break };
                (start, self.lines) = (at, before + line_ends);
            }
            let end = memchr(b'\n', &text[start..]).map_or(text.len(), |at| start + at);
            self.line(text, start, end);
            (start, self.lines) = (end + 1, self.lines + 1);
        }
        self.lines = before + block.line_ends;
        self.visitor.block(text);
    }

    fn line(&mut self, block: &[u8], start: usize, end: usize) {
        let raw = &block[start..end];
        if let Some(open) = self.open.as_mut().filter(|_| raw.starts_with(b"\tat ")) {
            open.is_in_cleaner |= is_cleaner_frame(raw);
            return;
        }
        let text = str::from_utf8(raw).map_or_else(|_| String::from_utf8_lossy(raw), Into::into);
        let (line, number) = (Line::parse(&text), self.lines + 1);
        if let Some(open) = &mut self.open {
            if open.level.is_none() && open.lines.is_empty() {
                (open.stream, open.line) = (line.stream.to_string(), number);
            }
            let is_same_stream = open.stream == line.stream;
            let is_new_report = !open.lines.is_empty()
                && (line.text.starts_with("Exception in thread") || line::is_death(&line.text));
            if is_same_stream && line.level.is_none() && !is_new_report {
                // Text before the first message is a problem only from its first exception on.
                if open.level.is_some() || !open.lines.is_empty() || line.is_exception() {
                    open.add(&line);
                }
                return;
            }
            open.interleaved += 1;
            if is_same_stream
                || is_new_report
                || line.level > Some(Level::Info)
                || open.interleaved > MAX_INTERLEAVED_LINES
            {
                self.close();
            }
        }
        if line.level > Some(Level::Info)
            || (line.level.is_none() && self.open.is_none() && line.is_exception())
        {
            self.open = Some(Problem::start(&line, number));
        } else if line.level.is_some() {
            let found =
                self.anchors.find_iter(raw).filter_map(|it| str::from_utf8(&raw[it.range()]).ok());
            if let Some(anchor) = { found }.find(|it| !PROBLEM_ANCHORS.contains(it)) {
                self.visitor.hit(&Hit { anchor, line, number, before: &block[..start] });
            }
        }
    }

    fn close(&mut self) {
        if let Some(problem) = self.open.take().filter(|it| !it.lines.is_empty()) {
            self.visitor.problem(&problem);
        }
    }
}

fn is_cleaner_frame(frame: &[u8]) -> bool {
    memchr(b'$', frame).is_some_and(|at| frame[at..].starts_with(b"$CleanerThread"))
}
