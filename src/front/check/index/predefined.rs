//! Describes the names that need no declaration: built-in functions, scalar types and bounds.
//!
//! The signatures here are for people to read. `infer::builtins` has the rules that are checked.

use super::symbols::{SymbolInfo, SymbolKind};
use crate::base::value::ScalarType;
use crate::front::check::builtin::Builtin;

pub fn predefined_symbols() -> Vec<SymbolInfo> {
    let mut symbols = Vec::new();
    let mut add = |name: &str, kind, heading: String, documentation: &str| {
        symbols.push(SymbolInfo {
            name: name.into(),
            kind,
            definition: None,
            heading,
            documentation: documentation.to_owned(),
            is_public: false,
        });
    };
    for name in Builtin::names() {
        let (signature, documentation) = describe_function(name).unwrap_or(("(…)", "A built-in."));
        let heading = format!("fn {name}{signature}");
        add(name, SymbolKind::Function, heading, documentation);
    }
    for scalar in ScalarType::ALL {
        let name = scalar.name();
        add(name, SymbolKind::Type, name.into(), &describe_scalar(name));
    }
    for (name, documentation) in [
        ("Num", "The bound of the integer and float types."),
        ("Int", "The bound of the integer types."),
        ("Float", "The bound of `f32` and `f64`."),
    ] {
        add(name, SymbolKind::Bound, name.into(), documentation);
    }
    symbols
}

fn describe_scalar(name: &str) -> String {
    match name.split_at(1) {
        ("i", bits) => format!("A signed integer of {bits} bits. Its arithmetic wraps."),
        ("u", bits) => format!("An unsigned integer of {bits} bits. Its arithmetic wraps."),
        ("f", bits) => format!("An IEEE 754 float of {bits} bits."),
        _ => "`true` or `false`.".to_owned(),
    }
}

/// Returns the part of a built-in's signature that follows its name, and its documentation.
fn describe_function(name: &str) -> Option<(&'static str, &'static str)> {
    const OF_TWO_NUMBERS: &str = "<T: Num>(x: T, y: T) -> T";
    const OF_FLOAT: &str = "<T: Float>(x: T) -> T";
    const OF_INTEGER: &str = "<T: Int>(x: T) -> T";
    const ROTATION: &str = "<T: Int, C: Int>(x: T, count: C) -> T";
    const NUMBER_UPDATE: &str = "<T: Num, I: Int>(a: mut [T], i: I, v: T) -> T";
    const BITS_UPDATE: &str = "<T: Int, I: Int>(a: mut [T], i: I, v: T) -> T";
    Some(match name {
        "len" => (
            "<T>(a: [T; _, …]) -> i64",
            "The length of the first dimension of an array of any rank.",
        ),
        "zero" => ("<T>() -> T", "`0`, `0.0` or `false`, as its use needs."),
        "assert" => (
            "(condition: bool, \"message\", values…)",
            "Raises `assertion-failed` unless the condition holds. The message is optional. If \
             values follow it, they are formatted as by `print`.",
        ),
        "print" => (
            "(\"format\", values…)",
            "Writes one line. The format has one `{}` for each value, which may be a scalar, a \
             tuple or an array. `{:.3}`, `{:.3e}`, `{:8}`, `{:08x}`, `{{` and `}}` mean what they \
             mean in Rust.",
        ),
        "array" => (
            "<T>(value: T, n, …) -> mut [T; n, …]",
            "A fresh array of rank 1 to 4, filled with `value`. A size may be of any integer type.",
        ),
        "reshape" => (
            "<T>(a: [T; _, …], n, …) -> [T; n, …]",
            "A view of the same elements with other sizes, of rank 1 to 4. It raises \
             `shape-mismatch` unless the counts agree.",
        ),
        "fence" => (
            "()",
            "Earlier accesses to every array finish before later ones start. In a `par` loop it \
             orders only its own iteration's accesses.",
        ),
        "min" => (OF_TWO_NUMBERS, "The smaller, or NaN if either is NaN."),
        "max" => (OF_TWO_NUMBERS, "The larger, or NaN if either is NaN."),
        "abs" => (
            "<T: Num>(x: T) -> T",
            "The absolute value. The least signed integer wraps to itself.",
        ),
        "sqrt" => (OF_FLOAT, "The square root."),
        "floor" => (OF_FLOAT, "Rounds down to a whole number."),
        "ceil" => (OF_FLOAT, "Rounds up to a whole number."),
        "trunc" => (OF_FLOAT, "Rounds toward zero to a whole number."),
        "nearest" => (OF_FLOAT, "The nearest whole number. Ties go to even."),
        "copysign" => ("<T: Float>(x: T, y: T) -> T", "`x` with the sign of `y`."),
        "fma" => (
            "<T: Float>(x: T, y: T, z: T) -> T",
            "`x * y + z`, rounded once.",
        ),
        "clz" => (OF_INTEGER, "The number of leading zero bits."),
        "ctz" => (OF_INTEGER, "The number of trailing zero bits."),
        "popcount" => (OF_INTEGER, "The number of bits that are set."),
        "rotl" => (ROTATION, "Rotates left by `count`, modulo the width."),
        "rotr" => (ROTATION, "Rotates right by `count`, modulo the width."),
        "f32_bits" => ("(x: f32) -> u32", "The bits of a float."),
        "f64_bits" => ("(x: f64) -> u64", "The bits of a float."),
        "f32_from_bits" => ("(bits: u32) -> f32", "The float with these bits."),
        "f64_from_bits" => ("(bits: u64) -> f64", "The float with these bits."),
        "atomic_load" => ("<T, I: Int>(a: [T], i: I) -> T", "Reads `a[i]` atomically."),
        "atomic_store" => (
            "<T, I: Int>(a: mut [T], i: I, v: T)",
            "Writes `v` to `a[i]` atomically.",
        ),
        "atomic_add" => (
            NUMBER_UPDATE,
            "Adds `v` to `a[i]` atomically, and gives the old value.",
        ),
        "atomic_min" => (
            NUMBER_UPDATE,
            "Stores `min(a[i], v)` atomically, and gives the old value.",
        ),
        "atomic_max" => (
            NUMBER_UPDATE,
            "Stores `max(a[i], v)` atomically, and gives the old value.",
        ),
        "atomic_swap" => (
            NUMBER_UPDATE,
            "Stores `v` in `a[i]` atomically, and gives the old value.",
        ),
        "atomic_and" => (
            BITS_UPDATE,
            "Stores `a[i] & v` atomically, and gives the old value.",
        ),
        "atomic_or" => (
            BITS_UPDATE,
            "Stores `a[i] | v` atomically, and gives the old value.",
        ),
        "atomic_xor" => (
            BITS_UPDATE,
            "Stores `a[i] ^ v` atomically, and gives the old value.",
        ),
        "atomic_cas" => (
            "<T: Int, I: Int>(a: mut [T], i: I, expected: T, v: T) -> T",
            "Stores `v` in `a[i]` if that equals `expected`, atomically, and gives the old value.",
        ),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_builtin_is_described() {
        for name in Builtin::names() {
            assert!(describe_function(name).is_some(), "`{name}` is not");
        }
    }
}
