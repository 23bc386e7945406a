//! Adds the passes of a kernel's inner loop, with the frame, the accumulators and the shared loads.
//!
//! In the interleaved form, everything is in the inner loop:
//!
//! ```text
//! for k step 2 {
//!     x, y = a[i][k], a[i][k + 1]
//!     for j in tile {
//!         s = if k is first { prologue } else { pop queue }
//!         s = s + x × b[k][j] + y × b[k + 1][j]
//!         if k is last { epilogue(s) } else { push queue, s }
//!     }
//! }
//! ```

use super::emitter::{Emitter, Point, new_loop};
use super::steps::{Instance, SharedLoads};
use crate::base::value::Operation::{Add, Mul, Not, Sub};
use crate::ir::analysis::affine::Polynomial;
use crate::ir::copy::Renaming;
use crate::ir::passes::nests::calculator::all_of;
use crate::ir::passes::nests::schedule::band::Phase;
use crate::ir::passes::nests::schedule::kernel::Freedom;
use crate::ir::passes::nests::schedule::layout::Form;
use crate::ir::passes::nests::schedule::reuse::{Run, SHORTEST_RUN};
use crate::ir::{
    Access, AccessKind, Address, Builder, LoopInfo, LoopRange, Membership, Op, Type, Value,
};

/// The frame.
impl Emitter<'_> {
    /// Adds all that stands inside the parallel loops and the tiles.
    pub(super) fn passes(&self, builder: &mut Builder, mut point: Point) {
        if self.layout.form == Form::Sequential {
            return self.sequential_passes(builder, point);
        }
        point.inner = Some(self.inner_extent(builder, &mut point));
        let count = self.parallel_copies().len() * self.kernel.band.accumulators.len();
        let queue = Op::Queue {
            buffers: self.schedule.buffers,
        };
        let queues: Vec<Value> = (0..count)
            .map(|_| builder.simple(queue, &[], Type::Token))
            .collect();
        self.sequential_loops(builder, 0, point, &[], &|builder, point, _| {
            self.inner_loop(builder, point, &[], |builder, shared, point, _| {
                let mut queues = &queues[..];
                for mut instance in self.instances() {
                    let own = queues.split_off(..self.kernel.band.accumulators.len());
                    let own = own.expect("each instance has its queues");
                    self.interleaved_iteration(builder, own, &mut instance, shared, point);
                }
                Vec::new()
            })
        });
    }

    fn instances(&self) -> Vec<Instance> {
        let copies = self.parallel_copies().into_iter().zip(0..);
        let instance = |(copy, number)| Instance {
            copy,
            number,
            renaming: Renaming::default(),
        };
        copies.map(instance).collect()
    }

    fn interleaved_iteration(
        &self,
        builder: &mut Builder,
        queues: &[Value],
        instance: &mut Instance,
        shared: &mut SharedLoads,
        point: &mut Point,
    ) {
        let mut state = self.prologue(builder, instance, shared, point);
        if let Some(guard) = self.queue_guard(builder, Phase::Prologue, point) {
            for (value, &queue) in state.iter_mut().zip(queues) {
                *value = builder.simple(Op::Pop, &[queue, guard, *value], builder.types[*value]);
            }
        }
        let state = self.bodies(builder, state, instance, shared, point);
        if let Some(guard) = self.queue_guard(builder, Phase::Epilogue, point) {
            for (&value, &queue) in state.iter().zip(queues) {
                builder.add(Op::Push, &[queue, guard, value], &[], Vec::new());
            }
        }
        self.epilogue(builder, &state, instance, shared, point);
    }

    /// Returns the test that the queues stand in for a phase in this iteration.
    fn queue_guard(&self, builder: &mut Builder, phase: Phase, point: &Point) -> Option<Value> {
        builder.origin = self.dimension(*self.layout.sequential.last()?).origin;
        let phase_runs = self.phase_guard(builder, phase, point)?;
        let mut guards = vec![builder.compute(Not, &[phase_runs])];
        guards.extend(self.warm_guard(builder, point));
        all_of(builder, &guards)
    }

    /// Adds the frame around the sequential loops, which have every instance's accumulators.
    fn sequential_passes(&self, builder: &mut Builder, mut point: Point) {
        let count = self.kernel.band.accumulators.len();
        let mut instances = self.instances();
        let mut frame_loads = SharedLoads::default();
        let mut first_state = Vec::new();
        for instance in &mut instances {
            first_state.extend(self.prologue(builder, instance, &mut frame_loads, &mut point));
        }
        let add_pass = |builder: &mut Builder, point: Point, state: &[Value]| {
            self.inner_loop(builder, point, state, |builder, shared, point, state| {
                let mut next_state = Vec::new();
                for (position, instance) in instances.iter().enumerate() {
                    let own = state[position * count..][..count].to_vec();
                    next_state.extend(self.bodies(builder, own, instance, shared, point));
                }
                next_state
            })
        };
        let state = self.sequential_loops(builder, 0, point.clone(), &first_state, &add_pass);
        for (position, instance) in instances.iter_mut().enumerate() {
            let own = &state[position * count..][..count];
            self.epilogue(builder, own, instance, &mut frame_loads, &mut point);
        }
    }

    /// Returns the accumulators' first values.
    fn prologue(
        &self,
        builder: &mut Builder,
        instance: &mut Instance,
        shared: &mut SharedLoads,
        point: &mut Point,
    ) -> Vec<Value> {
        self.add_phase(builder, Phase::Prologue, instance, shared, point);
        let accumulators = self.kernel.band.accumulators.iter();
        accumulators
            .map(|it| self.value(builder, it.state.first, instance, point))
            .collect()
    }

    /// Adds the body once for each copy of the sequential loops, and returns the state after them.
    fn bodies(
        &self,
        builder: &mut Builder,
        mut state: Vec<Value>,
        frame: &Instance,
        shared: &mut SharedLoads,
        point: &mut Point,
    ) -> Vec<Value> {
        let accumulators = &self.kernel.band.accumulators;
        for copy in self.copies_along(&frame.copy, &self.layout.sequential) {
            let renaming = frame.renaming.clone();
            let mut instance = Instance {
                copy,
                renaming,
                ..*frame
            };
            for (accumulator, &value) in accumulators.iter().zip(&state) {
                instance.renaming.insert(accumulator.state.param, value);
            }
            self.add_phase(builder, Phase::Body, &mut instance, shared, point);

            let mut guards = self.sequential_guards(builder, &instance.copy, point);
            if self.layout.form == Form::Sequential {
                guards.extend(self.warm_guard(builder, point));
            }
            let updated = accumulators
                .iter()
                .map(|&it| self.updated(builder, it, &guards, &instance, point));
            state = updated.collect();
        }
        state
    }

    fn epilogue(
        &self,
        builder: &mut Builder,
        state: &[Value],
        instance: &mut Instance,
        shared: &mut SharedLoads,
        point: &mut Point,
    ) {
        for (accumulator, &value) in self.kernel.band.accumulators.iter().zip(state) {
            instance.renaming.insert(accumulator.result, value);
        }
        self.add_phase(builder, Phase::Epilogue, instance, shared, point);
    }
}

