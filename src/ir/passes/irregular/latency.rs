//! Measures the recurrences of an innermost loop one by one.
//!
//! `initiation` lets all state start an iteration together, which is enough to count lanes. Here a
//! slow variable that merely follows a fast one must not hide that the fast one could run ahead.

use rustc_hash::FxHashMap;

use crate::ir::passes::accumulation::Accumulation;
use crate::ir::passes::costs::Costs;
use crate::ir::{Inst, Op, Pace, Region, State, Value};

/// The cycles from one state variable to each value of an iteration that depends on it.
type Delays = FxHashMap<Value, u32>;

pub struct Latencies<'a> {
    inst: &'a Inst,
    states: Vec<State>,
    /// One for each state variable.
    delays: Vec<Delays>,
    steering: u32,
}

impl<'a> Latencies<'a> {
    pub fn of(inst: &'a Inst, costs: Costs) -> Latencies<'a> {
        let states: Vec<State> = inst.states().collect();
        let delays_from = |state: &State| {
            let mut delays = Delays::from_iter([(state.param, 0)]);
            for region in &inst.regions {
                add_delays(region, costs, &mut delays);
            }
            delays
        };
        Latencies {
            inst,
            delays: states.iter().map(delays_from).collect(),
            states,
            steering: costs.steering_latency(),
        }
    }

    /// Returns the cycles from the state to a `While`'s test. A `For` has no test.
    pub fn to_test(&self) -> u32 {
        let Some(while_loop) = self.inst.as_while() else {
            return 0;
        };
        let to_test = |delays: &Delays| delays.get(&while_loop.condition()).copied();
        self.delays.iter().filter_map(to_test).max().unwrap_or(0)
    }

    /// Returns the loop's interval as it stands, if memory order does not slow it.
    pub fn interval(&self) -> u32 {
        if self.inst.op.is_while() && !matches!(self.inst.op, Op::While(Pace::Ahead { .. })) {
            // The state passes a `pick` before the test, and a `switch` after it.
            let through_data = self.interval_without_test() + self.steering;
            through_data.max(self.to_test() + 2 * self.steering)
        } else {
            self.interval_without_test()
        }
    }

    /// Returns the interval that the state's own recurrences allow. It looks at those through one
    /// variable and through two.
    pub fn interval_without_test(&self) -> u32 {
        let mut interval = 1;
        for from in 0..self.states.len() {
            for to in from..self.states.len() {
                if let Some((there, back)) = self.step(from, to).zip(self.step(to, from)) {
                    interval = interval.max((there + back).div_ceil(2));
                }
            }
        }
        interval
    }

    /// Returns the cycles from one variable until another has its value for the next iteration.
    fn step(&self, from: usize, to: usize) -> Option<u32> {
        let target = self.states[to];
        let delay = *self.delays[from].get(&target.next)?;
        // One PE holds an accumulation, so that needs no `carry`.
        let accumulates = |inst: &Inst| {
            let update = inst.as_binary().filter(|_| inst.result() == target.next);
            let accumulation = update.and_then(|it| Accumulation::matching(it, target.param));
            accumulation.is_some_and(|it| !self.delays[to].contains_key(&it.operand))
        };
        if from == to && self.inst.any(&accumulates) {
            return Some(delay);
        }
        Some(delay + self.steering)
    }
}

fn add_delays(region: &Region, costs: Costs, delays: &mut Delays) {
    for inst in &region.insts {
        // A prefetched value is there as soon as its cursor is.
        if let (Op::Prefetch { .. }, &[_, cursor]) = (inst.op, &inst.args[..]) {
            let of_cursor = delays.get(&cursor).copied();
            delays.extend(of_cursor.map(|delay| (inst.result(), delay)));
            continue;
        }
        let start = inst.args.iter().filter_map(|arg| delays.get(arg)).max();
        let start = start.copied();
        for inner in &inst.regions {
            add_delays(inner, costs, delays);
        }
        for (position, &result) in inst.results.iter().enumerate() {
            let yields = inst.regions.iter().filter_map(|it| it.yields.get(position));
            let of_regions = yields.filter_map(|value| delays.get(value)).max().copied();
            let latest = start.max(of_regions);
            delays.extend(latest.map(|delay| (result, delay + costs.latency(inst))));
        }
    }
}
