//! Compiles the steady state of a loop, and replays it.
//!
//! The *control state* of a loop says where its tokens are and when they arrive, but not what their
//! values are. A loop without memory accesses soon reaches a steady state: its control state comes
//! round again after a few cycles, called a *period*, with the same firings each time. A *trace* is
//! the code for one period. It has no tests for tokens or free slots, only a guard on each value
//! that steered a firing. A *replay* runs the trace again and again, until a guard fails.
//!
//! In such a period the loop neither waits for the rest of the circuit nor sends it anything, so a
//! replay may run the loop ahead of the rest. Independent loops thus keep separate traces, where
//! their joint control states would be too many to count. After a replay, the loop's slots are
//! stamped with the cycle that it has reached, so it sleeps until the others catch up.
//!
//! | module | job |
//! | --- | --- |
//! | `subgraph` | the units of one loop, and the channels among them |
//! | `contents` | the control state and the values of a subgraph, as plain data |
//! | `search` | finds a period, by simulating a copy of the loop |
//! | `slots` | which words a trace works on, and in which order |
//! | `emit` | generates the trace of a period |
//! | `replay` | moves words between the rings and a trace |
//! | `traced_loop` | decides when to search and to replay, and which traces to keep |

mod contents;
mod emit;
mod replay;
mod search;
mod slots;
mod subgraph;
mod traced_loop;

use std::collections::BTreeMap;

use traced_loop::TracedLoop;

use super::code::Compiler;
use crate::machine::operator::Operator;
use crate::sim::emulator::live::{Unit, Wheel};

/// The loops of a circuit that could have traces: the innermost ones that have no port and no
/// threads.
pub struct TracedLoops {
    loops: Vec<TracedLoop>,
    next_attempt: u64,
    /// The firings of replays, since they were last taken.
    firings: u64,
    replayed_to: u64,
}

impl TracedLoops {
    /// Returns `None` if there are none.
    pub fn new(units: &[Unit]) -> Option<TracedLoops> {
        let mut by_loop: BTreeMap<_, Vec<&Unit>> = BTreeMap::new();
        for unit in units {
            by_loop.entry(unit.inside).or_default().push(unit);
        }
        let mut loops = Vec::new();
        for mut members in by_loop.into_values() {
            // Threads start and end so often that no replay would last.
            let can_be_traced = |unit: &&Unit| {
                unit.is_innermost
                    && !unit.is_external
                    && !matches!(unit.operator, Operator::Dispatch(_))
            };
            if members.iter().all(can_be_traced) {
                // The graph's order makes the code the same on every run.
                members.sort_by_key(|unit| unit.node);
                loops.push(TracedLoop::new(&members));
            }
        }
        (!loops.is_empty()).then_some(TracedLoops {
            loops,
            next_attempt: u64::MAX,
            firings: 0,
            replayed_to: 0,
        })
    }

    /// Returns the first cycle in which [`TracedLoops::replay`] is worth calling.
    #[inline(always)]
    pub fn next_attempt(&self) -> u64 {
        self.next_attempt
    }

    /// Returns the furthest cycle that a replay has reached. Something fired in the cycle before.
    pub fn replayed_to(&self) -> u64 {
        self.replayed_to
    }

    /// Returns the number of firings that were replayed since it was last asked.
    pub fn take_firings(&mut self) -> u64 {
        std::mem::take(&mut self.firings)
    }

    pub(super) fn search(&mut self, compiler: &Compiler, now: u64) {
        for traced in &mut self.loops {
            traced.search(compiler, now);
        }
        self.update_next_attempt();
    }

    /// Runs each loop that is at the start of a trace ahead, at most to the cycle `horizon`.
    ///
    /// It must be called before the visits of the cycle `now`. Under the sparse schedule it needs
    /// the wheel, because units may be asleep.
    #[inline(never)]
    pub fn replay(&mut self, now: u64, horizon: u64, mut wheel: Option<&mut Wheel>) {
        for traced in &mut self.loops {
            if now >= traced.next_attempt() {
                self.firings += traced.try_replay(now, horizon, wheel.as_deref_mut());
                self.replayed_to = self.replayed_to.max(traced.replayed_to());
            }
        }
        self.update_next_attempt();
    }

    fn update_next_attempt(&mut self) {
        let attempts = self.loops.iter().map(TracedLoop::next_attempt);
        self.next_attempt = attempts.min().unwrap_or(u64::MAX);
    }
}
