//! Where the compiler splits a program into phases, and that the answers stay right.
//!
//! Each expected value is computed here, in Rust. `tests/programs/phases/` has further programs.

use csa::{Action, Compiler, Configuration, OptLevel, PhaseTotals, Phasing, Value};

fn small() -> Compiler {
    Compiler::new().fabric("small")
}

/// The end of a run.
struct Finished {
    result: Value,
    arguments: Vec<Value>,
    phases: Vec<PhaseTotals>,
    cycles: u64,
}

impl Finished {
    fn of(configuration: &Configuration, arguments: Vec<Value>) -> Finished {
        let mut run = configuration.launch(arguments).unwrap();
        Finished {
            result: run.finish().unwrap(),
            arguments: run.final_arguments().unwrap(),
            phases: run.phases(),
            cycles: run.cycles(),
        }
    }

    fn most_runs_of_a_phase(&self) -> u64 {
        self.phases.iter().map(|phase| phase.runs).max().unwrap()
    }
}

fn run(compiler: &Compiler, source: &str, arguments: Vec<Value>) -> Finished {
    Finished::of(&compiler.compile(source).unwrap(), arguments)
}

fn numbers(count: usize) -> Vec<u64> {
    (1..=count as u64).map(|it| it * it + 7).collect()
}

/// So many rounds take five operators each, and `small` has 64 PEs.
const ROUNDS: u64 = 40;

/// Returns statements that make a new `x` of `x`, as `scramble` does.
fn scramble_text() -> String {
    let round = |number| format!("let x = (x ^ (x >> 7)) * {} + {number};\n", 2 * number + 11);
    (0..ROUNDS).map(round).collect()
}

fn scramble(x: u64) -> u64 {
    let round = |x: u64, number: u64| {
        let mixed = (x ^ (x >> 7)).wrapping_mul(2 * number + 11);
        mixed.wrapping_add(number)
    };
    (0..ROUNDS).fold(x, round)
}

#[test]
fn an_expression_is_cut_at_every_level() {
    let source = format!("fn main(x: u64) -> u64 {{ {} x }}", scramble_text());
    for level in [OptLevel::None, OptLevel::Size, OptLevel::Speed] {
        let finished = run(&small().opt_level(level), &source, vec![5u64.into()]);
        assert_eq!(finished.result.scalar(), Some(scramble(5)));
        assert!(finished.phases.len() > 1);
    }
}

#[test]
fn a_large_body_is_configured_once_for_each_strip() {
    let source = format!(
        "fn main(a: mut [u64]) -> u64 {{
            loop sum = 0 for i in 0..len(a) {{ let x = a[i]; {} a[i] = x; sum + x }}
        }}",
        scramble_text()
    );
    let configuration = small().compile(&source).unwrap();
    for (count, strips) in [(0, 1), (1, 1), (1024, 1), (1025, 2), (2500, 3)] {
        let finished = Finished::of(&configuration, vec![numbers(count).into()]);
        let expected: Vec<u64> = numbers(count).into_iter().map(scramble).collect();
        let sum = expected
            .iter()
            .fold(0, |sum: u64, &it| sum.wrapping_add(it));
        assert_eq!(finished.result.scalar(), Some(sum));
        assert_eq!(finished.arguments[0].elements(), Some(expected));
        assert_eq!(finished.most_runs_of_a_phase(), strips);
    }
}

#[test]
fn a_large_arm_in_a_descending_loop_is_distributed_too() {
    let source = format!(
        "fn main(a: mut [u64]) {{
            for i in len(a) - 1..=0 step -3 {{
                let x = a[i];
                if x % 2 == 0 {{ {} a[i] = x; }} else {{ a[i] = 1; }}
            }}
        }}",
        scramble_text()
    );
    let mut expected = numbers(4000);
    for element in expected.iter_mut().rev().step_by(3) {
        let is_even = *element % 2 == 0;
        *element = if is_even { scramble(*element) } else { 1 };
    }
    let finished = run(&small(), &source, vec![numbers(4000).into()]);
    assert_eq!(finished.arguments[0].elements(), Some(expected));
    assert_eq!(finished.most_runs_of_a_phase(), 2);
}

