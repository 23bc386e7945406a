//! Checks the tiles' part of a state that came from a file.
//!
//! The crossings and the windows say which packets must be under way, and the network says which
//! are. A state passes only if the two lists are equal. Then no packet arrives unexpected, and
//! nothing waits for a packet that will never come.

use super::require::{Verdict, require};
use crate::machine::config::Circuit;
use crate::machine::fabric::Fabric;
use crate::machine::network::Network;
use crate::sim::emulator::limits::{MAX_COUNT, can_be_due};
use crate::sim::emulator::state::State;
use crate::sim::emulator::tiles::{
    Consumer, Crossing, CrossingState, Message, Plan, Progress, RemoteAccess, RemotePort,
    TileState, Window,
};

/// A numbered packet, without its value.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PacketId {
    destination: u32,
    kind: PacketKind,
    number: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum PacketKind {
    Token { crossing: u32 },
    Request { port: u32 },
    Reply { port: u32 },
}

fn packet(destination: u32, kind: PacketKind, number: u64) -> PacketId {
    PacketId {
        destination,
        kind,
        number,
    }
}

/// The rest of `state` must be valid.
pub fn check(
    tiles: &TileState,
    plan: &Plan,
    circuit: &Circuit,
    state: &State,
) -> Result<(), String> {
    let has_shape =
        tiles.crossings.len() == plan.crossings.len() && tiles.ports.len() == plan.ports.len();
    require(
        has_shape && tiles.tickets <= MAX_COUNT,
        "its network joins other operators",
    )?;
    Network::restore(&plan.settings, &tiles.network)?;

    let returning_credits = credits_in_packets(tiles, plan)?;
    for (index, crossing) in plan.crossings.iter().enumerate() {
        check_crossing(
            &tiles.crossings[index],
            crossing,
            returning_credits[index],
            state,
        )?;
    }
    for (window, port) in tiles.ports.iter().zip(&plan.ports) {
        check_window(window, port, circuit, state)?;
    }
    require(
        awaited_packets(tiles, plan) == present_packets(tiles, plan),
        "its packets are not those that its tiles await",
    )?;
    Ok(())
}

/// Returns how many credits are on their way back to the sender of each crossing.
fn credits_in_packets(tiles: &TileState, plan: &Plan) -> Result<Vec<u64>, &'static str> {
    let mut credits = vec![0; plan.crossings.len()];
    for (destination, &message) in tiles.network.packets() {
        if let Message::Credits { crossing, count } = message {
            let planned = plan.crossings.get(crossing as usize);
            require(
                planned.is_some_and(|planned| planned.sending_tile == destination),
                "a packet has credits that no channel awaits",
            )?;
            credits[crossing as usize] += u64::from(count);
        }
    }
    Ok(credits)
}

/// Returns the packets that have been sent and not yet delivered, sorted.
fn awaited_packets(tiles: &TileState, plan: &Plan) -> Vec<PacketId> {
    let mut packets = Vec::new();
    for (state, crossing) in tiles.crossings.iter().zip(0..) {
        let destination = plan.crossings[crossing as usize].receiving_tile;
        for number in state.delivered..state.sent {
            packets.push(packet(destination, PacketKind::Token { crossing }, number));
        }
    }
    for (window, port) in tiles.ports.iter().zip(0..) {
        let tile = plan.ports[port as usize].tile;
        for (number, RemoteAccess { home, progress }) in window.numbered() {
            packets.push(match progress {
                Progress::Sent => packet(home, PacketKind::Request { port }, number),
                Progress::Returning => packet(tile, PacketKind::Reply { port }, number),
                _ => continue,
            });
        }
    }
    packets.sort_unstable();
    packets
}

/// Returns the packets that are in the network or wait at a receiver, sorted.
fn present_packets(tiles: &TileState, plan: &Plan) -> Vec<PacketId> {
    let mut packets = Vec::new();
    for (destination, &message) in tiles.network.packets() {
        let (kind, number) = match message {
            Message::Token {
                crossing, number, ..
            } => (PacketKind::Token { crossing }, number),
            Message::Request { port, number } => (PacketKind::Request { port }, number),
            Message::Reply { port, number, .. } => (PacketKind::Reply { port }, number),
            Message::Credits { .. } => continue,
        };
        packets.push(packet(destination, kind, number));
    }
    for (state, crossing) in tiles.crossings.iter().zip(0..) {
        let destination = plan.crossings[crossing as usize].receiving_tile;
        for token in &state.early {
            let kind = PacketKind::Token { crossing };
            packets.push(packet(destination, kind, token.number));
        }
    }
    packets.sort_unstable();
    packets
}

fn check_crossing(
    checked: &CrossingState,
    crossing: &Crossing,
    returning_credits: u64,
    state: &State,
) -> Verdict {
    require(
        checked.delivered <= checked.sent && checked.sent <= MAX_COUNT,
        "a channel delivers what it has not sent",
    )?;
    let credits = u64::from(checked.credits)
        + u64::from(checked.unreturned)
        + returning_credits
        + (checked.sent - checked.delivered);
    require(
        credits == u64::from(crossing.credits),
        "a channel between tiles has lost or gained credits",
    )?;

    let outbox_slots = checked.outbox.len() + state.replies_to_come(crossing.from);
    let tokens_fit = |consumer: &Consumer| {
        let allowed = consumer.own_slots + checked.unreturned;
        state.input(consumer.sink).tokens().len() <= allowed as usize
    };
    require(
        outbox_slots <= crossing.outbox_capacity as usize
            && crossing.consumers.iter().all(tokens_fit),
        "a channel between tiles has more tokens than room",
    )?;

    let mut outbox = checked.outbox.iter();
    require(
        outbox.all(|token| can_be_due(token.arrives, state.cycle))
            && checked.next_to_deliver().is_none(),
        "a token is out of its time",
    )
}

fn check_window(window: &Window, port: &RemotePort, circuit: &Circuit, state: &State) -> Verdict {
    let operator = &state.operators[port.node];
    let is_queued = circuit.graph.nodes[port.node]
        .operator
        .queue_place()
        .is_some();
    let tile_count = circuit.fabric.tile_count();
    let now = state.cycle;
    require(
        window.first <= MAX_COUNT && window.accesses.len() <= operator.waiting.len(),
        "a port has sent accesses that were not issued",
    )?;
    for (position, &RemoteAccess { home, progress }) in window.accesses.iter().enumerate() {
        let address = operator.waiting[position].address_in_memory();
        let true_home = address.map(|address| Fabric::home_of(tile_count, address));
        let is_possible = match progress {
            // An access that does not go to memory is back from the start.
            Progress::Back { .. } => true,
            // A load-store queue serves some accesses in its own tile.
            Progress::Served { leaves, .. } if is_queued && home == port.tile => {
                can_be_due(leaves, now)
            }
            _ if true_home != Some(home) => false,
            Progress::Early => {
                let mut older = window.accesses.range(..position);
                older.any(|older| older.home == home && older.progress == Progress::Sent)
            }
            Progress::Served { leaves, .. } => can_be_due(leaves, now),
            Progress::Sent | Progress::Queued { .. } | Progress::Returning => true,
        };
        require(is_possible, "an access is where it cannot be")?;
    }
    Ok(())
}
