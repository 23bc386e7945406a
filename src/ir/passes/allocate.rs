//! Gives each `Alloc` a piece of memory of its own, for the whole run.
//!
//! ```text
//!                                  base, capacity = storage.i32
//! base, offset = alloc.i32 n  =>   claim base, check(n <= capacity)
//!                                  offset = 0
//! ```
//!
//! Usually only the newest array from an `Alloc` is alive. Each can then take the place of the
//! last, and nothing is allocated at run time. That is legal unless a loop around the `Alloc`
//! carries its arrays from one iteration to the next. Such arrays are stacked in an `Arena`, which
//! is emptied each time that loop starts.

use rustc_hash::FxHashMap;

use super::arena::{Arena, Placement, checked_count, fill};
use crate::base::value::MAX_DIMENSION;
use crate::ir::analysis::{Definitions, Root, Roots};
use crate::ir::rewrite::{Rewrite, edit, rewrite};
use crate::ir::{AllocInst, Builder, Function, Inst, Region, Storage, Value};

/// A larger array takes a share of the free memory, even if its size is constant. The program is
/// then refused only if it reaches the allocation.
const LARGEST_FIXED_BYTES: u64 = 1 << 20;

/// The arenas, by the base that their `Alloc` gives.
type Arenas = FxHashMap<Value, Arena>;

pub fn allocate(function: &mut Function) {
    if !function.body.any(&|inst| inst.as_alloc().is_some()) {
        return;
    }
    let roots = Roots::new(function);
    let definitions = Definitions::of(&function.body);
    let mut arenas = Arenas::default();
    edit(function, |builder, body| {
        place_arenas(builder, body, &roots, &mut arenas)
    });
    rewrite(function, |builder, inst| {
        let Some(alloc) = inst.as_alloc() else {
            return Rewrite::Keep(inst);
        };
        let placement = match arenas.get(&alloc.base()) {
            Some(arena) => arena.allocate(builder, alloc),
            None => allocate_in_place(builder, alloc, &definitions),
        };
        Rewrite::Replace(placement.as_results())
    });
}

/// Adds a storage that holds one array at a time.
fn allocate_in_place(
    builder: &mut Builder,
    alloc: AllocInst,
    definitions: &Definitions,
) -> Placement {
    let capacity = fixed_count(alloc, definitions);
    let storage = builder.storage(Storage {
        element: alloc.element(),
        capacity,
        stack: false,
    });
    let count = match capacity {
        Some(count) => builder.index(count as i64),
        None => checked_count(builder, alloc, storage.base, storage.capacity),
    };
    let placement = Placement {
        base: storage.base,
        offset: builder.index(0),
    };
    fill(builder, alloc, placement, count);
    placement
}

/// Returns the number of elements, if it is a valid constant and small.
fn fixed_count(alloc: AllocInst, definitions: &Definitions) -> Option<u64> {
    let mut count: u64 = 1;
    for &dimension in alloc.dimensions() {
        let size = definitions
            .constant(dimension)
            .filter(|&size| size <= MAX_DIMENSION)?;
        count = count.checked_mul(size)?;
    }
    let largest = LARGEST_FIXED_BYTES / alloc.element().bytes() as u64;
    (count <= largest).then_some(count)
}

/// Adds an empty arena before the outermost loop that carries the arrays of an `Alloc` inside it.
fn place_arenas(builder: &mut Builder, region: &mut Region, roots: &Roots, arenas: &mut Arenas) {
    for mut inst in builder.reopen(region) {
        if inst.op.is_loop() {
            let carried = carried_roots(&inst, roots);
            inst.visit(&mut |inner| {
                if let Some(alloc) = inner.as_alloc()
                    && carried.contains(&Root::Fresh(alloc.base()))
                    && !arenas.contains_key(&alloc.base())
                {
                    builder.origin = inner.origin;
                    let arena = Arena::new(builder, alloc.element());
                    let bottom = builder.index(0);
                    arena.set_top(builder, bottom);
                    arenas.insert(alloc.base(), arena);
                }
            });
        }
        for inner in &mut inst.regions {
            place_arenas(builder, inner, roots, arenas);
        }
        builder.push(inst);
    }
    builder.close_into(region);
}

/// Returns the arrays that a loop may hand to a later iteration: in its state, or on a call stack
/// that lives outside the loop.
fn carried_roots(loop_inst: &Inst, roots: &Roots) -> Vec<Root> {
    let mut carried: Vec<Root> = Vec::new();
    for state in loop_inst.states() {
        carried.extend(roots.of(state.next));
    }
    let mut inner_storages: Vec<Value> = Vec::new();
    loop_inst.visit(&mut |inst| {
        if let Some(storage) = inst.as_storage() {
            inner_storages.push(storage.base);
        } else if let Some(store) = inst.as_plain_store()
            && !inner_storages.contains(&store.base())
        {
            carried.extend(roots.of(store.value()));
        }
    });
    carried
}
