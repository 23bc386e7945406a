//! Routing by negotiated congestion: the PathFinder algorithm of McMurchie and Ebeling.
//!
//! Each output gets a tree of hops that reaches all its consumers. The tree grows by one consumer
//! at a time, along a cheap path from the tree so far, which an A* search finds.
//!
//! A path may use a bundle of tracks that is already full, at a price. After the first round, each
//! round rips up and reroutes only the branches that use an overused bundle, and two prices rise:
//!
//! - the *present* cost of overusing any bundle, so that sharing grows ever less attractive;
//! - the *history* cost of each bundle that is still overused, so that trees which have another way
//!   learn to avoid it, whichever tree is routed first.
//!
//! A critical channel also pays for every hop from its producer. It therefore keeps a short path,
//! and the channels with time to spare go round.
//!
//! Invariant: every channel within a tile gets an unbroken path, with the stages that its length
//! requires. Negotiation may fail, and then `Wiring::is_congested` says so. `check` confirms the
//! paths from the final settings alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::place::Placement;
use super::wiring::{Bundle, FEW_HOPS, RouteTree, Step, Tap, TrackUsage, Wiring};
use crate::machine::fabric::{Cell, Direction, Fabric, Grid};
use crate::machine::graph::throughput::Model;

const MAX_ROUNDS: usize = 150;
/// Negotiation is given up if this many rounds have not cut the overuse by a quarter.
const PATIENCE: usize = 4;
/// The last few hops often find a track by luck, so they get more rounds.
const PATIENCE_WITH_FEW_HOPS: usize = 16;

/// The cost of a free track. The other costs are on the same scale.
const TRACK_COST: u64 = 16;
/// What the last free track of a bundle costs extra. It is best left to a tree with no other way.
const LAST_TRACK_COST: u64 = 2;
/// What a channel of criticality 1 pays extra for each hop from its producer.
const CRITICAL_HOP_COST: f32 = 400.0;
/// What each hop in an overused bundle adds to the bundle's history cost, in each round.
const HISTORY_COST: u64 = 4;
const MAX_PRESENT_COST: u64 = 1 << 14;
/// How much the A* heuristic overestimates a hop. A path may then cost slightly more than the
/// cheapest, but the search heads for its target and does not explore every path of equal length.
const OVERESTIMATE: u64 = 2;

/// How many cells a path may stray from the bounding box of its ends. It grows by one each round.
const FIRST_MARGIN: u16 = 3;
const MAX_MARGIN: u16 = 16;
/// Criticalities are rounded to this many levels to order the trees and their taps.
const CRITICALITY_LEVELS: f32 = 16.0;

/// Routes each channel that has no network delay. The others travel as packets and need no tracks.
pub fn route(
    fabric: &Fabric,
    model: &Model,
    placement: &Placement,
    network_delays: Vec<u32>,
) -> Wiring {
    let mut wiring = Wiring {
        trees: unrouted_trees(model, placement, &network_delays),
        network_delays,
        usage: TrackUsage::new(fabric),
    };
    let mut router = Router {
        criticalities: &placement.criticalities,
        history_costs: vec![0; wiring.usage.bundle_count()],
        present_cost: TRACK_COST,
        margin: FIRST_MARGIN,
        search: PathSearch::new(fabric.grid),
    };
    let mut least_overuse: Vec<u32> = Vec::new();
    for round in 0..MAX_ROUNDS {
        for tree in &mut wiring.trees {
            let mut bundles = tree.hops.iter().map(|hop| hop.step.bundle);
            if round == 0 {
                router.connect(tree, (0..tree.taps.len()).collect(), &mut wiring.usage);
            } else if bundles.any(|bundle| wiring.usage.is_overused(bundle)) {
                let taps = tree.rip_up_congested(&mut wiring.usage);
                router.connect(tree, taps, &mut wiring.usage);
            }
        }
        for (_, hop) in wiring.congested_hops() {
            router.history_costs[wiring.usage.index(hop.step.bundle)] += HISTORY_COST;
        }
        let overuse = wiring.usage.overuse();
        let least_before = least_overuse.last().copied();
        least_overuse.push(overuse.min(least_before.unwrap_or(overuse)));
        if overuse == 0 || is_hopeless(&least_overuse) {
            break;
        }
        router.present_cost = (router.present_cost * 13 / 10).min(MAX_PRESENT_COST);
        router.margin = (router.margin + 1).min(MAX_MARGIN);
    }
    wiring
}

