//! Lets a simulated design take the place of the emulator.
//!
//! The host launches a context as usual, and gives its memory and words to the test bench. It then
//! follows the test bench's report, and copies each event into the context. So results, exceptions
//! and printed text are read as after any run, though the emulator has not run a cycle.

use super::allocation_check::host_is_full;
use super::context::Context;
use super::deadlock::Deadlock;
use super::patching::Patcher;
use super::stop::Stop;
use crate::base::source::Diagnostic;
use crate::base::value::{ExceptionKind, ScalarType};
use crate::machine::graph::{Node, Phase, Word};
use crate::machine::operator::Operator;
use crate::sim::emulator::{Activity, Fault, Load, Memory, State};
use crate::sim::verilator::{Ending, Event};

/// What the report has said so far, and the context cannot hold until the run has ended.
pub struct SimulatedRun {
    cycle: u64,
    memory: Memory,
    faults: Vec<Fault>,
    /// The latches of the current phase, once it has drained.
    latched: Vec<(Node, u64)>,
    unfinished: Vec<Node>,
}

impl SimulatedRun {
    /// Returns a cycle that the simulation has reached.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }
}

impl Context {
    /// Returns the value that the host would patch into `phase` for a word, were it loaded now.
    pub fn value_of(&self, phase: Phase, word: Word) -> u64 {
        let patcher = Patcher {
            graph: &self.executable.phases[phase].graph,
            storages: &self.layout.storages[phase],
            layout: &self.layout,
            membership: self.membership,
            kept: &self.phases.kept,
        };
        patcher.value_of(word)
    }

    /// The context must not have run a cycle.
    pub fn start_simulated_run(&self) -> SimulatedRun {
        SimulatedRun {
            cycle: 0,
            memory: self.engine.memory().clone(),
            faults: Vec::new(),
            latched: Vec::new(),
            unfinished: Vec::new(),
        }
    }

    /// Takes the next event of the report. After the last, returns why the run has stopped.
    pub fn follow(
        &mut self,
        run: &mut SimulatedRun,
        event: Event,
    ) -> Result<Option<Stop>, Diagnostic> {
        let graph = &self.circuit.graph;
        match event {
            Event::Cycle(cycle) => run.cycle = cycle,
            Event::Logged(entry) => self.printer.write(&[entry], self.phases.current, graph),
            Event::Halted(mut fault) => {
                let count = operand_count(graph.nodes[fault.node].operator, fault.kind);
                fault.operands.truncate(count);
                run.faults.push(fault);
            }
            Event::Latched { node, word } => {
                self.phases.record(graph.nodes[node].operator, word);
                run.latched.push((node, word));
            }
            Event::Turn { phase, cycle } => {
                run.latched.clear();
                self.phases.begin_turn(phase, cycle);
                self.enter_current_phase();
            }
            Event::Unfinished(node) => run.unfinished.push(node),
            Event::Memory { address, word } => {
                let written = run.memory.pages.write(ScalarType::U64, address, word);
                written.map_err(host_is_full)?;
            }
            Event::End {
                ending,
                cycle,
                firings,
            } => {
                run.cycle = cycle;
                self.load_last_state(run, firings);
                return Ok(Some(self.stop_for(ending, &run.unfinished)));
            }
        }
        Ok(None)
    }

    /// Gives the emulator all that the host reads of a stopped run. It lacks the live tokens, so
    /// the run cannot go on.
    fn load_last_state(&mut self, run: &mut SimulatedRun, firings: u64) {
        let load = Load {
            circuit: &self.circuit,
            at: run.cycle,
            value_of: &|word| self.value_of(self.phases.current, word),
        };
        let mut memory = std::mem::take(&mut run.memory);
        memory.storages = self.layout.storages[self.phases.current].clone();
        let mut state = State {
            firings,
            faults: std::mem::take(&mut run.faults),
            ..State::at_start_of(load, memory)
        };
        for &(node, word) in &run.latched {
            state.operators[node].activity = Activity::Given(word);
        }
        self.engine.reload(&self.circuit, state);
    }

    fn stop_for(&self, ending: Ending, unfinished: &[Node]) -> Stop {
        match ending {
            Ending::Paused => Stop::Paused,
            Ending::Halted => {
                Stop::Exception(self.exception().expect("the report has had a fault"))
            }
            Ending::Deadlock => {
                let (graph, phase) = (&self.circuit.graph, self.phases.current);
                Stop::Deadlock(Deadlock::of_unfinished(graph, phase, unfinished))
            }
            Ending::Finished => {
                Deadlock::of_result(&self.result_words()).map_or(Stop::Finished, Stop::Deadlock)
            }
        }
    }
}

/// Returns how many words a fault has. [`Fault::operands`] says what they are.
fn operand_count(operator: Operator, kind: ExceptionKind) -> usize {
    match operator {
        Operator::Memory(_) if kind == ExceptionKind::OutOfBounds => 2,
        Operator::Memory(_) => 1,
        Operator::Seq(_) => 3,
        Operator::Next => 2,
        _ => operator.inputs().len(),
    }
}
