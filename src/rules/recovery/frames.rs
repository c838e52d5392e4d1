//! Splits a `.log` file into frames by their length fields alone, as Kafka's `FileLogInputStream`
//! does.
//!
//! Unlike the walker, this reader never resumes after damage, checks a CRC only on request, and
//! treats any magic from 2 up as format 2.

use super::{Failure, File};
use crate::format::batch::{Batch, HEADER_SIZE, Header, LOG_OVERHEAD, MAGIC_POSITION};
use crate::format::codec::CodecError;
use crate::format::record::{DEFAULT_DECOMPRESSED_CAP, Decoder, RecordError, TxnMarker};
use crate::format::walker::Input;

/// The offset, the length, four more bytes and the magic.
const PREFIX_SIZE: usize = MAGIC_POSITION + 1;

/// The position and size of a batch, according to its length field. Its content is unchecked.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub position: u64,
    pub size_bytes: usize,
    pub magic: i8,
}

impl Frame {
    /// The position of the next frame.
    pub fn end(&self) -> u64 {
        self.position + self.size_bytes as u64
    }
}

/// The content of a control batch.
pub enum Control {
    Marker(TxnMarker),
    Empty,
    Malformed,
    /// A well-formed record that ends no transaction.
    Other,
}

/// Reads the frames of one segment. After a split, a segment is only a part of its file.
pub struct Frames<R> {
    input: R,
    file: File,
    start: u64,
    size_bytes: u64,
    decoder: Decoder,
}

impl<R: Input> Frames<R> {
    /// Reads `size_bytes` from `start` in `file`. Positions are relative to `start`.
    pub fn new(input: R, file: File, start: u64, size_bytes: u64) -> Self {
        Self { input, file, start, size_bytes, decoder: Decoder::default() }
    }

    /// Builds the load failure for a fault at `position`.
    pub fn failure(&self, position: u64, why: impl std::fmt::Display) -> Failure {
        Failure::exit(self.file, Some(self.start + position), why)
    }

    fn bytes(&mut self, position: u64, wanted: usize) -> Result<&[u8], Failure> {
        match self.input.fill(self.start + position, wanted) {
            Ok(bytes) if bytes.len() >= wanted => Ok(bytes),
            Ok(_) => Err(Failure::unknown(self.file, "it has shrunk")),
            Err(cause) => Err(Failure::unknown(self.file, cause)),
        }
    }

    /// The frame at `position`; `None` unless it fits before `end`. A length that is too small for
    /// any batch is an error.
    pub fn at(&mut self, position: u64, end: u64) -> Result<Option<Frame>, Failure> {
        if position + PREFIX_SIZE as u64 >= end {
            return Ok(None);
        }
        let bytes = self.bytes(position, PREFIX_SIZE)?;
        let (size, magic) = (crate::format::batch::claimed_size(bytes), bytes[MAGIC_POSITION]);
        let Some(size_bytes) = size.filter(|size| *size >= Header::least_size(0)) else {
            let why =
                "the broker meets zeros or an impossible batch length there, outside a recovery";
            return Err(self.failure(position, why));
        };
        let frame = Frame { position, size_bytes, magic: magic as i8 };
        Ok(Some(frame).filter(|frame| frame.end() <= end))
    }

    /// The header fields of a frame, without validating its magic and length.
    pub fn header(&mut self, frame: &Frame) -> Result<Header, Failure> {
        let left = (self.size_bytes - frame.position).min(HEADER_SIZE as u64) as usize;
        if frame.magic >= 2 && left < HEADER_SIZE {
            return Err(self.failure(frame.position, "the file ends inside a batch's header"));
        }
        let mut bytes = [0; HEADER_SIZE];
        bytes[..left].copy_from_slice(&self.bytes(frame.position, left)?[..left]);
        bytes[MAGIC_POSITION] = frame.magic.clamp(0, 2) as u8;
        bytes[LOG_OVERHEAD - 4..LOG_OVERHEAD].copy_from_slice(&i32::MAX.to_be_bytes());
        let header = Header::parse(&bytes).expect("its magic and length have been made valid");
        Ok(Header { size_bytes: frame.size_bytes, ..header })
    }

