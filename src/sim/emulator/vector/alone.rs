//! Carries out the firings that no steady plan covers, one at a time.

use smallvec::SmallVec;

use super::choosing::Chosen;
use super::layout::UnitLayout;
use super::plans::{Firing, Plans};
use super::workspace::Workspace;
use crate::base::value::{Check, Request};
use crate::machine::operator::{Operator, memory_port, result_port, seq_port};
use crate::sim::emulator::cases::{Activation, Case, Register, Source};
use crate::sim::emulator::live::ClusterCall;
use crate::sim::emulator::state::Access;

/// Fires a unit that the net has found ready, unless it turns out to need more.
#[inline(never)]
pub fn fire_alone(workspace: &mut Workspace, plans: &Plans, chosen: &mut Chosen, unit: usize) {
    let layout = &workspace.layout.units[unit];
    match &chosen.plan_of(plans, unit).firing {
        Firing::Start => return start(workspace, plans, chosen, unit),
        Firing::Case(case) => fire_case(workspace, layout, case),
        &Firing::Element(kind) => {
            let is_active = &layout.unit.active;
            if let Some(left) = workspace.issue_element(layout, kind, is_active.get()) {
                is_active.set(left != 0);
            }
        }
        Firing::OnlyDone => {
            let access = Access {
                sends_done: true,
                ..Access::default()
            };
            workspace.hand_over(layout, access);
        }
        Firing::Call => call(workspace, layout),
        Firing::Latch => {
            let word = workspace.values.read(layout.operands[result_port::VALUE]);
            layout.unit.registers.next.set(word);
            layout.unit.active.set(true);
        }
        Firing::Steady | Firing::Once { .. } | Firing::Never => {
            unreachable!("such a plan does not fire alone")
        }
    }
    chosen.outdated.push(unit as u32);
}

/// Sets the registers of a `seq` or a stream from its inputs, which says what its first firing
/// needs. A unit at rest shows no registers, so that changes nothing if it then cannot fire.
fn start(workspace: &mut Workspace, plans: &Plans, chosen: &mut Chosen, unit: usize) {
    let layout = &workspace.layout.units[unit];
    let values = &mut *workspace.values;
    let read = |input: usize| values.read(layout.operands[input]);
    if let Operator::Seq(counting) = layout.unit.operator {
        let bounds = [seq_port::LO, seq_port::HI, seq_port::STEP].map(read);
        let [lo, hi, step] = bounds;
        if step == 0 {
            return workspace.raise(layout, Check::STEP.raises, &bounds);
        }
        let mut set = |it: Register, word: u64| values.write(layout.registers[it as usize], word);
        set(Register::Next, lo);
        set(Register::Step, step);
        set(Register::Left, counting.trips(lo, hi, step));
    } else {
        let registers = &layout.unit.registers;
        registers.base.set(read(memory_port::BASE));
        registers.length.set(read(memory_port::LENGTH));
        registers.next.set(read(memory_port::INDEX));
        registers.step.set(read(memory_port::STEP));
        registers
            .left
            .set((read(memory_port::COUNT) as i64).max(0) as u64);
    }

    chosen.choose_from(plans.roots[unit].starting, plans, workspace, unit);
    let plan = chosen.plan_of(plans, unit);
    let block = layout.last.block();
    if plan.needs & workspace.net.blocks[block].empty != 0 {
        return workspace.cancel_firing(layout);
    }
    workspace.net.add_use(block, plan.takes);
    fire_alone(workspace, plans, chosen, unit);
}

/// No case that fires alone can raise.
fn fire_case(workspace: &mut Workspace, layout: &UnitLayout, case: &Case) {
    let values = &*workspace.values;
    let read = |source: Source| match source {
        Source::Input(input) => values.read(layout.operands[input]),
        Source::Register(register) => values.read(layout.registers[register as usize]),
        Source::Number(word) => word,
    };
    let mut words: SmallVec<[u64; 6]> = SmallVec::new();
    for formula in case.formulas() {
        words.push(formula.evaluate(read).unwrap_or(0));
    }
    let (sent, set) = words.split_at(case.sends.len());

    for (send, &word) in case.sends.iter().zip(sent) {
        if let Some(ring) = layout.outputs[send.output].ring {
            let word = word & layout.mask;
            workspace.channels().watch(ring, word);
            let next = workspace.layout.rings[ring].ring.next;
            workspace.values.write(next, word);
        }
    }
    for (assignment, &word) in case.sets.iter().zip(set) {
        let register = layout.registers[assignment.register as usize];
        workspace.values.write(register, word);
    }
    layout.unit.active.set(case.becomes == Activation::Active);
}

fn call(workspace: &mut Workspace, layout: &UnitLayout) {
    let Operator::Cluster(op) = layout.unit.operator else {
        unreachable!("only a cluster operator calls");
    };
    let [_after, operands @ ..] = layout.operands.map(|it| workspace.values.read(it));
    workspace.shared.ports.issue(layout.port, Access::CALL);
    workspace.shared.calls.push(ClusterCall {
        cycle: workspace.now,
        node: layout.unit.node,
        request: Request { op, operands },
    });
}
