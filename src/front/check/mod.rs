//! The type checker: it resolves the names of a program's modules and infers their types.
//!
//! [`load`] reads and parses the modules. [`check`] then records what it learns in the side tables
//! of a [`Checked`], and leaves the syntax tree alone. It carries on after an error, so that one
//! run reports every independent mistake.
//!
//! Invariant: in a definition that is not `broken`, every name has a target and every type is
//! known. The same holds for every definition that it refers to. So the elaborator meets no
//! mistakes, only limits. `tests/diagnostics.rs` pins the messages.
//!
//! | job | modules |
//! | --- | --- |
//! | finding modules | `load`, `library` |
//! | the result | `checked`, `builtin`, `types`, `entry` |
//! | the checker's state | `checker`, `body`, `cause` |
//! | the steps of [`check`] | `scopes`, `signatures`, `infer`, `recursion`, `unused` |
//! | types as the source writes them | `written_types`, `sizes` |
//! | messages | `wording`, `foreign` |
//! | the names of a program, for an editor | `index` |

mod body;
mod builtin;
mod cause;
mod checked;
mod checker;
mod entry;
mod foreign;
pub mod index;
mod infer;
pub mod library;
mod load;
mod recursion;
mod scopes;
mod signatures;
mod sizes;
mod types;
mod unused;
mod wording;
mod written_types;

pub use builtin::Builtin;
pub use checked::{Checked, Def, DefKind, Definition, Dimension, Target};
pub use load::{Imports, load, read_source, read_source_bytes};
pub use types::{Mutability, Ty, TyKind};

use self::checker::Checker;
use self::load::Modules;
use crate::base::source::{Diagnostic, Sources};
use crate::front::syntax::ast::Ast;

/// Checks a program. `entry` names the function that the host will call, which counts as used.
pub fn check<'a>(
    ast: &'a Ast,
    modules: &'a Modules,
    sources: &'a Sources,
    entry: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Checked<'a> {
    let mut checker = Checker::new(ast, modules, sources, entry);
    checker.declare_items();

    // Signatures are written out in full, so once they are known each body can be checked alone.
    for def in checker.checked.definitions.keys() {
        checker.check_signature(def);
    }
    for def in checker.checked.definitions.keys() {
        checker.check_body(def);
    }

    // These rules need the references between definitions, which checking the bodies has recorded.
    checker.check_generic_literals();
    checker.check_cycles();
    checker.warn_of_unused_items();

    diagnostics.append(&mut checker.diagnostics);
    checker.checked
}
