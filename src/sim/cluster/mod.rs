//! All that lies between the accelerators of a cluster: DMA engines, host buffers, network interfaces and the packet
//! network. It knows nothing of dataflow. `docs/cluster.md` gives its timing.
//!
//! Invariant: nothing happens to a node sooner than [`Interconnect::lookahead`] after its cause. So a run goes in
//! windows of that length: first the effects on the nodes, then the nodes, each by itself, and then the interfaces.
//! How it is cut into windows changes nothing.
//!
//! A state from a file may be inconsistent. What then makes no sense is dropped, and the run ends as a deadlock.

mod event_queue;
mod messages;
mod model;
mod protocol;
mod stopwatch;
mod transport;

use serde::{Deserialize, Serialize};

use event_queue::{Agenda, Planner};
pub use messages::Call;
use messages::{Control, Effect, Event, Message, Packet, Part};
use model::Model;
pub use model::{DEFAULT_LINK, END_OF_TIME, MOST_NODES, Shape, Transfer};
use protocol::Interface;
pub use stopwatch::time_puts;
use transport::{Queues, Wire};

use crate::base::value::{Exchange, Mistake, Misuse};
use crate::machine::fabric::Fabric;
use crate::machine::network::{Saved, Usage};

/// The accelerators, as the interconnect sees them. Each call brings that node up to `time` first.
pub trait Nodes {
    fn read(&mut self, node: u32, time: u64, address: u64, bytes: u64) -> Result<Vec<u8>, Misuse>;
    fn write(&mut self, node: u32, time: u64, address: u64, bytes: &[u8]) -> Result<(), Misuse>;
    /// Answers the operator's oldest call.
    fn reply(&mut self, node: u32, time: u64, operator: u32, word: u64);
    fn raise(&mut self, node: u32, time: u64, operator: u32, misuse: Misuse);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Plans {
    interfaces: Vec<Interface>,
    events: Agenda<Event>,
    effects: Agenda<Effect>,
    messages: u64,
    bytes: u64,
    /// The time after the last thing that happened.
    busy_until: u64,
}

/// As a `.csas` file holds it.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    shape: Shape,
    plans: Plans,
    wire: (Saved<Packet>, Queues),
}

/// What it has carried.
pub struct Traffic {
    pub messages: u64,
    pub bytes: u64,
    pub network: Usage,
}

pub struct Interconnect {
    model: Model,
    wire: Wire,
    plans: Plans,
}

impl Interconnect {
    pub fn new(fabric: &Fabric, shape: Shape) -> Result<Interconnect, String> {
        let model = Model::new(fabric, shape)?;
        let interfaces = vec![Interface::default(); model.shape.nodes as usize];
        let plans = Plans {
            interfaces,
            events: Agenda::new(),
            effects: Agenda::new(),
            messages: 0,
            bytes: 0,
            busy_until: 0,
        };
        Ok(Interconnect {
            wire: Wire::new(&model)?,
            model,
            plans,
        })
    }

    pub fn store(&self) -> Stored {
        Stored {
            shape: self.model.shape.clone(),
            plans: self.plans.clone(),
            wire: self.wire.save(),
        }
    }

    pub fn restore(
        fabric: &Fabric,
        Stored { shape, plans, wire }: Stored,
        now: u64,
    ) -> Result<Interconnect, String> {
        let model = Model::new(fabric, shape)?;
        let is_in_time =
            now <= END_OF_TIME && plans.events.is_within(now) && plans.effects.is_within(now);
        if !is_in_time
            || plans.busy_until > now
            || plans.interfaces.len() != model.shape.nodes as usize
        {
            return Err("its interconnect does not suit its cluster".to_owned());
        }
        Ok(Interconnect {
            wire: Wire::restore(&model, wire, now)?,
            model,
            plans,
        })
    }

    pub fn shape(&self) -> &Shape {
        &self.model.shape
    }

    pub fn lookahead(&self) -> u64 {
        self.model.interface
    }

    pub fn busy_until(&self) -> u64 {
        self.plans.busy_until
    }

    pub fn traffic(&self) -> Traffic {
        Traffic {
            messages: self.plans.messages,
            bytes: self.plans.bytes,
            network: self.wire.usage(),
        }
    }

