//! The position of each port of each operator.
//!
//! In each module the inputs come first, as `usize`, because they index a node's list of inputs.
//! The outputs follow, as `u8`, because that is what an `Output` stores. A constant has the name of
//! its port, except that the output `value` is `OUT` where an input is called `value` too. A test
//! checks the constants against the names in the table of operators.

// Every port has a constant, whether or not any code needs it yet.
#![allow(dead_code)]

pub const MAX_INPUTS: usize = 7;
pub const MAX_OUTPUTS: usize = 2;

/// The ports of `pick`.
pub mod pick_port {
    pub const CONTROL: usize = 0;
    pub const IF_FALSE: usize = 1;
    pub const IF_TRUE: usize = 2;

    pub const VALUE: u8 = 0;
}

/// The ports of `switch`.
pub mod switch_port {
    pub const CONTROL: usize = 0;
    pub const VALUE: usize = 1;

    pub const IF_FALSE: u8 = 0;
    pub const IF_TRUE: u8 = 1;
}

/// The ports of `select`.
pub mod select_port {
    pub const CONTROL: usize = 0;
    pub const IF_FALSE: usize = 1;
    pub const IF_TRUE: usize = 2;

    pub const VALUE: u8 = 0;
}

/// The ports of `carry`.
pub mod carry_port {
    pub const GO: usize = 0;
    pub const FIRST: usize = 1;
    pub const NEXT: usize = 2;

    pub const EXIT: u8 = 0;
    pub const BODY: u8 = 1;
}

/// The ports of `repeat` and `hold`.
pub mod repeat_port {
    pub const GO: usize = 0;
    pub const VALUE: usize = 1;

    pub const OUT: u8 = 0;
}

/// The ports of `all`.
pub mod all_port {
    pub const VALUE: usize = 0;
    pub const A: usize = 1;
    pub const B: usize = 2;
    pub const C: usize = 3;

    pub const OUT: u8 = 0;
}

/// The ports of `seq`.
pub mod seq_port {
    pub const LO: usize = 0;
    pub const HI: usize = 1;
    pub const STEP: usize = 2;
    pub const AFTER: usize = 3;

    pub const COUNTER: u8 = 0;
    pub const GO: u8 = 1;
}

/// The ports of `stride`.
pub mod stride_port {
    pub const GO: usize = 0;
    pub const FIRST: usize = 1;
    pub const STEP: usize = 2;

    pub const VALUE: u8 = 0;
}

/// The ports of `reduce`.
pub mod reduce_port {
    pub const GO: usize = 0;
    pub const FIRST: usize = 1;
    pub const VALUE: usize = 2;

    pub const OUT: u8 = 0;
}

/// The ports of `scan`. Those that `reduce` has too are in the same positions.
pub mod scan_port {
    pub const GO: usize = super::reduce_port::GO;
    pub const FIRST: usize = super::reduce_port::FIRST;
    pub const VALUE: usize = super::reduce_port::VALUE;

    pub const OUT: u8 = super::reduce_port::OUT;
    pub const RUNNING: u8 = 1;
}

/// The ports of `ahead`.
pub mod ahead_port {
    pub const START: usize = 0;
    pub const TEST: usize = 1;

    pub const GO: u8 = 0;
}

/// The ports of `cursor`.
pub mod cursor_port {
    pub const GO: usize = 0;
    pub const ADVANCE: usize = 1;
    pub const VALUE: usize = 2;

    pub const OUT: u8 = 0;
    pub const FETCH: u8 = 1;
}

/// The ports of `dispatch`.
pub mod dispatch_port {
    pub const TASK: usize = 0;
    pub const TEST: usize = 1;

    pub const AGAIN: u8 = 0;
    pub const GO: u8 = 1;
}

/// The ports of an arithmetic operator, which has as many inputs as its operation has operands.
pub mod arithmetic_port {
    pub const A: usize = 0;
    pub const B: usize = 1;
    pub const C: usize = 2;

    pub const VALUE: u8 = 0;
}

/// The ports of `check`.
pub mod check_port {
    pub const VALUE: usize = 0;
    pub const LIMIT: usize = 1;

    pub const OUT: u8 = 0;
}

/// The ports of `fence`.
pub mod fence_port {
    pub const AFTER: usize = 0;
    pub const A: usize = 1;
    pub const B: usize = 2;
    pub const C: usize = 3;

    pub const DONE: u8 = 0;
}

/// The ports of `buffer`.
pub mod buffer_port {
    pub const VALUE: usize = 0;

    pub const OUT: u8 = 0;
}

/// The port of `result`.
pub mod result_port {
    pub const VALUE: usize = 0;
}

/// The ports of the memory operators. All have the first four inputs and both outputs.
pub mod memory_port {
    pub const BASE: usize = 0;
    pub const LENGTH: usize = 1;
    pub const AFTER: usize = 2;
    /// The index of the element, or of a stream's first element.
    pub const INDEX: usize = 3;
    /// The input `value` of a store or an atomic.
    pub const STORED: usize = 4;
    /// Only `atomic.cas` has this input.
    pub const EXPECTED: usize = 5;
    /// Only streams have this input.
    pub const STEP: usize = 4;
    /// Only streams have this input.
    pub const COUNT: usize = 5;
    /// The input `value` of `store_stream`.
    pub const STREAM_STORED: usize = 6;
    /// The input `guard` of `queued_load`.
    pub const LOAD_GUARD: usize = 4;
    /// The input `guard` of `queued_store`.
    pub const STORE_GUARD: usize = 5;

    /// A store never sends on this output.
    pub const VALUE: u8 = 0;
    pub const DONE: u8 = 1;
}

/// The ports of the cluster operators. `barrier` has only the input `after`.
pub mod cluster_port {
    pub const AFTER: usize = 0;
    /// The input `value` of `all_sum`.
    pub const SUMMAND: usize = 1;
    pub const BASE: usize = 1;
    pub const INDEX: usize = 2;
    pub const COUNT: usize = 3;
    /// Only `broadcast` has this input.
    pub const ROOT: usize = 4;
    /// Only `put` and `get` have this input and the next two.
    pub const NODE: usize = 4;
    pub const REMOTE_BASE: usize = 5;
    pub const REMOTE_INDEX: usize = 6;

    /// The outputs are in the same positions as those of a memory operator.
    pub const VALUE: u8 = super::memory_port::VALUE;
    pub const DONE: u8 = super::memory_port::DONE;
}
