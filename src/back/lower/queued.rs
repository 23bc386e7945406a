//! Lowers the members of load-store queues.
//!
//! A queue needs one firing of each member in every iteration, even of a member in an arm that is
//! not taken. So such a member is *lifted* out of its arms. Its guard says whether they are all
//! taken, and where they are not, it gets a 0 for each operand.
//!
//! ```text
//! if c { store v, i, x + 1 }    =>    queued_store v, i, pick(c, 0, add(switch(c, x), 1)), guard:
//! c
//! ```

use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::base::value::{Operation, ScalarType};
use crate::ir::{AccessInst, QueueSlot, Value};
use crate::machine::graph::{Node, Word};
use crate::machine::operator::{
    Memory, MemoryKind, Operator, QueuePlace, Width, memory_port, switch_port,
};

/// A length that every index is below, but for a negative one.
const ANY_LENGTH: Signal = Signal::Immediate(Word::Const(i64::MAX as u64));

/// A scope that runs only if `condition`, a signal of the scope around it, has the value that
/// chooses `switch_output`.
#[derive(Clone, Copy)]
struct Arm {
    around: Scope,
    condition: Signal,
    switch_output: u8,
}

/// The way out from a member's scope.
struct Lift {
    queue: u8,
    /// The scope that the member stands in.
    from: Scope,
    /// From the innermost.
    arms: Vec<Arm>,
    /// The body or the header of its loop.
    to: Scope,
}

