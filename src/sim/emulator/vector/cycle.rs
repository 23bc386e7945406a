//! The vector engine's loop over cycles.
//!
//! ```text
//! signal the replies and the events that are due
//! decide which units fire                           a few instructions for 64 counters
//! compute their values, and issue their accesses    generated code for each block
//! grant the accesses, and step the packet network
//! move the tokens on                                a few instructions for 64 counters
//! choose new plans where the old ones have ended
//! ```

use super::actions::Actions;
use super::choosing::Chosen;
use super::firings::carry_out_firings;
use super::grants::Grants;
use super::layout::Role;
use super::net::{Counter, Net, set_bits_to};
use super::plans::{NEVER, Plans};
use super::replies::{Inlets, Outlet};
use super::simd::{Simd, SimdWork};
use super::tally::Tally;
use super::timetable::{Event, Timetable};
use super::workspace::{Channels, Workspace};
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::live::Interfaces;

/// A cycle costs about as much as stepping so many more blocks.
const CYCLE_COST: u64 = 2;

/// A circuit that the engine has taken in.
pub struct Running<'a, 'b> {
    pub workspace: Workspace<'a>,
    pub plans: &'a Plans,
    pub actions: &'a mut Actions,
    pub chosen: &'a mut Chosen,
    pub timetable: &'a mut Timetable,
    pub outlets: &'a [Outlet],
    /// `None` if the ports grant their own accesses, or there are none.
    pub grants: Option<&'a mut Grants>,
    pub interfaces: Option<&'a mut Interfaces>,
    /// `None` unless the cycles are counted for a profile.
    pub tally: Option<Tally<'b>>,
    /// As `LiveCircuit::loaded_at` and `LiveCircuit::configured_at`.
    pub loaded_at: u64,
    pub configured_at: u64,
    /// An estimate of the work so far, in steps of one block.
    pub block_steps: u64,
}

impl SimdWork for &mut Running<'_, '_> {
    type Output = u64;

    /// Runs to `Shared::stop_at`, or until the run might be over. Returns the number of firings.
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> u64 {
        self.choose_first_plans();
        let mut firings = 0;
        let mut cycles_to_review = Net::REVIEW_CYCLES;
        // The run is known not to be over before this cycle.
        let mut lasts_until = 0;
        while self.workspace.now < self.workspace.shared.stop_at {
            self.start_cycle();
            let any_fires = self.fire(simd);
            if self.workspace.firings == 0 && self.workspace.now >= lasts_until {
                lasts_until = self.earliest_end();
                if lasts_until <= self.workspace.now {
                    break;
                }
            }
            self.move_accesses_and_packets(simd);
            if let Some(tally) = &mut self.tally {
                let grants = self.grants.as_deref();
                simd.apart(
                    #[inline(always)]
                    || tally.count_cycle(&self.workspace, self.plans, self.chosen, grants),
                );
                self.workspace.net.forget_new_plans();
            }
            self.end_cycle(simd);
            firings += self.workspace.firings;

            cycles_to_review -= 1;
            if cycles_to_review == 0 {
                self.review_blocks();
                cycles_to_review = Net::REVIEW_CYCLES;
            }
            if !any_fires && self.is_idle() {
                let limit = lasts_until.min(self.workspace.shared.stop_at);
                self.workspace.now = self.timetable.next_due(self.workspace.now, limit);
            }
        }
        firings
    }
}

impl Running<'_, '_> {
    fn choose_first_plans(&mut self) {
        for unit in 0..self.workspace.layout.units.len() {
            self.chosen
                .set_plan(NEVER, self.plans, &mut self.workspace, unit);
            let configured_at = self.configured_at(unit);
            if configured_at > self.workspace.now {
                self.timetable
                    .add(configured_at, Event::Configuration(unit));
            }
            self.choose(unit);
        }
    }

    /// Gives a unit the plan for its next firing, unless it is halted or not yet configured.
    #[inline(always)]
    fn choose(&mut self, unit: usize) {
        let is_halted = self.workspace.layout.units[unit].unit.halted.get();
        if !is_halted && self.configured_at(unit) <= self.workspace.now {
            self.chosen.choose(self.plans, &mut self.workspace, unit);
        }
    }

