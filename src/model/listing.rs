//! What a pasted listing shows, and what it lacks.

use serde::{Deserialize, Serialize};

/// What a listing says about sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListedSizes {
    Exact,
    /// To two figures, as from `ls -h`.
    Rounded,
    /// Names only. Every size in the model is 0, and means unknown.
    Missing,
    /// From `kafka-log-dirs` or `du`. Each partition has one placeholder segment with the total size.
    PerPartition,
}

/// What a listing lacks, apart from the contents of the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListingFacts {
    pub sizes: ListedSizes,
    /// Some directory seems to be shown only in part.
    pub partial: bool,
    /// A date has no year, and is assumed to be within the last twelve months.
    pub year_assumed: bool,
    /// A date has no time zone, and is assumed to be UTC.
    pub zone_assumed: bool,
}
