//! Predictive commoning: keeps what a loop stores in a shift register, for the loads of the next
//! few iterations. `carry` does the same for a distance of one.
//!
//! ```text
//! for i in 2..n {                   loop (x, y) = (a[0], a[1]) unroll(2) for i in 2..n {
//!     a[i] = a[i - 2] + 1;    =>        a[i] = x + 1; (y, x + 1)
//! }                                 }
//! ```
//!
//! The recurrence no longer goes through memory. If its least distance is d, then d iterations in a
//! row are independent, so the loop is unrolled by d.
//!
//! Legal when the loop makes the store and the loads in every iteration, and has no other store
//! that may write their elements. The register's first contents lie between the first iteration's
//! farthest load and its store, so they are in bounds if the loop runs at all.

use super::calculator::Calculator;
use crate::base::value::Operation::{Add, Mul};
use crate::base::value::{Counting, Signature};
use crate::ir::analysis::affine::{Forms, Nest, Polynomial};
use crate::ir::copy::Renaming;
use crate::ir::passes::iterations::has_iterations;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{
    AccessInst, Address, Builder, ForLoop, Function, Inst, InstId, LoopInfo, LoopRange, Op, State,
    Value,
};

/// Beyond this distance, `schedule` runs the loop in blocks.
const FARTHEST: usize = 16;
const MOST_COPIES: usize = 8;

pub fn carry_distant_elements(
    function: &mut Function,
    signature: &Signature,
    remarks: &mut Remarks,
) {
    let is_candidate = |inst: &Inst| {
        let is_free = |info: LoopInfo| !info.parallel && info.copies.is_none();
        let for_loop = inst.as_for().filter(|it| is_free(it.info()));
        for_loop.is_some() && !inst.holds_loop()
    };
    if !function.body.any(&is_candidate) {
        return;
    }
    let forms = Forms::new(function, signature);
    let mut renaming = Renaming::default();
    rewrite(function, |builder, mut inst| {
        if is_candidate(&inst)
            && let Some(register) = ShiftRegister::of(&inst, &forms)
        {
            let span = inst.origin.span;
            let name = remarks.loop_name(span);
            let message = format!(
                "kept the last {} elements that {name} stores",
                register.length()
            );
            remarks.did(span, Transformation::Carry, message);
            register.add(builder, &mut inst, &mut renaming);
        }
        Rewrite::Keep(inst)
    });
    renaming.apply_in(&mut function.body);
}

/// A load of what was stored `distance` iterations earlier.
struct Tap {
    inst: InstId,
    loaded: Value,
    distance: usize,
}

struct ShiftRegister {
    base: Value,
    stored: Value,
    /// The store's index in the first iteration, and how far each iteration moves it.
    first_index: Polynomial,
    stride: Polynomial,
    taps: Vec<Tap>,
}

impl ShiftRegister {
    fn of(inst: &Inst, forms: &Forms) -> Option<ShiftRegister> {
        let for_loop = inst.as_for()?;
        let nest = Nest::of(inst, forms)?;
        let stores = for_loop
            .body()
            .insts
            .iter()
            .filter_map(Inst::as_plain_store);
        let mut registers = stores.filter_map(|it| ShiftRegister::at(it, for_loop, &nest, forms));
        registers.find(|register| register.length() > 1)
    }

    fn at(
        store: AccessInst,
        for_loop: ForLoop,
        nest: &Nest,
        forms: &Forms,
    ) -> Option<ShiftRegister> {
        let index_of = |access: AccessInst| {
            let reference = nest.references.iter().find(|it| it.inst == access.id())?;
            reference.index.as_ref()
        };
        let index = index_of(store)?;
        let variable = nest.loops[0].variable?;
        let stride = index.stride(variable);
        // A stride that is a symbol may be zero, and then every distance is one.
        stride.as_constant().filter(|&stride| stride != 0)?;
        let lower_bound = nest.loops[0]
            .constraints
            .iter()
            .find(|it| it.factor(variable) > 0)?;
        let scale = lower_bound.factor(variable);
        let first = Polynomial::of(variable)
            .times(scale)
            .minus(&Polynomial::from(lower_bound));

        let mut taps = Vec::new();
        for load in for_loop.body().insts.iter().filter_map(Inst::as_plain_load) {
            let behind = index_of(load).map(|it| index.minus(it));
            let distance = (1..=FARTHEST).find(|&it| behind == Some(stride.times(it as i128)));
            let writers = forms
                .accesses
                .writers_of(forms.accesses.of(load.id()), for_loop.id());
            let has_one_writer = writers.iter().all(|writer| writer.inst == store.id());
            if let Some(distance) =
                distance.filter(|_| has_one_writer && load.base() == store.base())
            {
                let (inst, loaded) = (load.id(), load.loaded());
                taps.push(Tap {
                    inst,
                    loaded,
                    distance,
                });
            }
        }
        forms
            .is_outside(store.base(), for_loop.id())
            .then(|| ShiftRegister {
                base: store.base(),
                stored: store.value(),
                first_index: index.substitute(variable, &first),
                stride,
                taps,
            })
    }

    fn length(&self) -> usize {
        self.taps.iter().map(|tap| tap.distance).max().unwrap_or(0)
    }

    /// Changes the loop `inst`, and enters what stands for each of its removed loads in `renaming`.
    fn add(&self, builder: &mut Builder, inst: &mut Inst, renaming: &mut Renaming) {
        let for_loop = inst.as_for().expect("the instruction is a loop");
        let info = for_loop.info();
        let first_values = self.preload(builder, for_loop);
        // The oldest element comes first.
        let params = builder.values_like(&first_values);
        let nexts = params[1..].iter().chain([&self.stored]);
        for ((&first, &param), &next) in first_values.iter().zip(&params).zip(nexts) {
            let result = builder.value_like(param);
            inst.add_for_state(State { first, param, next }, result);
        }
        for tap in &self.taps {
            inst.body_mut().insts.retain(|inner| inner.id != tap.inst);
            renaming.insert(tap.loaded, params[params.len() - tap.distance]);
        }
        let nearest = self.taps.iter().map(|tap| tap.distance).min();
        let copies = nearest
            .filter(|&it| it > 1)
            .map(|it| it.min(MOST_COPIES) as u32);
        inst.op = Op::For(LoopInfo { copies, ..info });
    }

    /// Adds a loop that shifts the first contents in, through one memory port.
    fn preload(&self, builder: &mut Builder, for_loop: ForLoop) -> Vec<Value> {
        let mut calculator = Calculator::default();
        let first_index = calculator.polynomial(builder, &self.first_index);
        let stride = calculator.polynomial(builder, &self.stride);
        let runs = has_iterations(builder, for_loop);
        let [farthest, end, step] = [-(self.length() as i64), 0, 1].map(|it| builder.index(it));
        let start = builder.select(runs, farthest, end);
        let ty = builder.types[self.stored];
        let zeros = vec![builder.zero(ty); self.length()];
        let info = LoopInfo {
            counting: Counting::INDICES,
            parallel: false,
            copies: Some(1),
            weight: Some(0),
        };
        builder.for_loop(
            info,
            LoopRange { start, end, step },
            &zeros,
            |builder, behind, loaded| {
                let moved = builder.compute(Mul, &[behind, stride]);
                let index = builder.compute(Add, &[first_index, moved]);
                let base = self.base;
                [&loaded[1..], &[builder.load(Address { base, index }, ty)]].concat()
            },
        )
    }
}
