//! Dependence analysis for loop nests, with distances and directions.
//!
//! A nest is *affine* where its bounds and subscripts are linear in the loops' counters. The other
//! values in them are *symbols*: they do not change in the nest, and are unknown when compiling.
//!
//! | file | job |
//! | --- | --- |
//! | `polynomial` | indices such as `i × n + j` |
//! | `products` | proves that such an index is in bounds |
//! | `system` | linear constraints, and Fourier-Motzkin elimination |
//! | `bounds` | the bounds of loops, from such constraints |
//! | `forms` | reads each bound and index of a function into those forms |
//! | `nest` | one nest's loops and accesses |
//! | `dependence` | the pairs of iterations in which two accesses use one element |
//!
//! Every answer is conservative: a dependence is left out only where it is proved not to exist.
//! `tests` compares the answers with an enumeration of the iterations.

mod bounds;
mod dependence;
mod forms;
mod nest;
mod polynomial;
mod products;
mod system;
#[cfg(test)]
mod tests;

pub use bounds::{has_small_factors, loop_bounds, outermost_bounds, remove_redundant};
pub use dependence::{Dependence, distance, later};
pub use forms::{Forms, MODERATE, compares};
pub use nest::{Nest, Reference};
pub use polynomial::{Monomial, Polynomial};
pub use products::{is_in_bounds, multiplied_out};
pub use system::{System, eliminate};
