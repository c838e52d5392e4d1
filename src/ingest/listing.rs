//! A listing as a capture.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path};

use super::locate::Places;
use super::tree::{Content, MemoryTree, Tree};
use super::{Options, assemble, partition};
use crate::base::error::{Error, Result};
use crate::base::pattern;
use crate::base::units::clock_ms;
use crate::format::index::{Entry, OffsetEntry, TimeEntry};
use crate::format::names::{DirName, DirState, FileKind, FileName, Stage};
use crate::model::attachment::{ApplicationLogs, Content as Shown, DiskUse, EmptyLogDir};
use crate::model::{
    Broker, Capture, Depth, FileProblem, IndexFacts, ListedSizes, ListingFacts, LogDir, Origin,
    Partition, Segment, Usage,
};
use crate::settings::{LogConfig, paste};
use crate::source::folder::FileEntry;
use crate::source::listing::log_dirs::{self, BrokerSizes, DirSizes, ReplicaSize};
use crate::source::listing::{ListedDir, ListedFile, Listing};
use crate::source::output::du;
use crate::source::output::dump_log::{self, DumpedSegment};

/// What a partition is called when the paste does not say. It also reads well in a command.
const UNNAMED: &str = "PARTITION_DIR";

/// Reads the output of `ls`, `du`, `kafka-log-dirs` or `kafka-dump-log`. Returns the partitions that
/// the text shows, and whatever else it shows.
pub fn read(name: &Path, text: &str, options: &Options) -> Result<(Option<Capture>, Vec<Shown>)> {
    if let Some(brokers) = log_dirs::parse(text) {
        let brokers = brokers.map_err(|cause| {
            let name = name.display();
            Error::new(format_args!("{name} is not whole kafka-log-dirs output: {cause}"))
                .with_help("Redirect the tool's output to a file: copying breaks its long line.")
        })?;
        return Ok((Some(from_sizes(brokers, options)), Vec::new()));
    }
    let text = &paste::tidy(text);
    let dumped = dump_log::parse(text);
    // The tool's lines name a segment, and their payloads can look like anything.
    let of_dump =
        pattern!(r"(?m)^[> \t]*(Dumping|Found|baseOffset:|offset:|\|) .*$|^.*\s\d+ -> .*$");
    let text = &of_dump.replace_all(text, "");
    let mut listing = Listing::parse(text, options.now_ms.unwrap_or_else(clock_ms));
    let has_segments = |dir: &ListedDir| segment_files(dir).next().is_some();
    if !dumped.is_empty() {
        return Ok((Some(from_dump(&mut listing, dumped, options)), vec![Shown::DumpText]));
    } else if listing.dirs.values().any(has_segments) {
        return Ok((Some(from_files(&listing, options)), Vec::new()));
    } else if let Some(sizes) = du::parse(text) {
        return Ok((from_disk_use(&sizes, options), vec![Shown::DiskUse(sizes)]));
    }
    let mut dirs = listing.dirs.values().flat_map(|dir| &dir.dirs);
    let is_kafkas = |dir: &ListedDir| dir.whole || !dir.files.is_empty() || dir.dirs.len() > 1;
    if dirs.any(|name| DirName::parse(name).is_some()) && listing.dirs.values().any(is_kafkas) {
        return Err(Error::new(format_args!(
            "{} lists partitions, but not their files",
            name.display()
        ))
        .with_help("List them too: ls -lR --time-style=full-iso LOG_DIR"));
    }
    Ok((None, listing.dirs.values().filter_map(without_partitions).collect()))
}

/// What a directory is that has neither segments nor partitions.
fn without_partitions(dir: &ListedDir) -> Option<Shown> {
    let of_log4j = pattern!(
        r"^(server|controller|state-change|log-cleaner|kafka-authorizer|kafka-request|kafkaServer(-gc)?)\.(log|out)"
    );
    let logs = || dir.files.iter().filter(|(name, _)| of_log4j.is_match(name));
    let is_brokers = |name: &String| name.ends_with("-checkpoint") || name == "meta.properties";
    if dir.whole
        && dir.dirs.iter().all(|it| DirName::parse(it).is_none())
        && dir.files.keys().any(is_brokers)
    {
        let created_ms = dir.files.values().filter_map(|file| file.mtime_ms).min();
        return Some(Shown::EmptyLogDir(EmptyLogDir { created_ms }));
    }
    let bytes = logs().filter_map(|(_, file)| file.size_bytes).fold(0, u64::saturating_add);
    (bytes > 0)
        .then(|| Shown::ApplicationLogs(ApplicationLogs { files: logs().count() as u64, bytes }))
}

