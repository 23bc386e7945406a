//! Plans the splits that make a program faster.
//!
//! Nests that share a phase share its PEs, but they may overlap, and are configured together. A
//! phase pays for its configuration each time that it runs. So the question is how to group the
//! nests of each region, and dynamic programming answers it: the best plan up to a nest is the best
//! plan up to some earlier one, and one phase for the rest. A branch or a loop that holds several
//! nests may be opened instead, and then has the best plans of its regions.
//!
//! The estimates are those from which the pass `schedule` will choose.

use std::ops::{Add, Range};

use rustc_hash::FxHashMap;

use super::items::{Item, Reader, resources_of, time_of};
use super::piece::{Piece, Plan};
use super::size_tests::{SizeTest, add_size_tests};
use crate::ir::analysis::{Definitions, Ranges, Roots};
use crate::ir::passes::costs::Costs;
use crate::ir::passes::nests::choices_of_nests;
use crate::ir::passes::options::PassOptions;
use crate::ir::passes::resources::{Choice, share_out};
use crate::ir::passes::weights::Weights;
use crate::ir::{Inst, InstId};

/// The cycles of a phase besides its configuration and its loops: its pipelines fill and drain, and
/// its kept words are read out.
const CYCLES_OF_A_CHANGE: f64 = 100.0;
/// A program stays whole unless its phases are estimated to take at most this part of its time.
const CLEARLY_FASTER: f64 = 0.9;
/// A loop with more iterations is opened only if a test at run time finds its nests large enough.
const MOST_TRIPS_WITHOUT_TEST: f64 = 4.0;
/// That test asks for so many times the work at which opening breaks even, because the schedules
/// are less efficient on small nests than the estimates say.
const MARGIN_OF_THE_TEST: f64 = 1.5;
/// Larger groups are not tried, which keeps planning linear in the number of nests.
const MOST_NESTS_IN_A_GROUP: usize = 12;

/// Returns whether a piece has enough loops to be worth a plan.
pub fn may_gain(piece: &Piece) -> bool {
    let is_innermost_loop = |inst: &Inst| inst.op.is_loop() && !inst.holds_loop();
    piece.flat.function.body.count(is_innermost_loop) >= 2
}

/// Returns the plan for a piece whose nests are prepared, unless it is best in one phase.
pub fn plan_for_speed(piece: &mut Piece, options: PassOptions) -> Option<Plan> {
    let flat = &mut piece.flat;
    let choices = choices_of_nests(&mut flat.function, &flat.signature, &flat.tables, options);
    let body = &flat.function.body;
    let intervals = Ranges::intervals(&flat.function, &flat.signature);
    let definitions = Definitions::of(body);
    let mut reader = Reader {
        choices,
        roots: Roots::new(&flat.function),
        weights: Weights::new(body, &intervals, &definitions),
        definitions: &definitions,
        costs: options.costs,
        nests: Vec::new(),
    };
    let items = reader.items(body);
    let planner = Planner {
        nests: reader.nests,
        costs: options.costs,
    };
    let in_one_phase = planner.cycles_of_phase(&items, 0..items.len(), 1.0);
    let best = planner.best_plan(&items, 1.0);
    if best.cycles.total() >= CLEARLY_FASTER * in_one_phase.total() {
        return None;
    }

    let mut tests = FxHashMap::default();
    body.visit(&mut |inst| {
        if let Some(&break_even) = best.break_evens.get(&inst.id) {
            let part = MARGIN_OF_THE_TEST * break_even;
            let test = SizeTest::of(inst, part, &reader.weights, &definitions);
            tests.extend(test.map(|test| (inst.id, test)));
        }
    });
    let mut plan = best.plan;
    add_size_tests(&mut flat.function, &tests, &mut plan);
    Some(plan)
}

struct Planner<'a> {
    nests: Vec<Vec<Choice>>,
    costs: Costs<'a>,
}

#[derive(Clone, Copy, Default)]
struct Cycles {
    /// In the nests.
    working: f64,
    /// In configuring, and in the changes of phase.
    changing: f64,
}

impl Cycles {
    fn total(self) -> f64 {
        self.working + self.changing
    }
}

impl Add for Cycles {
    type Output = Cycles;

    fn add(self, other: Cycles) -> Cycles {
        Cycles {
            working: self.working + other.working,
            changing: self.changing + other.changing,
        }
    }
}

/// A plan, with the estimate for it.
#[derive(Default)]
struct Outcome {
    cycles: Cycles,
    plan: Plan,
    /// For each opened loop that could also stay in one phase, the part of the guessed work at
    /// which the two would be equally fast.
    break_evens: FxHashMap<InstId, f64>,
}

impl Outcome {
    fn add_plan(&mut self, other: &Outcome) {
        self.plan.add(&other.plan);
        self.break_evens.extend(&other.break_evens);
    }
}

/// The last step of the best plan for the first few *groups* of a region. A group is an item that
/// has nests, and the plain items before it.
struct Step {
    /// The cycles of that whole plan.
    cycles: Cycles,
    /// The first group that this step covers.
    first_group: usize,
    /// The plan inside the group, if it is opened.
    inside: Outcome,
}

