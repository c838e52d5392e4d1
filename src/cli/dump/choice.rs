//! The flags that choose which records a dump shows.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use globset::Glob;

use crate::base::error::{Error, Result};
use crate::base::units::Moment;
use crate::cli::input::parse_now;
use crate::commands::dump::{ContentFilter, Filter, HeaderFilter, Patterns};
use crate::state::Now;

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "What to show")]
pub struct ChoiceArgs {
    /// Records whose key, value or a header matches this regular expression, raw or decoded (repeatable)
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Vec<String>,

    /// With --grep, search for the text as it is
    #[arg(short = 'F', long, requires = "grep")]
    fixed_strings: bool,

    /// With --grep, ignore the case of letters
    #[arg(short, long, requires = "grep")]
    ignore_case: bool,

    /// Records with this header; NAME alone accepts any value (repeatable: all must match)
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_header, allow_hyphen_values = true)]
    header: Vec<HeaderFilter>,

    /// One line for each batch, and no payloads
    #[arg(long)]
    pub batches: bool,

    /// In JSON, control records too, such as transaction markers
    #[arg(long)]
    pub control: bool,

    /// Only the record at this offset
    #[arg(long, value_name = "N", conflicts_with_all = ["from_offset", "to_offset"])]
    offset: Option<i64>,

    /// From this offset on
    #[arg(long, value_name = "N")]
    from_offset: Option<i64>,

    /// Up to and including this offset
    #[arg(long, value_name = "N")]
    to_offset: Option<i64>,

    /// Records stamped at or after this time: RFC 3339, epoch ms, or an age such as 2h
    #[arg(long, visible_alias = "from-time", value_name = "TIME", value_parser = Moment::parse, allow_hyphen_values = true)]
    since: Option<Moment>,

    /// Records stamped at or before this time
    #[arg(long, visible_alias = "to-time", value_name = "TIME", value_parser = Moment::parse, allow_hyphen_values = true)]
    until: Option<Moment>,

    /// Count ages from this time, or from the `newest` mtime [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = parse_now)]
    pub now: Option<Now>,

    /// Records with this key, raw or decoded; in an internal topic, a group or transactional id (repeatable)
    #[arg(long, allow_hyphen_values = true)]
    key: Vec<String>,

    /// Records with this binary key (repeatable)
    #[arg(long, value_name = "KEY", value_parser = parse_base64)]
    key_base64: Vec<Box<[u8]>>,

    /// Records from this producer (repeatable)
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    producer_id: Vec<i64>,

    /// Only topics that match, as in 'orders*' (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = Glob::new, allow_hyphen_values = true)]
    pub topic: Vec<Glob>,

    /// Only what a read_committed consumer gets: no aborted or open transactions
    #[arg(long)]
    pub read_committed: bool,

    /// Stop after this many lines in all
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,

    /// Only the last N lines of each partition or file
    #[arg(long, value_name = "N")]
    pub tail: Option<u64>,
}

impl ChoiceArgs {
    /// Compiles the filters on keys, values and headers.
    pub fn content(&self) -> Result<ContentFilter> {
        let text_keys = self.key.iter().map(|key| key.as_bytes().to_vec());
        let keys = text_keys.chain(self.key_base64.iter().map(|key| key.to_vec())).collect();
        let (fixed, ignore_case) = (self.fixed_strings, self.ignore_case);
        let patterns = Patterns { texts: self.grep.clone(), fixed, ignore_case };
        ContentFilter::new(keys, self.header.clone(), &patterns)
    }

    /// All filters, with ages counted from `now_ms`.
    pub fn filter(&self, content: ContentFilter, now_ms: i64) -> Result<Filter> {
        let range = |from: Option<i64>, to: Option<i64>, flags: &str| {
            let range = from.unwrap_or(i64::MIN)..=to.unwrap_or(i64::MAX);
            let backwards = || Error::new(flags).with_help("Swap them. Both ends are included.");
            Some(range).filter(|range| !range.is_empty()).ok_or_else(backwards)
        };
        let (from, to) = (self.offset.or(self.from_offset), self.offset.or(self.to_offset));
        let [since, until] = [self.since, self.until].map(|it| it.map(|it| it.at(now_ms)));
        Ok(Filter {
            offsets: range(from, to, "--from-offset is after --to-offset")?,
            times_ms: range(since, until, "--since is after --until")?,
            content,
            producer_ids: self.producer_id.clone(),
        })
    }
}

fn parse_header(text: &str) -> Result<HeaderFilter, std::convert::Infallible> {
    let (name, value) =
        text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
    Ok(HeaderFilter { name: name.to_owned(), value: value.map(str::to_owned) })
}

fn parse_base64(text: &str) -> Result<Box<[u8]>, String> {
    let bytes =
        BASE64_STANDARD.decode(text).map_err(|_| "write it in base64, as --json shows it")?;
    Ok(bytes.into())
}
