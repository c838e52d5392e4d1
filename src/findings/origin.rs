//! Ties a finding to a place in a config file.

use super::Finding;
use crate::settings::Origin;

/// Ties a finding to the file and line that it is about.
pub(super) fn at(origin: &Origin, mut finding: Finding) -> Finding {
    finding.message = format!("{}: {}", origin.place(), finding.message);
    finding.file = origin.file().map(str::to_owned);
    if let Some(gap) = &mut finding.gap {
        gap.what = format!("{} ({})", gap.what, origin.place());
    }
    finding
}
