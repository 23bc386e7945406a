//! Routes each output to its consumers by negotiated congestion (PathFinder), with A* for each branch.
//!
//! Every channel always gets an unbroken path with the stages that its length needs. Bundles that are over
//! capacity grow dearer each round until the less urgent channels give way; `Wiring::congested` is empty if they did.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use cranelift_entity::EntityRef;

use super::place::Placement;
use super::wiring::{Bundle, Hop, Tap, Tree, Usage, Wiring};
use crate::machine::fabric::{Cell, Direction, Fabric};
use crate::machine::graph::Node;
use crate::machine::graph::throughput::Model;

const MOST_ROUNDS: usize = 150;
/// The rounds without a new least congestion after which the negotiation is given up.
const PATIENCE: usize = 25;
/// The cost of a free track. The other costs are on this scale.
const TRACK_COST: u64 = 16;
/// What the most urgent channel pays for each hop between it and its producer.
const URGENT_HOP_COST: f32 = 400.0;
const HISTORY_COST: u64 = 4;
const MOST_CROWDING_COST: u64 = 1 << 14;

pub fn route(fabric: &Fabric, model: &Model, placement: &Placement, delays: Vec<u32>) -> Wiring {
    let mut wiring = Wiring {
        trees: bare_trees(model, placement, &delays),
        delays,
        usage: Usage::new(fabric),
    };
    let mut router = Router {
        urgencies: &placement.urgencies,
        history: vec![0; wiring.usage.bundles()],
        crowding_cost: TRACK_COST,
        margin: 3,
        visits: vec![Visit::default(); fabric.grid.area()],
        search: 0,
        frontier: BinaryHeap::new(),
    };
    let (mut least, mut least_at) = (usize::MAX, 0);
    for round in 0..MOST_ROUNDS {
        for tree in &mut wiring.trees {
            if round == 0
                || tree
                    .hops
                    .iter()
                    .any(|hop| wiring.usage.free(hop.bundle) < 0)
            {
                router.reroute(tree, &mut wiring.usage);
            }
        }
        let mut congestion = 0;
        for (_, hop) in wiring.congested() {
            router.history[wiring.usage.index(hop.bundle)] += HISTORY_COST;
            congestion += 1;
        }
        if congestion < least {
            (least, least_at) = (congestion, round);
        }
        if congestion == 0 || round > least_at + PATIENCE {
            break;
        }
        router.crowding_cost = (router.crowding_cost * 13 / 10).min(MOST_CROWDING_COST);
        router.margin = (router.margin + 1).min(16);
    }
    wiring
}

/// A tree without hops for each output. The most urgent trees, and the most urgent taps in each, come first.
fn bare_trees(model: &Model, placement: &Placement, delays: &[u32]) -> Vec<Tree> {
    let cell = |node: Node| placement.places[node.index()].cell;
    let mut trees = BTreeMap::new();
    for (channel, data) in model
        .channels()
        .enumerate()
        .filter(|&(channel, _)| delays[channel] == 0)
    {
        let (output, width, root) = (data.from, data.width, cell(data.from.node));
        let tree = trees.entry(output).or_insert(Tree {
            output,
            width,
            root,
            hops: Vec::new(),
            taps: Vec::new(),
        });
        tree.taps.push(Tap {
            channel,
            cell: cell(data.sink.node),
            after: None,
            staged: false,
        });
    }
    let rank = |tap: &Tap| Reverse((16.0 * placement.urgencies[tap.channel]) as u32);
    let mut trees: Vec<Tree> = trees.into_values().collect();
    for Tree { taps, root, .. } in &mut trees {
        taps.sort_by_key(|tap| (rank(tap), tap.cell.distance(*root)));
    }
    trees.sort_by_key(|tree| rank(&tree.taps[0]));
    trees
}

/// How a search reached a switch.
#[derive(Clone, Copy)]
enum Arrival {
    /// It is on the tree already, after this hop.
    OnTree(Option<usize>),
    Heading(Direction),
}

#[derive(Clone, Copy, Default)]
struct Visit {
    /// The rest is stale unless this is the present search.
    search: u32,
    cost: u64,
    arrival: Option<Arrival>,
}

struct Router<'a> {
    urgencies: &'a [f32],
    /// For each bundle, the price of its congestion in earlier rounds.
    history: Vec<u64>,
    /// The price of each hop too many in a bundle.
    crowding_cost: u64,
    /// How far a path may stray from the box around its ends.
    margin: u16,
    visits: Vec<Visit>,
    search: u32,
    /// The estimated cost of the whole path, the hops still to go, and the switch.
    frontier: BinaryHeap<Reverse<(u64, u32, Cell)>>,
}

