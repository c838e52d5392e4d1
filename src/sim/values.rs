//! What the values of a stream's records hold.

use std::io::Write;
use std::sync::OnceLock;

use super::random::{Dice, draw};
use super::scenario::ValueKind;

/// Text and random values are slices of a pool of this size, which is far larger than one batch, so
/// codecs cannot exploit the reuse.
const POOL_BYTES: usize = 1 << 20;

/// Values up to this long come from pools that the whole process shares, since filling one takes
/// longer than writing a small partition.
const SHARED_BYTES: usize = 64 << 10;

/// Values are slices of a pool for each kind, which is filled on first use.
#[derive(Debug, Default)]
pub struct Values {
    /// For values that are too long for the shared pools.
    pools: [Vec<u8>; 3],
}

impl Values {
    /// The value of a stream's `number`th record.
    #[inline]
    pub fn value(&mut self, kind: ValueKind, length: usize, seed: u64, number: u64) -> &[u8] {
        static SHARED: [OnceLock<Vec<u8>>; 3] = [const { OnceLock::new() }; 3];
        let (start, spread) = match kind {
            ValueKind::X => (0, 0),
            _ => ((draw(seed, number) % POOL_BYTES as u64) as usize, POOL_BYTES),
        };
        if length <= SHARED_BYTES {
            let pool = SHARED[kind as usize].get_or_init(|| fill(kind, spread + SHARED_BYTES));
            return &pool[start..start + length];
        }
        let pool = &mut self.pools[kind as usize];
        if pool.len() < spread + length {
            *pool = fill(kind, spread + length);
        }
        &pool[start..start + length]
    }
}

/// A pool of at least `length` bytes. A longer one begins like a shorter one.
#[cold]
fn fill(kind: ValueKind, length: usize) -> Vec<u8> {
    match kind {
        ValueKind::X => vec![b'x'; length],
        ValueKind::Random => Dice::new(0).bytes(length),
        ValueKind::Text => events(length),
    }
}

/// Shop events in JSON, which the codecs shrink about as much as they do real ones.
fn events(length: usize) -> Vec<u8> {
    const ACTIONS: [&str; 6] = ["viewed", "searched", "added", "ordered", "paid", "returned"];
    const REGIONS: [&str; 4] = ["eu-west", "eu-north", "us-east", "ap-south"];
    let mut dice = Dice::new(0);
    let mut text = Vec::with_capacity(length + 256);
    while text.len() < length {
        let action = ACTIONS[dice.below(ACTIONS.len() as u64) as usize];
        let region = REGIONS[dice.below(REGIONS.len() as u64) as usize];
        let (id, customer, item) = (dice.any() >> 16, dice.below(90_000), dice.below(4000));
        let (quantity, cents) = (1 + dice.below(5), dice.below(50_000));
        write!(
            text,
            r#"{{"id":"{id:012x}","action":"{action}","customer":"customer-{customer:05}","region":"{region}","item":"sku-{item:04}","quantity":{quantity},"price_cents":{cents}}}"#
        )
        .expect("writing to a vector cannot fail");
    }
    text
}
