//! Lets the fields behind a C pointer to one structure be given without the dimension that counts
//! the structures.
//!
//! `struct grid { int n; double h[3]; } *g` has the parameters `g.n: [i32; g.length]` and
//! `g.h: [f64; g.length, 3]`. They take `5` and `[1,2,3]` as they take `[5]` and `[[1,2,3]]`. Such
//! an argument is *lone*. It is checked with a first dimension of 1, and then loses that again, so
//! that a run gives it back in the shape in which it came.

use super::complete::complete;
use crate::base::source::Diagnostic;
use crate::base::value::{Array, Data, Parameter, Signature, Size};

/// An argument that has been read, but whose lengths have not been checked.
#[derive(Clone)]
pub struct Given {
    array: Array,
    is_lone: bool,
}

impl Given {
    pub fn in_full(array: Array) -> Given {
        let is_lone = false;
        Given { array, is_lone }
    }

    pub fn lone(array: Array) -> Given {
        let is_lone = true;
        Given { array, is_lone }
    }

    /// Takes a field that was read with all its dimensions. One column, as a table of numbers has,
    /// is the vector of a lone structure, unless the field has one element.
    pub fn of_field(mut array: Array, parameter: &Parameter) -> Given {
        let is_column = matches!(array.shape[..], [_, 1]);
        if !is_column || parameter.dimensions()[1] == Some(Size::Number(1)) {
            return Given::in_full(array);
        }
        array.shape.pop();
        Given::lone(array)
    }

    fn into_full_array(mut self) -> Array {
        if self.is_lone {
            self.array.shape.insert(0, 1);
        }
        self.array
    }
}

/// Does the work of [`complete`] for arguments that may be lone. A field that is left out becomes
/// lone if another of its structure is.
pub fn complete_with_lone(
    signature: &Signature,
    given: Vec<Option<Given>>,
) -> Result<Vec<Data>, Vec<Diagnostic>> {
    let parameters = &signature.parameters;
    let mut lone_counts = Vec::new();
    for (parameter, given) in parameters.iter().zip(&given) {
        if given.as_ref().is_some_and(|given| given.is_lone) {
            lone_counts.push(&parameter.dimensions()[0]);
        }
    }
    let mut are_lone = Vec::new();
    for (parameter, given) in parameters.iter().zip(&given) {
        let count = parameter.dimensions().first();
        are_lone.push(match given {
            Some(given) => given.is_lone,
            None => count.is_some_and(|count| lone_counts.contains(&count)),
        });
    }

    let arrays = given
        .into_iter()
        .map(|given| given.map(Given::into_full_array));
    let arguments = complete(signature, arrays.collect())?;
    let as_given = |(argument, is_lone)| match argument {
        Data::Array(mut array) if is_lone => {
            array.shape.remove(0);
            array.into_data()
        }
        other => other,
    };
    Ok(arguments.into_iter().zip(are_lone).map(as_given).collect())
}
