//! Turns syntax trees into the typed tree: resolves names, works out types, and writes out what C
//! leaves implicit.
//!
//! It never fails. A statement that has an error becomes a `Stmt::Refused`, and a global that has
//! one gets a `problem`. So code that the entry does not reach may hold anything that parses.
//!
//! | job | modules |
//! | --- | --- |
//! | state | `checker`, `scopes` |
//! | types as they are written | `specifiers`, `declarators`, `tags`, `attributes` |
//! | declarations | `declarations`, `functions`, `initialisers`, `designators` |
//! | expressions | `expressions`, `literals`, `conversions`, `operators` |
//! | objects and effects | `places`, `assignments`, `calls` |
//! | statements | `statements`, `loops`, `switch`, `gotos` |
//! | OpenMP | `openmp`, `private`, `reductions`, `atomics`, `uses` |

mod assignments;
mod atomics;
mod attributes;
mod calls;
mod checker;
mod conversions;
mod declarations;
mod declarators;
mod designators;
mod expressions;
mod functions;
mod gotos;
mod initialisers;
mod literals;
mod loops;
mod openmp;
mod operators;
mod places;
mod private;
mod reductions;
mod scopes;
mod specifiers;
mod statements;
mod switch;
mod tags;
mod uses;

use lang_c::ast::ExternalDeclaration;

use self::checker::Checker;
use super::read::Unit;
use super::tree::Program;

/// Checks and links the units of a program.
pub fn check(units: &[Unit]) -> Program {
    let mut checker = Checker::new(&units[0]);
    // The library comes first, so that the user's definitions can take the place of its own.
    let (library, user): (Vec<&Unit>, Vec<&Unit>) = units.iter().partition(|it| it.is_library);
    for unit in library.into_iter().chain(user) {
        checker.start_unit(unit);
        let word = &mut checker.program.word_about_threads;
        *word = word.or(unit.word_about_threads);
        for item in &unit.syntax.0 {
            checker.global_pragmas(item);
            match &item.node {
                ExternalDeclaration::Declaration(it) => checker.global_declaration(it),
                ExternalDeclaration::FunctionDefinition(it) => checker.function_definition(it),
                ExternalDeclaration::StaticAssert(it) => checker.global_assertion(it),
            }
        }
    }
    checker.program
}
