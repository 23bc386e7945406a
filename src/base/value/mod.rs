//! What the language and the fabric share: scalars, arrays, entry signatures, exceptions, and the one
//! definition of each scalar operation.

mod arithmetic;
mod array;
mod cluster;
mod exception;
pub mod parse;
mod range;
mod scalar;
mod signature;

pub use arithmetic::{Atomic, Operation, ScalarOp};
pub use array::{Array, Data, MAX_DIMENSION, MAX_RANK, host_can_allocate, try_copy};
pub use cluster::{ClusterOp, Exchange, Mistake, Misuse, Request, describe_absence};
pub use exception::{Check, ExceptionKind, Test};
pub use range::Counting;
pub use scalar::{Scalar, ScalarType};
pub use signature::{Argument, Dimension, Parameter, ParameterType, ResultType, Signature, Size};
