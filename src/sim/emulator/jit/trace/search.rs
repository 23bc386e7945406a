//! Finds a period of a loop: cycles that bring its control state back to where it was.
//!
//! The search copies the contents of the loop, and simulates the copy alone, by the rules in
//! `cases`. It remembers the control state after each cycle in which something fires. Once a state
//! comes a second time, the cycles between the two are a period.
//!
//! The search gives up as soon as the loop would wait for the rest of the circuit, take from it or
//! send to it, or raise an exception. So a period that it finds is safe to run ahead of the rest.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::contents::{ControlState, MemberState, Values};
use super::subgraph::{Feed, Member, Subgraph};
use crate::machine::operator::{Operator, check_port, seq_port};
use crate::sim::emulator::jit::cases::{self, Activation, Case, REGISTERS, Rule, Source};

/// A loop in which nothing fires for more cycles than this has stopped.
const MAX_IDLE_CYCLES: usize = 64;

/// A firing of a member, or a visit in which a value kept the member from firing. A trace must
/// guard that value too, because with another value the member might have fired.
#[derive(Clone, Copy)]
pub struct Event {
    pub member: usize,
    pub activation: Activation,
    /// The value of the control, if the rule is a [`Rule::Branch`].
    pub choice: Option<bool>,
    pub fires: bool,
}

impl Event {
    fn rule(self, subgraph: &Subgraph) -> &Rule {
        subgraph.members[self.member].rule(self.activation)
    }

    /// Returns the word that made the choice, if there was one.
    pub fn control(self, subgraph: &Subgraph) -> Option<Source> {
        match *self.rule(subgraph) {
            Rule::Branch { control, .. } => Some(control),
            Rule::Always(_) | Rule::Interpreted => None,
        }
    }

    pub fn case(self, subgraph: &Subgraph) -> &Case {
        match self.rule(subgraph) {
            Rule::Always(case) => case,
            Rule::Branch { if_true, .. } if self.choice == Some(true) => if_true,
            Rule::Branch { if_false, .. } => if_false,
            Rule::Interpreted => unreachable!("an interpreted rule makes no event"),
        }
    }
}

/// Cycles that end in the control state in which they start. Something fires in the last of them.
pub struct Period {
    pub start: ControlState,
    /// The control state after each cycle in which something fires, in no particular order.
    pub states: Vec<ControlState>,
    /// The events of each cycle.
    pub cycles: Vec<Vec<Event>>,
}

impl Period {
    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.cycles.iter().flatten().copied()
    }

    pub fn firings(&self) -> impl Iterator<Item = Event> {
        self.events().filter(|event| event.fires)
    }
}

/// Simulates at most `max_cycles` cycles from the cycle `now`.
pub fn find_period(subgraph: &Subgraph, now: u64, max_cycles: usize) -> Option<Period> {
    let mut simulation = Simulation::new(subgraph, now)?;
    let mut cycles: Vec<Vec<Event>> = Vec::new();
    // Each control state so far, with the number of cycles that led to it.
    let mut seen: FxHashMap<ControlState, usize> = FxHashMap::default();
    let mut last_firing = 0;
    while cycles.len() < max_cycles {
        let events = simulation.step().ok()?;
        let has_fired = events.iter().any(|event| event.fires);
        cycles.push(events);
        if !has_fired {
            if cycles.len() > last_firing + MAX_IDLE_CYCLES {
                return None;
            }
            continue;
        }
        last_firing = cycles.len();
        if let Some(first_time) = seen.insert(simulation.control.clone(), cycles.len()) {
            seen.retain(|_, &mut time| time > first_time);
            return Some(Period {
                start: simulation.control,
                states: seen.into_keys().collect(),
                cycles: cycles.split_off(first_time),
            });
        }
    }
    None
}

/// The loop's next step cannot be part of a trace: it depends on the rest of the circuit, changes
/// it, raises an exception, or has a delay that a control state cannot hold.
struct Untraceable;

/// A copy of a loop's contents, which is stepped without changing the circuit.
struct Simulation<'a> {
    subgraph: &'a Subgraph,
    /// The cycle in which the copy was made. The rest of the circuit stays in that cycle.
    copied_at: u64,
    control: ControlState,
    values: Values<u64>,
}

