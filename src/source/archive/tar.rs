//! Reads a tar stream once, from start to end.
//!
//! The `tar` crate parses the headers. Its own iterator is not used, because it holds extension
//! headers of any size in memory, hides the holes of GNU sparse files, and does not know PAX ones.

use std::io::{self, Read, Take};

use tar::{EntryType, GnuExtSparseHeader, GnuSparseHeader, Header};

use super::pax::{self, Extensions, MAX_EXTENTS};
use super::{BLOCK, Body, Flaw, Kind, Member, Visitor, clean_path, corrupt};
use crate::base::error::Result;

/// A larger extension header is passed over.
const LARGEST_EXTENSION: u64 = 8 << 20;

/// Whether `head` starts with the header of a member, in any dialect.
pub fn is_header(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK) else { return false };
    let unsummed = 148..156;
    let byte = |(index, byte): (usize, &u8)| if unsummed.contains(&index) { b' ' } else { *byte };
    let sum: u32 = block.iter().enumerate().map(byte).map(u32::from).sum();
    Header::from_byte_slice(block).cksum().is_ok_and(|stored| stored == sum)
}

/// Gives every file, directory and hard link to `visit`, and returns the first flaw if there is one.
/// After a corrupt header it goes on at the next good one, and archives that follow one another are
/// read as one.
pub fn read(input: &mut dyn Read, visit: &mut Visitor<'_>) -> Result<Option<Flaw>> {
    let mut extensions = Extensions::default();
    // Zeros end an archive, and what follows them matters only if a member comes after it.
    let (mut first_flaw, mut ended, mut skipped) = (None, false, false);
    let bad_header = || Flaw { member: None, cause: corrupt("a member's header is unreadable") };
    loop {
        let mut header = Header::new_old();
        if let Err(cause) = input.read_exact(header.as_mut_bytes()) {
            let flaw = (!ended || fails_checksum(&cause)).then_some(Flaw { member: None, cause });
            return Ok(first_flaw.or(flaw));
        }
        if !is_header(header.as_bytes()) {
            skipped |= header.as_bytes() != &[0; BLOCK];
            if skipped && !ended {
                first_flaw.get_or_insert_with(bad_header);
            }
            (ended, extensions) = (true, Extensions::default());
            continue;
        }
        if skipped {
            first_flaw.get_or_insert_with(bad_header);
        }
        ended = false;
        if let Some(flaw) = entry(input, &header, &mut extensions, visit)? {
            first_flaw.get_or_insert(flaw);
        }
    }
}

/// Whether an error after the last member says that the bytes before it were wrong. Anything else
/// there is padding, or the end.
fn fails_checksum(cause: &io::Error) -> bool {
    cause.to_string().contains("checksum")
}

/// Reads what follows one header, up to the next.
fn entry(
    input: &mut dyn Read,
    header: &Header,
    extensions: &mut Extensions,
    visit: &mut Visitor<'_>,
) -> Result<Option<Flaw>> {
    use EntryType::{GNULongLink, GNULongName, XGlobalHeader, XHeader};
    if matches!(header.entry_type(), GNULongLink | GNULongName | XGlobalHeader | XHeader) {
        let failure = read_extension(input, header, extensions).err();
        return Ok(failure.map(|cause| Flaw { member: None, cause }));
    }
    let mut extensions = std::mem::take(extensions);
    let member = member(header, &extensions);
    let flaw = |cause| Flaw { member: member.as_ref().map(|member| member.path.clone()), cause };
    let stored_bytes = match stored_bytes(input, header, &mut extensions) {
        Ok(bytes) => bytes,
        Err(cause) => return Ok(Some(flaw(cause))),
    };
    let mut stored = input.take(stored_bytes);
    if let Some(member) = &member {
        let failure = match body(&mut stored, extensions) {
            Ok(mut body) => {
                visit(member, &mut body)?;
                body.into_failure()
            }
            Err(cause) => Some(cause),
        };
        if let Some(cause) = failure {
            return Ok(Some(flaw(cause)));
        }
    }
    Ok(finish(stored, stored_bytes).err().map(|cause| Flaw { member: None, cause }))
}

