//! One libFuzzer binary for all targets, so that a fix is linked only once.
//!
//! `CSA_FUZZ` names the target. The targets are in `src/testing/fuzzing/`, and this crate holds the
//! mutators, which know enough of each format to keep most inputs readable.

#![no_main]

mod archive;
mod binary;
mod bytes;
mod random;
mod text;

use std::sync::LazyLock;

use csa::fuzzing::{TARGETS, Target};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use random::Random;

struct ChosenTarget {
    name: &'static str,
    run: Target,
}

static TARGET: LazyLock<ChosenTarget> = LazyLock::new(|| {
    let wanted = std::env::var("CSA_FUZZ").unwrap_or_default();
    let Some((name, run)) = TARGETS.into_iter().find(|(name, _)| *name == wanted) else {
        let names = TARGETS.map(|(name, _)| name);
        eprintln!("set CSA_FUZZ to one of: {}", names.join(", "));
        std::process::exit(2)
    };
    ChosenTarget { name, run }
});

/// Returns `None` to leave this mutation to libFuzzer.
fn mutate_by_format(input: &[u8], random: &mut Random) -> Option<Vec<u8>> {
    match TARGET.name {
        // One mutation in 50 ignores the envelope, and so tests the code that checks it.
        "csab" | "csas" if !random.one_in(50) => binary::mutate(input, random),
        "arrays" if input.starts_with(b"PK") && random.one_in(2) => archive::mutate(input, random),
        _ if random.one_in(2) => text::mutate(input, random),
        _ => None,
    }
}

fuzz_target!(|input: &[u8]| (TARGET.run)(input));

fuzz_mutator!(
    |buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
        match mutate_by_format(&buffer[..size], &mut Random(seed.into())) {
            Some(mutated) if mutated.len() <= max_size => {
                buffer[..mutated.len()].copy_from_slice(&mutated);
                mutated.len()
            }
            _ => fuzzer_mutate(buffer, size, max_size),
        }
    }
);
