//! Moves loads out of the branches of a loop that has a load-store queue.
//!
//! ```text
//! if load(mate, u) == 0 {              v = quiet load to, k
//!     v = load to, k            =>     if load(mate, u) == 0 {
//!     store mate, v, u                     store mate, v, u
//! }                                    }
//! ```
//!
//! An iteration holds its entries of the queue until its last store. A load between the branch and
//! that store would lengthen this time, by a whole cache miss now and then.
//!
//! Legal for an array that the loop does not write, if the index is known before the branch. The
//! load is made quiet, because only the branch may have kept that index in bounds.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::copy::Renaming;
use crate::ir::passes::lengths::Lengths;
use crate::ir::{Address, Builder, Inst, InstId, Op, Region, Value};

pub fn move_loads_out_of_branches(
    builder: &mut Builder,
    of_loop: &mut Inst,
    accesses: &Accesses,
    definitions: &Definitions,
    lengths: &Lengths,
) {
    let mut mover = Mover {
        of_loop: of_loop.id,
        accesses,
        definitions,
        lengths,
        moved: FxHashMap::default(),
        renaming: Renaming::default(),
    };
    let body = of_loop.body_mut();
    for mut inst in builder.reopen(body) {
        if inst.op == Op::If && inst.any(&|inner| inner.queue_slot().is_some()) {
            let late_values = inst.defined_values();
            for arm in inst.arms_mut() {
                mover.move_out_of(builder, arm, &late_values);
            }
        }
        builder.push(inst);
    }
    builder.close_into(body);
    mover.renaming.apply_in(body);
}

struct Mover<'a> {
    of_loop: InstId,
    accesses: &'a Accesses,
    definitions: &'a Definitions,
    lengths: &'a Lengths,
    /// The loads that have moved. Loads of the same element from several arms become one.
    moved: FxHashMap<Address, Value>,
    renaming: Renaming,
}

impl Mover<'_> {
    /// `late_values` are those that the outermost branch around `arm` defines.
    fn move_out_of(
        &mut self,
        builder: &mut Builder,
        arm: &mut Region,
        late_values: &FxHashSet<Value>,
    ) {
        for mut inst in std::mem::take(&mut arm.insts) {
            if inst.op == Op::If {
                for inner in inst.arms_mut() {
                    self.move_out_of(builder, inner, late_values);
                }
            }
            let address = inst.as_plain_load().map(|load| load.address());
            let Some(address) = address.filter(|&it| self.may_move(it, late_values)) else {
                arm.insts.push(inst);
                continue;
            };
            if let Some(&known) = self.moved.get(&address) {
                self.renaming.insert(inst.result(), known);
                continue;
            }
            self.moved.insert(address, inst.result());
            inst.make_quiet(self.lengths.add(builder, address.base));
            builder.push(inst);
        }
    }

    fn may_move(&self, address: Address, late_values: &FxHashSet<Value>) -> bool {
        // The host may supply a value for the element of a checked index. A quiet load takes none.
        if self.definitions.follows_check(address.index) {
            return false;
        }
        let inside = self.accesses.within(self.of_loop);
        let is_early =
            !late_values.contains(&address.base) && !late_values.contains(&address.index);
        is_early
            && self.lengths.knows(address.base)
            && !self.accesses.any_writes(inside, address.base)
    }
}
