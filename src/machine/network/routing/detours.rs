//! Replaces each failed link with short paths between its two ends.
//!
//! ```text
//! 2 ─→ 3          the route     0 → 1 → 3            1 → 3 has failed
//! ↑    ↑          its detour    0 → 1 → 0 → 2 → 3
//! 0 ─→ 1          no loop       0 → 2 → 3
//! ```
//!
//! A *detour* has classes of virtual channels of its own on each of its links: one for each class
//! of the failed link. So it acts as that link did, only longer, and takes its place in the order
//! of classes. Cutting a loop out of a route leaves the rest in order, so that is safe too.
//!
//! A failed link gets as many equally short detours as share no link, which spreads its traffic.
//! Routes that do not use a failed link do not change.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::address::Address;
use super::virtual_channels::Needs;
use crate::machine::network::random::Random;
use crate::machine::network::wiring::Wiring;

/// One link of a route, with the class of virtual channels that the route takes there.
#[derive(Clone, Copy)]
pub struct Hop {
    pub link: u32,
    pub class: u32,
}

/// The hops of a detour, for a packet of class 0. The other classes follow that one on each link.
type Detour = Vec<Hop>;

pub struct Detours {
    /// For each direction of each failed link. No list is empty.
    of_link: BTreeMap<u32, Vec<Detour>>,
}

impl Detours {
    /// Adds the detours' classes to `needs`. Returns `None` if some failed link gets no detour
    /// before its neighbours run out of their `vcs` virtual channels.
    pub fn plan(survivors: &Wiring, needs: &mut [Needs], vcs: u32) -> Option<Detours> {
        let mut planner = Planner {
            survivors,
            needs,
            vcs,
        };
        let mut of_link = BTreeMap::new();
        for failed in survivors.failed_links() {
            let path = planner.shortest_path(failed, &[])?;
            of_link.insert(failed, vec![planner.reserve(failed, &path)]);
        }
        // Second detours only add speed, so they take what the first ones have left.
        for (&failed, detours) in &mut of_link {
            while let Some(path) = planner.shortest_path(failed, detours)
                && path.len() == detours[0].len()
            {
                detours.push(planner.reserve(failed, &path));
            }
        }
        Some(Detours { of_link })
    }

    /// Replaces each failed link of a route with the detour that leaves the route shortest.
    pub fn repair(&self, wiring: &Wiring, route: Vec<Hop>, address: &Address) -> Vec<Hop> {
        if route
            .iter()
            .all(|hop| !self.of_link.contains_key(&hop.link))
        {
            return route;
        }
        let mut random = Random(address.route_seed);
        let original = Walk::of(wiring, &route);
        let mut repaired = Walk::of(wiring, &[]);
        let mut position = 0;
        while let Some(&hop) = route.get(position) {
            let Some(detours) = self.of_link.get(&hop.link) else {
                repaired.push(hop);
                position += 1;
                continue;
            };
            let splice_of = |detour| Splice::new(detour, &repaired, &original);
            let mut splices: Vec<Splice> = detours.iter().map(splice_of).collect();
            let length = |it: &Splice| it.kept + it.hops.len() + route.len() - it.resumes_at;
            let shortest = splices.iter().map(length).min();
            splices.retain(|splice| Some(length(splice)) == shortest);
            let splice = &splices[random.below(splices.len() as u32) as usize];

            repaired.truncate(splice.kept);
            for &Hop { link, class } in splice.hops {
                let class = class + hop.class;
                repaired.push(Hop { link, class });
            }
            position = splice.resumes_at;
        }
        repaired.hops
    }
}

/// A route that leaves no router twice.
struct Walk<'a> {
    wiring: &'a Wiring,
    hops: Vec<Hop>,
    /// For each router, the position of the hop that leaves it.
    exits: FxHashMap<u32, usize>,
}

