//! Decides whether and how one operator fires, without changing the state.
//!
//! Each rule fills in a [`Firing`], and gives up with `?` if a token that it needs is missing.

use super::send::Consumers;
use crate::base::value::{Atomic, Counting, ExceptionKind, Operation, ScalarOp, ScalarType};
use crate::machine::config::Circuit;
use crate::machine::graph::{Node, Sink};
use crate::machine::operator::{
    self, MemoryKind, Operator, Width, all_port, arithmetic_port, carry_port, check_port,
    memory_port, pick_port, reduce_port, repeat_port, result_port, scan_port, select_port,
    seq_port, stride_port, switch_port,
};
use crate::sim::emulator::state::{Access, Activity, InputState, OperatorState, PackedWord, State};

#[derive(Default)]
pub struct Firing {
    pub takes: Vec<usize>,
    /// Each output with its token.
    pub sends: Vec<(u8, u64)>,
    /// The operator's activity afterwards.
    pub activity: Activity,
    pub access: Option<Access>,
    /// Whether a packed store only keeps its element. It still needs a free port.
    pub keeps_element: bool,
    /// The word of a packed store afterwards.
    pub packed: Option<PackedWord>,
    /// An exception with its operands. It takes the place of all the rest.
    pub raises: Option<(ExceptionKind, Vec<u64>)>,
}

pub struct Decision<'a> {
    pub circuit: &'a Circuit,
    pub state: &'a State,
    pub consumers: &'a Consumers,
    pub node: Node,
}

