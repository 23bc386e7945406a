//! The view that `gain` has of a function: a tree of *items*, each with its resources, its nests
//! and the items that it waits for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::analysis::{Definitions, Root, Roots};
use crate::ir::passes::costs::Costs;
use crate::ir::passes::resources::{Choice, Limit, Resources};
use crate::ir::passes::weights::Weights;
use crate::ir::{Inst, InstId, Region, Value};

/// What the planner knows of one instruction.
pub struct Item {
    pub id: InstId,
    /// With one copy of each loop.
    pub resources: Resources,
    /// The earlier items of its region whose values or arrays it needs.
    pub waits_for: Vec<usize>,
    /// Its nests, among all of the function's.
    pub nests: Range<usize>,
    /// The items of its regions, unless it is a nest itself, or holds none.
    pub regions: Vec<Vec<Item>>,
    pub trips: f64,
    pub may_open: bool,
    /// It only gives a fresh array its first value, and so belongs with the nest that follows.
    pub is_fill: bool,
}

/// Turns instructions into items.
pub struct Reader<'a> {
    pub choices: FxHashMap<InstId, Vec<Choice>>,
    pub roots: Roots,
    pub weights: Weights<'a>,
    pub definitions: &'a Definitions,
    pub costs: Costs<'a>,
    /// The choices of the nests so far. Their cycles leave out the configuration.
    pub nests: Vec<Vec<Choice>>,
}

/// The items of a region that have used an array since it was last written.
#[derive(Default)]
struct ArrayUsers {
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl Reader<'_> {
    pub fn items(&mut self, region: &Region) -> Vec<Item> {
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

/// The time of some code that is in one phase.
#[derive(Clone, Copy, Default)]
pub struct Time {
    /// Along the longest chain of nests that wait for each other.
    critical_path: f64,
    /// The sum over the nests that keep the memory busy. Those gain nothing by overlapping.
    in_memory: f64,
}

impl Time {
    pub fn cycles(self) -> f64 {
        self.critical_path.max(self.in_memory)
    }
}

pub fn resources_of(items: &[Item]) -> Resources {
    let each = items.iter().map(|item| item.resources);
    each.fold(Resources::default(), |total, more| total + more)
}

/// Schedules each of the items in `range` as soon as those that it waits for have finished.
pub fn time_of(items: &[Item], range: Range<usize>, choice_of: &dyn Fn(usize) -> Choice) -> Time {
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
