//! Where reports go, in which form, and with which exit status.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use miette::{GraphicalReportHandler, GraphicalTheme};
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::doc::Doc;
use crate::doc::text::DEFAULT_WIDTH;
use crate::findings::{Conclusion, Severity};

/// The version of every JSON document.
const SCHEMA: u32 = 1;
/// Reports are designed for 80 columns, and are never laid out for fewer than this.
const MIN_WIDTH: usize = 60;

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Exit status 0.
    Clean,
    /// Exit status 1.
    Findings,
}

/// The least severity that makes the exit status 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    Warning,
    Error,
    Never,
}

// The flags of every command that prints a report.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print one JSON document: times in epoch ms, sizes in bytes, unknown as null
    #[arg(long)]
    pub json: bool,

    /// Print Markdown, for a ticket or a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,

    /// Print only the verdict
    #[arg(long, short, conflicts_with_all = ["json", "markdown"])]
    pub quiet: bool,

    /// Show every row and finding, however long the report gets
    #[arg(long)]
    pub all: bool,

    /// Exit with 1 if a finding has at least this severity [default: error for check and diff, otherwise never]
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
}

impl OutputArgs {
    /// Ends a command. Prints `report` and `conclusion` as JSON, or else the report that `draw`
    /// fills, and returns the outcome under `--fail-on`, whose default is `default`.
    pub fn finish(
        &self,
        report: &impl Serialize,
        conclusion: &Conclusion,
        default: FailOn,
        draw: impl FnOnce(&mut Doc),
    ) -> Result<Outcome> {
        let printed = if self.json {
            print_json(report, conclusion)
        } else {
            let mut doc = Doc::new(self.all);
            draw(&mut doc);
            doc.conclude(conclusion);
            match () {
                () if self.markdown => print_text(&doc.to_markdown()),
                () if self.quiet => print_text(&doc.to_verdict(terminal_width())),
                () => print_doc(&doc),
            }
        };
        self.outcome(printed, conclusion, default)
    }

    /// The outcome of a command that has `printed` its report. A reader that closed the pipe early
    /// does not change it.
    pub fn outcome(
        &self,
        printed: Result<()>,
        conclusion: &Conclusion,
        default: FailOn,
    ) -> Result<Outcome> {
        match printed {
            Err(error) if error.io_kind() != Some(io::ErrorKind::BrokenPipe) => return Err(error),
            _ => {}
        }
        let least = match self.fail_on.unwrap_or(default) {
            FailOn::Warning => Severity::Warning,
            FailOn::Error => Severity::Error,
            FailOn::Never => return Ok(Outcome::Clean),
        };
        Ok(if conclusion.severity() >= Some(least) { Outcome::Findings } else { Outcome::Clean })
    }
}

/// Prints `schema`, the fields of `report` and those of `conclusion`, as one line.
pub fn print_json(report: &impl Serialize, conclusion: &Conclusion) -> Result<()> {
    #[derive(Serialize)]
    struct Document<'a, T> {
        schema: u32,
        #[serde(flatten)]
        report: &'a T,
        #[serde(flatten)]
        conclusion: &'a Conclusion,
    }
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let document = Document { schema: SCHEMA, report, conclusion };
    serde_json::to_writer(&mut out, &document).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// Prints a report as text that fits the terminal.
pub fn print_doc(doc: &Doc) -> Result<()> {
    print_text(&doc.to_text(terminal_width().unwrap_or(DEFAULT_WIDTH)))
}

/// The width from `COLUMNS`, or else that of the terminal on standard output.
fn terminal_width() -> Option<usize> {
    let columns = std::env::var("COLUMNS").ok().and_then(|it| it.trim().parse::<u16>().ok());
    let terminal = || Some(terminal_size::terminal_size_of(io::stdout())?.0.0);
    columns.filter(|it| *it > 0).or_else(terminal).map(|it| usize::from(it).max(MIN_WIDTH))
}

/// Prints text, with colour only on a terminal that wants it.
fn print_text(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

/// Writes a file that must not exist yet, so that no input can be overwritten. A failed write
/// leaves nothing behind.
pub fn write_new_file(path: &Path, content: &[u8]) -> Result<()> {
    let mut file = File::create_new(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => {
            Error::new(format_args!("{} already exists", path.display()))
                .with_help("klogscan never overwrites a file. Remove it, or choose a new name.")
        }
        _ => Error::io("create", path, cause),
    })?;
    file.write_all(content).map_err(|cause| {
        // The write has already failed, and its error is the one worth reporting.
        let _ = std::fs::remove_file(path);
        Error::io("write", path, cause)
    })
}

/// Prints an error on standard error, with its advice and the line at fault.
pub fn print_error(error: &Error) {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
        .with_width(terminal_width().unwrap_or(DEFAULT_WIDTH).min(DEFAULT_WIDTH))
        .with_context_lines(0)
        .with_break_words(false)
        .with_word_separator(textwrap::WordSeparator::AsciiSpace)
        .with_word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut text = String::new();
    if handler.render_report(&mut text, error).is_err() {
        text = format!("{error}\n");
    }
    // With standard error closed, the exit status is all that is left.
    let _ = write!(anstream::stderr(), "{text}");
}
