//! Text inputs: a file, or standard input for `-`, in any encoding that people save text in.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::text::decode;
use crate::base::units::size;

/// A crash can leave NUL bytes in the middle of a log file, so only the start decides whether an
/// input is text.
const TEXT_PROBE_BYTES: usize = 512;

/// The whole of a text input.
#[derive(Debug)]
pub struct TextInput {
    /// What messages call the input: its path, or `stdin`.
    pub name: String,
    /// The content, without a byte order mark and with `\n` line ends.
    pub text: String,
}

impl TextInput {
    /// Reads a file, or standard input for `-`. An input that is binary or larger than `max_bytes`
    /// is refused, with `help` as the advice. `help` should say what the input is meant to hold.
    pub fn read(path: &Path, max_bytes: u64, help: &str) -> Result<Self> {
        let name = name(path);
        let too_large = || {
            Error::new(format_args!("{name} is larger than {}", size(max_bytes))).with_help(help)
        };
        if !is_stdin(path) && path.metadata().is_ok_and(|file| file.len() > max_bytes) {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        let read = open(path)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes);
        if read.map_err(|cause| Error::io("read", Path::new(&name), cause))? as u64 > max_bytes {
            return Err(too_large());
        }
        let text = decode(&bytes);
        if text.bytes().take(TEXT_PROBE_BYTES).any(|byte| byte == 0) {
            return Err(Error::new(format_args!("{name} is not text")).with_help(help));
        }
        Ok(Self { name, text })
    }
}

/// Whether a path stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input: its path, or `stdin`.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "stdin".to_owned() } else { path.display().to_string() }
}

/// Opens a file, or standard input for `-`, for an input that is too large to hold in memory.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|cause| Error::io("read", path, cause))?))
}
