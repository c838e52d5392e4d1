//! `klogscan explain`.

use super::output::{Outcome, print_doc, print_json};
use crate::base::error::Result;
use crate::commands::explain::Report;
use crate::doc::Doc;
use crate::findings::Conclusion;
use crate::settings::KafkaVersion;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  klogscan explain future-timestamp
  klogscan explain segment.ms
  klogscan explain log.retention.hours --kafka-version 3.6")]
pub struct Args {
    /// A finding's code, or a topic or broker setting. Without a name, all of them are listed
    name: Option<String>,

    /// The Kafka release whose defaults are shown
    #[arg(long, value_name = "VERSION", default_value_t = KafkaVersion::LATEST)]
    kafka_version: KafkaVersion,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let report = match &args.name {
        Some(name) => Report::of(name, args.kafka_version)?,
        None => Report::everything(args.kafka_version),
    };
    if args.json {
        print_json(&report, &Conclusion::new(Vec::new()))?;
    } else {
        let mut doc = Doc::new(true);
        report.draw(&mut doc);
        print_doc(&doc)?;
    }
    Ok(Outcome::Clean)
}
