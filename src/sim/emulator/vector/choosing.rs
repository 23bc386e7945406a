//! Chooses the plan of each unit, and makes the net follow it.
//!
//! A unit that is steered by a token which has not been sent yet assumes that this token will have
//! the truth of the last one. It cannot fire before the token arrives. By then the producer has
//! announced any change, and the unit has chosen again.
//!
//! Invariant: if a unit's plan does not hold for all the tokens that have been sent to steer it,
//! that input's counter is armed, and its stop is the position of the first token that differs.

use super::layout::UnitLayout;
use super::net::{Block, Counter, set_bits_to};
use super::plans::{Choice, ChoiceId, Firing, NEVER, Opposite, Plan, PlanId, Plans};
use super::values::Ring;
use super::workspace::Workspace;

/// A unit's plan, with a copy of `Plan::opposite` that saves a look at the plan itself.
#[derive(Clone, Copy)]
struct Current {
    id: PlanId,
    opposite: Option<Opposite>,
}

pub struct Chosen {
    /// The plan of each unit.
    plans: Vec<Current>,
    /// The units that must choose again when this cycle has ended.
    pub outdated: Vec<u32>,
    /// The units that know their next plans, which they get then.
    pub followed: Vec<(u32, PlanId)>,
}

impl Chosen {
    pub fn new(plans: &Plans) -> Chosen {
        Chosen {
            plans: vec![
                Current {
                    id: NEVER,
                    opposite: None
                };
                plans.roots.len()
            ],
            outdated: Vec::new(),
            followed: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn plan_of<'a>(&self, plans: &'a Plans, unit: usize) -> &'a Plan {
        &plans.plans[self.plans[unit].id as usize]
    }

    #[inline(always)]
    pub fn plan_id(&self, unit: usize) -> usize {
        self.plans[unit].id as usize
    }

    #[inline(always)]
    fn make_current<'a>(&mut self, plans: &'a Plans, unit: usize, id: PlanId) -> &'a Plan {
        let plan = &plans.plans[id as usize];
        let opposite = plan.opposite;
        self.plans[unit] = Current { id, opposite };
        plan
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

    /// Gives their next plans to the units that know them.
    #[inline(always)]
    pub fn follow_on(&mut self, plans: &Plans, workspace: &mut Workspace) {
        while let Some((unit, id)) = self.followed.pop() {
            let plan = self.make_current(plans, unit as usize, id);
            follow(plan, &mut workspace.net.blocks[plan.block as usize]);
            workspace.layout.units[unit as usize]
                .unit
                .active
                .set(plan.is_for_active);
        }
    }

    /// Changes the plan of a unit whose counter has come to its stop.
    #[inline(always)]
    pub fn pass_stop(&mut self, counter: Counter, plans: &Plans, workspace: &mut Workspace) {
        let unit = workspace.layout.owner(counter);
        let Some(Opposite {
            plan: opposite,
            ring,
        }) = self.plans[unit].opposite
        else {
            return self.outdated.push(unit as u32);
        };
        let block = &mut workspace.net.blocks[counter.block()];
        follow(self.make_current(plans, unit, opposite), block);
        block.armed &= !counter.bit();
        let stop = block.bytes.stops.0[counter.index()];
        let ring = workspace.layout.rings[ring as usize].ring;
        if *workspace.values.last_change(ring) != u64::from(stop) {
            next_truth(workspace, counter, ring);
        }
    }

    #[inline(always)]
    pub fn set_plan(&mut self, id: PlanId, plans: &Plans, workspace: &mut Workspace, unit: usize) {
        let last = workspace.layout.units[unit].last;
        let block = &mut workspace.net.blocks[last.block()];
        set_bits_to(&mut block.able, last.bit(), id != NEVER);
        if id == NEVER {
            block.needs &= !workspace.layout.units[unit].field;
        }
        follow(self.make_current(plans, unit, id), block);
    }
}

/// Makes a unit's field follow a plan.
#[inline(always)]
fn follow(plan: &Plan, block: &mut Block) {
    let others = !plan.field;
    block.replanned |= plan.field;
    block.needs = block.needs & others | plan.needs;
    block.takes = block.takes & others | plan.takes;
    block.actions = block.actions & others | plan.actions;
    set_bits_to(
        &mut block.alone,
        plan.field,
        !matches!(plan.firing, Firing::Steady),
    );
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
