//! Where a dump's lines go, in order, counted against `--limit` and `--tail`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::base::text::printable;
use crate::format::damage::{Cause, Damage};
use crate::format::schema_registry::DecodeError;
use crate::model::FileProblem;

/// A buffer of lines is written out once it is this large.
pub const FULL_BYTES: usize = 1 << 20;
/// Further faults are only counted.
const MAX_WARNINGS: u64 = 100;

/// Why a dump ends before its input does.
#[derive(Debug)]
pub enum Stop {
    /// No more lines are wanted.
    Enough,
    Failed(crate::Error),
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        Self::Failed(cause.into())
    }
}

impl From<crate::Error> for Stop {
    fn from(error: crate::Error) -> Self {
        Self::Failed(error)
    }
}

/// Whether to go on.
pub type Flow = Result<(), Stop>;

/// Formatted lines, and the damage met between them.
#[derive(Debug, Default)]
pub struct Lines {
    pub bytes: Vec<u8>,
    /// Where each line ends. A raw value may hold line breaks.
    ends: Vec<usize>,
    /// Each with the number of lines before it.
    damage: Vec<(usize, Damage)>,
    /// How many raw values were left out as secret.
    pub withheld: u64,
    /// The first failure to decode a record by its schema.
    undecoded: Option<DecodeError>,
}

/// A state of [`Lines`] to go back to.
#[derive(Clone, Copy)]
pub struct Mark(usize, usize, u64);

impl Lines {
    /// Ends the line that has been appended to `bytes`.
    #[inline]
    pub fn end_line(&mut self, ending: &[u8]) {
        self.bytes.extend_from_slice(ending);
        self.ends.push(self.bytes.len());
    }

    /// Notes damage after the lines so far.
    pub fn add_damage(&mut self, damage: Damage) {
        self.damage.push((self.ends.len(), damage));
    }

    /// Notes a failure to decode a record, if it is the first.
    pub fn note_undecoded(&mut self, failure: Option<&DecodeError>) {
        if self.undecoded.is_none() {
            self.undecoded = failure.cloned();
        }
    }

    /// Whether it is time to write them out.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() + 8 * self.ends.len() + 128 * self.damage.len() >= FULL_BYTES
    }

    /// The present state.
    pub fn mark(&self) -> Mark {
        Mark(self.ends.len(), self.damage.len(), self.withheld)
    }

    /// Forgets all that came after `mark`.
    pub fn rewind(&mut self, Mark(lines, damage, withheld): Mark) {
        self.bytes.truncate(self.start_of(lines));
        self.ends.truncate(lines);
        self.damage.truncate(damage);
        self.withheld = withheld;
    }

    fn start_of(&self, line: usize) -> usize {
        line.checked_sub(1).map_or(0, |before| self.ends[before])
    }
}

/// What a dump met on its way.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub lines: u64,
    /// Places where something could not be read.
    pub faults: u64,
    /// Files that may hold records and were not read, though nothing is wrong with them.
    pub skipped: u64,
    /// A sample has shown a key or a value that is not text, and that no schema decodes.
    pub has_binary: bool,
    /// Raw values left out as secret.
    pub withheld: u64,
    /// The first failure to decode a record by its schema.
    pub undecoded: Option<DecodeError>,
}

/// The two output streams of a dump.
pub struct Sink<'a> {
    out: &'a mut dyn Write,
    messages: &'a mut dyn Write,
    /// How many lines to pass over before the next is written.
    pub skip: u64,
    limit: u64,
    file: PathBuf,
    /// To be written before the next line.
    heading: Option<String>,
    warnings: u64,
    pub tally: Tally,
}

impl<'a> Sink<'a> {
    /// A sink that takes `limit` lines at most.
    pub fn new(out: &'a mut dyn Write, messages: &'a mut dyn Write, limit: Option<u64>) -> Self {
        let (limit, file, tally) = (limit.unwrap_or(u64::MAX), PathBuf::new(), Tally::default());
        Self { out, messages, skip: 0, limit, file, heading: None, warnings: 0, tally }
    }

