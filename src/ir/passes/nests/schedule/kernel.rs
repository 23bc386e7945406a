//! A band that is ready to be laid out: which of its loops are parallel, and what may be done with
//! each of its steps.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::band::{Accumulator, Band, Phase, Step};
use super::outer::{Outer, Wrapped};
use super::promote::{Promotion, promote};
use crate::ir::analysis::Definitions;
use crate::ir::copy::Renaming;
use crate::ir::{Builder, State, Value};

/// A set of a band's dimensions, with a bit for each.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct DimensionSet(u32);

impl DimensionSet {
    fn of(band: &Band, is_member: impl Fn(Value) -> bool) -> DimensionSet {
        let dimensions = band.dimensions.iter().enumerate();
        let bits = dimensions.map(|(at, it)| u32::from(is_member(it.variable)) << at);
        DimensionSet(bits.sum())
    }

    pub fn contains(self, dimension: usize) -> bool {
        self.0 >> dimension & 1 == 1
    }
}

/// How freely a step may be placed.
#[derive(Clone, Copy, PartialEq)]
pub enum Freedom {
    /// Arithmetic that cannot raise, or a load of elements that the band never writes. It may run
    /// at any time, any number of times, and in vain.
    Anywhere,
    /// A load of elements that the band writes only afterwards. It may run early, and in vain.
    Early,
    /// Any other step runs in its own place.
    InPlace,
}

/// What is known of one step.
#[derive(Clone, Copy)]
pub struct Role {
    pub freedom: Freedom,
    /// Accesses with the same number must keep their order within an iteration.
    pub group: Option<u32>,
    /// The loops that change what it computes.
    pub varies_with: DimensionSet,
    /// It belongs to the prologue, but a later phase uses its result, so every pass repeats it.
    pub is_repeated: bool,
}

pub struct Kernel {
    pub outer: Vec<Outer>,
    pub band: Band,
    /// The positions of the parallel dimensions, and of the others.
    pub parallel: Vec<usize>,
    pub sequential: Vec<usize>,
    pub promotions: Vec<Promotion>,
    /// One for each step.
    pub roles: Vec<Role>,
    /// An iteration of the sequential loops must wait for the accesses of the one before it.
    pub has_ordered_passes: bool,
}

impl Kernel {
    pub fn new(wrapped: Wrapped, definitions: &Definitions, builder: &mut Builder) -> Kernel {
        let Wrapped { outer, mut band } = wrapped;
        let positions = 0..band.dimensions.len();
        let (parallel, sequential): (Vec<usize>, Vec<usize>) =
            positions.partition(|&at| band.is_parallel(&band.dimensions[at]));
        let variables: Vec<Value> = sequential
            .iter()
            .map(|&at| band.dimensions[at].variable)
            .collect();
        let promotions = promote(&mut band, &variables, builder);

        let crosses = |at: usize| {
            band.links
                .iter()
                .any(|it| band.crosses(it, &band.dimensions[at]))
        };
        let mut kernel = Kernel {
            has_ordered_passes: sequential.iter().any(|&at| crosses(at)),
            outer,
            band,
            parallel,
            sequential,
            promotions,
            roles: Vec::new(),
        };
        kernel.remove_dead_steps(definitions);
        kernel.assign_roles(definitions);
        kernel.order_promotions();
        kernel.carry_prologue_values(builder);
        kernel.find_variation();
        kernel
    }

    pub fn steps(&self) -> impl Iterator<Item = (&Step, Role)> {
        self.band.steps.iter().zip(self.roles.iter().copied())
    }

    /// Removes what only computed affine indices, and the loads of elements that are overwritten.
    fn remove_dead_steps(&mut self, definitions: &Definitions) {
        let states = self.band.accumulators.iter().map(|it| it.state);
        let mut needed: FxHashSet<Value> = states.flat_map(|it| [it.first, it.next]).collect();
        let mut kept = Vec::new();
        for step in std::mem::take(&mut self.band.steps).into_iter().rev() {
            let has_effect = !definitions.is_pure(&step.inst) && !step.is_load();
            let is_needed = step.inst.results.iter().any(|it| needed.contains(it));
            if has_effect || is_needed || step.reference.is_some() {
                needed.extend(step.operands());
                kept.push(step);
            }
        }
        kept.reverse();
        self.band.steps = kept;
    }

