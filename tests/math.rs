//! Holds `std::math` to 4 ulp of Rust's own functions, with C's special cases, in both float types.
//!
//! The reference for `f32` is the `f64` function, rounded. Rust has no `erf`, so that is summed
//! here from a series, with twice the precision of an `f64`.

mod common;

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2, FRAC_PI_4, LN_2};

use common::{csa, csa_json};
use csa::{Compiler, Program, Value};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

const SAMPLES: usize = 100_000;

#[derive(Clone, Copy)]
enum Reference {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}
use Reference::{Binary, Unary};

#[derive(Clone, Copy)]
struct Function {
    name: &'static str,
    reference: Reference,
}

/// Lists the functions, and gives each a test of its accuracy.
macro_rules! functions {
    ($($name:ident: $reference:expr,)*) => {
        const FUNCTIONS: &[Function] =
            &[$(Function { name: stringify!($name), reference: $reference }),*];

        mod is_accurate {
            $(#[test] fn $name() { super::check_accuracy(super::function(stringify!($name))) })*
        }
    };
}

functions! {
    exp: Unary(f64::exp),
    exp2: Unary(f64::exp2),
    expm1: Unary(f64::exp_m1),
    log: Unary(f64::ln),
    log2: Unary(f64::log2),
    log10: Unary(f64::log10),
    log1p: Unary(f64::ln_1p),
    pow: Binary(f64::powf),
    cbrt: Unary(f64::cbrt),
    hypot: Binary(f64::hypot),
    sin: Unary(f64::sin),
    cos: Unary(f64::cos),
    tan: Unary(f64::tan),
    asin: Unary(f64::asin),
    acos: Unary(f64::acos),
    atan: Unary(f64::atan),
    atan2: Binary(f64::atan2),
    sinh: Unary(f64::sinh),
    cosh: Unary(f64::cosh),
    tanh: Unary(f64::tanh),
    erf: Unary(erf_by_series),
    fmod: Binary(|x, y| x % y),
    round: Unary(f64::round),
}

fn function(name: &str) -> Function {
    *FUNCTIONS.iter().find(|it| it.name == name).unwrap()
}

impl Function {
    fn call(self, x: &str, y: &str) -> String {
        match self.reference {
            Unary(_) => format!("{}({x})", self.name),
            Binary(_) => format!("{}({x}, {y})", self.name),
        }
    }

    /// Returns a program that applies the function to each element of its arrays.
    fn looped(self, ty: Type) -> String {
        let (name, ty, call) = (self.name, ty.name(), self.call("x[i]", "y[i]"));
        format!(
            "use std::array::tabulate;
             use std::math::{name};
             fn main(x: [{ty}; n], y: [{ty}; n]) -> [{ty}] {{ tabulate(n, |i| {call}) }}"
        )
    }

    fn analyse(self, ty: Type, fabric: &str) -> Program {
        let compiler = Compiler::new().fabric(fabric);
        compiler.analyse(&self.looped(ty)).unwrap()
    }

    fn eval(self, ty: Type, arguments: &[(f64, f64)]) -> Vec<f64> {
        let results = self.analyse(ty, "default").eval(ty.arrays(arguments));
        ty.elements(&results.unwrap().result)
    }
}

/// A float type. The tests hold the values of both as `f64`.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Type {
    F32,
    F64,
}

const TYPES: [Type; 2] = [Type::F32, Type::F64];

impl Type {
    fn pick<T>(self, single: T, double: T) -> T {
        if self == Type::F32 { single } else { double }
    }

