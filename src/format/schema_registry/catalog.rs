//! The schemas that have ids, and the references between them.
//!
//! Every schema that was ever registered is kept, deleted or not, since its records outlive it.

use std::collections::HashMap;
use std::sync::OnceLock;

use apache_avro::Uuid;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use serde::Deserialize;

use super::avro::AvroSchema;
use super::protobuf::ProtobufSchema;
use super::{DecodeError, Field, MAX_SCHEMA_BYTES, Schema, SchemaFormat, SchemaId};

/// The most text that all schemas together may have.
const MAX_TOTAL_BYTES: usize = 512 << 20;
/// The limits on one schema's references, direct and indirect.
const MAX_REFERENCES: usize = 1000;
const MAX_REFERENCE_DEPTH: usize = 32;

/// One version of a subject: a value of the `_schemas` topic, or an answer of the REST API.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Registration {
    id: u32,
    #[serde(default)]
    subject: String,
    #[serde(default)]
    version: i32,
    schema: String,
    /// Absent for Avro.
    schema_type: Option<String>,
    references: Option<Vec<Reference>>,
    guid: Option<String>,
    /// The GUID in base64, which the registry stores if it cannot be computed again.
    md5: Option<String>,
}

/// Another schema whose types a schema uses.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct Reference {
    /// An Avro type's name, or the path of a Protobuf import.
    name: String,
    subject: String,
    version: i32,
}

impl Registration {
    fn references(&self) -> &[Reference] {
        self.references.as_deref().unwrap_or_default()
    }

    /// The context, as `:.name:` or empty for the default one, and the subject within it.
    fn qualified_subject(&self) -> (&str, &str) {
        let end = self.subject.strip_prefix(":.").and_then(|rest| rest.find(':'));
        self.subject.split_at(end.map_or(0, |end| end + 3))
    }

    /// The registry derives a GUID from the schema and its references. It hashes metadata and rules
    /// too, so a schema with those is found by its GUID only if the record states it.
    fn guid(&self) -> [u8; 16] {
        let stated = || Some(Uuid::try_parse(self.guid.as_deref()?).ok()?.into_bytes());
        let stored = || BASE64_STANDARD.decode(self.md5.as_deref()?).ok()?.try_into().ok();
        stated().or_else(stored).unwrap_or_else(|| {
            let mut hash = Md5::new_with_prefix(&self.schema);
            for reference in self.references() {
                hash.update(&reference.name);
                hash.update(&reference.subject);
                hash.update(reference.version.to_be_bytes());
            }
            hash.finalize().into()
        })
    }

    fn has_same_schema(&self, other: &Self) -> bool {
        self.schema == other.schema && self.references() == other.references()
    }
}

/// A registration, and its schema once a record has needed it.
pub struct Registered {
    registration: Registration,
    /// Equal for equal schemas, and quicker to compare.
    first_with_same_schema: usize,
    compiled: OnceLock<Result<Schema, DecodeError>>,
}

impl Registered {
    /// Its id, also if a record named it by its GUID.
    pub fn id(&self) -> u32 {
        self.registration.id
    }

    /// `None` for the type of a registry plugin.
    pub fn format(&self) -> Option<SchemaFormat> {
        match self.registration.schema_type.as_deref() {
            None | Some("AVRO") => Some(SchemaFormat::Avro),
            Some("PROTOBUF") => Some(SchemaFormat::Protobuf),
            Some("JSON") => Some(SchemaFormat::Json),
            Some(_) => None,
        }
    }
}

/// The subjects that share one id.
#[derive(Default)]
struct Holders {
    /// Indexes into [`Catalog::all`].
    members: Vec<usize>,
    /// Their schemas differ, as they can between contexts, or between the registries of two clusters.
    conflict: bool,
}

/// All registrations.
#[derive(Default)]
pub struct Catalog {
    all: Vec<Registered>,
    by_id: HashMap<SchemaId, Holders>,
    /// A subject that was deleted for good can use its version numbers again.
    by_version: HashMap<(String, i32), Vec<usize>>,
    total_bytes: usize,
    /// The ids of this many first registrations are not given to later ones.
    pinned: usize,
}

impl Catalog {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn pin_ids(&mut self) {
        self.pinned = self.all.len();
    }

    /// Returns false if there is no room for it.
    pub fn add(&mut self, registration: Registration) -> bool {
        let version = (registration.subject.clone(), registration.version);
        let is_repeat = |index: &usize| {
            let known = &self.all[*index].registration;
            known.id == registration.id && known.has_same_schema(&registration)
        };
        if self
            .by_version
            .get(&version)
            .is_some_and(|known| known.iter().rev().take(8).any(is_repeat))
        {
            return true;
        }
        self.total_bytes += registration.schema.len() + 2 * registration.subject.len() + 512;
        if self.total_bytes > MAX_TOTAL_BYTES {
            return false;
        }
        let index = self.all.len();
        self.by_version.entry(version).or_default().push(index);
        let by_guid = self.by_id.entry(SchemaId::Guid(registration.guid())).or_default();
        by_guid.members.push(index);
        let first = by_guid.members[0];
        let is_same = |it: &Registered| it.registration.has_same_schema(&registration);
        let first_with_same_schema =
            if self.all.get(first).is_some_and(is_same) { first } else { index };

        let holders = self.by_id.entry(SchemaId::Number(registration.id)).or_default();
        let first = holders.members.first().copied();
        if first.is_none_or(|first| first >= self.pinned) {
            holders.conflict |= first.is_some_and(|first| !is_same(&self.all[first]));
            holders.members.push(index);
        }
        self.all.push(Registered {
            registration,
            first_with_same_schema,
            compiled: OnceLock::new(),
        });
        true
    }

