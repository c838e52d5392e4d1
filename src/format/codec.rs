//! The four compression codecs, in the framings that Kafka's clients write.

use std::io::Read;

use nom::Parser;
use nom::bytes::complete::{tag, take};
use nom::combinator::{cond, consumed};
use nom::multi::length_data;
use nom::number::complete::{be_u32, le_u32, u8 as byte};
use serde::{Deserialize, Serialize};

use super::Parsed;

/// The magic that opens snappy-java's framing. Two versions of four bytes each follow it.
pub const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";
const LZ4_MAGIC: &[u8] = b"\x04\x22\x4d\x18";
/// The initial size of the output buffer, which is enough for most batches.
const FIRST_ROOM: usize = 64 << 10;
/// A buffer that an unusually large batch grew past this size is freed before the next batch.
const KEPT_ROOM: usize = 2 << 20;

/// How the records of a batch are compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Codec {
    /// Not compressed.
    #[default]
    None = 0,
    /// gzip.
    Gzip = 1,
    /// Snappy, with or without snappy-java's framing.
    Snappy = 2,
    /// LZ4 frames.
    Lz4 = 3,
    /// Zstandard.
    Zstd = 4,
}

impl Codec {
    /// Every codec, in the order of their ids.
    pub const ALL: [Self; 5] = [Self::None, Self::Gzip, Self::Snappy, Self::Lz4, Self::Zstd];

    /// The codec with this id in a batch's attributes.
    #[inline]
    pub fn from_id(id: u16) -> Option<Self> {
        Self::ALL.get(usize::from(id)).copied()
    }

    /// Kafka's name for it.
    pub fn name(self) -> &'static str {
        ["none", "gzip", "snappy", "lz4", "zstd"][self as usize]
    }
}

/// Why a batch did not decompress.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodecError {
    #[error("it decompresses to more than the cap of {cap} bytes, which --max-decompressed raises")]
    TooLarge { cap: usize },
    #[error("its {} data is invalid: {cause}", codec.name())]
    Invalid { codec: Codec, cause: String },
}

fn invalid(codec: Codec, cause: impl ToString) -> CodecError {
    CodecError::Invalid { codec, cause: cause.to_string() }
}

/// Decompresses one batch after another, reusing its buffer and codec state.
///
/// The buffer grows with the real output, never by a length that the input only claims.
#[derive(Default)]
pub struct Decompressor {
    buffer: Vec<u8>,
    zstd: Option<zstd::zstd_safe::DCtx<'static>>,
}

