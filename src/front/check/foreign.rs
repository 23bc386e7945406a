//! Helps for names from C, Rust, Python and NumPy that this language spells otherwise, or lacks.
//!
//! These are looked up before any guess at a typo, because many are one letter away from a name
//! with another meaning: `f16` from `i16`, `sinc` from `sin`, and `rand` from `rank`.

use crate::base::value::ScalarType;

pub const SCALAR_TYPES: &str =
    "the scalar types are `bool`, `i8` to `i64`, `u8` to `u64`, `f32` and `f64`";

/// Returns a help for the name of a value or a function.
pub fn value_help(name: &str) -> Option<String> {
    if let Some(formula) = formula(name) {
        return Some(format!(
            "the library has no `{name}`; compute it as {formula}"
        ));
    }
    if let Some(item) = library_equivalent(name) {
        return Some(format!(
            "the library has this under another name: `use std::{item};`"
        ));
    }
    if let Some(builtin) = builtin_equivalent(name) {
        return Some(format!("the built-in for this is `{builtin}`"));
    }
    other_value_help(name).map(str::to_owned)
}

/// Returns how to compute a mathematical function that the library lacks.
fn formula(name: &str) -> Option<String> {
    let of_builtins = match name {
        "rsqrt" => Some("1.0 / sqrt(x)"),
        "square" | "sqr" => Some("x * x"),
        "clamp" | "clip" => Some("min(max(x, low), high)"),
        "sign" | "signum" | "sgn" => Some("if x > 0 { 1 } else if x < 0 { -1 } else { 0 }"),
        "fract" | "modf" => Some("x - trunc(x)"),
        "isinf" | "is_infinite" => Some("abs(x) == 1.0 / 0.0"),
        "isfinite" | "is_finite" => Some("abs(x) < 1.0 / 0.0"),
        _ => None,
    };
    let of_library = match name {
        "asinh" | "arcsinh" => Some("log(x + sqrt(x * x + 1.0))"),
        "acosh" | "arccosh" => Some("log(x + sqrt(x * x - 1.0))"),
        "atanh" | "arctanh" => Some("log((1.0 + x) / (1.0 - x)) / 2.0"),
        "sinc" => Some("sin(x) / x"),
        "exp10" => Some("pow(10.0, x)"),
        "sigmoid" | "expit" => Some("1.0 / (1.0 + exp(-x))"),
        "radians" | "deg2rad" => Some("x * PI / 180.0"),
        "degrees" | "rad2deg" => Some("x * 180.0 / PI"),
        "tau" | "TAU" => Some("2.0 * PI"),
        _ => None,
    };
    let plain = of_builtins.map(|formula| format!("`{formula}`"));
    plain.or(of_library.map(|formula| format!("`{formula}`, with `std::math`")))
}

fn library_equivalent(name: &str) -> Option<&'static str> {
    Some(match name {
        "ln" | "logf" => "math::log",
        "expf" => "math::exp",
        "sinf" => "math::sin",
        "cosf" => "math::cos",
        "tanf" => "math::tan",
        "arcsin" | "asinf" => "math::asin",
        "arccos" | "acosf" => "math::acos",
        "arctan" | "atanf" => "math::atan",
        "tanhf" => "math::tanh",
        "exp_m1" => "math::expm1",
        "ln_1p" => "math::log1p",
        "roundf" => "math::round",
        "fmodf" => "math::fmod",
        "isnan" => "math::is_nan",
        "arctan2" | "atan2f" => "math::atan2",
        "powf" | "powi" | "power" => "math::pow",
        "M_PI" => "math::PI",
        "M_E" => "math::E",
        "INFINITY" | "Infinity" | "HUGE_VAL" => "math::INF",
        "cumsum" | "accumulate" => "array::scan",
        "memcpy" | "memmove" | "copyto" => "array::copy",
        "memset" => "array::fill",
        "sorted" | "qsort" => "array::sort",
        "reversed" | "flip" | "rev" => "array::reverse",
        "matmul" => "linalg::gemm",
        "matvec" => "linalg::gemv",
        "inner" | "vdot" => "linalg::dot",
        "ifft" => "signal::inverse_fft",
        _ => return None,
    })
}

fn builtin_equivalent(name: &str) -> Option<&'static str> {
    Some(match name {
        "fabs" | "fabsf" | "labs" | "llabs" | "absolute" => "abs(x)",
        "fmin" | "fminf" | "minimum" => "min(x, y)",
        "fmax" | "fmaxf" | "maximum" => "max(x, y)",
        "sqrtf" => "sqrt(x)",
        "floorf" => "floor(x)",
        "ceilf" | "ceiling" => "ceil(x)",
        "fmaf" | "mul_add" => "fma(x, y, z)",
        "count_ones" | "bit_count" | "popcnt" | "__builtin_popcount" => "popcount(x)",
        "leading_zeros" | "__builtin_clz" => "clz(x)",
        "trailing_zeros" | "__builtin_ctz" => "ctz(x)",
        "rotate_left" => "rotl(x, n)",
        "rotate_right" => "rotr(x, n)",
        "atomicAdd" | "fetch_add" | "atomic_fetch_add" => "atomic_add(a, i, x)",
        "atomic_sub" | "fetch_sub" => "atomic_add(a, i, -x)",
        "atomic_inc" => "atomic_add(a, i, 1)",
        "atomic_dec" => "atomic_add(a, i, -1)",
        "atomic_exchange" => "atomic_swap(a, i, x)",
        "assert_eq" => "assert(x == y)",
        "assert_ne" => "assert(x != y)",
        "panic" | "abort" | "exit" => "assert(false, \"why\")",
        _ => return None,
    })
}

