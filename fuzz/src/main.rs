//! One libFuzzer binary for all targets, so that a fix links once. `CSA_FUZZ` names the target.

#![no_main]

mod binary;
mod random;
mod text;

use std::sync::LazyLock;

use csa::fuzzing::{TARGETS, Target};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use random::Random;

static TARGET: LazyLock<(&str, Target)> = LazyLock::new(|| {
    let wanted = std::env::var("CSA_FUZZ").unwrap_or_default();
    TARGETS
        .into_iter()
        .find(|(name, _)| *name == wanted)
        .unwrap_or_else(|| {
            eprintln!(
                "set CSA_FUZZ to one of: {}",
                TARGETS.map(|(name, _)| name).join(", ")
            );
            std::process::exit(2)
        })
});

fuzz_target!(|input: &[u8]| TARGET.1(input));

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let (input, random) = (&buffer[..size], &mut Random(seed.into()));
    let changed = match TARGET.0 {
        // The rare blind change is for the envelope itself.
        "csab" | "csas" if !random.one_in(50) => binary::mutate(input, random),
        "arrays" if input.starts_with(b"PK") && random.one_in(2) => {
            binary::mutate_archive(input, random)
        }
        _ if random.one_in(2) => text::mutate(input, random),
        _ => None,
    };
    match changed.filter(|changed| changed.len() <= most) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(buffer, size, most),
    }
});
