//! Times the two schedules against each other, where counting firings cannot tell which is faster.
//!
//! Generated code for a large circuit is quick only if the host predicts its branches, and only a
//! clock can show that. The clock chooses between schedules that give the same run, so no result
//! depends on it.
//!
//! | spans of each round | schedule | timed |
//! | --- | --- | --- |
//! | 0 to 15 | the favourite | yes |
//! | 16 to 19 | the other | no, it warms the host's caches up |
//! | 20 to 35 | the other | yes |
//! | 36 to 511 | the faster, which is now the favourite | no |

use std::time::Instant;

use super::engine::Schedule;

const FAVOURITE_ENDS: u32 = 16;
const OTHER_IS_WARM: u32 = 20;
const OTHER_ENDS: u32 = 36;
const ROUND_ENDS: u32 = 512;

#[derive(Default)]
pub struct Trial {
    /// The position of the next span in its round.
    span: u32,
    favourite: Schedule,
    favourite_seconds_per_firing: f64,
    lap_start: Option<Reading>,
}

#[derive(Clone, Copy)]
struct Reading {
    time: Instant,
    firings: u64,
}

impl Trial {
    /// Returns the schedule of the next span. `firings` are those of the whole run so far.
    pub fn choose(&mut self, firings: u64) -> Schedule {
        match self.span {
            0 | OTHER_IS_WARM => _ = self.lap(firings),
            FAVOURITE_ENDS => self.favourite_seconds_per_firing = self.lap(firings),
            OTHER_ENDS => {
                let other_seconds_per_firing = self.lap(firings);
                if other_seconds_per_firing < self.favourite_seconds_per_firing {
                    self.favourite = self.favourite.other();
                }
            }
            _ => {}
        }
        let tries_other = (FAVOURITE_ENDS..OTHER_ENDS).contains(&self.span);
        self.span = (self.span + 1) % ROUND_ENDS;
        if tries_other {
            self.favourite.other()
        } else {
            self.favourite
        }
    }

    /// Starts a new lap, and returns the seconds for each firing of the lap that ends.
    fn lap(&mut self, firings: u64) -> f64 {
        let time = Instant::now();
        let end = Reading { time, firings };
        let start = self.lap_start.replace(end).unwrap_or(end);
        (end.time - start.time).as_secs_f64() / (end.firings - start.firings).max(1) as f64
    }
}
