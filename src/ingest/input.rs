//! Turns the paths on a command line into captures, whatever kind of input each one is.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::assemble::{self, Listed, is_metadata_log};
use super::locate::{Place, Places};
use super::remote::RemoteReplay;
use super::tree::Tree;
use super::{Groups, Options, attachments, metadata, offsets, remote, stream};
use crate::base::error::{Error, Result};
use crate::format::names::{DirName, DirState, FileKind, FileName, OFFSETS_TOPIC};
use crate::model::{Broker, Capture, Location, Origin};
use crate::source::{Disk, Mount};

/// No more neighbouring folders than this are asked whether they are volumes of the same node.
const MAX_NEIGHBOURS: usize = 256;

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
    let is_read = file.take(stream::SNIFFED_BYTES).read_to_end(&mut head).is_ok();
    if name.is_some_and(|name| name.offset.is_some() || !name.kind.is_numbered()) {
        // A container runtime names its logs 0.log, 1.log and so on.
        return head.first() == Some(&0) || !attachments::text::starts_log(&head);
    }
    is_read && !stream::recognises(&head) && mount.holds_batches(path)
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

/// Reads places on the local disk, with the metadata log and group offsets that lie beside them.
pub fn local(places: Places, mount: &Mount<'_>, options: &Options) -> Capture {
    let disk = mount.disk();
    let before = disk.bytes_read();
    let complete = |dirs: &mut Vec<Listed>, broker: &mut Broker| {
        add_other_volumes(mount, dirs);
        let metadata_log = partition_dirs(dirs, is_metadata_log).pop();
        broker.metadata = metadata_log
            .map(|dir| metadata::read(&mount.partition(dir), metadata::Selection::of(dirs)));
        if dirs.iter().any(|listed| remote::is_needed(&listed.dir)) {
            let logs = partition_dirs(dirs, |name| RemoteReplay::partition_of(name).is_some());
            broker.remote_metadata = remote::read(mount, &logs);
        }
        let is_offsets = |name: &str| {
            DirName::parse(name)
                .is_some_and(|name| name.topic == OFFSETS_TOPIC && name.state == DirState::Live)
        };
        let offsets_logs = partition_dirs(dirs, is_offsets);
        if options.groups != Groups::Skip && !offsets_logs.is_empty() {
            broker.offsets = Some(offsets::read(mount, &offsets_logs));
        }
    };
    let mut capture = assemble::capture(mount, places, Origin::Directory, options, complete);
    if options.groups != Groups::Skip {
        disk.overlap(|| offsets::find_next_records(disk, &mut capture.brokers, &mut []));
    }
    Capture { bytes_read: disk.bytes_read() - before, ..capture }
}

/// The paths of a node's partition directories whose names match.
pub fn partition_dirs(dirs: &[Listed], matches: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let paths = |listed: &Listed| -> Vec<PathBuf> {
        let names = listed.partition_names.iter().filter(|name| matches(name));
        names.map(|name| Path::new(&listed.dir.path).join(name)).collect()
    };
    dirs.iter().flat_map(paths).collect()
}

/// Adds the node's other log directories, without their partitions. They are looked for where
/// installations put them: `data1` beside `data2`, or `data-0/kafka-log0` and `data-1/kafka-log0`.
fn add_other_volumes(mount: &Mount<'_>, dirs: &mut Vec<Listed>) {
    let known: Vec<PathBuf> =
        dirs.iter().filter_map(|listed| fs::canonicalize(&listed.dir.path).ok()).collect();
    let Some(first) = known.first().filter(|_| dirs[0].dir.meta.is_some()) else { return };
    let children = |dir: &Path| -> Vec<PathBuf> {
        let entries = fs::read_dir(dir).into_iter().flatten().flatten().take(MAX_NEIGHBOURS);
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    let siblings = first.parent().map(children).unwrap_or_default();
    let uncles = first.parent().and_then(Path::parent).map(children).unwrap_or_default();
    let mut candidates = siblings;
    for uncle in uncles.iter().filter(|uncle| Some(uncle.as_path()) != first.parent()) {
        candidates.push(uncle.clone());
        candidates.extend(first.file_name().map(|name| uncle.join(name)));
    }
    let lacks_metadata = dirs[0].dir.meta.as_ref().is_some_and(|meta| meta.version == 1)
        && !dirs.iter().any(Listed::has_metadata_log);
    if lacks_metadata {
        candidates
            .extend(uncles.iter().flat_map(|uncle| children(uncle)).take(16 * MAX_NEIGHBOURS));
    }
    for dir in candidates {
        if known.contains(&dir) || !is_same_node(mount, &dir, &dirs[0]) {
            continue;
        }
        let listed =
            assemble::list(mount, &Place { dir, chosen: Some(Vec::new()) }, &Options::default());
        if dirs
            .iter()
            .all(|known| known.dir.path != listed.dir.path && known.is_sibling_of(&listed))
        {
            dirs.push(listed);
        }
    }
}

/// A first test that reads one small file.
fn is_same_node(mount: &Mount<'_>, dir: &Path, node: &Listed) -> bool {
    let path = dir.join(FileKind::MetaProperties.name());
    let bytes = path.is_file().then(|| mount.small_file(&path)?.ok()).flatten();
    let meta =
        bytes.and_then(|bytes| crate::format::checkpoint::parse_meta_properties(&bytes).ok());
    meta.zip(node.dir.meta.as_ref())
        .is_some_and(|(a, b)| (a.node_id, &a.cluster_id) == (b.node_id, &b.cluster_id))
}
