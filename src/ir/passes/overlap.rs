//! Chooses lanes and unrolling for the loops that `nests::schedule` could not lay out, such as
//! those whose bounds or addresses depend on data. It only marks the loops, for the `lanes` and
//! `unroll` passes.
//!
//! ```text
//! for r in 0..n {                               par(10) for r in 0..n {
//!     y[r] = sum of v[k] * x[cols[k]]     =>        y[r] = sum of v[k] * x[cols[k]]
//! }                                             }
//! ```
//!
//! The lanes go to the nearest loop around an innermost one whose iterations are independent, since
//! they then overlap that loop's recurrences. If there is none, the innermost loop gets them
//! itself, or is unrolled if it computes a sum that may be reordered. The cost model chooses their
//! number, and whether each lane interleaves several iterations as `irregular::threads`.
//!
//! Legal when dependence analysis proves the iterations independent, or the source promises it, and
//! every state variable is a reduction.

use rustc_hash::FxHashMap;

use super::accumulation::{FloatOrder, only_reduces};
use super::initiation::Recurrences;
use super::irregular::{QueueDemand, Threads};
use super::network::Flits;
use super::options::PassOptions;
use super::remarks::{Remarks, Transformation};
use super::resources::{Choice, Grant, Limit, Resources, share_out};
use super::weights::{Chain, Weights};
use crate::base::value::Signature;
use crate::ir::analysis::{Accesses, Definitions, Intervals, Ranges};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{ForLoop, Function, Inst, InstId, LoopInfo, Op, Region};

const COUNTS: [u32; 14] = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64];
const MOST_LANES_WITH_HEAP: u32 = 8;
/// The cycles that a run of a loop takes beyond its iterations, if the next run must wait for it.
const DRAIN_CYCLES: f64 = 30.0;
/// Lanes on an outer loop take the place of the schedules inside it, if the loops that have no
/// schedule take at least this fraction of its time.
const LEAST_UNSCHEDULED_SHARE: f64 = 0.2;

pub fn plan_overlap(
    function: &mut Function,
    signature: &Signature,
    options: PassOptions,
    remarks: &mut Remarks,
) {
    let accesses = Accesses::new(function, signature);
    let intervals = Ranges::intervals(function, signature);
    let definitions = Definitions::of(&function.body);
    let overlap = Overlap::new(&function.body, &accesses, &intervals, &definitions, options);
    let offers = overlap.offers(&function.body, &[]);
    let choices: Vec<Vec<Choice>> = offers.iter().map(|offer| offer.choices.clone()).collect();
    let spare = options.budget() - Resources::of_region(&function.body, &definitions);
    let mut decisions: FxHashMap<InstId, (Plan, Grant)> = FxHashMap::default();
    for (offer, grant) in offers.iter().zip(share_out(&choices, spare)) {
        decisions.insert(offer.inst, (offer.plans[grant.choice], grant));
    }

    rewrite(function, |builder, mut inst| {
        let (Some(&(plan, grant)), Some(for_loop)) = (decisions.get(&inst.id), inst.as_for())
        else {
            return Rewrite::Keep(inst);
        };
        let span = inst.origin.span;
        let name = remarks.loop_name(span);
        let copies = plan.copies;
        let is_innermost = accesses.loops.is_innermost(for_loop.id());
        let unrolls = is_innermost && !for_loop.final_state().is_empty();
        if copies > 1 && unrolls {
            let message = format!("unrolled {name} by {copies}");
            remarks.did(span, Transformation::Unroll, message);
        } else if copies > 1 {
            let message = format!("gave {copies} lanes to {name}");
            remarks.did(span, Transformation::Lanes, message);
        }
        if copies > 1 || plan.threads.is_some() {
            inst.op = Op::For(LoopInfo {
                parallel: !unrolls,
                copies: Some(copies),
                ..for_loop.info()
            });
        }
        if let Some(threads) = plan.threads {
            let inner = threads.apply(builder, &mut inst, &definitions);
            let message = format!(
                "interleaved {} iterations of {name} in each copy of {}",
                threads.count,
                remarks.loop_name(inner.origin.span)
            );
            remarks.did(span, Transformation::Threads, message);
        }
        remarks.ran_out(span, grant);
        Rewrite::Keep(inst)
    });
}

/// One way to lay a loop out.
#[derive(Clone, Copy)]
struct Plan {
    copies: u32,
    threads: Option<Threads>,
}

/// A loop that may have copies. Its first plan leaves it as it is.
pub struct Offer {
    pub inst: InstId,
    plans: Vec<Plan>,
    /// The estimate for each plan.
    pub choices: Vec<Choice>,
}

