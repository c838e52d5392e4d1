//! A volume that is full, or nearly full.

use std::collections::HashSet;

use crate::base::units::{KIB, MIB, size};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::model::{LogDir, Origin, Volume};
use crate::state::BrokerView;

pub const VOLUME_FULL: Code = Code {
    name: "volume-full",
    summary: "The volume of a log directory is full, or nearly full",
    meaning: "When a write fails, the broker takes the log directory offline, and exits if it has no \
              other. A start writes producer snapshots, indexes and checkpoints before retention \
              first runs, so a broker on a full volume fails before it can free anything. Less than \
              2% free is a warning. Too little space for a start is an error.",
    action: "Grow the volume, or free some space first. klogscan plan --free lists the ways, the \
             safest first. Never delete segment files by hand.",
};

/// With less than one part in this many free, a volume is nearly full.
const NEARLY_FULL: u64 = 50;

/// About how much a start writes to a log directory, in checkpoints, snapshots and indexes.
pub fn start_bytes(dir: &LogDir) -> u64 {
    MIB + 16 * KIB * dir.partitions.len() as u64
}

/// A log directory whose volume has almost no free space.
struct FullVolume<'a> {
    dir: &'a LogDir,
    volume: Volume,
    origin: Origin,
}

/// Reports each such volume of a broker once.
pub fn find(node: &BrokerView<'_>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let is_listed = node.capture.listing.is_some();
    let full =
        node.broker.dirs.iter().filter(|dir| dir.is_brokers || is_listed).filter_map(|dir| {
            // A read-only image, and some network filesystems, report no size at all.
            let volume = dir.volume.filter(|volume| volume.total_bytes > 0)?;
            let is_full = volume.free_bytes < start_bytes(dir) || is_nearly_full(volume);
            let evidence = FullVolume { dir, volume, origin: node.capture.origin };
            (is_full && volume.id.is_none_or(|id| seen.insert(id)))
                .then(|| Finding::of(&evidence).in_file(&dir.path).holding(volume.used_bytes))
        });
    full.collect()
}

/// Whether so little of a volume is free that it needs attention.
pub fn is_nearly_full(volume: Volume) -> bool {
    volume.free_bytes.saturating_mul(NEARLY_FULL) < usable_bytes(volume)
}

/// The size without the blocks that are reserved for root, as `df` computes its percentage.
fn usable_bytes(volume: Volume) -> u64 {
    volume.used_bytes.saturating_add(volume.free_bytes)
}

impl FullVolume<'_> {
    fn is_full(&self) -> bool {
        self.volume.free_bytes < start_bytes(self.dir)
    }
}

impl Evidence for FullVolume<'_> {
    fn code(&self) -> &'static Code {
        &VOLUME_FULL
    }

    fn severity(&self) -> Severity {
        if self.is_full() { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        format!(
            "The volume is {}: {} of {} is free. When a write to {} fails, the broker takes that \
             log directory offline, and exits if it has no other.",
            if self.is_full() { "full" } else { "nearly full" },
            size(self.volume.free_bytes),
            size(usable_bytes(self.volume)),
            self.dir.path
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let wanted = size(usable_bytes(self.volume) / 10).replace(' ', "");
        let list = Action::klogscan(["plan", &self.dir.path, "--free", &wanted]);
        vec![match self.origin {
            Origin::Directory => {
                Fix::new("Grow the volume, or list the ways to free space, safest first.", list)
            }
            _ => Fix::advice("Grow the volume. klogscan plan --free lists the ways to free space."),
        }]
    }
}
