//! Gives load-store queues to the loops whose iterations would otherwise wait for each other's
//! stores.
//!
//! ```text
//! for k in at {                      for k in at {
//!     x = load v, k                      x = load.queue0.0 v, k
//!     store v, k, f(x)        =>         announce.queue0.1 v, k
//! }                                      store.queue0.1 v, k, f(x)
//!                                    }
//! ```
//!
//! The queue compares addresses while the loop runs, so a load waits only for a store to its own
//! element. `order` must run next, and adds no token between two members of a queue.
//!
//! Legal when the queue has all the loop's accesses to the array, and they stand in the loop
//! itself or in its one inner loop. The fabric has few queues, so they go to the loops that are
//! estimated to gain most.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::announce::Announcer;
use super::early_loads::move_loads_out_of_branches;
use super::latency::Latencies;
use super::members::{Members, QueueDemand, inner_loop_of};
use crate::base::value::{Array, Signature};
use crate::ir::analysis::{Accesses, Definitions, Ranges};
use crate::ir::passes::costs::Costs;
use crate::ir::passes::initiation::token_interval;
use crate::ir::passes::lengths::Lengths;
use crate::ir::passes::remarks::{Remarks, Transformation};
use crate::ir::passes::resources::{Resource, Resources};
use crate::ir::passes::weights::Weights;
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{AccessKind, Builder, Function, Inst, InstId, Op, Pace, QueueSlot, Region, Table};
use crate::machine::operator::Class;

/// A loop with fewer iterations gains too little.
const LEAST_TRIPS: f64 = 3.0;
/// The steering operators that a member in a branch needs, for its guard and its operands.
const STEERING_PER_MEMBER: f64 = 3.0;

/// Some loops that get their queues together or not at all: one loop, or its copies in lanes.
struct Request<'a> {
    loops: Vec<(&'a Inst, QueueDemand)>,
    cycles_saved: f64,
}

/// The queues that a loop is given. Their numbers run on from `first_queue`.
struct Grant {
    first_queue: u8,
    demand: QueueDemand,
}

pub fn use_queues(
    function: &mut Function,
    signature: &Signature,
    tables: &PrimaryMap<Table, Array>,
    costs: Costs,
    remarks: &mut Remarks,
) {
    let accesses = Accesses::new(function, signature);
    let intervals = Ranges::intervals(function, signature);
    let mut definitions = Definitions::of(&function.body);
    let planner = Planner {
        accesses: &accesses,
        definitions: &definitions,
        weights: Weights::new(&function.body, &intervals, &definitions),
        costs,
    };
    let mut requests = Vec::new();
    planner.add_requests(&function.body, 1.0, &mut requests);
    let spare = costs.resources() - Resources::of_region(&function.body, &definitions);
    let grants = share_out(requests, spare, costs, remarks);

    let lengths = Lengths::of(&function.body, signature, tables);
    rewrite(function, |builder, mut inst| {
        let Some(grant) = grants.get(&inst.id) else {
            return Rewrite::Keep(inst);
        };
        let mut stores = Vec::new();
        for (members, queue) in grant.demand.queues.iter().zip(grant.first_queue..) {
            describe(&inst, members, remarks);
            let mut numbering = Numbering {
                members,
                next: QueueSlot { queue, position: 0 },
                stores: Vec::new(),
            };
            for region in &mut inst.regions {
                numbering.number(builder, region);
            }
            stores.extend(numbering.stores);
        }
        move_loads_out_of_branches(builder, &mut inst, &accesses, &definitions, &lengths);
        for inner in inst
            .body_mut()
            .insts
            .iter_mut()
            .filter(|it| it.op.is_loop())
        {
            move_loads_out_of_branches(builder, inner, &accesses, &definitions, &lengths);
        }
        inst.visit(&mut |inner| definitions.record(inner));
        let announcer = Announcer {
            accesses: &accesses,
            definitions: &definitions,
            lengths: &lengths,
        };
        for slot in stores {
            announcer.announce(builder, &mut inst, slot);
        }
        Rewrite::Keep(inst)
    });
}

struct Planner<'a> {
    accesses: &'a Accesses,
    definitions: &'a Definitions,
    weights: Weights<'a>,
    costs: Costs<'a>,
}

