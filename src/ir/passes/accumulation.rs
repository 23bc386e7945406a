//! Recognises accumulations: loop state of the form `state = state OP operand`.
//!
//! The fabric's `reduce` operator does a whole accumulation in one PE. If the operation is also
//! associative, the accumulation can be split into partial results and combined later.

use cranelift_entity::SecondaryMap;

use super::options::PassOptions;
use crate::base::value::Operation::*;
use crate::base::value::ScalarOp;
use crate::ir::analysis::Definitions;
use crate::ir::{Binary, Builder, ForLoop, State, Value};

/// Whether float additions and multiplications may be reordered, which changes their rounding.
#[derive(Clone, Copy, PartialEq)]
pub enum FloatOrder {
    Fixed,
    /// Only the steps of OpenMP's reductions may be.
    WhereMarked,
    Free,
}

impl FloatOrder {
    pub fn of(options: PassOptions) -> FloatOrder {
        if options.fast_math {
            FloatOrder::Free
        } else {
            FloatOrder::WhereMarked
        }
    }

    /// Returns the order for one operation, which may have `Origin::may_reorder`.
    pub fn of_step(self, is_marked: bool) -> FloatOrder {
        match self {
            FloatOrder::WhereMarked if is_marked => FloatOrder::Free,
            FloatOrder::WhereMarked => FloatOrder::Fixed,
            order => order,
        }
    }
}

/// Returns the word `e` for which `x OP e` is `x`.
pub fn identity(op: ScalarOp) -> Option<u64> {
    if op.ty.is_float() {
        return match op.operation {
            // Adding 0.0 would turn -0.0 into 0.0.
            Add => Some(op.ty.float_word(-0.0)),
            Sub => Some(0),
            Mul => Some(op.ty.float_word(1.0)),
            _ => None,
        };
    }
    let (least, greatest) = op.ty.limits();
    match op.operation {
        Add | Sub | Or | Xor => Some(0),
        Mul => Some(1),
        And => Some(op.ty.wrap(u64::MAX)),
        Min => Some(greatest as u64),
        Max => Some(least as u64),
        _ => None,
    }
}

/// Returns the operation of the chain that `op` can be a link of, if the chain's operands may be
/// combined in any order. A subtraction is a link in a chain of additions.
pub fn associative_form(op: ScalarOp, floats: FloatOrder) -> Option<ScalarOp> {
    match op.operation {
        Add | Sub | Mul if op.ty.is_float() && floats != FloatOrder::Free => None,
        Sub => Some(Add.on(op.ty)),
        Add | Mul | Min | Max | And | Or | Xor => Some(op),
        _ => None,
    }
}

/// The step `state OP operand` of an accumulation.
#[derive(Clone, Copy)]
pub struct Accumulation {
    pub op: ScalarOp,
    pub operand: Value,
}

impl Accumulation {
    /// Matches `binary` as `state OP operand`, or as `operand OP state` if the operation commutes.
    pub fn matching(binary: Binary, state: Value) -> Option<Accumulation> {
        let Binary { op, left, right } = binary;
        let commutes = matches!(op.operation, Add | Mul | Min | Max | And | Or | Xor);
        if left == right {
            None
        } else if left == state && (commutes || op.operation == Sub) {
            Some(Accumulation { op, operand: right })
        } else if right == state && commutes {
            Some(Accumulation { op, operand: left })
        } else {
            None
        }
    }

    /// Matches the definition of `updated`.
    pub fn of(updated: Value, state: Value, definitions: &Definitions) -> Option<Accumulation> {
        Accumulation::matching(definitions.binary(updated)?, state)
    }
}

/// An accumulation that can be split: each part starts from the identity, and `op` combines the
/// partial results.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub op: ScalarOp,
    pub identity: u64,
    /// Its step has `Origin::may_reorder`.
    pub is_marked: bool,
}

impl Reduction {
    /// Matches a state variable that does nothing but accumulate. If anything else read it, that
    /// would see a partial result. `exit_uses` is how often a `While` gives it as a result.
    pub fn of(
        state: State,
        exit_uses: u32,
        definitions: &Definitions,
        uses: &SecondaryMap<Value, u32>,
        floats: FloatOrder,
    ) -> Option<Reduction> {
        let accumulation = Accumulation::of(state.next, state.param, definitions)?;
        let only_accumulates = uses[state.param] == 1 + exit_uses && uses[state.next] == 1;
        if !only_accumulates {
            return None;
        }
        let is_marked = definitions.may_reorder(state.next);
        let floats = floats.of_step(is_marked);
        let op = associative_form(accumulation.op, floats)?;
        let is_free_float = op.ty.is_float() && is_marked && floats == FloatOrder::Free;
        let identity = match op.operation {
            Min if is_free_float => op.ty.float_word(f64::INFINITY),
            Max if is_free_float => op.ty.float_word(f64::NEG_INFINITY),
            _ => identity(op)?,
        };
        Some(Reduction {
            op,
            identity,
            is_marked,
        })
    }

    /// Adds the constant from which a partial result starts.
    pub fn start(self, builder: &mut Builder) -> Value {
        builder.constant(self.op.ty, self.identity)
    }
}

/// Returns whether each state variable of a loop is a `Reduction`.
pub fn only_reduces(
    for_loop: ForLoop,
    definitions: &Definitions,
    uses: &SecondaryMap<Value, u32>,
    floats: FloatOrder,
) -> bool {
    let is_reduction = |state| Reduction::of(state, 0, definitions, uses, floats).is_some();
    for_loop.states().all(is_reduction)
}

/// A step of an accumulation that may be left out, by taking `identity` in the place of `operand`.
#[derive(Clone, Copy)]
pub struct ConditionalStep {
    pub op: ScalarOp,
    pub operand: Value,
    pub identity: u64,
}

impl ConditionalStep {
    /// Matches `updated` as a step from `state`.
    ///
    /// Even adding -0.0 makes a NaN canonical. So a float state must start from a constant that is
    /// no NaN, and the caller must see that it only ever accumulates. Any NaN in it is then
    /// canonical already.
    pub fn of(updated: Value, state: State, definitions: &Definitions) -> Option<ConditionalStep> {
        let Accumulation { op, operand } = Accumulation::of(updated, state.param, definitions)?;
        if op.ty.is_float() && op.ty.float(definitions.constant(state.first)?).is_nan() {
            return None;
        }
        Some(ConditionalStep {
            op,
            operand,
            identity: identity(op)?,
        })
    }
}
