//! What the extension headers before a tar member say about it.
//!
//! ```text
//! x header     records of `LENGTH key=value\n`: path, linkpath, size, mtime
//! sparse 0.0   GNU.sparse.size, then GNU.sparse.offset and GNU.sparse.numbytes for each extent
//! sparse 0.1   GNU.sparse.size, GNU.sparse.name, GNU.sparse.map=offset,length,...
//! sparse 1.0   GNU.sparse.major=1, GNU.sparse.name, GNU.sparse.realsize; the content starts with
//!              lines of decimal numbers: a count, then offsets and lengths, padded to a block
//! ```

use std::io::{self, Read};
use std::ops::Range;

use super::{BLOCK, corrupt};

/// A file in more pieces than this is not a segment or an index.
pub const MAX_EXTENTS: usize = 1 << 19;

/// Values that replace or add to those in the next member's header.
#[derive(Debug, Default)]
pub struct Extensions {
    pub path: Option<String>,
    pub link: Option<String>,
    /// The bytes that the member takes in the archive.
    pub stored_bytes: Option<u64>,
    pub mtime_ms: Option<i64>,
    /// The true name of a sparse file, whose `path` is made up.
    pub sparse_path: Option<String>,
    /// The length of a sparse file.
    pub sparse_length: Option<u64>,
    /// Offsets and lengths in turn.
    pub sparse_map: Vec<u64>,
    /// The map is at the start of the content.
    pub map_follows: bool,
}

impl Extensions {
    /// Adds the records of an `x` header. Those that do not parse, such as binary attributes, are
    /// of no concern.
    pub fn add_records(&mut self, records: &[u8]) {
        for record in tar::PaxExtensions::new(records).flatten() {
            let value = String::from_utf8_lossy(record.value_bytes());
            match record.key_bytes() {
                b"path" => self.path = Some(value.into_owned()),
                b"linkpath" => self.link = Some(value.into_owned()),
                b"size" => self.stored_bytes = value.parse().ok(),
                b"mtime" => self.mtime_ms = decimal_seconds_as_ms(&value),
                b"GNU.sparse.name" => self.sparse_path = Some(value.into_owned()),
                b"GNU.sparse.size" | b"GNU.sparse.realsize" => {
                    self.sparse_length = value.parse().ok();
                }
                b"GNU.sparse.major" => self.map_follows = value == "1",
                b"GNU.sparse.offset" | b"GNU.sparse.numbytes" | b"GNU.sparse.map" => {
                    let room = (2 * MAX_EXTENTS).saturating_sub(self.sparse_map.len());
                    self.sparse_map.extend(value.split(',').flat_map(str::parse::<u64>).take(room));
                }
                _ => {}
            }
        }
    }
}

fn decimal_seconds_as_ms(text: &str) -> Option<i64> {
    let (seconds, fraction) = text.split_once('.').unwrap_or((text, ""));
    let ms: String = fraction.chars().chain(std::iter::repeat('0')).take(3).collect();
    format!("{seconds}{ms}").parse().ok()
}

/// Reads the blocks that open a sparse 1.0 member, and returns offsets and lengths in turn.
pub fn read_map(stored: &mut dyn Read) -> io::Result<Vec<u64>> {
    let bad_map = || corrupt("the map of a sparse file cannot be read");
    let (mut count, mut map, mut number) = (None, Vec::new(), 0u64);
    let mut block = [0; BLOCK];
    loop {
        stored.read_exact(&mut block)?;
        for byte in block {
            if byte != b'\n' {
                let digit = char::from(byte).to_digit(10).ok_or_else(bad_map)?;
                let longer = number.checked_mul(10).and_then(|n| n.checked_add(digit.into()));
                number = longer.ok_or_else(bad_map)?;
                continue;
            }
            match count {
                None if number > MAX_EXTENTS as u64 => return Err(bad_map()),
                None => count = Some(2 * number as usize),
                Some(_) => map.push(number),
            }
            if count == Some(map.len()) {
                return Ok(map);
            }
            number = 0;
        }
    }
}

/// Checks a map against the file's length and the bytes stored for it.
pub fn extents(map: &[u64], length: u64, stored_bytes: u64) -> io::Result<Vec<Range<u64>>> {
    let bad_map = || corrupt("the map of a sparse file does not fit its size");
    let mut extents: Vec<Range<u64>> = Vec::new();
    let mut total = 0;
    for &[start, bytes] in map.as_chunks().0.iter().filter(|[_, bytes]| *bytes > 0) {
        let end = start.checked_add(bytes).filter(|end| *end <= length).ok_or_else(bad_map)?;
        if extents.last().is_some_and(|last| start < last.end) {
            return Err(bad_map());
        }
        total += bytes;
        extents.push(start..end);
    }
    if total <= stored_bytes { Ok(extents) } else { Err(bad_map()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_their_milliseconds() {
        assert_eq!(decimal_seconds_as_ms("1798175802.976999"), Some(1_798_175_802_976));
        assert_eq!(decimal_seconds_as_ms("12.5"), Some(12_500));
        assert_eq!(decimal_seconds_as_ms("-3"), Some(-3000));
        assert_eq!(decimal_seconds_as_ms("99999999999999999999"), None);
    }

    #[test]
    fn the_older_sparse_forms_give_the_same_map() {
        let (mut by_pairs, mut by_list) = (Extensions::default(), Extensions::default());
        by_pairs.add_records(b"25 GNU.sparse.offset=512\n26 GNU.sparse.numbytes=16\n");
        by_list.add_records(b"25 GNU.sparse.map=512,16\n");
        assert_eq!([by_pairs.sparse_map, by_list.sparse_map], [[512, 16]; 2]);
    }

    #[test]
    fn a_map_must_fit() {
        assert_eq!(extents(&[0, 4, 8, 2, 20, 0], 20, 6).unwrap(), [0..4, 8..10]);
        for map in [[0, 4, 2, 2], [0, 4, 19, 2], [0, 4, u64::MAX, 2], [0, 4, 8, 3]] {
            assert!(extents(&map, 20, 6).is_err(), "{map:?}");
        }
    }
}
