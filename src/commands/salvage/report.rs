//! What a salvage kept, repaired and lost.

use serde::Serialize;

use crate::findings::Finding;

/// No more losses or repairs than this are listed for one partition. The sums cover them all.
pub const MAX_LISTED: usize = 10_000;

/// A salvage's report. It serialises as the document's fields, but for `findings`.
#[derive(Debug, Serialize)]
pub struct Report {
    pub dry_run: bool,
    pub partitions: Vec<Salvaged>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

impl Report {
    /// Gathers the partitions and their findings.
    pub fn new(dry_run: bool, mut partitions: Vec<Salvaged>) -> Self {
        let own = |partition: &mut Salvaged| std::mem::take(&mut partition.findings);
        let mut findings: Vec<Finding> = partitions.iter_mut().flat_map(own).collect();
        findings.sort_by_key(Finding::rank);
        Self { dry_run, partitions, findings }
    }
}

/// One partition.
#[derive(Debug, Default, Serialize)]
pub struct Salvaged {
    pub name: String,
    pub path: String,
    /// The new directory.
    pub output: Option<String>,
    pub topic_id: Option<String>,
    /// These two are the new log's.
    pub log_start_offset: i64,
    pub log_end_offset: i64,
    pub kept_batches: u64,
    /// Transaction markers too.
    pub kept_records: u64,
    pub kept_bytes: u64,
    pub lost_bytes: u64,
    /// Each held a record, unless compaction had removed it.
    pub lost_offsets: u64,
    /// The offsets that no file of the input holds. It is 0 for a compacted log.
    pub absent_offsets: u64,
    pub lost: Vec<Lost>,
    pub repaired: Vec<Repair>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// All that was left out between two batches that were kept.
#[derive(Clone, Debug, Serialize)]
pub struct Lost {
    pub file: String,
    pub position: u64,
    pub bytes: u64,
    /// `None` if its neighbours leave no offset between them, or if it ends the log and does not tell.
    pub first_offset: Option<i64>,
    pub last_offset: Option<i64>,
    /// Whole sentences, about the first thing that was wrong.
    pub reason: String,
}

/// Something that the copy has right and the input has not.
#[derive(Clone, Debug, Serialize)]
pub struct Repair {
    pub file: String,
    pub offset: i64,
    /// A clause, without a full stop.
    pub what: String,
}
