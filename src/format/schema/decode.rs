//! Reads bytes by a layout, in Kafka's protocol encoding.
//!
//! Numbers are big-endian. A string has an `i16` length, bytes and arrays an `i32`, and -1 is null.
//! In flexible versions (KIP-482) every length is instead an unsigned varint of the length plus
//! one, and every struct ends with a count of tagged fields, each `tag, size, bytes`.

use nom::Parser;
use nom::bytes::complete::take;
use nom::combinator::{fail, map_opt};
use nom::multi::length_data;
use nom::number::complete::{be_f64, be_i8, be_i16, be_i32, be_i64, be_u8, be_u16, be_u128};

use super::Undecoded;
use super::layout::{Field, Kind};
use super::value::{Struct, Value};
use crate::format::Parsed;

/// The most values in one record. One byte of input can produce a value of forty bytes, so the
/// input's length alone does not bound memory well enough.
const MAX_VALUES: usize = 1 << 20;

/// Reads a struct at the start of `bytes`, and returns what follows it too.
pub fn read<'a>(
    bytes: &'a [u8],
    fields: &'static [Field],
    version: i16,
    flexible: bool,
) -> Result<(&'a [u8], Struct<'a>), Undecoded> {
    let mut decoder = Decoder { version, flexible, values_left: MAX_VALUES, field: "header" };
    let parsed = decoder.fields(bytes, fields);
    parsed.map_err(|_| Undecoded::Malformed { field: decoder.field })
}

/// An unsigned varint of up to 32 bits.
pub fn unsigned_varint(input: &[u8]) -> Parsed<'_, u32> {
    let mut number = 0;
    for (place, byte) in input.iter().take(5).enumerate() {
        number |= u32::from(byte & 0x7f) << (7 * place);
        if byte & 0x80 == 0 {
            return Ok((&input[place + 1..], number));
        }
    }
    fail().parse(input)
}

struct Decoder {
    version: i16,
    flexible: bool,
    values_left: usize,
    /// The field being read, to name it if that fails.
    field: &'static str,
}

impl Decoder {
    fn fields<'a>(
        &mut self,
        mut input: &'a [u8],
        fields: &'static [Field],
    ) -> Parsed<'a, Struct<'a>> {
        let mut values = vec![None; fields.len()];
        for (field, slot) in fields.iter().zip(&mut values) {
            if field.tag.is_none() && field.versions.contains(&self.version) {
                let (rest, value) = self.field(input, field)?;
                (input, *slot) = (rest, Some(value));
            }
        }
        if self.flexible {
            (input, ()) = self.tagged_fields(input, fields, &mut values)?;
        }
        Ok((input, Struct { fields, values }))
    }

    /// Tags that the table lacks come from a newer release, and are skipped.
    fn tagged_fields<'a>(
        &mut self,
        input: &'a [u8],
        fields: &'static [Field],
        values: &mut [Option<Value<'a>>],
    ) -> Parsed<'a, ()> {
        self.field = "tagged fields";
        let (mut input, count) = unsigned_varint(input)?;
        for _ in 0..count {
            let (rest, (tag, bytes)) =
                (unsigned_varint, length_data(unsigned_varint)).parse(input)?;
            let known =
                |field: &Field| field.tag == Some(tag) && field.versions.contains(&self.version);
            if let Some(place) = fields.iter().position(known) {
                values[place] = Some(self.field(bytes, &fields[place])?.1);
            }
            input = rest;
        }
        Ok((input, ()))
    }

    fn field<'a>(&mut self, mut input: &'a [u8], field: &'static Field) -> Parsed<'a, Value<'a>> {
        self.field = field.name;
        if field.nullable && matches!(field.kind, Kind::Struct(_)) {
            // One byte marks presence: 1 if present, and -1 if null. In a tagged field, null is 0.
            let (rest, marker) = be_i8(input)?;
            if marker < i8::from(field.tag.is_some()) {
                return Ok((rest, Value::Null));
            }
            input = rest;
        }
        match self.value(input, &field.kind)? {
            (_, Value::Null) if !field.nullable => fail().parse(input),
            parsed => Ok(parsed),
        }
    }

    fn value<'a>(&mut self, input: &'a [u8], kind: &'static Kind) -> Parsed<'a, Value<'a>> {
        let Some(values_left) = self.values_left.checked_sub(1) else { return fail().parse(input) };
        self.values_left = values_left;
        match kind {
            Kind::Bool => be_u8.map(|byte| Value::Bool(byte != 0)).parse(input),
            Kind::I8 => be_i8.map(|number| Value::Int(number.into())).parse(input),
            Kind::I16 => be_i16.map(|number| Value::Int(number.into())).parse(input),
            Kind::U16 => be_u16.map(|number| Value::Int(number.into())).parse(input),
            Kind::I32 => be_i32.map(|number| Value::Int(number.into())).parse(input),
            Kind::I64 => be_i64.map(Value::Int).parse(input),
            Kind::F64 => be_f64.map(Value::Float).parse(input),
            Kind::Uuid => be_u128.map(|id| Value::Uuid(id.to_be_bytes())).parse(input),
            Kind::Struct(fields) => {
                self.fields(input, fields).map(|(rest, nested)| (rest, Value::Struct(nested)))
            }
            Kind::String | Kind::Bytes | Kind::Array(_) => self.sequence(input, kind),
        }
    }

    /// Reads a length, and then that many bytes.
    fn sequence<'a>(&mut self, input: &'a [u8], kind: &'static Kind) -> Parsed<'a, Value<'a>> {
        let (mut input, length) = match kind {
            _ if self.flexible => {
                unsigned_varint.map(|length| i64::from(length) - 1).parse(input)?
            }
            Kind::String => be_i16.map(i64::from).parse(input)?,
            _ => be_i32.map(i64::from).parse(input)?,
        };
        let Ok(length) = usize::try_from(length) else { return Ok((input, Value::Null)) };
        match kind {
            Kind::Array(item) => {
                let mut items = Vec::new();
                for _ in 0..length {
                    let (rest, value) = self.value(input, item)?;
                    items.push(value);
                    input = rest;
                }
                Ok((input, Value::Array(items)))
            }
            Kind::String => {
                take(length).map(|bytes| Value::Text(String::from_utf8_lossy(bytes))).parse(input)
            }
            _ => take(length).map(Value::Bytes).parse(input),
        }
    }
}

/// An unsigned varint that holds an `i16`, as in the frame of a metadata record.
pub fn short_varint(input: &[u8]) -> Parsed<'_, i16> {
    map_opt(unsigned_varint, |number| number.try_into().ok()).parse(input)
}