/// The estimated work of the innermost loops in some code, as they are.
#[derive(Clone, Copy, Default)]
struct Work {
    cycles: f64,
    /// The part of `cycles` that no schedule and no lanes on a loop in this code will shorten.
    uncovered_cycles: f64,
    bank_cycles: f64,
    flits: Flits,
    /// The load-store queues that one copy of the code could use.
    queues: u32,
    cycles_saved_by_queues: f64,
    longest_interval: u32,
    /// Some loop has its copies already, so the loops around it get none.
    has_copies: bool,
}

impl Work {
    fn add(&mut self, other: Work) {
        self.cycles += other.cycles;
        self.uncovered_cycles += other.uncovered_cycles;
        self.bank_cycles += other.bank_cycles;
        self.flits += other.flits;
        self.queues += other.queues;
        self.cycles_saved_by_queues += other.cycles_saved_by_queues;
        self.longest_interval = self.longest_interval.max(other.longest_interval);
        self.has_copies |= other.has_copies;
    }
}

pub struct Overlap<'a> {
    recurrences: Recurrences<'a>,
    pub weights: Weights<'a>,
    options: PassOptions<'a>,
}

impl<'a> Overlap<'a> {
    pub fn new(
        body: &Region,
        accesses: &'a Accesses,
        intervals: &'a Intervals,
        definitions: &'a Definitions,
        options: PassOptions<'a>,
    ) -> Overlap<'a> {
        Overlap {
            recurrences: Recurrences {
                accesses,
                definitions,
                uses: body.use_counts(),
                costs: options.costs,
            },
            weights: Weights::new(body, intervals, definitions),
            options,
        }
    }

    /// Estimates a chain of loops as the source has it, with the copies that the source asks for.
    pub fn as_written(&self, chain: &Chain) -> Choice {
        let counts = chain
            .loops
            .iter()
            .filter_map(|it| it.as_for()?.info().copies);
        let copies: f64 = counts.map(f64::from).product();
        let runs = chain.runs[chain.runs.len() - 1];
        let work = self.work_of_innermost(chain.innermost(), runs);
        let parent = chain.around.iter().chain(&chain.loops).rev().nth(1);
        let parent = parent.and_then(|inst| inst.loop_id());
        let waits = parent.is_some_and(|id| self.recurrences.accesses.need_tokens_across(id));

        let resources = Resources::of_inst(chain.loops[0], self.recurrences.definitions);
        let mut choice = self.choice(work, copies, copies, resources * copies);
        let drain = DRAIN_CYCLES + 2.0 * f64::from(self.options.costs.round_trip());
        choice.cycles += runs * if waits { drain } else { 1.0 };
        Choice {
            resources,
            ..choice
        }
    }

    /// Returns the loops that may have copies. None of them holds another. The `scheduled`
    /// innermost loops have copies of their own on offer.
    pub fn offers(&self, body: &Region, scheduled: &[InstId]) -> Vec<Offer> {
        let mut offers = Vec::new();
        self.add_offers(body, 1.0, scheduled, &mut offers);
        offers
    }

    fn add_offers(
        &self,
        region: &Region,
        runs: f64,
        scheduled: &[InstId],
        offers: &mut Vec<Offer>,
    ) -> Work {
        let mut total = Work::default();
        for inst in &region.insts {
            if let Some(copies) = inst.as_for().and_then(|it| it.info().copies) {
                total.has_copies |= copies > 1 || inst.any(&Inst::is_scheduled_access);
                continue;
            }
            let offers_before = offers.len();
            let mut work = Work::default();
            for inner in &inst.regions {
                work.add(self.add_offers(
                    inner,
                    runs * self.weights.trips(inst),
                    scheduled,
                    offers,
                ));
            }
            let loops = &self.recurrences.accesses.loops;
            let is_innermost = inst.loop_id().is_some_and(|id| loops.is_innermost(id));
            if is_innermost {
                work = self.work_of_innermost(inst, runs);
                if scheduled.contains(&inst.id) {
                    work.uncovered_cycles = 0.0;
                }
            }
            // Copies of a short row would gain less than a queue that spans the rows, and rule it
            // out.
            if self.may_get_queues_for_nest(inst) {
                offers.truncate(offers_before);
            }
            let is_wanted = work.uncovered_cycles > LEAST_UNSCHEDULED_SHARE * work.cycles;
            if is_wanted && !work.has_copies && inst.as_for().is_some_and(|it| self.may_split(it)) {
                offers.truncate(offers_before);
                offers.push(self.offer(inst, work));
                if !is_innermost {
                    work.uncovered_cycles = 0.0;
                }
            }
            total.add(work);
        }
        total
    }

    fn may_get_queues_for_nest(&self, inst: &Inst) -> bool {
        let Recurrences {
            accesses,
            definitions,
            costs,
            ..
        } = self.recurrences;
        QueueDemand::of_nest(inst, accesses, definitions).is_some_and(|demand| {
            demand.queues.len() as u32 <= costs.load_store_queues() && demand.fits_a_tile(costs)
        })
    }

    fn work_of_innermost(&self, inst: &Inst, runs: f64) -> Work {
        let id = inst.loop_id().expect("the instruction is a loop");
        let iterations = runs * self.weights.trips(inst);
        let interval = self.recurrences.initiation_interval(inst, id);
        let cycles = iterations * f64::from(interval);
        let accesses = self.recurrences.accesses.within(inst.id).len();
        let demand = QueueDemand::of(
            inst,
            self.recurrences.accesses,
            self.recurrences.definitions,
        );
        let with_queues = demand.as_ref().map_or(interval, |demand| {
            let through_state = self.recurrences.interval_of_state(inst);
            through_state.max(demand.interval(self.options.costs))
        });
        Work {
            cycles,
            queues: demand.map_or(0, |demand| demand.queues.len() as u32),
            cycles_saved_by_queues: iterations * f64::from(interval.saturating_sub(with_queues)),
            uncovered_cycles: cycles,
            bank_cycles: iterations * accesses as f64 * self.options.costs.scattered_bank_cycles(),
            flits: Flits::of_accesses(inst) * iterations,
            longest_interval: interval,
            has_copies: false,
        }
    }

    fn offer(&self, inst: &Inst, work: Work) -> Offer {
        let trips = self.weights.trips(inst);
        let resources = Resources::of_inst(inst, self.recurrences.definitions);
        // The estimates for such loops are rough, so the memory's width caps their copies.
        let mut most = self.options.costs.banks();
        // Lanes divide the heap among them, so those that use it only hide a recurrence.
        if inst.any(&|inner| matches!(inner.op, Op::Reserve(_))) {
            most = most.min(work.longest_interval).min(MOST_LANES_WITH_HEAP);
        }
        let most = f64::from(most).min(trips).max(1.0);
        let counts = COUNTS.into_iter().take_while(|&it| f64::from(it) <= most);

        let mut plans: Vec<Plan> = Vec::new();
        for threads in [None].into_iter().chain(self.threads(inst).map(Some)) {
            plans.extend(counts.clone().map(|copies| Plan { copies, threads }));
        }
        let choices = plans
            .iter()
            .map(|&plan| self.estimate(plan, work, trips, resources));
        Offer {
            inst: inst.id,
            choices: choices.collect(),
            plans,
        }
    }

    /// Returns how the iterations of a loop that `may_split` could be interleaved.
    fn threads(&self, inst: &Inst) -> Option<Threads> {
        let for_loop = inst.as_for()?;
        if !self.only_reduces(for_loop, FloatOrder::Fixed) {
            return None;
        }
        Threads::of(for_loop, self.recurrences.definitions, self.options.costs)
    }

    /// Estimates a plan for a loop with this many `trips`, one copy of which takes `resources`.
    fn estimate(&self, plan: Plan, mut work: Work, trips: f64, resources: Resources) -> Choice {
        let copies = f64::from(plan.copies);
        let Some(threads) = plan.threads else {
            if work.queues * plan.copies <= self.options.costs.load_store_queues() {
                work.cycles -= work.cycles_saved_by_queues;
            }
            let speedup = copies * trips / (trips + copies - 1.0);
            return self.choice(work, speedup, copies, resources * copies);
        };
        // A copy sends a thread round in each cycle, if it has enough of them. A thread's last
        // group of iterations is seldom full.
        let interval = f64::from(work.longest_interval);
        let round_trip = f64::from(threads.round_trip).max(interval);
        let under_way = f64::from(threads.count).min(trips / copies);
        let usual_group = f64::from(threads.group + 1) / 2.0;
        let speedup = copies * usual_group * interval * (under_way / round_trip).min(1.0);
        self.choice(work, speedup, copies, (resources + threads.extra) * copies)
    }

    fn choice(&self, work: Work, speedup: f64, copies: f64, resources: Resources) -> Choice {
        let costs = self.options.costs;
        let starts = work.cycles / speedup;
        let banks = costs.access_cycles(work.bank_cycles);
        let tiles_per_copy = costs.tiles_filled(resources) / copies;
        let network = costs.network_cycles(work.flits * (1.0 / copies), copies, tiles_per_copy);
        Choice {
            limit: Limit::of(starts, banks, network, 0.0),
            cycles: starts.max(banks).max(network) + costs.configuration_cycles(resources),
            resources,
        }
    }

    fn may_split(&self, for_loop: ForLoop) -> bool {
        let accesses = self.recurrences.accesses;
        self.only_reduces(for_loop, FloatOrder::of(self.options)) && accesses.is_parallel(for_loop)
    }

    fn only_reduces(&self, for_loop: ForLoop, floats: FloatOrder) -> bool {
        let Recurrences {
            definitions, uses, ..
        } = &self.recurrences;
        only_reduces(for_loop, definitions, uses, floats)
    }
}
