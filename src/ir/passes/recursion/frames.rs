//! Frees the arrays that a recursive function keeps across its calls, when it is done with them.
//!
//! ```text
//! let t = array(n, 0);          let t = arena.allocate(n);
//! f(t) + f(t)              =>   let sum = f(t) + f(t);
//!                               arena.set_top(offset of t); sum
//! ```
//!
//! Once the recursion is a loop, such an array looks as if it were carried from one iteration to
//! the next, and `allocate` would keep every instance until the outermost call returns. Here,
//! before the calls are gone, their lifetimes are still plain to see.
//!
//! Legal when the region that allocates the array cannot yield it. The region must also have no
//! tail call, because the code after one never runs.

use rustc_hash::FxHashSet;

use crate::ir::analysis::flows;
use crate::ir::copy::Renaming;
use crate::ir::passes::arena::Arena;
use crate::ir::rewrite::edit;
use crate::ir::{Builder, Function, Inst, Op, Region, Type, Value};

pub fn release_on_return(function: &mut Function) {
    edit(function, |builder, body| {
        let mut releaser = Releaser {
            builder,
            prologue: Vec::new(),
            renaming: Renaming::default(),
        };
        releaser.nested_regions(body);
        releaser.release_arrays_of(body);
        releaser.renaming.apply_in(body);
        body.insts.splice(0..0, releaser.prologue);
    });
}

struct Releaser<'a> {
    builder: &'a mut Builder,
    /// The arenas' storage, which goes at the top of the function.
    prologue: Vec<Inst>,
    renaming: Renaming,
}

fn is_tail_call(inst: &Inst) -> bool {
    matches!(inst.op, Op::Call { tail: true, .. })
}

fn is_returning_call(inst: &Inst) -> bool {
    matches!(inst.op, Op::Call { tail: false, .. })
}

impl Releaser<'_> {
    fn nested_regions(&mut self, region: &mut Region) {
        for inst in &mut region.insts {
            let header = inst.as_while().map(|while_loop| while_loop.header().id);
            for inner in &mut inst.regions {
                self.nested_regions(inner);
                // The arrays of a while loop's header live on in its body.
                if Some(inner.id) != header {
                    self.release_arrays_of(inner);
                }
            }
        }
    }

    /// Moves the arrays that are allocated directly in `region`, before a call, into arenas.
    fn release_arrays_of(&mut self, region: &mut Region) {
        if !region.any(&is_returning_call) || region.any(&is_tail_call) {
            return;
        }
        // The region grows as allocations are expanded.
        let mut position = 0;
        while position < region.insts.len() {
            if let Some(alloc) = region.insts[position].as_alloc()
                && region.insts[position..]
                    .iter()
                    .any(|later| later.any(&is_returning_call))
                && !self.may_yield(region, alloc.base())
            {
                self.move_into_arena(region, position);
            }
            position += 1;
        }
    }

    /// Replaces the `Alloc` at `position`, and frees its array at the end of the region.
    fn move_into_arena(&mut self, region: &mut Region, position: usize) {
        let inst = region.insts.remove(position);
        let alloc = inst.as_alloc().expect("the instruction is an allocation");
        let builder = &mut *self.builder;
        builder.origin = inst.origin;
        let arena = builder.append_to(&mut self.prologue, |builder| {
            Arena::new(builder, alloc.element())
        });
        let placement = builder.insert_at(&mut region.insts, position, |builder| {
            arena.allocate(builder, alloc)
        });
        builder.append_to(&mut region.insts, |builder| {
            arena.set_top(builder, placement.offset)
        });
        self.renaming
            .insert_all(&inst.results, &placement.as_results());
    }

    /// Returns whether a region may yield the array `base`. It grows the set of values that may
    /// hold the array until nothing changes. A call may give back any array that it is given.
    fn may_yield(&self, region: &Region, base: Value) -> bool {
        let is_base = |value: &&Value| self.builder.types[**value] == Type::Base;
        let mut holders = FxHashSet::from_iter([base]);
        let mut known_before = 0;
        while holders.len() > known_before {
            known_before = holders.len();
            region.visit(&mut |inst| {
                let is_call = matches!(inst.op, Op::Call { .. });
                if is_call && inst.args.iter().any(|arg| holders.contains(arg)) {
                    holders.extend(inst.results.iter().filter(is_base));
                }
                for flow in flows(inst) {
                    if holders.contains(&flow.from) {
                        holders.insert(flow.to);
                    }
                }
            });
        }
        region.yields.iter().any(|value| holders.contains(value))
    }
}
