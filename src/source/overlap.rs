//! A thread pool that grows while its threads wait for the disk.
//!
//! A network volume takes about 2 ms for each request, but serves many at once. Threads are the one
//! way to overlap `stat`, directory reads and data reads alike, since containers often block
//! io_uring. Data in the page cache needs only one thread for each core, so the other threads start
//! only when a request has had to wait.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

/// The most requests that are in flight at once.
const MAX_IN_FLIGHT: usize = 64;
/// The same beside a running broker, whose own requests share the device's queue.
const MAX_IN_FLIGHT_BESIDE_BROKER: usize = 16;
/// A request that ends sooner than this gains nothing from more threads.
const SLOW_REQUEST: Duration = Duration::from_micros(250);
/// How many threads start after each slow request.
const GROWTH: usize = 3;
/// A thread that waits for a join runs other tasks on top of its stack.
const STACK_BYTES: usize = 16 << 20;
/// A thread with two open walks would wait for its own turn, so no wait is longer than this.
const LONGEST_WAIT_FOR_TURN: Duration = Duration::from_millis(200);

/// The pool, with the threads that have not been started yet.
#[derive(Debug)]
pub struct Overlap {
    pool: ThreadPool,
    unstarted: Mutex<Vec<ThreadBuilder>>,
    started: AtomicUsize,
    /// How many threads may compute at once.
    cpu_threads: usize,
    /// The user allows fewer threads than there are cores, so the threads must take turns.
    takes_turns: bool,
    computing: Mutex<usize>,
    turn_ended: Condvar,
}

impl Overlap {
    /// A pool that starts with `cpu_threads` threads. `None` if no thread can be started.
    pub fn new(cpu_threads: usize) -> Option<Self> {
        let mut unstarted = Vec::new();
        let keep = |thread| {
            unstarted.push(thread);
            Ok(())
        };
        let pool = ThreadPoolBuilder::new().num_threads(MAX_IN_FLIGHT).spawn_handler(keep).build();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let overlap = Self {
            pool: pool.ok()?,
            unstarted: Mutex::new(unstarted),
            started: AtomicUsize::new(0),
            cpu_threads,
            takes_turns: cpu_threads < cores,
            computing: Mutex::new(0),
            turn_ended: Condvar::new(),
        };
        overlap.start(cpu_threads, MAX_IN_FLIGHT);
        (overlap.started.load(Relaxed) > 0).then_some(overlap)
    }

    /// Runs `work`, whose parallel iterators then use this pool.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Makes one request, and starts more threads if it had to wait for the device.
    pub fn request<T>(&self, beside_broker: bool, request: impl FnOnce() -> T) -> T {
        let limit = if beside_broker { MAX_IN_FLIGHT_BESIDE_BROKER } else { MAX_IN_FLIGHT };
        if self.started.load(Relaxed) >= limit || self.pool.current_thread_index().is_none() {
            return request();
        }
        let start = Instant::now();
        let result = request();
        if start.elapsed() >= SLOW_REQUEST && has_blocked() {
            self.start(GROWTH, limit);
        }
        result
    }

    /// Whether the calling thread is one of many that share a few cores.
    pub fn is_crowded(&self) -> bool {
        self.started.load(Relaxed) > self.cpu_threads && self.pool.current_thread_index().is_some()
    }

    /// Waits until the calling thread may compute. `None` if threads need not take turns.
    pub fn take_turn(&self) -> Option<Turn<'_>> {
        (self.takes_turns && self.is_crowded()).then(|| {
            let is_full = |computing: &mut usize| *computing >= self.cpu_threads;
            let (mut computing, _) = self
                .turn_ended
                .wait_timeout_while(lock(&self.computing), LONGEST_WAIT_FOR_TURN, is_full)
                .unwrap_or_else(PoisonError::into_inner);
            *computing += 1;
            Turn(self)
        })
    }

    fn start(&self, count: usize, limit: usize) {
        for _ in 0..count {
            let mut unstarted = lock(&self.unstarted);
            let has_room = MAX_IN_FLIGHT - unstarted.len() < limit;
            let Some(thread) = unstarted.pop_if(|_| has_room) else { return };
            drop(unstarted);
            // A container may limit its threads. The ones that did start then do all the work.
            if std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| thread.run()).is_ok() {
                self.started.fetch_add(1, Relaxed);
            }
        }
    }
}

/// The right to compute, which ends when it is dropped.
#[derive(Debug)]
pub struct Turn<'a>(&'a Overlap);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.computing) -= 1;
        self.0.turn_ended.notify_one();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the calling thread has slept since the last call. A request is also slow when a busy
/// machine preempts the thread, and more threads would not help then.
#[cfg(target_os = "linux")]
fn has_blocked() -> bool {
    use std::cell::Cell;
    thread_local!(static SLEEPS: Cell<libc::c_long> = const { Cell::new(0) });
    // SAFETY: all zeros are a valid `rusage`, and the pointer outlives the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &raw mut usage);
        usage
    };
    SLEEPS.replace(usage.ru_nvcsw) != usage.ru_nvcsw
}

#[cfg(not(target_os = "linux"))]
fn has_blocked() -> bool {
    true
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    /// The most requests that were in flight at once, of 400 that each sleep.
    fn peak_in_flight(beside_broker: bool) -> usize {
        let overlap = Overlap::new(1).unwrap();
        let (in_flight, peak) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let sleep = || {
            peak.fetch_max(in_flight.fetch_add(1, Relaxed) + 1, Relaxed);
            std::thread::sleep(Duration::from_millis(5));
            in_flight.fetch_sub(1, Relaxed);
        };
        let requests = (0..400).into_par_iter().with_max_len(1);
        overlap.run(|| requests.for_each(|_| overlap.request(beside_broker, sleep)));
        peak.into_inner()
    }

    #[test]
    fn slow_requests_overlap_with_one_cpu_thread() {
        assert!((2..=MAX_IN_FLIGHT).contains(&peak_in_flight(false)));
        assert!((2..=MAX_IN_FLIGHT_BESIDE_BROKER).contains(&peak_in_flight(true)));
    }
}
