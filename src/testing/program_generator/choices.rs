//! The random choices behind a program, recorded so that a failure can be shrunk by editing them.
//!
//! Any list of numbers is a valid recording: a number that is too large wraps round, and every
//! choice past the end is 0. The generator puts its simplest option first, so a shorter recording
//! with more zeros gives a simpler program.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

pub struct Choices {
    pub recording: Vec<u32>,
    /// The position of the next choice in the recording.
    next: usize,
    /// The source of new choices, or `None` during a replay.
    random: Option<ChaCha8Rng>,
}

impl Choices {
    pub fn random(seed: u64) -> Choices {
        Choices {
            recording: Vec::new(),
            next: 0,
            random: Some(ChaCha8Rng::seed_from_u64(seed)),
        }
    }

    pub fn replay(recording: &[u32]) -> Choices {
        Choices {
            recording: recording.to_vec(),
            next: 0,
            random: None,
        }
    }

    /// Chooses a number in `0..limit`. Every other method makes exactly one call of this one.
    pub fn below(&mut self, limit: usize) -> usize {
        if let Some(random) = &mut self.random {
            self.recording.push(random.next_u32() % limit as u32);
        }
        let choice = self.recording.get(self.next).copied().unwrap_or(0);
        self.next += 1;
        choice as usize % limit
    }

    /// Is true one time in `odds`. Choice 0 gives false.
    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    /// Is false one time in `odds`. Choice 0 gives false.
    pub fn all_but_one_in(&mut self, odds: usize) -> bool {
        self.below(odds) > 0
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Picks an option with a probability in proportion to the weight that stands before it.
    pub fn weighted<T: Clone>(&mut self, options: &[(usize, T)]) -> T {
        let total = options.iter().map(|(weight, _)| weight).sum();
        let mut remaining = self.below(total);
        for (weight, option) in options {
            if remaining < *weight {
                return option.clone();
            }
            remaining -= weight;
        }
        unreachable!("the choice is below the total weight")
    }
}
