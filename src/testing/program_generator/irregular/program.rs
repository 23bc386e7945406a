//! Generates a whole test: a program of one or two loop nests, its fabrics, and two runs.

use super::super::choices::Choices;
use super::super::program::comma_separated;
use super::super::way::Settings;
use super::generator::Generator;
use super::parameters::{Plan, parameters_of};
use crate::base::value::Data;
use crate::testing::program_generator::text::{lines_to_print_after, with_prints};

/// The keys that a fabric with few resources may change, each with its values.
const SCARCITIES: [(&str, &[u32]); 7] = [
    ("load_store_queues.entries", &[2, 3, 8]),
    ("storage.buffer_tokens", &[4, 8, 16]),
    ("pes.storage", &[0, 2, 6]),
    ("memory.in_flight", &[1, 2, 5]),
    ("memory.banks", &[1, 2]),
    ("queues.word", &[2]),
    ("queues.bit", &[2]),
];

pub struct Program {
    pub text: String,
    pub parameters: Vec<&'static str>,
    /// The arguments of each run.
    pub runs: Vec<Vec<Data>>,
    pub jitter: u64,
    /// The default fabric with the smallest queues.
    pub tight: Settings,
    /// A fabric with few resources, for which the program is compiled again.
    pub scarce: Option<Settings>,
    /// A fabric on which it is placed and routed.
    pub placed: Option<Settings>,
    /// The choices that were made. Replaying them gives the same test.
    pub recording: Vec<u32>,
}

pub fn generate(mut choices: Choices) -> Program {
    let jitter = choices.below(1000) as u64;
    let tight = tight_settings(&mut choices);
    let scarce = scarce_settings(&mut choices);
    let placed = placed_settings(&mut choices);
    let plans = [Plan::pick(&mut choices), Plan::pick(&mut choices)];

    let mut generator = Generator::new(choices);
    let mut body = generator.choose_tables();
    body += &generator.nest();
    if generator.choices.one_in(6) {
        body += &generator.nest();
    }
    let results = &generator.scope.variables;
    let types: Vec<String> = results.iter().map(|it| it.ty.to_string()).collect();
    body += &format!("({})\n", comma_separated(results, |it| &it.name));

    let parameters = parameters_of(&body, generator.types);
    let declarations = comma_separated(&parameters, |it| &it.declaration);
    let arguments = |plan: &Plan| plan.arguments(&parameters, generator.is_quadratic);
    let types = types.join(", ");
    let text = format!("fn main({declarations}) -> ({types}) {{\n{body}}}\n");
    let printing = lines_to_print_after(&text, &mut generator.choices);
    Program {
        text: with_prints(&text, &printing),
        runs: plans.iter().map(arguments).collect(),
        parameters: parameters.iter().map(|it| it.name).collect(),
        jitter,
        tight,
        scarce,
        placed,
        recording: generator.choices.recording,
    }
}

fn tight_settings(choices: &mut Choices) -> Settings {
    let keys = vec![
        ("queues.word", 2),
        ("queues.bit", 2),
        ("load_store_queues.entries", 2),
        ("memory.in_flight", choices.pick(&[1, 2])),
    ];
    Settings {
        built_in: "default",
        keys,
    }
}

/// It makes the same number of choices whatever it returns, so that shrinking can drop the fabric.
fn scarce_settings(choices: &mut Choices) -> Option<Settings> {
    let mut keys = vec![("load_store_queues.count", choices.pick(&[0, 1, 1, 4]))];
    for (key, values) in SCARCITIES {
        let value = choices.pick(values);
        if choices.one_in(4) {
            keys.push((key, value));
        }
    }
    choices.one_in(5).then_some(Settings {
        built_in: "default",
        keys,
    })
}

/// Placing, routing and generating code take far longer than the rest, so few programs do it.
fn placed_settings(choices: &mut Choices) -> Option<Settings> {
    let built_in = choices.pick(&["default", "default", "small", "tiled"]);
    let keys = vec![("load_store_queues.entries", choices.pick(&[32, 32, 2]))];
    choices.one_in(15).then_some(Settings { built_in, keys })
}
