//! The values that the language and the fabric share, and the operations on them.
//!
//! The evaluator, the optimiser and the emulator must agree to the bit. So scalar operations,
//! atomics, checks, trip counts and cluster collectives are each defined once, here. Every scalar
//! travels as a 64-bit *word*, whose form `scalar.rs` describes.

mod arithmetic;
mod array;
mod atomic;
mod check;
mod cluster;
mod conversion;
mod exception;
mod format;
mod misuse;
pub mod parse;
mod range;
mod scalar;
mod signature;
mod text;

pub use arithmetic::{Operation, ScalarOp};
pub use array::{Array, Data, MAX_DIMENSION, MAX_RANK, host_can_allocate, try_copy};
pub use atomic::Atomic;
pub use check::{Check, Test};
pub use cluster::{ClusterOp, Exchange, Request, describe_absence};
pub use conversion::Conversion;
pub use exception::ExceptionKind;
pub use format::{FormatError, FormatString, Placeholder};
pub use misuse::{Mistake, Misuse};
pub use range::Counting;
pub use scalar::{Scalar, ScalarType};
pub use signature::{
    Argument, Dimension, MAX_NARROW_SIZE, Parameter, ParameterType, ResultType, Signature, Size,
};
pub use text::{Destination, Extent, Passage, WRITTEN_MESSAGE, WrittenErrors, WrittenText};
