//! A control-flow graph of basic blocks, which exists only while recursion is being removed.

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::ir::{Inst, Origin, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// Code without calls. It may hold whole branches and loops.
#[derive(Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

/// A transfer of control, with values for the target's parameters.
pub struct Edge {
    pub target: Block,
    pub args: Vec<Value>,
}

pub enum Exit {
    Jump(Edge),
    Branch {
        condition: Value,
        if_true: Block,
        if_false: Block,
    },
    /// The callee returns to `continuation`, whose parameters are the call's results.
    Call {
        callee: Edge,
        continuation: Block,
        origin: Origin,
    },
    Return(Vec<Value>),
}

impl Default for Exit {
    fn default() -> Exit {
        Exit::Return(Vec::new())
    }
}

impl Exit {
    pub fn jump(target: Block, args: Vec<Value>) -> Exit {
        Exit::Jump(Edge { target, args })
    }

    fn uses(&self) -> &[Value] {
        match self {
            Exit::Jump(edge) | Exit::Call { callee: edge, .. } => &edge.args,
            Exit::Branch { condition, .. } => std::slice::from_ref(condition),
            Exit::Return(values) => values,
        }
    }

    /// Returns the blocks that may come next within the same call.
    fn successors(&self) -> Vec<Block> {
        match *self {
            Exit::Jump(Edge { target, .. }) => vec![target],
            Exit::Branch {
                if_true, if_false, ..
            } => vec![if_true, if_false],
            Exit::Call { continuation, .. } => vec![continuation],
            Exit::Return(_) => Vec::new(),
        }
    }
}

/// The blocks of all the functions that one entry function can reach.
pub struct BlockGraph {
    /// The entry function's name.
    pub name: String,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The outermost call.
    pub entry: Edge,
    pub result_types: Vec<Type>,
}

impl BlockGraph {
    /// Returns the values that each block needs from earlier blocks, besides its parameters.
    ///
    /// This is the usual backward liveness analysis, repeated until nothing changes. Values that no
    /// block defines are constants or fixed parameters, which are visible everywhere.
    pub fn live_in(&self) -> SecondaryMap<Block, BTreeSet<Value>> {
        let mut defined_in: FxHashMap<Value, Block> = FxHashMap::default();
        for (block, data) in &self.blocks {
            let results = data.insts.iter().flat_map(|inst| &inst.results);
            for &value in data.params.iter().chain(results) {
                defined_in.insert(value, block);
            }
        }

        let mut live_in: SecondaryMap<Block, BTreeSet<Value>> = SecondaryMap::new();
        let mut changed = true;
        while changed {
            changed = false;
            for (block, data) in self.blocks.iter().rev() {
                let mut needed = data.exit.uses().to_vec();
                for inst in &data.insts {
                    inst.each_use(&mut |value| needed.push(value));
                }
                for successor in data.exit.successors() {
                    needed.extend(&live_in[successor]);
                }
                for value in needed {
                    if defined_in.get(&value).is_some_and(|&home| home != block) {
                        changed |= live_in[block].insert(value);
                    }
                }
            }
        }
        live_in
    }
}
