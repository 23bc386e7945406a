//! Times the two ways to visit against each other, where counting cannot tell which is faster.
//!
//! Generated code for a large circuit is quick only if the host predicts its branches. The clock only chooses between
//! ways that give the same run.

use std::time::Instant;

/// Spans from one trial to the next.
const PERIOD: u32 = 512;
/// The span at which the favourite's timing ends, and those at which the other way's starts, once warm, and ends.
const FAVOURITE_ENDS: u32 = 16;
const OTHER_STARTS: u32 = 20;
const OTHER_ENDS: u32 = 36;

#[derive(Default)]
pub struct Trial {
    span: u32,
    favours_dense: bool,
    /// The time and the firings at the last lap.
    lap: Option<(Instant, u64)>,
    favourite_pace: f64,
}

impl Trial {
    /// Whether the next span is to be dense. `firings` are those of the whole run.
    pub fn choose(&mut self, firings: u64) -> bool {
        match self.span {
            0 | OTHER_STARTS => _ = self.seconds_a_firing(firings),
            FAVOURITE_ENDS => self.favourite_pace = self.seconds_a_firing(firings),
            OTHER_ENDS => {
                self.favours_dense ^= self.seconds_a_firing(firings) < self.favourite_pace
            }
            _ => {}
        }
        let tries_other = (FAVOURITE_ENDS..OTHER_ENDS).contains(&self.span);
        self.span = (self.span + 1) % PERIOD;
        self.favours_dense != tries_other
    }

    fn seconds_a_firing(&mut self, firings: u64) -> f64 {
        let now = Instant::now();
        let (then, before) = self.lap.replace((now, firings)).unwrap_or((now, firings));
        (now - then).as_secs_f64() / (firings - before).max(1) as f64
    }
}
