//! The passes between the front end's IR and lowering.
//!
//! `flatten` makes one function of a kernel, and `optimise` runs the passes on it. `catalogue`
//! names the passes, and `pipeline` puts them in order. `phases` splits a function between two
//! stages of that pipeline. `nests` has the passes for affine loop nests, and `irregular` those for
//! loops that depend on data. The other files are one pass each, but for these helpers:
//! `accumulation`, `arena`, `iterations`, `lengths`, `limits`, `options`, `remarks` and `sizes`;
//! and the cost model, which is `costs`, `initiation`, `resources` and `weights`.

mod accumulate;
mod accumulation;
mod allocate;
mod arena;
mod bounds;
mod carry;
mod catalogue;
mod costs;
mod dead;
mod double_buffers;
mod fills;
mod flatten;
mod fold;
mod fuse_checks;
mod fuse_multiply_add;
mod fusion;
mod heap;
mod hoist;
mod if_convert;
mod induction;
mod initiation;
mod inline;
mod irregular;
mod iterations;
mod lanes;
mod lengths;
mod limits;
mod manager;
mod nests;
mod network;
mod options;
mod order;
mod overlap;
pub mod phases;
mod pipeline;
mod reassociate;
mod recursion;
mod remarks;
mod resources;
mod reuse;
mod serialise;
mod short_loops;
mod sizes;
mod small_arrays;
mod speculate;
mod strength;
mod strides;
mod two_bounds;
mod unroll;
mod updates;
mod weights;
mod widen;
mod work_arrays;

pub use accumulation::{Accumulation, FloatOrder, Reduction};
pub use costs::Costs;
pub use flatten::flatten;
pub use irregular::PREFETCH_DISTANCE;
pub use manager::{MOST_SHARE_BEFORE_GROWTH, Optimised, PassDump, optimise};
pub use options::{Copies, FreshMemory, Level, PassName, PassOptions, Stage};
pub use remarks::Remark;
#[cfg(test)]
pub use remarks::Transformation;
