//! The flags that describe traffic and limits. Each keeps its text, so that it can be printed again.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::text::grouped;
use crate::base::units::{HOUR, parse_duration, parse_size};
use crate::commands::plan::{Given, Goals, Policy, Rates};
use crate::rules::steady::{Rate, Ratio, parse_batch_size};
use crate::state::traffic::{Grid, Growth};

/// Far beyond any cluster, and small enough that products of counts cannot overflow.
const LARGEST_COUNT: u32 = i32::MAX as u32;

/// A flag's value, and how it was written.
#[derive(Clone, Debug)]
pub struct Typed<T> {
    text: String,
    value: T,
}

fn typed<T>(
    parse: fn(&str) -> Result<T, String>,
) -> impl Fn(&str) -> Result<Typed<T>, String> + Clone {
    move |text| Ok(Typed { text: text.to_owned(), value: parse(text)? })
}

fn value<T: Copy>(flag: &Option<Typed<T>>) -> Option<T> {
    flag.as_ref().map(|typed| typed.value)
}

fn text<T>(flag: &Option<Typed<T>>) -> Option<&str> {
    flag.as_ref().map(|typed| typed.text.as_str())
}

fn parse_count(text: &str) -> Result<u32, String> {
    let count = text.trim().parse().ok().filter(|count| (1..=LARGEST_COUNT).contains(count));
    count.ok_or_else(|| {
        format!("`{text}` is not a whole number from 1 to {}", grouped(LARGEST_COUNT))
    })
}

fn parse_headroom(text: &str) -> Result<f64, String> {
    let percent = text.trim().strip_suffix('%').and_then(|it| it.trim_end().parse::<f64>().ok());
    let share = percent.filter(|percent| (0.0..100.0).contains(percent)).map(|it| it / 100.0);
    share.ok_or_else(|| format!("`{text}` is not a percentage below 100%; write it as in 30%"))
}

fn parse_horizon(text: &str) -> Result<i64, String> {
    let horizon_ms = Some(parse_duration(text)?).filter(|ms| (HOUR..Grid::LONGEST_MS).contains(ms));
    horizon_ms.ok_or_else(|| format!("`{text}` is not a time from 1h to 99y; write it as in 90d"))
}

/// Whether a filesystem allocates the blocks of preallocated files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Filesystem {
    /// Preallocated space takes no disk, as on ext4 and XFS
    Sparse,
    /// Preallocated space takes disk, as on some network and Windows filesystems
    NonSparse,
}

// What the user says of topics, brokers and limits.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Traffic and cluster")]
pub struct Flags {
    /// Writes to the whole topic, in bytes as stored (2MiB/s) or in batches (1/min)
    #[arg(long, value_parser = typed(str::parse::<Rate>), allow_negative_numbers = true)]
    rate: Option<Typed<Rate>>,

    /// Read rates from a Prometheus or Grafana export, or from lines of TOPIC RATE [BATCH-SIZE]
    #[arg(long, value_name = "FILE")]
    rates: Option<PathBuf>,

    /// The size of one batch [default: as measured, else 16KiB]
    #[arg(long, value_name = "SIZE", value_parser = typed(parse_batch_size))]
    batch_size: Option<Typed<u64>>,

    /// Partitions of each topic [default: as defined, else 1]
    #[arg(long, value_name = "N", value_parser = typed(parse_count))]
    partitions: Option<Typed<u32>>,

    /// The replication factor [default: as defined, else 1]
    #[arg(long, value_name = "N", value_parser = typed(parse_count))]
    replicas: Option<Typed<u32>>,

    /// Brokers in the cluster [default: as defined, else the fewest that hold the replicas]
    #[arg(long, value_name = "N", value_parser = typed(parse_count))]
    brokers: Option<Typed<u32>>,

    /// The size of a compacted topic with one value for each key
    #[arg(long, value_name = "SIZE", value_parser = typed(parse_size))]
    live_size: Option<Typed<u64>>,

    /// The busiest partitions take this multiple of the mean rate, as in 1.5x
    #[arg(long, value_name = "FACTOR", value_parser = typed(Ratio::parse_factor))]
    skew: Option<Typed<Ratio>>,

    /// Check the limits during a lasting spike of this multiple of the rate, as in 3x
    #[arg(long, value_name = "FACTOR", value_parser = typed(Ratio::parse_factor))]
    spike: Option<Typed<Ratio>>,

    /// The rate peaks at this multiple of its mean once a day, and the mean stays the same
    #[arg(long, value_name = "FACTOR", value_parser = typed(Ratio::parse_factor))]
    daily_peak: Option<Typed<Ratio>>,

    /// More traffic, at once (40%) or over time (5%/month); with a change, only after the change
    #[arg(long, value_parser = typed(str::parse::<Growth>), allow_hyphen_values = true)]
    growth: Option<Typed<Growth>>,

