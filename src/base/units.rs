//! Sizes, durations and times, as people type them and as klogscan prints them.
//!
//! A bare number means what it means to Kafka: bytes or milliseconds. The parsers return a plain
//! sentence on failure, so that they serve as clap value parsers too.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::base::text::grouped;

/// Milliseconds in a second.
pub const SECOND: i64 = 1000;
/// Milliseconds in a minute.
pub const MINUTE: i64 = 60 * SECOND;
/// Milliseconds in an hour.
pub const HOUR: i64 = 60 * MINUTE;
/// Milliseconds in a day.
pub const DAY: i64 = 24 * HOUR;
/// Bytes in a kibibyte.
pub const KIB: u64 = 1 << 10;
/// Bytes in a mebibyte.
pub const MIB: u64 = 1 << 20;
/// Bytes in a gibibyte.
pub const GIB: u64 = 1 << 30;

/// Parses `1048576`, `500GB` (powers of 1000) or `1.5GiB` (powers of 1024), up to Kafka's largest
/// long.
pub fn parse_size(text: &str) -> Result<u64, String> {
    // The crate overflows as it rounds a number with more digits than a long has.
    if text.bytes().filter(u8::is_ascii_digit).count() > 19 {
        return Err(format!("`{text}` is too large a size, or has too many digits"));
    }
    match parse_size::parse_size(text.trim()) {
        Ok(bytes) if i64::try_from(bytes).is_ok() => Ok(bytes),
        Ok(_) | Err(parse_size::Error::PosOverflow) => Err(format!("`{text}` is too large a size")),
        Err(_) => {
            Err(format!("`{text}` is not a size; write bytes, or a unit as in 500GB or 1GiB"))
        }
    }
}

/// Parses `60000`, `90s`, `1.5h` or `1d 12h` to milliseconds, never negative.
pub fn parse_duration(text: &str) -> Result<i64, String> {
    let text = text.trim();
    let too_long = || format!("`{text}` is too long a duration");
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.parse().map_err(|_| too_long());
    }
    match humantime::parse_duration(text) {
        Ok(duration) if !duration.subsec_nanos().is_multiple_of(1_000_000) => {
            Err(format!("`{text}` is not a whole number of milliseconds"))
        }
        Ok(duration) => i64::try_from(duration.as_millis()).map_err(|_| too_long()),
        Err(humantime::DurationError::NumberOverflow) => Err(too_long()),
        Err(_) => Err(format!(
            "`{text}` is not a duration; write milliseconds, or a unit as in 30m, 12h or 7d"
        )),
    }
}

/// Parses epoch milliseconds or RFC 3339. A date or time without an offset is taken as UTC, so
/// that klogscan's own output can be pasted back.
pub fn parse_time(text: &str) -> Result<i64, String> {
    let text = text.trim();
    let civil = || {
        let civil: DateTime = text.trim_end_matches("UTC").trim_end().parse().ok()?;
        TimeZone::UTC.to_timestamp(civil).ok()
    };
    let dated = || text.parse::<Timestamp>().ok().or_else(civil).map(Timestamp::as_millisecond);
    text.parse().ok().or_else(dated).ok_or_else(|| {
        format!("`{text}` is not a time; write epoch milliseconds or 2026-03-02T09:41:00Z")
    })
}

/// A time as the user gave it to `--since` or `--until`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// In epoch milliseconds.
    At(i64),
    /// This many milliseconds before now.
    Ago(i64),
}

impl Moment {
    /// Parses what [`parse_time`] does, or an age: `2h`, `-2h` or `2h ago`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let age = text.trim().trim_start_matches('-').trim_end_matches("ago");
        parse_time(text).map(Self::At).or_else(|_| parse_duration(age).map(Self::Ago)).map_err(|_| {
            format!("`{text}` is not a time; write 2026-03-02T09:41:00Z, epoch ms, or an age such as 2h")
        })
    }

    /// The time in epoch milliseconds.
    pub fn at(self, now_ms: i64) -> i64 {
        match self {
            Self::At(ms) => ms,
            Self::Ago(ms) => now_ms.saturating_sub(ms),
        }
    }
}

/// The system clock, in epoch milliseconds.
pub fn clock_ms() -> i64 {
    Timestamp::now().as_millisecond()
}

/// A size to three figures: `150 B`, `8.58 KiB`, `1 GiB`.
pub fn size(bytes: u64) -> String {
    let mut value = bytes as f64;
    let mut unit = "B";
    for larger in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
        if value < 1023.5 {
            break;
        }
        (value, unit) = (value / 1024.0, larger);
    }
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    let scale = 10f64.powi(decimals as i32);
    format!("{} {unit}", (value * scale).round() / scale)
}

