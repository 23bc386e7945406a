//! Tests that span several layers, and the fuzzer's entry points. None of it is in a normal build.

#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(test)]
mod mapper;
#[cfg(test)]
mod program_generator;
