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
use crate::machine::operator::check_port;
use crate::sim::emulator::cases::{self, Activation, Case, Formula, REGISTERS, Rule, Source};

/// A loop in which nothing fires for more cycles than this has stopped.
const MAX_IDLE_CYCLES: usize = 64;

/// A firing of a member, or a visit in which a value kept the member from firing. A trace must
/// guard that value too, because with another value the member might have fired.
#[derive(Clone, Copy)]
pub struct Event {
    pub member: usize,
    pub activation: Activation,
    /// How many [`Rule::Branch`]es the visit passed.
    depth: u8,
    /// The value of the control at each of those, the first in the lowest bit.
    path: u8,
    pub fires: bool,
}

/// A word that steered a member, and whether it was true.
pub struct Choice {
    pub control: Source,
    pub is_true: bool,
}

impl Event {
    /// Returns the rule that the first `depth` choices lead to.
    fn rule_at(self, subgraph: &Subgraph, depth: u8) -> &Rule {
        let mut rule = subgraph.members[self.member].rule(self.activation);
        for level in 0..depth {
            let Rule::Branch {
                if_false, if_true, ..
            } = rule
            else {
                unreachable!("each choice is made at a branch");
            };
            rule = if self.chose_true(level) {
                if_true
            } else {
                if_false
            };
        }
        rule
    }

    fn chose_true(self, level: u8) -> bool {
        self.path >> level & 1 != 0
    }

    pub fn choices(self, subgraph: &Subgraph) -> impl Iterator<Item = Choice> {
        (0..self.depth).filter_map(move |level| match *self.rule_at(subgraph, level) {
            Rule::Branch { control, .. } => Some(Choice {
                control,
                is_true: self.chose_true(level),
            }),
            Rule::Always(_) | Rule::Interpreted => None,
        })
    }

    /// The event must be a firing.
    pub fn case(self, subgraph: &Subgraph) -> &Case {
        match self.rule_at(subgraph, self.depth) {
            Rule::Always(case) => case,
            _ => unreachable!("a firing has a case"),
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
        let mut event = Event {
            member: index,
            activation: state.activation,
            depth: 0,
            path: 0,
            fires: false,
        };
        let held_up = |event: Event| Ok((event.depth > 0).then_some(event));
        let case = loop {
            match event.rule_at(self.subgraph, event.depth) {
                Rule::Always(case) => break case,
                rule @ &Rule::Branch { control, .. } => {
                    if matches!(control, Source::Input(input) if lacks_token(input)) {
                        return held_up(event);
                    }
                    if !is_paced_by_loop(member, rule) {
                        return Err(Untraceable);
                    }
                    event.path |= u8::from(self.read(index, control) != 0) << event.depth;
                    event.depth += 1;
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
            }
        };
        let mut outputs = member.sends_into(case);
        if case.needs().any(lacks_token) || outputs.any(|(channel, _)| self.is_full(channel)) {
            return held_up(event);
        }
        event.fires = true;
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
        uses_inner_channel(member, case) && !takes_outer && !sends_outer && !awaits_outer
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
        let is_pipelined = member.unit.operator.describe().is_pipelined;
        self.control.members[event.member] = MemberState {
            activation: case.becomes,
            busy_for: if is_pipelined {
                0
            } else {
                member.unit.latency as u16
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
        let evaluate = |formula: Formula| formula.evaluate(read);
        let mut words: Vec<u64> = case.formulas().map(evaluate).collect::<Option<_>>()?;
        if cases::keeps_lowest_bit(operator) {
            for word in &mut words[..case.sends.len()] {
                *word &= 1;
            }
        }
        Some(words)
    }
}

/// After a replay, only the stamps of inner channels keep a member from firing again in the cycles
/// that were replayed. So each firing must use an inner channel.
fn uses_inner_channel(member: &Member, case: &Case) -> bool {
    let is_inner = |input| member.inner_channel(input).is_some();
    member.sends_into(case).next().is_some() || case.needs().any(is_inner)
}

/// Whether an inner channel holds a member back whichever way the controls of `rule` go. After a
/// replay, that channel's stamps make the member sleep until the rest of the circuit catches up.
fn is_paced_by_loop(member: &Member, rule: &Rule) -> bool {
    match rule {
        Rule::Always(case) => uses_inner_channel(member, case),
        Rule::Branch {
            control: Source::Input(input),
            ..
        } => member.inner_channel(*input).is_some(),
        Rule::Branch {
            if_false, if_true, ..
        } => is_paced_by_loop(member, if_false) && is_paced_by_loop(member, if_true),
        Rule::Interpreted => false,
    }
}
