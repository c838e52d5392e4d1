//! The command line: flags in, reports and an exit status out.

mod bundle;
mod check;
mod compaction;
mod config;
mod diff;
mod dump;
mod explain;
#[cfg(test)]
mod generated;
mod groups;
mod history;
mod html;
mod input;
mod output;
mod overview;
mod plan;
mod producers;
mod salvage;
mod scan;
mod settings_args;
mod simulate;
mod write;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::Outcome;
use crate::base::error::Result;
use crate::base::text::closest;

/// Offline inspector and planner for Kafka's on-disk logs
#[derive(Debug, Parser)]
#[command(name = "klogscan", version, max_term_width = 100, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// What is here, why is it still here, and when will it be deleted?
    Scan(Box<scan::Args>),
    /// Is it intact, and what will the broker do with it at its next start?
    Check(Box<check::Args>),
    /// What is in these files?
    Dump(Box<dump::Args>),
    /// Which settings govern this topic, and where does each come from?
    Config(Box<config::Args>),
    /// What will these settings, or this change, cost?
    Plan(Box<plan::Args>),
    /// Which rolls and deletions happen, and when?
    Simulate(Box<simulate::Args>),
    /// Make the files that a broker would have made
    Write(Box<write::Args>),
    /// Which consumer groups lose unread data?
    Groups(Box<groups::Args>),
    /// Which transaction hangs, and which producers pile up?
    Producers(Box<producers::Args>),
    /// Why is this not compacted, and is this key really erased?
    Compaction(Box<compaction::Args>),
    /// Copy all that is readable to a partition that a broker loads
    Salvage(Box<salvage::Args>),
    /// Where do these replicas disagree?
    Diff(Box<diff::Args>),
    /// What deleted my data, and when?
    History(Box<history::Args>),
    /// Pack the evidence for a support case, without keys, values or headers
    Bundle(Box<bundle::Args>),
    /// What does this finding mean, and what should I do?
    Explain(Box<explain::Args>),
}

impl Command {
    fn run(self) -> Result<Outcome> {
        match self {
            Self::Scan(args) => scan::run(*args),
            Self::Check(args) => check::run(*args),
            Self::Dump(args) => dump::run(*args),
            Self::Config(args) => config::run(*args),
            Self::Plan(args) => plan::run(*args),
            Self::Simulate(args) => simulate::run(*args),
            Self::Write(args) => write::run(*args),
            Self::Groups(args) => groups::run(*args),
            Self::Producers(args) => producers::run(*args),
            Self::Compaction(args) => compaction::run(*args),
            Self::Salvage(args) => salvage::run(*args),
            Self::Diff(args) => diff::run(*args),
            Self::History(args) => history::run(*args),
            Self::Bundle(args) => bundle::run(*args),
            Self::Explain(args) => explain::run(*args),
        }
    }
}

/// The commands by job, in the order of `--help`.
const JOBS: [(&str, &[&str]); 5] = [
    ("Inspect", &["scan", "dump", "config"]),
    ("Diagnose", &["check", "history", "groups", "producers", "compaction", "diff", "explain"]),
    ("Plan", &["plan", "simulate"]),
    ("Repair and share", &["salvage", "bundle"]),
    ("Make test data", &["write"]),
];

/// The whole command line. clap cannot group subcommands, so the help text lists them itself.
fn definition() -> clap::Command {
    let command = Cli::command();
    let styles = command.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut jobs = String::new();
    for (job, names) in JOBS {
        jobs += &format!("{header}{job}:{header:#}\n");
        for name in names {
            let about = command.find_subcommand(name).and_then(clap::Command::get_about);
            let about = about.map(ToString::to_string).unwrap_or_default();
            jobs += &format!("  {literal}{name:<12}{literal:#}{about}\n");
        }
        jobs.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} \
         {{usage}}\n\n{jobs}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    command
        .help_template(template)
        .override_usage("klogscan [scan] [OPTIONS] <PATH>...\n       klogscan <COMMAND> [OPTIONS]")
        .after_help(
            "Start with `klogscan /var/lib/kafka/data/orders-0`. `klogscan COMMAND --help` lists \
             a command's flags.",
        )
}

/// Puts in the command that may be left out: `scan`, or `dump` for `kafka-dump-log`'s `--files`.
fn with_default_command(definition: &clap::Command, mut args: Vec<OsString>) -> Vec<OsString> {
    let Some(first) = args.get(1).map(|first| first.to_string_lossy()) else { return args };
    let own = ["help", "-h", "--help", "-V", "--version"].contains(&&*first);
    // A misspelt command that names no file is left for clap, which suggests the right one.
    let names = definition.get_subcommands().map(clap::Command::get_name);
    let command =
        closest(&first, names).is_some_and(|name| name == first || !Path::new(&*first).exists());
    if !own && !command {
        args.insert(1, if args.iter().any(dump::is_files_flag) { "dump" } else { "scan" }.into());
    }
    if let Some(dump) = definition.find_subcommand("dump").filter(|_| args[1] == "dump") {
        dump::respell_tool_flags(dump, &mut args[2..]);
    }
    args
}

/// Runs the `klogscan` command line. `args` begins with the program's name.
///
/// Reports go to standard output and errors to standard error. The status is 0 when done, 1 when
/// there are findings that `--fail-on` counts, and 2 when the command could not run.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let definition = definition();
    let args = with_default_command(&definition, args.into_iter().map(Into::into).collect());
    let parsed = definition.try_get_matches_from(args).and_then(|m| Cli::from_arg_matches(&m));
    let cli = match parsed {
        Ok(cli) => cli,
        Err(error) => {
            // A closed pipe is the only way for this to fail, and leaves nobody to tell.
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
        }
    };
    match cli.command.run() {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Err(error) if error.io_kind() == Some(io::ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            output::print_error(&error);
            ExitCode::from(2)
        }
    }
}
