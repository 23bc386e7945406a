//! Counts for a profile while the vector engine runs, with no look at a unit that merely waits.
//!
//! Work is done only for a firing, for a port that has an access, and when a unit starts or ceases
//! to be blocked or busy. A firing accounts for the whole gap since the one before. The counters of
//! a field are in the order in which its rule asks for them, so the first that was empty in the
//! last cycle of the gap is its cause.
//!
//! A unit that goes on firing in every cycle under one plan is in a *burst*, which costs work only
//! as it starts and ends.
//!
//! Invariant: the sums are exactly those that `Ledger::count` would make of every cycle.

use std::collections::VecDeque;

use super::choosing::Chosen;
use super::grants::Grants;
use super::layout::{Layout, Role, UnitLayout};
use super::loop_tally::LoopTally;
use super::net::{Counter, fields_with};
use super::plans::{Plan, Plans};
use super::port_tally::PortTally;
use super::workspace::Workspace;
use crate::machine::graph::Sink;
use crate::machine::operator::{MAX_OUTPUTS, Operator, memory_port, repeat_port};
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::cases::Register;
use crate::sim::emulator::profile::{Firing, Ledger, Stall, Wait, iterations_in_vain};

/// Each word has a bit for each counter of a block.
#[derive(Clone, Default)]
struct BlockTally {
    /// The counters of tokens, and those of free slots.
    tokens: u64,
    slots: u64,
    /// The gates, and the counters of slots behind them.
    gates: u64,
    gated: u64,
    /// The counters that were needed and empty in the last cycle, and in the one before.
    lacking: u64,
    lacking_before: u64,
    /// The fields that lacked a free slot in the last cycle, or waited for their own work.
    blocked: u64,
    busy: u64,
    /// The fields that fired in the last cycle, and those of them that were in a burst.
    fired: u64,
    in_burst: u64,
    /// The fields that have not fired since the tally began.
    unfired: u64,
}

/// The times of an interval are added and subtracted as it starts and ends, so the sums wrap.
#[derive(Clone, Default)]
struct UnitTally {
    /// The first cycle of its present gap, and how long its loop had worked by then.
    gap_start: u64,
    worked_before_gap: u64,
    /// The cycles of this gap in which it was blocked or busy.
    not_starved: u64,
    starved: u64,
    blocked: u64,
    cycles_in_runs: u64,
    /// Its loop, as `LoopTally` numbers it.
    inside: u32,
    /// The plan of its last firing.
    plan: u32,
    is_in_run: bool,
    /// The cycle from which it has had work to do. It counts only until its first firing here.
    has_work_from: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct StallTally {
    cycles: u64,
    idle_cycles: u64,
}

pub struct Tally<'a> {
    ledger: Ledger<'a>,
    loaded_at: u64,
    blocks: Vec<BlockTally>,
    units: Vec<UnitTally>,
    /// For each counter, the gaps that it has caused.
    stalls: Vec<StallTally>,
    /// For each plan, its firings.
    firings: Vec<u64>,
    loops: LoopTally,
    ports: PortTally,
    /// The firings of the latest cycles, at most `kept_cycles` of them.
    recent: VecDeque<Vec<Firing>>,
    kept_cycles: usize,
}

