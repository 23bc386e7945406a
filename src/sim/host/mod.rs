//! The processor beside the fabric: it launches a circuit, runs it, and reads what it left.
//!
//! It lays out memory and patches words in, and computes nothing of the program. Its services work on the machine's
//! state between two cycles, so an engine knows nothing of them and they cost a run that uses none nothing.

mod allocation_check;
mod cluster;
mod deadlock;
mod exception;
mod extraction_cost;
mod memory_layout;
mod observer;
mod privilege;
mod share;
mod snapshot;
mod soft_error;
mod supply;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

pub use cluster::bad_cluster;
pub use deadlock::Deadlock;
pub use exception::Exception;
pub use observer::{Firing, Observation, Usage};
pub use share::{Sharing, Switches};

use crate::base::source::Diagnostic;
use crate::base::value::Data;
use crate::machine::config::Circuit;
use crate::machine::graph::{Input, Node, NodeData, Sink, Word};
use crate::machine::operator::Operator;
use crate::sim::cluster::Shape;
use crate::sim::emulator::tiles::Plan;
use crate::sim::emulator::{
    Activity, Emulator, Engine, InputState, Jitter, Memory, OperatorState, State, Token,
};
use allocation_check::check_memory_for_engine;
pub use allocation_check::{copy_arguments, host_is_full};
use cluster::Cluster;
use memory_layout::Layout;
use observer::Observer;
use soft_error::{Flip, Guard};
use supply::Answer;

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The seed for random stalls of operators and memory.
    pub jitter: Option<u64>,
    /// Without one, a circuit with cluster operators is a cluster of one node.
    pub cluster: Option<Shape>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Finished,
    /// It reached the cycle that was asked for, and can go on.
    Paused,
    Exception(Exception),
    Deadlock(Deadlock),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counters {
    /// From the start of configuration.
    pub cycles: u64,
    /// The cycle in which the last element is configured.
    pub configure_cycles: u64,
    pub firings: u64,
    /// Those to scratchpads too.
    pub accesses: u64,
    pub misses: u64,
    /// One for each cycle that an access waited for another at a bank or a scratchpad.
    pub conflicts: u64,
    /// Exceptions that were serviced with a value.
    pub supplied: u64,
}

/// Where a token is, or will be: so many tokens are to be taken from a channel before it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Position {
    sink: Sink,
    ahead: u64,
}

/// One run of a circuit, with its memory.
pub struct Context {
    circuit: Arc<Circuit>,
    layout: Layout,
    engine: Emulator,
    /// The token whose parity is wrong, until that is noticed.
    flip: Option<Flip>,
    /// The supplied values that loads have yet to send.
    answers: Vec<Answer>,
    /// How many exceptions were serviced with a value.
    supplied: u64,
    guard: Guard,
    /// A privileged context that runs in the same cycles.
    beside: Option<Box<Context>>,
    observer: Option<Box<Observer>>,
    /// For node 0 of a cluster.
    cluster: Option<Box<Cluster>>,
}

impl Context {
    /// `arguments` must suit the circuit's signature.
    pub fn launch(
        circuit: Arc<Circuit>,
        arguments: Vec<Data>,
        options: RunOptions,
    ) -> Result<Context, Diagnostic> {
        let Some(shape) = options
            .cluster
            .clone()
            .or(circuit.calls_cluster().then(|| Shape::new(1)))
        else {
            return Context::launch_node(circuit, arguments, &options, (0, 1));
        };
        let mut first = Context::launch_node(
            circuit,
            copy_arguments(&arguments)?,
            &options,
            (0, shape.nodes),
        )?;
        first.form_cluster(shape, &arguments, &options)?;
        Ok(first)
    }

    /// `seat` is its rank and the number of nodes.
    fn launch_node(
        circuit: Arc<Circuit>,
        arguments: Vec<Data>,
        options: &RunOptions,
        seat: (u32, u32),
    ) -> Result<Context, Diagnostic> {
        check_memory_for_engine(&circuit)?;
        let (layout, memory) = Layout::new(&circuit, arguments)?;
        let engine = Emulator::load(
            &circuit,
            first_state(&circuit, &layout, memory, options, seat),
        );
        Ok(Context::new(circuit, layout, engine))
    }

    fn new(circuit: Arc<Circuit>, layout: Layout, engine: Emulator) -> Context {
        let (answers, guard) = (Vec::new(), Guard::default());
        Context {
            circuit,
            layout,
            engine,
            flip: None,
            answers,
            supplied: 0,
            guard,
            beside: None,
            observer: None,
            cluster: None,
        }
    }

    pub fn circuit(&self) -> &Circuit {
        &self.circuit
    }

    /// The next cycle to run.
    pub fn cycle(&self) -> u64 {
        self.cluster
            .as_ref()
            .map_or(self.engine.cycle(), |cluster| cluster.now)
    }

