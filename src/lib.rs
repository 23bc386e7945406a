//! A compiler and cycle-stepped emulator for a Configurable Spatial Accelerator.

mod config;
mod fabric;
mod graph;
mod ir;
mod operator;
mod source;
mod value;
