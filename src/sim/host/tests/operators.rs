//! What each operator takes and sends.

use super::*;
use crate::base::value::{Check, ScalarType::*};

/// The tokens on each output, of which there must be exactly so many.
pub fn sent<const N: usize>(
    operator: Operator,
    inputs: impl Into<Vec<Input>>,
    counts: [usize; N],
) -> Vec<Vec<i64>> {
    let mut sketch = Sketch::new();
    sketch.fabric.queues.word = 16;
    let node = sketch.add(operator, inputs);
    for (port, count) in (0..).zip(counts) {
        sketch.collect(output(node, port), count);
    }
    sketch.finish().arrays
}

#[test]
fn pick_takes_only_the_chosen_input() {
    assert_eq!(
        sent(
            Operator::Pick(Width::Word),
            [tokens(&[1, 0, 7]), tokens(&[5]), tokens(&[8, 9])],
            [3]
        ),
        [[8, 5, 9]]
    );
}

#[test]
fn switch_sends_to_the_chosen_output_or_drops() {
    let inputs = [tokens(&[1, 0, 1, 0]), tokens(&[5, 6, 7, 8])];
    assert_eq!(
        sent(Operator::Switch(Width::Word), inputs.clone(), [2, 2]),
        [[6, 8], [5, 7]]
    );
    assert_eq!(sent(Operator::Switch(Width::Word), inputs, [2]), [[6, 8]]);
}

#[test]
fn select_takes_both_inputs() {
    assert_eq!(
        sent(
            Operator::Select(Width::Word),
            [tokens(&[1, 0]), tokens(&[5, 6]), tokens(&[7, 8])],
            [2]
        ),
        [[7, 6]]
    );
}

#[test]
fn a_bit_track_carries_the_lowest_bit() {
    assert_eq!(
        sent(Operator::Buffer(Width::Bit, 4), [tokens(&[6, 7])], [2]),
        [[0, 1]]
    );
}

#[test]
fn carry_runs_again_after_its_exit() {
    let inputs = [tokens(&[1, 1, 0, 0]), tokens(&[10, 20]), tokens(&[11, 12])];
    assert_eq!(
        sent(Operator::Carry(Width::Word), inputs, [2, 2]),
        [[12, 20], [10, 11]]
    );
}

#[test]
fn repeat_sends_for_each_iteration_and_hold_for_each_test() {
    let inputs = [tokens(&[1, 1, 0, 0, 1, 0]), tokens(&[4, 5, 6])];
    assert_eq!(
        sent(Operator::Repeat(Width::Word), inputs.clone(), [3]),
        [[4, 4, 6]]
    );
    assert_eq!(
        sent(Operator::Hold(Width::Word), inputs, [6]),
        [[4, 4, 4, 5, 6, 6]]
    );
}

#[test]
fn all_and_fence_take_one_token_from_each_input() {
    let inputs = [constant(9), tokens(&[0, 0]), UNUSED, tokens(&[0, 0])];
    assert_eq!(sent(Operator::All(Width::Word), inputs, [2]), [[9, 9]]);
    assert_eq!(
        sent(
            Operator::Fence,
            [tokens(&[0]), tokens(&[0]), UNUSED, UNUSED],
            [1]
        ),
        [[0]]
    );
}

#[test]
fn seq_counts_up_down_and_not_at_all() {
    let inputs = [
        tokens(&[0, 5, 3]),
        tokens(&[2, 0, 3]),
        tokens(&[1, -3, 1]),
        UNUSED,
    ];
    let expected = [vec![0, 1, 5, 2], vec![1, 1, 0, 1, 1, 0, 0]];
    assert_eq!(
        sent(Operator::Seq(Counting::INDICES), inputs, [4, 7]),
        expected
    );
}

#[test]
fn stride_wraps_in_its_type() {
    let inputs = [
        tokens(&[0, 1, 1, 1, 0]),
        tokens(&[1, 100]),
        tokens(&[1, 20]),
    ];
    assert_eq!(sent(Operator::Stride(I8), inputs, [3]), [[100, 120, -116]]);
}

#[test]
fn reduce_gives_its_first_value_for_no_iterations() {
    let inputs = [tokens(&[1, 1, 0, 0]), tokens(&[10, 20]), tokens(&[3, 4])];
    assert_eq!(
        sent(Operator::Reduce(Operation::Sub.on(I64)), inputs, [2]),
        [[3, 20]]
    );
}

#[test]
fn arithmetic_takes_one_two_or_three_operands() {
    let float = |number: f64| number.to_bits() as i64;
    assert_eq!(
        sent(
            Operator::Arithmetic(Operation::Neg.on(I32)),
            [tokens(&[5])],
            [1]
        ),
        [[-5]]
    );
    assert_eq!(
        sent(
            Operator::Arithmetic(Operation::Sub.on(U8)),
            [constant(1), tokens(&[2])],
            [1]
        ),
        [[255]]
    );
    let inputs = [
        tokens(&[float(2.0)]),
        constant(float(3.0)),
        tokens(&[float(0.5)]),
    ];
    assert_eq!(
        sent(Operator::Arithmetic(Operation::Fma.on(F64)), inputs, [1]),
        [[float(6.5)]]
    );
}

#[test]
fn shared_and_specialised_kernels_give_what_the_operation_does() {
    use Operation::*;
    const WORDS: [i64; 8] = [
        0,
        1,
        -1,
        37,
        1 << 31,
        i64::MIN,
        0x3fc0_0000,
        0x4004_0000_0000_0081,
    ];
    let operations = [
        Add, Sub, Mul, And, Or, Xor, Shl, Shr, Min, Max, Eq, Ne, Lt, Le, Gt, Ge,
    ];
    let ops = operations
        .into_iter()
        .flat_map(|operation| ScalarType::ALL.map(|ty| operation.on(ty)));
    for op in ops.filter(|op| op.is_valid()) {
        let mut sketch = Sketch::new();
        sketch.fabric.queues.word = 8;
        let mut expected = Vec::new();
        for (b, input) in WORDS
            .into_iter()
            .flat_map(|b| [(b, constant(b)), (b, tokens(&[b; 8]))])
        {
            let node = sketch.add(Operator::Arithmetic(op), [tokens(&WORDS), input]);
            sketch.collect(value(node), 8);
            expected.push(WORDS.map(|a| op.apply(a as u64, b as u64, 0).unwrap() as i64));
        }
        assert_eq!(sketch.finish().arrays, expected, "{op}");
    }
}

#[test]
fn check_passes_its_value_on() {
    assert_eq!(
        sent(
            Operator::Check(Check::INDEX, Width::Word),
            [tokens(&[0, 3]), constant(4)],
            [2]
        ),
        [[0, 3]]
    );
}
