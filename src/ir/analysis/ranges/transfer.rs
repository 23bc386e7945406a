//! The transfer functions of range analysis: what entering a region, or passing an instruction,
//! adds to the facts.

use cranelift_entity::SecondaryMap;

use super::facts::{Intervals, Ranges};
use crate::base::value::{Operation, Signature, Test};
use crate::ir::analysis::interval::Interval;
use crate::ir::analysis::linear::Linear;
use crate::ir::function::{Function, Inst, Region};
use crate::ir::ids::Value;
use crate::ir::op::Op;
use crate::ir::operands::{Binary, ForLoop, LoopRange};
use crate::ir::phase::Inequality;

/// How many levels of `!`, `&&` and `||` are looked through in a condition.
const MOST_CONDITION_LEVELS: u32 = 8;

/// The state before a region was entered, which `Ranges::leave` goes back to.
pub struct Checkpoint {
    inequalities: usize,
    loop_spans: usize,
    depth: usize,
}

/// Which way a condition has gone.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Holds,
    Fails,
}

impl Ranges<'_> {
    /// Walks a whole function, for a pass that needs only the intervals.
    pub fn intervals(function: &Function, signature: &Signature) -> Intervals {
        let mut ranges = Ranges::new(&function.types, signature);
        ranges.walk(&function.body, &mut |_, _| {});
        let any_integer = Interval::new(i64::MIN.into(), u64::MAX.into());
        let mut intervals = SecondaryMap::with_default(any_integer);
        for (value, known) in ranges.known.iter() {
            let was_defined = known.rank > 0;
            if was_defined {
                intervals[value] = known.interval;
            }
        }
        intervals
    }

    /// Goes through a region, and calls `visitor` as soon as it has passed each instruction.
    pub fn walk(&mut self, region: &Region, visitor: &mut impl FnMut(&Ranges, &Inst)) {
        for inst in &region.insts {
            for inner in &inst.regions {
                let checkpoint = self.enter(inst, inner);
                self.walk(inner, visitor);
                self.leave(checkpoint);
            }
            self.pass(inst);
            visitor(self, inst);
        }
    }

    /// Goes into a `region` of `inst`. A `While`'s body is entered after its header has been left.
    pub fn enter(&mut self, inst: &Inst, region: &Region) -> Checkpoint {
        let checkpoint = Checkpoint {
            inequalities: self.inequality_owners.len(),
            loop_spans: self.loop_spans.len(),
            depth: self.current_depth,
        };
        self.region_depth += 1;
        self.current_depth += usize::from(inst.op.is_loop());
        for &param in &region.params {
            self.introduce(param);
        }
        if let Some(branch) = inst.as_branch() {
            let is_then_arm = region.id == branch.then_arm().id;
            let outcome = if is_then_arm {
                Outcome::Holds
            } else {
                Outcome::Fails
            };
            self.assume(branch.condition(), outcome, 0);
        } else if let Some(for_loop) = inst.as_for() {
            self.bound_counter(for_loop);
        } else if let Some(while_loop) = inst.as_while()
            && region.id == while_loop.body().id
        {
            self.assume(while_loop.condition(), Outcome::Holds, 0);
        }
        checkpoint
    }

    /// Forgets the inequalities that held only inside the region.
    pub fn leave(&mut self, checkpoint: Checkpoint) {
        for owner in self.inequality_owners.drain(checkpoint.inequalities..) {
            self.known[owner].inequalities.pop();
        }
        self.loop_spans.truncate(checkpoint.loop_spans);
        self.current_depth = checkpoint.depth;
        self.region_depth -= 1;
    }

    /// Records that a loop's counter lies between its bounds, if the sign of the step is known.
    fn bound_counter(&mut self, for_loop: ForLoop) {
        let counter = for_loop.counter();
        let LoopRange { start, end, step } = for_loop.range();
        let end_gap = i128::from(!for_loop.counting().inclusive);
        let step = self.interval(step);
        if step.min >= 0 {
            let highest = self.interval(end).max - end_gap;
            self.narrow(counter, Interval::new(self.interval(start).min, highest));
            self.assume_ordered(start, 0, counter);
            self.assume_ordered(counter, end_gap, end);
            self.loop_spans.push(self.margin(start, end_gap, end));
        } else if step.max <= 0 {
            let lowest = self.interval(end).min + end_gap;
            self.narrow(counter, Interval::new(lowest, self.interval(start).max));
            self.assume_ordered(end, end_gap, counter);
            self.assume_ordered(counter, 0, start);
            self.loop_spans.push(self.margin(end, end_gap, start));
        }
    }

    /// Records the inequalities that follow from a condition's outcome.
    fn assume(&mut self, condition: Value, outcome: Outcome, level: u32) {
        use Operation::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
        use Outcome::{Fails, Holds};
        if level >= MOST_CONDITION_LEVELS {
            return;
        }
        if let Some(opposite) = self.definitions.negated(condition) {
            let opposite_outcome = if outcome == Holds { Fails } else { Holds };
            return self.assume(opposite, opposite_outcome, level + 1);
        }
        let Some(Binary { op, left, right }) = self.definitions.binary(condition) else {
            return;
        };
        match (op.operation, outcome) {
            (And, Holds) | (Or, Fails) => {
                self.assume(left, outcome, level + 1);
                self.assume(right, outcome, level + 1);
            }
            _ if !op.ty.is_integer() => {}
            (Lt, Holds) | (Ge, Fails) => self.assume_ordered(left, 1, right),
            (Le, Holds) | (Gt, Fails) => self.assume_ordered(left, 0, right),
            (Gt, Holds) | (Le, Fails) => self.assume_ordered(right, 1, left),
            (Ge, Holds) | (Lt, Fails) => self.assume_ordered(right, 0, left),
            (Eq, Holds) | (Ne, Fails) => {
                self.assume_ordered(left, 0, right);
                self.assume_ordered(right, 0, left);
            }
            (Ne, Holds) | (Eq, Fails) if self.is_at_most(left, right) => {
                self.assume_ordered(left, 1, right)
            }
            (Ne, Holds) | (Eq, Fails) if self.is_at_most(right, left) => {
                self.assume_ordered(right, 1, left)
            }
            _ => {}
        }
    }

    /// Learns of the results of `inst`. The walk must have been through its regions.
    pub fn pass(&mut self, inst: &Inst) {
        self.definitions.record(inst);
        for &result in &inst.results {
            self.introduce(result);
        }
        if let Op::Assume(inequality) = inst.op {
            self.pass_assumption(inequality, &inst.args);
        }
        if !inst.op.is_expression() && !inst.op.is_leaf() {
            return;
        }

        // An expression changes only when one of its operands does.
        let result = inst.result();
        let operand_depths = inst.args.iter().map(|&arg| self.loop_depth(arg));
        self.known[result].loop_depth = operand_depths.max().unwrap_or(0);

        let Some(ty) = self.integer_type(result) else {
            return;
        };
        if let Some(select) = inst.as_select() {
            let either = self
                .interval(select.if_true)
                .hull(self.interval(select.if_false));
            self.narrow(result, either);
        } else if let Some(checked) = inst.as_check() {
            self.pass_check(checked.check.test, result, checked.value, checked.limit);
        }
        match inst.op {
            Op::Const(word) => {
                let number = ty.integer(word);
                self.narrow(result, Interval::exactly(number));
                self.known[result].form = Linear::number(number);
            }
            Op::Argument(argument) => self.pass_argument(argument, result),
            Op::Scalar(op) if !op.ty.is_float() && self.definitions.is_pure(inst) => {
                self.pass_arithmetic(op.operation, &inst.args, result, ty);
            }
            _ => {}
        }
    }

    /// A bound on one leaf holds everywhere, and so narrows its interval.
    fn pass_assumption(&mut self, inequality: Inequality, leaves: &[Value]) {
        let constant = i128::from(inequality.constant);
        match (leaves, inequality.factors[0]) {
            (&[leaf], 1) => self.narrow(leaf, Interval::new(-constant, i128::MAX)),
            (&[leaf], -1) => self.narrow(leaf, Interval::new(i128::MIN, constant)),
            _ => {
                let mut sum = Linear::number(constant);
                for (&leaf, factor) in leaves.iter().zip(inequality.factors) {
                    sum = sum.plus_scaled(factor.into(), &self.exact(leaf));
                }
                self.assume_not_negative(sum);
            }
        }
    }

    fn pass_check(&mut self, test: Test, result: Value, value: Value, limit: Value) {
        // The interval includes 0, so that the result is never known to be positive.
        self.narrow(result, self.interval(value).hull(Interval::exactly(0)));
        if test != Test::Differs && self.is_natural(limit) {
            self.narrow(result, Interval::new(0, self.interval(limit).max));
            let gap = i128::from(test == Test::Below);
            self.assume_ordered(result, gap, limit);
        }
    }
}
