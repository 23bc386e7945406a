//! Loops. The statements up to the last that may leave become the header of a `While`, and the
//! others become its body. So no jump is ever loop state.
//!
//! ```text
//! done: loop { if !(i < n) { leave done }        i' = while i {
//!              if a[i] == x { leave done }   =>      header: i < n && a[i] != x
//!              i += 1 }                              body:   i + 1 }
//! ```
//!
//! `counted` makes a `For` of it where it can.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::facts::LoopFacts;
use super::lowerer::{Event, Lowerer};
use super::objects::{Object, Target};
use super::slots::{Field, Slot, Slots};
use super::words::Word;
use crate::front::c::tree::{Loop, Stmt};
use crate::ir::{Op, Region, Value};

/// A loop that has been lowered, but not yet added. Its regions have no parameters and no yields.
pub struct LoweredLoop {
    pub state: Vec<State>,
    pub header: Region,
    /// Whether the body is to run, after the header.
    pub goes_on: Word,
    pub body: Region,
    /// The slots that differ after the loop, each with its word at the end of the header.
    pub exits: Vec<(Slot, Word)>,
    /// The positions among the events at which the header and the body start.
    pub header_events: usize,
    pub body_events: usize,
}

#[derive(Clone, Copy)]
pub struct State {
    pub slot: Slot,
    pub first: Word,
    pub param: Value,
    pub next: Word,
}