impl<'a> Walk<'a> {
    fn of(wiring: &'a Wiring, hops: &[Hop]) -> Walk<'a> {
        let mut walk = Walk {
            wiring,
            hops: Vec::new(),
            exits: FxHashMap::default(),
        };
        for &hop in hops {
            walk.push(hop);
        }
        walk
    }

    fn push(&mut self, hop: Hop) {
        let router = self.wiring.router_with_output(hop.link);
        self.exits.insert(router, self.hops.len());
        self.hops.push(hop);
    }

    fn truncate(&mut self, length: usize) {
        for hop in self.hops.drain(length..) {
            self.exits.remove(&self.wiring.router_with_output(hop.link));
        }
    }
}

/// The part of a detour that a route needs. The route joins the detour at the first router that
/// they share, and leaves it at the last, so no loop is left.
struct Splice<'a> {
    /// How many hops of the route so far come before it.
    kept: usize,
    hops: &'a [Hop],
    /// The position in the original route of the hop after it.
    resumes_at: usize,
}

impl<'a> Splice<'a> {
    fn new(detour: &'a Detour, so_far: &Walk, original: &Walk) -> Splice<'a> {
        let wiring = original.wiring;
        let leaving_after = |(index, hop): (usize, &Hop)| {
            let position = original.exits.get(&wiring.router_after(hop.link)?)?;
            Some((*position, index))
        };
        let latest = detour.iter().enumerate().filter_map(leaving_after).max();
        let (resumes_at, last) = latest.expect("a detour ends on the route");

        let joining_at = |(index, hop): (usize, &Hop)| {
            let position = so_far.exits.get(&wiring.router_with_output(hop.link))?;
            Some((*position, index))
        };
        let earliest = detour[..=last]
            .iter()
            .enumerate()
            .filter_map(joining_at)
            .min();
        let (kept, first) = earliest.unwrap_or((so_far.hops.len(), 0));
        Splice {
            kept,
            hops: &detour[first..=last],
            resumes_at,
        }
    }
}

struct Planner<'a> {
    survivors: &'a Wiring,
    /// For each link.
    needs: &'a mut [Needs],
    vcs: u32,
}

impl Planner<'_> {
    /// Finds a way from one end of the failed link to the other, by breadth-first search. It takes
    /// only links that have virtual channels to spare, and that the `earlier` detours do not take.
    fn shortest_path(&self, failed: u32, earlier: &[Detour]) -> Option<Vec<u32>> {
        let wiring = self.survivors;
        let start = wiring.router_with_output(failed);
        let goal = wiring.router_after(failed)?;
        let classes = |link: u32| u32::from(self.needs[link as usize].classes);
        let is_taken = |link: u32| earlier.iter().flatten().any(|hop| hop.link == link);

        let mut links_into = vec![None; wiring.routers as usize];
        let mut frontier = VecDeque::from([start]);
        while links_into[goal as usize].is_none() {
            for link in wiring.outputs(frontier.pop_front()?) {
                if let Some(next) = wiring.router_after(link)
                    && next != start
                    && links_into[next as usize].is_none()
                    && classes(link) + classes(failed) <= self.vcs
                    && !is_taken(link)
                {
                    links_into[next as usize] = Some(link);
                    frontier.push_back(next);
                }
            }
        }
        let link_before = |&link: &u32| links_into[wiring.router_with_output(link) as usize];
        let backwards = std::iter::successors(links_into[goal as usize], link_before);
        let mut path: Vec<u32> = backwards.collect();
        path.reverse();
        Some(path)
    }

    /// Adds the failed link's classes to each link of the path.
    fn reserve(&mut self, failed: u32, path: &[u32]) -> Detour {
        let added = self.needs[failed as usize].classes;
        let mut detour = Vec::new();
        for &link in path {
            let needs = &mut self.needs[link as usize];
            let class = needs.classes.into();
            detour.push(Hop { link, class });
            needs.classes += added;
        }
        detour
    }
}