    #[inline(never)]
    fn review_blocks(&mut self) {
        let Workspace {
            layout,
            net,
            values,
            ..
        } = &mut self.workspace;
        self.actions
            .compile_busy_blocks(net.awake(), layout, values);
        net.review_blocks();
        self.block_steps += Net::REVIEW_CYCLES * (CYCLE_COST + net.awake().len() as u64);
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
    }

    #[inline(never)]
    fn apply(&mut self, event: Event) {
        let Workspace { net, layout, .. } = &mut self.workspace;
        match event {
            Event::Arrival(counter) => net.add_tokens(counter, 1),
            Event::Opening(counter) => net.set_closed(counter, false),
            Event::Reply(port) => net.add_reply(port),
            Event::Configuration(unit) => {
                net.wake(layout.units[unit].last.block());
                self.choose(unit);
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
            carry_out_firings(
                simd,
                &mut self.workspace,
                self.plans,
                self.actions,
                self.chosen,
            );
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
        match &mut self.grants {
            Some(grants) => grants.grant(simd, streams, &mut inlets, shared),
            None if shared.ports.any_waiting() => inlets.let_ports_grant(shared),
            None => {}
        }
        if let Some(interfaces) = &mut self.interfaces {
            let steps_before = interfaces.network().now();
            inlets.exchange(interfaces, shared);
            if let Some(tally) = &mut self.tally {
                tally
                    .ledger()
                    .note_flits(interfaces.network(), steps_before);
            }
        }
    }

    #[inline(always)]
    fn end_cycle(&mut self, simd: impl Simd) {
        let workspace = &mut self.workspace;
        workspace.net.advance(simd, &mut workspace.values.positions);
        workspace.now += 1;
        let any_stopped = !workspace.net.with_stops.is_empty();
        if any_stopped || !self.chosen.outdated.is_empty() || !self.chosen.followed.is_empty() {
            simd.apart(
                #[inline(always)]
                || self.choose_new_plans(),
            );
        }
    }

    #[inline(always)]
    fn choose_new_plans(&mut self) {
        self.chosen.follow_on(self.plans, &mut self.workspace);
        while let Some(block) = self.workspace.net.with_stops.pop() {
            for index in set_bits(self.workspace.net.blocks[block].stopped) {
                self.chosen
                    .pass_stop(Counter::at(block, index), self.plans, &mut self.workspace);
            }
        }
        while let Some(unit) = self.chosen.outdated.pop() {
            self.choose(unit as usize);
        }
    }

    /// Returns a cycle before which the run cannot be over. No operator may fire in this one.
    #[inline(never)]
    fn earliest_end(&self) -> u64 {
        let Workspace {
            layout,
            net,
            streams,
            shared,
            now,
            ..
        } = &self.workspace;
        let last_reply = shared.ports.last_reply().max(streams.last_reply());
        let known_end = last_reply.max(self.configured_at).max(shared.busy_until);
        if known_end > *now {
            return known_end;
        }
        let brings_token = |(_, event): (u64, Event)| match event {
            Event::Arrival(counter) => !matches!(layout.role(counter), Role::Timer),
            _ => false,
        };
        let goes_on = net.is_sure_to_move()
            || self.timetable.events().any(brings_token)
            || set_bits(streams.ports).any(|port| streams.waiting_at(port) > 0)
            || shared.ports.is_sure_to_grant()
            || self
                .interfaces
                .as_ref()
                .is_some_and(|it| it.has_traffic(shared));
        now + u64::from(goes_on)
    }

    /// Whether the cycles before the next entry of the timetable can be skipped. No field may have
    /// fired in the last cycle. Interfaces and tallies need their turn in every cycle.
    #[inline(always)]
    fn is_idle(&self) -> bool {
        !self.workspace.net.has_moving_tokens()
            && !self.workspace.shared.ports.any_waiting()
            && self
                .grants
                .as_ref()
                .is_none_or(|grants| grants.requesting == 0)
            && self.interfaces.is_none()
            && self.tally.is_none()
    }
}
