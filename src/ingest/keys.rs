//! A table of keys in bounded memory.
//!
//! Keys are held as 128-bit hashes. When the table is full it gives up half of its range of hashes,
//! and the caller reads the log again for each range that was set aside.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use twox_hash::XxHash3_128;

/// The least number of keys that a table holds, however small its budget.
const LEAST_KEYS: usize = 7;

/// The hash that stands for a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyHash(u64, u64);

impl KeyHash {
    /// Stands for every record without a key.
    pub const NO_KEY: Self = Self(0, 0);

    /// Hashes a key.
    pub fn of(key: &[u8]) -> Self {
        let hash = XxHash3_128::oneshot(key);
        Self(hash as u64, (hash >> 64) as u64)
    }
}

/// A map that uses a [`KeyHash`] as it is, without hashing it again.
pub type KeyMap<V> = HashMap<KeyHash, V, BuildHasherDefault<LastWord>>;

/// Keeps the second half of a [`KeyHash`]. The first half chooses the slice, so its low bits are
/// the same for all keys of a table.
#[derive(Debug, Default)]
pub struct LastWord(u64);

impl Hasher for LastWord {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.last_chunk().map_or(self.0, |word| u64::from_ne_bytes(*word));
    }
}

/// The hashes whose low bits under `mask` are `bits`.
#[derive(Clone, Copy, Debug, Default)]
struct Slice {
    mask: u64,
    bits: u64,
}

impl Slice {
    fn holds(self, hash: KeyHash) -> bool {
        hash.0 & self.mask == self.bits
    }
}

/// A value for each key of one slice of all hashes.
#[derive(Debug)]
pub struct KeyTable<V> {
    entries: KeyMap<V>,
    capacity: usize,
    slice: Slice,
    set_aside: Vec<Slice>,
}

impl<V: Default> KeyTable<V> {
    /// A table for all keys, that takes at most about `budget_bytes`, even while it grows.
    pub fn new(budget_bytes: u64) -> Self {
        // Buckets come in powers of two, 7 in 8 are used, and the old half lives on during growth.
        let bucket_bytes = (size_of::<(KeyHash, V)>() as u64 + 1) * 3 / 2;
        let buckets = 1u64 << (budget_bytes / bucket_bytes).max(1).ilog2();
        let capacity = usize::try_from(buckets / 8 * 7).unwrap_or(usize::MAX).max(LEAST_KEYS);
        Self {
            entries: KeyMap::default(),
            capacity,
            slice: Slice::default(),
            set_aside: Vec::new(),
        }
    }

    /// Whether a key is in the current slice.
    pub fn covers(&self, hash: KeyHash) -> bool {
        self.slice.holds(hash)
    }

    /// The share of all keys that the current slice has.
    pub fn share(&self) -> f64 {
        1.0 / (self.slice.mask as f64 + 1.0)
    }

    /// The value of a key that has one.
    pub fn get_mut(&mut self, hash: KeyHash) -> Option<&mut V> {
        self.entries.get_mut(&hash)
    }

    /// The value of a key, new if need be. `None` if the key is not, or no longer, in the slice.
    pub fn entry(&mut self, hash: KeyHash) -> Option<&mut V> {
        while self.covers(hash) && self.is_full() && !self.entries.contains_key(&hash) {
            let bit = self.slice.mask + 1;
            self.slice.mask |= bit;
            self.set_aside.push(Slice { bits: self.slice.bits | bit, ..self.slice });
            let (slice, old) = (self.slice, std::mem::take(&mut self.entries));
            let kept = old.keys().filter(|hash| slice.holds(**hash)).count();
            self.entries.reserve(kept);
            self.entries.extend(old.into_iter().filter(|(hash, _)| slice.holds(*hash)));
        }
        self.covers(hash).then(|| self.entries.entry(hash).or_default())
    }

    fn is_full(&self) -> bool {
        self.entries.len() >= self.capacity && self.slice.mask < u64::MAX
    }

    /// The values in the current slice.
    pub fn values(&self) -> impl ExactSizeIterator<Item = &V> {
        self.entries.values()
    }

    /// Empties the table and moves on to a slice that was set aside. False if there is none.
    pub fn next_slice(&mut self) -> bool {
        self.entries = KeyMap::default();
        self.set_aside.pop().map(|slice| self.slice = slice).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slices_together_count_every_key_once_within_the_capacity() {
        let mut table = KeyTable::<u32>::new(4096);
        let (mut keys, mut share) = (0, 0.0);
        loop {
            for number in (0..2000u32).map(|number| number % 1000) {
                if let Some(count) = table.entry(KeyHash::of(&number.to_be_bytes())) {
                    *count += 1;
                }
            }
            assert!(table.entries.capacity() * size_of::<(KeyHash, u32)>() <= 4096);
            assert!(table.values().all(|count| *count == 2));
            (keys, share) = (keys + table.values().len(), share + table.share());
            if !table.next_slice() {
                break;
            }
        }
        assert_eq!((keys, share), (1000, 1.0));
    }
}
