//! The four codecs, with the framing and the default levels of Kafka's Java client.

use std::io::{self, Write};

use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};
use twox_hash::XxHash32;
use zstd::zstd_safe::CCtx;

use crate::format::codec::{Codec, XERIAL_MAGIC};

const XERIAL_BLOCK_BYTES: usize = 32 << 10;
/// Where an LZ4 frame without a content size keeps its header's checksum.
const LZ4_CHECKSUM_POSITION: usize = 6;

/// Compresses one batch after another, reusing each codec's state.
#[derive(Default)]
pub struct Compressor {
    snappy: Option<Box<snap::raw::Encoder>>,
    lz4: Option<FrameEncoder<Vec<u8>>>,
    zstd: Option<CCtx<'static>>,
}

impl Compressor {
    /// Appends `plain` to `out`, compressed for a batch of format `magic`.
    pub fn append(&mut self, codec: Codec, magic: u8, plain: &[u8], out: &mut Vec<u8>) {
        let written = match codec {
            Codec::None => out.write_all(plain),
            Codec::Gzip => gzip(plain, out),
            Codec::Snappy => self.snappy(plain, out),
            Codec::Lz4 => self.lz4(magic, plain, out),
            Codec::Zstd => self.zstd(plain, out),
        };
        written.expect("compressing from memory to memory cannot fail");
    }

    fn snappy(&mut self, plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let encoder = self.snappy.get_or_insert_with(|| Box::new(snap::raw::Encoder::new()));
        out.extend(XERIAL_MAGIC);
        // The framing's version, and the oldest that can read it.
        out.extend([1i32.to_be_bytes(); 2].as_flattened());
        for block in plain.chunks(XERIAL_BLOCK_BYTES) {
            let start = out.len() + 4;
            out.resize(start + snap::raw::max_compress_len(block.len()), 0);
            let length = encoder.compress(block, &mut out[start..])?;
            out[start - 4..start].copy_from_slice(&(length as u32).to_be_bytes());
            out.truncate(start + length);
        }
        Ok(())
    }

    fn lz4(&mut self, magic: u8, plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let encoder = self.lz4.get_or_insert_with(|| {
            let info = FrameInfo::new().block_size(BlockSize::Max64KB);
            FrameEncoder::with_frame_info(info.block_mode(BlockMode::Independent), Vec::new())
        });
        encoder.write_all(plain)?;
        encoder.try_finish()?;
        let frame = encoder.get_mut();
        if magic == 0 && frame.len() > LZ4_CHECKSUM_POSITION {
            // Format v0 hashed the frame's magic too (KIP-57).
            let hash = XxHash32::oneshot(0, &frame[..LZ4_CHECKSUM_POSITION]);
            frame[LZ4_CHECKSUM_POSITION] = (hash >> 8) as u8;
        }
        out.append(frame);
        Ok(())
    }

    fn zstd(&mut self, plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let context = self.zstd.get_or_insert_with(CCtx::create);
        let mut encoder = zstd::stream::write::Encoder::with_context(out, context);
        encoder.write_all(plain)?;
        // The Java client flushes before it closes, which ends the frame with an empty block.
        encoder.flush()?;
        encoder.finish().map(drop)
    }
}

fn gzip(plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::default());
    encoder.write_all(plain)?;
    encoder.finish().map(drop)
}
