//! Distributes a loop whose body is too large for the fabric, over strips of its iterations.
//!
//! ```text
//! for i in 0..n {                 for strip in 0..n step 1024 {
//!     x = f(a[i]);          =>        for k in 0..1024 { t[k] = f(a[strip + k]); }
//!     b[i] = g(x);                    for k in 0..1024 { b[strip + k] = g(t[k]); }
//! }                               }
//! ```
//!
//! Each new loop gets a phase, so the fabric is configured once for a strip and not for each
//! iteration. A value crosses in a temporary array, unless it is cheap to compute or load again.
//!
//! A cut is legal unless an iteration's code before it depends on an earlier iteration's code after
//! it, through the loop's state or through memory. Bases do not cross either, because all
//! iterations use the same memory for their fresh arrays.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cutting::{leads_to_access, share_for_each_part};
use super::piece::Plan;
use crate::base::value::Operation::{Add, Min, Mul, Sub};
use crate::base::value::ScalarType::{I64, U64};
use crate::base::value::{Check, Counting, Signature};
use crate::ir::analysis::affine::{Forms, Nest};
use crate::ir::analysis::{Accesses, Definitions};
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::{NUMBERS, Numbered};
use crate::ir::passes::resources::Resources;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{
    Address, Builder, ForLoop, Function, Inst, InstId, LoopInfo, LoopRange, Op, State, Storage,
    Type, Value,
};
use crate::machine::operator::Class;

/// The iterations in a strip. That is many for each configuration, and still few for the cache.
pub const STRIP: u64 = 1024;
/// The most operations that a part repeats to get one value.
const MOST_REPEATED: usize = 10;
/// Distribution has failed unless the largest part is at most this much of the whole body.
pub const LARGEST_PART: f64 = 0.9;

/// Distributes the loop `id`, which stands in the function's body. Returns the plan that gives each
/// new loop a phase, or `None` if the loop stays as it is. `size` is what the loop took before its
/// branches were flattened, and each new loop must be clearly smaller.
pub fn distribute_over_strips(
    function: &mut Function,
    signature: &Signature,
    id: InstId,
    size: Resources,
    budget: Resources,
) -> Option<Plan> {
    let original = function.body.insts.iter().find(|it| it.id == id)?.clone();
    let for_loop = original.as_for()?;
    if for_loop.body().insts.is_empty() {
        return None;
    }
    let body = Body::new(function, signature, &original, for_loop);
    let parts = body.parts(size, budget)?;
    let mut plan = Plan::default();
    rewrite(function, |builder, inst| {
        if inst.id != id {
            return Rewrite::Keep(inst);
        }
        let mut emitter = Emitter {
            body: &body,
            arrays: FxHashMap::default(),
            plan: &mut plan,
        };
        Rewrite::Replace(emitter.add_strips(builder, &parts))
    });
    Some(plan)
}

/// One of the new loops.
struct Part {
    /// The positions in the body that are its own.
    own: Range<usize>,
    /// The earlier positions that it repeats, in order.
    repeated: Vec<usize>,
    /// The values that it takes from temporary arrays.
    fetched: Vec<Value>,
}

/// The body of the loop, by the positions of its instructions.
struct Body<'a> {
    for_loop: ForLoop<'a>,
    insts: &'a [Inst],
    definitions: Definitions,
    /// Where each value is defined. A state variable counts as defined where it is first used, and
    /// belongs to the part that has that position.
    positions: FxHashMap<Value, usize>,
    /// The values of the body that each position uses. A state's next value is among them.
    uses: Vec<Vec<Value>>,
    last_uses: FxHashMap<Value, usize>,
    /// The values that a later part may compute or load again.
    repeatable: FxHashSet<Value>,
    /// Whether a part may end with each position.
    may_end: Vec<bool>,
}