impl<'a> Tally<'a> {
    pub fn new(
        mut ledger: Ledger<'a>,
        workspace: &Workspace,
        plans: &Plans,
        loaded_at: u64,
        kept_cycles: usize,
    ) -> Tally<'a> {
        let (layout, now) = (workspace.layout, workspace.now);
        let mut blocks = vec![BlockTally::default(); workspace.net.blocks.len()];
        for (role, counter) in layout.roles.iter().zip((0..).map(Counter)) {
            let block = &mut blocks[counter.block()];
            let bit_if = |holds: bool| if holds { counter.bit() } else { 0 };
            block.tokens |= bit_if(matches!(role, Role::Tokens(_)));
            block.slots |= bit_if(matches!(role, Role::Slots(_) | Role::Gate(_)));
            block.gates |= bit_if(matches!(role, Role::Gate(_)));
            block.unfired = u64::MAX;
        }
        for &(block, bits) in layout.gates.iter().flat_map(|gate| &gate.parts) {
            blocks[block].gated |= bits;
        }
        let mut loops = LoopTally::new(&mut ledger, now);
        let unit_tally = |layout: &UnitLayout| {
            let unit = &layout.unit;
            UnitTally {
                gap_start: now,
                inside: LoopTally::number(unit.inside),
                is_in_run: ledger.open.operators[unit.node].is_in_run,
                has_work_from: ledger.open.has_work(unit.node, unit.inside).then_some(now),
                ..UnitTally::default()
            }
        };
        Tally {
            loaded_at,
            blocks,
            units: layout.units.iter().map(unit_tally).collect(),
            stalls: vec![StallTally::default(); layout.roles.len()],
            firings: vec![0; plans.plans.len()],
            ports: PortTally::new(workspace, &mut loops),
            loops,
            ledger,
            recent: VecDeque::new(),
            kept_cycles,
        }
    }

    pub fn ledger(&mut self) -> &mut Ledger<'a> {
        &mut self.ledger
    }

    /// Counts the cycle that is running, once its accesses have been granted.
    #[inline(always)]
    pub fn count_cycle(
        &mut self,
        workspace: &Workspace,
        plans: &Plans,
        chosen: &Chosen,
        grants: Option<&Grants>,
    ) {
        let net = &*workspace.net;
        for &number in net.awake() {
            self.count_waits(workspace, number as usize);
        }
        for &number in net.awake() {
            let number = number as usize;
            let block = &net.blocks[number];
            let tally = &mut self.blocks[number];
            let fired = block.fired & block.operators;
            let in_burst = fired & std::mem::replace(&mut tally.fired, fired) & !block.replanned;
            let was_in_burst = std::mem::replace(&mut tally.in_burst, in_burst);
            for index in set_bits(was_in_burst & !in_burst) {
                let unit = workspace.layout.owner(Counter::at(number, index));
                self.end_burst(plans, unit, workspace.now);
            }
            for index in set_bits(in_burst & !was_in_burst) {
                let unit = workspace.layout.owner(Counter::at(number, index));
                self.loops.start_burst(self.units[unit].inside);
            }
            for index in set_bits(fired & !in_burst) {
                let last = Counter::at(number, index);
                self.count_firing(workspace, plans, chosen, last);
            }
        }
        let last_fault = workspace.shared.faults.last();
        if last_fault.is_some_and(|fault| fault.cycle == workspace.now) {
            self.close_gaps_of_halted_units(workspace);
        }
        let firings = self.next_recent_cycle();
        let mut firings = firings.map(|it| list_firings(it, workspace, plans, chosen));
        let (ledger, loops) = (&mut self.ledger, &mut self.loops);
        self.ports
            .count_cycle(workspace, grants, ledger, loops, firings.as_mut());
        self.recent.extend(firings);
        if self.loops.count_cycle(&mut self.ledger, workspace.now) {
            self.note_units_with_work(workspace);
        }
    }

    /// Returns an empty list for the firings of this cycle, if those are kept.
    fn next_recent_cycle(&mut self) -> Option<Vec<Firing>> {
        if self.recent.len() < self.kept_cycles {
            return Some(Vec::new());
        }
        let mut oldest = self.recent.pop_front()?;
        oldest.clear();
        Some(oldest)
    }

    /// Finds the units of a block that are blocked or busy, and counts those that have changed.
    #[inline(always)]
    fn count_waits(&mut self, workspace: &Workspace, number: usize) {
        let block = &workspace.net.blocks[number];
        let tally = &mut self.blocks[number];
        let lacking = (block.needs | tally.gated) & block.empty;
        tally.lacking_before = std::mem::replace(&mut tally.lacking, lacking);

        let lacks = |counters: u64| fields_with(lacking & counters, block.lasts) & block.operators;
        // Only a `go` can come before a timer.
        let after_lacking = (lacking & !block.lasts) << 1;
        let waits_for_timer = lacks(block.timers & !after_lacking);
        let has_operands = !lacks(tally.tokens) & !waits_for_timer;
        let blocked = has_operands & lacks(tally.slots);
        let busy = waits_for_timer | has_operands & !blocked & lacks(u64::MAX);

        let was_blocked = std::mem::replace(&mut tally.blocked, blocked);
        let was_busy = std::mem::replace(&mut tally.busy, busy);
        for index in set_bits(blocked ^ was_blocked | busy ^ was_busy) {
            let change = |was: u64, is: u64| {
                let sign = (was >> index & 1).wrapping_sub(is >> index & 1);
                sign.wrapping_mul(workspace.now)
            };
            let unit = &mut self.units[workspace.layout.owner(Counter::at(number, index))];
            unit.blocked = unit.blocked.wrapping_add(change(was_blocked, blocked));
            let not_starved = change(was_blocked | was_busy, blocked | busy);
            unit.not_starved = unit.not_starved.wrapping_add(not_starved);
        }
    }

    #[inline(always)]
    fn count_firing(
        &mut self,
        workspace: &Workspace,
        plans: &Plans,
        chosen: &Chosen,
        last: Counter,
    ) {
        let (layout, now) = (workspace.layout, workspace.now);
        let number = layout.owner(last);
        let plan_id = chosen.plan_id(number);
        let plan = &plans.plans[plan_id];
        self.firings[plan_id] += 1;

        let block = &self.blocks[last.block()];
        let lacked = block.lacking_before & plan.field | last.bit();
        let cause = Counter::at(last.block(), lacked.trailing_zeros() as usize);
        let is_rare = block.unfired & last.bit() | block.gates & cause.bit() != 0 || plan.ends_lead;
        if is_rare {
            self.count_rare_gap(workspace, number, plan);
        }

        let unit = &mut self.units[number];
        let worked = self.loops.worked_before(unit.inside, now);
        let gap = now - unit.gap_start;
        let stalled = worked - unit.worked_before_gap;
        let stall = &mut self.stalls[cause.0 as usize];
        stall.cycles += stalled;
        stall.idle_cycles += gap - stalled;
        unit.starved += gap - unit.not_starved;
        unit.cycles_in_runs += if unit.is_in_run { stalled + 1 } else { 0 };

        unit.plan = plan_id as u32;
        unit.is_in_run = plan.iterates;
        unit.not_starved = 0;
        unit.gap_start = now + 1;
        // Its loop works in this cycle, if it has one.
        unit.worked_before_gap = worked + u64::from(unit.inside != LoopTally::OUTSIDE);
        self.loops.work_until(unit.inside, now + plan.works_for);
        self.ports.note_issues(plan.port);
    }

    /// Counts the firings of a burst that has lasted up to the cycle before `now`.
    #[inline(always)]
    fn end_burst(&mut self, plans: &Plans, number: usize, now: u64) {
        let unit = &mut self.units[number];
        let firings = now - unit.gap_start;
        self.firings[unit.plan as usize] += firings;
        unit.cycles_in_runs += if unit.is_in_run { firings } else { 0 };
        unit.gap_start = now;
        unit.worked_before_gap = self.loops.worked_before(unit.inside, now);
        let works_until = now - 1 + plans.plans[unit.plan as usize].works_for;
        self.loops.end_burst(unit.inside, works_until);
    }

    /// Accounts for the gap before a firing, where `count_firing` could not, and leaves it an empty
    /// one.
    #[cold]
    fn count_rare_gap(&mut self, workspace: &Workspace, number: usize, plan: &Plan) {
        let layout = &workspace.layout.units[number];
        let node = layout.unit.node;
        self.close_gap(workspace, number, workspace.now, |block| {
            block.lacking_before
        });
        let open = &mut self.ledger.open.operators[node];
        let usage = &mut self.ledger.nodes[node];
        open.settle(usage, self.units[number].is_in_run);
        self.units[number].has_work_from = Some(0);
        self.blocks[layout.last.block()].unfired &= !layout.last.bit();

        if let (true, Operator::Ahead { least, .. }) = (plan.ends_lead, layout.unit.operator) {
            let tests = workspace
                .values
                .read(layout.registers[Register::Next as usize]);
            usage.in_vain += iterations_in_vain(least, tests);
        }
    }

    /// Adds a unit's gap up to the cycle `end` to its open counts, and starts a new gap there. It
    /// must be neither blocked nor busy. `lacking` gives the counters that it lacked last.
    fn close_gap(
        &mut self,
        workspace: &Workspace,
        number: usize,
        end: u64,
        lacking: impl Fn(&BlockTally) -> u64,
    ) {
        let layout = &workspace.layout.units[number];
        let unit = &mut self.units[number];
        let open = &mut self.ledger.open.operators[layout.unit.node];
        let worked = self.loops.worked_before(unit.inside, end);
        if end > unit.gap_start {
            let stalled = worked - unit.worked_before_gap;
            open.stall.cycles += stalled;
            open.stall.idle_cycles += end - unit.gap_start - stalled;
            open.stall.cause = if end <= self.loaded_at + layout.unit.configured_after {
                Some(Wait::Token(first_input(layout)))
            } else {
                let lacking_in = |block: usize| lacking(&self.blocks[block]);
                cause_of_wait(workspace.layout, layout, lacking_in)
            };
        }
        if let Some(from) = unit.has_work_from {
            open.starved += end.saturating_sub(from.max(unit.gap_start)) - unit.not_starved;
        }
        unit.not_starved = 0;
        unit.gap_start = end;
        unit.worked_before_gap = worked;
    }

    /// A unit that has just halted no longer waits for anything.
    #[cold]
    fn close_gaps_of_halted_units(&mut self, workspace: &Workspace) {
        for (number, layout) in workspace.layout.units.iter().enumerate() {
            let mut faults = workspace.shared.faults.iter();
            if faults.any(|it| it.node == layout.unit.node && it.cycle == workspace.now) {
                self.close_gap(workspace, number, workspace.now, |block| {
                    block.lacking_before
                });
            }
        }
    }

    /// A unit can starve from the cycle in which its loop first works.
    #[cold]
    fn note_units_with_work(&mut self, workspace: &Workspace) {
        let now = workspace.now;
        for (unit, layout) in self.units.iter_mut().zip(&workspace.layout.units) {
            let (node, inside) = (layout.unit.node, layout.unit.inside);
            if unit.has_work_from.is_none() && self.ledger.open.has_work(node, inside) {
                unit.has_work_from = Some(now);
                let block = &self.blocks[layout.last.block()];
                let is_starved = (block.blocked | block.busy) & layout.last.bit() == 0;
                unit.not_starved = if is_starved { 0 } else { now.wrapping_neg() };
            }
        }
    }

    /// Adds all that it has counted to the ledger, and returns the firings of the latest cycles.
    pub fn finish(mut self, workspace: &Workspace, plans: &Plans) -> Vec<Vec<Firing>> {
        let (layout, now) = (workspace.layout, workspace.now);
        for (number, unit_layout) in layout.units.iter().enumerate() {
            if self.blocks[unit_layout.last.block()].in_burst & unit_layout.last.bit() != 0 {
                self.end_burst(plans, number, now);
            }
            let block = &self.blocks[unit_layout.last.block()];
            let now_if_in = |fields: u64| {
                if fields & unit_layout.last.bit() != 0 {
                    now
                } else {
                    0
                }
            };
            let unit = &mut self.units[number];
            unit.blocked = unit.blocked.wrapping_add(now_if_in(block.blocked));
            unit.not_starved = unit
                .not_starved
                .wrapping_add(now_if_in(block.blocked | block.busy));
            if !unit_layout.unit.halted.get() {
                self.close_gap(workspace, number, now, |block| block.lacking);
            }

            let unit = &self.units[number];
            let node = unit_layout.unit.node;
            self.ledger.open.operators[node].is_in_run = unit.is_in_run;
            let usage = &mut self.ledger.nodes[node];
            usage.starved += unit.starved;
            usage.blocked += unit.blocked;
            usage.cycles_in_runs += unit.cycles_in_runs;
        }
        self.add_stalls(layout);
        self.add_firings(layout, plans);
        self.loops.finish(&mut self.ledger, now);
        self.recent.into_iter().map(in_order_of_nodes).collect()
    }

    fn add_stalls(&mut self, layout: &Layout) {
        for (stall, counter) in self.stalls.iter().zip((0..).map(Counter)) {
            if stall.cycles + stall.idle_cycles > 0 {
                let node = layout.units[layout.owner(counter)].unit.node;
                self.ledger.nodes[node].add_stall(Stall {
                    cause: wait_for(layout.role(counter)),
                    cycles: stall.cycles,
                    idle_cycles: stall.idle_cycles,
                });
            }
        }
    }

    fn add_firings(&mut self, layout: &Layout, plans: &Plans) {
        for (plan, &firings) in plans.plans.iter().zip(&self.firings) {
            if firings > 0 {
                let usage = &mut self.ledger.nodes[layout.units[plan.unit].unit.node];
                let firings_if = |holds: bool| if holds { firings } else { 0 };
                usage.firings += firings;
                usage.iterations += firings_if(plan.iterates);
                usage.in_vain += firings_if(plan.drops_value);
                for (sent, sends) in usage.sent.iter_mut().zip(plan.sends) {
                    *sent += firings_if(sends);
                }
            }
        }
    }
}

