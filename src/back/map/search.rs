//! Makes attempts at mapping until one routes and is about as fast as the graph allows.
//!
//! Packing operators tightly keeps recurrences short, but it crowds the tracks. So the search
//! starts with the strategy that gives the fastest designs, and falls back when it has to:
//!
//! | outcome of an attempt | next step |
//! | --- | --- |
//! | the routes are congested | the next strategy |
//! | channels are short of slots | the next strategy, which leaves more tracks for detours |
//! | stages slow a recurrence | the same strategy with new random numbers, if the graph is small |
//! | neither loss matters | stop |
//!
//! If no strategy routes, the last resort is to give up speed, and to spread the operators further
//! and further until they cover the whole fabric. So a larger grid only adds to what is tried.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use super::attempt::{Attempt, Mapper, Strategy};
use super::design::Design;
use super::place::PlaceOptions;
use super::wiring::FEW_HOPS;
use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;

/// The strategies for speed, from the one with the fastest designs to the easier one to route.
const STRATEGIES: [Strategy; 2] = [
    Strategy {
        adds_buffers: true,
        placement: PlaceOptions {
            timing_weight: 128.0,
            spacing: 1,
        },
    },
    Strategy {
        adds_buffers: true,
        placement: PlaceOptions {
            timing_weight: 64.0,
            spacing: 2,
        },
    },
];

/// A slowdown of at most this fraction is not worth another attempt.
const NEGLIGIBLE_SLOWDOWN: f32 = 0.01;
/// Attempts that are repeated for speed may place this many operators in all, so a large graph gets
/// none.
const PLACEMENT_BUDGET: usize = 1200;
const MAX_REPEATS: usize = 6;
/// Operators that are further apart than this no longer get in each other's way.
const MAX_SPACING: usize = 32;
/// With few tracks, routing is partly luck. So the last resort is repeated while it comes close.
const LAST_RESORT_REPEATS: usize = 4;

/// How hard the mapper tries before it says that a graph does not route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// It never trades speed for routability. This suits a caller that has a smaller graph to try.
    FastDesignsOnly,
    Full,
}

/// Returns the fastest design that routes. If none does, returns the least congested one.
pub fn search(graph: &Graph, fabric: &Fabric, seed: u64, effort: Effort) -> Design {
    let mut search = Search {
        mapper: Mapper::new(graph, fabric),
        random: ChaCha8Rng::seed_from_u64(seed),
        operators: graph.nodes.len().max(1),
        area: fabric.grid.area(),
        best: None,
    };
    search.try_for_speed();
    if effort == Effort::Full {
        search.try_last_resort();
    }
    search.best.expect("there was an attempt").design
}

struct Search<'a> {
    mapper: Mapper<'a>,
    random: ChaCha8Rng,
    operators: usize,
    /// The number of the fabric's PEs.
    area: usize,
    best: Option<Attempt>,
}

impl Search<'_> {
    fn try_for_speed(&mut self) {
        let repeats = (PLACEMENT_BUDGET / self.operators).min(MAX_REPEATS);
        let mut routed = 0;
        let mut level = 0;
        while let Some(&strategy) = STRATEGIES.get(level) {
            let attempt = self.mapper.attempt(strategy, &mut self.random);
            let Attempt {
                overuse,
                slowdown_from_stages,
                slowdown_from_slots,
                ..
            } = attempt;
            self.keep_if_best(attempt);
            if overuse > FEW_HOPS && !self.has_room_for(strategy.placement.spacing + 1) {
                return;
            }
            routed += usize::from(overuse == 0);
            if overuse > 0 || slowdown_from_slots > slowdown_from_stages.max(NEGLIGIBLE_SLOWDOWN) {
                level += 1;
            } else if slowdown_from_stages <= NEGLIGIBLE_SLOWDOWN || routed >= repeats {
                return;
            }
        }
    }

    fn try_last_resort(&mut self) {
        let mut spacing = 1;
        let mut repeats = 0;
        while self.least_overuse() > 0 {
            if spacing < MAX_SPACING && self.has_room_for(2 * spacing) {
                spacing *= 2;
            } else if repeats == 0
                || (repeats < LAST_RESORT_REPEATS && self.least_overuse() <= FEW_HOPS)
            {
                repeats += 1;
            } else {
                return;
            }
            let strategy = Strategy {
                adds_buffers: false,
                placement: PlaceOptions {
                    timing_weight: 0.0,
                    spacing,
                },
            };
            let attempt = self.mapper.attempt(strategy, &mut self.random);
            self.keep_if_best(attempt);
        }
    }

    /// Returns whether the fabric has this many PEs for each operator.
    fn has_room_for(&self, spacing: usize) -> bool {
        self.operators * spacing <= self.area
    }

    fn least_overuse(&self) -> u32 {
        self.best.as_ref().map_or(u32::MAX, |best| best.overuse)
    }

    fn keep_if_best(&mut self, attempt: Attempt) {
        let rank = |it: &Attempt| {
            let within_tiles = it.slowdown_from_stages + it.slowdown_from_slots;
            (it.overuse, within_tiles + it.slowdown_from_traffic)
        };
        let best_rank = self.best.as_ref().map(rank);
        if best_rank.is_none_or(|best| rank(&attempt) < best) {
            self.best = Some(attempt);
        }
    }
}
