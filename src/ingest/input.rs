//! Turns the paths on a command line into captures, whatever kind of input each one is.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::directories::local;
use super::locate::Places;
use super::remote::{self};
use super::sniff::{SNIFFED_BYTES, recognises};
use super::tree::Tree;
use super::{Options, attachments, stream};
use crate::base::error::{Error, Result};
use crate::format::names::FileName;
use crate::model::{Capture, Location};
use crate::source::{Disk, Mount};

/// Reads every path. Local files and directories make one capture together, and each archive,
/// bundle or listing one of its own.
pub fn read(paths: &[PathBuf], disk: &Disk, options: &Options) -> Result<Vec<Capture>> {
    let mount = &Mount::local(disk);
    let mut places = Places::default();
    let mut streams = Vec::new();
    for path in paths {
        let metadata = || fs::metadata(path).map_err(|cause| Error::io("read", path, cause));
        if path.as_os_str() == "-" {
            streams.push(path);
        } else if metadata()?.is_dir() {
            add_dir(mount, path, &mut places)?;
        } else if metadata()?.is_file() && is_kafka_file(mount, path, &mut open(path)?) {
            places.add_file(&with_dir(path));
        } else {
            streams.push(path);
        }
    }
    let read_stream = |path: &&PathBuf| match path.to_str() {
        Some("-") => stream::read(path, &mut io::stdin(), disk, options),
        _ => stream::read(path, &mut open(path)?, disk, options),
    };
    // Pipes may have to be drained in order, and unpacking is bound by the disk.
    let streamed: Vec<Result<Vec<Capture>>> =
        if options.needs_files || !streams.iter().all(|path| path.is_file()) {
            streams.iter().map(read_stream).collect()
        } else {
            streams.par_iter().map(read_stream).collect()
        };
    let mut captures =
        streamed.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect::<Vec<_>>();
    let attachments = attachments::of_files(&std::mem::take(&mut places.others), disk, options);
    if !places.places.is_empty() {
        captures.insert(0, Capture { attachments, ..local(places, mount, options) });
    } else if !attachments.is_empty() {
        captures
            .push(Capture { problems: places.problems, ..Capture::of_attachments(attachments) });
    }
    attachments::gather(&mut captures, options)?;
    if options.timelines {
        let brokers = captures.iter_mut().flat_map(|capture| &mut capture.brokers);
        let partitions = brokers.flat_map(|it| &mut it.dirs).flat_map(|dir| &mut dir.partitions);
        let readable = partitions.filter(|it| !matches!(it.location, Location::Nowhere));
        let readable = readable.collect::<Vec<_>>().into_par_iter().with_max_len(1);
        disk.overlap(|| readable.for_each(|partition| super::timeline::add(disk, partition)));
    }
    remote::attach(&mut captures);
    Ok(captures)
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| Error::io("read", path, cause))
}

/// Spells a bare name as `./name`, so that it has a directory to look beside it in.
fn with_dir(path: &Path) -> PathBuf {
    let bare = |path: &Path| path.parent().is_some_and(|parent| parent.as_os_str().is_empty());
    let in_bare_dir = path.is_file() && path.parent().is_some_and(bare);
    if path.file_name().is_some() && (bare(path) || in_bare_dir) {
        Path::new(".").join(path)
    } else {
        path.to_owned()
    }
}

/// Whether a file is one of a broker's: by its name, or else by its content.
fn is_kafka_file(mount: &Mount<'_>, path: &Path, file: &mut File) -> bool {
    let name = path.file_name().and_then(|name| FileName::parse(name.to_str()?));
    let mut head = Vec::new();
    let is_read = file.take(SNIFFED_BYTES).read_to_end(&mut head).is_ok();
    if name.is_some_and(|name| name.offset.is_some() || !name.kind.is_numbered()) {
        // A container runtime names its logs 0.log, 1.log and so on.
        return head.first() == Some(&0) || !attachments::text::starts_log(&head);
    }
    is_read && !recognises(&head) && mount.holds_batches(path)
}

fn add_dir(mount: &Mount<'_>, path: &Path, places: &mut Places) -> Result<()> {
    fs::read_dir(path).map_err(|cause| Error::io("list", path, cause))?;
    let mut own = Places::default();
    mount.disk().overlap(|| own.add_dir(mount, &with_dir(path)));
    if own.places.is_empty() && !attachments::any_is_usable(&own.others) {
        let closed = own
            .problems
            .first()
            .map(|problem| format!(" {} could not be searched: {}.", problem.path, problem.why));
        return Err(Error::new(format_args!("{} holds nothing of Kafka's", path.display()))
            .with_help(format!(
                "Give a partition directory (such as orders-0, with files like \
                 00000000000000000000.log), a log directory (log.dirs in server.properties), or a \
                 folder above one.{}",
                closed.unwrap_or_default()
            )));
    }
    places.extend(own);
    Ok(())
}