impl Lowering<'_> {
    pub fn queued_access(&mut self, access: AccessInst, scope: Scope) {
        let slot = access.queue_slot().expect("the access is queued");
        let lift = self.lift_from(scope, slot);
        let base = self.lifted(access.base(), &lift);
        let index = self.lifted(access.index(), &lift);
        let mut length = access.length().map(|length| self.lifted(length, &lift));
        let waits = access.waits().iter();
        let waits: Vec<Signal> = waits.map(|&token| self.lifted(token, &lift)).collect();
        let guard = self.lift_signal(Signal::TRUE, Width::Bit, &lift.arms);
        let mut guard = self.in_rounds(lift.queue, guard, Width::Bit, lift.to);
        // A queue has no quiet load, but an entry that is given up reads nothing either.
        if let Some(length) = length.take_if(|_| access.is_quiet()) {
            let within = self.compute(Operation::Lt, ScalarType::U64, [index, length], lift.to);
            guard = match guard {
                Signal::TRUE => within,
                _ => self.compute(Operation::And, ScalarType::Bool, [guard, within], lift.to),
            };
        }

        let mut operands = vec![index];
        operands.extend(access.writes().then(|| self.lifted(access.value(), &lift)));
        operands.push(guard);
        let after = self.join(&waits, lift.to);
        let kind = if access.writes() {
            MemoryKind::QueuedStore(place_of(slot))
        } else {
            MemoryKind::QueuedLoad(place_of(slot))
        };
        let member = Member {
            kind,
            element: access.access().element,
            base,
            length,
            after,
        };
        let node = self.add_member(member, &operands, &lift);
        if access.reads() {
            self.define_reply(access.loaded(), node, memory_port::VALUE, &lift);
        }
        if let Some(token) = access.token() {
            self.define_reply(token, node, memory_port::DONE, &lift);
        }
    }

    fn define_reply(&mut self, value: Value, member: Node, output: u8, lift: &Lift) {
        let replies = Signal::port(member, output);
        let signal = self.out_of_rounds(lift.queue, replies, self.width(value), lift.to);
        self.define(value, lift.to, signal);
    }

    pub fn announce(&mut self, element: ScalarType, slot: QueueSlot, args: &[Value], scope: Scope) {
        let lift = self.lift_from(scope, slot);
        let [base, index] = [args[0], args[1]].map(|value| self.lifted(value, &lift));
        let member = Member {
            kind: MemoryKind::Announce(place_of(slot)),
            element,
            base,
            length: Some(ANY_LENGTH),
            after: None,
        };
        self.add_member(member, &[index], &lift);
    }

    fn add_member(&mut self, member: Member, operands: &[Signal], lift: &Lift) -> Node {
        let operator = Operator::Memory(Memory {
            kind: member.kind,
            element: member.element,
            scratchpad: false,
        });
        let others = [&[member.base], operands].concat();
        let mut after = member.after;
        if after.is_none() && others.iter().all(|input| input.is_immediate()) {
            let trigger = self.as_token(Signal::ZERO, Width::Bit, lift.to);
            after = Some(self.in_rounds(lift.queue, trigger, Width::Bit, lift.to));
        }
        let mut inputs = vec![Some(member.base), member.length, after];
        inputs.extend(operands.iter().copied().map(Some));
        let node = self.add_operator(operator, &inputs, lift.to);
        self.note_in_rounds(lift.queue, node);
        self.needed.push(node);
        node
    }

    fn lift_from(&self, from: Scope, slot: QueueSlot) -> Lift {
        let mut arms = Vec::new();
        let mut to = from;
        while let Some(arm) = self.as_arm(to, slot) {
            arms.push(arm);
            to = arm.around;
        }
        Lift {
            queue: slot.queue,
            from,
            arms,
            to,
        }
    }

    /// A `While`'s body counts as an arm if the queue has members in the header too.
    fn as_arm(&self, scope: Scope, slot: QueueSlot) -> Option<Arm> {
        let has_members =
            |header: Scope| self.scopes[header].load_store_queues.contains(&slot.queue);
        match self.scopes[scope].kind {
            ScopeKind::Arm {
                parent,
                condition,
                switch_output,
            } => Some(Arm {
                around: parent,
                condition,
                switch_output,
            }),
            ScopeKind::Body {
                header: Some(gate), ..
            } if has_members(gate.header) => Some(Arm {
                around: gate.header,
                condition: gate.opens,
                switch_output: switch_port::IF_TRUE,
            }),
            _ => None,
        }
    }

    /// Returns a signal that has `value` in each iteration in which the member runs. A value from
    /// outside an arm is taken from there, so that it need not wait for the arm's condition.
    fn lifted(&mut self, value: Value, lift: &Lift) -> Signal {
        let home = self.home(value);
        let mut scopes = [lift.from]
            .into_iter()
            .chain(lift.arms.iter().map(|arm| arm.around));
        let width = self.width(value);
        let signal = match scopes.position(|scope| scope == home.scope) {
            Some(depth) if !home.signal.is_immediate() => {
                self.lift_signal(home.signal, width, &lift.arms[depth..])
            }
            _ => self.signal(value, lift.to),
        };
        if signal.is_immediate() {
            return signal;
        }
        self.in_rounds(lift.queue, signal, width, lift.to)
    }

    /// Takes a signal out through `arms`, with a 0 wherever one of them is not taken.
    fn lift_signal(&mut self, mut signal: Signal, width: Width, arms: &[Arm]) -> Signal {
        for arm in arms {
            let inputs = match (signal, arm.switch_output) {
                (Signal::TRUE, switch_port::IF_TRUE) => {
                    signal = arm.condition;
                    continue;
                }
                (_, switch_port::IF_TRUE) => [arm.condition, Signal::ZERO, signal],
                _ => [arm.condition, signal, Signal::ZERO],
            };
            signal = Signal::result_of(self.add_firing(Operator::Pick(width), &inputs, arm.around));
        }
        signal
    }
}

/// What every operator of a queue has, before its index and its other operands.
struct Member {
    kind: MemoryKind,
    element: ScalarType,
    base: Signal,
    length: Option<Signal>,
    after: Option<Signal>,
}

fn place_of(slot: QueueSlot) -> QueuePlace {
    QueuePlace {
        queue: slot.queue,
        position: slot.position,
    }
}
