//! The SystemVerilog files that are embedded in the binary. Each holds one module or package, and
//! has its name.

use std::collections::BTreeSet;

pub struct Module {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! module {
    ($folder:literal, $name:literal) => {
        Module {
            name: $name,
            text: include_str!(concat!($folder, "/", $name, ".sv")),
        }
    };
}

pub const TEST_BENCH: &[Module] = &[
    module!("bench", "csa_host_pkg"),
    module!("bench", "csa_driver"),
];

/// The package comes first, because tools must read it before its users.
const DESIGN: &[Module] = &[
    module!("rtl", "csa_pkg"),
    module!("rtl/channels", "csa_channel"),
    module!("rtl/channels", "csa_pipeline"),
    module!("rtl/channels", "csa_queue"),
    module!("rtl/channels", "csa_stage"),
    module!("rtl/operators", "csa_ahead"),
    module!("rtl/operators", "csa_all"),
    module!("rtl/operators", "csa_buffer"),
    module!("rtl/operators", "csa_carry"),
    module!("rtl/operators", "csa_check"),
    module!("rtl/operators", "csa_compute"),
    module!("rtl/operators", "csa_cursor"),
    module!("rtl/operators", "csa_dispatch"),
    module!("rtl/operators", "csa_extend"),
    module!("rtl/operators", "csa_fence"),
    module!("rtl/operators", "csa_hold"),
    module!("rtl/operators", "csa_pick"),
    module!("rtl/operators", "csa_reduce"),
    module!("rtl/operators", "csa_repeat"),
    module!("rtl/operators", "csa_result"),
    module!("rtl/operators", "csa_select"),
    module!("rtl/operators", "csa_seq"),
    module!("rtl/operators", "csa_stride"),
    module!("rtl/operators", "csa_switch"),
    module!("rtl/memory", "csa_access"),
    module!("rtl/memory", "csa_adder_scoreboard"),
    module!("rtl/memory", "csa_address"),
    module!("rtl/memory", "csa_atomic"),
    module!("rtl/memory", "csa_load_store_queue"),
    module!("rtl/memory", "csa_port"),
    module!("rtl/memory", "csa_queued_load"),
    module!("rtl/memory", "csa_queued_store"),
    module!("rtl/memory", "csa_reply_queue"),
    module!("rtl/memory", "csa_scratchpad"),
    module!("rtl/memory", "csa_stream"),
    module!("rtl/memory", "csa_waiting_accesses"),
    module!("rtl/memory", "csa_waiting_queue"),
    module!("rtl/arithmetic", "csa_arithmetic"),
    module!("rtl/arithmetic", "csa_convert"),
    module!("rtl/arithmetic", "csa_float_add"),
    module!("rtl/arithmetic", "csa_float_compare"),
    module!("rtl/arithmetic", "csa_float_divide"),
    module!("rtl/arithmetic", "csa_float_fma"),
    module!("rtl/arithmetic", "csa_float_min_max"),
    module!("rtl/arithmetic", "csa_float_multiply"),
    module!("rtl/arithmetic", "csa_float_normalize"),
    module!("rtl/arithmetic", "csa_float_round"),
    module!("rtl/arithmetic", "csa_float_sqrt"),
    module!("rtl/arithmetic", "csa_float_to_float"),
    module!("rtl/arithmetic", "csa_float_to_integer"),
    module!("rtl/arithmetic", "csa_float_to_integral"),
    module!("rtl/arithmetic", "csa_float_unit"),
    module!("rtl/arithmetic", "csa_float_unpack"),
    module!("rtl/arithmetic", "csa_integer_compare"),
    module!("rtl/arithmetic", "csa_integer_count"),
    module!("rtl/arithmetic", "csa_integer_divide"),
    module!("rtl/arithmetic", "csa_integer_shift"),
    module!("rtl/arithmetic", "csa_integer_to_float"),
    module!("rtl/arithmetic", "csa_integer_unit"),
    module!("rtl/arithmetic", "csa_leading_zeros"),
    module!("rtl/arithmetic", "csa_resize"),
    module!("rtl/arithmetic", "csa_sticky_shift"),
];

/// Returns the modules of the design that the `tops` name, directly or through other modules.
pub fn used_by<'a>(
    tops: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'static Module> + 'static {
    let mut used = BTreeSet::new();
    let mut unread: Vec<&str> = tops.collect();
    while let Some(text) = unread.pop() {
        let words = code_lines(text).flat_map(|line| line.split([' ', ':']));
        for word in words.filter(|word| word.starts_with("csa_")) {
            if let Some(module) = DESIGN.iter().find(|module| module.name == word)
                && used.insert(module.name)
            {
                unread.push(module.text);
            }
        }
    }
    DESIGN.iter().filter(move |it| used.contains(it.name))
}

/// Returns the lines that are not comments.
pub fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|it| !it.trim_start().starts_with("//"))
}
