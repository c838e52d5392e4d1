//! `klogscan bundle`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::input::InputArgs;
use super::output::{self, FailOn, Outcome, OutputArgs};
use super::settings_args::SettingsArgs;
use crate::base::error::{Error, Result};
use crate::base::text::{decode, printable};
use crate::findings::Conclusion;
use crate::ingest::offsets::find_next_records;
use crate::ingest::transactions::{self, Search};
use crate::ingest::{Groups, Options, journal};
use crate::model::bundle::{self, KeySource, Pseudonyms, Receipt};
use crate::model::{Capture, Depth, Origin};
use crate::settings::{KafkaVersion, Saved};
use crate::state::Inputs;

/// The variable that holds the key to pseudonyms. A flag would show it to every user of `ps`.
const KEY_VARIABLE: &str = "KLOGSCAN_KEY";
/// A shorter key could be guessed along with a name.
const SHORTEST_KEY: usize = 16;

const EXAMPLES: &str = "\
Examples:
  klogscan bundle /var/lib/kafka/data -o broker-1.klogscan
  klogscan bundle /var/lib/kafka/data --config server.properties --pseudonyms -o case.klogscan
  ssh kafka-2 klogscan bundle /var/lib/kafka/data -o - > broker-2.klogscan
  klogscan broker-*.klogscan";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Log directories, partitions, archives or other bundles
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The new file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// How closely to read [default: batches if that is quick, else edges]
    #[arg(long)]
    depth: Option<Depth>,

    /// Pack the settings in this file too: those that bear on the logs, and so no secret (repeatable)
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,

    /// The broker's release, where neither the disk nor --config tells it
    #[arg(long, value_name = "VERSION")]
    kafka_version: Option<KafkaVersion>,

    #[command(flatten)]
    names: NameArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    report: OutputArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Pseudonyms")]
struct NameArgs {
    /// Replace the names of topics, groups and paths with pseudonyms
    ///
    /// The key comes from --key-file or from $KLOGSCAN_KEY, and is random without either. Use one
    /// key on all brokers of a case, so that their bundles can be compared, and do not send it.
    #[arg(long, aliases = ["pseudonymize", "pseudonymise", "anonymize", "anonymise"])]
    pseudonyms: bool,

    /// Read the secret key to the pseudonyms from this file
    #[arg(long, value_name = "FILE", requires = "pseudonyms")]
    key_file: Option<PathBuf>,

    /// Write each pseudonym and its true name to this new file, for you to keep
    #[arg(long, value_name = "FILE", requires = "pseudonyms")]
    names: Option<PathBuf>,
}

impl NameArgs {
    /// The pseudonyms that were asked for, and where their key came from.
    fn load(&self) -> Result<Option<(Pseudonyms, KeySource)>> {
        if !self.pseudonyms {
            return Ok(None);
        }
        let read = |path: &PathBuf| std::fs::read(path).map_err(|why| Error::io("read", path, why));
        let file = self.key_file.as_ref().map(read).transpose()?.map(|bytes| decode(&bytes));
        match file.or_else(|| std::env::var(KEY_VARIABLE).ok()) {
            Some(key) if key.trim().len() < SHORTEST_KEY => Err(Error::new(format_args!(
                "the key to the pseudonyms is shorter than {SHORTEST_KEY} characters"
            ))
            .with_help("Make one with `openssl rand -hex 16`.")),
            Some(key) => Ok(Some((Pseudonyms::new(key.trim().as_bytes()), KeySource::GivenKey))),
            None => {
                let mut key = [0; 32];
                getrandom::fill(&mut key)
                    .map_err(|why| Error::new(format_args!("cannot make a random key: {why}")))?;
                Ok(Some((Pseudonyms::new(&key), KeySource::RandomKey)))
            }
        }
    }

    fn write_names(&self, pseudonyms: &Pseudonyms) -> Result<()> {
        let Some(path) = &self.names else { return Ok(()) };
        let line = |(pseudonym, name): (_, &String)| format!("{pseudonym}\t{}\n", printable(name));
        let text: String = pseudonyms.names().iter().map(line).collect();
        output::write_new_file(path, text.as_bytes())
    }
}