    /// When anything next happens.
    pub fn next_time(&self) -> Option<u64> {
        let times = [
            self.plans.events.next_time(),
            self.plans.effects.next_time(),
            self.wire.next_time(&self.model),
        ];
        times.into_iter().flatten().min()
    }

    /// Takes a call that a node made at `time`, or else has it raise.
    pub fn submit(&mut self, node: u32, time: u64, call: Call, verdict: Result<(), Misuse>) {
        match verdict {
            Ok(()) => self
                .plans
                .events
                .plan(time, node, Planner::Fabric, Event::Call(call)),
            Err(misuse) => {
                let raise = Effect::Raise {
                    operator: call.operator,
                    misuse,
                };
                self.plans
                    .effects
                    .plan(time + self.model.interface, node, Planner::Fabric, raise);
            }
        }
    }

    /// The collective at which a node waits for the others.
    pub fn collective_of(&self, node: u32) -> Option<Call> {
        self.plans.interfaces[node as usize]
            .waiting()
            .filter(|call| call.request.op.exchange.is_collective())
    }

    /// From `time` on, the node's buffer is no longer registered with its interface.
    pub fn revoke(&mut self, node: u32, time: u64) {
        let revoked_at = &mut self.plans.interfaces[node as usize].revoked_at;
        *revoked_at = Some(revoked_at.unwrap_or(time).min(time));
    }

    pub fn revoked_at(&self, node: u32) -> Option<u64> {
        self.plans.interfaces[node as usize].revoked_at
    }

    /// Does to the nodes all that is due before `end`.
    pub fn affect(&mut self, end: u64, nodes: &mut impl Nodes) {
        while let Some((time, node, effect)) = self.plans.effects.take_before(end) {
            self.plans.busy_until = self.plans.busy_until.max(time + 1);
            let (message, outcome) = match effect {
                _ if node >= self.model.shape.nodes => continue,
                Effect::Reply { operator, word } => {
                    nodes.reply(node, time, operator, word);
                    continue;
                }
                Effect::Raise { operator, misuse } => {
                    nodes.raise(node, time, operator, misuse);
                    continue;
                }
                Effect::Read { message, leaves } => {
                    (message, self.read(node, time, message, leaves, nodes))
                }
                Effect::Write {
                    message,
                    parts,
                    waiting,
                } => (
                    message,
                    self.write(node, time, (message, parts), waiting, nodes),
                ),
            };
            if let Err(misuse) = outcome {
                let raise = Effect::Raise {
                    operator: message.call.operator,
                    misuse,
                };
                self.plans.effects.plan(
                    time + self.model.interface,
                    message.caller,
                    Planner::Memory,
                    raise,
                );
            }
        }
    }

    fn read(
        &mut self,
        node: u32,
        time: u64,
        message: Message,
        leaves: u64,
        nodes: &mut impl Nodes,
    ) -> Result<(), Misuse> {
        let call = message.call;
        let address = if call.request.op.exchange == Exchange::Get {
            call.far_address()
        } else {
            call.near_address()
        };
        let bytes = nodes.read(node, time, address, call.bytes())?;
        self.plans.events.plan(
            leaves.max(time),
            node,
            Planner::Memory,
            Event::Send(message, bytes),
        );
        Ok(())
    }

    /// A message is written whole or not at all.
    fn write(
        &mut self,
        node: u32,
        time: u64,
        (message, parts): (Message, Vec<Part>),
        waiting: Option<Call>,
        nodes: &mut impl Nodes,
    ) -> Result<(), Misuse> {
        let spoilt = parts
            .iter()
            .any(|part| part.is_spoilt)
            .then_some(message.sender);
        let is_revoked = self.plans.interfaces[node as usize].is_revoked(&self.model, time);
        if let Some(owner) = spoilt.or(is_revoked.then_some(node)) {
            return Err(Misuse(Mistake::Revoked, owner.into(), 0));
        }
        let address = waiting.map_or(message.call.far_address(), |call| call.near_address());
        parts.iter().try_for_each(|part| {
            nodes.write(node, time, address.wrapping_add(part.offset), &part.bytes)
        })?;
        let (time, event) = match waiting {
            Some(call) => {
                nodes.reply(node, time, call.operator, 0);
                (time, Event::Finish)
            }
            None => (
                time + self.model.interface,
                Event::Signal(Some(message.caller), Control::Acknowledge),
            ),
        };
        self.plans.events.plan(time, node, Planner::Memory, event);
        Ok(())
    }
}
