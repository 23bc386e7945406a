//! Source files, spans in them, and the diagnostics that point at those spans.
//!
//! A stage of the compiler returns [`Diagnostic`] values and prints nothing. [`render()`] turns one
//! into text, and [`Page`] holds the longer explanation of its code.

mod calls;
mod decode;
mod diagnostic;
mod explain;
mod files;
mod loops;
mod quote;
mod render;
pub mod shared;
mod suggest;

pub use calls::{CallPath, CallSite, Calls, KeptCaller};
pub use decode::{DecodedText, EncodingError, decode_text};
pub use diagnostic::{Diagnostic, Severity};
pub use explain::Page;
pub use files::{File, Position, Sources, Span, line_at};
pub use loops::{LoopCount, SourceLoop, SourceLoopData, SourceLoops};
pub use quote::quote;
pub use render::render;
pub use suggest::{is_slip_for, nearest, nearest_identifier};
