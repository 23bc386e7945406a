//! Chooses the plan of each unit, and makes the net and the rows follow it.
//!
//! A unit that is steered by a token which has not been sent yet assumes that this token will have
//! the truth of the last one. It cannot fire before the token arrives. By then the producer has
//! announced any change, and the unit has chosen again.
//!
//! Invariant: if a unit's plan does not hold for all the tokens that have been sent to steer it,
//! that input's counter is armed, and its stop is the position of the first token that differs.

use super::layout::UnitLayout;
use super::net::{Counter, set_bits_to};
use super::plans::{Choice, ChoiceId, Firing, NEVER, Plan, PlanId, Plans};
use super::values::Ring;
use super::workspace::Workspace;

pub struct Chosen {
    /// The plan of each unit.
    plans: Vec<PlanId>,
    /// For each row, the actions of those plans.
    pub actions: Vec<u64>,
    /// For each block, the fields that have got a plan since this was last cleared.
    pub changed: Vec<u64>,
    /// The units that must choose again when this cycle has ended.
    pub outdated: Vec<u32>,
}

impl Chosen {
    pub fn new(plans: &Plans, block_count: usize) -> Chosen {
        Chosen {
            plans: vec![NEVER; plans.roots.len()],
            actions: vec![0; plans.rows.len()],
            changed: vec![0; block_count],
            outdated: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn plan_of<'a>(&self, plans: &'a Plans, unit: usize) -> &'a Plan {
        &plans.plans[self.plans[unit] as usize]
    }

    /// Gives a unit the plan for its next firing.
    #[inline(always)]
    pub fn choose(&mut self, plans: &Plans, workspace: &mut Workspace, unit: usize) {
        let roots = plans.roots[unit];
        let is_active = workspace.layout.units[unit].unit.active.get();
        let root = if is_active {
            roots.active
        } else {
            roots.at_rest
        };
        self.choose_from(root, plans, workspace, unit);
    }

    #[inline(never)]
    pub fn choose_from(
        &mut self,
        mut choice: ChoiceId,
        plans: &Plans,
        workspace: &mut Workspace,
        unit: usize,
    ) {
        let layout = &workspace.layout.units[unit];
        workspace.net.blocks[layout.last.block()].armed &= !layout.field;
        let plan = loop {
            choice = match &plans.choices[choice as usize] {
                Choice::ByToken {
                    counter,
                    ring,
                    next,
                } => next[usize::from(next_truth(workspace, *counter, *ring))],
                Choice::ByWord { word, next } => {
                    next[usize::from(workspace.values.read(*word) != 0)]
                }
                Choice::ByElementsLeft { next } => {
                    next[layout.unit.registers.left.get().min(2) as usize]
                }
                Choice::BySegment { next } => next[usize::from(plan_segment(workspace, layout))],
                Choice::Made(plan) => break *plan,
            };
        };
        self.set_plan(plan, plans, workspace, unit);
    }

    #[inline(always)]
    pub fn set_plan(&mut self, id: PlanId, plans: &Plans, workspace: &mut Workspace, unit: usize) {
        self.enable_actions(self.plan_of(plans, unit), false);
        self.plans[unit] = id;
        let plan = self.plan_of(plans, unit);
        self.enable_actions(plan, true);

        let UnitLayout { field, last, .. } = workspace.layout.units[unit];
        let block = &mut workspace.net.blocks[last.block()];
        block.needs = block.needs & !field | plan.needs;
        block.takes = block.takes & !field | plan.takes;
        let is_steady = matches!(plan.firing, Firing::Steady(_));
        set_bits_to(&mut block.alone, last.bit(), !is_steady);
        set_bits_to(&mut block.able, last.bit(), id != NEVER);
        self.changed[last.block()] |= last.bit();
    }

    #[inline(always)]
    fn enable_actions(&mut self, plan: &Plan, are_enabled: bool) {
        if let Firing::Steady(actions) = &plan.firing {
            for &action in actions {
                let row = &mut self.actions[action as usize / 64];
                set_bits_to(row, 1 << (action % 64), are_enabled);
            }
        }
    }
}

/// Returns the truth of the next token of an input, and arms its counter if a later token differs.
#[inline(always)]
fn next_truth(workspace: &mut Workspace, counter: Counter, ring: Ring) -> bool {
    let values = &mut *workspace.values;
    let sent = values.words_from(ring, counter.0);
    if sent == 0 {
        return *values.last_truth(ring) != 0;
    }
    let front = values.positions.get(counter.0);
    let mut truth_at = |later: u8| *values.word_at(ring, front.wrapping_add(later)) != 0;
    let truth = truth_at(0);
    if let Some(later) = (1..sent).find(|&later| truth_at(later) != truth) {
        let block = &mut workspace.net.blocks[counter.block()];
        block.armed |= counter.bit();
        block.bytes.stops.0[counter.index()] = front.wrapping_add(later) & ring.wrap;
    }
    truth
}

/// Tries to make a segment of a stream's next elements, and arms its port's entries to stop when
/// all of those have been issued.
fn plan_segment(workspace: &mut Workspace, layout: &UnitLayout) -> bool {
    let entries = layout.last;
    let block = &mut workspace.net.blocks[entries.block()];
    let wrap = block.bytes.wraps.0[entries.index()];
    let port = workspace.shared.ports.get(layout.port);
    let count = workspace.streams.plan_segment(&layout.unit, port, wrap);
    if count > 0 {
        let position = workspace.values.positions.get(entries.0);
        block.armed |= entries.bit();
        block.bytes.stops.0[entries.index()] = position.wrapping_add(count) & wrap;
    }
    count > 0
}
