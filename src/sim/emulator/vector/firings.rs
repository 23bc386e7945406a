//! Carries out the firings of a cycle: by generated code, by interpreting actions, or alone.

use super::actions::{Action, Actions, Job};
use super::alone::fire_alone;
use super::choosing::Chosen;
use super::layout::UnitLayout;
use super::net::Counter;
use super::plans::{Firing, Plans};
use super::simd::Simd;
use super::workspace::Workspace;
use crate::machine::operator::MemoryKind::{
    Announce, Load, PackedStoreStream, QueuedLoad, QueuedStore, QuietLoad, Store,
};
use crate::machine::operator::{MemoryKind, QueuePlace};
use crate::sim::emulator::bits::set_bits;

/// Carries out the firings of a cycle, once the net has decided on them.
///
/// Generated code writes the next word of every ring of its block, so it must run first.
#[inline(always)]
pub fn carry_out_firings(
    simd: impl Simd,
    workspace: &mut Workspace,
    plans: &Plans,
    actions: &mut Actions,
    chosen: &mut Chosen,
) {
    run_generated_code(workspace, actions);
    if !actions.unfinished.is_empty() {
        simd.apart(
            #[inline(always)]
            || {
                while let Some(block) = actions.unfinished.pop() {
                    finish_actions(workspace, actions, chosen, block);
                    fire_units_alone(workspace, plans, chosen, block);
                }
            },
        );
    }
}

/// Outside the functions that use vector registers, a call need not clear those.
#[inline(never)]
fn run_generated_code(workspace: &mut Workspace, actions: &mut Actions) {
    let net = &*workspace.net;
    let blocks = &net.blocks[..];
    let all_actions = &mut actions.blocks[..blocks.len()];
    let mut words = workspace.values.operands();
    let unfinished = &mut actions.unfinished;
    for &number in net.awake() {
        let number = number as usize;
        let block = &blocks[number];
        let actions = &mut all_actions[number];
        actions.reported = match &actions.code {
            Some(code) if block.due != 0 => words.run(code, actions.first_word, number, block.due),
            _ => 0,
        };
        let rest = actions.reported | block.due & !actions.compiled | block.fired & block.alone;
        unfinished.offer(number, rest != 0);
    }
}

#[inline(always)]
fn fire_units_alone(workspace: &mut Workspace, plans: &Plans, chosen: &mut Chosen, number: usize) {
    let block = &workspace.net.blocks[number];
    for index in set_bits(block.fired & block.alone) {
        let unit = workspace.layout.owner(Counter::at(number, index));
        match chosen.plan_of(plans, unit).firing {
            Firing::Once { then } => chosen.followed.push((unit as u32, then)),
            _ => fire_alone(workspace, plans, chosen, unit),
        }
    }
}

/// Attends to the actions that a block's code has reported, and interprets those that it lacks.
#[inline(always)]
fn finish_actions(
    workspace: &mut Workspace,
    actions: &mut Actions,
    chosen: &mut Chosen,
    number: usize,
) {
    let reported = actions.blocks[number].reported;
    let interpreted = workspace.net.blocks[number].due & !actions.blocks[number].compiled;
    for counter in set_bits(reported).map(|index| Counter::at(number, index)) {
        match actions.at(counter).steering_ring {
            Some(ring) => workspace.channels().announce_change(ring as usize),
            None => chosen.outdated.push(workspace.layout.owner(counter) as u32),
        }
    }
    for counter in set_bits(interpreted).map(|index| Counter::at(number, index)) {
        let unit = workspace.layout.owner(counter);
        let layout = &workspace.layout.units[unit];
        let ends_plan = match actions.at(counter) {
            &Action {
                job: Job::Issue(kind),
                ..
            } => issue(workspace, layout, kind),
            action => {
                let ends_plan = interpret(workspace, layout, action);
                let counts = !action.is_rare;
                actions.blocks[number].interpreted_count += u64::from(counts);
                ends_plan
            }
        };
        if ends_plan {
            chosen.outdated.push(unit as u32);
        }
    }
}

/// Returns whether the unit's plan has ended.
#[inline(always)]
fn interpret(workspace: &mut Workspace, layout: &UnitLayout, action: &Action) -> bool {
    let value = match action.compute(workspace.values) {
        Ok(value) => value,
        Err(kind) => {
            let operands = action.operands.map(|it| workspace.values.read(it));
            let operand_count = layout.unit.operator.inputs().len();
            workspace.raise(layout, kind, &operands[..operand_count]);
            return false;
        }
    };
    if let Some(ring) = action.steering_ring {
        workspace.channels().watch(ring as usize, value);
    }
    if let Some(result) = action.result {
        workspace.values.write(result, value);
    }
    action.ends_plan_at == Some(value != 0)
}

/// Returns whether the unit's plan has ended. The common kinds have copies of the code in which
/// the kind is a constant.
#[inline(always)]
fn issue(workspace: &mut Workspace, layout: &UnitLayout, kind: MemoryKind) -> bool {
    match kind {
        Load => workspace.issue_access(layout, Load),
        QuietLoad => workspace.issue_access(layout, QuietLoad),
        Store => workspace.issue_access(layout, Store),
        QueuedLoad(_) => workspace.issue_access(layout, QueuedLoad(QueuePlace::ANY)),
        QueuedStore(_) => workspace.issue_access(layout, QueuedStore(QueuePlace::ANY)),
        Announce(_) => workspace.issue_access(layout, Announce(QueuePlace::ANY)),
        PackedStoreStream => {
            return workspace.issue_element(layout, PackedStoreStream, true) == Some(1);
        }
        _ if kind.is_stream() => return workspace.issue_element(layout, kind, true) == Some(1),
        _ => workspace.issue_access(layout, kind),
    }
    false
}
