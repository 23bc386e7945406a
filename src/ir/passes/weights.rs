//! Guesses how often each loop runs, so that the fabric goes to the loops that matter.
//!
//! Sizes are mostly unknown when compiling. All loops of unknown length are guessed to be equally
//! long, and that length is shorter in a program whose nests are deeper.

use super::iterations::{known_trips, strip_length};
use crate::ir::analysis::{Definitions, Intervals};
use crate::ir::{Inst, Region};

/// The guess, by the greatest number of such loops around one point.
const USUAL_TRIPS: [f64; 6] = [1.0, 65_536.0, 384.0, 100.0, 48.0, 32.0];

pub struct Weights<'a> {
    intervals: &'a Intervals,
    definitions: &'a Definitions,
    usual_trips: f64,
}

/// An innermost loop, after the loops around it that hold no other loop.
pub struct Chain<'a> {
    pub loops: Vec<&'a Inst>,
    /// How often each of them starts, and its iterations each time.
    pub runs: Vec<f64>,
    pub trips: Vec<f64>,
    /// The loops around the chain, from the outermost.
    pub around: Vec<&'a Inst>,
}

impl<'a> Chain<'a> {
    pub fn innermost(&self) -> &'a Inst {
        self.loops[self.loops.len() - 1]
    }

    /// Returns whether the compiler may lay the chain out anew. A count of 1 forbids that, and so
    /// does any count on a loop around it. That also keeps `unroll` from copying a scheduled nest,
    /// whose two copies would take their alias sets to hold between them.
    pub fn may_have_copies(&self) -> bool {
        let count = |inst: &&Inst| inst.as_for()?.info().copies;
        let is_single = self.loops.iter().any(|it| count(it) == Some(1));
        !is_single && self.around.iter().all(|it| count(it).is_none())
    }
}

impl<'a> Weights<'a> {
    pub fn new(body: &Region, intervals: &'a Intervals, definitions: &'a Definitions) -> Self {
        let mut weights = Weights {
            intervals,
            definitions,
            usual_trips: 1.0,
        };
        weights.usual_trips = USUAL_TRIPS[weights.unknown_depth(body).min(USUAL_TRIPS.len() - 1)];
        weights
    }

    fn unknown_depth(&self, region: &Region) -> usize {
        let depths = region.insts.iter().map(|inst| {
            let is_bounded = inst.as_for().is_some_and(|it| {
                known_trips(it, self.intervals)
                    .or(strip_length(it, self.definitions))
                    .is_some()
            });
            let inside = inst.regions.iter().map(|it| self.unknown_depth(it));
            inside.max().unwrap_or(0) + usize::from(inst.op.is_loop() && !is_bounded)
        });
        depths.max().unwrap_or(0)
    }

    /// Returns the iterations of a loop, and 1 for any other instruction.
    pub fn trips(&self, inst: &Inst) -> f64 {
        let Some(for_loop) = inst.as_for() else {
            return if inst.op.is_loop() {
                self.usual_trips
            } else {
                1.0
            };
        };
        if let Some(trips) = known_trips(for_loop, self.intervals) {
            return trips as f64;
        }
        let strip = strip_length(for_loop, self.definitions);
        let length = strip.map_or(self.usual_trips, |it| self.usual_trips.min(it as f64));
        let step = self.intervals[for_loop.step()].as_constant().unwrap_or(1);
        (length / step.abs().max(1) as f64).max(1.0)
    }

    /// Returns the chain of each innermost loop, in program order.
    pub fn chains<'f>(&self, body: &'f Region) -> Vec<Chain<'f>> {
        let mut chains = Vec::new();
        self.add_chains(body, &mut Vec::new(), &mut chains);
        chains
    }

    fn add_chains<'f>(
        &self,
        region: &'f Region,
        around: &mut Vec<&'f Inst>,
        chains: &mut Vec<Chain<'f>>,
    ) {
        for inst in &region.insts {
            let depth = around.len();
            let found_before = chains.len();
            around.extend(inst.op.is_loop().then_some(inst));
            for inner in &inst.regions {
                self.add_chains(inner, around, chains);
            }
            around.truncate(depth);
            if !inst.op.is_loop() {
                continue;
            }
            if chains.len() == found_before {
                chains.push(Chain {
                    loops: Vec::new(),
                    runs: Vec::new(),
                    trips: Vec::new(),
                    around: Vec::new(),
                });
            }
            let holds_directly = |inner: &&Inst| {
                let mut insts = inst.regions.iter().flat_map(|region| &region.insts);
                insts.any(|it| it.id == inner.id)
            };
            if let [chain] = &mut chains[found_before..]
                && chain.loops.first().is_none_or(holds_directly)
            {
                chain.loops.insert(0, inst);
                chain.trips.insert(0, self.trips(inst));
                chain
                    .runs
                    .insert(0, around.iter().map(|it| self.trips(it)).product());
                chain.around.clone_from(around);
            }
        }
    }
}
