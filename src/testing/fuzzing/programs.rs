//! `.csa` and `.dfg` text. What is accepted is compiled and run.

use super::{Dice, draw, machine};
use crate::api::pipeline::compile::{CompileOptions, Design, compile};
use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::api::pipeline::with_large_stack;
use crate::base::source::{Diagnostic, Sources};
use crate::ir::{Level, eval};
use crate::machine::fabric::Fabric;
use crate::machine::graph::text::{self, Text};

const LIMITS: eval::Limits = eval::Limits {
    steps: 10_000,
    stack_calls: 100,
    live_bytes: 1 << 20,
};

pub fn source(input: &[u8]) {
    let program = RootFile {
        name: "main.csa".to_owned(),
        text: String::from_utf8_lossy(input).into(),
        folder: None,
    };
    with_large_stack(|| {
        let (mut sources, mut found) = (Sources::default(), Vec::new());
        let kernel = front::kernel(&program, &FrontOptions::default(), &mut sources, &mut found);
        assert_eq!(kernel.is_none(), found.iter().any(Diagnostic::is_error));
        draw(&found, &sources);
        let Some(kernel) = kernel else { return };
        if let Some(arguments) = machine::suitable_arguments(&kernel.signature) {
            _ = eval::run(&kernel, arguments, &LIMITS, 1);
        }
        build_and_run(Design::Kernel(kernel), &sources, &mut Dice::of(input));
    });
}

pub fn graph(input: &[u8]) {
    with_large_stack(|| {
        let mut sources = Sources::default();
        let (graph, names) = match text::parse(
            sources.add("main.dfg", &String::from_utf8_lossy(input)),
            &sources,
        ) {
            Ok(parsed) => parsed,
            Err(found) => return draw(&found, &sources),
        };
        let printed = Text {
            graph: &graph,
            names: &names,
        }
        .to_string();
        if let Err(found) = text::parse(sources.add("printed.dfg", &printed), &sources) {
            panic!("a printed graph does not read back: {found:?}\n{printed}");
        }
        build_and_run(Design::Graph(graph), &sources, &mut Dice::of(input));
    });
}

/// Mapping costs as much as hundreds of parses, so few inputs get it.
fn build_and_run(design: Design, sources: &Sources, dice: &mut Dice) {
    let place = dice.one_in(16);
    let fabric = Fabric::built_in(if place { "small" } else { "default" }).expect("it is built in");
    let level = dice.pick(&[Level::Plain, Level::Size, Level::Size, Level::Speed]);
    let options = CompileOptions {
        fabric,
        level,
        fast_math: dice.one_in(4),
        seed: 0,
    };
    match compile(design, &options, sources, place)
        .and_then(|compiled| compiled.circuit(options.fabric, sources))
    {
        Ok(circuit) => machine::launch(circuit, dice),
        Err(problem) => draw(&[problem], sources),
    }
}