#[test]
fn a_long_chain_of_branches_is_distributed() {
    let arm = |number| {
        format!(
            "if x % 40 == {number} {{ x * {} / (x + 1) }} else ",
            number + 3
        )
    };
    let arms: String = (0..30).map(arm).collect();
    let source = format!(
        "fn main(a: mut [u64]) {{ for i in 0..len(a) {{ let x = a[i]; a[i] = {arms} {{ 0 }}; }} }}"
    );
    let chosen = |x: u64| {
        if x % 40 < 30 {
            x * (x % 40 + 3) / (x + 1)
        } else {
            0
        }
    };
    let finished = run(&small(), &source, vec![numbers(200).into()]);
    let expected = numbers(200).into_iter().map(chosen).collect();
    assert_eq!(finished.arguments[0].elements(), Some(expected));
    assert_eq!(finished.most_runs_of_a_phase(), 1);
}

#[test]
fn state_that_is_stepped_last_and_short_inner_loops_allow_strips() {
    let source = format!(
        "fn main(a: mut [u64]) {{
            loop seed = 1 for i in 0..len(a) {{
                a[i] = loop x = a[i] ^ seed for _ in 0..2 {{ {} x }};
                seed * 5 + 1
            }};
        }}",
        scramble_text()
    );
    let mut expected = numbers(100);
    let mut seed: u64 = 1;
    for element in &mut expected {
        *element = scramble(scramble(*element ^ seed));
        seed = seed.wrapping_mul(5).wrapping_add(1);
    }
    let finished = run(&small(), &source, vec![numbers(100).into()]);
    assert_eq!(finished.arguments[0].elements(), Some(expected));
    assert_eq!(finished.most_runs_of_a_phase(), 1);
}

#[test]
fn the_arrays_of_one_loop_and_those_of_all_phases_share_the_whole_heap() {
    let source = format!(
        "fn main(a: mut [u64], m: i64) -> u64 {{
            let outer = array(3, 100 + len(a));
            for i in 0..len(a) {{ let own = array(a[i], m); a[i] = own[0] + own[m - 1]; }}
            let later = array(a[0], m);
            let x = later[m - 1] + outer[len(a)];
            {} x
        }}",
        scramble_text()
    );
    let compiler = small()
        .opt_level(OptLevel::Size)
        .set("memory.bytes", "65536");
    let finished = run(
        &compiler,
        &source,
        vec![vec![5u64, 6].into(), 7900i64.into()],
    );
    assert_eq!(finished.result.scalar(), Some(scramble(13)));
    assert_eq!(finished.arguments[0].elements(), Some(vec![10u64, 12]));
}

#[test]
fn a_dependence_that_runs_forward_allows_strips() {
    let body = scramble_text();
    let source = format!(
        "fn main(a: mut [u64]) {{ for i in 1..len(a) {{ let x = a[i]; {body} a[i - 1] = x; }} }}"
    );
    let mut expected = numbers(1500);
    for i in 1..expected.len() {
        expected[i - 1] = scramble(expected[i]);
    }
    let finished = run(&small(), &source, vec![numbers(1500).into()]);
    assert_eq!(finished.arguments[0].elements(), Some(expected));
    assert_eq!(finished.most_runs_of_a_phase(), 2);
}

