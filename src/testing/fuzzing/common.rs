//! What all targets use: repeatable choices, and a check that diagnostics can be shown.

use std::hash::{DefaultHasher, Hasher};

use crate::base::source::{Diagnostic, Sources, render};

/// Rendering is slow, so only this many of an input's diagnostics are rendered.
const MAX_RENDERED: usize = 3;

/// Random numbers that are seeded by a target's input alone, so that a finding can be repeated.
pub struct Random(DefaultHasher);

impl Random {
    pub fn seeded_by(input: &[u8]) -> Random {
        let mut hasher = DefaultHasher::new();
        hasher.write(input);
        Random(hasher)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.write_u8(0);
        self.0.finish() as usize % count
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }
}

/// Renders diagnostics. That slices the input at their spans, so a bad span panics here.
pub fn check_rendering(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics.iter().take(MAX_RENDERED) {
        assert!(render(diagnostic, sources, false).contains(diagnostic.code));
    }
}
