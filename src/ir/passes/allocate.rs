//! Gives each `Alloc` a piece of memory of its own, for the whole run.
//!
//! Usually only the newest array from an `Alloc` is alive, so each takes the place of the last and nothing is
//! allocated at run time. Where a loop carries arrays from one iteration to the next, they are stacked: a cell in
//! memory holds the top, and is cleared each time that loop starts.

use rustc_hash::FxHashMap;

use super::counting::add_loop;
use crate::base::value::ScalarType::{self, I64};
use crate::base::value::{Check, Counting, MAX_DIMENSION, Operation};
use crate::ir::analysis::{Definitions, Root, Roots};
use crate::ir::walk::{edit, keep, rewrite};
use crate::ir::{
    Access, AccessKind, Builder, Function, Inst, Loop, Op, Region, Storage, Type, Value,
};

/// A larger array takes a share of the free memory, so that it is refused only if the program gets to it.
const LARGEST_FIXED_BYTES: u64 = 1 << 20;

/// The memory for arrays that are alive together.
#[derive(Clone, Copy)]
pub struct Arena {
    base: Value,
    capacity: Value,
    cell: Value,
}

impl Arena {
    pub fn new(builder: &mut Builder, element: ScalarType) -> Arena {
        let (base, capacity) = add_storage(
            builder,
            Storage {
                element,
                capacity: None,
                stack: false,
            },
        );
        let (cell, _) = add_storage(
            builder,
            Storage {
                element: I64,
                capacity: Some(1),
                stack: false,
            },
        );
        Arena {
            base,
            capacity,
            cell,
        }
    }

    pub fn top(self, builder: &mut Builder) -> Value {
        let first = builder.index(0);
        builder.simple(
            Op::Access(Access::plain(AccessKind::Load, I64)),
            &[self.cell, first],
            Type::I64,
        )
    }

    pub fn set_top(self, builder: &mut Builder, top: Value) {
        let first = builder.index(0);
        add_store(builder, I64, [self.cell, first, top]);
    }

    /// Stands for `alloc`, and gives its results.
    pub fn take(self, builder: &mut Builder, alloc: &Inst) -> Vec<Value> {
        let offset = self.top(builder);
        let room = builder.compute(Operation::Sub, &[self.capacity, offset]);
        let count = checked_count(builder, alloc, self.base, room);
        let top = builder.compute(Operation::Add, &[offset, count]);
        self.set_top(builder, top);
        fill(builder, alloc, self.base, offset, count)
    }
}

pub fn add_storage(builder: &mut Builder, storage: Storage) -> (Value, Value) {
    let results = builder.add(
        Op::Storage(storage),
        &[],
        &[Type::Base, Type::I64],
        Vec::new(),
    );
    (results[0], results[1])
}

pub fn add_store(builder: &mut Builder, element: ScalarType, args: [Value; 3]) {
    builder.add(
        Op::Access(Access::plain(AccessKind::Store, element)),
        &args,
        &[],
        Vec::new(),
    );
}

pub fn allocate(function: &mut Function) {
    if !function
        .body
        .any(&|inst| matches!(inst.op, Op::Alloc { .. }))
    {
        return;
    }
    let (roots, definitions) = (Roots::new(function), Definitions::of(&function.body));
    let mut arenas: FxHashMap<Value, Arena> = FxHashMap::default();
    edit(function, |builder, body| {
        place_arenas(builder, body, &roots, &mut arenas)
    });
    rewrite(function, &mut |builder, inst| {
        let Op::Alloc { element, rank } = inst.op else {
            return keep(builder, inst);
        };
        if let Some(arena) = arenas.get(&inst.results[0]) {
            return Some(arena.take(builder, &inst));
        }
        let multiply = |count: u64, &size: &Value| {
            count.checked_mul(
                definitions
                    .constant(size)
                    .filter(|&size| size <= MAX_DIMENSION)?,
            )
        };
        let fixed = inst.args[..rank.into()].iter().try_fold(1, multiply);
        let capacity = fixed.filter(|&count| count <= LARGEST_FIXED_BYTES / element.bytes() as u64);
        let (base, room) = add_storage(
            builder,
            Storage {
                element,
                capacity,
                stack: false,
            },
        );
        let count = match capacity {
            Some(count) => builder.index(count as i64),
            None => checked_count(builder, &inst, base, room),
        };
        let offset = builder.index(0);
        Some(fill(builder, &inst, base, offset, count))
    });
}

