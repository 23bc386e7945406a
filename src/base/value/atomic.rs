//! The one definition of each atomic read-modify-write operation.

use serde::{Deserialize, Serialize};

use super::arithmetic::Operation;
use super::scalar::ScalarType;

/// How an atomic access computes the new value of an array element from the old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Atomic {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    /// Compare-and-swap, which writes only if the element equals the expected value.
    Cas,
}

impl Atomic {
    pub const ALL: [Atomic; 8] = [
        Atomic::Add,
        Atomic::Min,
        Atomic::Max,
        Atomic::And,
        Atomic::Or,
        Atomic::Xor,
        Atomic::Swap,
        Atomic::Cas,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Atomic::Add => "add",
            Atomic::Min => "min",
            Atomic::Max => "max",
            Atomic::And => "and",
            Atomic::Or => "or",
            Atomic::Xor => "xor",
            Atomic::Swap => "swap",
            Atomic::Cas => "cas",
        }
    }

    /// Returns the operation that combines the old value with the operand, if there is one.
    #[inline(always)]
    pub fn operation(self) -> Option<Operation> {
        match self {
            Atomic::Add => Some(Operation::Add),
            Atomic::Min => Some(Operation::Min),
            Atomic::Max => Some(Operation::Max),
            Atomic::And => Some(Operation::And),
            Atomic::Or => Some(Operation::Or),
            Atomic::Xor => Some(Operation::Xor),
            Atomic::Swap | Atomic::Cas => None,
        }
    }

    /// Returns the element's new value. Only `Cas` reads `expected`.
    #[inline(always)]
    pub fn apply(self, ty: ScalarType, old: u64, value: u64, expected: u64) -> u64 {
        match self.operation() {
            Some(operation) => operation
                .on(ty)
                .apply(old, value, 0)
                .expect("no atomic operation can raise"),
            None if self == Atomic::Cas && old != expected => old,
            None => value,
        }
    }
}
