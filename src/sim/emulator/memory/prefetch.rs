//! A hint to the host's own cache. An access that misses there takes longer than a whole cycle of
//! the fabric does otherwise.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn prefetch(byte: &u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it changes nothing that a program can see.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(byte).cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn prefetch(_: &u8) {}
