//! Which internal topic a file of batches is from. The metadata log is told by its content too,
//! since its secrets must stay hidden when someone has renamed or moved it.

use std::path::Path;

use super::target::dir_of;
use crate::format::batch::Header;
use crate::format::checkpoint;
use crate::format::codec::Codec;
use crate::format::names::{DirName, FileKind, FileName};
use crate::format::record::Record;
use crate::format::schema::{self, InternalTopic, Undecoded};
use crate::format::walker::{Event, Walker};
use crate::ingest::locate::name_of;
use crate::source::Disk;
use crate::source::window::Window;

const METADATA: InternalTopic = InternalTopic::ClusterMetadata;
/// The id that Kafka reserves for the metadata topic.
const METADATA_TOPIC_ID: &str = "AAAAAAAAAAAAAAAAAAAAAQ";
/// How much of the start of a file is looked at. A metadata batch can take 8 MiB.
const SAMPLED_BATCHES: usize = 4;
const SAMPLED_BYTES: u64 = 9 << 20;

/// The internal topic of the file at `path`, if it has one.
pub fn topic(disk: &Disk, path: &Path) -> Option<InternalTopic> {
    let dir = dir_of(path);
    let is_snapshot =
        FileName::parse(&name_of(path)).is_some_and(|name| name.kind == FileKind::MetadataSnapshot);
    if is_snapshot
        || has_metadata_id(disk, &dir) == Some(true)
        || starts_like_metadata(disk, path) == Some(true)
    {
        return Some(METADATA);
    }
    InternalTopic::named(&DirName::parse(&name_of(&dir))?.topic)
}

fn has_metadata_id(disk: &Disk, dir: &Path) -> Option<bool> {
    let path = Some(dir.join(FileKind::PartitionMetadata.name())).filter(|path| path.is_file())?;
    Some(
        checkpoint::parse_topic_id(&disk.open(&path).ok()?.read_small().ok()?).ok()?
            == METADATA_TOPIC_ID,
    )
}

/// Whether every one of the first records could be KRaft's, and some are of a known type.
fn starts_like_metadata(disk: &Disk, path: &Path) -> Option<bool> {
    let file = disk.open(path).ok()?;
    let length = file.length().min(SAMPLED_BYTES);
    let mut walker = Walker::new(Window::new(file, length).with_read_ahead(4096), length, None);
    let (mut decoder, mut batches, mut recognised) = (disk.decoder(), 0, false);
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
