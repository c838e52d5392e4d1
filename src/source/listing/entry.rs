//! One line of `ls`.

use super::date::{self, Date};
use super::size::parse_size;
use crate::base::pattern;
use crate::format::names::{DirName, FileName};

/// A file or directory, with as much as its line tells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry<'a> {
    /// As printed: a name, or a path.
    pub path: &'a str,
    /// `None` if the line has no mode.
    pub is_dir: Option<bool>,
    pub size_bytes: Option<u64>,
    /// The size had a unit.
    pub rounded: bool,
    pub date: Option<Date>,
}

impl<'a> Entry<'a> {
    /// Reads a line of the long format. Any column before the size may be missing or elided, and
    /// the date too.
    pub fn parse(line: &'a str) -> Option<Self> {
        let words: Vec<&str> = without_remark(line).split_whitespace().collect();
        // `ls -i`, `ls -s` and `find -ls` put numbers first.
        let mode = words.iter().take(3).position(|word| is_mode(word));
        let name = words.iter().position(|word| is_kafka_file(word));
        let name = name.or(mode.and(words.len().checked_sub(1)))?;
        let columns = words.get(mode.map_or(0, |mode| mode + 1)..name)?;
        let (date, size) = date::with_size(columns);
        let (size_bytes, rounded) = size.and_then(parse_size).unzip();
        // Without a mode or a date, a number before a name may as well be `du`'s count of blocks.
        let elided = words[0].starts_with(['.', '…']) && columns.len() > 1;
        let terse = columns.len() == 1 && rounded == Some(true);
        if mode.is_none() && !(size_bytes.is_some() && (date.is_some() || elided || terse)) {
            return None;
        }
        let kind = mode.map(|mode| words[mode].as_bytes()[0]);
        let is_dir = kind.filter(|kind| *kind != b'l').map(|kind| kind == b'd');
        // The size of a link is that of its target's name.
        let size_bytes = size_bytes.filter(|_| kind != Some(b'l'));
        Some(Self {
            path: unadorned(words[name]),
            is_dir,
            size_bytes,
            rounded: rounded == Some(true),
            date,
        })
    }
}

/// The names on a line of plain `ls`, if most of its words are Kafka's.
pub fn bare_names(line: &str) -> Vec<Entry<'_>> {
    let words: Vec<&str> = without_remark(line).split_whitespace().collect();
    let is_name = |word: &&&str| is_kafka_file(word) || DirName::parse(file_name(word)).is_some();
    let names: Vec<_> = words.iter().filter(is_name).collect();
    let is_listing = names.len() * 2 >= words.len();
    names
        .into_iter()
        .filter(|_| is_listing)
        .map(|word| Entry { path: unadorned(word), ..Entry::default() })
        .collect()
}

/// Whether a line is the sum with which `ls -l` starts a directory, in some language.
pub fn is_total(line: &str) -> bool {
    const TOTAL: [&str; 11] = [
        "total",
        "totale",
        "totaal",
        "totalt",
        "insgesamt",
        "razem",
        "итого",
        "总用量",
        "总计",
        "合計",
        "합계",
    ];
    line.split_once(' ')
        .is_some_and(|(word, size)| TOTAL.contains(&word) && parse_size(size).is_some())
}

fn is_mode(word: &str) -> bool {
    pattern!(r"^([-dl][-rwxsStT?]{9}[.+@]?|[-d][-ar][-rh][-hs][-s][-l]?)$").is_match(word)
}

fn without_remark(line: &str) -> &str {
    pattern!(r"\s(<+[-=]|←|#|//|\(|->)").find(line).map_or(line, |remark| &line[..remark.start()])
}

/// A name without the quotes and marks that `ls` adds.
fn unadorned(word: &str) -> &str {
    word.trim_end_matches(['*', '@', '/', ',']).trim_matches(['\'', '"', '`'])
}

fn file_name(word: &str) -> &str {
    unadorned(word).rsplit(['/', '\\']).next().unwrap_or(word)
}

fn is_kafka_file(word: &str) -> bool {
    FileName::parse(file_name(word))
        .is_some_and(|name| name.offset.is_some() || !name.kind.is_numbered())
}
