//! Keys and values that Confluent's Schema Registry serializers wrote, decoded to JSON.
//!
//! A [`SchemaRegistry`] is filled from the records of the `_schemas` topic or from the user's files.
//! A schema is compiled when the first record needs it, so a bad schema affects only its own records.

mod avro;
mod catalog;
mod json;
mod key;
mod protobuf;
mod wire;

use serde::Serialize;

use self::catalog::Catalog;
pub use self::catalog::Registration;
pub use self::key::{KeyParts, SoughtKey};
pub use self::protobuf::ProtoImports;
use self::wire::Frame;
use self::wire::may_have_schema_id;
pub use self::wire::{Field, SchemaId, schema_id};
use super::record::Record;

/// The largest schema that is compiled.
pub const MAX_SCHEMA_BYTES: usize = 4 << 20;
/// The largest key or value that is decoded.
const MAX_PAYLOAD_BYTES: usize = 8 << 20;

/// The serialization formats of Schema Registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SchemaFormat {
    Avro,
    Protobuf,
    Json,
}

/// Why a key or value stays bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("schema {0} is unknown")]
    UnknownSchema(SchemaId),
    #[error("several different schemas have the id {0}")]
    AmbiguousSchema(SchemaId),
    #[error("the schema cannot be used: {0}")]
    BadSchema(String),
    #[error("the bytes do not fit the schema: {0}")]
    Malformed(String),
    #[error("it exceeds the decoding limit of {} MiB", MAX_PAYLOAD_BYTES >> 20)]
    TooLarge,
}

impl DecodeError {
    fn bad_schema(cause: impl ToString) -> Self {
        Self::BadSchema(brief(cause))
    }

    fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(brief(cause))
    }
}

/// The crates' messages can quote a whole schema, and a reason is repeated for every record.
fn brief(cause: impl ToString) -> String {
    let mut text = cause.to_string();
    text.truncate(text.floor_char_boundary(200));
    text
}

/// One key or value that names a schema, or that a schema without an id was tried on.
#[derive(Clone, Debug)]
pub struct Payload {
    /// `None` if the schema is unknown.
    pub format: Option<SchemaFormat>,
    pub schema_id: Option<u32>,
    /// Its content as one line of JSON.
    pub json: Result<String, DecodeError>,
}

/// A compiled schema.
pub enum Schema {
    Avro(avro::AvroSchema),
    Protobuf(protobuf::ProtobufSchema),
    /// JSON describes itself, so the payload is not validated against its schema.
    Json,
}

impl Schema {
    /// Compiles `.avsc` files, which may use one another's named types. On failure, returns the
    /// index of a file that does not compile.
    pub fn from_avro_files(texts: &[&str]) -> Result<Vec<Self>, (usize, DecodeError)> {
        Ok(avro::AvroSchema::compile_together(texts)?.into_iter().map(Self::Avro).collect())
    }

    /// Compiles a `.proto` file.
    pub fn from_proto_file(text: &str, imports: ProtoImports) -> Result<Self, DecodeError> {
        protobuf::ProtobufSchema::compile(text, imports).map(Self::Protobuf)
    }

    /// Reads the output of `protoc --descriptor_set_out`.
    pub fn from_descriptor_set(bytes: &[u8]) -> Result<Self, DecodeError> {
        protobuf::ProtobufSchema::from_descriptor_set(bytes).map(Self::Protobuf)
    }

    fn format(&self) -> SchemaFormat {
        match self {
            Self::Avro(_) => SchemaFormat::Avro,
            Self::Protobuf(_) => SchemaFormat::Protobuf,
            Self::Json => SchemaFormat::Json,
        }
    }

    /// Almost any bytes are a Protobuf message of unknown fields. `is_guess` refuses those.
    fn decode(&self, frame: Frame<'_>, is_guess: bool) -> Result<String, DecodeError> {
        if frame.body.len() > MAX_PAYLOAD_BYTES {
            return Err(DecodeError::TooLarge);
        }
        match self {
            Self::Avro(schema) => Ok(schema.decode(frame.body)?.to_string()),
            Self::Protobuf(schema) => Ok(schema.decode(frame, is_guess)?.to_string()),
            Self::Json => json::one_line(frame.body),
        }
    }
}

/// All the schemas that are known.
#[derive(Default)]
pub struct SchemaRegistry {
    catalog: Catalog,
    /// Schemas from the user's files, which have no id.
    unnumbered: Vec<Schema>,
}

impl SchemaRegistry {
    /// Adds a schema that has an id. Returns false if the registry is full.
    pub fn register(&mut self, registration: Registration) -> bool {
        self.catalog.add(registration)
    }

    /// Lets the ids registered so far win over later registrations of the same ids.
    pub fn pin_ids(&mut self) {
        self.catalog.pin_ids();
    }

    /// Adds a schema to try on every key and value whose own schema is unknown.
    pub fn add_unnumbered(&mut self, schema: Schema) {
        self.unnumbered.push(schema);
    }

    /// Whether no schema is known.
    pub fn is_empty(&self) -> bool {
        self.catalog.len() == 0 && self.unnumbered.is_empty()
    }

    /// A quick test that is true for every record of which [`Self::decode`] makes something.
    #[inline]
    pub fn may_decode(&self, record: &Record<'_>) -> bool {
        !self.unnumbered.is_empty() || (self.catalog.len() > 0 && may_have_schema_id(record))
    }

    /// Decodes the key or the value of a record of `topic`. `None` if it is null or names no schema.
    pub fn decode(&self, topic: &str, record: &Record<'_>, field: Field) -> Option<Payload> {
        self.decode_bytes(topic, field.of(record)?, field.header(record), field)
    }

    fn decode_bytes(
        &self,
        topic: &str,
        bytes: &[u8],
        header: Option<&[u8]>,
        field: Field,
    ) -> Option<Payload> {
        let unframed = || self.try_unnumbered(Frame::bare(bytes), true);
        let Some((id, frame)) = Frame::parse(bytes, header) else {
            // The user's schema is most likely the values', so a key that it does not fit is plain.
            return unframed().filter(|payload| payload.json.is_ok() || field == Field::Value);
        };
        let by_id = match self.catalog.find(id, topic, field) {
            Ok(registered) => {
                let json = self.catalog.compiled(registered).and_then(|it| it.decode(frame, false));
                Payload { format: registered.format(), schema_id: Some(registered.id()), json }
            }
            Err(error) => Payload { format: None, schema_id: id.number(), json: Err(error) },
        };
        let fits = |payload: &Payload| payload.json.is_ok();
        if fits(&by_id) {
            return Some(by_id);
        }
        let framed = self.try_unnumbered(frame, field == Field::Key);
        Some(match framed.map(|payload| Payload { schema_id: by_id.schema_id, ..payload }) {
            Some(payload) if fits(&payload) => payload,
            misfit => unframed().filter(fits).or(misfit).unwrap_or(by_id),
        })
    }

    /// The result of the first schema that fits, or else the failure of the first.
    fn try_unnumbered(&self, frame: Frame<'_>, is_guess: bool) -> Option<Payload> {
        let mut attempts = self.unnumbered.iter().map(|schema| Payload {
            format: Some(schema.format()),
            schema_id: None,
            json: schema.decode(frame, is_guess),
        });
        let first = attempts.next()?;
        if first.json.is_ok() {
            return Some(first);
        }
        Some(attempts.find(|payload| payload.json.is_ok()).unwrap_or(first))
    }
}
