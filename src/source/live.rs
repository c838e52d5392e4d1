//! Care for a broker that is running on the directory being read.
//!
//! Each call here does what the platform allows and otherwise nothing.

use std::fs::File;
use std::io;
use std::path::Path;

/// Whether a process holds the lock that a broker takes on its log directory. This only asks.
#[cfg(unix)]
pub fn is_locked(lock_file: &Path) -> bool {
    use rustix::process::{Flock, FlockType, fcntl_getlk};
    let holder = |file| fcntl_getlk(file, &Flock::from(FlockType::WriteLock));
    lock_file.is_file()
        && File::open(lock_file).is_ok_and(|file| matches!(holder(file), Ok(Some(_))))
}

/// Whether a process holds the lock that a broker takes on its log directory. Windows has no way
/// to ask, but fails a read of a locked range.
#[cfg(windows)]
pub fn is_locked(lock_file: &Path) -> bool {
    const ERROR_LOCK_VIOLATION: i32 = 33;
    let read = File::open(lock_file).and_then(|file| read_at(&file, &mut [0], 0));
    read.is_err_and(|cause| cause.raw_os_error() == Some(ERROR_LOCK_VIOLATION))
}

/// An ordinary read at a position.
pub fn read_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, position);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, position);
}

#[cfg(target_os = "linux")]
pub use linux::{end_of_hole, lower_io_priority, read_uncached, stop_read_ahead};

/// How many files this process may have open.
pub fn open_file_limit() -> u64 {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Nofile)
        .current
        .unwrap_or(u64::MAX);
    #[cfg(windows)]
    return u64::MAX;
}

/// Raises that limit as far as the process may. The usual soft limit of 1,024 is too low to hold
/// the files of a large partition open.
pub fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    }
}

/// Makes the kernel read only what is asked for.
#[cfg(not(target_os = "linux"))]
pub fn stop_read_ahead(_file: &File) {}

/// Lets the calling thread's reads wait for the broker's.
#[cfg(not(target_os = "linux"))]
pub fn lower_io_priority() {}

/// Reads without adding to the page cache, and without evicting what was in it.
#[cfg(not(target_os = "linux"))]
pub fn read_uncached(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    #[cfg(target_vendor = "apple")]
    let _ = rustix::fs::fcntl_nocache(file, true);
    read_at(file, buffer, position)
}

/// The end of the hole at `position`, or `position` if that is not known.
#[cfg(not(target_os = "linux"))]
pub fn end_of_hole(_file: &File, position: u64) -> u64 {
    position
}

#[cfg(target_os = "linux")]
mod linux {
    use std::cell::Cell;
    use std::fs::File;
    use std::io::{self, IoSliceMut};
    use std::num::NonZeroU64;

    use rustix::fs::{Advice, SeekFrom, fadvise};
    use rustix::io::{Errno, ReadWriteFlags, preadv2};

    /// Lets the calling thread's reads wait for the broker's.
    pub fn lower_io_priority() {
        const THIS_THREAD: (libc::c_int, libc::c_int) = (1, 0);
        const IDLE_CLASS: libc::c_int = 3 << 13;
        thread_local!(static LOWERED: Cell<bool> = const { Cell::new(false) });
        if !LOWERED.replace(true) {
            // SAFETY: the call takes three integers and touches no memory. A refusal is harmless.
            unsafe {
                libc::syscall(libc::SYS_ioprio_set, THIS_THREAD.0, THIS_THREAD.1, IDLE_CLASS)
            };
        }
    }

    /// Makes the kernel read only what is asked for. Read-ahead makes requests that are not
    /// counted, and caches pages that are never read, and so never dropped.
    pub fn stop_read_ahead(file: &File) {
        let _ = fadvise(file, 0, None, Advice::Random);
    }

    /// Reads without adding to the page cache, and without evicting what was in it.
    pub fn read_uncached(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        let dont_cache = ReadWriteFlags::from_bits_retain(libc::RWF_DONTCACHE as u32);
        match preadv2(file, &mut [IoSliceMut::new(buffer)], position, dont_cache) {
            Ok(read) => Ok(read),
            Err(_) => read_then_drop(file, buffer, position),
        }
    }

    /// For kernels and filesystems without `RWF_DONTCACHE`: drops the pages that the read brought in.
    fn read_then_drop(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
        // SAFETY: the call takes an integer and touches no memory.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.max(1) as u64;
        let start = position - position % page;
        let cached =
            cached_pages(file, start, (position - start) as usize + buffer.len(), page as usize);
        let read = super::read_at(file, buffer, position)?;
        let mut at = start;
        for run in cached.unwrap_or_default().chunk_by(|a, b| a & 1 == b & 1) {
            let length = run.len() as u64 * page;
            if run[0] & 1 == 0 {
                let _ = fadvise(file, at, NonZeroU64::new(length), Advice::DontNeed);
            }
            at += length;
        }
        Ok(read)
    }

    /// One byte a page, odd if it is cached. To a user who may not write the file the kernel says
    /// that all are, so nothing is dropped.
    fn cached_pages(file: &File, start: u64, length: usize, page: usize) -> Option<Vec<u8>> {
        let map =
            memmap2::MmapOptions::new().offset(start).len(length).map_raw_read_only(file).ok()?;
        let mut pages = vec![0; length.div_ceil(page)];
        // SAFETY: the range is mapped, and `pages` has a byte for each page of it. The mapping is
        // never read, so a truncation cannot fault.
        let status = unsafe { libc::mincore(map.as_mut_ptr().cast(), length, pages.as_mut_ptr()) };
        (status == 0).then_some(pages)
    }

    /// The end of the hole at `position`, or `position` if it is in none.
    pub fn end_of_hole(file: &File, position: u64) -> u64 {
        match rustix::fs::seek(file, SeekFrom::Data(position)) {
            Ok(data) => data,
            Err(Errno::NXIO) => {
                file.metadata().map_or(position, |metadata| metadata.len().max(position))
            }
            Err(_) => position,
        }
    }

    #[cfg(test)]
    mod tests {
        use std::io::Write;

        use super::*;

        #[test]
        fn a_careful_read_keeps_cached_pages() {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&[7; 1 << 16]).unwrap();
            file.sync_all().unwrap();
            for read in [read_uncached, read_then_drop] {
                let mut buffer = [0; 10_000];
                assert_eq!(read(&file, &mut buffer, 5).unwrap(), 10_000);
                assert_eq!(buffer, [7; 10_000]);
                let pages = cached_pages(&file, 0, 4096, 4096).unwrap();
                assert_eq!(pages[0] & 1, 1);
            }
        }
    }
}
