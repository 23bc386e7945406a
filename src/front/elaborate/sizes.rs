//! Checks arrays against the dimensions in a signature.
//!
//! The arguments are checked in the caller and the result in the callee. Whoever gets the array sees the check's
//! result as its dimension, so no access can overtake the check.

use rustc_hash::FxHashMap;

use super::mono_types::Shape;
use super::{Built, Bundle, Frame, describe_axis};
use crate::base::value::Check;
use crate::front::check::{Def, DefKind, Dimension, Target};
use crate::front::syntax::ast::{Expr, ExprKind, Local, Pattern};
use crate::ir::Value;

/// The values of a signature's sizes and scalar parameters.
type Names = FxHashMap<Local, Value>;

impl Frame<'_, '_> {
    /// Where the dimension is among the words of `whole`, and the rank of its array.
    pub(super) fn word_of(&self, whole: Shape, dimension: &Dimension) -> (usize, usize) {
        let (_, array) = self.shared.shapes.locate(whole, &dimension.path);
        (array.start + 2 + dimension.axis, array.len() - 2)
    }

    /// Updates the arguments to what the callee is to see, and gives its sizes.
    pub(super) fn check_arguments(
        &mut self,
        callee: Def,
        arguments: &mut Vec<Bundle>,
    ) -> Built<Vec<Value>> {
        let definition = &self.checked.definitions[callee];
        let (DefKind::Function(function), signature) = (definition.kind, &definition.signature)
        else {
            unreachable!("only functions are called")
        };
        if signature.dimensions.is_empty() {
            return Ok(Vec::new());
        }
        let local = |position: usize| {
            if let Pattern::Bind(local) = function.parameters[position].pattern {
                Some(local)
            } else {
                None
            }
        };
        let scalars = arguments
            .iter()
            .enumerate()
            .filter(|(_, argument)| argument.words.len() == 1);
        let mut names: Names = scalars
            .filter_map(|(position, argument)| Some((local(position)?, argument.words[0])))
            .collect();
        let mut all = self.tuple(arguments)?;
        // Lone names go first, since a computed dimension may use a size that is bound after it.
        let (lone, computed): (Vec<_>, Vec<_>) = signature
            .dimensions
            .iter()
            .partition(|it| self.checked.lone_name(it).is_some());
        let mut first_found = Names::default();
        for dimension in lone.into_iter().chain(computed) {
            let (word, rank) = self.word_of(all.shape, dimension);
            let (found, name) = (all.words[word], self.checked.lone_name(dimension));
            if let Some(name) = name {
                // A value that was the name's already needs no check against its later, checked copies.
                if *first_found
                    .entry(name)
                    .or_insert(*names.entry(name).or_insert(found))
                    == found
                {
                    continue;
                }
            }
            let array = match local(dimension.path[0]) {
                Some(parameter) => format!(
                    "`{}` in `{}`",
                    self.checked.locals[parameter], definition.name
                ),
                None => format!(
                    "argument {} of `{}`",
                    dimension.path[0] + 1,
                    definition.name
                ),
            };
            let expected = self.size(dimension.size, &names);
            all.words[word] = self.agree(expected, found, &array, dimension, rank);
            names.extend(name.map(|name| (name, all.words[word])));
        }
        *arguments = self.shared.shapes.split(&all);
        for (position, argument) in arguments.iter_mut().enumerate() {
            if let Some(&checked) = local(position).and_then(|parameter| names.get(&parameter)) {
                argument.words[0] = checked;
            }
        }
        Ok(signature.sizes.iter().map(|size| names[size]).collect())
    }

    /// Checks the value of the current function or constant.
    pub(super) fn check_result(&mut self, mut result: Bundle) -> Built<Bundle> {
        let definition = &self.checked.definitions[self.def];
        let dimensions = &definition.signature.result_dimensions;
        if dimensions.is_empty() {
            return Ok(result);
        }
        let scalars = self
            .locals
            .iter()
            .filter(|(_, value)| value.words.len() == 1);
        let names: Names = scalars
            .map(|(&local, value)| (local, value.words[0]))
            .collect();
        let of = if matches!(definition.kind, DefKind::Function(_)) {
            "the result of "
        } else {
            ""
        };
        for dimension in dimensions {
            self.at(self.ast[dimension.size].span);
            let ((word, rank), expected) = (
                self.word_of(result.shape, dimension),
                self.size(dimension.size, &names),
            );
            result.words[word] = self.agree(
                expected,
                result.words[word],
                &format!("{of}`{}`", definition.name),
                dimension,
                rank,
            );
        }
        Ok(result)
    }

    fn agree(
        &mut self,
        expected: Value,
        found: Value,
        array: &str,
        dimension: &Dimension,
        rank: usize,
    ) -> Value {
        if expected == found {
            return found;
        }
        let note = if rank == 1 {
            Some(format!("the length of {array}"))
        } else {
            describe_axis(Some(array), dimension.axis, rank)
        };
        self.check(Check::SHAPE, expected, found, note)
    }

    fn size(&mut self, size: Expr, names: &Names) -> Value {
        match (&self.ast[size].kind, self.checked.targets.get(&size)) {
            (&ExprKind::Binary(operation, left, right), _) => {
                let operands = [self.size(left, names), self.size(right, names)];
                self.builder.compute(operation, &operands)
            }
            (_, Some(Target::Local(local))) => names[local],
            _ => self.builder.index(self.known_size(size)),
        }
    }

    /// A number or a constant in a dimension.
    pub(super) fn known_size(&self, size: Expr) -> i64 {
        self.known_scalar(size)
            .expect("the checker allows nothing else in a dimension")
            .word as i64
    }
}
