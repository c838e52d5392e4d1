//! JSON strings sixteen bytes at a time, with the byte shuffle of x86-64.

use std::arch::x86_64::{
    __m128i, _mm_cmpeq_epi8, _mm_extract_epi64, _mm_min_epu8, _mm_movemask_epi8, _mm_or_si128,
    _mm_set_epi64x, _mm_set1_epi8, _mm_shuffle_epi8, _mm_unpackhi_epi64, _mm_unpacklo_epi64,
};

const BLOCK: usize = 16;
const HALF: usize = BLOCK / 2;
/// The output grows by this much at a time, and is cut back at the end.
const ROOM: usize = 12 * BLOCK;

/// For each choice among eight bytes, the shuffle that puts the ninth byte before the chosen ones.
static SPREADS: [[u8; BLOCK]; 256] = {
    let mut spreads = [[HALF as u8; BLOCK]; 256];
    let mut choice = 0;
    while choice < spreads.len() {
        let (mut from, mut to) = (0, 0);
        while from < HALF {
            to += choice >> from & 1;
            spreads[choice][to] = from as u8;
            (from, to) = (from + 1, to + 1);
        }
        choice += 1;
    }
    spreads
};

/// Appends `text` in quotes. A block with a control character is left to `escape`.
#[target_feature(enable = "sse4.2,popcnt")]
pub fn quoted(out: &mut Vec<u8>, text: &[u8], escape: impl Fn(&mut Vec<u8>, &[u8])) {
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    let mut padded = [b' '; BLOCK];
    padded[..rest.len()].copy_from_slice(rest);
    let [quote, backslash, last_control] = [b'"', b'\\', 0x1f].map(|it| _mm_set1_epi8(it as i8));
    out.push(b'"');
    let mut end = out.len();
    for block in blocks.iter().chain([&padded]) {
        let bytes = load(block);
        if _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(bytes, last_control), bytes)) != 0 {
            out.truncate(end);
            escape(out, block);
            end = out.len();
            continue;
        }
        let special = _mm_or_si128(_mm_cmpeq_epi8(bytes, quote), _mm_cmpeq_epi8(bytes, backslash));
        let [low, high] = (_mm_movemask_epi8(special) as u16).to_le_bytes();
        if out.len() < end + 2 * BLOCK {
            out.extend_from_slice(&[0; ROOM]);
        }
        let room = &mut out[end..end + 2 * BLOCK];
        let middle = spread(room, _mm_unpacklo_epi64(bytes, backslash), low);
        end += middle + spread(&mut room[middle..], _mm_unpackhi_epi64(bytes, backslash), high);
    }
    out.truncate(end - (BLOCK - rest.len()));
    out.push(b'"');
}

/// Writes the first half of `bytes`, with a byte of the second before each chosen one, and returns
/// the length of that.
#[inline]
#[target_feature(enable = "sse4.2,popcnt")]
fn spread(room: &mut [u8], bytes: __m128i, choice: u8) -> usize {
    let bytes = _mm_shuffle_epi8(bytes, load(&SPREADS[usize::from(choice)]));
    room[..HALF].copy_from_slice(&_mm_extract_epi64::<0>(bytes).to_le_bytes());
    room[HALF..BLOCK].copy_from_slice(&_mm_extract_epi64::<1>(bytes).to_le_bytes());
    HALF + choice.count_ones() as usize
}

#[inline]
#[target_feature(enable = "sse2")]
fn load(bytes: &[u8; BLOCK]) -> __m128i {
    let number = i128::from_le_bytes(*bytes);
    _mm_set_epi64x((number >> 64) as i64, number as i64)
}