impl Router<'_> {
    fn reroute(&mut self, tree: &mut Tree, usage: &mut Usage) {
        tree.hops
            .drain(..)
            .for_each(|hop| usage.release(hop.bundle));
        for at in 0..tree.taps.len() {
            self.find_path(tree, tree.taps[at], usage);
            tree.taps[at].after = self.lay_path(tree, tree.taps[at].cell, usage);
        }
    }

    /// Searches from the whole tree to a tap, and leaves the way back in `visits`.
    fn find_path(&mut self, tree: &Tree, tap: Tap, usage: &Usage) {
        let hop_cost = TRACK_COST / 2 + (URGENT_HOP_COST * self.urgencies[tap.channel]) as u64;
        // A slight overestimate, which keeps the search narrow.
        let estimate =
            |cell: Cell| u64::from(cell.distance(tap.cell)) * (hop_cost + TRACK_COST + 2);
        let margin = self.margin;
        let between = |at: u16, a: u16, b: u16| at + margin >= a.min(b) && at <= a.max(b) + margin;
        let in_box = |cell: &Cell| {
            between(cell.row, tree.root.row, tap.cell.row)
                && between(cell.column, tree.root.column, tap.cell.column)
        };
        self.search += 1;
        self.frontier.clear();
        let reach = |router: &mut Self, cell: Cell, cost: u64, arrival: Arrival| {
            let visit = &mut router.visits[usage.grid.index(cell)];
            if visit.search != router.search || cost < visit.cost {
                *visit = Visit {
                    search: router.search,
                    cost,
                    arrival: Some(arrival),
                };
                router.frontier.push(Reverse((
                    cost + estimate(cell),
                    cell.distance(tap.cell),
                    cell,
                )));
            }
        };
        reach(self, tree.root, 0, Arrival::OnTree(None));
        for (at, hop) in tree
            .hops
            .iter()
            .enumerate()
            .filter(|(_, hop)| in_box(&hop.end))
        {
            reach(
                self,
                hop.end,
                u64::from(hop.depth) * hop_cost,
                Arrival::OnTree(Some(at)),
            );
        }
        while let Some(Reverse((total, 1.., cell))) = self.frontier.pop() {
            let cost = self.visits[usage.grid.index(cell)].cost;
            if total > cost + estimate(cell) {
                continue;
            }
            for toward in Direction::ALL {
                if let Some(next) = usage.neighbour(cell, toward).filter(in_box) {
                    let step = hop_cost
                        + self.price(
                            Bundle {
                                cell,
                                toward,
                                width: tree.width,
                            },
                            usage,
                        );
                    reach(self, next, cost + step, Arrival::Heading(toward));
                }
            }
        }
    }

    fn price(&self, bundle: Bundle, usage: &Usage) -> u64 {
        let (free, price) = (
            usage.free(bundle),
            TRACK_COST + self.history[usage.index(bundle)],
        );
        match free {
            2.. => price,
            // The last track is best left to a channel that has no other way.
            1 => price + 2,
            _ => price + price * (1 - free) as u64 * self.crowding_cost / TRACK_COST,
        }
    }

    /// Adds the path that the last search found to the tree, and returns the hop that reaches `cell`.
    fn lay_path(&self, tree: &mut Tree, mut cell: Cell, usage: &mut Usage) -> Option<usize> {
        let mut steps = Vec::new();
        let mut after = loop {
            match self.visits[usage.grid.index(cell)]
                .arrival
                .expect("the search reached it")
            {
                Arrival::OnTree(hop) => break hop,
                Arrival::Heading(toward) => {
                    let end = cell;
                    cell = usage
                        .grid
                        .neighbour(end, toward.opposite())
                        .expect("the search came from there");
                    steps.push((
                        Bundle {
                            cell,
                            toward,
                            width: tree.width,
                        },
                        end,
                    ));
                }
            }
        };
        for (bundle, end) in steps.into_iter().rev() {
            usage.take(bundle);
            let before = tree.depth(after);
            let staged = before > 0 && before.is_multiple_of(usage.tracks.hops_per_cycle);
            tree.hops.push(Hop {
                after,
                bundle,
                end,
                depth: before + 1,
                staged,
            });
            after = Some(tree.hops.len() - 1);
        }
        after
    }
}
