//! One cycle of the network: the order of its steps, and the delivery of the packets that arrive.

use std::mem::take;

use super::network::Network;
use super::packets::{Header, Mark};

impl<P: Clone> Network<P> {
    /// Simulates one cycle. For each packet whose tail arrives, it calls `deliver` with the node
    /// and the payload, lowest node first.
    pub fn step(&mut self, mut deliver: impl FnMut(u32, P)) {
        self.step_with_headers(|header, payload| deliver(header.address.to.start, payload));
    }

    /// Does what [`Network::step`] does, but gives `deliver` the whole header.
    pub fn step_with_headers(&mut self, deliver: impl FnMut(&Header, P)) {
        self.receive_credits_and_flits();
        self.inject_flits();
        if self.timing.has_separate_stages {
            // A step that runs before the step that feeds it sees that step's results a cycle
            // later. So a head that is routed now asks for a virtual channel in the next cycle,
            // and one that wins a virtual channel now bids for the switch in the next cycle.
            self.allocate_vcs_or_divert();
            self.compute_routes();
            self.cross_switches();
            self.work.sending.append(&mut self.scratch.granted);
        } else {
            self.compute_routes();
            self.allocate_vcs_or_divert();
            self.work.sending.append(&mut self.scratch.granted);
            self.cross_switches();
        }
        self.deliver_packets(deliver);
        self.now += 1;
    }

    fn allocate_vcs_or_divert(&mut self) {
        if self.work.allocating.is_empty() {
            return;
        }
        if self.routes.has_adaptive_vcs {
            self.adapt_routes();
        }
        self.allocate_vcs();
        if self.settings.congestion_control {
            self.mark_congested_packets();
        }
        if self.settings.has_central_queue() {
            self.divert_to_central_queues();
        }
    }

    fn deliver_packets(&mut self, mut deliver: impl FnMut(&Header, P)) {
        let mut arrived = take(&mut self.scratch.arrived);
        // The order of the work lists must not show, and a node gets at most one tail in a cycle.
        arrived.sort_unstable();
        for arrival in arrived.drain(..) {
            let packet = arrival.packet;
            match self.packets.marks[packet] {
                Mark::None => {}
                Mark::Congested => self.notify_sender(packet),
                Mark::Notification => {
                    self.receive_notification(packet);
                    continue;
                }
            }
            self.count_arrival(packet);
            let payload = self.packets.remove(packet);
            deliver(&self.packets.headers[packet], payload);
        }
        self.scratch.arrived = arrived;
    }

    fn count_arrival(&mut self, packet: u32) {
        let header = &self.packets.headers[packet];
        let latency = self.now - header.created;
        let queueing = header.departed - header.created;
        let totals = &mut self.totals;
        totals.packets += 1;
        totals.flits += u64::from(header.flits - self.settings.probe_flits());
        totals.latency = totals.latency.saturating_add(latency);
        totals.queueing = totals.queueing.saturating_add(queueing);
    }
}
