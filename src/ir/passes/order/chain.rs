//! Threads the tokens of one alias class through a function's regions, branches and loops.

use super::classes::AliasClass;
use super::items::{ItemSet, Items};
use crate::ir::analysis::{Accesses, MemoryAccess, is_gather};
use crate::ir::{Builder, Inst, InstId, LoopId, Op, Pace, Region, State, Type, Value};

/// How hard to try to leave accesses unordered.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// Every two accesses to an array keep their order, unless both only read.
    Arrays,
    /// Accesses that are proven to use different elements need no token. Nor do those that data
    /// dependences already order.
    Elements,
}

pub struct Chain<'a> {
    pub builder: &'a mut Builder,
    pub accesses: &'a Accesses,
    pub class: &'a AliasClass,
    pub precision: Precision,
}

/// Conflicts.
impl<'a> Chain<'a> {
    /// Returns the accesses of this class that an instruction holds.
    fn members_in(&self, inst: InstId) -> Vec<&'a MemoryAccess> {
        let inside = self.accesses.within(inst).iter();
        inside
            .filter(|access| self.class.contains(&access.inst))
            .collect()
    }

    fn items_conflict(&self, earlier: &[&MemoryAccess], later: &[&MemoryAccess]) -> bool {
        let conflict = |a: &MemoryAccess, b: &MemoryAccess| match self.precision {
            Precision::Arrays => self.accesses.arrays_conflict(a, b),
            Precision::Elements => self.accesses.conflict_within(a, b),
        };
        earlier.iter().any(|a| later.iter().any(|b| conflict(a, b)))
    }

    /// Returns whether an iteration of a loop must wait for the accesses of the one before it.
    fn iterations_conflict(&self, id: LoopId) -> bool {
        let conflict = |a: &MemoryAccess, b: &MemoryAccess| match self.precision {
            Precision::Arrays => self.accesses.arrays_conflict(a, b),
            Precision::Elements => self.accesses.conflict_across(a, b, id),
        };
        let members = self.members_in(id.inst());
        members.iter().enumerate().any(|(position, a)| {
            let later = &members[position + 1..];
            later.iter().any(|b| conflict(a, b))
        })
    }
}

