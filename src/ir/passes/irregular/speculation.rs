//! Copies code so that it may run in vain: the copy has no branch, no effect, and cannot raise.
//!
//! ```text
//! ok = if i < n {                 within = i < length
//!     j = check(i < length)       x = quiet load a, i
//!     load(a, j) != 0        =>   ok = select(i < n, x != 0, false)
//! } else { false }                fault = i < n && !within
//! ```
//!
//! Each operation that could raise gives a *fault* instead: a `bool` that holds if the original
//! would have raised. Where no fault holds, the copy computes what the original does. A load whose
//! check fails reads nothing, and no load reads outside its allocation.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::Operation::{And, Div, Eq, Ge, Gt, Min, Ne, Not, Or, Rem};
use crate::base::value::ScalarType::{I64, U64};
use crate::base::value::{Check, Test};
use crate::ir::analysis::{Definitions, Slice};
use crate::ir::copy::Renaming;
use crate::ir::passes::lengths::Lengths;
use crate::ir::{
    Access, AccessInst, AccessKind, Binary, Branch, Builder, CheckOperands, Inst, Op, Value,
};

/// An index that is outside every array.
pub const NO_INDEX: i64 = -1;

/// A load of the copy.
pub struct QuietLoad {
    pub base: Value,
    pub value: Value,
}

/// Copies parts of one loop.
pub struct Speculator<'a> {
    definitions: &'a Definitions,
    lengths: &'a Lengths,
    /// The values that the loop defines.
    varying: FxHashSet<Value>,
    /// From the original values to those of the copy.
    pub renaming: Renaming,
    faults: Vec<Value>,
    /// For an original value that is computed from checks, the copy's value that says that one of
    /// them has failed.
    failures: FxHashMap<Value, Value>,
    pub loads: Vec<QuietLoad>,
}

impl<'a> Speculator<'a> {
    pub fn new(of_loop: &Inst, definitions: &'a Definitions, lengths: &'a Lengths) -> Self {
        Speculator {
            definitions,
            lengths,
            varying: of_loop.defined_values(),
            renaming: Renaming::default(),
            faults: Vec::new(),
            failures: FxHashMap::default(),
            loads: Vec::new(),
        }
    }

    /// Returns whether it can copy an instruction, apart from what that holds.
    pub fn can_copy(&self, inst: &Inst) -> bool {
        if let Some(load) = inst.as_plain_load() {
            return !self.varying.contains(&load.base()) && self.lengths.knows(load.base());
        }
        let can_be_held_back = matches!(inst.op, Op::If | Op::Check(_)) || is_division(inst);
        can_be_held_back || self.definitions.is_pure(inst)
    }

