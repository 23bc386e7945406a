//! Checks that a graph is well formed, whether it comes from the compiler, a user or a file.
//!
//! In a graph that passes:
//!
//! - every node, port, storage, loop and argument that it names exists, so indexing cannot panic;
//! - every operator has its required inputs, and at least one of its inputs is a channel;
//! - no two operators latch the same thing: a word of the result, a kept word or the next phase;
//! - each load-store queue has one element type, one access at each position, and one `announce`
//!   for each store.
//!
//! [`verify_phases`] also checks what only the whole program can show.
//!
//! Such a graph may still deadlock or raise an exception. The emulator finds those.

use rustc_hash::FxHashSet;

use super::load_store_queues::find_queues;
use super::phases::{Phase, check_phase_count};
use super::types::{Graph, Input, Node, NodeData, Output, Word};
use crate::base::value::{Argument, MAX_RANK, ParameterType, ResultType, Signature};
use crate::machine::operator::{InputPort, Operator};

/// What is wrong, and with which operator if the fault lies in one.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed {
    /// Only `verify_phases` names a phase, and only if the fault lies in one.
    pub phase: Option<Phase>,
    pub node: Option<Node>,
    pub problem: String,
}

/// Checks the graph of one phase.
pub fn verify(graph: &Graph) -> Result<(), Malformed> {
    verify_ranks(&graph.signature).map_err(Malformed::new)?;
    verify_storages(graph).map_err(Malformed::new)?;
    verify_loops(graph).map_err(Malformed::new)?;

    let mut latches = FxHashSet::default();
    for (node, data) in &graph.nodes {
        let in_node = |problem| Malformed::in_node(node, problem);
        verify_node(graph, data).map_err(in_node)?;
        verify_latch(graph, data.operator, &mut latches).map_err(in_node)?;
    }
    find_queues(graph).map_err(|it| Malformed::in_node(it.node, it.problem))?;
    Ok(())
}

/// Checks a whole program, such as a `&Phases<Graph>`. Each graph must pass [`verify`] and have the
/// same signature, each phase that is named must exist, and some phase must give each word of the
/// result.
pub fn verify_phases<'a>(
    phases: impl IntoIterator<Item = (Phase, &'a Graph)>,
) -> Result<(), Malformed> {
    let phases: Vec<(Phase, &Graph)> = phases.into_iter().collect();
    check_phase_count(phases.len()).map_err(Malformed::new)?;
    let (_, first) = phases[0];
    for &(phase, graph) in &phases {
        verify_phase(graph, &first.signature, phases.len()).map_err(|malformed| Malformed {
            phase: Some(phase),
            ..malformed
        })?;
    }
    let nodes = phases.iter().flat_map(|(_, graph)| graph.nodes.values());
    let operators: FxHashSet<Operator> = nodes.map(|data| data.operator).collect();
    let mut results = (0..first.signature.result.words() as u32).map(Operator::Result);
    match results.find(|result| !operators.contains(result)) {
        Some(result) => Err(Malformed::new(format!("no operator gives `{result}`"))),
        None => Ok(()),
    }
}

impl Malformed {
    fn new(problem: String) -> Malformed {
        Malformed {
            phase: None,
            node: None,
            problem,
        }
    }

    fn in_node(node: Node, problem: String) -> Malformed {
        Malformed {
            node: Some(node),
            ..Malformed::new(problem)
        }
    }
}

fn verify_phase(graph: &Graph, signature: &Signature, phase_count: usize) -> Result<(), Malformed> {
    if graph.signature != *signature {
        let problem = "its signature is not that of the first phase";
        return Err(Malformed::new(problem.to_owned()));
    }
    verify(graph)?;
    for (node, data) in &graph.nodes {
        for &word in data.inputs.iter().flat_map(Input::words) {
            if let Word::Phase(named) = word
                && named != Phase::END
                && named.as_u32() as usize >= phase_count
            {
                let problem = format!("there is no phase {}", named.as_u32());
                return Err(Malformed::in_node(node, problem));
            }
        }
    }
    Ok(())
}

fn verify_ranks(signature: &Signature) -> Result<(), String> {
    let parameters_are_valid = signature.parameters.iter().all(|it| match &it.ty {
        ParameterType::Scalar(_) => true,
        ParameterType::Array { dimensions, .. } => is_valid_rank(dimensions.len()),
    });
    if !parameters_are_valid || !has_valid_ranks(&signature.result) {
        return Err(format!("an array's rank is not from 1 to {MAX_RANK}"));
    }
    Ok(())
}

fn has_valid_ranks(result: &ResultType) -> bool {
    match result {
        ResultType::Scalar(_) => true,
        ResultType::Array { rank, .. } => is_valid_rank(*rank),
        ResultType::Tuple(parts) => parts.iter().all(has_valid_ranks),
    }
}

fn is_valid_rank(rank: usize) -> bool {
    (1..=MAX_RANK).contains(&rank)
}

fn verify_storages(graph: &Graph) -> Result<(), String> {
    for (storage, data) in &graph.storages {
        if data.contents.len() as u64 > data.capacity_bytes().unwrap_or(0) {
            return Err(format!("storage {storage} starts with more than it holds"));
        }
        if data.scratchpad && data.capacity.is_none() {
            return Err(format!("the scratchpad {storage} has no size"));
        }
    }
    Ok(())
}