impl<'a> Simulation<'a> {
    /// Returns `None` if a time lies too far ahead for a control state.
    fn new(subgraph: &'a Subgraph, now: u64) -> Option<Simulation<'a>> {
        let cycles_until = |cycle: u64| u16::try_from(cycle.saturating_sub(now)).ok();
        let mut arrivals = Vec::new();
        let mut channels = Vec::new();
        for channel in &subgraph.channels {
            let tokens = channel.consumer_end().tokens(now);
            let times = tokens.iter().map(|token| cycles_until(token.arrives));
            arrivals.push(times.collect::<Option<VecDeque<u16>>>()?);
            channels.push(tokens.iter().map(|token| token.value).collect());
        }
        let mut members = Vec::new();
        let mut registers = Vec::new();
        for Member { unit, .. } in &subgraph.members {
            members.push(MemberState {
                activation: Activation::of(unit),
                busy_for: cycles_until(unit.registers.free_at.get())?,
            });
            registers.push(REGISTERS.map(|register| register.of(unit).get()));
        }
        Some(Simulation {
            subgraph,
            copied_at: now,
            control: ControlState { arrivals, members },
            values: Values {
                channels,
                registers,
            },
        })
    }

    fn read(&self, member: usize, source: Source) -> u64 {
        let unit = self.subgraph.members[member].unit;
        let outer_token = |input: usize| unit.inputs[input].slot().value.get();
        self.values
            .read(self.subgraph, member, source, |word| word, outer_token)
    }

    /// Runs one cycle. Every member decides on the old state, and then the firings are carried out.
    fn step(&mut self) -> Result<Vec<Event>, Untraceable> {
        let mut events = Vec::new();
        for member in 0..self.subgraph.members.len() {
            events.extend(self.decide(member)?);
        }
        for &event in events.iter().filter(|event| event.fires) {
            self.fire(event)?;
        }
        self.control.tick();
        Ok(events)
    }

    /// Whether an input is fed by an inner channel in which no token has arrived.
    fn lacks_token(&self, member: &Member, input: usize) -> bool {
        let channel = member.inner_channel(input);
        channel.is_some_and(|channel| self.control.arrivals[channel].front() != Some(&0))
    }

    fn is_full(&self, channel: usize) -> bool {
        self.control.arrivals[channel].len() >= self.subgraph.channels[channel].capacity
    }

    /// A member must either be held up by the loop itself, or fire without the rest of the circuit
    /// noticing. Returns `None` if it is held up whatever the values are.
    fn decide(&self, index: usize) -> Result<Option<Event>, Untraceable> {
        let member = &self.subgraph.members[index];
        let state = self.control.members[index];
        if state.busy_for > 0 {
            return Ok(None);
        }
        let lacks_token = |input: usize| self.lacks_token(member, input);
        let choice = match *member.rule(state.activation) {
            Rule::Always(_) => None,
            Rule::Branch { control, .. } => {
                if matches!(control, Source::Input(input) if lacks_token(input)) {
                    return Ok(None);
                }
                if !is_paced_by_loop(member, control) {
                    return Err(Untraceable);
                }
                Some(self.read(index, control) != 0)
            }
            Rule::Interpreted => {
                let is_held_up = state.activation == Activation::AtRest
                    && (0..cases::INTERPRETED_RULE_NEEDS).any(lacks_token);
                return if is_held_up {
                    Ok(None)
                } else {
                    Err(Untraceable)
                };
            }
        };
        let mut event = Event {
            member: index,
            activation: state.activation,
            choice,
            fires: true,
        };
        let case = event.case(self.subgraph);
        let mut outputs = member.sends_into(case);
        if case.needs().any(lacks_token) || outputs.any(|(channel, _)| self.is_full(channel)) {
            event.fires = false;
            return Ok(choice.is_some().then_some(event));
        }
        if self.is_self_contained(member, case) {
            Ok(Some(event))
        } else {
            Err(Untraceable)
        }
    }

    /// Whether a firing needs nothing more from the rest of the circuit, and leaves it unchanged.
    fn is_self_contained(&self, member: &Member, case: &Case) -> bool {
        let is_outer = |input: usize| member.inputs[input] == Feed::Outer;
        let takes_outer = case.takes.iter().any(|&input| is_outer(input));
        let mut sends = case.sends.iter();
        let sends_outer = sends.any(|send| member.outputs[send.output].has_outer);
        let awaits_outer = case.looks_at.is_some_and(|input| {
            is_outer(input) && !member.unit.inputs[input].has_token(self.copied_at)
        });
        // After a replay, only the stamps of inner channels keep a member from firing again in the
        // cycles that were replayed. So each firing must use an inner channel.
        let uses_inner = member.sends_into(case).next().is_some()
            || case
                .needs()
                .any(|input| member.inner_channel(input).is_some());
        uses_inner && !takes_outer && !sends_outer && !awaits_outer
    }

    fn fire(&mut self, event: Event) -> Result<(), Untraceable> {
        let member = &self.subgraph.members[event.member];
        let case = event.case(self.subgraph);
        let results = self.evaluate(event.member, case).ok_or(Untraceable)?;
        self.values
            .fire(self.subgraph, event.member, case, &results);

        for channel in member.takes_from(case) {
            self.control.arrivals[channel].pop_front();
        }
        for (channel, _) in member.sends_into(case) {
            let delay = self.subgraph.channels[channel].delay;
            let delay = u16::try_from(delay).map_err(|_| Untraceable)?;
            self.control.arrivals[channel].push_back(delay);
        }
        self.control.members[event.member] = MemberState {
            activation: case.becomes,
            busy_for: match member.unit.operator {
                Operator::Reduce(_) => member.unit.latency as u16,
                _ => 0,
            },
        };
        Ok(())
    }

    /// Returns the words of `case.formulas()`, or `None` if the firing raises.
    fn evaluate(&self, member: usize, case: &Case) -> Option<Vec<u64>> {
        let read = |source: Source| self.read(member, source);
        if let Some(test) = case.requires {
            let value = read(Source::Input(check_port::VALUE));
            let limit = read(Source::Input(check_port::LIMIT));
            if !test.holds(value, limit) {
                return None;
            }
        }
        let operator = self.subgraph.members[member].unit.operator;
        let mask = if cases::keeps_lowest_bit(operator) {
            1
        } else {
            u64::MAX
        };
        case.formulas()
            .map(|formula| Some(formula.evaluate(read)? & mask))
            .collect()
    }
}

/// Whether an inner channel holds a member back whichever way its `control` goes. After a replay,
/// the stamps of that channel make the member sleep until the rest of the circuit catches up.
fn is_paced_by_loop(member: &Member, control: Source) -> bool {
    match control {
        Source::Input(input) => member.inner_channel(input).is_some(),
        // This is a `seq`. Its last firing needs nothing but a free slot for its `go`.
        Source::Register(_) => !member.outputs[usize::from(seq_port::GO)].inner.is_empty(),
        Source::Number(_) => true,
    }
}
