//! Inlining: puts a copy of a function's body in the place of each call to it.
//!
//! ```text
//! fn square(x) { x * x }
//! square(a) + square(b)     =>    a * a + b * b
//! ```
//!
//! Always legal. It would never end for functions that can call themselves, so those calls are left
//! to `recursion`.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

use super::limits::{GrowthBudget, TooLarge};
use crate::base::source::Span;
use crate::ir::call_chains::{CallChains, Link};
use crate::ir::rewrite::{Rewrite, rewrite};
use crate::ir::{Func, Function, Note, Op, Region};

/// Returns the callee of every call in a function, with repeats.
pub fn callees(function: &Function) -> Vec<Func> {
    let mut callees = Vec::new();
    function.body.visit(&mut |inst| {
        if let Op::Call { callee, .. } = inst.op {
            callees.push(callee);
        }
    });
    callees
}

/// Returns the functions that `entry` needs, in groups that call each other: the strongly connected
/// components of the call graph. Callees come before their callers.
pub fn call_groups(functions: &PrimaryMap<Func, Function>, entry: Func) -> Vec<Vec<Func>> {
    let mut graph: DiGraph<Func, ()> = DiGraph::new();
    let mut node_of: SecondaryMap<Func, Option<NodeIndex>> = SecondaryMap::new();
    node_of[entry] = Some(graph.add_node(entry));
    // A breadth-first search, whose queue is the graph's own list of nodes.
    let mut visited = 0;
    while visited < graph.node_count() {
        let caller = NodeIndex::new(visited);
        for callee in callees(&functions[graph[caller]]) {
            let node = *node_of[callee].get_or_insert_with(|| graph.add_node(callee));
            graph.add_edge(caller, node, ());
        }
        visited += 1;
    }

    let mut groups = Vec::new();
    for component in petgraph::algo::kosaraju_scc(&graph) {
        let mut group: Vec<Func> = component.into_iter().map(|node| graph[node]).collect();
        group.sort();
        groups.push(group);
    }
    groups
}

/// Inlines the calls of `caller` that leave its `group`. Those callees must be free of calls.
pub fn inline_calls(
    functions: &mut PrimaryMap<Func, Function>,
    caller: Func,
    group: &[Func],
    budget: &mut GrowthBudget,
    chains: &mut CallChains,
) -> Result<(), TooLarge> {
    for callee in callees(&functions[caller]) {
        if !group.contains(&callee) {
            budget.spend(functions[callee].body.size())?;
        }
    }
    let mut function = std::mem::take(&mut functions[caller]);
    rewrite(&mut function, |builder, inst| match inst.op {
        Op::Call { callee, name, .. } if !group.contains(&callee) => {
            let mut copy = builder.region(|it| it.add_inlined(&functions[callee], &inst.args));
            if let Some(function) = name {
                note_call(&mut copy, function, inst.origin.span, chains);
            }
            copy.insts.into_iter().for_each(|inner| builder.push(inner));
            Rewrite::Replace(copy.yields)
        }
        _ => Rewrite::Keep(inst),
    });
    functions[caller] = function;
    Ok(())
}

/// Records in every instruction of `region` that a call of `function` at `span` leads to it.
fn note_call(region: &mut Region, function: Note, span: Span, chains: &mut CallChains) {
    region.visit_mut(&mut |inst| {
        inst.origin.calls = Some(chains.intern(Link::Call {
            function,
            span,
            inner: inst.origin.calls,
        }));
    });
}
