//! Picks the machine code for an operator: its rule, with the operation, the type and the immediates fixed
//! where that is common.

use super::Core;
use super::ring::Clock;
use super::unit::Unit;
use super::visit::{Dense, Probe, Sparse, Visit};
use crate::base::value::Operation::*;
use crate::base::value::ScalarType::{Bool, F32, F64, I32, I64, U32, U64};
use crate::base::value::{Check, ScalarOp};
use crate::machine::operator::MemoryKind::{Load, LoadStream, Store, StoreStream};
use crate::machine::operator::Operator;

/// Gives whether the unit fired.
pub type VisitOne = fn(&Unit, &mut Core, Clock) -> bool;
/// Gives how many of the units fired.
pub type VisitAll = fn(&[Unit], &mut Core, Clock) -> u64;

#[derive(Clone, Copy)]
pub struct Kernel {
    pub sparse: VisitOne,
    pub dense: VisitAll,
}

/// The kernel for `visit.rule(arguments)`, where the inputs in the given mask are immediates.
macro_rules! kernel {
    ($immediates:expr, |$visit:ident| $rule:expr) => {
        Kernel {
            sparse: |unit, core, clock| {
                let mut $visit = Visit::<Sparse, { $immediates }>::new(unit, core, clock);
                $rule.is_some()
            },
            dense: |units, core, clock| {
                let mut fired = 0;
                for unit in units {
                    let mut $visit = Visit::<Dense, { $immediates }>::new(unit, core, clock);
                    fired += u64::from($rule.is_some());
                }
                fired
            },
        }
    };
}

/// The kernel for the first of the masks whose inputs are all immediates, or else for the last.
macro_rules! fitting {
    ($found:expr, [$last:expr], |$visit:ident| $rule:expr) => {
        kernel!($last, |$visit| $rule)
    };
    ($found:expr, [$mask:expr, $($rest:expr),+], |$visit:ident| $rule:expr) => {
        if $found & $mask == $mask { kernel!($mask, |$visit| $rule) } else { fitting!($found, [$($rest),+], |$visit| $rule) }
    };
}

/// Bit `i` of `immediates` is set if input `i` is not a channel.
///
/// No mask covers every input that a first firing needs, since their stamps keep a unit from firing before it is
/// configured.
pub fn select(operator: Operator, immediates: u8) -> Kernel {
    match operator {
        Operator::Pick(_) => kernel!(0, |visit| visit.pick()),
        Operator::Switch(_) => kernel!(0, |visit| visit.switch()),
        Operator::Select(_) => kernel!(0, |visit| visit.select()),
        Operator::Carry(_) => kernel!(0, |visit| visit.carry()),
        Operator::Repeat(_) => kernel!(0, |visit| visit.repeat()),
        Operator::Hold(_) => kernel!(0, |visit| visit.hold()),
        Operator::All(_) | Operator::Fence | Operator::Buffer(..) => {
            fitting!(immediates, [0b1110, 0b1100, 0], |visit| visit.all())
        }
        Operator::Stride(I64 | U64) => kernel!(0, |visit| visit.stride(I64)),
        Operator::Seq(_) => kernel!(0, |visit| match visit.unit.operator {
            Operator::Seq(counting) => visit.seq(counting),
            _ => None,
        }),
        Operator::Check(Check::INDEX, _) => {
            fitting!(immediates, [0b10, 0], |visit| visit.check(Check::INDEX))
        }
        Operator::Memory(memory) => match memory.kind {
            Load => fitting!(immediates, [0b111, 0b11, 0], |visit| visit.access(Load)),
            Store => fitting!(immediates, [0b111, 0b11, 0], |visit| visit.access(Store)),
            LoadStream => kernel!(0, |visit| visit.stream(LoadStream)),
            StoreStream => kernel!(0, |visit| visit.stream(StoreStream)),
            _ => general(),
        },
        Operator::Reduce(op) => reduction(representative(op)),
        Operator::Arithmetic(op) => arithmetic(representative(op), immediates),
        Operator::Stride(_) | Operator::Check(..) | Operator::Result(_) | Operator::Cluster(_) => {
            general()
        }
    }
}

