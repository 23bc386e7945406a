//! `.csab` and `.csas` files, and a short run of whatever was accepted.

use std::sync::Arc;

use super::{Dice, draw};
use crate::api::pipeline::compile::decode;
use crate::base::source::{Diagnostic, Sources};
use crate::base::value::{Array, Data, Parameter, ParameterType, Scalar, Signature};
use crate::io::data::{bind, describe_shape};
use crate::machine::config::Circuit;
use crate::sim::cluster::Shape;
use crate::sim::emulator::Engine;
use crate::sim::host::{Context, RunOptions, Stop};

const CYCLES: u64 = 300;
/// A fabric may take millions of cycles to configure.
const LONGEST_CONFIGURATION: u64 = 2000;
/// Compiling costs as much as dozens of interpreted runs.
const INPUTS_PER_JIT: usize = 24;

pub fn configuration(input: &[u8]) {
    match decode(input) {
        Ok(circuit) => launch(circuit, &mut Dice::of(input)),
        Err(problem) => draw(&[problem], &Sources::default()),
    }
}

pub fn snapshot(input: &[u8]) {
    let mut dice = Dice::of(input);
    let Ok(context) = Context::resume(input) else {
        return;
    };
    let extracted = run(context, Engine::Interpreter);
    // It may be refused: a run that starts at the last cycle that a file may hold goes past it.
    if let Ok(mut again) = Context::resume(&extracted) {
        again.run_for(10);
    }
    if dice.one_in(INPUTS_PER_JIT) {
        run(
            Context::resume(input).expect("it was accepted before"),
            Engine::Jit,
        );
    }
}

/// A run from the start reaches only sound states, so its snapshot must load, and the engines must agree on it.
pub fn launch(circuit: Circuit, dice: &mut Dice) {
    let signature = &circuit.graph.signature;
    let arguments = suitable_arguments(signature)
        .unwrap_or_else(|| signature.parameters.iter().map(ones).collect());
    let cluster = circuit.calls_cluster().then(|| Shape::new(2));
    let (circuit, options) = (
        Arc::new(circuit),
        RunOptions {
            jitter: dice.one_in(8).then_some(1),
            cluster,
        },
    );
    let start = || Context::launch(Arc::clone(&circuit), arguments.clone(), options.clone());
    let Ok(context) = start() else { return };
    let extracted = run(context, Engine::Interpreter);
    if let Err(problem) = Context::resume(&extracted) {
        panic!("a run's own snapshot is refused: {}", problem.message);
    }
    if dice.one_in(INPUTS_PER_JIT) {
        assert!(
            run(start().expect("it was launched before"), Engine::Jit) == extracted,
            "the engines differ"
        );
    }
}

/// Does what `csa resume --on-exception supply=1` would for a while, and extracts.
fn run(mut context: Context, engine: Engine) -> Vec<u8> {
    context.set_engine(engine);
    let start = context
        .cycle()
        .max(context.circuit().configured_at.min(LONGEST_CONFIGURATION));
    let mut stop = context.run(start + CYCLES);
    if matches!(stop, Stop::Exception(_)) && context.can_supply() && context.supply("1").is_ok() {
        stop = context.run_for(CYCLES);
    }
    match stop {
        Stop::Finished => context.nodes().for_each(|node| _ = node.results()),
        Stop::Paused => {}
        Stop::Deadlock(deadlock) => _ = deadlock.to_string(),
        Stop::Exception(raised) => {
            let error = Diagnostic::error(raised.kind.name(), raised.message);
            let error = raised
                .span
                .into_iter()
                .fold(error, |error, span| error.label(span, "raised here"));
            draw(&[error], &context.circuit().sources);
        }
    }
    _ = (
        context.counters(),
        context.extraction_cycles(),
        context.circuit().graph.signature.to_string(),
    );
    context.extract()
}

/// Small arguments, if the signature's sizes allow them.
pub fn suitable_arguments(signature: &Signature) -> Option<Vec<Data>> {
    let pair = |parameter: &Parameter| match &parameter.ty {
        ParameterType::Scalar(ty) => Some((
            parameter.name.clone(),
            if ty.bytes() == 1 { "1" } else { "6" }.to_owned(),
        )),
        ParameterType::Array {
            mutable: true,
            dimensions,
            ..
        } if dimensions.len() > 2 => None,
        ParameterType::Array { dimensions, .. } => {
            let shape = describe_shape(&small_shape(dimensions.len())).replace(' ', "");
            Some((parameter.name.clone(), format!("random:{shape}")))
        }
    };
    bind(
        signature,
        &signature
            .parameters
            .iter()
            .filter_map(pair)
            .collect::<Vec<_>>(),
        None,
        &mut Vec::new(),
    )
}

/// Of the right type and rank. The emulator must be safe whatever the sizes, since a file may lie about them.
fn ones(parameter: &Parameter) -> Data {
    match parameter.ty {
        ParameterType::Scalar(ty) => Data::Scalar(Scalar { ty, word: 1 }),
        ParameterType::Array {
            element,
            ref dimensions,
            ..
        } => {
            let shape = small_shape(dimensions.len());
            let words = (0..shape.iter().product::<u64>()).map(|_| 1);
            Data::Array(Array::from_words(element, shape, words))
        }
    }
}

fn small_shape(rank: usize) -> Vec<u64> {
    (0..rank).map(|axis| if axis < 2 { 6 } else { 1 }).collect()
}
