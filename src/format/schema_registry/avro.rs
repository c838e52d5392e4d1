//! Avro data as JSON. A union is its plain value, and a logical type is written as people read it.

use std::sync::Once;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::schema::{NamesRef, ResolvedSchema};
use apache_avro::types::Value;
use apache_avro::{AvroResult, BigDecimal, Schema, util, validator};
use jiff::civil::{self, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value as Json, json};

use super::{DecodeError, json as to_json};

/// The memory that one decoded value may take.
const MAX_VALUE_MEMORY: usize = 64 << 20;
/// Each record, array, map, union and use of a named type is one level.
const MAX_DEPTH: usize = 100;

struct Reader<'a> {
    datum: GenericDatumReader<'a>,
    named_types: NamesRef<'a>,
}

self_cell::self_cell! {
    /// A writer's schema, after the schemas that it refers to.
    pub struct AvroSchema {
        owner: Vec<Schema>,
        #[covariant]
        dependent: Reader,
    }
}

impl AvroSchema {
    /// Compiles `text`. Each of the `references` may use the named types of those before it.
    pub fn compile(text: &str, references: &[&str]) -> Result<Self, DecodeError> {
        configure_crate();
        let references: Vec<String> =
            references.iter().map(|text| for_reading(text)).collect::<Result<_, _>>()?;
        let (root, mut schemas) = Schema::parse_str_with_list(&for_reading(text)?, references)
            .map_err(DecodeError::bad_schema)?;
        schemas.push(root);
        let compiled: AvroResult<Self> = Self::try_new(schemas, |schemas| {
            let resolved = ResolvedSchema::new_with_schemata(schemas.iter().collect())?;
            let named_types = resolved.get_names().clone();
            let builder = GenericDatumReader::builder(&schemas[schemas.len() - 1]);
            Ok(Reader { datum: builder.resolved_writer_schemata(resolved).build()?, named_types })
        });
        compiled.map_err(DecodeError::bad_schema)
    }

    /// Compiles schemas that may use one another's named types, in any order. Those that need others
    /// come first in the result, since they are more likely a whole record's.
    pub fn compile_together(texts: &[&str]) -> Result<Vec<Self>, (usize, DecodeError)> {
        let (mut compiled, mut done) = (Vec::new(), Vec::new());
        let mut waiting: Vec<usize> = (0..texts.len()).collect();
        while !waiting.is_empty() {
            let (mut round, mut failures) = (Vec::new(), Vec::new());
            for index in waiting {
                let text = texts[index];
                match Self::compile(text, &[]).or_else(|_| Self::compile(text, &done)) {
                    Ok(schema) => {
                        done.extend(schema.root().is_named().then_some(text));
                        round.push(schema);
                    }
                    Err(error) => failures.push((index, error)),
                }
            }
            if round.is_empty() {
                return Err(failures.swap_remove(0));
            }
            compiled.splice(..0, round);
            waiting = failures.into_iter().map(|(index, _)| index).collect();
        }
        Ok(compiled)
    }

    fn root(&self) -> &Schema {
        self.borrow_owner().last().expect("the writer's schema was added last")
    }

    /// Decodes one datum, which must fill `bytes`.
    pub fn decode(&self, mut bytes: &[u8]) -> Result<Json, DecodeError> {
        // Confluent's serializers write a top-level `bytes` without its length.
        if matches!(self.root(), Schema::Bytes) {
            return Ok(to_json::bytes(bytes));
        }
        let reader = self.borrow_dependent();
        let value = reader.datum.read_value(&mut bytes).map_err(DecodeError::malformed)?;
        if !bytes.is_empty() {
            return Err(DecodeError::malformed("more bytes follow the last field"));
        }
        reader.json(value, self.root())
    }
}

impl Reader<'_> {
    /// The schema is needed for the scale of a decimal, which the value does not have.
    fn json(&self, value: Value, schema: &Schema) -> Result<Json, DecodeError> {
        let schema = match schema {
            Schema::Ref { name } => self.named_types.get(name).copied().unwrap_or(schema),
            _ => schema,
        };
        Ok(match (value, schema) {
            (Value::Union(index, value), Schema::Union(union)) => {
                self.json(*value, &union.variants()[index as usize])?
            }
            (Value::Record(fields), Schema::Record(record)) => {
                let fields = fields.into_iter().zip(&record.fields);
                let entry =
                    |((name, value), field): ((_, _), &apache_avro::schema::RecordField)| {
                        Ok((name, self.json(value, &field.schema)?))
                    };
                Json::Object(fields.map(entry).collect::<Result<_, DecodeError>>()?)
            }
            (Value::Array(items), Schema::Array(array)) => {
                let items = items.into_iter().map(|item| self.json(item, &array.items));
                Json::Array(items.collect::<Result<_, _>>()?)
            }
            (Value::Map(entries), Schema::Map(map)) => {
                let entry = |(key, value)| Ok((key, self.json(value, &map.types)?));
                let mut entries: Map<_, _> =
                    entries.into_iter().map(entry).collect::<Result<_, DecodeError>>()?;
                entries.sort_keys();
                Json::Object(entries)
            }
            (Value::Decimal(unscaled), Schema::Decimal(decimal)) => {
                let scale = i64::try_from(decimal.scale).unwrap_or(i64::MAX);
                to_json::decimal(&BigDecimal::new(unscaled.into(), scale))?
            }
            (value, _) => scalar(value)?,
        })
    }
}