    fn assign_roles(&mut self, definitions: &Definitions) {
        let dependences = || self.band.links.iter().map(|link| &link.dependence);
        let last_reference = self
            .band
            .steps
            .iter()
            .filter_map(|step| step.reference)
            .max();
        let mut groups: UnionFind<usize> = UnionFind::new(last_reference.map_or(0, |it| it + 1));
        for dependence in dependences() {
            groups.union(dependence.source, dependence.sink);
        }
        for step in &self.band.steps {
            let is_source = dependences().any(|it| Some(it.source) == step.reference);
            let is_sink = dependences().any(|it| Some(it.sink) == step.reference);
            let is_free_to_move = step.is_load() && step.reference.is_some() && !is_sink;
            let freedom = match is_free_to_move || definitions.is_pure(&step.inst) {
                true if is_source => Freedom::Early,
                true => Freedom::Anywhere,
                false => Freedom::InPlace,
            };
            let dependent = step.reference.filter(|_| is_source || is_sink);
            self.roles.push(Role {
                freedom,
                group: dependent.map(|reference| groups.find(reference) as u32),
                varies_with: DimensionSet::default(),
                is_repeated: false,
            });
        }
    }

    /// Orders the loads and stores that promotion added, unless their data does.
    fn order_promotions(&mut self) {
        if self
            .promotions
            .iter()
            .all(|it| it.orders_itself(&self.band))
        {
            return;
        }
        self.has_ordered_passes = true;
        let groups = self.roles.iter().filter_map(|role| role.group);
        let new_group = groups.max().map_or(0, |group| group + 1);
        for (step, role) in self.band.steps.iter().zip(&mut self.roles) {
            if step.index.is_some() && step.reference.is_none() {
                role.group = Some(new_group);
            }
        }
    }

    /// Finds the values of the prologue that later phases use. Each is computed again in every pass
    /// if that is legal, and otherwise travels in an accumulator that never changes.
    fn carry_prologue_values(&mut self, builder: &mut Builder) {
        let steps = &mut self.band.steps;
        let prologue = steps.partition_point(|step| step.phase == Phase::Prologue);
        let mut fixed: FxHashSet<Value> = FxHashSet::default();
        for (step, role) in steps[..prologue].iter().zip(&self.roles) {
            let uses_fixed = step.operands().iter().any(|it| fixed.contains(it));
            if role.freedom != Freedom::Anywhere || uses_fixed {
                fixed.extend(step.inst.results.iter().copied());
            }
        }
        let mut needed: FxHashSet<Value> =
            steps[prologue..].iter().flat_map(Step::operands).collect();
        needed.extend(self.band.accumulators.iter().map(|it| it.state.next));

        let (mut in_body, mut in_epilogue) = (Renaming::default(), Renaming::default());
        for (step, role) in steps[..prologue].iter().zip(&mut self.roles).rev() {
            let Some(&first) = step.inst.results.first().filter(|it| needed.contains(it)) else {
                continue;
            };
            if !fixed.contains(&first) {
                role.is_repeated = true;
                needed.extend(step.operands());
                continue;
            }
            let [param, result] = [(); 2].map(|_| builder.value_like(first));
            in_body.insert(first, param);
            in_epilogue.insert(first, result);
            let state = State {
                first,
                param,
                next: param,
            };
            self.band.accumulators.push(Accumulator { state, result });
        }
        for step in &mut steps[prologue..] {
            step.rename(if step.phase == Phase::Body {
                &in_body
            } else {
                &in_epilogue
            });
        }
        for accumulator in &mut self.band.accumulators {
            accumulator.state.next = in_body.get(accumulator.state.next);
        }
    }

    fn find_variation(&mut self) {
        let band = &self.band;
        let everything = DimensionSet::of(band, |_| true);
        let is_parallel = |it: Value| {
            self.parallel
                .iter()
                .any(|&at| band.dimensions[at].variable == it)
        };
        let parallel = DimensionSet::of(band, is_parallel);
        let mut varies: FxHashMap<Value, DimensionSet> = FxHashMap::default();
        for counter in &band.counters {
            varies.insert(
                counter.value,
                DimensionSet::of(band, |it| counter.form.factor(it) != 0),
            );
        }
        for accumulator in &band.accumulators {
            varies.insert(accumulator.state.param, everything);
            varies.insert(accumulator.result, parallel);
        }
        for (step, role) in band.steps.iter().zip(&mut self.roles) {
            let of_index = |it: Value| step.index.as_ref().is_some_and(|index| index.mentions(it));
            let mut set = DimensionSet::of(band, of_index);
            for operand in step.operands() {
                set.0 |= varies.get(&operand).map_or(0, |it| it.0);
            }
            if role.freedom == Freedom::InPlace {
                set = if step.phase == Phase::Body {
                    everything
                } else {
                    parallel
                };
            }
            role.varies_with = set;
            varies.extend(step.inst.results.iter().map(|&result| (result, set)));
        }
    }
}
