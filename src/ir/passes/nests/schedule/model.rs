//! The cost model: estimates the cycles and the resources of a schedule, from the fabric's figures.
//!
//! A pass of the inner loop starts an iteration every *interval*. That is one cycle, unless a
//! recurrence, the memory banks or the network between tiles need more. The cycles of the whole
//! kernel are those of all its passes, or those of bringing its arrays into the cache if that takes
//! longer.

use rustc_hash::{FxHashMap, FxHashSet};

use super::band::{Dimension, Phase, Step};
use super::kernel::{Freedom, Kernel, Role};
use super::layout::{Form, Layout};
use super::reuse::{Families, SHORTEST_RUN, Sharing, ports_of_run};
use crate::base::value::ScalarType;
use crate::ir::analysis::Definitions;
use crate::ir::analysis::affine::Polynomial;
use crate::ir::passes::accumulation::Accumulation;
use crate::ir::passes::costs::Costs;
use crate::ir::passes::network::Flits;
use crate::ir::passes::resources::{Choice, Limit, Resources};
use crate::ir::{Op, Value};
use crate::machine::operator::Class;

/// The cycles that routing adds to each operator on a long path.
const ROUTING_DELAY: f64 = 0.6;
/// The cycles from the end of one run of a nest to the first access of the next.
const RESTART_CYCLES: f64 = 14.0;
/// The operators that count the iterations of an inner loop, and test for its first and last pass.
const LOOP_CONTROL: f64 = 5.0;
/// Walking down a column uses each cache line over a long time, so some lines come twice.
const COLUMN_WALK_TRAFFIC: f64 = 1.4;

/// How many copies of the body there are, and how the inner loop is cut.
#[derive(Clone)]
pub struct Schedule {
    /// The factor by which each dimension is unrolled and jammed.
    pub factors: Vec<u32>,
    pub lanes: u32,
    /// The dimension whose iterations the lanes share out.
    pub lane_dimension: usize,
    /// The most iterations in one pass.
    pub tile: Option<u32>,
    /// The storage PEs of each accumulator's queue.
    pub buffers: u32,
}

/// What one lane has, whatever the number of lanes.
#[derive(Default)]
pub struct Lane {
    pub resources: Resources,
    /// The flits of each iteration's accesses, and the further flits of each pass.
    iteration_flits: Flits,
    pass_flits: Flits,
    /// The operators that fire in every iteration. The others may lie in any tile.
    body: Resources,
    pub queues: f64,
    /// The bank cycles of each iteration, and the further ones of each pass.
    iteration_accesses: f64,
    pass_accesses: f64,
    /// The iterations by which a pass starts early, and the longest loop that gathers for it.
    lead: f64,
    gather_cycles: f64,
}

/// The cycles of one pass: to start its iterations, for its accesses, for its flits, and then until
/// the next pass.
struct Pass {
    starts: f64,
    banks: f64,
    network: f64,
    wait: f64,
}

/// The part of the model that depends only on the layout.
pub struct Model<'a> {
    pub kernel: &'a Kernel,
    pub layout: &'a Layout,
    pub families: &'a Families,
    /// Some access of the inner loop walks down a column.
    pub walks_columns: bool,
    costs: Costs<'a>,
    definitions: &'a Definitions,
    /// The cycles of the longest path through one copy, and of its slowest recurrence.
    latency: f64,
    recurrence: f64,
    /// The cycles to bring the arrays into the cache.
    traffic_cycles: f64,
}

