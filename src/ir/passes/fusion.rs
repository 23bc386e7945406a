//! Loop fusion, for an array that one loop fills in order, as `map` and `tabulate` do.
//!
//! ```text
//! let t = array(n, 0);
//! for i in 0..n { t[i] = f(i); }    =>    for i in 0..n { g(f(i)); }
//! for i in 0..n { g(t[i]); }
//! ```
//!
//! The first loop is the *producer*, and the second the *consumer*. Since the producer writes every
//! element, the array needs no fill in any case. If the consumer is the only other user, the loops
//! become one and the array disappears.
//!
//! Legal when the consumer reads only element `i` in iteration `i`, and the producer's work may
//! move down past everything up to the consumer's end. See `may_delay`.

use cranelift_entity::SecondaryMap;

use crate::base::value::{Check, MAX_DIMENSION, Operation};
use crate::ir::analysis::{Definitions, Roots};
use crate::ir::copy::Renaming;
use crate::ir::rewrite::edit;
use crate::ir::{
    AccessInst, AccessKind, Builder, ForLoop, Function, Inst, InstId, Op, Region, State, Value,
};

/// A fresh array of rank 1.
#[derive(Clone, Copy)]
struct Array {
    base: Value,
    offset: Value,
    length: Value,
}

/// A fusion to make. The numbers are positions in one region.
struct Fusion {
    array: Array,
    alloc: usize,
    producer: usize,
    consumer: usize,
    /// The producer's store to the array, and the value that it stores.
    store: InstId,
    element: Value,
}

struct Finder {
    roots: Roots,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
}

/// Fuses at most one pair of loops, because the analyses know nothing of the fused loop. Returns
/// whether it did, in which case another run may find a further pair.
pub fn fuse_loops(function: &mut Function) -> bool {
    let finder = Finder {
        roots: Roots::new(function),
        definitions: Definitions::of(&function.body),
        uses: function.body.use_counts(),
    };
    let mut fused = false;
    edit(function, |builder, body| {
        fused = fuse_in(body, &finder, builder)
    });
    fused
}

fn fuse_in(region: &mut Region, finder: &Finder, builder: &mut Builder) -> bool {
    for inner in region.insts.iter_mut().flat_map(|inst| &mut inst.regions) {
        if fuse_in(inner, finder, builder) {
            return true;
        }
    }
    for alloc in 0..region.insts.len() {
        let Some(array) = fresh_array(&region.insts[alloc]) else {
            continue;
        };
        let later = alloc + 1..region.insts.len();
        let mut users = later.filter(|&user| count_uses(&region.insts[user], array.base) > 0);
        let Some(producer) = users.next() else {
            continue;
        };
        let consumer = users.next();
        let Some(store) = finder.filling_store(&region.insts[producer], array) else {
            continue;
        };
        let fusion = consumer
            .filter(|&consumer| finder.may_fuse(&region.insts[producer..=consumer], array))
            .map(|consumer| Fusion {
                array,
                alloc,
                producer,
                consumer,
                store: store.id(),
                element: store.value(),
            });
        region.insts[alloc].remove_fill();
        if let Some(fusion) = fusion {
            fusion.apply(region, builder);
            return true;
        }
    }
    false
}

fn fresh_array(inst: &Inst) -> Option<Array> {
    let alloc = inst.as_alloc()?;
    let &[length] = alloc.dimensions() else {
        return None;
    };
    Some(Array {
        base: alloc.base(),
        offset: alloc.offset(),
        length,
    })
}

fn count_uses(inst: &Inst, value: Value) -> u32 {
    let mut count = 0;
    inst.each_use(&mut |used| count += u32::from(used == value));
    count
}

/// Returns the accesses in `insts`, at any depth, but for those to `array`.
fn other_accesses(insts: &[Inst], array: Array) -> Vec<AccessInst<'_>> {
    let mut accesses = Vec::new();
    for inst in insts {
        inst.visit(&mut |inner| accesses.extend(inner.as_access()));
    }
    accesses.retain(|access| access.base() != array.base);
    accesses
}

