//! Plans the splits that make a program faster.
//!
//! Nests that share a phase share its PEs, but they may overlap, and are configured together. A
//! phase pays for its configuration each time that it runs. So the question is how to group the
//! nests of each region, and dynamic programming answers it: the best plan up to a nest is the best
//! plan up to some earlier one, and one phase for the rest. A branch or a loop that holds several
//! nests may be opened instead, and then has the best plans of its regions.
//!
//! The estimates are those from which the pass `schedule` will choose.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::piece::{Piece, Plan};
use crate::ir::analysis::{Definitions, Ranges, Root, Roots};
use crate::ir::passes::costs::Costs;
use crate::ir::passes::nests::choices_of_nests;
use crate::ir::passes::options::PassOptions;
use crate::ir::passes::resources::{Choice, Limit, Resources, share_out};
use crate::ir::passes::weights::Weights;
use crate::ir::{Inst, InstId, Region, Value};

/// The cycles of a phase besides its configuration and its loops: its pipelines fill and drain, and
/// its kept words are read out.
const CYCLES_OF_A_CHANGE: f64 = 100.0;
/// A program stays whole unless its phases are estimated to take at most this part of its time.
const CLEARLY_FASTER: f64 = 0.9;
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
    (best.cycles < CLEARLY_FASTER * in_one_phase).then_some(best.plan)
}

/// What the planner knows of one instruction.
struct Item {
    id: InstId,
    /// With one copy of each loop.
    resources: Resources,
    /// The earlier items of its region whose values or arrays it needs.
    waits_for: Vec<usize>,
    /// Its nests, among all of the function's.
    nests: Range<usize>,
    /// The items of its regions, unless it is a nest itself, or holds none.
    regions: Vec<Vec<Item>>,
    trips: f64,
    may_open: bool,
    /// It only gives a fresh array its first value, and so belongs with the nest that follows.
    is_fill: bool,
}

/// Turns instructions into items.
struct Reader<'a> {
    choices: FxHashMap<InstId, Vec<Choice>>,
    roots: Roots,
    weights: Weights<'a>,
    definitions: &'a Definitions,
    costs: Costs<'a>,
    /// The choices of the nests so far. Their cycles leave out the configuration.
    nests: Vec<Vec<Choice>>,
}

/// The items of a region that have used an array since it was last written.
#[derive(Default)]
struct ArrayUsers {
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl Reader<'_> {
    fn items(&mut self, region: &Region) -> Vec<Item> {
        let mut makers: FxHashMap<Value, usize> = FxHashMap::default();
        let mut users: FxHashMap<Root, ArrayUsers> = FxHashMap::default();
        let mut items = Vec::new();
        for inst in region.insts.iter().filter(|inst| !inst.op.is_leaf()) {
            let position = items.len();
            let mut item = self.item(inst);
            inst.each_use(&mut |value| item.waits_for.extend(makers.get(&value)));
            inst.visit(&mut |inner| {
                let Some(access) = inner.as_access() else {
                    return;
                };
                for &root in self.roots.of(access.base()) {
                    let users = users.entry(root).or_default();
                    item.waits_for.extend(users.writer);
                    if access.writes() {
                        item.waits_for.append(&mut users.readers);
                        users.writer = Some(position);
                    } else {
                        users.readers.push(position);
                    }
                }
            });
            item.waits_for.retain(|&earlier| earlier != position);
            makers.extend(inst.results.iter().map(|&result| (result, position)));
            items.push(item);
        }
        items
    }

    fn item(&mut self, inst: &Inst) -> Item {
        let first_nest = self.nests.len();
        let regions = match self.choices.remove(&inst.id) {
            Some(choices) => {
                self.nests.push(self.useful_choices(choices));
                Vec::new()
            }
            None => inst.regions.iter().map(|it| self.items(it)).collect(),
        };
        let info = inst.as_for().map(|for_loop| for_loop.info());
        let has_written_count = info.is_some_and(|info| info.copies.is_some());
        let is_helper = info.is_some_and(|info| info.weight == Some(0));
        Item {
            id: inst.id,
            resources: Resources::of_inst(inst, self.definitions),
            waits_for: Vec::new(),
            nests: first_nest..self.nests.len(),
            may_open: !regions.is_empty() && !has_written_count,
            is_fill: is_helper && !inst.holds_loop(),
            regions,
            trips: self.weights.trips(inst),
        }
    }

    /// Keeps the first choice, and each other one that is faster than all the smaller ones.
    fn useful_choices(&self, mut choices: Vec<Choice>) -> Vec<Choice> {
        for choice in &mut choices {
            choice.cycles -= self.costs.configuration_cycles(choice.resources);
        }
        let share = |choice: &Choice| choice.resources.share_of(self.costs.resources());
        choices[1..].sort_by(|a, b| share(a).total_cmp(&share(b)));
        let mut fewest_cycles = f64::INFINITY;
        choices.retain(|choice| {
            let is_faster = choice.cycles < fewest_cycles;
            fewest_cycles = fewest_cycles.min(choice.cycles);
            is_faster
        });
        choices
    }
}

