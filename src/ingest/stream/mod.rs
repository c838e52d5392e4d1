//! Inputs that are read once from start to end: archives, bundles, listings and piped segments.
//!
//! Each is known by its first bytes and never by its name.

mod archive;
mod in_memory;
mod internal;
mod sink;
mod unpacked;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use super::attachments::text::Parts;
use super::counted::Counted;
use super::sniff::{self, Form};
use super::{Groups, Options, attachments};
use crate::base::error::{Error, Result};
use crate::base::text::shell_word;
use crate::model::{Capture, bundle};
use crate::source::Disk;
use crate::source::archive::{tar, zip};
use crate::source::window::CHUNK;

/// What reports call standard input.
const STDIN: &str = "stdin";

/// Reads the input called `path`, which is `-` for standard input.
pub fn read(
    path: &Path,
    reader: &mut dyn Read,
    disk: &Disk,
    options: &Options,
) -> Result<Vec<Capture>> {
    let is_stdin = path.as_os_str() == "-";
    let name = if is_stdin { Path::new(STDIN) } else { path };
    let length = path.metadata().ok().filter(|file| !is_stdin && file.is_file()).map(|f| f.len());
    disk.expect(length.unwrap_or(0));

    let total = &Cell::new(0);
    let counted = BufReader::with_capacity(CHUNK / 4, Counted { inner: reader, disk, total });
    let mut content = sniff::open(counted).map_err(|cause| unreadable(name, cause))?;
    let (source, reader) = (Source { name, disk, options }, &mut content.reader);
    let in_place = length.is_some() && !content.was_compressed;
    let mut captures = match content.form {
        Form::Bundle => source.bundle(reader)?,
        Form::Tar => vec![source.archive(|visit| tar::read(reader, visit))?],
        Form::Zip => {
            let file = if in_place { File::open(path) } else { seekable(reader) };
            let file =
                Counted { inner: file.map_err(|cause| unreadable(name, cause))?, disk, total };
            vec![source.archive(|visit| zip::read(file, visit))?]
        }
        Form::Segment => vec![source.segment(reader)?],
        Form::Text | Form::Unknown => {
            let file = in_place.then(|| disk.open(path).ok()).flatten();
            let parts = attachments::text::read(name, reader, file, options)?;
            total.set(length.filter(|_| in_place).unwrap_or(total.get()));
            vec![of_text(name, content.form, parts)?]
        }
        other => return Err(refusal(name, other)),
    };
    for capture in &mut captures {
        (capture.source, capture.bytes_read) = (name.display().to_string(), total.take());
    }
    Ok(captures)
}

/// One input, and how it is to be read.
#[derive(Clone, Copy)]
struct Source<'a> {
    /// What reports call it. Its members go by this name and their own path below it.
    name: &'a Path,
    disk: &'a Disk,
    options: &'a Options,
}

impl Source<'_> {
    /// Leaves of a bundle what a scan of its disks would have read.
    fn bundle(self, json: &mut dyn Read) -> Result<Vec<Capture>> {
        let mut captures = bundle::decode(self.name, json)?;
        captures
            .iter_mut()
            .for_each(|it| bundle::keep_events(it, |topic| self.options.wants(topic)));
        for broker in captures.iter_mut().flat_map(|capture| &mut capture.brokers) {
            bundle::keep_partitions(broker, |topic| self.options.wants(topic));
            broker.offsets.take_if(|_| self.options.groups == Groups::Skip);
            broker.journal.take_if(|_| !self.options.events);
            bundle::compact(broker, self.options.timelines);
        }
        Ok(captures)
    }
}

/// Copies a stream to a file without a name. A zip file keeps its table of contents at its end.
fn seekable(reader: &mut dyn Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(reader, &mut file)?;
    Ok(file)
}

fn of_text(name: &Path, form: Form, parts: Parts) -> Result<Capture> {
    match parts {
        Parts { listing: Some(listing), attachments } => Ok(Capture { attachments, ..listing }),
        Parts { attachments, .. } if attachments.is_empty() => Err(refusal(name, form)),
        Parts { attachments, .. } => Ok(Capture::of_attachments(attachments)),
    }
}

fn unreadable(name: &Path, cause: io::Error) -> Error {
    if cause.kind() != io::ErrorKind::UnexpectedEof {
        return Error::io("read", name, cause);
    }
    Error::new(format_args!("{} is cut off before anything can be read from it", name.display()))
        .with_help("Copy it again, and compare its size with the original's.")
}

fn refusal(name: &Path, form: Form) -> Error {
    const INPUTS: &str = "Give a segment, a partition or log directory, a tar or zip archive, a \
                          bundle, a broker's log, a config file, or the output of ls -l, du, df, \
                          kafka-log-dirs, kafka-dump-log or kafka-consumer-groups.";
    let error = |what: &str| Error::new(format_args!("{} {what}", name.display()));
    match form {
        Form::Empty if name == Path::new(STDIN) => error("is empty")
            .with_help("The command before the pipe gave nothing. Run it alone to see why."),
        Form::Empty => error("is empty").with_help(INPUTS),
        Form::Foreign(tool) => {
            let file = shell_word(&name.to_string_lossy());
            error(&format!("is compressed with {tool}, and klogscan reads only gzip and zstd"))
                .with_help(format!("Unpack it on the way: {tool} -dc {file} | klogscan -"))
        }
        Form::TarThroughTerminal => error("is tar's output as a terminal has garbled it")
            .with_help("Run `kubectl exec`, `docker exec` or `ssh` without -t, and without 2>&1."),
        _ => Error::new(format_args!("unrecognized input: {}", name.display())).with_help(INPUTS),
    }
}
