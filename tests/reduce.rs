//! Checks `std::array::reduce` against the order that `docs/std.md` gives for it.

use csa::{Compiler, OptLevel, Value};

const SOURCE: &str = "
    use std::array::{reduce, tabulate};

    pub fn sums(a: [f64], ends: [i64; n]) -> [f64] {
        tabulate(n, |i| reduce(a[1..ends[i]], 0.0, |x, y| x + y))
    }

    pub fn hashes(a: [u32], ends: [i64; n]) -> [u32] {
        let result = array(0, n);
        par for i in 0..n { result[i] = reduce(a[1..ends[i]], 7, |x, y| rotl(x, 5) - y); }
        result
    }
";

fn tree<T: Copy>(elements: &[T], f: fn(T, T) -> T) -> T {
    if let [only] = elements {
        return *only;
    }
    let (front, back) = elements.split_at(elements.len() / 2);
    f(tree(front, f), tree(back, f))
}

fn documented_order<T: Copy>(elements: &[T], neutral: T, f: fn(T, T) -> T) -> T {
    let mut partials = [neutral; 4];
    let (blocks, left_over) = elements.as_chunks::<16>();
    for block in blocks {
        partials[0] = f(partials[0], tree(block, f));
        partials.rotate_left(1);
    }
    left_over.iter().copied().fold(tree(&partials, f), f)
}

/// The ends of the views that are reduced: every length up to five blocks, and two long ones.
fn ends() -> impl Iterator<Item = usize> {
    (1..=82).chain([513, 1000])
}

fn check_everywhere(entry: &str, elements: Value, wanted: Value) {
    let ends: Vec<i64> = ends().map(|end| end as i64).collect();
    let arguments = [elements, Value::from(ends)];
    for (fabric, level) in [
        ("default", OptLevel::Speed),
        ("default", OptLevel::None),
        ("small", OptLevel::Speed),
        ("tiled", OptLevel::Speed),
    ] {
        let compiler = Compiler::new().entry(entry).fabric(fabric).opt_level(level);
        let program = compiler.analyse(SOURCE).unwrap();
        assert_eq!(program.eval(arguments.clone()).unwrap().result, wanted);
        let configuration = program.compile().unwrap();
        let mut run = configuration.launch(arguments.clone()).unwrap();
        assert_eq!(run.finish().unwrap(), wanted, "{fabric} at {level:?}");
    }
}

#[test]
fn a_float_sum_has_the_bits_of_the_documented_order() {
    let elements: Vec<f64> = (0..1000).map(|k| f64::from(k).tan()).collect();
    let sum = |end| documented_order(&elements[1..end], 0.0, |x, y| x + y);
    let wanted: Vec<f64> = ends().map(sum).collect();
    check_everywhere("sums", elements.into(), wanted.into());
}

/// This function is neither associative nor commutative, so any other order would show.
#[test]
fn every_operand_is_where_the_documented_order_puts_it() {
    let elements: Vec<u32> = (0..1000u32).map(|k| k.wrapping_pow(7)).collect();
    let mix = |x: u32, y: u32| x.rotate_left(5).wrapping_sub(y);
    let hash = |end| documented_order(&elements[1..end], 7, mix);
    let wanted: Vec<u32> = ends().map(hash).collect();
    check_everywhere("hashes", elements.into(), wanted.into());
}
