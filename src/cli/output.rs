//! Where reports go, in which form, and with which exit status.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use miette::{GraphicalReportHandler, GraphicalTheme};
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::doc::page::{Page, WIDTH};
use crate::findings::{Conclusion, Severity};

/// The version of every JSON document.
const SCHEMA: u32 = 1;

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

    /// Exit with 1 if there is a finding this grave [default: error for check and diff, else never]
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
}

impl OutputArgs {
    /// Ends a command. Prints `report` and `conclusion` as JSON, or else the page that `draw`
    /// fills, and returns the outcome under `--fail-on`, whose default is `default`.
    pub fn finish(
        &self,
        report: &impl Serialize,
        conclusion: &Conclusion,
        default: FailOn,
        draw: impl FnOnce(&mut Page),
    ) -> Result<Outcome> {
        let printed = if self.json {
            print_json(report, conclusion)
        } else {
            let mut page = Page::default();
            draw(&mut page);
            print_page(&page)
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

/// Prints a page, with colour only on a terminal that wants it.
pub fn print_page(page: &Page) -> Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(page.as_str().as_bytes())?;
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
        .with_width(WIDTH)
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
