//! JSON written straight into a byte buffer. A dump spends most of its time here.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// Appends `label`, which includes any punctuation, and a number.
#[inline]
pub fn number(out: &mut Vec<u8>, label: &str, number: impl itoa::Integer) {
    out.extend_from_slice(label.as_bytes());
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends a key or value: `null`, a string if it is UTF-8, or else `{"base64":"..."}`.
#[inline]
pub fn payload(out: &mut Vec<u8>, bytes: Option<&[u8]>) {
    match bytes {
        None => out.extend_from_slice(b"null"),
        Some(bytes) if bytes.is_ascii() || str::from_utf8(bytes).is_ok() => quoted(out, bytes),
        Some(bytes) => {
            out.extend_from_slice(br#"{"base64":""#);
            out.extend_from_slice(BASE64_STANDARD.encode(bytes).as_bytes());
            out.extend_from_slice(br#""}"#);
        }
    }
}

/// Appends a string.
pub fn string(out: &mut Vec<u8>, text: &str) {
    quoted(out, text.as_bytes());
}

/// Copies eight bytes at a time, then takes back what follows the first that needs an escape.
/// Payloads are often JSON themselves, with runs too short to be worth a call to `memcpy`.
fn quoted(out: &mut Vec<u8>, mut text: &[u8]) {
    out.push(b'"');
    while let Some((word, rest)) = text.split_first_chunk::<8>() {
        out.extend_from_slice(word);
        let special = special_bytes(u64::from_le_bytes(*word));
        if special == 0 {
            text = rest;
            continue;
        }
        let plain = special.trailing_zeros() as usize / 8;
        out.truncate(out.len() - 8 + plain);
        escape(out, word[plain]);
        text = &text[plain + 1..];
    }
    for &byte in text {
        if byte < b' ' || byte == b'"' || byte == b'\\' {
            escape(out, byte);
        } else {
            out.push(byte);
        }
    }
    out.push(b'"');
}

/// The lowest bit set is in the first byte that is a control character, `"` or `\`.
#[inline]
fn special_bytes(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (below(word, b' ') | equal(b'"') | equal(b'\\')) & (ONES << 7)
}

#[inline]
fn escape(out: &mut Vec<u8>, byte: u8) {
    match byte {
        b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
        b'\n' => out.extend_from_slice(br"\n"),
        b'\r' => out.extend_from_slice(br"\r"),
        b'\t' => out.extend_from_slice(br"\t"),
        _ => {
            let [high, low] = hex(byte);
            out.extend_from_slice(&[b'\\', b'u', b'0', b'0', high, low]);
        }
    }
}

/// A byte's two hexadecimal digits.
#[inline]
pub fn hex(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn serde_json_reads_back_any_string(text in "[\\x00-\\x7f\"\\\\é鍵\u{a2}\u{dc}]{0,40}") {
            let mut out = Vec::new();
            payload(&mut out, Some(text.as_bytes()));
            prop_assert_eq!(serde_json::from_slice::<String>(&out).unwrap(), text);
        }
    }
}
