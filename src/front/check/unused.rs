//! Warns of locals, sizes, imports and functions that are never used.
//!
//! A leading `_` in a name silences the warning, and the standard library gets no warnings.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::checked::{Def, DefKind, Definition, Target};
use super::checker::Checker;
use super::load::Module;
use super::types::Ty;
use crate::base::source::Diagnostic;
use crate::front::syntax::ast::{Expr, ExprKind, Local, TypeExpr, TypeKind};

/// Names shorter than this, such as `n` and `m`, differ by one letter on purpose.
const MIN_LENGTH_FOR_TYPO: usize = 3;

impl Checker<'_> {
    /// Runs at the end of each body that has no error.
    pub fn warn_of_unused_locals(&mut self) {
        if self.checked.modules[self.body.module].in_library {
            return;
        }
        for &local in &self.body.all_locals {
            if let Some(warning) = self.warning_for_local(local) {
                self.diagnostics.push(warning);
            }
        }
    }

    fn warning_for_local(&self, local: Local) -> Option<Diagnostic> {
        let name = &self.checked.locals[local].text;
        if name.starts_with('_') || self.was_dropped_by_parser(name) {
            return None;
        }
        // In a body with no error, sizes are the only locals that the syntax tree lacks.
        let is_size = !self.ast.locals.is_valid(local);
        if is_size {
            if self.has_second_use(local) || !self.may_suggest_names() {
                return None;
            }
            return self.misspelt_size(local);
        }
        let info = &self.local_info[local];
        let is_needed_for_size = |ty| self.introduces_used_size(ty) || self.host_needs_for_size(ty);
        let is_used = info.uses > 0 || info.parameter_type.is_some_and(is_needed_for_size);
        (!is_used).then(|| self.unused_binding(local))
    }

    /// The dimension that introduces a size is its first use, so only a second one counts.
    fn has_second_use(&self, size: Local) -> bool {
        self.local_info[size].uses > 1
    }

    fn unused_binding(&self, local: Local) -> Diagnostic {
        let name = &self.checked.locals[local];
        let info = &self.local_info[local];
        let warning = Diagnostic::warning("unused-binding", format!("`{name}` is never used"));
        let is_in_outer_scope =
            |&other: &Local| self.local_info[other].scope_depth < info.scope_depth;
        let Some(outer) = info.shadows.filter(is_in_outer_scope) else {
            return warning
                .label(name.span, "bound here")
                .help(format!("remove it, or name it `_{name}`"));
        };

        // An unused `let sum = sum + x;` in a loop was probably meant to update the outer `sum`.
        let keyword = if info.in_while { "while" } else { "for" };
        let label = format!("this is a new `{name}`, which ends with its block");
        warning
            .label(name.span, label)
            .label(self.checked.locals[outer].span, "this one does not change")
            .help(format!(
                "to carry a value between iterations, write \
                 `loop {name} = … {keyword} … {{ next }}`"
            ))
    }

    /// Returns whether a parameter's type introduces a size that is used.
    fn introduces_used_size(&self, parameter_type: TypeExpr) -> bool {
        let span = self.ast.types[parameter_type].span;
        let sizes = &self.checked.definitions[self.body.def].signature.sizes;
        sizes.iter().any(|&size| {
            let start = self.checked.locals[size].span.start;
            (span.start..span.end).contains(&start) && self.has_second_use(size)
        })
    }

    /// Returns whether the host may need this argument of the entry function to work out a size
    /// that is used elsewhere, as it works out `n` from `starts: [i32; n + 1]`.
    fn host_needs_for_size(&self, parameter_type: TypeExpr) -> bool {
        let definition = &self.checked.definitions[self.body.def];
        let DefKind::Function(function) = definition.kind else {
            return false;
        };
        if definition.module != Module::ROOT || *definition.name.text != *self.entry {
            return false;
        }

        // The user may leave an output out. So a size comes from the first input that names it,
        // and from an output only if no input does.
        let is_output = |ty: TypeExpr| {
            matches!(
                self.ast.types[ty].kind,
                TypeKind::Array { mutable: true, .. }
            )
        };
        let mut source_of: FxHashMap<Local, TypeExpr> = FxHashMap::default();
        for dimension in &definition.signature.dimensions {
            let ty = function.parameters[dimension.path[0]].ty;
            for size in self.locals_in(dimension.size) {
                let source = source_of.entry(size).or_insert(ty);
                if is_output(*source) && !is_output(ty) {
                    *source = ty;
                }
            }
        }
        source_of
            .iter()
            .any(|(&size, &source)| source == parameter_type && self.has_second_use(size))
    }

    fn locals_in(&self, dimension: Expr) -> Vec<Local> {
        if let ExprKind::Binary(_, left, right) = self.ast[dimension].kind {
            return [self.locals_in(left), self.locals_in(right)].concat();
        }
        match self.checked.targets.get(&dimension) {
            Some(&Target::Local(local)) => vec![local],
            _ => Vec::new(),
        }
    }

    /// An unused size is harmless, unless it is a typo of another size or of an `i64` parameter. In
    /// that case a check that the author meant is silently missing.
    fn misspelt_size(&self, size: Local) -> Option<Diagnostic> {
        let name = &self.checked.locals[size];
        let sizes = &self.checked.definitions[self.body.def].signature.sizes;
        // Of two unused sizes, the later one is taken for the typo.
        let other_sizes = sizes
            .iter()
            .filter(|&&other| other < size || self.has_second_use(other));
        let integer_parameters = self.body.all_locals.iter().filter(|&&other| {
            let info = &self.local_info[other];
            info.parameter_type.is_some() && info.ty == Ty::I64
        });
        let meant = other_sizes
            .chain(integer_parameters)
            .map(|&other| &self.checked.locals[other])
            .find(|other| is_typo_of(&name.text, &other.text))?;

        let message = format!("the size `{name}` is never used; did you mean `{meant}`?");
        let warning = Diagnostic::warning("unused-size", message)
            .label(name.span, "this is a new size, so any length passes")
            .label(meant.span, "nearly the same name")
            .help("if any length is right, write `_`");
        Some(warning)
    }

    /// Runs once, at the end. An error may have hidden a use, so after one nothing is reported.
    pub fn warn_of_unused_items(&mut self) {
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            self.warn_of_unused_imports();
            self.warn_of_unused_functions();
        }
    }

    /// A module with a syntax error gets no warnings, as the dropped text may have held a use.
    fn gets_item_warnings(&self, module: Module) -> bool {
        let module = &self.checked.modules[module];
        !module.in_library && !module.parsed.has_errors
    }

    fn warn_of_unused_imports(&mut self) {
        for (module, scope) in self.scopes.iter() {
            for (name, entry) in scope {
                let is_unused = entry.imported && !entry.used && !name.starts_with('_');
                if is_unused && self.gets_item_warnings(module) {
                    let message = format!("`{name}` is imported but never used");
                    self.diagnostics.push(
                        Diagnostic::warning("unused-import", message)
                            .label(entry.span, "imported here")
                            .help("remove it from the `use`"),
                    );
                }
            }
        }
    }

    fn warn_of_unused_functions(&mut self) {
        let is_reachable = self.reachable_definitions();
        for (def, definition) in &self.checked.definitions {
            let is_function = matches!(definition.kind, DefKind::Function(_));
            if is_function && !is_reachable[def] && self.gets_item_warnings(definition.module) {
                let name = &definition.name;
                let message = format!("the function `{name}` is never used");
                let help = format!(
                    "remove it, name it `_{name}`, or mark it `pub` if it is for `--entry` or \
                     other files"
                );
                self.diagnostics.push(
                    Diagnostic::warning("unused-function", message)
                        .label(name.span, "nothing calls it")
                        .help(help),
                );
            }
        }
    }

    /// Marks the definitions that count as used in themselves, and all that those refer to.
    fn reachable_definitions(&self) -> SecondaryMap<Def, bool> {
        let has_main = self.checked.find("main").is_some();
        let is_root = |definition: &Definition| {
            let name = &*definition.name.text;
            // In a file without `main`, any function may be meant for `--entry`.
            let may_be_entry = !has_main || name == "main" || name == self.entry;
            (definition.module == Module::ROOT && may_be_entry)
                || definition.public
                || name.starts_with('_')
                || matches!(definition.kind, DefKind::Constant(..))
        };

        let definitions = &self.checked.definitions;
        let roots = definitions.keys().filter(|&def| is_root(&definitions[def]));
        let mut worklist: Vec<Def> = roots.collect();
        let mut is_reachable = SecondaryMap::<Def, bool>::new();
        while let Some(def) = worklist.pop() {
            if !is_reachable[def] {
                is_reachable[def] = true;
                let references = definitions[def].references.iter();
                worklist.extend(references.map(|reference| reference.target));
            }
        }
        is_reachable
    }
}

/// Returns whether two names differ only in letter case or by one edit. Names that differ only in
/// their last letter (`size_x`, `size_y`) or in a final number (`n1`, `n2`) do so on purpose.
fn is_typo_of(name: &str, other: &str) -> bool {
    if name.eq_ignore_ascii_case(other) {
        return true;
    }
    let stem = |name: &str| {
        name.trim_end_matches(|last: char| last.is_ascii_digit())
            .to_ascii_lowercase()
    };
    let first = stem(name);
    let second = stem(other);
    let only_last_differs = first[..first.len() - 1] == second[..second.len() - 1];
    first.len().max(second.len()) >= MIN_LENGTH_FOR_TYPO
        && !only_last_differs
        && strsim::osa_distance(&first, &second) == 1
}
