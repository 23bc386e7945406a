//! Threads the state of the heap through a function's regions, branches, loops and lanes.
//!
//! The stack's contents are known when compiling, and only its addresses are values. Each region
//! has a list of the frames that it has pushed, and pops the dead ones before it allocates again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Block, FreeMemory, Pool, take_constant_slot};
use super::sites::{Kind, Position, Site, Sites};
use crate::ir::copy::Renaming;
use crate::ir::{Builder, Inst, InstId, Op, Region, State, Type, Value};

/// The values that describe the heap at one point of the program.
#[derive(Clone)]
struct Heap {
    free: FreeMemory,
    /// By the base of their site.
    pools: FxHashMap<Value, Pool>,
}

/// One of the values of a `Heap`. A pool is named by the base of its site.
#[derive(Clone, Copy)]
enum Variable {
    Top,
    Limit,
    PoolStart(Value),
    SlotLength(Value),
}

impl Heap {
    fn variable(&mut self, variable: Variable) -> &mut Value {
        match variable {
            Variable::Top => &mut self.free.top,
            Variable::Limit => &mut self.free.limit,
            Variable::PoolStart(site) => &mut pool_of(&mut self.pools, site).start,
            Variable::SlotLength(site) => &mut pool_of(&mut self.pools, site).slot_length,
        }
    }

    fn values(&mut self, variables: &[Variable]) -> Vec<Value> {
        variables.iter().map(|&it| *self.variable(it)).collect()
    }

    /// Gives each of `variables` a new value, which the caller must define. Returns those values.
    fn redefine(&mut self, builder: &mut Builder, variables: &[Variable]) -> Vec<Value> {
        for &variable in variables {
            *self.variable(variable) = builder.value(Type::I64);
        }
        self.values(variables)
    }
}

fn pool_of(pools: &mut FxHashMap<Value, Pool>, site: Value) -> &mut Pool {
    pools.get_mut(&site).expect("a pooled site has a pool")
}

/// Returns the variables that allocating at `sites` may change.
fn variables_of(sites: &[Site]) -> Vec<Variable> {
    let mut variables = vec![Variable::Top, Variable::Limit];
    for site in sites.iter().filter(|site| site.kind == Kind::Pooled) {
        variables.extend([
            Variable::PoolStart(site.base),
            Variable::SlotLength(site.base),
        ]);
    }
    variables
}

/// What one instruction has pushed on the stack, at any depth of its regions.
struct Frame<'a> {
    /// The top before the instruction.
    bottom: Value,
    sites: Vec<&'a Site>,
    /// The top after frames were last popped off this one. It arrives once those are released.
    uncovered_top: Option<Value>,
}

/// Lowers the top past `frames`, the uppermost of the stack, once their arrays are released.
fn pop_frames(builder: &mut Builder, heap: &mut Heap, frames: Vec<Frame>) {
    let Some(lowest) = frames.first() else {
        return;
    };
    let mut args = vec![lowest.bottom];
    // The memory above these frames is used again too, so the earlier releases still count.
    args.extend(frames.iter().filter_map(|frame| frame.uncovered_top));
    for site in frames.iter().flat_map(|frame| &frame.sites) {
        args.push(builder.simple(Op::Release { base: site.base }, &[], Type::Token));
    }
    heap.free.top = builder.simple(Op::After, &args, Type::I64);
}

struct Threader<'a> {
    builder: &'a mut Builder,
    sites: &'a Sites,
    private_loops: &'a FxHashSet<InstId>,
    /// Replaces the length that each site gave.
    renaming: Renaming,
    /// The current point is in a loop whose sites have fixed addresses, so nothing is popped.
    has_fixed_addresses: bool,
}

/// The `private_loops` only get an `Op::FreeMemory`, from which a later run places their arrays.
pub fn thread_heap(
    builder: &mut Builder,
    body: &mut Region,
    sites: &Sites,
    private_loops: &FxHashSet<InstId>,
) {
    let mut heap = builder.insert_at(&mut body.insts, 0, |it| empty_heap(it, sites.all()));
    let mut threader = Threader {
        builder,
        sites,
        private_loops,
        renaming: Renaming::default(),
        has_fixed_addresses: false,
    };
    threader.thread_region(body, &mut heap, &mut Vec::new());
    threader.renaming.apply_in(body);
}

fn empty_heap(builder: &mut Builder, sites: &[Site]) -> Heap {
    let pool = empty_pool(builder);
    let pooled = sites.iter().filter(|site| site.kind == Kind::Pooled);
    Heap {
        free: FreeMemory::of_new_heap(builder, sites),
        pools: pooled.map(|site| (site.base, pool)).collect(),
    }
}

fn empty_pool(builder: &mut Builder) -> Pool {
    let zero = builder.index(0);
    Pool {
        start: zero,
        slot_length: zero,
    }
}

/// Each `thread_…` function takes `heap` from before some code to after it.
impl<'a> Threader<'a> {
    fn thread_region(&mut self, region: &mut Region, heap: &mut Heap, stack: &mut Vec<Frame<'a>>) {
        for inst in self.builder.reopen(region) {
            if inst.op == Op::FreeMemory {
                // The earlier run has made these bounds wait for the release of all that was here.
                heap.free.top = inst.args[0];
                heap.free.limit = inst.args[1];
                let pool = empty_pool(self.builder);
                heap.pools.values_mut().for_each(|it| *it = pool);
                stack.clear();
                continue;
            }
            let sites = self.sites.within(&inst);
            if sites.is_empty() {
                self.builder.push(inst);
                continue;
            }
            self.builder.origin = inst.origin;
            self.pop_dead_frames(heap, stack, self.sites.start_of(&inst));
            let frame = Frame {
                bottom: heap.free.top,
                sites: sites.iter().filter(|site| site.is_temporary()).collect(),
                uncovered_top: None,
            };
            self.thread_inst(inst, sites, heap);
            if !frame.sites.is_empty() {
                stack.push(frame);
            }
        }
        self.pop_dead_frames(heap, stack, self.sites.end_of(region));
        self.builder.close_into(region);
    }