fn read_extension(input: &mut dyn Read, header: &Header, into: &mut Extensions) -> io::Result<()> {
    let stored_bytes = header.entry_size()?;
    let mut stored = input.take(stored_bytes);
    let mut bytes = Vec::new();
    if stored_bytes <= LARGEST_EXTENSION {
        stored.read_to_end(&mut bytes)?;
    }
    let name = || Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned());
    match header.entry_type() {
        EntryType::GNULongName => into.path = name(),
        EntryType::GNULongLink => into.link = name(),
        EntryType::XHeader => into.add_records(&bytes),
        _ => {}
    }
    finish(stored, stored_bytes)
}

/// `None` for devices and the like, and for names that are passed over.
fn member(header: &Header, extensions: &Extensions) -> Option<Member> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let name = extensions.sparse_path.clone().or_else(|| extensions.path.clone());
    let mut name = name.unwrap_or_else(|| text(&header.path_bytes()));
    let kind = match header.entry_type() {
        EntryType::Directory => Kind::Directory,
        EntryType::Regular if name.ends_with('/') => Kind::Directory,
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Kind::File,
        EntryType::Symlink => Kind::Symlink,
        EntryType::Link => {
            let target = extensions.link.clone().or_else(|| Some(text(&header.link_name_bytes()?)));
            Kind::HardLink(clean_path(&target?)?)
        }
        _ => return None,
    };
    if kind == Kind::Directory {
        name.push('/');
    }
    let whole_seconds = || i64::try_from(header.mtime().ok()?).ok()?.checked_mul(1000);
    let mtime_ms = extensions.mtime_ms.or_else(whole_seconds);
    Some(Member { path: clean_path(&name)?, kind, mtime_ms })
}

/// The bytes of a member's content. The map of an old GNU sparse file lies in and after its header,
/// and is moved to `extensions`.
fn stored_bytes(
    input: &mut dyn Read,
    header: &Header,
    extensions: &mut Extensions,
) -> io::Result<u64> {
    if let Some(gnu) = header.as_gnu().filter(|_| header.entry_type().is_gnu_sparse()) {
        extensions.sparse_length = Some(gnu.real_size()?);
        add_extents(&gnu.sparse, &mut extensions.sparse_map)?;
        let mut continued = gnu.is_extended();
        while continued {
            let mut more = GnuExtSparseHeader::new();
            input.read_exact(more.as_mut_bytes())?;
            add_extents(more.sparse(), &mut extensions.sparse_map)?;
            continued = more.is_extended();
        }
    }
    match header.entry_type() {
        EntryType::Directory | EntryType::Symlink => Ok(0),
        _ => extensions.stored_bytes.map_or_else(|| header.entry_size(), Ok),
    }
}

fn add_extents(slots: &[GnuSparseHeader], map: &mut Vec<u64>) -> io::Result<()> {
    if map.len() > 2 * MAX_EXTENTS {
        return Err(corrupt("a sparse file is in too many pieces"));
    }
    for slot in slots.iter().filter(|slot| !slot.is_empty()) {
        map.extend([slot.offset()?, slot.length()?]);
    }
    Ok(())
}

fn body<'a>(stored: &'a mut Take<&mut dyn Read>, extensions: Extensions) -> io::Result<Body<'a>> {
    let length = extensions.sparse_length.unwrap_or(stored.limit());
    if i64::try_from(length).is_err() {
        return Err(corrupt("a member is longer than any file can be"));
    }
    if extensions.sparse_length.is_none() {
        return Ok(Body::plain(stored, length));
    }
    let map = if extensions.map_follows { pax::read_map(stored)? } else { extensions.sparse_map };
    let extents = pax::extents(&map, length, stored.limit())?;
    Ok(Body::sparse(stored, length, extents))
}

/// Passes over what is left of a content of `stored_bytes`, and over its padding.
fn finish(mut stored: Take<&mut dyn Read>, stored_bytes: u64) -> io::Result<()> {
    let padding = stored_bytes.wrapping_neg() % BLOCK as u64;
    stored.set_limit(stored.limit().saturating_add(padding));
    io::copy(&mut stored, &mut io::sink())?;
    if stored.limit() == 0 { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
