//! Counts for a profile what the ports do while the vector engine runs. It looks only at the ports
//! that have an access.

use super::grants::Grants;
use super::layout::UnitLayout;
use super::loop_tally::LoopTally;
use super::workspace::Workspace;
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::emulator::bits::set_bits;
use crate::sim::emulator::profile::{Firing, Ledger, OperatorCycle, PortReading};

/// A port as it was at the end of the last cycle.
#[derive(Clone, Copy)]
struct Before {
    reading: PortReading,
    /// The tail of each output's ring.
    tails: [u8; MAX_OUTPUTS],
}

pub struct PortTally {
    ports: Vec<Before>,
    /// A bit for each port that may have an access, after one that stands for no port.
    active: Vec<u64>,
}

impl PortTally {
    pub fn new(workspace: &Workspace, loops: &mut LoopTally) -> PortTally {
        let layout = workspace.layout;
        let mut tally = PortTally {
            ports: Vec::new(),
            active: vec![0; (1 + layout.port_units.len()).div_ceil(64)],
        };
        for unit in layout.port_units.iter().map(|&unit| &layout.units[unit]) {
            let reading = PortReading::of(workspace.shared.ports.get(unit.port));
            loops.work_until(LoopTally::number(unit.unit.inside), reading.last_reply);
            let tails = tails(workspace, unit);
            tally.ports.push(Before { reading, tails });
            tally.note_issues(Some(unit.port as u32));
        }
        tally
    }

    /// Notes that the operator with this port has fired.
    #[inline(always)]
    pub fn note_issues(&mut self, port: Option<u32>) {
        let bit = port.map_or(0, |port| port as usize + 1);
        self.active[bit / 64] |= 1 << (bit % 64);
    }

    /// If `firings` are kept, it adds each reply to them as a late firing.
    #[inline(always)]
    pub fn count_cycle(
        &mut self,
        workspace: &Workspace,
        grants: Option<&Grants>,
        ledger: &mut Ledger,
        loops: &mut LoopTally,
        mut firings: Option<&mut Vec<Firing>>,
    ) {
        let layout = workspace.layout;
        self.active[0] &= !1;
        for (word_number, word) in self.active.iter_mut().enumerate() {
            for bit in set_bits(std::mem::take(word)) {
                let number = 64 * word_number + bit - 1;
                let unit = &layout.units[layout.port_units[number]];
                let before = &mut self.ports[number];
                let (sample, is_waiting) = sample_port(workspace, grants, unit, before);
                // An operator that has fired may be in a burst, whose firings are not noted.
                let has_fired =
                    workspace.net.blocks[unit.last.block()].fired & unit.last.bit() != 0;
                *word |= u64::from(is_waiting | has_fired) << bit;

                let node = unit.unit.node;
                ledger.count_port(node, &sample, 1);
                loops.work_until(LoopTally::number(unit.unit.inside), sample.works_until);
                if let Some(firings) = firings.as_deref_mut().filter(|_| sample.has_sent()) {
                    firings.push(Firing {
                        node,
                        sent: sample.sent,
                        is_late: true,
                    });
                }
            }
        }
    }
}

#[inline(always)]
fn tails(workspace: &Workspace, unit: &UnitLayout) -> [u8; MAX_OUTPUTS] {
    let tail = |ring: usize| workspace.values.tail(workspace.layout.rings[ring].ring);
    std::array::from_fn(|output| unit.outputs[output].ring.map_or(0, tail))
}

/// Returns what a port has done in this cycle, and whether an access still waits at it. It brings
/// `before` up to date.
#[inline(always)]
fn sample_port(
    workspace: &Workspace,
    grants: Option<&Grants>,
    unit: &UnitLayout,
    before: &mut Before,
) -> (OperatorCycle, bool) {
    let port = workspace.shared.ports.get(unit.port);
    let reading = match grants {
        Some(grants) if unit.has_segments => PortReading {
            last_reply: workspace.streams.all[unit.port].last_reply,
            carried_out: before.reading.carried_out + (grants.in_memory >> unit.port & 1),
            is_waiting: workspace.streams.waiting_at(unit.port) > 0,
            ..before.reading
        },
        _ => PortReading::of(port),
    };
    let mut sample = OperatorCycle::default();
    sample.record_port(port, &before.reading, &reading, workspace.now, None);

    let tails = tails(workspace, unit);
    for (output, layout) in unit.outputs.iter().enumerate() {
        if let Some(ring) = layout
            .ring
            .filter(|_| tails[output] != before.tails[output])
        {
            let ring = workspace.layout.rings[ring].ring;
            sample.sent[output] = Some(workspace.values.word(ring, before.tails[output]));
            let last_arrival = reading.last_reply + layout.longest_delay;
            sample.works_until = sample.works_until.max(last_arrival);
        }
    }
    *before = Before { reading, tails };
    (sample, reading.is_waiting)
}
