//! The flags that describe traffic and limits. Each keeps its text, so that it can be printed again.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::text::grouped;
use crate::base::units::{parse_duration, parse_size};
use crate::commands::plan::{Given, Goals, Rate, Rates, Ratio, parse_batch_size};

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

/// Whether a filesystem allocates the blocks of preallocated files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Filesystem {
    /// It does not, like ext4 and XFS
    Sparse,
    /// It does, like some network and Windows filesystems
    NonSparse,
}

// What the user says of topics, brokers and limits.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Traffic and cluster")]
pub struct Flags {
    /// Writes to the whole topic, in bytes as stored (2MiB/s) or in batches (1/min)
    #[arg(long, value_parser = typed(str::parse::<Rate>), allow_negative_numbers = true)]
    rate: Option<Typed<Rate>>,

    /// Read rates from a file with lines of TOPIC RATE [BATCH-SIZE]; TOPIC may be a glob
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

    /// Brokers in the cluster [default: the fewest that hold the replicas]
    #[arg(long, value_name = "N", value_parser = typed(parse_count))]
    brokers: Option<Typed<u32>>,

    /// The size of a compacted topic with one value for each key
    #[arg(long, value_name = "SIZE", value_parser = typed(parse_size))]
    live_size: Option<Typed<u64>>,

    /// The busiest partitions take this multiple of the mean rate, as in 1.5x
    #[arg(long, value_name = "FACTOR", value_parser = typed(Ratio::parse_factor))]
    skew: Option<Typed<Ratio>>,

    /// Also judge the history at this multiple of the rate, as in 3x
    #[arg(long, value_name = "FACTOR", value_parser = typed(Ratio::parse_factor))]
    spike: Option<Typed<Ratio>>,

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

    /// The disk that each broker has for these logs [default: the size of the volumes read]
    #[arg(long, value_name = "SIZE", value_parser = typed(parse_size), help_heading = "Limits")]
    disk: Option<Typed<u64>>,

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
            skew: value(&self.skew),
            outage_ms: value(&self.outage),
            deadline_ms: value(&self.deadline),
            keep_at_least_ms: value(&self.keep_at_least),
            disk_bytes: value(&self.disk),
            max_files: value(&self.max_files).map(u64::from),
            max_maps: value(&self.max_maps).map(u64::from),
            sparse: self.filesystem.map(|kind| kind == Filesystem::Sparse),
        }
    }

    /// Every flag but `--rates` that was given, without its dashes, and its text.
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
            ("filesystem", filesystem),
            ("outage", text(&self.outage)),
            ("deadline", text(&self.deadline)),
            ("keep-at-least", text(&self.keep_at_least)),
            ("disk", text(&self.disk)),
            ("max-files", text(&self.max_files)),
            ("max-maps", text(&self.max_maps)),
        ];
        flags.into_iter().filter_map(|(flag, text)| Some((flag, text?)))
    }
}
