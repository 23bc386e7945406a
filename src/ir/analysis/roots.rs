//! Points-to analysis: finds the allocations that each base may point to.
//!
//! A base starts out at a parameter, a table or a fresh array: its *root*. From there it flows
//! through selections, branches, loop state and call stacks. We collect those flows as edges, and
//! then push each root along the edges until nothing changes. Calls must have been inlined.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::base::value::Argument;
use crate::ir::function::{Function, Inst, Type};
use crate::ir::ids::{Root, Value};
use crate::ir::op::Op;
use crate::ir::phase::Pointees;

pub struct Roots {
    of: SecondaryMap<Value, SmallVec<[Root; 2]>>,
}

impl Roots {
    pub fn new(function: &Function) -> Roots {
        let successors = flows_of_bases(function);
        let mut worklist = sources_of_roots(function);
        let mut of: SecondaryMap<Value, SmallVec<[Root; 2]>> = SecondaryMap::new();
        while let Some((value, root)) = worklist.pop() {
            if let Err(position) = of[value].binary_search(&root) {
                of[value].insert(position, root);
                worklist.extend(successors[value].iter().map(|&next| (next, root)));
            }
        }
        Roots { of }
    }

    /// Returns the roots that `base` may point to, sorted.
    pub fn of(&self, base: Value) -> &[Root] {
        &self.of[base]
    }

    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        self.of(a).iter().any(|root| self.of(b).contains(root))
    }
}

/// Returns each base that starts a flow, with a root that it has.
fn sources_of_roots(function: &Function) -> Vec<(Value, Root)> {
    let mut sources = Vec::new();
    let mut foreign: Vec<(Value, &Pointees)> = Vec::new();
    let mut own_arrays = Vec::new();
    function.body.visit(&mut |inst| {
        if let Some(root) = root_defined_by(inst) {
            sources.push((inst.result(), root));
        } else if let Some(pointees) = foreign_pointees(function, inst) {
            foreign.push((inst.result(), pointees));
        }
        if matches!(inst.op, Op::Storage(_) | Op::Place) {
            own_arrays.push(Root::Fresh(inst.result()));
        }
    });
    for (base, pointees) in foreign {
        sources.extend(pointees.roots.iter().map(|&root| (base, root)));
        if pointees.may_be_own {
            sources.extend(own_arrays.iter().map(|&root| (base, root)));
        }
    }
    sources
}

/// Returns where the result of `inst` points, if it is a base that another phase may have given.
fn foreign_pointees<'a>(function: &'a Function, inst: &Inst) -> Option<&'a Pointees> {
    match inst.op {
        Op::Kept(slot) => function.foreign_bases.in_slots.get(&slot),
        _ if function.loads_base(inst) => Some(&function.foreign_bases.on_call_stack),
        _ => None,
    }
}

fn root_defined_by(inst: &Inst) -> Option<Root> {
    match inst.op {
        Op::Argument(Argument::Address(parameter)) => Some(Root::Parameter(parameter)),
        Op::Table(table) => Some(Root::Table(table)),
        _ => inst.fresh_base().map(Root::Fresh),
    }
}

/// Returns, for each base, the values that it may become in one step.
fn flows_of_bases(function: &Function) -> SecondaryMap<Value, Vec<Value>> {
    let is_base = |value: Value| function.types[value] == Type::Base;
    let mut successors: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    // A call stack holds bases in memory, so its contents need a node in the graph. The storage's
    // capacity serves as that node, since it is no base and has no other edges.
    let mut contents_of: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    function.body.visit(&mut |inst| {
        if let Some(storage) = inst.as_storage() {
            contents_of[storage.base] = Some(storage.capacity);
        }
        if let Some(access) = inst.as_access()
            && let Some(contents) = contents_of[access.base()]
        {
            if access.writes() && is_base(access.value()) {
                successors[access.value()].push(contents);
            }
            if access.reads() && is_base(access.loaded()) {
                successors[contents].push(access.loaded());
            }
        }
        for flow in flows(inst) {
            if is_base(flow.from) {
                successors[flow.from].push(flow.to);
            }
        }
    });
    successors
}

/// Says that the value `from` may be passed on, unchanged, as the value `to`.
pub struct Flow {
    pub from: Value,
    pub to: Value,
}

/// Returns the flows through a selection, a branch or a loop.
pub fn flows(inst: &Inst) -> Vec<Flow> {
    let mut flows = Vec::new();
    let mut add = |sources: &[Value], targets: &[Value]| {
        let pairs = sources.iter().zip(targets);
        flows.extend(pairs.map(|(&from, &to)| Flow { from, to }));
    };
    for state in inst.states() {
        add(&[state.first], &[state.param]);
        add(&[state.next], &[state.param]);
    }
    if let Some(select) = inst.as_select() {
        add(&[select.if_true], &inst.results);
        add(&[select.if_false], &inst.results);
    } else if let Some(branch) = inst.as_branch() {
        add(&branch.then_arm().yields, branch.results());
        add(&branch.else_arm().yields, branch.results());
    } else if let Some(for_loop) = inst.as_for() {
        add(for_loop.state_params(), for_loop.final_state());
    } else if let Some(while_loop) = inst.as_while() {
        add(while_loop.exits(), while_loop.results());
    }
    flows
}
