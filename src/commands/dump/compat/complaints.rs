//! What `kafka-dump-log` saves up and prints on standard error at its end.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{self, Path};

/// No more pairs than this are kept. A compacted log has one for nearly every record.
const MAX_PAIRS: usize = 1 << 20;

/// The kinds of complaint, in the order printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    IndexMismatch,
    TimestampMismatch,
    TimestampOutOfOrder,
    OffsetNotFound,
    NonConsecutive,
}

impl Kind {
    /// The words before the file's path, and those before each number of a pair.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::IndexMismatch => ["Mismatches in :", "  Index offset: ", ", log offset: "],
            Self::TimestampMismatch => {
                ["Found timestamp mismatch in :", "  Index timestamp: ", ", log timestamp: "]
            }
            Self::TimestampOutOfOrder => [
                "Found out of order timestamp in :",
                "  Index timestamp: ",
                ", Previously indexed timestamp: ",
            ],
            Self::OffsetNotFound => [
                "The following indexed offsets are not found in :",
                "Indexed offset: ",
                ", found log offset: ",
            ],
            Self::NonConsecutive => ["Non-consecutive offsets in ", "  ", " is followed by "],
        }
    }
}

/// A file's absolute path, and the pairs of numbers that disagree in it.
type FilePairs = (String, Vec<(i64, i64)>);

/// The complaints so far.
#[derive(Debug, Default)]
pub struct Complaints {
    by_kind: BTreeMap<Kind, Vec<FilePairs>>,
    pairs: usize,
}

impl Complaints {
    /// Adds one file's complaints of one kind, if it has any.
    pub fn add(&mut self, kind: Kind, file: &Path, mut pairs: Vec<(i64, i64)>) {
        pairs.truncate(self.room());
        self.pairs += pairs.len();
        if matches!(kind, Kind::IndexMismatch | Kind::NonConsecutive) {
            // Kafka keeps these in a sorted map, where the later of two pairs wins.
            pairs.reverse();
            pairs.sort_by_key(|(first, _)| *first);
            pairs.dedup_by_key(|(first, _)| *first);
        }
        if kind == Kind::IndexMismatch {
            pairs.reverse();
        }
        if !pairs.is_empty() {
            let path = super::shown(&path::absolute(file).unwrap_or_else(|_| file.to_owned()));
            self.by_kind.entry(kind).or_default().push((path, pairs));
        }
    }

    /// How many more pairs can be kept.
    pub fn room(&self) -> usize {
        MAX_PAIRS - self.pairs
    }

    /// Prints them all.
    pub fn print(self, out: &mut dyn Write) -> io::Result<()> {
        let (is_full, mut out) = (self.room() == 0, io::BufWriter::new(out));
        for (kind, files) in self.by_kind {
            let [heading, before, between] = kind.words();
            for (path, pairs) in files {
                writeln!(out, "{heading}{path}")?;
                for (first, second) in pairs {
                    writeln!(out, "{before}{first}{between}{second}")?;
                }
            }
        }
        if is_full {
            writeln!(out, "klogscan: Only the first {MAX_PAIRS} of these pairs are listed.")?;
        }
        out.flush()
    }
}