impl<'a> Model<'a> {
    pub fn new(
        kernel: &'a Kernel,
        layout: &'a Layout,
        families: &'a Families,
        costs: Costs<'a>,
        definitions: &'a Definitions,
    ) -> Model<'a> {
        let mut model = Model {
            kernel,
            layout,
            families,
            walks_columns: false,
            costs,
            definitions,
            latency: 0.0,
            recurrence: 0.0,
            traffic_cycles: 0.0,
        };
        model.latency = model.path_lengths(None).into_values().fold(0.0, f64::max);
        for accumulator in &kernel.band.accumulators {
            let lengths = model.path_lengths(Some(accumulator.state.param));
            let length = lengths.get(&accumulator.state.next).copied();
            model.recurrence = model.recurrence.max(length.unwrap_or(0.0));
        }
        model.walks_columns = kernel.band.steps.iter().any(|it| model.walks_column(it));
        model.traffic_cycles = costs.transfer_cycles(model.bytes_touched());
        model
    }

    /// Returns the cycles from the value `from`, or from the start, to each value that needs it.
    fn path_lengths(&self, from: Option<Value>) -> FxHashMap<Value, f64> {
        let mut lengths: FxHashMap<Value, f64> = from.into_iter().map(|it| (it, 0.0)).collect();
        for step in &self.kernel.band.steps {
            let operands = step.operands();
            let known = operands.iter().filter_map(|it| lengths.get(it).copied());
            let start = known.reduce(f64::max).or(from.is_none().then_some(0.0));
            if let (Some(start), Some(&result)) = (start, step.inst.results.first()) {
                lengths.insert(result, start + f64::from(self.costs.latency(&step.inst)));
            }
        }
        lengths
    }

    /// Counts each array once, as the access that reaches most of it does.
    fn bytes_touched(&self) -> f64 {
        let mut arrays: Vec<(Value, f64)> = Vec::new();
        for (step, role) in self.kernel.steps() {
            let Some(access) = step.inst.as_access() else {
                continue;
            };
            if self.looks_up_table(step) {
                continue;
            }
            let dimensions = self.kernel.band.dimensions.iter().enumerate();
            let moving = dimensions.filter(|(at, dimension)| match &step.index {
                Some(index) => index.mentions(dimension.variable),
                None => role.varies_with.contains(*at),
            });
            let elements: f64 = moving.map(|(_, dimension)| dimension.trips).product();
            let waste = if self.walks_column(step) {
                COLUMN_WALK_TRAFFIC
            } else {
                1.0
            };
            let ways = if access.writes() { 2.0 } else { 1.0 };
            let bytes = elements * access.access().element.bytes() as f64 * waste * ways;
            match arrays.iter_mut().find(|(base, _)| *base == access.base()) {
                Some((_, most)) => *most = most.max(bytes),
                None => arrays.push((access.base(), bytes)),
            }
        }
        arrays.iter().map(|(_, bytes)| bytes).sum()
    }

    /// Returns whether a step reads a constant table at an index that depends on data. Such a table
    /// is usually small enough for scratchpads, so the model charges the memory nothing for it.
    fn looks_up_table(&self, step: &Step) -> bool {
        let base = step.inst.as_access().map(|access| access.base());
        let source = base.and_then(|base| self.definitions.op(base));
        step.index.is_none() && matches!(source, Some(Op::Table(_)))
    }

    fn inner(&self) -> &Dimension {
        &self.kernel.band.dimensions[self.layout.inner]
    }

    /// Returns whether the inner loop moves an access by an amount that is not a constant.
    fn walks_column(&self, step: &Step) -> bool {
        let stride = step
            .index
            .as_ref()
            .map(|it| it.stride(self.inner().variable));
        stride.is_some_and(|stride| stride.as_constant().is_none())
    }

    fn bank_cycles(&self, stride: Option<Polynomial>, element: ScalarType) -> f64 {
        self.costs
            .bank_cycles(stride.and_then(|it| it.as_constant()), element)
    }
}

