//! Lowers an `assert` whose message shows scalars. `machine::graph::assertions` has the scheme.

use super::lowering::Lowering;
use super::scope::{Scope, Signal};
use crate::base::value::Check;
use crate::ir::Inst;
use crate::machine::graph::{AssertionNote, Node, ShownValue, Word};
use crate::machine::operator::{Operator, Width, switch_port};

impl Lowering<'_> {
    pub fn showing_assertion(&mut self, inst: &Inst, scope: Scope) {
        let flat = self.flat;
        let values = inst.shown_values();
        let mut note = AssertionNote {
            copy: self.graph.nodes.len() as u32,
            value: None,
            format: &flat.notes[inst.origin.note.expect("it has a message")],
        };

        // The condition waits for the values, so that all the checks halt at about the same time.
        let condition = self.signal(inst.args[0], scope);
        let signals = self.signals(values, scope);
        let mut inputs = vec![condition];
        inputs.extend(self.join(&signals, scope));
        let joined = self.add_firing(Operator::All(Width::Bit), &inputs, scope);
        let condition = Signal::result_of(joined);

        let operator = Operator::Check(Check::SHOWING_ASSERT, Width::Bit);
        let inputs = [condition, Signal::Immediate(Word::Const(1))];
        let check = self.add_noted_check(operator, inputs, &note, scope);
        self.define(inst.result(), scope, Signal::result_of(check));

        for (position, (&value, signal)) in values.iter().zip(signals).enumerate() {
            let ty = flat.function.types[value].representation();
            let width = Width::of(ty);
            let switch = self.add_firing(Operator::Switch(width), &[condition, signal], scope);
            let inputs = [Signal::port(switch, switch_port::IF_FALSE), Signal::ZERO];
            note.value = Some(ShownValue { position, ty });
            self.add_noted_check(
                Operator::Check(Check::SHOWN_VALUE, width),
                inputs,
                &note,
                scope,
            );
        }
    }

    fn add_noted_check(
        &mut self,
        operator: Operator,
        inputs: [Signal; 2],
        note: &AssertionNote,
        scope: Scope,
    ) -> Node {
        let node = self.add_firing(operator, &inputs, scope);
        self.graph.nodes[node].debug.note = Some(note.to_string());
        self.needed.push(node);
        node
    }
}
