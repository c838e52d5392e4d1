//! The syntax of rates, wherever one is typed: `2MiB/s`, `3GB/min`, `100GB/day`, `0.5/10s`.

use crate::base::units::{SECOND, parse_duration, parse_size};

/// A rate as an exact fraction: `amount` in every `period_ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedRate {
    /// What `amount` counts.
    pub unit: RateUnit,
    /// How much arrives in one period.
    pub amount: u128,
    /// The length of the period. It is never zero.
    pub period_ms: u128,
}

/// What a rate counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RateUnit {
    /// Bytes: the amount has a unit of size, or it is a bare number without a period.
    Bytes,
    /// Batches: the amount has a period but no unit of size, as in `1/min`.
    Batches,
}

impl TypedRate {
    /// Parses a rate. A bare number is bytes per second, as in Kafka's quotas.
    pub fn parse(text: &str) -> Option<Self> {
        let (amount, period) = text.split_once('/').map_or((text, None), |(a, p)| (a, Some(p)));
        let amount = amount.trim();
        let digits = amount.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(amount.len());
        let (number, scale) = parse_decimal(&amount[..digits])?;
        let period_ms = period.map_or(Some(SECOND), parse_period)?;
        let (unit, multiple) = match (amount[digits..].trim(), period) {
            ("", None) => (RateUnit::Bytes, 1),
            ("" | "batch" | "batches", Some(_)) => (RateUnit::Batches, 1),
            (unit, Some(_)) if unit.ends_with(['B', 'b']) => {
                (RateUnit::Bytes, parse_size(&format!("1{unit}")).ok()?)
            }
            _ => return None,
        };
        Some(Self {
            unit,
            amount: u128::from(number) * u128::from(multiple),
            period_ms: period_ms as u128 * u128::from(scale),
        })
    }
}

/// Parses a rate that can only be one of bytes, to whole bytes per second, rounded up. Here a size
/// without a period is per second, and the unit of size may be left out or cut short: `50M/s`.
pub fn parse_bytes_per_second(text: &str) -> Result<u64, String> {
    let (amount, period) = text.split_once('/').unwrap_or((text, "s"));
    let rate = parse_size(amount).ok().zip(parse_period(period));
    let (bytes, period_ms) = rate.ok_or_else(|| {
        format!("`{text}` is not a rate; write a size and a period, as in 50MiB/s or 3GB/min")
    })?;
    let per_second = (u128::from(bytes) * SECOND as u128).div_ceil(period_ms as u128);
    Ok(per_second.try_into().unwrap_or(u64::MAX))
}

/// Parses a decimal number exactly, as a numerator and a power of ten: `1.5` is 15 and 10.
pub fn parse_decimal(text: &str) -> Option<(u64, u64)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let scale = 10u64.checked_pow(fraction.len().try_into().ok()?)?;
    Some((format!("{whole}{fraction}").parse().ok()?, scale))
}

/// Parses what follows the slash of a rate, to milliseconds: `s`, `min`, `month` or `5m`.
pub fn parse_period(text: &str) -> Option<i64> {
    let text = text.trim();
    let one = if text.starts_with(char::is_alphabetic) { "1" } else { "" };
    parse_duration(&format!("{one}{text}")).ok().filter(|ms| *ms > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_rate_takes_any_period() {
        for text in ["3GB/min", "50MB/s", "50M/s", "50MB", "50000000", "0.5GB / 10s"] {
            assert_eq!(parse_bytes_per_second(text), Ok(50_000_000), "{text}");
        }
        assert_eq!(parse_bytes_per_second("1/day"), Ok(1));
        assert!(parse_bytes_per_second("1MB/0s").is_err());
        assert_eq!(parse_bytes_per_second("3GB/min"), Ok(50_000_000));
    }
}
