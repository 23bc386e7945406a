//! Services an exception with a value: the host completes the firing of the halted operator.
//!
//! An operator halts only when it has all its input tokens and a free slot for each result, and it
//! keeps both while it is halted. So the host can always finish the firing. How the value gets in
//! depends on the operator:
//!
//! - A division or a conversion: the host takes its inputs, and sends the value as its result.
//! - A load: the host sends the value as the reply, and memory is not accessed. Replies leave in
//!   order, so the value is kept as a [`SuppliedLoad`] until the earlier accesses are granted.
//!   A queued load keeps its entry, which is given up and carries the value.
//! - The `check` of an index: the value stands for the element, which a load further on would read.
//!   The host lets the bad index pass, and follows it to the front of that load's queue. The index
//!   might name a valid address there, as a column past the end of a row does, so the host replaces
//!   it with one that must fault. The load halts, and is then serviced as above.
//!
//! Invariant: a supplied value always takes the place of a fault, so the engines need no code for
//! it. `tests/runtime/exceptions.rs` checks the results.

mod firing;
mod guarded_loads;

use super::cluster::first_faulted_rank;
use super::context::Context;
use super::exception::Exception;
use super::service_state::{SuppliedLoad, TokenPosition};
use super::stop::Stop;
use crate::base::source::Diagnostic;
use crate::base::value::parse::parse_scalar;
use crate::base::value::{Check, ExceptionKind, ScalarType};
use crate::machine::graph::{Graph, Node, Sink};
use crate::machine::operator::{Operator, memory_port};
use crate::sim::emulator::Fault;
use guarded_loads::{GuardedLoad, find_guarded_loads};

/// An access that is so many bytes past its base is outside every memory.
const FAULTING_OFFSET: u64 = 1 << 62;

/// Where a supplied value goes.
enum Target {
    /// It is the result of this arithmetic operator.
    Arithmetic { node: Node, ty: ScalarType },
    /// It is the element that this load could not read.
    Load { node: Node, element: ScalarType },
    /// It is the element of each load that this `check` guards.
    Check { node: Node, loads: Vec<GuardedLoad> },
}

impl Context {
    /// Runs as [`Context::run`] does, and services each exception for which `handler` returns a
    /// value. If that value is refused, the run stays at the exception.
    pub fn run_supplying(
        &mut self,
        until_cycle: u64,
        mut handler: impl FnMut(&Context, &Exception) -> Option<String>,
    ) -> Result<Stop, Diagnostic> {
        loop {
            let stop = self.run(until_cycle);
            let Stop::Exception(exception) = &stop else {
                return Ok(stop);
            };
            let Some(value) = handler(self, exception) else {
                return Ok(stop);
            };
            self.supply(&value)?;
            if self.stop_flag.is_set() {
                return Ok(Stop::Paused);
            }
        }
    }

    /// Returns whether the run has stopped at an exception that some value would service.
    pub fn can_supply(&self) -> bool {
        let rank = first_faulted_rank(self.nodes()).unwrap_or(0);
        let faulted = self.nodes().nth(rank);
        faulted.is_some_and(|node| node.find_target().is_ok())
    }

    /// Services the run's exception with the value in `text`, which is parsed as an argument of the
    /// result's type would be.
    ///
    /// If the fabric is still draining after the fault, it finishes that first. A refusal changes
    /// nothing else.
    pub fn supply(&mut self, text: &str) -> Result<(), Diagnostic> {
        let rank = first_faulted_rank(self.nodes()).unwrap_or(0);
        let outcome_in_cluster = self.with_cluster(|cluster, first| {
            cluster.service_node(first, rank, |node| node.supply_to_node(text))
        });
        outcome_in_cluster.unwrap_or_else(|| self.supply_to_node(text))
    }

