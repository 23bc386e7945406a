//! Source files, places in them, and the diagnostics that point there.

mod diagnostic;
mod explain;
mod files;
mod quote;
mod render;
mod suggest;

pub use diagnostic::{Diagnostic, Severity};
pub use explain::Page;
pub use files::{File, Position, Sources, Span};
pub use quote::quote;
pub use render::render;
pub use suggest::nearest;
