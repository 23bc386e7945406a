//! Gives each routed channel the room that it still lacks, as extra stages: first at the switches that only it
//! passes, then on a detour over free tracks.
//!
//! A stage adds two slots and a cycle. It goes only where the schedule has that cycle to spare, so no loop gets
//! slower. No bundle goes over capacity; where tracks run out, a channel stays short of room.

use super::wiring::{Bundle, Hop, Tree, Usage, Wiring};
use crate::machine::fabric::{Cell, Direction};
use crate::machine::graph::throughput::{Accesses, Model};

const MOST_EXTRA_STAGES: u32 = 256;

/// Returns about the fraction by which the channel that stays shortest of room slows the run.
pub fn match_slack(model: &Model, wiring: &mut Wiring) -> f32 {
    let stages = wiring.stages();
    let [hit, miss] = [Accesses::Hit, Accesses::Miss]
        .map(|accesses| model.schedule(accesses, |at| stages[at]).balanced());
    let wanted = |channel: usize| {
        let slack = hit.slack(channel).min(i64::from(MOST_EXTRA_STAGES)) as u32;
        // The slack is an estimate, so room that only misses need may not use all of it.
        let for_misses = miss.missing_slots(channel).div_ceil(2).min(slack / 2);
        hit.missing_slots(channel)
            .div_ceil(2)
            .min(slack)
            .max(for_misses)
    };
    let mut needs = Vec::new();
    for (at, tree) in wiring.trees.iter().enumerate() {
        needs.extend(
            tree.taps
                .iter()
                .enumerate()
                .map(|(tap, data)| (at, tap, data.channel)),
        );
    }
    needs.retain(|&(.., channel)| wanted(channel) > 0);
    // Short detours go first, as long ones can lead away from where tracks are scarce.
    needs.sort_by(|&(.., a), &(.., b)| {
        model
            .channel(b)
            .heat
            .total_cmp(&model.channel(a).heat)
            .then(wanted(a).cmp(&wanted(b)))
    });
    let users: Vec<Vec<u32>> = wiring.trees.iter().map(count_users).collect();
    for (at, tap, channel) in needs {
        let tree = &mut wiring.trees[at];
        let left = stage_own_path(tree, tap, &users[at], wanted(channel));
        add_detour(tree, tap, left, &mut wiring.usage);
    }
    let shortfall = |(channel, now): (usize, u32)| {
        let lacking = hit
            .missing_slots(channel)
            .saturating_sub(2 * (now - stages[channel]));
        model.channel(channel).heat * lacking as f32
            / model.channel(channel).capacity_with(now) as f32
    };
    wiring
        .stages()
        .into_iter()
        .enumerate()
        .map(shortfall)
        .fold(0.0, f32::max)
}

/// For each hop, how many channels pass it.
fn count_users(tree: &Tree) -> Vec<u32> {
    let mut users = vec![0; tree.hops.len()];
    tree.taps
        .iter()
        .filter_map(|tap| tap.after)
        .for_each(|hop| users[hop] += 1);
    for (at, hop) in tree.hops.iter().enumerate().rev() {
        if let Some(before) = hop.after {
            users[before] += users[at];
        }
    }
    users
}

/// Adds at least one stage and at most `wanted`, and returns how many are still wanted.
fn stage_own_path(tree: &mut Tree, tap: usize, users: &[u32], wanted: u32) -> u32 {
    tree.taps[tap].staged = true;
    let own = tree.path(tree.taps[tap]).take_while(|&hop| users[hop] == 1);
    let unstaged: Vec<usize> = own
        .filter(|&hop| !tree.hops[hop].staged)
        .take(wanted as usize - 1)
        .collect();
    unstaged
        .iter()
        .for_each(|&hop| tree.hops[hop].staged = true);
    wanted - 1 - unstaged.len() as u32
}

/// Leads a channel from its consumer's switch on a round trip, always towards the freest tracks.
fn add_detour(tree: &mut Tree, tap: usize, wanted: u32, usage: &mut Usage) {
    let (mut cell, mut after, width) = (tree.taps[tap].cell, tree.taps[tap].after, tree.width);
    // The ways back are reserved on the way out, so the trip can always be closed.
    let mut ways_back: Vec<(Bundle, Cell)> = Vec::new();
    let mut laid = 0;
    loop {
        let pairs = Direction::ALL.into_iter().filter_map(|toward| {
            let next = usage.neighbour(cell, toward)?;
            Some((
                Bundle {
                    cell,
                    toward,
                    width,
                },
                Bundle {
                    cell: next,
                    toward: toward.opposite(),
                    width,
                },
            ))
        });
        let free = |&(out, back): &(Bundle, Bundle)| usage.free(out).min(usage.free(back));
        let onward = pairs
            .max_by_key(free)
            .filter(|pair| free(pair) > 0 && laid + (ways_back.len() as u32) < wanted);
        let step = onward.map(|(out, back)| {
            usage.take(out);
            usage.take(back);
            ways_back.push((back, cell));
            (out, back.cell)
        });
        let Some((bundle, end)) = step.or_else(|| ways_back.pop()) else {
            break;
        };
        tree.hops.push(Hop {
            after,
            bundle,
            end,
            depth: tree.depth(after) + 1,
            staged: true,
        });
        (cell, after, laid) = (end, Some(tree.hops.len() - 1), laid + 1);
    }
    // A round trip has an even number of hops, so it may bring one stage too many.
    tree.taps[tap].staged = laid <= wanted;
    tree.taps[tap].after = after;
}
