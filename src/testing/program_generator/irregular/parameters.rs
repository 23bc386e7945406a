//! The parameters that a program may name, and random arguments for them.
//!
//! There are `n` items, `m` slots in each table, and `r` rows that share the items out. A program
//! declares only the parameters that it names.

use super::super::choices::Choices;
use super::generator::Types;
use crate::base::value::{Array, Data, Scalar, ScalarType};

/// The longest array of a program whose time grows with the square of its lengths.
const MAX_QUADRATIC_LENGTH: usize = 30;

/// What the elements of an argument are.
#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Values,
    SortedValues,
    Floats,
    Bytes,
    /// Indices of slots.
    Slots,
    /// The first item of each row, and then the end of the last row.
    RowStarts,
}

/// Each array with its qualifier, its dimensions and its contents.
const ARRAYS: [(&str, &str, &[&str], Contents); 20] = [
    ("at", "", &["n"], Contents::Slots),
    ("to", "", &["n"], Contents::Slots),
    ("w", "", &["n"], Contents::Values),
    ("x", "", &["n"], Contents::Floats),
    ("left", "", &["n"], Contents::SortedValues),
    ("right", "", &["m"], Contents::SortedValues),
    ("starts", "", &["r + 1"], Contents::RowStarts),
    ("v", "mut ", &["m"], Contents::Values),
    ("u", "mut ", &["m"], Contents::Values),
    ("f", "mut ", &["m"], Contents::Floats),
    ("bytes", "mut ", &["m"], Contents::Bytes),
    ("next", "mut ", &["m"], Contents::Slots),
    ("grid", "mut ", &["m", "3"], Contents::Values),
    ("wide", "mut ", &["m + 2"], Contents::Values),
    ("items", "mut ", &["n"], Contents::Values),
    ("out", "mut ", &["n"], Contents::Values),
    ("both", "mut ", &["n + m"], Contents::Values),
    ("sums", "mut ", &["r"], Contents::Floats),
    ("marks", "mut ", &["m"], Contents::Values),
    ("image", "mut ", &["r", "c"], Contents::Values),
];

/// Each size, with the array that is declared to bind it if no other does.
const SIZES: [(&str, &str); 4] = [("n", "at"), ("m", "v"), ("r", "sums"), ("c", "image")];

pub struct Parameter {
    pub name: &'static str,
    pub declaration: String,
    element: ScalarType,
    /// A scalar has none.
    dimensions: &'static [&'static str],
    contents: Contents,
}

/// Returns the parameters that `body` needs.
pub fn parameters_of(body: &str, types: Types) -> Vec<Parameter> {
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric();
    let mut named: Vec<&str> = body.split(is_separator).collect();
    let arrays = ARRAYS.iter().filter(|(name, ..)| named.contains(name));
    let dimensions: Vec<&str> = arrays
        .flat_map(|(_, _, dimensions, _)| *dimensions)
        .copied()
        .collect();
    named.extend(dimensions.iter().flat_map(|it| it.split(is_separator)));
    for (size, binder) in SIZES {
        if named.contains(&size) && !dimensions.contains(&size) {
            named.push(binder);
        }
    }

    let mut parameters = Vec::new();
    for (name, qualifier, dimensions, contents) in ARRAYS {
        let element = match contents {
            Contents::Floats => types.float,
            Contents::Bytes => ScalarType::U8,
            _ => types.int,
        };
        let declaration = format!("{name}: {qualifier}[{element}; {}]", dimensions.join(", "));
        parameters.push(Parameter {
            name,
            declaration,
            element,
            dimensions,
            contents,
        });
    }
    parameters.push(Parameter {
        name: "limit",
        declaration: format!("limit: {}", types.int),
        element: types.int,
        dimensions: &[],
        contents: Contents::Values,
    });
    parameters.retain(|parameter| named.contains(&parameter.name));
    parameters
}

