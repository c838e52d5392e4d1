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
        Some(bytes) if is_ascii(bytes) || str::from_utf8(bytes).is_ok() => quoted(out, bytes),
        Some(bytes) => {
            out.extend_from_slice(br#"{"base64":""#);
            out.extend_from_slice(BASE64_STANDARD.encode(bytes).as_bytes());
            out.extend_from_slice(br#""}"#);
        }
    }
}

/// The standard library's test goes byte by byte through the last 63, which is half of a usual value.
#[inline]
fn is_ascii(bytes: &[u8]) -> bool {
    const HIGH_BITS: u128 = u128::from_ne_bytes([0x80; 16]);
    let Some(last) = bytes.last_chunk() else { return bytes.is_ascii() };
    let blocks = bytes.as_chunks().0.iter().chain([last]);
    blocks.fold(0, |all, block| all | u128::from_ne_bytes(*block)) & HIGH_BITS == 0
}

/// Appends a string.
pub fn string(out: &mut Vec<u8>, text: &str) {
    quoted(out, text.as_bytes());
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
/// for this job branch on each, so both ways here go through a table instead.
#[inline]
fn quoted(out: &mut Vec<u8>, text: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt") {
        // SAFETY: the processor has both features that the function is compiled for.
        return unsafe { super::shuffle::quoted(out, text, escape) };
    }
    quoted_bytewise(out, text);
}

fn quoted_bytewise(out: &mut Vec<u8>, text: &[u8]) {
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    out.push(b'"');
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    for block in blocks {
        if block.iter().fold(false, |any, byte| any | is_special(*byte)) {
            escape(out, block);
        } else {
            out.extend_from_slice(block);
        }
    }
    escape(out, rest);
    out.push(b'"');
}

#[inline(always)]
fn escape(out: &mut Vec<u8>, block: &[u8]) {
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
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn serde_json_reads_back_any_string(
            text in prop_oneof!["[\\x00-\\x7fé鍵\u{a2}\u{dc}]{0,100}", "[a \"\\\\é\u{a2}\u{dc}]{0,300}"],
        ) {
            for write in [quoted, quoted_bytewise] {
                let mut out = Vec::new();
                write(&mut out, text.as_bytes());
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