    /// For a privileged context beside it too, and for all nodes.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine.set_engine(engine);
        self.beside
            .iter_mut()
            .for_each(|beside| beside.set_engine(engine));
        self.cluster
            .iter_mut()
            .flat_map(|cluster| &mut cluster.peers)
            .for_each(|peer| peer.set_engine(engine));
    }

    /// Runs the cycles before `until_cycle`. Any number of calls come to the same as the last alone.
    pub fn run(&mut self, until_cycle: u64) -> Stop {
        match self.with_cluster(|cluster, first| cluster.run(first, until_cycle)) {
            Some(stop) => stop,
            None if self.run_engine(until_cycle) => self.ending(),
            None => Stop::Paused,
        }
    }

    /// Runs this node alone, and gives whether it can go no further.
    fn run_engine(&mut self, until_cycle: u64) -> bool {
        loop {
            self.watch_parity();
            self.trap_answers();
            let is_over = self.advance(until_cycle.min(self.next_parity_duty()));
            if (!is_over && self.cycle() < until_cycle) || self.roll_back() {
                continue;
            }
            if !is_over {
                return false;
            }
            if !self.raise_soft_error() && !self.send_answers() {
                return true;
            }
        }
    }

    /// Runs the engine, and gives whether it can go no further. While the host follows a token, that is one cycle.
    fn advance(&mut self, until_cycle: u64) -> bool {
        let (start, engine) = (self.cycle(), &mut self.engine);
        let flipped = self.flip.iter_mut().map(|flip| &mut flip.position);
        let followed = flipped.chain(
            self.answers
                .iter_mut()
                .filter_map(|answer| answer.index.as_mut()),
        );
        let followed: Vec<_> = followed
            .map(|position| (engine.front(position.sink).slot_id, position))
            .collect();
        let until = if followed.is_empty() {
            until_cycle
        } else {
            until_cycle.min(start + 1)
        };
        let is_over = match &mut self.observer {
            Some(observer) => observer.run(engine, &self.circuit.graph, until),
            None => engine.run(until),
        };
        for (place, position) in followed {
            position.ahead = position
                .ahead
                .saturating_sub((engine.front(position.sink).slot_id != place).into());
        }
        if let Some(beside) = &mut self.beside {
            beside.run_for(engine.cycle() - start);
        }
        is_over
    }

    pub fn run_for(&mut self, cycles: u64) -> Stop {
        self.run(self.cycle().saturating_add(cycles))
    }

    fn ending(&mut self) -> Stop {
        if let Some(exception) = Exception::among(&self.circuit, self.engine.faults()) {
            return Stop::Exception(exception);
        }
        self.guard.stand_down();
        let operators = self.engine.operators(&self.circuit);
        Deadlock::find(&self.circuit, &operators, || self.engine.waits())
            .map_or(Stop::Finished, Stop::Deadlock)
    }

    /// The result of a run that has finished, and its arguments as it left them.
    pub fn results(&self) -> Result<(Data, Vec<Data>), Diagnostic> {
        let (graph, memory) = (&self.circuit.graph, self.engine.memory());
        let mut words = vec![0; graph.signature.result.words()];
        for (node, state) in &self.engine.operators(&self.circuit) {
            match (graph.nodes[node].operator, state.activity) {
                (Operator::Result(word), Activity::Given(value)) => words[word as usize] = value,
                (Operator::Result(_), _) => {
                    return Err(Diagnostic::error(
                        "run-not-finished",
                        "the run has not given its result",
                    ));
                }
                _ => {}
            }
        }
        let mut read = |element, base, offset, shape: &[u64]| {
            memory_layout::read_array(memory, element, base, offset, shape)
        };
        Ok((
            graph.signature.result.assemble(&words, &mut read)?,
            self.layout.arguments(memory)?,
        ))
    }

    /// What the network between the tiles has carried since the launch.
    pub fn network_usage(&self) -> Option<crate::machine::network::Usage> {
        self.engine.network_usage()
    }

    /// The events are those of all nodes.
    pub fn counters(&self) -> Counters {
        let sum = |count: fn(&Context) -> u64| self.nodes().map(count).fold(0, u64::saturating_add);
        Counters {
            cycles: self.cycle(),
            configure_cycles: self.circuit.configured_at,
            firings: sum(|node| node.engine.firings()),
            accesses: sum(|node| node.engine.memory().accesses),
            misses: sum(|node| node.engine.memory().misses()),
            conflicts: sum(|node| node.engine.memory().conflicts),
            supplied: sum(|node| node.supplied),
        }
    }
}

fn first_state(
    circuit: &Circuit,
    layout: &Layout,
    memory: Memory,
    options: &RunOptions,
    seat: (u32, u32),
) -> State {
    let patch = |word: Word| layout.patch(word, &circuit.graph, &memory, seat);
    let operator = |(node, data): (Node, &NodeData)| {
        let arrives = circuit.elements[node].configured_at;
        let input = |input: &Input| match input {
            Input::Unused => InputState::Unused,
            &Input::Immediate(word) => InputState::Immediate(patch(word)),
            Input::Channel { first, .. } => InputState::Channel(
                first
                    .iter()
                    .map(|&word| Token {
                        value: patch(word),
                        arrives,
                    })
                    .collect(),
            ),
        };
        OperatorState {
            inputs: data.inputs.iter().map(input).collect(),
            ..OperatorState::default()
        }
    };
    let operators: PrimaryMap<Node, OperatorState> =
        circuit.graph.nodes.iter().map(operator).collect();
    let jitter = options.jitter.map(|seed| Jitter {
        seed: seed.wrapping_add(seat.0.into()),
    });
    let tiles = Plan::of(circuit).map(|plan| plan.first_state());
    State {
        cycle: 0,
        firings: 0,
        operators,
        faults: Vec::new(),
        memory,
        jitter,
        tiles,
    }
}
