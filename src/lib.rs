//! A compiler and cycle-stepped emulator for a Configurable Spatial Accelerator.

mod ir;
mod source;
mod value;
