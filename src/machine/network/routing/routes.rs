//! A network's routes, and what a router asks of them at each hop.

use std::ops::Range;

use super::address::Address;
use super::failures::{Failures, Remedy};
use super::fallback::Fallback;
use super::intact::IntactRoutes;
use super::virtual_channels::{Direction, Needs, VirtualChannels};
use crate::machine::network::wiring::{Candidates, Wiring};

pub struct Routes {
    /// It includes the failed links.
    pub wiring: Wiring,
    pub(super) intact: IntactRoutes,
    pub(super) failures: Option<Failures>,
    /// For each link.
    pub(super) needs: Vec<Needs>,
    pub(super) vcs: VirtualChannels,
    /// Whether a router picks the least busy of a packet's `candidates`.
    pub picks_least_busy: bool,
    /// Whether some links have adaptive channels.
    pub has_adaptive_vcs: bool,
    /// Whether a source writes each packet's route into its header.
    pub is_source_routed: bool,
    pub fallbacks: Vec<Fallback>,
}

impl Routes {
    pub(super) fn remedy(&self) -> Option<&Remedy> {
        self.failures.as_ref().map(|failures| &failures.remedy)
    }

    /// Returns the wiring without the failed links.
    pub fn survivors(&self) -> &Wiring {
        let failures = self.failures.as_ref();
        failures.map_or(&self.wiring, |failures| &failures.survivors)
    }

    pub fn has_failed(&self, link: u32) -> bool {
        self.failures.is_some() && self.survivors().has_failed(link)
    }

    /// Returns the links that a router may choose from for a packet that has come over `link`. On
    /// a network with detours, they may have failed.
    pub fn candidates(&self, link: u32, address: &Address) -> Candidates {
        match self.remedy() {
            Some(Remedy::OtherAncestor(up_down) | Remedy::UpDown(up_down)) => {
                up_down.candidates(self.survivors(), link, address.to.start)
            }
            Some(Remedy::Detours(_)) | None => self.intact.candidates(&self.wiring, link, address),
        }
    }

    /// Returns the links whose adaptive channels a packet may take after `link`.
    pub fn adaptive_links(&self, link: u32, address: &Address) -> Candidates {
        let router = self.wiring.router_after(link).expect("only routers route");
        let mut links = self.intact.nearer_links(&self.wiring, router, address);
        links.retain(|link| self.needs[*link as usize].is_adaptive && !self.has_failed(*link));
        links
    }

    /// Returns the links that [`Tag::AnyParent`] leaves to a switch.
    pub fn links_to_parents(&self, router: u32) -> Candidates {
        match &self.intact {
            IntactRoutes::Flat(tree) => tree.links_to_parents(&self.wiring, router),
            IntactRoutes::Nested(_) => unreachable!("only a tree has this tag"),
        }
    }

    /// If the switch after `link` must copy a broadcast to several of its children, returns the
    /// destinations of each copy.
    pub fn split_broadcast(&self, link: u32, to: &Range<u32>) -> Option<Vec<Range<u32>>> {
        match &self.intact {
            IntactRoutes::Flat(tree) if to.len() > 1 => {
                tree.split_broadcast(self.wiring.router_after(link)?, to)
            }
            _ => None,
        }
    }

    /// Returns the packet's class on one of its `candidates`.
    pub fn class_on(&self, link: u32, address: &Address) -> u32 {
        if self.needs[link as usize].classes == 1 {
            0
        } else {
            self.intact.class_on(&self.wiring, link, address)
        }
    }

    /// Returns a mask of the virtual channels of `link` for oblivious routes of this class.
    pub fn oblivious_vcs(&self, link: u32, class: u32, direction: Direction) -> u32 {
        self.vcs
            .oblivious(self.needs[link as usize], class, direction)
    }

    /// Returns a mask of the virtual channels that a packet may take out of its source.
    pub fn injection_vcs(&self, direction: Direction) -> u32 {
        self.vcs.of_direction(direction)
    }

    /// Returns a mask of the adaptive channels of `link`.
    pub fn adaptive_vcs(&self, link: u32, direction: Direction) -> u32 {
        self.vcs.adaptive(self.needs[link as usize], direction)
    }
}