fn other_value_help(name: &str) -> Option<&'static str> {
    Some(match name {
        "True" | "False" | "TRUE" | "FALSE" => "write `true` or `false`",
        "None" | "null" | "NULL" | "nil" | "nullptr" | "Some" => {
            "there is no null; use a special number such as -1, or a tuple with a `bool`"
        }
        "range" => "a range is written `0..n`, or `0..n step 2`",
        "enumerate" | "zip" => "loop over the indices: `for i in 0..len(a) { … a[i] … }`",
        "println" | "printf" | "puts" => "write a line with `print(\"x is {}\", x)`",
        "input" | "scanf" | "open" | "fopen" => "a program's inputs are the parameters of `main`",
        "int" | "float" | "double" | "long" | "short" | "char" => {
            "convert a number with `x as i64` or `x as f64`"
        }
        "length" | "size" | "sizeof" | "strlen" => "the length of an array is `len(a)`",
        "shape" => "name an array's dimensions in the signature, as in `a: [f64; rows, columns]`",
        "malloc" | "calloc" | "zeros" | "zeros_like" | "empty" | "vec" | "list" => {
            "make an array with `array(0, n)`"
        }
        "ones" | "full" => "make an array with `array(value, n)`",
        "arange" | "linspace" => "`tabulate(n, |i| …)` of `std::array` makes such an array",
        "free" | "drop" => "an array is never freed by hand; leave this out",
        "rint" => "`nearest(x)` rounds to the nearest whole number, with ties to even",
        "mean" | "average" | "prod" | "any" | "all" | "amin" | "amax" | "argmin" | "argmax" => {
            "the library has no such reduction; write it as a `loop`, or with `std::array::fold`"
        }
        "rand" | "randn" | "random" | "randint" | "srand" => {
            "there is no random generator; pass the numbers in, as with `a=random:100`"
        }
        "erf" | "erfc" | "tgamma" | "lgamma" | "gcd" | "factorial" | "rfft" | "fft2" | "inv"
        | "det" | "solve" | "argsort" | "median" | "atomic_mul" => {
            "neither the language nor its library has this function; write it in the program"
        }
        "INT_MAX" | "INT_MIN" | "UINT_MAX" | "FLT_MAX" | "DBL_MAX" => {
            "the limits of a type have no names; write the number, or declare a `const`"
        }
        "np" | "numpy" | "math" | "std" => {
            "import each function by its name, as in `use std::math::sin;`, and then call `sin(x)`"
        }
        "pass" => "an empty block is `{}`",
        "not" => "`not` is written `!`",
        _ => return None,
    })
}

/// Returns a help for the name of a type.
pub fn type_help(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    let help = match &*name {
        "int" | "long" | "short" | "integer" | "isize" | "signed" => {
            "integer types name their width: `i64`, `i32`, …"
        }
        "usize" | "size_t" | "ssize_t" | "ptrdiff_t" => "lengths and indices are `i64`",
        "uint" | "unsigned" | "ulong" => "unsigned types name their width: `u64`, `u32`, …",
        "float" | "double" | "single" | "real" => "float types name their width: `f64` or `f32`",
        "half" | "bf16" | "bfloat16" => FLOAT_WIDTHS,
        "complex" | "complex64" | "complex128" | "c32" | "c64" | "c128" => {
            "there are no complex numbers; keep the real and the imaginary parts in two floats"
        }
        "char" | "uchar" | "byte" => "a character or a byte is a `u8`",
        "str" | "string" | "bytes" => "text is an array of bytes, `[u8]`",
        "boolean" | "bool" | "_bool" | "bool_" => "write `bool`",
        "void" | "none" => "leave the result type out, or write `()`",
        "vec" | "vector" | "list" | "array" | "ndarray" => {
            "an array's type is `[f64]`, or `mut [f64]` to write it"
        }
        _ => return sized_type_help(&name),
    };
    Some(help.to_owned())
}

const FLOAT_WIDTHS: &str = "there is no float of this width; the float types are `f32` and `f64`";

/// Returns a help for a name with a width, such as `f16`, `float32` or `uint8_t`.
fn sized_type_help(name: &str) -> Option<String> {
    let name = name.strip_suffix("_t").unwrap_or(name);
    let (kind, bits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    bits.parse::<u32>().ok()?;
    let (letter, widths) = match kind {
        "f" | "fp" | "float" => ('f', FLOAT_WIDTHS),
        "i" | "s" | "int" => ('i', "the signed types are `i8`, `i16`, `i32` and `i64`"),
        "u" | "uint" => ('u', "the unsigned types are `u8`, `u16`, `u32` and `u64`"),
        _ => return None,
    };
    Some(match ScalarType::from_name(&format!("{letter}{bits}")) {
        Some(ty) => format!("write `{ty}`"),
        None => widths.to_owned(),
    })
}
