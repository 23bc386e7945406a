//! Times one message on an idle network, by simulating it.
//!
//! The clock runs from the message's first bit entering the first router until its last bit has
//! crossed the last link between routers. That is the span of the textbook formulas, such as
//! `hops * hop delay + bytes / rate` for wormhole switching. A broadcast is timed until its last
//! bit has reached every node, because the last switch may still have to copy it.

use std::ops::Range;

use super::far_ends::End;
use super::settings::Settings;
use super::simulator::Network;
use super::wiring::{Link, Wiring};

/// The limit on cycles times routers. A simulation of this size takes some seconds.
const MAX_WORK: u64 = 1 << 29;

pub struct Message {
    pub from: u32,
    pub to: Range<u32>,
    /// The length of each packet, in flits.
    pub packets: Vec<u32>,
}

impl Message {
    /// Returns the message's latency. Its nodes must exist, and it must have at least one packet.
    pub fn cycles(&self, settings: &Settings) -> Result<u64, String> {
        let mut network = Network::new(settings)?;
        self.check_work(&network)?;
        for &flits in &self.packets {
            network.broadcast(self.from, self.to.clone(), flits, ());
        }
        let is_final_link = self.final_links(network.wiring());

        // The cycle in which the first bit of the last flit reaches the end of a final link.
        let mut last_flit_arrives = 0;
        while !network.is_idle() {
            network.step(|_, ()| {});
            for flit in network.flits_just_sent() {
                if is_final_link[flit.link as usize] {
                    last_flit_arrives = last_flit_arrives.max(flit.first_bit_arrives);
                }
            }
        }
        let start = u64::from(settings.timing().injection_delay);
        let end = last_flit_arrives + u64::from(settings.flit_cycles);
        Ok(end - start)
    }

    /// Returns, for each link, whether the timing ends at its far end. For a broadcast these are
    /// the links into nodes. Otherwise they are the links into the destination's router.
    fn final_links(&self, wiring: &Wiring) -> Vec<bool> {
        let links = &wiring.links;
        if self.to.len() > 1 {
            let enters_node = |link: &Link| matches!(link.to, End::Node(_));
            return links.iter().map(enters_node).collect();
        }
        let ejection_link = links
            .iter()
            .find(|link| link.to == End::Node(self.to.start))
            .expect("every node has a link into it");
        let last_router = ejection_link.from;
        links.iter().map(|link| link.to == last_router).collect()
    }

    fn check_work(&self, network: &Network<()>) -> Result<(), String> {
        let flits: u64 = self.packets.iter().copied().map(u64::from).sum();
        let settings = network.settings();
        let serialisation = flits * u64::from(settings.flit_cycles);
        let cycles_per_router = serialisation + u64::from(settings.timing().traversal_delay);
        let mut work = 0;
        for to in self.to.clone() {
            work += cycles_per_router * u64::from(network.routers_between(self.from, to));
            if work > MAX_WORK {
                let problem = "this message would take too long to simulate; \
                               send fewer bytes, or a shorter way";
                return Err(problem.to_owned());
            }
        }
        Ok(())
    }
}