/// Adds the segments of a dump to a listing, which may be empty, and gives them the dump's facts.
fn from_dump(listing: &mut Listing, dumped: Vec<DumpedSegment>, options: &Options) -> Capture {
    let mut facts = Vec::new();
    for segment in dumped {
        let name = FileKind::Log.name_at(segment.base_offset);
        let own = Path::new(&segment.dir);
        let is_same = |path: &Path| path.ends_with(own) || own.ends_with(path);
        let listed =
            listing.dirs.iter().find(|(path, it)| is_same(path) && it.files.contains_key(&name));
        let path = listed
            .map_or(own.components().filter(|it| *it != Component::CurDir).collect(), |it| {
                it.0.clone()
            });
        let file = listing.dirs.entry(path.clone()).or_default().files.entry(name).or_default();
        file.size_bytes = file.size_bytes.max(Some(segment.end_position));
        facts.push((path, segment));
    }
    let mut capture = from_files(listing, options);
    let dirs = capture.brokers.iter_mut().flat_map(|broker| &mut broker.dirs);
    for partition in dirs.flat_map(|dir| &mut dir.partitions) {
        let is_own = |path: &Path| path.file_name().unwrap_or(UNNAMED.as_ref()) == &*partition.name;
        for (_, dumped) in facts.extract_if(.., |(path, _)| is_own(path)) {
            let segment =
                partition.segments.iter_mut().find(|it| it.base_offset == dumped.base_offset);
            segment.into_iter().for_each(|segment| segment.log = dumped.log.clone());
        }
    }
    capture
}

/// The partitions among the paths of `du`, as one broker.
fn from_disk_use(sizes: &DiskUse, options: &Options) -> Option<Capture> {
    let mut dirs: BTreeMap<&str, BTreeMap<&str, u64>> = BTreeMap::new();
    // A volume such as data-0 is named like a partition, but has paths below it.
    let parents: HashSet<&Path> =
        sizes.paths.iter().flat_map(|(path, _)| Path::new(path).ancestors().skip(1)).collect();
    for (path, bytes) in sizes.paths.iter().filter(|(path, _)| !parents.contains(Path::new(path))) {
        let (dir, name) = path.rsplit_once('/').unwrap_or((".", path));
        if DirName::parse(name).is_some() {
            dirs.entry(dir).or_default().insert(name, *bytes);
        }
    }
    let replica =
        |(name, size): (&str, u64)| ReplicaSize { partition: name.into(), size, is_future: false };
    let dir = |(path, partitions): (&str, BTreeMap<_, _>)| DirSizes {
        log_dir: path.into(),
        error: None,
        partitions: partitions.into_iter().map(replica).collect(),
    };
    let log_dirs: Vec<_> = dirs.into_iter().map(dir).collect();
    (!log_dirs.is_empty())
        .then(|| from_sizes(vec![BrokerSizes { broker: None, log_dirs }], options))
}

/// The files of a directory that are named after a base offset.
fn segment_files(dir: &ListedDir) -> impl Iterator<Item = (i64, FileName, &ListedFile)> {
    dir.files.iter().filter_map(|(name, file)| {
        let name = FileName::parse(name).filter(|_| name.len() > 20)?;
        Some((name.offset?, name, file))
    })
}

fn from_files(listing: &Listing, options: &Options) -> Capture {
    let mut tree = MemoryTree::default();
    for (path, dir) in &listing.dirs {
        let unnamed = path.as_os_str().is_empty() && segment_files(dir).next().is_some();
        add_dir(&mut tree, if unnamed { Path::new(UNNAMED) } else { path }, dir);
    }
    let mut places = Places::default();
    for root in ["", "/"].map(Path::new).into_iter().filter(|root| tree.list(root).is_ok()) {
        places.add_dir(&tree, root);
    }
    let options = Options { depth: Some(Depth::Edges), ..options.clone() };
    let mut capture = assemble::capture(&tree, places, Origin::Listing, &options, |_, _| {});
    let dirs = capture.brokers.iter_mut().flat_map(|broker| &mut broker.dirs);
    dirs.flat_map(|dir| &mut dir.partitions).for_each(discount_padding);
    Capture { captured_ms: listing.captured_ms, listing: Some(facts(listing)), ..capture }
}

fn facts(listing: &Listing) -> ListingFacts {
    let mut files = listing.dirs.values().flat_map(segment_files);
    let sized =
        files.any(|(_, name, file)| name.kind == FileKind::Log && file.size_bytes.is_some());
    let in_part = |dir: &ListedDir| !dir.whole && segment_files(dir).next().is_some();
    ListingFacts {
        sizes: match (sized, listing.rounded) {
            (false, _) => ListedSizes::Missing,
            (true, true) => ListedSizes::Rounded,
            (true, false) => ListedSizes::Exact,
        },
        partial: listing.dirs.values().any(in_part),
        year_assumed: listing.year_assumed,
        zone_assumed: listing.zone_assumed,
    }
}

