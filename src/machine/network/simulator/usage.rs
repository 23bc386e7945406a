//! Reports what a network has carried.

use super::network::Network;
use crate::machine::network::far_ends::End;
use crate::machine::network::wiring::Link;

/// What a network has done so far. A broadcast counts once for each node that it has reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// How many packets have arrived.
    pub packets: u64,
    /// How many flits those packets had.
    pub flits: u64,
    /// The sum of the cycles from each packet's creation to its tail's arrival.
    pub latency_sum: u64,
    /// The part of `latency_sum` that passed before the heads left their sources.
    pub queueing_sum: u64,
    /// How many times a flit, or a circuit's probe, has gone through a router.
    pub flit_hops: u64,
    /// Each direction of each link. The links of nodes are listed only on an indirect network.
    pub links: Vec<LinkUse>,
    /// From the outside in. A network that is not nested has none.
    pub levels: Vec<LevelUse>,
}

/// What one level of a nested network has carried.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelUse {
    /// The topology of its groups.
    pub name: String,
    /// How many flits have come into it from the level inside it, or from the nodes.
    pub flits: u64,
    /// How many times a flit has gone through one of its routers.
    pub flit_hops: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LinkUse {
    pub number: u32,
    pub name: String,
    /// The nodes from whose router and to whose router it leads, if each node has its own router.
    pub joins: Option<[u32; 2]>,
    pub flits: u64,
}

/// A flit that has just been put on a link.
pub struct SentFlit<'a, P> {
    pub link: u32,
    /// The node that sent its packet.
    pub source: u32,
    /// The node that its packet goes to, or the first of them.
    pub destination: u32,
    pub payload: &'a P,
    /// The cycle in which its first bit reaches the link's far end.
    pub first_bit_arrives: u64,
}

impl<P> Network<P> {
    pub fn usage(&self) -> Usage {
        let wiring = &self.routes.wiring;
        let is_direct = self.settings.topology.shape.is_direct();
        let mut flit_hops: u64 = 0;
        let mut links = Vec::new();
        for link in 0..self.numbering.links {
            let flits = self.flits_carried(link);
            let leaves_router = !wiring.is_injection_link(link);
            if leaves_router {
                flit_hops = flit_hops.saturating_add(flits);
            }
            let is_listed = wiring.joins_routers(link) || !is_direct;
            if is_listed && !self.routes.has_failed(link) {
                links.push(LinkUse {
                    number: link,
                    name: wiring.name(link),
                    joins: self.nodes_joined_by(link),
                    flits,
                });
            }
        }
        Usage {
            packets: self.totals.packets,
            flits: self.totals.flits,
            latency_sum: self.totals.latency,
            queueing_sum: self.totals.queueing,
            flit_hops,
            links,
            levels: self.use_of_levels(),
        }
    }

    fn use_of_levels(&self) -> Vec<LevelUse> {
        let topology = &self.settings.topology;
        if topology.group_sizes().is_empty() {
            return Vec::new();
        }
        let unused = |name: &str| LevelUse {
            name: name.to_owned(),
            flits: 0,
            flit_hops: 0,
        };
        let mut levels: Vec<LevelUse> = topology.level_names().map(unused).collect();
        let wiring = &self.routes.wiring;
        let depth = |router| topology.shape.depth_of(router);
        for link in 0..self.numbering.links {
            let flits = self.flits_carried(link);
            let depth_left = wiring.router_before(link).map(depth);
            if let Some(left) = depth_left {
                levels[left].flit_hops = levels[left].flit_hops.saturating_add(flits);
            }
            if let Some(entered) = wiring.router_after(link).map(depth)
                && depth_left.is_none_or(|left| left > entered)
            {
                levels[entered].flits = levels[entered].flits.saturating_add(flits);
            }
        }
        levels
    }

    fn nodes_joined_by(&self, link: u32) -> Option<[u32; 2]> {
        let wiring = &self.routes.wiring;
        let is_direct = self.settings.topology.shape.is_direct();
        let has_router_per_node = is_direct && wiring.routers == wiring.nodes;
        let Link { from, to, .. } = wiring.links[link as usize];
        match (from, to) {
            (End::Router(from), End::Router(to)) if has_router_per_node => Some([from, to]),
            _ => None,
        }
    }

    pub fn flits_carried(&self, link: u32) -> u64 {
        self.channels[link].carried
    }

    /// Returns the flits that the last step put on links. There must have been a step.
    pub fn flits_just_sent(&self) -> impl Iterator<Item = SentFlit<'_, P>> {
        let sent_at = self.now - 1;
        let describe = |first_bit_arrives: u64| {
            move |&lane: &u32| {
                // A packet holds its lane until its tail is sent, so it is the newest one there.
                let packet = *self.lanes[lane].packets.back().expect("the lane is held");
                let address = &self.packets.headers[packet].address;
                SentFlit {
                    link: self.numbering.channel(lane),
                    source: address.from,
                    destination: address.to.start,
                    payload: self.packets.payload(packet),
                    first_bit_arrives,
                }
            }
        };

        let due = sent_at + u64::from(self.timing.injection_delay);
        let lanes = self.flits_from_sources.newest_if_due_at(due);
        let from_sources = lanes.iter().map(describe(due));

        // A flit that the next router stores is not due there until its last bit has arrived.
        let due = sent_at + u64::from(self.timing.traversal_delay);
        let first_bit_arrives = due - u64::from(self.settings.store_delay());
        let lanes = self.flits_from_routers.newest_if_due_at(due);
        let from_routers = lanes.iter().map(describe(first_bit_arrives));

        from_sources.chain(from_routers)
    }
}
