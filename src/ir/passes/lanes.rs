//! Lays out `par(N)` as N loops side by side. Lane k takes the iterations k, k + N, k + 2N…
//!
//! It runs after `allocate`, so that each lane has its own copy of the storage that its iterations reuse.

use super::TooLarge;
use super::counting::{Numbered, add_loop, iterate, region, roomy_step, shifted};
use crate::ir::analysis::Ranges;
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Builder, Function, Inst, Loop, Op, Region};
use crate::value::ScalarType::{I64, U64};
use crate::value::{Counting, Signature};

pub fn make_lanes(function: &mut Function, signature: &Signature, budget: &mut usize) -> Result<(), TooLarge> {
    if !function.body.any(&|inst| lanes_asked(inst).is_some()) {
        return Ok(());
    }
    let (intervals, mut outcome) = (Ranges::intervals(function, signature), Ok(()));
    rewrite(function, &mut |builder, inst| {
        let Some((this, lanes)) = lanes_asked(&inst).filter(|_| outcome.is_ok()) else { return keep(builder, inst) };
        outcome = TooLarge::spend(budget, (inst.regions[0].size() + 4) * lanes as usize);
        match roomy_step(&inst, lanes, |value| intervals[value]) {
            _ if outcome.is_err() => return keep(builder, inst),
            Some(step) => by_counter(builder, &inst, this, lanes, step),
            None => by_number(builder, &inst, this, lanes),
        }
        Some(Vec::new())
    });
    outcome
}

fn lanes_asked(inst: &Inst) -> Option<(Loop, u32)> {
    match inst.op {
        Op::For(this @ Loop { parallel: true, copies: Some(lanes @ 2..), .. }) => {
            Some((Loop { copies: Some(1), ..this }, lanes))
        }
        _ => None,
    }
}

fn add_lanes(builder: &mut Builder, lanes: u32, build: impl Fn(&mut Builder, u32)) {
    let origin = builder.origin;
    let lane = |lane: u32| {
        region(builder, |builder| {
            build(builder, lane);
            Vec::new()
        })
    };
    let regions: Vec<Region> = (0..lanes).map(lane).collect();
    builder.origin = origin;
    builder.add(Op::Lanes, &[], &[], regions);
}

fn by_counter(builder: &mut Builder, inst: &Inst, this: Loop, lanes: u32, step: i128) {
    let this = Loop { counting: Counting { step_ty: I64, ..this.counting }, ..this };
    let wide_step = builder.index((step * i128::from(lanes)) as i64);
    add_lanes(builder, lanes, |builder, lane| {
        let lo = shifted(builder, inst.args[0], step * i128::from(lane));
        add_loop(builder, this, [lo, inst.args[1], wide_step], &[], |builder, counter, _| {
            iterate(builder, &inst.regions[0], counter, &[])
        });
    });
}

fn by_number(builder: &mut Builder, inst: &Inst, this: Loop, lanes: u32) {
    let numbered = Numbered::new(builder, this.counting, &inst.args);
    let this = Loop { counting: Counting { ty: U64, step_ty: U64, inclusive: true }, ..this };
    let run = region(builder, |builder| {
        add_lanes(builder, lanes, |builder, lane| {
            let range = [builder.constant(U64, lane.into()), numbered.last, builder.constant(U64, lanes.into())];
            add_loop(builder, this, range, &[], |builder, number, _| {
                let counter = numbered.counter(builder, number);
                iterate(builder, &inst.regions[0], counter, &[])
            });
        });
        Vec::new()
    });
    builder.branch(numbered.has_any, run, Region::default());
}
