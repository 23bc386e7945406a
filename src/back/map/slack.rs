//! Slack matching after routing: adds stages to each channel that still lacks slots.
//!
//! Where a short path and a long one meet again, the short path must hold its tokens until the long
//! one catches up, or it stalls their common producer. `buffers` has met the large needs. Now the
//! real delays are known, and the rest is met with stages, each of which adds two slots. `wiring`
//! says what stages, taps, hops and tracks are.
//!
//! Stages go first on the hops that channels share, where one stage serves them all, and then on
//! the tap and the hops that only this channel uses. If those are too few, the channel takes a
//! round trip over free tracks from its consumer's switch, with a stage on every hop. Here `#` is a
//! stage:
//!
//! ```text
//! A ───> B ───> C ───> consumer      =>      A ─#─> B ─#─> C ─#─> consumer
//!                                                         # #
//!                                                          D       (C to D and back)
//! ```
//!
//! A stage changes no result, but it adds a cycle. So a channel gets no more stages than it has
//! cycles to spare, its *slack*, and no loop gets slower while accesses hit the cache. Slack is
//! measured between fixed firing times, so each channel can spend its own independently.
//!
//! The wiring must be free of congestion, and this adds none, because it takes only free tracks.
//! Where those run out, a channel remains short of slots.

use super::wiring::{Bundle, Hop, RouteTree, Step, TrackUsage, Wiring};
use crate::machine::fabric::{Cell, Direction, SLOTS_PER_STAGE};
use crate::machine::graph::throughput::{Accesses, Model, Schedule};
use crate::machine::operator::Width;

/// Bounds the tracks that one channel's detour can take.
const MAX_EXTRA_STAGES: u32 = 256;

/// A channel that should get more stages.
struct Need {
    /// The position of its tree in the wiring, and of its tap in that tree.
    tree: usize,
    tap: usize,
    stages: u32,
    /// How much the channel's speed matters: 1 in the hottest loop, and less elsewhere.
    heat: f32,
}

/// Adds the stages. Returns an estimate of the fraction by which the run is still slowed, which is
/// set by the channel that remains shortest of slots, weighted by its heat.
pub fn match_slack(model: &Model, wiring: &mut Wiring) -> f32 {
    let old_stages = wiring.stages();
    let stages_of = |channel: usize| old_stages[channel];
    // One schedule assumes that every access hits the cache, and the other that every one misses.
    let on_hits = model.schedule(Accesses::Hit, stages_of).balanced();
    let on_misses = model.schedule(Accesses::Miss, stages_of).balanced();

    let budget_of = |channel: usize| Budget::of(channel, &on_hits, &on_misses);
    let mut budgets: Vec<Budget> = (0..old_stages.len()).map(budget_of).collect();
    let users: Vec<Vec<u32>> = wiring.trees.iter().map(RouteTree::count_users).collect();
    for (tree, users) in wiring.trees.iter_mut().zip(&users) {
        stage_shared_hops(tree, users, &mut budgets);
    }

    let mut needs = Vec::new();
    for (tree_index, tree) in wiring.trees.iter().enumerate() {
        for (tap_index, tap) in tree.taps.iter().enumerate() {
            let stages = budgets[tap.channel].wanted;
            if stages > 0 {
                needs.push(Need {
                    tree: tree_index,
                    tap: tap_index,
                    stages,
                    heat: model.channel(tap.channel).heat,
                });
            }
        }
    }
    // Inner loops get the free tracks first. Among equals the short detours go first, because a
    // long one can lead away from where tracks are scarce.
    needs.sort_by(|a, b| {
        let by_heat = b.heat.total_cmp(&a.heat);
        by_heat.then(a.stages.cmp(&b.stages))
    });

    for need in needs {
        let tree = &mut wiring.trees[need.tree];
        let added = stage_unshared_path(tree, need.tap, &users[need.tree], need.stages);
        let left = need.stages - added;
        add_detours(tree, need.tap, &users[need.tree], left, &mut wiring.usage);
    }
    for tree in &mut wiring.trees {
        tree.remove_unused_hops();
    }

    // A channel that needs `capacity + missing` slots takes `missing / capacity` longer.
    let mut slowdown = 0.0f32;
    for (channel, stages) in wiring.stages().into_iter().enumerate() {
        let data = model.channel(channel);
        let gained = SLOTS_PER_STAGE * (stages - old_stages[channel]);
        let missing = on_hits.missing_slots(channel).saturating_sub(gained);
        slowdown = slowdown.max(data.heat * missing as f32 / data.capacity_with(stages) as f32);
    }
    slowdown
}

/// The further stages of a channel.
#[derive(Clone, Copy)]
struct Budget {
    /// Those that would supply its missing slots, as far as its slack allows.
    wanted: u32,
    /// Those that it can take for the sake of other channels. They are at least as many.
    affordable: u32,
}

impl Budget {
    fn of(channel: usize, on_hits: &Schedule, on_misses: &Schedule) -> Budget {
        let slack = on_hits.slack(channel).min(i64::from(MAX_EXTRA_STAGES)) as u32;
        let for_hits = on_hits.missing_slots(channel).div_ceil(SLOTS_PER_STAGE);
        let for_misses = on_misses.missing_slots(channel).div_ceil(SLOTS_PER_STAGE);
        // The slack is an estimate, so only the slots that hits need may use more than half of it.
        let wanted = u32::max(for_hits.min(slack), for_misses.min(slack / 2));
        Budget {
            wanted,
            affordable: wanted.max(slack / 2),
        }
    }

    fn merge(&mut self, other: Budget) {
        self.wanted = self.wanted.max(other.wanted);
        self.affordable = self.affordable.min(other.affordable);
    }
}

