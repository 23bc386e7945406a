//! Lowers accesses, prints, fences and cluster operations to the operators of memory ports.

use super::lowering::Lowering;
use super::scope::{Scope, Signal};
use crate::base::value::{ClusterOp, ScalarType};
use crate::ir::{AccessInst, AccessKind, Inst, Piece, Type};
use crate::machine::graph::{Storage, StorageData, Word};
use crate::machine::operator::{Memory, MemoryKind, Operator, memory_port};

/// A `fence` has four inputs. The tokens beyond the first three are joined into the fourth.
const DIRECT_FENCE_INPUTS: usize = 3;

impl Lowering<'_> {
    pub fn access(&mut self, access: AccessInst, scope: Scope) {
        let Some(guard) = access.guard() else {
            return self.memory_operator(access, scope, scope);
        };
        // A guarded access is lowered as if it stood alone in the arm of a branch.
        let arms = self.arms(guard, scope);
        self.memory_operator(access, scope, arms.if_true);
        let loaded = access.reads().then(|| access.loaded());
        let token = access.token().filter(|_| !access.is_stream());
        for result in loaded.into_iter().chain(token) {
            let inputs = [arms.condition, Signal::ZERO, self.home(result).signal];
            let pick = self.add_firing(Operator::Pick(self.width(result)), &inputs, scope);
            self.define(result, scope, Signal::result_of(pick));
        }
    }

    /// Lowers an access that stands in the scope `around`, and takes place each time `scope` runs.
    fn memory_operator(&mut self, access: AccessInst, around: Scope, scope: Scope) {
        // A stream is started once for each run of its loop. Only its values are at the body's
        // rate.
        let start_scope = if access.is_stream() {
            self.loop_around(around).parent
        } else {
            scope
        };
        let base = self.signal(access.base(), start_scope);
        let index = self.signal(access.index(), start_scope);
        let length = access
            .length()
            .map(|length| self.signal(length, start_scope));
        let step_and_count = self.signals(access.step_and_count(), start_scope);
        let waits = self.signals(access.waits(), scope);
        let operands = self.signals(access.operands(), scope);

        // The inputs that the operator takes when it starts.
        let mut starting_inputs = vec![base, index];
        starting_inputs.extend(length);
        let after = if access.is_stream() {
            starting_inputs.extend(&step_and_count);
            self.scopes[around].loop_start
        } else {
            starting_inputs.extend(&operands);
            self.join(&waits, scope)
        };
        let after = self.after_or_trigger(after, &starting_inputs, start_scope);

        let mut inputs = vec![Some(base), length, after, Some(index)];
        inputs.extend(step_and_count.into_iter().chain(operands).map(Some));
        let memory = Memory {
            kind: memory_kind(access),
            element: access.access().element,
            scratchpad: false,
        };
        let node = self.add_operator(Operator::Memory(memory), &inputs, scope);
        if (length.is_some() && !access.is_quiet()) || access.writes() {
            self.needed.push(node);
        }
        if access.reads() {
            self.define(
                access.loaded(),
                scope,
                Signal::port(node, memory_port::VALUE),
            );
        }
        if let Some(token) = access.token() {
            self.define(token, start_scope, Signal::port(node, memory_port::DONE));
        }
    }

    pub fn print(&mut self, piece: Piece, inst: &Inst, scope: Scope) {
        let (&value, waits) = inst.args.split_first().expect("a print has a value");
        let element = self.flat.function.types[value].representation();
        let value = self.signal(value, scope);
        let waits = self.signals(waits, scope);
        let after = self.join(&waits, scope);
        let after = self.after_or_trigger(after, &[value], scope);
        let log = Signal::Immediate(Word::Address(self.log()));
        let inputs = [Some(log), None, after, Some(Signal::ZERO), Some(value)];
        let memory = Memory {
            kind: MemoryKind::Print(piece.to),
            element,
            scratchpad: false,
        };
        let node = self.add_operator(Operator::Memory(memory), &inputs, scope);
        self.graph.nodes[node].debug.note = Some(self.flat.notes[piece.format].clone());
        self.needed.push(node);
        if let Some(&token) = inst.results.first() {
            self.define(token, scope, Signal::port(node, memory_port::DONE));
        }
    }

    /// Returns the word of memory through which all prints reach the log.
    fn log(&mut self) -> Storage {
        *self.log.get_or_insert_with(|| {
            self.graph.storages.push(StorageData {
                element: ScalarType::U64,
                capacity: Some(1),
                contents: Vec::new(),
                scratchpad: false,
                span: Some(self.origin.span),
            })
        })
    }

    pub fn cluster_operation(&mut self, op: ClusterOp, inst: &Inst, scope: Scope) {
        let (operands, waits) = inst.args.split_at(op.exchange.operands());
        let operands = self.signals(operands, scope);
        let waits = self.signals(waits, scope);
        let after = self.join(&waits, scope);
        let mut inputs = vec![self.after_or_trigger(after, &operands, scope)];
        inputs.extend(operands.into_iter().map(Some));
        let node = self.add_operator(Operator::Cluster(op), &inputs, scope);
        self.needed.push(node);
        for &result in &inst.results {
            let is_token = self.flat.function.types[result] == Type::Token;
            let port = if is_token {
                memory_port::DONE
            } else {
                memory_port::VALUE
            };
            self.define(result, scope, Signal::port(node, port));
        }
    }

    pub fn fence(&mut self, inst: &Inst, scope: Scope) {
        // A fence that gives no token orders nothing.
        let Some(&token) = inst.results.first() else {
            return;
        };
        let mut inputs = self.signals(&inst.args, scope);
        let further = inputs.split_off(inputs.len().min(DIRECT_FENCE_INPUTS));
        inputs.extend(self.join(&further, scope));
        if inputs.is_empty() {
            inputs.push(self.trigger(scope));
        }
        let node = self.add_firing(Operator::Fence, &inputs, scope);
        self.define(token, scope, Signal::result_of(node));
    }
}

fn memory_kind(access: AccessInst) -> MemoryKind {
    match access.kind() {
        AccessKind::Load if access.is_quiet() && access.is_stream() => MemoryKind::QuietLoadStream,
        AccessKind::Load if access.is_quiet() => MemoryKind::QuietLoad,
        AccessKind::Load if access.is_stream() => MemoryKind::LoadStream,
        AccessKind::Load => MemoryKind::Load,
        AccessKind::Store if access.is_stream() => MemoryKind::StoreStream,
        AccessKind::Store => MemoryKind::Store,
        AccessKind::Update(atomic) => MemoryKind::Atomic(atomic),
    }
}
