//! Data files, read as `NAME=@FILE` reads them. They are written to the current folder.

use std::path::Path;

use super::{Dice, draw};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::ScalarType::{self, Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
use crate::base::value::{Parameter, ParameterType, Signature};
use crate::io::data::{bind, check_arguments};

pub const ELEMENTS: [ScalarType; 11] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64];

pub fn matrix(input: &[u8]) {
    let mut dice = Dice::of(input);
    write("a.mtx", input);
    for (part, rank) in [
        ("", 2),
        ("", 1),
        (":indptr", 1),
        (":indices", 1),
        (":data", 1),
        (":rows", 0),
        (":cols", 0),
    ] {
        read(&format!("@a.mtx{part}"), dice.pick(&ELEMENTS), rank);
    }
}

/// The first byte chooses the format, as it differs between their magic words.
pub fn array(input: &[u8]) {
    let mut dice = Dice::of(input);
    let name = match input {
        [0x93, ..] => "a.npy",
        [0x89, ..] => "a.png",
        [b'P', b'K', ..] => "a.npz",
        _ => "a.pgm",
    };
    write(name, input);
    let part = if name == "a.npz" {
        dice.pick(&["", ":a", ":result.0"])
    } else {
        ""
    };
    for rank in 0..4 {
        read(&format!("@{name}{part}"), dice.pick(&ELEMENTS), rank);
    }
    if name == "a.npz" {
        bind_and_check(&taking(dice.pick(&ELEMENTS), 2), &[], Some(Path::new(name)));
    }
}

pub fn table(input: &[u8]) {
    let mut dice = Dice::of(input);
    let name = dice.pick(&["a.csv", "a.tsv", "a.txt"]);
    write(name, input);
    read(&format!("@{name}"), F64, 2);
    read(&format!("@{name}"), dice.pick(&ELEMENTS), dice.below(3));
    read(
        &format!("@{name}:{}", dice.pick(&["a", "x", "Total"])),
        dice.pick(&ELEMENTS),
        1,
    );
}

pub fn write(name: &str, contents: &[u8]) {
    std::fs::write(name, contents).expect("the current folder can be written to");
}

/// Gives `value` to a parameter of this type.
pub fn read(value: &str, element: ScalarType, rank: usize) {
    bind_and_check(
        &taking(element, rank),
        &[("a".to_owned(), value.to_owned())],
        None,
    );
}

fn taking(element: ScalarType, rank: usize) -> Signature {
    let ty = match rank {
        0 => ParameterType::Scalar(element),
        _ => ParameterType::Array {
            element,
            mutable: false,
            dimensions: vec![None; rank],
        },
    };
    Signature {
        parameters: vec![Parameter {
            name: "a".to_owned(),
            ty,
        }],
        ..Signature::default()
    }
}

/// Holds `bind` to its promise: sound arguments, or an error.
pub fn bind_and_check(signature: &Signature, pairs: &[(String, String)], file: Option<&Path>) {
    let mut found = Vec::new();
    match bind(signature, pairs, file, &mut found) {
        Some(arguments) => assert_eq!(check_arguments(signature, &arguments), Ok(())),
        None => assert!(found.iter().any(Diagnostic::is_error)),
    }
    draw(&found, &Sources::default());
}