    /// The schema of this id. Where several have it, the topic's own subject is preferred, and then
    /// the default context.
    pub fn find(
        &self,
        id: SchemaId,
        topic: &str,
        field: Field,
    ) -> Result<&Registered, DecodeError> {
        let holders = self.by_id.get(&id).ok_or(DecodeError::UnknownSchema(id))?;
        if !holders.conflict {
            return Ok(&self.all[holders.members[0]]);
        }
        let candidates = || holders.members.iter().map(|index| &self.all[*index]);
        let rank = |candidate: &Registered| {
            let (context, subject) = candidate.registration.qualified_subject();
            (subject.strip_suffix(field.subject_suffix()) != Some(topic), !context.is_empty())
        };
        let best = candidates().min_by_key(|it| rank(it)).ok_or(DecodeError::UnknownSchema(id))?;
        let is_rival = |other: &Registered| {
            rank(other) == rank(best) && other.first_with_same_schema != best.first_with_same_schema
        };
        if candidates().any(is_rival) { Err(DecodeError::AmbiguousSchema(id)) } else { Ok(best) }
    }

    /// Compiles the schema on first use.
    pub fn compiled<'a>(&self, registered: &'a Registered) -> Result<&'a Schema, DecodeError> {
        registered.compiled.get_or_init(|| self.compile(registered)).as_ref().map_err(Clone::clone)
    }

    fn compile(&self, registered: &Registered) -> Result<Schema, DecodeError> {
        let registration = &registered.registration;
        let used = || {
            let mut used = Vec::new();
            self.collect_references(registration, 0, &mut used)?;
            let bytes: usize = used.iter().map(|(_, text)| text.len()).sum();
            if bytes + registration.schema.len() > MAX_SCHEMA_BYTES {
                let limit = MAX_SCHEMA_BYTES >> 20;
                return Err(DecodeError::bad_schema(format_args!("it exceeds {limit} MiB")));
            }
            Ok(used)
        };
        match registered.format() {
            Some(SchemaFormat::Avro) => {
                let used: Vec<&str> = used()?.into_iter().map(|(_, text)| text).collect();
                AvroSchema::compile(&registration.schema, &used).map(Schema::Avro)
            }
            Some(SchemaFormat::Protobuf) => {
                let owned = |(name, text): (&str, &str)| (name.to_owned(), text.to_owned());
                let files: HashMap<String, String> = used()?.into_iter().map(owned).collect();
                let imports = Box::new(move |name: &str| files.get(name).cloned());
                ProtobufSchema::compile(&registration.schema, imports).map(Schema::Protobuf)
            }
            Some(SchemaFormat::Json) => Ok(Schema::Json),
            None => Err(DecodeError::bad_schema("its type is not Avro, Protobuf or JSON Schema")),
        }
    }

    /// Appends the name and text of each schema that `user` needs, after those that it needs itself.
    fn collect_references<'a>(
        &'a self,
        user: &'a Registration,
        depth: usize,
        used: &mut Vec<(&'a str, &'a str)>,
    ) -> Result<(), DecodeError> {
        for reference in user.references() {
            if used.iter().any(|(name, _)| *name == reference.name) {
                continue;
            }
            if depth == MAX_REFERENCE_DEPTH || used.len() >= MAX_REFERENCES {
                return Err(DecodeError::bad_schema(format_args!(
                    "its references exceed {MAX_REFERENCES} schemas or {MAX_REFERENCE_DEPTH} levels"
                )));
            }
            let target = self.resolve(reference, user).ok_or_else(|| {
                let Reference { subject, version, .. } = reference;
                DecodeError::bad_schema(format_args!(
                    "it refers to version {version} of the subject {subject}, which is unknown"
                ))
            })?;
            self.collect_references(target, depth + 1, used)?;
            used.push((&reference.name, &target.schema));
        }
        Ok(())
    }

    /// A reference is to the user's own context unless it names one. Of several registrations of one
    /// version, it is to the last that is older than the user.
    fn resolve(&self, reference: &Reference, user: &Registration) -> Option<&Registration> {
        let context =
            if reference.subject.starts_with(":.") { "" } else { user.qualified_subject().0 };
        let subject = format!("{context}{}", reference.subject.trim_start_matches(":.:"));
        let known = self.by_version.get(&(subject, reference.version))?;
        let mut known = known.iter().map(|index| &self.all[*index].registration);
        known.clone().rfind(|target| target.id < user.id).or_else(|| known.next_back())
    }
}
