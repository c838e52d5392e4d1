//! What the fuzz targets share.

pub mod mutate;
pub mod repair;
pub mod sent;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, process};

/// Defines a target whose whole input is text, in which numbers are pushed to their edges.
#[macro_export]
macro_rules! text_target {
    (|$text:ident: &[u8]| $body:expr) => {
        libfuzzer_sys::fuzz_target!(|$text: &[u8]| { $body });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate::with($crate::mutate::decimal, 0, data, (size, max_size), seed)
        });
    };
}

/// A moment shortly after the test data was recorded.
pub const NOW_MS: i64 = 1_798_176_000_000;

/// The choice that a byte of the input makes.
pub fn pick<T: Copy>(choices: &[T], byte: u8) -> T {
    choices[usize::from(byte) % choices.len()]
}

/// This process's own folder in the temporary directory. It lies deep, because klogscan looks
/// around a log directory for the broker's other volumes.
pub fn scratch() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = env::temp_dir().join(format!("klogscan-fuzz-{}/a/b", process::id()));
        fs::create_dir_all(&folder).unwrap();
        folder
    });
    &FOLDER
}

/// Writes a file in the scratch folder, and returns its path.
pub fn saved(name: &str, bytes: &[u8]) -> PathBuf {
    let path = scratch().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// Runs a command line on this thread. A word `@NAME` is a path in the scratch folder, and `@out`
/// does not exist yet.
pub fn run(line: &str) {
    // Only the first call can succeed, and klogscan then keeps this pool.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let out = scratch().join("out");
    let _ = fs::remove_file(&out).or_else(|_| fs::remove_dir_all(&out));
    let line = format!("klogscan {line} --threads 1 --max-decompressed 2MiB");
    let word = |word: &str| word.strip_prefix('@').map_or(word.into(), |name| scratch().join(name));
    klogscan::run(line.split_whitespace().map(word));
}