/// Stages the hops that several channels share, from the root outwards. A hop gets a stage if some
/// channel behind it wants one and all of them can afford one.
fn stage_shared_hops(tree: &mut RouteTree, users: &[u32], budgets: &mut [Budget]) {
    // For each hop, the most that a channel behind it wants and the least that one can afford.
    let nothing = Budget {
        wanted: 0,
        affordable: u32::MAX,
    };
    let mut behind = vec![nothing; tree.hops.len()];
    for tap in &tree.taps {
        if let Some(hop) = tap.last_hop {
            behind[hop].merge(budgets[tap.channel]);
        }
    }
    for (index, hop) in tree.hops.iter().enumerate().rev() {
        if let Some(parent) = hop.parent {
            let child = behind[index];
            behind[parent].merge(child);
        }
    }

    // For each hop, the stages that have been added between the root and its end.
    let mut added: Vec<u32> = Vec::with_capacity(tree.hops.len());
    for (index, hop) in tree.hops.iter_mut().enumerate() {
        let before = hop.parent.map_or(0, |parent| added[parent]);
        let is_useful = before < behind[index].wanted.min(behind[index].affordable);
        let gets_stage = users[index] > 1 && !hop.staged && is_useful;
        hop.staged |= gets_stage;
        added.push(before + u32::from(gets_stage));
    }
    for tap in &tree.taps {
        let budget = &mut budgets[tap.channel];
        let gained = tap.last_hop.map_or(0, |hop| added[hop]);
        budget.wanted = budget.wanted.saturating_sub(gained);
    }
}

/// Stages a tap, and then the hops that no other channel shares.
/// Returns the number of stages added, which is from 1 to `wanted`: the router stages no tap.
fn stage_unshared_path(tree: &mut RouteTree, tap: usize, users: &[u32], wanted: u32) -> u32 {
    tree.taps[tap].staged = true;
    let hops: Vec<usize> = tree
        .path_back(tree.taps[tap])
        .take_while(|&hop| users[hop] == 1)
        .filter(|&hop| !tree.hops[hop].staged)
        .take(wanted as usize - 1)
        .collect();
    for &hop in &hops {
        tree.hops[hop].staged = true;
    }
    1 + hops.len() as u32
}

/// Adds up to `wanted` stages to a channel by round trips. The first is from its consumer's switch.
/// If tracks are short there, more start at the switches of the path that it has to itself.
///
/// A hop must come after its parent, so that part of the path is laid anew. The new hops inherit
/// the tracks, and the caller removes the old ones.
fn add_detours(
    tree: &mut RouteTree,
    tap: usize,
    users: &[u32],
    wanted: u32,
    usage: &mut TrackUsage,
) {
    let unshared = tree
        .path_back(tree.taps[tap])
        .take_while(|&hop| users[hop] == 1);
    let mut path: Vec<Hop> = unshared.map(|hop| tree.hops[hop]).collect();
    path.reverse();
    let at_consumer = round_trip(tree.taps[tap].cell, tree.width, wanted, usage);
    let mut added = at_consumer.len() as u32;

    let mut steps = Vec::new();
    let mut last_hop = tree.taps[tap].last_hop;
    if added < wanted
        && let Some(first) = path.first()
    {
        last_hop = first.parent;
        // These hops all have stages already, or no detour would be wanted.
        for Hop { step, .. } in path {
            let left = wanted.saturating_sub(added);
            let trip = round_trip(step.bundle.cell, tree.width, left, usage);
            added += trip.len() as u32;
            steps.extend(trip);
            steps.push(step);
        }
    }
    for step in steps.into_iter().chain(at_consumer) {
        let hop = tree.add_hop(last_hop, step);
        tree.hops[hop].staged = true;
        last_hop = Some(hop);
    }
    tree.taps[tap].last_hop = last_hop;
    // A round trip has an even number of hops, so it may bring one stage too many.
    if added > wanted {
        tree.taps[tap].staged = false;
    }
}

/// Takes the tracks for a round trip of up to `wanted` steps, or one more, and returns its steps.
///
/// The trip is a depth-first walk that always takes the freest tracks, and backtracks where none
/// is free. Each step outward also reserves the track back, so the trip can always be closed.
fn round_trip(start: Cell, width: Width, wanted: u32, usage: &mut TrackUsage) -> Vec<Step> {
    let mut cell = start;
    let mut steps = Vec::new();
    let mut steps_back: Vec<Step> = Vec::new();
    loop {
        let length_if_closed = (steps.len() + steps_back.len()) as u32;
        let step = if length_if_closed < wanted
            && let Some(outward) = freest_step(cell, width, usage)
        {
            let back = outward.reversed();
            usage.take(outward.bundle);
            usage.take(back.bundle);
            steps_back.push(back);
            outward
        } else if let Some(back) = steps_back.pop() {
            back
        } else {
            return steps;
        };
        steps.push(step);
        cell = step.end;
    }
}

/// Returns the step from a switch that has most tracks free both ways, if it has any.
fn freest_step(cell: Cell, width: Width, usage: &TrackUsage) -> Option<Step> {
    let step_toward = |toward: Direction| {
        let end = usage.neighbour(cell, toward)?;
        let bundle = Bundle {
            cell,
            toward,
            width,
        };
        Some(Step { bundle, end })
    };
    let free_both_ways =
        |step: &Step| i64::min(usage.free(step.bundle), usage.free(step.reversed().bundle));
    Direction::ALL
        .into_iter()
        .filter_map(step_toward)
        .filter(|step| free_both_ways(step) > 0)
        .max_by_key(free_both_ways)
}
