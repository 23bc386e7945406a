//! A context: one run of a program, with its memory and all that the host knows about it.
//!
//! This file holds the data and the methods that read it. The host's other modules add the methods
//! that launch, run and service a context.

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::lead_up::LeadUps;
use super::memory_layout::{MemoryLayout, read_array};
use super::observation::{Observation, TracedCycle, Window};
use super::observer::{Observer, Turn, WindowPlan};
use super::patching::Membership;
use super::phase_state::PhaseState;
use super::printing::Printer;
use super::service_state::{SoftErrorPlan, SuppliedLoad, TokenPosition};
use super::stop::StopFlag;
use super::tile_trace::TileTrace;
use crate::base::source::Diagnostic;
use crate::base::value::{Data, Extent, Passage, WrittenText};
use crate::machine::config::{Circuit, Executable};
use crate::machine::network;
use crate::machine::operator::Operator;
use crate::sim::cluster::Interconnect;
use crate::sim::emulator::{Emulator, Engine};

/// One run of a program, with its memory.
pub struct Context {
    pub(super) executable: Arc<Executable>,
    pub(super) phases: PhaseState,
    /// The circuit of the current phase.
    pub(super) circuit: Arc<Circuit>,
    pub(super) membership: Membership,
    pub(super) layout: MemoryLayout,
    /// Holds the machine's state, including the memory.
    pub(super) engine: Emulator,
    /// The token whose parity is wrong, from the soft error until it is detected.
    pub(super) flipped_token: Option<TokenPosition>,
    /// The supplied values that loads have not sent yet.
    pub(super) supplied_loads: Vec<SuppliedLoad>,
    /// How many exceptions were serviced with a value.
    pub(super) supplied: u64,
    pub(super) printer: Printer,
    pub(super) soft_errors: SoftErrorPlan,
    /// A privileged context that runs in the same cycles as this one.
    pub(super) beside: Option<Box<Context>>,
    pub(super) observer: Option<Box<Observer>>,
    pub(super) tile_trace: TileTrace,
    /// The rest of the cluster, if this context is its node 0. The other nodes have `None`.
    pub(super) cluster: Option<Box<Cluster>>,
    pub(super) stop_flag: StopFlag,
}

/// A cluster of accelerators, without its node 0: that is the context that owns this value.
pub(super) struct Cluster {
    /// The nodes from rank 1 on.
    pub peers: Vec<Context>,
    pub interconnect: Interconnect,
    /// The cluster's clock: the next cycle to run. An idle node's own clock may be behind it.
    pub now: u64,
    /// For each rank, whether that node can do nothing until the interconnect or the host acts.
    pub is_idle: Vec<bool>,
    pub on_revoke: Option<RevokeCallback>,
    /// The most threads of the host on which the nodes run.
    pub host_threads: NonZeroUsize,
    /// The firings of all nodes in the last window.
    pub recent_firings: u64,
}

/// A function that is called with the node's rank and the cycle when a buffer is revoked.
pub type RevokeCallback = Box<dyn FnMut(u32, u64) + Send>;

/// The totals of a run so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counters {
    /// The cycles since the start of configuration.
    pub cycles: u64,
    /// The cycle in which the last element of the first phase is configured.
    pub configure_cycles: u64,
    pub firings: u64,
    /// Accesses to memory and to scratchpads.
    pub accesses: u64,
    pub misses: u64,
    /// One for each cycle that an access waited for another at a bank or a scratchpad.
    pub conflicts: u64,
    /// Exceptions that were serviced with a value.
    pub supplied: u64,
}

impl Context {
    /// Returns a context that uses no service yet.
    pub(super) fn new(
        executable: Arc<Executable>,
        phases: PhaseState,
        layout: MemoryLayout,
        membership: Membership,
        engine: Emulator,
    ) -> Context {
        Context {
            circuit: Arc::clone(&executable.phases[phases.current]),
            executable,
            phases,
            membership,
            layout,
            engine,
            flipped_token: None,
            supplied_loads: Vec::new(),
            supplied: 0,
            printer: Printer::default(),
            soft_errors: SoftErrorPlan::default(),
            beside: None,
            observer: None,
            tile_trace: TileTrace::default(),
            cluster: None,
            stop_flag: StopFlag::default(),
        }
    }

    pub fn executable(&self) -> &Executable {
        &self.executable
    }

    /// Returns the circuit of the current phase.
    pub fn circuit(&self) -> &Circuit {
        &self.circuit
    }

    /// Returns the next cycle to run.
    pub fn cycle(&self) -> u64 {
        match &self.cluster {
            Some(cluster) => cluster.now,
            None => self.engine.cycle(),
        }
    }

    /// Returns this context and then the other nodes of its cluster, in the order of their ranks.
    pub fn nodes(&self) -> impl Iterator<Item = &Context> {
        let peers: &[Context] = match &self.cluster {
            Some(cluster) => &cluster.peers,
            None => &[],
        };
        std::iter::once(self).chain(peers)
    }

