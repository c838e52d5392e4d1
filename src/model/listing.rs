//! How much a pasted listing tells.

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
    /// From `kafka-log-dirs`. Each partition's one segment stands for all of its real ones.
    PerPartition,
}

/// The limits of a listing, beyond having no contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListingFacts {
    pub sizes: ListedSizes,
    /// Some directory seems to be shown only in part.
    pub partial: bool,
    /// Some date has no year, and was taken to be within the last twelve months.
    pub year_assumed: bool,
    /// Some date has no zone, and was taken as UTC.
    pub zone_assumed: bool,
}
