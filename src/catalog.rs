//! Every kind of finding, for `klogscan explain` and the manual.

use crate::finding::Code;
use crate::{
    analyze, check, cluster, compaction, diff, groups, plan, producers, settings, simulate, write,
};

const AREAS: &[&[&Code]] = &[
    analyze::CODES,
    check::CODES,
    cluster::CODES,
    compaction::CODES,
    diff::CODES,
    groups::CODES,
    plan::CODES,
    producers::CODES,
    settings::CODES,
    simulate::CODES,
    write::CODES,
];

/// All codes, in alphabetical order.
pub fn codes() -> Vec<&'static Code> {
    let mut codes = AREAS.concat();
    codes.sort_by_key(|code| code.name);
    codes
}
