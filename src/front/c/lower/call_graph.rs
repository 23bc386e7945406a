//! Finds the functions that may call themselves.

use crate::front::c::tree::{Function, Program};
use cranelift_entity::SecondaryMap;
use petgraph::graph::{DiGraph, NodeIndex};

/// The cycles of the call graph. A call through a pointer may reach any function whose address is
/// taken.
pub struct Recursions {
    /// Functions that may call each other have the same number.
    numbers: SecondaryMap<Function, Option<usize>>,
}

impl Recursions {
    pub fn of(program: &Program) -> Recursions {
        let node = |function: Function| NodeIndex::from(function.as_u32());
        let mut graph: DiGraph<Option<Function>, ()> = DiGraph::new();
        for function in program.functions.keys() {
            graph.add_node(Some(function));
        }
        let any_pointer = graph.add_node(None);
        for (function, data) in &program.functions {
            let callees = data.callees.iter().map(|&it| node(it));
            for callee in callees.chain(data.calls_pointer.then_some(any_pointer)) {
                graph.add_edge(node(function), callee, ());
            }
            if data.is_pointed_to {
                graph.add_edge(any_pointer, node(function), ());
            }
        }
        let mut numbers = SecondaryMap::new();
        for (number, nodes) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
            if nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]) {
                for function in nodes.into_iter().filter_map(|it| graph[it]) {
                    numbers[function] = Some(number);
                }
            }
        }
        Recursions { numbers }
    }

    pub fn are_together(&self, a: Function, b: Function) -> bool {
        self.numbers[a] == self.numbers[b]
    }

    pub fn is_recursive(&self, function: Function) -> bool {
        self.numbers[function].is_some()
    }
}
