//! Words the limits that only a loop with an `ahead`, a `cursor` or a `dispatch` can have.
//!
//! Each of those closes a ring that holds a fixed number of tokens. The loop slows down if a token
//! takes more cycles than that to go round.

use super::measured::MeasuredLoop;
use super::waits::Step;
use crate::machine::operator::{Operator, ahead_port, cursor_port};
use crate::sim::emulator::Wait;

/// Returns the limit, if `ring` is one of those. `passes_a_queue` says whether it waits for the
/// tokens of a buffer that closes a cycle.
pub fn ring_limit(measured: MeasuredLoop, ring: &[Step], passes_a_queue: bool) -> Option<String> {
    for step in ring {
        let Some(Wait::Token(sink)) = step.wait else {
            continue;
        };
        match (measured.operator(step.node), usize::from(sink.port)) {
            (Operator::Ahead { least, most }, ahead_port::TEST) => {
                return Some(format!(
                    "its exit test: it runs {least} iteration(s) ahead of the test at first, and \
                     {most} at most"
                ));
            }
            (Operator::Cursor(_, depth), cursor_port::VALUE) => {
                return Some(format!(
                    "fetching: a cursor waits for values that it asks for {depth} ahead"
                ));
            }
            _ => {}
        }
    }
    let threads = measured
        .members
        .iter()
        .find_map(|&node| match measured.operator(node) {
            Operator::Dispatch(threads) => Some(threads),
            _ => None,
        })?;
    let is_inside = ring.iter().all(|step| measured.holds(step.node));
    (passes_a_queue && is_inside).then(|| {
        format!(
            "too few threads: at most {threads} iterations of the loop around it take turns in it, \
             and fewer at that loop's end"
        )
    })
}
