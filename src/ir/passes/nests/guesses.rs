//! Lets versioning look through narrow arithmetic that may wrap, as `a[i * n + j]` in C may.
//!
//! ```text
//! x = (i * n + j) as i64       =>      x = i as i64 * n as i64 + j as i64
//! ```
//!
//! The right side is a *guess* at the left. Addition and multiplication commute with wrapping, so
//! a guess is right whenever it fits the narrow type, whatever its parts have done on the way.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::value::Operation::{Add, Convert, Mul, Neg, Shl, Sub};
use crate::base::value::ScalarType::I64;
use crate::base::value::{Check, ScalarOp};
use crate::ir::analysis::{Definitions, Interval};
use crate::ir::copy::Renaming;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Builder, Function, Inst, InstId, Op, Region, Type, Value};

#[derive(Clone, Copy)]
struct Guess {
    value: Value,
    /// The values of the narrow type.
    limits: Interval,
}

/// The guesses, by the results of the conversions that they stand for.
pub struct Guesses(FxHashMap<Value, Guess>);

/// What must be shown for the guesses in one nest to be right.
#[derive(Default)]
pub struct Obligations {
    /// Pairs of values from before the nest that must be equal.
    pub equal: Vec<[Value; 2]>,
    /// The nest has a mock check on each other guess, whose value must lie within these limits.
    pub limits: FxHashMap<InstId, Interval>,
}

impl Obligations {
    pub fn is_empty(&self) -> bool {
        self.equal.is_empty() && self.limits.is_empty()
    }
}

impl Guesses {
    /// Adds the code of the guesses beside the narrow arithmetic. Nothing uses it yet.
    pub fn add(function: &mut Function) -> Guesses {
        let definitions = Definitions::of(&function.body);
        let is_needed = narrow_arithmetic_behind_conversions(&function.body, &definitions);
        let mut wide: FxHashMap<Value, Value> = FxHashMap::default();
        let mut guesses = FxHashMap::default();
        rewrite(function, |builder, inst| {
            if matches!(inst.op, Op::Argument(_)) && is_needed[inst.result()] {
                wide.insert(inst.result(), builder.simple(inst.op, &[], Type::I64));
            }
            let Op::Scalar(op) = inst.op else {
                return Rewrite::Keep(inst);
            };
            if is_needed[inst.result()] {
                let mut operands = Vec::new();
                for &arg in &inst.args {
                    let known = wide.get(&arg).copied();
                    operands.push(known.unwrap_or_else(|| widened(builder, arg, &definitions)));
                }
                wide.insert(inst.result(), builder.compute(op.operation, &operands));
            } else if op.operation == Convert(I64)
                && let Some(&value) = wide.get(&inst.args[0])
            {
                let limits = Interval::of_type(op.ty);
                guesses.insert(inst.result(), Guess { value, limits });
            }
            Rewrite::Keep(inst)
        });
        Guesses(guesses)
    }

    /// Makes a nest use the guesses that follow from its counters and from values before it.
    pub fn apply(&self, nest: &mut Inst) -> Obligations {
        let mut obligations = Obligations::default();
        if self.0.is_empty() {
            return obligations;
        }
        let irregular = irregular_values(nest);
        let inside = nest.defined_values();
        let mut renaming = Renaming::default();
        let mut checked: FxHashMap<Value, Guess> = FxHashMap::default();
        nest.each_use(&mut |value| {
            let Some(&guess) = self.0.get(&value).filter(|_| !irregular.contains(&value)) else {
                return;
            };
            if inside.contains(&value) {
                checked.insert(value, guess);
            } else if renaming.get(value) == value {
                obligations.equal.push([value, guess.value]);
            }
            renaming.insert(value, guess.value);
        });
        renaming.apply(&mut nest.args);
        renaming.apply_in(nest.body_mut());
        nest.body_mut().visit_mut(&mut |inst| {
            if let Some(guess) = inst.results.first().and_then(|it| checked.get(it)) {
                inst.replace_op(Op::Check(Check::COUNTER), &[guess.value; 2]);
                obligations.limits.insert(inst.id, guess.limits);
            }
        });
        obligations
    }
}

fn narrow_arithmetic_behind_conversions(
    body: &Region,
    definitions: &Definitions,
) -> SecondaryMap<Value, bool> {
    let mut worklist = Vec::new();
    body.visit(&mut |inst| {
        if matches!(inst.op, Op::Scalar(op) if op.operation == Convert(I64)) {
            worklist.push(inst.args[0]);
        }
    });
    let mut is_needed: SecondaryMap<Value, bool> = SecondaryMap::new();
    while let Some(value) = worklist.pop() {
        let args = definitions.args(value);
        if let Some(Op::Scalar(op)) = definitions.op(value)
            && commutes_with_wrapping(op, args, definitions)
            && !std::mem::replace(&mut is_needed[value], true)
        {
            worklist.extend(args);
            for &arg in args {
                is_needed[arg] |= matches!(definitions.op(arg), Some(Op::Argument(_)));
            }
        }
    }
    is_needed
}

fn commutes_with_wrapping(op: ScalarOp, args: &[Value], definitions: &Definitions) -> bool {
    let bits = u64::from(op.ty.bits());
    let is_linear = match op.operation {
        Add | Sub | Mul | Neg => true,
        Shl => definitions.constant(args[1]).is_some_and(|it| it < bits),
        _ => false,
    };
    is_linear && op.ty.is_integer() && bits < 64
}

/// Adds an `i64` that wraps to the narrow `value`.
fn widened(builder: &mut Builder, value: Value, definitions: &Definitions) -> Value {
    let unused_bits = 64 - builder.scalar_type(value).bits();
    match definitions.op(value) {
        // Folding has made `u - 1` into `u + 4294967295`.
        Some(Op::Const(word)) => builder.index((word as i64) << unused_bits >> unused_bits),
        Some(Op::Scalar(op)) if matches!(op.operation, Convert(_)) && op.ty == I64 => {
            definitions.args(value)[0]
        }
        _ => builder.convert(value, I64),
    }
}

/// Returns the values of a nest that are not just sums and products of its counters and symbols.
fn irregular_values(nest: &Inst) -> FxHashSet<Value> {
    let mut irregular = FxHashSet::default();
    nest.visit(&mut |inst| {
        irregular.extend(inst.states().map(|state| state.param));
        let is_regular = match inst.op {
            Op::Scalar(op) => matches!(op.operation, Add | Sub | Mul | Neg | Shl | Convert(_)),
            op => op.is_leaf(),
        };
        if !is_regular || inst.args.iter().any(|arg| irregular.contains(arg)) {
            irregular.extend(&inst.results);
        }
    });
    irregular
}
