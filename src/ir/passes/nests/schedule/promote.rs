//! Register promotion: turns an element that the sequential loops update into an accumulator.
//!
//! ```text
//! for k { c[i][j] += a[i][k] × b[k][j]; }   =>   c[i][j] = loop s = c[i][j] for k { s + … };
//! ```
//!
//! Legal when the index does not move with the sequential loops, and no other access of the band
//! may use the element. The new load and store must be in bounds as well. So one of the accesses
//! must be unconditional, and the band must run only where that access would have.

use rustc_hash::FxHashSet;

use super::band::{Accumulator, Band, Phase, Step};
use crate::ir::copy::Renaming;
use crate::ir::{Access, AccessKind, Builder, Op, Origin, State, Value};

/// An element that has become an accumulator.
pub struct Promotion {
    /// That of the element's store.
    pub origin: Origin,
    /// The value that the prologue loads.
    pub loaded: Value,
    /// The value that the epilogue stores.
    pub stored: Value,
    pub accumulator: Accumulator,
}

/// Promotes every element that allows it. `sequential` are the variables of the sequential loops.
pub fn promote(band: &mut Band, sequential: &[Value], builder: &mut Builder) -> Vec<Promotion> {
    let mut promotions = Vec::new();
    let mut position = 0;
    while let Some(step) = band.steps.get(position) {
        position += 1;
        if step.phase == Phase::Body && step.is_store() && may_promote(band, step, sequential) {
            let store = step.clone();
            promotions.push(promote_element(band, &store, builder));
            position = 0;
        }
    }
    promotions
}

fn has_address_of(step: &Step, store: &Step) -> bool {
    let base = |step: &Step| step.inst.as_access().map(|access| access.base());
    step.reference.is_some() && step.index == store.index && base(step) == base(store)
}

fn may_promote(band: &Band, store: &Step, sequential: &[Value]) -> bool {
    let Some(index) = &store.index else {
        return false;
    };
    let is_member = |reference: usize| has_address_of(band.step_of(reference), store);
    let mut dependences = band.links.iter().map(|link| &link.dependence);
    let is_alone = dependences.all(|it| is_member(it.source) == is_member(it.sink));
    // A frame runs even where the body does not.
    let shows_it_in_bounds = |step: &Step| {
        let runs_with_frame = step.phase != Phase::Body || !band.has_frame();
        has_address_of(step, store) && step.condition.is_none() && runs_with_frame
    };
    let is_fixed = !sequential.is_empty() && !sequential.iter().any(|&it| index.mentions(it));
    is_fixed && is_alone && band.steps.iter().any(shows_it_in_bounds)
}

fn promote_element(band: &mut Band, store: &Step, builder: &mut Builder) -> Promotion {
    let members = band.steps.iter().filter(|step| has_address_of(step, store));
    let references: Vec<usize> = members.filter_map(|step| step.reference).collect();
    band.links
        .retain(|link| !references.contains(&link.dependence.source));

    let access = store.inst.as_access().expect("the step is a store");
    let [loaded, param, result] = [(); 3].map(|_| builder.value_like(access.value()));
    builder.origin = store.inst.origin;
    let new_access = |builder: &mut Builder, kind, operands: &[Value], results: &[Value], phase| {
        let op = Op::Access(Access::plain(kind, access.access().element));
        let args = [&[access.base(), access.index()], operands].concat();
        Step {
            index: store.index.clone(),
            ..Step::of(builder.new_inst(op, &args, results), phase)
        }
    };
    let mut steps = vec![new_access(
        builder,
        AccessKind::Load,
        &[],
        &[loaded],
        Phase::Prologue,
    )];

    // What the element holds, in each phase.
    let mut contents = [loaded, param, result];
    let mut renaming = Renaming::default();
    for mut step in std::mem::take(&mut band.steps) {
        step.rename(&renaming);
        let current = &mut contents[step.phase as usize];
        let Some(member) = step
            .inst
            .as_access()
            .filter(|_| has_address_of(&step, store))
        else {
            steps.push(step);
            continue;
        };
        if member.reads() {
            renaming.insert(member.loaded(), *current);
        } else if let Some(condition) = step.condition {
            let chosen = builder.value_like(*current);
            let select = builder.new_inst(
                Op::Select,
                &[condition, member.value(), *current],
                &[chosen],
            );
            steps.push(Step::of(select, step.phase));
            *current = chosen;
        } else {
            *current = member.value();
        }
    }
    let [first, next, stored] = contents;
    steps.push(new_access(
        builder,
        AccessKind::Store,
        &[stored],
        &[],
        Phase::Epilogue,
    ));
    band.steps = steps;

    for accumulator in &mut band.accumulators {
        accumulator.state.first = renaming.get(accumulator.state.first);
        accumulator.state.next = renaming.get(accumulator.state.next);
    }
    let accumulator = Accumulator {
        state: State { first, param, next },
        result,
    };
    band.accumulators.push(accumulator);
    Promotion {
        origin: store.inst.origin,
        loaded,
        stored,
        accumulator,
    }
}

impl Promotion {
    /// Returns whether the loaded value reaches nothing but the final store. The store then waits
    /// for the load through its data, or else the load is not needed.
    pub fn orders_itself(&self, band: &Band) -> bool {
        let own = self.accumulator;
        let mut reached = FxHashSet::from_iter([self.loaded, own.state.param, own.result]);
        for step in &band.steps {
            if !step.operands().iter().any(|it| reached.contains(it)) {
                continue;
            }
            let is_final_store = step.reference.is_none()
                && step.inst.origin == self.origin
                && step
                    .inst
                    .as_access()
                    .is_some_and(|it| it.writes() && it.value() == self.stored);
            let is_arithmetic = match step.inst.op {
                Op::Scalar(op) => !op.can_raise(),
                op => op == Op::Select,
            };
            if !is_arithmetic && !is_final_store {
                return false;
            }
            reached.extend(step.inst.results.iter().copied());
        }
        let others = band
            .accumulators
            .iter()
            .filter(|it| it.result != own.result);
        let mut inputs = others.flat_map(|it| [it.state.first, it.state.next]);
        !inputs.any(|it| reached.contains(&it))
    }
}
