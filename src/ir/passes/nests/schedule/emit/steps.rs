//! Adds one copy of a kernel's steps.

use rustc_hash::FxHashMap;

use super::emitter::{BodyCopy, Emitter, Point};
use crate::base::value::Operation::{Add, Mul};
use crate::ir::analysis::affine::Polynomial;
use crate::ir::copy::Renaming;
use crate::ir::passes::accumulation::{Accumulation, identity};
use crate::ir::passes::nests::calculator::all_of;
use crate::ir::passes::nests::schedule::band::{Accumulator, Phase};
use crate::ir::passes::nests::schedule::kernel::Freedom;
use crate::ir::passes::nests::schedule::reuse::Member;
use crate::ir::{
    Access, AccessKind, Address, AliasSet, Builder, Inst, Membership, Op, Type, Value,
};

/// The loaded values that the copies share.
#[derive(Default)]
pub struct SharedLoads {
    pub members: FxHashMap<Member, Value>,
    /// The other free loads, by their step and the first copy that has their index.
    others: FxHashMap<(usize, BodyCopy), Value>,
}

/// One copy of the steps, while it is being added.
pub struct Instance {
    pub copy: BodyCopy,
    /// The position of its frame among the parallel copies.
    pub number: u32,
    pub renaming: Renaming,
}

/// Values.
impl Emitter<'_> {
    /// Adds a polynomial in the first copy's variables, at the inner loop's current iteration.
    pub(super) fn current(
        &self,
        builder: &mut Builder,
        polynomial: &Polynomial,
        point: &mut Point,
    ) -> Value {
        let start = point.calculator.polynomial(builder, polynomial);
        let stride = polynomial.stride(self.inner_variable());
        let Some(iteration) = point.iteration.filter(|_| !stride.is_zero()) else {
            return start;
        };
        let stride = point.calculator.polynomial(builder, &stride);
        let moved = builder.compute(Mul, &[iteration, stride]);
        builder.compute(Add, &[start, moved])
    }

    /// Returns the value that stands for one of the source's in this instance.
    pub(super) fn value(
        &self,
        builder: &mut Builder,
        value: Value,
        instance: &Instance,
        point: &mut Point,
    ) -> Value {
        let mut counters = self.kernel.band.counters.iter();
        let Some(counter) = counters.find(|counter| counter.value == value) else {
            return instance.renaming.get(value);
        };
        let form = self.in_copy(&Polynomial::from(&counter.form), &instance.copy);
        let wide = self.current(builder, &form, point);
        builder.convert(wide, counter.ty)
    }

    /// Returns an accumulator's value after an instance of the body, which changes it only if all
    /// the `guards` hold.
    pub(super) fn updated(
        &self,
        builder: &mut Builder,
        accumulator: Accumulator,
        guards: &[Value],
        instance: &Instance,
        point: &mut Point,
    ) -> Value {
        let before = instance.renaming.get(accumulator.state.param);
        let after = self.value(builder, accumulator.state.next, instance, point);
        let Some(guard) = all_of(builder, guards) else {
            return after;
        };
        // Adding the identity keeps the selection off the recurrence.
        if let Some(Accumulation { op, operand }) = self.accumulation(accumulator)
            && let Some(identity) = identity(op)
        {
            let operand = self.value(builder, operand, instance, point);
            let identity = builder.constant(op.ty, identity);
            let masked = builder.select(guard, operand, identity);
            return builder.compute(op.operation, &[before, masked]);
        }
        builder.select(guard, after, before)
    }

    /// Returns an accumulator's update, if a copy that runs in vain may apply it with the identity.
    /// That would change a NaN's payload, so a float must start as a number, or be sure of one real
    /// update.
    fn accumulation(&self, accumulator: Accumulator) -> Option<Accumulation> {
        let state = accumulator.state;
        let mut steps = self.kernel.band.steps.iter();
        let update = steps.find(|step| step.inst.results.contains(&state.next))?;
        let found = Accumulation::matching(update.inst.as_binary()?, state.param)?;
        let ty = found.op.ty;
        let first_word = self.forms.definitions.constant(state.first);
        let starts_as_number =
            first_word.is_some_and(|word| ty.is_float() && !ty.float(word).is_nan());
        let mut users = self
            .kernel
            .band
            .steps
            .iter()
            .filter(|it| it.operands().contains(&state.param));
        let is_read_once = users.all(|step| step.inst.id == update.inst.id)
            && self
                .kernel
                .band
                .accumulators
                .iter()
                .all(|it| it.state.next != state.param);
        let is_always_updated = !self.kernel.band.has_frame() && is_read_once;
        (ty.is_integer() || starts_as_number || is_always_updated).then_some(found)
    }
}