#[test]
fn the_test_of_a_while_runs_a_strip_ahead_of_its_large_body() {
    let source = format!(
        "fn main(a: [u64], limit: u64) -> (i64, u64) {{
            loop (i, all) = (0, 0) while a[i] < limit {{ let x = a[i]; {} (i + 1, all ^ x) }}
        }}",
        scramble_text()
    );
    let configuration = small().compile(&source).unwrap();
    let elements = numbers(2100);
    for count in [0, 1, 1023, 1024, 1025, 2048] {
        let arguments = vec![elements.clone().into(), elements[count].into()];
        let finished = Finished::of(&configuration, arguments);
        let all = elements[..count]
            .iter()
            .fold(0, |all, &x| all ^ scramble(x));
        let expected = vec![Value::from(count as i64), all.into()];
        assert_eq!(finished.result.parts(), Some(expected));
        assert!(finished.most_runs_of_a_phase() <= 2);
    }
}

#[test]
fn a_value_is_supplied_for_each_load_of_a_distributed_body() {
    let source = format!(
        "fn main(a: [u64], at: [i64]) -> u64 {{
            loop all = 0 for i in 0..len(at) {{ let x = a[at[i]]; {} all ^ (x + a[at[i]]) }}
        }}",
        scramble_text()
    );
    let configuration = small().compile(&source).unwrap();
    let arguments = [vec![3u64, 4].into(), vec![1i64, 9, 0].into()];
    let mut run = configuration.launch(arguments).unwrap();
    run.step_with(u64::MAX, |_| Action::Supply(8u64.into()))
        .unwrap();
    let expected = [4, 8, 3].map(|x| scramble(x).wrapping_add(x));
    let all = expected[0] ^ expected[1] ^ expected[2];
    assert_eq!(run.finish().unwrap().scalar(), Some(all));
}

#[test]
fn a_recurrence_through_the_whole_body_is_configured_in_each_iteration() {
    let body = scramble_text();
    let through_state = format!("loop x = a[0] for _ in 1..len(a) {{ {body} x }}");
    let through_memory =
        format!("for i in 1..len(a) {{ let x = a[i - 1]; {body} a[i] = x; }} a[20]");
    for code in [through_state, through_memory] {
        let source = format!("fn main(a: mut [u64]) -> u64 {{ {code} }}");
        let finished = run(&small(), &source, vec![numbers(21).into()]);
        let expected = (0..20).fold(numbers(1)[0], |x, _| scramble(x));
        assert_eq!(finished.result.scalar(), Some(expected));
        assert_eq!(finished.most_runs_of_a_phase(), 20);
    }
}

#[test]
fn more_state_than_the_fabric_has_pes_rotates_in_a_loop() {
    const COUNT: usize = 90;
    let name = |number: usize| format!("x{}", number % COUNT);
    let list = |first: usize| (first..first + COUNT).map(name).collect::<Vec<_>>();
    let starts: Vec<String> = (0..COUNT).map(|it| format!("n + {it}")).collect();
    let source = format!(
        "fn main(n: i64) -> ({}) {{ loop ({}) = ({}) for _ in 0..n {{ ({}) }} }}",
        vec!["i64"; COUNT].join(", "),
        list(0).join(", "),
        starts.join(", "),
        list(1).join(", ")
    );
    let finished = run(&small(), &source, vec![4i64.into()]);
    let mut expected: Vec<Value> = (4..4 + COUNT as i64).map(Value::from).collect();
    expected.rotate_left(4);
    assert_eq!(finished.result.parts(), Some(expected));
}

#[test]
fn the_arm_that_is_not_taken_is_never_loaded() {
    let body = scramble_text();
    let source = format!("fn main(x: u64) -> u64 {{ if x > 9 {{ {body} x / x }} else {{ 2 }} }}");
    let finished = run(&small(), &source, vec![5u64.into()]);
    assert_eq!(finished.result.scalar(), Some(2u64));
    let loaded = finished.phases.iter().filter(|phase| phase.runs > 0);
    assert!(loaded.map(|phase| phase.operators).sum::<usize>() < 20);
}

