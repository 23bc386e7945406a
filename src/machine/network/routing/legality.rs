//! Says where a packet could be on an intact network. That judges the packets of a restored one.

use rustc_hash::FxHashSet;

use super::address::Address;
use super::intact::IntactRoutes;
use super::routes::Routes;
use super::virtual_channels::Direction;
use crate::machine::network::far_ends::End;
use crate::machine::network::wiring::Candidates;

impl Routes {
    /// Whether a packet could have been sent on `link`.
    pub fn may_carry(&self, link: u32, address: &Address) -> bool {
        let ends = self.wiring.links[link as usize];
        match (ends.from, ends.to, &self.intact) {
            (End::Node(node), ..) => node == address.from,
            (_, End::Node(node), _) => address.to == (node..node + 1),
            // A copy of a broadcast may have climbed higher than its own destinations need.
            (_, End::Router(router), IntactRoutes::Flat(tree)) if tree.is_tree() => {
                self.climbs(link) || tree.as_ancestor_of(router, &address.to).is_some()
            }
            _ => self.can_reach(link, address),
        }
    }

    /// Searches all the ways that routers could send a packet for one that takes the link `wanted`.
    fn can_reach(&self, wanted: u32, address: &Address) -> bool {
        let injection_link = address.from;
        let mut seen = FxHashSet::default();
        let mut pending = vec![injection_link];
        while let Some(link) = pending.pop() {
            for next in self.offered_links(link, address) {
                if next == wanted {
                    return true;
                }
                if !self.wiring.is_ejection_link(next) && seen.insert(next) {
                    pending.push(next);
                }
            }
        }
        false
    }

    /// Returns every link that the router after `link` could choose for a packet.
    pub fn offered_links(&self, link: u32, address: &Address) -> Candidates {
        let mut links = self.candidates(link, address);
        if self.has_adaptive_vcs {
            links.extend(self.adaptive_links(link, address));
        }
        links
    }

    /// Returns a mask of the virtual channels of `link` that a packet could be in, whatever its
    /// direction. A snapshot of version 0.1 has requests and replies in any of them.
    pub fn possible_vcs(&self, link: u32, address: &Address) -> u32 {
        let needs = self.needs[link as usize];
        self.vcs.of_class(needs, self.class_on(link, address))
            | self.adaptive_vcs(link, Direction::Request)
            | self.adaptive_vcs(link, Direction::Reply)
    }
}
