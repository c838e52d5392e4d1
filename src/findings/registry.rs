//! Every kind of finding, for `klogscan explain` and the manual.

use super::scan;
use crate::findings::Code;

const AREAS: &[&[&Code]] = &[
    scan::CODES,
    super::broker_log::CODES,
    super::integrity::CODES,
    super::cluster::CODES,
    super::records::CODES,
    super::groups::CODES,
    super::cleaner::CODES,
    super::producers::CODES,
    super::pastes::CODES,
    super::plan::CODES,
    super::settings::CODES,
    super::handles::CODES,
    super::retention::CODES,
    super::scenario::CODES,
    super::start::CODES,
    super::traps::CODES,
];

/// All codes, in alphabetical order.
pub fn codes() -> Vec<&'static Code> {
    let mut codes = AREAS.concat();
    codes.sort_by_key(|code| code.name);
    codes
}
