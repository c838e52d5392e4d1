//! Text as the JVM and Jackson spell it, where that differs from Rust and `serde_json`.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter};

/// `new String(bytes, UTF_8)`. Java replaces an encoded surrogate once, where Rust would replace
/// each of its bytes.
pub fn string(mut bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        bytes = &bytes[chunk.valid().len()..];
        let malformed = match bytes {
            [] => break,
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => 3,
            [0xed, 0xa0..=0xbf, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[malformed..];
    }
    Cow::Owned(text)
}

/// `OptionalLong.toString()`.
pub fn optional_long(number: Option<i64>) -> String {
    number.map_or_else(|| "OptionalLong.empty".to_owned(), |n| format!("OptionalLong[{n}]"))
}

/// `JsonNode.toString()`.
pub fn json(value: &impl Serialize) -> String {
    let mut out = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut out, Jackson);
    value.serialize(&mut serializer).expect("a decoded record has only string keys");
    String::from_utf8_lossy(&out).into_owned()
}

struct Jackson;

impl Formatter for Jackson {
    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
            return write!(out, "{number:?}");
        }
        let scientific = format!("{number:E}");
        let point = if scientific.contains('.') { "E" } else { ".0E" };
        out.write_all(scientific.replace('E', point).as_bytes())
    }

    fn write_char_escape<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        match escape {
            CharEscape::AsciiControl(byte) => write!(out, "\\u{byte:04X}"),
            other => CompactFormatter.write_char_escape(out, other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_as_java_does() {
        assert_eq!(json(&[1024.0, 1e7, 10_485_760.0, 0.0005]), "[1024.0,1.0E7,1.048576E7,5.0E-4]");
        assert_eq!(json(&"\x1b\n"), r#""\u001B\n""#);
        assert_eq!(string(b"a\xed\xa0\x80b\xff\xfe"), "a\u{fffd}b\u{fffd}\u{fffd}");
    }
}
