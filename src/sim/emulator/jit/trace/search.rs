//! Steps a copy of a region ahead, to find cycles that bring its control state back to where it was.

use rustc_hash::FxHashMap;

use super::super::cases::{self, Case, REGISTERS, Rule, Source};
use super::region::{Control, Feed, Region, Words};
use crate::machine::operator::Operator;

/// What a member did in one cycle, where that depended on a value or was a firing.
#[derive(Clone, Copy)]
pub struct Event {
    pub member: usize,
    pub is_active: bool,
    /// The way that a `Rule::Depends` went.
    pub choice: Option<bool>,
    pub fires: bool,
}

impl Event {
    pub fn rule(self, region: &Region) -> &Rule {
        &region.members[self.member].rules[usize::from(self.is_active)]
    }

    pub fn case(self, region: &Region) -> &Case {
        match self.rule(region) {
            Rule::Always(case) => case,
            Rule::Depends(_, cases) => &cases[usize::from(self.choice == Some(true))],
            Rule::Interpreted => unreachable!("an interpreted rule makes no event"),
        }
    }
}

/// Cycles that end in the control state that they start in. Something fires in the last.
pub struct Period {
    pub start: Control,
    /// The control states on the way, after each cycle in which something fires.
    pub passes: Vec<Control>,
    pub cycles: Vec<Vec<Event>>,
}

/// What the region does next depends on the rest of the circuit, or changes it.
struct Entangled;

struct Copy<'a> {
    region: &'a Region,
    now: u64,
    control: Control,
    words: Words<u64>,
}

pub fn find_period(region: &Region, now: u64, most_cycles: usize) -> Option<Period> {
    let (mut copy, mut cycles) = (Copy::of(region, now)?, Vec::<Vec<Event>>::new());
    let (mut seen, mut last_firing): (FxHashMap<Control, usize>, usize) = (FxHashMap::default(), 0);
    while cycles.len() < most_cycles {
        let events = copy.step().ok()?;
        let fired = events.iter().any(|event| event.fires);
        cycles.push(events);
        if fired {
            last_firing = cycles.len();
            if let Some(first) = seen.insert(copy.control.clone(), cycles.len()) {
                let passes = seen
                    .into_iter()
                    .filter(|&(_, cycle)| cycle > first)
                    .map(|(control, _)| control)
                    .collect();
                return Some(Period {
                    start: copy.control,
                    passes,
                    cycles: cycles.split_off(first),
                });
            }
        } else if cycles.len() > last_firing + 64 {
            return None;
        }
    }
    None
}