/// What the arguments of one run are like.
#[derive(Clone, Copy)]
pub struct Plan {
    items: usize,
    slots: usize,
    rows: usize,
    columns: usize,
    /// Indices are drawn from at most this many slots. With 1, all are equal.
    used_slots: usize,
    /// Values are below this.
    values: usize,
    /// Whether one index is out of bounds, in each array of them.
    has_bad_index: bool,
    /// The elements have a seed of their own, so that they take one place in the recording.
    seed: u64,
}

impl Plan {
    pub fn pick(choices: &mut Choices) -> Plan {
        let mut length = || {
            let longest = choices.weighted(&[(2, 3), (7, 16), (8, 60), (2, 300)]);
            choices.below(longest + 1)
        };
        let items = length();
        let slots = length();
        Plan {
            items,
            // Nearly any access to an empty table raises.
            slots: slots + usize::from(!choices.one_in(10)),
            rows: choices.below(20),
            columns: choices.below(7),
            used_slots: choices.pick(&[1, 2, 3, 8, 1000, 1000]),
            values: choices.pick(&[4, 16, 16, 100, 100]),
            has_bad_index: choices.one_in(10),
            seed: choices.below(1000) as u64,
        }
    }

    pub fn arguments(mut self, parameters: &[Parameter], is_quadratic: bool) -> Vec<Data> {
        if is_quadratic {
            self.items %= MAX_QUADRATIC_LENGTH + 1;
            self.slots = self.slots.min(MAX_QUADRATIC_LENGTH);
        }
        parameters
            .iter()
            .map(|parameter| self.argument(parameter))
            .collect()
    }

    fn argument(self, parameter: &Parameter) -> Data {
        // An argument stays the same when shrinking drops another.
        let salt = parameter
            .name
            .bytes()
            .fold(0, |salt, byte| salt << 8 | u64::from(byte));
        let data = &mut Choices::random(salt * 1000 + self.seed);
        let ty = parameter.element;
        if parameter.dimensions.is_empty() {
            // A search for a limit beyond all values runs to the end.
            let word = (self.values + 1 - data.below(self.values / 2 + 1)) as u64;
            return Data::Scalar(Scalar { ty, word });
        }
        let shape: Vec<u64> = parameter
            .dimensions
            .iter()
            .map(|it| self.length(it))
            .collect();
        let length: u64 = shape.iter().product();
        let mut words: Vec<u64> = (0..length).map(|_| self.word(parameter, data)).collect();
        if matches!(
            parameter.contents,
            Contents::SortedValues | Contents::RowStarts
        ) {
            words.sort_unstable();
        }
        let holds_indices = matches!(parameter.contents, Contents::Slots | Contents::RowStarts);
        if self.has_bad_index && holds_indices && length > 0 {
            let beyond = match parameter.contents {
                Contents::Slots => self.slots,
                _ => self.items + 1,
            };
            words[data.below(length as usize)] = ty.wrap(data.pick(&[beyond as u64, u64::MAX]));
        }
        Data::Array(Array::from_words(ty, shape, words))
    }

    /// `dimension` is a sum of sizes and numbers.
    fn length(self, dimension: &str) -> u64 {
        let term = |term: &str| match term {
            "n" => self.items,
            "m" => self.slots,
            "r" => self.rows,
            "c" => self.columns,
            number => number.parse().expect("any other term is a number"),
        };
        dimension.split(" + ").map(term).sum::<usize>() as u64
    }

    fn word(self, parameter: &Parameter, data: &mut Choices) -> u64 {
        let limit = match parameter.contents {
            // Thirds show the order of a sum.
            Contents::Floats => {
                return parameter
                    .element
                    .float_word(data.below(16) as f64 / 3.0 - 1.0);
            }
            Contents::Values | Contents::SortedValues => self.values,
            Contents::Bytes => 256,
            Contents::Slots => self.used_slots.min(self.slots).max(1),
            Contents::RowStarts => self.items + 1,
        };
        data.below(limit) as u64
    }
}