/// A date or time that the calendar does not have stays a number.
fn scalar(value: Value) -> Result<Json, DecodeError> {
    const MILLI: i128 = 1_000_000;
    const MICRO: i128 = 1000;
    const DAY: i128 = 86_400_000 * MILLI;
    let instant = |count: i64, nanos: i128, show: fn(Timestamp) -> String| {
        let time = Timestamp::from_nanosecond(i128::from(count) * nanos);
        time.map_or(count.into(), |time| show(time).into())
    };
    let utc = |time: Timestamp| time.to_string();
    let local = |time| Offset::UTC.to_datetime(time).to_string();
    let date = |time| civil::Date::from(Offset::UTC.to_datetime(time)).to_string();
    let time_of_day = |count: i64, since_midnight: SignedDuration| {
        Time::midnight()
            .checked_add(since_midnight)
            .map_or(count.into(), |it| it.to_string().into())
    };
    Ok(match value {
        Value::Null => Json::Null,
        Value::Boolean(value) => value.into(),
        Value::Int(number) => number.into(),
        Value::Long(number) => number.into(),
        Value::Float(number) => to_json::float(number),
        Value::Double(number) => to_json::double(number),
        Value::String(text) | Value::Enum(_, text) => text.into(),
        Value::Bytes(bytes) | Value::Fixed(_, bytes) => to_json::bytes(&bytes),
        Value::BigDecimal(number) => to_json::decimal(&number)?,
        Value::Uuid(uuid) => uuid.to_string().into(),
        Value::Date(days) => instant(days.into(), DAY, date),
        Value::TimeMillis(ms) => time_of_day(ms.into(), SignedDuration::from_millis(ms.into())),
        Value::TimeMicros(micros) => time_of_day(micros, SignedDuration::from_micros(micros)),
        Value::TimestampMillis(count) => instant(count, MILLI, utc),
        Value::TimestampMicros(count) => instant(count, MICRO, utc),
        Value::TimestampNanos(count) => instant(count, 1, utc),
        Value::LocalTimestampMillis(count) => instant(count, MILLI, local),
        Value::LocalTimestampMicros(count) => instant(count, MICRO, local),
        Value::LocalTimestampNanos(count) => instant(count, 1, local),
        Value::Duration(duration) => json!({
            "months": u32::from(duration.months()),
            "days": u32::from(duration.days()),
            "millis": u32::from(duration.millis()),
        }),
        Value::Union(..)
        | Value::Record(_)
        | Value::Array(_)
        | Value::Map(_)
        | Value::Decimal(_) => {
            return Err(DecodeError::bad_schema("one of its names is ambiguous"));
        }
    })
}

/// Removes what the crate checks more strictly than Schema Registry does, and reading does not need:
/// defaults, aliases, and the promise that a string is a UUID.
fn for_reading(text: &str) -> Result<String, DecodeError> {
    fn relax(schema: &mut Json) {
        match schema {
            Json::Array(items) => items.iter_mut().for_each(relax),
            Json::Object(fields) => {
                let is_string = fields.get("type").is_some_and(|it| it == "string");
                fields.retain(|name, _| match &name[..] {
                    "default" | "aliases" | "doc" => false,
                    "logicalType" => !is_string,
                    _ => true,
                });
                fields.values_mut().for_each(relax);
            }
            _ => {}
        }
    }
    let mut schema = serde_json::from_str(text).map_err(DecodeError::bad_schema)?;
    relax(&mut schema);
    Ok(schema.to_string())
}

/// Registries hold names that the specification forbids, such as Debezium's namespaces with hyphens.
struct AnyName;

impl validator::SchemaNameValidator for AnyName {
    fn validate(&self, name: &str) -> AvroResult<usize> {
        Ok(name.rfind('.').map_or(0, |dot| dot + 1))
    }
}

impl validator::SchemaNamespaceValidator for AnyName {
    fn validate(&self, _: &str) -> AvroResult<()> {
        Ok(())
    }
}

impl validator::EnumSymbolNameValidator for AnyName {
    fn validate(&self, _: &str) -> AvroResult<()> {
        Ok(())
    }
}

impl validator::RecordFieldNameValidator for AnyName {
    fn validate(&self, _: &str) -> AvroResult<()> {
        Ok(())
    }
}

/// The crate's settings are global and can be set once. If the program that called `run` has set
/// them, its own stay.
fn configure_crate() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        util::max_allocation_bytes(MAX_VALUE_MEMORY);
        util::max_decode_recursion_depth(MAX_DEPTH);
        let _ = validator::set_schema_name_validator(Box::new(AnyName));
        let _ = validator::set_schema_namespace_validator(Box::new(AnyName));
        let _ = validator::set_enum_symbol_name_validator(Box::new(AnyName));
        let _ = validator::set_record_field_name_validator(Box::new(AnyName));
    });
}
