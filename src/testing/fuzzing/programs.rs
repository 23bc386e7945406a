//! Targets for `.csa` and `.dfg` text. Whatever is accepted is also compiled and run, or formatted.

use super::super::format_promises::{check_promises, parses};
use super::common::{Random, check_rendering};
use super::machine::{launch_and_check, suitable_arguments};
use crate::api::internal::format::format_source;
use crate::api::pipeline::front::{self, FrontOptions, RootFile};
use crate::api::pipeline::with_large_stack;
use crate::api::pipeline::{CompileOptions, Design, Mapping, compile};
use crate::base::source::{Diagnostic, Sources};
use crate::ir::{Level, eval};
use crate::machine::fabric::Fabric;
use crate::machine::graph::text::{self, Text};

const EVAL_LIMITS: eval::Limits = eval::Limits {
    steps: 10_000,
    stack_calls: 100,
    live_bytes: 1 << 20,
};
/// One input in this many is mapped, which costs as much as hundreds of parses.
const INPUTS_PER_MAPPING: usize = 16;

pub fn fuzz_source(input: &[u8]) {
    let program = RootFile {
        name: "main.csa".to_owned(),
        text: String::from_utf8_lossy(input).into(),
        folder: None,
    };
    with_large_stack(|| {
        let mut sources = Sources::default();
        let mut diagnostics = Vec::new();
        let options = FrontOptions::default();
        let kernel = front::kernel(&program, &options, &mut sources, &mut diagnostics);
        assert_eq!(
            kernel.is_none(),
            diagnostics.iter().any(Diagnostic::is_error)
        );
        check_rendering(&diagnostics, &sources);

        let Some(kernel) = kernel else { return };
        if let Some(arguments) = suitable_arguments(&kernel.signature) {
            let nodes = 1;
            _ = eval::run(
                &kernel,
                arguments,
                &EVAL_LIMITS,
                nodes,
                &mut eval::unwatched,
            );
        }
        build_and_run(
            Design::Kernel(kernel),
            &sources,
            &mut Random::seeded_by(input),
        );
    });
}

pub fn fuzz_formatter(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    with_large_stack(|| match format_source("main.csa", &text) {
        Ok(_) => check_promises(&text),
        // Deep indentation can take even a small input past the limit on a file's size.
        Err(error) if error.code() == "source-limit" => {}
        Err(error) => assert!(!parses(&text), "{error}"),
    });
}

pub fn fuzz_graph(input: &[u8]) {
    with_large_stack(|| {
        let mut sources = Sources::default();
        let file = sources.add("main.dfg", &String::from_utf8_lossy(input));
        let (graphs, names) = match text::parse(file, &sources) {
            Ok(parsed) => parsed,
            Err(diagnostics) => return check_rendering(&diagnostics, &sources),
        };
        let printed = Text {
            phases: &graphs,
            names: &names,
        }
        .to_string();
        if let Err(diagnostics) = text::parse(sources.add("printed.dfg", &printed), &sources) {
            panic!("a printed graph does not read back: {diagnostics:?}\n{printed}");
        }
        build_and_run(
            Design::Graph(graphs),
            &sources,
            &mut Random::seeded_by(input),
        );
    });
}

fn build_and_run(design: Design, sources: &Sources, random: &mut Random) {
    let (mapping, fabric_name) = if random.one_in(INPUTS_PER_MAPPING) {
        (Mapping::Mapped, "small")
    } else {
        (Mapping::Unmapped, "default")
    };
    let options = CompileOptions {
        fabric: Fabric::built_in(fabric_name).expect("it is built in"),
        level: random.pick(&[Level::Plain, Level::Size, Level::Size, Level::Speed]),
        fast_math: random.one_in(4),
        ..CompileOptions::default()
    };
    let executable = compile(design, &options, sources, mapping, &mut Vec::new())
        .and_then(|compiled| compiled.executable(options.fabric, sources));
    match executable {
        Ok(executable) => launch_and_check(executable, random),
        Err(error) => check_rendering(&[error], sources),
    }
}
