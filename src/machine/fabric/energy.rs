//! The energy that a fabric spends on each kind of event.
//!
//! The figures feed only estimates, and change no run. `docs/cost.md` gives their sources.

use crate::machine::operator::{EnergyKind, Operator};

/// Femtojoules for each event, at the sizes of the fabric `default`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Energy {
    pub basic_fj: u64,
    pub integer_multiply_fj: u64,
    pub float_add_fj: u64,
    pub float_multiply_fj: u64,
    pub divide_fj: u64,
    pub token_fj: u64,
    pub hop_fj: u64,
    pub scratchpad_fj: u64,
    pub cache_fj: u64,
    pub queue_fj: u64,
    pub memory_byte_fj: u64,
    /// The nanowatts that each thousand gate equivalents leak.
    pub leakage_nw: u64,
}

impl Energy {
    /// Returns the cost of one firing, without that of its memory access or of its tokens.
    pub fn firing_fj(&self, operator: Operator) -> u64 {
        let description = operator.describe();
        // The costs are for 32 bits. An adder grows with the width, a multiplier with its square.
        let linear = if description.is_wide { 2 } else { 1 };
        let square = linear * linear;
        match description.energy {
            EnergyKind::Basic => self.basic_fj * linear,
            EnergyKind::IntegerMultiply => self.integer_multiply_fj * square,
            EnergyKind::FloatAdd => self.float_add_fj * linear,
            EnergyKind::FloatMultiply => self.float_multiply_fj * square,
            EnergyKind::FusedMultiplyAdd => {
                self.float_multiply_fj * square + self.float_add_fj * linear
            }
            EnergyKind::Divide => self.divide_fj * square,
            EnergyKind::IntegerAtomic => self.basic_fj + self.basic_fj * linear,
            EnergyKind::QueuedAccess => self.basic_fj + self.queue_fj,
            EnergyKind::FloatAtomic => self.basic_fj + self.float_add_fj * linear,
        }
    }
}

impl Default for Energy {
    fn default() -> Energy {
        Energy {
            basic_fj: 100,
            integer_multiply_fj: 3100,
            float_add_fj: 900,
            float_multiply_fj: 3700,
            divide_fj: 15_000,
            token_fj: 200,
            hop_fj: 200,
            scratchpad_fj: 10_000,
            cache_fj: 20_000,
            queue_fj: 2000,
            memory_byte_fj: 162_500,
            leakage_nw: 4000,
        }
    }
}
