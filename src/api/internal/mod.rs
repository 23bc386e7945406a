//! What only the command line needs so far.

pub mod readable;
pub mod sweep;
pub mod verify;
