//! `docs/fabric.md` as plainly as it can be written: each cycle, every operator decides on the old state, and then
//! all the decisions are carried out.

use crate::base::value::{Atomic, ExceptionKind, Operation};
use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{Memory, MemoryKind, Operator, Width};
use crate::sim::emulator::state::Access;
use crate::sim::emulator::{Activity, Fault, InputState, State, Token};

type Consumers = cranelift_entity::SecondaryMap<Node, [Vec<Sink>; 2]>;

#[derive(Default)]
struct Firing {
    takes: Vec<usize>,
    sends: Vec<(usize, u64)>,
    activity: Activity,
    access: Option<Access>,
    raises: Option<(ExceptionKind, Vec<u64>)>,
}

/// Runs the cycles before `until`, and gives whether the run is over.
pub fn run(circuit: &Circuit, state: &mut State, until: u64) -> bool {
    let consumers = circuit.graph.consumers();
    loop {
        let now = state.cycle;
        let drain = u64::from(circuit.fabric.exception.drain_cycles);
        if state
            .faults
            .first()
            .is_some_and(|fault| now > fault.cycle + drain)
        {
            return true;
        }
        let decide = |node| {
            Some((
                node,
                Decision {
                    circuit,
                    state,
                    consumers: &consumers,
                    node,
                }
                .firing()?,
            ))
        };
        let firings: Vec<(Node, Firing)> = circuit.graph.nodes.keys().filter_map(decide).collect();
        let is_stalled = |node| {
            state
                .jitter
                .is_some_and(|jitter| jitter.stalls_firing(node, now))
        };
        let is_busy = |node: Node| state.operators[node].busy_for > 0;
        if firings.is_empty() && !is_anything_in_flight(state) && now >= circuit.configured_at {
            return true;
        }
        if now >= until {
            return false;
        }
        let firings: Vec<_> = firings
            .into_iter()
            .filter(|&(node, _)| !is_stalled(node) && !is_busy(node))
            .collect();
        for (node, firing) in firings {
            carry_out(circuit, state, &consumers, node, firing);
        }
        grant(circuit, state, &consumers);
        tick(state);
    }
}

fn is_anything_in_flight(state: &State) -> bool {
    let travels = |input: &InputState| match input {
        InputState::Channel(tokens) => tokens.iter().any(|token| token.arrives > state.cycle),
        _ => false,
    };
    state.operators.values().any(|own| {
        !own.waiting.is_empty() || !own.replies.is_empty() || own.inputs.iter().any(travels)
    })
}

fn tick(state: &mut State) {
    state.cycle += 1;
    for own in state.operators.values_mut() {
        own.busy_for = own.busy_for.saturating_sub(1);
        own.replies.retain(|&reply| reply > state.cycle);
        for input in &mut own.inputs {
            if let InputState::Channel(tokens) = input {
                tokens
                    .iter_mut()
                    .for_each(|token| token.arrives = token.arrives.max(state.cycle));
            }
        }
    }
}

fn carry_out(
    circuit: &Circuit,
    state: &mut State,
    consumers: &Consumers,
    node: Node,
    firing: Firing,
) {
    if let Some((kind, operands)) = firing.raises {
        return state.faults.push(Fault {
            node,
            cycle: state.cycle,
            kind,
            operands,
        });
    }
    let (operator, own) = (
        circuit.graph.nodes[node].operator,
        &mut state.operators[node],
    );
    let latency = u64::from(circuit.fabric.latency(operator));
    for input in firing.takes {
        if let InputState::Channel(tokens) = &mut own.inputs[input] {
            tokens.remove(0);
        }
    }
    own.activity = firing.activity;
    own.waiting.extend(firing.access);
    own.busy_for = if let Operator::Reduce(_) = operator {
        latency
    } else {
        0
    };
    state.firings += 1;
    for (output, value) in firing.sends {
        deliver(
            circuit,
            state,
            &consumers[node][output],
            value,
            state.cycle + latency,
        );
    }
}

