//! Protobuf messages as JSON, with the field names of the `.proto` file and with default values.

use apache_avro::{BigDecimal, Decimal};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::{FileDescriptorProto, FileDescriptorSet};
use prost_reflect::{
    DescriptorPool, DynamicMessage, FileDescriptor, Kind, MapKey, MessageDescriptor,
    ReflectMessage, SerializeOptions, Value,
};
use protox::file::{File, FileResolver, GoogleFileResolver};
use serde_json::{Map, Value as Json};

use super::wire::Frame;
use super::{DecodeError, json};

/// The name under which the schema itself is compiled.
const ROOT_FILE: &str = "(schema).proto";
/// The files that a registry supplies without a reference, beside Google's well-known types.
const BUILT_IN: &str = include_str!("built_in.txt");
/// Decoding takes far more memory than the bytes do: an empty message in a list is two bytes.
const MAX_MESSAGE_BYTES: usize = 2 << 20;
/// The most fields and list items in one decoded message, its default values included.
const MAX_VALUES: usize = 1 << 20;

/// Gives the text of an imported file by its name.
pub type ProtoImports = Box<dyn Fn(&str) -> Option<String>>;

/// The files that a record's message type may be in. A registry's schema is always one file.
pub struct ProtobufSchema(Vec<FileDescriptor>);

struct Resolver {
    root: String,
    imports: ProtoImports,
}

impl FileResolver for Resolver {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        let given = if name == ROOT_FILE { Some(self.root.clone()) } else { (self.imports)(name) };
        let Some(text) = given.or_else(|| built_in(name)) else {
            return GoogleFileResolver::new().open_file(name);
        };
        // The Python, Go and .NET clients register a descriptor in base64, not source text.
        let descriptor = BASE64_STANDARD.decode(text.trim()).ok();
        let mut file = match descriptor.and_then(|it| FileDescriptorProto::decode(&it[..]).ok()) {
            Some(file) => FileDescriptorProto { name: Some(name.to_owned()), ..file },
            None => File::from_source(name, &text)?.file_descriptor_proto().clone(),
        };
        remove_custom_options(&mut file);
        Ok(File::from_file_descriptor_proto(file))
    }
}

/// Custom options do not affect decoding, and the crate would interpret them to any depth of nesting.
fn remove_custom_options(file: &mut FileDescriptorProto) {
    macro_rules! keep_standard_options {
        ($($declarations:expr),+) => {$(
            for options in $declarations.iter_mut().flat_map(|it| &mut it.options) {
                options.uninterpreted_option.retain(|option| {
                    matches!(&option.name[..], [name] if !name.is_extension)
                        && option.aggregate_value.is_none()
                });
            }
        )+};
    }
    (file.options, file.service, file.source_code_info) = Default::default();
    keep_standard_options!(file.extension);
    let mut scopes = vec![(&mut file.message_type, &mut file.enum_type)];
    while let Some((messages, enums)) = scopes.pop() {
        keep_standard_options!(messages, enums);
        for symbols in enums {
            keep_standard_options!(symbols.value);
        }
        for it in messages {
            keep_standard_options!(it.field, it.extension, it.oneof_decl, it.extension_range);
            scopes.push((&mut it.nested_type, &mut it.enum_type));
        }
    }
}

fn built_in(name: &str) -> Option<String> {
    let mut files = BUILT_IN.split("\n== ").filter_map(|file| file.split_once('\n'));
    let (_, body) = files.find(|(heading, _)| *heading == name)?;
    Some(format!("syntax = \"proto3\";\n{body}"))
}

impl ProtobufSchema {
    /// Compiles one file and what it imports.
    pub fn compile(text: &str, imports: ProtoImports) -> Result<Self, DecodeError> {
        let resolver = Resolver { root: text.to_owned(), imports };
        let mut compiler = protox::Compiler::with_file_resolver(resolver);
        // Only the error's debug form has the line number.
        let located = |cause| format!("{cause:?}").replace(ROOT_FILE, "schema");
        compiler.open_file(ROOT_FILE).map_err(|cause| DecodeError::bad_schema(located(cause)))?;
        Ok(Self(compiler.descriptor_pool().get_file_by_name(ROOT_FILE).into_iter().collect()))
    }

    /// Reads a `FileDescriptorSet`. A file comes after its imports there, so the last is tried first.
    pub fn from_descriptor_set(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut pool = DescriptorPool::global();
        let mut set = FileDescriptorSet::decode(bytes).map_err(DecodeError::bad_schema)?;
        set.file.iter_mut().for_each(remove_custom_options);
        pool.add_file_descriptor_set(set).map_err(DecodeError::bad_schema)?;
        let is_own = |file: &FileDescriptor| {
            !file.name().starts_with("google/") && !file.name().starts_with("confluent/")
        };
        let mut files: Vec<_> = pool.files().filter(is_own).collect();
        files.reverse();
        if files.is_empty() {
            return Err(DecodeError::bad_schema("it describes no file"));
        }
        Ok(Self(files))
    }

