//! Text, units and errors. Nothing here knows about Kafka.

pub mod amount;
pub mod error;
pub mod input;
pub mod rate;
pub mod round;
pub mod temp_folder;
pub mod text;
pub mod units;
pub mod yaml;

/// A regular expression, compiled on first use.
macro_rules! pattern {
    ($pattern:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($pattern).expect("the pattern is a valid constant")
        });
        &*PATTERN
    }};
}
pub(crate) use pattern;
