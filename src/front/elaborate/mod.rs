//! Elaboration turns a checked program into IR. It instantiates generics, resolves closures,
//! flattens tuples and evaluates constants. Nothing is inlined or optimised here.
//!
//! ```text
//! fn apply(f: fn(i64) -> i64) -> i64 { f(1) }         apply(k)           { main.closure(1, k) }
//! fn main(k: i64) -> i64 { apply(|x| x + k) }    =>   main.closure(x, k) { x + k }
//!                                                     main(k)            { apply(k) }
//! ```
//!
//! A function or closure becomes one IR function, an *instance*, for each set of type arguments and
//! argument types that it is called with. Those types say which function each argument is, so every
//! call is direct, and only a closure's captures are left to pass at run time.
//!
//! It assumes that no definition which it reaches is broken, so only a limit, or a value that
//! does not suit its placeholder, can make it fail.
//!
//! Invariant: no instruction's origin is in the standard library. A library function is
//! instantiated for each place in the user's code that leads to it, and all its instructions get
//! that place.
//!
//! | job | modules |
//! | --- | --- |
//! | the two ways in | `entry`, `constants` |
//! | types and values | `mono_types`, `bundle`, `types` |
//! | state | `elaborator` (one program), `body` (one function) |
//! | expressions | `expr`, `arrays`, `loops`, `builtins`, `calls`, `known_values` |
//! | the larger built-ins | `text` for `print` and `assert`, and `reshape` |
//! | functions | `instances`, `sizes` |

mod arrays;
mod body;
mod builtins;
mod bundle;
mod calls;
mod constants;
mod elaborator;
mod entry;
mod expr;
mod instances;
mod known_values;
mod loops;
mod mono_types;
mod reshape;
mod sizes;
mod text;
mod types;

pub use constants::evaluate_constants;
pub use elaborator::Constants;
pub use entry::kernel;
