//! Writes a run as a value change dump (VCD, IEEE 1364). One unit of its time is one cycle.
//!
//! Each loop of the graph is a scope. Each operator has a signal that is high while it fires, and
//! one for the last token on each connected output. A program of phases also has a scope for each
//! phase, and signals that say which is on the fabric and whether it is being configured.
//!
//! The file is written a few cycles at a time, so a long run need not be kept in memory.
//! `tests/profile.rs` reads one back to check it.

mod names;
mod signal;

use std::io::{self, Write};

use cranelift_entity::SecondaryMap;

use crate::machine::config::{Circuit, Executable};
use crate::machine::graph::{Graph, Loop, Node, Phase};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::host::{Firing, TracedCycle};
use names::{loop_name, operator_name, phase_name, program_name};
use signal::{Format, Signal};

const LOW: u64 = 0;
const HIGH: u64 = 1;

/// A waveform that is being written.
pub struct Waveform<W> {
    out: W,
    signals: SecondaryMap<Phase, SecondaryMap<Node, OperatorSignals>>,
    /// It is `None` for a program without phases.
    fabric: Option<FabricSignals>,
    signal_count: usize,
    /// The last cycle that was written.
    time: u64,
    /// The phase of that cycle, and whether it was being configured.
    state: Option<FabricState>,
    /// The operators of that phase that fired in that cycle, in ascending order.
    fired: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq)]
struct FabricState {
    phase: Phase,
    is_configuring: bool,
}

struct FabricSignals {
    phase: Signal,
    configuring: Signal,
}

#[derive(Clone, Default)]
struct OperatorSignals {
    fires: Option<Signal>,
    /// An output with no consumer has no signal.
    outputs: [Option<Signal>; MAX_OUTPUTS],
}

/// A step of the depth-first walk over the tree of loops.
enum ScopeStep {
    Open(Loop),
    Close,
}

impl<W: Write> Waveform<W> {
    /// Writes the declarations and the initial values, for a run that is observed from `cycle` on.
    pub fn begin(out: W, executable: &Executable, cycle: u64) -> io::Result<Waveform<W>> {
        let mut waveform = Waveform {
            out,
            signals: SecondaryMap::new(),
            fabric: None,
            signal_count: 0,
            time: cycle,
            state: None,
            fired: Vec::new(),
        };
        let version = env!("CARGO_PKG_VERSION");
        writeln!(waveform.out, "$version csa {version} $end")?;
        writeln!(waveform.out, "$timescale 1 ns $end")?;
        waveform.declare_program(executable)?;
        writeln!(waveform.out, "$enddefinitions $end")?;
        waveform.write_initial_values()?;
        Ok(waveform)
    }

    /// Writes some more cycles, which must be later than those written before.
    pub fn write(&mut self, trace: &[TracedCycle]) -> io::Result<()> {
        for traced in trace {
            let state = FabricState {
                phase: traced.phase,
                is_configuring: traced.is_configuring,
            };
            let shows_change = self.fabric.is_some() && self.state != Some(state);
            if traced.firings.is_empty() && !shows_change {
                continue;
            }
            let on_time = traced.firings.iter().filter(|firing| !firing.is_late);
            let fired: Vec<Node> = on_time.map(|firing| firing.node).collect();
            let is_same_phase = self.phase() == traced.phase;
            self.advance_to(traced.cycle, if is_same_phase { &fired } else { &[] })?;
            self.set_state(state)?;
            for &node in &fired {
                self.set_fires(node, HIGH)?;
            }
            self.fired = fired;
            for firing in traced.firings.iter() {
                self.write_tokens(firing)?;
            }
        }
        Ok(())
    }

    /// Ends the waveform. `cycle` is the first that did not run.
    pub fn end(mut self, cycle: u64) -> io::Result<()> {
        self.advance_to(cycle.max(self.time), &[])
    }

    fn declare_program(&mut self, executable: &Executable) -> io::Result<()> {
        self.open_scope(&program_name(executable.first()))?;
        if executable.is_phased() {
            self.fabric = Some(FabricSignals {
                phase: self.declare_signal("phase", Format::Integer)?,
                configuring: self.declare_signal("configuring", Format::Bit)?,
            });
            for (phase, circuit) in &executable.phases {
                self.open_scope(&phase_name(circuit, phase))?;
                self.declare_phase(circuit, phase)?;
                self.close_scope()?;
            }
        } else {
            self.declare_phase(executable.first(), Phase::FIRST)?;
        }
        self.close_scope()
    }

