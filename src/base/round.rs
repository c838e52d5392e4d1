//! Round values, for settings that people have to read and approve.

use crate::base::amount::Amount;
use crate::base::units::{DAY, GIB, HOUR, KIB, MIB, MINUTE, SECOND};

/// The largest of the usual roll intervals that is at most `ms`, and never below a second.
pub fn interval(ms: Amount) -> Amount {
    const STEPS: [(i64, &[i64]); 4] = [
        (DAY, &[365, 90, 30, 14, 7, 3, 2, 1]),
        (HOUR, &[12, 6, 3, 2, 1]),
        (MINUTE, &[30, 15, 10, 5, 2, 1]),
        (SECOND, &[30, 10, 5]),
    ];
    let mut steps = STEPS.iter().flat_map(|(unit, counts)| counts.iter().map(move |n| n * unit));
    steps.find(|step| *step <= ms.long()).unwrap_or(SECOND).into()
}

/// Rounds a duration down by at most 2%.
pub fn duration_down(ms: Amount) -> Amount {
    let unit = unit_for(ms, &[DAY, HOUR, MINUTE, SECOND].map(|unit| unit as u64), 50);
    ms.scaled_down(1, unit) * unit
}

/// Rounds a size down by at most a tenth.
pub fn size_down(bytes: Amount) -> Amount {
    let unit = unit_for(bytes, &[GIB, MIB, KIB], 10);
    bytes.scaled_down(1, unit) * unit
}

/// Rounds a size up by at most a tenth.
pub fn size_up(bytes: Amount) -> Amount {
    let unit = unit_for(bytes, &[GIB, MIB, KIB], 10);
    bytes.scaled_up(1, unit) * unit
}

/// The largest unit that fits into `amount` at least `least` times.
fn unit_for(amount: Amount, units: &[u64], least: u64) -> u64 {
    units.iter().copied().find(|unit| amount >= (unit * least).into()).unwrap_or(1)
}
