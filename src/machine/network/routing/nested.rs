//! The routes of an intact network that has several levels.
//!
//! Each group routes by its own shape. To a group, its gateway is one more port beside its child 0.
//! So a packet that must leave is routed as if to child 0, and one that has come in as if from it.
//!
//! Inside a group, packets that are *leaving* and packets that are *staying* use separate classes
//! of virtual channels. The order is the leaving classes from the innermost level outwards, and
//! then the staying classes from the outermost level inwards. With one class for both, two groups
//! could each be full of packets that wait to enter the other.

use super::address::Address;
use super::flat::FlatRoutes;
use crate::machine::network::far_ends::End;
use crate::machine::network::shape::{Level, Nest};
use crate::machine::network::wiring::{Candidates, Wiring};

/// Each method takes the wiring of the whole network.
pub struct NestedRoutes {
    nest: Nest,
    /// In the order of the nest's levels.
    levels: Vec<LevelRoutes>,
}

/// The wiring and the routes of one group of a level, as a network of its own.
struct LevelRoutes {
    wiring: Wiring,
    routes: FlatRoutes,
}

/// A packet in a router, as that router's group sees it.
struct LocalView<'a> {
    level: &'a Level,
    own: &'a LevelRoutes,
    /// The router's number in its group.
    router: u32,
    /// From one child of the group to another.
    address: Address,
    is_leaving: bool,
}

impl NestedRoutes {
    pub fn new(nest: &Nest) -> Result<NestedRoutes, String> {
        let mut levels = Vec::new();
        for level in &nest.levels {
            let wiring = Wiring::new(&level.shape);
            let routes = FlatRoutes::new(&level.shape, &wiring)?;
            levels.push(LevelRoutes { wiring, routes });
        }
        let nest = nest.clone();
        Ok(NestedRoutes { nest, levels })
    }

    fn view(&self, router: u32, address: &Address) -> LocalView<'_> {
        let place = self.nest.locate(router);
        let level = &self.nest.levels[place.depth];
        let from = level.child_with(place.group, address.from);
        let to = level.child_with(place.group, address.to.start);
        LocalView {
            level,
            own: &self.levels[place.depth],
            router: place.router,
            address: Address::unicast(from.unwrap_or(0), to.unwrap_or(0), address.route_seed),
            is_leaving: to.is_none(),
        }
    }

    /// Returns the links that a packet may take after `link`, which must enter a router.
    pub fn candidates(&self, wiring: &Wiring, link: u32, address: &Address) -> Candidates {
        let router = wiring.router_after(link).expect("only routers route");
        let view = self.view(router, address);
        let LevelRoutes {
            wiring: own_wiring,
            routes,
        } = view.own;
        let own_input = if self.depth_of_inner_link(wiring, link).is_some() {
            let sender = self.nest.locate(wiring.router_with_output(link)).router;
            own_wiring.output(sender, wiring.links[link as usize].port)
        } else {
            // A child's injection link has the child's number.
            view.address.from
        };
        let own_outputs = routes.candidates(own_wiring, own_input, &view.address);
        view.in_whole_network(wiring, router, own_outputs)
    }

    /// Does what [`FlatRoutes::nearer_links`] does, within the router's group.
    pub fn nearer_links(&self, wiring: &Wiring, router: u32, address: &Address) -> Candidates {
        let view = self.view(router, address);
        let own = view.own;
        let child = view.address.to.start;
        let own_outputs = own.routes.nearer_links(&own.wiring, view.router, child);
        view.in_whole_network(wiring, router, own_outputs)
    }

    /// If the link joins two routers of one group, returns the depth of that group's level.
    pub fn depth_of_inner_link(&self, wiring: &Wiring, link: u32) -> Option<usize> {
        let from = self.nest.locate(wiring.router_before(link)?);
        let to = self.nest.locate(wiring.router_after(link)?);
        (from.depth == to.depth).then_some(from.depth)
    }

    /// Returns how many classes of virtual channels an inner link at this depth needs.
    pub fn class_count(&self, depth: usize) -> u32 {
        let own_classes = self.levels[depth].routes.class_count();
        // No packet leaves the outermost level.
        if depth == 0 {
            own_classes
        } else {
            2 * own_classes
        }
    }

    pub fn class_on(&self, wiring: &Wiring, link: u32, address: &Address) -> u32 {
        if self.depth_of_inner_link(wiring, link).is_none() {
            return 0;
        }
        let view = self.view(wiring.router_with_output(link), address);
        let routes = &view.own.routes;
        let own_class = routes.class_at(wiring.links[link as usize].port, &view.address);
        own_class + u32::from(view.is_leaving) * routes.class_count()
    }
}

impl LocalView<'_> {
    /// Turns links of the group's own wiring into those that leave `router` in the whole network.
    fn in_whole_network(&self, wiring: &Wiring, router: u32, own_links: Candidates) -> Candidates {
        let translate = |own_link: u32| {
            let link = self.own.wiring.links[own_link as usize];
            if self.is_leaving && link.to == End::Node(0) {
                wiring.output(router, self.level.gateway_port)
            } else {
                wiring.output(router, link.port)
            }
        };
        own_links.into_iter().map(translate).collect()
    }
}
