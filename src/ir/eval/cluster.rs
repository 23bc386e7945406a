//! Evaluates the nodes of a cluster in turns: each runs until it comes to a collective or ends.

use std::ops::Range;

use super::bytecode::Address;
use super::interpreter::{Machine, Pause};
use super::node_races::{Mark, Use};
use super::par_races::Touch;
use super::{Deadlock, Stop};
use crate::base::value::{
    Data, ExceptionKind, Exchange, Mistake, Misuse, Request, ResultType, describe_absence,
};

/// The result of each node.
pub fn run(machines: &mut [Machine], result: &ResultType) -> Result<Vec<Data>, Stop> {
    loop {
        let mut pauses = Vec::new();
        for rank in 0..machines.len() {
            pauses.push(
                run_to_collective(machines, rank, result)
                    .map_err(|stop| on_node(stop, rank, machines))?,
            );
        }
        let call = |pause: &Pause| {
            if let Pause::Calls(request, at) = *pause {
                Some((request, at))
            } else {
                None
            }
        };
        let calls: Vec<Option<(Request, Address)>> = pauses.iter().map(call).collect();
        let waits: Vec<_> = calls
            .iter()
            .map(|call| call.map(|(request, _)| request.op))
            .collect();
        if let Some((message, waiting, _)) = describe_absence(&waits) {
            let at = calls[waiting].expect("it waits").1;
            return Err(Stop::Deadlock(Deadlock {
                message,
                span: machines[waiting].origin(at).span,
            }));
        }
        match calls.into_iter().collect::<Option<Vec<_>>>() {
            Some(calls) => meet(machines, &calls)?,
            None => return Ok(pauses.into_iter().filter_map(Pause::into_result).collect()),
        }
    }
}

fn on_node(mut stop: Stop, rank: usize, machines: &[Machine]) -> Stop {
    if let Stop::Exception(exception) = &mut stop {
        exception.node = (machines.len() > 1).then_some(rank as u32);
    }
    stop
}

fn run_to_collective(
    machines: &mut [Machine],
    rank: usize,
    result: &ResultType,
) -> Result<Pause, Stop> {
    loop {
        let pause = machines[rank].run(result)?;
        let Pause::Calls(request, at) = pause else {
            return Ok(pause);
        };
        request
            .check_peer(machines.len())
            .map_err(|misuse| machines[rank].refuse(misuse, at))?;
        if request.op.exchange.is_collective() {
            return Ok(pause);
        }
        copy(machines, rank, request, at)?;
    }
}

/// A `put` or a `get`.
fn copy(machines: &mut [Machine], rank: usize, request: Request, at: Address) -> Result<(), Stop> {
    let [base, index, count, peer, remote_base, remote_index] = request.operands;
    if machines[rank].heap.get(remote_base).name.is_none() {
        return Err(machines[rank].refuse(Misuse(Mistake::NotAParameter, peer, 0), at));
    }
    let (peer, element) = (peer as usize, request.op.element);
    let (near, far) = (
        (base, index..index + count),
        (remote_base, remote_index..remote_index + count),
    );
    let (is_get, is_onto_itself) = (
        request.op.exchange == Exchange::Get,
        peer == rank && near == far,
    );
    if is_onto_itself {
        return Ok(());
    }
    let mark = Mark {
        kind: if is_get { Use::Got } else { Use::Put },
        node: Some(rank as u32),
        at,
    };
    machines[rank].touch(near, is_get, at)?;
    machines[peer].expose(far, mark)?;
    let [mut from, mut to] = [(rank, base, index), (peer, remote_base, remote_index)];
    if is_get {
        (from, to) = (to, from);
    }
    let bytes = machines[from.0]
        .heap
        .view(element, from.1, from.2, &[count])
        .bytes;
    machines[to.0].heap.write(element, to.1, to.2, &bytes);
    Ok(())
}

/// The calls must be of one operation.
fn meet(machines: &mut [Machine], calls: &[(Request, Address)]) -> Result<(), Stop> {
    let requests: Vec<Request> = calls.iter().map(|&(request, _)| request).collect();
    let outcome = Request::meet(&requests).expect("they are alike");
    let word = outcome.map_err(|(rank, misuse)| {
        on_node(machines[rank].refuse(misuse, calls[rank].1), rank, machines)
    })?;
    let (op, root) = (requests[0].op, requests[0].peer() as usize);
    machines
        .iter_mut()
        .for_each(|machine| machine.pass_collective(op.exchange == Exchange::Barrier, word));
    if op.exchange == Exchange::Broadcast {
        let [base, index, count, ..] = requests[root].operands;
        let bytes = machines[root]
            .heap
            .view(op.element, base, index, &[count])
            .bytes;
        for (
            rank,
            &(
                Request {
                    operands: [base, index, ..],
                    ..
                },
                at,
            ),
        ) in calls.iter().enumerate()
        {
            let touched = machines[rank].touch((base, index..index + count), rank != root, at);
            touched.map_err(|stop| on_node(stop, rank, machines))?;
            machines[rank].heap.write(op.element, base, index, &bytes);
        }
    }
    Ok(())
}

/// A base, and some indices from it.
type Elements = (u64, Range<u64>);

impl Machine<'_> {
    /// Notes this node's own access.
    fn touch(
        &mut self,
        (base, mut indices): Elements,
        writes: bool,
        at: Address,
    ) -> Result<(), Stop> {
        indices
            .try_for_each(|index| self.watch(base, index as usize, Touch::new(writes, false), at))
    }

    /// Notes a use that may race with other nodes, unless the array cannot change.
    #[inline(never)]
    pub(super) fn expose(&mut self, (base, indices): Elements, this: Mark) -> Result<(), Stop> {
        let allocation = self.heap.get(base);
        let (Some(history), Some(name)) = (&mut allocation.exposure, &allocation.name) else {
            return Ok(());
        };
        for index in indices.map(|index| index as usize) {
            if let Some(rival) = self.phases.rival(history, index, this) {
                let element = format!("element {index} of `{name}` on node {}", self.rank);
                let message =
                    format!("{this} of {element} races with {rival}: no `barrier` is between them");
                return Err(self.raise(ExceptionKind::DataRace, message, this.at, Some(rival.at)));
            }
            if self.phases.record(history, index, this).is_none() {
                let message = format!("there is no room to watch `{name}` for data races");
                return Err(self.raise(ExceptionKind::OutOfMemory, message, this.at, None));
            }
        }
        Ok(())
    }

    fn refuse(&self, misuse: Misuse, at: Address) -> Stop {
        self.raise(misuse.kind(), misuse.to_string(), at, None)
    }
}
