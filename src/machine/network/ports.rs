//! Counts the ports of a network's routers, on which their area depends.

use super::far_ends::End;
use super::topology::Topology;
use super::wiring::Wiring;

/// The links that enter and leave one router, those of its nodes included.
#[derive(Clone, Copy, Default)]
pub struct RouterPorts {
    pub inputs: u32,
    pub outputs: u32,
}

impl Topology {
    pub(crate) fn router_ports(&self) -> Vec<RouterPorts> {
        let wiring = Wiring::new(&self.shape);
        let mut routers = vec![RouterPorts::default(); wiring.routers as usize];
        for link in &wiring.links {
            if let End::Router(router) = link.from {
                routers[router as usize].outputs += 1;
            }
            if let End::Router(router) = link.to {
                routers[router as usize].inputs += 1;
            }
        }
        routers
    }
}
