//! Congestion control, as in InfiniBand.
//!
//! When too many packets want one link, they fill the buffers behind it, and block packets that are
//! bound elsewhere. Congestion control makes them wait at their sources instead:
//!
//! 1. A switch *marks* each packet that it sends out of a congested port.
//! 2. The receiver of a marked packet sends a *notification* back, as a packet of one flit.
//! 3. The sender slows that flow, and recovers over time. `flows` keeps that state.
//!
//! A packet finds its port *crowded* if the flits of other sources that wait for it would fill a
//! quarter of one input, although the buffers beyond it are at least half empty. A port that lacks
//! credits is only a victim of congestion further on. Any port is crowded now and then, so it is
//! *congested* only once that has lasted.

use rustc_hash::FxHashMap;

use super::network::Network;
use super::packets::Mark;
use super::state::Stage;
use crate::machine::network::routing::Direction;

/// A port's *pressure* rises by one for each packet that finds it crowded, up to this much, at
/// which the port is congested. It halves for each other packet.
pub const MAX_PRESSURE: u8 = 24;

impl<P: Clone> Network<P> {
    /// Marks those of the packets that have just won a virtual channel whose port is congested.
    pub(super) fn mark_congested_packets(&mut self) {
        // Two packets may have won the same port, and the order of the list must not show.
        self.scratch.granted.sort_unstable();
        let rivals = self.lanes_routed_to_granted_links();
        for &lane in &self.scratch.granted {
            let link = self.output_of(lane);
            let is_crowded = self.is_crowded(link, lane, &rivals[&link]);
            let pressure = &mut self.pressures[link];
            *pressure = if is_crowded {
                MAX_PRESSURE.min(*pressure + 1)
            } else {
                *pressure / 2
            };
            let packet = self.lanes[lane].packets[0];
            let is_unicast = self.packets.headers[packet].address.to.len() == 1;
            if *pressure == MAX_PRESSURE && is_unicast && self.packets.marks[packet] == Mark::None {
                self.packets.marks[packet] = Mark::Congested;
            }
        }
    }

    /// Returns the link to which a lane's first packet has been routed.
    fn output_of(&self, lane: u32) -> u32 {
        let state = &self.lanes[lane];
        match state.stage {
            Stage::Holding => self.numbering.channel(state.target),
            _ => state.target,
        }
    }

    /// For each link on which a virtual channel has just been granted, lists the lanes whose first
    /// packets are routed to it.
    fn lanes_routed_to_granted_links(&self) -> FxHashMap<u32, Vec<u32>> {
        let mut lanes_of_link: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
        for &lane in &self.scratch.granted {
            lanes_of_link
                .entry(self.output_of(lane))
                .or_default()
                .push(lane);
        }
        for &lane in self.work.allocating.iter().chain(&self.work.sending) {
            if let Some(lanes) = lanes_of_link.get_mut(&self.output_of(lane)) {
                lanes.push(lane);
            }
        }
        lanes_of_link
    }

    /// Whether the first packet of `lane` finds `link` crowded by the packets in `rivals`.
    fn is_crowded(&self, link: u32, lane: u32, rivals: &[u32]) -> bool {
        let source_of = |lane: u32| self.first_header(lane).address.from;
        let others = rivals
            .iter()
            .filter(|&&it| source_of(it) != source_of(lane));
        let waiting_flits: u64 = others.map(|&it| u64::from(self.lanes[it].flits)).sum();
        let vcs = self.settings.vcs;
        let flits_of_one_input = u64::from(vcs) * u64::from(self.settings.buffer);

        let credits = |vc| u64::from(self.credits[self.numbering.lane(link, vc)]);
        let free_slots: u64 = (0..vcs).map(credits).sum();
        let slots = u64::from(vcs) * u64::from(self.timing.max_credits);
        4 * waiting_flits >= flits_of_one_input && 2 * free_slots >= slots
    }

    /// Answers a marked packet that has arrived.
    pub(super) fn notify_sender(&mut self, marked: u32) {
        let address = &self.packets.headers[marked].address;
        let receiver = address.to.start;
        let sender = address.from..address.from + 1;
        let payload = self.packets.payload(marked).clone();
        let notification = self.enqueue(receiver, sender, 1, Direction::Reply, payload);
        self.packets.marks[notification] = Mark::Notification;
    }

    pub(super) fn receive_notification(&mut self, notification: u32) {
        self.packets.remove(notification);
        let address = &self.packets.headers[notification].address;
        self.flows
            .slow_down(address.to.start, address.from, self.now);
    }

    /// Starts the source's next request that no pause holds back. Returns whether it started one.
    pub(super) fn start_paced_packet(&mut self, node: u32) -> bool {
        let source = self.numbering.source_lane(node, Direction::Request);
        self.hold_paused_packets(node, source);
        let due_packet = self.flows.due_packet(node, self.now);
        if let Some(packet) = due_packet {
            self.lanes[source].packets.push_front(packet);
        }
        if self.lanes[source].packets.is_empty() {
            return false;
        }
        if !self.start_packet(node, Direction::Request) {
            if due_packet.is_some() {
                self.lanes[source].packets.pop_front();
            }
            return false;
        }
        let header = self.first_header(source);
        let to = header.address.to.clone();
        let cycles = u64::from(header.flits) * u64::from(self.settings.flit_cycles);
        if to.len() == 1 {
            self.flows.depart(node, to.start, cycles, self.now);
        }
        true
    }

    /// Takes packets that must wait off the front of the queue, so that others can pass them.
    fn hold_paused_packets(&mut self, node: u32, source: u32) {
        while let Some(&packet) = self.lanes[source].packets.front() {
            let to = &self.packets.headers[packet].address.to;
            if to.len() > 1 || !self.flows.try_to_hold(node, to.start, packet, self.now) {
                return;
            }
            self.lanes[source].packets.pop_front();
        }
    }
}
