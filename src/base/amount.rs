//! Arithmetic that cannot overflow: a result above Kafka's largest long becomes unbounded.

use std::iter::Sum;
use std::ops::{Add, Mul};

use serde::{Serialize, Serializer};

use crate::base::text::grouped;
use crate::base::units;
use crate::base::units::{DAY, HOUR, MINUTE};

/// A number of bytes, milliseconds or things, or no bound at all, which JSON shows as `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(u64);

impl Amount {
    /// Nothing.
    pub const ZERO: Self = Self(0);
    /// One.
    pub const ONE: Self = Self(1);
    /// Larger than every other amount. Kafka's largest long, which settings use for "never", is this.
    pub const UNBOUNDED: Self = Self(i64::MAX as u64);

    fn wide(value: u128) -> Self {
        Self(value.min(Self::UNBOUNDED.0.into()) as u64)
    }

    /// The number, if there is a bound.
    pub fn get(self) -> Option<u64> {
        self.is_bounded().then_some(self.0)
    }

    /// Whether this is a number.
    pub fn is_bounded(self) -> bool {
        self < Self::UNBOUNDED
    }

    /// As a setting: the largest long if there is no bound.
    pub fn long(self) -> i64 {
        self.0 as i64
    }

    /// For estimates: infinite if there is no bound.
    pub fn float(self) -> f64 {
        self.get().map_or(f64::INFINITY, |value| value as f64)
    }

    /// An estimate, rounded to the nearest.
    pub fn near(estimate: f64) -> Self {
        Self::wide(estimate.round() as u128)
    }

    /// What is left after taking `other` away, never below zero.
    pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
        self.get().map_or(self, |value| Self(value.saturating_sub(other.into().0)))
    }

    /// This × `times` ÷ `over`, rounded down. Dividing by zero leaves no bound.
    pub fn scaled_down(self, times: u64, over: u64) -> Self {
        self.scaled(times, over, |product, over| product / over)
    }

    /// This × `times` ÷ `over`, rounded up. Dividing by zero leaves no bound.
    pub fn scaled_up(self, times: u64, over: u64) -> Self {
        self.scaled(times, over, u128::div_ceil)
    }

    fn scaled(self, times: u64, over: u64, divide: fn(u128, u128) -> u128) -> Self {
        match self.get() {
            _ if times == 0 || self == Self::ZERO => Self::ZERO,
            Some(value) if over > 0 => {
                Self::wide(divide(u128::from(value) * u128::from(times), over.into()))
            }
            _ => Self::UNBOUNDED,
        }
    }

    /// How many parts of size `part` it takes to hold this.
    pub fn parts_of(self, part: Self) -> Self {
        self.scaled_up(1, part.0)
    }

    /// As a size, for people.
    pub fn size(self) -> String {
        self.shown(units::size)
    }

    /// As a duration, for people. Durations of days keep their minutes, since one check interval
    /// can decide whether a deadline is met.
    pub fn duration(self) -> String {
        self.shown(|ms| match (ms as i64, ms as i64 % HOUR / MINUTE) {
            (ms, minutes @ 1..) if (DAY..100 * DAY).contains(&ms) => {
                format!("{} {minutes}m", units::duration(ms))
            }
            (ms, _) => units::duration(ms),
        })
    }

    /// With thousands separators.
    pub fn number(self) -> String {
        self.shown(grouped)
    }

    fn shown(self, show: impl FnOnce(u64) -> String) -> String {
        self.get().map_or_else(|| "no bound".to_owned(), show)
    }
}

impl From<u64> for Amount {
    fn from(value: u64) -> Self {
        Self::wide(value.into())
    }
}

/// A negative number is zero.
impl From<i64> for Amount {
    fn from(value: i64) -> Self {
        Self(value.max(0) as u64)
    }
}

/// A limit that is not set is no bound.
impl<T: Into<Amount>> From<Option<T>> for Amount {
    fn from(limit: Option<T>) -> Self {
        limit.map_or(Self::UNBOUNDED, Into::into)
    }
}

impl<T: Into<Amount>> Add<T> for Amount {
    type Output = Self;

    fn add(self, other: T) -> Self {
        Self::from(self.0 + other.into().0)
    }
}

impl<T: Into<Amount>> Mul<T> for Amount {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        Self::wide(u128::from(self.0) * u128::from(other.into().0))
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}

/// The least and the most that a figure can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Span {
    pub min: Amount,
    pub max: Amount,
}

impl Span {
    /// Nothing is known, or nothing bounds it.
    pub const OPEN: Self = Self::exactly(Amount::UNBOUNDED);

    /// One value.
    pub const fn exactly(amount: Amount) -> Self {
        Self { min: amount, max: amount }
    }

    /// The smallest span that covers both.
    pub fn covering(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// `A to B`, or one value if both ends read the same.
    pub fn shown(self, show: fn(Amount) -> String) -> String {
        let (min, max) = (show(self.min), show(self.max));
        match self.max.is_bounded() {
            _ if min == max => min,
            true => format!("{min} to {max}"),
            false => format!("{min} or more"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_outgrows_a_long_stays_unbounded() {
        let huge = Amount::from(i64::MAX - 1);
        assert!(huge.is_bounded());
        for result in [huge + huge, huge * huge, huge.scaled_up(u64::MAX, 2), Amount::ONE + huge] {
            assert_eq!(result, Amount::UNBOUNDED);
        }
        assert_eq!(Amount::UNBOUNDED.saturating_sub(5u64).scaled_down(1, 1000), Amount::UNBOUNDED);
        assert_eq!(Amount::UNBOUNDED * Amount::ZERO, Amount::ZERO);
        assert_eq!(huge.scaled_down(u64::MAX, u64::MAX), huge);
        assert_eq!(serde_json::to_string(&[Amount::ONE, Amount::UNBOUNDED]).unwrap(), "[1,null]");
    }
}
