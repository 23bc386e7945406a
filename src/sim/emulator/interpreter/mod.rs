//! The interpreter, which defines the timing of a run.
//!
//! A cycle visits operators, fires those that can fire, and then grants memory accesses. There are
//! two *schedules* for the visits. The dense one visits every operator, and suits a busy circuit.
//! The sparse one is event-driven: it visits the operators that are due, and skips idle cycles.
//! A visit to an operator that cannot fire changes nothing of the machine, so the two agree, and
//! either can take over in any cycle.
//!
//! | module | holds |
//! | --- | --- |
//! | `visit` | the steps in which firing rules are written |
//! | `rules`, `port_rules`, `run_ahead_rules` | the firing rule of each operator, written once |
//! | `kernels` | copies of the rules, specialised for a schedule and for common operands |
//! | `spans` | the cycle loop of each schedule |

mod kernels;
mod port_rules;
mod rules;
mod run_ahead_rules;
mod spans;
mod visit;

pub use kernels::{probe, select_kernel};
pub use spans::{run_dense, run_jittered, run_sparse, wake_all};
