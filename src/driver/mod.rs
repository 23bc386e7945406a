//! The pipelines that the library offers.

pub mod front;