/// Returns the input that a unit at rest asks for first, which is what it lacks until it is
/// configured.
fn first_input(layout: &UnitLayout) -> Sink {
    let port = match layout.unit.operator {
        Operator::Memory(_) => memory_port::INDEX,
        Operator::Hold(_) => repeat_port::VALUE,
        _ => 0,
    };
    Sink {
        node: layout.unit.node,
        port: port as u8,
    }
}

/// `lacking_in` gives the counters of a block that were needed and empty.
fn cause_of_wait(
    layout: &Layout,
    unit: &UnitLayout,
    lacking_in: impl Fn(usize) -> u64,
) -> Option<Wait> {
    let first_lacking = |block: usize, bits: u64| {
        let index = set_bits(lacking_in(block) & bits).next()?;
        Some(layout.role(Counter::at(block, index)))
    };
    match first_lacking(unit.last.block(), unit.field)? {
        Role::Gate(gate) => {
            let mut parts = layout.gates[gate].parts.iter();
            wait_for(parts.find_map(|&(block, bits)| first_lacking(block, bits))?)
        }
        role => wait_for(role),
    }
}

fn wait_for(role: Role) -> Option<Wait> {
    match role {
        Role::Tokens(sink) => Some(Wait::Token(sink)),
        Role::Slots(sink) => Some(Wait::FreeSlot(sink)),
        _ => None,
    }
}

