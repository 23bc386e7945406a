//! Lays out `par(N)` as N loops side by side. Lane k takes the iterations k, k + N, k + 2N…
//!
//! It runs after `allocate`, so that each lane has its own copy of the storage that its iterations reuse. A loop that
//! `overlap` chose may have sums for its state: each lane then has its own, and they are joined at the end.

use super::TooLarge;
use super::accumulate::{identity, joiner};
use super::counting::{Numbered, add_loop, iterate, region, roomy_step, shifted};
use crate::base::value::ScalarType::{I64, U64};
use crate::base::value::{Counting, ScalarOp, Signature};
use crate::ir::analysis::{Definitions, Ranges};
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Builder, Function, Inst, Loop, Op, Region, Value, Values};

struct Split<'a> {
    inst: &'a Inst,
    this: Loop,
    lanes: u32,
    joiners: Vec<ScalarOp>,
}

pub fn make_lanes(
    function: &mut Function,
    signature: &Signature,
    budget: &mut usize,
) -> Result<(), TooLarge> {
    if !function.body.any(&|inst| lanes_asked(inst).is_some()) {
        return Ok(());
    }
    let (intervals, mut outcome) = (Ranges::intervals(function, signature), Ok(()));
    let (definitions, uses) = (Definitions::of(&function.body), function.body.use_counts());
    rewrite(function, &mut |builder, inst| {
        let Some((this, lanes)) = lanes_asked(&inst).filter(|_| outcome.is_ok()) else {
            return keep(builder, inst);
        };
        let joiners = inst
            .states()
            .map(|state| joiner(state, 0, &definitions, &uses, true))
            .collect();
        outcome = TooLarge::spend(budget, (inst.regions[0].size() + 4) * lanes as usize);
        let (Some(joiners), Ok(())) = (joiners, &outcome) else {
            return keep(builder, inst);
        };
        let split = Split {
            inst: &inst,
            this,
            lanes,
            joiners,
        };
        Some(match roomy_step(&inst, lanes, |value| intervals[value]) {
            Some(step) => split.by_counter(builder, step),
            None => split.by_number(builder),
        })
    });
    outcome
}

fn lanes_asked(inst: &Inst) -> Option<(Loop, u32)> {
    match inst.op {
        Op::For(
            this @ Loop {
                parallel: true,
                copies: Some(lanes @ 2..),
                ..
            },
        ) => Some((
            Loop {
                copies: Some(1),
                ..this
            },
            lanes,
        )),
        _ => None,
    }
}

impl Split<'_> {
    /// `build` adds one lane's loop, from its first state.
    fn add_lanes(
        &self,
        builder: &mut Builder,
        build: impl Fn(&mut Builder, u32, &[Value]) -> Values,
    ) -> Vec<Value> {
        let start =
            |&op: &ScalarOp| builder.constant(op.ty, identity(op).expect("a joiner has one"));
        let first: Vec<Value> = self.joiners.iter().map(start).collect();
        let lanes: Vec<Region> = (0..self.lanes)
            .map(|lane| region(builder, |builder| build(builder, lane, &first).to_vec()))
            .collect();
        let types = builder.types_of(&first).repeat(lanes.len());
        let partial = builder.add(Op::Lanes, &[], &types, lanes);
        let join = |(part, op): (usize, &ScalarOp)| {
            let sums = partial[part..].iter().step_by(first.len());
            sums.fold(self.inst.args[3 + part], |whole, &sum| {
                builder.compute(op.operation, &[whole, sum])
            })
        };
        self.joiners.iter().enumerate().map(join).collect()
    }

    fn by_counter(&self, builder: &mut Builder, step: i128) -> Vec<Value> {
        let (inst, this) = (
            self.inst,
            Loop {
                counting: Counting {
                    step_ty: I64,
                    ..self.this.counting
                },
                ..self.this
            },
        );
        let wide_step = builder.index((step * i128::from(self.lanes)) as i64);
        self.add_lanes(builder, |builder, lane, first| {
            let lo = shifted(builder, inst.args[0], step * i128::from(lane));
            add_loop(
                builder,
                this,
                [lo, inst.args[1], wide_step],
                first,
                |builder, counter, state| iterate(builder, &inst.regions[0], counter, state),
            )
        })
    }

    fn by_number(&self, builder: &mut Builder) -> Vec<Value> {
        let numbered = Numbered::new(builder, self.this.counting, &self.inst.args);
        let this = Loop {
            counting: Counting {
                ty: U64,
                step_ty: U64,
                inclusive: true,
            },
            ..self.this
        };
        let run = region(builder, |builder| {
            self.add_lanes(builder, |builder, lane, first| {
                let range = [
                    builder.constant(U64, lane.into()),
                    numbered.last,
                    builder.constant(U64, self.lanes.into()),
                ];
                add_loop(builder, this, range, first, |builder, number, state| {
                    let counter = numbered.counter(builder, number);
                    iterate(builder, &self.inst.regions[0], counter, state)
                })
            })
        });
        let skip = region(builder, |_| self.inst.args[3..].to_vec());
        builder.branch(numbered.has_any, run, skip).to_vec()
    }
}
