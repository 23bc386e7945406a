//! The interpreter's cycle loops. Each runs a *span*: the cycles up to `Shared::stop_at`.

use crate::sim::emulator::live::{Clock, Fanout, LiveCircuit, Shared, Wheel};

/// Visits every unit in every cycle. It leaves the timing wheel out of date, so [`wake_all`] must
/// be called before the next sparse span.
pub fn run_dense(live: &mut LiveCircuit) {
    let shared = &mut live.shared;
    let mut cycle = live.cycle;
    while cycle < shared.stop_at {
        let mut unvisited = &live.units[..];
        let mut fired = 0;
        for group in &live.groups {
            let (units, rest) = unvisited.split_at(group.unit_count);
            fired += (group.visit)(units, shared, Clock::at(cycle));
            unvisited = rest;
        }
        if shared.ports.any_waiting() {
            shared.grant(cycle, None);
        }
        cycle += 1;
        if fired != 0 {
            live.firings += fired;
            shared.busy_until = cycle;
        }
    }
    live.cycle = cycle;
}

/// Visits the units that are due, and returns early if none ever will be. It calls `start_cycle`
/// before the visits of each cycle that it does not skip.
pub fn run_sparse(live: &mut LiveCircuit, start_cycle: impl FnMut(&mut Shared, u64)) {
    run_due_units::<false>(live, start_cycle);
}

/// As [`run_sparse`], with the stalls of the circuit's jitter.
pub fn run_jittered(live: &mut LiveCircuit) {
    run_due_units::<true>(live, |_, _| {});
}

fn run_due_units<const JITTER: bool>(
    live: &mut LiveCircuit,
    mut start_cycle: impl FnMut(&mut Shared, u64),
) {
    let shared = &mut live.shared;
    // This lets the compiler remove the tests for stalls from the copy without jitter.
    let jitter = live.jitter.filter(|_| JITTER);
    let mut cycle = live.cycle;
    while cycle < shared.stop_at {
        start_cycle(shared, cycle);
        let mut fired = 0;
        let mut due = shared.wheel.take(cycle);
        while let Some(unit) = due {
            // The visit may put the unit into another list, which overwrites this link.
            due = unit.next_due.get();
            if jitter.is_some_and(|jitter| jitter.stalls_firing(unit.node, cycle)) {
                shared.wheel.wake(&unit, cycle + 1);
            } else {
                fired += u64::from((unit.visit_sparse)(&unit, shared, Clock::at(cycle)));
            }
        }
        if shared.ports.any_waiting() {
            shared.grant(cycle, jitter);
        }
        cycle += 1;
        if fired != 0 {
            live.firings += fired;
            shared.busy_until = cycle;
        } else if !shared.ports.any_waiting() {
            let Some(next_due) = shared.wheel.next_due(cycle) else {
                break;
            };
            cycle = next_due.min(shared.stop_at);
        }
    }
    live.cycle = cycle;
}

/// Forgets what the units were waiting for, and schedules each of them to find that out again.
pub fn wake_all(live: &mut LiveCircuit) {
    live.shared.wheel = Wheel::EMPTY;
    for unit in live.units.iter() {
        let outputs = unit.outputs.iter().flat_map(Fanout::ends);
        for end in unit.inputs.iter().chain(outputs) {
            end.slot().clear_awaited();
        }
        live.shared.wheel.wake(unit, live.cycle);
    }
}
