//! Reads the bounds of a function's loops as linear sums, and its indices as polynomials.
//!
//! A bound's sum equals the bound outright. An index's polynomial equals it modulo 2^64, and we
//! treat it as exact. That is safe because an index with no check is proved to be in bounds, and
//! such a proof rules out wrapping in all but one way: it may compare a value that has wrapped, as
//! in `if 0 <= x && x < n { a[x] }`. A value that is compared and may wrap therefore stays a
//! symbol.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::polynomial::Polynomial;
use super::system::System;
use crate::base::value::Operation::*;
use crate::base::value::{ScalarType, Signature};
use crate::ir::analysis::accesses::Accesses;
use crate::ir::analysis::definitions::Definitions;
use crate::ir::analysis::interval::Interval;
use crate::ir::analysis::linear::Linear;
use crate::ir::analysis::ranges::{Intervals, Ranges};
use crate::ir::function::{Function, Inst, Region, Type};
use crate::ir::ids::{InstId, LoopId, Value};
use crate::ir::op::Op;
use crate::ir::operands::{Binary, ForLoop};

/// A *moderate* number is at most this far from zero. Every dimension is one, and short sums of
/// small multiples of them cannot overflow.
pub const MODERATE: i128 = 1 << 41;
/// The largest factor in a sum that is to stay clear of overflow in that way.
pub(super) const SMALL_FACTOR: i128 = 1 << 12;

/// How many operations of one index are looked through.
const MOST_OPERATIONS: u32 = 64;
/// How many inequalities are kept of those that hold at a loop.
const MOST_FACTS: usize = 64;

/// A `For`'s range.
pub(super) struct RangeForm {
    pub start: Linear,
    pub end: Linear,
    pub step: Option<i128>,
}

/// The operands of a check, or of a comparison of integers.
pub struct Operands {
    pub left: Linear,
    pub right: Linear,
}

pub struct Forms {
    pub definitions: Definitions,
    pub intervals: Intervals,
    pub accesses: Accesses,
    pub(super) ranges: FxHashMap<LoopId, RangeForm>,
    /// The inequalities that hold where each loop starts.
    facts: FxHashMap<LoopId, Vec<Linear>>,
    /// The index of each access, and the value of each check.
    pub(super) indices: FxHashMap<InstId, Polynomial>,
    comparisons: FxHashMap<Value, Operands>,
    /// The sum that each row length such as `m + 1` equals.
    row_lengths: FxHashMap<Value, Linear>,
    /// The number of loops around each value's definition.
    depths: SecondaryMap<Value, usize>,
}

impl Forms {
    pub fn new(function: &Function, signature: &Signature) -> Forms {
        let mut reader = Reader {
            types: &function.types,
            ranges: Ranges::new(&function.types, signature),
            is_compared: compared_values(&function.body),
            forms: Forms {
                definitions: Definitions::of(&function.body),
                intervals: Ranges::intervals(function, signature),
                accesses: Accesses::new(function, signature),
                ranges: FxHashMap::default(),
                facts: FxHashMap::default(),
                indices: FxHashMap::default(),
                comparisons: FxHashMap::default(),
                row_lengths: FxHashMap::default(),
                depths: SecondaryMap::new(),
            },
        };
        reader.region(&function.body, 0);
        reader.forms
    }

    /// Returns whether a value that a loop uses is defined before that loop.
    pub fn is_outside(&self, value: Value, id: LoopId) -> bool {
        self.depths[value] <= self.accesses.loops.depth(id)
    }

    /// Returns the operands of the comparison of integers that gives `condition`.
    pub fn comparison(&self, condition: Value) -> Option<&Operands> {
        self.comparisons.get(&condition)
    }

    /// Returns what is known of `symbols`, and of the values related to them, where a loop starts.
    pub(super) fn facts_about(&self, mut symbols: Vec<Value>, id: LoopId) -> System {
        let mut unused: Vec<&Linear> = self.facts[&id].iter().collect();
        let mut facts: Vec<Linear> = Vec::new();
        let mut seen: Vec<Value> = Vec::new();
        while let Some(symbol) = symbols.pop() {
            if seen.contains(&symbol) || facts.len() >= MOST_FACTS {
                continue;
            }
            seen.push(symbol);
            let mut found = self.facts_of_definition(symbol);
            let related = unused.extract_if(.., |fact| fact.factor(symbol) != 0);
            found.extend(related.cloned());
            symbols.extend(found.iter().flat_map(Linear::values));
            facts.extend(found);
        }
        System::of(facts)
    }

