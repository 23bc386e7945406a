//! Builds the routes for a network's settings, and decides what its virtual channels allow.
//!
//! Freedom from deadlock gets its virtual channels first. Detours come next, then separate replies,
//! and adaptive routing last. Each of those three that gets too few leaves a [`Fallback`].

use super::failures::{Failures, Remedy};
use super::fallback::Fallback;
use super::intact::IntactRoutes;
use super::routes::Routes;
use super::virtual_channels::VirtualChannels;
use crate::machine::network::settings::{Routing, Settings};
use crate::machine::network::shape::Shape;
use crate::machine::network::wiring::Wiring;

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
        let has_tables = is_up_down || shape.has_level(Shape::is_source_routed);
        let has_candidates = has_tables && !self.survivors().is_loop_free();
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
}
