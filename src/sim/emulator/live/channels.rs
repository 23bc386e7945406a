//! Lists the channels of a live circuit, for an engine that keeps their tokens elsewhere.

use rustc_hash::FxHashMap;

use super::circuit::LiveCircuit;
use super::ring::End;
use super::unit::Unit;
use crate::machine::graph::{Output, Sink};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::emulator::token::Token;

#[derive(Clone, Copy, PartialEq)]
pub enum Producer {
    Operator(Output),
    /// The receiving interface of the crossing with this number.
    Crossing(usize),
    /// The channel has only its first tokens.
    None,
}

#[derive(Clone, Copy)]
pub enum Consumer {
    Operator(Sink),
    /// The sending interface of the crossing with this number.
    Crossing(usize),
}

/// One ring, with its ends.
pub struct LiveChannel<'a> {
    pub producer: Producer,
    pub consumer: Consumer,
    pub taking_end: &'a End<Unit>,
    pub sending_end: Option<&'a End<Unit>>,
    /// The end by which the producer's port fills the reserved slots.
    pub reply_end: Option<&'a End<Unit>>,
}

impl LiveChannel<'_> {
    /// Makes the channel hold `tokens`, then `reserved` slots, and then slots that are free from
    /// the cycle `opens`. No unit is scheduled afterwards.
    pub fn refill(&self, tokens: &[Token], reserved: usize, opens: u64) {
        let mut slots = self.taking_end.slots().peekable();
        for (token, slot) in tokens.iter().zip(&mut slots) {
            slot.replace_token(token.value, token.arrives);
        }
        let first_slot = self.taking_end.slot();
        if let Some(end) = self.reply_end {
            end.move_to(slots.peek().unwrap_or(&first_slot));
        }
        for slot in slots.by_ref().take(reserved) {
            slot.hold_for_reply();
        }
        if let Some(end) = self.sending_end {
            end.move_to(slots.peek().unwrap_or(&first_slot));
        }
        for slot in slots {
            let was_free = !slot.stamp().is_occupied();
            slot.free_from(opens);
            // The later slots are free too, and a deep channel has many of them.
            if was_free && opens == 0 {
                break;
            }
        }
    }
}

impl LiveCircuit {
    /// Returns all the channels, always in the same order. Those of one output are consecutive, and
    /// in the order of its ends.
    pub fn channels(&self) -> Vec<LiveChannel<'_>> {
        let mut channels = Vec::with_capacity(2 * self.units.len());
        let mut outboxes = FxHashMap::default();
        let crossings = self.interfaces.iter().flat_map(|it| it.rings());
        for (crossing, rings) in crossings.enumerate() {
            outboxes.insert(rings.receivers[0].sink, (crossing, &rings.outbox));
            for receiver in &rings.receivers {
                channels.push(LiveChannel {
                    producer: Producer::Crossing(crossing),
                    consumer: Consumer::Operator(receiver.sink),
                    taking_end: other_end(&receiver.fill),
                    sending_end: Some(&receiver.fill),
                    reply_end: None,
                });
            }
        }
        for unit in self.units.iter() {
            self.add_outgoing(unit, &outboxes, &mut channels);
            for (end, port) in unit.inputs.iter().zip(0..) {
                if unit.is_unfed[usize::from(port)] {
                    channels.push(LiveChannel {
                        producer: Producer::None,
                        consumer: Consumer::Operator(Sink {
                            node: unit.node,
                            port,
                        }),
                        taking_end: end,
                        sending_end: None,
                        reply_end: None,
                    });
                }
            }
        }
        channels
    }

    /// `outboxes` has the number and the outbox of each crossing, by its first sink.
    fn add_outgoing<'a>(
        &'a self,
        unit: &'a Unit,
        outboxes: &FxHashMap<Sink, (usize, &'a End<Unit>)>,
        channels: &mut Vec<LiveChannel<'a>>,
    ) {
        let port_ends = unit.has_port().then(|| &self.shared.reply_ends[unit.port]);
        for output in 0..MAX_OUTPUTS {
            let fanout = port_ends.and_then(|ends| ends[output].as_ref());
            let mut reply_ends = fanout.into_iter().flat_map(|fanout| fanout.ends());
            for end in unit.connected_ends(output) {
                let sink = Sink {
                    node: end.peer.node,
                    port: end.input,
                };
                let (consumer, taking_end) = match outboxes.get(&sink) {
                    Some(&(crossing, outbox)) => (Consumer::Crossing(crossing), outbox),
                    None => (Consumer::Operator(sink), other_end(end)),
                };
                channels.push(LiveChannel {
                    producer: Producer::Operator(Output {
                        node: unit.node,
                        port: output as u8,
                    }),
                    consumer,
                    taking_end,
                    sending_end: Some(end),
                    reply_end: reply_ends.next(),
                });
            }
        }
    }
}

/// Returns the consumer's end of the ring into which `end` sends.
fn other_end(end: &End<Unit>) -> &End<Unit> {
    &end.peer.inputs[usize::from(end.input)]
}
