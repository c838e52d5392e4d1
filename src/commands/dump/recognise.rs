//! What the start of a file says about its records. The metadata log is recognised by its content
//! too, since its secrets must stay hidden when someone has renamed or moved it.

use super::target::{File, dir_of};
use crate::format::batch::Header;
use crate::format::checkpoint;
use crate::format::codec::Codec;
use crate::format::names::{DirName, FileKind, FileName};
use crate::format::record::Record;
use crate::format::schema::{self, InternalTopic, Undecoded};
use crate::format::schema_registry::{self, Field, SchemaId};
use crate::format::walker::{Event, Walker};
use crate::ingest::locate::name_of;
use crate::source::window::Window;
use crate::source::{DiskFile, LogWalker, PartitionFiles};

const METADATA: InternalTopic = InternalTopic::ClusterMetadata;
/// The id that Kafka reserves for the metadata topic.
const METADATA_TOPIC_ID: &str = "AAAAAAAAAAAAAAAAAAAAAQ";
/// How much of the start of a file is looked at. A metadata batch can take 8 MiB.
const SAMPLED_BATCHES: usize = 4;
const SAMPLED_BYTES: u64 = 9 << 20;

/// The internal topic of a file, if it has one.
pub fn topic(source: &File<'_>, file: &DiskFile<'_>) -> Option<InternalTopic> {
    let dir = dir_of(&source.path);
    let is_snapshot =
        FileName::parse(&source.name()).is_some_and(|name| name.kind == FileKind::MetadataSnapshot);
    if is_snapshot
        || has_metadata_id(&source.mount.partition(&dir)) == Some(true)
        || starts_like_metadata(file) == Some(true)
    {
        return Some(METADATA);
    }
    InternalTopic::named(&DirName::parse(&name_of(&dir))?.topic)
}

/// The first schema that a record of the file's first batch names. A key of eight bytes is more
/// likely a `long`.
pub fn schema_id(file: &DiskFile<'_>) -> Option<SchemaId> {
    in_first_batch(file, |record| {
        let of_key = schema_registry::schema_id(record, Field::Key);
        let of_key = of_key.filter(|_| record.key.is_some_and(|key| key.len() != 8));
        schema_registry::schema_id(record, Field::Value).or(of_key)
    })
}

/// The first answer of `find` for a data record of the file's first batch.
pub fn in_first_batch<T>(
    file: &DiskFile<'_>,
    find: impl Fn(&Record<'_>) -> Option<T>,
) -> Option<T> {
    let (mut walker, mut decoder) = (sample(file), file.disk().decoder());
    let Event::Batch(batch) = walker.next_event()? else { return None };
    let records = decoder.records(&batch).ok().filter(|_| !batch.header.is_control())?;
    records.flatten().find_map(|record| find(&record))
}

fn sample<'a>(file: &DiskFile<'a>) -> LogWalker<'a> {
    let length = file.length().min(SAMPLED_BYTES);
    Walker::new(Window::new(file.clone(), length).with_read_ahead(4096), length, None)
}

fn has_metadata_id(files: &PartitionFiles<'_>) -> Option<bool> {
    let name = FileKind::PartitionMetadata.name();
    // Opening a pipe would block, and a pipe has no size.
    files.stat(name).ok().filter(|file| file.size_bytes > 0)?;
    Some(checkpoint::parse_topic_id(&files.read_small(name).ok()?).ok()? == METADATA_TOPIC_ID)
}

/// Whether every one of the first records could be KRaft's, and some are of a known type.
fn starts_like_metadata(file: &DiskFile<'_>) -> Option<bool> {
    let (mut walker, mut decoder) = (sample(file), file.disk().decoder());
    let (mut batches, mut recognised) = (0, false);
    while batches < SAMPLED_BATCHES
        && let Some(event) = walker.next_event()
    {
        let Event::Batch(batch) = event else { continue };
        if !could_be_metadata(&batch.header) {
            return Some(false);
        }
        for record in decoder.records(&batch).ok()?.flatten() {
            let decoded = match (record.key, record.value?) {
                (Some(key), value) if batch.header.is_control() => schema::control(key, value),
                (None, value) => METADATA.framed(value),
                _ => return Some(false),
            };
            match decoded {
                Ok(_) => recognised = true,
                Err(Undecoded::Malformed { .. }) => return Some(false),
                Err(_) => {}
            }
        }
        batches += 1;
    }
    Some(recognised)
}

/// The controller writes plain v2 batches, without a producer id.
#[inline]
pub fn could_be_metadata(header: &Header) -> bool {
    header.magic == 2 && header.producer_id == -1 && header.codec() == Some(Codec::None)
}

/// Whether a data record is one of the metadata log's that can hold a secret, wherever it lies, as
/// after `cat` has joined files. A producer's value would have to fit the layout to the last byte.
#[inline]
pub fn may_hold_secret(header: &Header, record: &Record) -> bool {
    match (record.key, record.value) {
        (None, Some(value @ [1, ..])) if could_be_metadata(header) => {
            METADATA.framed(value).is_ok_and(|message| message.may_hold_secret())
        }
        _ => false,
    }
}
