//! The operands and regions of branches and loops.

use rustc_hash::FxHashSet;

use crate::base::value::Counting;
use crate::ir::function::{Inst, Region};
use crate::ir::ids::{LoopId, Value};
use crate::ir::op::{LoopInfo, Op, Pace};

/// A `For`'s arguments begin with the start, the end and the step.
const RANGE_ARGS: usize = 3;

/// One loop-carried variable. A loop's *state* is the list of these.
#[derive(Clone, Copy)]
pub struct State {
    /// Its value before the loop.
    pub first: Value,
    /// Its name within an iteration.
    pub param: Value,
    /// The value that an iteration hands to the next.
    pub next: Value,
}

/// What a `For` counts through. With a negative step it counts down from `start` to `end`.
#[derive(Clone, Copy)]
pub struct LoopRange {
    pub start: Value,
    pub end: Value,
    pub step: Value,
}

impl LoopRange {
    pub fn values(self) -> [Value; RANGE_ARGS] {
        [self.start, self.end, self.step]
    }
}

#[derive(Clone, Copy)]
pub struct Branch<'a> {
    inst: &'a Inst,
}

impl<'a> Branch<'a> {
    pub fn condition(self) -> Value {
        self.inst.args[0]
    }

    pub fn then_arm(self) -> &'a Region {
        &self.inst.regions[0]
    }

    pub fn else_arm(self) -> &'a Region {
        &self.inst.regions[1]
    }

    pub fn results(self) -> &'a [Value] {
        &self.inst.results
    }
}

#[derive(Clone, Copy)]
pub struct ForLoop<'a> {
    inst: &'a Inst,
    info: LoopInfo,
}

impl<'a> ForLoop<'a> {
    pub fn id(self) -> LoopId {
        LoopId::of(self.inst.id)
    }

    pub fn info(self) -> LoopInfo {
        self.info
    }

    pub fn counting(self) -> Counting {
        self.info.counting
    }

    pub fn start(self) -> Value {
        self.inst.args[0]
    }

    pub fn end(self) -> Value {
        self.inst.args[1]
    }

    pub fn step(self) -> Value {
        self.inst.args[2]
    }

    pub fn range(self) -> LoopRange {
        LoopRange {
            start: self.start(),
            end: self.end(),
            step: self.step(),
        }
    }

    pub fn body(self) -> &'a Region {
        &self.inst.regions[0]
    }

    pub fn counter(self) -> Value {
        self.body().params[0]
    }

    pub fn states(self) -> impl Iterator<Item = State> {
        self.inst.states()
    }

    pub fn state_params(self) -> &'a [Value] {
        &self.body().params[1..]
    }

    pub fn first_state(self) -> &'a [Value] {
        &self.inst.args[RANGE_ARGS..][..self.state_params().len()]
    }

    pub fn next_state(self) -> &'a [Value] {
        &self.body().yields[..self.state_params().len()]
    }

    /// Returns the results that hold the state after the last iteration.
    pub fn final_state(self) -> &'a [Value] {
        &self.inst.results[..self.state_params().len()]
    }

    /// Returns the tokens that must arrive before the loop starts.
    pub fn waits(self) -> &'a [Value] {
        &self.inst.args[RANGE_ARGS + self.state_params().len()..]
    }

    /// Returns the tokens that each iteration yields after its state.
    pub fn iteration_tokens(self) -> &'a [Value] {
        &self.body().yields[self.state_params().len()..]
    }

    /// Returns, for each of `iteration_tokens`, the result that arrives after all its instances.
    pub fn collected_tokens(self) -> &'a [Value] {
        &self.inst.results[self.state_params().len()..]
    }
}

#[derive(Clone, Copy)]
pub struct WhileLoop<'a> {
    inst: &'a Inst,
}

impl<'a> WhileLoop<'a> {
    pub fn header(self) -> &'a Region {
        &self.inst.regions[0]
    }

    pub fn body(self) -> &'a Region {
        &self.inst.regions[1]
    }

    /// Returns the header's value that says whether the body runs.
    pub fn condition(self) -> Value {
        self.header().yields[0]
    }

    /// Returns the header's values that become the results once the condition is false.
    pub fn exits(self) -> &'a [Value] {
        &self.header().yields[1..]
    }

    pub fn results(self) -> &'a [Value] {
        &self.inst.results
    }

    pub fn states(self) -> impl Iterator<Item = State> {
        self.inst.states()
    }

    pub fn first_state(self) -> &'a [Value] {
        &self.inst.args
    }

    pub fn state_params(self) -> &'a [Value] {
        &self.header().params
    }

    pub fn next_state(self) -> &'a [Value] {
        &self.body().yields
    }

    /// Returns the state variables that the header reads, and those that are handed on unchanged to
    /// one of them. Their values must exist before the test.
    pub fn tested_states(self) -> Vec<State> {
        let mut read = FxHashSet::from_iter([self.condition()]);
        for inst in &self.header().insts {
            inst.each_use(&mut |value| read.extend([value]));
        }
        loop {
            let tested: Vec<State> = self
                .states()
                .filter(|it| read.contains(&it.param))
                .collect();
            let count = read.len();
            read.extend(tested.iter().map(|state| state.next));
            if read.len() == count {
                return tested;
            }
        }
    }
}

