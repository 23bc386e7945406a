//! Loop-invariant code motion: moves arithmetic out of the loops in which it does not change.
//!
//! ```text
//! for j in 0..m {               let row = i * m;
//!     a[i * m + j] = 0;    =>   for j in 0..m { a[row + j] = 0; }
//! }
//! ```
//!
//! Legal for pure instructions only. The moved code runs even if the loop has no iterations, or if
//! it stood in a branch that is not taken, so it must not be able to raise. A load from a constant
//! table counts as pure if its index is within the table whatever the program's values are.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::base::value::{Array, Operation};
use crate::ir::analysis::Definitions;
use crate::ir::{Access, AccessKind, Function, Inst, Op, Region, Table, Value};

struct Hoister<'a> {
    tables: &'a PrimaryMap<Table, Array>,
    definitions: Definitions,
    /// The number of loops around each value's definition, once that has moved.
    depths: SecondaryMap<Value, usize>,
    /// For each loop around the current point, from the outermost, the code to put before it.
    preheaders: Vec<Vec<Inst>>,
}

pub fn hoist_invariants(function: &mut Function, tables: &PrimaryMap<Table, Array>) {
    let mut hoister = Hoister {
        tables,
        definitions: Definitions::of(&function.body),
        depths: SecondaryMap::new(),
        preheaders: Vec::new(),
    };
    hoister.region(&mut function.body);
}

impl Hoister<'_> {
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
            let depth = if self.definitions.is_pure(&inst) || self.is_safe_lookup(&inst) {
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

    /// Returns whether `inst` is a plain load from a table, at an index that cannot be outside it.
    fn is_safe_lookup(&self, inst: &Inst) -> bool {
        let (Op::Access(access), &[base, index]) = (inst.op, &inst.args[..]) else {
            return false;
        };
        let Some(Op::Table(table)) = self.definitions.op(base) else {
            return false;
        };
        access == Access::plain(AccessKind::Load, access.element)
            && self.greatest_word(index) < self.tables[table].count() as u64
    }

    /// Bounds a value, as an unsigned word, by the shift or the mask that made it. `Ranges` knows
    /// more, but what it knows may hold only inside the loop.
    fn greatest_word(&self, mut value: Value) -> u64 {
        while let Some((op, operand)) = self.definitions.unary(value)
            && op.keeps_the_word()
        {
            value = operand;
        }
        let Some(binary) = self.definitions.binary(value) else {
            return u64::MAX;
        };
        let ty = binary.op.ty;
        match (binary.op.operation, self.definitions.constant(binary.right)) {
            (Operation::And, Some(mask)) => mask,
            (Operation::Shr, Some(count)) => {
                let shifted = binary.op.apply(ty.wrap(u64::MAX), count, 0);
                shifted.expect("a shift never raises")
            }
            _ => u64::MAX,
        }
    }
}
