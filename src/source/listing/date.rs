//! The dates of `ls` and `date`, in their styles and languages.

use jiff::Timestamp;
use jiff::civil::{self, Time};
use jiff::tz::TimeZone;

use super::size::parse_size;
use crate::base::pattern;
use crate::base::units::{DAY, HOUR, MINUTE};

/// How the months begin in English, German, French, Spanish, Portuguese, Italian, Dutch and
/// Russian.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "ene", "gen", "янв"],
    &["feb", "fév", "fev", "фев"],
    &["mar", "mär", "mrz", "mrt", "мар"],
    &["apr", "avr", "abr", "апр"],
    &["may", "mai", "mag", "mei", "мая", "май"],
    &["jun", "juin", "giu", "июн"],
    &["jul", "juil", "lug", "июл"],
    &["aug", "aoû", "ago", "авг"],
    &["sep", "set", "сен"],
    &["oct", "okt", "out", "ott", "окт"],
    &["nov", "ноя"],
    &["dec", "dez", "déc", "dic", "дек"],
];

/// A date as printed. `ls` leaves out the year of a recent file, and nearly always the zone.
#[derive(Clone, Copy, Debug)]
pub struct Date {
    pub year: Option<i16>,
    month: i8,
    day: i8,
    time: Time,
    /// How far the zone is ahead of UTC.
    pub offset_ms: Option<i64>,
}

impl Date {
    /// The time, taking UTC for a missing zone, and for a missing year the last that has this day
    /// by `today_ms`.
    pub fn epoch_ms(self, today_ms: i64) -> Option<i64> {
        let in_year = |year| {
            let civil = civil::Date::new(year, self.month, self.day).ok()?.to_datetime(self.time);
            Some(
                TimeZone::UTC.to_timestamp(civil).ok()?.as_millisecond()
                    - self.offset_ms.unwrap_or(0),
            )
        };
        if let Some(year) = self.year {
            return in_year(year);
        }
        // The listing's zone may be most of a day ahead.
        let latest_ms = today_ms.saturating_add(DAY);
        let year = TimeZone::UTC.to_datetime(Timestamp::from_millisecond(latest_ms).ok()?).year();
        (year - 8..=year).rev().filter_map(in_year).find(|ms| *ms <= latest_ms)
    }

    /// Reads words that are a date and nothing else.
    fn parse(words: &[&str]) -> Option<Self> {
        let (day_words, rest) = (1..=words.len().min(2))
            .rev()
            .find_map(|length| Some((day(&words[..length])?, &words[length..])))?;
        let (year, month, day) = day_words;
        let mut date = Self { year, month, day, time: Time::midnight(), offset_ms: None };
        for word in rest {
            date.add(word)?;
        }
        (year.is_some() || !rest.is_empty()).then_some(date)
    }

    /// Takes in one word that follows the day: a time, a year or a zone.
    fn add(&mut self, word: &str) -> Option<()> {
        let at_hour = |time: Time, hour| time.with().hour(hour).build().ok();
        match word {
            "AM" => self.time = at_hour(self.time, self.time.hour() % 12)?,
            "PM" => self.time = at_hour(self.time, self.time.hour() % 12 + 12)?,
            "Z" | "UTC" | "GMT" => self.offset_ms = Some(0),
            _ if word.starts_with(['+', '-']) => {
                let zone: i16 = word.replace(':', "").parse().ok()?;
                self.offset_ms =
                    Some(i64::from(zone / 100) * HOUR + i64::from(zone % 100) * MINUTE);
            }
            _ if word.find(':') == Some(1) => self.time = format!("0{word}").parse().ok()?,
            _ if word.contains(':') => self.time = word.parse().ok()?,
            _ if self.year.is_none() => {
                self.year = Some(word.parse().ok().filter(|year| (1970..2200).contains(year))?);
            }
            _ => return None,
        }
        Some(())
    }
}

