//! Finds the accesses of a loop that could share a load-store queue, and how fast they would be.

use crate::ir::analysis::{Accesses, Definitions, MemoryAccess, Slice, is_gather};
use crate::ir::passes::costs::Costs;
use crate::ir::{AccessInst, Inst, InstId, Op, Region, Value};

/// A queue with more members would hold too few iterations to pay for their steering.
const MOST_MEMBERS: usize = 16;
const MOST_SHARE_OF_UPDATES: f64 = 0.8;
/// The cycles of arithmetic that are taken to lie between a load and its store.
const USUAL_ARITHMETIC: u32 = 4;

/// All of a loop's accesses to one array, in program order. Its iterations conflict there.
pub struct Members {
    pub insts: Vec<InstId>,
    /// An update counts as one of each.
    pub loads: u32,
    pub stores: u32,
}

/// The queues that would free a loop, and its `inner_loop_of`, of all tokens between iterations.
pub struct QueueDemand {
    pub queues: Vec<Members>,
}

impl QueueDemand {
    /// Returns `None` if some array of the loop would need tokens even so.
    pub fn of(inst: &Inst, accesses: &Accesses, definitions: &Definitions) -> Option<QueueDemand> {
        let inside = accesses.within(inst.id);
        if inside
            .iter()
            .any(|it| it.base.is_none() || it.put_target.is_some())
        {
            return None;
        }
        let inner_loop = inner_loop_of(inst);
        let mut own_accesses = Vec::new();
        for of_loop in [inst].into_iter().chain(inner_loop) {
            for region in &of_loop.regions {
                add_own_accesses(region, &mut own_accesses);
            }
        }

        let mut queues = Vec::new();
        for mut group in accesses.group_by_array(inside, |root| root) {
            group.retain(|access| access.settled_in != inst.loop_id());
            let is_in_group = |access: &MemoryAccess| group.iter().any(|it| it.inst == access.inst);
            let conflicts_in = |of_loop: &Inst| {
                let id = of_loop.loop_id().expect("it is a loop");
                accesses.some_need_tokens_across(id, is_in_group)
            };
            if conflicts_in(inst) || inner_loop.is_some_and(conflicts_in) {
                let view = |it: &&MemoryAccess| own_accesses.iter().find(|own| own.id() == it.inst);
                let views: Option<Vec<&AccessInst>> = group.iter().map(view).collect();
                let views = views?;
                let is_slower = has_late_address(inst, &views) || are_quicker_with_tokens(&views);
                if is_slower || hinders_supply(inst, &views, definitions) {
                    return None;
                }
                queues.push(Members::of(&views)?);
            }
        }
        Some(QueueDemand { queues })
    }

    /// Returns the demand of a nest, if a queue would have members outside its inner loop too.
    pub fn of_nest(
        outer: &Inst,
        accesses: &Accesses,
        definitions: &Definitions,
    ) -> Option<QueueDemand> {
        let in_inner = accesses.within(inner_loop_of(outer)?.id);
        let demand = QueueDemand::of(outer, accesses, definitions)?;
        let mut members = demand.queues.iter().flat_map(|members| &members.insts);
        let has_outer_member = members.any(|&id| in_inner.iter().all(|it| it.inst != id));
        has_outer_member.then_some(demand)
    }

    /// Returns whether a tile has the ports for each queue. A store needs a second one, for its
    /// announcement.
    pub fn fits_a_tile(&self, costs: Costs) -> bool {
        let mut ports = self.queues.iter().map(|it| it.loads + 2 * it.stores);
        ports.all(|ports| ports <= costs.ports_for_one_queue())
    }

    /// Estimates the interval that the queues allow, where few indices meet.
    pub fn interval(&self, costs: Costs) -> u32 {
        // An iteration holds its entries from its first load until its last store.
        let holding_time = costs.memory_latency() + USUAL_ARITHMETIC;
        let interval = |members: &Members| {
            let entries = members.loads + members.stores;
            let by_capacity = (holding_time * entries).div_ceil(costs.queue_entries());
            members.stores.max(by_capacity.min(holding_time))
        };
        self.queues.iter().map(interval).max().unwrap_or(1)
    }
}

