//! Picks the *kernel* of an operator: a copy of its firing rule, specialised for that operator.
//!
//! The macros here call a rule with constant arguments, such as the operation, its type and which
//! inputs are immediates. The rule is inlined, so the Rust compiler folds those away. Only common
//! combinations get a copy of their own. The others share a kernel that looks at the operator on
//! each visit.
//!
//! In a mask of immediates, bit `i` stands for input `i`. A kernel does not test the stamps of
//! those inputs. But stamps are also what keeps a unit from firing before it is configured, so no
//! mask may cover every input that a first firing needs.

use super::visit::{Dense, Probe, Sparse, Visit};
use crate::base::value::Operation::*;
use crate::base::value::ScalarType::{Bool, F32, F64, I32, I64, U32, U64};
use crate::base::value::{Check, ScalarOp};
use crate::machine::graph::NodeData;
use crate::machine::operator::MemoryKind::{
    Announce, Load, LoadStream, PackedLoadStream, PackedStoreStream, QueuedLoad, QueuedStore,
    QuietLoad, QuietLoadStream, Store, StoreStream,
};
use crate::machine::operator::{Operator, QueuePlace};
use crate::sim::emulator::live::{Clock, Kernel, Readiness, Shared, Unit};

/// Makes the kernel that runs `$rule`, for units whose inputs in `$immediates` are immediates.
macro_rules! kernel {
    ($immediates:expr, |$visit:ident| $rule:expr) => {
        Kernel {
            sparse: |unit, shared, clock| {
                let mut $visit = Visit::<Sparse, { $immediates }>::new(unit, shared, clock);
                $rule.is_some()
            },
            dense: |units, shared, clock| {
                let mut fired = 0;
                for unit in units {
                    let mut $visit = Visit::<Dense, { $immediates }>::new(unit, shared, clock);
                    fired += u64::from($rule.is_some());
                }
                fired
            },
        }
    };
}

/// Makes a kernel for each of the masks, and picks the first whose inputs are all in `$immediates`.
/// The last mask is the fallback, and is not tested.
macro_rules! best_kernel {
    ($immediates:expr, [$last:expr], |$visit:ident| $rule:expr) => {
        kernel!($last, |$visit| $rule)
    };
    ($immediates:expr, [$mask:expr, $($rest:expr),+], |$visit:ident| $rule:expr) => {
        if $immediates & $mask == $mask {
            kernel!($mask, |$visit| $rule)
        } else {
            best_kernel!($immediates, [$($rest),+], |$visit| $rule)
        }
    };
}

/// Returns the mask of a node's inputs that are not channels, with those that it does not have.
fn immediates_of(node: &NodeData) -> u8 {
    let mut channels = 0;
    for (port, input) in node.inputs.iter().enumerate() {
        channels |= u8::from(input.is_channel()) << port;
    }
    !channels
}

