//! Scalar replacement: keeps an array element in loop state, so that the next iteration need not
//! load it.
//!
//! ```text
//! for i in 1..n {                  loop last = a[0] for i in 1..n {
//!     a[i] = a[i - 1] + 1;    =>       let next = last + 1; a[i] = next; next
//! }                                }
//! ```
//!
//! The element is one that the previous iteration stored, one that it loaded, or one that the loop
//! never changes. Only innermost `for` loops are changed.
//!
//! Legal when every iteration makes the accesses, and no other store in the loop may write the
//! element. The first iteration's load moves in front of the loop. It runs only if the loop runs at
//! all, because it may be out of bounds otherwise.

use rustc_hash::FxHashSet;

use super::iterations;
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::copy::Renaming;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{AccessInst, Builder, ForLoop, Function, Inst, InstId, Op, State, Value};

/// Larger loops are left alone. Every two accesses are compared, and the largest fabric has no more
/// ports than this.
const MOST_ACCESSES: usize = 256;

/// Which elements to carry.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Only stored elements whose index moves with the counter. This takes a recurrence out of
    /// memory.
    MovingStores,
    /// Also loaded and invariant elements. This costs operators, and spares the memory banks.
    AllElements,
}

pub fn carry_elements(function: &mut Function, signature: &Signature, reach: Reach) {
    let finder = Finder {
        accesses: Accesses::new(function, signature),
        definitions: Definitions::of(&function.body),
        reach,
    };
    let mut renaming = Renaming::default();
    rewrite(function, |builder, mut inst| {
        let Some(for_loop) = inst.as_for() else {
            return Rewrite::Keep(inst);
        };
        let carried = finder.carried_loads(for_loop);
        if carried.is_empty() {
            return Rewrite::Keep(inst);
        }
        let first_values = preload(builder, for_loop, &carried);
        for (load, first) in carried.iter().zip(first_values) {
            inst.body_mut().insts.retain(|inner| inner.id != load.inst);
            match load.source {
                Source::Invariant => renaming.insert(load.value, first),
                Source::PreviousIteration(next) => {
                    let result = builder.value_like(load.value);
                    inst.add_for_state(
                        State {
                            first,
                            param: load.value,
                            next,
                        },
                        result,
                    );
                }
            }
        }
        Rewrite::Keep(inst)
    });
    renaming.apply_in(&mut function.body);
}

/// A load that is to leave its loop.
struct CarriedLoad {
    inst: InstId,
    value: Value,
    /// The instructions of the body that compute the load's address, and then the load itself.
    slice: FxHashSet<InstId>,
    source: Source,
}

/// Where a load's element comes from after the first iteration.
#[derive(Clone, Copy)]
enum Source {
    /// It is the same element in every iteration, and nothing writes it.
    Invariant,
    /// It is what this value was in the previous iteration.
    PreviousIteration(Value),
}

/// The backward slice of a load: the load, and all that it needs from the loop's body.
struct Slice {
    insts: FxHashSet<InstId>,
    uses_counter: bool,
    has_check: bool,
}

struct Finder {
    accesses: Accesses,
    definitions: Definitions,
    reach: Reach,
}

impl Finder {
    fn carried_loads(&self, for_loop: ForLoop) -> Vec<CarriedLoad> {
        let id = for_loop.id();
        let access_count = self.accesses.within(id.inst()).len();
        if !self.accesses.loops.is_innermost(id) || access_count > MOST_ACCESSES {
            return Vec::new();
        }
        let every_iteration = for_loop.body().insts.iter();
        every_iteration
            .filter_map(|inst| self.carried_load(inst, for_loop))
            .collect()
    }

