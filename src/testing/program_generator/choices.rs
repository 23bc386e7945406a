//! The random choices behind a program, recorded so that a failure can be shrunk by editing them.
//!
//! Choice 0 is always the simplest, and so is every choice past the end of a recording.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

pub struct Choices {
    pub made: Vec<u32>,
    next: usize,
    random: Option<ChaCha8Rng>,
}

impl Choices {
    pub fn random(seed: u64) -> Choices {
        Choices {
            made: Vec::new(),
            next: 0,
            random: Some(ChaCha8Rng::seed_from_u64(seed)),
        }
    }

    pub fn replay(made: &[u32]) -> Choices {
        Choices {
            made: made.to_vec(),
            next: 0,
            random: None,
        }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        if let Some(random) = &mut self.random {
            self.made.push(random.next_u32() % limit as u32);
        }
        self.next += 1;
        self.made
            .get(self.next - 1)
            .map_or(0, |&choice| choice as usize % limit)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// The position of an option, by weight.
    pub fn weighted(&mut self, weights: &[usize]) -> usize {
        let mut left = self.below(weights.iter().sum());
        weights
            .iter()
            .position(|&weight| left.checked_sub(weight).map(|rest| left = rest).is_none())
            .unwrap()
    }
}

/// Drops and zeroes ever smaller runs of choices for as long as the failure stays, within a number of tries.
pub fn shrink(mut choices: Vec<u32>, mut tries: usize, fails: impl Fn(&[u32]) -> bool) -> Vec<u32> {
    loop {
        let before = choices.clone();
        let mut run = choices.len().next_power_of_two() / 2;
        while run > 0 {
            let mut start = 0;
            while start < choices.len() && tries > 0 {
                let end = (start + run).min(choices.len());
                let dropped = [&choices[..start], &choices[end..]].concat();
                let zeroed = [&choices[..start], &vec![0; end - start], &choices[end..]].concat();
                tries -= 1;
                match [dropped, zeroed]
                    .into_iter()
                    .find(|smaller| *smaller != choices && fails(smaller))
                {
                    Some(smaller) => choices = smaller,
                    None => start += run.div_ceil(2),
                }
            }
            run = if run > 8 { run / 2 } else { run - 1 };
        }
        if choices == before {
            return choices;
        }
    }
}
