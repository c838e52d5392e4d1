//! Write rates: as people type them for a topic, and as evenly spaced batches on one partition.
//!
//! Rates are exact fractions, so that a count of batches is never off by one.

use std::str::FromStr;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::base::amount::Amount;
use crate::base::rate::{self, RateUnit, TypedRate};
use crate::base::units;
use crate::base::units::{KIB, SECOND};

/// The batch size assumed when none is given: the producer's default `batch.size`.
pub const DEFAULT_BATCH_BYTES: u64 = 16 * KIB;

/// A fraction that is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ratio {
    top: u64,
    bottom: u64,
}

impl Ratio {
    /// Leaves what it multiplies unchanged.
    pub const ONE: Self = Self { top: 1, bottom: 1 };

    /// `top` ÷ `bottom`. A zero below counts as one.
    pub fn new(top: u64, bottom: u64) -> Self {
        Self::reduced(top.into(), bottom.max(1).into())
    }

    /// The fraction closest to an estimate, to about nine digits. Zero for anything but a positive number.
    pub fn near(estimate: f64) -> Self {
        const BOTTOM: f64 = 1e9;
        Self::reduced(((estimate * BOTTOM).round() as u128).min(1 << 90), BOTTOM as u128)
    }

    /// Lowest terms. Terms that still do not fit lose their last bits, but never become zero.
    fn reduced(top: u128, bottom: u128) -> Self {
        let (mut divisor, mut rest) = (bottom, top % bottom);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let (top, bottom) = (top / divisor, bottom / divisor);
        let excess_bits = 66u32.saturating_sub(top.max(bottom).leading_zeros());
        let fit = |term: u128| (term >> excess_bits).max(term.min(1)) as u64;
        Self { top: fit(top), bottom: fit(bottom) }
    }

    /// The product.
    pub fn times(self, other: Self) -> Self {
        let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
        Self::reduced(product(self.top, other.top), product(self.bottom, other.bottom))
    }

    /// This much of `amount`, rounded up.
    pub fn of(self, amount: Amount) -> Amount {
        amount.scaled_up(self.top, self.bottom)
    }

    /// For display and estimates.
    pub fn float(self) -> f64 {
        self.top as f64 / self.bottom as f64
    }

    fn parse_decimal(text: &str) -> Option<Self> {
        rate::parse_decimal(text).map(|(top, bottom)| Self::new(top, bottom))
    }

    /// Parses a multiple of the usual rate, such as `3x` or `1.5`.
    pub fn parse_factor(text: &str) -> Result<Self, String> {
        Self::parse_decimal(text.trim().trim_end_matches(['x', 'X', '×']).trim_end())
            .filter(|factor| factor.top >= factor.bottom)
            .ok_or_else(|| format!("`{text}` is not a factor of at least 1; write 3x or 1.5x"))
    }
}

impl Serialize for Ratio {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.float())
    }
}

/// What is written to a whole topic in a millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Bytes(Ratio),
    Batches(Ratio),
}

/// Parses `2MiB/s`, `100GB/day` or `1/min`. A bare number is bytes a second, as in Kafka's quotas.
impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unreadable =
            || format!("`{text}` is not a rate; write bytes as in 2MiB/s, or batches as in 1/min");
        let typed = TypedRate::parse(text).ok_or_else(unreadable)?;
        let per_ms = Ratio::reduced(typed.amount, typed.period_ms);
        Ok(match typed.unit {
            RateUnit::Bytes => Self::Bytes(per_ms),
            RateUnit::Batches => Self::Batches(per_ms),
        })
    }
}

/// Parses the size of a batch, whose length Kafka stores in 31 bits.
pub fn parse_batch_size(text: &str) -> Result<u64, String> {
    match units::parse_size(text)? {
        bytes if (1..=i32::MAX as u64).contains(&bytes) => Ok(bytes),
        _ => Err(format!("no batch can be `{text}` long; write a size above 0 and below 2GiB")),
    }
}

/// Equal batches, evenly spaced, on one partition. Their timestamps are whole milliseconds, so
/// a given number of batches can span one millisecond more or less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traffic {
    pub batch_bytes: u64,
    batches_per_ms: Ratio,
}

impl Traffic {
    /// No writes at all.
    pub const IDLE: Self =
        Self { batch_bytes: DEFAULT_BATCH_BYTES, batches_per_ms: Ratio { top: 0, bottom: 1 } };

