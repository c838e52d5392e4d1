//! Collects schemas from the `_schemas` topic and from the files given with `--schema`.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value as Json;

use super::locate::Places;
use crate::base::error::{Error, Result};
use crate::base::input::{self, TextInput};
use crate::base::text;
use crate::base::units::size;
use crate::format::damage::Damage;
use crate::format::names::{FileKind, SCHEMAS_TOPIC};
use crate::format::record::Record;
use crate::format::schema_registry::{
    DecodeError, MAX_SCHEMA_BYTES, ProtoImports, Registration, Schema, SchemaRegistry,
};
use crate::format::walker::Event;
use crate::model::FileProblem;
use crate::source::{Disk, Mount, PartitionFiles};

/// The largest registry export.
const MAX_FILE_BYTES: u64 = 64 << 20;
const FORMS: &str = "--schema takes an .avsc or .proto file, a JSON Schema, a descriptor set from \
                     protoc, the JSON that Schema Registry returns for GET /schemas, or the \
                     directory of the _schemas partition.";

/// The schemas found so far.
#[derive(Default)]
pub struct Schemas {
    pub registry: SchemaRegistry,
    /// The first problem of each `_schemas` partition that could not be read in full.
    pub problems: Vec<FileProblem>,
}

impl Schemas {
    /// Reads the user's files. Their ids take precedence over those of schemas that are added later.
    pub fn from_paths(disk: &Disk, paths: &[PathBuf]) -> Result<Self> {
        let (mut schemas, mut avro_files) = (Self::default(), Vec::new());
        for path in paths {
            if path.is_dir() {
                schemas.add_dir(&Mount::local(disk), path)?;
            } else {
                schemas.add_file(path, &mut avro_files)?;
            }
        }
        let texts: Vec<&str> = avro_files.iter().map(|(_, text)| &text[..]).collect();
        let compiled = Schema::from_avro_files(&texts).map_err(|(index, why)| {
            unusable(avro_files[index].0, &why).with_help(
                "If it uses a type from another .avsc file, give that file with another --schema.",
            )
        })?;
        compiled.into_iter().for_each(|schema| schemas.registry.add_unnumbered(schema));
        schemas.registry.pin_ids();
        Ok(schemas)
    }

    /// Adds the `_schemas` partition of a log directory, if it has one.
    pub fn add_log_dir(&mut self, mount: &Mount<'_>, log_dir: &Path) {
        for (_, files) in mount.partitions_of(log_dir, SCHEMAS_TOPIC).unwrap_or_default() {
            self.add_partition(&files);
        }
    }

    /// Adds a partition of any name, or the `_schemas` partitions below a directory.
    fn add_dir(&mut self, mount: &Mount<'_>, dir: &Path) -> Result<()> {
        let mut places = Places::default();
        places.add_dir(mount, dir);
        self.problems.extend(places.problems);
        for place in places.places {
            match place.chosen {
                None => self.add_log_dir(mount, &place.dir),
                Some(chosen) => {
                    chosen.iter().for_each(|it| self.add_partition(&mount.partition(&it.path)))
                }
            }
        }
        if self.registry.is_empty() && self.problems.is_empty() {
            return Err(
                Error::new(format_args!("{} holds no schemas", dir.display())).with_help(FORMS)
            );
        }
        Ok(())
    }

    fn add_partition(&mut self, files: &PartitionFiles<'_>) {
        let mut first_problem = None;
        let mut note = |path: &Path, why: String| {
            let why = why.trim_end_matches('.');
            first_problem
                .get_or_insert_with(|| FileProblem::unreadable(path, Some(FileKind::Log), why));
        };
        let segments = files.segments().inspect_err(|why| note(files.path(), why.to_string()));
        for (_, segment) in segments.unwrap_or_default() {
            if let Err(why) = self.add_segment(files, &segment.name) {
                note(&files.path_of(&segment.name), why);
            }
        }
        self.problems.extend(first_problem);
    }

    /// Adds what is readable, and returns the first problem.
    fn add_segment(&mut self, files: &PartitionFiles<'_>, name: &str) -> Result<(), String> {
        let mut walker = files.walk(name).map_err(|cause| cause.to_string())?;
        let (mut decoder, mut result) = (files.disk().decoder(), Ok(()));
        while let Some(event) = walker.next_event() {
            let read = match event {
                Event::Batch(batch) => {
                    let mut has_room = true;
                    let error =
                        decoder.for_each(&batch, |record| has_room &= self.add_record(record));
                    if !has_room {
                        return Err("the schemas exceed the limit of 512 MiB".to_owned());
                    }
                    error.map_err(|error| Damage::in_records(&batch, &error).to_string())
                }
                Event::Damage(damage) => Err(damage.to_string()),
                Event::Padding { .. } => Ok(()),
            };
            result = result.and(read);
        }
        result
    }