    fn declare_phase(&mut self, circuit: &Circuit, phase: Phase) -> io::Result<()> {
        let graph = &circuit.graph;
        let consumers = graph.consumers();
        let mut stack = Vec::new();
        let mut scope = None;
        loop {
            for node in members_in_source_order(graph, scope) {
                let is_connected = |port: usize| !consumers[node][port].is_empty();
                self.signals[phase][node] = self.declare_operator(circuit, node, is_connected)?;
            }
            // The stack reverses the order: the first inner loop is opened next.
            for (inner, data) in graph.loops.iter().rev() {
                if data.parent == scope {
                    stack.extend([ScopeStep::Close, ScopeStep::Open(inner)]);
                }
            }
            while let Some(ScopeStep::Close) = stack.last() {
                stack.pop();
                self.close_scope()?;
            }
            let Some(ScopeStep::Open(inner)) = stack.pop() else {
                return Ok(());
            };
            self.open_scope(&loop_name(circuit, inner))?;
            scope = Some(inner);
        }
    }

    fn open_scope(&mut self, name: &str) -> io::Result<()> {
        writeln!(self.out, "$scope module {name} $end")
    }

    fn close_scope(&mut self) -> io::Result<()> {
        writeln!(self.out, "$upscope $end")
    }

    fn declare_operator(
        &mut self,
        circuit: &Circuit,
        node: Node,
        is_connected: impl Fn(usize) -> bool,
    ) -> io::Result<OperatorSignals> {
        let operator = circuit.graph.nodes[node].operator;
        let name = operator_name(circuit, node);
        let mut signals = OperatorSignals {
            fires: Some(self.declare_signal(&format!("{name}_fires"), Format::Bit)?),
            ..OperatorSignals::default()
        };
        for (port, output) in operator.outputs().iter().enumerate() {
            if is_connected(port) {
                let format = Format::of_output(operator, port as u8);
                let signal = self.declare_signal(&format!("{name}_{output}"), format)?;
                signals.outputs[port] = Some(signal);
            }
        }
        Ok(signals)
    }

    fn declare_signal(&mut self, name: &str, format: Format) -> io::Result<Signal> {
        let signal = Signal::declare(&mut self.out, self.signal_count, name, format)?;
        self.signal_count += 1;
        Ok(signal)
    }

    /// Writes that no operator fires yet, and that no token is known. The phase follows with the
    /// first cycle, which has the same time.
    fn write_initial_values(&mut self) -> io::Result<()> {
        writeln!(self.out, "#{}\n$dumpvars", self.time)?;
        for signals in self.signals.values_mut().flat_map(SecondaryMap::values_mut) {
            if let Some(fires) = &mut signals.fires {
                fires.set(&mut self.out, LOW)?;
            }
            for output in signals.outputs.iter().flatten() {
                output.write_unknown(&mut self.out)?;
            }
        }
        writeln!(self.out, "$end")
    }

    /// Moves on to `cycle`, and ends the firings of the last cycle but for those of `still_firing`,
    /// which must be in ascending order.
    fn advance_to(&mut self, cycle: u64, still_firing: &[Node]) -> io::Result<()> {
        // The cycles in which nothing fires are not written, but the signals must go low there.
        if cycle > self.time + 1 && !self.fired.is_empty() {
            self.advance_to(self.time + 1, &[])?;
        }
        if cycle != self.time {
            self.time = cycle;
            writeln!(self.out, "#{cycle}")?;
        }
        for node in std::mem::take(&mut self.fired) {
            if still_firing.binary_search(&node).is_err() {
                self.set_fires(node, LOW)?;
            }
        }
        Ok(())
    }

    fn phase(&self) -> Phase {
        self.state.map_or(Phase::FIRST, |state| state.phase)
    }

    fn set_state(&mut self, state: FabricState) -> io::Result<()> {
        self.state = Some(state);
        if let Some(FabricSignals { phase, configuring }) = &mut self.fabric {
            phase.set(&mut self.out, state.phase.as_u32().into())?;
            configuring.set(&mut self.out, state.is_configuring.into())?;
        }
        Ok(())
    }

    fn set_fires(&mut self, node: Node, level: u64) -> io::Result<()> {
        let phase = self.phase();
        match &mut self.signals[phase][node].fires {
            Some(fires) => fires.set(&mut self.out, level),
            None => Ok(()),
        }
    }

    fn write_tokens(&mut self, firing: &Firing) -> io::Result<()> {
        let phase = self.phase();
        let outputs = &mut self.signals[phase][firing.node].outputs;
        for (output, token) in outputs.iter_mut().zip(firing.sent) {
            if let (Some(signal), Some(value)) = (output, token) {
                signal.set(&mut self.out, value)?;
            }
        }
        Ok(())
    }
}

/// Returns the operators that are directly in a loop, or in no loop for `None`.
fn members_in_source_order(graph: &Graph, scope: Option<Loop>) -> Vec<Node> {
    let mut members: Vec<Node> = graph.nodes.keys().collect();
    members.retain(|&node| graph.nodes[node].debug.inside == scope);
    members.sort_by_key(|&node| graph.nodes[node].debug.span);
    members
}
