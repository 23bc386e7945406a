//! Spares the work of arrays that one loop fills in order, as `map` and `tabulate` do.
//!
//! Such an array needs no first value. If one later loop reads it in the same order and nothing else does, the two
//! loops become one and the array goes.

use cranelift_entity::SecondaryMap;

use super::counting::iterate;
use crate::base::value::{Check, MAX_DIMENSION, Operation};
use crate::ir::analysis::{Definitions, Roots};
use crate::ir::walk::{Renaming, State, edit, renamed};
use crate::ir::{Access, AccessKind, Builder, Function, Inst, Loop, Op, Region, Value};

struct Fuser<'a> {
    builder: &'a mut Builder,
    roots: Roots,
    definitions: Definitions,
    uses: SecondaryMap<Value, u32>,
    fused: bool,
}

/// An array of rank 1.
#[derive(Clone, Copy)]
struct Fresh {
    base: Value,
    offset: Value,
    length: Value,
}

/// Gives whether two loops became one, after which a further pair may.
pub fn fuse_loops(function: &mut Function) -> bool {
    let (roots, mut fused) = (Roots::new(function), false);
    edit(function, |builder, mut body| {
        let mut fuser = Fuser {
            builder,
            roots,
            definitions: Definitions::of(&body),
            uses: body.use_counts(),
            fused: false,
        };
        fuser.region(&mut body);
        fused = fuser.fused;
        body
    });
    fused
}

fn mentions(inst: &Inst, value: Value) -> u32 {
    let mut count = 0;
    inst.each_use(&mut |used| count += u32::from(used == value));
    count
}

