//! Checking a value as Kafka's `ConfigDef` does, and spelling it for Kafka and for people.

use super::KafkaVersion;
use super::keys::{Key, Kind, Spelling, Unit};
use crate::base::text::{closest, grouped, list};
use crate::base::units;

/// Checks `written` and returns it as Kafka would report the setting: in the topic key's unit.
/// Without a `version`, whatever any release accepts is accepted.
///
/// The error completes the sentence "KEY ...". It never repeats `written`, which a damaged paste
/// may have joined with a secret.
pub fn parse(
    key: Spelling,
    written: &str,
    version: Option<KafkaVersion>,
) -> Result<String, String> {
    let text = written.trim();
    if text.starts_with(['"', '\'', '[']) {
        return Err("must be written without quotes or brackets".into());
    }
    match key.key().kind {
        Kind::Number(..) => number(key, text, version).map(|number| number.to_string()),
        Kind::Ratio => match text.parse::<f64>() {
            Ok(ratio) if (0.0..=1.0).contains(&ratio) => Ok(java_double(ratio)),
            _ => Err("must be a fraction from 0 to 1".into()),
        },
        Kind::Boolean => one_of(&text.to_ascii_lowercase(), &["true", "false"]),
        Kind::OneOf(names) => one_of(text, names),
        Kind::Policy => {
            let names = items(text).map(|item| one_of(item, &["compact", "delete"]));
            let mut names = names.collect::<Result<Vec<_>, _>>()?;
            names.dedup();
            Ok(names.join(","))
        }
        Kind::Replicas => {
            let digits = |text: &str| text.parse::<u32>().is_ok();
            let pair =
                |item: &str| item.split_once(':').is_some_and(|(a, b)| digits(a) && digits(b));
            if text == "*" || items(text).all(|item| item.is_empty() || pair(item)) {
                Ok(items(text).collect::<Vec<_>>().join(","))
            } else {
                Err("must be * or a list of PARTITION:BROKER".into())
            }
        }
        Kind::Release => {
            let plain = text.len() < 16 && text.chars().all(|c| "0123456789.-IV".contains(c));
            let release = text.parse::<KafkaVersion>().ok().filter(|_| plain);
            release.map(|_| text.to_owned()).ok_or_else(|| "must be a release, as in 2.8".into())
        }
    }
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(move |_| !text.is_empty())
}

fn one_of(text: &str, names: &[&str]) -> Result<String, String> {
    if names.contains(&text) {
        return Ok(text.to_owned());
    }
    let same_letters = names.iter().copied().find(|name| name.eq_ignore_ascii_case(text));
    let hint = same_letters.or_else(|| closest(text, names.iter().copied()));
    let hint = hint.map_or(String::new(), |name| format!(" (did you mean {name}?)"));
    Err(format!("takes only {}{hint}", list(names, names.len())))
}

fn number(key: Spelling, text: &str, version: Option<KafkaVersion>) -> Result<i64, String> {
    let (min, max) = key.range_in(version).unwrap_or((i64::MIN, i64::MAX));
    let factor = key.factor();
    let max = if factor > 1 { i32::MAX.into() } else { max };
    let Ok(number) = text.parse::<i128>() else {
        let meant = text.parse::<f64>().ok().filter(|n| n.fract() == 0.0 && n.abs() < 1e19);
        let meant = meant.map(|n| format!("{n:.0}"));
        let meant = meant.or_else(|| with_units(key, text.trim_end_matches([',', ';'])).ok());
        let hint = meant.filter(|meant| meant.parse::<i64>().is_ok());
        let hint = hint.map_or(String::new(), |meant| format!(": write {meant}"));
        return Err(format!("must be a whole number in plain digits{hint}"));
    };
    if number > max.into() {
        return Err(format!("must be at most {}", grouped(max)));
    }
    // A broker takes any negative retention for "no limit", and refuses 0.
    if key.synonym.is_some() && key.key().name == "retention.ms" && number <= 0 {
        return if number < 0 { Ok(-1) } else { Err("must be at least 1, or -1".into()) };
    }
    if number < min.into() {
        return Err(format!("must be at least {}", grouped(min)));
    }
    if key.name == "compression.gzip.level" && number == 0 {
        return Err("must be from 1 to 9, or -1".into());
    }
    Ok(number as i64 * factor)
}

