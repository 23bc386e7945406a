//! Puts the bodies of functions in the place of their calls, all but those that can call themselves.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use petgraph::graph::{DiGraph, NodeIndex};

use super::TooLarge;
use crate::ir::walk::{keep, rewrite};
use crate::ir::{Func, Function, Op};

pub fn callees(function: &Function) -> Vec<Func> {
    let mut callees = Vec::new();
    function.body.visit(&mut |inst| {
        if let Op::Call { callee, .. } = inst.op {
            callees.push(callee);
        }
    });
    callees
}

/// The functions that `entry` needs, in groups that call each other, callees first.
pub fn groups(functions: &PrimaryMap<Func, Function>, entry: Func) -> Vec<Vec<Func>> {
    let mut calls: DiGraph<Func, ()> = DiGraph::new();
    let mut node_of: SecondaryMap<Func, Option<NodeIndex>> = SecondaryMap::new();
    node_of[entry] = Some(calls.add_node(entry));
    let mut next = 0;
    while next < calls.node_count() {
        let caller = NodeIndex::new(next);
        for callee in callees(&functions[calls[caller]]) {
            let node = *node_of[callee].get_or_insert_with(|| calls.add_node(callee));
            calls.add_edge(caller, node, ());
        }
        next += 1;
    }
    let to_group = |nodes: Vec<NodeIndex>| {
        let mut group: Vec<Func> = nodes.into_iter().map(|node| calls[node]).collect();
        group.sort_by_key(|func| func.index());
        group
    };
    petgraph::algo::kosaraju_scc(&calls)
        .into_iter()
        .map(to_group)
        .collect()
}

/// Inlines the calls of `caller` that leave its group. Those callees must be free of calls.
pub fn inline(
    functions: &mut PrimaryMap<Func, Function>,
    caller: Func,
    group: &[Func],
    budget: &mut usize,
) -> Result<(), TooLarge> {
    for callee in callees(&functions[caller])
        .into_iter()
        .filter(|callee| !group.contains(callee))
    {
        TooLarge::spend(budget, functions[callee].body.size())?;
    }
    let mut function = std::mem::take(&mut functions[caller]);
    rewrite(&mut function, &mut |builder, inst| match inst.op {
        Op::Call { callee, .. } if !group.contains(&callee) => Some(builder.splice(
            &functions[callee].body,
            &inst.args,
            Some(&functions[callee].types),
        )),
        _ => keep(builder, inst),
    });
    functions[caller] = function;
    Ok(())
}