    /// All of `rate`, in batches of `batch_bytes`.
    pub fn new(rate: Rate, batch_bytes: u64) -> Self {
        let batch_bytes = batch_bytes.max(1);
        let batches_per_ms = match rate {
            Rate::Bytes(bytes) => bytes.times(Ratio::new(1, batch_bytes)),
            Rate::Batches(batches) => batches,
        };
        Self { batch_bytes, batches_per_ms }
    }

    /// The same batches, `factor` times as often.
    pub fn times(self, factor: Ratio) -> Self {
        Self { batches_per_ms: self.batches_per_ms.times(factor), ..self }
    }

    /// The same bytes, in batches of another size.
    pub fn in_batches_of(self, batch_bytes: u64) -> Self {
        Self { batch_bytes, ..self.times(Ratio::new(self.batch_bytes, batch_bytes)) }
    }

    /// Whether nothing is written.
    pub fn is_idle(&self) -> bool {
        self.batches_per_ms.top == 0
    }

    /// The exact spacing: so many batches in so many milliseconds.
    pub fn cadence(&self) -> (u64, u64) {
        (self.batches_per_ms.top, self.batches_per_ms.bottom)
    }

    /// The time from one batch to the next.
    pub fn gap_ms(&self) -> f64 {
        self.batches_per_ms.float().recip()
    }

    /// The write rate.
    pub fn bytes_per_ms(&self) -> f64 {
        self.batches_per_ms.float() * self.batch_bytes as f64
    }

    fn bytes_per_second(&self) -> f64 {
        let (batches, ms) = self.cadence();
        batches as f64 * self.batch_bytes as f64 * SECOND as f64 / ms as f64
    }

    /// The longest time from a batch to the one `batches` later.
    pub fn longest_ms(&self, batches: Amount) -> Amount {
        batches.scaled_up(self.batches_per_ms.bottom, self.batches_per_ms.top)
    }

    /// The shortest time from a batch to the one `batches` later.
    pub fn shortest_ms(&self, batches: Amount) -> Amount {
        batches.scaled_down(self.batches_per_ms.bottom, self.batches_per_ms.top)
    }

    /// The most batches that carry one of `ms` consecutive timestamps.
    pub fn most_in(&self, ms: Amount) -> Amount {
        self.batches_per_ms.of(ms)
    }

    /// The fewest batches that follow a given one within `ms`.
    pub fn fewest_in(&self, ms: Amount) -> Amount {
        ms.scaled_down(self.batches_per_ms.top, self.batches_per_ms.bottom)
    }

    /// The most bytes written in `ms`.
    pub fn bytes_in(&self, ms: impl Into<Amount>) -> Amount {
        self.most_in(ms.into()) * self.batch_bytes
    }

    /// The write rate, for people.
    pub fn rate(&self) -> String {
        units::rate(self.bytes_per_second())
    }

    /// The time between batches, for people.
    pub fn gap(&self) -> String {
        match self.gap_ms() {
            ms if ms < SECOND as f64 => format!("{}ms", (ms * 1e4).round() / 1e4),
            ms => Amount::near(ms).duration(),
        }
    }
}

impl Serialize for Traffic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Traffic", 2)?;
        fields.serialize_field("bytes_per_second", &self.bytes_per_second())?;
        fields.serialize_field("batch_bytes", &self.batch_bytes)?;
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_bytes_or_batches() {
        let bytes = |top, bottom| Ok(Rate::Bytes(Ratio::new(top, bottom)));
        assert_eq!("2MiB/s".parse(), bytes(2 << 20, 1000));
        assert_eq!("1.5 GB / day".parse(), bytes(1_500_000_000, 86_400_000));
        assert_eq!("4096".parse(), bytes(4096, 1000));
        assert_eq!("0".parse(), bytes(0, 1));
        assert_eq!("1/min".parse(), Ok(Rate::Batches(Ratio::new(1, 60_000))));
        assert_eq!("0.5/10s".parse(), Ok(Rate::Batches(Ratio::new(1, 20_000))));
        for bad in ["", "-1", "1/0s", "10k/s", "2MiB", "fast", "1/", "NaN/s", "1.2.3/s"] {
            assert!(bad.parse::<Rate>().unwrap_err().contains("not a rate"), "{bad}");
        }
    }

    #[test]
    fn a_tiny_rate_is_not_zero() {
        let tiny = Ratio::new(1, u64::MAX);
        assert!(!Traffic::new(Rate::Bytes(tiny), 1 << 30).times(tiny).is_idle());
    }

    #[test]
    fn factors() {
        assert_eq!(Ratio::parse_factor("1.5x"), Ok(Ratio::new(3, 2)));
        assert!(Ratio::parse_factor("0.5x").is_err());
    }
}
