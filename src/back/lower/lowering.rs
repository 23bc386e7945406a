//! The state of lowering, and how it adds an operator to the graph.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::scope::{Home, NestQueue, Scope, ScopeData, ScopeKind, Signal};
use crate::base::source::CallPath;
use crate::ir::{CallChain, Definitions, Flat, Level, Origin, Table, Type, Value};
use crate::machine::fabric::Fabric;
use crate::machine::graph::{
    DebugInfo, Graph, Input, Loop, LoopRole, Node, NodeData, Storage, Word,
};
use crate::machine::operator::{Operator, Width, memory_port, pick_port};

/// The buffers of a delay channel.
pub struct BufferChain {
    pub buffers: u32,
    /// The buffer that takes the values in, once it is part of the graph.
    pub first: Option<Node>,
}

pub struct Lowering<'a> {
    pub flat: &'a Flat,
    pub level: Level,
    pub definitions: Definitions,
    pub uses: SecondaryMap<Value, u32>,
    pub graph: Graph,
    /// What each loop of the graph stands for in the source.
    pub loop_roles: PrimaryMap<Loop, LoopRole>,
    pub scopes: PrimaryMap<Scope, ScopeData>,
    /// The home of each value that has been lowered.
    pub homes: SecondaryMap<Value, Option<Home>>,
    /// For a signal that has been steered into a scope, the signal that carries it there.
    pub steered: FxHashMap<(Signal, Scope), Signal>,
    /// The switches, by their control and their value. Both arms of a branch share one.
    pub switches: FxHashMap<[Signal; 2], Node>,
    pub tables: FxHashMap<Table, Storage>,
    pub log: Option<Storage>,
    /// The operators of one chain share its paths.
    call_paths: FxHashMap<CallChain, Arc<[CallPath]>>,
    pub queues: FxHashMap<Value, BufferChain>,
    /// The load-store queues that serve two loops of a nest, by their numbers.
    pub nest_queues: FxHashMap<u8, NestQueue>,
    /// The signal of each `Prefetch` that a cursor operator serves.
    pub prefetched: FxHashMap<Value, Signal>,
    /// The slots of a storage PE's buffer.
    pub buffer_slots: u16,
    /// The operators that have an effect, and so stay even if nothing uses their outputs.
    pub needed: Vec<Node>,
    /// The origin of the instruction that is being lowered.
    pub origin: Origin,
}

impl<'a> Lowering<'a> {
    pub fn new(flat: &'a Flat, level: Level, fabric: &Fabric) -> Lowering<'a> {
        let body = &flat.function.body;
        Lowering {
            flat,
            level,
            definitions: Definitions::of(body),
            uses: body.use_counts(),
            graph: Graph {
                signature: flat.signature.clone(),
                ..Graph::default()
            },
            loop_roles: PrimaryMap::new(),
            scopes: PrimaryMap::new(),
            homes: SecondaryMap::new(),
            steered: FxHashMap::default(),
            switches: FxHashMap::default(),
            tables: FxHashMap::default(),
            log: None,
            call_paths: FxHashMap::default(),
            queues: FxHashMap::default(),
            nest_queues: FxHashMap::default(),
            prefetched: FxHashMap::default(),
            buffer_slots: fabric.storage.buffer_tokens as u16,
            needed: Vec::new(),
            origin: flat.span.into(),
        }
    }

    pub fn width(&self, value: Value) -> Width {
        match self.flat.function.types[value] {
            Type::Scalar(ty) => Width::of(ty),
            Type::Base => Width::Word,
            Type::Token => Width::Bit,
        }
    }

    pub fn new_scope(&mut self, kind: ScopeKind, inside: Option<Loop>) -> Scope {
        self.scopes.push(ScopeData {
            kind,
            inside,
            ..ScopeData::default()
        })
    }

    pub fn define(&mut self, value: Value, scope: Scope, signal: Signal) {
        self.homes[value] = Some(Home { scope, signal });
    }

    /// Defines `value` as another name for `original`, which needs no operator.
    pub fn define_as(&mut self, value: Value, original: Value) {
        self.homes[value] = self.homes[original];
    }

    /// Connects an input that was left open when its operator was added.
    pub fn connect(&mut self, node: Node, port: usize, signal: Signal) {
        self.graph.nodes[node].inputs[port] = signal.input();
    }

    /// Makes the token before the current one of `go` control a `pick` or a `switch`.
    ///
    /// The channel starts with a false, which stands for the start of a run. The false that ends a
    /// run of the loop is left in the channel, and does the same for the next run.
    pub fn control_by_previous(&mut self, node: Node, go: Signal) {
        self.graph.nodes[node].inputs[pick_port::CONTROL] = Input::Channel {
            from: go.input().producer(),
            first: vec![Word::Const(0)],
        };
    }

    pub fn home(&self, value: Value) -> Home {
        self.homes[value].expect("a value is lowered before its uses")
    }

    /// Adds an operator. An input that is `None`, or is past those given, is left unconnected.
    pub fn add_operator(
        &mut self,
        operator: Operator,
        inputs: &[Option<Signal>],
        scope: Scope,
    ) -> Node {
        let mut connections = vec![Input::Unused; operator.inputs().len()];
        for (connection, signal) in connections.iter_mut().zip(inputs) {
            if let Some(signal) = signal {
                *connection = signal.input();
            }
        }
        let makes_checks = matches!(operator, Operator::Check(..) | Operator::Memory(_));
        let note = self.origin.note.filter(|_| makes_checks);
        let chain = self
            .origin
            .calls
            .filter(|_| can_raise(operator, &connections));
        let debug = DebugInfo {
            call_paths: chain.map(|it| self.paths_of(it)).unwrap_or_default(),
            span: Some(self.origin.span),
            note: note.map(|note| self.flat.notes[note].clone()),
            inside: self.scopes[scope].inside,
        };
        self.graph.nodes.push(NodeData {
            operator,
            inputs: connections,
            scratchpad: None,
            debug,
        })
    }

    fn paths_of(&mut self, chain: CallChain) -> Arc<[CallPath]> {
        let paths = || self.flat.call_chains.paths(chain, &self.flat.notes).into();
        self.call_paths.entry(chain).or_insert_with(paths).clone()
    }
}

/// Returns whether the program itself can make the operator raise.
fn can_raise(operator: Operator, inputs: &[Input]) -> bool {
    match operator {
        Operator::Arithmetic(op) => op.can_raise(),
        Operator::Memory(_) => inputs[memory_port::LENGTH] != Input::Unused,
        Operator::Check(..) | Operator::Cluster(_) => true,
        _ => false,
    }
}