    fn name(self) -> &'static str {
        self.pick("f32", "f64")
    }

    fn round(self, x: f64) -> f64 {
        self.pick(f64::from(x as f32), x)
    }

    fn greatest(self) -> f64 {
        self.pick(f32::MAX.into(), f64::MAX)
    }

    fn least_normal(self) -> f64 {
        self.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)
    }

    fn epsilon(self) -> f64 {
        self.pick(f32::EPSILON.into(), f64::EPSILON)
    }

    fn least(self) -> f64 {
        self.least_normal() * self.epsilon()
    }

    fn bits(self, x: f64) -> u64 {
        self.pick((x as f32).to_bits().into(), x.to_bits())
    }

    fn with_bits(self, bits: u64) -> f64 {
        self.pick(f32::from_bits(bits as u32).into(), f64::from_bits(bits))
    }

    fn arrays(self, pairs: &[(f64, f64)]) -> [Value; 2] {
        let (x, y): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
        [x, y].map(|column| match self {
            Type::F32 => Value::from(column.iter().map(|&it| it as f32).collect::<Vec<_>>()),
            Type::F64 => Value::from(column),
        })
    }

    fn elements(self, array: &Value) -> Vec<f64> {
        match array.elements::<f32>() {
            Some(singles) => singles.into_iter().map(f64::from).collect(),
            None => array.elements().unwrap(),
        }
    }

    /// Counts the floats between two results. A wrong sign, NaN or infinity is infinitely far.
    fn ulps(self, got: f64, wanted: f64) -> u64 {
        if got.is_nan() && wanted.is_nan() {
            return 0;
        }
        let kind = |x: f64| (x.is_nan(), x.is_infinite(), x.is_sign_negative());
        if kind(got) != kind(wanted) {
            return u64::MAX;
        }
        self.bits(got).abs_diff(self.bits(wanted))
    }
}

/// Returns the arguments at which some function has a special case or a threshold, with their
/// neighbours on both sides, in both signs.
fn edges(ty: Type) -> Vec<f64> {
    let log_greatest = ty.greatest().ln();
    let centres = [
        [0.0, ty.least(), ty.least_normal(), ty.greatest()],
        [0.5, 1.0, 2.0, 2.5],
        [3.0, FRAC_PI_2, 1.0 / ty.epsilon(), 2.0 / ty.epsilon()],
        [
            log_greatest,
            log_greatest + LN_2,
            ty.least().ln() - LN_2,
            6.0,
        ],
        [128.0, 150.0, 1024.0, 1075.0],
    ];
    let mut edges = vec![f64::INFINITY, f64::NAN];
    for &centre in centres.as_flattened() {
        let bits = ty.bits(centre);
        edges.extend([bits.saturating_sub(1), bits, bits + 1].map(|it| ty.with_bits(it)));
    }
    edges.iter().flat_map(|&x| [x, -x]).collect()
}

struct Sampler {
    ty: Type,
    random: ChaCha8Rng,
}

impl Sampler {
    fn new(ty: Type) -> Sampler {
        let random = ChaCha8Rng::seed_from_u64(1);
        Sampler { ty, random }
    }

    /// Returns a number from `-limit` to `limit`.
    fn within(&mut self, limit: f64) -> f64 {
        limit * (self.random.next_u64() as i64 as f64 / i64::MAX as f64)
    }

    /// Returns a number of either sign, whose exponent is from `least` to `most`.
    fn with_exponent(&mut self, least: f64, most: f64) -> f64 {
        let exponent = least + self.within(most - least).abs();
        exponent.exp2().copysign(self.within(1.0))
    }

    /// Returns any float, with all exponents equally likely. A NaN is made quiet, as C's special
    /// cases are for quiet ones.
    fn any(&mut self) -> f64 {
        let x = self.ty.with_bits(self.random.next_u64());
        if x.is_nan() { f64::NAN } else { x }
    }

    /// Returns a pair of arguments. Successive values of `turn` go through the hard ranges.
    fn pair(&mut self, turn: usize) -> (f64, f64) {
        let log_range = 1.05 * self.ty.greatest().ln();
        let x = match turn % 11 {
            0..=2 => self.any(),
            3 => self.within(1.0),
            4 => self.within(7.0),
            5 => self.within(1.5 * log_range),
            6 => self.with_exponent(-60.0, 20.0),
            7 => self.within(1.0).signum() + self.with_exponent(-54.0, 0.0),
            8 => self.with_exponent(0.0, 24.0).round() * FRAC_PI_2,
            9 => self.with_exponent(0.0, 19.0).round() * FRAC_PI_4 + self.within(0.05),
            _ => self.with_exponent(0.0, 60.0) * self.ty.least(),
        };
        let x = self.ty.round(x);
        let y = match turn % 5 {
            0 => self.any(),
            1 => x * self.with_exponent(-8.0, 2.0),
            2 => self.within(9.0).round(),
            // The power then lies anywhere between underflow and overflow.
            3 => self.within(log_range) / x.abs().ln(),
            _ => self.with_exponent(0.0, 60.0) * self.ty.least(),
        };
        (x, self.ty.round(y))
    }
}

fn samples(ty: Type, count: usize) -> Vec<(f64, f64)> {
    let mut sampler = Sampler::new(ty);
    (0..count).map(|turn| sampler.pair(turn)).collect()
}

