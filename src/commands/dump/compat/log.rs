//! The lines of a `.log` or `.checkpoint` file.

use std::io;
use std::path::Path;

use super::complaints::Kind;
use super::payload::{self, Payloads};
use super::{Tool, base_offset, unreadable};
use crate::base::error::Result;
use crate::base::text::printable;
use crate::commands::dump::java;
use crate::commands::dump::java::optional_long;
use crate::commands::dump::lines::number;
use crate::format::batch::{self, Batch, HEADER_SIZE, Header, LOG_OVERHEAD, MAGIC_POSITION};
use crate::format::damage::Damage;
use crate::format::names::FileKind;
use crate::format::record::{Decoder, Record};
use crate::format::walker::{Event, Input};
use crate::ingest::locate::name_of;
use crate::source::window::Window;
use crate::source::{Disk, DiskFile};

/// Lines are gathered until there are this many bytes of them.
const BUFFER_BYTES: usize = 256 << 10;

/// A log as Kafka's tools cut it: by the length fields alone, with no search past damage.
pub struct Frames<'a> {
    window: Window<DiskFile<'a>>,
    /// The file's length, or as much of it as is to be read.
    pub length: u64,
    cap: usize,
}

/// What lies at a position.
pub enum Frame {
    Batch(Header),
    /// Too few bytes for a header, or for the batch that it claims.
    End,
    /// A length or a magic that no batch has. Kafka throws here.
    Impossible,
}

impl<'a> Frames<'a> {
    /// Opens the first `max_bytes` of a file.
    pub fn open(disk: &'a Disk, path: &Path, max_bytes: Option<u64>) -> io::Result<Self> {
        let file = disk.open(path)?;
        let length = file.length().min(max_bytes.unwrap_or(u64::MAX));
        Ok(Self { window: Window::new(file, length), length, cap: disk.options().decompressed_cap })
    }

    /// What starts at `position`.
    pub fn at(&mut self, position: u64) -> io::Result<Frame> {
        let bytes = self.window.fill(position, HEADER_SIZE)?;
        let smallest = Header::least_size(0);
        Ok(match batch::claimed_size(bytes) {
            _ if bytes.len() <= MAGIC_POSITION + 1 => Frame::End,
            Some(size) if size >= smallest && position + size as u64 > self.length => Frame::End,
            _ => Header::parse(bytes).map_or(Frame::Impossible, Frame::Batch),
        })
    }

    /// The batch whose header is at `position`. `None` if it is over the cap, or the file has shrunk.
    pub fn batch(&mut self, header: Header, position: u64) -> io::Result<Option<Batch<'_>>> {
        if header.size_bytes > self.cap.max(BUFFER_BYTES) + LOG_OVERHEAD {
            return Ok(None);
        }
        let bytes = self.window.fill(position, header.size_bytes)?.get(..header.size_bytes);
        Ok(bytes.map(|bytes| Batch { header, position, bytes }))
    }
}

/// The dump of one file.
struct Progress<'a> {
    path: &'a Path,
    payloads: Payloads<'a>,
    text: Vec<u8>,
    last_offset: i64,
    non_consecutive: Vec<(i64, i64)>,
}

impl Tool<'_> {
    pub(super) fn log(&mut self, path: &Path) -> Result<()> {
        let mut frames =
            Frames::open(self.disk, path, self.options.max_bytes).map_err(unreadable(path))?;
        if let Some(line) = first_line(path) {
            writeln!(self.out, "{line}")?;
        }
        let payloads = Payloads { options: self.options, topic: self.topic_of(path) };
        let mut progress = Progress {
            path,
            payloads,
            text: Vec::new(),
            last_offset: -1,
            non_consecutive: Vec::new(),
        };
        let (mut position, mut decoder) = (0, self.disk.decoder());
        let last = loop {
            let frame = frames.at(position).map_err(unreadable(path))?;
            let Frame::Batch(header) = frame else { break frame };
            let Some(batch) = frames.batch(header, position).map_err(unreadable(path))? else {
                break Frame::Impossible;
            };
            self.batch(&batch, &mut decoder, &mut progress)?;
            position += header.size_bytes as u64;
        };
        self.out.write_all(&progress.text)?;
        self.complaints.add(Kind::NonConsecutive, path, progress.non_consecutive);

        match last {
            Frame::End if position == frames.length || self.options.max_bytes.is_some() => {
                return Ok(());
            }
            Frame::End => {
                let (rest, name) = (frames.length - position, name_of(path));
                writeln!(
                    self.out,
                    "Found {rest} invalid bytes at the end of {}",
                    printable(&name)
                )?;
            }
            _ => {}
        }
        self.rest_of_log(path, position)
    }

    /// Reports the bytes from `position` on, unless they are a preallocated segment's zeros.
    fn rest_of_log(&mut self, path: &Path, position: u64) -> Result<()> {
        let mut walker = self.disk.open(path).map_err(unreadable(path))?.walk();
        walker.seek(position, None);
        let why = match walker.next_event() {
            None | Some(Event::Padding { .. }) => return Ok(()),
            Some(Event::Damage(damage)) => damage.to_string(),
            Some(Event::Batch(_)) => {
                "The batch there is larger than --max-decompressed.".to_owned()
            }
        };
        let advice = "Without --files, `klogscan dump` reads on past damage.";
        self.fault(path, format_args!("The dump stops at position {position}. {why} {advice}"))
    }

    fn batch(
        &mut self,
        batch: &Batch,
        decoder: &mut Decoder,
        progress: &mut Progress,
    ) -> Result<()> {
        let is_valid = batch.header.checksum(batch.bytes) == batch.header.crc;
        batch_line(&mut progress.text, batch, is_valid);
        let mut fault =
            (!is_valid).then(|| "The batch does not have the checksum that it should.".to_owned());
        if self.options.deep_iteration {
            let records = decoder.records(batch);
            let failure = records.as_ref().err().cloned().map(Err);
            for record in records.into_iter().flatten().chain(failure) {
                match record {
                    Ok(record) => self.record(&batch.header, &record, is_valid, progress)?,
                    Err(error) => {
                        fault = fault.or(Some(Damage::in_records(batch, &error).to_string()))
                    }
                }
            }
            decoder.release();
        }
        if fault.is_some() || progress.text.len() >= BUFFER_BYTES {
            self.spill(progress)?;
        }
        let position = batch.position;
        fault.map_or(Ok(()), |why| {
            self.fault(progress.path, format_args!("Position {position}: {why}"))
        })
    }

    fn spill(&mut self, progress: &mut Progress) -> io::Result<()> {
        self.out.write_all(&progress.text)?;
        progress.text.clear();
        Ok(())
    }

    fn record(
        &mut self,
        header: &Header,
        record: &Record,
        is_valid: bool,
        progress: &mut Progress,
    ) -> io::Result<()> {
        let previous = std::mem::replace(&mut progress.last_offset, record.offset);
        if record.offset != previous.wrapping_add(1)
            && progress.non_consecutive.len() < self.complaints.room()
        {
            progress.non_consecutive.push((previous, record.offset));
        }
        let text = &mut progress.text;
        let start = text.len();
        if !self.options.skip_record_metadata {
            record_metadata(text, header, record, is_valid);
        }
        if self.options.print_data_log && !header.is_control() {
            let first_gap = if self.options.skip_record_metadata { "| " } else { " " };
            progress.payloads.append(text, header, record, first_gap);
        }
        if self.options.escaped {
            let line = text.split_off(start);
            text.extend(printable(&String::from_utf8_lossy(&line)).as_bytes());
        }
        text.push(b'\n');
        if text.len() >= BUFFER_BYTES { self.spill(progress) } else { Ok(()) }
    }
}