    /// Returns the bounds of a value's interval where they are near, and what a row length or a
    /// quotient equals.
    fn facts_of_definition(&self, value: Value) -> Vec<Linear> {
        let mut facts = Vec::new();
        let interval = self.intervals[value];
        if interval.min.abs() < SMALL_FACTOR {
            facts.push(Linear::of(value).offset(-interval.min));
        }
        if interval.max.abs() < SMALL_FACTOR {
            facts.push(Linear::of(value).times(-1).offset(interval.max));
        }
        if let Some(sum) = self.row_lengths.get(&value) {
            let excess = Linear::of(value).minus(sum);
            facts.push(excess.times(-1));
            facts.push(excess);
        }
        if let Some((dividend, divisor)) = self.definitions.operands_of(value, Div)
            && let Some(divisor @ 1..) = self.intervals[divisor].as_constant()
            && self.intervals[dividend].min >= 0
        {
            let remainder = Linear::of(dividend).plus_scaled(-divisor, &Linear::of(value));
            facts.push(remainder.times(-1).offset(divisor - 1));
            facts.push(remainder);
        }
        facts
    }
}

/// Finds the values from which range analysis may learn an inequality.
fn compared_values(body: &Region) -> SecondaryMap<Value, bool> {
    let mut is_compared = SecondaryMap::new();
    body.visit(&mut |inst| {
        for &operand in &inst.args {
            is_compared[operand] |= compares(inst);
        }
    });
    is_compared
}

pub fn compares(inst: &Inst) -> bool {
    match inst.op {
        Op::Scalar(op) => matches!(op.operation, Eq | Ne | Lt | Le | Gt | Ge | Min | Max),
        op => matches!(op, Op::For(_) | Op::Assume(_)),
    }
}

fn has_small_numbers(sum: &Linear) -> bool {
    sum.constant.abs() <= MODERATE && sum.terms.iter().all(|it| it.factor.abs() <= SMALL_FACTOR)
}

struct Reader<'a> {
    types: &'a PrimaryMap<Value, Type>,
    ranges: Ranges<'a>,
    is_compared: SecondaryMap<Value, bool>,
    forms: Forms,
}

/// The walk.
impl Reader<'_> {
    fn region(&mut self, region: &Region, depth: usize) {
        for &param in &region.params {
            self.forms.depths[param] = depth;
        }
        for inst in &region.insts {
            self.describe(inst, depth);
            for inner in &inst.regions {
                let checkpoint = self.ranges.enter(inst, inner);
                self.region(inner, depth + usize::from(inst.op.is_loop()));
                self.ranges.leave(checkpoint);
            }
            self.ranges.pass(inst);
            for &result in &inst.results {
                self.forms.depths[result] = depth;
            }
        }
    }

    fn describe(&mut self, inst: &Inst, depth: usize) {
        if let Some(for_loop) = inst.as_for() {
            self.describe_loop(for_loop);
        }
        if depth == 0 {
            return;
        }
        let index = inst.as_access().map(|access| access.index());
        if let Some(index) = index.or(inst.as_check().map(|check| check.value)) {
            let polynomial = self.polynomial(index, &mut { MOST_OPERATIONS });
            for symbol in polynomial.values() {
                let sum = self.ranges.exact(symbol);
                if sum != Linear::of(symbol) && has_small_numbers(&sum) {
                    self.forms.row_lengths.insert(symbol, sum);
                }
            }
            self.forms.indices.insert(inst.id, polynomial);
        }
        if let Some(Binary { op, left, right }) = inst.as_binary()
            && op.ty.is_integer()
            && matches!(op.operation, Lt | Le | Gt | Ge)
        {
            let left = self.exact(left);
            let right = self.exact(right);
            let operands = Operands { left, right };
            self.forms.comparisons.insert(inst.result(), operands);
        }
    }

    fn describe_loop(&mut self, for_loop: ForLoop) {
        let range = RangeForm {
            start: self.exact(for_loop.start()),
            end: self.exact(for_loop.end()),
            step: self.ranges.interval(for_loop.step()).as_constant(),
        };
        self.forms.ranges.insert(for_loop.id(), range);
        let facts = self.ranges.inequalities(MOST_FACTS);
        self.forms.facts.insert(for_loop.id(), facts);
    }
}

