//! Checks that a graph is well formed, whoever made it: the compiler, a user or a file.

use super::{Graph, Input, Node, NodeData, Word};
use crate::base::value::{Argument, MAX_RANK, ParameterType, ResultType};
use crate::machine::operator::{InputPort, Operator};

/// What is wrong, and with which operator.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed {
    pub node: Option<Node>,
    pub problem: String,
}

pub fn verify(graph: &Graph) -> Result<(), Malformed> {
    verify_interface(graph).map_err(|problem| Malformed {
        node: None,
        problem,
    })?;
    let mut results = vec![false; graph.signature.result.words()];
    for (node, data) in &graph.nodes {
        verify_node(graph, data, &mut results).map_err(|problem| Malformed {
            node: Some(node),
            problem,
        })?;
    }
    match results.iter().position(|given| !given) {
        Some(word) => Err(Malformed {
            node: None,
            problem: format!("no operator gives `result.{word}`"),
        }),
        None => Ok(()),
    }
}

fn verify_interface(graph: &Graph) -> Result<(), String> {
    fn ranks_hold(result: &ResultType) -> bool {
        match result {
            ResultType::Scalar(_) => true,
            ResultType::Array { rank, .. } => (1..=MAX_RANK).contains(rank),
            ResultType::Tuple(parts) => parts.iter().all(ranks_hold),
        }
    }
    let parameters_hold = graph
        .signature
        .parameters
        .iter()
        .all(|parameter| match &parameter.ty {
            ParameterType::Scalar(_) => true,
            ParameterType::Array { dimensions, .. } => (1..=MAX_RANK).contains(&dimensions.len()),
        });
    if !parameters_hold || !ranks_hold(&graph.signature.result) {
        return Err(format!("an array's rank is not from 1 to {MAX_RANK}"));
    }
    for (storage, data) in &graph.storages {
        let room = data
            .capacity
            .map(|capacity| capacity.saturating_mul(data.element.bytes() as u64));
        if data.contents.len() as u64 > room.unwrap_or(0) {
            return Err(format!("storage {storage} starts with more than it holds"));
        }
        if data.scratchpad && room.is_none() {
            return Err(format!("the scratchpad {storage} has no size"));
        }
    }
    match graph
        .loops
        .iter()
        .find(|(this, data)| data.parent.is_some_and(|parent| parent >= *this))
    {
        Some((this, _)) => Err(format!("{this} comes before the loop around it")),
        None => Ok(()),
    }
}

fn verify_node(graph: &Graph, data: &NodeData, results: &mut [bool]) -> Result<(), String> {
    let (operator, ports) = (data.operator, data.operator.inputs());
    if !operator.is_valid() {
        return Err(format!("there is no operator `{operator}`"));
    }
    if data.inputs.len() != ports.len() {
        return Err(format!(
            "`{operator}` has {} inputs, not {}",
            ports.len(),
            data.inputs.len()
        ));
    }
    for (input, port) in data.inputs.iter().zip(operator.input_ports()) {
        verify_input(graph, input, port)?;
    }
    if !data.inputs.iter().any(Input::is_channel) {
        return Err(format!(
            "every input of `{operator}` is an immediate, so it would never stop firing"
        ));
    }
    let on_scratchpad = operator.accesses_scratchpad();
    let named = data.scratchpad.map(|storage| {
        graph
            .storages
            .get(storage)
            .is_some_and(|storage| storage.scratchpad)
    });
    if named != on_scratchpad.then_some(true) {
        return Err("an operator names a scratchpad exactly when it works on one".to_owned());
    }
    if data
        .debug
        .inside
        .is_some_and(|inside| !graph.loops.is_valid(inside))
    {
        return Err("it is inside a loop that does not exist".to_owned());
    }
    if let Operator::Result(word) = operator {
        match results.get_mut(word as usize) {
            Some(given @ false) => *given = true,
            Some(true) => return Err(format!("two operators give `{operator}`")),
            None => {
                return Err(format!(
                    "the result has {} words, so there is no `{operator}`",
                    results.len()
                ));
            }
        }
    }
    Ok(())
}

fn verify_input(graph: &Graph, input: &Input, port: InputPort) -> Result<(), String> {
    let name = port.name;
    let words = match input {
        Input::Unused if !port.is_optional => {
            return Err(format!("the input `{name}` is not connected"));
        }
        Input::Unused => &[],
        Input::Immediate(word) => std::slice::from_ref(word),
        Input::Channel { first, .. } => first.as_slice(),
    };
    if !words.iter().all(|&word| is_known(graph, word)) {
        return Err(format!(
            "the input `{name}` names an argument or a storage that does not exist"
        ));
    }
    if let Some(from) = input.producer() {
        let outputs = graph
            .nodes
            .get(from.node)
            .map_or(0, |producer| producer.operator.outputs().len());
        if usize::from(from.port) >= outputs {
            return Err(format!(
                "the input `{name}` comes from an output that does not exist"
            ));
        }
        if from.port == 0
            && graph.nodes[from.node]
                .operator
                .request()
                .is_some_and(|memory| !memory.kind.reads())
        {
            return Err(format!(
                "the input `{name}` takes the value of a store, which gives only `done`"
            ));
        }
    }
    Ok(())
}

fn is_known(graph: &Graph, word: Word) -> bool {
    let rank = |parameter: u32| {
        graph
            .signature
            .parameters
            .get(parameter as usize)
            .map(|parameter| match &parameter.ty {
                ParameterType::Scalar(_) => 0,
                ParameterType::Array { dimensions, .. } => dimensions.len(),
            })
    };
    match word {
        Word::Const(_) | Word::Argument(Argument::Rank | Argument::Ranks) => true,
        Word::Argument(Argument::Scalar(parameter)) => rank(parameter) == Some(0),
        Word::Argument(Argument::Address(parameter)) => rank(parameter) > Some(0),
        Word::Argument(Argument::Dimension { parameter, axis }) => {
            rank(parameter) > Some(usize::from(axis))
        }
        Word::Address(storage) | Word::Capacity(storage) => graph.storages.is_valid(storage),
    }
}