/// An operation that gives the same word as `op` for all operands, so that the two can share a kernel.
fn representative(op: ScalarOp) -> ScalarOp {
    match op.operation {
        _ if op.ty.is_float() => op,
        And | Or | Xor | Eq | Ne => op.operation.on(I64),
        Add | Sub | Mul | Shl if op.ty == U64 => op.operation.on(I64),
        Lt | Le | Gt | Ge | Min | Max => op.operation.on(if op.ty.is_signed() { I64 } else { U64 }),
        _ => op,
    }
}

fn reduction(op: ScalarOp) -> Kernel {
    match (op.operation, op.ty) {
        (Add, I64) => kernel!(0, |visit| visit.reduce(Add.on(I64))),
        (Add, I32) => kernel!(0, |visit| visit.reduce(Add.on(I32))),
        (Add, F64) => kernel!(0, |visit| visit.reduce(Add.on(F64))),
        (Add, F32) => kernel!(0, |visit| visit.reduce(Add.on(F32))),
        _ => general(),
    }
}

fn arithmetic(op: ScalarOp, immediates: u8) -> Kernel {
    macro_rules! binary {
        ($($ty:ident: $($operation:ident)+;)+) => {
            match (op.operation, op.ty) {
                $($(($operation, $ty) => {
                    return fitting!(immediates, [0b110, 0b100], |visit| visit.arithmetic($operation.on($ty)));
                })+)+
                _ => {}
            }
        };
    }
    binary! {
        I64: Add Sub Mul And Or Xor Shl Shr Min Max Eq Ne Lt Le Gt Ge;
        U64: Shr Lt Le Gt Ge;
        I32: Add Sub Mul Shr;
        U32: Add Mul Shl Shr;
        F64: Add Sub Mul Lt Gt;
        F32: Add Sub Mul;
    }
    if op == Not.on(Bool) {
        return kernel!(0b110, |visit| visit.arithmetic(Not.on(Bool)));
    }
    fitting!(
        immediates,
        [0b110, 0b100, 0],
        |visit| match visit.unit.operator {
            Operator::Arithmetic(op) => visit.arithmetic(op),
            _ => None,
        }
    )
}

/// The rule of the visited unit, whatever it is.
macro_rules! any_rule {
    ($visit:ident) => {
        match $visit.unit.operator {
            Operator::Pick(_) => $visit.pick(),
            Operator::Switch(_) => $visit.switch(),
            Operator::Select(_) => $visit.select(),
            Operator::Carry(_) => $visit.carry(),
            Operator::Repeat(_) => $visit.repeat(),
            Operator::Hold(_) => $visit.hold(),
            Operator::All(_) | Operator::Fence | Operator::Buffer(..) => $visit.all(),
            Operator::Seq(counting) => $visit.seq(counting),
            Operator::Stride(ty) => $visit.stride(ty),
            Operator::Reduce(op) => $visit.reduce(op),
            Operator::Arithmetic(op) => $visit.arithmetic(op),
            Operator::Check(check, _) => $visit.check(check),
            Operator::Memory(memory) if memory.kind.is_stream() => $visit.stream(memory.kind),
            Operator::Memory(memory) => $visit.access(memory.kind),
            Operator::Result(_) => $visit.result(),
            Operator::Cluster(op) => $visit.call(op),
        }
    };
}

fn general() -> Kernel {
    kernel!(0, |visit| any_rule!(visit))
}

/// Leaves in `core.lack` what the unit would still lack at that time.
pub fn probe(unit: &Unit, core: &mut Core, clock: Clock) {
    let mut visit = Visit::<Probe, 0>::new(unit, core, clock);
    any_rule!(visit);
}
