//! Connects the contexts of a cluster to the interconnect, in both directions.
//!
//! Calls of cluster operators go from a node to the interconnect, and are checked on the way. The
//! interconnect acts on a node through the trait [`Nodes`]. Each such action first runs the node up
//! to the action's cycle, so that the node sees it neither early nor late.
//!
//! Each node is in a phase of its own, so a call names its operator by `Executable::number_of`.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::value::{Data, Exchange, Mistake, Misuse, ParameterType};
use crate::machine::config::Executable;
use crate::machine::graph::{Node, Phase};
use crate::machine::operator::{Operator, cluster_port};
use crate::sim::cluster::{Call, Interconnect, Nodes};
use crate::sim::emulator::Fault;
use crate::sim::host::context::Context;
use crate::sim::host::memory_layout::{array_bytes, is_inside};
use crate::sim::host::phase_state::LateFault;

/// The position of `remote_base` among the operands of a `put` or a `get`. The operands are the
/// operator's inputs without the first, `after`.
const REMOTE_BASE: usize = cluster_port::REMOTE_BASE - 1;

/// All nodes of a cluster, borrowed together so that they can be found by rank.
pub struct ClusterNodes<'a> {
    /// Node 0.
    pub first: &'a mut Context,
    /// The nodes from rank 1 on.
    pub peers: &'a mut [Context],
    /// For each rank, whether that node can do nothing until the interconnect or the host acts.
    pub is_idle: &'a mut [bool],
}

impl ClusterNodes<'_> {
    pub fn count(&self) -> usize {
        self.is_idle.len()
    }

    pub fn get(&mut self, rank: usize) -> &mut Context {
        if rank == 0 {
            self.first
        } else {
            &mut self.peers[rank - 1]
        }
    }

    /// Runs a node through the cycles before `until`, unless it is idle, and returns the node.
    pub fn advance(&mut self, rank: usize, until: u64) -> &mut Context {
        if !self.is_idle[rank] {
            self.is_idle[rank] = self.get(rank).run_node(until);
        }
        self.get(rank)
    }

    /// As [`ClusterNodes::advance`] for every node, on at most `threads` threads, of which this is
    /// one. Returns the number of firings.
    pub fn advance_all(&mut self, until: u64, threads: usize) -> u64 {
        let threads = threads.min(self.is_idle.iter().filter(|&&is_idle| !is_idle).count());
        let nodes = std::iter::once(&mut *self.first).chain(self.peers.iter_mut());
        let busy = nodes
            .zip(self.is_idle.iter_mut())
            .filter(|(_, is_idle)| !**is_idle);
        let busy = Mutex::new(busy);
        let next_node = || busy.lock().expect("taking a node cannot panic").next();
        let firings = AtomicU64::new(0);
        let work = || {
            while let Some((node, is_idle)) = next_node() {
                let before = node.engine.firings();
                *is_idle = node.run_node(until);
                // A roll-back may have taken firings back.
                let fired = node.engine.firings().saturating_sub(before);
                firings.fetch_add(fired, Ordering::Relaxed);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If the host has no thread to give, the others do the work.
                _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        firings.into_inner()
    }

    /// Marks a node as no longer idle, skips its idle cycles before `cycle`, and returns the node.
    pub fn wake(&mut self, rank: usize, cycle: u64) -> &mut Context {
        self.is_idle[rank] = false;
        let context = self.get(rank);
        skip_idle_cycles(context, cycle);
        context
    }

    /// Hands the calls that a node has made to the interconnect, each with the result of its check.
    ///
    /// The interconnect has already run up to `now`. A node that was halted at an exception may
    /// have made a call before then, and that call counts as made at `now`.
    pub fn submit_calls(&mut self, rank: usize, now: u64, interconnect: &mut Interconnect) {
        let node_count = self.count();
        let context = self.get(rank);
        let mut calls = context.engine.take_calls();
        // Engines visit the operators of one cycle in any order, and the timing must not show it.
        calls.sort_by_key(|call| (call.cycle, call.node));
        for made in calls {
            let call = Call {
                operator: context.executable.number_of(context.phase(), made.node),
                request: made.request,
            };
            let verdict = check_call(context, &call, node_count);
            interconnect.submit(rank as u32, made.cycle.max(now), call, verdict);
        }
    }
}

impl Nodes for ClusterNodes<'_> {
    fn read(&mut self, rank: u32, time: u64, address: u64, bytes: u64) -> Result<Vec<u8>, Misuse> {
        let context = self.advance(rank as usize, time);
        check_range(context, address, bytes)?;
        let contents = context.engine.memory().pages.read_bytes(address, bytes);
        contents.map_err(|_| Misuse(Mistake::HostIsFull, bytes, 0))
    }

    fn write(&mut self, rank: u32, time: u64, address: u64, bytes: &[u8]) -> Result<(), Misuse> {
        let length = bytes.len() as u64;
        let context = self.advance(rank as usize, time);
        check_range(context, address, length)?;
        let written = context.engine.write_bytes(address, bytes);
        written.map_err(|_| Misuse(Mistake::HostIsFull, length, 0))
    }

    fn reply(&mut self, rank: u32, time: u64, operator: u32, word: u64) {
        let Some((phase, node)) = cluster_operator(&self.first.executable, operator) else {
            return;
        };
        self.advance(rank as usize, time);
        let context = self.wake(rank as usize, time);
        // A phase does not drain while a call waits, so only a damaged snapshot fails this test.
        if phase == context.phase() {
            context.engine.answer(node, word, time);
        }
    }

    fn raise(&mut self, rank: u32, time: u64, operator: u32, misuse: Misuse) {
        let Some((phase, node)) = cluster_operator(&self.first.executable, operator) else {
            return;
        };
        self.advance(rank as usize, time);
        let context = self.wake(rank as usize, time);
        let operands = misuse.words().into();
        if phase == context.phase() {
            context.halt(node, misuse.kind(), operands);
        } else if context.phases.late_fault.is_none() {
            let fault = Fault {
                node,
                cycle: context.engine.cycle(),
                kind: misuse.kind(),
                operands,
            };
            context.phases.late_fault = Some(LateFault { phase, fault });
        }
    }
}