/// Adds the firings of this cycle to `firings`, with the tokens that they have sent themselves.
fn list_firings(
    mut firings: Vec<Firing>,
    workspace: &Workspace,
    plans: &Plans,
    chosen: &Chosen,
) -> Vec<Firing> {
    let Workspace {
        layout,
        net,
        values,
        ..
    } = workspace;
    for &block in net.awake() {
        let block = block as usize;
        for index in set_bits(net.blocks[block].fired & net.blocks[block].operators) {
            let number = layout.owner(Counter::at(block, index));
            let unit = &layout.units[number];
            let sends = chosen.plan_of(plans, number).sends;
            let sent: [Option<u64>; MAX_OUTPUTS] = std::array::from_fn(|output| {
                let ring = unit.outputs[output].ring.filter(|_| sends[output])?;
                Some(values.read(layout.rings[ring].ring.next))
            });
            let node = unit.unit.node;
            firings.push(Firing {
                node,
                sent,
                is_late: false,
            });
        }
    }
    firings
}

/// Sorts the firings of a cycle, and joins each port's reply to its operator's firing.
fn in_order_of_nodes(mut firings: Vec<Firing>) -> Vec<Firing> {
    firings.sort_unstable_by_key(|firing| (firing.node, firing.is_late));
    firings.dedup_by(|reply, firing| {
        let is_same_operator = reply.node == firing.node;
        if is_same_operator {
            firing.sent = reply.sent;
        }
        is_same_operator
    });
    firings
}
