//! The flags of `kafka-dump-log`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use crate::commands::dump::compat::{self, DecoderClass};
use crate::format::schema::InternalTopic;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Decoders, for files that are not in their topic's directory")]
pub struct DecoderArgs {
    /// Decode as __consumer_offsets
    #[arg(long)]
    offsets_decoder: bool,

    /// Decode as __transaction_state
    #[arg(long)]
    transaction_log_decoder: bool,

    /// Decode as __cluster_metadata
    #[arg(long)]
    cluster_metadata_decoder: bool,

    /// Decode as __share_group_state
    #[arg(long)]
    share_group_state_decoder: bool,

    /// Decode as __remote_log_metadata
    #[arg(long)]
    remote_log_metadata_decoder: bool,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Flags of kafka-dump-log, which print its lines")]
pub struct ToolArgs {
    /// The files to dump, joined by commas
    #[arg(long, value_name = "FILE,...", value_delimiter = ',')]
    files: Vec<OsString>,

    /// Print keys and values; implied by any decoder
    #[arg(long)]
    print_data_log: bool,

    /// Print a line for each record; implied by --print-data-log
    #[arg(long)]
    deep_iteration: bool,

    /// Leave out each record's offset, timestamp and sizes
    #[arg(long)]
    skip_record_metadata: bool,

    /// Read only the batches within this many bytes of each log
    #[arg(long, value_name = "BYTES", conflicts_with = "form")]
    max_bytes: Option<u64>,

    /// Only run the check of each index that a broker runs when it starts
    #[arg(long, conflicts_with = "form")]
    index_sanity_check: bool,

    /// Check each index against its log without printing its entries
    #[arg(long, conflicts_with = "form")]
    verify_index_only: bool,

    /// Accepted for compatibility, and ignored
    #[arg(long, value_name = "BYTES")]
    max_message_size: Option<u64>,

    /// For keys: Kafka's StringDecoder, IntegerDecoder, LongDecoder or DefaultDecoder
    #[arg(long, value_name = "CLASS", value_parser = parse_class, num_args = 0..=1, default_missing_value = "StringDecoder", conflicts_with = "form")]
    key_decoder_class: Option<DecoderClass>,

    /// The decoder class for values
    #[arg(long, value_name = "CLASS", value_parser = parse_class, num_args = 0..=1, default_missing_value = "StringDecoder", conflicts_with = "form")]
    value_decoder_class: Option<DecoderClass>,
}

impl DecoderArgs {
    /// Of several decoders, the first in this order wins, as in Kafka.
    pub fn topic(&self) -> Option<InternalTopic> {
        [
            (self.offsets_decoder, InternalTopic::ConsumerOffsets),
            (self.transaction_log_decoder, InternalTopic::TransactionState),
            (self.cluster_metadata_decoder, InternalTopic::ClusterMetadata),
            (self.remote_log_metadata_decoder, InternalTopic::RemoteLogMetadata),
            (self.share_group_state_decoder, InternalTopic::ShareGroupState),
        ]
        .into_iter()
        .find_map(|(is_given, topic)| is_given.then_some(topic))
    }
}

impl ToolArgs {
    /// The files of `--files`. A list that a script has joined may have empty entries.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter(|file| !file.is_empty()).map(PathBuf::from)
    }

    /// The flags, with what they imply filled in.
    pub fn options(&self, decoder: Option<InternalTopic>, show_secrets: bool) -> compat::Options {
        let print_data_log = self.print_data_log
            || decoder.is_some()
            || self.key_decoder_class.or(self.value_decoder_class).is_some();
        compat::Options {
            print_data_log,
            deep_iteration: self.deep_iteration || print_data_log,
            skip_record_metadata: self.skip_record_metadata,
            index_sanity_check: self.index_sanity_check,
            verify_index_only: self.verify_index_only,
            // Kafka's default is the largest int, so giving that is the same as giving nothing.
            max_bytes: self.max_bytes.filter(|bytes| *bytes != i32::MAX as u64),
            decoder,
            key_class: self.key_decoder_class.unwrap_or_default(),
            value_class: self.value_decoder_class.unwrap_or_default(),
            show_secrets,
            escaped: io::stdout().is_terminal(),
        }
    }
}

/// The name of the flag that `arg` is, after one or two dashes, and the rest from `=` on.
fn split_flag(arg: &OsString) -> Option<(&str, &str)> {
    let flag = arg.to_str()?.strip_prefix('-')?;
    let flag = flag.strip_prefix('-').unwrap_or(flag);
    Some(flag.split_at(flag.find('=').unwrap_or(flag.len())))
}

/// Whether `arg` is `--files`, in a spelling that `kafka-dump-log` accepts.
pub fn is_files_flag(arg: &OsString) -> bool {
    split_flag(arg).is_some_and(|(name, _)| matches!(name, "files" | "file"))
}

/// The tool's parser also accepts a flag with a single dash, and any prefix that names only one flag.
/// If `args` have `--files`, this spells those out for `dump`, the command that they belong to.
pub fn respell_tool_flags(dump: &clap::Command, args: &mut [OsString]) {
    if !args.iter().any(is_files_flag) {
        return;
    }
    let tool = DecoderArgs::augment_args(ToolArgs::augment_args(clap::Command::new("")));
    let mut is_value = false;
    for arg in args {
        let was_value = std::mem::take(&mut is_value);
        let Some((name, value)) = split_flag(arg).filter(|_| !was_value) else { continue };
        let own = dump.get_arguments().find(|flag| flag.get_long() == Some(name));
        is_value = value.is_empty() && own.is_some_and(clap::Arg::is_allow_hyphen_values_set);
        let flags = tool.get_arguments().filter_map(clap::Arg::get_long);
        let meant: Vec<&str> = flags
            .filter(|flag| *flag == name || (own.is_none() && flag.starts_with(name)))
            .collect();
        if let [flag] = meant[..] {
            *arg = format!("--{flag}{value}").into();
        }
    }
}

fn parse_class(name: &str) -> Result<DecoderClass, String> {
    match name.rsplit('.').next() {
        Some("StringDecoder") => Ok(DecoderClass::String),
        Some("IntegerDecoder") => Ok(DecoderClass::Integer),
        Some("LongDecoder") => Ok(DecoderClass::Long),
        Some("DefaultDecoder") => Ok(DecoderClass::Bytes),
        _ => {
            Err("klogscan runs no Java; pipe `klogscan dump --raw` or `--json` to a decoder".into())
        }
    }
}
