//! Estimates the PEs and ports that code will take, and shares the fabric out among loop nests.
//!
//! Each nest offers *choices*, with the cycles and the resources of each. Every nest starts with
//! its first choice, the loops as they are. Then, as in the greedy method for a knapsack, we take
//! the step to a faster choice that saves most cycles for its resources, until no step fits. With a
//! smaller budget, the steps that gain least are therefore the ones that are left out.

use std::ops::{Add, AddAssign, Mul, Sub};

use rustc_hash::FxHashSet;

use crate::ir::analysis::Definitions;
use crate::ir::{Inst, Op, Pace, Region, Value};
use crate::machine::fabric::Fabric;
use crate::machine::operator::{Class, Operator};

/// What the copies of a loop can run out of. `Steering` is the control PEs and the integer PEs
/// together, since a steering operator runs on either.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Integer,
    Steering,
    Multiplier,
    Float,
    Storage,
    Port,
}

impl Resource {
    const ALL: [Resource; 6] = [
        Resource::Integer,
        Resource::Steering,
        Resource::Multiplier,
        Resource::Float,
        Resource::Storage,
        Resource::Port,
    ];

    /// Returns the fabric's sites, and the fraction of them that may be planned for. The mapper
    /// needs the other storage PEs for slack matching, and some free PEs to route well.
    fn supply(self, fabric: &Fabric) -> f64 {
        let count = |class: Class| fabric.count(class) as f64;
        match self {
            Resource::Integer => 0.9 * count(Class::Integer),
            Resource::Steering => 0.85 * (count(Class::Control) + count(Class::Integer)),
            Resource::Multiplier => count(Class::Multiplier),
            Resource::Float => count(Class::Float),
            Resource::Storage => 0.4 * count(Class::Storage),
            Resource::Port => count(Class::Port),
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Resource::Integer => Class::Integer.description(),
            Resource::Steering => "control and integer PEs",
            Resource::Multiplier => Class::Multiplier.description(),
            Resource::Float => Class::Float.description(),
            Resource::Storage => Class::Storage.description(),
            Resource::Port => Class::Port.description(),
        }
    }
}

/// An amount of each resource.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Resources([f64; Resource::ALL.len()]);

impl Resources {
    /// Returns `count` sites of one class.
    pub fn sites(class: Class, count: f64) -> Resources {
        let used: &[Resource] = match class {
            Class::Control => &[Resource::Steering],
            Class::Integer => &[Resource::Integer, Resource::Steering],
            Class::Multiplier => &[Resource::Multiplier],
            Class::Float => &[Resource::Float],
            Class::Storage => &[Resource::Storage],
            Class::Port => &[Resource::Port],
        };
        let mut resources = Resources::default();
        for &resource in used {
            resources.0[resource as usize] = count;
        }
        resources
    }

    /// Returns what `count` integer operators take, with a buffer in front of each.
    fn buffered_operators(count: u32) -> Resources {
        let one = Resources::sites(Class::Integer, 1.0) + Resources::sites(Class::Storage, 1.0);
        one * f64::from(count)
    }

    /// Returns all that may be planned for on a fabric.
    pub fn of_fabric(fabric: &Fabric) -> Resources {
        Resources(Resource::ALL.map(|resource| resource.supply(fabric)))
    }

    /// Returns what an instruction takes, without its regions.
    pub fn of_operation(inst: &Inst, definitions: &Definitions) -> Resources {
        let is_shift = |divisor: Value| {
            let word = definitions.constant(divisor);
            word.is_some_and(u64::is_power_of_two)
        };
        let class = match inst.op {
            Op::Scalar(op) if op.keeps_the_word() => return Resources::default(),
            Op::Scalar(op) => match Operator::Arithmetic(op).classes()[0] {
                Class::Multiplier if is_shift(inst.args[1]) => Class::Integer,
                class => class,
            },
            Op::Queue { buffers } => return Resources::sites(Class::Storage, buffers.into()),
            Op::Access(_) | Op::Fused(_) | Op::Fence | Op::Cluster(_) | Op::Print(_) => Class::Port,
            Op::Announce { .. } => Class::Port,
            Op::Prefetch { .. } => return Resources::buffered_operators(1),
            Op::While(Pace::Ahead { .. }) => return Resources::buffered_operators(2),
            Op::Check(_) if !inst.shown_values().is_empty() => {
                // The condition and each value have a check, and a steering operator before it.
                let count = 1.0 + inst.shown_values().len() as f64;
                let checks = Resources::sites(Class::Integer, count);
                return checks + Resources::sites(Class::Control, count);
            }
            Op::For(_) | Op::Check(_) => Class::Integer,
            op if op.is_leaf() || op.is_annotation() => return Resources::default(),
            _ => Class::Control,
        };
        Resources::sites(class, 1.0)
    }

