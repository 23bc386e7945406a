//! Lowers a `while` loop whose header runs ahead of its test.
//!
//! ```text
//!        ┌───────────────────────── buffer <───────────────────────┐
//!        v                                                         │
//!      ahead ──go──> header ──test──> scan.and ──is_real──> switch ┴──real go──> body
//! ```
//!
//! The header is lowered as the body of a `for` loop is, on the go stream of an `ahead` operator.
//! That stream has more iterations than the loop. An iteration is *real* if all the tests before it
//! have held, which a `scan` works out. The tests of the real iterations are the loop's real go
//! stream. The body follows that, and it also tells `ahead` when to stop.

use super::loops::Ending;
use super::lowering::Lowering;
use super::scope::{Gate, Scope, ScopeKind, Signal};
use crate::base::value::{Operation, ScalarType};
use crate::ir::WhileLoop;
use crate::machine::operator::{Operator, Width, ahead_port, scan_port, switch_port};

impl Lowering<'_> {
    pub fn ahead_loop(&mut self, while_loop: WhileLoop, least: u8, most: u8, parent: Scope) {
        let start = self.trigger(parent);
        let id = self.new_loop(parent, None, Some(1));
        let header = self.new_scope(ScopeKind::default(), Some(id));
        let ahead = self.add_operator(Operator::Ahead { least, most }, &[Some(start)], header);
        self.needed.push(ahead);
        let go = Signal::port(ahead, ahead_port::GO);
        self.scopes[header].kind = ScopeKind::Body {
            parent,
            go,
            header: None,
        };

        let cursors = self.open_cursors(while_loop, header);
        let states = while_loop.tested_states();
        let open_states = self.open_states(&states, &[], while_loop.header(), header);
        self.header_code(while_loop, header);
        for open in open_states {
            self.close_state(open, header);
        }
        self.close_cursors(cursors, header);

        let test = self.signal(while_loop.condition(), header);
        let test = self.as_token(test, Width::Bit, header);
        let all_held = Operator::Scan(Operation::And.on(ScalarType::Bool));
        let scan = self.add_firing(all_held, &[go, Signal::TRUE, test], header);
        let is_real = Signal::port(scan, scan_port::RUNNING);
        let real_tests = self.switch(is_real, test, Width::Bit, header);
        let real_go = Signal::port(real_tests, switch_port::IF_TRUE);
        let waiting_tests = self.buffered(real_go, Width::Bit, most.into(), header);
        self.connect(ahead, ahead_port::TEST, waiting_tests);

        let opens = self.compute(Operation::And, ScalarType::Bool, [is_real, test], header);
        let fails = self.compute(
            Operation::Xor,
            ScalarType::Bool,
            [test, Signal::TRUE],
            header,
        );
        let is_last = self.compute(Operation::And, ScalarType::Bool, [is_real, fails], header);
        let ending = Ending {
            control: is_last,
            output: switch_port::IF_TRUE,
        };
        let gate = Gate { header, opens };
        self.while_body(while_loop, &states, real_go, gate, ending, parent);
    }
}
