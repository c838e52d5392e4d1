//! The lines of a file of records, however it was saved.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::{Decoder, Encoding, UTF_8};

use crate::base::error::{Error, Result};
use crate::base::input;
use crate::base::units::{MIB, size};

/// Far more than the largest record that a broker is ever set to take.
const MAX_LINE_BYTES: u64 = 256 * MIB;
const BUFFER_BYTES: usize = 1 << 16;

/// Numbered lines, read as they are needed.
pub struct Lines {
    name: String,
    input: Box<dyn BufRead>,
    number: u64,
    line: Vec<u8>,
}

impl Lines {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |cause| Error::io("read", path, cause);
        let (name, input) = (input::name(path), input::open(path)?);
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let marked = Encoding::for_bom(input.fill_buf().map_err(failed)?);
        input.consume(marked.map_or(0, |(_, mark_bytes)| mark_bytes));
        let input: Box<dyn BufRead> = match marked {
            // PowerShell's `>` writes UTF-16.
            Some((encoding, _)) if encoding != UTF_8 => {
                let decoder = encoding.new_decoder_without_bom_handling();
                Box::new(BufReader::new(Transcoder { input, decoder, ready: Cursor::default() }))
            }
            _ => Box::new(input),
        };
        Ok(Self { name, input, number: 0, line: Vec::new() })
    }

    /// The next line that is not blank.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>> {
        loop {
            self.line.clear();
            self.number += 1;
            let read = self.input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line);
            match read.map_err(|cause| Error::io("read", Path::new(&self.name), cause))? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES => {
                    return Err(
                        self.error(format_args!("it is longer than {}", size(MAX_LINE_BYTES)))
                    );
                }
                _ if self.line.trim_ascii().is_empty() => {}
                _ => return Ok(Some(self.line.trim_ascii_end())),
            }
        }
    }

    /// An error about the line last read. It does not show the line, which holds a payload.
    pub fn error(&self, complaint: impl std::fmt::Display) -> Error {
        Error::new(format_args!("{}, line {}: {complaint}", self.name, self.number))
    }
}

/// Turns another encoding into UTF-8.
struct Transcoder<R> {
    input: R,
    decoder: Decoder,
    ready: Cursor<String>,
}

impl<R: BufRead> Read for Transcoder<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.ready.read(out)?;
            if length > 0 || out.is_empty() || self.input.fill_buf()?.is_empty() {
                return Ok(length);
            }
            let mut text = String::with_capacity(BUFFER_BYTES);
            let (_, used, _) =
                self.decoder.decode_to_string(self.input.fill_buf()?, &mut text, false);
            self.input.consume(used);
            self.ready = Cursor::new(text);
        }
    }
}
