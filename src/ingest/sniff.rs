//! Tells what a stream holds by its first bytes, looking through any compression.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::bufread::MultiGzDecoder;

use crate::format::batch::Header;
use crate::model::bundle;
use crate::source::archive::{tar, zip};
use crate::source::window::CHUNK;

/// A compressed file may have been compressed again for sending, but not more often.
const MAX_LAYERS: usize = 2;

/// What a stream starts like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Empty,
    Gzip,
    Zstd,
    /// Compressed by this tool, which is not built in.
    Foreign(&'static str),
    Tar,
    /// A tar stream after one of tar's own messages, as when both went to one terminal.
    TarThroughTerminal,
    Zip,
    Bundle,
    Segment,
    Text,
    Unknown,
}

impl Form {
    /// The form of a stream that starts with `head`.
    pub fn of(head: &[u8]) -> Self {
        match head {
            [] => Self::Empty,
            _ if tar::is_header(head) => Self::Tar,
            _ if head.starts_with(zip::MAGIC) => Self::Zip,
            _ if bundle::is_bundle(head) => Self::Bundle,
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            // The second is a frame to be skipped, with which `pzstd` starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Foreign("xz"),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] => Self::Foreign("bzip2"),
            [0x04, 0x22, 0x4d, 0x18, ..] => Self::Foreign("lz4"),
            _ if head.starts_with(b"tar: ") && head.contains(&0) => Self::TarThroughTerminal,
            // No log has had 2^56 records, and UTF-16 has no two zero bytes in a row.
            [0, ..] if Header::parse(head).is_some() && has_zero_pair(head) => Self::Segment,
            _ if has_zero_pair(head) => Self::Unknown,
            _ => Self::Text,
        }
    }
}

fn has_zero_pair(head: &[u8]) -> bool {
    head.as_chunks().0.contains(&[0, 0])
}

/// A stream with its compression taken off, still at its first byte.
pub struct Content<'a> {
    pub form: Form,
    pub was_compressed: bool,
    pub reader: Box<dyn BufRead + 'a>,
}

/// Looks at the start of a stream.
pub fn open<'a>(reader: impl BufRead + 'a) -> io::Result<Content<'a>> {
    let mut reader: Box<dyn BufRead + 'a> = Box::new(reader);
    let mut layers = 0;
    loop {
        let mut head = Vec::new();
        reader.by_ref().take(SNIFFED_BYTES).read_to_end(&mut head)?;
        let form = Form::of(&head);
        let whole = Cursor::new(head).chain(reader);
        let plain: Box<dyn Read + 'a> = match form {
            Form::Gzip if layers < MAX_LAYERS => Box::new(MultiGzDecoder::new(whole)),
            Form::Zstd if layers < MAX_LAYERS => Box::new(zstd::Decoder::with_buffer(whole)?),
            _ => return Ok(Content { form, was_compressed: layers > 0, reader: Box::new(whole) }),
        };
        reader = Box::new(BufReader::with_capacity(CHUNK / 4, plain));
        layers += 1;
    }
}

/// How many of a file's first bytes [`recognises`] is given.
pub const SNIFFED_BYTES: u64 = 1024;

/// Whether a file that starts with `head` is an archive or a bundle. An uncompressed tar holds valid
/// batches, and must not be taken for a damaged segment.
pub fn recognises(head: &[u8]) -> bool {
    !matches!(Form::of(head), Form::Text | Form::Segment | Form::Unknown)
}

/// A file found beside the data, without its compression. `None` for an archive, a bundle or a
/// segment.
pub fn open_text<'a>(reader: &'a mut dyn Read) -> io::Result<Option<Box<dyn BufRead + 'a>>> {
    let content = open(BufReader::new(reader))?;
    Ok(matches!(content.form, Form::Text | Form::Unknown | Form::Empty).then_some(content.reader))
}
