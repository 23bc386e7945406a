//! Works out a packet's whole route ahead, as hops or as the tags of a source route.

use super::address::Address;
use super::detours::Hop;
use super::failures::Remedy;
use super::routes::Routes;
use super::tags::{Tag, Tags};
use crate::machine::network::wiring::Candidates;

impl Routes {
    /// Returns the hops of a packet's oblivious route after `link`. They end with the link into
    /// its destination, or at the first switch that copies a broadcast.
    pub fn hops_after(&self, link: u32, address: &Address) -> Vec<Hop> {
        let intact = |link| self.intact.candidates(&self.wiring, link, address);
        let rerouted = |link| self.candidates(link, address);
        match self.remedy() {
            None => self.follow(link, address, intact),
            Some(Remedy::UpDown(_)) => self.follow(link, address, rerouted),
            Some(Remedy::Detours(detours)) => {
                detours.repair(&self.wiring, self.follow(link, address, intact), address)
            }
            Some(Remedy::OtherAncestor(_)) => {
                let hops = self.follow(link, address, intact);
                if hops.iter().any(|hop| self.has_failed(hop.link)) {
                    self.follow(link, address, rerouted)
                } else {
                    hops
                }
            }
        }
    }

    fn follow(
        &self,
        mut link: u32,
        address: &Address,
        candidates_after: impl Fn(u32) -> Candidates,
    ) -> Vec<Hop> {
        let mut hops = Vec::new();
        while !self.wiring.is_ejection_link(link)
            && self.split_broadcast(link, &address.to).is_none()
        {
            link = address.pick(&candidates_after(link));
            let class = self.class_on(link, address);
            hops.push(Hop { link, class });
        }
        hops
    }

    /// Returns the source route for the switches after `link`.
    pub fn tags_after(&self, link: u32, address: &Address) -> Tags {
        let leaves_choice = self.picks_least_busy && self.is_source_routed;
        let tag = |hop: Hop| {
            if leaves_choice && self.climbs(hop.link) {
                return Tag::AnyParent;
            }
            Tag::Port {
                port: self.wiring.links[hop.link as usize].port as u16,
                class: hop.class as u8,
            }
        };
        self.hops_after(link, address)
            .into_iter()
            .map(tag)
            .collect()
    }

    /// Whether a link of a tree leads up. The switches are numbered from the leaves.
    pub(super) fn climbs(&self, link: u32) -> bool {
        self.wiring.router_after(link) > self.wiring.router_before(link)
    }
}
