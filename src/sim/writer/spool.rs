//! A large file that a second thread writes, so that building batches and copying them into the
//! page cache overlap.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use super::files::NewFile;
use crate::base::error::{Error, Result};

/// How much is handed over at a time.
const CHUNK_BYTES: usize = 1 << 20;
/// Chunks that may wait or be written while another is filled.
const SPARE_CHUNKS: usize = 3;

/// A file that is being written from its start. One that stays within a chunk needs no thread.
#[derive(Debug)]
pub struct Spool {
    chunk: Vec<u8>,
    /// The file, until the worker takes it.
    file: Option<NewFile>,
    worker: Option<Worker>,
}

#[derive(Debug)]
struct Worker {
    full: SyncSender<Vec<u8>>,
    empty: Receiver<Vec<u8>>,
    thread: JoinHandle<Result<NewFile>>,
}

impl Spool {
    /// Creates the file.
    pub fn create(path: PathBuf) -> Result<Self> {
        Ok(Self { chunk: Vec::new(), file: Some(NewFile::create(path, 0)?), worker: None })
    }

    /// Adds to the file. A failure may show only in a later call.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.chunk.extend_from_slice(bytes);
        if self.chunk.len() < CHUNK_BYTES { Ok(()) } else { self.hand_over() }
    }

    /// Writes what is left, and returns the file for closing.
    pub fn finish(mut self) -> Result<NewFile> {
        let mut file = self.take_file()?;
        file.write(&self.chunk)?;
        Ok(file)
    }

    #[cold]
    fn hand_over(&mut self) -> Result<()> {
        if let Some(file) = self.file.take() {
            self.worker = Some(Worker::start(file)?);
        }
        let chunk = std::mem::take(&mut self.chunk);
        let exchange = |worker: &Worker| worker.full.send(chunk).ok().and(worker.empty.recv().ok());
        match self.worker.as_ref().and_then(exchange) {
            Some(empty) => self.chunk = empty,
            // The worker has stopped, and has the reason.
            None => self.file = Some(self.take_file()?),
        }
        Ok(())
    }

    /// Waits for the worker, if there is one.
    fn take_file(&mut self) -> Result<NewFile> {
        let Some(Worker { full, thread, .. }) = self.worker.take() else {
            return self.file.take().ok_or_else(|| Error::new("an earlier write has failed"));
        };
        drop(full);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// The file must be closed before an unfinished directory can be removed.
impl Drop for Spool {
    fn drop(&mut self) {
        if self.worker.is_some() {
            // Another error is already on its way.
            let _ = self.take_file();
        }
    }
}

impl Worker {
    fn start(mut file: NewFile) -> Result<Self> {
        let (full, chunks) = sync_channel::<Vec<u8>>(SPARE_CHUNKS);
        let (give_back, empty) = sync_channel(SPARE_CHUNKS + 1);
        let work = move || {
            // After the last chunk is handed over, nobody receives the spare chunks. That is not an
            // error.
            (0..SPARE_CHUNKS).for_each(|_| drop(give_back.send(Vec::new())));
            for mut chunk in chunks {
                file.write(&chunk)?;
                chunk.clear();
                drop(give_back.send(chunk));
            }
            Ok(file)
        };
        let thread = thread::Builder::new().spawn(work);
        let failed = |cause| Error::new(format_args!("cannot start a thread: {cause}"));
        Ok(Self { full, empty, thread: thread.map_err(failed)? })
    }
}