/// The analysis.
impl<'a> Body<'a> {
    fn new(
        function: &Function,
        signature: &Signature,
        root: &Inst,
        for_loop: ForLoop<'a>,
    ) -> Body<'a> {
        let insts = &for_loop.body().insts[..];
        let is_bad_place = leads_to_access(insts);
        let mut body = Body {
            for_loop,
            insts,
            definitions: Definitions::of(&function.body),
            positions: FxHashMap::default(),
            uses: Vec::new(),
            last_uses: FxHashMap::default(),
            repeatable: FxHashSet::default(),
            may_end: is_bad_place.iter().map(|is_bad| !is_bad).collect(),
        };
        let forms = Forms::new(function, signature);
        body.find_uses();
        body.find_repeatable(&forms.accesses);
        let is_exact =
            |nest: &Nest| nest.checks.is_empty() && nest.loops.iter().all(|it| it.is_affine());
        match Nest::of(root, &forms).filter(is_exact) {
            Some(nest) => body.keep_backward_dependences_together(&nest, &forms),
            None => body.keep_conflicts_together(&forms.accesses),
        }
        body.keep_faults_before_endless_loops();
        body.keep_prints_in_order();
        for (value, last_use) in body.last_uses.clone() {
            let is_scalar = matches!(function.types[value], Type::Scalar(_));
            if !is_scalar && !body.repeatable.contains(&value) {
                body.keep_together(body.positions[&value], last_use);
            }
        }
        body
    }

    fn keep_together(&mut self, first: usize, last: usize) {
        if first < last {
            self.may_end[first..last].fill(false);
        }
    }

    fn find_uses(&mut self) {
        let states: Vec<State> = self.for_loop.states().collect();
        for state in &states {
            self.positions.insert(state.param, self.insts.len() - 1);
        }
        for (position, inst) in self.insts.iter().enumerate() {
            let mut used = Vec::new();
            inst.each_use(&mut |value| {
                if let Some(defined_at) = self.positions.get_mut(&value) {
                    *defined_at = position.min(*defined_at);
                    used.push(value);
                }
            });
            self.uses.push(used);
            let results = inst.results.iter();
            self.positions.extend(results.map(|&it| (it, position)));
        }

        // One state variable may be the next value of another, which is a use of it too.
        let is_param = |value: Value| states.iter().any(|state| state.param == value);
        let handed_on: Vec<&State> = states.iter().filter(|it| is_param(it.next)).collect();
        for _ in &handed_on {
            for state in &handed_on {
                let earliest = self.positions[&state.param].min(self.positions[&state.next]);
                self.positions.insert(state.next, earliest);
            }
        }
        for state in &states {
            let home = self.positions[&state.param];
            if let Some(&next_at) = self.positions.get(&state.next) {
                self.keep_together(home, next_at);
                self.uses[home.max(next_at)].push(state.next);
            }
        }
        for (position, used) in self.uses.iter().enumerate() {
            self.last_uses.extend(used.iter().map(|&it| (it, position)));
        }
    }

    /// Finds the values that follow in a few cheap steps from the counter, from values outside the
    /// loop, and from elements that the loop does not write.
    fn find_repeatable(&mut self, accesses: &Accesses) {
        let mut operations: FxHashMap<Value, usize> = FxHashMap::default();
        for inst in self.insts {
            let is_cheap = match inst.op {
                Op::Scalar(op) => op.ty.is_integer() && self.definitions.is_pure(inst),
                Op::Check(check) => check == Check::INDEX,
                _ if inst.as_plain_load().is_some() => {
                    let load = accesses.of(inst.id);
                    accesses.writers_of(load, self.for_loop.id()).is_empty()
                }
                op => op.is_leaf(),
            };
            let of_body = inst
                .args
                .iter()
                .filter(|it| self.positions.contains_key(it));
            let for_operands: Option<usize> = of_body.map(|it| operations.get(it)).sum();
            if let Some(count @ ..MOST_REPEATED) = for_operands.filter(|_| is_cheap) {
                operations.insert(inst.result(), count + 1);
            }
        }
        self.repeatable = operations.into_keys().collect();
    }

    fn keep_backward_dependences_together(&mut self, nest: &Nest, forms: &Forms) {
        let holders = self.for_loop.body().holders();
        let position = |reference: usize| holders[&nest.references[reference].inst];
        for dependence in nest.outer_dependences(forms) {
            self.keep_together(position(dependence.sink), position(dependence.source));
        }
    }

    /// Without exact subscripts, a dependence may run either way.
    fn keep_conflicts_together(&mut self, accesses: &Accesses) {
        let (insts, id) = (self.insts, self.for_loop.id());
        for (first, inst) in insts.iter().enumerate() {
            let earlier = accesses.within(inst.id);
            let conflicts = |&position: &usize| {
                let later = accesses.within(insts[position].id);
                let mut pairs = earlier
                    .iter()
                    .flat_map(|a| later.iter().map(move |b| (a, b)));
                pairs.any(|(a, b)| accesses.conflict_across(a, b, id))
            };
            if !earlier.is_empty()
                && let Some(last) = (first + 1..insts.len()).rev().find(conflicts)
            {
                self.keep_together(first, last);
            }
        }
    }

    /// A `While` may never end in an iteration that the program does not reach, because an earlier
    /// iteration raises after it.
    fn keep_faults_before_endless_loops(&mut self) {
        let may_raise = |inst: &Inst| self.definitions.is_raising_expression(inst);
        let is_while = |inst: &Inst| inst.op.is_while();
        let first_while = self.insts.iter().position(|inst| inst.any(&is_while));
        let last_fault = self.insts.iter().rposition(|inst| inst.any(&may_raise));
        if let Some((first, last)) = first_while.zip(last_fault) {
            self.keep_together(first, last);
        }
    }

    /// A print keeps its order with the prints, the faults and the `While`s of other iterations.
    fn keep_prints_in_order(&mut self) {
        if !self.for_loop.body().any(&|inst| inst.op.is_print()) {
            return;
        }
        let is_ordered = |inst: &Inst| inst.op.is_print() || self.definitions.is_hazard(inst);
        let first = self.insts.iter().position(|inst| inst.any(&is_ordered));
        let last = self.insts.iter().rposition(|inst| inst.any(&is_ordered));
        if let Some((first, last)) = first.zip(last) {
            self.keep_together(first, last);
        }
    }
}

