//! Targets for data files. Each writes its input to the current folder, and reads it back as the
//! argument `a=@FILE`.

use std::path::Path;

use super::common::{Random, check_rendering};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::ScalarType::{self, Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use crate::base::value::{Parameter, ParameterType, Signature};
use crate::io::data::{bind, check_arguments};

pub const ELEMENTS: [ScalarType; 11] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];

pub fn fuzz_matrix(input: &[u8]) {
    let mut random = Random::seeded_by(input);
    write_file("a.mtx", input);
    for (part, rank) in [
        ("", 2),
        ("", 1),
        (":indptr", 1),
        (":indices", 1),
        (":data", 1),
        (":rows", 0),
        (":cols", 0),
    ] {
        bind_value(&format!("@a.mtx{part}"), random.pick(&ELEMENTS), rank);
    }
}

/// The format is told by the start of its magic number.
pub fn fuzz_array(input: &[u8]) {
    let mut random = Random::seeded_by(input);
    let name = match input {
        [0x93, ..] => "a.npy",
        [0x89, ..] => "a.png",
        [b'P', b'K', ..] => "a.npz",
        _ => "a.pgm",
    };
    write_file(name, input);
    let is_archive = name == "a.npz";
    let member = if is_archive {
        random.pick(&["", ":a", ":result.0", ":indptr", ":data"])
    } else {
        ""
    };
    for rank in 0..4 {
        bind_value(&format!("@{name}{member}"), random.pick(&ELEMENTS), rank);
    }
    // An archive can also give all the arguments at once.
    if is_archive {
        let signature = one_parameter(random.pick(&ELEMENTS), 2);
        bind_and_check(&signature, &[], Some(Path::new(name)));
    }
}

pub fn fuzz_table(input: &[u8]) {
    let mut random = Random::seeded_by(input);
    let name = random.pick(&["a.csv", "a.tsv", "a.txt", "a.edges"]);
    write_file(name, input);
    let whole = format!("@{name}");
    bind_value(&whole, F64, 2);
    bind_value(&whole, random.pick(&ELEMENTS), random.below(3));
    let column = random.pick(&["a", "x", "Total", "weight", "bytes"]);
    bind_value(&format!("{whole}:{column}"), random.pick(&ELEMENTS), 1);
}

pub fn write_file(name: &str, contents: &[u8]) {
    std::fs::write(name, contents).expect("the current folder can be written to");
}

/// Gives `value` to a parameter of this type, as `a=VALUE` on the command line would.
pub fn bind_value(value: &str, element: ScalarType, rank: usize) {
    let pair = ("a".to_owned(), value.to_owned());
    bind_and_check(&one_parameter(element, rank), &[pair], None);
}

/// Returns a signature whose only parameter is `a`. Rank 0 makes it a scalar.
fn one_parameter(element: ScalarType, rank: usize) -> Signature {
    let ty = match rank {
        0 => ParameterType::Scalar(element),
        _ => ParameterType::Array {
            element,
            mutable: false,
            dimensions: vec![None; rank],
        },
    };
    let name = "a".to_owned();
    Signature {
        parameters: vec![Parameter { name, ty }],
        ..Signature::default()
    }
}

/// Checks that `bind` gives either arguments that fit the signature, or an error.
pub fn bind_and_check(signature: &Signature, pairs: &[(String, String)], file: Option<&Path>) {
    let mut diagnostics = Vec::new();
    match bind(signature, pairs, file, &mut diagnostics) {
        Some(arguments) => assert_eq!(check_arguments(signature, &arguments), Ok(())),
        None => assert!(diagnostics.iter().any(Diagnostic::is_error)),
    }
    check_rendering(&diagnostics, &Sources::default());
}