fn deliver(circuit: &Circuit, state: &mut State, sinks: &[Sink], value: u64, cycle: u64) {
    for &sink in sinks {
        if let InputState::Channel(tokens) =
            &mut state.operators[sink.node].inputs[usize::from(sink.port)]
        {
            tokens.push(Token {
                value,
                arrives: cycle + u64::from(circuit.link(sink).stages),
            });
        }
    }
}

fn grant(circuit: &Circuit, state: &mut State, consumers: &Consumers) {
    let (now, settings) = (state.cycle, circuit.fabric.memory);
    let ports = circuit
        .graph
        .nodes
        .iter()
        .filter_map(|(node, data)| match data.operator {
            Operator::Memory(memory) => Some((node, memory, data.scratchpad)),
            _ => None,
        });
    let mut requests = Vec::new();
    for (port, (node, memory, scratchpad)) in (0u32..).zip(ports) {
        let Some(access) = state.operators[node].waiting.first() else {
            continue;
        };
        let bank = access.address.and_then(|address| match scratchpad {
            Some(storage) => Some(settings.banks + storage.as_u32()),
            None => state
                .memory
                .cache
                .as_ref()
                .map(|_| (address / u64::from(settings.bank_bytes)) as u32 % settings.banks),
        });
        if !state
            .jitter
            .is_some_and(|jitter| jitter.stalls_access(node, now))
        {
            requests.push((port, node, memory, bank));
        }
    }
    let turns = state.memory.turns.clone();
    for &(port, node, memory, bank) in &requests {
        if let Some(bank) = bank {
            let rivals = requests
                .iter()
                .filter(|rival| rival.3 == Some(bank))
                .map(|rival| rival.0);
            if rivals.min_by_key(|rival| rival.wrapping_sub(turns[bank as usize])) != Some(port) {
                state.memory.conflicts += 1;
                continue;
            }
            state.memory.turns[bank as usize] = port + 1;
        }
        serve(circuit, state, consumers, node, memory);
    }
}

fn serve(circuit: &Circuit, state: &mut State, consumers: &Consumers, node: Node, memory: Memory) {
    let (access, mut start, mut old) = (state.operators[node].waiting.remove(0), state.cycle, None);
    if let Some(address) = access.address {
        let found = *old.insert(state.memory.pages.read(memory.element, address));
        let new = match memory.kind {
            MemoryKind::Atomic(atomic) => {
                atomic.apply(memory.element, found, access.value, access.expected)
            }
            _ => access.value,
        };
        if memory.kind.writes() {
            state
                .memory
                .pages
                .write(memory.element, address, new)
                .unwrap();
        }
        if let Some(cache) = state.memory.cache.as_mut().filter(|_| !memory.scratchpad) {
            start = cache.access(address, memory.kind.writes(), start);
        }
        state.memory.accesses += 1;
    }
    let replies = &mut state.operators[node].replies;
    let earliest = start + u64::from(circuit.fabric.latency(Operator::Memory(memory)));
    let reply = replies
        .last()
        .map_or(earliest, |last| earliest.max(last + 1));
    replies.push(reply);
    if let Some(value) = old {
        deliver(circuit, state, &consumers[node][0], value, reply);
    }
    if access.sends_done {
        deliver(circuit, state, &consumers[node][1], 0, reply);
    }
}

struct Decision<'a> {
    circuit: &'a Circuit,
    state: &'a State,
    consumers: &'a Consumers,
    node: Node,
}

