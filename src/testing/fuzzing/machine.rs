//! Targets for `.csab` and `.csas` files, and the short run that follows whatever was accepted.

use std::sync::Arc;

use super::common::{Random, check_rendering};
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::{Array, Data, Parameter, ParameterType, Scalar, Signature};
use crate::io::data::{bind, describe_shape};
use crate::machine::config::Executable;
use crate::sim::cluster::Shape;
use crate::sim::emulator::Engine;
use crate::sim::host::{Context, RunOptions, Stop};

/// The length of a run, after configuration.
const CYCLES: u64 = 300;
/// A run waits no longer than this for configuration, which can take millions of cycles.
const MAX_CONFIGURATION_CYCLES: u64 = 2000;
/// One input in this many also runs under the JIT, which costs as much as dozens of other runs.
const INPUTS_PER_JIT: usize = 24;

pub fn fuzz_configuration(input: &[u8]) {
    match Executable::decode(input) {
        Ok(executable) => launch_and_check(executable, &mut Random::seeded_by(input)),
        Err(error) => check_rendering(&[error], &Sources::default()),
    }
}

pub fn fuzz_snapshot(input: &[u8]) {
    let Ok(context) = Context::resume(input) else {
        return;
    };
    let snapshot = run_and_extract(context, Engine::Interpreter);
    // The new snapshot may be refused, since the run may have passed the last cycle that a file is
    // allowed to hold.
    if let Ok(mut again) = Context::resume(&snapshot) {
        again.run_for(10);
    }
    if Random::seeded_by(input).one_in(INPUTS_PER_JIT) {
        let context = Context::resume(input).expect("it was accepted before");
        run_and_extract(context, Engine::Jit);
    }
}

/// Runs a program from its start. Such a run reaches only sound states, so its snapshot must load,
/// and both engines must give the same one.
pub fn launch_and_check(executable: Executable, random: &mut Random) {
    let signature = &executable.first().graph.signature;
    let arguments = suitable_arguments(signature)
        .unwrap_or_else(|| signature.parameters.iter().map(all_ones).collect());
    let options = RunOptions {
        jitter: random.one_in(8).then_some(1),
        cluster: executable.calls_cluster().then(|| Shape::new(2)),
        is_warm: false,
    };
    let executable = Arc::new(executable);
    let launch = || Context::launch(Arc::clone(&executable), arguments.clone(), options.clone());

    let Ok(context) = launch() else { return };
    let interpreted = run_and_extract(context, Engine::Interpreter);
    if let Err(error) = Context::resume(&interpreted) {
        panic!("a run's own snapshot is refused: {}", error.message);
    }
    if random.one_in(INPUTS_PER_JIT) {
        let context = launch().expect("it was launched before");
        let compiled = run_and_extract(context, Engine::Jit);
        assert!(compiled == interpreted, "the engines differ");
    }
}

/// Runs for a while as `csa resume --on-exception supply=1` would, and returns a snapshot.
fn run_and_extract(mut context: Context, engine: Engine) -> Vec<u8> {
    context.set_engine(engine);
    let configured_at = context
        .circuit()
        .configured_at
        .min(MAX_CONFIGURATION_CYCLES);
    let mut stop = context.run(context.cycle().max(configured_at) + CYCLES);
    if matches!(stop, Stop::Exception(_)) && context.can_supply() && context.supply("1").is_ok() {
        stop = context.run_for(CYCLES);
    }
    compute_report(&context, stop);
    context.extract()
}

/// Computes everything that the command line would print about a stopped run.
fn compute_report(context: &Context, stop: Stop) {
    match stop {
        Stop::Finished => context.nodes().for_each(|node| _ = node.results()),
        Stop::Paused => {}
        Stop::Deadlock(deadlock) => _ = deadlock.to_string(),
        Stop::Exception(raised) => {
            let mut error = Diagnostic::error(raised.kind.name(), raised.message);
            if let Some(span) = raised.span {
                error = error.label(span, "raised here");
            }
            check_rendering(&[error], &context.circuit().sources);
        }
    }
    _ = context.counters();
    _ = context.turns();
    _ = context.extraction_cycles();
    _ = context.circuit().graph.signature.to_string();
}

/// Returns small arguments, if the sizes in the signature allow them.
pub fn suitable_arguments(signature: &Signature) -> Option<Vec<Data>> {
    let mut pairs = Vec::new();
    for parameter in &signature.parameters {
        if let Some(value) = small_value(&parameter.ty) {
            pairs.push((parameter.name.clone(), value));
        }
    }
    bind(signature, &pairs, None, &mut Vec::new())
}

/// Returns a value as the command line would give it, or `None` to leave the argument out.
fn small_value(ty: &ParameterType) -> Option<String> {
    match ty {
        // A `bool` is among these, and it cannot be 6.
        ParameterType::Scalar(ty) if ty.bytes() == 1 => Some("1".to_owned()),
        ParameterType::Scalar(_) => Some("6".to_owned()),
        ParameterType::Array {
            mutable: true,
            dimensions,
            ..
        } if dimensions.len() > 2 => None,
        ParameterType::Array { dimensions, .. } => {
            let shape = describe_shape(&small_shape(dimensions.len())).replace(' ', "");
            Some(format!("random:{shape}"))
        }
    }
}

/// Returns an argument of the right type and rank, whose sizes may not fit the signature. The
/// emulator must be safe even then, since a file can lie about them.
fn all_ones(parameter: &Parameter) -> Data {
    match &parameter.ty {
        &ParameterType::Scalar(ty) => Data::Scalar(Scalar { ty, word: 1 }),
        ParameterType::Array {
            element,
            dimensions,
            ..
        } => {
            let shape = small_shape(dimensions.len());
            let words = (0..shape.iter().product::<u64>()).map(|_| 1);
            Data::Array(Array::from_words(*element, shape, words))
        }
    }
}

fn small_shape(rank: usize) -> Vec<u64> {
    (0..rank).map(|axis| if axis < 2 { 6 } else { 1 }).collect()
}
