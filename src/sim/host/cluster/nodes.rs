//! The contexts of a cluster as the interconnect sees them, and their calls on their way to it.

use crate::base::value::{Data, Exchange, Mistake, Misuse, ParameterType};
use crate::machine::graph::Node;
use crate::machine::operator::Operator;
use crate::sim::cluster::{Call, Interconnect, Nodes};
use crate::sim::emulator::Fault;
use crate::sim::host::Context;

pub struct Members<'a> {
    pub first: &'a mut Context,
    pub peers: &'a mut [Context],
    pub is_still: &'a mut [bool],
}

impl Members<'_> {
    pub fn count(&self) -> usize {
        self.is_still.len()
    }

    pub fn get(&mut self, rank: usize) -> &mut Context {
        if rank == 0 {
            self.first
        } else {
            &mut self.peers[rank - 1]
        }
    }

    /// Runs a node through the cycles before `until`, unless it is still.
    pub fn advance(&mut self, rank: usize, until: u64) -> &mut Context {
        if !self.is_still[rank] {
            self.is_still[rank] = self.get(rank).run_engine(until);
        }
        self.get(rank)
    }

    /// A call from before `now` is that of a node that the host has held up.
    pub fn submit_calls(&mut self, rank: usize, now: u64, interconnect: &mut Interconnect) {
        let (nodes, context) = (self.count(), self.get(rank));
        let mut calls = context.engine.take_calls();
        // Engines visit the operators of one cycle in any order.
        calls.sort_by_key(|&(cycle, node, _)| (cycle, node));
        for (cycle, node, request) in calls {
            let call = Call {
                operator: node.as_u32(),
                request,
            };
            let verdict = request
                .check_peer(nodes)
                .and_then(|()| context.check_arrays(&call));
            interconnect.submit(rank as u32, cycle.max(now), call, verdict);
        }
    }

    /// Brings a node to `time` even if it is still, for something that will wake one of its cluster operators.
    fn rouse(&mut self, rank: u32, time: u64, operator: u32) -> Option<(&mut Context, Node)> {
        let (rank, nodes) = (rank as usize, &self.first.circuit.graph.nodes);
        let node = ((operator as usize) < nodes.len()).then(|| Node::from_u32(operator));
        let node = node.filter(|&node| matches!(nodes[node].operator, Operator::Cluster(_)))?;
        self.advance(rank, time);
        self.is_still[rank] = false;
        let context = self.get(rank);
        context.catch_up(time);
        Some((context, node))
    }
}

impl Context {
    /// Passes over the cycles in which it stood still, unless a fault has it stopped.
    pub(super) fn catch_up(&mut self, cycle: u64) {
        if self.engine.faults().is_empty() {
            self.observer.iter_mut().for_each(|observer| {
                observer.stand_still(&mut self.engine, &self.circuit.graph, cycle)
            });
            let skipped = self.engine.skip_to(cycle);
            self.beside
                .iter_mut()
                .for_each(|beside| _ = beside.run_for(skipped));
        }
    }

    fn check_range(&self, address: u64, bytes: u64) -> Result<(), Misuse> {
        let is_inside = bytes == 0 || address.saturating_add(bytes) <= self.engine.memory().bytes;
        if is_inside {
            Ok(())
        } else {
            Err(Misuse(Mistake::Strays, address, bytes))
        }
    }

    /// Every node has its arguments at the same addresses, so this one can tell for the other.
    fn check_arrays(&self, call: &Call) -> Result<(), Misuse> {
        let exchange = call.request.op.exchange;
        let holds = |((argument, start), ty): (&(Data, u64), &ParameterType)| {
            let (Data::Array(array), &ParameterType::Array { mutable, .. }) = (argument, ty) else {
                return false;
            };
            let end = array
                .shape
                .iter()
                .fold(array.element.bytes() as u64, |bytes, &size| {
                    bytes.saturating_mul(size)
                });
            let is_inside = call
                .far_address()
                .wrapping_sub(*start)
                .saturating_add(call.bytes())
                <= end;
            call.request.operands[4] == *start
                && (is_inside || call.bytes() == 0)
                && (mutable || exchange == Exchange::Get)
        };
        let types = self
            .circuit
            .graph
            .signature
            .parameters
            .iter()
            .map(|parameter| &parameter.ty);
        if !exchange.is_collective() && !self.layout.arguments.iter().zip(types).any(holds) {
            return Err(Misuse(Mistake::NotAParameter, call.request.peer(), 0));
        }
        self.check_range(call.near_address(), call.bytes())
    }
}

impl Nodes for Members<'_> {
    fn read(&mut self, node: u32, time: u64, address: u64, bytes: u64) -> Result<Vec<u8>, Misuse> {
        let context = self.advance(node as usize, time);
        context.check_range(address, bytes)?;
        context
            .engine
            .memory()
            .pages
            .read_bytes(address, bytes)
            .map_err(|_| Misuse(Mistake::HostIsFull, bytes, 0))
    }

    fn write(&mut self, node: u32, time: u64, address: u64, bytes: &[u8]) -> Result<(), Misuse> {
        let (context, length) = (self.advance(node as usize, time), bytes.len() as u64);
        context.check_range(address, length)?;
        context
            .engine
            .write_bytes(address, bytes)
            .map_err(|_| Misuse(Mistake::HostIsFull, length, 0))
    }

    fn reply(&mut self, node: u32, time: u64, operator: u32, word: u64) {
        if let Some((context, operator)) = self.rouse(node, time, operator) {
            context.engine.answer(operator, word, time);
        }
    }

    fn raise(&mut self, node: u32, time: u64, operator: u32, misuse: Misuse) {
        let Some((context, node)) = self.rouse(node, time, operator) else {
            return;
        };
        context.engine.amend(&context.circuit, |state| {
            if state.faults.iter().all(|fault| fault.node != node) {
                state.faults.push(Fault {
                    node,
                    cycle: state.cycle,
                    kind: misuse.kind(),
                    operands: misuse.words().into(),
                });
            }
        });
    }
}
