//! The pipelines that the library offers.

pub mod compile;
pub mod front;