impl Decision<'_> {
    /// Returns `None` if the operator cannot fire. Even one that raises needs its free slots.
    pub fn firing(&self) -> Option<Firing> {
        let mut faults = self.state.faults.iter();
        let is_halted = faults.any(|fault| fault.node == self.node);
        if is_halted || self.state.cycle < self.circuit.elements[self.node].configured_at {
            return None;
        }
        let mut firing = Firing::default();
        self.apply_rule(&mut firing)?;
        let mut outputs: Vec<u8> = firing.sends.iter().map(|&(output, _)| output).collect();
        if let Some(access) = firing.access {
            let in_flight = self.own_state().waiting.len() + self.own_state().replies.len();
            if in_flight >= self.circuit.fabric.memory.in_flight as usize {
                return None;
            }
            outputs.extend(reply_outputs(&access));
        }
        let has_free_slots = outputs.into_iter().all(|output| self.is_free(output));
        has_free_slots.then_some(firing)
    }

    fn operator(&self) -> Operator {
        self.circuit.graph.nodes[self.node].operator
    }

    pub(super) fn own_state(&self) -> &OperatorState {
        &self.state.operators[self.node]
    }

    /// Whether every channel of an output is configured and has a free slot.
    fn is_free(&self, output: u8) -> bool {
        let will_reply = |access: &&Access| reply_outputs(access).contains(&output);
        let reserved = self.own_state().waiting.iter().filter(will_reply).count();
        let has_free_slot = |&sink: &Sink| {
            let tokens = self.state.input(sink).tokens().len();
            self.state.cycle >= self.circuit.link(sink).open_at
                && tokens + reserved < self.circuit.capacity(sink) as usize
        };
        let sinks = &self.consumers[self.node][usize::from(output)];
        sinks.iter().all(has_free_slot)
    }

    /// Returns the token at an input. One that is not connected, or does not exist, reads as 0.
    pub(super) fn look(&self, input: usize) -> Option<u64> {
        match self.own_state().inputs.get(input) {
            None | Some(InputState::Unused) => Some(0),
            Some(InputState::Immediate(value)) => Some(*value),
            Some(InputState::Channel(tokens)) => {
                let token = tokens.first()?;
                (token.arrives <= self.state.cycle).then_some(token.value)
            }
        }
    }

    pub(super) fn take(&self, firing: &mut Firing, input: usize) -> Option<u64> {
        if input < self.own_state().inputs.len() {
            firing.takes.push(input);
        }
        self.look(input)
    }

    /// Takes from the first `N` inputs.
    fn take_first<const N: usize>(&self, firing: &mut Firing) -> Option<[u64; N]> {
        let mut values = [0; N];
        for (input, value) in values.iter_mut().enumerate() {
            *value = self.take(firing, input)?;
        }
        Some(values)
    }

    /// Sends a word that came from an input, cut to the width of the output.
    pub(super) fn forward(&self, firing: &mut Firing, output: u8, word: u64) {
        let word = match self.operator().output_width(0) {
            Width::Bit => word % 2,
            Width::Word => word,
        };
        firing.sends.push((output, word));
    }

    fn apply_rule(&self, firing: &mut Firing) -> Option<()> {
        let is_at_rest = self.own_state().activity == Activity::AtRest;
        match self.operator() {
            Operator::Pick(_) => {
                let chosen = match self.take(firing, pick_port::CONTROL)? {
                    0 => self.take(firing, pick_port::IF_FALSE)?,
                    _ => self.take(firing, pick_port::IF_TRUE)?,
                };
                self.forward(firing, pick_port::VALUE, chosen);
            }
            Operator::Switch(_) => match self.take_first(firing)? {
                [0, value] => self.forward(firing, switch_port::IF_FALSE, value),
                [_, value] => self.forward(firing, switch_port::IF_TRUE, value),
            },
            Operator::Select(_) => {
                let [control, if_false, if_true] = self.take_first(firing)?;
                let chosen = if control == 0 { if_false } else { if_true };
                self.forward(firing, select_port::VALUE, chosen);
            }
            Operator::Carry(_) if is_at_rest => self.carry(firing, carry_port::FIRST)?,
            Operator::Carry(_) => self.carry(firing, carry_port::NEXT)?,
            Operator::Hold(_) if is_at_rest => {
                self.forward(firing, repeat_port::OUT, self.look(repeat_port::VALUE)?);
                firing.activity = Activity::Looping;
            }
            Operator::Repeat(_) | Operator::Hold(_) => self.repeat(firing)?,
            Operator::All(_) | Operator::Fence | Operator::Buffer(..) => {
                let [value, _, _, _] = self.take_first(firing)?;
                self.forward(firing, all_port::OUT, value);
            }
            Operator::Result(_) | Operator::Keep(_) | Operator::Next if is_at_rest => {
                firing.activity = Activity::Given(self.take(firing, result_port::VALUE)?);
            }
            Operator::Result(_) | Operator::Keep(_) | Operator::Next => return None,
            Operator::Seq(counting) => self.seq(firing, counting)?,
            Operator::Stride(ty) => self.stride(firing, ty)?,
            Operator::Reduce(op) => self.reduce(firing, op)?,
            Operator::Scan(op) => self.scan(firing, op)?,
            Operator::Ahead { least, most } => self.ahead(firing, least.into(), most.into())?,
            Operator::Cursor(_, depth) => self.cursor(firing, depth.into())?,
            Operator::Dispatch(threads) => self.dispatch(firing, threads.into())?,
            Operator::Arithmetic(op) => {
                let [a, b, c] = self.take_first(firing)?;
                let result = op.apply(a, b, c);
                firing.sends = vec![(arithmetic_port::VALUE, result.unwrap_or(0))];
                if let Err(kind) = result {
                    firing.raises = Some((kind, [a, b][..op.operation.arity()].to_vec()));
                }
            }
            Operator::Check(check, _) => {
                let [value, limit] = self.take_first(firing)?;
                self.forward(firing, check_port::OUT, value);
                if !check.test.holds(value, limit) {
                    firing.raises = Some((check.raises, vec![value, limit]));
                }
            }
            Operator::Memory(memory) if memory.kind.is_stream() => self.stream(firing, memory)?,
            Operator::Memory(memory) => self.single_access(firing, memory)?,
            Operator::Cluster(_) => unreachable!("a random circuit has no interconnect"),
        }
        Some(())
    }

    fn carry(&self, firing: &mut Firing, value_input: usize) -> Option<()> {
        let go = self.take(firing, carry_port::GO)?;
        let value = self.take(firing, value_input)?;
        if go == 0 {
            self.forward(firing, carry_port::EXIT, value);
        } else {
            self.forward(firing, carry_port::BODY, value);
            firing.activity = Activity::Looping;
        }
        Some(())
    }

    fn repeat(&self, firing: &mut Firing) -> Option<()> {
        if self.take(firing, repeat_port::GO)? == 0 {
            self.take(firing, repeat_port::VALUE)?;
        } else {
            self.forward(firing, repeat_port::OUT, self.look(repeat_port::VALUE)?);
            firing.activity = self.own_state().activity;
        }
        Some(())
    }

    fn seq(&self, firing: &mut Firing, counting: Counting) -> Option<()> {
        let (next, step, left) = match self.own_state().activity {
            Activity::Counting { next, step, left } => (next, step, left),
            _ => {
                let [lo, hi, step, _after] = self.take_first(firing)?;
                if step == 0 {
                    firing.raises = Some((ExceptionKind::InvalidArgument, vec![lo, hi, 0]));
                    return Some(());
                }
                (lo, step, counting.trips(lo, hi, step))
            }
        };
        firing.sends = vec![(seq_port::GO, u64::from(left > 0))];
        if left > 0 {
            firing.sends.push((seq_port::COUNTER, next));
            firing.activity = Activity::Counting {
                next: next.wrapping_add(step),
                step,
                left: left - 1,
            };
        }
        Some(())
    }

    fn stride(&self, firing: &mut Firing, ty: ScalarType) -> Option<()> {
        use stride_port::{FIRST, GO, STEP, VALUE};
        let (next, step) = match self.own_state().activity {
            Activity::Striding { next, step } => (next, step),
            _ => (self.take(firing, FIRST)?, self.take(firing, STEP)?),
        };
        if self.take(firing, GO)? != 0 {
            firing.sends = vec![(VALUE, next)];
            let next = Operation::Add.on(ty).apply(next, step, 0).unwrap();
            firing.activity = Activity::Striding { next, step };
        }
        Some(())
    }

    fn reduce(&self, firing: &mut Firing, op: ScalarOp) -> Option<()> {
        let so_far = match self.own_state().activity {
            Activity::Reducing { accumulator } => accumulator,
            _ => self.take(firing, reduce_port::FIRST)?,
        };
        if self.take(firing, reduce_port::GO)? == 0 {
            firing.sends = vec![(reduce_port::OUT, so_far)];
        } else {
            let value = self.take(firing, reduce_port::VALUE)?;
            let accumulator = op.apply(so_far, value, 0).unwrap();
            firing.activity = Activity::Reducing { accumulator };
        }
        Some(())
    }

    fn scan(&self, firing: &mut Firing, op: ScalarOp) -> Option<()> {
        self.reduce(firing, op)?;
        if self.look(scan_port::GO)? != 0 {
            let before = match self.own_state().activity {
                Activity::Reducing { accumulator } => accumulator,
                _ => self.look(scan_port::FIRST)?,
            };
            firing.sends = vec![(scan_port::RUNNING, before)];
        }
        Some(())
    }

    fn single_access(&self, firing: &mut Firing, memory: operator::Memory) -> Option<()> {
        let inputs = self.take_first(firing)?;
        let [base, length, _after, index, value, expected] = inputs;
        let address = match memory.kind {
            MemoryKind::QueuedLoad(_) if inputs[memory_port::LOAD_GUARD] == 0 => Access::SKIPPED,
            MemoryKind::QueuedStore(_) if inputs[memory_port::STORE_GUARD] == 0 => Access::SKIPPED,
            MemoryKind::Announce(_) => {
                let mut trial = Firing::default();
                let address = self.locate(&mut trial, memory, base, length, index);
                trial.raises.map_or(address, |_| Access::SKIPPED)
            }
            _ => self.locate(firing, memory, base, length, index),
        };
        let is_cas = memory.kind == MemoryKind::Atomic(Atomic::Cas);
        firing.access = Some(Access {
            address: Some(address),
            value: if memory.kind.writes() { value } else { 0 },
            expected: if is_cas { expected } else { 0 },
            sends_done: true,
        });
        Some(())
    }

    fn stream(&self, firing: &mut Firing, memory: operator::Memory) -> Option<()> {
        let [base, length, _after, index, step, left] = match self.own_state().activity {
            Activity::Streaming {
                next,
                step,
                left,
                base,
                length,
            } => [base, length, 0, next, step, left],
            _ => self.take_first(firing)?,
        };
        if left as i64 <= 0 {
            firing.access = Some(Access {
                sends_done: true,
                ..Access::default()
            });
            return Some(());
        }
        let value = if memory.kind.writes() {
            self.take(firing, memory_port::STREAM_STORED)?
        } else {
            0
        };
        firing.access = Some(Access {
            address: Some(self.locate(firing, memory, base, length, index)),
            value,
            expected: 0,
            sends_done: left == 1,
        });
        if memory.kind.is_packed() && firing.raises.is_none() {
            // The address of the element that is `offset` further on, if it can be accessed.
            let address_at = |offset: i64| {
                let mut trial = Firing::default();
                let index = index.wrapping_add_signed(offset);
                let address = self.locate(&mut trial, memory, base, length, index);
                (trial.raises.is_none() && address != Access::SKIPPED).then_some(address)
            };
            if let Some(address) = address_at(0) {
                let is_in_group = |offset: i64| {
                    step == 1 && address_at(offset).is_some_and(|other| other / 8 == address / 8)
                };
                let later = (1..left as i64).take_while(|&offset| is_in_group(offset));
                let has_earlier = self.own_state().activity != Activity::AtRest && is_in_group(-1);
                self.pack(firing, memory, has_earlier, later.count() as u64);
            }
        }
        if left > 1 {
            firing.activity = Activity::Streaming {
                next: index.wrapping_add(step),
                step,
                left: left - 1,
                base,
                length,
            };
        }
        Some(())
    }

    /// Changes the access for one element of a packed stream. `later` elements of its group come
    /// after it.
    fn pack(&self, firing: &mut Firing, memory: operator::Memory, has_earlier: bool, later: u64) {
        let access = firing.access.as_mut().unwrap();
        if memory.kind.reads() {
            if has_earlier {
                access.address = Some(Access::READ_AHEAD);
            } else {
                access.expected = 1 + later;
            }
            return;
        }
        let before = self.own_state().packed;
        let offset = before.gathered as usize * memory.element.bytes();
        let mut bytes = before.bits.to_le_bytes();
        memory.element.write(&mut bytes[offset..], access.value);
        let word = PackedWord {
            bits: u64::from_le_bytes(bytes),
            gathered: before.gathered + 1,
        };
        if later > 0 {
            firing.keeps_element = true;
            firing.packed = Some(word);
        } else {
            access.address = access.address.map(|address| address - offset as u64);
            access.value = word.bits;
            access.expected = word.gathered;
            firing.packed = Some(PackedWord::default());
        }
    }

    /// Returns an element's address in the pages, and makes the firing raise if it has none.
    fn locate(
        &self,
        firing: &mut Firing,
        memory: operator::Memory,
        base: u64,
        length: u64,
        index: u64,
    ) -> u64 {
        let space = match self.circuit.graph.nodes[self.node].scratchpad {
            Some(storage) => self.state.memory.storages[storage].clone(),
            None => 0..self.state.memory.bytes,
        };
        let size = memory.element.bytes() as u64;
        let address = base.wrapping_add(index.wrapping_mul(size));
        let has_length = self.own_state().inputs[memory_port::LENGTH] != InputState::Unused;
        let is_inside = address.saturating_add(size) <= space.end - space.start;
        if has_length && index >= length {
            if memory.kind.is_quiet() {
                return Access::SKIPPED;
            }
            firing.raises = Some((ExceptionKind::OutOfBounds, vec![index, length]));
        } else if !address.is_multiple_of(size) || !is_inside {
            firing.raises = Some((ExceptionKind::MemoryFault, vec![address]));
        }
        address.wrapping_add(space.start)
    }
}

/// Returns the outputs on which an access will be answered.
fn reply_outputs(access: &Access) -> Vec<u8> {
    let mut outputs = Vec::new();
    if access.address.is_some() {
        outputs.push(memory_port::VALUE);
    }
    if access.sends_done {
        outputs.push(memory_port::DONE);
    }
    outputs
}