impl Fuser<'_> {
    fn region(&mut self, region: &mut Region) {
        region
            .insts
            .iter_mut()
            .flat_map(|inst| &mut inst.regions)
            .for_each(|inner| self.region(inner));
        for at in 0..region.insts.len() {
            // The side tables know nothing of a fused loop.
            let (Op::Alloc { rank: 1, .. }, false) = (region.insts[at].op, self.fused) else {
                continue;
            };
            let alloc = &region.insts[at];
            let array = Fresh {
                base: alloc.results[0],
                offset: alloc.results[1],
                length: alloc.args[0],
            };
            let users: Vec<usize> = (at + 1..region.insts.len())
                .filter(|&user| mentions(&region.insts[user], array.base) > 0)
                .take(2)
                .collect();
            let Some(store) = users
                .first()
                .and_then(|&first| self.filling_store(&region.insts[first], array))
            else {
                continue;
            };
            region.insts[at].args.truncate(1);
            if let [producer, consumer] = users[..]
                && self.can_fuse(&region.insts[producer..=consumer], array)
            {
                self.fuse(region, [at, producer, consumer], store, array);
                return;
            }
        }
    }

    fn goes_over(&self, inst: &Inst, array: Fresh) -> bool {
        matches!(inst.op, Op::For(this) if !this.counting.inclusive)
            && (
                self.definitions.constant(inst.args[0]),
                inst.args[1],
                self.definitions.constant(inst.args[2]),
            ) == (Some(0), array.length, Some(1))
    }

    fn is_own_element(
        &self,
        access: &Inst,
        wanted: AccessKind,
        array: Fresh,
        counter: Value,
    ) -> bool {
        matches!(access.op, Op::Access(Access { kind, .. }) if kind == wanted)
            && access.args[0] == array.base
            && self
                .definitions
                .binary(access.args[1], Operation::Add)
                .is_some_and(|sum| sum == (array.offset, counter) || sum == (counter, array.offset))
    }

    /// The position of the store, if a loop writes every element and has no other use for the array.
    fn filling_store(&self, inst: &Inst, array: Fresh) -> Option<usize> {
        let body = inst
            .regions
            .first()
            .filter(|_| self.goes_over(inst, array) && mentions(inst, array.base) == 1)?;
        body.insts
            .iter()
            .position(|inner| self.is_own_element(inner, AccessKind::Store, array, body.params[0]))
    }

    /// `span` is from the producer to the consumer. The producer's work moves down past all of it.
    fn can_fuse(&self, span: &[Inst], array: Fresh) -> bool {
        let (producer, consumer) = (&span[0], &span[span.len() - 1]);
        if !self.goes_over(consumer, array)
            || [producer, consumer].iter().any(|inst| {
                matches!(
                    inst.op,
                    Op::For(Loop {
                        parallel: true,
                        copies: Some(2..),
                        ..
                    })
                )
            })
        {
            return false;
        }
        let mut reads = 0;
        consumer.visit(&mut |inner| {
            reads += u32::from(self.is_own_element(
                inner,
                AccessKind::Load,
                array,
                consumer.regions[0].params[0],
            ))
        });
        let touches = |insts: &[Inst]| {
            let mut touches: Vec<(Value, bool)> = Vec::new();
            for inst in insts {
                inst.visit(&mut |inner| {
                    touches.extend(
                        inner
                            .op
                            .as_access()
                            .map(|fused| (inner.args[0], fused.access.writes())),
                    )
                });
            }
            touches.retain(|touch| touch.0 != array.base);
            touches
        };
        let (moved, passed) = (touches(&span[..1]), touches(&span[1..]));
        self.uses[array.base] == 1 + reads
            && !span.iter().any(|inst| inst.any(&|inner| matches!(inner.op, Op::Fence | Op::Cluster(_))))
            // An exception in the producer must not come to wait for a loop that never ends.
            && !span[1..].iter().any(|inst| inst.any(&|inner| inner.op == Op::While))
            && producer.results.iter().all(|&result| span[1..].iter().all(|inst| mentions(inst, result) == 0))
            && !moved.iter().any(|a| passed.iter().any(|b| (a.1 || b.1) && self.roots.may_overlap(a.0, b.0)))
    }

    fn fuse(
        &mut self,
        region: &mut Region,
        [alloc, producer, consumer]: [usize; 3],
        store: usize,
        array: Fresh,
    ) {
        self.fused = true;
        let mut first = region.insts.remove(producer);
        let second = &mut region.insts[consumer - 1];
        let element = first.regions[0].insts.remove(store).args[2];
        first.regions[0].yields.push(element);

        self.builder.open(Vec::new());
        let states: Vec<State> = first.states().collect();
        let params: Vec<Value> = states.iter().map(|state| state.param).collect();
        let made = iterate(
            self.builder,
            &first.regions[0],
            second.regions[0].params[0],
            &params,
        );
        second.regions[0]
            .insts
            .splice(0..0, self.builder.close(Vec::new()).insts);
        for ((state, &next), &result) in states.into_iter().zip(&made).zip(&first.results) {
            second.add_state(State { next, ..state }, result);
        }
        if let (Op::For(first), Op::For(second)) = (first.op, &mut second.op) {
            second.parallel &= first.parallel;
        }
        let mut renaming = Renaming::default();
        drop_loads(
            &mut second.regions[0],
            array.base,
            made[made.len() - 1],
            &mut renaming,
        );

        // The length must still be one that an array can have.
        self.builder.origin = region.insts[alloc].origin;
        self.builder.open(Vec::new());
        let [positive, largest, offset] =
            [i64::MAX, MAX_DIMENSION as i64, 0].map(|number| self.builder.index(number));
        let length = self.builder.check(Check::SIZE, array.length, positive);
        self.builder.check(Check::CAPACITY, length, largest);
        region
            .insts
            .splice(alloc..=alloc, self.builder.close(Vec::new()).insts);
        renaming.insert(array.offset, offset);
        region.rename(&renaming);
    }
}

fn drop_loads(region: &mut Region, base: Value, element: Value, renaming: &mut Renaming) {
    region.insts.retain_mut(|inst| {
        inst.regions
            .iter_mut()
            .for_each(|inner| drop_loads(inner, base, element, renaming));
        let is_load = inst.args.first() == Some(&base);
        if is_load {
            renaming.insert(inst.results[0], renamed(renaming, element));
        }
        !is_load
    });
}