/// Choosing the cuts.
impl Body<'_> {
    /// Fills one part after another. A part is too large only where no cut is legal.
    fn parts(&self, size: Resources, budget: Resources) -> Option<Vec<Part>> {
        let count = self.insts.len();
        let target = share_for_each_part(size, budget);
        let share = |part: &Part| self.resources(part).share_of(budget);

        let mut parts: Vec<Part> = Vec::new();
        let mut start = 0;
        while start < count {
            let ends = (start + 1..=count).filter(|&end| end == count || self.may_end[end - 1]);
            let mut candidates = ends.map(|end| self.part(start..end));
            let smallest = candidates.next()?;
            let fitting = candidates.take_while(|part| share(part) <= target);
            let part = fitting.last().unwrap_or(smallest);
            start = part.own.end;
            parts.push(part);
        }
        let largest = parts.iter().map(share).fold(0.0, f64::max);
        (parts.len() > 1 && largest <= LARGEST_PART * size.share_of(budget)).then_some(parts)
    }

    fn part(&self, own: Range<usize>) -> Part {
        let mut needed: Vec<Value> = self.uses[own.clone()].concat();
        let mut seen: FxHashSet<Value> = FxHashSet::default();
        let mut repeated = Vec::new();
        let mut fetched = Vec::new();
        while let Some(value) = needed.pop() {
            let Some(&position) = self.positions.get(&value) else {
                continue;
            };
            if position >= own.start || !seen.insert(value) {
                continue;
            }
            if self.repeatable.contains(&value) {
                repeated.push(position);
                needed.extend(&self.insts[position].args);
            } else {
                fetched.push(value);
            }
        }
        repeated.sort_unstable();
        fetched.sort_unstable();
        Part {
            own,
            repeated,
            fetched,
        }
    }

    fn states_of(&self, part: &Part) -> impl Iterator<Item = (usize, State)> {
        let is_own = |(_, state): &(usize, State)| part.own.contains(&self.positions[&state.param]);
        self.for_loop.states().enumerate().filter(is_own)
    }

    /// Returns the values that a part defines, at the level of the loop's body.
    fn values_of(&self, part: &Part) -> Vec<Value> {
        let params = self.states_of(part).map(|(_, state)| state.param);
        let results = self.insts[part.own.clone()]
            .iter()
            .flat_map(|it| &it.results);
        params.chain(results.copied()).collect()
    }

    fn resources(&self, part: &Part) -> Resources {
        /// The loop's `seq`, and the addition that gives its counter.
        const INTEGER_PES_OF_A_LOOP: f64 = 2.0;
        /// A state variable is carried, and kept for the next strip.
        const CONTROL_PES_OF_A_STATE: usize = 2;
        let is_stored = |value: &Value| {
            let is_used_later = self
                .last_uses
                .get(value)
                .is_some_and(|&it| it >= part.own.end);
            is_used_later && !self.repeatable.contains(value)
        };
        let stored = self.values_of(part).into_iter().filter(is_stored).count();
        let steering = CONTROL_PES_OF_A_STATE * self.states_of(part).count();

        let mut total = Resources::sites(Class::Integer, INTEGER_PES_OF_A_LOOP);
        total += Resources::sites(Class::Control, steering as f64);
        total += Resources::sites(Class::Port, (stored + part.fetched.len()) as f64);
        for position in part.repeated.iter().copied().chain(part.own.clone()) {
            total += Resources::of_inst(&self.insts[position], &self.definitions);
        }
        total
    }
}

/// The iterations of one strip.
#[derive(Clone, Copy)]
struct Strip {
    first_counter: Value,
    /// An `i64` from 1 to `STRIP`.
    length: Value,
}

/// Adds the new loops, and notes in `plan` where to split them.
struct Emitter<'a> {
    body: &'a Body<'a>,
    /// The base of the temporary array of each value that has one.
    arrays: FxHashMap<Value, Value>,
    plan: &'a mut Plan,
}