/// Kafka throws on a name without its numbers. Here the line is left out.
fn first_line(path: &Path) -> Option<String> {
    let name = name_of(path);
    match name.split_once(FileKind::MetadataSnapshot.name()).map(|(stem, _)| stem) {
        None => Some(format!("Log starting offset: {}", base_offset(path)?)),
        Some("bootstrap") => Some("KRaft bootstrap snapshot".to_owned()),
        Some(stem) => {
            let (offset, epoch) = stem.split_once('-')?;
            let (offset, epoch): (i64, i32) = (offset.parse().ok()?, epoch.parse().ok()?);
            Some(format!("Snapshot end offset: {offset}, epoch: {epoch}"))
        }
    }
}

fn word(out: &mut Vec<u8>, label: &str, word: &str) {
    out.extend_from_slice(label.as_bytes());
    out.extend_from_slice(word.as_bytes());
}

fn flag(out: &mut Vec<u8>, label: &str, is_set: bool) {
    word(out, label, if is_set { "true" } else { "false" });
}

fn time_label(header: &Header) -> &'static str {
    match header.magic {
        0 => " NoTimestampType: ",
        _ if header.is_log_append_time() => " LogAppendTime: ",
        _ => " CreateTime: ",
    }
}

fn batch_line(out: &mut Vec<u8>, batch: &Batch, is_valid: bool) {
    let header = &batch.header;
    if header.magic == 2 {
        number(out, "baseOffset: ", header.base_offset);
        number(out, " lastOffset: ", header.last_offset);
        number(out, " count: ", header.record_count);
        number(out, " baseSequence: ", header.base_sequence);
        number(out, " lastSequence: ", header.sequence_at(header.last_offset));
        number(out, " producerId: ", header.producer_id);
        number(out, " producerEpoch: ", header.producer_epoch);
        number(out, " partitionLeaderEpoch: ", header.leader_epoch);
        flag(out, " isTransactional: ", header.is_transactional());
        flag(out, " isControl: ", header.is_control());
        word(out, " deleteHorizonMs: ", &optional_long(header.delete_horizon_ms()));
    } else {
        number(out, "offset: ", header.last_offset);
    }
    number(out, " position: ", batch.position);
    number(out, time_label(header), header.max_timestamp);
    number(out, " size: ", header.size_bytes);
    number(out, " magic: ", header.magic);
    word(out, " compresscodec: ", header.codec().map_or("unknown", |codec| codec.name()));
    number(out, " crc: ", header.crc);
    flag(out, " isvalid: ", is_valid);
    out.push(b'\n');
}

fn record_metadata(out: &mut Vec<u8>, header: &Header, record: &Record, is_valid: bool) {
    let size = |bytes: Option<&[u8]>| bytes.map_or(-1, |bytes| bytes.len() as i64);
    number(out, "| offset: ", record.offset);
    number(out, time_label(header), record.timestamp);
    number(out, " keySize: ", size(record.key));
    number(out, " valueSize: ", size(record.value));
    if header.magic == 2 {
        number(out, " sequence: ", header.sequence_at(record.offset));
        out.extend_from_slice(b" headerKeys: [");
        for (place, (name, _)) in record.headers.enumerate() {
            word(out, if place == 0 { "" } else { "," }, &java::string(name));
        }
        out.push(b']');
    } else if let Some(message) = Header::parse(record.bytes) {
        // A message inside a wrapper gets here only with a good checksum of its own.
        flag(out, " isValid: ", is_valid || header.is_wrapper());
        number(out, " crc: ", message.crc);
    }
    if header.is_control() {
        out.extend(payload::control(record).as_bytes());
    }
}
