//! Lowers accesses, fences and cluster operations to the operators of memory ports.

use super::Lowering;
use super::scope::{Scope, Signal};
use crate::base::value::ClusterOp;
use crate::ir::{AccessKind, Inst, Type};
use crate::machine::operator::{Memory, MemoryKind, Operator, memory_port};

impl Lowering<'_> {
    pub(super) fn access(&mut self, inst: &Inst, scope: Scope) {
        let fused = inst.op.as_access().expect("the instruction is an access");
        let kind = match (fused.access.kind, fused.streams) {
            (AccessKind::Load, false) => MemoryKind::Load,
            (AccessKind::Load, true) => MemoryKind::LoadStream,
            (AccessKind::Store, false) => MemoryKind::Store,
            (AccessKind::Store, true) => MemoryKind::StoreStream,
            (AccessKind::Update(atomic), _) => MemoryKind::Atomic(atomic),
        };
        // A stream is started once for each run of its loop.
        let start = if fused.streams {
            self.loop_of(scope).0
        } else {
            scope
        };
        let (own, rest) = inst.args.split_at(fused.access.arity());
        let (length, rest) = rest.split_at(usize::from(fused.checked));
        let (place, length, rest) = (
            self.get_all(&own[..2], start),
            self.get_all(length, start),
            self.get_all(rest, start),
        );
        let operands = self.get_all(&own[2..], scope);
        let (mut after, movement, starters) = match fused.streams {
            true => (self.scopes[scope].gate, &rest[..], &rest[..]),
            false => (self.join(&rest, scope), &[][..], &operands[..]),
        };
        if after.is_none()
            && place
                .iter()
                .chain(&length)
                .chain(starters)
                .all(|signal| signal.is_immediate())
        {
            after = Some(self.trigger(start));
        }
        let mut inputs = vec![
            Some(place[0]),
            length.first().copied(),
            after,
            Some(place[1]),
        ];
        inputs.extend(movement.iter().chain(&operands).copied().map(Some));
        let node = self.add(
            Operator::Memory(Memory {
                kind,
                element: fused.access.element,
                scratchpad: false,
            }),
            &inputs,
            scope,
        );
        if fused.checked || kind.writes() {
            self.needed.push(node);
        }
        let mut results = inst.results.iter().copied();
        if let Some(value) = kind.reads().then(|| results.next()).flatten() {
            self.define(value, scope, Signal::of(node, memory_port::VALUE));
        }
        if let Some(token) = results.next() {
            self.define(token, start, Signal::of(node, memory_port::DONE));
        }
    }

    pub(super) fn call(&mut self, op: ClusterOp, inst: &Inst, scope: Scope) {
        let (operands, waits) = inst.args.split_at(op.exchange.operands());
        let (operands, waits) = (self.get_all(operands, scope), self.get_all(waits, scope));
        let mut after = self.join(&waits, scope);
        if after.is_none() && operands.iter().all(|signal| signal.is_immediate()) {
            after = Some(self.trigger(scope));
        }
        let inputs: Vec<Option<Signal>> = [after]
            .into_iter()
            .chain(operands.into_iter().map(Some))
            .collect();
        let node = self.add(Operator::Cluster(op), &inputs, scope);
        self.needed.push(node);
        for &result in &inst.results {
            let is_token = self.flat.function.types[result] == Type::Token;
            self.define(
                result,
                scope,
                Signal::of(
                    node,
                    if is_token {
                        memory_port::DONE
                    } else {
                        memory_port::VALUE
                    },
                ),
            );
        }
    }

    pub(super) fn fence(&mut self, inst: &Inst, scope: Scope) {
        let Some(&token) = inst.results.first() else {
            return;
        };
        let mut waits = self.get_all(&inst.args, scope);
        let joined = self.join(&waits.split_off(waits.len().min(3)), scope);
        waits.extend(joined);
        if waits.is_empty() {
            waits.push(self.trigger(scope));
        }
        let node = self.fire(Operator::Fence, &waits, scope);
        self.define(token, scope, Signal::of(node, 0));
    }
}
