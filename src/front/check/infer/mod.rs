//! Infers the types inside one function or constant.

pub mod arrays;
pub mod body;
pub mod builtins;
pub mod calls;
pub mod control;
pub mod expr;
pub mod literals;
pub mod mismatch;
pub mod names;
