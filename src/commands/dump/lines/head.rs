//! The start of a record's JSON line, in which only a few digits differ from the line before.

use super::escape::number;
use crate::format::batch::NO_TIMESTAMP;

/// How many digits at the end of a number can be replaced.
const TAIL: usize = 3;
const TAILS: i64 = 10i64.pow(TAIL as u32);
/// Room for the text with the longest numbers.
const ROOM: usize = 80;

static DIGITS: [[u8; TAIL]; TAILS as usize] = {
    let mut digits = [[0; TAIL]; TAILS as usize];
    let mut number = 0;
    while number < digits.len() {
        let [hundreds, tens, ones] = [number / 100, number / 10 % 10, number % 10];
        digits[number] = [b'0' + hundreds as u8, b'0' + tens as u8, b'0' + ones as u8];
        number += 1;
    }
    digits
};

/// A number in the kept text.
#[derive(Clone, Copy, Debug, Default)]
struct Field {
    /// The least number with the same leading digits, and how many have them.
    least: i64,
    span: u64,
    /// Where its last digits are.
    tail_start: u8,
}

impl Field {
    /// The field of `number`, whose text ends at `end`.
    fn new(number: i64, end: usize) -> Self {
        // Near the greatest number, the span would wrap around to the least.
        if !(TAILS..i64::MAX - TAILS).contains(&number) {
            return Self::default();
        }
        Self { least: number - number % TAILS, span: TAILS as u64, tail_start: (end - TAIL) as u8 }
    }

    /// The last digits of `number`, if the others are the same.
    #[inline(always)]
    fn tail(&self, number: i64) -> Option<&'static [u8; TAIL]> {
        let tail = number.wrapping_sub(self.least) as u64;
        DIGITS.get(tail as usize).filter(|_| tail < self.span)
    }
}

/// The text up to the key, as it was last written in full.
#[derive(Debug)]
pub struct Head {
    text: [u8; ROOM],
    length: u8,
    offset: Field,
    timestamp: Field,
}

impl Default for Head {
    fn default() -> Self {
        Self { text: [0; ROOM], length: 0, offset: Field::default(), timestamp: Field::default() }
    }
}

impl Head {
    /// Appends a line up to the colon before its key.
    #[inline(always)]
    pub fn append(&mut self, out: &mut Vec<u8>, offset: i64, timestamp: i64) {
        let Some(tails) = self.offset.tail(offset).zip(self.timestamp.tail(timestamp)) else {
            return self.write(out, offset, timestamp);
        };
        // A copy of a fixed size is a few instructions, and any other a call.
        let start = out.len();
        out.extend_from_slice(&self.text);
        let text = &mut out[start..];
        text[self.offset.tail_start.into()..][..TAIL].copy_from_slice(tails.0);
        text[self.timestamp.tail_start.into()..][..TAIL].copy_from_slice(tails.1);
        out.truncate(start + usize::from(self.length));
    }

    #[inline(never)]
    fn write(&mut self, out: &mut Vec<u8>, offset: i64, timestamp: i64) {
        let start = out.len();
        number(out, r#"{"offset":"#, offset);
        self.offset = Field::new(offset, out.len() - start);
        match timestamp {
            NO_TIMESTAMP => out.extend_from_slice(br#","timestamp":null"#),
            _ => number(out, r#","timestamp":"#, timestamp),
        }
        self.timestamp = Field::new(timestamp, out.len() - start);
        out.extend_from_slice(br#","key":"#);
        let text = &out[start..];
        self.text[..text.len()].copy_from_slice(text);
        self.length = text.len() as u8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_reads_as_the_standard_library_prints_it() {
        let mut head = Head::default();
        let powers = (0..19).map(|exponent| 10i64.pow(exponent));
        for start in powers.chain([i64::MAX, i64::MIN, 0, 1_767_225_600_000]) {
            for step in (-1100..1100).chain([3, -3, 999, 0, 1000]) {
                let (offset, timestamp) = (start.wrapping_add(step), start.wrapping_sub(step / 2));
                let mut out = b"\n".to_vec();
                head.append(&mut out, offset, timestamp);
                let time = if timestamp == -1 { "null".into() } else { timestamp.to_string() };
                assert_eq!(
                    String::from_utf8(out).unwrap(),
                    format!("\n{{\"offset\":{offset},\"timestamp\":{time},\"key\":")
                );
            }
        }
    }
}
