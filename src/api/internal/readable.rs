//! Values as people read them. A large array shows only its edges, so the text is always short.

use crate::base::value::{Array, Data, Scalar};
use crate::io::data::describe_shape;

/// An array with more elements than this is abbreviated.
const MOST_SHOWN: u64 = 256;

/// How many items an abbreviated dimension keeps at each end.
const EDGE: u64 = 3;

const LINE_WIDTH: usize = 100;

/// Lines of the form `name = value`. A tuple that holds an array gets them for each of its parts.
pub fn describe(name: &str, data: &Data) -> String {
    match (inline(data), data) {
        (Some(text), _) => format!("{name} = {text}\n"),
        (None, Data::Array(array)) => {
            let layout = Layout::of(array);
            let mut text = format!("{name} = ");
            layout.write(0, 0, name.len() + 3, &mut text);
            if layout.abbreviated || (array.bytes.is_empty() && array.shape.len() > 1) {
                text += &format!("  ({} of {})", describe_shape(&array.shape), array.element);
            }
            text + "\n"
        }
        (None, Data::Tuple(parts)) => parts
            .iter()
            .enumerate()
            .map(|(index, part)| describe(&format!("{name}.{index}"), part))
            .collect(),
        (None, Data::Scalar(_)) => unreachable!("a scalar fits a line"),
    }
}

/// The text of a value that holds no array.
fn inline(data: &Data) -> Option<String> {
    match data {
        Data::Scalar(scalar) => Some(scalar.to_string()),
        Data::Array(_) => None,
        Data::Tuple(parts) => Some(format!(
            "({})",
            parts
                .iter()
                .map(inline)
                .collect::<Option<Vec<_>>>()?
                .join(", ")
        )),
    }
}

struct Layout<'a> {
    array: &'a Array,
    abbreviated: bool,
    /// Elements are padded to this, so that columns line up.
    width: usize,
}

impl Layout<'_> {
    fn of(array: &Array) -> Layout<'_> {
        let mut layout = Layout {
            array,
            abbreviated: array.innermost_items() > MOST_SHOWN,
            width: 0,
        };
        if array.shape.len() > 1 {
            layout.width = layout.widest(0, 0);
        }
        layout
    }

    /// The positions shown along `axis` in the slice at `position`. `None` stands for those left out.
    fn shown(&self, axis: usize, position: u64) -> Vec<Option<u64>> {
        let length = self.array.shape[axis];
        let at = |index: u64| Some(position.wrapping_mul(length).wrapping_add(index));
        if self.abbreviated && length > 2 * EDGE {
            (0..EDGE)
                .map(at)
                .chain([None])
                .chain((length - EDGE..length).map(at))
                .collect()
        } else {
            (0..length).map(at).collect()
        }
    }

    fn element(&self, position: u64) -> String {
        Scalar {
            ty: self.array.element,
            word: self.array.word(position as usize),
        }
        .to_string()
    }

    fn widest(&self, axis: usize, position: u64) -> usize {
        if axis == self.array.shape.len() {
            return self.element(position).len();
        }
        self.shown(axis, position)
            .into_iter()
            .flatten()
            .map(|inner| self.widest(axis + 1, inner))
            .max()
            .unwrap_or(0)
    }

    /// `indent` is the column that the slice starts at.
    fn write(&self, axis: usize, position: u64, indent: usize, text: &mut String) {
        let innermost = axis + 1 == self.array.shape.len();
        text.push('[');
        for (index, inner) in self.shown(axis, position).into_iter().enumerate() {
            let item = match inner {
                None => "...".to_owned(),
                Some(inner) if innermost => format!("{:>1$}", self.element(inner), self.width),
                Some(_) => String::new(),
            };
            if index > 0 {
                let column = text.len() - text.rfind('\n').map_or(0, |newline| newline + 1);
                let fits = innermost && (self.abbreviated || column + item.len() + 3 <= LINE_WIDTH);
                *text += &if fits {
                    ", ".to_owned()
                } else {
                    format!(",\n{:1$}", "", indent + 1)
                };
            }
            *text += &item;
            if let Some(inner) = inner.filter(|_| !innermost) {
                self.write(axis + 1, inner, indent + 1, text);
            }
        }
        text.push(']');
    }
}