/// Makes an arena before the outermost loop that carries the arrays of each `Alloc` inside it.
fn place_arenas(
    builder: &mut Builder,
    region: Region,
    roots: &Roots,
    arenas: &mut FxHashMap<Value, Arena>,
) -> Region {
    builder.open(region.params);
    for mut inst in region.insts {
        if inst.op.is_loop() {
            let carried = carried_roots(&inst, roots);
            inst.visit(&mut |inner| {
                if let Op::Alloc { element, .. } = inner.op
                    && carried.contains(&Root::Fresh(inner.results[0]))
                    && !arenas.contains_key(&inner.results[0])
                {
                    builder.origin = inner.origin;
                    let (arena, empty) = (Arena::new(builder, element), builder.index(0));
                    arena.set_top(builder, empty);
                    arenas.insert(inner.results[0], arena);
                }
            });
        }
        inst.regions = inst
            .regions
            .into_iter()
            .map(|inner| place_arenas(builder, inner, roots, arenas))
            .collect();
        builder.push(inst);
    }
    builder.close(region.yields)
}

/// The arrays that a loop may hand to a later iteration: in its state, or on a stack from outside it.
fn carried_roots(inst: &Inst, roots: &Roots) -> Vec<Root> {
    let mut carried: Vec<Root> = inst
        .states()
        .flat_map(|state| roots.of(state.next))
        .copied()
        .collect();
    let mut own_stacks = Vec::new();
    inst.visit(&mut |inner| match inner.op {
        Op::Storage(_) => own_stacks.push(inner.results[0]),
        Op::Access(Access {
            kind: AccessKind::Store,
            ..
        }) if !own_stacks.contains(&inner.args[0]) => {
            carried.extend(roots.of(inner.args[2]));
        }
        _ => {}
    });
    carried
}

/// The number of elements, once it is known to be at most `room`. Accesses to `base` wait for that.
fn checked_count(builder: &mut Builder, alloc: &Inst, base: Value, room: Value) -> Value {
    let Op::Alloc { rank, .. } = alloc.op else {
        unreachable!("only an allocation has a size")
    };
    let [one, largest, positive] =
        [1, MAX_DIMENSION as i64, i64::MAX].map(|number| builder.index(number));
    let (mut count, mut limit) = (one, room);
    // Multiplying last lets an array with a zero dimension be as wide as it likes.
    let sizes: Vec<Value> = alloc.args[..rank.into()]
        .iter()
        .map(|&size| builder.check(Check::SIZE, size, positive))
        .collect();
    let least = sizes[1..].iter().fold(sizes[0], |least, &size| {
        builder.compute(Operation::Min, &[least, size])
    });
    for (axis, &size) in sizes.iter().enumerate() {
        if rank > 1 {
            let (so_far, is_empty) = (
                builder.compute(Operation::Max, &[count, one]),
                builder.compute(Operation::Lt, &[least, one]),
            );
            let share = if axis == 0 {
                room
            } else {
                builder.compute(Operation::Div, &[room, so_far])
            };
            limit = builder.select(is_empty, largest, share);
        }
        let size = builder.check(Check::CAPACITY, size, limit);
        count = if axis == 0 {
            size
        } else {
            builder.compute(Operation::Mul, &[count, size])
        };
    }
    builder.add(Op::Claim, &[base, count], &[], Vec::new());
    count
}

fn fill(
    builder: &mut Builder,
    alloc: &Inst,
    base: Value,
    offset: Value,
    count: Value,
) -> Vec<Value> {
    if let Op::Alloc { element, rank } = alloc.op
        && let Some(&value) = alloc.args.get(usize::from(rank))
    {
        let (range, this) = (
            [builder.index(0), count, builder.index(1)],
            Loop {
                counting: Counting::INDICES,
                parallel: true,
                copies: Some(1),
            },
        );
        add_loop(builder, this, range, &[], |builder, counter, _| {
            let index = builder.compute(Operation::Add, &[offset, counter]);
            add_store(builder, element, [base, index, value]);
            Vec::new()
        });
    }
    vec![base, offset]
}