/// The inner loop, and the shared loads.
impl Emitter<'_> {
    /// Adds one pass. `add_iteration` is given the state, and returns the next state.
    fn inner_loop<AddIteration>(
        &self,
        builder: &mut Builder,
        mut point: Point,
        first_state: &[Value],
        add_iteration: AddIteration,
    ) -> Vec<Value>
    where
        AddIteration: FnOnce(&mut Builder, &mut SharedLoads, &mut Point, &[Value]) -> Vec<Value>,
    {
        let mut shared = SharedLoads::default();
        for run in &self.sharing.invariants {
            let values = self.load_run(builder, run, &mut point);
            shared
                .members
                .extend((0..run.length).map(|at| run.member(at)).zip(values));
        }

        // The state has the windows' shift registers after the accumulators.
        let mut state = first_state.to_vec();
        for window in &self.sharing.windows {
            let zero = builder.constant(self.families.families[window.family].element, 0);
            state.extend(vec![zero; window.length - 1]);
        }
        builder.origin = self.dimension(self.layout.inner).origin;
        let extent = self.inner_extent(builder, &mut point);
        let start = builder.offset(extent.start, -(self.sharing.lead() as i128));
        let count = builder.compute(Sub, &[extent.end, start]);
        point.calculator.bind(self.inner_variable(), start);

        // The loop needs no tokens between iterations. If it carries dependences, they go forward
        // in the body, where their alias set keeps the two accesses in order.
        let range = from_zero(builder, count);
        let is_as_written = self.schedule.factors[..] == [1] && self.sharing.lead() == 0;
        let info = LoopInfo {
            weight: is_as_written.then_some(1),
            ..new_loop(true)
        };
        let mut state = builder.for_loop(info, range, &state, |builder, iteration, state| {
            point.iteration = Some(iteration);
            let (state, registers) = state.split_at(first_state.len());
            let next_registers = self.slide_windows(builder, registers, &mut shared, &mut point);
            let next_state = add_iteration(builder, &mut shared, &mut point, state);
            [next_state, next_registers].concat()
        });
        state.truncate(first_state.len());
        state
    }

    /// Loads each window's leading element, and returns the next contents of the registers.
    fn slide_windows(
        &self,
        builder: &mut Builder,
        mut registers: &[Value],
        shared: &mut SharedLoads,
        point: &mut Point,
    ) -> Vec<Value> {
        let mut next = Vec::new();
        for window in &self.sharing.windows {
            let family = &self.families.families[window.family];
            builder.origin = family.origin;
            let leader = family.index(window.member(window.length - 1).offset);
            let index = self.current(builder, &leader, point);
            let own = registers.split_off(..window.length - 1);
            let mut values = own.expect("each window has its registers").to_vec();
            values.push(self.shared_load(builder, window, index));
            next.extend(&values[1..]);
            shared
                .members
                .extend((0..window.length).map(|at| window.member(at)).zip(values));
        }
        next
    }

    /// Loads a run of elements. A long one is shifted through the state of a small loop.
    fn load_run(&self, builder: &mut Builder, run: &Run, point: &mut Point) -> Vec<Value> {
        let family = &self.families.families[run.family];
        builder.origin = family.origin;
        let mut add =
            |builder: &mut Builder, it: Polynomial| point.calculator.polynomial(builder, &it);
        if run.length < SHORTEST_RUN {
            let mut values = Vec::new();
            for position in 0..run.length {
                let index = add(builder, family.index(run.member(position).offset));
                values.push(self.shared_load(builder, run, index));
            }
            return values;
        }
        let first = add(builder, family.index(run.first));
        let stride = add(builder, family.polynomial(run.stride));
        let length = builder.index(run.length as i64);
        let range = from_zero(builder, length);
        let zeros = vec![builder.constant(family.element, 0); run.length];
        builder.for_loop(
            new_loop(true),
            range,
            &zeros,
            |builder, position, loaded| {
                let moved = builder.compute(Mul, &[position, stride]);
                let index = builder.compute(Add, &[first, moved]);
                [&loaded[1..], &[self.shared_load(builder, run, index)]].concat()
            },
        )
    }

    fn shared_load(&self, builder: &mut Builder, run: &Run, index: Value) -> Value {
        let family = &self.families.families[run.family];
        let member = match family.freedom {
            Freedom::Anywhere => Membership::None,
            _ => Membership::All,
        };
        let load = Access::plain(AccessKind::Load, family.element);
        let address = Address {
            base: family.base,
            index,
        };
        let loaded = self.access(builder, load, address, None, None, member);
        loaded.expect("a load gives a value")
    }
}

fn from_zero(builder: &mut Builder, end: Value) -> LoopRange {
    let [start, step] = [0, 1].map(|number| builder.index(number));
    LoopRange { start, end, step }
}
