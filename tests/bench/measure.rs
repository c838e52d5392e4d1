//! Times whole processes, and notes their peak memory.

use std::ffi::OsStr;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use serde::Deserialize;

/// Each command runs this often, and its fastest run counts.
const ROUNDS: usize = 5;

/// Each command that was also run with the baseline, and its time divided by the baseline's.
pub static AGAINST_BASELINE: Mutex<Vec<(String, f64)>> = Mutex::new(Vec::new());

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

/// The binary under test: the one in `KLOGSCAN`, or else the one that cargo built.
pub fn klogscan(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    command(std::env::var_os("KLOGSCAN").unwrap_or(env!("CARGO_BIN_EXE_klogscan").into()), args)
}

/// The same command with the binary in `BENCH_BASELINE`. `None` if there is none, or if `ours` runs
/// another program.
pub fn baseline_of(ours: &Command) -> Option<Command> {
    let program = std::env::var_os("BENCH_BASELINE")?;
    (ours.get_program() == klogscan([""]).get_program()).then(|| command(program, ours.get_args()))
}

/// Notes how a command compares with the baseline.
pub fn compare(command: &Command, ours: Usage, baseline: Usage) {
    let short = |word: &OsStr| {
        let parts: Vec<_> = Path::new(word).iter().map(OsStr::to_string_lossy).collect();
        parts[parts.len().saturating_sub(2)..].join("/")
    };
    let name = command.get_args().map(short).collect::<Vec<_>>().join(" ");
    AGAINST_BASELINE.lock().unwrap().push((name, ours.seconds / baseline.seconds));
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

/// The same, with another way to run each. The baseline takes a turn after each klogscan command
/// that it accepts.
pub fn best_by<const N: usize>(
    run: fn(&mut Command) -> Usage,
    mut commands: [&mut Command; N],
) -> [Usage; N] {
    let accepts =
        |baseline: &mut Command| wait(baseline.stdout(Stdio::null()).stderr(Stdio::null())).0;
    let mut baselines = commands.each_ref().map(|it| baseline_of(it).take_if(accepts));
    let mut best = [[Usage { seconds: f64::INFINITY, peak_bytes: 0 }; 2]; N];
    for _ in 0..ROUNDS {
        for ((best, ours), baseline) in best.iter_mut().zip(&mut commands).zip(&mut baselines) {
            for (best, usage) in
                best.iter_mut().zip([run(ours)].into_iter().chain(baseline.as_mut().map(run)))
            {
                best.seconds = best.seconds.min(usage.seconds);
                best.peak_bytes = best.peak_bytes.max(usage.peak_bytes);
            }
        }
    }
    for (baseline, [ours, theirs]) in baselines.iter().zip(best) {
        baseline.iter().for_each(|command| compare(command, ours, theirs));
    }
    best.map(|[ours, _]| ours)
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
