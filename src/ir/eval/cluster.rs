//! Runs the nodes of a cluster in turns. A single node is a cluster of one.
//!
//! In each round, every node runs until it ends or comes to a collective. A `put` or a `get` takes
//! effect at once. That is only one of the timings that the fabric allows, but a program that could
//! tell them apart has a data race, which `node_races` reports.

use super::bytecode::Pc;
use super::heap::Slice;
use super::interpreter::{Interpreter, Pause, PendingCall};
use super::node_races::{NodeAccess, NodeAccessKind};
use super::outcome::{Deadlock, Stop, Watcher};
use super::par_races::ParAccess;
use crate::base::value::{
    Data, Exchange, Extent, Mistake, Misuse, Request, ResultType, describe_absence,
};

/// Runs all the nodes to their ends, and returns the result of each.
pub fn run(
    nodes: &mut [Interpreter],
    result: &ResultType,
    watcher: Watcher,
) -> Result<Vec<Data>, Stop> {
    loop {
        let mut results = Vec::new();
        // For each node, the collective at which it waits, if it has not ended.
        let mut waits = Vec::new();
        for rank in 0..nodes.len() {
            match run_to_collective(nodes, rank, result, watcher) {
                Ok(Pause::Ended(value)) => {
                    results.push(value);
                    waits.push(None);
                }
                Ok(Pause::Cluster(call)) => waits.push(Some(call)),
                Ok(Pause::Poll) => unreachable!("`run_to_collective` handles it"),
                Err(stop) => return Err(with_rank(stop, rank, nodes.len())),
            }
        }
        if results.len() == nodes.len() {
            return Ok(results);
        }
        check_for_deadlock(nodes, &waits)?;
        let calls: Vec<PendingCall> = waits.into_iter().flatten().collect();
        perform_collective(nodes, &calls)?;
    }
}

/// Notes in an exception which node raised it, if there are several.
fn with_rank(mut stop: Stop, rank: usize, node_count: usize) -> Stop {
    if let Stop::Exception(exception) = &mut stop {
        exception.node = (node_count > 1).then_some(rank as u32);
    }
    stop
}

fn run_to_collective(
    nodes: &mut [Interpreter],
    rank: usize,
    result: &ResultType,
    watcher: Watcher,
) -> Result<Pause, Stop> {
    loop {
        let stopped = nodes[rank].run(result);
        let extent = match stopped {
            Ok(Pause::Ended(_)) => Extent::Everything,
            Err(Stop::Exception(_)) => Extent::Characters,
            _ => Extent::Lines,
        };
        let lines = nodes[rank].text.take(extent);
        let is_interrupted = watcher(rank as u32, &lines).is_break();
        let pause = stopped?;
        let call = match pause {
            Pause::Ended(_) => return Ok(pause),
            _ if is_interrupted => return Err(Stop::Interrupted),
            Pause::Poll => continue,
            Pause::Cluster(call) => call,
        };
        if let Err(misuse) = call.request.check_peer(nodes.len()) {
            return Err(raise_misuse(&nodes[rank], misuse, call.pc));
        }
        if call.request.op.exchange.is_collective() {
            return Ok(pause);
        }
        put_or_get(nodes, rank, call)?;
    }
}

/// It is a deadlock unless every node waits at the same kind of collective.
fn check_for_deadlock(nodes: &[Interpreter], waits: &[Option<PendingCall>]) -> Result<(), Stop> {
    let op_of = |wait: &Option<PendingCall>| wait.map(|call| call.request.op);
    let ops: Vec<_> = waits.iter().map(op_of).collect();
    let Some((message, waiting, _)) = describe_absence(&ops) else {
        return Ok(());
    };
    let call = waits[waiting].expect("that node waits");
    let span = nodes[waiting].origin(call.pc).span;
    Err(Stop::Deadlock(Deadlock { message, span }))
}

/// Returns the elements on the calling node that a `put`, a `get` or a broadcast names.
fn local_slice(request: &Request) -> Slice {
    let [base, offset, count, ..] = request.operands;
    Slice {
        base,
        offset,
        count,
    }
}

