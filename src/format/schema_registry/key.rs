//! Matches a key that a person typed against keys as they are stored.
//!
//! `member-9` is stored as those bytes, as an Avro string, or as a field of a record, and under any
//! version of the key's schema. Each of these is the key. `member-90` is not.

use serde_json::Value as Json;

use super::{Field, Payload, SchemaRegistry};

/// A key that the user is looking for.
#[derive(Clone, Debug)]
pub struct SoughtKey {
    /// What a stored key, or one [part](KeyParts) of it, must be.
    pub bytes: Vec<u8>,
    /// For a key that is JSON or has a schema: the [whole](KeyParts::whole) of its content.
    pub whole: Option<String>,
}

impl SoughtKey {
    /// A key given as text or as the bytes on disk.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { whole: KeyParts::of_json(&bytes).map(|parts| parts.whole), bytes }
    }

    /// If the bytes name a schema, also looks for their content under other versions of it.
    pub fn with_content(self, registry: &SchemaRegistry) -> Self {
        let decoded = registry.decode_bytes("", &self.bytes, None, Field::Key);
        let parts = decoded.filter(|it| it.schema_id.is_some()).as_ref().and_then(KeyParts::of);
        Self { whole: parts.map(|parts| parts.whole).or(self.whole), ..self }
    }

    /// Whether a key with this content is the one sought.
    pub fn is_in(&self, parts: &KeyParts) -> bool {
        self.whole.as_ref() == Some(&parts.whole)
            || parts.scalars.iter().any(|scalar| scalar.as_bytes() == self.bytes)
    }
}

/// The content of a stored key.
#[derive(Clone, Debug)]
pub struct KeyParts {
    /// Its JSON with the fields in order of name.
    pub whole: String,
    /// Each string and number in it, as text.
    pub scalars: Vec<String>,
}

impl KeyParts {
    /// `None` if the key could not be decoded.
    pub fn of(key: &Payload) -> Option<Self> {
        Self::of_json(key.json.as_ref().ok()?.as_bytes())
    }

    /// `None` if the bytes are not JSON.
    pub fn of_json(json: &[u8]) -> Option<Self> {
        let mut json: Json = serde_json::from_slice(json).ok()?;
        json.sort_all_objects();
        let mut parts = Self { whole: json.to_string(), scalars: Vec::new() };
        parts.add_scalars(json);
        Some(parts)
    }

    fn add_scalars(&mut self, json: Json) {
        match json {
            Json::String(text) => self.scalars.push(text),
            Json::Number(number) => self.scalars.push(number.to_string()),
            Json::Array(items) => items.into_iter().for_each(|item| self.add_scalars(item)),
            Json::Object(fields) => fields.into_values().for_each(|it| self.add_scalars(it)),
            Json::Null | Json::Bool(_) => {}
        }
    }
}
