//! Times whole processes, and notes their peak memory.

use std::ffi::OsStr;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde::Deserialize;

/// Each command runs this often, and its fastest run counts.
const ROUNDS: usize = 5;

/// What one run took.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub seconds: f64,
    /// Zero where the platform does not tell.
    pub peak_bytes: u64,
}

/// A program with its arguments.
pub fn command(program: impl AsRef<OsStr>, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(program);
    command.args(args);
    command
}

/// The binary under test.
pub fn klogscan(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    command(env!("CARGO_BIN_EXE_klogscan"), args)
}

/// The parts of a scan's report that the benchmark needs. The rest is passed over unread: a child's
/// peak memory starts from its parent's.
#[derive(Deserialize)]
pub struct Scanned {
    pub bytes_read: f64,
    pub log_dirs: Vec<LogDir>,
    pub partitions: Vec<Partition>,
}

/// An entry of `log_dirs`.
#[derive(Deserialize)]
pub struct LogDir {
    pub segments: f64,
}

/// An entry of `partitions`.
#[derive(Deserialize)]
pub struct Partition {
    pub batches: Option<Batches>,
}

/// A partition's batches.
#[derive(Clone, Copy, Deserialize)]
pub struct Batches {
    pub records: f64,
    pub mean_bytes: f64,
}

/// Scans a path for its report.
pub fn scanned(path: &Path, depth: &str) -> Scanned {
    let mut child = scan(path, depth).stdout(Stdio::piped()).spawn().unwrap();
    let report = serde_json::from_reader(BufReader::new(child.stdout.take().unwrap()));
    assert!(child.wait().unwrap().success());
    report.unwrap()
}

/// The command that scans a path.
pub fn scan(path: &Path, depth: &str) -> Command {
    let mut scan = klogscan(["scan", "--json", "--depth", depth]);
    scan.arg(path);
    scan
}

/// Runs a command once, and throws its output away.
pub fn once(command: &mut Command) -> Usage {
    timed(command.stdout(Stdio::null()))
}

/// Runs a command once, with its output in a pipe that `cat` empties.
pub fn piped(command: &mut Command) -> Usage {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut cat = Command::new("cat").stdin(reader).stdout(Stdio::null()).spawn().unwrap();
    let usage = timed(command.stdout(writer));
    // The command holds its end of the pipe open until it is given another.
    command.stdout(Stdio::null());
    assert!(cat.wait().unwrap().success());
    usage
}

fn timed(command: &mut Command) -> Usage {
    let start = Instant::now();
    let (succeeded, peak_bytes) = wait(command.stderr(Stdio::null()));
    assert!(succeeded, "{command:?} failed");
    Usage { seconds: start.elapsed().as_secs_f64(), peak_bytes }
}

/// Runs the commands in turn, so that a change in the machine's load falls on all alike.
pub fn best<const N: usize>(mut commands: [Command; N]) -> [Usage; N] {
    best_by(once, commands.each_mut())
}

/// The same, with another way to run each.
pub fn best_by<const N: usize>(
    run: fn(&mut Command) -> Usage,
    mut commands: [&mut Command; N],
) -> [Usage; N] {
    let mut best = [Usage { seconds: f64::INFINITY, peak_bytes: 0 }; N];
    for _ in 0..ROUNDS {
        for (best, usage) in best.iter_mut().zip(commands.iter_mut().map(|it| run(it))) {
            best.seconds = best.seconds.min(usage.seconds);
            best.peak_bytes = best.peak_bytes.max(usage.peak_bytes);
        }
    }
    best
}

#[cfg(target_os = "linux")]
fn wait(command: &mut Command) -> (bool, u64) {
    let pid = command.spawn().map(|child| child.id() as libc::pid_t).unwrap();
    let mut status = 0;
    // SAFETY: all zeros are a valid `rusage`, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(pid, &raw mut status, 0, &raw mut usage);
        usage
    };
    (status == 0, usage.ru_maxrss as u64 * 1024)
}

#[cfg(not(target_os = "linux"))]
fn wait(command: &mut Command) -> (bool, u64) {
    (command.status().unwrap().success(), 0)
}
