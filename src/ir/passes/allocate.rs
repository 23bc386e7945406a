//! Decides where the array of each `Alloc` comes from, and adds the loop that fills it.
//!
//! ```text
//!                                        base, count = reserve.i32 check(n >= 0)
//! base, offset = alloc.i32 n, 7    =>    claim base, count
//!                                        for i in 0..count { store base, i, 7 }
//!                                        offset = 0
//! ```
//!
//! | the array | its memory |
//! | --- | --- |
//! | has a small constant size, and no loop carries it | a storage of its own, for the whole run |
//! | may be on a call stack when its `Alloc` runs again | an `Arena`, emptied as the loop starts |
//! | is any other | a `Reserve`, which the pass `heap` places once all copies of it are made |
//!
//! A storage of its own is legal because only the newest array of such an `Alloc` is alive. With
//! `FreshMemory::EqualShares`, every carried array has an arena, and every other a storage.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arena::Arena;
use super::options::FreshMemory;
use super::sizes::{Placement, checked_count, checked_dimensions, claim, fill, fixed_count};
use crate::ir::analysis::{Definitions, Root, Roots};
use crate::ir::rewrite::{Rewrite, edit, rewrite};
use crate::ir::{AllocInst, Builder, Function, Inst, Op, Region, Storage, Type, Value};

const SMALL_ARRAY_ELEMENTS: u64 = 4096;

/// The arenas, by the base that their `Alloc` gives.
type Arenas = FxHashMap<Value, Arena>;

pub fn allocate(function: &mut Function, memory: FreshMemory) {
    if !function.body.any(&|inst| inst.as_alloc().is_some()) {
        return;
    }
    let roots = Roots::new(function);
    let definitions = Definitions::of(&function.body);
    let escapes = Escapes::of(&function.body, &roots);
    let mut in_arenas = escapes.on_call_stack;
    if memory == FreshMemory::EqualShares {
        in_arenas.extend(&escapes.carried);
    }
    let mut arenas = Arenas::default();
    edit(function, |builder, body| {
        place_arenas(builder, body, &roots, &in_arenas, &mut arenas)
    });
    rewrite(function, |builder, inst| {
        let Some(alloc) = inst.as_alloc() else {
            return Rewrite::Keep(inst);
        };
        let count = fixed_count(alloc.element(), alloc.dimensions(), &definitions);
        let is_carried = escapes.carried.contains(&alloc.base());
        let placement = match (arenas.get(&alloc.base()), count) {
            (Some(arena), _) => arena.allocate(builder, alloc),
            (None, Some(count)) if !is_carried => allocate_in_storage(builder, alloc, count),
            (None, _) if memory == FreshMemory::EqualShares => allocate_in_share(builder, alloc),
            (None, _) => allocate_in_heap(builder, alloc),
        };
        Rewrite::Replace(placement.as_results())
    });
}

fn allocate_in_storage(builder: &mut Builder, alloc: AllocInst, count: u64) -> Placement {
    let storage = builder.storage(Storage {
        element: alloc.element(),
        capacity: Some(count),
        stack: false,
    });
    // Lanes would give a small array more stores than a scratchpad can host.
    let copies = (count <= SMALL_ARRAY_ELEMENTS).then_some(1);
    let count = builder.index(count as i64);
    fill_from_start(builder, alloc, storage.base, count, copies)
}

fn allocate_in_share(builder: &mut Builder, alloc: AllocInst) -> Placement {
    let storage = builder.storage(Storage {
        element: alloc.element(),
        capacity: None,
        stack: false,
    });
    let sizes = checked_dimensions(builder, alloc);
    let count = checked_count(builder, &sizes, storage.capacity);
    claim(builder, storage.base, count);
    fill_from_start(builder, alloc, storage.base, count, None)
}

