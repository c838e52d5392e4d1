//! Puts lengths and checksums right, so that a mutation reaches the code behind them.

use std::ops::Range;

/// Where each batch of a segment lies. One with an impossible length takes the rest.
pub fn batches(log: &[u8]) -> Vec<Range<usize>> {
    const LEAST_SIZE: usize = 26;
    let (mut ranges, mut start) = (Vec::new(), 0);
    while let left @ LEAST_SIZE.. = log.len() - start {
        let length = u32::from_be_bytes(*log[start + 8..].first_chunk().unwrap());
        let claimed = (length as usize).saturating_add(12);
        let size = if (LEAST_SIZE..=left).contains(&claimed) { claimed } else { left };
        ranges.push(start..start + size);
        start += size;
    }
    ranges
}

/// Gives each batch of a segment its length and checksum.
pub fn log(log: &mut [u8]) {
    for range in batches(log) {
        let batch = &mut log[range];
        let length = batch.len() as u32 - 12;
        batch[8..12].copy_from_slice(&length.to_be_bytes());
        let (at, crc) = match batch[16] {
            0 | 1 => (12, crc_fast::crc32_iso_hdlc(&batch[16..])),
            _ => (17, crc_fast::crc32_iscsi(&batch[21..])),
        };
        batch[at..at + 4].copy_from_slice(&crc.to_be_bytes());
    }
}

/// Gives a producer snapshot its checksum.
pub fn snapshot(snapshot: &mut [u8]) {
    if let Some((head, rest)) = snapshot.split_at_mut_checked(6) {
        head[2..].copy_from_slice(&crc_fast::crc32_iscsi(rest).to_be_bytes());
    }
}

/// Gives each header of a tar archive its checksum.
pub fn tar(archive: &mut [u8]) {
    for header in archive.chunks_exact_mut(512).filter(|block| &block[257..262] == b"ustar") {
        header[148..156].fill(b' ');
        let sum: u32 = header.iter().copied().map(u32::from).sum();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
}