pub fn select_kernel(node: &NodeData) -> Kernel {
    let immediates = immediates_of(node);
    match node.operator {
        Operator::Pick(_) => kernel!(0, |visit| visit.pick()),
        Operator::Switch(_) => kernel!(0, |visit| visit.switch()),
        Operator::Select(_) => kernel!(0, |visit| visit.select()),
        Operator::Carry(_) => kernel!(0, |visit| visit.carry()),
        Operator::Repeat(_) => kernel!(0, |visit| visit.repeat()),
        Operator::Hold(_) => kernel!(0, |visit| visit.hold()),
        Operator::All(_) | Operator::Fence | Operator::Buffer(..) => {
            best_kernel!(immediates, [0b1110, 0b1100, 0], |visit| visit.all())
        }
        Operator::Stride(I64 | U64) => kernel!(0, |visit| visit.stride(I64)),
        Operator::Seq(_) => kernel!(0, |visit| match visit.unit.operator {
            Operator::Seq(counting) => visit.seq(counting),
            _ => None,
        }),
        Operator::Scan(op) if op == And.on(Bool) => kernel!(0, |visit| visit.scan(And.on(Bool))),
        Operator::Check(Check::INDEX, _) => {
            best_kernel!(immediates, [0b10, 0], |visit| visit.check(Check::INDEX))
        }
        Operator::Memory(memory) => match memory.kind {
            Load => best_kernel!(immediates, [0b111, 0b11, 0], |visit| visit.access(Load)),
            Store => best_kernel!(immediates, [0b111, 0b11, 0], |visit| visit.access(Store)),
            LoadStream => kernel!(0, |visit| visit.stream(LoadStream)),
            StoreStream => kernel!(0, |visit| visit.stream(StoreStream)),
            QuietLoad => best_kernel!(immediates, [0b111, 0], |visit| visit.access(QuietLoad)),
            QuietLoadStream => kernel!(0, |visit| visit.stream(QuietLoadStream)),
            PackedLoadStream => kernel!(0, |visit| visit.stream(PackedLoadStream)),
            PackedStoreStream => kernel!(0, |visit| visit.stream(PackedStoreStream)),
            QueuedLoad(_) => kernel!(0, |visit| visit.access(QueuedLoad(QueuePlace::ANY))),
            QueuedStore(_) => kernel!(0, |visit| visit.access(QueuedStore(QueuePlace::ANY))),
            Announce(_) => kernel!(0, |visit| visit.access(Announce(QueuePlace::ANY))),
            _ => general(),
        },
        Operator::Reduce(op) => reduction(op.representative()),
        Operator::Arithmetic(op) => arithmetic(op.representative(), immediates),
        Operator::Stride(_)
        | Operator::Scan(_)
        | Operator::Ahead { .. }
        | Operator::Cursor(..)
        | Operator::Dispatch(_)
        | Operator::Check(..)
        | Operator::Result(_)
        | Operator::Keep(_)
        | Operator::Next
        | Operator::Cluster(_) => general(),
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
    // Returns the kernel of `op`, if it is one of the listed operations on the listed types.
    macro_rules! binary {
        ($($ty:ident: $($operation:ident)+;)+) => {
            match (op.operation, op.ty) {
                $($(($operation, $ty) => {
                    return best_kernel!(immediates, [0b110, 0b100], |visit| {
                        visit.arithmetic($operation.on($ty))
                    });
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
    best_kernel!(
        immediates,
        [0b110, 0b100, 0],
        |visit| match visit.unit.operator {
            Operator::Arithmetic(op) => visit.arithmetic(op),
            _ => None,
        }
    )
}

/// Runs the rule of the visited unit, whatever its operator is.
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
            Operator::Scan(op) => $visit.scan(op),
            Operator::Ahead { least, most } => $visit.ahead(least, most),
            Operator::Cursor(_, depth) => $visit.cursor(depth),
            Operator::Dispatch(threads) => $visit.dispatch(threads),
            Operator::Arithmetic(op) => $visit.arithmetic(op),
            Operator::Check(check, _) => $visit.check(check),
            Operator::Memory(memory) if memory.kind.is_stream() => $visit.stream(memory.kind),
            Operator::Memory(memory) => $visit.access(memory.kind),
            Operator::Result(_) | Operator::Keep(_) | Operator::Next => $visit.result(),
            Operator::Cluster(op) => $visit.call(op),
        }
    };
}

/// Returns the kernel that suits every operator.
fn general() -> Kernel {
    kernel!(0, |visit| any_rule!(visit))
}

/// Returns whether a unit could fire at the time `clock`, without firing it.
pub fn probe(unit: &Unit, shared: &mut Shared, clock: Clock) -> Readiness {
    shared.readiness = Readiness::Unable;
    if !unit.halted.get() {
        let mut visit = Visit::<Probe, 0>::new(unit, shared, clock);
        any_rule!(visit);
    }
    shared.readiness
}