/// Parents come first, which also shows that the loops form a forest and that each parent exists.
fn verify_loops(graph: &Graph) -> Result<(), String> {
    for (inner, data) in &graph.loops {
        if data.parent.is_some_and(|parent| parent >= inner) {
            return Err(format!("{inner} comes before the loop around it"));
        }
    }
    Ok(())
}

fn verify_node(graph: &Graph, data: &NodeData) -> Result<(), String> {
    let operator = data.operator;
    if operator.queue_place().is_some() && operator.accesses_scratchpad() {
        return Err(format!(
            "`{operator}` cannot work on a scratchpad, which has no load-store queue"
        ));
    }
    if operator.is_print() && operator.accesses_scratchpad() {
        return Err(format!("`{operator}` cannot work on a scratchpad"));
    }
    if operator.is_print()
        && let Err(error) = data.format_string()
    {
        return Err(error.message);
    }
    if !operator.is_valid() {
        return Err(format!("there is no operator `{operator}`"));
    }
    let expected = operator.inputs().len();
    let found = data.inputs.len();
    if found != expected {
        return Err(format!("`{operator}` has {expected} inputs, not {found}"));
    }
    for (input, port) in data.inputs.iter().zip(operator.input_ports()) {
        verify_input(graph, input, port)?;
    }
    if !data.inputs.iter().any(Input::is_channel) {
        return Err(format!(
            "every input of `{operator}` is an immediate, so it would never stop firing"
        ));
    }
    if !has_right_scratchpad(graph, data) {
        return Err("an operator names a scratchpad exactly when it works on one".to_owned());
    }
    if let Some(inside) = data.debug.inside
        && !graph.loops.is_valid(inside)
    {
        return Err("it is inside a loop that does not exist".to_owned());
    }
    Ok(())
}

fn has_right_scratchpad(graph: &Graph, data: &NodeData) -> bool {
    let needs_one = data.operator.accesses_scratchpad();
    match data.scratchpad {
        Some(storage) => needs_one && graph.storages.get(storage).is_some_and(|it| it.scratchpad),
        None => !needs_one,
    }
}

/// If `operator` latches a word for the host, adds it to the `latches` that the graph has.
fn verify_latch(
    graph: &Graph,
    operator: Operator,
    latches: &mut FxHashSet<Operator>,
) -> Result<(), String> {
    if let Operator::Result(word) = operator {
        let words = graph.signature.result.words();
        if word as usize >= words {
            return Err(format!(
                "the result has {words} words, so there is no `{operator}`"
            ));
        }
    }
    if operator.is_latch() && !latches.insert(operator) {
        return Err(format!("two operators give `{operator}`"));
    }
    Ok(())
}

fn verify_input(graph: &Graph, input: &Input, port: InputPort) -> Result<(), String> {
    let wrong = |problem: &str| Err(format!("the input `{}` {problem}", port.name));
    if *input == Input::Unused && !port.is_optional {
        return wrong("is not connected");
    }
    if !input.words().iter().all(|&word| word_exists(graph, word)) {
        return wrong("names an argument or a storage that does not exist");
    }
    if let Some(from) = input.producer() {
        if !output_exists(graph, from) {
            return wrong("comes from an output that does not exist");
        }
        if let Some(producer) = lacks_value(graph, from) {
            return wrong(&format!(
                "takes the value of {producer}, which gives only `done`"
            ));
        }
    }
    Ok(())
}

fn output_exists(graph: &Graph, output: Output) -> bool {
    let producer = graph.nodes.get(output.node);
    producer.is_some_and(|data| usize::from(output.port) < data.operator.outputs().len())
}

/// Every memory operator has `value` as its output 0, but a store or an announce never sends a
/// token there. Returns the words for such an operator, if `output` is its `value`.
fn lacks_value(graph: &Graph, output: Output) -> Option<&'static str> {
    let kind = graph.nodes[output.node].operator.request()?.kind;
    let noun = if kind.writes() {
        "a store"
    } else {
        "an announce"
    };
    (output.port == 0 && !kind.reads()).then_some(noun)
}

fn word_exists(graph: &Graph, word: Word) -> bool {
    // A scalar has the rank 0, and a parameter that does not exist has no rank.
    let rank_of = |parameter: u32| {
        let parameter = graph.signature.parameters.get(parameter as usize)?;
        Some(match &parameter.ty {
            ParameterType::Scalar(_) => 0,
            ParameterType::Array { dimensions, .. } => dimensions.len(),
        })
    };
    match word {
        Word::Const(_) | Word::Argument(Argument::Rank | Argument::Ranks) => true,
        Word::Argument(Argument::Scalar(parameter)) => rank_of(parameter) == Some(0),
        Word::Argument(Argument::Address(parameter)) => {
            rank_of(parameter).is_some_and(|rank| rank > 0)
        }
        Word::Argument(Argument::Dimension { parameter, axis }) => {
            rank_of(parameter).is_some_and(|rank| usize::from(axis) < rank)
        }
        Word::Kept(_) | Word::Phase(_) => true,
        Word::Address(storage) | Word::Capacity(storage) => graph.storages.is_valid(storage),
    }
}
