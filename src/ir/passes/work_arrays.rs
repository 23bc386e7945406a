//! Fills a large *work array* once, in front of the loop that makes it, and then restores only the
//! elements that each iteration has written. C often sizes such an array for the worst case.
//!
//! ```text
//! for r in runs {                           let t = array(0, 2048);
//!     let t = array(0, 2048);               for r in runs {
//!     for i in lo..hi { t[i] = a[i]; }  =>      for i in lo..hi { t[i] = a[i]; }
//!     merge(t);                                 merge(t);
//! }                                             for i in lo..hi { t[i] = 0; }
//!                                           }
//! ```
//!
//! Legal when only plain accesses use the array's base, no loop around it is parallel, and each
//! store can be done again: it runs in every iteration of a loop beside the `Alloc`, and its index
//! depends only on that loop's counter and on values from before the loop.

use crate::ir::analysis::{Definitions, Slice};
use crate::ir::copy::Renaming;
use crate::ir::rewrite::edit;
use crate::ir::{
    AccessInst, Address, AllocInst, Builder, ForLoop, Function, Inst, LoopInfo, Region, Value,
};

/// A smaller array is quickly filled, and a copy of its own keeps the iterations independent.
const LEAST_ELEMENTS: u64 = 512;
/// Each store gets a loop, which in the worst case is as long as the fill.
const MOST_STORES: usize = 3;

pub fn hoist_work_arrays(function: &mut Function) {
    let makes_array = |inst: &Inst| inst.op.is_loop() && inst.any(&|it| it.as_alloc().is_some());
    if !function.body.any(&makes_array) {
        return;
    }
    let definitions = Definitions::of(&function.body);
    edit(function, |builder, body| {
        hoist_from_loops(builder, body, &definitions)
    });
}

/// `region` is in no loop.
fn hoist_from_loops(builder: &mut Builder, region: &mut Region, definitions: &Definitions) {
    for mut inst in builder.reopen(region) {
        if inst.op.is_loop() {
            for alloc in take_work_arrays(builder, &mut inst, definitions) {
                builder.push(alloc);
            }
        } else {
            for inner in &mut inst.regions {
                hoist_from_loops(builder, inner, definitions);
            }
        }
        builder.push(inst);
    }
    builder.close_into(region);
}

/// Removes the `Alloc`s of work arrays from an instruction's regions, and returns them.
fn take_work_arrays(
    builder: &mut Builder,
    inst: &mut Inst,
    definitions: &Definitions,
) -> Vec<Inst> {
    let mut taken = Vec::new();
    if inst.as_for().is_some_and(|it| it.info().parallel) {
        return taken;
    }
    // The arrays of a header live on in the body, so nothing can be restored at its end.
    let header = inst.as_while().map(|it| it.header().id);
    for region in inst.regions.iter_mut().filter(|it| Some(it.id) != header) {
        for inner in &mut region.insts {
            taken.extend(take_work_arrays(builder, inner, definitions));
        }
        let mut restoring = Vec::new();
        let mut work_arrays = Vec::new();
        for candidate in &region.insts {
            if let Some(alloc) = candidate.as_alloc().filter(|&it| is_large(it, definitions))
                && let Some(stores) = repeatable_stores(region, alloc.base(), definitions)
            {
                let fill = alloc.fill().expect("it has a constant fill");
                builder.append_to(&mut restoring, |builder| {
                    stores
                        .iter()
                        .for_each(|it| it.add_with_value(builder, fill));
                });
                work_arrays.push(candidate.id);
            }
        }
        taken.extend(
            region
                .insts
                .extract_if(.., |it| work_arrays.contains(&it.id)),
        );
        region.insts.extend(restoring);
    }
    taken
}

/// Returns whether an array has many elements, and only constants for its size and its fill.
/// Folding has put those at the top of the function.
fn is_large(alloc: AllocInst, definitions: &Definitions) -> bool {
    let multiply =
        |count: u64, &dimension: &Value| count.checked_mul(definitions.constant(dimension)?);
    let count = alloc.dimensions().iter().try_fold(1, multiply);
    let has_constant_fill = alloc
        .fill()
        .is_some_and(|it| definitions.constant(it).is_some());
    // A size that cannot be allocated must not raise earlier than it did.
    has_constant_fill && count.is_some_and(|it| (LEAST_ELEMENTS..1 << 20).contains(&it))
}

/// A store in a loop, with the instructions of that loop that compute its index.
struct RepeatableStore<'a> {
    for_loop: ForLoop<'a>,
    index_code: Vec<&'a Inst>,
    store: AccessInst<'a>,
}

/// Returns all the stores to an array, unless one cannot be repeated or the array has another use.
fn repeatable_stores<'a>(
    region: &'a Region,
    base: Value,
    definitions: &Definitions,
) -> Option<Vec<RepeatableStore<'a>>> {
    let mut stores = Vec::new();
    for for_loop in region.insts.iter().filter_map(Inst::as_for) {
        let own = for_loop
            .body()
            .insts
            .iter()
            .filter_map(Inst::as_plain_store);
        for store in own.filter(|it| it.base() == base) {
            stores.push(RepeatableStore::of(for_loop, store, definitions)?);
        }
    }
    let loads = region.count(|it| it.as_plain_load().is_some_and(|load| load.base() == base));
    let has_no_other_use = region.use_counts()[base] as usize == loads + stores.len();
    (has_no_other_use && stores.len() <= MOST_STORES).then_some(stores)
}

impl<'a> RepeatableStore<'a> {
    fn of(for_loop: ForLoop<'a>, store: AccessInst<'a>, definitions: &Definitions) -> Option<Self> {
        let body = &for_loop.body().insts;
        let slice = Slice::of(body.iter(), &[store.index()]);
        let index_code: Vec<&Inst> = body.iter().filter(|it| slice.contains(it)).collect();
        let can_repeat = |inst: &&Inst| {
            inst.op.is_expression() && (definitions.is_pure(inst) || inst.as_check().is_some())
        };
        let reads_state = for_loop.state_params().iter().any(|&it| slice.needs(it));
        // A loop of a known length is likely to go over most of the array.
        let is_long = definitions
            .constant_trips(for_loop)
            .is_some_and(|it| it >= LEAST_ELEMENTS / 4);
        let is_repeatable = index_code.iter().all(can_repeat) && !reads_state && !is_long;
        is_repeatable.then_some(RepeatableStore {
            for_loop,
            index_code,
            store,
        })
    }

    /// Adds a loop that stores `value` to the same elements.
    fn add_with_value(&self, builder: &mut Builder, value: Value) {
        let info = LoopInfo {
            counting: self.for_loop.counting(),
            weight: Some(0),
            ..LoopInfo::SEQUENTIAL
        };
        builder.origin = self.store.origin();
        builder.for_loop(info, self.for_loop.range(), &[], |builder, counter, _| {
            let mut renaming = Renaming::default();
            renaming.insert(self.for_loop.counter(), counter);
            for inst in &self.index_code {
                builder.add_copy(inst, &mut renaming);
            }
            let address = Address {
                base: self.store.base(),
                index: renaming.get(self.store.index()),
            };
            builder.store(address, value);
            Vec::new()
        });
    }
}
