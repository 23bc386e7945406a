//! Turns the typed tree into IR.
//!
//! **Variables become values.** All that the program can change, but for the elements of arrays,
//! lives in *slots* (`slots`): locals, globals, members, the lengths of allocations, and whether a
//! jump is under way. Lowering walks the program in order, and knows which IR value each slot has.
//! A slot that a branch changes becomes its result, one that a loop changes becomes its state, and
//! one that a function uses or changes becomes its argument or its result.
//!
//! **A structure is split.** Each scalar member of an object has a slot or an IR array of its own,
//! so an array of structures becomes a structure of arrays (`objects`).
//!
//! **A pointer is a tag and an index.** The tag says which object it points into, and lowering
//! knows the set of tags that each pointer may have. With one, an access is an ordinary access to
//! that object's array. With several, the tag selects the array and the limit of the check
//! (`pointers`, `access`). Each call is lowered by itself, so those sets stay small.
//!
//! **Lowering is repeated until it learns nothing new.** Some things are needed before the walk
//! comes to the code that shows them, such as which slots a loop changes. Lowering starts from the
//! most hopeful guess, and notes each case in which that was wrong (`facts`). The facts only grow,
//! so the rounds end, and only the last round's IR and errors count.
//!
//! | job | modules |
//! | --- | --- |
//! | data | `words`, `slots`, `objects`, `facts`, `frames`, `lowerer` |
//! | values | `lookup`, `arithmetic`, `expressions` |
//! | control | `branches`, `statements`, `loops`, `counted`, `for_loops`, `parallel` |
//! | pointers | `tags`, `views`, `pointers`, `addresses`, `locations`, `access` |
//! | storage | `scopes`, `variables`, `elements`, `heap`, `arenas`, `copies` |
//! | functions | `calls`, `call_graph`, `recursion` |
//! | the library | `builtins`, `math`, `math_library`, `printing` |
//! | the way in | `signature`, `entry` |

mod access;
mod addresses;
mod arenas;
mod arithmetic;
mod branches;
mod builtins;
mod call_graph;
mod calls;
mod copies;
mod counted;
mod elements;
mod entry;
mod expressions;
mod facts;
mod for_loops;
mod frames;
mod heap;
mod locations;
mod lookup;
mod loops;
mod lowerer;
mod math;
mod math_library;
mod objects;
mod parallel;
mod pointers;
mod printing;
mod recursion;
mod scopes;
mod signature;
mod slots;
mod statements;
mod tags;
mod variables;
mod views;
mod words;

use self::lowerer::{Lowerer, Round};
use self::signature::Entry;
use super::tree::{Function, Program};
use crate::base::source::{Diagnostic, Span};
use crate::ir::Kernel;

/// Returns the IR of the program that starts at `function`, or the errors that it reaches.
pub fn kernel(program: &Program, function: Function) -> Result<Kernel, Vec<Diagnostic>> {
    let entry = Entry::of(program, function).map_err(|error| vec![*error])?;
    let span = program.functions[function].span;
    let mut lowerer = Lowerer::new(program);
    loop {
        lowerer.round = Round::default();
        let func = lowerer.entry_function(&entry);
        if lowerer.is_out_of_work() {
            return Err(vec![too_large(span)]);
        }
        if lowerer.facts.finish_round() {
            continue;
        }
        if !lowerer.round.errors.is_empty() {
            return Err(lowerer.round.errors);
        }
        return Ok(Kernel {
            program: lowerer.round.output,
            entry: func,
            signature: entry.signature,
            span,
        });
    }
}

fn too_large(entry: Span) -> Diagnostic {
    Diagnostic::error("too-large", "this program is too large to lay out")
        .label(entry, "grows too large once its calls are expanded")
        .help("every call gets its own copy of the function, so call it from a loop")
}