fn allocate_in_heap(builder: &mut Builder, alloc: AllocInst) -> Placement {
    let sizes = checked_dimensions(builder, alloc);
    let reserve = Op::Reserve(alloc.element());
    let results = builder.add(reserve, &sizes, &[Type::Base, Type::I64], Vec::new());
    let (base, count) = (results[0], results[1]);
    claim(builder, base, count);
    fill_from_start(builder, alloc, base, count, None)
}

fn fill_from_start(
    builder: &mut Builder,
    alloc: AllocInst,
    base: Value,
    count: Value,
    copies: Option<u32>,
) -> Placement {
    let offset = builder.index(0);
    let placement = Placement { base, offset };
    fill(builder, alloc, placement, count, copies);
    placement
}

/// The `Alloc`s whose arrays outlive an iteration of a loop around them, each named by its base.
#[derive(Default)]
struct Escapes {
    /// Those whose arrays a loop may have in its state.
    carried: FxHashSet<Value>,
    /// Those whose arrays a loop may put on a call stack.
    on_call_stack: FxHashSet<Value>,
}

impl Escapes {
    fn of(body: &Region, roots: &Roots) -> Escapes {
        let mut escapes = Escapes::default();
        body.visit(&mut |inst| {
            if inst.op.is_loop() {
                for alloc in allocs_among(inst, &roots_in_state(inst, roots)) {
                    escapes.carried.extend(alloc.fresh_base());
                }
                for alloc in allocs_among(inst, &roots_on_call_stack(inst, roots)) {
                    escapes.on_call_stack.extend(alloc.fresh_base());
                }
            }
        });
        escapes
    }
}

/// Adds an empty arena for each `Alloc` of `in_arenas`, before the outermost loop that its arrays
/// outlive an iteration of.
fn place_arenas(
    builder: &mut Builder,
    region: &mut Region,
    roots: &Roots,
    in_arenas: &FxHashSet<Value>,
    arenas: &mut Arenas,
) {
    for mut inst in builder.reopen(region) {
        if inst.op.is_loop() {
            let mut outliving = roots_in_state(&inst, roots);
            outliving.extend(roots_on_call_stack(&inst, roots));
            for inner in allocs_among(&inst, &outliving) {
                let alloc = inner.as_alloc().expect("the instruction is an allocation");
                if in_arenas.contains(&alloc.base()) && !arenas.contains_key(&alloc.base()) {
                    builder.origin = inner.origin;
                    let arena = Arena::new(builder, alloc.element());
                    let bottom = builder.index(0);
                    arena.set_top(builder, bottom);
                    arenas.insert(alloc.base(), arena);
                }
            }
        }
        for inner in &mut inst.regions {
            place_arenas(builder, inner, roots, in_arenas, arenas);
        }
        builder.push(inst);
    }
    builder.close_into(region);
}

/// Returns the `Alloc`s in a loop that are among `wanted`.
fn allocs_among<'a>(loop_inst: &'a Inst, wanted: &[Root]) -> Vec<&'a Inst> {
    let mut allocs = Vec::new();
    loop_inst.visit(&mut |inst| {
        if let Some(alloc) = inst.as_alloc()
            && wanted.contains(&Root::Fresh(alloc.base()))
        {
            allocs.push(inst);
        }
    });
    allocs
}

/// Returns the arrays that a loop may hand to its next iteration.
fn roots_in_state(loop_inst: &Inst, roots: &Roots) -> Vec<Root> {
    let states = loop_inst.states();
    states.flat_map(|it| roots.of(it.next)).copied().collect()
}

/// Returns the arrays that a loop may put on a call stack that lives outside the loop.
fn roots_on_call_stack(loop_inst: &Inst, roots: &Roots) -> Vec<Root> {
    let mut pushed: Vec<Root> = Vec::new();
    let mut inner_storages: Vec<Value> = Vec::new();
    loop_inst.visit(&mut |inst| {
        if let Some(storage) = inst.as_storage() {
            inner_storages.push(storage.base);
        } else if let Some(store) = inst.as_plain_store()
            && !inner_storages.contains(&store.base())
        {
            pushed.extend(roots.of(store.value()));
        }
    });
    pushed
}
