//! Walks through an initialiser, with its designators and the braces that it leaves out.
//!
//! ```text
//! struct { int n, a[2]; } s[] = {1, 2, 3, [2].a = {4}};
//!     =>    s[0].n = 1, s[0].a[0] = 2, s[0].a[1] = 3, s[2].a[0] = 4
//! ```
//!
//! A *position* is the list of subscripts and members that leads to a part of the variable, as
//! numbers. The last value above has the position 2, 1, 0.

use super::checker::{Checker, Operand};
use crate::base::source::Span;
use crate::front::c::errors::{Checked, invalid};
use crate::front::c::tree::Expr;
use crate::front::c::types::{Length, Type};
use lang_c::ast::{Designator, Expression, Initializer, InitializerListItem};
use lang_c::span::Node;
use std::collections::BTreeMap;

/// A range designator, such as `[0 ... 9]`, gives at most this many values.
const MOST_IN_RANGE: u64 = 1 << 20;

type Position = Vec<u64>;

/// What an initialiser gives to a variable of the type `ty`.
pub struct Contents {
    pub ty: Type,
    /// Each is a scalar, a pointer or a whole structure.
    pub values: BTreeMap<Position, Operand>,
    /// One more than the greatest outermost subscript.
    pub length: u64,
}

impl Contents {
    fn extend_to(&mut self, position: &[u64]) {
        self.length = self.length.max(position.first().map_or(0, |it| it + 1));
    }

    /// Forgets what earlier designators have given to the part at `position`.
    fn clear(&mut self, position: &[u64]) {
        self.extend_to(position);
        let later = self.values.range(position.to_vec()..).map(|(key, _)| key);
        let inside = later.take_while(|key| key.starts_with(position));
        for key in inside.cloned().collect::<Vec<_>>() {
            self.values.remove(&key);
        }
    }

    /// As in GCC, a value for a part of a structure cancels an earlier one for the whole.
    fn set(&mut self, position: Position, value: Operand) {
        for length in 0..position.len() {
            self.values.remove(&position[..length]);
        }
        self.clear(&position);
        self.values.insert(position, value);
    }
}