/// A rate of bytes, in the unit of time that gives a readable figure: `2 MiB/s`, `1.2 KiB/h`.
pub fn rate(bytes_per_second: f64) -> String {
    let (seconds, unit) = match bytes_per_second {
        100.0.. => (1.0, "s"),
        1.0.. => (3600.0, "h"),
        _ => (86_400.0, "day"),
    };
    format!("{}/{unit}", size((bytes_per_second * seconds).round() as u64))
}

/// A duration in its two largest units, rounded down: `4d 2h`, `12h`, `1m 30s`, `250ms`.
pub fn duration(ms: i64) -> String {
    const UNITS: [(i64, &str); 6] =
        [(365 * DAY, "y"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s"), (1, "ms")];
    let sign = if ms < 0 { "-" } else { "" };
    let ms = ms.saturating_abs();
    let Some(index) = UNITS.iter().position(|(unit, _)| ms >= *unit) else {
        return "0s".to_owned();
    };
    let (unit, name) = UNITS[index];
    let head = format!("{sign}{}{name}", grouped(ms / unit));
    match UNITS.get(index + 1) {
        Some((next, name))
            if ms % unit >= *next && ms / unit < if *next == 1 { 10 } else { 100 } =>
        {
            format!("{head} {}{name}", ms % unit / next)
        }
        _ => head,
    }
}

/// A time to the second, with its zone: `2026-03-02 09:41:07 UTC`. Past the calendar's end, as
/// with timestamps in microseconds, only the year: `the year 58,938`.
pub fn time(ms: i64) -> String {
    format_time(ms, "%Y-%m-%d %H:%M:%S UTC").unwrap_or_else(|year| format!("the year {year}"))
}

/// A time to the minute and without its zone, for tables whose heading says UTC.
pub fn short_time(ms: i64) -> String {
    format_time(ms, "%Y-%m-%d %H:%M").unwrap_or_else(|year| format!("year {year}"))
}

/// A time to the minute, with its distance from now: `2026-12-28 09:00 UTC (in 2d)`.
pub fn time_from(ms: i64, now_ms: i64) -> String {
    let date = format_time(ms, "%Y-%m-%d %H:%M UTC");
    match (date, ms.saturating_sub(now_ms)) {
        (Err(year), _) => format!("the year {year}"),
        (Ok(date), 0) => format!("{date} (now)"),
        (Ok(date), ahead @ 1..) => format!("{date} (in {})", duration(ahead)),
        (Ok(date), behind) => format!("{date} ({} ago)", duration(behind.saturating_neg())),
    }
}

fn format_time(ms: i64, pattern: &str) -> Result<String, String> {
    const MEAN_YEAR_MS: i64 = 31_556_952_000;
    Timestamp::from_millisecond(ms)
        .map(|time| time.strftime(pattern).to_string())
        .map_err(|_| grouped(1970 + ms.div_euclid(MEAN_YEAR_MS)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_and_binary_sizes_differ() {
        assert_eq!(parse_size("1GB"), Ok(1_000_000_000));
        assert_eq!(parse_size("1.5 GiB"), Ok(3 << 29));
        assert_eq!(parse_size("4096"), Ok(4096));
        assert!(parse_size("18446744073709551615.5K").unwrap_err().contains("too large"));
        assert_eq!(parse_size("9223372036854775807"), Ok(i64::MAX as u64));
        assert!(parse_size("9EiB").unwrap_err().contains("too large"));
        assert_eq!([size(150), size(8784), size(GIB)], ["150 B", "8.58 KiB", "1 GiB"]);
    }

    #[test]
    fn durations() {
        assert_eq!(parse_duration("1d 12h"), Ok(36 * HOUR));
        assert_eq!(parse_duration("1.5h"), Ok(90 * MINUTE));
        assert_eq!(parse_duration("9223372036854775807"), Ok(i64::MAX));
        assert!(parse_duration("9223372036854775808").unwrap_err().contains("too long"));
        assert_eq!([duration(98 * HOUR + 1), duration(-90_000)], ["4d 2h", "-1m 30s"]);
    }

    #[test]
    fn times_survive_any_year() {
        assert_eq!(parse_time("2026-01-01T01:00:00+01:00"), Ok(1_767_225_600_000));
        assert_eq!(parse_time(&time(1_767_225_600_000)), Ok(1_767_225_600_000));
        assert_eq!(parse_time("2026-01-01"), Ok(1_767_225_600_000));
        assert_eq!(time(i64::MAX), "the year 292,278,994");
    }
}