impl Planner<'_> {
    fn add_requests<'f>(&self, region: &'f Region, runs: f64, requests: &mut Vec<Request<'f>>) {
        for inst in &region.insts {
            let first_inside = requests.len();
            let iterations = runs * self.weights.trips(inst);
            for inner in &inst.regions {
                self.add_requests(inner, iterations, requests);
            }
            if inst.op == Op::Lanes {
                // The slowest lane sets the speed of all.
                let together = requests.drain(first_inside..).reduce(|mut all, lane| {
                    all.loops.extend(lane.loops);
                    all.cycles_saved += lane.cycles_saved;
                    all
                });
                requests.extend(together);
            }
            if inner_loop_of(inst).is_some() {
                // The nest's queues serve the inner loop too, and save the waits between its runs.
                if let Some(mut request) = self.request_of_nest(inst, iterations) {
                    let replaced = requests.drain(first_inside..);
                    request.cycles_saved += replaced.map(|it| it.cycles_saved).sum::<f64>();
                    requests.push(request);
                }
            } else {
                requests.extend(self.request(inst, iterations));
            }
        }
    }

    fn request_of_nest<'f>(&self, outer: &'f Inst, iterations: f64) -> Option<Request<'f>> {
        let demand = QueueDemand::of_nest(outer, self.accesses, self.definitions)?;
        (!is_kept_small(outer) && demand.fits_a_tile(self.costs)).then(|| Request {
            loops: vec![(outer, demand)],
            cycles_saved: iterations * f64::from(token_interval(self.costs)),
        })
    }

    fn request<'f>(&self, inst: &'f Inst, iterations: f64) -> Option<Request<'f>> {
        if !inst.op.is_loop() || is_kept_small(inst) || self.weights.trips(inst) < LEAST_TRIPS {
            return None;
        }
        // Threads fill the waits for tokens.
        if inst.is_interleaved() {
            return None;
        }
        let demand = QueueDemand::of(inst, self.accesses, self.definitions)
            .filter(|it| !it.queues.is_empty())?;
        let through_state = Latencies::of(inst, self.costs).interval();
        let with_queues = through_state.max(demand.interval(self.costs));
        let saved = token_interval(self.costs).saturating_sub(with_queues);
        (saved > 0).then(|| Request {
            loops: vec![(inst, demand)],
            cycles_saved: iterations * f64::from(saved),
        })
    }
}

/// Returns whether a loop is a plain copy that seldom runs, or has been asked to stay as it is.
fn is_kept_small(inst: &Inst) -> bool {
    match inst.op {
        Op::For(info) => info.copies == Some(1) && info.weight == Some(1),
        op => op == Op::While(Pace::Fallback),
    }
}

fn share_out(
    mut requests: Vec<Request>,
    mut spare: Resources,
    costs: Costs,
    remarks: &mut Remarks,
) -> FxHashMap<InstId, Grant> {
    requests.sort_by(|a, b| b.cycles_saved.total_cmp(&a.cycles_saved));
    let mut grants = FxHashMap::default();
    let mut queues_taken = 0;
    for request in requests {
        let all_members = || request.loops.iter().flat_map(|(_, demand)| &demand.queues);
        let extra = all_members().fold(Resources::default(), |sum, it| sum + resources_of(it));
        let queues = all_members().count() as u32;
        let lacking = if !request.loops.iter().all(|(_, it)| it.fits_a_tile(costs)) {
            Some("memory ports in one tile")
        } else if queues_taken + queues > costs.load_store_queues() {
            Some("load-store queues")
        } else {
            extra.lacking_in(spare).map(Resource::description)
        };
        if let Some(lacking) = lacking {
            let (first_loop, _) = request.loops[0];
            remarks.would_need(first_loop.origin.span, lacking);
            continue;
        }
        spare = spare - extra;
        for (inst, demand) in request.loops {
            let first_queue = queues_taken as u8;
            queues_taken += demand.queues.len() as u32;
            grants.insert(
                inst.id,
                Grant {
                    first_queue,
                    demand,
                },
            );
        }
    }
    grants
}

/// Returns what a queue adds: a port for each announcement, and one for each update that is split.
fn resources_of(members: &Members) -> Resources {
    let entries = f64::from(members.loads + members.stores);
    let ports = entries + f64::from(members.stores) - members.insts.len() as f64;
    let steering = entries * STEERING_PER_MEMBER;
    Resources::sites(Class::Port, ports) + Resources::sites(Class::Control, steering)
}

fn describe(of_loop: &Inst, members: &Members, remarks: &mut Remarks) {
    let mut store_span = of_loop.origin.span;
    of_loop.visit(&mut |inst| {
        if members.insts.contains(&inst.id) && inst.as_access().is_some_and(|it| it.writes()) {
            store_span = inst.origin.span;
        }
    });
    let span = of_loop.origin.span;
    let message = format!(
        "gave {} a load-store queue for {}",
        remarks.loop_name(span),
        remarks.access_name(store_span)
    );
    remarks.did(span, Transformation::Queue, message);
}

/// Gives one queue's members their positions, in program order.
struct Numbering<'a> {
    members: &'a Members,
    next: QueueSlot,
    stores: Vec<QueueSlot>,
}

impl Numbering<'_> {
    fn number(&mut self, builder: &mut Builder, region: &mut Region) {
        for mut inst in builder.reopen(region) {
            for inner in &mut inst.regions {
                self.number(builder, inner);
            }
            if !self.members.insts.contains(&inst.id) {
                builder.push(inst);
                continue;
            }
            for mut part in split_update(builder, inst) {
                if let Some(access) = part.as_access() {
                    self.stores.extend(access.writes().then_some(self.next));
                    part.make_queued(self.next);
                    self.next.position += 1;
                }
                builder.push(part);
            }
        }
        builder.close_into(region);
    }
}

/// Undoes `merge-updates`, because a queue has only loads and stores. Other accesses stay whole.
fn split_update(builder: &mut Builder, inst: Inst) -> Vec<Inst> {
    let update = inst.as_access().expect("a member is an access");
    let AccessKind::Update(atomic) = update.kind() else {
        return vec![inst];
    };
    let operation = atomic
        .operation()
        .expect("only an atomic of the source has none");
    builder.origin = inst.origin;
    let parts = builder.region(|builder| {
        // Nothing uses the old value of a merged update.
        let old = builder.load(update.address(), builder.types[update.value()]);
        let new = builder.compute(operation, &[old, update.value()]);
        builder.store(update.address(), new);
        Vec::new()
    });
    parts.insts
}
