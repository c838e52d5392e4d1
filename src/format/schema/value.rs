//! A decoded record: a tree that borrows the record's bytes, and serialises as Kafka's own JSON.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde::{Serialize, Serializer};

use super::layout::Field;

/// The value of one field.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    /// A whole number of any width.
    Int(i64),
    Float(f64),
    Uuid([u8; 16]),
    Text(Cow<'a, str>),
    Bytes(&'a [u8]),
    Array(Vec<Value<'a>>),
    Struct(Struct<'a>),
}

/// Named fields, as in `layouts.txt`. The getters return `None` for a field that is null, is of
/// another type, or is not in this record type.
#[derive(Clone, Debug)]
pub struct Struct<'a> {
    pub(super) fields: &'static [Field],
    /// One per field: `None` where this version lacks the field, or its tag was left out.
    pub(super) values: Vec<Option<Value<'a>>>,
}

impl<'a> Struct<'a> {
    /// The field, if the record has it.
    pub fn get(&self, name: &str) -> Option<&Value<'a>> {
        self.values[self.place_of(name)?].as_ref()
    }

    pub(super) fn get_mut(&mut self, name: &str) -> Option<&mut Value<'a>> {
        let place = self.place_of(name)?;
        self.values[place].as_mut()
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    /// A whole number, or its default if the record leaves it out.
    pub fn int(&self, name: &str) -> Option<i64> {
        let place = self.place_of(name)?;
        match self.values[place] {
            Some(Value::Int(number)) => Some(number),
            Some(_) => None,
            None => Some(self.fields[place].default),
        }
    }

    /// A whole number that Kafka holds in 32 bits or fewer.
    pub fn int32(&self, name: &str) -> Option<i32> {
        self.int(name)?.try_into().ok()
    }

    /// A string.
    pub fn text(&self, name: &str) -> Option<&str> {
        match self.get(name)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    /// An id, spelled as in `partition.metadata` and by Kafka's tools.
    pub fn uuid(&self, name: &str) -> Option<String> {
        match self.get(name)? {
            Value::Uuid(id) => Some(BASE64_URL_SAFE_NO_PAD.encode(id)),
            _ => None,
        }
    }

    /// An array of ids, as bytes.
    pub fn uuids(&self, name: &str) -> Option<Vec<[u8; 16]>> {
        let id = |item: &Value| match item {
            Value::Uuid(id) => Some(*id),
            _ => None,
        };
        self.array(name)?.iter().map(id).collect()
    }

    /// Whether a boolean field is present and true.
    pub fn is_set(&self, name: &str) -> bool {
        matches!(self.get(name), Some(Value::Bool(true)))
    }

    /// A nested struct.
    pub fn nested(&self, name: &str) -> Option<&Struct<'a>> {
        self.get(name)?.as_struct()
    }

    /// An array.
    pub fn array(&self, name: &str) -> Option<&[Value<'a>]> {
        match self.get(name)? {
            Value::Array(items) => Some(items),
            _ => None,
        }
    }

    /// An array of numbers, such as broker ids.
    pub fn int32s(&self, name: &str) -> Option<Vec<i32>> {
        let number = |item: &Value| match item {
            Value::Int(number) => i32::try_from(*number).ok(),
            _ => None,
        };
        self.array(name)?.iter().map(number).collect()
    }

    /// The items of an array of structs; none if there is no such array.
    pub fn structs(&self, name: &str) -> impl Iterator<Item = &Struct<'a>> {
        self.array(name).unwrap_or_default().iter().filter_map(Value::as_struct)
    }
}

impl<'a> Value<'a> {
    fn as_struct(&self) -> Option<&Struct<'a>> {
        match self {
            Self::Struct(nested) => Some(nested),
            _ => None,
        }
    }
}

impl Serialize for Struct<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pairs = self.fields.iter().zip(&self.values);
        serializer
            .collect_map(pairs.filter_map(|(field, value)| Some((field.name, value.as_ref()?))))
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Int(number) => serializer.serialize_i64(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Uuid(id) => serializer.serialize_str(&BASE64_URL_SAFE_NO_PAD.encode(id)),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.serialize_str(&BASE64_STANDARD.encode(bytes)),
            Self::Array(items) => items.serialize(serializer),
            Self::Struct(nested) => nested.serialize(serializer),
        }
    }
}