    fn supply_to_node(&mut self, text: &str) -> Result<(), Diagnostic> {
        self.drain();
        match self.find_target()? {
            Target::Arithmetic { node, ty } => {
                let value = parse_value(text, ty)?;
                let circuit = &*self.circuit;
                self.engine.amend(circuit, |state| {
                    firing::fire_arithmetic(circuit, state, node, value);
                });
            }
            Target::Load { node, element } => {
                self.supplied_loads.push(SuppliedLoad {
                    load: node,
                    value: parse_value(text, element)?,
                    index: None,
                });
                self.resume_supplied_load();
            }
            Target::Check { node, loads } => self.pass_check(node, &loads, text)?,
        }
        self.supplied = self.supplied.saturating_add(1);
        self.soft_errors.discard_checkpoint();
        Ok(())
    }

    /// Runs until the fabric has drained after its fault. The fault may also go away meanwhile, if
    /// it is only that of a load that was made to halt for its supplied value.
    fn drain(&mut self) {
        while !self.engine.faults().is_empty() {
            if self.run_for(1) != Stop::Paused {
                break;
            }
        }
    }

    /// Returns where a value for this node's exception would go, or why it cannot take one.
    fn find_target(&self) -> Result<Target, Diagnostic> {
        let Some(exception) = self.exception() else {
            return Err(cannot_supply("the run has not stopped at an exception"));
        };
        let is_beyond_repair = matches!(
            exception.kind,
            ExceptionKind::SoftError | ExceptionKind::OutOfMemory
        );
        if is_beyond_repair || self.phases.late_fault.is_some() {
            return Err(takes_no_value(&exception));
        }
        let graph = &self.circuit.graph;
        let node = exception.node;
        if let Some(element) = loaded_type(graph, node) {
            return Ok(Target::Load { node, element });
        }
        match exception.operator {
            Operator::Arithmetic(op) => {
                let ty = op.result_type();
                Ok(Target::Arithmetic { node, ty })
            }
            Operator::Check(Check::INDEX, _) => {
                let loads = find_guarded_loads(graph, node).map_err(cannot_supply)?;
                // A later phase that needs the index checks it again, and takes the value then.
                if loads.is_empty() && self.executable.phases.len() == 1 {
                    return Err(cannot_supply("no load uses this index"));
                }
                Ok(Target::Check { node, loads })
            }
            _ => Err(takes_no_value(&exception)),
        }
    }

    /// Lets a bad index pass its `check`, and starts to follow it to each of `loads`.
    fn pass_check(
        &mut self,
        check: Node,
        loads: &[GuardedLoad],
        text: &str,
    ) -> Result<(), Diagnostic> {
        // The value is parsed for every load first, so that a refusal changes nothing.
        let values = loads.iter().map(|load| parse_value(text, load.element));
        let values: Vec<u64> = values.collect::<Result<_, _>>()?;
        let circuit = &*self.circuit;
        self.engine.amend(circuit, |state| {
            for (load, value) in loads.iter().zip(values) {
                // Each token that is on the path now reaches the load before the bad index does.
                let path = load.path.iter();
                let index = Some(TokenPosition {
                    sink: index_input(load.node),
                    ahead: path.map(|&sink| state.tokens_sent(circuit, sink)).sum(),
                });
                // Both subscripts of one element may be out of bounds. The later value counts.
                self.supplied_loads.retain(|other| other.index != index);
                self.supplied_loads.push(SuppliedLoad {
                    load: load.node,
                    value,
                    index,
                });
            }
            firing::fire_check(circuit, state, check);
        });
        Ok(())
    }

