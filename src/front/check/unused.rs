//! Warnings about what is never used. A leading `_` silences them, and the standard library gets none.

use cranelift_entity::SecondaryMap;

use super::{Checker, Def, DefKind, Module, Target};
use crate::base::source::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind, Local, Name, TypeKind};

impl Checker<'_> {
    pub(super) fn warn_of_unused_locals(&mut self) {
        let module = &self.out.modules[self.body.module];
        if module.in_library {
            return;
        }
        let first_size = self.ast.locals.next_key();
        for &local in &self.body.bound {
            let (name, bound) = (&self.out.locals[local], &self.bindings[local]);
            if name.text.starts_with('_') || module.parsed.dropped_names.contains(&name.text) {
                continue;
            } else if local >= first_size {
                // Its one use is the dimension that binds it.
                let warning =
                    (bound.uses == 1 && self.may_search()).then(|| self.misspelt_size(local));
                self.diagnostics.extend(warning.flatten());
            } else if bound.uses == 0 && !self.gives_a_size(local) && !self.fixes_a_size(local) {
                let warning =
                    Diagnostic::warning("unused-binding", format!("`{name}` is never used"));
                self.diagnostics.push(
                    match bound.shadows.filter(|&outer| self.bindings[outer].blocks < bound.blocks) {
                        Some(outer) => warning
                            .label(name.span, format!("this is a new `{name}`, which ends with its block"))
                            .label(self.out.locals[outer].span, "this one does not change")
                            .help(format!(
                                "to carry a value between iterations, write `loop {name} = … {} … {{ next }}`",
                                if bound.in_while { "while" } else { "for" }
                            )),
                        None => warning.label(name.span, "bound here").help(format!("remove it, or name it `_{name}`")),
                    },
                );
            }
        }
    }

    /// Whether the parameter's type binds a size that is used.
    fn gives_a_size(&self, parameter: Local) -> bool {
        let Some(written) = self.bindings[parameter].parameter_type else {
            return false;
        };
        let span = self.ast.types[written].span;
        let is_within =
            |size: Local| (span.start..span.end).contains(&self.out.locals[size].span.start);
        let sizes = &self.out.definitions[self.body.def].signature.sizes;
        sizes
            .iter()
            .any(|&size| is_within(size) && self.bindings[size].uses > 1)
    }

    /// Whether the host may need this argument of the entry function to work out a size that is used elsewhere.
    fn fixes_a_size(&self, parameter: Local) -> bool {
        let definition = &self.out.definitions[self.body.def];
        let (DefKind::Function(function), Some(written)) =
            (&definition.kind, self.bindings[parameter].parameter_type)
        else {
            return false;
        };
        if definition.module != Module::ROOT || *definition.name.text != *self.entry {
            return false;
        }
        let mut mentions = Vec::new();
        for dimension in &definition.signature.dimensions {
            let ty = function.parameters[dimension.path[0]].ty;
            let is_output = matches!(
                self.ast.types[ty].kind,
                TypeKind::Array { mutable: true, .. }
            );
            mentions.extend(
                self.names_in(dimension.size)
                    .into_iter()
                    .map(|size| (size, is_output, ty)),
            );
        }
        // An output may be left out, so the first input that mentions a size is what fixes it.
        mentions.sort_by_key(|&(size, is_output, _)| (size, is_output));
        mentions.dedup_by_key(|mention| mention.0);
        mentions
            .iter()
            .any(|&(size, _, ty)| ty == written && self.bindings[size].uses > 1)
    }

    fn names_in(&self, size: Expr) -> Vec<Local> {
        match (&self.ast[size].kind, self.out.targets.get(&size)) {
            (&ExprKind::Binary(_, left, right), _) => {
                [self.names_in(left), self.names_in(right)].concat()
            }
            (_, Some(&Target::Local(local))) => vec![local],
            _ => Vec::new(),
        }
    }

    fn misspelt_size(&self, size: Local) -> Option<Diagnostic> {
        let name = &self.out.locals[size];
        // Of two unused sizes, the later one is taken for the slip.
        let is_rival = |&&other: &&Local| other < size || self.bindings[other].uses > 1;
        let sizes = self.out.definitions[self.body.def]
            .signature
            .sizes
            .iter()
            .filter(is_rival);
        let is_count = |&&other: &&Local| {
            self.bindings[other].parameter_type.is_some()
                && self.bindings[other].ty == super::Ty::I64
        };
        let rivals = sizes.chain(self.body.bound.iter().filter(is_count));
        let meant = rivals
            .map(|&other| &self.out.locals[other])
            .find(|other| is_slip(name, other))?;
        Some(
            Diagnostic::warning(
                "unused-size",
                format!("the size `{name}` is never used; did you mean `{meant}`?"),
            )
            .label(name.span, "this is a new size, so any length passes")
            .label(meant.span, "nearly the same name")
            .help("if any length is right, write `_`"),
        )
    }

    pub(super) fn warn_of_unused_items(&mut self) {
        // A use may have been in the text that could not be read.
        let is_whole = |module: Module| {
            !self.out.modules[module].in_library && !self.out.modules[module].parsed.has_errors
        };
        if self.diagnostics.iter().any(Diagnostic::is_error) {
            return;
        }
        for (module, scope) in self.scopes.iter() {
            for (name, entry) in scope {
                if entry.imported && !entry.used && !name.starts_with('_') && is_whole(module) {
                    let warning = Diagnostic::warning(
                        "unused-import",
                        format!("`{name}` is imported but never used"),
                    );
                    self.diagnostics.push(
                        warning
                            .label(entry.span, "imported here")
                            .help("remove it from the `use`"),
                    );
                }
            }
        }
        // In a file without `main`, any function may be meant for `--entry`.
        let has_main = self.out.find("main").is_some();
        let is_root = |&def: &Def| {
            let definition = &self.out.definitions[def];
            let name = &*definition.name.text;
            let is_entry = definition.module == Module::ROOT
                && (!has_main || name == "main" || name == self.entry);
            is_entry
                || definition.public
                || name.starts_with('_')
                || matches!(definition.kind, DefKind::Constant(..))
        };
        let mut waiting: Vec<Def> = self.out.definitions.keys().filter(is_root).collect();
        let mut used = SecondaryMap::<Def, bool>::new();
        while let Some(def) = waiting.pop() {
            if !std::mem::replace(&mut used[def], true) {
                waiting.extend(
                    self.out.definitions[def]
                        .mentions
                        .iter()
                        .map(|mention| mention.target),
                );
            }
        }
        for (def, definition) in &self.out.definitions {
            if !used[def]
                && matches!(definition.kind, DefKind::Function(_))
                && is_whole(definition.module)
            {
                let name = &definition.name;
                self.diagnostics.push(
                    Diagnostic::warning("unused-function", format!("the function `{name}` is never used"))
                        .label(name.span, "nothing calls it")
                        .help(format!(
                            "remove it, name it `_{name}`, or mark it `pub` if it is for `--entry` or other files"
                        )),
                );
            }
        }
    }
}

/// Short names such as `nx` and `ny`, and numbered ones, differ by one letter on purpose.
fn is_slip(name: &Name, other: &Name) -> bool {
    let stem = |name: &Name| {
        name.text
            .trim_end_matches(|last: char| last.is_ascii_digit())
            .to_ascii_lowercase()
    };
    let (first, second) = (stem(name), stem(other));
    let last_differs =
        first.len() == second.len() && first[..first.len() - 1] == second[..second.len() - 1];
    name.text.eq_ignore_ascii_case(&other.text)
        || (first.len().max(second.len()) >= 3
            && !last_differs
            && strsim::osa_distance(&first, &second) == 1)
}
