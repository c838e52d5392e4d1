//! The output of `du`.

use crate::base::pattern;
use crate::base::units::{KIB, MIB};
use crate::model::attachment::DiskUse;
use crate::source::listing::parse_size;

/// The size and the path on a line.
pub(super) fn row(line: &str) -> Option<(&str, &str)> {
    let row =
        pattern!(r"^[>\s]*(\d[\d.,]*(?:[BKMGTP](?:i?B)?)?)(?:\t+| +)([\w./~-][\w./~@+-]*)\s*$");
    let (_, [size, path]) = row.captures(line)?.extract();
    path.contains(|c: char| !c.is_ascii_digit()).then_some((size, path))
}

/// The sizes in a paste, or `None` if it has none.
pub fn parse(text: &str) -> Option<DiskUse> {
    let command = pattern!(r"(?m)(?:^|[\s;&'$#])du\s([^|\n]*)").captures(text);
    let rows: Vec<_> = text.lines().filter_map(row).filter(|(_, path)| *path != "total").collect();
    let sizes = rows.iter().filter_map(|(size, path)| Some((parse_size(size)?, *path)));
    let sizes: Vec<((u64, bool), &str)> = sizes.collect();
    let mut counts =
        sizes.iter().filter(|((count, has_unit), _)| !has_unit && *count > 0).peekable();
    let needs_unit = counts.peek().is_some();
    let has = |flag: &regex::Regex| command.as_ref().is_some_and(|it| flag.is_match(&it[1]));
    let unit = match () {
        () if has(pattern!(r"(^|\s)(-[a-zA-Z]*b|--bytes|-B ?1\b|--block-size=1\b)")) => 1,
        () if has(pattern!(r"(^|\s)(-[a-z]*m|-B ?1?M|--block-size=1?M)")) => MIB,
        // A filesystem allocates whole blocks of 4 KiB.
        () if command.is_some() || counts.all(|((count, _), _)| count % 4 == 0) => KIB,
        () => 1,
    };
    let entry = |((count, has_unit), path): &((u64, bool), &str)| {
        let bytes = if *has_unit { *count } else { count.saturating_mul(unit) };
        (path.trim_end_matches('/').to_owned(), bytes)
    };
    let looks_like_du = command.is_some() || rows.len() > 1 || text.lines().count() == 1;
    (looks_like_du && !sizes.is_empty()).then(|| DiskUse {
        paths: sizes.iter().map(entry).collect(),
        assumed_unit_bytes: (needs_unit && command.is_none()).then_some(unit),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_comes_from_the_size_the_command_or_a_stated_guess() {
        for (text, bytes, assumed) in [
            ("1.5G\t/data/orders-0\n", 3 << 29, None),
            ("$ du -sm *\n12  orders-0/\n", 12 << 20, None),
            ("$ du -sb /data/*\n4096\t/data/orders-0\n", 4096, None),
            ("28\t./orders-0\n32\t.\n", 28 << 10, Some(1024)),
            ("19317\t./orders-0\n19317\t.\n", 19317, Some(1)),
        ] {
            let found = parse(text).unwrap();
            assert!(found.paths[0].0.ends_with("orders-0"), "{text}");
            assert_eq!((found.paths[0].1, found.assumed_unit_bytes), (bytes, assumed), "{text}");
        }
    }
}
