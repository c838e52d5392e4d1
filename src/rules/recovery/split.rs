//! Splits a segment whose offsets overflow its indexes. Old versions of the cleaner could write
//! such segments.

use super::indexes::NewIndexes;
use super::state::{Interruption, Segment};
use super::{Directory, Failure};
use crate::rules::index::IndexLimits;

/// Only a deliberately crafted file splits into more parts than this.
pub const MAX_PARTS: usize = 10_000;

/// The segments that replace a segment in which recovery found an out-of-range offset at
/// `position`.
///
/// Kafka splits only if the segment's *last* batch is too far ahead. An out-of-range offset
/// anywhere else fails the load.
pub fn split(
    dir: &impl Directory,
    segment: &Segment,
    position: u64,
    limits: &IndexLimits,
) -> Result<Vec<Segment>, Failure> {
    let mut frames = segment.frames(dir)?;
    let next_offset = segment.next_offset(dir)?;
    if next_offset <= segment.base_offset || segment.can_index(next_offset - 1) {
        let why = "the batch there has an offset below the segment's base offset, or far above it";
        return Err(frames.failure(position, why));
    }
    let unsplittable =
        "its offsets overflow its indexes, and damage there keeps it from being split";
    let fatal = |interruption| match interruption {
        Interruption::Backwards(failure) | Interruption::Failed(failure) => failure,
        Interruption::Overflow { position } => {
            Failure::exit(segment.file, Some(position), unsplittable)
        }
    };

    let mut parts = Vec::new();
    let mut start = 0;
    while start < segment.size_bytes {
        let first = frames.at(start, segment.size_bytes)?.filter(|_| parts.len() < MAX_PARTS);
        let first = first.ok_or_else(|| frames.failure(start, unsplittable))?;
        let base_offset = frames.base_offset(&first)?;
        let mut part = Segment {
            file: segment.file,
            start: segment.start + start,
            ..Segment::empty(base_offset)
        };
        let mut indexes = NewIndexes::new(*limits);
        while let Some(mut frame) = frames.at(start + part.size_bytes, segment.size_bytes)? {
            let header = frames.header(&frame)?;
            if !part.can_index(header.last_offset) {
                break;
            }
            if !(0..=2).contains(&frame.magic) {
                return Err(frames.failure(frame.position, unsplittable));
            }
            frame.position = part.size_bytes;
            indexes.append(&frames, &frame, &header).map_err(fatal)?;
            part.size_bytes = frame.end();
        }
        if part.size_bytes == 0 || base_offset < 0 {
            return Err(frames.failure(start, unsplittable));
        }
        indexes.close(&frames, start).map_err(fatal)?;
        start += part.size_bytes;
        parts.push(Segment { index: indexes.finish(), ..part });
    }
    Ok(parts)
}
