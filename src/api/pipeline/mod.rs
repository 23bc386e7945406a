//! Chains the compiler's stages: `front` goes from source text to the IR, and `compile` from there
//! to the phases, which `link` joins. `advice` helps with a program that does not fit.
//!
//! The stages recurse as deep as a program nests, so they must run inside [`with_large_stack`].

mod advice;
pub mod compile;
pub mod front;
mod link;
mod stack;

pub use stack::{spawn_with_large_stack, with_large_stack};
