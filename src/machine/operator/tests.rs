//! Checks that the table of operators, the port constants and the mnemonics agree.

use std::collections::BTreeSet;

use super::*;
use crate::base::value::ScalarType::{F64, I32};
use crate::base::value::{Atomic, Check, ClusterOp, Counting, Exchange, Operation};

/// Asserts that each constant of a module is the position of the port that has its name.
macro_rules! assert_ports {
    ($operator:expr, $module:ident, [$($input:ident),*], [$($output:ident),*]) => {
        $(assert_eq!($operator.input($module::$input).name, port_name(stringify!($input)));)*
        $(assert_eq!($operator.output_name($module::$output), port_name(stringify!($output)));)*
    };
}

const PLACE: QueuePlace = QueuePlace {
    queue: 3,
    position: 200,
};

fn port_name(constant: &str) -> String {
    match constant {
        "OUT" | "STORED" | "STREAM_STORED" | "SUMMAND" => "value".to_owned(),
        "LOAD_GUARD" | "STORE_GUARD" => "guard".to_owned(),
        _ => constant.to_lowercase(),
    }
}

#[test]
fn port_constants_match_the_table() {
    let pick = Operator::Pick(Width::Word);
    assert_ports!(pick, pick_port, [CONTROL, IF_FALSE, IF_TRUE], [VALUE]);
    let switch = Operator::Switch(Width::Word);
    assert_ports!(switch, switch_port, [CONTROL, VALUE], [IF_FALSE, IF_TRUE]);
    let select = Operator::Select(Width::Word);
    assert_ports!(select, select_port, [CONTROL, IF_FALSE, IF_TRUE], [VALUE]);
    let carry = Operator::Carry(Width::Word);
    assert_ports!(carry, carry_port, [GO, FIRST, NEXT], [EXIT, BODY]);
    let repeat = Operator::Repeat(Width::Word);
    assert_ports!(repeat, repeat_port, [GO, VALUE], [OUT]);
    let all = Operator::All(Width::Word);
    assert_ports!(all, all_port, [VALUE, A, B, C], [OUT]);
    let seq = Operator::Seq(Counting::INDICES);
    assert_ports!(seq, seq_port, [LO, HI, STEP, AFTER], [COUNTER, GO]);
    let stride = Operator::Stride(I32);
    assert_ports!(stride, stride_port, [GO, FIRST, STEP], [VALUE]);
    let reduce = Operator::Reduce(Operation::Add.on(I32));
    assert_ports!(reduce, reduce_port, [GO, FIRST, VALUE], [OUT]);
    let scan = Operator::Scan(Operation::Add.on(I32));
    assert_ports!(scan, scan_port, [GO, FIRST, VALUE], [OUT, RUNNING]);
    let ahead = Operator::Ahead { least: 1, most: 4 };
    assert_ports!(ahead, ahead_port, [START, TEST], [GO]);
    let cursor = Operator::Cursor(Width::Word, 4);
    assert_ports!(cursor, cursor_port, [GO, ADVANCE, VALUE], [OUT, FETCH]);
    let dispatch = Operator::Dispatch(4);
    assert_ports!(dispatch, dispatch_port, [TASK, TEST], [AGAIN, GO]);
    let arithmetic = Operator::Arithmetic(Operation::Fma.on(F64));
    assert_ports!(arithmetic, arithmetic_port, [A, B, C], [VALUE]);
    let check = Operator::Check(Check::INDEX, Width::Word);
    assert_ports!(check, check_port, [VALUE, LIMIT], [OUT]);
    let fence = Operator::Fence;
    assert_ports!(fence, fence_port, [AFTER, A, B, C], [DONE]);
    let buffer = Operator::Buffer(Width::Word, 8);
    assert_ports!(buffer, buffer_port, [VALUE], [OUT]);
    let result = Operator::Result(0);
    assert_ports!(result, result_port, [VALUE], []);
    let hold = Operator::Hold(Width::Word);
    assert_ports!(hold, repeat_port, [GO, VALUE], [OUT]);
}

#[test]
fn memory_and_cluster_port_constants_match_the_table() {
    let memory = |kind| {
        Operator::Memory(Memory {
            kind,
            element: I32,
            scratchpad: false,
        })
    };
    let cas = memory(MemoryKind::Atomic(Atomic::Cas));
    assert_ports!(cas, memory_port, [BASE, LENGTH, AFTER, INDEX], []);
    assert_ports!(cas, memory_port, [STORED, EXPECTED], [VALUE, DONE]);
    let stream = memory(MemoryKind::StoreStream);
    assert_ports!(stream, memory_port, [STEP, COUNT, STREAM_STORED], []);
    let load = memory(MemoryKind::QueuedLoad(PLACE));
    assert_ports!(load, memory_port, [INDEX, LOAD_GUARD], []);
    let store = memory(MemoryKind::QueuedStore(PLACE));
    assert_ports!(store, memory_port, [STORED, STORE_GUARD], []);

    let cluster = |exchange| {
        Operator::Cluster(ClusterOp {
            exchange,
            element: I32,
        })
    };
    let put = cluster(Exchange::Put);
    assert_ports!(put, cluster_port, [AFTER, BASE, INDEX, COUNT], []);
    assert_ports!(put, cluster_port, [NODE, REMOTE_BASE, REMOTE_INDEX], []);
    assert_ports!(cluster(Exchange::Broadcast), cluster_port, [ROOT], []);
    assert_ports!(
        cluster(Exchange::AllSum),
        cluster_port,
        [SUMMAND],
        [VALUE, DONE]
    );
}

#[test]
fn every_operator_has_its_own_mnemonic_and_fits_the_limits() {
    let mut mnemonics = BTreeSet::new();
    for operator in Operator::all_unnumbered() {
        assert!(mnemonics.insert(operator.to_string()), "{operator}");
        assert!(operator.inputs().len() <= MAX_INPUTS, "{operator}");
        assert!(operator.outputs().len() <= MAX_OUTPUTS, "{operator}");
    }
}

#[test]
fn numbered_mnemonics_read_back() {
    for operator in [
        Operator::Result(3),
        Operator::Keep(70),
        Operator::Memory(Memory {
            kind: MemoryKind::Announce(PLACE),
            element: F64,
            scratchpad: false,
        }),
        Operator::Buffer(Width::Word, 16),
        Operator::Buffer(Width::Bit, 2),
        Operator::Ahead {
            least: 2,
            most: 255,
        },
        Operator::Cursor(Width::Word, 8),
        Operator::Cursor(Width::Bit, 1),
        Operator::Dispatch(16),
    ] {
        assert_eq!(
            Operator::parse_numbered(&operator.to_string()),
            Some(operator)
        );
    }
}
