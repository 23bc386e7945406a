//! The mapper: turns a dataflow graph into a configuration of a fabric.
//!
//! | step | module | method |
//! | --- | --- | --- |
//! | refuse a graph that cannot fit | `resources`, `queue_tiles`, `errors` | counting sites |
//! | give each operator a tile | `partition` | multilevel simulated annealing |
//! | add the large buffers | `buffers` | slack matching, from estimated delays |
//! | give each operator a site | `place` | analytical placement, then simulated annealing |
//! | give each channel a path | `route` | negotiated congestion (PathFinder) |
//! | add the small buffers | `slack` | slack matching, from the routed delays |
//! | write the settings | `assemble` | |
//!
//! `attempt` takes the steps from `partition` to `slack`, and `search` repeats it until the result
//! is good enough. All steps refer to a channel by its position in `Graph::channels`.
//!
//! The graph must have passed `graph::verify`, and the fabric must be valid. The configuration then
//! computes what the graph does, which `check` confirms from the settings alone. No result depends
//! on timing, so a poor estimate in any step costs only speed. The same graph, fabric and seed give
//! the same configuration on every machine.

mod assemble;
mod attempt;
mod buffers;
mod check;
mod design;
mod errors;
mod partition;
mod picture;
mod place;
mod queue_tiles;
mod random_bits;
mod resources;
mod route;
mod search;
mod slack;
mod units;
mod unmapped;
mod wiring;

pub use check::check;
pub use errors::check_fit;
pub use picture::picture;
pub use resources::shortage;
pub use search::Effort;
pub use unmapped::unmapped;

use crate::base::source::{Diagnostic, Sources};
use crate::machine::config::Configuration;
use crate::machine::fabric::Fabric;
use crate::machine::graph::Graph;

/// Places and routes a graph. Fails with `does-not-fit` or `does-not-route`.
pub fn map(
    graph: &Graph,
    fabric: &Fabric,
    sources: &Sources,
    seed: u64,
    effort: Effort,
) -> Result<Configuration, Diagnostic> {
    errors::check_fit(graph, fabric, sources)?;
    let design = search::search(graph, fabric, seed, effort);
    if design.wiring.is_congested() {
        return Err(errors::does_not_route(&design, fabric, sources));
    }
    Ok(assemble::assemble(design, fabric, sources).on_whole_fabric())
}