    /// Returns what an instruction takes, with its regions and the steering into and out of them.
    pub fn of_inst(inst: &Inst, definitions: &Definitions) -> Resources {
        let mut total = Resources::of_operation(inst, definitions);
        for region in &inst.regions {
            total += Resources::of_region(region, definitions);
        }
        if !inst.regions.is_empty() && inst.op != Op::Lanes {
            let steered = values_from_outside(inst, definitions) + inst.results.len();
            total += Resources::sites(Class::Control, steered as f64);
        }
        total
    }

    pub fn of_region(region: &Region, definitions: &Definitions) -> Resources {
        let insts = region.insts.iter();
        insts.fold(Resources::default(), |total, inst| {
            total + Resources::of_inst(inst, definitions)
        })
    }

    /// Returns the greatest share that this takes of any of a fabric's resources.
    pub fn share_of(self, whole: Resources) -> f64 {
        self.greatest_share(whole).1
    }

    /// Returns the number of operators.
    pub fn operators(self) -> f64 {
        self.0.iter().sum::<f64>() - self.0[Resource::Integer as usize]
    }

    pub fn fits(self, budget: Resources) -> bool {
        self.0
            .iter()
            .zip(budget.0)
            .all(|(&used, most)| used <= most)
    }

    /// Returns a resource of which `spare` has too little for this, if there is one.
    pub fn lacking_in(self, spare: Resources) -> Option<Resource> {
        let spare = spare.at_least(Resources::default());
        let is_lacking = |&it: &Resource| self.0[it as usize] > spare.0[it as usize];
        Resource::ALL.into_iter().find(is_lacking)
    }

    /// Returns the resource of which this takes the greatest share of `whole`, and that share.
    pub fn greatest_share(self, whole: Resources) -> (Resource, f64) {
        let shares = Resource::ALL.map(|it| (it, self.share(it, whole)));
        let greatest = shares.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        greatest.expect("there are resources")
    }

    fn share(self, resource: Resource, whole: Resources) -> f64 {
        self.0[resource as usize] / whole.0[resource as usize].max(1.0)
    }

    /// Returns the greater amount of each resource.
    pub fn at_least(self, other: Resources) -> Resources {
        Resources(std::array::from_fn(|at| self.0[at].max(other.0[at])))
    }
}

impl Add for Resources {
    type Output = Resources;