const PRODUCTS: &str = "
    fn product(a: [i32; n, n], b: [i32; n, n], c: mut [i32; n, n]) {
        for i in 0..n {
            for j in 0..n { c[i, j] = loop sum = 0 for k in 0..n { sum + a[i, k] * b[k, j] }; }
        }
    }
    fn main(a: mut [i32; n, n], b: mut [i32; n, n], c: mut [i32; n, n]) {
        product(a, b, c);
        product(b, c, a);
        product(c, a, b);
    }";

fn product(a: &[i32], b: &[i32], n: usize) -> Vec<i32> {
    let term = |at: usize, k: usize| a[at / n * n + k].wrapping_mul(b[k * n + at % n]);
    let element = |at| (0..n).fold(0, |sum: i32, k| sum.wrapping_add(term(at, k)));
    (0..n * n).map(element).collect()
}

#[test]
fn nests_in_a_row_take_the_fabric_in_turn_and_share_a_configuration() {
    const N: usize = 60;
    let start: Vec<i32> = (0..(N * N) as i32).map(|it| it % 17 - 8).collect();
    let arguments = || vec![Value::array(&[N, N], &start).unwrap(); 3];
    let c = product(&start, &start, N);
    let a = product(&start, &c, N);
    let b = product(&c, &a, N);

    let in_turn = run(&Compiler::new(), PRODUCTS, arguments());
    let elements = in_turn.arguments.iter().map(|it| it.elements().unwrap());
    assert_eq!(elements.collect::<Vec<Vec<i32>>>(), [a, b, c]);
    let largest = in_turn.phases.iter().max_by_key(|phase| phase.operators);
    assert_eq!(largest.unwrap().runs, 3);

    let at_once = run(&Compiler::new().phases(Phasing::One), PRODUCTS, arguments());
    assert_eq!(at_once.phases.len(), 1);
    assert_eq!(at_once.arguments, in_turn.arguments);
    assert!(in_turn.cycles * 3 < at_once.cycles * 2);
}

#[test]
fn calls_that_return_fresh_arrays_share_a_configuration_too() {
    const N: usize = 20;
    let source = "
        fn product(a: [i32; n, n], b: [i32; n, n]) -> [i32; n, n] {
            let c = array(0, n, n);
            for i in 0..n {
                for j in 0..n { c[i, j] = loop sum = 0 for k in 0..n { sum + a[i, k] * b[k, j] }; }
            }
            c
        }
        fn main(a: [i32; n, n], b: [i32; 2, n, n]) -> [i32; n, n] {
            product(product(product(a, b[1]), a), a)
        }";
    let numbers: Vec<i32> = (0..(2 * N * N) as i32).map(|it| it % 7 - 3).collect();
    let (a, second) = numbers.split_at(N * N);
    let arguments = vec![
        Value::array(&[N, N], a).unwrap(),
        Value::array(&[2, N, N], &numbers).unwrap(),
    ];
    let finished = run(&Compiler::new(), source, arguments);
    let expected = product(&product(&product(a, second, N), a, N), a, N);
    assert_eq!(finished.result.elements(), Some(expected));
    assert_eq!(finished.most_runs_of_a_phase(), 2);
}

#[test]
fn a_loop_is_split_only_when_its_nests_turn_out_large() {
    let calls = "product(a, b, c); product(b, c, a);";
    let (functions, _) = PRODUCTS.split_once("product(a, b, c);").unwrap();
    let source = format!("{functions} for _ in 0..10 {{ {calls} }} }}");
    let configuration = Compiler::new().compile(&source).unwrap();
    for (side, is_split) in [(4, false), (48, true)] {
        let start: Vec<i32> = (0..side * side).map(|it| it as i32 % 5 - 2).collect();
        let arguments = vec![Value::array(&[side, side], &start).unwrap(); 3];
        let finished = Finished::of(&configuration, arguments);
        let step = |a: Vec<i32>, _| product(&start, &product(&a, &start, side), side);
        let expected = (0..10).fold(start.clone(), step);
        assert_eq!(finished.arguments[0].elements(), Some(expected));
        assert_eq!(finished.most_runs_of_a_phase() >= 10, is_split);
    }
}

