//! Brings values into the regions that use them, with a switch for an arm and a `repeat` or a `hold` for a loop.
//!
//! A value is steered only where it is used, and an immediate not at all.

use cranelift_entity::entity_impl;

use super::Lowering;
use crate::ir::Value;
use crate::machine::graph::{DebugInfo, Input, Loop, Node, NodeData, Output, Word};
use crate::machine::operator::{Operator, Width};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(u32);
entity_impl!(Scope, "scope");

/// A region, as a rate at which tokens flow.
#[derive(Default)]
pub struct ScopeData {
    pub entry: Entry,
    pub inside: Option<Loop>,
    /// Something that has a token each time the region runs.
    pub trigger: Option<Signal>,
    /// In a header, the operators that wait for the loop's go stream to be made.
    pub awaiting_go: Vec<Node>,
    /// In the body of a `For`, the token that the whole loop waits for.
    pub gate: Option<Signal>,
}

#[derive(Clone, Copy, Default)]
pub enum Entry {
    #[default]
    Root,
    Arm {
        parent: Scope,
        condition: Signal,
        taken: bool,
    },
    Header {
        parent: Scope,
    },
    Body {
        parent: Scope,
        go: Signal,
        header: Option<Scope>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Signal {
    Immediate(Word),
    /// One token that is there from the start.
    First(Word),
    Output(Output),
}

impl Signal {
    pub fn of(node: Node, port: u8) -> Signal {
        Signal::Output(Output { node, port })
    }

    pub fn number(word: u64) -> Signal {
        Signal::Immediate(Word::Const(word))
    }

    pub fn is_immediate(self) -> bool {
        matches!(self, Signal::Immediate(_))
    }

    pub fn input(self) -> Input {
        match self {
            Signal::Immediate(word) => Input::Immediate(word),
            Signal::First(word) => Input::Channel {
                from: None,
                first: vec![word],
            },
            Signal::Output(output) => Input::from(output),
        }
    }
}

impl Lowering<'_> {
    /// Inputs past those given are left unconnected.
    pub(super) fn add(
        &mut self,
        operator: Operator,
        inputs: &[Option<Signal>],
        scope: Scope,
    ) -> Node {
        let input = |port: usize| {
            inputs
                .get(port)
                .copied()
                .flatten()
                .map_or(Input::Unused, Signal::input)
        };
        let can_raise = matches!(operator, Operator::Check(..) | Operator::Memory(_));
        let note = self
            .origin
            .note
            .filter(|_| can_raise)
            .map(|note| self.flat.notes[note].clone());
        let debug = DebugInfo {
            span: Some(self.origin.span),
            note,
            inside: self.scopes[scope].inside,
        };
        let inputs = (0..operator.inputs().len()).map(input).collect();
        self.graph.nodes.push(NodeData {
            operator,
            inputs,
            scratchpad: None,
            debug,
        })
    }

    /// Adds an operator that fires once each time `scope` runs, even if all its operands are immediates.
    pub(super) fn fire(&mut self, operator: Operator, inputs: &[Signal], scope: Scope) -> Node {
        let mut connected: Vec<Option<Signal>> = inputs.iter().copied().map(Some).collect();
        if inputs.iter().all(|input| input.is_immediate()) {
            connected[0] = Some(self.as_token(inputs[0], Width::Word, scope));
        }
        self.add(operator, &connected, scope)
    }

    pub(super) fn define(&mut self, value: Value, scope: Scope, signal: Signal) {
        self.homes[value] = Some((scope, signal));
    }

    pub(super) fn home(&self, value: Value) -> (Scope, Signal) {
        self.homes[value].expect("a value is lowered before its uses")
    }

    pub(super) fn get(&mut self, value: Value, scope: Scope) -> Signal {
        match self.home(value) {
            (_, signal @ Signal::Immediate(_)) => signal,
            (home, signal) => self.bring(signal, self.width(value), Some(home), scope),
        }
    }

    pub(super) fn get_all(&mut self, values: &[Value], scope: Scope) -> Vec<Signal> {
        values.iter().map(|&value| self.get(value, scope)).collect()
    }

    /// A real token each time `scope` runs, where `signal` may be an immediate.
    pub(super) fn as_token(&mut self, signal: Signal, width: Width, scope: Scope) -> Signal {
        match signal {
            Signal::Immediate(Word::Const(0 | 1)) => self.bring(signal, Width::Bit, None, scope),
            Signal::Immediate(_) => self.bring(signal, width, None, scope),
            _ => signal,
        }
    }

    pub(super) fn trigger(&mut self, scope: Scope) -> Signal {
        self.scopes[scope]
            .trigger
            .unwrap_or_else(|| self.as_token(Signal::number(0), Width::Bit, scope))
    }

    /// `home` is `None` for an immediate.
    fn bring(&mut self, signal: Signal, width: Width, home: Option<Scope>, scope: Scope) -> Signal {
        if home == Some(scope) {
            return signal;
        }
        if let Some(&known) = self.imports.get(&(signal, scope)) {
            return known;
        }
        let width = if let Signal::Output(output) = signal {
            self.graph.width(output)
        } else {
            width
        };
        let outside = |this: &mut Self, parent: Scope| {
            home.map_or(signal, |_| this.bring(signal, width, home, parent))
        };
        let inside = match self.scopes[scope].entry {
            Entry::Root => match signal {
                Signal::Immediate(word) => Signal::First(word),
                _ => unreachable!("a value is used only inside the region that defines it"),
            },
            Entry::Arm {
                parent,
                condition,
                taken,
            } => {
                let outside = outside(self, parent);
                Signal::of(self.switch(condition, outside, width, scope), taken.into())
            }
            Entry::Body { go, header, .. } if header.is_some() && header == home => {
                Signal::of(self.switch(go, signal, width, scope), 1)
            }
            Entry::Body { parent, go, .. } => {
                let outside = outside(self, parent);
                Signal::of(
                    self.add(Operator::Repeat(width), &[Some(go), Some(outside)], scope),
                    0,
                )
            }
            Entry::Header { parent } => {
                let outside = self.bring(signal, width, home, parent);
                let node = self.add(Operator::Hold(width), &[None, Some(outside)], scope);
                self.scopes[scope].awaiting_go.push(node);
                Signal::of(node, 0)
            }
        };
        self.imports.insert((signal, scope), inside);
        inside
    }

    pub(super) fn switch(
        &mut self,
        control: Signal,
        value: Signal,
        width: Width,
        scope: Scope,
    ) -> Node {
        if let Some(&known) = self.switches.get(&(control, value)) {
            return known;
        }
        let node = self.add(
            Operator::Switch(width),
            &[Some(control), Some(value)],
            scope,
        );
        self.switches.insert((control, value), node);
        node
    }

    /// A token that comes after all of `tokens`, unless there is nothing to wait for.
    pub(super) fn join(&mut self, tokens: &[Signal], scope: Scope) -> Option<Signal> {
        let mut waiting: Vec<Signal> = Vec::new();
        for &token in tokens {
            if !token.is_immediate() && !waiting.contains(&token) {
                waiting.push(token);
            }
        }
        while waiting.len() > 1 {
            let group: Vec<Signal> = waiting.drain(..waiting.len().min(4)).collect();
            waiting.push(Signal::of(
                self.fire(Operator::All(Width::Bit), &group, scope),
                0,
            ));
        }
        waiting.pop()
    }
}