    /// Decodes the message that the frame's indexes name. Without indexes, each top-level message
    /// type is tried. A type that knows every field is preferred, and required if `is_guess`.
    pub fn decode(&self, frame: Frame<'_>, is_guess: bool) -> Result<Json, DecodeError> {
        let (path, bytes) = frame
            .split_indexes()
            .ok_or_else(|| DecodeError::malformed("the message indexes are invalid"))?;
        if bytes.len() > MAX_MESSAGE_BYTES {
            let limit = MAX_MESSAGE_BYTES >> 20;
            return Err(DecodeError::malformed(format_args!("the message exceeds {limit} MiB")));
        }
        let types = self.0.iter().flat_map(|file| match &path {
            Some(path) => message_at(file, path).into_iter().collect(),
            None => file.messages().collect::<Vec<_>>(),
        });
        let mut first = None;
        for message_type in types {
            match DynamicMessage::decode(message_type, bytes).map_err(DecodeError::malformed) {
                Ok(message) if message.unknown_fields().next().is_none() => {
                    first = Some(Ok(message));
                    break;
                }
                Ok(_) if is_guess => {
                    first.get_or_insert(Err(DecodeError::malformed("a field is unknown")));
                }
                other => drop(first.get_or_insert(other)),
            }
        }
        let no_type = || Err(DecodeError::malformed("the message indexes name no message type"));
        Converter { values_left: MAX_VALUES }.message(&first.unwrap_or_else(no_type)?)
    }
}

/// The Java serializer counts the messages that the source declares, so not the entries of maps.
fn message_at(file: &FileDescriptor, path: &[usize]) -> Option<MessageDescriptor> {
    let (first, nested) = path.split_first()?;
    nested.iter().try_fold(file.messages().nth(*first)?, |parent, index| {
        let declared = parent.child_messages().filter(|it| !it.is_map_entry()).nth(*index);
        // The Python serializer counts them all.
        declared.or_else(|| parent.child_messages().nth(*index))
    })
}

/// The crate's own JSON has maps in a random order, drops unknown fields in silence, and fails on an
/// `Any` of an unknown type. It is used for the well-known types alone.
struct Converter {
    values_left: usize,
}

impl Converter {
    fn message(&mut self, message: &DynamicMessage) -> Result<Json, DecodeError> {
        let descriptor = message.descriptor();
        if descriptor.full_name() == "confluent.type.Decimal"
            && let Some(number) = decimal(message)
        {
            return json::decimal(&number);
        }
        if descriptor.package_name() == "google.protobuf"
            && let Some(json) = well_known(message)
        {
            return Ok(json);
        }
        let mut fields = Map::new();
        for field in descriptor.fields() {
            if message.has_field(&field) || !field.supports_presence() {
                let value = self.value(&message.get_field(&field), &field.kind())?;
                fields.insert(field.name().to_owned(), value);
            }
        }
        for (extension, value) in message.extensions() {
            fields.insert(extension.json_name().to_owned(), self.value(value, &extension.kind())?);
        }
        let mut unknown: Vec<u32> = message.unknown_fields().map(|field| field.number()).collect();
        unknown.dedup();
        if !unknown.is_empty() {
            fields.insert("(unknown fields)".to_owned(), unknown.into());
        }
        Ok(fields.into())
    }

    fn value(&mut self, value: &Value, kind: &Kind) -> Result<Json, DecodeError> {
        self.values_left = self.values_left.checked_sub(1).ok_or_else(|| {
            DecodeError::malformed(format_args!("the message has more than {MAX_VALUES} values"))
        })?;
        Ok(match value {
            Value::Bool(value) => (*value).into(),
            Value::I32(number) => (*number).into(),
            Value::I64(number) => (*number).into(),
            Value::U32(number) => (*number).into(),
            Value::U64(number) => (*number).into(),
            Value::F32(number) => json::float(*number),
            Value::F64(number) => json::double(*number),
            Value::String(text) => text[..].into(),
            Value::Bytes(bytes) => json::bytes(bytes),
            Value::EnumNumber(number) => {
                let symbol = kind.as_enum().and_then(|symbols| symbols.get_value(*number));
                symbol.map_or((*number).into(), |symbol| symbol.name().into())
            }
            Value::Message(message) => self.message(message)?,
            Value::List(items) => {
                Json::Array(items.iter().map(|it| self.value(it, kind)).collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => {
                let of_values = kind.as_message().map(|entry| entry.map_entry_value_field().kind());
                let kind = of_values.as_ref().unwrap_or(kind);
                let mut entries: Vec<_> = entries.iter().collect();
                entries.sort_by_key(|(key, _)| *key);
                let entry = |(key, value)| Ok((map_key(key), self.value(value, kind)?));
                Json::Object(entries.into_iter().map(entry).collect::<Result<_, DecodeError>>()?)
            }
        })
    }
}

fn map_key(key: &MapKey) -> String {
    match key {
        MapKey::Bool(key) => key.to_string(),
        MapKey::I32(key) => key.to_string(),
        MapKey::I64(key) => key.to_string(),
        MapKey::U32(key) => key.to_string(),
        MapKey::U64(key) => key.to_string(),
        MapKey::String(key) => key.clone(),
    }
}

fn decimal(message: &DynamicMessage) -> Option<BigDecimal> {
    let unscaled = Decimal::new(message.get_field_by_name("value")?.as_bytes()?).ok()?;
    Some(BigDecimal::new(unscaled.into(), message.get_field_by_name("scale")?.as_i32()?.into()))
}

/// An `Any` stays its type URL and bytes, because unpacking it would escape the limit on nesting.
fn well_known(message: &DynamicMessage) -> Option<Json> {
    let name = message.descriptor().name().to_owned();
    let has_own_form = name.ends_with("Value")
        || ["Timestamp", "Duration", "Struct", "FieldMask"].contains(&&name[..]);
    let options = SerializeOptions::new().stringify_64_bit_integers(false);
    let serialize = || message.serialize_with_options(serde_json::value::Serializer, &options).ok();
    let mut json = (has_own_form && name != "EnumValue").then(serialize)??;
    json.sort_all_objects();
    Some(json)
}