/// Returns the elements on the other node that a `put` or a `get` names.
fn remote_slice(request: &Request) -> Slice {
    let [.., base, offset] = request.operands;
    Slice {
        base,
        offset,
        count: request.count(),
    }
}

fn put_or_get(nodes: &mut [Interpreter], rank: usize, call: PendingCall) -> Result<(), Stop> {
    let PendingCall { request, pc } = call;
    let peer = request.peer() as usize;
    let local = local_slice(&request);
    let remote = remote_slice(&request);
    // Only the entry function's arguments have the same base on every node.
    if nodes[rank].heap.get(remote.base).parameter.is_none() {
        let misuse = Misuse(Mistake::NotAParameter, request.peer(), 0);
        return Err(raise_misuse(&nodes[rank], misuse, pc));
    }
    // Copying elements onto themselves does nothing, and is no race.
    if peer == rank && local == remote {
        return Ok(());
    }

    let element = request.op.element;
    let remote_access = |kind| NodeAccess {
        kind,
        node: Some(rank as u32),
        pc,
    };
    if request.op.exchange == Exchange::Get {
        let access = remote_access(NodeAccessKind::Get);
        check_local_access(&mut nodes[rank], local, ParAccess::Write, pc)?;
        nodes[peer].check_against_nodes(remote.base, remote.indices(), access)?;
        let bytes = nodes[peer].heap.read_slice(element, remote);
        nodes[rank].heap.write_slice(element, local, &bytes);
    } else {
        let access = remote_access(NodeAccessKind::Put);
        check_local_access(&mut nodes[rank], local, ParAccess::Read, pc)?;
        nodes[peer].check_against_nodes(remote.base, remote.indices(), access)?;
        let bytes = nodes[rank].heap.read_slice(element, local);
        nodes[peer].heap.write_slice(element, remote, &bytes);
    }
    Ok(())
}

/// `calls` has each node's call, and all are of the same operation.
fn perform_collective(nodes: &mut [Interpreter], calls: &[PendingCall]) -> Result<(), Stop> {
    let requests: Vec<Request> = calls.iter().map(|call| call.request).collect();
    let outcome = Request::meet(&requests).expect("the calls are of one operation");
    let result = outcome.map_err(|(rank, misuse)| {
        let stop = raise_misuse(&nodes[rank], misuse, calls[rank].pc);
        with_rank(stop, rank, nodes.len())
    })?;
    for node in nodes.iter_mut() {
        node.finish_collective(result);
    }
    // The copying comes second, so that its accesses are in the phase that the broadcast starts.
    if requests[0].op.exchange == Exchange::Broadcast {
        broadcast(nodes, calls)?;
    }
    Ok(())
}

fn broadcast(nodes: &mut [Interpreter], calls: &[PendingCall]) -> Result<(), Stop> {
    let element = calls[0].request.op.element;
    let root = calls[0].request.peer() as usize;
    let source = local_slice(&calls[root].request);
    let bytes = nodes[root].heap.read_slice(element, source);
    for (rank, call) in calls.iter().enumerate() {
        let slice = local_slice(&call.request);
        let kind = if rank == root {
            ParAccess::Read
        } else {
            ParAccess::Write
        };
        check_local_access(&mut nodes[rank], slice, kind, call.pc)
            .map_err(|stop| with_rank(stop, rank, calls.len()))?;
        nodes[rank].heap.write_slice(element, slice, &bytes);
    }
    Ok(())
}

/// Checks a node's access to its own elements for races, as if it were a loop of loads or stores.
fn check_local_access(
    node: &mut Interpreter,
    slice: Slice,
    kind: ParAccess,
    pc: Pc,
) -> Result<(), Stop> {
    for index in slice.indices() {
        node.check_access(slice.base, index, kind, pc)?;
    }
    Ok(())
}

fn raise_misuse(node: &Interpreter, misuse: Misuse, pc: Pc) -> Stop {
    node.raise(misuse.kind(), misuse.to_string(), pc)
}