impl Inst {
    pub fn as_branch(&self) -> Option<Branch<'_>> {
        (self.op == Op::If).then_some(Branch { inst: self })
    }

    pub fn as_for(&self) -> Option<ForLoop<'_>> {
        match self.op {
            Op::For(info) => Some(ForLoop { inst: self, info }),
            _ => None,
        }
    }

    pub fn as_while(&self) -> Option<WhileLoop<'_>> {
        self.op.is_while().then_some(WhileLoop { inst: self })
    }

    pub fn is_interleaved(&self) -> bool {
        matches!(self.op, Op::While(Pace::Interleaved { .. }))
    }

    pub fn loop_id(&self) -> Option<LoopId> {
        self.op.is_loop().then(|| LoopId::of(self.id))
    }

    /// Returns the yields of a `Lanes`, lane after lane. They match its results.
    pub fn lane_yields(&self) -> Vec<Value> {
        let yields = self.regions.iter().flat_map(|lane| &lane.yields);
        yields.copied().collect()
    }

    /// Returns a loop's state variables. Other instructions have none.
    pub fn states(&self) -> impl Iterator<Item = State> {
        let [firsts, params, nexts]: [&[Value]; 3] = if let Some(view) = self.as_for() {
            [view.first_state(), view.state_params(), view.next_state()]
        } else if let Some(view) = self.as_while() {
            [view.first_state(), view.state_params(), view.next_state()]
        } else {
            [&[]; 3]
        };
        (0..params.len()).map(move |position| State {
            first: firsts[position],
            param: params[position],
            next: nexts[position],
        })
    }
}

/// Edits of branches and loops. Each must be given an instruction of the kind that it names.
impl Inst {
    /// Returns the arms of an `If`, the `then` arm first.
    pub fn arms_mut(&mut self) -> [&mut Region; 2] {
        self.two_regions_mut()
    }

    /// Returns the header and the body of a `While`.
    pub fn header_and_body_mut(&mut self) -> [&mut Region; 2] {
        self.two_regions_mut()
    }

    fn two_regions_mut(&mut self) -> [&mut Region; 2] {
        let [first, second] = &mut self.regions[..] else {
            unreachable!("a branch and a while loop have two regions");
        };
        [first, second]
    }

    /// Returns the body of either kind of loop.
    pub fn body_mut(&mut self) -> &mut Region {
        self.regions.last_mut().expect("a loop has a body")
    }

    /// Makes an `If` test the `opposite` of its condition, and swaps its arms to match.
    pub fn invert_branch(&mut self, opposite: Value) {
        self.args[0] = opposite;
        self.regions.swap(0, 1);
    }

    /// Removes the result at `position`, and the yields that it comes from. For a `For`, it must be
    /// a token, not state.
    pub fn remove_yielded_result(&mut self, mut position: usize) {
        self.results.remove(position);
        match self.op {
            Op::While(_) => {
                let [header, _] = self.header_and_body_mut();
                header.yields.remove(1 + position);
            }
            Op::Lanes => {
                for lane in &mut self.regions {
                    if position < lane.yields.len() {
                        lane.yields.remove(position);
                        return;
                    }
                    position -= lane.yields.len();
                }
            }
            _ => {
                for region in &mut self.regions {
                    region.yields.remove(position);
                }
            }
        }
    }

    /// Gives a `For` another range.
    pub fn set_range(&mut self, range: LoopRange) {
        self.args[..RANGE_ARGS].copy_from_slice(&range.values());
    }

    /// Makes the state variable at `position` start from another value.
    pub fn set_first_state(&mut self, position: usize, first: Value) {
        let range_args = if self.op.is_while() { 0 } else { RANGE_ARGS };
        self.args[range_args + position] = first;
    }

    /// Removes the state variable at `position` from a loop, and its result from a `For`.
    pub fn remove_state(&mut self, position: usize) {
        if self.op.is_while() {
            self.args.remove(position);
            let [header, body] = self.header_and_body_mut();
            header.params.remove(position);
            body.yields.remove(position);
        } else {
            self.args.remove(RANGE_ARGS + position);
            self.results.remove(position);
            let body = self.body_mut();
            body.params.remove(1 + position);
            body.yields.remove(position);
        }
    }

    /// Adds a state variable to a `For`, after the others and before any tokens.
    pub fn add_for_state(&mut self, state: State, result: Value) {
        let body = self.body_mut();
        let position = body.params.len() - 1;
        body.params.push(state.param);
        body.yields.insert(position, state.next);
        self.args.insert(RANGE_ARGS + position, state.first);
        self.results.insert(position, result);
    }

    /// Adds a state variable to a `While`, and a `result` that is the header's value `exit`.
    pub fn add_while_state(&mut self, state: State, exit: Value, result: Value) {
        self.args.push(state.first);
        self.results.push(result);
        let [header, body] = self.header_and_body_mut();
        header.params.push(state.param);
        header.yields.push(exit);
        body.yields.push(state.next);
    }
}
