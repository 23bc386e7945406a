//! Writes a run as a value change dump (VCD, IEEE 1364). One unit of its time is one cycle.
//!
//! Each loop of the graph is a scope. Each operator has a signal that is high while it fires, and
//! one for the last token on each connected output. The file is written a few cycles at a time, so
//! a long run need not be kept in memory. `tests/profile.rs` reads one back to check it.

mod names;
mod signal;

use std::io::{self, Write};

use cranelift_entity::SecondaryMap;

use crate::machine::config::Circuit;
use crate::machine::graph::{Graph, Loop, Node};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::host::{Firing, TracedFiring};
use names::{operator_name, scope_name};
use signal::{Format, Signal};

const LOW: u64 = 0;
const HIGH: u64 = 1;

/// A waveform that is being written.
pub struct Waveform<W> {
    out: W,
    signals: SecondaryMap<Node, OperatorSignals>,
    signal_count: usize,
    /// The last cycle that was written.
    time: u64,
    /// The operators that fired in that cycle, in ascending order.
    fired: Vec<Node>,
}

#[derive(Clone, Default)]
struct OperatorSignals {
    fires: Option<Signal>,
    /// An output with no consumer has no signal.
    outputs: [Option<Signal>; MAX_OUTPUTS],
}

/// A step of the depth-first walk over the tree of loops.
enum ScopeStep {
    /// Opens the scope of a loop, or the outermost scope for `None`.
    Open(Option<Loop>),
    Close,
}

impl<W: Write> Waveform<W> {
    /// Writes the declarations and the initial values, for a run that is observed from `cycle` on.
    pub fn begin(out: W, circuit: &Circuit, cycle: u64) -> io::Result<Waveform<W>> {
        let mut waveform = Waveform {
            out,
            signals: SecondaryMap::new(),
            signal_count: 0,
            time: cycle,
            fired: Vec::new(),
        };
        let version = env!("CARGO_PKG_VERSION");
        writeln!(waveform.out, "$version csa {version} $end")?;
        writeln!(waveform.out, "$timescale 1 ns $end")?;
        waveform.declare_scopes(circuit)?;
        writeln!(waveform.out, "$enddefinitions $end")?;
        waveform.write_initial_values()?;
        Ok(waveform)
    }

    /// Writes some more cycles. `trace` must hold whole cycles, later than those written before.
    pub fn write(&mut self, trace: &[TracedFiring]) -> io::Result<()> {
        for one_cycle in trace.chunk_by(|a, b| a.cycle == b.cycle) {
            let firings = one_cycle.iter().map(|traced| &traced.firing);
            let on_time = firings.clone().filter(|firing| !firing.is_late);
            let fired = on_time.map(|firing| firing.node).collect();
            self.advance_to(one_cycle[0].cycle, fired)?;
            for firing in firings {
                self.write_tokens(firing)?;
            }
        }
        Ok(())
    }

    /// Ends the waveform. `cycle` is the first that did not run.
    pub fn end(mut self, cycle: u64) -> io::Result<()> {
        self.advance_to(cycle.max(self.time), Vec::new())
    }

    fn declare_scopes(&mut self, circuit: &Circuit) -> io::Result<()> {
        let graph = &circuit.graph;
        let consumers = graph.consumers();
        let mut stack = vec![ScopeStep::Open(None)];
        while let Some(step) = stack.pop() {
            let ScopeStep::Open(scope) = step else {
                writeln!(self.out, "$upscope $end")?;
                continue;
            };
            let name = scope_name(circuit, scope);
            writeln!(self.out, "$scope module {name} $end")?;
            for node in members_in_source_order(graph, scope) {
                let is_connected = |port: usize| !consumers[node][port].is_empty();
                self.declare_operator(circuit, node, is_connected)?;
            }
            // The stack reverses the order: the first inner loop is opened next.
            stack.push(ScopeStep::Close);
            for (inner, data) in graph.loops.iter().rev() {
                if data.parent == scope {
                    stack.push(ScopeStep::Open(Some(inner)));
                }
            }
        }
        Ok(())
    }

    fn declare_operator(
        &mut self,
        circuit: &Circuit,
        node: Node,
        is_connected: impl Fn(usize) -> bool,
    ) -> io::Result<()> {
        let operator = circuit.graph.nodes[node].operator;
        let name = operator_name(circuit, node);
        let fires = self.declare_signal(&format!("{name}_fires"), Format::Bit)?;
        self.signals[node].fires = Some(fires);
        for (port, output) in operator.outputs().iter().enumerate() {
            if is_connected(port) {
                let format = Format::of_output(operator, port as u8);
                let signal = self.declare_signal(&format!("{name}_{output}"), format)?;
                self.signals[node].outputs[port] = Some(signal);
            }
        }
        Ok(())
    }

    fn declare_signal(&mut self, name: &str, format: Format) -> io::Result<Signal> {
        let signal = Signal::declare(&mut self.out, self.signal_count, name, format)?;
        self.signal_count += 1;
        Ok(signal)
    }

    /// Writes that no operator fires yet, and that no token is known.
    fn write_initial_values(&mut self) -> io::Result<()> {
        writeln!(self.out, "#{}\n$dumpvars", self.time)?;
        for signals in self.signals.values_mut() {
            if let Some(fires) = &mut signals.fires {
                fires.set(&mut self.out, LOW)?;
            }
            for output in signals.outputs.iter().flatten() {
                output.write_unknown(&mut self.out)?;
            }
        }
        writeln!(self.out, "$end")
    }

    /// Moves on to `cycle`, in which the operators `fired` fire. They must be in ascending order.
    fn advance_to(&mut self, cycle: u64, fired: Vec<Node>) -> io::Result<()> {
        // A trace leaves out the cycles in which nothing fires, but the signals must go low there.
        if cycle > self.time + 1 && !self.fired.is_empty() {
            self.advance_to(self.time + 1, Vec::new())?;
        }
        if cycle != self.time {
            self.time = cycle;
            writeln!(self.out, "#{cycle}")?;
        }
        for node in std::mem::take(&mut self.fired) {
            if fired.binary_search(&node).is_err() {
                self.set_fires(node, LOW)?;
            }
        }
        for &node in &fired {
            self.set_fires(node, HIGH)?;
        }
        self.fired = fired;
        Ok(())
    }

    fn set_fires(&mut self, node: Node, level: u64) -> io::Result<()> {
        match &mut self.signals[node].fires {
            Some(fires) => fires.set(&mut self.out, level),
            None => Ok(()),
        }
    }

    fn write_tokens(&mut self, firing: &Firing) -> io::Result<()> {
        let outputs = &mut self.signals[firing.node].outputs;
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