    /// Replaces each followed index that is at the front of its queue with one that must fault.
    /// If the load's guard turns out to be false, it reads nothing, and the value is dropped.
    pub(super) fn force_supplied_loads_to_fault(&mut self) {
        self.supplied_loads.retain_mut(|supplied| {
            let Some(TokenPosition { sink, ahead: 0 }) = supplied.index else {
                return true;
            };
            if self.engine.front(sink).token.is_none() {
                return true;
            }
            if let Some(guard) = guard_input(&self.circuit.graph, supplied.load) {
                match self.engine.front(guard).token {
                    None => return true,
                    Some(token) if token.value == 0 => return false,
                    Some(_) => {}
                }
            }
            supplied.index = None;
            let element = loaded_type(&self.circuit.graph, supplied.load)
                .expect("a supplied value is for a load");
            self.engine.amend(&self.circuit, |state| {
                let tokens = state.channel_mut(sink).expect("it has a token");
                tokens[0].value = FAULTING_OFFSET / element.bytes() as u64;
            });
            true
        });
    }

    /// Restarts one halted load that has a supplied value. Returns whether there was such a load.
    pub(super) fn resume_supplied_load(&mut self) -> bool {
        let faults = self.engine.faults();
        let is_due = |supplied: &SuppliedLoad| {
            supplied.index.is_none() && has_halted_at_access(faults, supplied.load)
        };
        let Some(due) = self.supplied_loads.iter().position(is_due) else {
            return false;
        };
        let SuppliedLoad { load, value, .. } = self.supplied_loads[due];
        let circuit = &*self.circuit;
        self.engine.amend(circuit, |state| {
            state.faults.retain(|fault| fault.node != load);
            if circuit.graph.nodes[load].operator.queue_place().is_some() {
                firing::fire_queued_load(state, load, value);
            } else if state.operators[load].waiting.is_empty() {
                firing::fire_load(circuit, state, load, value);
            } else {
                // Replies leave in order. The drain was too short for the earlier accesses to be
                // granted, so the load is only restarted. It will fault again, and the host will
                // retry.
                return;
            }
            self.supplied_loads.remove(due);
            // That firing has taken a token from in front of the other indices for this load.
            for other in &mut self.supplied_loads {
                if other.load == load
                    && let Some(index) = &mut other.index
                {
                    index.ahead = index.ahead.saturating_sub(1);
                }
            }
        });
        true
    }
}

/// Returns whether a value that was read from a snapshot is for a load of `graph`, and follows
/// nothing but that load's index.
pub fn is_valid_supplied_load(graph: &Graph, supplied: &SuppliedLoad) -> bool {
    if !graph.nodes.is_valid(supplied.load) || loaded_type(graph, supplied.load).is_none() {
        return false;
    }
    let input = index_input(supplied.load);
    let follows_input = |index: TokenPosition| index.sink == input;
    supplied
        .index
        .is_none_or(|index| follows_input(index) && graph.input(input).is_channel())
}

fn has_halted_at_access(faults: &[Fault], load: Node) -> bool {
    let mut faults = faults.iter();
    faults.any(|fault| fault.node == load && fault.kind != ExceptionKind::SoftError)
}

fn index_input(load: Node) -> Sink {
    Sink {
        node: load,
        port: memory_port::INDEX as u8,
    }
}

fn guard_input(graph: &Graph, load: Node) -> Option<Sink> {
    let port = graph.nodes[load].operator.request()?.kind.guard_input()? as u8;
    Some(Sink { node: load, port })
}

/// Returns the type of the elements, if `node` is a load or a stream of loads.
fn loaded_type(graph: &Graph, node: Node) -> Option<ScalarType> {
    match graph.nodes[node].operator {
        Operator::Memory(access) if access.kind.reads() && !access.kind.writes() => {
            Some(access.element)
        }
        _ => None,
    }
}

fn parse_value(text: &str, ty: ScalarType) -> Result<u64, Diagnostic> {
    parse_scalar(text, ty)
        .map_err(|problem| cannot_supply(problem.message).help(format!("supply one `{ty}`")))
}

fn takes_no_value(exception: &Exception) -> Diagnostic {
    let operator = exception.operator;
    let kind = exception.kind.name();
    cannot_supply(format!("`{operator}` has raised `{kind}`"))
        .help("only a division, a conversion or a load can be given its result")
}

fn cannot_supply(why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("cannot-supply", format!("no value can be supplied: {why}"))
}