/// Returns whether the overuse has stopped falling, given its least value up to each round.
fn is_hopeless(least_overuse: &[u32]) -> bool {
    let mut backwards = least_overuse.iter().copied().rev();
    let now = backwards.next().unwrap_or(0);
    let patience = if now <= FEW_HOPS {
        PATIENCE_WITH_FEW_HOPS
    } else {
        PATIENCE
    };
    let earlier = backwards.nth(patience - 1);
    earlier.is_some_and(|earlier| 4 * now > 3 * earlier)
}

/// Returns a tree with taps but no hops for each output, in the order in which to route them.
///
/// The most critical trees come first. So do the most critical taps of each, and then the nearest.
fn unrouted_trees(model: &Model, placement: &Placement, network_delays: &[u32]) -> Vec<RouteTree> {
    let mut trees = BTreeMap::new();
    for (channel, data) in model.channels().enumerate() {
        if network_delays[channel] > 0 {
            continue;
        }
        let tree = trees.entry(data.from).or_insert(RouteTree {
            output: data.from,
            width: data.width,
            root: placement.places[data.from.node].cell,
            hops: Vec::new(),
            taps: Vec::new(),
        });
        tree.taps.push(Tap {
            channel,
            cell: placement.places[data.sink.node].cell,
            last_hop: None,
            staged: false,
        });
    }
    let level = |tap: &Tap| (CRITICALITY_LEVELS * placement.criticalities[tap.channel]) as u32;
    let mut trees: Vec<RouteTree> = trees.into_values().collect();
    for RouteTree { taps, root, .. } in &mut trees {
        taps.sort_by_key(|tap| (Reverse(level(tap)), tap.cell.distance(*root)));
    }
    trees.sort_by_key(|tree| Reverse(level(&tree.taps[0])));
    trees
}

struct Router<'a> {
    criticalities: &'a [f32],
    /// For each bundle, what its overuse in earlier rounds adds to the cost of its tracks.
    history_costs: Vec<u64>,
    /// What each hop too many adds to a track that costs `TRACK_COST`. Others rise in proportion.
    present_cost: u64,
    margin: u16,
    search: PathSearch,
}

impl Router<'_> {
    /// Routes these taps of a tree at the current prices.
    fn connect(&mut self, tree: &mut RouteTree, taps: Vec<usize>, usage: &mut TrackUsage) {
        for index in taps {
            let tap = tree.taps[index];
            self.find_path(tree, tap, usage);
            tree.taps[index].last_hop = self.add_path(tree, tap.cell, usage);
        }
    }

    /// Runs an A* search from the tree so far to a tap, and leaves the path in `self.search`.
    ///
    /// The search always arrives, because a full bundle is only dear and never closed.
    fn find_path(&mut self, tree: &RouteTree, tap: Tap, usage: &TrackUsage) {
        let criticality = self.criticalities[tap.channel];
        let delay_cost = TRACK_COST / 2 + (CRITICAL_HOP_COST * criticality) as u64;
        let target = Target {
            cell: tap.cell,
            cost_per_hop: delay_cost + TRACK_COST + OVERESTIMATE,
        };
        let bounds = BoundingBox::around(tree.root, tap.cell, self.margin);

        // The path may branch off anywhere on the tree. The tracks up to there are already paid
        // for, but the channel still suffers their delay.
        self.search.restart();
        self.search.relax(tree.root, 0, Arrival::Root, target);
        for (index, hop) in tree.hops.iter().enumerate() {
            if bounds.contains(hop.step.end) {
                let cost = u64::from(hop.depth) * delay_cost;
                let arrival = Arrival::TreeHop(index);
                self.search.relax(hop.step.end, cost, arrival, target);
            }
        }

        while let Some(Reverse(entry)) = self.search.frontier.pop() {
            if entry.hops_to_go == 0 {
                break;
            }
            let cell = entry.cell;
            let cost = self.search.visit(cell).cost;
            let is_outdated = entry.estimated_total > cost + target.estimate(cell);
            if is_outdated {
                continue;
            }
            for toward in Direction::ALL {
                if let Some(next) = usage.neighbour(cell, toward)
                    && bounds.contains(next)
                {
                    let bundle = Bundle {
                        cell,
                        toward,
                        width: tree.width,
                    };
                    let cost = cost + delay_cost + self.track_cost(bundle, usage);
                    self.search.relax(next, cost, Arrival::Step(toward), target);
                }
            }
        }
    }

    /// Returns the price of one more hop in a bundle.
    fn track_cost(&self, bundle: Bundle, usage: &TrackUsage) -> u64 {
        let base = TRACK_COST + self.history_costs[usage.index(bundle)];
        match usage.free(bundle) {
            2.. => base,
            1 => base + LAST_TRACK_COST,
            free => {
                let overuse = (1 - free) as u64;
                base + base * overuse * self.present_cost / TRACK_COST
            }
        }
    }

    /// Adds the path that the last search found to the tree. Returns the hop that reaches `target`.
    fn add_path(
        &self,
        tree: &mut RouteTree,
        target: Cell,
        usage: &mut TrackUsage,
    ) -> Option<usize> {
        let mut steps = Vec::new();
        let mut end = target;
        let branch_point = loop {
            match self.search.visit(end).arrival {
                Arrival::Root => break None,
                Arrival::TreeHop(hop) => break Some(hop),
                Arrival::Step(toward) => {
                    let start = usage.grid.neighbour(end, toward.opposite());
                    let bundle = Bundle {
                        cell: start.expect("the search came from there"),
                        toward,
                        width: tree.width,
                    };
                    steps.push(Step { bundle, end });
                    end = bundle.cell;
                }
            }
        };

        let mut last_hop = branch_point;
        for step in steps.into_iter().rev() {
            // A token travels `hops_per_cycle` hops in a cycle, and needs a stage to go further.
            let travelled = tree.depth(last_hop);
            let staged = travelled > 0 && travelled.is_multiple_of(usage.tracks.hops_per_cycle);
            usage.take(step.bundle);
            let hop = tree.add_hop(last_hop, step);
            tree.hops[hop].staged = staged;
            last_hop = Some(hop);
        }
        last_hop
    }
}

