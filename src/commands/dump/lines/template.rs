//! The format strings of `kcat -f`.

use super::escape::number;
use super::{Printer, Shown};
use crate::base::text::printable;

const TOKENS: &str = "the tokens are %t %p %o %T %k %K %s %S %R %h and %%";

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(Vec<u8>),
    Topic,
    Partition,
    Offset,
    Timestamp,
    Key,
    KeyLength,
    Value,
    ValueLength,
    /// The value's length as a big-endian `i32`.
    BinaryValueLength,
    Headers,
}

/// A parsed format string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(Vec<Piece>);

impl Template {
    /// Parses a format string. The error is a clause for the user.
    pub fn parse(mut rest: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        while let Some((text, after)) = rest.split_once('%') {
            let mut chars = after.chars();
            let token = match chars.next() {
                Some('t') => Piece::Topic,
                Some('p') => Piece::Partition,
                Some('o') => Piece::Offset,
                Some('T') => Piece::Timestamp,
                Some('k') => Piece::Key,
                Some('K') => Piece::KeyLength,
                Some('s') => Piece::Value,
                Some('S') => Piece::ValueLength,
                Some('R') => Piece::BinaryValueLength,
                Some('h') => Piece::Headers,
                Some('%') => Piece::Text(b"%".to_vec()),
                Some(other) => {
                    return Err(format!("%{} is unknown; {TOKENS}", other.escape_debug()));
                }
                None => return Err(format!("it ends in a lone %; {TOKENS}")),
            };
            pieces.extend([Piece::Text(unescape(text)), token]);
            rest = chars.as_str();
        }
        pieces.push(Piece::Text(unescape(rest)));
        Ok(Self(pieces))
    }

    /// Whether it prints values.
    pub fn has_value(&self) -> bool {
        self.0.contains(&Piece::Value)
    }

    /// Whether it prints a length by which a program cuts out the value, which must then stay as it
    /// is stored.
    pub fn frames_value(&self) -> bool {
        self.0.contains(&Piece::BinaryValueLength)
    }

    /// Appends the text of a record. What comes from the record is `escaped` for a terminal.
    pub(super) fn append(
        &self,
        out: &mut Vec<u8>,
        shown: &Shown,
        printer: &Printer,
        escaped: bool,
    ) {
        let record = shown.record;
        let put = |out: &mut Vec<u8>, bytes: &[u8]| match escaped {
            true => out.extend(printable(&String::from_utf8_lossy(bytes)).as_bytes()),
            false => out.extend_from_slice(bytes),
        };
        let [key, value] = shown.application.as_ref().map_or([None; 2], |it| it.json());
        let [key, value] = [key, value].map(|json| json.map(str::as_bytes));
        let length = |bytes: Option<&[u8]>| bytes.map_or(-1, |bytes| bytes.len() as i32);
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => out.extend_from_slice(text),
                Piece::Topic => put(out, printer.topic_name.as_bytes()),
                Piece::Partition => number(out, "", printer.partition_number),
                Piece::Offset => number(out, "", record.offset),
                Piece::Timestamp => number(out, "", record.timestamp),
                Piece::Key => put(out, key.or(record.key).unwrap_or_default()),
                Piece::KeyLength => number(out, "", length(record.key)),
                Piece::Value => put(out, value.or(record.value).unwrap_or_default()),
                Piece::ValueLength => number(out, "", length(record.value)),
                Piece::BinaryValueLength => put(out, &length(record.value).to_be_bytes()),
                Piece::Headers => {
                    for (index, (name, value)) in record.headers.enumerate() {
                        let comma: &[u8] = if index == 0 { b"" } else { b"," };
                        for part in [comma, name, b"=", value.unwrap_or(b"NULL")] {
                            put(out, part);
                        }
                    }
                }
            }
        }
    }
}

/// Replaces `\n`, `\r`, `\t`, hexadecimal `\x41` and octal `\101`. Any other escaped character stands
/// for itself.
fn unescape(mut rest: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((plain, after)) = rest.split_once('\\').filter(|(_, after)| !after.is_empty()) {
        bytes.extend(plain.as_bytes());
        let (digits, radix, most) =
            after.strip_prefix('x').map_or((after, 8, 3), |hex| (hex, 16, 2));
        let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u32::from_str_radix(&digits[..count], radix) {
            bytes.push(code as u8);
            rest = &digits[count..];
            continue;
        }
        let first;
        (first, rest) = after.split_at(after.ceil_char_boundary(1));
        bytes.extend(match first {
            "n" => b"\n",
            "r" => b"\r",
            "t" => b"\t",
            other => other.as_bytes(),
        });
    }
    bytes.extend(rest.as_bytes());
    bytes
}
