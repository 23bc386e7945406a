//! A *way* is a circuit for a generated program, and how to run it. The tests of nests and of
//! irregular loops run each program in several.

use std::sync::Arc;

use super::case::{Case, Source};
use crate::api::pipeline::{CompileOptions, Compiled, Mapping};
use crate::base::source::Diagnostic;
use crate::io::data::Json;
use crate::machine::config::Executable;
use crate::machine::fabric::Fabric;

pub struct Way {
    pub name: &'static str,
    pub executable: Arc<Executable>,
    pub jitter: Option<u64>,
    /// The flags that come nearest to it in `csa run`.
    pub flags: String,
}

impl Way {
    /// Returns a command that repeats a run, except for the payloads of its NaNs.
    pub fn command_line<'a>(
        &self,
        file: &str,
        parameters: impl Iterator<Item = &'a str>,
        case: &Case,
    ) -> String {
        let mut command = format!("csa run {file} {}", self.flags);
        if let Some(supply) = &case.supply {
            command += &format!(" --on-exception supply={}", supply.value);
        }
        for (name, argument) in parameters.zip(&case.arguments) {
            let json = serde_json::to_string(&Json(argument)).unwrap();
            command += &format!(" '{name}={json}'");
        }
        command
    }
}

/// A built-in fabric, and the keys in which another differs from it.
#[derive(Clone)]
pub struct Settings {
    pub built_in: &'static str,
    pub keys: Vec<(&'static str, u32)>,
}

impl Settings {
    pub fn fabric(&self) -> Fabric {
        let mut fabric = Fabric::built_in(self.built_in).expect("the fabric is built in");
        for (key, value) in &self.keys {
            let outcome = fabric.set(key, &value.to_string());
            outcome.expect("the value is allowed");
        }
        fabric
    }

    /// Returns the flags that give `csa run` this fabric.
    pub fn flags(&self) -> String {
        let mut flags = format!("--fabric {}", self.built_in);
        for (key, value) in &self.keys {
            flags += &format!(" --set {key}={value}");
        }
        flags
    }
}

pub fn compile_for(
    source: &Source,
    fabric: &Fabric,
    mapping: Mapping,
) -> Result<Compiled, Diagnostic> {
    let options = CompileOptions {
        fabric: fabric.clone(),
        ..CompileOptions::default()
    };
    source.compile(&options, mapping)
}

pub fn is_too_large(error: &Diagnostic) -> bool {
    matches!(error.code, "does-not-fit" | "does-not-route")
}
