//! The end of link traversal: credits reach their senders, and flits reach buffers and nodes.
//!
//! A node takes each flit in the cycle in which it arrives. The argument that the network cannot
//! deadlock rests on that.

use super::network::Network;
use super::state::{Arrival, Stage};
use super::vectors::retain_branchless;
use crate::machine::network::settings::Switching;

impl<P> Network<P> {
    pub(super) fn receive_credits_and_flits(&mut self) {
        self.receive_credits();
        self.receive_flits();

        // A woken lane in a router has a head to route. An ejection lane is always `Unrouted` and
        // empty between cycles, so every flit that reaches a node has woken its lane.
        let lanes = &self.lanes;
        self.work.routing.extend(&self.scratch.woken);
        retain_branchless(&mut self.work.routing, |lane| !lanes[lane].is_ejection);
        retain_branchless(&mut self.scratch.woken, |lane| lanes[lane].is_ejection);
        while let Some(lane) = self.scratch.woken.pop() {
            while self.lanes[lane].flits > 0 {
                self.eject_flit(lane);
            }
        }
    }

    fn receive_credits(&mut self) {
        let credits = &mut self.credits.0[..];
        self.returning_credits.take_due(self.now, |due| {
            for &lane in due.iter() {
                credits[lane as usize] += 1;
            }
        });
    }

    /// Puts the flits that are due into their buffers, and lists the lanes that they wake.
    fn receive_flits(&mut self) {
        let lanes = &mut self.lanes.0[..];
        let woken = &mut self.scratch.woken;
        for delay_line in [&mut self.flits_from_sources, &mut self.flits_from_routers] {
            delay_line.take_due(self.now, |due| {
                retain_branchless(due, |lane| {
                    let state = &mut lanes[lane as usize];
                    state.flits += 1;
                    (state.flits == 1) & (state.stage == Stage::Unrouted)
                });
                woken.append(due);
            });
        }
    }

    /// Hands one flit of an ejection lane to its node.
    fn eject_flit(&mut self, lane: u32) {
        let credits = self.returning_credits.due_at(self.credit_due());
        let state = &mut self.lanes[lane];
        state.release_flit(lane, credits);
        state.sent += 1;

        let packet = state.packets[0];
        let header = &mut self.packets.headers[packet];
        if state.sent == header.flits {
            state.pop_packet();
            let node = header.address.to.start;
            self.scratch.arrived.push(Arrival { node, packet });
        } else if state.sent == 1 && self.settings.switching == Switching::Circuit {
            // That was the probe. Its acknowledgement runs back along the reserved path, where
            // nothing can delay it.
            header.acknowledged = Some(self.now + self.timing.transit_delay(header.hops));
        }
    }
}
