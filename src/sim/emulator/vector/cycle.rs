//! The vector engine's loop over cycles.
//!
//! ```text
//! signal the replies and the events that are due
//! decide which units fire                           a few instructions for 64 counters
//! compute their values, and issue their accesses    one loop for each kernel
//! grant the accesses, and step the packet network
//! move the tokens on                                a few instructions for 64 counters
//! choose new plans where the old ones have ended
//! ```

use super::alone::{attend_to, fire_alone};
use super::choosing::Chosen;
use super::grants::Grants;
use super::layout::Role;
use super::net::{Counter, Net, set_bits_to};
use super::plans::{NEVER, Plans};
use super::replies::{Inlets, Outlet};
use super::simd::{Simd, SimdWork};
use super::timetable::{Event, Timetable};
use super::workspace::{Channels, Workspace};
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::live::Interfaces;

/// A circuit that the engine has taken in.
pub struct Running<'a> {
    pub workspace: Workspace<'a>,
    pub plans: &'a Plans,
    pub chosen: &'a mut Chosen,
    pub timetable: &'a mut Timetable,
    pub outlets: &'a [Outlet],
    /// `None` if the ports grant their own accesses, or there are none.
    pub grants: Option<&'a mut Grants>,
    pub interfaces: Option<&'a mut Interfaces>,
    /// As `LiveCircuit::loaded_at` and `LiveCircuit::configured_at`.
    pub loaded_at: u64,
    pub configured_at: u64,
    /// The rows that have an action in a block that is awake.
    pub awake_rows: Vec<usize>,
}

/// What a span of cycles has come to.
pub struct Outcome {
    /// The next cycle to run.
    pub cycle: u64,
    pub firings: u64,
}

impl SimdWork for Running<'_> {
    type Output = Outcome;

    /// Runs to `Shared::stop_at`, or until nothing is left that could make a unit fire.
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Outcome {
        self.choose_first_plans();
        let mut firings = 0;
        let mut cycles_to_review = Net::REVIEW_CYCLES;
        while self.workspace.now < self.workspace.shared.stop_at {
            self.start_cycle();
            let any_fires = self.fire(simd);
            self.move_accesses_and_packets(simd);
            self.end_cycle(simd);
            firings += self.workspace.firings;

            cycles_to_review -= 1;
            if cycles_to_review == 0 {
                self.workspace.net.review_blocks();
                cycles_to_review = Net::REVIEW_CYCLES;
            }
            if !any_fires && self.is_idle() && !self.skip_idle_cycles() {
                break;
            }
        }
        Outcome {
            cycle: self.workspace.now,
            firings,
        }
    }
}

