//! The faults of one file: the first in full, and a count of all.

use crate::base::text::count;
use crate::findings::{Code, Finding, Severity};

/// One false entry.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Where it is in its file.
    pub position: Option<u64>,
    pub offset: Option<i64>,
    /// A whole sentence.
    pub message: String,
}

/// Faults in the order in which they were met.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    first: Option<Box<Fault>>,
    count: u64,
}

impl Faults {
    /// Counts a fault. Only the first has its message written.
    #[cold]
    pub fn add(
        &mut self,
        position: Option<u64>,
        offset: Option<i64>,
        say: impl FnOnce() -> String,
    ) {
        self.count += 1;
        self.first.get_or_insert_with(|| Box::new(Fault { position, offset, message: say() }));
    }

    /// Adds those that were met later.
    pub fn append(&mut self, later: Self) {
        self.first = self.first.take().or(later.first);
        self.count += later.count;
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// One finding for all of them, which names no file yet.
    pub fn finding(self, code: &'static Code, severity: Severity) -> Option<Finding> {
        let Fault { position, offset, mut message } = *self.first?;
        if self.count > 1 {
            message += &format!(" It has {}.", count(self.count - 1, "more such fault"));
        }
        Some(Finding::new(code, severity, message).at_position(position).at_offset(offset))
    }
}
