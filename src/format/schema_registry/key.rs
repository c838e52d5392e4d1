//! Matches a key that a person typed against keys as they are stored.
//!
//! `member-9` is stored as those bytes, as an Avro string, or as a field of a record, and under any
//! version of the key's schema. Each of these is the key. `member-90` is not.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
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

/// What a field of bytes stands for, given its base64: its text, or else a UUID.
fn in_base64(field: &str) -> Option<String> {
    let bytes = STANDARD.decode(field).ok().filter(|it| !it.is_empty())?;
    match (String::from_utf8(bytes.clone()), <[u8; 16]>::try_from(bytes)) {
        (Ok(text), _) if !text.contains(char::is_control) => Some(text),
        (_, Ok(id)) => {
            let hex = format!("{:032x}", u128::from_be_bytes(id));
            Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-"))
        }
        _ => None,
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

    /// `None` unless the text is what Kafka Connect's `StringConverter` makes of a struct.
    pub fn of_struct(text: &str) -> Option<Self> {
        let fields = text.strip_prefix("Struct{")?.strip_suffix('}')?.split(',');
        let values =
            fields.filter_map(|field| Some(field.rsplit_once('=')?.1.trim_end_matches('}')));
        Some(Self { whole: text.to_owned(), scalars: values.map(str::to_owned).collect() })
    }

    fn add_scalars(&mut self, json: Json) {
        match json {
            Json::String(text) => {
                // Protobuf's JSON does not mark bytes, but 16 of them always end like this.
                let could_be_uuid = text.len() == 24 && text.ends_with("==");
                self.scalars.extend(could_be_uuid.then(|| in_base64(&text)).flatten());
                self.scalars.push(text);
            }
            Json::Number(number) => self.scalars.push(number.to_string()),
            Json::Array(items) => items.into_iter().for_each(|item| self.add_scalars(item)),
            Json::Object(fields) => {
                self.scalars
                    .extend(fields.get("base64").and_then(Json::as_str).and_then(in_base64));
                fields.into_values().for_each(|it| self.add_scalars(it));
            }
            Json::Null | Json::Bool(_) => {}
        }
    }
}
