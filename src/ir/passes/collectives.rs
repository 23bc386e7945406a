//! Makes a `par` loop that holds a collective an ordinary one, since all nodes must come to those in one order.

use crate::ir::{Function, Loop, Op, Region};

pub fn keep_collectives_in_order(function: &mut Function) {
    holds_collective(&mut function.body);
}

fn holds_collective(region: &mut Region) -> bool {
    let mut holds = false;
    for inst in &mut region.insts {
        let inside = inst
            .regions
            .iter_mut()
            .fold(false, |found, inner| holds_collective(inner) | found);
        if let (Op::For(this @ Loop { parallel: true, .. }), true) = (inst.op, inside) {
            inst.op = Op::For(Loop {
                parallel: false,
                copies: None,
                ..this
            });
        }
        holds |= inside || matches!(inst.op, Op::Cluster(op) if op.exchange.is_collective());
    }
    holds
}
