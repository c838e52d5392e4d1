//! The parts of one line of a log.

use std::borrow::Cow;

use super::time::LogTime;

/// A line without the collector's prefix.
#[derive(Clone, Debug, Default)]
pub struct Line<'a> {
    /// The container or host that the prefix names.
    pub stream: Cow<'a, str>,
    pub text: Cow<'a, str>,
    /// `None` if the line continues a message, or was not written by a logger.
    pub level: Option<Level>,
    pub time: Option<LogTime>,
    /// The lines of the exception, if a JSON layout has put it on the same line.
    pub exception: Vec<String>,
}

/// How serious a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// INFO, DEBUG or TRACE.
    Info,
    Warn,
    /// ERROR or FATAL.
    Error,
}

impl Level {
    /// The level with this name, in any case.
    pub(super) fn named(name: &str) -> Self {
        match name.as_bytes().first().map(u8::to_ascii_uppercase) {
            Some(b'W') => Self::Warn,
            Some(b'E' | b'F') => Self::Error,
            _ => Self::Info,
        }
    }
}