impl Decompressor {
    /// Decompresses `input`, from a batch of format `magic`. Fails if the result exceeds `cap`
    /// bytes.
    pub fn decompress<'a>(
        &'a mut self,
        codec: Codec,
        magic: u8,
        input: &'a [u8],
        cap: usize,
    ) -> Result<&'a [u8], CodecError> {
        self.release();
        let length = match codec {
            Codec::None => return Ok(input),
            Codec::Gzip => self.gzip(input, cap)?,
            Codec::Snappy => self.snappy(input, cap)?,
            Codec::Lz4 => self.lz4(input, magic, cap)?,
            Codec::Zstd => self.zstd(input, cap)?,
        };
        if length > cap { Err(CodecError::TooLarge { cap }) } else { Ok(&self.buffer[..length]) }
    }

    /// Frees the buffer if an unusually large batch has grown it.
    #[inline]
    pub fn release(&mut self) {
        if self.buffer.len() > KEPT_ROOM {
            self.buffer = Vec::new();
        }
    }

    fn grow_to(&mut self, length: usize) {
        if self.buffer.len() < length {
            self.buffer.resize(length, 0);
        }
    }

    fn gzip(&mut self, input: &[u8], cap: usize) -> Result<usize, CodecError> {
        let mut reader = flate2::bufread::MultiGzDecoder::new(input);
        let mut length = 0;
        while length <= cap {
            self.grow_to(length + FIRST_ROOM);
            match reader.read(&mut self.buffer[length..]) {
                Ok(0) => break,
                Ok(read) => length += read,
                Err(cause) => return Err(invalid(Codec::Gzip, cause)),
            }
        }
        Ok(length)
    }

    /// The Java client frames its blocks; librdkafka and others write one raw block.
    fn snappy(&mut self, input: &[u8], cap: usize) -> Result<usize, CodecError> {
        if !input.starts_with(XERIAL_MAGIC) {
            return self.snappy_block(input, 0, cap);
        }
        let (mut rest, mut length) = (input, 0);
        while !rest.is_empty() {
            let header = cond(rest.starts_with(XERIAL_MAGIC), take(XERIAL_MAGIC.len() + 8));
            let parsed: Parsed<_> = (header, length_data(be_u32)).parse(rest);
            let (after, (_, block)) =
                parsed.map_err(|_| invalid(Codec::Snappy, "a block is cut short"))?;
            length = self.snappy_block(block, length, cap)?;
            rest = after;
        }
        Ok(length)
    }

    fn snappy_block(
        &mut self,
        block: &[u8],
        start: usize,
        cap: usize,
    ) -> Result<usize, CodecError> {
        // Snappy's best case turns 3 bytes into 64.
        const BEST_RATIO: usize = 22;
        let failed = |cause| invalid(Codec::Snappy, cause);
        let claimed = snap::raw::decompress_len(block).map_err(failed)?;
        if claimed > block.len().saturating_mul(BEST_RATIO) {
            return Err(invalid(Codec::Snappy, "a block claims more than it can hold"));
        }
        if start + claimed > cap {
            return Err(CodecError::TooLarge { cap });
        }
        self.grow_to(start + claimed);
        let written = snap::raw::Decoder::new().decompress(block, &mut self.buffer[start..]);
        Ok(start + written.map_err(failed)?)
    }

    /// The LZ4 frame is parsed here. The crates' frame readers reject the v0 header checksum, and
    /// allocate buffers for each frame, which costs more than decoding a typical batch.
    fn lz4(&mut self, input: &[u8], magic: u8, cap: usize) -> Result<usize, CodecError> {
        const STORED: u32 = 1 << 31;
        const BEST_RATIO: usize = 255;
        let cut_short = |_| invalid(Codec::Lz4, "the frame is cut short");
        let (mut rest, frame) = Lz4Frame::parse(input, magic)?;
        let mut length = 0;
        while length <= cap {
            let (after, word) = le_u32::<_, ()>(rest).map_err(cut_short)?;
            if word == 0 {
                break;
            }
            let parsed: Parsed<_> =
                (take(word & !STORED), cond(frame.block_checksums, le_u32)).parse(after);
            let block;
            (rest, (block, _)) = parsed.map_err(cut_short)?;
            if word & STORED != 0 {
                self.grow_to(length + block.len());
                self.buffer[length..][..block.len()].copy_from_slice(block);
                length += block.len();
                continue;
            }
            self.grow_to(length + frame.block_size.min(block.len().saturating_mul(BEST_RATIO)));
            let (earlier, room) = self.buffer.split_at_mut(length);
            let written = if frame.linked {
                lz4_flex::block::decompress_into_with_dict(block, room, earlier)
            } else {
                lz4_block(block, room)
            };
            length += written.map_err(|cause| invalid(Codec::Lz4, cause))?;
        }
        Ok(length)
    }

    /// Decodes in one call, and retries with a larger buffer if it is too small. A streaming
    /// decoder would allocate whatever window the frame asks for.
    fn zstd(&mut self, input: &[u8], cap: usize) -> Result<usize, CodecError> {
        self.grow_to(FIRST_ROOM);
        let context = self.zstd.get_or_insert_with(zstd::zstd_safe::DCtx::create);
        loop {
            let cause = match context.decompress(&mut self.buffer[..], input) {
                Ok(length) => return Ok(length),
                Err(code) => zstd::zstd_safe::get_error_name(code),
            };
            if !cause.contains("too small") {
                return Err(invalid(Codec::Zstd, cause));
            }
            if self.buffer.len() >= cap {
                return Err(CodecError::TooLarge { cap });
            }
            let room = self.buffer.len().saturating_mul(4).min(cap);
            self.buffer = Vec::new();
            self.buffer = vec![0; room];
        }
    }
}

