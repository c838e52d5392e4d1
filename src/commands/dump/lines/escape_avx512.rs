//! JSON strings 32 bytes at a time, with the byte compression of AVX-512.

use std::arch::x86_64::{
    _bzhi_u64, _mm256_cmplt_epi8_mask, _mm256_cmplt_epu8_mask, _mm256_mask_loadu_epi8,
    _mm256_set1_epi8, _mm512_cmpeq_epi8_mask, _mm512_cvtepu8_epi16, _mm512_maskz_compress_epi8,
    _mm512_or_si512, _mm512_set1_epi8, _mm512_set1_epi16, _mm512_slli_epi16, _mm512_storeu_si512,
};

const BLOCK: usize = 32;
/// The second byte of each pair.
const SECONDS: u64 = 0xaaaa_aaaa_aaaa_aaaa;

/// Whether the processor can run [`escape_printable`].
#[inline(always)]
pub fn is_supported() -> bool {
    is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

/// Like [`super::escape_sse::escape_printable`]. Every byte gets a backslash before it, and those that
/// are not needed are squeezed out.
#[target_feature(enable = "avx512vbmi2,avx512vl,avx512bw,bmi2,popcnt")]
pub fn escape_printable<'a, const ASCII: bool>(out: &mut Vec<u8>, text: &'a [u8]) -> &'a [u8] {
    out.reserve(2 * (text.len() + BLOCK));
    let room = out.spare_capacity_mut();
    let (mut rest, mut written) = (text, 0);
    let space = _mm256_set1_epi8(b' ' as i8);
    while !rest.is_empty() {
        let length = rest.len().min(BLOCK);
        let present = _bzhi_u64(u64::MAX, length as u32) as u32;
        // SAFETY: the mask keeps the read to the first `length` bytes of `rest`.
        let bytes = unsafe { _mm256_mask_loadu_epi8(space, present, rest.as_ptr().cast()) };
        // As signed bytes, those above ASCII are the least.
        let unprintable = match ASCII {
            true => _mm256_cmplt_epi8_mask(bytes, space),
            false => _mm256_cmplt_epu8_mask(bytes, space),
        };
        if unprintable != 0 {
            break;
        }
        let seconds = _mm512_slli_epi16::<8>(_mm512_cvtepu8_epi16(bytes));
        let special = _mm512_cmpeq_epi8_mask(seconds, _mm512_set1_epi8(b'"' as i8))
            | _mm512_cmpeq_epi8_mask(seconds, _mm512_set1_epi8(b'\\' as i8));
        let pairs = _mm512_or_si512(seconds, _mm512_set1_epi16(b'\\'.into()));
        let escaped = _mm512_maskz_compress_epi8(SECONDS | special >> 1, pairs);
        let place = room[written..][..2 * BLOCK].as_mut_ptr();
        // SAFETY: the slice is cut to as many bytes as are written, and they need no alignment.
        unsafe { _mm512_storeu_si512(place.cast(), escaped) };
        written += length + special.count_ones() as usize;
        rest = &rest[length..];
    }
    // SAFETY: each turn has written at least as many bytes of the spare capacity as it counted.
    unsafe { out.set_len(out.len() + written) };
    rest
}