    /// Adds a copy of the part of `code` that is in `slice`. The original would run only if the
    /// copy's value `path` holds.
    pub fn copy<'c>(
        &mut self,
        builder: &mut Builder,
        code: impl Iterator<Item = &'c Inst>,
        slice: &Slice,
        path: Option<Value>,
    ) {
        for inst in code.filter(|inst| slice.contains(inst)) {
            builder.origin = inst.origin;
            if let Some(branch) = inst.as_branch() {
                self.branch(builder, branch, slice, path);
            } else if let Some(check) = inst.as_check() {
                let fails = self.add_failure(builder, check, path);
                self.failures.insert(inst.result(), fails);
                self.renaming
                    .insert(inst.result(), self.renaming.get(check.value));
            } else if let Some(load) = inst.as_access() {
                self.load(builder, load, path);
            } else if self.definitions.is_pure(inst) {
                builder.add_copy(inst, &mut self.renaming);
                self.pass_failures_on(builder, inst);
            } else {
                let division = inst.as_binary().expect("`can_copy` allows nothing else");
                self.division(builder, division, inst.result(), path);
            }
        }
    }

    /// Adds the value that says whether the code so far would have raised, if it can.
    pub fn any_fault(&self, builder: &mut Builder) -> Option<Value> {
        any_of(builder, &self.faults)
    }

    fn hold_back(&mut self, builder: &mut Builder, raises: Value, path: Option<Value>) {
        self.faults.push(on_path(builder, raises, path));
    }

    fn branch(
        &mut self,
        builder: &mut Builder,
        branch: Branch,
        slice: &Slice,
        path: Option<Value>,
    ) {
        let condition = self.renaming.get(branch.condition());
        let opposite = builder.compute(Not, &[condition]);
        let arms = [branch.then_arm(), branch.else_arm()];
        for (arm, is_taken) in arms.into_iter().zip([condition, opposite]) {
            let arm_path = on_path(builder, is_taken, path);
            self.copy(builder, arm.insts.iter(), slice, Some(arm_path));
        }
        for (position, &result) in branch.results().iter().enumerate() {
            if slice.needs(result) {
                let [if_true, if_false] = arms.map(|arm| self.renaming.get(arm.yields[position]));
                let chosen = builder.select(condition, if_true, if_false);
                self.renaming.insert(result, chosen);
            }
        }
    }

    /// Adds the value that says that a check fails, and holds that fault back.
    fn add_failure(
        &mut self,
        builder: &mut Builder,
        check: CheckOperands,
        path: Option<Value>,
    ) -> Value {
        let value = self.renaming.get(check.value);
        let limit = self.renaming.get(check.limit);
        let failing = match check.check.test {
            Test::Below => Ge,
            Test::AtMost => Gt,
            Test::Equal => Ne,
            Test::Differs => Eq,
        };
        let words = [value, limit].map(|operand| builder.convert(operand, U64));
        let fails = builder.compute(failing, &words);
        self.hold_back(builder, fails, path);
        fails
    }

    fn pass_failures_on(&mut self, builder: &mut Builder, inst: &Inst) {
        // A selection passes on only one of its operands, so a failure of the other does not count.
        if inst.op == Op::Select {
            return;
        }
        let of_operands = inst.args.iter().filter_map(|arg| self.failures.get(arg));
        let failures: Vec<Value> = of_operands.copied().collect();
        if let Some(failure) = any_of(builder, &failures) {
            self.failures.insert(inst.result(), failure);
        }
    }

    fn load(&mut self, builder: &mut Builder, load: AccessInst, path: Option<Value>) {
        let check = self.check_of(load.index());
        let mut index = self
            .renaming
            .get(check.map_or(load.index(), |check| check.value));
        let mut failure = self.failures.get(&load.index()).copied();
        // A check from before the copied code has run already. But the host may have let a bad
        // index pass there, and the original load must then take the value that was supplied.
        if let Some(check) = check.filter(|_| failure.is_none()) {
            failure = Some(self.add_failure(builder, check, path));
        }

        let mut length = self.lengths.add(builder, load.base());
        if let Some(check) = check.filter(|check| !self.varying.contains(&check.limit)) {
            // The load can make this check itself.
            let words = [length, check.limit].map(|bound| builder.convert(bound, U64));
            let least = builder.compute(Min, &words);
            length = builder.convert(least, I64);
        } else if let Some(failure) = failure {
            let nowhere = builder.index(NO_INDEX);
            index = builder.select(failure, nowhere, index);
        }
        let loaded = builder.value_like(load.loaded());
        let access = Access::plain(AccessKind::Load, load.access().element);
        let mut quiet = builder.new_inst(Op::Access(access), &[load.base(), index], &[loaded]);
        quiet.make_quiet(length);
        builder.push(quiet);
        self.renaming.insert(load.loaded(), loaded);
        self.loads.push(QuietLoad {
            base: load.base(),
            value: loaded,
        });
    }

    /// Returns the check whose result `index` is, if there is one.
    fn check_of(&self, index: Value) -> Option<CheckOperands> {
        match (self.definitions.op(index), self.definitions.args(index)) {
            (Some(Op::Check(check @ Check::INDEX)), &[value, limit]) => Some(CheckOperands {
                check,
                value,
                limit,
            }),
            _ => None,
        }
    }

    /// Copies a division, with the divisor 1 in the place of one that would raise.
    fn division(
        &mut self,
        builder: &mut Builder,
        division: Binary,
        result: Value,
        path: Option<Value>,
    ) {
        let ty = division.op.ty;
        let dividend = self.renaming.get(division.left);
        let divisor = self.renaming.get(division.right);
        let mut raises = builder.compute_with(Eq, divisor, 0);
        let (least, _) = ty.limits();
        if least < 0 && division.op.operation == Div {
            let is_least = builder.compute_with(Eq, dividend, least as u64);
            let negates = builder.compute_with(Eq, divisor, u64::MAX);
            let overflows = builder.compute(And, &[is_least, negates]);
            raises = builder.compute(Or, &[raises, overflows]);
        }
        self.hold_back(builder, raises, path);
        let one = builder.constant(ty, 1);
        let safe_divisor = builder.select(raises, one, divisor);
        let quotient = builder.compute(division.op.operation, &[dividend, safe_divisor]);
        self.renaming.insert(result, quotient);
    }
}

fn is_division(inst: &Inst) -> bool {
    matches!(inst.op, Op::Scalar(op) if matches!(op.operation, Div | Rem))
}

fn on_path(builder: &mut Builder, condition: Value, path: Option<Value>) -> Value {
    match path {
        Some(path) => builder.compute(And, &[path, condition]),
        None => condition,
    }
}

fn any_of(builder: &mut Builder, conditions: &[Value]) -> Option<Value> {
    let either = |a: Value, b: Value| builder.compute(Or, &[a, b]);
    conditions.iter().copied().reduce(either)
}