impl Running<'_> {
    fn choose_first_plans(&mut self) {
        for unit in 0..self.workspace.layout.units.len() {
            let configured_at = self.configured_at(unit);
            if configured_at > self.workspace.now {
                self.chosen
                    .set_plan(NEVER, self.plans, &mut self.workspace, unit);
                self.timetable
                    .add(configured_at, Event::Configuration(unit));
            } else {
                self.chosen.choose(self.plans, &mut self.workspace, unit);
            }
        }
    }

    fn configured_at(&self, unit: usize) -> u64 {
        self.loaded_at + self.workspace.layout.units[unit].unit.configured_after
    }

    #[inline(always)]
    fn start_cycle(&mut self) {
        let now = self.workspace.now;
        for word in 0..self.timetable.port_words {
            let replies = self.timetable.take_replies(now, word);
            self.workspace.net.set_replies(word, replies);
        }
        while let Some(event) = self.timetable.take_due(now) {
            self.apply(event);
        }
        if self.workspace.net.has_awake_changed {
            self.list_awake_rows();
        }
    }

    #[inline(never)]
    fn apply(&mut self, event: Event) {
        let Workspace {
            net,
            shared,
            layout,
            now,
            ..
        } = &mut self.workspace;
        match event {
            Event::Arrival(counter) => {
                net.add_tokens(counter, 1);
                if !matches!(layout.role(counter), Role::Timer) {
                    shared.busy_until = shared.busy_until.max(*now);
                }
            }
            Event::Opening(counter) => net.set_closed(counter, false),
            Event::Reply(port) => net.add_reply(port),
            Event::Configuration(unit) => {
                net.wake(layout.units[unit].last.block());
                self.chosen.choose(self.plans, &mut self.workspace, unit);
            }
        }
    }

    #[inline(never)]
    fn list_awake_rows(&mut self) {
        let net = &mut *self.workspace.net;
        net.has_awake_changed = false;
        self.awake_rows.clear();
        for (number, row) in self.plans.rows.iter().enumerate() {
            if row.blocks.iter().any(|&block| net.is_awake(block)) {
                self.awake_rows.push(number);
            }
        }
    }

    /// Fires the units that can fire, and returns whether any field of the net does.
    #[inline(always)]
    fn fire(&mut self, simd: impl Simd) -> bool {
        self.close_gates();
        let decision = self.workspace.net.decide(simd);
        self.workspace.firings = decision.operator_firings;
        if decision.any_fires {
            if decision.any_fires_alone {
                self.fire_units_alone();
            }
            self.run_actions(simd);
            self.use_gated_slots();
        }
        decision.any_fires
    }

    /// Lets each gate count as empty if any of its channels is full.
    #[inline(always)]
    fn close_gates(&mut self) {
        let blocks = &mut self.workspace.net.blocks;
        for gate in &self.workspace.layout.gates {
            let parts = gate.parts.iter();
            let full = parts.fold(0, |full, &(block, bits)| full | blocks[block].empty & bits);
            let empty = &mut blocks[gate.counter.block()].empty;
            set_bits_to(empty, gate.counter.bit(), full != 0);
        }
    }

    #[inline(always)]
    fn use_gated_slots(&mut self) {
        let net = &mut *self.workspace.net;
        for gate in &self.workspace.layout.gates {
            let is_used = net.used(gate.counter.block()) & gate.counter.bit() != 0;
            for &(block, bits) in &gate.parts {
                net.add_use(block, if is_used { bits } else { 0 });
            }
        }
    }

    #[inline(never)]
    fn fire_units_alone(&mut self) {
        for position in 0..self.workspace.net.awake().len() {
            let net = &self.workspace.net;
            let block = net.awake()[position] as usize;
            for index in set_bits(net.fired[block] & net.blocks[block].alone) {
                let unit = self.workspace.layout.owner(Counter::at(block, index));
                fire_alone(&mut self.workspace, self.plans, self.chosen, unit);
            }
        }
    }

    #[inline(always)]
    fn run_actions(&mut self, simd: impl Simd) {
        for &number in &self.awake_rows {
            let row = &self.plans.rows[number];
            let fired = row.firings.collect(simd, &self.workspace.net.fired);
            let mut due = fired & self.chosen.actions[number];
            let mut flagged = 0;
            while due != 0 {
                let batch = &row.batches[due.trailing_zeros() as usize];
                flagged |= (batch.kernel)(&mut self.workspace, &row.actions, due & batch.bits);
                due &= !batch.bits;
            }
            for position in set_bits(flagged) {
                attend_to(row, position, &mut self.workspace, self.chosen);
            }
        }
    }

    #[inline(always)]
    fn move_accesses_and_packets(&mut self, simd: impl Simd) {
        let Workspace {
            layout,
            net,
            values,
            streams,
            shared,
            now,
            ..
        } = &mut self.workspace;
        let mut inlets = Inlets {
            channels: Channels {
                layout,
                net,
                values,
            },
            outlets: self.outlets,
            timetable: self.timetable,
            now: *now,
        };
        let granted = match &mut self.grants {
            Some(grants) => grants.grant(simd, streams, &mut inlets, shared),
            None if shared.ports.any_waiting() => inlets.let_ports_grant(shared),
            None => Ok(()),
        };
        if let Err(access) = granted {
            shared.run_out_of_memory(access, *now);
        }
        if let Some(interfaces) = &mut self.interfaces {
            inlets.exchange(interfaces, shared);
        }
    }

    #[inline(always)]
    fn end_cycle(&mut self, simd: impl Simd) {
        let workspace = &mut self.workspace;
        let any_stopped = workspace.net.advance(simd, &mut workspace.values.positions);
        workspace.now += 1;
        if workspace.firings != 0 {
            workspace.shared.busy_until = workspace.shared.busy_until.max(workspace.now);
        } else {
            self.note_arrivals(simd);
        }
        if any_stopped || !self.chosen.outdated.is_empty() {
            self.choose_new_plans();
        }
    }

    /// If nothing fires again, the end of the run depends on when the last token arrived, and the
    /// state at that end on when each `reduce` became free.
    #[inline(always)]
    fn note_arrivals(&mut self, simd: impl Simd) {
        let Workspace {
            layout,
            net,
            shared,
            now,
            ..
        } = &mut self.workspace;
        for &number in net.awake() {
            let block = &net.blocks[number as usize];
            let arrived = simd.top_bits(&block.bytes.pipes);
            let relays = block.able & !block.operators;
            if arrived & !block.timers & !relays != 0 {
                shared.busy_until = shared.busy_until.max(*now);
            }
            for index in set_bits(arrived & block.timers) {
                let unit = &layout.units[layout.owner(Counter::at(number as usize, index))];
                unit.unit.registers.free_at.set(*now);
            }
        }
    }

    #[inline(never)]
    fn choose_new_plans(&mut self) {
        let Workspace { layout, net, .. } = &self.workspace;
        for &block in net.awake() {
            for index in set_bits(net.blocks[block as usize].stopped) {
                let unit = layout.owner(Counter::at(block as usize, index));
                self.chosen.outdated.push(unit as u32);
            }
        }
        while let Some(unit) = self.chosen.outdated.pop() {
            let now = self.workspace.now;
            if now >= self.configured_at || now >= self.configured_at(unit as usize) {
                self.chosen
                    .choose(self.plans, &mut self.workspace, unit as usize);
            }
        }
    }

    /// Whether nothing can happen before the next entry of the timetable. No field may have fired
    /// in the last cycle.
    #[inline(always)]
    fn is_idle(&self) -> bool {
        let Workspace { net, shared, .. } = &self.workspace;
        !shared.ports.any_waiting()
            && self
                .grants
                .as_ref()
                .is_none_or(|grants| grants.requesting == 0)
            && !net.has_moving_tokens()
            && !self
                .interfaces
                .as_ref()
                .is_some_and(|it| it.has_traffic(shared))
    }

    /// Moves on to the next entry of the timetable, and returns false if there is none.
    fn skip_idle_cycles(&mut self) -> bool {
        let Some(due) = self.timetable.next_due(self.workspace.now) else {
            return false;
        };
        // An interface has times of its own, such as that at which its crossing opens.
        if self.interfaces.is_none() {
            self.workspace.now = due.min(self.workspace.shared.stop_at);
        }
        true
    }
}