impl Planner<'_> {
    /// Returns the best plan for a region that runs so many times.
    fn best_plan(&self, items: &[Item], runs: f64) -> Outcome {
        let leads = |&at: &usize| !items[at].nests.is_empty() && !items[at].is_fill;
        let leaders: Vec<usize> = (0..items.len()).filter(leads).collect();
        if leaders.is_empty() {
            return Outcome {
                cycles: self.cycles_of_phase(items, 0..items.len(), runs),
                ..Outcome::default()
            };
        }
        let mut steps: Vec<Step> = Vec::new();
        while steps.len() < leaders.len() {
            steps.push(self.best_step(items, &leaders, &steps, runs));
        }

        let mut best = Outcome {
            cycles: steps[steps.len() - 1].cycles,
            ..Outcome::default()
        };
        let mut groups_left = steps.len();
        while let Some(last) = groups_left.checked_sub(1) {
            best.add_plan(&steps[last].inside);
            groups_left = steps[last].first_group;
            if let Some(before) = groups_left.checked_sub(1) {
                best.plan.cuts.insert(items[leaders[before]].id);
            }
        }
        best
    }

    /// Returns the best way to cover the group after those of `steps`. `leaders` has the position
    /// of each group's item with nests.
    fn best_step(&self, items: &[Item], leaders: &[usize], steps: &[Step], runs: f64) -> Step {
        let group = steps.len();
        let start_of = |group: usize| match group {
            0 => 0,
            _ if group == leaders.len() => items.len(),
            _ => leaders[group - 1] + 1,
        };
        let cycles_before = |group: usize| {
            group
                .checked_sub(1)
                .map_or(Cycles::default(), |it| steps[it].cycles)
        };

        let mut candidates = Vec::new();
        for first_group in (0..=group).rev().take(MOST_NESTS_IN_A_GROUP) {
            let phase = start_of(first_group)..start_of(group + 1);
            let fits = resources_of(&items[phase.clone()]).fits(self.costs.resources());
            if !fits && first_group < group {
                break;
            }
            candidates.push(Step {
                cycles: cycles_before(first_group) + self.cycles_of_phase(items, phase, runs),
                first_group,
                inside: Outcome::default(),
            });
        }
        let leader = &items[leaders[group]];
        if leader.may_open {
            let entry = self.cycles_of_phase(items, start_of(group)..leaders[group], runs);
            let opened = self.best_plan_inside(items, leaders[group], runs);
            candidates.push(Step {
                cycles: cycles_before(group) + entry + opened.cycles,
                first_group: group,
                inside: opened,
            });
        }
        let best = candidates
            .into_iter()
            .min_by(|a, b| a.cycles.total().total_cmp(&b.cycles.total()));
        best.expect("a group can have a phase of its own")
    }

    /// Returns the best plan that opens the item at `position`.
    fn best_plan_inside(&self, items: &[Item], position: usize, runs: f64) -> Outcome {
        let item = &items[position];
        let mut opened = Outcome::default();
        opened.plan.opened.insert(item.id);
        for region in &item.regions {
            let outcome = self.best_plan(region, runs * item.trips);
            opened.cycles = opened.cycles + outcome.cycles;
            opened.add_plan(&outcome);
        }
        if item.trips > MOST_TRIPS_WITHOUT_TEST && item.resources.fits(self.costs.resources()) {
            let closed = self.cycles_of_phase(items, position..position + 1, runs);
            let saved = closed.working - opened.cycles.working;
            let spent = opened.cycles.changing - closed.changing;
            opened.break_evens.insert(item.id, spent / saved);
        }
        opened
    }

    /// Estimates all `runs` of one phase that has some of a region's items.
    fn cycles_of_phase(&self, items: &[Item], phase: Range<usize>, runs: f64) -> Cycles {
        let in_phase = &items[phase.clone()];
        let first_nest = in_phase.first().map_or(0, |item| item.nests.start);
        let nests = &self.nests[first_nest..in_phase.last().map_or(0, |item| item.nests.end)];
        let with_configuration = |choice: &Choice| Choice {
            cycles: choice.cycles + runs * self.costs.configuration_cycles(choice.resources),
            ..*choice
        };
        let offered = nests
            .iter()
            .map(|it| it.iter().map(with_configuration).collect());
        let offered: Vec<Vec<Choice>> = offered.collect();

        let mut resources = resources_of(in_phase);
        let grants = share_out(&offered, self.costs.resources() - resources);
        let mut chosen = Vec::new();
        for (choices, grant) in nests.iter().zip(grants) {
            resources += choices[grant.choice].resources - choices[0].resources;
            chosen.push(choices[grant.choice]);
        }
        let time = time_of(items, phase, &|nest| chosen[nest - first_nest]);
        Cycles {
            working: time.cycles(),
            changing: runs * (self.costs.configuration_cycles(resources) + CYCLES_OF_A_CHANGE),
        }
    }
}