/// Java's `Double.toString`, for a number from 0 to 1.
fn java_double(ratio: f64) -> String {
    if ratio == 0.0 || ratio >= 1e-3 {
        return format!("{ratio:?}");
    }
    let text = format!("{ratio:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}

/// Turns `12h` or `1GiB` into the plain number that `key` takes. Other values pass unchanged.
pub fn with_units(key: Spelling, written: &str) -> Result<String, String> {
    let text = written.trim();
    match key.key().kind {
        _ if text.parse::<i128>().is_ok() => Ok(text.to_owned()),
        Kind::Number(Unit::Bytes, ..) => units::parse_size(text).map(|bytes| bytes.to_string()),
        Kind::Number(Unit::Millis, ..) => match units::parse_duration(text)? {
            ms if ms % key.factor() == 0 => Ok((ms / key.factor()).to_string()),
            _ => Err(format!("`{text}` is too fine for {}; use {}", key.name, key.key().name)),
        },
        _ => Ok(text.to_owned()),
    }
}

/// Whether a refused value still shows what was meant: a number in any notation or unit, or some
/// word where one of a few is wanted.
pub fn is_intelligible(key: Spelling, text: &str) -> bool {
    let numeric = matches!(key.key().kind, Kind::Number(..) | Kind::Ratio);
    !numeric
        || text
            .trim_start_matches(['"', '\'', '['])
            .starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c))
}

/// Whether a refused value is safe to repeat: one short word, not a line run into the next.
pub fn is_harmless(text: &str) -> bool {
    text.len() <= 24 && text.chars().all(|c| c.is_ascii_alphanumeric() || ".,+-_;[]\"'".contains(c))
}

/// A checked value in human units: `7d`, `1 GiB`, `no limit`.
pub fn human(key: &Key, text: &str) -> String {
    let (Kind::Number(unit, ..), Ok(number)) = (key.kind, text.parse::<i64>()) else {
        return if text.is_empty() { "(empty)".into() } else { text.into() };
    };
    match (unit, number) {
        (_, i64::MAX) => "no limit".into(),
        (Unit::Count, _) => grouped(number),
        (_, -2) if key.name.starts_with("local.") => format!("as {}", &key.name["local.".len()..]),
        (_, -1) if key.name.starts_with("remote.copy.") => "as local retention".into(),
        (_, ..0) if key.name.contains("retention.") => "no limit".into(),
        (_, ..0) => text.into(),
        (Unit::Millis, _) => units::duration(number),
        (Unit::Bytes, _) => units::size(number.unsigned_abs()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(key: &str, text: &str) -> Result<String, String> {
        parse(Spelling::of(key).unwrap(), text, Some(KafkaVersion::LATEST))
    }

    #[test]
    fn values_are_spelled_as_kafka_reports_them() {
        for (key, written, reported) in [
            ("log.retention.hours", " 72 ", "259200000"),
            ("log.retention.hours", "-1", "-1"),
            ("log.retention.ms", "-5", "-1"),
            ("log.roll.hours", "2147483647", "7730941129200000"),
            ("cleanup.policy", "compact, delete", "compact,delete"),
            ("cleanup.policy", "", ""),
            ("preallocate", "TRUE", "true"),
            ("min.cleanable.dirty.ratio", "1", "1.0"),
            ("min.cleanable.dirty.ratio", "0.0001", "1.0E-4"),
        ] {
            assert_eq!(check(key, written).as_deref(), Ok(reported), "{key}={written}");
        }
    }

    #[test]
    fn refusals_say_what_would_do() {
        for (key, written, why) in [
            ("segment.bytes", "2.197152e+07", "write 21971520"),
            ("retention.ms", "12h", "write 43200000"),
            ("segment.bytes", "2147483648", "at most 2,147,483,647"),
            ("segment.bytes", "1048575", "at least 1,048,576"),
            ("retention.ms", "-2", "at least -1"),
            ("log.retention.hours", "0", "at least 1"),
            ("log.roll.hours", "0", "at least 1"),
            ("cleanup.policy", "Compact", "did you mean compact?"),
            ("min.cleanable.dirty.ratio", "NaN", "from 0 to 1"),
            ("compression.gzip.level", "0", "or -1"),
        ] {
            assert!(check(key, written).unwrap_err().contains(why), "{key}={written}");
        }
    }
}