/// Threading. Each `thread_…` function makes the class's accesses in some code wait for the tokens
/// `before`, and returns tokens that together come after all those accesses.
impl Chain<'_> {
    pub fn thread_region(&mut self, region: &mut Region, before: &[Value]) -> Vec<Value> {
        let mut items = Items::default();
        for mut inst in self.builder.reopen(region) {
            // The items that are complete before this instruction starts.
            let mut complete = match self.precision {
                Precision::Arrays => ItemSet::new(),
                Precision::Elements => items.implied_by(awaited_values(&inst)),
            };
            let members = self.members_in(inst.id);
            if members.is_empty() {
                if inst.regions.is_empty() {
                    items.record_values(&inst.results, &complete);
                }
                self.builder.push(inst);
                continue;
            }

            let conflicts = |earlier: &[&MemoryAccess]| self.items_conflict(earlier, &members);
            let mut waits = items.tokens_to_wait_for(&mut complete, conflicts);
            // An item that follows another one follows `before` too.
            if !items.any_unguarded(&complete) {
                waits.extend(before);
            }
            self.builder.origin = inst.origin;
            let tokens = self.thread_inst(&mut inst, &waits);

            let reader = inst.as_access().filter(|access| access.reads());
            if reader.is_none() && inst.regions.is_empty() {
                items.record_values(&inst.results, &complete);
            }
            if inst.as_access().is_some_and(|it| it.guard().is_some()) {
                complete = items.push_guarded(members, tokens);
            } else {
                items.push(members, tokens, &mut complete);
            }
            // A loaded value shows that its own access is complete as well.
            if let Some(reader) = reader {
                items.record_values(&[reader.loaded()], &complete);
            }
            self.builder.push(inst);
        }
        self.builder.close_into(region);
        let mut after = items.final_tokens();
        if items.are_all_guarded() {
            after.extend(before);
        }
        after
    }

    fn thread_inst(&mut self, inst: &mut Inst, before: &[Value]) -> Vec<Value> {
        let is_serial = inst
            .loop_id()
            .is_some_and(|id| self.iterations_conflict(id));
        match inst.op {
            Op::If => vec![self.thread_branch(inst, before)],
            Op::Lanes => self.thread_lanes(inst, before),
            Op::For(_) if is_serial => vec![self.thread_serial_for(inst, before)],
            Op::For(_) if self.has_only_gathers(inst) => self.thread_gathering_for(inst, before),
            Op::For(_) => self.thread_overlapping_for(inst, before),
            Op::While(Pace::Ahead { .. }) => vec![self.thread_ahead_while(inst, before, is_serial)],
            Op::While(_) if is_serial => vec![self.thread_serial_while(inst, before)],
            Op::While(_) => vec![self.thread_overlapping_while(inst, before)],
            _ => vec![self.thread_access(inst, before)],
        }
    }

    fn thread_access(&mut self, inst: &mut Inst, before: &[Value]) -> Value {
        if inst.op == Op::Claim {
            inst.replace_claimed_base(self.builder.join_tokens(&[]));
        }
        inst.args.extend(before.iter().copied());
        self.builder.token_of(inst)
    }

    fn thread_branch(&mut self, inst: &mut Inst, before: &[Value]) -> Value {
        let entry = self.join_if_any(before);
        for arm in inst.arms_mut() {
            let after = self.thread_region(arm, entry.as_slice());
            let token = self.builder.join_tokens_at_end(arm, &after);
            arm.yields.push(token);
        }
        self.builder.add_token_result(inst)
    }

    fn thread_lanes(&mut self, inst: &mut Inst, before: &[Value]) -> Vec<Value> {
        let entry = self.join_if_any(before);
        let mut results = Vec::new();
        for lane in 0..inst.regions.len() {
            for token in self.thread_region(&mut inst.regions[lane], entry.as_slice()) {
                results.push(self.builder.yield_from_lane(inst, lane, token));
            }
        }
        results
    }

    /// The token becomes loop state, so each iteration waits for the one before.
    fn thread_serial_for(&mut self, inst: &mut Inst, before: &[Value]) -> Value {
        let first = self.builder.join_tokens(before);
        let param = self.builder.value(Type::Token);
        let result = self.builder.value(Type::Token);
        let after = self.thread_region(inst.body_mut(), &[param]);
        let next = self.builder.join_tokens_at_end(inst.body_mut(), &after);
        inst.add_for_state(State { first, param, next }, result);
        result
    }

    /// The loop as a whole waits, and its end collects the tokens of all iterations.
    fn thread_overlapping_for(&mut self, inst: &mut Inst, before: &[Value]) -> Vec<Value> {
        inst.args.extend(before.iter().copied());
        let after = self.thread_region(inst.body_mut(), &[]);
        inst.body_mut().yields.extend(&after);
        after
            .iter()
            .map(|_| self.builder.add_token_result(inst))
            .collect()
    }

    /// Returns whether a `For` takes the index of each of the class's accesses from memory. None of
    /// them will then be a stream, which could wait only with the whole loop.
    fn has_only_gathers(&self, for_loop: &Inst) -> bool {
        if self.precision == Precision::Arrays || for_loop.holds_loop() {
            return false;
        }
        let body = &for_loop.regions[0];
        let gathers = |inst: &Inst| inst.as_access().is_some_and(|it| is_gather(it, body));
        !body.any(&|inst| self.class.contains(&inst.id) && !gathers(inst))
    }

    /// Only the class's own accesses wait, so the loop can load their indices in the meantime.
    fn thread_gathering_for(&mut self, inst: &mut Inst, before: &[Value]) -> Vec<Value> {
        let entry = self.join_if_any(before);
        let after = self.thread_region(inst.body_mut(), entry.as_slice());
        inst.body_mut().yields.extend(&after);
        let mut tokens: Vec<Value> = after
            .iter()
            .map(|_| self.builder.add_token_result(inst))
            .collect();
        // A loop with no iterations has waited for nothing.
        tokens.extend(entry);
        tokens
    }

    /// The token goes from the state through the header and the body, and back to the state.
    fn thread_serial_while(&mut self, inst: &mut Inst, before: &[Value]) -> Value {
        let first = self.builder.join_tokens(before);
        let param = self.builder.value(Type::Token);
        let [header, body] = inst.header_and_body_mut();
        let after_header = self.thread_region(header, &[param]);
        let exit = self.builder.join_tokens_at_end(header, &after_header);
        let after_body = self.thread_region(body, &[exit]);
        let next = self.builder.join_tokens_at_end(body, &after_body);

        let result = self.builder.value(Type::Token);
        inst.add_while_state(State { first, param, next }, exit, result);
        result
    }

    /// The accesses wait only for what came before the loop. The state merely collects their
    /// tokens.
    fn thread_overlapping_while(&mut self, inst: &mut Inst, before: &[Value]) -> Value {
        let first = self.builder.join_tokens(before);
        let param = self.builder.value(Type::Token);
        let entry = (!before.is_empty()).then_some(first);
        let [header, body] = inst.header_and_body_mut();
        let exit = self.thread_and_collect(header, entry, param);
        let next = self.thread_and_collect(body, entry, exit);

        let result = self.builder.value(Type::Token);
        inst.add_while_state(State { first, param, next }, exit, result);
        result
    }

    /// The header's loads conflict with nothing in the loop, and `run-ahead` has made the test wait
    /// for them. So only the body's accesses pass the token on.
    fn thread_ahead_while(&mut self, inst: &mut Inst, before: &[Value], is_serial: bool) -> Value {
        let first = self.builder.join_tokens(before);
        let param = self.builder.value(Type::Token);
        let entry = (!before.is_empty()).then_some(first);
        let [header, body] = inst.header_and_body_mut();
        self.thread_region(header, entry.as_slice());
        let next = if is_serial {
            let after = self.thread_region(body, &[param]);
            self.builder.join_tokens_at_end(body, &after)
        } else {
            // In this shape, one `reduce` can collect the tokens.
            let after = self.thread_region(body, entry.as_slice());
            let of_iteration = self.builder.join_tokens_at_end(body, &after);
            self.builder
                .join_tokens_at_end(body, &[param, of_iteration])
        };

        let result = self.builder.value(Type::Token);
        inst.add_while_state(State { first, param, next }, param, result);
        result
    }

    /// Threads a region from `entry`. Returns a token that follows its accesses and `collected`.
    fn thread_and_collect(
        &mut self,
        region: &mut Region,
        entry: Option<Value>,
        collected: Value,
    ) -> Value {
        let mut after = self.thread_region(region, entry.as_slice());
        after.retain(|&token| Some(token) != entry);
        after.push(collected);
        self.builder.join_tokens_at_end(region, &after)
    }

    /// Joins the tokens that are to enter a region, since each would cost operators to steer.
    fn join_if_any(&mut self, tokens: &[Value]) -> Option<Value> {
        (!tokens.is_empty()).then(|| self.builder.join_tokens(tokens))
    }
}

/// Returns the arguments without which nothing in an instruction can start.
fn awaited_values(inst: &Inst) -> &[Value] {
    match inst.op {
        // A loop's streams need only its number of iterations, which may be known before its
        // bounds.
        Op::For(_) | Op::While(_) => &[],
        // A `Pop` takes either its queue or its other value.
        Op::Pop => &[],
        // A claim does not use its base.
        Op::Claim => &inst.args[1..],
        _ => &inst.args,
    }
}