/// The rectangle of switches that a search may use. Both corners are inside it.
struct BoundingBox {
    north_west: Cell,
    south_east: Cell,
}

impl BoundingBox {
    fn around(a: Cell, b: Cell, margin: u16) -> BoundingBox {
        BoundingBox {
            north_west: Cell {
                row: a.row.min(b.row).saturating_sub(margin),
                column: a.column.min(b.column).saturating_sub(margin),
            },
            south_east: Cell {
                row: a.row.max(b.row) + margin,
                column: a.column.max(b.column) + margin,
            },
        }
    }

    fn contains(&self, cell: Cell) -> bool {
        cell.row >= self.north_west.row
            && cell.row <= self.south_east.row
            && cell.column >= self.north_west.column
            && cell.column <= self.south_east.column
    }
}

/// The switch that a search is heading for.
#[derive(Clone, Copy)]
struct Target {
    cell: Cell,
    /// What each remaining hop is expected to cost.
    cost_per_hop: u64,
}

impl Target {
    /// The A* heuristic: returns the expected cost of the rest of a path.
    fn estimate(self, from: Cell) -> u64 {
        u64::from(from.distance(self.cell)) * self.cost_per_hop
    }
}

/// How the cheapest known path reaches a switch.
#[derive(Clone, Copy, Default)]
enum Arrival {
    /// The switch is the producer's own.
    #[default]
    Root,
    /// The switch is already on the tree, at the end of this hop.
    TreeHop(usize),
    /// The path comes from a neighbour, by a step in this direction.
    Step(Direction),
}

/// What a search knows of one switch.
#[derive(Clone, Copy, Default)]
struct Visit {
    /// The search that wrote the other fields. They mean nothing to any later search.
    generation: u32,
    cost: u64,
    arrival: Arrival,
}

/// A switch that waits to be expanded. The least goes next, and the fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FrontierEntry {
    estimated_total: u64,
    hops_to_go: u32,
    cell: Cell,
}

/// The tables of an A* search. All searches share them, so that none has to clear the whole grid.
struct PathSearch {
    grid: Grid,
    /// The number of the current search.
    generation: u32,
    visits: Vec<Visit>,
    frontier: BinaryHeap<Reverse<FrontierEntry>>,
}

impl PathSearch {
    fn new(grid: Grid) -> PathSearch {
        PathSearch {
            grid,
            generation: 0,
            visits: vec![Visit::default(); grid.area()],
            frontier: BinaryHeap::new(),
        }
    }

    fn restart(&mut self) {
        self.generation += 1;
        self.frontier.clear();
    }

    /// The current search must have reached the cell.
    fn visit(&self, cell: Cell) -> &Visit {
        &self.visits[self.grid.index(cell)]
    }

    /// Records a path to a switch and queues the switch, unless a path as cheap is known.
    #[inline]
    fn relax(&mut self, cell: Cell, cost: u64, arrival: Arrival, target: Target) {
        let visit = &mut self.visits[self.grid.index(cell)];
        if visit.generation == self.generation && visit.cost <= cost {
            return;
        }
        *visit = Visit {
            generation: self.generation,
            cost,
            arrival,
        };
        self.frontier.push(Reverse(FrontierEntry {
            estimated_total: cost + target.estimate(cell),
            hops_to_go: cell.distance(target.cell),
            cell,
        }));
    }
}
