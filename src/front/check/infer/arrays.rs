//! The types of array literals and of stores.

use super::operators::Operand;
use crate::base::source::Diagnostic;
use crate::base::value::{MAX_RANK, Operation};
use crate::front::check::body::ProjectionKind;
use crate::front::check::cause::Reason;
use crate::front::check::checker::Checker;
use crate::front::check::types::{Mutability, Ty};
use crate::front::check::wording::too_many_dimensions;
use crate::front::syntax::ast::{Expr, ExprKind};

impl<'a> Checker<'a> {
    /// Checks `target = value`, or with an operation `target += value`.
    pub fn infer_store(
        &mut self,
        store: Expr,
        target: Expr,
        operation: Option<Operation>,
        value: Expr,
    ) -> Ty {
        let ExprKind::Index { array, ref indices } = self.ast[target].kind else {
            self.infer(value);
            return self.refuse_assignment(store, target, value);
        };
        let kind = ProjectionKind::Store {
            indices: indices.len(),
        };
        let element = self.infer_projection(kind, target, array, indices);
        if let Some(operation) = operation {
            let left = Operand {
                expr: target,
                ty: element,
            };
            let right = self.infer_operand(value);
            self.check_binary(store, operation, left, right);
        } else {
            self.expect(value, element, Reason::StoredValue { array });
        }
        Ty::UNIT
    }

    /// Nested literals such as `[[1, 2], [3, 4]]` are one array, here of rank 2.
    pub fn infer_array_literal(&mut self, literal: Expr) -> Ty {
        // Each round removes one level of brackets, until only the elements are left.
        let mut elements = vec![literal];
        let mut rank = 0;
        while let Some(first_row) = self.as_array_literal(elements[0]) {
            match self.concatenate_rows(&elements, first_row.len()) {
                Ok(inner) => elements = inner,
                Err(problem) => return self.fail(problem),
            }
            rank += 1;
        }
        if rank > MAX_RANK {
            return self.fail(too_many_dimensions(rank, self.ast[literal].span));
        }

        let first = elements[0];
        let first_type = self.infer(first);
        let mut element_type = self.require_element_type(first_type, self.ast[first].span);
        for &other in &elements[1..] {
            if self.expect(other, element_type, Reason::Element { first }) == Ty::ERROR {
                element_type = Ty::ERROR;
            }
        }
        let types = &mut self.checked.types;
        types.array(element_type, rank, Mutability::ReadOnly)
    }

    fn as_array_literal(&self, expr: Expr) -> Option<&'a [Expr]> {
        match &self.ast[expr].kind {
            ExprKind::Array(elements) => Some(elements),
            _ => None,
        }
    }

    /// Returns the elements of the rows, each of which must be a literal of this length.
    fn concatenate_rows(&self, rows: &[Expr], length: usize) -> Result<Vec<Expr>, Diagnostic> {
        let first_row = self.ast[rows[0]].span;
        let mut all = Vec::new();
        for &row in rows {
            match self.as_array_literal(row) {
                Some(elements) if elements.len() == length => all.extend(elements),
                _ => {
                    let message = "the rows of an array literal are literals of equal length";
                    return Err(Diagnostic::error("invalid-array-literal", message)
                        .label(self.ast[row].span, "this is not")
                        .label(first_row, format!("the first row has {length}")));
                }
            }
        }
        if all.is_empty() {
            let message = "an array literal has at least one element";
            return Err(Diagnostic::error("invalid-array-literal", message)
                .label(first_row, "this is empty")
                .help("write `array(0, 0)`"));
        }
        Ok(all)
    }
}
