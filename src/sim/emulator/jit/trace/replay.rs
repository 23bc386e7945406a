//! Runs a trace on a live loop: gathers its words from the rings, runs the code, and scatters the
//! words back.
//!
//! A whole number of periods leaves each channel with as many tokens as it had. So the new tokens
//! go into the slots of the old ones, and no end of a ring moves.

use std::collections::VecDeque;

use super::contents::{ControlState, MemberState};
use super::emit;
use super::search::Period;
use super::slots::{MemberInput, MemberRegister, TraceSlots};
use super::subgraph::{Channel, Member, Subgraph};
use crate::sim::emulator::cases::Activation;
use crate::sim::emulator::jit::code::{Compiler, TraceCode};
use crate::sim::emulator::live::Wheel;

/// A compiled period.
pub struct Trace {
    pub start: ControlState,
    pub slots: TraceSlots,
    code: TraceCode,
    pub cycles_per_period: u64,
    pub firings_per_period: u64,
}

impl Trace {
    pub fn compile(compiler: &Compiler, subgraph: &Subgraph, period: Period) -> Option<Trace> {
        let slots = TraceSlots::of(subgraph, &period);
        Some(Trace {
            code: emit::compile(compiler, subgraph, &period, &slots)?,
            slots,
            cycles_per_period: period.cycles.len() as u64,
            firings_per_period: period.firings().count() as u64,
            start: period.start,
        })
    }

    /// Whether the loop is in the trace's first control state, with the outer tokens that it needs.
    #[inline]
    pub fn can_start(&self, subgraph: &Subgraph, now: u64) -> bool {
        let Subgraph { members, channels } = subgraph;
        let mut channel_states = channels.iter().zip(&self.start.arrivals);
        let mut member_states = members.iter().zip(&self.start.members);
        let has_token = |&MemberInput { member, input }: &MemberInput| {
            members[member].unit.inputs[input].has_token(now)
        };
        channel_states.all(|(channel, arrivals)| has_arrivals(channel, arrivals, now))
            && member_states.all(|(member, &state)| is_in_state(member, state, now))
            && self.slots.outer_inputs.iter().all(has_token)
    }

    /// Runs whole periods from the cycle `now`, at most to `horizon`, and returns how many.
    /// [`Trace::can_start`] must hold. `buffer` is scratch space.
    #[inline]
    pub fn replay(
        &self,
        subgraph: &Subgraph,
        buffer: &mut Vec<u64>,
        now: u64,
        horizon: u64,
        wheel: Option<&mut Wheel>,
    ) -> u64 {
        self.gather(subgraph, buffer);
        let word_count = buffer.len();
        buffer.extend_from_within(..);
        let max_periods = (horizon - now) / self.cycles_per_period;
        let periods = self.code.run(buffer, max_periods);
        if periods > 0 {
            if let Some(wheel) = wheel {
                self.wake_sleepers(subgraph, now + 1, wheel);
            }
            let words = &buffer[word_count * (periods % 2) as usize..];
            self.scatter(subgraph, words, now + periods * self.cycles_per_period);
        }
        periods
    }

    /// Fills `words` in the order of [`TraceSlots`].
    fn gather(&self, subgraph: &Subgraph, words: &mut Vec<u64>) {
        let Subgraph { members, channels } = subgraph;
        words.clear();
        for (channel, arrivals) in channels.iter().zip(&self.start.arrivals) {
            let full_slots = channel.consumer_end().slots().take(arrivals.len());
            words.extend(full_slots.map(|slot| slot.value.get()));
        }
        for &MemberRegister { member, register } in &self.slots.registers {
            words.push(register.of(&members[member].unit).get());
        }
        for &MemberInput { member, input } in &self.slots.outer_inputs {
            words.push(members[member].unit.inputs[input].slot().value.get());
        }
    }

    /// Schedules each member that sleeps on an inner channel, because new stamps erase its mark.
    fn wake_sleepers(&self, subgraph: &Subgraph, cycle: u64, wheel: &mut Wheel) {
        for (channel, arrivals) in subgraph.channels.iter().zip(&self.start.arrivals) {
            // Only an empty or a full channel has a sleeper, and both its ends are at one slot.
            let slot = channel.consumer_end().slot();
            if slot.stamp().is_awaited() {
                slot.clear_awaited();
                let sleeper = if arrivals.is_empty() {
                    &channel.consumer
                } else {
                    &channel.producer
                };
                wheel.wake(sleeper, cycle);
            }
        }
    }

    /// Writes `words` back, and stamps the channels so that no member fires before `reached`.
    fn scatter(&self, subgraph: &Subgraph, words: &[u64], reached: u64) {
        let Subgraph { members, channels } = subgraph;
        let mut words = words.iter().copied();
        for (channel, arrivals) in channels.iter().zip(&self.start.arrivals) {
            let tokens = arrivals.iter().zip(channel.consumer_end().slots());
            for ((&arrival, slot), word) in tokens.zip(&mut words) {
                slot.replace_token(word, reached + u64::from(arrival));
            }
            channel.producer_end().slot().close_until(reached);
        }
        for (&MemberRegister { member, register }, word) in self.slots.registers.iter().zip(words) {
            register.of(&members[member].unit).set(word);
        }
        for (member, state) in members.iter().zip(&self.start.members) {
            if state.busy_for > 0 {
                let free_at = reached + u64::from(state.busy_for);
                member.unit.registers.free_at.set(free_at);
            }
        }
    }
}

/// Whether a channel holds exactly tokens that arrive so many cycles after `now`.
#[inline]
fn has_arrivals(channel: &Channel, arrivals: &VecDeque<u16>, now: u64) -> bool {
    let mut stamps = channel.consumer_end().slots().map(|slot| slot.stamp());
    let has_all = arrivals.iter().all(|&arrival| {
        stamps.next().is_some_and(|stamp| {
            !stamp.is_empty() && stamp.cycle().saturating_sub(now) == u64::from(arrival)
        })
    });
    has_all && stamps.next().is_none_or(|stamp| stamp.is_empty())
}

#[inline]
fn is_in_state(member: &Member, state: MemberState, now: u64) -> bool {
    let free_at = member.unit.registers.free_at.get();
    Activation::of(&member.unit) == state.activation
        && free_at.saturating_sub(now) == u64::from(state.busy_for)
}
