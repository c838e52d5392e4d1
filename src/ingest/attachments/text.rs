//! Tells what a text holds, and reads each part of it.

use std::io::{self, BufRead, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::settings;
use crate::base::error::{Error, Result};
use crate::base::pattern;
use crate::base::text::decode;
use crate::base::units::{MIB, size};
use crate::ingest::{Options, broker_log, listing};
use crate::model::Capture;
use crate::model::attachment::{Attachment, Content};
use crate::source::broker_log::{Line, Text, is_log, without_messages};
use crate::source::output::{self, df, open_files};
use crate::source::{DiskFile, consumer_groups};

/// A text up to this size may be a paste of several things. The start of a longer one decides.
const MAX_PASTE_BYTES: u64 = MIB;
/// The longest text other than a log that is read: a listing of some two million files.
const MAX_TEXT_BYTES: u64 = 256 * MIB;

/// What a text holds.
#[derive(Default)]
pub struct Parts {
    /// The partitions that it lists.
    pub listing: Option<Capture>,
    pub attachments: Vec<Attachment>,
}

/// Reads the text called `name`. A log is streamed, and anything else is held in memory.
///
/// `file` has the same bytes as `reader`, if they come straight from a file. Several threads can
/// read a long log from there.
pub fn read(
    name: &Path,
    reader: &mut dyn BufRead,
    file: Option<DiskFile<'_>>,
    options: &Options,
) -> Result<Parts> {
    let failed = |cause| Error::io("read", name, cause);
    let path = &name.display().to_string();
    let has_hole = skip_hole(reader).map_err(failed)?;
    let mut bytes = Vec::new();
    let failure = reader.take(MAX_PASTE_BYTES).read_to_end(&mut bytes).err();
    let is_whole = failure.is_none() && (bytes.len() as u64) < MAX_PASTE_BYTES;
    if !is_whole && is_log(&decode(&bytes)) {
        let is_utf16 = matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        if let Some(file) = file.filter(|_| !is_utf16 && !has_hole) {
            let attachments = broker_log::read(path, Text::File(&mut file.reader()), options);
            return Ok(Parts { listing: None, attachments });
        }
        let rest: Box<dyn Read> =
            if failure.is_some() { Box::new(io::empty()) } else { Box::new(reader) };
        let mut whole = Cursor::new(bytes).chain(rest);
        let mut attachments = match is_utf16 {
            true => {
                broker_log::read(path, Text::Stream(&mut DecodeReaderBytes::new(whole)), options)
            }
            false => broker_log::read(path, Text::Stream(&mut whole), options),
        };
        attachments.extend(failure.map(|cause| broker_log::cut_off(path, &cause)));
        return Ok(Parts { listing: None, attachments });
    }
    failure.map_or(Ok(()), |cause| Err(failed(cause)))?;
    if decode(&bytes[..bytes.len().min(1024)]).contains('\0') && !is_log(&decode(&bytes)) {
        return Ok(Parts::default());
    }
    reader.take(MAX_TEXT_BYTES - bytes.len() as u64).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 == MAX_TEXT_BYTES {
        return Err(Error::new(format_args!("{path} is larger than {}", size(MAX_TEXT_BYTES)))
            .with_help(
                "Only a broker's log may be larger, and this text does not start like one.",
            ));
    }
    of_paste(name, &decode(&bytes), options)
}

/// Whether a file that starts with `head` is a log, and so not a segment.
pub fn starts_log(head: &[u8]) -> bool {
    decode(head).lines().any(|line| Line::parse(line).level.is_some())
}

/// `logrotate` with `copytruncate` leaves zeros before the first line of a log. Returns whether there
/// were any.
fn skip_hole(reader: &mut dyn BufRead) -> io::Result<bool> {
    if !reader.fill_buf()?.starts_with(&[0, 0]) {
        return Ok(false);
    }
    let mut skipped = 0;
    // A device such as /dev/zero never ends.
    while skipped < 4 * MAX_TEXT_BYTES {
        let zeros = reader.fill_buf()?.iter().take_while(|byte| **byte == 0).count();
        if zeros == 0 {
            break;
        }
        reader.consume(zeros);
        skipped += zeros as u64;
    }
    Ok(true)
}

fn of_paste(name: &Path, text: &str, options: &Options) -> Result<Parts> {
    let path = &name.display().to_string();
    let mut parts = Parts::default();
    let has_log = is_log(text);
    let rest = if has_log { &without_messages(text) } else { text };
    if has_log {
        parts.attachments = broker_log::read(path, Text::Stream(&mut text.as_bytes()), options);
    }
    if let Some(files) = open_files::parse(rest) {
        parts.attachments.push(Attachment::new(path, Content::OpenFiles(files)));
    }
    let volumes = df::parse(rest);
    if !volumes.is_empty() {
        parts.attachments.push(Attachment::new(path, Content::Volumes(volumes)));
    }
    match consumer_groups::rows(path, rest) {
        Ok(rows) => parts.attachments.push(Attachment::new(path, Content::Commits(rows))),
        Err(error) if rest.contains("CURRENT-OFFSET") => return Err(error),
        Err(_) => {}
    }
    // A path in an exception is no listing.
    let shows_command =
        pattern!(r#"(?m)^\W*[-d][-r][-w][-xs][-r]|[$#] (ls|ll|du)\s|"logDirs"|^Dumping "#);
    if !has_log || shows_command.is_match(rest) {
        let (listing, contents) = listing::read(name, rest, options)?;
        parts.listing = listing;
        parts.attachments.extend(contents.into_iter().map(|it| Attachment::new(path, it)));
    }
    let has_other_parts = parts.listing.is_some() || !parts.attachments.is_empty();
    let remainder = if has_other_parts { output::blanked(rest) } else { rest.to_owned() };
    // A log names keys in its messages, and its reader has taken the settings that it lists.
    let is_setting = pattern!(r"(?m)^\s*[a-zA-Z][\w.]*=|onfigs for |PartitionCount");
    if !has_log || is_setting.is_match(&remainder) {
        match settings::of_text(path, remainder) {
            Some(Ok(settings)) => parts.attachments.push(settings),
            Some(Err(error)) if !has_other_parts => return Err(error),
            Some(Err(error)) if is_setting.is_match(rest) => {
                let why = format!("its settings were not understood ({error})");
                parts.attachments.push(Attachment::new(path, Content::Unreadable { why }));
            }
            _ => {}
        }
    }
    Ok(parts)
}
