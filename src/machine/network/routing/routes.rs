//! All that the simulator asks about routes, for one network's settings.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::address::Address;
use super::detours::Hop;
use super::failures::{Failures, Remedy};
use super::fallback::Fallback;
use super::intact::IntactRoutes;
use super::tags::{Tag, Tags};
use super::virtual_channels::{Direction, Needs, VirtualChannels};
use crate::machine::network::settings::{Routing, Settings};
use crate::machine::network::shape::Shape;
use crate::machine::network::wiring::{Candidates, End, Wiring};

pub struct Routes {
    /// It includes the failed links.
    pub wiring: Wiring,
    intact: IntactRoutes,
    failures: Option<Failures>,
    /// For each link.
    needs: Vec<Needs>,
    vcs: VirtualChannels,
    /// Whether a router picks the least busy of a packet's `candidates`.
    pub picks_least_busy: bool,
    /// Whether some links have adaptive channels.
    pub has_adaptive_vcs: bool,
    /// Whether a source writes each packet's route into its header.
    pub is_source_routed: bool,
    pub fallbacks: Vec<Fallback>,
}

impl Routes {
    /// Refuses failed links that the network lacks, or that cut a node off.
    pub fn new(settings: &Settings) -> Result<Routes, String> {
        let shape = &settings.topology.shape;
        let wiring = Wiring::new(shape);
        let intact = IntactRoutes::new(shape, &wiring)?;
        let mut needs = intact.needs(shape, &wiring);
        let adaptive_needs = needs.iter().filter(|it| it.is_adaptive);
        let escape_classes = adaptive_needs.map(|it| u32::from(it.classes)).max();
        let has_failures = !settings.failed_links.is_empty();
        let failures = has_failures.then(|| Failures::new(settings, &wiring, &mut needs));
        let mut routes = Routes {
            wiring,
            intact,
            failures: failures.transpose()?,
            needs,
            vcs: VirtualChannels {
                count: settings.vcs,
                separates_replies: false,
            },
            picks_least_busy: false,
            has_adaptive_vcs: false,
            is_source_routed: false,
            fallbacks: Vec::new(),
        };
        if settings.separates_replies {
            routes.try_to_separate_replies();
        }
        routes.choose_routing(settings, escape_classes);
        Ok(routes)
    }

    /// Returns the most classes of virtual channels on one link.
    fn most_classes(&self) -> u32 {
        let classes = self.needs.iter().map(|needs| u32::from(needs.classes));
        classes.max().unwrap_or(1)
    }

    /// Refuses a nested network in which some class gets no virtual channel.
    pub fn check_classes(&self, settings: &Settings) -> Result<(), String> {
        let classes = self.most_classes();
        if settings.vcs >= classes {
            return Ok(());
        }
        Err(format!(
            "`{}` could deadlock with fewer than {classes} virtual channels: a ring needs two \
             for its dateline, and a group twice its own, for packets that leave it and that stay",
            settings.topology
        ))
    }

    fn try_to_separate_replies(&mut self) {
        let needed_vcs = 2 * self.most_classes();
        self.vcs.separates_replies = self.vcs.count >= needed_vcs;
        if !self.vcs.separates_replies {
            self.fallbacks.push(Fallback::SharedChannels { needed_vcs });
        }
    }

    /// `escape_classes` is the most classes on a link that could have adaptive channels.
    fn choose_routing(&mut self, settings: &Settings, escape_classes: Option<u32>) {
        let shape = &settings.topology.shape;
        let is_up_down = matches!(self.remedy(), Some(Remedy::UpDown(_)));
        let has_loops = || !self.survivors().is_loop_free();
        let has_tables = is_up_down || shape.has_level(Shape::is_source_routed);
        let has_candidates = has_tables && has_loops();
        if is_up_down && has_candidates {
            self.fallbacks.push(Fallback::UpDownRoutes);
        }
        if settings.routing == Routing::Adaptive {
            self.picks_least_busy = has_candidates;
            match escape_classes {
                Some(classes) if !is_up_down => self.try_adaptive_vcs(classes),
                _ if has_candidates => {}
                _ => self.fallbacks.push(Fallback::NoChoiceOfWay),
            }
        }
        if !self.has_adaptive_vcs {
            for needs in &mut self.needs {
                needs.is_adaptive = false;
            }
        }
        self.is_source_routed = if self.picks_least_busy || self.has_adaptive_vcs {
            // Only a whole fat tree has a tag that leaves the choice to the switch.
            matches!(shape, Shape::Tree(_)) && self.failures.is_none()
        } else {
            has_tables || self.failures.is_some()
        };
    }

    /// Each direction needs an escape channel for each class, and an adaptive channel.
    fn try_adaptive_vcs(&mut self, classes: u32) {
        let directions = if self.vcs.separates_replies { 2 } else { 1 };
        let needed_vcs = directions * (classes + 1);
        self.has_adaptive_vcs = self.vcs.count >= needed_vcs;
        if !self.has_adaptive_vcs {
            self.fallbacks
                .push(Fallback::ObliviousRouting { needed_vcs });
        }
    }

    fn remedy(&self) -> Option<&Remedy> {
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

    /// Returns a mask of the virtual channels of `link` that a packet could be in, whatever its
    /// direction.
    pub fn possible_vcs(&self, link: u32, address: &Address) -> u32 {
        let needs = self.needs[link as usize];
        self.vcs.of_class(needs, self.class_on(link, address))
            | self.adaptive_vcs(link, Direction::Request)
            | self.adaptive_vcs(link, Direction::Reply)
    }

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
    fn climbs(&self, link: u32) -> bool {
        self.wiring.router_after(link) > self.wiring.router_before(link)
    }

    /// Whether a router could have sent a packet out on `link`, on an intact network. This judges
    /// the packets of a restored network.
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
}
