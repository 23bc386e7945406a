//! Adaptive routing on grids and cubes: in each cycle, each waiting packet chooses its link again.
//!
//! It asks for an adaptive channel on the least busy link that leads nearer to its destination. If
//! none is open to it, it asks for the escape channel of its dimension-order route.
//! `routing::virtual_channels` says why that cannot deadlock.

use super::network::Network;

/// A link, and a mask of the virtual channels that a packet asks for there.
struct Way {
    link: u32,
    vcs: u32,
}

impl<P: Clone> Network<P> {
    pub(super) fn adapt_routes(&mut self) {
        for position in 0..self.work.allocating.len() {
            let lane = self.work.allocating[position];
            if let Some(way) = self.best_way(lane) {
                self.lanes[lane].target = way.link;
                self.lanes[lane].allowed_vcs = way.vcs;
            }
        }
    }

    /// Returns `None` if the lane's first packet has no choice.
    fn best_way(&self, lane: u32) -> Option<Way> {
        let packet = self.lanes[lane].packets[0];
        // A packet keeps to its output in a central queue, and to its source route on a detour.
        if self.numbering.is_central(lane) || !self.packets.tags[packet].is_empty() {
            return None;
        }
        let input = self.numbering.channel(lane);
        let address = &self.packets.headers[packet].address;
        let links = self.routes.adaptive_links(input, address);
        if links.is_empty() {
            return None;
        }
        let open_ways = links
            .into_iter()
            .filter_map(|link| self.open_way(lane, link));
        let least_busy = open_ways.min_by_key(|way| self.congestion(way.link));
        least_busy.or_else(|| {
            let link = self.routes.candidates(input, address)[0];
            let vcs = self.oblivious_vcs(lane, link, address);
            Some(Way { link, vcs })
        })
    }

    /// Returns the adaptive channels of `link` that are free, and are empty or can take all of the
    /// lane's first packet.
    fn open_way(&self, lane: u32, link: u32) -> Option<Way> {
        let direction = self.numbering.direction(lane);
        let needed_credits = self.lanes[lane].length.min(self.timing.max_credits);
        let free = self.routes.adaptive_vcs(link, direction) & !self.channels[link].held_vcs;
        let vcs = self.with_credits(link, free, needed_credits);
        (vcs != 0).then_some(Way { link, vcs })
    }

    /// Whether a waiting lane asks for an adaptive channel.
    pub(super) fn asks_for_adaptive_vc(&self, lane: u32) -> bool {
        let state = &self.lanes[lane];
        let direction = self.numbering.direction(lane);
        self.routes.adaptive_vcs(state.target, direction) & state.allowed_vcs != 0
    }
}
