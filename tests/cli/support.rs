//! What the command-line tests share: running the binary, and finding and copying test data.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// The path of the binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_klogscan");

/// A finished run of `klogscan`.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// The one JSON document printed.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The JSON Lines printed.
    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Asserts that the output on either stream has a phrase, wherever its lines were wrapped.
    #[track_caller]
    pub fn says(&self, phrase: &str) -> &Self {
        let all = format!("{} {}", self.stdout, self.stderr.replace('│', ""));
        let flat = all.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(flat.contains(phrase), "no {phrase:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }
}

/// Runs `klogscan` with arguments of any mix of string and path types.
macro_rules! klogscan {
    ($($arg:expr),* $(,)?) => {
        $crate::support::run(&[$(::std::ffi::OsStr::new(&$arg)),*], &[])
    };
}

/// Runs `klogscan` with `input` on its standard input.
pub fn run(args: &[impl AsRef<OsStr>], input: &[u8]) -> Run {
    finish(Command::new(BINARY).args(args), input)
}

/// Runs a command to its end, with `input` on its standard input.
pub fn finish(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A command may stop before it has read all of its input.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    Run {
        status: output.status.code().expect("klogscan was killed by a signal"),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// A path under `testdata/`.
pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(path)
}

/// Copies a directory under `testdata/` into `parent`, and returns the copy's path.
pub fn copy_of(path: &str, parent: &Path) -> PathBuf {
    let source = testdata(path);
    let copy = parent.join(source.file_name().unwrap());
    copy_tree(&source, &copy);
    copy
}

/// Copies a directory and all that is in it.
pub fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &target);
        } else {
            fs::write(target, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// Changes a file's bytes in place.
pub fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// The findings of one code in a report.
pub fn findings<'a>(report: &'a Value, code: &str) -> Vec<&'a Value> {
    let all = report["findings"].as_array().expect("every report has findings");
    all.iter().filter(|finding| finding["code"] == code).collect()
}

/// The partition of that name in a report.
#[track_caller]
pub fn partition<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut all = report["partitions"].as_array().expect("the report has partitions").iter();
    all.find(|partition| partition["name"] == name).unwrap_or_else(|| panic!("no partition {name}"))
}

/// A JSON Lines file under `testdata/`.
pub fn recorded(path: &str) -> Vec<Value> {
    let text = fs::read_to_string(testdata(path)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
