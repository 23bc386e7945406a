//! Finds the accesses of a loop that could share a load-store queue, and how fast they would be.

use crate::ir::analysis::{Accesses, MemoryAccess};
use crate::ir::passes::costs::Costs;
use crate::ir::{AccessInst, Inst, InstId, Op, Region};

/// A queue with more members would hold too few iterations to pay for their steering.
const MOST_MEMBERS: usize = 16;
/// The cycles of arithmetic that are taken to lie between a load and its store.
const USUAL_ARITHMETIC: u32 = 4;

/// All of a loop's accesses to one array, in program order. Its iterations conflict there.
pub struct Members {
    pub insts: Vec<InstId>,
    /// An update counts as one of each.
    pub loads: u32,
    pub stores: u32,
}

/// The queues that would free a loop of all its tokens between iterations.
pub struct QueueDemand {
    pub queues: Vec<Members>,
}

impl QueueDemand {
    /// Returns `None` if some array of the loop would need tokens even so.
    pub fn of(inst: &Inst, accesses: &Accesses) -> Option<QueueDemand> {
        let id = inst.loop_id()?;
        let inside = accesses.within(inst.id);
        if inside
            .iter()
            .any(|it| it.base.is_none() || it.put_target.is_some())
        {
            return None;
        }
        let mut own_accesses = Vec::new();
        for region in &inst.regions {
            add_own_accesses(region, &mut own_accesses);
        }

        let mut queues = Vec::new();
        for group in accesses.group_by_array(inside, |root| root) {
            let conflicts = group.iter().enumerate().any(|(position, a)| {
                let mut later = group[position + 1..].iter();
                later.any(|b| accesses.conflict_across(a, b, id))
            });
            if conflicts {
                let view = |it: &&MemoryAccess| own_accesses.iter().find(|own| own.id() == it.inst);
                let views: Option<Vec<&AccessInst>> = group.iter().map(view).collect();
                queues.push(Members::of(&views?)?);
            }
        }
        Some(QueueDemand { queues })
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
