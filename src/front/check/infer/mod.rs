//! Infers the types inside one function or constant.

pub mod arrays;
pub mod builtins;
pub mod calls;
pub mod control;
pub mod definition;
pub mod expr;
pub mod literals;
pub mod mismatch;
pub mod names;
