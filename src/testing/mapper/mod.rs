//! Tests of the mapper. They are not in `back::map` because they run their results on the emulator.

mod builder;
mod correctness;
mod graphs;
mod harness;
mod throughput;
