//! The flags that say what to read and how, and the reading itself.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use globset::{Glob, GlobSet};
use indicatif::{ProgressBar, ProgressStyle};

use crate::base::error::{Error, Result};
use crate::base::rate::parse_bytes_per_second;
use crate::base::units::{clock_ms, parse_size, parse_time};
use crate::findings;
use crate::format::record::DEFAULT_DECOMPRESSED_CAP;
use crate::ingest::{Groups, Options, attachments, described, input};
use crate::model::Depth;
use crate::settings::Settings;
use crate::source::{Disk, ReadOptions};
use crate::state::{Inputs, Now};

/// Each thread has its own buffers, and a disk is saturated long before this many.
const MAX_THREADS: usize = 16;
/// The same as the main thread's, so that a nested value decodes on any thread.
const STACK_BYTES: usize = 8 << 20;
/// Work that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(700);

// The flags of every command that reads logs.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadArgs {
    /// Compute on at most this many threads [default: one per core, up to 16]
    ///
    /// On a slow disk, up to 64 reads are in flight at once, whatever this number is.
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Read no faster than this, as in 50MiB/s or 3GB/min
    #[arg(long, value_name = "RATE", value_parser = parse_read_limit)]
    pub read_limit: Option<u64>,

    /// Make no more than this many disk requests a second, as in 500/s
    ///
    /// A request is a read of up to 256 KiB, a directory listing, or a look at 16 files' sizes.
    #[arg(long, value_name = "RATE", value_parser = parse_request_limit)]
    pub request_limit: Option<u64>,

    /// Do not decompress a batch to more than this [default: 128MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub max_decompressed: Option<u64>,
}

impl ReadArgs {
    /// Sizes the thread pool, and returns the reader for this run.
    pub fn disk(&self) -> Disk {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = self.threads.map_or(cores, NonZeroUsize::get).min(MAX_THREADS);
        // This fails only if the program that called `run` has a pool, which then serves.
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .build_global();
        let cap = self.max_decompressed.map(|bytes| usize::try_from(bytes).unwrap_or(usize::MAX));
        Disk::new(ReadOptions {
            bytes_per_second: self.read_limit,
            requests_per_second: self.request_limit,
            decompressed_cap: cap.unwrap_or(DEFAULT_DECOMPRESSED_CAP),
        })
    }
}

// The flags of every command that judges what it reads.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct InputArgs {
    /// Evaluate at this time: RFC 3339, epoch ms, or `newest` for the newest mtime
    ///
    /// The default is the clock for a directory, and the time of capture for an archive, a bundle or
    /// a listing.
    #[arg(long, value_name = "TIME", value_parser = parse_now)]
    pub now: Option<Now>,

    /// Only topics that match, as in 'orders*' (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = Glob::new, allow_hyphen_values = true)]
    pub topic: Vec<Glob>,

    #[command(flatten)]
    pub read: ReadArgs,
}

impl InputArgs {
    /// The topics asked for, or `None` for all.
    pub fn topics(&self) -> Result<Option<GlobSet>> {
        let globs = (!self.topic.is_empty()).then(|| GlobSet::new(&self.topic));
        globs
            .transpose()
            .map_err(|cause| Error::new(format_args!("--topic is not usable: {cause}")))
    }

    /// Reads `paths` as `options` say, for the topics asked for.
    pub fn load(
        &self,
        disk: &Disk,
        paths: &[PathBuf],
        options: Options,
        mut settings: Settings,
    ) -> Result<Inputs> {
        let now_ms =
            self.now.and_then(|now| if let Now::At(now_ms) = now { Some(now_ms) } else { None });
        let options = Options { topics: self.topics()?, now_ms, ..options };
        if let Some(path) = paths.iter().find(|path| path.to_str().is_none()) {
            return Err(Error::new(format_args!("the path {} is not UTF-8", path.display()))
                .with_help(
                    "Change to that directory and give . instead, or go through a symbolic link.",
                ));
        }
        let now = self.now.unwrap_or(Now::Captured { clock_ms: clock_ms() });
        let mut captures = with_progress(disk, || input::read(paths, disk, &options))?;
        attachments::settings::apply(&mut captures, &mut settings, findings::settings::saved);
        attachments::output::add_volumes(&mut captures, &settings);
        if options.groups != Groups::Skip {
            attachments::output::add_commits(&mut captures);
        }
        described::attach(&mut captures, &settings);
        for broker in captures.iter_mut().flat_map(|capture| &mut capture.brokers) {
            broker.topic_filter.clone_from(&options.topics);
        }
        Ok(Inputs { captures, now, settings })
    }

    /// Fails if `--topic` has left nothing to report on.
    pub fn require_match(&self, case: &Inputs) -> Result<()> {
        let mut brokers = case.captures.iter().flat_map(|capture| &capture.brokers);
        if self.topic.is_empty()
            || !case.has_data()
            || brokers.any(|broker| broker.partitions().next().is_some())
        {
            return Ok(());
        }
        let globs = crate::base::text::list(self.topic.iter().map(Glob::glob), 5);
        Err(Error::new(format_args!("no topic here matches {globs}")).with_help(
            "--topic takes a topic's name without the partition number. Quote a * from the shell.",
        ))
    }
}

impl clap::ValueEnum for Depth {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Edges, Self::Batches, Self::Records]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        let (name, help) = match self {
            Self::Edges => ("edges", "The indexes and the two ends of each segment"),
            Self::Batches => ("batches", "Every batch's header and checksum"),
            Self::Records => ("records", "Decompress and parse every record too"),
        };
        Some(clap::builder::PossibleValue::new(name).help(help))
    }
}

/// Parses the value of `--now`.
pub fn parse_now(text: &str) -> Result<Now, String> {
    if text == "newest" { Ok(Now::Newest) } else { parse_time(text).map(Now::At) }
}

fn parse_read_limit(text: &str) -> Result<u64, String> {
    match parse_bytes_per_second(text)? {
        0 => Err("a rate of zero would never finish".into()),
        rate => Ok(rate),
    }
}

fn parse_request_limit(text: &str) -> Result<u64, String> {
    let number = text.strip_suffix("/s").unwrap_or(text).parse().ok();
    number.filter(|rate| *rate > 0).ok_or("give a whole number above zero, as in 500/s".into())
}

/// Runs `work`. If that takes long and standard error is a terminal, shows there how much `disk`
/// has read.
pub fn with_progress<T>(disk: &Disk, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut bar = None;
            let mut wait = PATIENCE;
            while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                draw(bar.get_or_insert_with(ProgressBar::no_length), disk);
                wait = Duration::from_millis(100);
            }
            bar.iter().for_each(ProgressBar::finish_and_clear);
        });
        let _running = running;
        work()
    })
}

fn draw(bar: &ProgressBar, disk: &Disk) {
    let (read, expected) = (disk.bytes_read(), disk.bytes_expected());
    let template = if expected > read {
        "Reading {bar:30} {binary_bytes} of {binary_total_bytes}, {eta} left"
    } else {
        "Reading {spinner} {binary_bytes}, {elapsed}"
    };
    bar.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
    bar.set_length(expected);
    bar.set_position(read);
    bar.tick();
}
