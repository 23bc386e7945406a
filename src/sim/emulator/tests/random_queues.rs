//! Adds a loop with a random load-store queue to a graph.
//!
//! Its operators all fire once an iteration, as a queue needs to get anywhere. A few inputs are
//! wrong on purpose, so that some loops raise and some get stuck.

use super::random::{Dice, immediate};
use crate::base::value::{Counting, Operation, ScalarType};
use crate::machine::graph::{Graph, Input, NodeData, Output, Word};
use crate::machine::operator::{Memory, MemoryKind, Operator, QueuePlace};

pub fn add_queue(dice: &mut Dice, graph: &mut Graph, queue: u8) {
    let element = dice.choose(&ScalarType::ALL);
    let base = immediate(8 * dice.below(4));
    let length = dice.choose(&[None, Some(12), Some(100), Some(100)]);
    let length = length.map_or(Input::Unused, immediate);
    let trips = immediate(dice.below(80));
    let inputs = vec![one_token(0), trips, immediate(1), Input::Unused];
    let counter = add(graph, Operator::Seq(Counting::INDICES), inputs);
    // The streams that have one token in each iteration.
    let mut streams = vec![counter];
    for position in 0..1 + dice.below(5) as u8 {
        let place = QueuePlace { queue, position };
        let access = |kind| {
            Operator::Memory(Memory {
                kind,
                element,
                scratchpad: false,
            })
        };
        let index = small_numbers(dice, graph, &streams);
        let guard = match dice.below(40) {
            0 => one_token(1),
            1..20 => small_numbers(dice, graph, &streams),
            _ => immediate(1),
        };
        let mut inputs = vec![base.clone(), length.clone(), Input::Unused, index];
        if dice.one_in(2) {
            inputs.push(guard);
            streams.push(add(graph, access(MemoryKind::QueuedLoad(place)), inputs));
            continue;
        }
        let mut announced = inputs.clone();
        if dice.one_in(5) {
            announced[1] = immediate(2);
        }
        add(graph, access(MemoryKind::Announce(place)), announced);
        inputs.extend([any_of(dice, &streams), guard]);
        add(graph, access(MemoryKind::QueuedStore(place)), inputs);
    }
}

/// Returns a stream of numbers that often repeat, and that come early or late.
fn small_numbers(dice: &mut Dice, graph: &mut Graph, streams: &[Input]) -> Input {
    let operation = dice.choose(&[Operation::And, Operation::And, Operation::Rem]);
    let operand = immediate(dice.choose(&[1, 3, 6, 13]));
    let operator = Operator::Arithmetic(operation.on(ScalarType::U64));
    add(graph, operator, vec![any_of(dice, streams), operand])
}

fn any_of(dice: &mut Dice, streams: &[Input]) -> Input {
    streams[dice.below(streams.len() as u64) as usize].clone()
}

fn one_token(value: u64) -> Input {
    Input::Channel {
        from: None,
        first: vec![Word::Const(value)],
    }
}

/// Adds an operator, and returns a channel from its first output.
fn add(graph: &mut Graph, operator: Operator, inputs: Vec<Input>) -> Input {
    let node = graph.nodes.push(NodeData {
        operator,
        inputs,
        scratchpad: None,
        debug: Default::default(),
    });
    Input::from(Output { node, port: 0 })
}
