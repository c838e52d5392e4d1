//! Interprets the file names in a partition directory as the broker does.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use super::Failure;
use crate::format::names::FileKind;

const SWAP: &str = ".swap";
const NAME_DIGITS: usize = 20;
const INDEXES: [FileKind; 3] = [FileKind::OffsetIndex, FileKind::TimeIndex, FileKind::TxnIndex];
const KINDS: [FileKind; 5] =
    [FileKind::Log, INDEXES[0], INDEXES[1], INDEXES[2], FileKind::ProducerSnapshot];

/// A file that is named after an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct File {
    pub offset: i64,
    pub kind: FileKind,
    pub swap: bool,
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind.name_at(self.offset), if self.swap { SWAP } else { "" })
    }
}

/// How far a load has progressed. The broker opens segments and indexes in the order of their
/// names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Listed,
    SwapsDone,
    SegmentsOpen,
}

/// The files at one offset, as a bit for each kind.
#[derive(Clone, Copy, Debug, Default)]
struct Present {
    live: u8,
    swap: u8,
    /// There is a `.log` with a nonstandard name, such as `5.log`. The broker parses only the
    /// number, and opens or creates the file with the standard 20-digit name.
    misspelt_log: bool,
}

fn bit(kind: FileKind) -> u8 {
    1 << kind as u8
}

/// The files of a directory that the broker would open. A `.swap` file that the broker keeps
/// replaces the file of the same name without that suffix.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    files: BTreeMap<i64, Present>,
    least_cleaned: Option<i64>,
    /// The first name that should start with an offset but does not, and the step at which the
    /// broker reaches it.
    bad_name: Option<(Step, String)>,
}

impl Listing {
    /// Classifies the names of a directory's regular files.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut listing = Self::default();
        names.into_iter().for_each(|name| listing.add(name.as_ref()));
        // The cleaner had not finished these files. A split renames its outputs from the last to
        // the first.
        if let Some(least) = listing.least_cleaned {
            listing.files.range_mut(least..).for_each(|(_, present)| present.swap = 0);
        }
        listing
    }

    fn add(&mut self, name: &str) {
        let (plain, swap) = name.strip_suffix(SWAP).map_or((name, false), |plain| (plain, true));
        let kind = KINDS.into_iter().find(|kind| plain.ends_with(kind.name()));
        let cleaned = name.ends_with(".cleaned");
        if kind.is_none() && !swap && !cleaned {
            return;
        }
        let digits = name.split('.').next().unwrap_or_default();
        let Some(offset) = digits.parse::<i64>().ok().filter(|offset| *offset >= 0) else {
            let step = match kind {
                Some(kind) if !swap && kind != FileKind::ProducerSnapshot => {
                    if name < "0" {
                        Step::SwapsDone
                    } else {
                        Step::SegmentsOpen
                    }
                }
                _ => Step::Listed,
            };
            self.bad_name = self.bad_name.take().into_iter().chain([(step, name.to_owned())]).min();
            return;
        };
        if cleaned {
            self.least_cleaned = Some(self.least_cleaned.map_or(offset, |least| least.min(offset)));
        }
        let Some(kind) = kind else { return };
        let present = self.files.entry(offset).or_default();
        if digits.len() != NAME_DIGITS || plain.len() != NAME_DIGITS + kind.name().len() {
            present.misspelt_log |= kind == FileKind::Log;
        } else if swap {
            present.swap |= bit(kind);
        } else {
            present.live |= bit(kind);
        }
    }

    /// Fails if a bad file name stops the load at or before `step`.
    pub(super) fn check_names(&self, step: Step) -> Result<(), Failure> {
        let why = "its name ends like one of Kafka's, but does not begin with an offset";
        let met = self.bad_name.as_ref().filter(|(met_by, _)| *met_by <= step);
        met.map_or(Ok(()), |(_, name)| Err(Failure::exit(name, None, why)))
    }

    /// The file of a kind at an offset, if it is there.
    pub fn file(&self, offset: i64, kind: FileKind) -> Option<File> {
        let present = self.files.get(&offset)?;
        let swap = present.swap & bit(kind) != 0;
        (swap || present.live & bit(kind) != 0).then_some(File { offset, kind, swap })
    }

    /// All files of a kind, by offset.
    pub fn all(&self, kind: FileKind) -> impl DoubleEndedIterator<Item = File> {
        self.files.keys().filter_map(move |offset| self.file(*offset, kind))
    }

    /// The files of a kind that have their final names, by offset.
    pub fn live(&self, kind: FileKind) -> impl Iterator<Item = File> {
        let found = self.files.iter().filter(move |(_, present)| present.live & bit(kind) != 0);
        found.map(move |(offset, _)| File { offset: *offset, kind, swap: false })
    }

    /// The base offsets at which a nonstandard file name makes the broker create an empty segment.
    pub(super) fn phantoms(&self) -> impl Iterator<Item = i64> {
        let misspelt = self.files.iter().filter(|(_, present)| present.misspelt_log);
        misspelt.map(|(offset, _)| *offset).filter(|at| self.file(*at, FileKind::Log).is_none())
    }

    /// Forgets every file named after one of these offsets, except the swaps.
    pub(super) fn remove_covered(&mut self, offsets: Range<i64>) {
        if !offsets.is_empty() {
            for (_, present) in self.files.range_mut(offsets) {
                *present = Present { swap: present.swap, ..Present::default() };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(offset: i64, ending: &str) -> String {
        format!("{offset:020}{ending}")
    }

    #[test]
    fn a_swap_from_the_first_cleaned_file_on_is_unfinished() {
        let names = [name(0, ".log.swap"), name(7, ".index.cleaned"), name(7, ".log.swap")];
        let logs: Vec<_> = Listing::new(names).all(FileKind::Log).map(|f| f.to_string()).collect();
        assert_eq!(logs, [name(0, ".log.swap")]);
    }

    #[test]
    fn only_kafkas_endings_need_an_offset() {
        assert!(
            Listing::new(["notes.txt", "old.log.deleted", "5.log.bak"])
                .check_names(Step::SegmentsOpen)
                .is_ok()
        );
        for bad in ["server.log", "._0.index", "a.snapshot", "notes.swap", "x.cleaned"] {
            assert_eq!(Listing::new([bad]).check_names(Step::SegmentsOpen).unwrap_err().file, bad);
        }
    }
}
