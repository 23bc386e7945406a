//! Finds the entry function, and checks that the host can call it.

use super::checked::{Checked, Def, DefKind};
use super::types::{Ty, TyKind};
use crate::base::source::{Diagnostic, nearest};
use crate::front::syntax::ast::{Function, TypeExpr};

/// The most functions that a help lists.
const MAX_LISTED: usize = 12;

impl Checked<'_> {
    /// Returns the entry function. The result is `Ok(None)` if that function has errors, which have
    /// been reported already.
    pub fn entry(&mut self, name: &str) -> Result<Option<Def>, Vec<Diagnostic>> {
        let Some(def) = self.find(name) else {
            return Err(vec![self.missing_entry(name)]);
        };
        let definition = &self.definitions[def];
        let problems = match definition.kind {
            DefKind::Function(function) => self.check_entry_signature(def, function, name),
            DefKind::Broken => return Ok(None),
            _ => {
                let message = format!("`{name}` is not a function, so it cannot be the entry");
                let problem = Diagnostic::error("invalid-entry", message)
                    .label(definition.name.span, "declared here")
                    .help("name one with `--entry`");
                vec![problem]
            }
        };
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok((!self.definitions[def].broken).then_some(def))
    }

    fn check_entry_signature(
        &mut self,
        def: Def,
        function: &Function,
        name: &str,
    ) -> Vec<Diagnostic> {
        if let Some(generic) = function.generics.first() {
            let message = format!("the entry function `{name}` cannot have type parameters");
            let problem = Diagnostic::error("invalid-entry", message)
                .label(generic.name.span, "nothing could choose this type")
                .help("call it from a function whose types are fixed");
            return vec![problem];
        }

        let signature = &self.definitions[def].signature;
        let mut problems = Vec::new();
        for (parameter, &ty) in function.parameters.iter().zip(&signature.parameters) {
            let is_allowed = matches!(self.types.kind(ty), TyKind::Scalar(_) | TyKind::Array(_));
            if !is_allowed && !self.types.holds_error(ty) {
                let message = format!("the entry function `{name}` takes only scalars and arrays");
                let problem = self.invalid_entry_type(message, parameter.ty, ty);
                problems.push(problem.help("pass each scalar or array as a parameter of its own"));
            }
        }
        if let Some(written) = function.result
            && self.types.holds_function(signature.result)
        {
            let message = format!("the entry function `{name}` cannot return a function");
            let problem = self.invalid_entry_type(message, written, signature.result);
            problems.push(problem.help("return a scalar, an array, or a tuple of those"));
        }
        problems
    }

    fn invalid_entry_type(&self, message: String, written: TypeExpr, ty: Ty) -> Diagnostic {
        let label = format!("this is {}", self.types.describe(ty));
        Diagnostic::error("invalid-entry", message).label(self.ast.types[written].span, label)
    }

    fn missing_entry(&self, name: &str) -> Diagnostic {
        let names: Vec<&str> = self
            .root_definitions()
            .filter(|(_, definition)| matches!(definition.kind, DefKind::Function(_)))
            .map(|(_, definition)| &*definition.name.text)
            .collect();
        let help = if let Some(meant) = nearest(name, names.iter().copied()) {
            format!("did you mean `{meant}`? Choose it with `--entry {meant}`")
        } else if names.is_empty() {
            "write one, such as `fn main(x: i64) -> i64 { x + 1 }`".into()
        } else {
            let listed = names[..names.len().min(MAX_LISTED)].join("`, `");
            format!("choose one with `--entry`, such as `{listed}`")
        };
        let message = format!("there is no function `{name}` to start from");
        Diagnostic::error("missing-entry", message).help(help)
    }
}