/// Resources.
impl Model<'_> {
    pub fn lane(&self, factors: &[u32]) -> Lane {
        let band = &self.kernel.band;
        let mut lane = Lane::default();
        self.count_shared_loads(factors, &mut lane);
        let mut invariants: FxHashSet<Value> = FxHashSet::default();
        for (position, (step, role)) in self.kernel.steps().enumerate() {
            if self.families.members[position].is_none() {
                self.count_step(step, role, factors, &mut lane);
            }
            invariants.extend(
                step.operands()
                    .into_iter()
                    .filter(|&it| !self.definitions.is_leaf(it)),
            );
        }
        for step in &band.steps {
            step.inst
                .results
                .iter()
                .for_each(|it| _ = invariants.remove(it));
        }

        // Each loop has a counter and bounds, and passes on the values from outside.
        let loops = band.dimensions.len() as f64;
        lane.resources +=
            integer(6.0 * loops + 4.0) + control(loops * (2.0 + invariants.len() as f64));
        let accumulators = band.accumulators.len() as f64;
        let chains = accumulators * self.copies(factors, |at| self.kernel.parallel.contains(&at));
        let masks = accumulators * self.copies(factors, |_| true);
        lane.resources += control(masks + 4.0 * chains);
        lane.resources += integer(2.0 * factors.iter().sum::<u32>() as f64);
        if self.layout.form == Form::Interleaved {
            lane.queues = chains;
        }
        lane.body += control(LOOP_CONTROL + masks + 2.0 * chains);
        // The loops around the inner one hand it values from whichever tiles had space for them.
        lane.pass_flits += Flits::between(self.costs.tiles_filled(lane.resources));
        lane
    }

    fn copies(&self, factors: &[u32], includes: impl Fn(usize) -> bool) -> f64 {
        let included = factors.iter().enumerate().filter(|&(at, _)| includes(at));
        included.map(|(_, &factor)| f64::from(factor)).product()
    }

    fn count_shared_loads(&self, factors: &[u32], lane: &mut Lane) {
        let sharing = Sharing::of(self.families, factors, self.layout.inner);
        lane.lead = sharing.lead() as f64;
        for window in &sharing.windows {
            let family = &self.families.families[window.family];
            lane.resources += port() + control(window.length as f64 - 1.0);
            let stride = family.polynomial(window.stride);
            lane.iteration_flits += Flits::LOAD.in_stream(stride.as_constant(), family.element);
            lane.body += Resources::sites(Class::Port, 1.0) + control(window.length as f64 - 1.0);
            lane.iteration_accesses += self.bank_cycles(Some(stride), family.element);
        }
        for run in &sharing.invariants {
            let length = run.length as f64;
            lane.resources += port() * ports_of_run(run) as f64 + control(length);
            lane.pass_accesses += length;
            lane.pass_flits += Flits::LOAD * length;
            lane.body += control(length);
            if run.length >= SHORTEST_RUN {
                lane.resources += control(length) + integer(1.0);
                lane.gather_cycles = lane.gather_cycles.max(length + 1.0);
            }
        }
    }

    fn count_step(&self, step: &Step, role: Role, factors: &[u32], lane: &mut Lane) {
        let is_parallel = |at: usize| self.kernel.parallel.contains(&at);
        let copies = self.copies(factors, |at| match role.freedom {
            Freedom::Anywhere => role.varies_with.contains(at),
            _ => step.phase == Phase::Body || is_parallel(at),
        });
        let Some(access) = step.inst.as_access() else {
            let steering = if role.freedom == Freedom::Anywhere {
                0.0
            } else {
                4.0
            };
            let each = Resources::of_operation(&step.inst, self.definitions) + control(steering);
            lane.resources += each * copies;
            if step.phase == Phase::Body {
                lane.body += each * copies;
            }
            return;
        };
        let guard = if access.writes() {
            control(4.0) + integer(2.0)
        } else {
            control(1.0)
        };
        lane.resources += (port() + guard) * copies;
        if self.looks_up_table(step) {
            return;
        }
        let stride = step
            .index
            .as_ref()
            .map(|it| it.stride(self.inner().variable));
        let element = access.access().element;
        let constant_stride = stride.as_ref().and_then(Polynomial::as_constant);
        let flits = Flits::of_accesses(&step.inst).in_stream(constant_stride, element) * copies;
        let bank_cycles = copies * self.bank_cycles(stride, element);
        if step.phase == Phase::Body || role.is_repeated {
            lane.iteration_accesses += bank_cycles;
            lane.iteration_flits += flits;
            lane.body += (Resources::sites(Class::Port, 1.0) + control(1.0)) * copies;
            return;
        }
        if self.layout.form == Form::Interleaved {
            // Its guard is tested in every iteration.
            lane.body += control(2.0) * copies;
            let passes = self.groups(&self.layout.sequential, factors);
            lane.iteration_accesses += bank_cycles / passes;
            lane.iteration_flits += flits * (1.0 / passes);
        }
    }
}

