//! Makes a parallel loop sequential if it prints, or holds a collective operation of a cluster.
//!
//! ```text
//! par for i in 0..n { barrier() }    =>    for i in 0..n { barrier() }
//! ```
//!
//! Lines must come in the order of the iterations, and every node must reach its collectives in the
//! same order. Lanes would guarantee neither. The change is always legal, since running in order is
//! one way to run a parallel loop.

use crate::ir::{Function, Op, Region};

pub fn keep_prints_and_collectives_in_order(function: &mut Function) {
    serialise_loops(&mut function.body);
}

/// Returns whether the region holds a print or a collective, at any depth.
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
        found |= found_inside || is_collective || inst.op.is_print();
    }
    found
}