impl Checker<'_> {
    pub fn type_at<'t>(&'t self, ty: &'t Type, position: &[u64]) -> &'t Type {
        position.iter().fold(ty, |outer, &step| match outer {
            Type::Array(row, _) => row,
            _ => &self.program.structs.members(outer)[step as usize].ty,
        })
    }

    /// Returns how many rows or members a type has. A scalar has none.
    fn part_count(&self, ty: &Type) -> u64 {
        match *ty {
            Type::Array(_, Length::Fixed(length)) => length,
            Type::Array(..) => u64::MAX,
            _ => self.program.structs.members(ty).len() as u64,
        }
    }

    /// Returns the position after `position`, unless that is outside the braces of this `depth`.
    fn following(&self, ty: &Type, mut position: Position, depth: usize) -> Option<Position> {
        while position.len() > depth {
            let next = position.pop()? + 1;
            if next < self.part_count(self.type_at(ty, &position)) {
                position.push(next);
                return Some(position);
            }
        }
        None
    }

    /// Reads the items of a pair of braces, which stand for the part at `own`.
    pub fn braces(
        &mut self,
        contents: &mut Contents,
        own: &[u64],
        items: &[Node<InitializerListItem>],
    ) -> Checked<()> {
        contents.clear(own);
        let ty = self.type_at(&contents.ty, own);
        let is_braced_string = matches!(items, [only] if is_string(&only.node))
            && matches!(ty, Type::Array(element, _) if element.is_character());
        let mut next = match self.part_count(ty) {
            0 if matches!(ty, Type::Array(..) | Type::Struct(_)) => None,
            0 => Some(own.to_vec()),
            _ if is_braced_string => Some(own.to_vec()),
            _ => Some([own, &[0]].concat()),
        };
        for item in items {
            // As in GCC, items that are left over are ignored.
            let positions = match &item.node.designation[..] {
                [] => Vec::from_iter(next.clone()),
                designators => self.designated(&contents.ty, own, designators)?,
            };
            for position in positions {
                let filled = match &item.node.initializer.node {
                    Initializer::List(inner) => {
                        self.braces(contents, &position, inner)?;
                        position
                    }
                    Initializer::Expression(value) => self.fill(contents, position, value)?,
                };
                next = self.following(&contents.ty, filled, own.len());
            }
        }
        Ok(())
    }

    /// Returns the positions that some designators name. Only a range names more than one.
    fn designated(
        &mut self,
        ty: &Type,
        own: &[u64],
        designators: &[Node<Designator>],
    ) -> Checked<Vec<Position>> {
        let mut positions = vec![own.to_vec()];
        for designator in designators {
            let span = self.span(designator);
            let outer = self.type_at(ty, &positions[0]).clone();
            let (first, last) = match &designator.node {
                Designator::Member(name) => {
                    let path = self.member_path(&outer, name)?;
                    let steps = path.iter().map(|&step| step as u64);
                    positions.iter_mut().for_each(|it| it.extend(steps.clone()));
                    continue;
                }
                Designator::Index(index) => (index, index),
                Designator::Range(range) => (&range.node.from, &range.node.to),
            };
            let (first, last) = (self.integer_constant(first)?, self.integer_constant(last)?);
            let length = i128::from(self.part_count(&outer).min(1 << 40));
            if !outer.is_array() || first < 0 || last < first || last >= length {
                let message = format!("`{}` has no such element", self.describe(&outer));
                return Err(invalid(span, message));
            }
            if (last - first + 1) * positions.len() as i128 > MOST_IN_RANGE.into() {
                return Err(invalid(span, "this range is too long: fill it with a loop"));
            }
            let extended = |outer: Position| {
                (first..=last).map(move |index| [&outer[..], &[index as u64]].concat())
            };
            positions = positions.into_iter().flat_map(extended).collect();
        }
        Ok(positions)
    }

    /// Gives a value to the first part at or inside `position` that it suits. Returns that part's
    /// position.
    pub fn fill(
        &mut self,
        contents: &mut Contents,
        mut position: Position,
        expression: &Node<Expression>,
    ) -> Checked<Position> {
        let span = self.span(expression);
        // A global cannot be copied from a compound literal, but can take its initialiser.
        if let Expression::CompoundLiteral(literal) = &expression.node
            && let ty @ Type::Struct(_) = self.type_at(&contents.ty, &position).clone()
            && self.function.is_none()
            && self.type_name(&literal.node.type_name)? == ty
        {
            self.braces(contents, &position, &literal.node.initializer_list)?;
            return Ok(position);
        }
        let value = self.expression(expression)?;
        loop {
            let ty = self.type_at(&contents.ty, &position).clone();
            match (&ty, &expression.node) {
                (Type::Array(element, _), Expression::StringLiteral(literal))
                    if element.is_character() =>
                {
                    let mut bytes = self.string_bytes(literal)?;
                    bytes.push(0);
                    self.fill_with_bytes(contents, &position, &bytes, span);
                    return Ok(position);
                }
                (Type::Struct(_), _) if self.program.structs.are_alike(&ty, &value.ty) => {
                    contents.set(position.clone(), value);
                    return Ok(position);
                }
                (Type::Array(..) | Type::Struct(_), _) if self.part_count(&ty) > 0 => {
                    position.push(0);
                }
                _ => {
                    let value = self.convert(value, &ty)?;
                    contents.set(position.clone(), value);
                    return Ok(position);
                }
            }
        }
    }

    fn fill_with_bytes(&self, contents: &mut Contents, array: &[u64], bytes: &[u8], span: Span) {
        let ty = self.type_at(&contents.ty, array).clone();
        let character = ty
            .element()
            .as_scalar()
            .expect("its elements are characters");
        contents.clear(array);
        for (index, &byte) in (0..self.part_count(&ty)).zip(bytes) {
            let value = Expr::constant(character, byte.into(), span);
            let value = Operand::value(value, Type::Scalar(character));
            contents.set([array, &[index]].concat(), value);
        }
    }
}

fn is_string(item: &InitializerListItem) -> bool {
    let Initializer::Expression(value) = &item.initializer.node else {
        return false;
    };
    item.designation.is_empty() && matches!(value.node, Expression::StringLiteral(_))
}
