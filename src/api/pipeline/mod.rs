//! Chains the compiler's stages.
//!
//! | file | job |
//! | --- | --- |
//! | `front` | goes from source text to the IR |
//! | `compile` | goes from there to the phases, as `options` asks |
//! | `phases`, `counts`, `numbering` | split a program until each piece fits |
//! | `fit` | makes one configuration of a piece |
//! | `advice` | helps with a program that must stay whole, and does not fit |
//! | `link` | joins the phases |
//!
//! The stages recurse as deep as a program nests, so they must run inside [`with_large_stack`].

mod advice;
mod compile;
mod counts;
mod fit;
pub mod front;
mod link;
mod numbering;
mod options;
mod phases;
mod stack;

pub use compile::{Design, compile};
#[cfg(test)]
pub use fit::configure;
pub use options::{CompileOptions, Compiled, CompiledPhase, Mapping, Phasing};
pub use stack::{spawn_with_large_stack, with_large_stack};