impl Lowerer<'_> {
    pub fn lower_loop(&mut self, looping: &Loop) {
        let before = self.current().slots.clone();
        let mut lowered = self.lower_until_stable(looping, &before);
        self.frame().slots = before;
        self.at(looping.keyword);
        if lowered.goes_on == Word::FALSE && lowered.state.is_empty() {
            // It never repeats, as `do { … } while (0)` does not.
            lowered
                .header
                .insts
                .into_iter()
                .for_each(|inst| self.builder().push(inst));
            lowered
                .exits
                .into_iter()
                .for_each(|(slot, word)| self.write(slot, word));
            return;
        }
        // If only one jump can end the loop, that jump is under way after it.
        let mut jumps = lowered
            .exits
            .iter_mut()
            .filter(|(it, _)| matches!(it, Slot::Leaving(_)));
        if let (Some((_, only)), None) = (jumps.next(), jumps.next()) {
            *only = Word::TRUE;
        }
        let slots: Vec<Slot> = lowered.exits.iter().map(|&(slot, _)| slot).collect();
        let words = match self.as_counted(&lowered) {
            Some(counted) => self.add_for(looping, lowered, counted),
            None => self.add_while(looping, lowered),
        };
        for (slot, word) in slots.into_iter().zip(words) {
            self.write(slot, word);
        }
    }

    /// Lowers a loop again and again, until it is found to change only the slots that it was given
    /// as state. The code after it then starts from sound knowledge.
    fn lower_until_stable(&mut self, looping: &Loop, before: &Slots) -> LoweredLoop {
        let key = (self.current().context, looping.site);
        let event_count = self.round.events.len();
        self.round.loop_depth += 1;
        loop {
            let assumed = self.facts.loops.get(&key).cloned().unwrap_or_default();
            let mut found = assumed.clone();
            let lowered = self.lower_regions(looping, before, &mut found);
            if found == assumed || self.is_out_of_work() {
                self.round.loop_depth -= 1;
                return lowered;
            }
            self.facts.loops.insert(key, found);
            self.facts.mark_grown(true);
            self.round.events.truncate(event_count);
            self.frame().slots = before.clone();
        }
    }

    /// Lowers a loop as `facts` say, and adds to them what it finds.
    fn lower_regions(
        &mut self,
        looping: &Loop,
        before: &Slots,
        facts: &mut LoopFacts,
    ) -> LoweredLoop {
        let mut state = self.start_state(facts);
        let at_start = self.current().slots.clone();
        let (header, body) = looping.body.statements.split_at(facts.header_length);

        let header_events = self.round.events.len();
        self.builder().open(Vec::new());
        self.at(looping.keyword);
        let scope = self.enter_scope(&looping.body.variables);
        self.statements(header);
        let is_leaving = self.is_leaving();
        let goes_on = self.not(is_leaving);
        let at_test = self.current().slots.clone();
        self.leave_scope(&scope);
        let at_exit = std::mem::replace(&mut self.frame().slots, at_test);
        let header = self.builder().close(Vec::new());

        let body_events = self.round.events.len();
        self.builder().open(Vec::new());
        if goes_on != Word::FALSE {
            self.lower_body(body, facts);
            self.leave_scope(&scope);
            self.learn_state(&at_start, header_events, facts);
        }
        for variable in &mut state {
            variable.next = self.read(variable.slot);
        }
        let changed = before.differing(&at_exit).into_iter();
        LoweredLoop {
            state,
            header,
            goes_on,
            body: self.builder().close(Vec::new()),
            exits: changed
                .map(|it| (it, self.read_from(&at_exit, it)))
                .collect(),
            header_events,
            body_events,
        }
    }

    /// Gives a parameter to each slot that is known to be state.
    fn start_state(&mut self, facts: &LoopFacts) -> Vec<State> {
        let mut state = Vec::new();
        for (&slot, &later) in &facts.state {
            let first = self.read(slot);
            let shape = self.shape(first);
            let shape = self.join(shape, later);
            let param = self.builder().value(shape.ty());
            let next = self.word_of(param, shape);
            self.write(slot, next);
            state.push(State {
                slot,
                first,
                param,
                next,
            });
        }
        state
    }

    /// A statement that is found to leave belongs in the header.
    fn lower_body(&mut self, statements: &[Stmt], facts: &mut LoopFacts) {
        self.frame().slots.forget_jumps();
        for (count, statement) in (facts.header_length + 1..).zip(statements) {
            self.statement(statement);
            let jumps = self.current().slots.jumps();
            self.frame().slots.forget_jumps();
            if !jumps.is_empty() {
                facts.header_length = count;
            }
            if jumps.iter().any(|&(_, is_taken)| is_taken == Word::TRUE) {
                break;
            }
        }
    }

    /// Notes the slots that an iteration has changed. Those of its own allocations start afresh.
    fn learn_state(&mut self, at_start: &Slots, first_event: usize, facts: &mut LoopFacts) {
        let mut fresh = self.objects_started(first_event..self.round.events.len());
        fresh.retain(|&it| self.objects.is_allocation(it) && !self.facts.in_arena.contains(&it));
        for slot in at_start.differing(&self.current().slots) {
            if matches!(slot, Slot::Of(object, _) if fresh.contains(&object)) {
                continue;
            }
            let word = self.read(slot);
            let word = self.outliving_pointer(word, &fresh);
            self.write(slot, word);
            if word != self.read_from(at_start, slot) {
                let shape = self.shape(word);
                let known = facts.state.get(&slot).copied().unwrap_or(shape);
                facts.state.insert(slot, self.join(known, shape));
            }
        }
    }

    /// Returns the word that the next iteration gets for one that may point to a `fresh`
    /// allocation. If that has been freed, the pointer dangles. If not, it needs an arena.
    fn outliving_pointer(&mut self, word: Word, fresh: &FxHashSet<Object>) -> Word {
        let mut freed = Vec::new();
        for target in self.targets(word) {
            let Some(object) = self
                .objects
                .object_of(target)
                .filter(|it| fresh.contains(it))
            else {
                continue;
            };
            if self.read(Slot::Of(object, Field::Length)) == Word::ZERO {
                freed.push(target);
            } else {
                self.facts.add_arena(object);
            }
        }
        if freed.is_empty() {
            return word;
        }
        self.retag(word, |it| {
            if freed.contains(&it) {
                Target::DANGLING
            } else {
                it
            }
        })
    }

    pub fn objects_started(&self, events: Range<usize>) -> FxHashSet<Object> {
        let started = |event: &Event| match *event {
            Event::Start(object) => Some(object),
            _ => None,
        };
        self.round.events[events]
            .iter()
            .filter_map(started)
            .collect()
    }

    /// Adds the loop as a `While`, and returns the words of its exits.
    fn add_while(&mut self, looping: &Loop, lowered: LoweredLoop) -> Vec<Word> {
        if looping.is_parallel || looping.unroll.is_some() {
            self.remark("the pragma is ignored: its iterations cannot be counted before it starts");
        }
        let LoweredLoop {
            state,
            mut header,
            mut body,
            ..
        } = lowered;
        header.params = state.iter().map(|it| it.param).collect();
        header.yields.push(self.value(lowered.goes_on));
        body.yields = state.iter().map(|it| self.value(it.next)).collect();

        let mut results = Vec::new();
        let mut words = Vec::new();
        for (_, word) in lowered.exits {
            words.push(match word.computed() {
                Some(value) => {
                    let result = self.builder().value_like(value);
                    header.yields.push(value);
                    results.push(result);
                    let shape = self.shape(word);
                    self.word_of(result, shape)
                }
                None => word,
            });
        }
        let first: Vec<Value> = state.iter().map(|it| self.value(it.first)).collect();
        self.push_loop(looping, Op::WHILE, &first, &results, vec![header, body]);
        words
    }

    pub fn push_loop(
        &mut self,
        looping: &Loop,
        op: Op,
        args: &[Value],
        results: &[Value],
        regions: Vec<Region>,
    ) {
        self.builder().origin.source_loop = Some(self.source_loop(looping.keyword));
        self.push(op, args, results, regions);
        self.builder().origin.source_loop = None;
    }

    /// Says why the loop at the current origin is not laid out as its pragma asks.
    pub fn remark(&mut self, message: &str) {
        let remark = (self.span(), message.to_owned());
        if !self.round.output.plain_loops.contains(&remark) {
            self.round.output.plain_loops.push(remark);
        }
    }
}
