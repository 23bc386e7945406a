//! How a function's loops are nested.

use cranelift_entity::SecondaryMap;

use crate::ir::function::Region;
use crate::ir::ids::LoopId;
use crate::ir::op::{LoopInfo, Op, Pace};

#[derive(Clone, Default)]
struct LoopFacts {
    depth: usize,
    is_innermost: bool,
    is_parallel: bool,
}

pub struct LoopNest {
    loops: SecondaryMap<LoopId, LoopFacts>,
}

impl LoopNest {
    pub fn of(body: &Region) -> LoopNest {
        let mut nest = LoopNest {
            loops: SecondaryMap::new(),
        };
        nest.add_loops(body, 0);
        nest
    }

    /// Enters the loops of a region that is inside `depth` loops. Returns whether there are any.
    fn add_loops(&mut self, region: &Region, depth: usize) -> bool {
        let mut has_loops = false;
        for inst in &region.insts {
            let depth_inside = depth + usize::from(inst.op.is_loop());
            let mut holds_loops = false;
            for inner in &inst.regions {
                holds_loops |= self.add_loops(inner, depth_inside);
            }
            if let Some(id) = inst.loop_id() {
                self.loops[id] = LoopFacts {
                    depth,
                    is_innermost: !holds_loops,
                    is_parallel: matches!(
                        inst.op,
                        Op::For(LoopInfo { parallel: true, .. })
                            | Op::While(Pace::Ahead { parallel: true, .. })
                    ),
                };
            }
            has_loops |= holds_loops || inst.op.is_loop();
        }
        has_loops
    }

    /// Returns the number of loops around this one.
    pub fn depth(&self, id: LoopId) -> usize {
        self.loops[id].depth
    }

    pub fn is_innermost(&self, id: LoopId) -> bool {
        self.loops[id].is_innermost
    }

    pub fn is_parallel(&self, id: LoopId) -> bool {
        self.loops[id].is_parallel
    }
}