/// Cycles.
impl Model<'_> {
    /// Returns how often the loops over `dimensions` run their body. An unknown length is seldom a
    /// multiple of the factor, so its last group is partly wasted.
    fn groups(&self, dimensions: &[usize], factors: &[u32]) -> f64 {
        let groups = dimensions
            .iter()
            .map(|&at| groups(&self.kernel.band.dimensions[at], factors[at]));
        groups.product()
    }

    /// Estimates a schedule whose kernel runs `runs` times.
    pub fn estimate(&self, schedule: &Schedule, lane: &Lane, runs: f64) -> Choice {
        let lanes = f64::from(schedule.lanes);
        let queues = storage_for_queues(schedule, lane);
        let around = self.kernel.outer.len() as f64;
        let resources = (lane.resources + queues) * lanes + (integer(8.0) + control(6.0)) * around;

        let mut widths = schedule.factors.clone();
        widths[schedule.lane_dimension] *= schedule.lanes;
        let iterations = groups(self.inner(), widths[self.layout.inner]);
        let tiles = match schedule.tile {
            Some(tile) if self.inner().is_exact => (iterations / f64::from(tile)).ceil(),
            Some(tile) => (iterations / f64::from(tile) + 0.5).max(1.0),
            None => 1.0,
        };
        let passes = tiles
            * self.groups(&self.layout.parallel, &widths)
            * self.groups(&self.layout.sequential, &widths);
        let pass = self.pass(schedule, lane, iterations / tiles);
        let busy = pass.starts.max(pass.banks).max(pass.network);
        let run = passes * (busy + pass.wait) + self.drain(schedule, lane);

        let fronts: f64 = self.kernel.outer.iter().map(|outer| outer.trips).product();
        let computing = runs * fronts * run;
        // The two overlap, but not perfectly.
        let transfer = self.traffic_cycles * fronts;
        let cycles = computing.max(transfer) + 0.25 * computing.min(transfer);
        Choice {
            cycles: cycles + self.costs.configuration_cycles(resources),
            resources,
            limit: Limit::of(
                pass.starts,
                pass.banks,
                pass.network,
                transfer / (runs * fronts * passes),
            ),
        }
    }

    fn pass(&self, schedule: &Schedule, lane: &Lane, iterations: f64) -> Pass {
        let iterations = iterations + lane.lead;
        let accesses = lane.iteration_accesses * iterations + lane.pass_accesses;
        let banks = self
            .costs
            .access_cycles(accesses * f64::from(schedule.lanes));
        let starts = match self.layout.form {
            Form::Sequential => iterations * self.sequential_interval() + 1.0,
            _ if lane.queues > 0.0 => (iterations + 1.0).max(self.queue_latency(schedule)),
            _ => iterations + 1.0,
        };

        let at_ports = iterations * self.costs.port_interval();
        let waits = self.kernel.has_ordered_passes && !self.layout.sequential.is_empty();
        Pass {
            starts: starts.max(lane.gather_cycles).max(at_ports),
            banks,
            network: self.network_cycles(schedule, lane, iterations),
            wait: if waits {
                self.drain(schedule, lane)
            } else {
                0.0
            },
        }
    }

    /// Returns the cycles that the network needs for one pass of every lane.
    fn network_cycles(&self, schedule: &Schedule, lane: &Lane, iterations: f64) -> f64 {
        let tiles = self.tiles_of(schedule, lane);
        let each_iteration = lane.iteration_flits + Flits::between(tiles);
        let flits = each_iteration * iterations + lane.pass_flits;
        self.costs
            .network_cycles(flits, schedule.lanes.into(), tiles)
    }

    /// Returns the tiles that the inner loop of one lane fills.
    fn tiles_of(&self, schedule: &Schedule, lane: &Lane) -> f64 {
        self.costs
            .tiles_filled(lane.body + storage_for_queues(schedule, lane))
    }

    /// Returns the interval of an inner loop that has the accumulators as its state.
    fn sequential_interval(&self) -> f64 {
        let is_reduction =
            self.kernel.band.accumulators.iter().all(|it| {
                Accumulation::of(it.state.next, it.state.param, self.definitions).is_some()
            });
        let steering = if is_reduction { 0.0 } else { 2.0 };
        (self.recurrence + steering).max(1.0)
    }

    /// Returns the cycles that an accumulator takes through all copies and back through its queue.
    fn queue_latency(&self, schedule: &Schedule) -> f64 {
        let chain = self.copies(&schedule.factors, |at| self.layout.sequential.contains(&at));
        chain * self.recurrence * (1.0 + ROUTING_DELAY / 4.0)
            + 6.0
            + 2.0 * f64::from(schedule.buffers)
    }

    /// Returns the cycles from the last iteration's start until the next run can start.
    fn drain(&self, schedule: &Schedule, lane: &Lane) -> f64 {
        let chain = self.copies(&schedule.factors, |at| self.layout.sequential.contains(&at));
        let joining = f64::from(schedule.lanes.ilog2());
        // The last store takes a round trip, and so do the tokens that end and start the lanes. A
        // value also passes from tile to tile of its lane.
        let round_trips = 2.0 + (self.tiles_of(schedule, lane) - 1.0).max(0.0) / 2.0;
        let in_network = round_trips * f64::from(self.costs.round_trip());
        RESTART_CYCLES + joining + self.latency + (chain - 1.0) * self.recurrence + in_network
    }
}

fn groups(dimension: &Dimension, width: u32) -> f64 {
    let width = f64::from(width);
    if dimension.is_exact {
        (dimension.trips / width).ceil()
    } else {
        (dimension.trips + width - 1.0) / width
    }
}

fn storage_for_queues(schedule: &Schedule, lane: &Lane) -> Resources {
    Resources::sites(Class::Storage, lane.queues * f64::from(schedule.buffers))
}

fn control(count: f64) -> Resources {
    Resources::sites(Class::Control, count)
}

fn integer(count: f64) -> Resources {
    Resources::sites(Class::Integer, count)
}

/// A port, with the operators that compute where its stream starts.
fn port() -> Resources {
    Resources::sites(Class::Port, 1.0) + integer(1.5) + control(0.8)
}