    /// The header of a frame that passes its checksum.
    pub fn checked(&mut self, frame: &Frame) -> Result<Option<Header>, Failure> {
        if frame.magic >= 2 && frame.size_bytes < HEADER_SIZE {
            return Ok(None);
        }
        let header = self.header(frame)?;
        let mut digest = header.digest();
        let mut at = frame.position + header.checksummed_from() as u64;
        while at < frame.end() {
            let bytes = self.bytes(at, 1)?;
            let taken = bytes.len().min((frame.end() - at) as usize);
            digest.update(&bytes[..taken]);
            at += taken as u64;
        }
        Ok((digest.finalize() as u32 == header.crc).then_some(header))
    }

    /// Passes a whole batch to `read`. `None` if the batch is too small or too large to be opened.
    fn open<T>(
        &mut self,
        frame: &Frame,
        read: impl FnOnce(&Batch<'_>, &mut Decoder) -> T,
    ) -> Result<Option<T>, Failure> {
        let header = self.header(frame)?;
        let sizes = Header::least_size(header.magic)..=DEFAULT_DECOMPRESSED_CAP;
        if !sizes.contains(&frame.size_bytes) {
            return Ok(None);
        }
        self.bytes(frame.position, frame.size_bytes)?;
        let bytes = &self.input.buffered(self.start + frame.position)[..frame.size_bytes];
        Ok(Some(read(&Batch { header, position: frame.position, bytes }, &mut self.decoder)))
    }

    /// The first offset of a frame, for which a v0 or v1 wrapper has to be decompressed.
    pub fn base_offset(&mut self, frame: &Frame) -> Result<i64, Failure> {
        let header = self.header(frame)?;
        if !header.is_wrapper() {
            return Ok(header.base_offset);
        }
        let first = |batch: &Batch<'_>, decoder: &mut Decoder| match decoder
            .records(batch)
            .map(|mut records| records.next())
        {
            Ok(Some(Ok(record))) => Some(record.offset),
            Ok(Some(Err(RecordError::InnerCrc { offset, .. }))) => Some(offset),
            Err(RecordError::Codec(CodecError::TooLarge { .. })) => Some(header.base_offset),
            _ => None,
        };
        let why = "the broker must decompress the message there, and cannot";
        self.open(frame, first)?.flatten().ok_or_else(|| self.failure(frame.position, why))
    }

    /// What the control batch in a frame holds.
    pub fn control(&mut self, frame: &Frame) -> Result<Control, Failure> {
        let read = |batch: &Batch<'_>, decoder: &mut Decoder| match decoder
            .records(batch)
            .map(|mut records| records.next())
        {
            _ if batch.header.record_count == 0 => Control::Empty,
            Ok(Some(Ok(record))) => {
                TxnMarker::parse(&record).map_or(Control::Other, Control::Marker)
            }
            _ => Control::Malformed,
        };
        Ok(self.open(frame, read)?.unwrap_or(Control::Malformed))
    }

    /// The first frame from `position` on that can contain `offset`.
    pub fn search(&mut self, offset: i64, mut position: u64) -> Result<Option<Frame>, Failure> {
        let mut previous = None;
        let found = loop {
            let Some(frame) = self.at(position, self.size_bytes)? else { break None };
            match self.base_offset(&frame)?.cmp(&offset) {
                std::cmp::Ordering::Equal => return Ok(Some(frame)),
                std::cmp::Ordering::Greater => break Some(frame),
                std::cmp::Ordering::Less => (previous, position) = (Some(frame), frame.end()),
            }
        };
        match previous {
            Some(frame) if self.header(&frame)?.last_offset >= offset => Ok(previous),
            _ => Ok(found),
        }
    }
}
