//! Judges the tiles' part of a state that came from a file.
//!
//! In one that passes, each packet is awaited and all that is awaited is in a packet, so nothing is waited for in vain.

use super::{Crossing, CrossingState, Message, Plan, Progress, TileState, Window};
use crate::machine::config::Circuit;
use crate::machine::fabric::Fabric;
use crate::machine::graph::Sink;
use crate::machine::network::Network;
use crate::sim::emulator::validate::{HORIZON, MOST_EVENTS, require};
use crate::sim::emulator::{OperatorState, State};

/// A packet without its payload: the tile that it goes to, its kind, its crossing or port, and its number.
type Address = (u32, u8, u32, u64);

const TOKEN: u8 = 0;
const REQUEST: u8 = 1;
const REPLY: u8 = 2;

impl TileState {
    /// The rest of `state` must be valid.
    pub fn validate(&self, plan: &Plan, circuit: &Circuit, state: &State) -> Result<(), String> {
        let has_shape =
            self.crossings.len() == plan.crossings.len() && self.ports.len() == plan.ports.len();
        require(
            has_shape && self.tickets <= MOST_EVENTS,
            "its network joins other operators",
        )?;
        Network::restore(&plan.settings, &self.network)?;
        let (mut found, mut returning) = (Vec::new(), vec![0; self.crossings.len()]);
        for (to, &message) in self.network.packets() {
            match message {
                Message::Token {
                    crossing, number, ..
                } => found.push((to, TOKEN, crossing, number)),
                Message::Request { port, number } => found.push((to, REQUEST, port, number)),
                Message::Reply { port, number, .. } => found.push((to, REPLY, port, number)),
                Message::Credits { crossing, count } => {
                    let is_awaited = plan
                        .crossings
                        .get(crossing as usize)
                        .is_some_and(|it| it.sender == to);
                    require(is_awaited, "a packet has credits that no channel awaits")?;
                    returning[crossing as usize] += u64::from(count);
                }
            }
        }
        let mut awaited: Vec<Address> = Vec::new();
        for ((own, crossing), at) in self.crossings.iter().zip(&plan.crossings).zip(0..) {
            own.validate(crossing, returning[at as usize], state)?;
            awaited.extend(
                (own.delivered..own.sent).map(|number| (crossing.receiver, TOKEN, at, number)),
            );
            found.extend(
                own.early
                    .iter()
                    .map(|&(number, _)| (crossing.receiver, TOKEN, at, number)),
            );
        }
        for ((window, &(node, tile)), at) in self.ports.iter().zip(&plan.ports).zip(0..) {
            window.validate(
                &state.operators[node],
                circuit.fabric.tile_count(),
                state.cycle,
            )?;
            awaited.extend(window.numbered().filter_map(
                |(number, home, progress)| match progress {
                    Progress::Sent => Some((home, REQUEST, at, number)),
                    Progress::Returning => Some((tile, REPLY, at, number)),
                    _ => None,
                },
            ));
        }
        awaited.sort_unstable();
        found.sort_unstable();
        Ok(require(
            awaited == found,
            "its packets are not those that its tiles await",
        )?)
    }
}

impl CrossingState {
    fn validate(
        &self,
        crossing: &Crossing,
        returning: u64,
        state: &State,
    ) -> Result<(), &'static str> {
        require(
            self.delivered <= self.sent && self.sent <= MOST_EVENTS,
            "a channel delivers what it has not sent",
        )?;
        let credits = u64::from(self.credits)
            + u64::from(self.unreturned)
            + returning
            + (self.sent - self.delivered);
        require(
            credits == u64::from(crossing.credits),
            "a channel between tiles has lost or gained credits",
        )?;
        let holds = |&(sink, own): &(Sink, u32)| {
            state.input(sink).tokens().len() <= (own + self.unreturned) as usize
        };
        let has_room = self.outbox.len() + state.replies_to_come(crossing.from)
            <= crossing.outbox_capacity as usize;
        require(
            has_room && crossing.sinks.iter().all(holds),
            "a channel between tiles has more tokens than room",
        )?;
        let is_in_time = self
            .outbox
            .iter()
            .all(|token| (state.cycle..state.cycle + HORIZON).contains(&token.arrives));
        require(
            is_in_time && self.early.iter().all(|it| it.0 != self.delivered),
            "a token is out of its time",
        )
    }
}

impl Window {
    fn validate(
        &self,
        operator: &OperatorState,
        tiles: u32,
        cycle: u64,
    ) -> Result<(), &'static str> {
        let was_issued = self.first <= MOST_EVENTS && self.accesses.len() <= operator.waiting.len();
        require(was_issued, "a port has sent accesses that were not issued")?;
        for (place, (&(home, progress), access)) in
            self.accesses.iter().zip(&operator.waiting).enumerate()
        {
            let is_sound = match (progress, access.address) {
                (Progress::Back { .. }, _) => true,
                (_, address)
                    if address.is_none_or(|address| Fabric::home_of(tiles, address) != home) =>
                {
                    false
                }
                (Progress::Early, _) => self
                    .accesses
                    .range(..place)
                    .any(|&it| it == (home, Progress::Sent)),
                (Progress::Served { leaves, .. }, _) => (cycle..cycle + HORIZON).contains(&leaves),
                _ => true,
            };
            require(is_sound, "an access is where it cannot be")?;
        }
        Ok(())
    }
}