impl Members {
    fn of(views: &[&AccessInst]) -> Option<Members> {
        let element = views[0].access().element;
        let may_join = |view: &&AccessInst| {
            let access = view.access();
            let is_special = access.shared || access.guarded || access.alias_set.is_some();
            !is_special && access.element == element
        };
        let count = |test: fn(AccessInst) -> bool| views.iter().filter(|it| test(***it)).count();
        let loads = count(|view| view.reads());
        let stores = count(|view| view.writes());
        (loads + stores <= MOST_MEMBERS && views.iter().all(may_join)).then(|| Members {
            insts: views.iter().map(|view| view.id()).collect(),
            loads: loads as u32,
            stores: stores as u32,
        })
    }
}

/// Returns whether a store in a branch takes its index from a member. The next iteration must then
/// wait for that member even if the store does not run, and so for longer than for a token.
fn has_late_address(of_loop: &Inst, members: &[&AccessInst]) -> bool {
    let is_member = |inst: &Inst| members.iter().any(|member| member.id() == inst.id);
    let is_in_branch = |store: &AccessInst| {
        of_loop.any(&|inst| inst.op == Op::If && inst.any(&|inner| inner.id == store.id()))
    };
    let stores = members.iter().filter(|it| it.writes() && is_in_branch(it));
    let indices: Vec<Value> = stores.map(|store| store.index()).collect();
    let code = of_loop.regions.iter().flat_map(|region| &region.insts);
    let slice = Slice::of(code, &indices);
    of_loop.any(&|inst| is_member(inst) && slice.contains(inst))
}

/// An update of an integer is one access with tokens, but a load, an operation and a store in a
/// queue. So a loop that mostly has such updates would lose too much where its indices meet.
fn are_quicker_with_tokens(members: &[&AccessInst]) -> bool {
    let is_update =
        |it: &&&AccessInst| it.reads() && it.writes() && it.access().element.is_integer();
    let updates = members.iter().filter(is_update).count();
    updates as f64 > MOST_SHARE_OF_UPDATES * members.len() as f64
}

/// Returns whether a queue would keep the host from supplying a value for some load. A member that
/// does not run in every round takes its index through a `pick`, and the host cannot follow a bad
/// subscript through that. A load that makes its own check, or shares it with a store, loses
/// nothing.
fn hinders_supply(of_loop: &Inst, members: &[&AccessInst], definitions: &Definitions) -> bool {
    let every_round = &of_loop.regions[0].insts;
    let takes_a_pick = |load: &AccessInst| {
        of_loop.holds_loop() || every_round.iter().all(|inst| inst.id != load.id())
    };
    let follows_other_check = |index: Value| {
        let is_stored = members.iter().any(|it| it.writes() && it.index() == index);
        definitions.follows_check(definitions.unchecked(index)) && !is_stored
    };
    members
        .iter()
        .any(|it| takes_a_pick(it) && follows_other_check(it.index()))
}

/// Returns the loop that could share a `For`'s queues: the only one in its body, if that is a `For`
/// whose addresses depend on data, and stands in no branch.
pub fn inner_loop_of(inst: &Inst) -> Option<&Inst> {
    let body = inst.as_for()?.body();
    let inner = body.insts.iter().find(|inst| inst.op.is_loop())?;
    let inner_body = inner
        .as_for()
        .filter(|it| it.info().copies.is_none())?
        .body();
    let has_gather =
        inner_body.any(&|inst| inst.as_access().is_some_and(|it| is_gather(it, inner_body)));
    (has_gather && body.count(|inst| inst.op.is_loop()) == 1).then_some(inner)
}

/// Adds the accesses that stand in no inner loop.
fn add_own_accesses<'a>(region: &'a Region, found: &mut Vec<AccessInst<'a>>) {
    for inst in &region.insts {
        found.extend(inst.as_access());
        if inst.op == Op::If {
            for arm in &inst.regions {
                add_own_accesses(arm, found);
            }
        }
    }
}
