//! Lowers optimised IR to a dataflow graph.
//!
//! An instruction becomes an operator, and a value becomes a channel. A graph has no regions, so
//! control flow becomes *steering*: operators that let a value's tokens through only when its
//! region runs.
//!
//! ```text
//! if c { x + 1 } else { x }    =>    (x_false, x_true) = switch c, x
//!                                    pick c, x_false, add(x_true, 1)
//! ```
//!
//! Invariant: every value yields exactly one token each time its region runs, and every operator in
//! a region waits, through its inputs, for the control of that region. So the graph needs no more
//! than two slots in a channel, ends with only the tokens that it began with, and gives results
//! that no timing can change.
//!
//! `instructions` walks the IR, and calls on `assertions`, `branches`, `loops`, `memory` and
//! `queues`. Irregular loops also need `queued`, `nest_queues`, `ahead`, `cursors` and `threads`,
//! which add buffers wherever more than two tokens must wait. All of them use `steering` to bring
//! values to where they are used. `prune` and `scratchpads` then improve the finished graph.

mod ahead;
mod assertions;
mod branches;
mod cursors;
mod instructions;
mod loop_state;
mod loops;
mod lowering;
mod memory;
mod narrow_streams;
mod nest_queues;
mod prune;
mod queued;
mod queues;
mod scans;
mod scope;
mod scratchpads;
mod steering;
mod threads;

pub use self::instructions::word_of_label;
use self::lowering::Lowering;
use crate::ir::{Flat, Level};
use crate::machine::fabric::Fabric;
use crate::machine::graph::{self, Graph, SourceMap};

pub struct Lowered {
    pub graph: Graph,
    /// It lacks the `constants`, which the IR does not know.
    pub source_map: SourceMap,
}

pub fn lower(flat: &Flat, level: Level, fabric: &Fabric) -> Lowered {
    let mut lowering = Lowering::new(flat, level, fabric);
    lowering.function();
    let mut graph = lowering.graph;
    prune::keep_needed(&mut graph, lowering.needed);
    if level != Level::Plain {
        scratchpads::move_into_scratchpads(&mut graph, fabric);
        narrow_streams::pack_narrow_streams(&mut graph);
    }
    debug_assert_eq!(graph::verify(&graph), Ok(()));

    let mut loops = flat.loops.clone();
    for &source_loop in &flat.function.dissolved_loops {
        loops[source_loop].is_dissolved = true;
    }
    for fused in &flat.function.fused_loops {
        loops[fused.absorbed].fused_into = Some(fused.into);
    }
    let source_map = SourceMap {
        loops: loops.into(),
        roles: lowering.loop_roles,
        constants: Vec::new(),
    };
    Lowered { graph, source_map }
}