impl<'a> Copy<'a> {
    fn of(region: &'a Region, now: u64) -> Option<Copy<'a>> {
        let wait = |cycle: u64| u16::try_from(cycle.saturating_sub(now)).ok();
        let tokens: Vec<_> = region
            .channels
            .iter()
            .map(|channel| channel.inlet().tokens(now))
            .collect();
        let arrivals = tokens
            .iter()
            .map(|tokens| tokens.iter().map(|token| wait(token.arrives)).collect());
        let members = region.members.iter().map(|member| {
            Some((
                member.unit.active.get(),
                wait(member.unit.registers.free_at.get())?,
            ))
        });
        let control = Control {
            channels: arrivals.collect::<Option<_>>()?,
            members: members.collect::<Option<_>>()?,
        };
        let channels = tokens
            .iter()
            .map(|tokens| tokens.iter().map(|token| token.value).collect())
            .collect();
        let registers = region
            .members
            .iter()
            .map(|member| REGISTERS.map(|register| register.of(&member.unit).get()))
            .collect();
        Some(Copy {
            region,
            now,
            control,
            words: Words {
                channels,
                registers,
            },
        })
    }

    fn read(&self, member: usize, source: Source) -> u64 {
        let unit = self.region.members[member].unit;
        self.words.read(self.region, member, source, &mut |fixed| {
            fixed.unwrap_or_else(|port| unit.inputs[port].slot().value.get())
        })
    }

    fn step(&mut self) -> Result<Vec<Event>, Entangled> {
        let events: Vec<Event> = (0..self.region.members.len())
            .filter_map(|member| self.visit(member).transpose())
            .collect::<Result<_, _>>()?;
        for event in events.iter().filter(|event| event.fires) {
            let (case, member) = (event.case(self.region), &self.region.members[event.member]);
            let read = |source: Source| self.read(event.member, source);
            if case
                .requires
                .is_some_and(|test| !test.holds(read(Source::Input(0)), read(Source::Input(1))))
            {
                return Err(Entangled);
            }
            let mask = if cases::narrows(member.unit.operator) {
                1
            } else {
                u64::MAX
            };
            let made: Option<Vec<u64>> = case
                .formulas()
                .map(|formula| Some(formula.evaluate(read)? & mask))
                .collect();
            self.words
                .fire(self.region, event.member, case, &made.ok_or(Entangled)?);
            for &port in &case.takes {
                if let Feed::Inner(channel) = member.feeds[port] {
                    self.control.channels[channel].pop_front();
                }
            }
            for &channel in case.sends.iter().flat_map(|send| &member.outputs[send.0].0) {
                self.control.channels[channel].push_back(
                    u16::try_from(self.region.channels[channel].delay).map_err(|_| Entangled)?,
                );
            }
            let busy_for = if matches!(member.unit.operator, Operator::Reduce(_)) {
                member.unit.latency as u16
            } else {
                0
            };
            self.control.members[event.member] = (case.is_active, busy_for);
        }
        let waits = self
            .control
            .channels
            .iter_mut()
            .flatten()
            .chain(self.control.members.iter_mut().map(|member| &mut member.1));
        waits.for_each(|wait| *wait = wait.saturating_sub(1));
        Ok(events)
    }

    /// A member must either be held up by the region itself, or fire without the rest of the circuit noticing.
    fn visit(&self, at: usize) -> Result<Option<Event>, Entangled> {
        let (member, (is_active, busy_for)) = (&self.region.members[at], self.control.members[at]);
        let is_lacking = |port: usize| matches!(member.feeds[port], Feed::Inner(channel) if self.control.channels[channel].front() != Some(&0));
        let choice = match member.rules[usize::from(is_active)] {
            _ if busy_for > 0 => return Ok(None),
            Rule::Interpreted if !is_active && (0..4).any(is_lacking) => return Ok(None),
            Rule::Interpreted => return Err(Entangled),
            Rule::Depends(Source::Input(port), _) if is_lacking(port) => return Ok(None),
            Rule::Depends(Source::Input(port), _)
                if !matches!(member.feeds[port], Feed::Inner(_)) =>
            {
                return Err(Entangled);
            }
            // A spent `seq` needs only room for its `go`, which is what holds it back while the region is ahead.
            Rule::Depends(Source::Register(_), _) if member.outputs[1].0.is_empty() => {
                return Err(Entangled);
            }
            Rule::Depends(source, _) => Some(self.read(at, source) != 0),
            Rule::Always(_) => None,
        };
        let event = Event {
            member: at,
            is_active,
            choice,
            fires: true,
        };
        let case = event.case(self.region);
        let mut inner = case
            .sends
            .iter()
            .flat_map(|send| &member.outputs[send.0].0)
            .peekable();
        let is_tied = inner.peek().is_some()
            || case
                .needs()
                .any(|port| matches!(member.feeds[port], Feed::Inner(_)));
        if case.needs().any(is_lacking)
            || inner.any(|&channel| {
                self.control.channels[channel].len() >= self.region.channels[channel].room
            })
        {
            return Ok(choice.map(|_| Event {
                fires: false,
                ..event
            }));
        }
        let is_outer = |port: &usize| member.feeds[*port] == Feed::Outer;
        let is_noticed = case.takes.iter().any(is_outer)
            || case.sends.iter().any(|send| member.outputs[send.0].1);
        let must_wait = case
            .looks_at
            .filter(is_outer)
            .is_some_and(|port| !member.unit.inputs[port].has_token(self.now));
        if is_noticed || must_wait || !is_tied {
            Err(Entangled)
        } else {
            Ok(Some(event))
        }
    }
}
