//! The faults of one file: the first in full, and a count of all.

/// A file that disagrees with the batches of its log.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub subject: Subject,
    /// The file's name.
    pub file: String,
    /// A broker has the file open, or had when it stopped. A truncation leaves old entries in an
    /// open index until new ones overwrite them.
    pub is_open: bool,
    pub first: Fault,
    /// How many faults the file has.
    pub count: u64,
}

/// What a [`Mismatch`] is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// An `.index` or a `.txnindex`.
    Index,
    TimeIndex,
    ProducerSnapshot,
    /// The leader epochs in the batches of a `.log`.
    BatchEpochs,
    EpochCheckpoint,
}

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

    /// All of them as one mismatch of the file called `file`.
    pub fn of_file(self, subject: Subject, file: String, is_open: bool) -> Option<Mismatch> {
        Some(Mismatch { subject, file, is_open, first: *self.first?, count: self.count })
    }
}
