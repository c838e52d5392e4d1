//! Mutations that put extreme numbers in whole fields, which random bytes almost never do.

use fastrand::Rng;

use crate::{NOW_MS, repair};

/// The position and width of each number in the header of a batch of format 2.
const HEADER_FIELDS: [(usize, usize); 11] = [
    (0, 8),
    (0, 8),
    (12, 4),
    (21, 2),
    (23, 4),
    (27, 8),
    (35, 8),
    (43, 8),
    (51, 2),
    (53, 4),
    (57, 4),
];

/// The body of a custom mutator. The first `choices` bytes of an input choose what to do with the
/// rest, which `edit` and libFuzzer take turns to change.
pub fn with(
    edit: fn(&mut Vec<u8>, &mut Rng),
    choices: usize,
    data: &mut [u8],
    (size, max_size): (usize, usize),
    seed: u32,
) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    if size <= choices || rng.bool() {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    // The first byte is left alone: it goes with the form of the rest.
    if choices > 1 && rng.bool() {
        data[rng.usize(1..choices)] = rng.u8(..);
    }
    let mut rest = data[choices..size].to_vec();
    (0..rng.u8(1..=3)).for_each(|_| edit(&mut rest, &mut rng));
    let size = (choices + rest.len()).min(max_size).max(choices);
    data[choices..size].copy_from_slice(&rest[..size - choices]);
    size.min(max_size)
}

/// A number at or near an edge, for a field of `bits`.
fn extreme(bits: u32, rng: &mut Rng) -> i128 {
    let half = 1i128 << (bits - 1);
    let edges = [0, 0, half - 1, half - 1, -half, 2 * half - 1, half / 2, 1 << 31, NOW_MS.into()];
    edges[rng.usize(..edges.len())] + if rng.bool() { 0 } else { rng.i128(-2..=1) }
}

/// Replaces a decimal number. One that is padded like the name of a segment stays so.
pub fn decimal(text: &mut Vec<u8>, rng: &mut Rng) {
    let starts = |at: &usize| {
        text[*at].is_ascii_digit() && (*at == 0 || !text[at - 1].is_ascii_alphanumeric())
    };
    let starts: Vec<usize> = (0..text.len()).filter(starts).collect();
    let Some(start) = rng.choice(starts) else { return };
    let digits = text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let width = if digits == 20 { digits } else { 0 };
    let number = extreme(if rng.u8(..4) == 0 { 32 } else { 64 }, rng);
    text.splice(start..start + digits, format!("{number:0width$}").into_bytes());
}

fn overwrite(bytes: &mut [u8], at: usize, width: usize, rng: &mut Rng) {
    if let Some(field) = bytes.get_mut(at..at + width) {
        field.copy_from_slice(&extreme(8 * width as u32, rng).to_be_bytes()[16 - width..]);
    }
}

/// Replaces a big-endian number anywhere.
pub fn binary(bytes: &mut [u8], rng: &mut Rng) {
    overwrite(bytes, rng.usize(..=bytes.len()), if rng.bool() { 4 } else { 8 }, rng);
}

/// Replaces a number in the header of a batch, or sometimes among its records.
pub fn log(log: &mut [u8], rng: &mut Rng) {
    match rng.choice(repair::batches(log)).filter(|_| rng.u8(..4) > 0) {
        Some(batch) => {
            let (at, width) = HEADER_FIELDS[rng.usize(..HEADER_FIELDS.len())];
            overwrite(&mut log[batch], at, width, rng);
        }
        None => binary(log, rng),
    }
}