    fn add(self, other: Resources) -> Resources {
        Resources(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl AddAssign for Resources {
    fn add_assign(&mut self, other: Resources) {
        *self = *self + other;
    }
}

impl Sub for Resources {
    type Output = Resources;

    fn sub(self, other: Resources) -> Resources {
        self + other * -1.0
    }
}

impl Mul<f64> for Resources {
    type Output = Resources;

    fn mul(self, factor: f64) -> Resources {
        Resources(self.0.map(|amount| amount * factor))
    }
}

/// Counts the values, other than immediates, that an instruction's regions take from outside.
fn values_from_outside(inst: &Inst, definitions: &Definitions) -> usize {
    let mut used: FxHashSet<Value> = FxHashSet::default();
    for region in &inst.regions {
        region.each_use(&mut |value| used.extend((!definitions.is_leaf(value)).then_some(value)));
    }
    used.difference(&inst.defined_values()).count()
}

/// The estimate for one way to lay a nest out.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// With the time to configure its operators.
    pub cycles: f64,
    pub resources: Resources,
    pub limit: Limit,
}

/// What sets the speed of a choice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// Its copies all start an iteration as often as their recurrences allow.
    Copies,
    Banks,
    /// The path between the cache and memory.
    Bandwidth,
    /// The packet network between tiles.
    Network,
}

impl Limit {
    /// Takes the cycles that each limit alone would need. One that is nearly reached counts, since
    /// further copies would then gain nothing.
    pub fn of(starts: f64, banks: f64, network: f64, bandwidth: f64) -> Limit {
        const NEARLY: f64 = 0.8;
        if bandwidth >= starts.max(banks).max(network) {
            Limit::Bandwidth
        } else if network > banks && network >= NEARLY * starts {
            Limit::Network
        } else if banks >= NEARLY * starts {
            Limit::Banks
        } else {
            Limit::Copies
        }
    }
}

/// The choice that a nest is given.
#[derive(Clone, Copy)]
pub struct Grant {
    /// Its position among the nest's choices.
    pub choice: usize,
    /// What a clearly faster choice would have needed more of, if there is one.
    pub short_of: Option<Resource>,
    pub limit: Limit,
}

/// A step must save this fraction of a nest's cycles. The estimates are not better than that.
const LEAST_GAIN: f64 = 0.02;
/// A nest's choice must save this fraction of the whole program's, or it would only crowd the
/// fabric.
const LEAST_OVERALL_GAIN: f64 = 0.002;

/// Gives each nest one of its choices. The first choices are paid for, and `spare` is what is left.
pub fn share_out(nests: &[Vec<Choice>], spare: Resources) -> Vec<Grant> {
    let whole = spare.at_least(Resources::default());
    let mut spare = whole;
    let mut current = vec![0; nests.len()];
    let mut steps: Vec<Option<Step>> = Vec::new();
    for choices in nests {
        steps.push(best_step(choices, 0, spare, whole));
    }
    loop {
        let offered = (0..nests.len()).filter_map(|nest| Some((nest, steps[nest]?)));
        let Some((nest, step)) = offered.max_by(|a, b| a.1.worth.total_cmp(&b.1.worth)) else {
            break;
        };
        if step.extra.fits(spare) {
            spare = spare - step.extra;
            current[nest] = step.to;
        }
        steps[nest] = best_step(&nests[nest], current[nest], spare, whole);
    }
    let total: f64 = nests
        .iter()
        .zip(&current)
        .map(|(it, &at)| it[at].cycles)
        .sum();
    for (choices, choice) in nests.iter().zip(&mut current) {
        if choices[0].cycles - choices[*choice].cycles < LEAST_OVERALL_GAIN * total {
            *choice = 0;
        }
    }
    let grant = |(choices, choice): (&Vec<Choice>, usize)| Grant {
        choice,
        short_of: short_of(choices, choices[choice], spare, whole),
        limit: choices[choice].limit,
    };
    nests.iter().zip(current).map(grant).collect()
}

/// A move from a nest's current choice to a faster one.
#[derive(Clone, Copy)]
struct Step {
    to: usize,
    extra: Resources,
    /// The cycles saved, over the shares of the fabric that the step takes.
    worth: f64,
}

fn best_step(choices: &[Choice], from: usize, spare: Resources, whole: Resources) -> Option<Step> {
    const LEAST_PRICE: f64 = 1e-3;
    let current = choices[from];
    let steps = choices.iter().enumerate().filter_map(|(to, choice)| {
        let saved = current.cycles - choice.cycles;
        let extra = choice.resources - current.resources;
        let price: f64 = Resource::ALL.map(|it| extra.share(it, whole)).iter().sum();
        let worth = saved / price.max(LEAST_PRICE);
        let is_useful = saved > LEAST_GAIN * current.cycles && extra.fits(spare);
        is_useful.then_some(Step { to, extra, worth })
    });
    steps.max_by(|a, b| a.worth.total_cmp(&b.worth))
}

/// Returns what keeps a nest from the clearly faster choice that comes nearest to fitting.
fn short_of(
    choices: &[Choice],
    given: Choice,
    spare: Resources,
    whole: Resources,
) -> Option<Resource> {
    const CLEARLY_FASTER: f64 = 0.9;
    let faster = choices
        .iter()
        .filter(|choice| choice.cycles < CLEARLY_FASTER * given.cycles);
    let lacks = faster.map(|it| (it.resources - given.resources - spare).greatest_share(whole));
    let (resource, _) = lacks.min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(resource)
}
