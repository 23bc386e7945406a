//! What an observed run has to tell: profiles, waveforms and pictures.

mod energy;
pub mod html;
pub mod plot;
mod profile;
mod vcd;

pub use profile::profile;
pub use vcd::Waveform;
