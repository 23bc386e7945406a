//! A compiler and cycle-stepped emulator for a Configurable Spatial Accelerator.

mod check;
#[doc(hidden)]
pub mod cli;
mod config;
mod data;
mod driver;
mod elaborate;
mod emulator;
mod fabric;
#[cfg(test)]
mod generated;
mod graph;
mod host;
mod ir;
mod lower;
mod map;
mod operator;
mod source;
mod syntax;
mod value;
