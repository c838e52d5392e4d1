//! The output of `df`, on Linux and macOS.

use regex::Regex;

use crate::base::pattern;
use crate::base::units::KIB;
use crate::model::Volume;
use crate::model::attachment::Mounted;
use crate::source::listing::parse_size;

/// A long device name puts the rest of its row on the next line. macOS adds three columns of inodes.
fn row() -> &'static Regex {
    pattern!(
        r"(?x)(?:^|\s)(\d[\d.,]*\w{0,3})\s+(\d[\d.,]*\w{0,3})\s+(\d[\d.,]*\w{0,3})\s+\d{1,3}\ ?%\s+
          (?:\S+\s+\S+\s+\d{1,3}%\s+)?(/.*?)\s*$"
    )
}

pub(super) fn is_row(line: &str) -> bool {
    line.contains('%') && row().is_match(line)
}

/// The filesystems in a paste, without those of the kernel and of packages.
pub fn parse(text: &str) -> Vec<Mounted> {
    let of_system = pattern!(r"^/(dev|proc|sys|run|snap|boot|etc|System)(/|$)");
    let (mut unit, mut counts_inodes, mut found) = (KIB, false, Vec::new());
    for line in text.lines().filter(|line| line.contains(['%', 'F'])) {
        if let Some(cells) = row().captures(line) {
            let (_, [total, used, free, path]) = cells.extract();
            let bytes = |cell| {
                parse_size(cell)
                    .map(|(n, has_unit)| if has_unit { n } else { n.saturating_mul(unit) })
            };
            let (Some(total_bytes), Some(used_bytes), Some(free_bytes)) =
                (bytes(total), bytes(used), bytes(free))
            else {
                continue;
            };
            if total_bytes > 0 && !of_system.is_match(path) {
                let volume = Volume { id: None, total_bytes, used_bytes, free_bytes };
                found.push(Mounted {
                    path: path.to_owned(),
                    volume,
                    counts_inodes,
                    is_matched: false,
                });
            }
        } else if pattern!(r"Use%|Capacity|Verw%|Uti%").is_match(line) {
            counts_inodes = line.contains("Inodes");
            let blocks = pattern!(r"(\d+[KMG]?)B?-bl").captures(line);
            let named = blocks.and_then(|it| parse_size(&it[1])).map(|(bytes, _)| bytes);
            unit = named.unwrap_or(if counts_inodes { 1 } else { KIB });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layout_gives_the_free_bytes() {
        for (text, free_bytes) in [
            (
                "Filesystem Size Used Avail Use% Mounted on\n/dev/sdb 98G 96G 2.0G 98% /data",
                2 << 30,
            ),
            (
                "Filesystem Type 1K-blocks Used Available Use% Mounted on\n/dev/sdb xfs 90 82 8 92% /data",
                8192,
            ),
            (
                "Filesystem 1B-blocks Used Available Use% Mounted on\n/dev/mapper/a\n  90 82 8 92% /data",
                8,
            ),
            (
                "Filesystem 512-blocks Used Available Capacity iused ifree %iused Mounted on\n/dev/d 9 1 8 12% 5 9k 1% /data",
                4096,
            ),
        ] {
            let found = parse(&format!("{text}\ntmpfs 64M 0 64M 0% /dev"));
            assert_eq!(found.len(), 1, "{text}");
            assert_eq!(
                (&*found[0].path, found[0].volume.free_bytes),
                ("/data", free_bytes),
                "{text}"
            );
        }
    }
}
