//! All that a firing may change while the vector engine runs.

use super::layout::{Layout, UnitLayout};
use super::net::Net;
use super::streams::Streams;
use super::values::Values;
use crate::base::value::ExceptionKind;
use crate::sim::emulator::live::Shared;

pub struct Workspace<'a> {
    pub layout: &'a Layout,
    pub net: &'a mut Net,
    pub values: &'a mut Values,
    pub streams: &'a mut Streams,
    pub shared: &'a mut Shared,
    /// The cycle that is running.
    pub now: u64,
    /// The firings of that cycle.
    pub firings: u64,
}

impl Workspace<'_> {
    /// Takes back the net's decision that a unit fires in this cycle.
    pub fn cancel_firing(&mut self, unit: &UnitLayout) {
        self.net.blocks[unit.last.block()].fired &= !unit.last.bit();
        self.net.remove_use(unit.last.block(), unit.field);
        self.firings -= 1;
    }

    /// Halts a unit in place of its firing. The span ends with this cycle.
    #[cold]
    pub fn raise(&mut self, layout: &UnitLayout, kind: ExceptionKind, operands: &[u64]) {
        self.cancel_firing(layout);
        layout.unit.halted.set(true);
        self.shared
            .raise(layout.unit.node, self.now, kind, operands);
        self.shared.stop_at = self.now + 1;
    }

    #[inline(always)]
    pub fn channels(&mut self) -> Channels<'_> {
        Channels {
            layout: self.layout,
            net: self.net,
            values: self.values,
        }
    }
}

/// The part of a [`Workspace`] that sending a token changes.
pub struct Channels<'a> {
    pub layout: &'a Layout,
    pub net: &'a mut Net,
    pub values: &'a mut Values,
}

impl Channels<'_> {
    /// Arms each counter that the next token of a ring will steer, because that token's truth
    /// differs from the last one's. The token must not have been counted into the ring's tail yet.
    #[inline(never)]
    pub fn announce_change(&mut self, ring: usize) {
        let shared = &self.layout.rings[ring];
        *self.values.last_truth(shared.ring) ^= 1;
        let position = self.values.tail(shared.ring);
        *self.values.last_change(shared.ring) = position.into();
        for &counter in &shared.steers {
            // Only a block that is awake finds its stops, and not every token brings a signal.
            self.net.wake(counter.block());
            let block = &mut self.net.blocks[counter.block()];
            // A counter that is armed stops at an earlier change, and finds this one from there.
            if block.armed & counter.bit() == 0 {
                block.armed |= counter.bit();
                block.bytes.stops.0[counter.index()] = position;
            }
        }
    }

    /// Announces `value`, the next token of a ring, if it steers and changes the truth.
    #[inline(always)]
    pub fn watch(&mut self, ring: usize, value: u64) {
        let shared = &self.layout.rings[ring];
        let next = shared.ring.next;
        if !shared.steers.is_empty() && self.values.operands().changes_truth(next, value) {
            self.announce_change(ring);
        }
    }

    /// Writes the next word of a ring whose tail no counter moves.
    pub fn push(&mut self, ring: usize, value: u64) {
        self.watch(ring, value);
        self.values
            .operands()
            .push(self.layout.rings[ring].ring, value);
    }
}
