//! Starting in the middle of a segment. The offset index proposes a place; the log must confirm it.

use super::PartitionFiles;
use super::folder::live_offset;
use super::window::Window;
use crate::format::batch::{HEADER_SIZE, Header};
use crate::format::index::{OffsetEntry, is_padding};
use crate::format::names::FileKind;
use crate::format::walker::Input;

/// How far the batches must follow one another from a proposed place, if the file goes on that far.
/// A record's value can hold batches too, but they end with it, and Kafka's default limit on a
/// record is a quarter of this.
const PROOF_BYTES: u64 = 4 << 20;

/// Where a batch is known to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    pub position: u64,
    /// The offset in its header. No earlier batch of a log in order reaches it.
    pub offset: i64,
}

impl PartitionFiles<'_> {
    /// The start of a batch in the segment called `name`, by the last index entry that is
    /// `early_enough`. `None` means the start of the file: the index is missing, wrong or no help.
    pub fn seek(&self, name: &str, early_enough: impl Fn(&OffsetEntry) -> bool) -> Option<Start> {
        let base_offset = live_offset(name, FileKind::Log)?;
        let entry = self.index(base_offset).ok()?.last_where(&early_enough)?;
        let file = self.open(name).ok()?;
        let length = file.length();
        let mut log = Window::new(file, length);
        let first = Header::parse(log.fill(entry.position, HEADER_SIZE).ok()?)?;
        let fits =
            early_enough(&entry) && (base_offset..=entry.offset).contains(&first.base_offset);
        let start = Start { position: entry.position, offset: first.base_offset };
        (fits && batches_follow(&mut log, length, start)?).then_some(start)
    }
}

/// Whether headers with rising offsets lead from `start` to the end of the log, or far enough.
fn batches_follow(log: &mut impl Input, length: u64, start: Start) -> Option<bool> {
    let (mut position, mut floor, mut batches) = (start.position, start.offset, 0);
    // One header proves nothing, since any bytes can pass for one with a great length.
    while position < length && (position < start.position + PROOF_BYTES || batches < 2) {
        let bytes = log.fill(position, HEADER_SIZE).ok()?;
        if bytes.get(..HEADER_SIZE).is_some_and(is_padding) {
            return Some(batches > 1);
        }
        let header = Header::parse(bytes).filter(|header| header.base_offset >= floor)?;
        position += header.size_bytes as u64;
        floor = header.last_offset.checked_add(1)?;
        batches += 1;
    }
    Some(position <= length)
}
