//! The host's run loop: runs the engine, and pauses it whenever a service has work to do.
//!
//! With no soft error planned and no supplied value pending, the loop calls the engine once for
//! each turn of a phase. While the host follows a token through a channel, it runs one cycle at a
//! time.
//!
//! Invariant: pausing changes no result and no cycle count. `tests/runtime/extraction.rs` checks
//! that by comparing interrupted runs with unbroken ones.

use super::context::Context;
use super::deadlock::Deadlock;
use super::exception::Exception;
use super::service_state::TokenPosition;
use super::stop::Stop;
use crate::machine::graph::Phase;
use crate::sim::emulator::{Emulator, Engine};

/// A token that the host follows through one cycle.
struct FollowedToken<'a> {
    position: &'a mut TokenPosition,
    /// The slot that was at the front of the token's channel before the cycle.
    front_slot: usize,
}

impl Context {
    /// Runs the cycles before `until_cycle`, or fewer if the run stops sooner.
    pub fn run(&mut self, until_cycle: u64) -> Stop {
        if let Some(stop) = self.with_cluster(|cluster, first| cluster.run(first, until_cycle)) {
            return stop;
        }
        let is_over = self.run_node(until_cycle);
        if is_over {
            self.final_stop()
        } else {
            Stop::Paused
        }
    }

    /// Runs at most `cycles` more cycles.
    pub fn run_for(&mut self, cycles: u64) -> Stop {
        self.run(self.cycle().saturating_add(cycles))
    }

    /// Runs this node alone, with its services. Returns whether it can go no further.
    pub(super) fn run_node(&mut self, until_cycle: u64) -> bool {
        if self.phases.late_fault.is_some() {
            return true;
        }
        loop {
            self.handle_soft_errors();
            self.force_supplied_loads_to_fault();
            let pause_at = until_cycle.min(self.next_soft_error_event());
            let is_over = self.run_engine(pause_at);
            if !is_over && self.cycle() < until_cycle {
                continue;
            }
            // The fabric has stopped, so the host checks the parity of every token.
            if self.roll_back_if_flipped() {
                continue;
            }
            if !is_over {
                return false;
            }
            if self.raise_if_flipped() {
                continue;
            }
            // A load that halted only to get its supplied value lets the fabric go on.
            if self.resume_supplied_load() {
                continue;
            }
            if self.go_to_next_phase() {
                continue;
            }
            return true;
        }
    }

    /// Runs the engine, and the privileged context beside it for as many cycles. Returns whether
    /// the engine can go no further.
    ///
    /// If the host follows a token, this runs only one cycle. A consumer takes at most one token
    /// from a channel in a cycle, so comparing the channel's front before and after counts them.
    fn run_engine(&mut self, mut until_cycle: u64) -> bool {
        if self.stop_flag.is_set() {
            // A cluster must finish its window, in which every node might start to compile.
            self.engine.set_engine(Engine::Interpreter);
        }
        let start = self.cycle();
        let turn = self.turn();
        let engine = &mut self.engine;
        let loads = self.supplied_loads.iter_mut();
        let indices = loads.filter_map(|supplied| supplied.index.as_mut());
        let mut followed = Vec::new();
        for position in indices.chain(&mut self.flipped_token) {
            followed.push(FollowedToken {
                front_slot: engine.front(position.sink).slot_id,
                position,
            });
        }
        if !followed.is_empty() {
            until_cycle = until_cycle.min(start + 1);
        }

        let run = |engine: &mut Emulator| match &mut self.observer {
            Some(observer) => observer.run(engine, turn, until_cycle),
            None => engine.run(until_cycle),
        };
        let is_over = self.tile_trace.record(engine, run);

        let entries = engine.take_log();
        self.printer
            .write(&entries, self.phases.current, &self.circuit.graph);

        for token in followed {
            let one_was_taken = engine.front(token.position.sink).slot_id != token.front_slot;
            if one_was_taken {
                token.position.ahead = token.position.ahead.saturating_sub(1);
            }
        }
        if let Some(beside) = &mut self.beside {
            beside.run_for(engine.cycle() - start);
        }
        is_over
    }

    /// Returns why this node can go no further. [`Context::run_node`] must have said that it
    /// cannot.
    pub(super) fn final_stop(&mut self) -> Stop {
        if let Some(exception) = self.exception() {
            return Stop::Exception(exception);
        }
        self.soft_errors.cancel();
        let operators = self.engine.operators(&self.circuit);
        let graph = &self.circuit.graph;
        let stuck = Deadlock::find(graph, self.phases.current, &operators, &mut self.engine);
        let Some(mut deadlock) = stuck.or_else(|| Deadlock::of_result(&self.result_words())) else {
            return Stop::Finished;
        };
        if let Some(phase) = self.number_to_show(self.phases.current) {
            deadlock.reason = format!("in phase {phase}, {}", deadlock.reason);
        }
        Stop::Deadlock(deadlock)
    }

    /// Returns the exception to report for this node's faults, if it has any.
    pub(super) fn exception(&self) -> Option<Exception> {
        let (phase, faults) = match (self.engine.faults(), &self.phases.late_fault) {
            ([], Some(late)) => (late.phase, std::slice::from_ref(&late.fault)),
            (faults, _) => (self.phases.current, faults),
        };
        let circuit = &self.executable.phases[phase];
        let (text, kept) = (&self.printer.text, &self.phases.kept);
        Some(Exception {
            phase: self.number_to_show(phase),
            ..Exception::from_faults(circuit, faults, text, kept)?
        })
    }

    /// Messages name a phase only if the program has several.
    fn number_to_show(&self, phase: Phase) -> Option<u32> {
        (self.executable.phases.len() > 1).then(|| phase.as_u32())
    }
}
