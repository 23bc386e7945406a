//! Makes a parallel loop sequential if it holds a collective operation of a cluster.
//!
//! ```text
//! par for i in 0..n { barrier() }    =>    for i in 0..n { barrier() }
//! ```
//!
//! Every node must reach its collectives in the same order, which lanes would not guarantee. The
//! change is always legal, since running in order is one way to run a parallel loop.

use crate::ir::{Function, Op, Region};

pub fn keep_collectives_in_order(function: &mut Function) {
    serialise_loops(&mut function.body);
}

/// Returns whether the region holds a collective, at any depth.
fn serialise_loops(region: &mut Region) -> bool {
    let mut found = false;
    for inst in &mut region.insts {
        let mut found_inside = false;
        for inner in &mut inst.regions {
            found_inside |= serialise_loops(inner);
        }
        if let Op::For(info) = &mut inst.op
            && info.parallel
            && found_inside
        {
            info.parallel = false;
            info.copies = None;
        }
        let is_collective = matches!(inst.op, Op::Cluster(op) if op.exchange.is_collective());
        found |= found_inside || is_collective;
    }
    found
}
