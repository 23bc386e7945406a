//! The pipelines that the library offers.

pub mod compile;
pub mod front;
pub mod verify;
