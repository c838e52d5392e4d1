//! The JSON forms of scalars that Avro and Protobuf share, and payloads that are JSON already.

use apache_avro::BigDecimal;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value as Json, json};

use super::DecodeError;

/// Printing a decimal takes time in the square of its length.
const MAX_DECIMAL_DIGITS: u64 = 1000;

/// Bytes in the form that `dump` gives a key or value: a string if they are UTF-8.
pub fn bytes(bytes: &[u8]) -> Json {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => json!({ "base64": BASE64_STANDARD.encode(bytes) }),
    }
}

/// JSON has no numbers for `NaN` and the infinities, so they are strings as in Protobuf's mapping.
pub fn double(number: f64) -> Json {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if number.is_nan() => "NaN".into(),
        _ => number.into(),
    }
}

/// Goes through the shortest digits, so that 0.1 does not become 0.10000000149.
pub fn float(number: f32) -> Json {
    double(number.to_string().parse().unwrap_or(f64::NAN))
}

/// A string, since most JSON parsers would round a number.
pub fn decimal(number: &BigDecimal) -> Result<Json, DecodeError> {
    let (unscaled, scale) = number.as_bigint_and_scale();
    if (unscaled.bits() * 3 / 10).max(scale.unsigned_abs()) > MAX_DECIMAL_DIGITS {
        let why = format_args!("a decimal has more than {MAX_DECIMAL_DIGITS} digits");
        return Err(DecodeError::malformed(why));
    }
    Ok(number.to_plain_string().into())
}

/// A JSON document without its white space and needless escapes. Numbers keep their digits, which
/// they would not in a `serde_json::Value`.
pub fn one_line(document: &[u8]) -> Result<String, DecodeError> {
    let mut rest = str::from_utf8(document).map_err(DecodeError::malformed)?;
    serde_json::from_str::<IgnoredAny>(rest).map_err(DecodeError::malformed)?;
    let mut line = String::with_capacity(rest.len());
    loop {
        let (between, from_quote) = rest.split_at(rest.find('"').unwrap_or(rest.len()));
        line.extend(between.split_ascii_whitespace());
        let mut strings = Deserializer::from_str(from_quote).into_iter::<String>();
        let Some(text) = strings.next() else { return Ok(line) };
        line += &Json::String(text.map_err(DecodeError::malformed)?).to_string();
        rest = &from_quote[strings.byte_offset()..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_keeps_its_numbers_and_the_spaces_in_its_strings() {
        let document =
            b"{\n \"a b\": [1.10, 123456789012345678901234567890],\r\n \"Zo\\u00eb\": \"\\\" \"}";
        let line = r#"{"a b":[1.10,123456789012345678901234567890],"Zoë":"\" "}"#;
        assert_eq!(one_line(document).unwrap(), line);
        assert!(one_line(b"{} {}").is_err());
    }
}