    /// The topic also has tombstones and records of other kinds, none of which parse as a schema.
    fn add_record(&mut self, record: &Record<'_>) -> bool {
        let registration = record.value.and_then(|value| serde_json::from_slice(value).ok());
        registration.is_none_or(|registration| self.registry.register(registration))
    }

    /// Avro schemas are collected in `avro_files`, since they may use one another's types.
    fn add_file<'p>(
        &mut self,
        path: &'p Path,
        avro_files: &mut Vec<(&'p Path, String)>,
    ) -> Result<()> {
        let mut bytes = Vec::new();
        let read = input::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|cause| Error::io("read", path, cause))? as u64 > MAX_FILE_BYTES {
            return Err(too_large(path, MAX_FILE_BYTES));
        }
        if let Ok(schema) = Schema::from_descriptor_set(&bytes) {
            self.registry.add_unnumbered(schema);
            return Ok(());
        }
        let text = text::decode(&bytes);
        let mut loose = Vec::new();
        if text.trim_start().starts_with(['{', '[', '"']) {
            self.add_json(path, &text, &mut loose)?;
        } else if text.contains("message") && !text.contains('\0') {
            loose.push(Loose::Protobuf(text));
        } else {
            let name = input::name(path);
            return Err(Error::new(format_args!("{name} holds no schemas")).with_help(FORMS));
        }
        for schema in loose {
            match schema {
                Loose::Avro(text) | Loose::Protobuf(text) if text.len() > MAX_SCHEMA_BYTES => {
                    return Err(too_large(path, MAX_SCHEMA_BYTES as u64));
                }
                Loose::Avro(text) => avro_files.push((path, text)),
                Loose::Protobuf(text) => self.registry.add_unnumbered(
                    Schema::from_proto_file(&text, imports_of(path))
                        .map_err(|why| unusable(path, &why))?,
                ),
                Loose::Json => self.registry.add_unnumbered(Schema::Json),
            }
        }
        Ok(())
    }

    /// Reads a schema, or an export: one or more registrations, in a list or one after another.
    fn add_json(&mut self, path: &Path, text: &str, loose: &mut Vec<Loose>) -> Result<()> {
        let name = input::name(path);
        let documents = serde_json::Deserializer::from_str(text).into_iter();
        let documents: Vec<Json> = documents.collect::<Result<_, _>>().map_err(|cause| {
            Error::new(format_args!("{name} is not valid JSON: {cause}")).with_help(FORMS)
        })?;
        let mut entries = Vec::new();
        documents.iter().for_each(|document| find_entries(document, &mut entries));
        if entries.is_empty() {
            let is_json_schema =
                ["$schema", "properties"].iter().any(|it| documents[0].get(it).is_some());
            loose.push(if is_json_schema { Loose::Json } else { Loose::Avro(text.to_owned()) });
        }
        for (entry, schema) in entries {
            if entry.get("id").is_none() {
                loose.push(match entry["schemaType"].as_str() {
                    Some("PROTOBUF") => Loose::Protobuf(schema.to_owned()),
                    Some("JSON") => Loose::Json,
                    _ => Loose::Avro(schema.to_owned()),
                });
                continue;
            }
            self.registry.register(Registration::deserialize(entry).map_err(|cause| {
                Error::new(format_args!("{name} has an invalid entry: {cause}")).with_help(FORMS)
            })?);
        }
        Ok(())
    }
}

/// A schema that has no id.
enum Loose {
    Avro(String),
    Protobuf(String),
    Json,
}

/// Finds the objects that have a schema's text. An object with a `type` is a schema itself.
fn find_entries<'a>(json: &'a Json, entries: &mut Vec<(&'a Json, &'a str)>) {
    match (json, json["schema"].as_str()) {
        _ if json.get("type").is_some() => {}
        (_, Some(schema)) => entries.push((json, schema)),
        (Json::Array(items), _) => items.iter().for_each(|item| find_entries(item, entries)),
        (Json::Object(fields), _) => fields.values().for_each(|item| find_entries(item, entries)),
        _ => {}
    }
}

/// An import's path starts at the root of a source tree, which is the file's directory or one above.
fn imports_of(file: &Path) -> ProtoImports {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    Box::new(move |name| {
        let mut candidates = file.ancestors().skip(1).map(|root| root.join(name));
        let path = candidates.find(|path| path.is_file() && name.ends_with(".proto"))?;
        Some(TextInput::read(&path, MAX_SCHEMA_BYTES as u64, FORMS).ok()?.text)
    })
}

fn unusable(path: &Path, why: &DecodeError) -> Error {
    Error::new(format_args!("{}: {why}", input::name(path))).with_help(FORMS)
}

fn too_large(path: &Path, limit: u64) -> Error {
    Error::new(format_args!("{} is larger than {}", input::name(path), size(limit)))
        .with_help(FORMS)
}