struct Planner<'a> {
    nests: Vec<Vec<Choice>>,
    costs: Costs<'a>,
}

/// A plan, with the estimate for it.
#[derive(Default)]
struct Outcome {
    cycles: f64,
    plan: Plan,
}

/// The last step of the best plan for the first few *groups* of a region. A group is an item that
/// has nests, and the plain items before it.
struct Step {
    /// The cycles of that whole plan.
    cycles: f64,
    /// The first group that this step covers.
    first_group: usize,
    /// The plan inside the group, if it is opened.
    inside: Plan,
}

/// The time of some code that is in one phase.
#[derive(Clone, Copy, Default)]
struct Time {
    /// Along the longest chain of nests that wait for each other.
    critical_path: f64,
    /// The sum over the nests that keep the memory busy. Those gain nothing by overlapping.
    in_memory: f64,
}

impl Time {
    fn cycles(self) -> f64 {
        self.critical_path.max(self.in_memory)
    }
}

impl Planner<'_> {
    /// Returns the best plan for a region that runs so many times.
    fn best_plan(&self, items: &[Item], runs: f64) -> Outcome {
        let leads = |&at: &usize| !items[at].nests.is_empty() && !items[at].is_fill;
        let leaders: Vec<usize> = (0..items.len()).filter(leads).collect();
        if leaders.is_empty() {
            return Outcome {
                cycles: self.cycles_of_phase(items, 0..items.len(), runs),
                plan: Plan::default(),
            };
        }
        let mut steps: Vec<Step> = Vec::new();
        while steps.len() < leaders.len() {
            steps.push(self.best_step(items, &leaders, &steps, runs));
        }

        let mut plan = Plan::default();
        let mut groups_left = steps.len();
        while let Some(last) = groups_left.checked_sub(1) {
            plan.add(&steps[last].inside);
            groups_left = steps[last].first_group;
            if let Some(before) = groups_left.checked_sub(1) {
                plan.cuts.insert(items[leaders[before]].id);
            }
        }
        let cycles = steps[steps.len() - 1].cycles;
        Outcome { cycles, plan }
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
        let cycles_before = |group: usize| group.checked_sub(1).map_or(0.0, |it| steps[it].cycles);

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
                inside: Plan::default(),
            });
        }
        let leader = &items[leaders[group]];
        if leader.may_open {
            let entry = self.cycles_of_phase(items, start_of(group)..leaders[group], runs);
            let opened = self.best_plan_inside(leader, runs);
            candidates.push(Step {
                cycles: cycles_before(group) + entry + opened.cycles,
                first_group: group,
                inside: opened.plan,
            });
        }
        let best = candidates
            .into_iter()
            .min_by(|a, b| a.cycles.total_cmp(&b.cycles));
        best.expect("a group can have a phase of its own")
    }

    fn best_plan_inside(&self, item: &Item, runs: f64) -> Outcome {
        let mut total = Outcome::default();
        total.plan.opened.insert(item.id);
        for region in &item.regions {
            let outcome = self.best_plan(region, runs * item.trips);
            total.cycles += outcome.cycles;
            total.plan.add(&outcome.plan);
        }
        total
    }

    /// Estimates all `runs` of one phase that has some of a region's items.
    fn cycles_of_phase(&self, items: &[Item], phase: Range<usize>, runs: f64) -> f64 {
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
        time.cycles() + runs * (self.costs.configuration_cycles(resources) + CYCLES_OF_A_CHANGE)
    }
}

fn resources_of(items: &[Item]) -> Resources {
    let each = items.iter().map(|item| item.resources);
    each.fold(Resources::default(), |total, more| total + more)
}

/// Schedules each of the items in `range` as soon as those that it waits for have finished.
fn time_of(items: &[Item], range: Range<usize>, choice_of: &dyn Fn(usize) -> Choice) -> Time {
    let mut total = Time::default();
    let mut finishes: Vec<f64> = Vec::new();
    for item in &items[range.clone()] {
        let awaited = item.waits_for.iter();
        let awaited = awaited.filter_map(|earlier| earlier.checked_sub(range.start));
        let start = awaited.map(|it| finishes[it]).fold(0.0, f64::max);
        let time = time_of_item(item, choice_of);
        let finish = start + time.cycles();
        finishes.push(finish);
        total.critical_path = total.critical_path.max(finish);
        total.in_memory += time.in_memory;
    }
    total
}

fn time_of_item(item: &Item, choice_of: &dyn Fn(usize) -> Choice) -> Time {
    let mut total = Time::default();
    if item.nests.is_empty() {
        return total;
    }
    if item.regions.is_empty() {
        let choice = choice_of(item.nests.start);
        total.critical_path = choice.cycles;
        if choice.limit != Limit::Copies {
            total.in_memory = choice.cycles;
        }
    }
    for region in &item.regions {
        let time = time_of(region, 0..region.len(), choice_of);
        total.critical_path += time.critical_path;
        total.in_memory += time.in_memory;
    }
    total
}