#[test]
fn the_cost_of_configuring_decides() {
    let phases_with = |size: &str, bits_per_cycle: &str| {
        let source = PRODUCTS.replace("n, n]", "N, N]").replace("..n", "..N");
        let source = format!("const N: i64 = {size}; {source}");
        let compiler = Compiler::new().set("configuration.bits_per_cycle", bits_per_cycle);
        let side: usize = size.parse().unwrap();
        let zeros = Value::array(&[side, side], &vec![0i32; side * side]).unwrap();
        let configuration = compiler.compile(&source).unwrap();
        configuration.launch(vec![zeros; 3]).unwrap().phases().len()
    };
    assert!(phases_with("64", "256") > 1);
    assert_eq!(phases_with("64", "1"), 1);
    assert_eq!(phases_with("5", "256"), 1);
}

#[test]
fn a_count_that_cannot_fit_alone_is_lowered_and_others_stay() {
    let source = "fn main(a: mut [i64]) {
        par(2) for i in 0..len(a) { a[i] *= a[i]; }
        par(40) for i in 0..len(a) { a[i] *= a[i] + 1; }
    }";
    let configuration = small().compile(source).unwrap();
    let [warning] = configuration.warnings() else {
        panic!("{:?}", configuration.warnings());
    };
    // Each lane takes one of the four multipliers.
    assert!(warning.message().ends_with("the count used is 4"));
    assert_eq!(warning.code(), "count-lowered");
    assert_eq!(warning.place().unwrap().1, 3);
    let finished = Finished::of(&configuration, vec![vec![1i64, 2, 3].into()]);
    assert_eq!(finished.arguments[0].elements(), Some(vec![2i64, 20, 90]));

    let refusal = small().phases(Phasing::One).compile(source).unwrap_err();
    assert_eq!(refusal.code(), "does-not-fit");
}

#[test]
fn an_outer_count_stays_if_lowering_the_inner_one_is_enough() {
    let source = "fn main(a: mut [i64; h, w]) {
        par(8) for r in 0..h {
            unroll(256) for c in 0..w { a[r, c] += 1; }
        }
    }";
    let configuration = Compiler::new().compile(source).unwrap();
    let lines = configuration
        .warnings()
        .iter()
        .map(|it| it.place().unwrap().1);
    assert_eq!(lines.collect::<Vec<_>>(), [3]);
}

#[test]
fn two_hundred_different_nests_run() {
    const SIDE: usize = 5;
    let mut source = "fn main(a: mut [u64; n, n], b: mut [u64; n, n]) {".to_owned();
    let mut arrays = [numbers(SIDE * SIDE), vec![0; SIDE * SIDE]];
    for nest in 0..200 {
        let (from, to) = (nest % 2, 1 - nest % 2);
        let (factor, shift) = (2 * nest as u64 + 3, nest % 13 + 1);
        let [input, output] = [from, to].map(|array| ["a", "b"][array]);
        source += &format!(
            "for i in 0..n {{ for j in 0..n {{
                {output}[i, j] = {input}[j, i] * {factor} + ({input}[i, j] >> {shift});
            }} }}"
        );
        let old = &arrays[from];
        let element = |at: usize| {
            let scaled = old[at % SIDE * SIDE + at / SIDE].wrapping_mul(factor);
            scaled.wrapping_add(old[at] >> shift)
        };
        arrays[to] = (0..SIDE * SIDE).map(element).collect();
    }
    source += "}";

    let square = |elements: &[u64]| Value::array(&[SIDE, SIDE], elements).unwrap();
    let arguments = vec![square(&numbers(SIDE * SIDE)), square(&[0; SIDE * SIDE])];
    let finished = run(&small(), &source, arguments);
    assert_eq!(finished.arguments, arrays.map(|array| square(&array)));
}
