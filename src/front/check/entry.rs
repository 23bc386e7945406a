//! Finds the entry function, and checks that the host can call it.

use super::{Checked, Def, DefKind, Ty, TyKind};
use crate::base::source::{Diagnostic, nearest};
use crate::front::syntax::ast::Parameter;

impl Checked<'_> {
    /// `Ok(None)` is a function whose mistakes have been reported.
    pub fn entry(&mut self, name: &str) -> Result<Option<Def>, Vec<Diagnostic>> {
        let def = self
            .find(name)
            .ok_or_else(|| vec![self.missing_entry(name)])?;
        let definition = &self.definitions[def];
        let invalid = |message: String, span, label: String, help: &str| {
            Diagnostic::error("invalid-entry", message)
                .label(span, label)
                .help(help)
        };
        let function = match definition.kind {
            DefKind::Function(function) => function,
            DefKind::Broken => return Ok(None),
            _ => {
                let message = format!("`{name}` is not a function, so it cannot be the entry");
                return Err(vec![invalid(
                    message,
                    definition.name.span,
                    "declared here".into(),
                    "name one with `--entry`",
                )]);
            }
        };
        if let Some(generic) = function.generics.first() {
            let message = format!("the entry function `{name}` cannot have type parameters");
            let help = "call it from a function whose types are fixed";
            return Err(vec![invalid(
                message,
                generic.name.span,
                "nothing could choose this type".into(),
                help,
            )]);
        }
        let mut problems = Vec::new();
        let this_is = |checked: &Self, ty: Ty| format!("this is {}", checked.types.describe(ty));
        for (&Parameter { ty: written, .. }, &ty) in function
            .parameters
            .iter()
            .zip(&definition.signature.parameters)
        {
            if !matches!(
                self.types.kind(ty),
                TyKind::Scalar(_) | TyKind::Array { .. }
            ) && !self.types.any(ty, |part, _| part == Ty::ERROR)
            {
                let message = format!("the entry function `{name}` takes only scalars and arrays");
                let help = "pass each scalar or array as a parameter of its own";
                problems.push(invalid(
                    message,
                    self.ast.types[written].span,
                    this_is(self, ty),
                    help,
                ));
            }
        }
        let result = definition.signature.result;
        if let Some(written) = function
            .result
            .filter(|_| self.types.holds_function(result))
        {
            let message = format!("the entry function `{name}` cannot return a function");
            let help = "return a scalar, an array, or a tuple of those";
            problems.push(invalid(
                message,
                self.ast.types[written].span,
                this_is(self, result),
                help,
            ));
        }
        if problems.is_empty() {
            Ok((!definition.broken).then_some(def))
        } else {
            Err(problems)
        }
    }

    fn missing_entry(&self, name: &str) -> Diagnostic {
        let functions = self
            .root_definitions()
            .filter(|(_, definition)| matches!(definition.kind, DefKind::Function(_)));
        let names: Vec<&str> = functions
            .map(|(_, definition)| &*definition.name.text)
            .collect();
        let help = match nearest(name, names.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`? Choose it with `--entry {meant}`"),
            None if names.is_empty() => {
                "write one, such as `fn main(x: i64) -> i64 { x + 1 }`".into()
            }
            None => format!(
                "choose one with `--entry`, such as `{}`",
                names[..names.len().min(12)].join("`, `")
            ),
        };
        Diagnostic::error(
            "missing-entry",
            format!("there is no function `{name}` to start from"),
        )
        .help(help)
    }
}