/// The forms of values, at the point that the walk has reached.
impl Reader<'_> {
    fn scalar_type(&self, value: Value) -> ScalarType {
        self.types[value].representation()
    }

    /// Returns a sum that equals the value. `n - 1` may wrap in general, but not under a branch
    /// that has tested `n`.
    fn exact(&self, value: Value) -> Linear {
        let sum = self.ranges.modular(value);
        let is_moderate = |value: Value| {
            let is_within = |sign: i128| {
                let margin = Linear::of(value).times(sign).offset(MODERATE);
                self.ranges.is_not_negative(&margin)
            };
            is_within(1) && is_within(-1)
        };
        let cannot_wrap = self.scalar_type(value) == ScalarType::I64
            && has_small_numbers(sum)
            && sum.all_values(is_moderate);
        if cannot_wrap {
            sum.clone()
        } else {
            self.ranges.exact(value)
        }
    }

    fn polynomial(&self, value: Value, operations_left: &mut u32) -> Polynomial {
        let ty = self.scalar_type(value);
        if let Some(word) = self.ranges.definitions.constant(value) {
            return Polynomial::number(i128::from(word as i64));
        }
        let may_wrap = self.ranges.interval(value) == Interval::of_type(ty);
        if ty.bits() < 64 || (may_wrap && self.is_compared[value]) || *operations_left == 0 {
            return Polynomial::from(&self.exact(value));
        }
        *operations_left -= 1;
        self.arithmetic(value, operations_left)
            .unwrap_or_else(|| Polynomial::of(value))
    }

    /// Looks through the operation that defines a 64-bit value.
    fn arithmetic(&self, value: Value, operations_left: &mut u32) -> Option<Polynomial> {
        let definitions = &self.ranges.definitions;
        let mut expand = |operand: Value| self.polynomial(operand, operations_left);
        if let Some((op, operand)) = definitions.unary(value) {
            return match op.operation {
                Neg => Some(expand(operand).times(-1)),
                Convert(_) if op.ty.is_integer() => Some(expand(operand)),
                _ => None,
            };
        }
        let Binary { op, left, right } = definitions.binary(value)?;
        match (op.operation, definitions.constant(right)) {
            (Add, _) => Some(expand(left).plus(&expand(right))),
            (Sub, _) => Some(expand(left).minus(&expand(right))),
            (Shl, Some(count)) => Some(expand(left).times(1 << (count % 64))),
            (Mul, _) => {
                // The operand that changes less often is the length of a row. It stays in one
                // piece, so that the row can be found again.
                let mut operands = [left, right];
                operands.sort_by_key(|&it| (self.ranges.loop_depth(it), !definitions.is_leaf(it)));
                let [row_length, row] = operands;
                let row = expand(row);
                Some(row.product(&self.product(row_length, operations_left)))
            }
            _ => None,
        }
    }

    /// Looks through multiplications only.
    fn product(&self, value: Value, operations_left: &mut u32) -> Polynomial {
        let definitions = &self.ranges.definitions;
        if let Some(word) = definitions.constant(value) {
            return Polynomial::number(i128::from(word as i64));
        }
        // A conversion that loses nothing is looked through, as it is in the loops' bounds.
        let sum = self.ranges.exact(value);
        let same = sum.values().find(|&it| sum == Linear::of(it));
        let value = same.unwrap_or(value);
        let is_wide = self.scalar_type(value).bits() == 64;
        match definitions.operands_of(value, Mul) {
            Some((left, right)) if is_wide && *operations_left > 0 => {
                *operations_left -= 1;
                let left = self.product(left, operations_left);
                left.product(&self.product(right, operations_left))
            }
            _ => Polynomial::of(value),
        }
    }
}