impl Decision<'_> {
    fn firing(&self) -> Option<Firing> {
        let is_halted = self
            .state
            .faults
            .iter()
            .any(|fault| fault.node == self.node);
        if is_halted || self.state.cycle < self.circuit.elements[self.node].configured_at {
            return None;
        }
        let firing = self.by_rule()?;
        let mut outputs: Vec<usize> = firing.sends.iter().map(|&(output, _)| output).collect();
        if let Some(access) = firing.access {
            let own = &self.state.operators[self.node];
            if own.waiting.len() + own.replies.len()
                >= self.circuit.fabric.memory.in_flight as usize
            {
                return None;
            }
            outputs.extend(
                access
                    .address
                    .map(|_| 0)
                    .into_iter()
                    .chain(access.sends_done.then_some(1)),
            );
        }
        outputs
            .into_iter()
            .all(|output| self.has_room(output))
            .then_some(firing)
    }

    fn has_room(&self, output: usize) -> bool {
        let waiting = self.state.operators[self.node].waiting.iter();
        let promised = waiting
            .filter(|access| [access.address.is_some(), access.sends_done][output])
            .count();
        self.consumers[self.node][output].iter().all(|&sink| {
            let InputState::Channel(tokens) =
                &self.state.operators[sink.node].inputs[usize::from(sink.port)]
            else {
                unreachable!("a sink is a channel")
            };
            self.state.cycle >= self.circuit.link(sink).open_at
                && tokens.len() + promised < self.circuit.capacity(sink) as usize
        })
    }

    fn look(&self, input: usize) -> Option<u64> {
        match self.state.operators[self.node].inputs.get(input) {
            None | Some(InputState::Unused) => Some(0),
            Some(InputState::Immediate(value)) => Some(*value),
            Some(InputState::Channel(tokens)) => tokens
                .first()
                .filter(|token| token.arrives <= self.state.cycle)
                .map(|token| token.value),
        }
    }

    fn take(&self, firing: &mut Firing, input: usize) -> Option<u64> {
        if input < self.state.operators[self.node].inputs.len() {
            firing.takes.push(input);
        }
        self.look(input)
    }

    fn take_first<const N: usize>(&self, firing: &mut Firing) -> Option<[u64; N]> {
        (0..N)
            .map(|input| self.take(firing, input))
            .collect::<Option<Vec<_>>>()?
            .try_into()
            .ok()
    }

    fn by_rule(&self) -> Option<Firing> {
        let (operator, activity) = (
            self.circuit.graph.nodes[self.node].operator,
            self.state.operators[self.node].activity,
        );
        let carried = |word: u64| {
            if operator.output_width(0) == Width::Bit {
                word % 2
            } else {
                word
            }
        };
        let mut firing = Firing::default();
        let f = &mut firing;
        match operator {
            Operator::Pick(_) => {
                let chosen = if self.take(f, 0)? == 0 { 1 } else { 2 };
                f.sends = vec![(0, carried(self.take(f, chosen)?))];
            }
            Operator::Switch(_) => {
                let [control, value] = self.take_first(f)?;
                f.sends = vec![(usize::from(control != 0), carried(value))];
            }
            Operator::Select(_) => {
                let [control, if_false, if_true] = self.take_first(f)?;
                f.sends = vec![(0, carried(if control == 0 { if_false } else { if_true }))];
            }
            Operator::Carry(_) => {
                let (go, value) = (
                    self.take(f, 0)?,
                    self.take(f, if activity == Activity::AtRest { 1 } else { 2 })?,
                );
                f.sends = vec![(usize::from(go != 0), carried(value))];
                f.activity = if go == 0 {
                    Activity::AtRest
                } else {
                    Activity::Looping
                };
            }
            Operator::Hold(_) if activity == Activity::AtRest => {
                (f.sends, f.activity) = (vec![(0, carried(self.look(1)?))], Activity::Looping);
            }
            Operator::Repeat(_) | Operator::Hold(_) => match self.take(f, 0)? {
                0 => _ = self.take(f, 1)?,
                _ => (f.sends, f.activity) = (vec![(0, carried(self.look(1)?))], activity),
            },
            Operator::All(_) | Operator::Fence | Operator::Buffer(..) => {
                f.sends = vec![(0, carried(self.take_first::<4>(f)?[0]))];
            }
            Operator::Result(_) if activity == Activity::AtRest => {
                f.activity = Activity::Given(self.take(f, 0)?)
            }
            Operator::Result(_) => return None,
            Operator::Seq(counting) => {
                let (next, step, left) = match activity {
                    Activity::Counting { next, step, left } => (next, step, left),
                    _ => match self.take_first(f)? {
                        [lo, hi, 0, _] => {
                            f.raises = Some((ExceptionKind::InvalidArgument, vec![lo, hi, 0]));
                            return Some(firing);
                        }
                        [lo, hi, step, _] => (lo, step, counting.trips(lo, hi, step)),
                    },
                };
                f.sends = vec![(1, u64::from(left > 0))];
                if left > 0 {
                    f.sends.push((0, next));
                    f.activity = Activity::Counting {
                        next: next.wrapping_add(step),
                        step,
                        left: left - 1,
                    };
                }
            }
            Operator::Stride(ty) => {
                let (next, step) = match activity {
                    Activity::Striding { next, step } => (next, step),
                    _ => (self.take(f, 1)?, self.take(f, 2)?),
                };
                if self.take(f, 0)? != 0 {
                    f.sends = vec![(0, next)];
                    f.activity = Activity::Striding {
                        next: Operation::Add.on(ty).apply(next, step, 0).unwrap(),
                        step,
                    };
                }
            }
            Operator::Reduce(op) => {
                let sum = if let Activity::Reducing { accumulator } = activity {
                    accumulator
                } else {
                    self.take(f, 1)?
                };
                match self.take(f, 0)? {
                    0 => f.sends = vec![(0, sum)],
                    _ => {
                        f.activity = Activity::Reducing {
                            accumulator: op.apply(sum, self.take(f, 2)?, 0).unwrap(),
                        }
                    }
                }
            }
            Operator::Arithmetic(op) => {
                let [a, b, c] = self.take_first(f)?;
                f.sends = vec![(0, op.apply(a, b, c).unwrap_or(0))];
                f.raises = op
                    .apply(a, b, c)
                    .err()
                    .map(|kind| (kind, [a, b][..op.operation.arity()].to_vec()));
            }
            Operator::Check(check, _) => {
                let [value, limit] = self.take_first(f)?;
                f.sends = vec![(0, carried(value))];
                f.raises =
                    (!check.test.holds(value, limit)).then(|| (check.raises, vec![value, limit]));
            }
            Operator::Memory(memory) => self.memory(memory, activity, f)?,
            Operator::Cluster(_) => unreachable!("a random circuit has no interconnect"),
        }
        Some(firing)
    }

    fn memory(&self, memory: Memory, activity: Activity, f: &mut Firing) -> Option<()> {
        let (mut value, mut expected) = (0, 0);
        let [base, length, _, index, step, left] = match activity {
            Activity::Streaming {
                next,
                step,
                left,
                base,
                length,
            } => [base, length, 0, next, step, left],
            _ if memory.kind.is_stream() => self.take_first(f)?,
            _ => {
                let [base, length, after, index, written, old] = self.take_first(f)?;
                (value, expected) = (
                    written,
                    if memory.kind == MemoryKind::Atomic(Atomic::Cas) {
                        old
                    } else {
                        0
                    },
                );
                [base, length, after, index, 0, 1]
            }
        };
        if left as i64 <= 0 {
            f.access = Some(Access {
                address: None,
                value,
                expected,
                sends_done: true,
            });
            return Some(());
        }
        if memory.kind == MemoryKind::StoreStream {
            value = self.take(f, 6)?;
        }
        let space = match self.circuit.graph.nodes[self.node].scratchpad {
            Some(storage) => self.state.memory.storages[storage].clone(),
            None => 0..self.state.memory.bytes,
        };
        let size = memory.element.bytes() as u64;
        let address = base.wrapping_add(index.wrapping_mul(size));
        if self.state.operators[self.node].inputs[1] != InputState::Unused && index >= length {
            f.raises = Some((ExceptionKind::OutOfBounds, vec![index, length]));
        } else if !address.is_multiple_of(size)
            || address.saturating_add(size) > space.end - space.start
        {
            f.raises = Some((ExceptionKind::MemoryFault, vec![address]));
        }
        f.access = Some(Access {
            address: Some(address.wrapping_add(space.start)),
            value,
            expected,
            sends_done: left == 1,
        });
        if left > 1 {
            f.activity = Activity::Streaming {
                next: index.wrapping_add(step),
                step,
                left: left - 1,
                base,
                length,
            };
        }
        Some(())
    }
}
