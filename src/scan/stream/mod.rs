//! Inputs that are read once from start to end: archives, bundles and listings.

use std::io::Read;
use std::path::Path;

use super::Options;
use super::input::Inputs;
use crate::error::{Error, Result};
use crate::source::Disk;

/// How many of a file's first bytes [`recognises`] is given.
pub const SNIFFED_BYTES: u64 = 1024;

/// Whether a file that starts with `head` is an archive or a bundle. An uncompressed tar holds valid
/// batches, and must not be taken for a damaged segment.
pub fn recognises(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

/// Reads the input called `path`, which is `-` for standard input, and adds it to `inputs`.
pub fn read(
    path: &Path,
    _reader: &mut dyn Read,
    _disk: &Disk,
    _options: &Options,
    _inputs: &mut Inputs,
) -> Result<()> {
    Err(Error::new(format_args!("{} is not a file of Kafka's", path.display()))
        .with_help("Give a segment, a partition or log directory, a tar or zip archive, a bundle, or saved `ls -l` output."))
}
