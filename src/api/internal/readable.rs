//! Writes values for people. A large array shows only its edges, so the text is always short.
//!
//! ```text
//! m = [[ 1,  2,  3],
//!      [10, 20, 30]]
//! a = [0, 1, 2, ..., 997, 998, 999]  (1000 of i64)
//! ```

use crate::api::value::Value;
use crate::base::value::{Array, Data, Scalar};
use crate::io::data::describe_shape;

/// An array with more elements than this is abbreviated.
const MAX_ELEMENTS_SHOWN: u64 = 256;

/// How many items an abbreviated dimension keeps at each end.
const EDGE_ITEMS: u64 = 3;

const LINE_WIDTH: usize = 100;

/// Returns lines of the form `name = value`. A tuple that holds an array gets such lines for each
/// of its parts.
pub fn describe(name: &str, value: &Value) -> String {
    describe_data(name, &value.0)
}

pub(super) fn describe_data(name: &str, data: &Data) -> String {
    if let Some(text) = on_one_line(data) {
        return format!("{name} = {text}\n");
    }
    match data {
        Data::Array(array) => describe_array(name, array),
        Data::Tuple(parts) => {
            let describe_part = |(index, part)| describe_data(&format!("{name}.{index}"), part);
            parts.iter().enumerate().map(describe_part).collect()
        }
        Data::Scalar(_) => unreachable!("a scalar fits on one line"),
    }
}

/// Returns the text of a value, or `None` if it holds an array.
fn on_one_line(data: &Data) -> Option<String> {
    match data {
        Data::Scalar(scalar) => Some(scalar.to_string()),
        Data::Array(_) => None,
        Data::Tuple(parts) => {
            let parts: Vec<String> = parts.iter().map(on_one_line).collect::<Option<_>>()?;
            Some(format!("({})", parts.join(", ")))
        }
    }
}

fn describe_array(name: &str, array: &Array) -> String {
    let printer = ArrayPrinter::new(array);
    let mut text = format!("{name} = ");
    printer.write(Slice::WHOLE, text.len(), &mut text);
    // In these two cases the brackets do not show the shape.
    let is_empty_matrix = array.bytes.is_empty() && array.shape.len() > 1;
    if printer.is_abbreviated || is_empty_matrix {
        text += &format!("  ({} of {})", describe_shape(&array.shape), array.element);
    }
    text + "\n"
}

/// The part of an array that is left when its first subscripts are fixed.
#[derive(Clone, Copy)]
struct Slice {
    /// How many subscripts are fixed. If all are, the slice is one element.
    depth: usize,
    /// The slice's row-major position among all those of its depth.
    position: u64,
}

impl Slice {
    const WHOLE: Slice = Slice {
        depth: 0,
        position: 0,
    };
}

/// What stands between two commas.
enum Item {
    Shown(Slice),
    Ellipsis,
}

struct ArrayPrinter<'a> {
    array: &'a Array,
    is_abbreviated: bool,
    /// Elements are padded to this width, so that columns line up.
    element_width: usize,
}

impl ArrayPrinter<'_> {
    fn new(array: &Array) -> ArrayPrinter<'_> {
        let mut printer = ArrayPrinter {
            array,
            is_abbreviated: array.innermost_items() > MAX_ELEMENTS_SHOWN,
            element_width: 0,
        };
        if array.shape.len() > 1 {
            printer.element_width = printer.widest_element(Slice::WHOLE);
        }
        printer
    }

    fn is_element(&self, slice: Slice) -> bool {
        slice.depth == self.array.shape.len()
    }

    fn items(&self, slice: Slice) -> Vec<Item> {
        let length = self.array.shape[slice.depth];
        // Only in an empty array can a position overflow, and no element of that is ever read.
        let first = slice.position.wrapping_mul(length);
        let item = |index: u64| {
            Item::Shown(Slice {
                depth: slice.depth + 1,
                position: first.wrapping_add(index),
            })
        };
        if self.is_abbreviated && length > 2 * EDGE_ITEMS {
            let front = (0..EDGE_ITEMS).map(item);
            let back = (length - EDGE_ITEMS..length).map(item);
            front.chain([Item::Ellipsis]).chain(back).collect()
        } else {
            (0..length).map(item).collect()
        }
    }

    fn element_text(&self, element: Slice) -> String {
        let scalar = Scalar {
            ty: self.array.element,
            word: self.array.word(element.position as usize),
        };
        format!("{:>1$}", scalar.to_string(), self.element_width)
    }

    fn widest_element(&self, slice: Slice) -> usize {
        if self.is_element(slice) {
            return self.element_text(slice).len();
        }
        let widths = self.items(slice).into_iter().map(|item| match item {
            Item::Shown(inner) => self.widest_element(inner),
            Item::Ellipsis => 0,
        });
        widths.max().unwrap_or(0)
    }

    /// Writes a slice in brackets. `indent` is the column of the opening bracket.
    fn write(&self, slice: Slice, indent: usize, text: &mut String) {
        let is_row = slice.depth + 1 == self.array.shape.len();
        let line_break = format!(",\n{}", " ".repeat(indent + 1));
        text.push('[');
        for (index, item) in self.items(slice).into_iter().enumerate() {
            let item_text = match item {
                Item::Ellipsis => "...".to_owned(),
                Item::Shown(element) if is_row => self.element_text(element),
                Item::Shown(inner) => {
                    if index > 0 {
                        text.push_str(&line_break);
                    }
                    self.write(inner, indent + 1, text);
                    continue;
                }
            };
            if index > 0 {
                let stays_on_line = is_row && (self.is_abbreviated || fits(text, &item_text));
                text.push_str(if stays_on_line { ", " } else { &line_break });
            }
            text.push_str(&item_text);
        }
        text.push(']');
    }
}

/// Returns whether `item` fits on the last line of `text`, with its punctuation on both sides.
fn fits(text: &str, item: &str) -> bool {
    let line_start = text.rfind('\n').map_or(0, |newline| newline + 1);
    text[line_start..].len() + ", ".len() + item.len() + ",".len() <= LINE_WIDTH
}
