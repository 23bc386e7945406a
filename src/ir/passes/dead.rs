//! Dead-code elimination: removes the instructions, results and loop state that nothing needs.
//!
//! ```text
//! let (sum, _) = loop (s, n) = (0, 0) for x in a {        let sum = loop s = 0 for x in a {
//!     (s + x, n + 1)                                 =>       s + x
//! };                                                      };
//! ```
//!
//! Legal for anything without an effect. Writing memory is an effect, and so is the chance to
//! raise. A `While` stays too, because it may never end.
//!
//! The pass marks and sweeps. Marking goes backwards from the results and the effects, so that a
//! value that only feeds itself around a loop is never marked.

use cranelift_entity::SecondaryMap;

use crate::base::source::SourceLoop;
use crate::ir::analysis::Definitions;
use crate::ir::{Function, Inst, Op, Region, Value};

pub fn remove_dead_code(function: &mut Function) {
    let mut liveness = Liveness {
        definitions: Definitions::of(&function.body),
        live: SecondaryMap::new(),
        needs_another_round: true,
    };
    liveness.mark_values(&function.body.yields);
    while liveness.needs_another_round {
        liveness.needs_another_round = false;
        liveness.mark_region(&function.body);
    }
    liveness.sweep_region(&mut function.body, &mut function.dissolved_loops);
}

struct Liveness {
    definitions: Definitions,
    live: SecondaryMap<Value, bool>,
    /// A loop's state has turned out live after the code for its next value was passed.
    needs_another_round: bool,
}

/// Marking.
impl Liveness {
    fn has_effect(&self, inst: &Inst) -> bool {
        match inst.op {
            // A load-store queue waits for each of its members in every iteration.
            _ if inst.queue_slot().is_some() => true,
            Op::Prefetch { .. } => false,
            Op::Access(access) => access.writes(),
            Op::Fused(fused) => (fused.checked && !fused.quiet) || fused.access.writes(),
            Op::If | Op::For(_) | Op::Lanes | Op::After | Op::Stride => false,
            Op::Storage(_) | Op::Heap | Op::Place | Op::Release { .. } => false,
            _ => !self.definitions.is_pure(inst),
        }
    }

    /// Returns whether an instruction is needed, whatever its regions hold.
    fn is_needed_itself(&self, inst: &Inst) -> bool {
        self.has_effect(inst) || inst.results.iter().any(|&result| self.live[result])
    }

    fn mark_values(&mut self, values: &[Value]) {
        for &value in values {
            self.live[value] = true;
        }
    }

    /// Marks each of `sources` whose counterpart in `targets` is live.
    fn mark_sources(&mut self, sources: &[Value], targets: &[Value]) {
        for (&source, &target) in sources.iter().zip(targets) {
            self.live[source] |= self.live[target];
        }
    }

    /// Returns whether any instruction of the region is needed.
    fn mark_region(&mut self, region: &Region) -> bool {
        let mut any_needed = false;
        for inst in region.insts.iter().rev() {
            any_needed |= self.mark_inst(inst);
        }
        any_needed
    }

    /// Returns whether the instruction is needed.
    fn mark_inst(&mut self, inst: &Inst) -> bool {
        self.mark_yields(inst);
        for state in inst.states() {
            self.live[state.next] |= self.live[state.param];
        }
        let mut is_needed = self.is_needed_itself(inst);
        for region in inst.regions.iter().rev() {
            is_needed |= self.mark_region(region);
        }
        for state in inst.states() {
            self.needs_another_round |= self.live[state.param] && !self.live[state.next];
            self.live[state.first] |= self.live[state.param];
        }
        if is_needed {
            // A loop needs the first values of its live state only, which are marked above.
            if let Some(for_loop) = inst.as_for() {
                self.mark_values(&for_loop.range().values());
                self.mark_values(for_loop.waits());
            } else if !inst.op.is_while() {
                self.mark_values(&inst.args);
            }
        }
        is_needed
    }

    /// Marks the values inside an instruction that its live results come from.
    fn mark_yields(&mut self, inst: &Inst) {
        if let Some(branch) = inst.as_branch() {
            self.mark_sources(&branch.then_arm().yields, branch.results());
            self.mark_sources(&branch.else_arm().yields, branch.results());
        } else if let Some(for_loop) = inst.as_for() {
            self.mark_sources(for_loop.state_params(), for_loop.final_state());
            self.mark_sources(for_loop.iteration_tokens(), for_loop.collected_tokens());
        } else if let Some(while_loop) = inst.as_while() {
            self.mark_sources(while_loop.exits(), while_loop.results());
            self.live[while_loop.condition()] = true;
        } else if inst.op == Op::Lanes {
            self.mark_sources(&inst.lane_yields(), &inst.results);
        }
    }
}

/// Sweeping.
impl Liveness {
    fn sweep_region(&self, region: &mut Region, dissolved_loops: &mut Vec<SourceLoop>) {
        region.insts.retain_mut(|inst| {
            for inner in &mut inst.regions {
                self.sweep_region(inner, dissolved_loops);
            }
            self.sweep_results(inst);
            if inst.op == Op::Lanes {
                inst.regions
                    .retain(|lane| !lane.insts.is_empty() || !lane.yields.is_empty());
            }
            let holds_code = inst.regions.iter().any(|inner| !inner.insts.is_empty());
            let stays = self.is_needed_itself(inst) || holds_code;
            if !stays && inst.op.is_loop() {
                dissolved_loops.extend(inst.origin.source_loop);
            }
            stays
        });
    }

    /// Removes dead results and dead state. It goes backwards, so that positions stay valid.
    fn sweep_results(&self, inst: &mut Inst) {
        if let Some(access) = inst.as_access() {
            if access.token().is_some_and(|token| !self.live[token]) {
                inst.results.pop();
            }
            return;
        }
        if inst.regions.is_empty() {
            return;
        }
        // The results of a `For`'s state stay for as long as the state does.
        let state_results = inst
            .as_for()
            .map_or(0, |for_loop| for_loop.final_state().len());
        for position in (state_results..inst.results.len()).rev() {
            if !self.live[inst.results[position]] {
                inst.remove_yielded_result(position);
            }
        }
        let params: Vec<Value> = inst.states().map(|state| state.param).collect();
        for (position, &param) in params.iter().enumerate().rev() {
            if !self.live[param] {
                inst.remove_state(position);
            }
        }
    }
}
