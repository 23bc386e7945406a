//! Removes what nothing needs: instructions, results of branches, and parts of loops' state.
//!
//! Whatever can raise stays, and so does a `While`, which may never end.

use cranelift_entity::SecondaryMap;

use crate::ir::analysis::Definitions;
use crate::ir::{Function, Inst, Op, Region, Value};

struct Liveness {
    definitions: Definitions,
    live: SecondaryMap<Value, bool>,
    /// Whether a loop's state has come alive after its body was looked at.
    stale: bool,
}

pub fn remove_dead_code(function: &mut Function) {
    let mut liveness = Liveness {
        definitions: Definitions::of(&function.body),
        live: SecondaryMap::new(),
        stale: true,
    };
    function
        .body
        .yields
        .iter()
        .for_each(|&value| liveness.live[value] = true);
    while std::mem::take(&mut liveness.stale) {
        liveness.mark(&function.body);
    }
    liveness.sweep(&mut function.body);
}

/// Each result of an instruction that a region yields: its position, the region, and the position there.
fn yielded(inst: &Inst) -> Vec<(usize, usize, usize)> {
    let results = 0..inst.results.len();
    match inst.op {
        Op::If => results.flat_map(|at| [(at, 0, at), (at, 1, at)]).collect(),
        Op::For(_) => results
            .skip(inst.states().count())
            .map(|at| (at, 0, at))
            .collect(),
        Op::While => results.map(|at| (at, 0, at + 1)).collect(),
        Op::Lanes => {
            let places = inst
                .regions
                .iter()
                .enumerate()
                .flat_map(|(lane, region)| (0..region.yields.len()).map(move |at| (lane, at)));
            places
                .enumerate()
                .map(|(result, (lane, at))| (result, lane, at))
                .collect()
        }
        _ => Vec::new(),
    }
}

impl Liveness {
    fn has_effect(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Access(access) => access.writes(),
            Op::Fused(fused) => fused.checked || fused.access.writes(),
            Op::If | Op::For(_) | Op::Lanes | Op::Storage(_) | Op::After | Op::Stride => false,
            _ => !self.definitions.is_pure(inst),
        }
    }

    fn is_wanted(&self, inst: &Inst) -> bool {
        self.has_effect(inst) || inst.results.iter().any(|&result| self.live[result])
    }

    /// Gives whether any instruction of the region is needed.
    fn mark(&mut self, region: &Region) -> bool {
        let mut any_needed = false;
        for inst in region.insts.iter().rev() {
            for (result, inner, at) in yielded(inst) {
                self.live[inst.regions[inner].yields[at]] |= self.live[inst.results[result]];
            }
            if inst.op == Op::While {
                self.live[inst.regions[0].yields[0]] = true;
            }
            for (part, state) in inst.states().enumerate() {
                self.live[state.param] |= inst.op != Op::While && self.live[inst.results[part]];
                self.live[state.next] |= self.live[state.param];
            }
            let mut needed = self.is_wanted(inst);
            for inner in inst.regions.iter().rev() {
                needed |= self.mark(inner);
            }
            for state in inst.states() {
                self.stale |= self.live[state.param] && !self.live[state.next];
                self.live[state.first] |= self.live[state.param];
            }
            if needed {
                let first_state = if inst.op == Op::While { 0 } else { 3 };
                let states = first_state..first_state + inst.states().count();
                for (at, &arg) in inst.args.iter().enumerate() {
                    self.live[arg] |= !states.contains(&at);
                }
            }
            any_needed |= needed;
        }
        any_needed
    }

    fn sweep(&self, region: &mut Region) {
        region.insts.retain_mut(|inst| {
            inst.regions.iter_mut().for_each(|inner| self.sweep(inner));
            let mut dead: Vec<_> = yielded(inst)
                .into_iter()
                .filter(|place| !self.live[inst.results[place.0]])
                .collect();
            dead.iter()
                .rev()
                .for_each(|&(_, inner, at)| _ = inst.regions[inner].yields.remove(at));
            dead.dedup_by_key(|place| place.0);
            dead.iter()
                .rev()
                .for_each(|&(result, ..)| _ = inst.results.remove(result));
            let params: Vec<Value> = inst.states().map(|state| state.param).collect();
            (0..params.len())
                .rev()
                .filter(|&part| !self.live[params[part]])
                .for_each(|part| inst.remove_state(part));
            if let Some(fused) = inst.op.as_access() {
                let token = usize::from(fused.access.reads());
                if inst
                    .results
                    .get(token)
                    .is_some_and(|&token| !self.live[token])
                {
                    inst.results.truncate(token);
                }
            }
            if inst.op == Op::Lanes {
                inst.regions
                    .retain(|lane| !lane.insts.is_empty() || !lane.yields.is_empty());
            }
            self.is_wanted(inst) || inst.regions.iter().any(|inner| !inner.insts.is_empty())
        });
    }
}
