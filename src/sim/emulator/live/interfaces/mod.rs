//! The tiles' interfaces to the packet network, by the rules of `docs/tiles.md`.
//!
//! They take one turn in each cycle, after the operators, and work on the same channels and ports
//! as the operators do. So the firing rules and the generated code know nothing of tiles. An
//! interface polls its rings: it never sleeps on a slot, and is never woken.

mod crossings;
mod homes;
mod rings;

use cranelift_entity::SecondaryMap;

use crossings::LiveCrossing;
use homes::{AccessId, Homes};
pub use rings::{CrossingRings, Receiver, TileChannels};

use super::shared::Shared;
use super::unit::Unit;
use crate::machine::fabric::Fabric;
use crate::machine::graph::Node;
use crate::machine::network::{Network, Recorder, Usage};
use crate::sim::emulator::jitter::Jitter;
use crate::sim::emulator::state::Load;
use crate::sim::emulator::tiles::{Message, Plan, TileState};

pub struct Interfaces {
    network: Network<Message>,
    pub recorder: Recorder,
    /// In the order of `Plan::crossings`.
    crossings: Vec<LiveCrossing>,
    rings: Vec<CrossingRings>,
    homes: Homes,
    /// The packets of the current cycle. It is a field only so that its allocation is reused.
    arrived: Vec<Message>,
}

impl Interfaces {
    pub fn new(
        fabric: &Fabric,
        plan: &Plan,
        state: TileState,
        loaded_at: u64,
        rings: Vec<CrossingRings>,
        port_numbers: &SecondaryMap<Node, usize>,
    ) -> Interfaces {
        let crossings = std::iter::zip(&plan.crossings, &state.crossings)
            .enumerate()
            .map(|(number, (it, state))| LiveCrossing::new(number, it, state, loaded_at))
            .collect();
        Interfaces {
            network: Network::restore(&plan.settings, &state.network).expect("the state is valid"),
            recorder: Recorder::default(),
            homes: Homes::new(fabric, plan, port_numbers, state.ports, state.tickets),
            crossings,
            rings,
            arrived: Vec::new(),
        }
    }

    pub fn state(&self, cycle: u64) -> TileState {
        let crossings = self.crossings.iter().zip(&self.rings);
        TileState {
            crossings: crossings
                .map(|(it, rings)| it.state(rings.outbox.tokens(cycle)))
                .collect(),
            ports: self.homes.windows(),
            tickets: self.homes.tickets(),
            network: self.network.save(),
        }
    }

    /// Readies the interfaces of a circuit that has drained for another load.
    pub fn restart(&mut self, load: Load) {
        for (crossing, rings) in self.crossings.iter_mut().zip(&mut self.rings) {
            crossing.restart(load);
            rings.restart(load);
        }
        self.homes.restart();
    }

    /// Exchanges two idle networks. No configuration sets a router, so the network passes from
    /// phase to phase with its arbiters and its counts.
    pub fn swap_networks(&mut self, other: &mut Interfaces) {
        std::mem::swap(&mut self.network, &mut other.network);
    }

    pub fn usage(&self) -> Usage {
        self.network.usage()
    }

    pub fn network(&self) -> &Network<Message> {
        &self.network
    }

    /// Returns the rings of each crossing.
    pub fn rings(&self) -> &[CrossingRings] {
        &self.rings
    }

    /// Must be called after the rings were refilled.
    pub fn recount(&mut self) {
        self.rings.iter_mut().for_each(CrossingRings::recount);
    }

    /// Whether a packet or an access is under way.
    pub fn has_traffic(&self, shared: &Shared<Unit>) -> bool {
        !self.network.is_idle() || self.homes.is_busy(shared)
    }

    /// Whether anything will still happen here even if no operator fires.
    pub fn is_busy(&mut self, shared: &Shared<Unit>) -> bool {
        self.has_traffic(shared)
            || self.crossings.iter().enumerate().any(|(number, crossing)| {
                let has_token = !self.rings[number].outbox.slot().stamp().is_empty();
                crossing.is_busy(has_token, &mut self.rings)
            })
    }

    /// As [`Interfaces::exchange_through`], for the channels in the circuit's own rings.
    pub fn exchange(&mut self, shared: &mut Shared<Unit>, cycle: u64, jitter: Option<Jitter>) {
        let mut rings = std::mem::take(&mut self.rings);
        self.exchange_through(&mut rings, shared, cycle, jitter);
        self.rings = rings;
    }

    /// Takes the turn of one cycle: sends packets, steps the network, and delivers what arrives.
    pub fn exchange_through(
        &mut self,
        channels: &mut impl TileChannels,
        shared: &mut Shared<Unit>,
        cycle: u64,
        jitter: Option<Jitter>,
    ) {
        let sender = &mut self.recorder.sender(&mut self.network, cycle);
        for crossing in &mut self.crossings {
            crossing.send(sender, channels, shared, cycle);
        }
        self.homes.send_requests(sender, shared, cycle, jitter);
        self.homes.grant(shared, cycle);
        self.homes.send_replies(sender, cycle);
        if !self.network.is_idle() {
            shared.busy_until = cycle + 1;
            self.network.step(|_, message| self.arrived.push(message));
        }
        self.deliver(channels, shared, cycle);
        self.homes.answer(channels, shared, cycle);
    }

    fn deliver(&mut self, channels: &mut impl TileChannels, shared: &mut Shared<Unit>, cycle: u64) {
        for message in self.arrived.drain(..) {
            match message {
                Message::Token {
                    crossing,
                    number,
                    value,
                } => {
                    let crossing = crossing as usize;
                    let deliver = |value| channels.deliver(crossing, value, shared, cycle);
                    self.crossings[crossing].receive_token(number, value, deliver);
                }
                Message::Credits { crossing, count } => {
                    self.crossings[crossing as usize].receive_credits(count);
                }
                Message::Request { port, number } => {
                    self.homes.receive_request(AccessId { port, number });
                }
                Message::Reply {
                    port,
                    number,
                    value,
                } => self.homes.receive_reply(AccessId { port, number }, value),
            }
        }
    }
}
