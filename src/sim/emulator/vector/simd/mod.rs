//! Chooses the instructions with which this host takes the steps of the vector engine.
//!
//! Every implementation gives the same bits. The tests of the emulator run each one that the host
//! has against the plain stepper.

mod portable;
mod steps;
#[cfg(target_arch = "x86_64")]
mod x86;

use portable::Portable;
pub use steps::{
    Advanced, Bytes, CounterBytes, MOST_WINDOW_WORDS, PIPE_CYCLES, Shuffle, Simd, SimdWork, Turns,
    Windows,
};

/// One of the implementations that this host can run.
#[derive(Clone, Copy)]
pub enum Host {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
}

impl Host {
    /// Returns them from the slowest to the fastest.
    pub fn all() -> Vec<Host> {
        let hosts = [
            Some(Host::Portable),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Host::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Host::Avx512),
        ];
        hosts.into_iter().flatten().collect()
    }

    pub fn fastest() -> Host {
        Host::all().pop().unwrap_or(Host::Portable)
    }

    pub fn run<W: SimdWork>(self, work: W) -> W::Output {
        match self {
            Host::Portable => work.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Host::Avx2(simd) => simd.apart(
                #[inline(always)]
                || work.run(simd),
            ),
            #[cfg(target_arch = "x86_64")]
            Host::Avx512(simd) => simd.apart(
                #[inline(always)]
                || work.run(simd),
            ),
        }
    }

    pub fn window_words(self) -> usize {
        struct Ask;
        impl SimdWork for Ask {
            type Output = usize;
            fn run<S: Simd>(self, _: S) -> usize {
                S::WINDOW_WORDS
            }
        }
        self.run(Ask)
    }
}
