//! Decodes and escapes untrusted text, and formats counts and lists.

use std::borrow::Cow;
use std::fmt::Display;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Decodes a text file as people save them: UTF-8, UTF-16 (PowerShell's `>`) or Windows-1252, with
/// or without a byte order mark. Line ends become `\n` and no-break spaces plain ones.
pub fn decode(bytes: &[u8]) -> String {
    let guess = match bytes {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let encoding = Encoding::for_bom(bytes).map_or(guess, |(encoding, _)| encoding);
    let (text, _) = encoding.decode_with_bom_removal(bytes);
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

/// Makes text safe for a terminal: control characters, and those that reorder or break a line,
/// become escapes such as `\n` and `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let hostile = |c: char| {
        c.is_control()
            || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(hostile) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if hostile(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// One word of a command that the user may paste into a POSIX shell.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./=:,@%+".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", printable(word).replace('\'', r"'\''"))
}

/// A whole number with thousands separators: `1,048,576`.
pub fn grouped(number: impl Display) -> String {
    let text = number.to_string();
    let digits = text.trim_start_matches('-');
    let mut result = text[..text.len() - digits.len()].to_owned();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            result.push(',');
        }
        result.push(digit);
    }
    result
}

/// A number and its noun: `1 batch`, `2,000 batches`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = grouped(number);
    if number == "1" {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        Some(stem) => format!("{number} {stem}ies"),
        None if noun.ends_with("ch") || noun.ends_with(['s', 'x']) => format!("{number} {noun}es"),
        None => format!("{number} {noun}s"),
    }
}

/// `a, b and c`, or `a, b and 7 more` past `most` items.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    let last = match items.count() {
        0 => shown.pop().unwrap_or_default(),
        rest => format!("{} more", grouped(rest)),
    };
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// A first and a last offset in words.
pub fn offsets((first, last): (i64, i64)) -> String {
    if first == last { format!("offset {first}") } else { format!("offsets {first} to {last}") }
}

/// The candidate that `word` most likely misspells.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
        .filter(|(distance, _)| *distance <= (word.len() / 4).clamp(1, 3))
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_windows_files() {
        assert_eq!(decode(b"\xef\xbb\xbfa=1\r\n"), "a=1\n");
        assert_eq!(decode(b"\xff\xfea\0=\x001\0"), "a=1");
        assert_eq!(decode(b"a\0=\x001\0"), "a=1");
        assert_eq!(decode(b"caf\xe9"), "café");
    }

    #[test]
    fn escapes_for_terminals_and_shells() {
        assert_eq!(printable("a\x1b[31m\n\u{202e}鍵"), "a\\u{1b}[31m\\n\\u{202e}鍵");
        assert_eq!(shell_word("retention.ms=1"), "retention.ms=1");
        assert_eq!(shell_words::split(&shell_word("a'; $(b)")).unwrap(), ["a'; $(b)"]);
    }

    #[test]
    fn counts_and_lists() {
        assert_eq!(count(1, "batch"), "1 batch");
        assert_eq!(count(1_234_567, "batch"), "1,234,567 batches");
        assert_eq!([count(2, "entry"), count(2, "key")], ["2 entries", "2 keys"]);
        assert_eq!(grouped(-100_000), "-100,000");
        assert_eq!(list(["a", "b", "c"], 3), "a, b and c");
        assert_eq!(list(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }
}