impl Finder {
    /// Views `inst` as a loop, if it is `for i in 0..length`.
    fn loop_over<'a>(&self, inst: &'a Inst, array: Array) -> Option<ForLoop<'a>> {
        inst.as_for().filter(|for_loop| {
            !for_loop.counting().inclusive
                && self.definitions.constant(for_loop.start()) == Some(0)
                && for_loop.end() == array.length
                && self.definitions.constant(for_loop.step()) == Some(1)
        })
    }

    /// Returns whether an access is to `array[counter]`.
    fn is_at_counter(&self, access: AccessInst, array: Array, counter: Value) -> bool {
        let addends = self.definitions.operands_of(access.index(), Operation::Add);
        access.base() == array.base
            && (addends == Some((array.offset, counter))
                || addends == Some((counter, array.offset)))
    }

    /// Returns the store, if `inst` is a loop that writes every element of the array and has no
    /// other use for it.
    fn filling_store<'a>(&self, inst: &'a Inst, array: Array) -> Option<AccessInst<'a>> {
        let for_loop = self.loop_over(inst, array)?;
        if count_uses(inst, array.base) != 1 {
            return None;
        }
        let mut accesses = for_loop.body().insts.iter().filter_map(Inst::as_access);
        accesses.find(|&access| {
            access.kind() == AccessKind::Store
                && self.is_at_counter(access, array, for_loop.counter())
        })
    }

    /// Judges the instructions from the producer to the consumer, both included.
    fn may_fuse(&self, insts: &[Inst], array: Array) -> bool {
        let [producer, .., consumer] = insts else {
            return false;
        };
        let Some(consumer_loop) = self.loop_over(consumer, array) else {
            return false;
        };
        // Lanes that the source asks for are kept as they are.
        let has_lanes = |inst: &Inst| inst.as_for().is_some_and(|it| it.info().lanes().is_some());
        if has_lanes(producer) || has_lanes(consumer) {
            return false;
        }
        let loads = consumer_loop.body().count(|inst| {
            inst.as_access().is_some_and(|access| {
                !access.writes() && self.is_at_counter(access, array, consumer_loop.counter())
            })
        });
        let has_other_uses = self.uses[array.base] as usize != 1 + loads;
        !has_other_uses && self.may_delay(producer, &insts[1..], array)
    }

    /// Returns whether the producer's work may move down past the `passed` instructions.
    fn may_delay(&self, producer: &Inst, passed: &[Inst], array: Array) -> bool {
        let is_fence = |inst: &Inst| matches!(inst.op, Op::Fence | Op::Cluster(_) | Op::Print(_));
        if producer.any(&is_fence) || passed.iter().any(|inst| inst.any(&is_fence)) {
            return false;
        }
        // An exception in the producer must not come to wait for a loop that never ends.
        if passed
            .iter()
            .any(|inst| inst.any(&|inner| inner.op.is_while()))
        {
            return false;
        }
        let is_needed_early =
            |&result: &Value| passed.iter().any(|inst| count_uses(inst, result) > 0);
        if producer.results.iter().any(is_needed_early) {
            return false;
        }
        let delayed = other_accesses(std::slice::from_ref(producer), array);
        let overtaking = other_accesses(passed, array);
        let conflict = |a: &AccessInst, b: &AccessInst| {
            (a.writes() || b.writes()) && self.roots.may_alias(a.base(), b.base())
        };
        !delayed
            .iter()
            .any(|a| overtaking.iter().any(|b| conflict(a, b)))
    }
}

impl Fusion {
    fn apply(&self, region: &mut Region, builder: &mut Builder) {
        let producer = region.insts.remove(self.producer);
        let consumer = &mut region.insts[self.consumer - 1];
        builder.note_fusion(producer.origin, consumer.origin);
        let element = self.merge_producer(producer, consumer, builder);
        let mut renaming = Renaming::default();
        remove_loads(consumer.body_mut(), self.array.base, element, &mut renaming);

        // The array is gone, but a length that no array can have must still raise.
        builder.origin = region.insts.remove(self.alloc).origin;
        builder.insert_at(&mut region.insts, self.alloc, |builder| {
            let largest_natural = builder.index(i64::MAX);
            let largest_dimension = builder.index(MAX_DIMENSION as i64);
            renaming.insert(self.array.offset, builder.index(0));
            let length = builder.check(Check::SIZE, self.array.length, largest_natural);
            builder.check(Check::CAPACITY, length, largest_dimension);
        });
        renaming.apply_in(region);
    }

    /// Copies the producer's body to the start of the consumer's, and gives the consumer the
    /// producer's state. Returns the copy of the value that the producer stored.
    fn merge_producer(
        &self,
        mut producer: Inst,
        consumer: &mut Inst,
        builder: &mut Builder,
    ) -> Value {
        let body = producer.body_mut();
        body.insts.retain(|inst| inst.id != self.store);
        body.yields.push(self.element);

        let producer = producer.as_for().expect("the producer is a loop");
        let counter = consumer.as_for().expect("the consumer is a loop").counter();
        let mut yields = builder.insert_at(&mut consumer.body_mut().insts, 0, |builder| {
            builder.add_iteration(producer.body(), counter, producer.state_params())
        });
        let element = yields.pop().expect("the element is the last yield");
        for (position, state) in producer.states().enumerate() {
            let next = yields[position];
            consumer.add_for_state(State { next, ..state }, producer.final_state()[position]);
        }
        if let Op::For(info) = &mut consumer.op {
            info.parallel &= producer.info().parallel;
        }
        element
    }
}

/// Removes every load from `base`, and lets `element` stand for its value.
fn remove_loads(region: &mut Region, base: Value, element: Value, renaming: &mut Renaming) {
    region.insts.retain_mut(|inst| {
        for inner in &mut inst.regions {
            remove_loads(inner, base, element, renaming);
        }
        let Some(load) = inst.as_access().filter(|access| access.base() == base) else {
            return true;
        };
        renaming.insert(load.loaded(), element);
        false
    });
}
