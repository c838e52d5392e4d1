//! The output of common commands, as people paste it. Each reader passes over the lines of the others.

pub mod df;
pub mod du;
pub mod dump_log;
pub mod open_files;

use crate::base::pattern;
use crate::source::listing;

/// `text` with the output of these commands, of `ls` and of `kafka-consumer-groups` blanked. The
/// other lines keep their numbers.
pub fn blanked(text: &str) -> String {
    let other = pattern!(
        r"(?x)^\s*( Filesystem\s | GROUP\s | Consumer\ group\ ' | \S+\s+\S+\s+\d+(\s+(-?\d+|-)){3}(\s|$)
          | (Dumping|Log\ starting\ offset:|Starting\ offset:|baseOffset:|offset:|\|)\s | [./]\S*:$ )"
    );
    let is_output = |line: &str| {
        listing::is_entry(line)
            || du::row(line).is_some()
            || df::is_row(line)
            || other.is_match(line)
    };
    text.lines().flat_map(|line| [if is_output(line) { "" } else { line }, "\n"]).collect()
}