/// Runs the command.
pub fn run(args: Args) -> Result<Outcome> {
    let to_stdout = args.output == Path::new("-");
    if to_stdout && (io::stdout().is_terminal() || args.report.json) {
        return Err(Error::new("a bundle is binary, and needs standard output to itself")
            .with_help(
                "Redirect it to a file, leave out --json, and run ssh or kubectl exec without -t.",
            ));
    }
    let mut pseudonyms = args.names.load()?;
    let (mut captures, conclusion) = capture(&args)?;
    if let Some((pseudonyms, _)) = &mut pseudonyms {
        captures.iter_mut().for_each(|capture| pseudonyms.apply(capture));
    }
    let bytes = bundle::encode(&captures)?;
    pseudonyms.iter().try_for_each(|(pseudonyms, _)| args.names.write_names(pseudonyms))?;
    let written = if to_stdout {
        let mut out = io::stdout().lock();
        out.write_all(&bytes).and_then(|()| out.flush()).map_err(Error::from)
    } else {
        output::write_new_file(&args.output, &bytes)
    };
    // The names are of no use without their bundle, and their file would block a retry.
    written.inspect_err(|_| drop(args.names.names.as_ref().map(std::fs::remove_file)))?;
    if to_stdout {
        for gap in conclusion.unchecked().iter().filter(|entry| entry.is_gap()) {
            let line = format!("The bundle lacks {}: {}.", gap.what, gap.why);
            let _ = writeln!(io::stderr(), "{}", printable(&line));
        }
        return args.report.outcome(Ok(()), &conclusion, FailOn::Never);
    }
    let key = pseudonyms.map(|(_, source)| source);
    let receipt = Receipt::new(&args.output, bytes.len() as u64, &captures, key);
    args.report.finish(&receipt, &conclusion, FailOn::Never, |doc| {
        crate::commands::bundle::view::receipt(doc, &receipt);
        doc.findings(conclusion.findings());
    })
}

/// Reads the inputs, and fixes the time and the settings that go with them.
fn capture(args: &Args) -> Result<(Vec<Capture>, Conclusion)> {
    let (config, kafka_version) = (args.config.clone(), args.kafka_version);
    let settings = SettingsArgs { config, kafka_version, ..SettingsArgs::default() }.load()?;
    let options = Options {
        depth: args.depth,
        timelines: true,
        events: true,
        topics: args.input.topics()?,
        accepts_no_data: true,
        groups: Groups::Always,
        ..Options::default()
    };
    let disk = args.input.read.disk();
    let mut case = args.input.load(&disk, &args.paths, options.clone(), settings)?;
    args.input.require_match(&case)?;
    transactions::add(&disk, &mut case.captures, Search::Complete);
    let nodes = case.nodes();
    let conclusion = Conclusion::of(&case, &nodes, Vec::new());
    let time_of = |capture| nodes.iter().find(|node| std::ptr::eq(node.capture, capture));
    let times: Vec<_> =
        case.captures.iter().map(|at| time_of(at).map(|node| node.now_ms)).collect();
    let topics = args.input.topics()?;
    let Inputs { mut captures, settings, .. } = case;
    for (capture, now_ms) in captures.iter_mut().zip(times) {
        capture.captured_ms = now_ms.or(capture.captured_ms);
        let mut settings = settings.clone();
        capture.settings.iter().for_each(|earlier| settings.restore(earlier));
        let saved = settings.save(crate::findings::settings::saved);
        capture.settings = (saved != Saved::default()).then_some(saved);
        journal::add(&disk, std::slice::from_mut(capture), &options);
        bundle::keep_newest_events(capture);
        if capture.origin == Origin::Directory {
            find_next_records(&disk, &mut capture.brokers, &mut []);
        }
        for broker in &mut capture.brokers {
            bundle::keep_own_assignments(broker);
            topics
                .iter()
                .for_each(|globs| bundle::keep_mentions(broker, |name| globs.is_match(name)));
        }
    }
    Ok((captures, conclusion))
}
