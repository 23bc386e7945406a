//! The routes that a network has while no link has failed, whether or not it is nested.

use super::address::Address;
use super::flat::FlatRoutes;
use super::nested::NestedRoutes;
use super::virtual_channels::Needs;
use crate::machine::network::shape::Shape;
use crate::machine::network::wiring::{Candidates, Wiring};

/// Each method takes the wiring from which the routes were built.
pub enum IntactRoutes {
    Flat(FlatRoutes),
    Nested(NestedRoutes),
}

impl IntactRoutes {
    pub fn new(shape: &Shape, wiring: &Wiring) -> Result<IntactRoutes, String> {
        Ok(match shape {
            Shape::Nested(nest) => IntactRoutes::Nested(NestedRoutes::new(nest)?),
            _ => IntactRoutes::Flat(FlatRoutes::new(shape, wiring)?),
        })
    }

    /// Returns the links that a packet may take after `link`, which must enter a router.
    pub fn candidates(&self, wiring: &Wiring, link: u32, address: &Address) -> Candidates {
        match self {
            IntactRoutes::Flat(routes) => routes.candidates(wiring, link, address),
            IntactRoutes::Nested(routes) => routes.candidates(wiring, link, address),
        }
    }

    /// Returns every link out of a router of a grid or a cube that shortens the packet's way.
    pub fn nearer_links(&self, wiring: &Wiring, router: u32, address: &Address) -> Candidates {
        match self {
            IntactRoutes::Flat(routes) => routes.nearer_links(wiring, router, address.to.start),
            IntactRoutes::Nested(routes) => routes.nearer_links(wiring, router, address),
        }
    }

    /// Returns the packet's class of virtual channels on a link that leaves a router.
    pub fn class_on(&self, wiring: &Wiring, link: u32, address: &Address) -> u32 {
        match self {
            IntactRoutes::Flat(routes) => {
                routes.class_at(wiring.links[link as usize].port, address)
            }
            IntactRoutes::Nested(routes) => routes.class_on(wiring, link, address),
        }
    }

    /// Returns what each link needs if routing is adaptive wherever it can be.
    pub fn needs(&self, shape: &Shape, wiring: &Wiring) -> Vec<Needs> {
        let levels = shape.levels();
        let can_adapt: Vec<bool> = levels
            .iter()
            .map(|it| it.has_several_dimensions())
            .collect();
        let of_link = |link: u32| {
            let (depth, classes) = match self {
                IntactRoutes::Flat(routes) => wiring
                    .joins_routers(link)
                    .then(|| (0, routes.class_count()))?,
                IntactRoutes::Nested(routes) => {
                    let depth = routes.depth_of_inner_link(wiring, link)?;
                    (depth, routes.class_count(depth))
                }
            };
            Some(Needs {
                classes: classes as u8,
                is_adaptive: can_adapt[depth],
            })
        };
        let links = 0..wiring.links.len() as u32;
        links
            .map(|link| of_link(link).unwrap_or(Needs::ONE_CLASS))
            .collect()
    }
}
