//! The standard streams of a dump, which may be non-blocking, and whose reader may leave early.

use std::io::{self, ErrorKind, Read, Write};
use std::thread;
use std::time::Duration;

use crate::source::Disk;

/// After the reader has left, the dump goes on for this much input or output, so that the exit status
/// does not depend on when the reader left. `klogscan dump BROKER | head` must still end promptly.
const BYTES_AFTER_CLOSE: u64 = 64 << 20;

/// Waits where a stream would block. Node.js, ssh and others hand out non-blocking pipes.
pub struct Blocking<T>(pub T);

fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut pause = Duration::from_micros(50);
    loop {
        match attempt() {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => thread::sleep(pause),
            done => return done,
        }
        pause = (2 * pause).min(Duration::from_millis(20));
    }
}

impl<T: Read> Read for Blocking<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        patiently(|| self.0.read(buffer))
    }
}

impl<T: Write> Write for Blocking<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        patiently(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        patiently(|| self.0.flush())
    }
}

/// An output that reports a closed pipe only after [`BYTES_AFTER_CLOSE`].
struct Lingering<'a> {
    out: Blocking<Box<dyn Write + 'a>>,
    disk: &'a Disk,
    /// How much had been read when the pipe was found closed.
    closed_at: Option<u64>,
    discarded_bytes: u64,
}

impl Write for Lingering<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.closed_at.is_none() {
            match self.out.write(bytes) {
                Err(cause) if cause.kind() == ErrorKind::BrokenPipe => {}
                result => return result,
            }
        }
        let read = self.disk.bytes_read();
        let read_since = read - *self.closed_at.get_or_insert(read);
        self.discarded_bytes += bytes.len() as u64;
        if read_since.max(self.discarded_bytes) > BYTES_AFTER_CLOSE {
            return Err(ErrorKind::BrokenPipe.into());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn lingering<'a>(out: Box<dyn Write + 'a>, disk: &'a Disk) -> Lingering<'a> {
    Lingering { out: Blocking(out), disk, closed_at: None, discarded_bytes: 0 }
}

/// Standard error, for a dump that reads from `disk`.
pub fn stderr(disk: &Disk) -> impl Write + '_ {
    lingering(Box::new(io::stderr()), disk)
}

/// Standard output, without the search for line breaks that Rust's own handle makes on each write.
pub fn stdout(disk: &Disk) -> impl Write + '_ {
    #[cfg(unix)]
    if let Ok(descriptor) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned() {
        let file = std::fs::File::from(descriptor);
        #[cfg(target_os = "linux")]
        let file = super::pipe::Pipe::new(file, disk);
        return io::BufWriter::new(lingering(Box::new(file), disk));
    }
    io::BufWriter::new(lingering(Box::new(io::stdout()), disk))
}
