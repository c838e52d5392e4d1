//! Long output into a Linux pipe.
//!
//! A write makes the kernel allocate a page for each 4 KiB, under a lock that the reader waits for,
//! which costs more than formatting the lines. So the bytes go into a huge page, and the pipe is
//! given references to that. A reader may pass those on to another pipe and hold them for any time,
//! so no byte of a page is ever written twice.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use memmap2::{Advice, MmapMut};
use rustix::pipe::{IoSliceRaw, SpliceFlags, fcntl_setpipe_size, vmsplice};

use super::sink::FULL_BYTES;
use crate::source::Disk;

const HUGE_PAGE: usize = 2 << 20;
/// A shorter output is not worth a huge page.
const PLAIN_BYTES: u64 = 8 << 20;

/// Writes to any file, and faster if it is a pipe.
pub struct Pipe<'a> {
    file: File,
    /// Beside a running broker no huge page is asked for, since the kernel may evict to make one.
    disk: &'a Disk,
    /// How much is still to be written plainly: all, unless it is a pipe and the kernel obliges.
    plain_bytes: u64,
    page: Option<Page>,
}

/// A huge page within a mapping, of which a first part has been given away.
struct Page {
    map: MmapMut,
    unused: Range<usize>,
}

impl Page {
    /// `None` if the kernel has only small pages to give, with which this would be slower than a write.
    fn new() -> Option<Self> {
        let mut map = MmapMut::map_anon(2 * HUGE_PAGE).ok()?;
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        map.advise_range(Advice::HugePage, start, HUGE_PAGE).ok()?;
        let page = &mut map[start..][..HUGE_PAGE];
        // If it is one huge page, then touching its start brings in its middle too.
        page[0] = 0;
        let mut is_resident = [0];
        // SAFETY: the address is in the mapping, and one byte of it takes one byte of the answer.
        unsafe {
            libc::mincore(page[HUGE_PAGE / 2..].as_mut_ptr().cast(), 1, is_resident.as_mut_ptr())
        };
        (is_resident[0] & 1 == 1).then_some(Self { map, unused: start..start + HUGE_PAGE })
    }
}

impl<'a> Pipe<'a> {
    /// A writer to `file`, for what is read through `disk`.
    pub fn new(file: File, disk: &'a Disk) -> Self {
        // A pipe that holds a whole buffer of lines spares most switches to its reader. Anything
        // else refuses.
        let is_pipe = fcntl_setpipe_size(&file, FULL_BYTES).is_ok();
        Self { file, disk, plain_bytes: if is_pipe { PLAIN_BYTES } else { u64::MAX }, page: None }
    }

    /// Hands over some of `bytes`, or none if that fails in any way.
    fn splice(&mut self, bytes: &[u8]) -> Option<usize> {
        self.page.take_if(|page| page.unused.is_empty());
        let Page { map, unused } = match &mut self.page {
            Some(page) => page,
            none => none.insert(Page::new()?),
        };
        let length = bytes.len().min(unused.len());
        let copy = &mut map[unused.start..][..length];
        copy.copy_from_slice(&bytes[..length]);
        unused.start += length;
        // The call returns as soon as the pipe has taken anything.
        let mut taken = 0;
        while taken < length {
            let rest = [IoSliceRaw::from_slice(&copy[taken..])];
            // SAFETY: the file has taken plain writes, so the call only reads, and nothing is a gift.
            match unsafe { vmsplice(&self.file, &rest, SpliceFlags::empty()) } {
                Ok(more @ 1..) => taken += more,
                _ => break,
            }
        }
        (taken > 0).then_some(taken)
    }
}

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.plain_bytes == 0 && !self.disk.is_gentle() {
            if let Some(taken) = self.splice(bytes) {
                return Ok(taken);
            }
            // If the pipe itself is at fault, the write says so.
            (self.plain_bytes, self.page) = (u64::MAX, None);
        }
        let written = self.file.write(bytes)?;
        self.plain_bytes = self.plain_bytes.saturating_sub(written as u64);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::fd::OwnedFd;
    use std::thread;

    use rustix::pipe::splice;

    use super::*;

    const LENGTH: usize = PLAIN_BYTES as usize + 4 * HUGE_PAGE;

    /// Writes `bytes` in pieces of any size.
    fn send(writer: io::PipeWriter, mut bytes: &[u8]) -> io::Result<()> {
        let (disk, mut random) = (Disk::default(), fastrand::Rng::with_seed(1));
        let mut pipe = Pipe::new(OwnedFd::from(writer).into(), &disk);
        while !bytes.is_empty() {
            let piece;
            (piece, bytes) = bytes.split_at(random.usize(..FULL_BYTES * 3 / 2).min(bytes.len()));
            pipe.write_all(piece)?;
        }
        Ok(())
    }

    #[test]
    fn pages_that_a_reader_passes_on_keep_their_bytes() {
        let mut sent = vec![0; LENGTH];
        fastrand::Rng::with_seed(2).fill(&mut sent);
        let ((mut reader, writer), (mut holder, into_holder)) =
            (io::pipe().unwrap(), io::pipe().unwrap());
        let (mut received, mut rest) = (vec![0; PLAIN_BYTES as usize + HUGE_PAGE], Vec::new());
        thread::scope(|scope| {
            scope.spawn(|| send(writer, &sent).unwrap());
            reader.read_exact(&mut received).unwrap();
            splice(&reader, None, into_holder, None, 8000, SpliceFlags::empty()).unwrap();
            reader.read_to_end(&mut rest).unwrap();
        });
        holder.read_to_end(&mut received).unwrap();
        assert!([received, rest].concat() == sent);
    }

    #[test]
    fn a_reader_that_leaves_breaks_the_pipe() {
        let (reader, writer) = io::pipe().unwrap();
        let wanted = PLAIN_BYTES + HUGE_PAGE as u64;
        let reading = thread::spawn(move || io::copy(&mut reader.take(wanted), &mut io::sink()));
        assert_eq!(send(writer, &vec![0; LENGTH]).unwrap_err().kind(), io::ErrorKind::BrokenPipe);
        assert_eq!(reading.join().unwrap().unwrap(), wanted);
    }
}
