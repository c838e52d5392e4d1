//! Reads a zip file by its central directory; or, if that was cut off, member by member.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use zip::read::{ZipFile, read_zipfile_from_stream_with_options};
use zip::result::ZipError;
use zip::{ExtraField, ZipArchive, ZipReadOptions};

use super::{Body, Flaw, Kind, Member, Visitor, clean_path};
use crate::base::error::Result;
use crate::source::window::CHUNK;

/// The first bytes of a member's header, and so of a zip file.
pub const MAGIC: &[u8] = b"PK\x03\x04";
const HEADER_SIZE: usize = 30;
/// A writer that cannot seek puts a member's sizes after its content, behind these bytes.
const DESCRIPTOR_MAGIC: &[u8] = b"PK\x07\x08";
/// With 64-bit sizes: the magic, a checksum, and the packed and the plain size.
const DESCRIPTOR_SIZE: usize = 24;
/// From 1601, where Windows starts counting, to 1970.
const WINDOWS_EPOCH_MS: i64 = 11_644_473_600_000;

/// Gives every file and directory to `visit`, and returns the first flaw if there is one.
pub fn read(file: impl Read + Seek, visit: &mut Visitor<'_>) -> Result<Option<Flaw>> {
    let mut file = BufReader::with_capacity(CHUNK / 8, file);
    // The directory that is found in a cut-off file can be that of a zip file stored inside it.
    let whole = ZipArchive::new(&mut file).ok().filter(|archive| archive.offset() == 0);
    let Some(mut archive) = whole else { return read_without_directory(&mut file, visit) };
    let mut first_flaw = None;
    for index in 0..archive.len() {
        let flaw = match archive.by_index(index) {
            Ok(mut entry) => give(&mut entry, visit)?,
            Err(cause) => Some(Flaw { member: None, cause: io_error(cause) }),
        };
        first_flaw = first_flaw.or(flaw);
    }
    Ok(first_flaw)
}

fn io_error(cause: ZipError) -> io::Error {
    match cause {
        ZipError::Io(cause) => cause,
        other => io::Error::other(other.to_string()),
    }
}

fn give(entry: &mut ZipFile<'_, impl Read>, visit: &mut Visitor<'_>) -> Result<Option<Flaw>> {
    // Some Windows tools write their own separator.
    let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
    let Some(path) = clean_path(&name) else { return Ok(None) };
    let kind = match name.ends_with('/') {
        _ if entry.is_symlink() => Kind::Symlink,
        true => Kind::Directory,
        false => Kind::File,
    };
    let member = Member { path, kind, mtime_ms: mtime_ms(entry) };
    let length = entry.size().min(i64::MAX as u64);
    let mut body = Body::plain(entry, length);
    visit(&member, &mut body)?;
    // The checksum is compared by the read that meets the end.
    let failure = body.into_failure().or_else(|| entry.read(&mut [0]).err());
    Ok(failure.map(|cause| Flaw { member: Some(member.path), cause }))
}

/// The finest time that a member has. The one that all have names no zone, and is taken as UTC.
fn mtime_ms(entry: &ZipFile<'_, impl Read>) -> Option<i64> {
    let windows = entry.extra_data_fields().find_map(|field| match field {
        ExtraField::Ntfs(times) => Some((times.mtime() / 10_000) as i64 - WINDOWS_EPOCH_MS),
        _ => None,
    });
    let unix = entry.extra_data_fields().find_map(|field| match field {
        ExtraField::ExtendedTimestamp(times) => Some(i64::from(times.mod_time()?) * 1000),
        _ => None,
    });
    windows.filter(|ms| *ms > 0).or(unix).or_else(|| {
        let at = entry.last_modified()?;
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as i8);
        let civil = DateTime::new(at.year() as i16, month, day, hour, minute, second, 0).ok()?;
        Some(TimeZone::UTC.to_timestamp(civil).ok()?.as_millisecond())
    })
}

fn read_without_directory(
    file: &mut (impl BufRead + Seek),
    visit: &mut Visitor<'_>,
) -> Result<Option<Flaw>> {
    let mut start = 0;
    while let Ok((options, next)) = measure(file, start) {
        let Ok(Some(mut entry)) = read_zipfile_from_stream_with_options(file, options) else {
            break;
        };
        if let Some(flaw) = give(&mut entry, visit)? {
            return Ok(Some(flaw));
        }
        drop(entry);
        let Some(end) = next.or_else(|| file.stream_position().ok()) else { break };
        start = end;
    }
    Ok(Some(Flaw { member: None, cause: io::ErrorKind::UnexpectedEof.into() }))
}

/// Finds the sizes of the member at `start`, and where the next one starts, if its header leaves
/// them out. Leaves the file at `start`.
fn measure(
    file: &mut (impl BufRead + Seek),
    start: u64,
) -> io::Result<(ZipReadOptions<'static>, Option<u64>)> {
    let mut header = [0; HEADER_SIZE];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut header)?;
    let has_descriptor = header.starts_with(MAGIC) && header[6] & 8 != 0;
    let mut measured = (ZipReadOptions::new(), None);
    if has_descriptor {
        let names = little_endian(&header[26..28]) + little_endian(&header[28..30]);
        let content = file.seek(SeekFrom::Current(names as i64))?;
        let (packed_bytes, descriptor) = find_descriptor(file)?;
        let is_short = descriptor[16..].starts_with(b"PK");
        let (plain, size) = if is_short { (12..16, 16) } else { (16..24, DESCRIPTOR_SIZE) };
        let options = ZipReadOptions::new()
            .override_crc(little_endian(&descriptor[4..8]) as u32)
            .override_compressed_size(packed_bytes)
            .override_uncompressed_size(little_endian(&descriptor[plain]));
        measured = (options, Some(content + packed_bytes + size as u64));
    }
    file.seek(SeekFrom::Start(start))?;
    Ok(measured)
}

/// Reads on to the first descriptor whose packed size is its own distance from here.
fn find_descriptor(file: &mut impl BufRead) -> io::Result<(u64, [u8; DESCRIPTOR_SIZE])> {
    let (mut window, mut passed) = (Vec::new(), 0);
    while file.take(CHUNK as u64 / 8).read_to_end(&mut window)? > 0 {
        for at in memchr::memmem::find_iter(&window, DESCRIPTOR_MAGIC) {
            let distance = passed + at as u64;
            if let Some(descriptor) = window[at..].first_chunk::<DESCRIPTOR_SIZE>()
                && little_endian(&descriptor[8..12]) == distance & u64::from(u32::MAX)
            {
                return Ok((distance, *descriptor));
            }
        }
        passed += window.drain(..window.len().saturating_sub(DESCRIPTOR_SIZE)).len() as u64;
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}
