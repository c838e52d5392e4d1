//! The date and time at the start of a log line.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use nom::branch::alt;
use nom::bytes::complete::take_while_m_n;
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{map_res, opt, value};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::base::units::{HOUR, MINUTE};

/// A time as a log writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogTime {
    /// The written date and time, read as if they were UTC.
    pub written_ms: i64,
    /// The zone, if the line shows it.
    pub utc_offset_ms: Option<i64>,
}

impl LogTime {
    /// A time that is given in epoch milliseconds.
    pub fn utc(at_ms: i64) -> Self {
        Self { written_ms: at_ms, utc_offset_ms: Some(0) }
    }

    /// Every time in `text`, in order.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let separators = memchr::memchr2_iter(b'-', b'/', text.as_bytes());
        separators.filter_map(|at| Some(time(text.get(at.checked_sub(4)?..)?).ok()?.1))
    }

    /// The time in UTC, if the zone is known.
    pub fn utc_ms(self) -> Option<i64> {
        Some(self.written_ms - self.utc_offset_ms?)
    }
}

/// The offset of the zone in which the moment `utc_ms` is written as `written_ms`. `None` if the two
/// are more than `tolerance_ms` away from every real zone.
pub fn zone_between(written_ms: i64, utc_ms: i64, tolerance_ms: i64) -> Option<i64> {
    const STEP: i64 = 15 * MINUTE;
    let difference =
        written_ms.checked_sub(utc_ms).filter(|it| it.unsigned_abs() < 15 * HOUR as u64)?;
    let offset = (difference + STEP / 2).div_euclid(STEP) * STEP;
    ((difference - offset).abs() <= tolerance_ms).then_some(offset)
}

fn number<'a>(
    digits: usize,
) -> impl Parser<&'a str, Output = i16, Error = nom::error::Error<&'a str>> {
    map_res(take_while_m_n(digits, digits, |c: char| c.is_ascii_digit()), str::parse)
}

fn time(text: &str) -> IResult<&str, LogTime> {
    let after = |separators| preceded(one_of(separators), number(2)).map(|it| it as i8);
    let civil = (number(4), after("-/"), after("-/"), after(" T"), after(":"), after(":"));
    let seconds = map_res(civil, |(year, month, day, hour, minute, second)| {
        Offset::UTC.to_timestamp(DateTime::new(year, month, day, hour, minute, second, 0)?)
    });
    let fraction = preceded(one_of(",."), digit1).map(|digits: &str| {
        digits.bytes().chain(*b"00").take(3).fold(0, |ms, digit| ms * 10 + i64::from(digit - b'0'))
    });
    let signed = (one_of("+-"), number(2), opt(preceded(opt(char(':')), number(2)))).map(
        |(sign, hours, minutes)| {
            let offset = i64::from(hours) * HOUR + i64::from(minutes.unwrap_or(0)) * MINUTE;
            if sign == '-' { -offset } else { offset }
        },
    );
    (seconds, opt(fraction), opt(alt((value(0, char('Z')), signed))))
        .map(|(seconds, ms, utc_offset_ms)| LogTime {
            written_ms: seconds.as_millisecond() + ms.unwrap_or(0),
            utc_offset_ms,
        })
        .parse(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected value is from `date -ud '2025-02-11 04:10:07' +%s`.
    #[test]
    fn reads_times_with_and_without_a_zone() {
        let first = |text| LogTime::all_in(text).next().unwrap();
        let at_ms = 1_739_247_007_552;
        assert_eq!(
            first("[2025-02-11 04:10:07,552]"),
            LogTime { written_ms: at_ms, utc_offset_ms: None }
        );
        assert_eq!(first("2025-02-11T04:10:07.552918274Z").utc_ms(), Some(at_ms));
        assert_eq!(first("2025-02-11T09:40:07.552+05:30").utc_ms(), Some(at_ms));
        assert_eq!(LogTime::all_in("2025-13-11 04:10:07 orders-0").count(), 0);
    }

    #[test]
    fn a_zone_is_a_multiple_of_a_quarter_of_an_hour() {
        assert_eq!(
            zone_between(5 * HOUR + 45 * MINUTE + 900, 0, 1000),
            Some(5 * HOUR + 45 * MINUTE)
        );
        assert_eq!(zone_between(0, 8 * HOUR + 20, 1000), Some(-8 * HOUR));
        assert_eq!(zone_between(7 * MINUTE, 0, 1000), None);
    }
}