    /// How far ahead to follow growth, and topics without a retention limit [default: 1y]
    #[arg(long, value_name = "DURATION", value_parser = typed(parse_horizon))]
    horizon: Option<Typed<i64>>,

    /// Whether preallocated files take disk [default: non-sparse; with PATH, sparse unless the files show otherwise]
    #[arg(long, value_name = "KIND")]
    filesystem: Option<Filesystem>,

    /// The longest that a consumer may be down without losing records
    #[arg(long, value_name = "DURATION", value_parser = typed(parse_duration), help_heading = "Limits")]
    outage: Option<Typed<i64>>,

    /// No record may stay on disk longer than this, under any traffic
    #[arg(long, value_name = "DURATION", value_parser = typed(parse_duration), help_heading = "Limits")]
    deadline: Option<Typed<i64>>,

    /// No record may be deleted sooner than this
    #[arg(long, value_name = "DURATION", value_parser = typed(parse_duration), help_heading = "Limits")]
    keep_at_least: Option<Typed<i64>>,

    /// The disk that each broker has for these logs [default: as defined, or the size of the volumes read]
    #[arg(long, value_name = "SIZE", value_parser = typed(parse_size), help_heading = "Limits")]
    disk: Option<Typed<u64>>,

    /// The part of each disk to keep free, as in 30%
    #[arg(long, value_name = "PERCENT", value_parser = typed(parse_headroom), help_heading = "Limits")]
    headroom: Option<Typed<f64>>,

    /// Read deadlines, minimum retention and exceptions for each topic or glob from a YAML file
    #[arg(long, value_name = "FILE", help_heading = "Limits")]
    policy: Option<PathBuf>,

    /// The file descriptors that a broker may open: its ulimit -n
    #[arg(long, value_name = "N", value_parser = typed(parse_count), help_heading = "Limits")]
    #[arg(visible_alias = "handles")]
    max_files: Option<Typed<u32>>,

    /// The memory maps that a broker may have: its vm.max_map_count
    #[arg(long, value_name = "N", value_parser = typed(parse_count), help_heading = "Limits")]
    max_maps: Option<Typed<u32>>,
}

impl Flags {
    /// The topics and brokers described.
    pub fn given(&self) -> Result<Given> {
        Ok(Given {
            rate: value(&self.rate),
            rates: self.rates.as_deref().map(Rates::read).transpose()?.unwrap_or_default(),
            policy: self.policy.as_deref().map(Policy::read).transpose()?.unwrap_or_default(),
            batch_bytes: value(&self.batch_size),
            partitions: value(&self.partitions),
            replicas: value(&self.replicas),
            brokers: value(&self.brokers),
            live_bytes: value(&self.live_size),
        })
    }

    /// The stresses and limits asked for.
    pub fn goals(&self) -> Goals {
        Goals {
            spike: value(&self.spike),
            daily_peak: value(&self.daily_peak),
            skew: value(&self.skew),
            growth: value(&self.growth),
            horizon_ms: value(&self.horizon),
            outage_ms: value(&self.outage),
            deadline_ms: value(&self.deadline),
            keep_at_least_ms: value(&self.keep_at_least),
            disk_bytes: value(&self.disk),
            disk_is_implied: false,
            headroom: value(&self.headroom),
            max_files: value(&self.max_files).map(u64::from),
            max_maps: value(&self.max_maps).map(u64::from),
            sparse: self.filesystem.map(|kind| kind == Filesystem::Sparse),
        }
    }

    /// Each flag that was given and names no file, without its dashes, and its text.
    pub fn written(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let filesystem =
            self.goals().sparse.map(|sparse| if sparse { "sparse" } else { "non-sparse" });
        let flags = [
            ("rate", text(&self.rate)),
            ("batch-size", text(&self.batch_size)),
            ("partitions", text(&self.partitions)),
            ("replicas", text(&self.replicas)),
            ("brokers", text(&self.brokers)),
            ("live-size", text(&self.live_size)),
            ("skew", text(&self.skew)),
            ("spike", text(&self.spike)),
            ("daily-peak", text(&self.daily_peak)),
            ("growth", text(&self.growth)),
            ("horizon", text(&self.horizon)),
            ("filesystem", filesystem),
            ("outage", text(&self.outage)),
            ("deadline", text(&self.deadline)),
            ("keep-at-least", text(&self.keep_at_least)),
            ("disk", text(&self.disk)),
            ("headroom", text(&self.headroom)),
            ("max-files", text(&self.max_files)),
            ("max-maps", text(&self.max_maps)),
        ];
        flags.into_iter().filter_map(|(flag, text)| Some((flag, text?)))
    }
}
