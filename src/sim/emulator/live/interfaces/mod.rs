//! The tiles' network interfaces. They work once in each cycle, after the operators, on the same rings and ports.
//!
//! So the firing rules and the generated code know nothing of tiles. An interface sleeps on no slot, and is never woken.

#[path = "crossings.rs"]
mod channels;
mod homes;

use super::Core;
use crate::machine::config::Circuit;
use crate::machine::network::{Network, Usage};
use crate::sim::emulator::Jitter;
use crate::sim::emulator::tiles::{Message, Plan, TileState};
pub use channels::{Channel, Receiver};
use homes::Homes;

pub struct Gateway {
    network: Network<Message>,
    channels: Vec<Channel>,
    homes: Homes,
    arrived: Vec<Message>,
}

impl Gateway {
    /// `ports` has the place among the engine's ports of each of the plan's.
    pub fn new(
        circuit: &Circuit,
        plan: &Plan,
        state: TileState,
        channels: Vec<Channel>,
        ports: Vec<usize>,
    ) -> Gateway {
        Gateway {
            network: Network::restore(&plan.settings, &state.network).expect("the state is valid"),
            homes: Homes::new(&circuit.fabric, plan, ports, state.ports, state.tickets),
            channels,
            arrived: Vec::new(),
        }
    }

    pub fn state(&self, cycle: u64) -> TileState {
        let (ports, tickets) = self.homes.state();
        let crossings = self
            .channels
            .iter()
            .map(|channel| channel.state(cycle))
            .collect();
        TileState {
            crossings,
            ports,
            tickets,
            network: self.network.save(),
        }
    }

    pub fn usage(&self) -> Usage {
        self.network.usage()
    }

    /// Whether anything will still happen here without a firing.
    pub fn is_busy(&mut self, core: &Core) -> bool {
        !self.network.is_idle()
            || self.homes.is_busy(core)
            || self.channels.iter_mut().any(Channel::is_busy)
    }

    pub fn exchange(&mut self, core: &mut Core, cycle: u64, jitter: Option<Jitter>) {
        for (channel, number) in self.channels.iter_mut().zip(0..) {
            channel.send(number, &mut self.network, &mut core.wheel, cycle);
        }
        self.homes.launch(&mut self.network, core, cycle, jitter);
        self.homes.grant(&mut self.network, core, cycle);
        if !self.network.is_idle() {
            core.busy_until = cycle + 1;
            self.network.step(|_, message| self.arrived.push(message));
        }
        for message in self.arrived.drain(..) {
            match message {
                Message::Token {
                    crossing,
                    number,
                    value,
                } => {
                    self.channels[crossing as usize].receive(number, value, &mut core.wheel, cycle);
                }
                Message::Credits { crossing, count } => {
                    self.channels[crossing as usize].credit(count)
                }
                Message::Request { port, number } => self.homes.take_request(port, number),
                Message::Reply {
                    port,
                    number,
                    value,
                } => self.homes.take_reply(port, number, value),
            }
        }
        self.homes.answer(core, cycle);
    }
}
