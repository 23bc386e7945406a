//! Infers the types inside one function or constant.
//!
//! Inference is by unification, as in Hindley-Milner, but local: signatures are written out, and a
//! closure has one type for all its uses. One walk visits the expressions in source order. A type
//! that is not known yet becomes an *unknown*, which later uses solve. Where the context already
//! expects a type, that type is passed down, so that an error points at the innermost expression
//! that is wrong. `definition` starts the walk, and makes the checks that need its final types.
//!
//! | expressions | module |
//! | --- | --- |
//! | the walk, literals and tuples | `expr` |
//! | operators and casts | `operators` |
//! | names and patterns | `names`, `locals` |
//! | calls and closures | `calls`, `builtins`, `text` |
//! | blocks, `if` and loops | `control` |
//! | indexing, views and parts of tuples | `projections` |
//! | array literals and stores | `arrays`, `assignments` |
//!
//! `literals` checks the ranges of numbers. `mismatch` and `read_only` word the two errors of
//! unification.

mod arrays;
mod assignments;
mod builtins;
mod calls;
mod control;
mod definition;
mod expr;
mod literals;
mod locals;
mod mismatch;
mod names;
mod operators;
mod projections;
mod read_only;
mod text;
