//! Congestion control, as in InfiniBand.
//!
//! When too many packets want one link, they fill the buffers behind it, and block packets that are
//! bound elsewhere. Congestion control makes them wait at their sources instead:
//!
//! 1. A switch *marks* each packet that it sends out of a congested port.
//! 2. The receiver of a marked packet sends a *notification* back, as a packet of one flit.
//! 3. The sender slows that flow, and recovers over time. `flows` keeps that state.
//!
//! A port is congested if the flits that wait for it would more than half fill one input, although
//! the buffers beyond it are at least half empty. A port that lacks credits is only a victim of
//! congestion further on, and marks nothing.

use rustc_hash::FxHashMap;

use super::network::Network;
use super::packets::Mark;
use super::state::Stage;
use crate::machine::network::routing::Direction;

impl<P: Clone> Network<P> {
    /// Marks those of the packets that have just won a virtual channel whose port is congested.
    pub(super) fn mark_congested_packets(&mut self) {
        let waiting_flits = self.flits_waiting_for_granted_links();
        for &lane in &self.scratch.granted {
            let state = &self.lanes[lane];
            let link = self.numbering.channel(state.target);
            let packet = state.packets[0];
            let is_unicast = self.packets.headers[packet].address.to.len() == 1;
            if is_unicast
                && self.packets.marks[packet] == Mark::None
                && self.is_congested(link, waiting_flits[&link])
            {
                self.packets.marks[packet] = Mark::Congested;
            }
        }
    }

    /// For each link on which a virtual channel has just been granted, counts the flits in the
    /// buffers whose first packets are routed to it.
    fn flits_waiting_for_granted_links(&self) -> FxHashMap<u32, u64> {
        let output = |lane: u32| match self.lanes[lane].stage {
            Stage::Holding => self.numbering.channel(self.lanes[lane].target),
            _ => self.lanes[lane].target,
        };
        let granted = &self.scratch.granted;
        let mut flits: FxHashMap<u32, u64> = granted.iter().map(|&it| (output(it), 0)).collect();
        for &lane in [granted, &self.work.allocating, &self.work.sending]
            .into_iter()
            .flatten()
        {
            if let Some(count) = flits.get_mut(&output(lane)) {
                *count += u64::from(self.lanes[lane].flits);
            }
        }
        flits
    }

    fn is_congested(&self, link: u32, waiting_flits: u64) -> bool {
        let credits = |vc| u64::from(self.credits[self.numbering.lane(link, vc)]);
        let free_slots: u64 = (0..self.settings.vcs).map(credits).sum();
        let slots = u64::from(self.settings.vcs) * u64::from(self.timing.max_credits);
        let flits_of_one_input = u64::from(self.settings.vcs) * u64::from(self.settings.buffer);
        2 * waiting_flits > flits_of_one_input && 2 * free_slots >= slots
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
        let released = self.flows.release(node, self.now);
        if let Some(packet) = released {
            self.lanes[source].packets.push_front(packet);
        }
        let Some(&packet) = self.lanes[source].packets.front() else {
            return false;
        };
        let has_started = self.start_packet(node, Direction::Request);
        let header = &self.packets.headers[packet];
        if has_started {
            let cycles = u64::from(header.flits) * u64::from(self.settings.flit_cycles);
            self.flows
                .pause(node, header.address.to.start, cycles, self.now);
        } else if released.is_some() {
            self.lanes[source].packets.pop_front();
            self.flows.put_back(node, header.address.to.start, packet);
        }
        has_started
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
