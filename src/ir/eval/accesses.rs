//! Shows each memory access to the two race detectors, and raises the races that they find.

use std::ops::Range;

use super::bytecode::Pc;
use super::interpreter::Interpreter;
use super::node_races::{NodeAccess, NodeAccessKind};
use super::outcome::{Exception, Stop};
use super::par_races::ParAccess;
use crate::base::value::ExceptionKind;

impl Interpreter<'_> {
    /// Checks this node's own access to an element. Most accesses concern neither detector, so the
    /// two tests for that are inlined and the rest is not.
    #[inline(always)]
    pub fn check_access(
        &mut self,
        base: u64,
        index: usize,
        kind: ParAccess,
        pc: Pc,
    ) -> Result<(), Stop> {
        if self.heap.get(base).node_history.is_some() {
            let access = NodeAccess {
                kind: if kind.is_write() {
                    NodeAccessKind::Write
                } else {
                    NodeAccessKind::Read
                },
                node: Some(self.rank),
                pc,
            };
            self.check_against_nodes(base, index..index + 1, access)?;
        }
        if self.par_races.may_be_shared(self.heap.get(base).created) {
            return self.check_against_iterations(base, index, kind, pc);
        }
        Ok(())
    }

    #[inline(never)]
    fn check_against_iterations(
        &mut self,
        base: u64,
        index: usize,
        kind: ParAccess,
        pc: Pc,
    ) -> Result<(), Stop> {
        let history = &mut self.heap.get(base).par_history;
        if let Some(race) = self.par_races.find_race(history, index, kind) {
            let message = format!(
                "this {} of element {index} of {} races with another `par` iteration's {} of it",
                kind.name(),
                self.heap.get(base).describe(),
                race.kind.name()
            );
            return Err(self.data_race(message, pc, race.pc));
        }
        if self.par_races.record(history, index, kind, pc).is_err() {
            return Err(self.history_too_large(base, pc));
        }
        Ok(())
    }

    /// Checks any node's access to these elements of this node's array.
    #[inline(never)]
    pub fn check_against_nodes(
        &mut self,
        base: u64,
        indices: Range<usize>,
        access: NodeAccess,
    ) -> Result<(), Stop> {
        // An array with no history is read-only or private to this node, so it cannot race.
        let Some(history) = &mut self.heap.get(base).node_history else {
            return Ok(());
        };
        for index in indices {
            if let Some(earlier) = self.node_races.find_race(history, index, access) {
                let array = self.heap.get(base).describe();
                let message = format!(
                    "{access} of element {index} of {array} on node {} races with {earlier}: no \
                     `barrier` is between them",
                    self.rank
                );
                return Err(self.data_race(message, access.pc, earlier.pc));
            }
            if self.node_races.record(history, index, access).is_err() {
                return Err(self.history_too_large(base, access.pc));
            }
        }
        Ok(())
    }

    #[cold]
    fn data_race(&self, message: String, pc: Pc, earlier: Pc) -> Stop {
        Stop::Exception(Exception {
            other: Some(self.origin(earlier).span),
            ..self.exception(ExceptionKind::DataRace, message, pc)
        })
    }

    #[cold]
    fn history_too_large(&mut self, base: u64, pc: Pc) -> Stop {
        let array = self.heap.get(base).describe();
        let message = format!("there is no room to watch {array} for data races");
        self.raise(ExceptionKind::OutOfMemory, message, pc)
    }
}
