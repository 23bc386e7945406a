//! The area of each building block of a fabric.
//!
//! The figures feed only estimates, and change no run. `tools/area.py` measures those of the logic,
//! and `docs/cost.md` gives the method.

/// Areas in gate equivalents (`_ge`). One is the area of a NAND gate with two inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// The PEs and the port are their logic alone, without queues, pipelines or SRAM.
    pub control_pe_ge: u64,
    pub integer_pe_ge: u64,
    pub multiplier_pe_ge: u64,
    pub float_pe_ge: u64,
    pub port_ge: u64,
    /// The arithmetic for atomics, which each bank and each storage PE has.
    pub atomics_ge: u64,
    pub word_slot_ge: u64,
    pub bit_slot_ge: u64,
    pub word_stage_ge: u64,
    pub bit_stage_ge: u64,
    /// A *crosspoint* joins one input of a switch to one of its outputs.
    pub word_crosspoint_ge: u64,
    pub bit_crosspoint_ge: u64,
    /// One entry of a load-store queue.
    pub queue_entry_ge: u64,
    pub sram_kib_ge: u64,
    /// What each array of SRAM needs whatever its size, such as sense amplifiers.
    pub sram_array_ge: u64,
}

impl Default for Area {
    fn default() -> Area {
        Area {
            control_pe_ge: 3329,
            integer_pe_ge: 24_069,
            multiplier_pe_ge: 56_685,
            float_pe_ge: 149_210,
            port_ge: 12_126,
            atomics_ge: 8944,
            word_slot_ge: 612,
            bit_slot_ge: 15,
            word_stage_ge: 1118,
            bit_stage_ge: 49,
            word_crosspoint_ge: 146,
            bit_crosspoint_ge: 10,
            queue_entry_ge: 10_820,
            sram_kib_ge: 3900,
            sram_array_ge: 1000,
        }
    }
}