fn check_accuracy(function: Function) {
    let name = function.name;
    for ty in TYPES {
        let mut arguments = samples(ty, SAMPLES);
        let edges = edges(ty);
        let second_edges = match function.reference {
            Unary(_) => &edges[..1],
            Binary(_) => &edges[..],
        };
        for &y in second_edges {
            arguments.extend(edges.iter().map(|&x| (x, y)));
        }
        if ty == Type::F64 && matches!(name, "sin" | "cos") {
            arguments.retain(|&(x, _)| x.abs() <= 1e6 || !x.is_finite());
        }

        for (&(x, y), got) in arguments.iter().zip(function.eval(ty, &arguments)) {
            let (wanted, is_special) = match function.reference {
                Unary(reference) => (reference(x), is_special(x)),
                Binary(reference) => (reference(x, y), is_special(x) || is_special(y)),
            };
            let wanted = ty.round(wanted);
            let is_exact = is_special || matches!(name, "fmod" | "round");
            assert!(
                ty.ulps(got, wanted) <= if is_exact { 0 } else { 4 },
                "{} in {ty:?} is {got:e}, and should be {wanted:e}",
                function.call(&format!("{x:e}"), &format!("{y:e}")),
            );
        }
    }
}

fn is_special(x: f64) -> bool {
    x == 0.0 || !x.is_finite()
}

/// A positive number that is the unrounded sum of two floats.
#[derive(Clone, Copy)]
struct Wide {
    high: f64,
    low: f64,
}

impl Wide {
    fn new(large: f64, small: f64) -> Wide {
        let high = large + small;
        let low = small - (high - large);
        Wide { high, low }
    }

    fn plus(self, other: Wide) -> Wide {
        let highs = Wide::new(self.high.max(other.high), self.high.min(other.high));
        Wide::new(highs.high, highs.low + self.low + other.low)
    }

    fn times(self, factor: f64) -> Wide {
        let product = self.high * factor;
        let lost = self.high.mul_add(factor, -product);
        Wide::new(product, lost + self.low * factor)
    }

    fn over(self, divisor: Wide) -> Wide {
        let quotient = self.high / divisor.high;
        let rest = (-quotient).mul_add(divisor.high, self.high) + self.low - quotient * divisor.low;
        Wide::new(quotient, rest / divisor.high)
    }
}

/// erf(x) = 2/√π x S(3/2) / S(1), where S(a) = 1 + x²/a + x⁴/(a (a + 1)) + …, so that S(1) is
/// e^(x²). All the terms are positive, so nothing cancels.
fn erf_by_series(x: f64) -> f64 {
    if x.abs() > 6.5 {
        return x.signum();
    }
    let series = |first: f64| {
        let mut term = Wide::new(1.0, 0.0);
        let mut sum = term;
        let mut divisor = first;
        while term.high > 1e-25 * sum.high {
            term = term.times(x).times(x).over(Wide::new(divisor, 0.0));
            sum = sum.plus(term);
            divisor += 1.0;
        }
        sum
    };
    let ratio = series(1.5).over(series(1.0));
    ratio.times(FRAC_2_SQRT_PI).times(x).high.copysign(x)
}

#[test]
fn results_that_a_float_holds_are_exact() {
    for ty in TYPES {
        // Each case is two arguments and the result.
        let check = |name: &str, cases: Vec<[f64; 3]>| {
            let arguments: Vec<_> = cases.iter().map(|&[x, y, _]| (x, y)).collect();
            for (case, got) in cases.iter().zip(function(name).eval(ty, &arguments)) {
                assert_eq!(got, case[2], "{name} in {ty:?}, for {case:?}");
            }
        };
        let doublings = std::iter::successors(Some(ty.least()), |x| Some(2.0 * x));
        let powers = doublings.zip(ty.pick(-149..128, -1074..1024).map(f64::from));
        check("exp2", powers.clone().map(|(p, k)| [k, 0.0, p]).collect());
        check("log2", powers.map(|(p, k)| [p, 0.0, k]).collect());

        let power_of_ten = |k: i32| [format!("1e{k}").parse().unwrap(), 0.0, k.into()];
        let decades = ty.pick(-37..39, -307..309);
        check("log10", decades.map(power_of_ten).collect());

        let small = || (-255..=255).map(f64::from);
        check("cbrt", small().map(|k| [k * k * k, 0.0, k]).collect());
        check("pow", small().map(|k| [k, 2.0, k * k]).collect());
        let triple = |k: f64| [k * k - 1.0, 2.0 * k, k * k + 1.0];
        check("hypot", small().map(triple).collect());
    }
}