/// The year, month and day in one word or two.
fn day(words: &[&str]) -> Option<(Option<i16>, i8, i8)> {
    let number = |word: &str| {
        word.trim_end_matches(['.', '日']).parse::<i8>().ok().filter(|n| (1..=31).contains(n))
    };
    match *words {
        [a, b] => {
            let month_first = month(a).zip(number(b));
            month_first.or_else(|| month(b).zip(number(a))).map(|(month, day)| (None, month, day))
        }
        [word] => {
            match (word.split(['-', '/', '.']).collect::<Vec<_>>().as_slice(), word.contains('.')) {
                ([year, month, day], _) if year.len() == 4 => {
                    Some((Some(year.parse().ok()?), number(month)?, number(day)?))
                }
                ([day, month, year], true) | ([month, day, year], false) if year.len() == 4 => {
                    Some((Some(year.parse().ok()?), number(month)?, number(day)?))
                }
                ([month, day], false) => Some((None, number(month)?, number(day)?)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn month(word: &str) -> Option<i8> {
    if let Some(number) = word.strip_suffix(['月', '월']) {
        return number.parse().ok();
    }
    let word = Some(word).filter(|word| word.chars().count() <= 6)?.to_lowercase();
    (1..)
        .zip(MONTHS)
        .find(|(_, starts)| starts.iter().any(|start| word.starts_with(start)))
        .map(|(n, _)| n)
}

/// Finds the date and the size among the columns between a line's mode and its name.
pub fn with_size<'a>(columns: &[&'a str]) -> (Option<Date>, Option<&'a str>) {
    const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
    const MAX_DATE_WORDS: usize = 5;
    let mut words: Vec<&str> =
        columns.iter().copied().filter(|word| !WEEKDAYS.contains(word)).collect();
    if let Some(iso) =
        words.last().and_then(|last| pattern!(r"^([\d-]{10})T([\d:.]+)(.+)?$").captures(last))
    {
        words.pop();
        words.extend(iso.iter().skip(1).flatten().map(|part| part.as_str()));
    }
    let mut starts = words.len().saturating_sub(MAX_DATE_WORDS).max(1)..words.len();
    let after_size = |start: usize| {
        parse_size(words[start - 1])?;
        Some((Date::parse(&words[start..])?, words[start - 1]))
    };
    if let Some((date, size)) = starts.find_map(after_size) {
        return (Some(date), Some(size));
    }
    match words[..] {
        // `--time-style=+%s`, told from a size by the four columns before it.
        [_, _, _, .., size, seconds]
            if parse_size(size).is_some() && from_seconds(seconds).is_some() =>
        {
            (from_seconds(seconds), Some(size))
        }
        // A date in a style that is not known must not pass for a size.
        [.., size, _, _, last] if last.contains(':') => (None, Some(size)),
        // Windows puts the size last.
        [ref before @ .., size] => (Date::parse(before), Some(size)),
        [] => (None, None),
    }
}

fn from_seconds(word: &str) -> Option<Date> {
    let seconds = word.parse().ok().filter(|_| word.len() == 10)?;
    let civil = TimeZone::UTC.to_datetime(Timestamp::from_second(seconds).ok()?);
    Some(Date {
        year: Some(civil.year()),
        month: civil.month(),
        day: civil.day(),
        time: civil.time(),
        offset_ms: Some(0),
    })
}

/// The last time that `date` printed in a paste. A zone's name is passed over, as it is in the
/// listing; if that has offsets, its first one applies.
pub fn printed_by_date(text: &str) -> Option<i64> {
    let printed = pattern!(
        r"(?mx)^\s*[A-Z][a-z]{2},?\ + (\w+\ +\w+ (?:\ \d{4})? \ [\d:]{8} (?:\ [AP]M)?)
          \ [A-Z+\d-]+ (\ \d{4})? \s*$"
    );
    let found = printed.captures_iter(text).last()?;
    let words: Vec<&str> =
        found.iter().skip(1).flatten().flat_map(|part| part.as_str().split_whitespace()).collect();
    let mut date = Date::parse(&words).filter(|date| date.year.is_some())?;
    let offset = pattern!(r":\d\d(?:\.\d+)? ([+-]\d{4}) ").captures(text);
    if let Some(offset) = offset.filter(|_| !found[0].contains("UTC")) {
        date.add(&offset[1])?;
    }
    date.epoch_ms(0)
}
