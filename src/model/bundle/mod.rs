//! The stored form of captures: one JSON document, compressed with zstd.
//!
//! ```text
//! {"format": 1, "kind": "klogscan-bundle", "made_by": "0.1.0", "captures": [Capture, ...]}
//! ```
//!
//! A reader ignores unknown fields, so `format` increases only for a change that an older reader
//! would misread. Every format ever written stays readable.

mod narrow;
mod pseudonyms;
mod receipt;

use std::io::{self, BufWriter, Read};
use std::path::Path;

pub use narrow::{
    compact, keep_events, keep_mentions, keep_newest_events, keep_own_assignments, keep_partitions,
};
pub use pseudonyms::Pseudonyms;
pub use receipt::{KeySource, Receipt};
use serde::{Deserialize, Serialize};
use zstd::stream::raw::CParameter;

use super::{Broker, Capture, Origin};
use crate::base::error::{Error, Result};
use crate::base::units::{GIB, MIB};

/// The format that is written, and the newest that is read.
pub const FORMAT: u64 = 1;
const KIND: &str = "klogscan-bundle";
/// This zstd level saves 10% and takes eight times as long. It is used only for bundles with few
/// segments, where the overhead of each partition matters most.
const THOROUGH_LEVEL: i32 = 17;
const THOROUGH_SEGMENTS: usize = 8000;
const QUICK_LEVEL: i32 = 12;
/// Shorter zstd matches are mostly accidental runs of digits, which cost more than they save.
const SHORTEST_MATCH: u32 = 6;
/// The most JSON that is read, which is enough for about a million segments.
const LARGEST_BYTES: u64 = GIB;
/// The JSON is read in steps of this size. In each step, the mean length of a field must not exceed
/// the next constant.
const STEP_BYTES: usize = 4 * MIB as usize;
const LONGEST_FIELD_BYTES: usize = 1024;

#[derive(Serialize, Deserialize)]
struct Document<C> {
    format: u64,
    kind: String,
    /// The release of klogscan that wrote it.
    made_by: String,
    captures: C,
}

/// The fields that every format has.
#[derive(Deserialize)]
struct Label {
    format: u64,
    made_by: Option<String>,
}

/// Whether the uncompressed bytes that start with `head` are a bundle.
pub fn is_bundle(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"{")
        && [format!("\"{KIND}\"").as_str(), "\"captures\""]
            .iter()
            .any(|mark| memchr::memmem::find(head, mark.as_bytes()).is_some())
}

/// The bytes of a bundle.
pub fn encode(captures: &[Capture]) -> Result<Vec<u8>> {
    let made_by = env!("CARGO_PKG_VERSION").to_owned();
    let document = Document { format: FORMAT, kind: KIND.to_owned(), made_by, captures };
    let partitions = captures.iter().flat_map(|at| &at.brokers).flat_map(Broker::partitions);
    let segments: usize = partitions.map(|(_, partition)| partition.segments.len()).sum();
    let level = if segments <= THOROUGH_SEGMENTS { THOROUGH_LEVEL } else { QUICK_LEVEL };
    let mut encoder = zstd::Encoder::new(Vec::new(), level)?;
    encoder.set_parameter(CParameter::MinMatch(SHORTEST_MATCH))?;
    encoder.include_checksum(true)?;
    let mut json = BufWriter::new(Measured { inner: encoder, bytes: 0 });
    serde_json::to_writer(&mut json, &document).map_err(io::Error::from)?;
    let json = json.into_inner().map_err(io::IntoInnerError::into_error)?;
    if json.bytes > LARGEST_BYTES {
        return Err(Error::new("there are too many segments for one bundle")
            .with_help("Make one for each broker, or choose topics with --topic."));
    }
    Ok(json.inner.finish()?)
}

struct Measured<W> {
    inner: W,
    bytes: u64,
}

impl<W: io::Write> io::Write for Measured<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).inspect(|written| self.bytes += *written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

/// Reads the bundle called `name` from its `json`.
pub fn decode(name: &Path, json: &mut dyn Read) -> Result<Vec<Capture>> {
    let broken = |why: &dyn std::fmt::Display| {
        Error::new(format_args!("the bundle {} is damaged: {why}", name.display()))
            .with_help("Copy it again in binary mode, or make a new one with `klogscan bundle`.")
    };
    let mut bytes = Vec::new();
    while json.take(STEP_BYTES as u64).read_to_end(&mut bytes).map_err(|why| broken(&why))?
        == STEP_BYTES
    {
        if bytes.len() as u64 > LARGEST_BYTES || is_filler(&bytes[bytes.len() - STEP_BYTES..]) {
            return Err(broken(&"it unpacks to far more than any bundle does"));
        }
    }
    match serde_json::from_slice::<Document<Vec<Capture>>>(&bytes) {
        Ok(Document { format: FORMAT, mut captures, .. }) if !captures.is_empty() => {
            captures.iter_mut().for_each(restore);
            Ok(captures)
        }
        other => Err(match (serde_json::from_slice(&bytes), other) {
            (Ok(label @ Label { format: 2.., .. }), _) => too_new(name, label),
            (_, Err(cause)) => broken(&cause),
            (_, Ok(_)) => broken(&"it holds no capture of a known format"),
        }),
    }
}

/// Whether some JSON has too few fields to be a bundle. This stops most decompression bombs long
/// before the size limit. The compression ratio is no test, since regular logs also shrink by
/// thousands of times.
fn is_filler(json: &[u8]) -> bool {
    memchr::memchr_iter(b':', json).nth(json.len() / LONGEST_FIELD_BYTES).is_none()
}

fn too_new(name: &Path, Label { format, made_by }: Label) -> Error {
    let name = name.display();
    let release = made_by.map_or("a newer klogscan".to_owned(), |by| format!("klogscan {by:.20}"));
    Error::new(format_args!(
        "{name} is a bundle of format {format}, and this klogscan reads up to format {FORMAT}"
    ))
    .with_help(format!("Upgrade: it was made by {release}."))
}

/// Marks a capture as having no files on this machine, and restores the sort order that analyses
/// rely on.
fn restore(capture: &mut Capture) {
    // A capture that was made from a listing stays approximate.
    if capture.origin != Origin::Listing {
        capture.origin = Origin::Bundle;
    }
    let dirs = capture.brokers.iter_mut().flat_map(|broker| &mut broker.dirs);
    for partition in dirs.flat_map(|dir| &mut dir.partitions) {
        partition.segments.sort_by_key(|segment| segment.base_offset);
    }
}
