//! Lowers the values that a header prefetches at its cursors.
//!
//! ```text
//!        ┌──────────────────── fetch ───────────────────┐
//!        v                                              │
//!      stride ──> quiet_load ──> buffer ──> cursor ─────┘ ──> the header
//! ```
//!
//! The code of such a value is lowered a second time, as the body of a small loop of its own: the
//! *producer*. That loop has one iteration for each position of the cursor. A `cursor` operator
//! keeps it ahead, and gives the header each of its values until the cursor moves.

use super::loop_state::EnclosingLoop;
use super::lowering::Lowering;
use super::scope::{Scope, ScopeKind, Signal};
use crate::ir::{Inst, Op, PREFETCH_DISTANCE, Region, Slice, State, Value, WhileLoop};
use crate::machine::graph::{Node, Word};
use crate::machine::operator::{Operator, cursor_port};

/// A `cursor` operator that still lacks the condition under which it advances.
pub struct OpenCursor {
    node: Node,
    moves: Value,
}

impl Lowering<'_> {
    /// Must come before the header's state and code are lowered, since it redefines their values.
    pub fn open_cursors(&mut self, while_loop: WhileLoop, scope: Scope) -> Vec<OpenCursor> {
        let header = while_loop.header();
        let mut open_cursors = Vec::new();
        for advance in header.insts.iter().filter(|inst| inst.op == Op::Advance) {
            let [cursor, moves] = [advance.args[0], advance.args[1]];
            // Folding may have found that the cursor never moves, and removed it from the state.
            if let Some(state) = while_loop.states().find(|state| state.param == cursor) {
                let nodes = self.add_cursor_operators(state, header, scope);
                open_cursors.extend(nodes.into_iter().map(|node| OpenCursor { node, moves }));
            }
        }
        open_cursors
    }

    pub fn close_cursors(&mut self, open_cursors: Vec<OpenCursor>, scope: Scope) {
        for OpenCursor { node, moves } in open_cursors {
            let moves = self.signal(moves, scope);
            self.connect(node, cursor_port::ADVANCE, moves);
        }
    }

    /// Adds an operator for each value that is prefetched at one cursor, and their one producer.
    fn add_cursor_operators(&mut self, cursor: State, header: &Region, scope: Scope) -> Vec<Node> {
        let is_at_cursor =
            |inst: &&Inst| matches!(inst.op, Op::Prefetch { .. }) && inst.args[1] == cursor.param;
        let prefetches: Vec<&Inst> = header.insts.iter().filter(is_at_cursor).collect();
        let Some(Op::Prefetch { step }) = prefetches.first().map(|inst| inst.op) else {
            return Vec::new();
        };
        let EnclosingLoop { parent, go } = self.loop_around(scope);
        let mut nodes = Vec::new();
        for prefetch in &prefetches {
            let operator = Operator::Cursor(self.width(prefetch.result()), PREFETCH_DISTANCE as u8);
            let node = self.add_operator(operator, &[Some(go)], scope);
            let signal = Signal::port(node, cursor_port::OUT);
            self.prefetched.insert(prefetch.result(), signal);
            nodes.push(node);
        }

        // All the operators take their values in step, so the first can fetch for them all.
        let fetch = Signal::port(nodes[0], cursor_port::FETCH);
        let kind = ScopeKind::Body {
            parent,
            go: fetch,
            header: None,
        };
        let producer = self.new_scope(kind, self.scopes[scope].inside);
        let ty = self.flat.function.types[cursor.param].representation();
        let first = self.signal(cursor.first, parent);
        let step = Signal::Immediate(Word::Const(ty.wrap(step as u64)));
        let position = self.add_firing(Operator::Stride(ty), &[fetch, first, step], producer);
        self.define(cursor.param, producer, Signal::result_of(position));

        let values: Vec<Value> = prefetches.iter().map(|inst| inst.args[0]).collect();
        let slice = Slice::of(header.insts.iter(), &values);
        self.code(
            header.insts.iter().filter(|it| slice.contains(it)),
            producer,
        );
        for (&node, value) in nodes.iter().zip(values) {
            let width = self.width(value);
            let signal = self.signal(value, producer);
            let signal = self.as_token(signal, width, producer);
            let waiting = self.buffered(signal, width, PREFETCH_DISTANCE, producer);
            self.connect(node, cursor_port::VALUE, waiting);
        }
        self.homes[cursor.param] = None;
        nodes
    }
}