    /// Chooses the engine for this context, the one beside it and the other nodes of its cluster.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine.set_engine(engine);
        if let Some(beside) = &mut self.beside {
            beside.set_engine(engine);
        }
        if let Some(cluster) = &mut self.cluster {
            for peer in &mut cluster.peers {
                peer.set_engine(engine);
            }
        }
    }

    /// Lets `flag` pause the run before the cycle that was asked for. It is read where the cost of
    /// a cycle has no useful bound: between a cluster's windows, supplied values and turns.
    pub fn set_stop_flag(&mut self, flag: &StopFlag) {
        self.stop_flag = flag.clone();
        if let Some(cluster) = &mut self.cluster {
            for peer in &mut cluster.peers {
                peer.set_stop_flag(flag);
            }
        }
    }

    /// Returns the text that the node with this rank has written. There must be such a node.
    pub fn written_text(&mut self, rank: usize) -> &mut WrittenText {
        match &mut self.cluster {
            Some(cluster) if rank > 0 => &mut cluster.peers[rank - 1].printer.text,
            _ => &mut self.printer.text,
        }
    }

    /// Takes the lines that the context beside this one has printed, if there is one.
    pub fn take_lines_beside(&mut self) -> Vec<Passage> {
        let beside = self.beside.as_mut();
        beside.map_or_else(Vec::new, |it| it.printer.text.take(Extent::Lines))
    }

    /// Returns the result of a finished run, and its arguments as the run left them.
    pub fn results(&self) -> Result<(Data, Vec<Data>), Diagnostic> {
        let memory = self.engine.memory();
        let Some(words) = self
            .result_words()
            .into_iter()
            .collect::<Option<Vec<u64>>>()
        else {
            let message = "the run has not given its result";
            return Err(Diagnostic::error("run-not-finished", message));
        };
        let mut read =
            |element, base, offset, shape: &[u64]| read_array(memory, element, base, offset, shape);
        let result_type = &self.circuit.graph.signature.result;
        let result = result_type.assemble(&words, &mut read)?;
        Ok((result, self.arguments()?))
    }

    /// Returns the arguments, with the elements that the arrays have now.
    pub fn arguments(&self) -> Result<Vec<Data>, Diagnostic> {
        self.layout.read_arguments(self.engine.memory())
    }

    /// Returns the word that each `result` operator latched last. One in the current phase hides
    /// those of earlier turns, even while it has no word.
    pub(super) fn result_words(&self) -> Vec<Option<u64>> {
        let mut words = self.phases.results.clone();
        for (latch, word) in self.engine.latches() {
            if let Operator::Result(position) = latch {
                words[position as usize] = word;
            }
        }
        words
    }

    /// Returns the cycle of this node's first fault, if it has one.
    pub(super) fn faulted_in(&self) -> Option<u64> {
        let late = self.phases.late_fault.as_ref().map(|late| &late.fault);
        Some(self.engine.faults().first().or(late)?.cycle)
    }

    /// Returns what the network between the tiles has carried since the launch, if there is one.
    pub fn network_usage(&self) -> Option<network::Usage> {
        self.engine.network_usage()
    }

    /// Returns the totals so far. In a cluster, the counts of events are sums over all nodes.
    pub fn counters(&self) -> Counters {
        let sum = |count: fn(&Context) -> u64| self.nodes().map(count).fold(0, u64::saturating_add);
        Counters {
            cycles: self.cycle(),
            configure_cycles: self.executable.first().configured_at,
            firings: sum(|node| node.engine.firings()),
            accesses: sum(|node| node.engine.memory().accesses),
            misses: sum(|node| node.engine.memory().misses()),
            conflicts: sum(|node| node.engine.memory().conflicts),
            supplied: sum(|node| node.supplied),
        }
    }

    /// Observes the run from now on. The observation also keeps
    /// the firings that `plan` asks for. In a cluster, only node 0 is observed.
    pub fn observe(&mut self, plan: WindowPlan) {
        let executable = Arc::clone(&self.executable);
        let observer = Observer::new(executable, self.turn(), self.cycle(), plan);
        self.observer = Some(Box::new(observer));
    }

    /// Observes all nodes of a cluster from now on, and keeps no single firings.
    pub fn observe_every_node(&mut self) {
        self.observe(WindowPlan::default());
        if let Some(cluster) = &mut self.cluster {
            for peer in &mut cluster.peers {
                peer.observe(WindowPlan::default());
            }
        }
    }

    /// Returns the lines of this node's cache that have yet to be written back.
    pub fn dirty_lines(&self) -> usize {
        let cache = self.engine.memory().cache.as_ref();
        cache.map_or(0, |cache| cache.dirty_lines())
    }

    pub(super) fn turn(&self) -> Turn {
        Turn {
            phase: self.phases.current,
            start: self.phases.turn_began,
            configured_at: self.engine.loaded_at() + self.circuit.configured_at,
        }
    }

    /// Returns what was observed so far, or `None` if [`Context::observe`] was not called.
    pub fn observation(&self) -> Option<&Observation> {
        Some(&self.observer.as_ref()?.observation)
    }

    /// Starts to keep the firings of the `cycles` that lead up to each fault of an observed run.
    pub fn keep_lead_ups(&mut self, cycles: u64) {
        let lead_ups = LeadUps::new(self.cycle(), cycles);
        if let Some(observer) = &mut self.observer {
            observer.lead_ups = Some(lead_ups);
        }
    }

    /// Returns the firings up to a fault in `cycle`, or else the latest ones. It returns `None` if
    /// [`Context::keep_lead_ups`] was not called.
    pub fn lead_up_to(&self, cycle: u64) -> Option<Window> {
        Some(self.observer.as_ref()?.lead_ups.as_ref()?.to(cycle))
    }

    /// Starts to keep every firing of an observed run, for [`Context::take_trace`].
    pub fn start_trace(&mut self) {
        if let Some(observer) = &mut self.observer {
            observer.trace = Some(Vec::new());
        }
    }

    /// Stops keeping firings, and drops those that were not taken.
    pub fn stop_trace(&mut self) {
        if let Some(observer) = &mut self.observer {
            observer.trace = None;
        }
    }

    /// Returns the cycles since the last call, in order.
    pub fn take_trace(&mut self) -> Vec<TracedCycle> {
        if let Some(observer) = &mut self.observer
            && let Some(trace) = &mut observer.trace
        {
            std::mem::take(trace)
        } else {
            Vec::new()
        }
    }
}
