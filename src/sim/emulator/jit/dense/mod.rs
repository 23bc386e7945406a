//! Generates the dense cycles of one circuit, as one function with a loop:
//!
//! ```text
//! repeat
//!     if cycle < outer_active_until: visit each outer unit
//!     visit each other unit
//!     grant the waiting accesses
//! until the next cycle is stop_at
//! ```
//!
//! Each visit is its unit's firing rule, with the immediates and the addresses of the channels
//! built in. The code works on the interpreter's own rings, registers and ports.
//!
//! The units of outer loops are idle in most cycles. Such a unit can become ready only soon after
//! it has fired itself, or after a firing at the other end of one of its channels. Each of those
//! firings moves `Shared::outer_active_until` forward, and from that cycle on the outer units are
//! skipped.

mod emitter;
mod grant;
mod issue;
mod packing;
mod visit;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder};
use cranelift_frontend::Variable;

use emitter::{Emitter, OUTER_ACTIVE_UNTIL_OFFSET};
use grant::MemoryAddresses;

use super::code::{Compiler, CycleCode};
use crate::machine::operator::MAX_OUTPUTS;
use crate::sim::emulator::live::{LiveCircuit, Shared, Unit, ring};

const STOP_AT_OFFSET: i32 = offset_of!(Shared, stop_at) as i32;
const BUSY_UNTIL_OFFSET: i32 = offset_of!(Shared, busy_until) as i32;

pub struct DenseCycles {
    code: CycleCode,
    outer_delay: u64,
}

impl DenseCycles {
    /// Every unit must be configured, and none may be halted.
    pub fn compile(compiler: &Compiler, live: &mut LiveCircuit) -> Option<DenseCycles> {
        let memory = MemoryAddresses::of(&mut live.shared);
        let outer_delay = outer_delay(&live.units);
        let code = compiler.compile_cycles(live, |builder, [shared, first_clock]| {
            let cycle_start = builder.create_block();
            let exit = builder.create_block();
            let fired = builder.declare_var(I64);
            let total = builder.declare_var(I64);
            let zero = builder.ins().iconst(I64, 0);
            builder.def_var(total, zero);
            builder.ins().jump(cycle_start, &[first_clock.into()]);

            let clock = builder.append_block_param(cycle_start, I64);
            builder.switch_to_block(cycle_start);
            let mut emitter =
                Emitter::start_cycle(builder, live, shared, clock, fired, outer_delay);
            emitter.visit_outer_units(&live.units);
            for unit in live.units.iter().filter(|unit| !unit.is_outer) {
                emitter.visit(unit);
            }
            emitter.grant(&memory);
            emitter.end_cycle(total, cycle_start, exit);

            builder.switch_to_block(exit);
            let total = builder.use_var(total);
            builder.ins().return_(&[total]);
        })?;
        Some(DenseCycles { code, outer_delay })
    }

    /// Runs to `Shared::stop_at`, which must be later than the current cycle.
    ///
    /// `replayed_to` is the furthest cycle to which a loop has run ahead. The stamps of that loop
    /// count from there, so the outer units stay active until they have come due.
    #[inline(always)]
    pub fn run(&self, live: &mut LiveCircuit, replayed_to: u64) {
        live.shared.outer_active_until = live.cycle.max(replayed_to) + self.outer_delay;
        live.firings += self.code.run(live);
        live.cycle = live.shared.stop_at;
    }
}

/// Returns a number of cycles after which no firing can still make an outer unit ready: it exceeds
/// the delay of each channel into such a unit, and the latency of each such unit.
fn outer_delay(units: &[Unit]) -> u64 {
    let mut longest = 0;
    for unit in units {
        if unit.is_outer {
            longest = longest.max(unit.latency);
        }
        let ends = (0..MAX_OUTPUTS).flat_map(|output| unit.connected_ends(output));
        for end in ends.filter(|end| end.peer.is_outer) {
            longest = longest.max(end.delay());
        }
    }
    longest + 1
}

impl Emitter<'_, '_> {
    fn visit_outer_units(&mut self, units: &[Unit]) {
        let active_until = self.load(self.shared, OUTER_ACTIVE_UNTIL_OFFSET);
        let after = self.builder.create_block();
        let are_active = self.compare(IntCC::UnsignedLessThan, self.cycle, active_until);
        self.continue_if(are_active, after);
        for unit in units.iter().filter(|unit| unit.is_outer) {
            self.visit(unit);
        }
        self.continue_in(after);
    }

    /// Adds the cycle's firings to `total`, and starts the next cycle unless it is time to stop.
    fn end_cycle(&mut self, total: Variable, cycle_start: Block, exit: Block) {
        let fired = self.builder.use_var(self.fired);
        let earlier = self.builder.use_var(total);
        let counted = self.builder.create_block();
        let sum = self.builder.ins().iadd(earlier, fired);
        let next_cycle = self.add_constant(self.cycle, 1);
        self.builder.def_var(total, sum);
        self.continue_if(fired, counted);
        self.store(self.shared, BUSY_UNTIL_OFFSET, next_cycle);
        self.continue_in(counted);

        // A fault in this cycle may have brought the stop forward, so it is read anew each time.
        let stop_at = self.load(self.shared, STOP_AT_OFFSET);
        let next_clock = self.add_constant(self.clock, ring::ONE_CYCLE);
        let goes_on = self.compare(IntCC::UnsignedLessThan, next_cycle, stop_at);
        self.builder
            .ins()
            .brif(goes_on, cycle_start, &[next_clock.into()], exit, &[]);
    }
}
