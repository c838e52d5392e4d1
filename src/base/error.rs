//! The one error type: what went wrong, what to do about it, and the line of input at fault.
//!
//! Damage inside Kafka's files is not an error. It is a finding, and reading continues.

use std::ops::Range;
use std::path::Path;
use std::{fmt, io};

use miette::{
    Diagnostic, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents,
};

use crate::base::text::printable;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A reason why klogscan could not do its job. It implements [`miette::Diagnostic`], which adds
/// advice and, for text input, the line at fault.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    help: Option<String>,
    excerpt: Option<Excerpt>,
    io_kind: Option<io::ErrorKind>,
}

/// One line of input, with a mark in it.
#[derive(Debug)]
struct Excerpt {
    name: String,
    text: String,
    /// Both count from 0.
    line: usize,
    column: usize,
    mark: LabeledSpan,
}

/// Returns the one whole line for any span.
impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, bytes) = (self.name.clone(), self.text.as_bytes());
        let span = (0..bytes.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(name, bytes, span, self.line, self.column, 1)))
    }
}

/// How much of an over-long line is shown on each side of the fault.
const EXCERPT_MARGIN: usize = 120;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        let message = printable(&message.to_string()).into_owned();
        Self(Box::new(Details { message, help: None, excerpt: None, io_kind: None }))
    }

    /// A failed file operation. `action` is a verb, as in "cannot *read* PATH".
    pub(crate) fn io(action: &str, path: &Path, cause: io::Error) -> Self {
        let mut error = Self::new(format_args!("cannot {action} {}: {cause}", path.display()));
        error.0.io_kind = Some(cause.kind());
        match cause.kind() {
            io::ErrorKind::NotFound => error.with_help("Check the spelling of the path."),
            io::ErrorKind::PermissionDenied => error.with_help(
                "Run klogscan as a user with access to it, such as the broker's own user.",
            ),
            io::ErrorKind::StorageFull => {
                error.with_help("Free some space, or use another volume.")
            }
            _ => error,
        }
    }

    /// Says what the user should do next.
    pub(crate) fn with_help(mut self, help: impl fmt::Display) -> Self {
        let lines: Vec<_> = help.to_string().lines().map(|l| printable(l).into_owned()).collect();
        self.0.help = Some(lines.join("\n"));
        self
    }

    /// Points at the bytes `span` of `text`, the content of the input called `name`.
    ///
    /// Only the line at fault is kept, since its neighbours may hold secrets.
    pub(crate) fn at(mut self, name: &str, text: &str, span: Range<usize>, label: &str) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |end| start + end);
        let end = text.floor_char_boundary(span.end.clamp(start, line_end.min(start + 400)));
        let from = text.floor_char_boundary(start.saturating_sub(EXCERPT_MARGIN)).max(line_start);
        let to = text.floor_char_boundary(end + EXCERPT_MARGIN).min(line_end);
        let shown = |range: Range<usize>| printable(&text[range].replace('\t', " ")).into_owned();

        let (before, marked) = (shown(from..start), shown(start..end));
        self.0.excerpt = Some(Excerpt {
            name: printable(name).into_owned(),
            text: format!("{before}{marked}{}\n", shown(end..to)),
            line: text[..line_start].matches('\n').count(),
            column: text[line_start..start].chars().count(),
            mark: LabeledSpan::at(before.len()..before.len() + marked.len(), printable(label)),
        });
        self
    }

    /// The kind of the I/O failure behind this error, if there is one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }
}

/// A bare I/O error is a failure to print. Errors about files go through `Error::io`, which names
/// the path.
impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Self::new(format_args!("cannot write the output: {cause}"));
        error.0.io_kind = Some(cause.kind());
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        self.0.help.as_ref().map(|help| Box::new(help) as Box<dyn fmt::Display>)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.0.excerpt.as_ref()?.mark.clone())))
    }
}
