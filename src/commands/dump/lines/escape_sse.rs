//! JSON strings sixteen bytes at a time, with the byte shuffle of x86-64.

use std::arch::x86_64::{
    __m128i, _mm_cmpeq_epi8, _mm_cmplt_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_or_si128,
    _mm_set1_epi8, _mm_shuffle_epi8, _mm_storeu_si128, _mm_unpackhi_epi64, _mm_unpacklo_epi64,
    _mm_xor_si128,
};
use std::mem::MaybeUninit;

const BLOCK: usize = 16;
const HALF: usize = BLOCK / 2;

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

/// From place `n` on, the shuffle that drops the first `n` bytes and repeats the last.
static SHIFTS: [u8; 2 * BLOCK] = {
    let mut shifts = [BLOCK as u8 - 1; 2 * BLOCK];
    let mut place = 0;
    while place < BLOCK {
        shifts[place] = place as u8;
        place += 1;
    }
    shifts
};

/// Whether the processor can run [`escape_printable`].
#[inline(always)]
pub fn is_supported() -> bool {
    is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt")
}

/// Appends `text` with its quotes and backslashes escaped, up to a block with a control character or,
/// under `ASCII`, with any other byte that is not printable ASCII. Returns what is left.
#[target_feature(enable = "sse4.2,popcnt")]
pub fn escape_printable<'a, const ASCII: bool>(out: &mut Vec<u8>, text: &'a [u8]) -> &'a [u8] {
    out.reserve(2 * (text.len() + BLOCK));
    let room = out.spare_capacity_mut();
    let (mut rest, mut written) = (text, 0);
    while let Some((block, after)) = rest.split_first_chunk()
        && is_printable::<ASCII>(load(block))
    {
        written += escape(&mut room[written..], load(block), BLOCK);
        rest = after;
    }
    if (1..BLOCK).contains(&rest.len()) {
        let bytes = match text.last_chunk() {
            Some(last) => {
                let shift = SHIFTS[BLOCK - rest.len()..].first_chunk().expect("it is two blocks");
                _mm_shuffle_epi8(load(last), load(shift))
            }
            None => {
                let mut padded = [b' '; BLOCK];
                padded[..rest.len()].copy_from_slice(rest);
                load(&padded)
            }
        };
        if is_printable::<ASCII>(bytes) {
            written += escape(&mut room[written..], bytes, rest.len());
            rest = &[];
        }
    }
    // SAFETY: each call of `escape` has written as many bytes of the spare capacity as it counted.
    unsafe { out.set_len(out.len() + written) };
    rest
}

#[inline]
#[target_feature(enable = "sse4.2,popcnt")]
fn is_printable<const ASCII: bool>(bytes: __m128i) -> bool {
    // The comparison is of signed bytes, in which those above ASCII are the least unless flipped.
    let flip = if ASCII { 0 } else { i8::MIN };
    let flipped = _mm_xor_si128(bytes, _mm_set1_epi8(flip));
    _mm_movemask_epi8(_mm_cmplt_epi8(flipped, _mm_set1_epi8(b' ' as i8 ^ flip))) == 0
}

/// Writes the first `length` of `bytes` with a backslash before each quote and backslash, and returns
/// the length of that. `room` must hold two blocks.
#[inline]
#[target_feature(enable = "sse4.2,popcnt")]
fn escape(room: &mut [MaybeUninit<u8>], bytes: __m128i, length: usize) -> usize {
    let (quote, backslash) = (_mm_set1_epi8(b'"' as i8), _mm_set1_epi8(b'\\' as i8));
    let special = _mm_or_si128(_mm_cmpeq_epi8(bytes, quote), _mm_cmpeq_epi8(bytes, backslash));
    let chosen = _mm_movemask_epi8(special) as usize & ((1 << length) - 1);
    let (low, high) = (chosen & 0xff, chosen >> HALF & 0xff);
    let room = &mut room[..2 * BLOCK];
    store(room, _mm_shuffle_epi8(_mm_unpacklo_epi64(bytes, backslash), load(&SPREADS[low])));
    store(
        &mut room[HALF + low.count_ones() as usize..],
        _mm_shuffle_epi8(_mm_unpackhi_epi64(bytes, backslash), load(&SPREADS[high])),
    );
    length + chosen.count_ones() as usize
}

#[inline]
fn load(bytes: &[u8; BLOCK]) -> __m128i {
    // SAFETY: the reference is to as many bytes as are read, and they need no alignment.
    unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) }
}

#[inline]
fn store(room: &mut [MaybeUninit<u8>], bytes: __m128i) {
    // SAFETY: the slice is cut to as many bytes as are written, and they need no alignment.
    unsafe { _mm_storeu_si128(room[..BLOCK].as_mut_ptr().cast(), bytes) }
}