/// Returns the rank of the node whose fault came first. The lower rank wins a tie.
pub fn first_faulted_rank<'a>(nodes: impl Iterator<Item = &'a Context>) -> Option<usize> {
    let faults = nodes
        .enumerate()
        .filter_map(|(rank, node)| Some((node.faulted_in()?, rank)));
    faults.min().map(|(_, rank)| rank)
}

/// Returns the cluster operator with this number. It is `None` only if the interconnect was read
/// from a damaged snapshot.
fn cluster_operator(executable: &Executable, number: u32) -> Option<(Phase, Node)> {
    let (phase, node) = executable.node_numbered(number)?;
    let operator = executable.phases[phase].graph.nodes[node].operator;
    matches!(operator, Operator::Cluster(_)).then_some((phase, node))
}

/// Moves a node's clock forward to `cycle`, over cycles in which it could do nothing. A node that
/// has a fault keeps its clock.
fn skip_idle_cycles(context: &mut Context, cycle: u64) {
    if context.faulted_in().is_some() {
        return;
    }
    let turn = context.turn();
    if let Some(observer) = &mut context.observer {
        observer.count_idle_cycles(&mut context.engine, turn, cycle);
    }
    let skipped = context.engine.skip_to(cycle);
    if let Some(beside) = &mut context.beside {
        beside.run_for(skipped);
    }
}

/// Checks that a call names a node that exists, and arrays that it may use.
fn check_call(caller: &Context, call: &Call, node_count: usize) -> Result<(), Misuse> {
    call.request.check_peer(node_count)?;
    let has_remote_array = !call.request.op.exchange.is_collective();
    if has_remote_array {
        check_remote_array(caller, call)
            .map_err(|mistake| Misuse(mistake, call.request.peer(), 0))?;
    }
    check_range(caller, call.local_address(), call.bytes())
}

/// Checks that the remote elements of a `put` or a `get` lie within one array argument. For a
/// `put`, that argument must also be mutable.
///
/// Every node has its arguments at the same addresses, so the caller's layout gives the answer.
fn check_remote_array(caller: &Context, call: &Call) -> Result<(), Mistake> {
    let remote_base = call.request.operands[REMOTE_BASE];
    let only_reads = call.request.op.exchange == Exchange::Get;
    let parameters = &caller.circuit.graph.signature.parameters;
    let mut mistake = Mistake::NotAParameter;
    for (argument, parameter) in caller.layout.arguments.iter().zip(parameters) {
        if let Data::Array(array) = &argument.data
            && let ParameterType::Array { mutable, .. } = parameter.ty
            && argument.address == remote_base
        {
            let offset = call.remote_address().wrapping_sub(remote_base);
            let end = offset.saturating_add(call.bytes());
            let fits = call.bytes() == 0 || end <= array_bytes(array.element, &array.shape);
            if fits && (mutable || only_reads) {
                return Ok(());
            }
            if fits {
                mistake = Mistake::ReadOnlyParameter;
            }
        }
    }
    Err(mistake)
}

fn check_range(context: &Context, address: u64, bytes: u64) -> Result<(), Misuse> {
    if is_inside(context.engine.memory(), address, bytes) {
        Ok(())
    } else {
        Err(Misuse(Mistake::OutsideMemory, address, bytes))
    }
}