    fn pop_dead_frames(&mut self, heap: &mut Heap, stack: &mut Vec<Frame>, position: Position) {
        if self.has_fixed_addresses {
            return;
        }
        let is_live = |frame: &Frame| !frame.sites.iter().all(|site| site.is_dead_at(position));
        let kept = stack.iter().rposition(is_live).map_or(0, |last| last + 1);
        if kept == stack.len() {
            return;
        }
        pop_frames(self.builder, heap, stack.split_off(kept));
        if let Some(uncovered) = stack.last_mut() {
            uncovered.uncovered_top = Some(heap.free.top);
        }
    }

    fn thread_inst(&mut self, mut inst: Inst, sites: &[Site], heap: &mut Heap) {
        let variables = variables_of(sites);
        match inst.op {
            // As after lanes, the heap stays as it was, and the caller's frame is dead at once.
            _ if self.private_loops.contains(&inst.id) => {
                let bounds = [heap.free.top, heap.free.limit];
                self.builder.add(Op::FreeMemory, &bounds, &[], Vec::new());
            }
            Op::If => self.thread_branch(&mut inst, heap, &variables),
            Op::Lanes => self.thread_lanes(&mut inst, heap),
            Op::For(_) | Op::While(_)
                if self.has_fixed_addresses || self.sites.have_fixed_addresses(&inst) =>
            {
                self.thread_fixed_loop(&mut inst, heap)
            }
            Op::For(_) | Op::While(_) => self.thread_loop(&mut inst, heap, &variables),
            _ => return self.allocate(&inst, &sites[0], heap),
        }
        self.builder.push(inst);
    }

    fn allocate(&mut self, inst: &Inst, site: &Site, heap: &mut Heap) {
        let builder = &mut *self.builder;
        let Block { address, length } = match site.kind {
            Kind::Stacked => heap.free.push_array(builder, site),
            Kind::Arena => {
                let sharers = self.sites.count_sharing_with(site);
                heap.free.push_share(builder, site, sharers)
            }
            Kind::Pooled => {
                let pool = pool_of(&mut heap.pools, site.base);
                heap.free.take_slot(builder, site, pool)
            }
            Kind::Constant(length) => take_constant_slot(builder, site, length),
        };
        let place = builder.new_inst(Op::Place, &[address], &[site.base]);
        builder.push(place);
        builder.add(Op::Length, &[site.base, length], &[], Vec::new());
        self.renaming.insert_all(&inst.results[1..], &[length]);
    }

    fn thread_branch(&mut self, inst: &mut Inst, heap: &mut Heap, variables: &[Variable]) {
        for arm in inst.arms_mut() {
            let mut in_arm = heap.clone();
            self.thread_region(arm, &mut in_arm, &mut Vec::new());
            arm.yields.extend(in_arm.values(variables));
        }
        inst.results.extend(heap.redefine(self.builder, variables));
    }

    /// No array outlives its lane, so the heap stays as it was. The caller's frame for the lanes is
    /// dead at once, and is released before anything else is allocated.
    fn thread_lanes(&mut self, inst: &mut Inst, heap: &Heap) {
        let parts = heap.free.split(self.builder, inst.regions.len());
        for (lane, free) in inst.regions.iter_mut().zip(parts) {
            let pools = heap.pools.clone();
            self.thread_region(lane, &mut Heap { free, pools }, &mut Vec::new());
        }
    }

    /// Every iteration starts from the heap before the loop. As after lanes, the heap stays as it
    /// was, and the caller's frame is dead at once.
    fn thread_fixed_loop(&mut self, inst: &mut Inst, heap: &Heap) {
        let outer = std::mem::replace(&mut self.has_fixed_addresses, true);
        let mut in_loop = heap.clone();
        for region in &mut inst.regions {
            self.thread_region(region, &mut in_loop, &mut Vec::new());
        }
        self.has_fixed_addresses = outer;
    }

    /// The heap's variables become loop state, so an iteration allocates only after the one before
    /// has released its arrays.
    fn thread_loop(&mut self, inst: &mut Inst, heap: &mut Heap, variables: &[Variable]) {
        let firsts = heap.values(variables);
        let params = heap.redefine(self.builder, variables);
        // The arrays of a while loop's header live on in its body, so the two share a stack.
        let mut stack = Vec::new();
        let mut exits = None;
        if inst.op.is_while() {
            let [header, _] = inst.header_and_body_mut();
            self.thread_region(header, heap, &mut stack);
            exits = Some(heap.values(variables));
        }
        self.thread_region(inst.body_mut(), heap, &mut stack);
        // A frame is left if the code after a while loop uses an array of the header. But that is
        // the array of the last test, not of this iteration.
        self.builder
            .append_to(&mut inst.body_mut().insts, |builder| {
                pop_frames(builder, heap, stack)
            });

        let nexts = heap.values(variables);
        let results = heap.redefine(self.builder, variables);
        for (number, &result) in results.iter().enumerate() {
            let state = State {
                first: firsts[number],
                param: params[number],
                next: nexts[number],
            };
            match &exits {
                Some(exits) => inst.add_while_state(state, exits[number], result),
                None => inst.add_for_state(state, result),
            }
        }
    }
}
