//! Follows `#pragma pack` through a unit.

use crate::base::source::Span;

#[derive(Default)]
pub struct Packing {
    /// Offsets in rising order, each with the pragma that is in force from there on.
    changes: Vec<(usize, Option<Span>)>,
    pushed: Vec<Option<Span>>,
}

impl Packing {
    pub fn change(&mut self, operands: &[&str], span: Span, offset: usize) {
        let current = self.at(offset);
        if operands.contains(&"push") {
            self.pushed.push(current);
        }
        let alignment = operands.iter().find_map(|word| word.parse::<u32>().ok());
        let next = match alignment {
            Some(0) => None,
            Some(_) => Some(span),
            None if operands.contains(&"pop") => self.pushed.pop().unwrap_or(current),
            None if operands == ["(", ")"] => None,
            None => current,
        };
        self.changes.push((offset, next));
    }

    pub fn at(&self, offset: usize) -> Option<Span> {
        let count = self.changes.partition_point(|&(start, _)| start <= offset);
        self.changes[..count].last()?.1
    }
}
