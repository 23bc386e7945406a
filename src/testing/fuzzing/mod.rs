//! The targets that `fuzz/` drives. This module exists only under `cfg(fuzzing)`; see `docs/fuzzing.md`.
//!
//! A target takes any bytes, and panics only where the project has a bug.

mod arguments;
mod files;
mod machine;
mod programs;

use std::hash::{DefaultHasher, Hasher};

use crate::base::source::{Diagnostic, Sources, render};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 8] = [
    ("csa", programs::source),
    ("dfg", programs::graph),
    ("csab", machine::configuration),
    ("csas", machine::snapshot),
    ("mtx", files::matrix),
    ("arrays", files::array),
    ("tables", files::table),
    ("arguments", arguments::any),
];

/// Makes a target's choices from its input alone, so that a finding can be repeated.
struct Dice(DefaultHasher);

impl Dice {
    fn of(input: &[u8]) -> Dice {
        let mut hasher = DefaultHasher::new();
        hasher.write(input);
        Dice(hasher)
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.write_u8(0);
        self.0.finish() as usize % count
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Drawing a message slices the input, so it can go wrong too. It is slow, so only the first few are drawn.
fn draw(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics.iter().take(3) {
        assert!(render(diagnostic, sources, false).contains(diagnostic.code));
    }
}
