//! What an operator costs: the class of PE that it takes, its latency and its energy.
//!
//! The kinds of latency and energy only select a figure. The figures belong to the `Fabric`.

use serde::{Deserialize, Serialize};

use crate::base::value::Operation::*;
use crate::base::value::ScalarOp;

/// The kinds of site in a fabric: five classes of PE, and the memory ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Class {
    Control,
    Integer,
    Multiplier,
    Float,
    Storage,
    Port,
}

impl Class {
    pub const ALL: [Class; 6] = [
        Class::Control,
        Class::Integer,
        Class::Multiplier,
        Class::Float,
        Class::Storage,
        Class::Port,
    ];

    /// Returns the name in the plural, for messages.
    pub fn description(self) -> &'static str {
        match self {
            Class::Control => "control PEs",
            Class::Integer => "integer PEs",
            Class::Multiplier => "multiplier PEs",
            Class::Float => "float PEs",
            Class::Storage => "storage PEs",
            Class::Port => "memory ports",
        }
    }

    /// Returns the classes that have the arithmetic unit for `op`.
    #[inline]
    pub(super) fn computing(op: ScalarOp) -> &'static [Class] {
        match op.operation {
            Convert(to) if to.is_float() => &[Class::Float],
            _ if op.ty.is_float() => &[Class::Float],
            Mul | Div | Rem => &[Class::Multiplier],
            _ => &[Class::Integer],
        }
    }
}

/// Which of a fabric's latencies an operator takes. `Fabric::latency_of` returns the cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LatencyKind {
    Basic,
    IntegerMultiply,
    FloatAdd,
    FloatMultiply,
    FloatConvert,
    Divide,
    Sqrt,
    Scratchpad,
    /// An access to the main memory that hits in the cache.
    Memory,
    /// An access to a scratchpad, and a float addition there.
    ScratchpadFloatAtomic,
    /// A hit in the cache, and a float addition at the bank.
    MemoryFloatAtomic,
    /// A cycle in a load-store queue, and a hit in the cache.
    QueuedMemory,
}

impl LatencyKind {
    #[inline]
    pub fn of(op: ScalarOp) -> LatencyKind {
        let on_floats = op.ty.is_float();
        match op.operation {
            Div | Rem => LatencyKind::Divide,
            Sqrt => LatencyKind::Sqrt,
            Mul | Fma if on_floats => LatencyKind::FloatMultiply,
            Mul => LatencyKind::IntegerMultiply,
            Add | Sub if on_floats => LatencyKind::FloatAdd,
            Floor | Ceil | Trunc | Nearest if on_floats => LatencyKind::FloatConvert,
            Convert(to) if on_floats || to.is_float() => LatencyKind::FloatConvert,
            _ => LatencyKind::Basic,
        }
    }
}

/// Which of a fabric's energy costs a firing pays. `Energy::firing_fj` returns the femtojoules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnergyKind {
    Basic,
    IntegerMultiply,
    FloatAdd,
    FloatMultiply,
    /// A float multiplication and a float addition.
    FusedMultiplyAdd,
    Divide,
    /// The issue of an access, and an integer operation at the bank or scratchpad.
    IntegerAtomic,
    /// The issue of an access, and a float addition at the bank or scratchpad.
    FloatAtomic,
    /// The issue of an access or an address, and its entry in a load-store queue.
    QueuedAccess,
}

impl EnergyKind {
    #[inline]
    pub(super) fn of(op: ScalarOp) -> EnergyKind {
        let on_floats = op.ty.is_float();
        match op.operation {
            Div | Rem | Sqrt => EnergyKind::Divide,
            Mul if on_floats => EnergyKind::FloatMultiply,
            Mul => EnergyKind::IntegerMultiply,
            Fma => EnergyKind::FusedMultiplyAdd,
            Add | Sub | Floor | Ceil | Trunc | Nearest if on_floats => EnergyKind::FloatAdd,
            Convert(to) if on_floats || to.is_float() => EnergyKind::FloatAdd,
            _ => EnergyKind::Basic,
        }
    }
}