/// These floats are the nearest of their types to a multiple of π/2. The system's `tan` may itself
/// be wrong there, so the answers are from mpmath.
#[test]
fn the_hardest_angles_are_reduced_accurately() {
    let single = 16367173.0 * 2f64.powi(72);
    let double = 6381956970095103.0 * 2f64.powi(797);
    for (name, ty, x, wanted) in [
        ("cos", Type::F32, single, -1.61476980e-9),
        ("tan", Type::F32, single, -6.19283319e8),
        ("tan", Type::F64, double, -2.133485385753704e18),
    ] {
        let got = function(name).eval(ty, &[(x, 0.0)])[0];
        assert!(ty.ulps(got, wanted) <= 4, "{name} in {ty:?} is {got:e}");
    }
}

#[test]
fn a_loop_over_each_function_gives_the_bits_of_eval_on_large_and_small_fabrics() {
    for function in FUNCTIONS {
        for (ty, fabric) in TYPES
            .iter()
            .flat_map(|&ty| [(ty, "default"), (ty, "small")])
        {
            let mut arguments = samples(ty, 55);
            arguments.extend([(f64::NAN, 1.0), (-0.0, 0.0), (f64::INFINITY, 2.0)]);
            let configuration = function.analyse(ty, fabric).compile().unwrap();
            let mut run = configuration.launch(ty.arrays(&arguments)).unwrap();
            let got = ty.elements(&run.finish().unwrap());
            let bits = |results: Vec<f64>| Vec::from_iter(results.into_iter().map(f64::to_bits));
            let wanted = function.eval(ty, &arguments);
            let name = function.name;
            assert_eq!(bits(got), bits(wanted), "{name} in {ty:?} on {fabric}");
        }
    }
}

#[test]
fn f32_takes_fewer_operators_and_no_f64() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("main.csa");
    let path = path.to_str().unwrap();
    for function in FUNCTIONS {
        let [single, double] = TYPES.map(|ty| {
            let (name, call, word) = (function.name, function.call("x", "y"), ty.name());
            let main = format!("fn main(x: {word}, y: {word}) -> {word} {{ {call} }}");
            std::fs::write(path, format!("use std::math::{name}; {main}")).unwrap();
            if ty == Type::F32 {
                for level in ["-O0", "-O2"] {
                    let graph = csa(&["build", path, level, "--emit", "graph"]).stdout;
                    let graph = String::from_utf8(graph).unwrap();
                    assert!(graph.contains(".f32"), "{name} {level}: {graph}");
                    assert!(!graph.contains(".f64"), "{name} {level}: {graph}");
                }
            }
            csa_json(&["build", path])["operators"].as_u64().unwrap()
        });
        // `round` is three operators in either type.
        let is_smaller = single < double || (function.name == "round" && single == double);
        assert!(is_smaller, "{}: {single} and {double}", function.name);
    }
}

#[test]
fn a_program_cannot_reach_the_inner_parts_of_the_library() {
    for (source, code) in [
        ("use std::math::float::two_to;", "missing-module"),
        ("use std::math::two_to;", "unknown-import"),
        ("fn main(x: f32) -> bool { is_f32(x) }", "unknown-name"),
    ] {
        let error = Compiler::new().analyse(source).err().unwrap();
        assert_eq!(error.code(), code, "{source}");
    }
}

#[test]
fn fast_math_changes_no_result() {
    for (function, ty) in FUNCTIONS.iter().flat_map(|&it| TYPES.map(|ty| (it, ty))) {
        let mut arguments: Vec<(f64, f64)> = edges(ty).into_iter().map(|x| (x, 1.0)).collect();
        arguments.extend([(1e-20, 0.3), (1.37, 20.5), (9.1, -30.25)]);
        let compiler = Compiler::new().fast_math(true);
        let configuration = compiler.compile(&function.looped(ty)).unwrap();
        let mut run = configuration.launch(ty.arrays(&arguments)).unwrap();
        let got = ty.elements(&run.finish().unwrap());
        for (got, wanted) in got.into_iter().zip(function.eval(ty, &arguments)) {
            assert_eq!(ty.ulps(got, wanted), 0, "{} of {ty:?}", function.name);
        }
    }
}