impl Emitter<'_> {
    /// Returns the loop's final state.
    fn add_strips(&mut self, builder: &mut Builder, parts: &[Part]) -> Vec<Value> {
        let for_loop = self.body.for_loop;
        let loops_origin = builder.origin;
        builder.origin = loops_origin.span.into();
        for &value in parts.iter().flat_map(|part| &part.fetched) {
            self.arrays
                .entry(value)
                .or_insert_with(|| add_temporary_array(builder, value));
        }

        let numbered = Numbered::new(builder, for_loop);
        let info = LoopInfo {
            counting: NUMBERS,
            parallel: false,
            copies: None,
            weight: Some(0),
        };
        let strips = builder.region(|builder| {
            let range = LoopRange {
                start: builder.constant(U64, 0),
                end: numbered.last,
                step: builder.constant(U64, STRIP),
            };
            let first_state = for_loop.first_state();
            let final_state =
                builder.for_loop(info, range, first_state, |builder, first, state| {
                    let strip = strip_from(builder, &numbered, first);
                    builder.origin = loops_origin;
                    self.add_parts(builder, parts, strip, state)
                });
            self.plan.opened.insert(builder.latest_inst());
            final_state
        });
        let no_iterations = builder.region(|_| for_loop.first_state().to_vec());
        let results = builder.branch(numbered.has_iterations, strips, no_iterations);
        self.plan.opened.insert(builder.latest_inst());
        results.to_vec()
    }

    /// Returns the state after the strip.
    fn add_parts(
        &mut self,
        builder: &mut Builder,
        parts: &[Part],
        strip: Strip,
        state: &[Value],
    ) -> Vec<Value> {
        let info = LoopInfo {
            counting: Counting::INDICES,
            weight: None,
            ..self.body.for_loop.info()
        };
        let range = LoopRange {
            start: builder.index(0),
            end: strip.length,
            step: builder.index(1),
        };
        let mut state = state.to_vec();
        for (number, part) in parts.iter().enumerate() {
            let own: Vec<usize> = self.body.states_of(part).map(|(at, _)| at).collect();
            let first_state: Vec<Value> = own.iter().map(|&at| state[at]).collect();
            let results = builder.for_loop(info, range, &first_state, |builder, index, params| {
                self.add_iteration(builder, part, strip, index, params)
            });
            for (at, result) in own.into_iter().zip(results) {
                state[at] = result;
            }
            if number + 1 < parts.len() {
                self.plan.cuts.insert(builder.latest_inst());
            }
        }
        state
    }

    /// Adds the iteration that has `index` in its strip, and returns the part's next state.
    fn add_iteration(
        &self,
        builder: &mut Builder,
        part: &Part,
        strip: Strip,
        index: Value,
        params: &[Value],
    ) -> Vec<Value> {
        let body = self.body;
        let ty = builder.scalar_type(strip.first_counter);
        let number = builder.convert(index, ty);
        let step = builder.convert(body.for_loop.step(), ty);
        let moved = builder.compute(Mul, &[number, step]);
        let counter = builder.compute(Add, &[strip.first_counter, moved]);

        let mut renaming = Renaming::default();
        renaming.insert(body.for_loop.counter(), counter);
        for ((_, state), &param) in body.states_of(part).zip(params) {
            renaming.insert(state.param, param);
        }
        let address_of =
            |value: Value| self.arrays.get(&value).map(|&base| Address { base, index });
        for &value in &part.fetched {
            let address = address_of(value).expect("a fetched value has an array");
            renaming.insert(value, builder.load(address, builder.types[value]));
        }
        for position in part.repeated.iter().copied().chain(part.own.clone()) {
            builder.add_copy(&body.insts[position], &mut renaming);
        }
        for value in body.values_of(part) {
            if let Some(address) = address_of(value) {
                builder.store(address, renaming.get(value));
            }
        }
        let states = body.states_of(part);
        states.map(|(_, state)| renaming.get(state.next)).collect()
    }
}

/// Adds the bounds of the strip that starts with the iteration of the number `first`.
fn strip_from(builder: &mut Builder, numbered: &Numbered, first: Value) -> Strip {
    let following = builder.compute(Sub, &[numbered.last, first]);
    let last_index = builder.compute_with(Min, following, STRIP - 1);
    let last_index = builder.convert(last_index, I64);
    Strip {
        first_counter: numbered.counter(builder, first),
        length: builder.offset(last_index, 1),
    }
}

/// Adds an array that holds `value` for each iteration of a strip, and returns its base.
pub fn add_temporary_array(builder: &mut Builder, value: Value) -> Value {
    let storage = Storage {
        element: builder.scalar_type(value),
        capacity: Some(STRIP),
        stack: false,
    };
    builder.storage(storage).base
}