/// Steps.
impl Emitter<'_> {
    pub(super) fn add_phase(
        &self,
        builder: &mut Builder,
        phase: Phase,
        instance: &mut Instance,
        shared: &mut SharedLoads,
        point: &mut Point,
    ) {
        let mut guards = self.parallel_guards(builder, &instance.copy, point);
        if phase == Phase::Body {
            guards.extend(self.sequential_guards(builder, &instance.copy, point));
        }
        guards.extend(self.warm_guard(builder, point));
        for (position, step) in self.kernel.band.steps.iter().enumerate() {
            if step.phase == phase {
                builder.origin = step.inst.origin;
                let result = self.add_step(builder, position, &guards, instance, shared, point);
                instance
                    .renaming
                    .insert_all(&step.inst.results, result.as_slice());
            }
        }
    }

    fn add_step(
        &self,
        builder: &mut Builder,
        position: usize,
        bound_guards: &[Value],
        instance: &Instance,
        shared: &mut SharedLoads,
        point: &mut Point,
    ) -> Option<Value> {
        let step = &self.kernel.band.steps[position];
        let role = self.kernel.roles[position];
        if let Some(member) = self.families.members[position] {
            return Some(shared.members[&self.member_in(member, &instance.copy)]);
        }
        let is_free_load =
            step.is_load() && role.freedom == Freedom::Anywhere && self.lengths.is_some();
        let offsets = instance.copy.0.iter().enumerate();
        let offsets =
            offsets.map(|(at, &offset)| offset * u32::from(role.varies_with.contains(at)));
        let key = (position, BodyCopy(offsets.collect()));
        if let Some(&loaded) = shared.others.get(&key) {
            return Some(loaded);
        }

        let is_pure = role.freedom == Freedom::Anywhere && !step.is_load();
        let mut guards = Vec::new();
        if !is_pure && !role.is_repeated {
            guards.extend(self.phase_guard(builder, step.phase, point));
        }
        let is_quiet = step.is_load() && self.lengths.is_some();
        if !is_pure && !is_quiet {
            guards.extend(bound_guards);
            guards.extend(
                step.condition
                    .map(|it| self.value(builder, it, instance, point)),
            );
        }
        let guard = all_of(builder, &guards);
        let result = match step.inst.as_access() {
            Some(_) => self.add_access(builder, position, guard, instance, point),
            None => Some(self.add_arithmetic(builder, &step.inst, guard, instance, point)),
        };
        if is_free_load {
            shared.others.extend(result.map(|loaded| (key, loaded)));
        }
        result
    }

    fn member_in(&self, mut member: Member, copy: &BodyCopy) -> Member {
        let family = &self.families.families[member.family];
        for (&stride, &offset) in family.strides.iter().zip(&copy.0) {
            member.offset = member.offset.plus_scaled(offset.into(), stride);
        }
        member
    }

    /// An operation that can raise goes into a branch, so that it never does so in vain.
    fn add_arithmetic(
        &self,
        builder: &mut Builder,
        inst: &Inst,
        guard: Option<Value>,
        instance: &Instance,
        point: &mut Point,
    ) -> Value {
        let args: Vec<Value> = inst
            .args
            .iter()
            .map(|&it| self.value(builder, it, instance, point))
            .collect();
        let ty = builder.types[inst.result()];
        let Some(guard) = guard else {
            return builder.simple(inst.op, &args, ty);
        };
        let then_arm = builder.region(|builder| vec![builder.simple(inst.op, &args, ty)]);
        let else_arm = builder.region(|builder| vec![builder.zero(ty)]);
        builder.branch(guard, then_arm, else_arm)[0]
    }

    fn add_access(
        &self,
        builder: &mut Builder,
        position: usize,
        guard: Option<Value>,
        instance: &Instance,
        point: &mut Point,
    ) -> Option<Value> {
        let step = &self.kernel.band.steps[position];
        let source = step.inst.as_access()?;
        let index = match &step.index {
            Some(index) => self.current(builder, &self.in_copy(index, &instance.copy), point),
            None => self.value(builder, source.index(), instance, point),
        };
        let address = Address {
            base: source.base(),
            index,
        };
        let stored = source
            .writes()
            .then(|| self.value(builder, source.value(), instance, point));
        let member = match self.kernel.roles[position].group {
            Some(group) => Membership::Set(self.set_number(group, instance)),
            None => Membership::None,
        };
        self.access(builder, source.access(), address, stored, guard, member)
    }

    /// Different copies never conflict, so each has its own set for each group of accesses.
    fn set_number(&self, group: u32, instance: &Instance) -> u32 {
        let chained = self
            .layout
            .sequential
            .last()
            .map_or(0, |&at| instance.copy.0[at]);
        group << 16 | instance.number << 8 | chained
    }

    /// Adds a load or a store. Returns what a load gives.
    pub(super) fn access(
        &self,
        builder: &mut Builder,
        access: Access,
        address: Address,
        stored: Option<Value>,
        guard: Option<Value>,
        member: Membership,
    ) -> Option<Value> {
        let nest = self.number;
        let op = Op::Access(Access {
            guarded: guard.is_some(),
            alias_set: Some(AliasSet { nest, member }),
            ..access
        });
        let mut args = vec![address.base, address.index];
        args.extend(stored.into_iter().chain(guard));
        let is_load = access.kind == AccessKind::Load;
        let loaded = is_load.then(|| builder.value(Type::Scalar(access.element)));
        let mut inst = builder.new_inst(op, &args, loaded.as_slice());
        if let Some(lengths) = self.lengths.filter(|_| is_load) {
            inst.make_quiet(lengths.add(builder, address.base));
        }
        builder.push(inst);
        loaded
    }
}
