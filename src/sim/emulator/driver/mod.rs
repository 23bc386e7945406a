//! The [`Emulator`], which owns a running circuit and decides which engine steps it.
//!
//! | module | job |
//! | --- | --- |
//! | `engine` | the user's choice of engine |
//! | `specialised` | the engines that are made for one circuit, and when each pays |
//! | `emulator` | loads a state, and reads it back |
//! | `phases` | changes the circuit, and keeps the old one for its next turn |
//! | `run` | runs span after span, and finds the end of the run |
//! | `observe` | counts what each operator does, for profiles and waveforms |
//! | `calls` | what the interconnect of a cluster does between cycles |

mod calls;
mod emulator;
mod engine;
mod observe;
mod phases;
mod run;
mod specialised;

pub use emulator::Emulator;
pub use engine::Engine;
#[cfg(test)]
pub use {engine::Schedule, run::Way};