/// The reference library, which Kafka uses too, is a third faster than `lz4_flex`. But it does not
/// say what is wrong with a block, and its crate takes no dictionary.
fn lz4_block(block: &[u8], room: &mut [u8]) -> Result<usize, lz4_flex::block::DecompressError> {
    let most = i32::try_from(room.len()).unwrap_or(i32::MAX);
    lz4::block::decompress_to_buffer(block, Some(most), room)
        .or_else(|_| lz4_flex::block::decompress_into(block, room))
}

/// What an LZ4 frame's descriptor says about its blocks.
struct Lz4Frame {
    linked: bool,
    block_checksums: bool,
    block_size: usize,
}

impl Lz4Frame {
    fn parse(input: &[u8], magic: u8) -> Result<(&[u8], Self), CodecError> {
        let descriptor = (byte, byte).flat_map(|(flags, sizes): (u8, u8)| {
            cond(flags & 0x08 != 0, take(8usize)).map(move |_content_size| (flags, sizes))
        });
        let parsed: Parsed<_> = (tag(LZ4_MAGIC), consumed(descriptor), byte).parse(input);
        let (rest, (_, (descriptor, (flags, sizes)), checksum)) =
            parsed.map_err(|_| invalid(Codec::Lz4, "it has no frame header"))?;
        // Format v0 hashed the frame's magic too (KIP-57), so brokers ignore the checksum there.
        if magic > 0 && checksum != (twox_hash::XxHash32::oneshot(0, descriptor) >> 8) as u8 {
            return Err(invalid(Codec::Lz4, "the frame header's checksum is wrong"));
        }
        let frame = Self {
            linked: flags & 0x20 == 0,
            block_checksums: flags & 0x10 != 0,
            block_size: 1 << (8 + 2 * (sizes >> 4 & 7)),
        };
        Ok((rest, frame))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use lz4_flex::frame::{BlockMode, FrameEncoder, FrameInfo};

    use super::*;

    /// The same 300 kB as other clients would frame it.
    fn samples() -> (Vec<u8>, Vec<(Codec, Vec<u8>)>) {
        let plain = b"0123456789".repeat(30_000);
        let info = FrameInfo::new()
            .block_size(lz4_flex::frame::BlockSize::Max64KB)
            .block_mode(BlockMode::Linked)
            .block_checksums(true)
            .content_size(Some(plain.len() as u64));
        let mut lz4 = FrameEncoder::with_frame_info(info, Vec::new());
        lz4.write_all(&plain).unwrap();
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&plain).unwrap();
        let packed = vec![
            (Codec::Gzip, gzip.finish().unwrap()),
            (Codec::Snappy, snap::raw::Encoder::new().compress_vec(&plain).unwrap()),
            (Codec::Lz4, lz4.finish().unwrap()),
            (Codec::Zstd, zstd::encode_all(&plain[..], 1).unwrap()),
        ];
        (plain, packed)
    }

    #[test]
    fn the_cap_is_exact_and_cut_input_is_invalid() {
        let (plain, packed) = samples();
        for (codec, bytes) in packed {
            let mut decompressor = Decompressor::default();
            let cap = plain.len() - 1;
            assert_eq!(
                decompressor.decompress(codec, 2, &bytes, cap),
                Err(CodecError::TooLarge { cap })
            );
            assert_eq!(decompressor.decompress(codec, 2, &bytes, cap + 1), Ok(&plain[..]));
            let cut = decompressor.decompress(codec, 2, &bytes[..bytes.len() - 9], usize::MAX);
            assert!(matches!(cut, Err(CodecError::Invalid { .. })), "{codec:?}");
        }
    }

    #[test]
    fn a_claimed_length_allocates_nothing() {
        let mut decompressor = Decompressor::default();
        assert!(
            decompressor.decompress(Codec::Snappy, 2, b"\xff\xff\xff\x3f\0", usize::MAX).is_err()
        );
        assert_eq!(decompressor.buffer.capacity(), 0);
    }
}