    fn carried_load(&self, inst: &Inst, for_loop: ForLoop) -> Option<CarriedLoad> {
        let load = inst.as_plain_load()?;
        let slice = self.slice(load, for_loop)?;
        if self.reach == Reach::MovingStores && !slice.uses_counter {
            return None;
        }
        // The check would stay in the loop without its load, and could not be given a value.
        if self.reach == Reach::AllElements && slice.has_check {
            return None;
        }
        let writers = self
            .accesses
            .writers_of(self.accesses.of(inst.id), for_loop.id());
        let source = match writers[..] {
            [] if !slice.uses_counter => Source::Invariant,
            [] if self.reach == Reach::AllElements => self.earlier_load(load, for_loop)?,
            [writer] if !for_loop.info().parallel => {
                self.earlier_store(load, writer.inst, for_loop)?
            }
            _ => return None,
        };
        Some(CarriedLoad {
            inst: inst.id,
            value: load.loaded(),
            slice: slice.insts,
            source,
        })
    }

    /// Finds a load that read the same element in the previous iteration.
    fn earlier_load(&self, load: AccessInst, for_loop: ForLoop) -> Option<Source> {
        let mut loads = for_loop.body().insts.iter().filter_map(Inst::as_plain_load);
        let ahead = loads.find(|&other| self.trails(load, other, for_loop))?;
        Some(Source::PreviousIteration(ahead.loaded()))
    }

    /// Checks that `writer` is a store that wrote the load's element in the previous iteration.
    fn earlier_store(&self, load: AccessInst, writer: InstId, for_loop: ForLoop) -> Option<Source> {
        let mut every_iteration = for_loop.body().insts.iter();
        let store = every_iteration
            .find(|inst| inst.id == writer)?
            .as_plain_store()?;
        self.trails(load, store, for_loop)
            .then(|| Source::PreviousIteration(store.value()))
    }

    /// Returns whether `load` has the address that `ahead` had one iteration earlier.
    fn trails(&self, load: AccessInst, ahead: AccessInst, for_loop: ForLoop) -> bool {
        let Some(step_word) = self.definitions.constant(for_loop.step()) else {
            return false;
        };
        let step = for_loop.counting().step_ty.integer(step_word);
        let trailing = self.accesses.of(load.id());
        let leading = self.accesses.of(ahead.id());
        load.base() == ahead.base()
            && self
                .accesses
                .trails_by_one_iteration(trailing, leading, for_loop, step)
    }

    /// Returns the load's slice, if that can run before the loop: it has only arithmetic and
    /// checks, it does not read the loop's state, and it does not choose the array.
    fn slice(&self, load: AccessInst, for_loop: ForLoop) -> Option<Slice> {
        let mut needed = FxHashSet::from_iter([load.base(), load.index()]);
        let mut insts = FxHashSet::from_iter([load.id()]);
        for inst in for_loop.body().insts.iter().rev() {
            if !inst.results.iter().any(|result| needed.contains(result)) {
                continue;
            }
            let can_move = self.definitions.is_pure(inst) || matches!(inst.op, Op::Check(_));
            if !can_move || inst.results.contains(&load.base()) {
                return None;
            }
            needed.extend(inst.args.iter().copied());
            insts.insert(inst.id);
        }
        if for_loop
            .state_params()
            .iter()
            .any(|param| needed.contains(param))
        {
            return None;
        }
        let mut checks = for_loop
            .body()
            .insts
            .iter()
            .filter(|inst| inst.as_check().is_some());
        Some(Slice {
            has_check: checks.any(|check| insts.contains(&check.id)),
            insts,
            uses_counter: needed.contains(&for_loop.counter()),
        })
    }
}

/// Adds the first iteration's loads before the loop, and returns their values. Those are zeros if
/// the loop has no iterations.
fn preload(builder: &mut Builder, for_loop: ForLoop, carried: &[CarriedLoad]) -> Vec<Value> {
    let runs = iterations::has_iterations(builder, for_loop);
    let loads = builder.region(|builder| {
        let mut renaming = Renaming::default();
        renaming.insert(for_loop.counter(), for_loop.start());
        for load in carried {
            let body = for_loop.body().insts.iter();
            for inst in body.filter(|inst| load.slice.contains(&inst.id)) {
                builder.add_copy(inst, &mut renaming);
            }
        }
        carried
            .iter()
            .map(|load| renaming.get(load.value))
            .collect()
    });
    let zeros = builder.region(|builder| {
        carried
            .iter()
            .map(|load| builder.zero(builder.types[load.value]))
            .collect()
    });
    builder.branch(runs, loads, zeros).to_vec()
}
