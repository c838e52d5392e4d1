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
#[inline(always)]
pub fn payload(out: &mut Vec<u8>, bytes: Option<&[u8]>) {
    let Some(bytes) = bytes else { return out.extend_from_slice(b"null") };
    let start = out.len();
    out.push(b'"');
    match escape_printable::<true>(out, bytes) {
        [] => out.push(b'"'),
        rest => end_payload(out, start, bytes, rest),
    }
}

/// Ends the payload `bytes` that begins at `start` in `out`, and is ASCII up to its `rest`.
fn end_payload(out: &mut Vec<u8>, start: usize, bytes: &[u8], rest: &[u8]) {
    if str::from_utf8(rest).is_ok() {
        return end_string(out, rest);
    }
    out.truncate(start);
    out.extend_from_slice(br#"{"base64":""#);
    out.extend_from_slice(BASE64_STANDARD.encode(bytes).as_bytes());
    out.extend_from_slice(br#""}"#);
}

/// Appends a string.
pub fn string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    end_string(out, text.as_bytes());
}

/// Text is escaped in blocks whose longest form, six bytes for each, still has a one-byte length.
const BLOCK: usize = 32;

/// What each byte becomes in a JSON string, with the length of that in the last place.
static FORMS: [[u8; 8]; 256] = {
    let mut forms = [[0; 8]; 256];
    let mut index = 0;
    while index < forms.len() {
        let byte = index as u8;
        let [high, low] = hex(byte);
        forms[index] = match byte {
            b'"' | b'\\' => [b'\\', byte, 0, 0, 0, 0, 0, 2],
            b'\n' => *b"\\n\0\0\0\0\0\x02",
            b'\r' => *b"\\r\0\0\0\0\0\x02",
            b'\t' => *b"\\t\0\0\0\0\0\x02",
            ..b' ' => [b'\\', b'u', b'0', b'0', high, low, 0, 6],
            _ => [byte, 0, 0, 0, 0, 0, 0, 1],
        };
        index += 1;
    }
    forms
};

/// Payloads are often JSON themselves, with quotes too frequent for a branch to predict. The crates
/// for this job branch on each, which none of the ways here does.
fn end_string(out: &mut Vec<u8>, mut text: &[u8]) {
    while !text.is_empty() {
        let rest = escape_printable::<false>(out, text);
        let block;
        (block, text) = rest.split_at(rest.len().min(BLOCK));
        escape(out, block);
    }
    out.push(b'"');
}

/// Appends a part of `text` that has no control characters, and under `ASCII` nothing but ASCII, by
/// the fastest way that the processor has. Returns what is left.
#[inline(always)]
fn escape_printable<'a, const ASCII: bool>(out: &mut Vec<u8>, text: &'a [u8]) -> &'a [u8] {
    #[cfg(target_arch = "x86_64")]
    if super::escape_sse::is_supported() {
        // SAFETY: the processor has the features that the function is compiled for.
        return unsafe { super::escape_sse::escape_printable::<ASCII>(out, text) };
    }
    copy_plain::<ASCII>(out, text)
}

/// The same for any processor, which also stops at a block with a quote or a backslash.
fn copy_plain<'a, const ASCII: bool>(out: &mut Vec<u8>, text: &'a [u8]) -> &'a [u8] {
    let is_special =
        |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\') | (ASCII & (byte > 0x7f));
    let is_plain =
        |block: &&[u8; BLOCK]| !block.iter().fold(false, |any, byte| any | is_special(*byte));
    let blocks = text.as_chunks().0.iter().take_while(is_plain).count();
    let (plain, rest) = text.split_at(blocks * BLOCK);
    out.extend_from_slice(plain);
    rest
}

#[inline(always)]
fn escape(out: &mut Vec<u8>, block: &[u8]) {
    if block.is_empty() {
        return;
    }
    let (mut escaped, mut length) = ([0; 256 + 8], 0u8);
    for byte in block {
        let form = &FORMS[usize::from(*byte)];
        escaped[usize::from(length)..][..8].copy_from_slice(form);
        length += form[7];
    }
    out.extend_from_slice(&escaped[..length.into()]);
}

/// A byte's two hexadecimal digits.
#[inline]
pub const fn hex(byte: u8) -> [u8; 2] {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    [DIGITS[byte as usize >> 4], DIGITS[byte as usize & 15]]
}

#[cfg(test)]
mod tests {
    use std::iter::repeat;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Way = for<'a> fn(&mut Vec<u8>, &'a [u8]) -> &'a [u8];

    /// Every form of `escape_printable` that this processor can run.
    fn ways<const ASCII: bool>() -> Vec<Way> {
        let mut ways: Vec<Way> = vec![escape_printable::<ASCII>];
        #[cfg(target_arch = "x86_64")]
        if crate::commands::dump::lines::escape_sse::is_supported() {
            // SAFETY: the processor has the features that the function is compiled for.
            ways.push(|out, text| unsafe {
                crate::commands::dump::lines::escape_sse::escape_printable::<ASCII>(out, text)
            });
        }
        ways.push(copy_plain::<ASCII>);
        ways
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn serde_json_reads_back_any_string(
            text in prop_oneof![
                "[\\x00-\\x7fé鍵\u{a2}\u{dc}]{0,100}",
                "[a \"\\\\é\u{a2}\u{dc}]{0,300}",
                "[a\"\\\\]{0,70}[\\n鍵]?[a\"\\\\]{0,20}",
                "[a-z]{0,100}é{0,40}",
            ],
        ) {
            let (mut as_payload, mut as_string) = (Vec::new(), Vec::new());
            payload(&mut as_payload, Some(text.as_bytes()));
            string(&mut as_string, &text);
            for out in [as_payload, as_string] {
                prop_assert_eq!(&serde_json::from_slice::<String>(&out).unwrap(), &text);
            }
            let ways = [true, false].into_iter().zip([ways::<true>(), ways::<false>()]);
            for (ascii, way) in ways.flat_map(|(ascii, ways)| repeat(ascii).zip(ways)) {
                let mut out = b"\"".to_vec();
                let rest = way(&mut out, text.as_bytes());
                let stops = |byte: &u8| *byte < b' ' || (ascii && !byte.is_ascii());
                prop_assert!(!out.iter().any(stops));
                end_string(&mut out, rest);
                prop_assert_eq!(&serde_json::from_slice::<String>(&out).unwrap(), &text);
            }
        }

        #[test]
        fn one_stray_byte_anywhere_makes_a_payload_binary(length in 1..80usize, place: usize) {
            let (mut bytes, mut out) = (vec![b'a'; length], Vec::new());
            bytes[place % length] = 0x80;
            payload(&mut out, Some(&bytes));
            let json: serde_json::Value = serde_json::from_slice(&out).unwrap();
            prop_assert_eq!(BASE64_STANDARD.decode(json["base64"].as_str().unwrap()).unwrap(), bytes);
        }
    }
}