fn add_dir(tree: &mut MemoryTree, path: &Path, dir: &ListedDir) {
    // A partition whose files are not listed is not thereby empty, and is left out.
    for name in dir.dirs.iter().filter(|name| DirName::parse(name).is_none()) {
        tree.add_dir(&path.join(name));
    }
    let entry = |name: String, file: &ListedFile| FileEntry {
        name,
        size_bytes: file.size_bytes.unwrap_or(0),
        allocated_bytes: None,
        mtime_ms: file.mtime_ms,
    };
    let logs = segment_files(dir)
        .filter(|(_, name, _)| (name.kind, name.stage) == (FileKind::Log, Stage::Live));
    let last_log = logs.map(|(offset, ..)| offset).max();
    for (name, file) in &dir.files {
        let Some((offset, entry_size)) = live_index(name) else {
            tree.add_file(path, entry(name.clone(), file), Content::Unread);
            continue;
        };
        let log_name = FileKind::Log.name_at(offset);
        let log = dir.files.get(&log_name);
        // In a part of a listing, an index without its log is no orphan. Past the last log shown,
        // it is all that tells which segment is the active one.
        if log.is_none() && !dir.whole {
            if Some(offset) < last_log {
                continue;
            }
            let unlisted = ListedFile { size_bytes: None, ..*file };
            tree.add_file(path, entry(log_name, &unlisted), Content::Unread);
        }
        let size_bytes = file.size_bytes.unwrap_or(0);
        let padded = log
            .and_then(|log| log.size_bytes)
            .is_some_and(|log_bytes| size_bytes > most_index_bytes(log_bytes, entry_size));
        let facts = IndexFacts { size_bytes, entries: None, padded };
        tree.add_file(path, entry(name.clone(), file), Content::Index(facts, None));
    }
}

/// The base offset and the size of an entry, if `name` is that of an index in use.
fn live_index(name: &str) -> Option<(i64, usize)> {
    let name = FileName::parse(name).filter(|name| name.stage == Stage::Live)?;
    match name.kind {
        FileKind::OffsetIndex => Some((name.offset?, OffsetEntry::SIZE)),
        FileKind::TimeIndex => Some((name.offset?, TimeEntry::SIZE)),
        _ => None,
    }
}

/// An index longer than this is preallocated: it would need an entry for every smallest batch.
fn most_index_bytes(log_bytes: u64, entry_size: usize) -> u64 {
    const SMALLEST_BATCH_BYTES: u64 = 61;
    (log_bytes / SMALLEST_BATCH_BYTES + 1).saturating_mul(entry_size as u64)
}

/// Takes the zeros of preallocated indexes out of the bytes used, at the default index interval.
fn discount_padding(partition: &mut Partition) {
    let interval = LogConfig::default().index_interval_bytes.unsigned_abs();
    for segment in &partition.segments {
        for (index, entry_size) in
            [(segment.offset_index, OffsetEntry::SIZE), (segment.time_index, TimeEntry::SIZE)]
        {
            let padded_bytes =
                index.filter(|index| index.padded).map_or(0, |index| index.size_bytes);
            let zeros =
                padded_bytes.saturating_sub(segment.size_bytes / interval * entry_size as u64);
            partition.usage.used_bytes = partition.usage.used_bytes.saturating_sub(zeros);
        }
    }
}

fn from_sizes(brokers: Vec<BrokerSizes>, options: &Options) -> Capture {
    let broker = |sizes: BrokerSizes| Broker {
        node_id: sizes.broker,
        dirs: sizes.log_dirs.iter().map(|dir| sized_dir(dir, options)).collect(),
        ..Broker::default()
    };
    let no_files = assemble::capture(
        &MemoryTree::default(),
        Places::default(),
        Origin::Listing,
        options,
        |_, _| {},
    );
    let sizes = ListedSizes::PerPartition;
    let facts = ListingFacts { sizes, partial: false, year_assumed: false, zone_assumed: false };
    Capture {
        listing: Some(facts),
        depth: Depth::Edges,
        brokers: brokers.into_iter().map(broker).collect(),
        ..no_files
    }
}

fn sized_dir(dir: &DirSizes, options: &Options) -> LogDir {
    let path = Path::new(&dir.log_dir);
    let replica = |replica: &ReplicaSize| {
        let (named, bytes) = (partition::named(&path.join(&replica.partition)), replica.size);
        Partition {
            state: if replica.is_future { DirState::Future } else { named.state },
            segments: vec![Segment { size_bytes: bytes, ..Segment::default() }],
            usage: Usage { apparent_bytes: bytes, allocated_bytes: None, used_bytes: bytes },
            ..named
        }
    };
    let wanted =
        |partition: &Partition| options.wants(partition.topic.as_ref().unwrap_or(&partition.name));
    let mut partitions: Vec<Partition> =
        dir.partitions.iter().map(replica).filter(wanted).collect();
    partitions.sort_by(|a, b| (&a.topic, a.partition).cmp(&(&b.topic, b.partition)));
    let offline =
        |error| FileProblem::unreadable(path, None, format!("the broker reports {error}"));
    LogDir {
        path: dir.log_dir.clone(),
        whole: true,
        partitions,
        problems: dir.error.iter().map(offline).collect(),
        ..LogDir::default()
    }
}