    /// How many lines `print` makes.
    pub fn count(print: impl FnOnce(&mut Sink) -> Flow) -> Result<u64, Stop> {
        let (mut out, mut messages) = (io::sink(), io::sink());
        let mut sink = Sink::new(&mut out, &mut messages, None);
        print(&mut sink)?;
        Ok(sink.tally.lines)
    }

    /// Names the file that the next lines and faults are from. Its heading is shown only above a line.
    pub fn begin_file(&mut self, path: &Path, with_heading: bool) {
        path.clone_into(&mut self.file);
        let gap = if self.tally.lines > 0 { "\n" } else { "" };
        self.heading =
            with_heading.then(|| format!("{gap}# {}\n", printable(&path.to_string_lossy())));
    }

    /// Writes `lines` out, and empties them.
    pub fn write(&mut self, lines: &mut Lines) -> Flow {
        self.tally.withheld += lines.withheld;
        self.tally.undecoded = self.tally.undecoded.take().or(lines.undecoded.take());
        let mut from = 0;
        for (before, damage) in &lines.damage {
            self.write_lines(lines, from, *before)?;
            self.report(damage);
            from = *before;
        }
        self.write_lines(lines, from, lines.ends.len())?;
        lines.rewind(Mark(0, 0, 0));
        Ok(())
    }

    fn write_lines(&mut self, lines: &Lines, from: usize, to: usize) -> Flow {
        let skipped = self.skip.min((to - from) as u64);
        self.skip -= skipped;
        let from = from + skipped as usize;
        let taken = (self.limit - self.tally.lines).min((to - from) as u64);
        if taken > 0 {
            self.out.write_all(self.heading.take().unwrap_or_default().as_bytes())?;
            let (start, end) = (lines.start_of(from), lines.start_of(from + taken as usize));
            self.out.write_all(&lines.bytes[start..end])?;
            self.tally.lines += taken;
        }
        if self.tally.lines == self.limit { Err(Stop::Enough) } else { Ok(()) }
    }

    fn report(&mut self, damage: &Damage) {
        match damage.cause {
            _ if self.skip > 0 => {}
            // The batch is shown all the same.
            Cause::OutOfOrder { .. } | Cause::OffsetOutOfRange => {
                self.warn(damage.position, damage)
            }
            _ => self.fault(damage.position, damage),
        }
    }

    /// Reports bytes of the present file that cannot be read.
    pub fn fault(&mut self, position: u64, what: impl std::fmt::Display) {
        self.tally.faults += 1;
        self.warn(position, what);
    }

    /// Reports a file, a directory or a part of an archive that cannot be read.
    pub fn unreadable(&mut self, problem: &FileProblem) {
        self.tally.faults += 1;
        self.note(&format!("cannot read {}: {}", problem.path, problem.why));
    }

    /// Reports a file that is not read, though nothing is wrong with it.
    pub fn skipped(&mut self, message: &str) {
        self.tally.skipped += 1;
        self.note(message);
    }

    /// Writes the number of lines, for a form whose lines are empty.
    pub fn write_count(&mut self) -> io::Result<()> {
        writeln!(self.out, "{}", self.tally.lines)
    }

    fn warn(&mut self, position: u64, what: impl std::fmt::Display) {
        self.warnings += 1;
        if self.warnings <= MAX_WARNINGS {
            self.note(&format!("{}, position {position}: {what}", self.file.display()));
        } else if self.warnings == MAX_WARNINGS + 1 {
            self.note("There is more damage, which `klogscan check` lists.");
        }
    }

    /// Tells the user something on the side.
    pub fn note(&mut self, message: &str) {
        // A failure to write the output is reported by its next write, and one to write a message
        // leaves nobody to tell.
        let _ = self.out.flush();
        let _ = writeln!(self.messages, "klogscan: {}", printable(message));
    }
}
