//! Loop-invariant code motion: moves arithmetic out of the loops in which it does not change.
//!
//! ```text
//! for j in 0..m {               let row = i * m;
//!     a[i * m + j] = 0;    =>   for j in 0..m { a[row + j] = 0; }
//! }
//! ```
//!
//! Legal for pure instructions only. The moved code runs even if the loop has no iterations, or if
//! it stood in a branch that is not taken, so it must not be able to raise.

use cranelift_entity::SecondaryMap;

use crate::ir::analysis::Definitions;
use crate::ir::{Function, Inst, Region, Value};

struct Hoister {
    definitions: Definitions,
    /// The number of loops around each value's definition, once that has moved.
    depths: SecondaryMap<Value, usize>,
    /// For each loop around the current point, from the outermost, the code to put before it.
    preheaders: Vec<Vec<Inst>>,
}

pub fn hoist_invariants(function: &mut Function) {
    let mut hoister = Hoister {
        definitions: Definitions::of(&function.body),
        depths: SecondaryMap::new(),
        preheaders: Vec::new(),
    };
    hoister.region(&mut function.body);
}

impl Hoister {
    fn region(&mut self, region: &mut Region) {
        let region_depth = self.preheaders.len();
        for &param in &region.params {
            self.depths[param] = region_depth;
        }
        for mut inst in std::mem::take(&mut region.insts) {
            if inst.op.is_loop() {
                self.preheaders.push(Vec::new());
            }
            for inner in &mut inst.regions {
                self.region(inner);
            }
            if inst.op.is_loop() {
                let preheader = self.preheaders.pop().expect("it was pushed above");
                region.insts.extend(preheader);
            }

            // A pure instruction moves out as far as its operands allow.
            let depth = if self.definitions.is_pure(&inst) {
                inst.args
                    .iter()
                    .map(|&arg| self.depths[arg])
                    .max()
                    .unwrap_or(0)
            } else {
                region_depth
            };
            for &result in &inst.results {
                self.depths[result] = depth;
            }
            if depth < region_depth {
                self.preheaders[depth].push(inst);
            } else {
                region.insts.push(inst);
            }
        }
    }
}
