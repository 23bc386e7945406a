//! The engines agree on accesses that range over many pages and cache lines.

use csa::{Compiler, Configuration, Engine, Stop};

const COUNT: usize = 40_000;
/// A prime, so that multiplying by it permutes the indices.
const STEP: usize = 7919;

/// What both engines must give alike.
#[derive(PartialEq)]
struct Observed {
    snapshot_midway: Vec<u8>,
    cycles: u64,
}

fn scatter(configuration: &Configuration, engine: Engine) -> Observed {
    // The zeros at the start leave the pages of `b` unwritten until generated code is running.
    let a: Vec<i16> = (0..COUNT)
        .map(|at| if at < 5000 { 0 } else { at as i16 })
        .collect();
    let mut expected = vec![0i64; COUNT];
    for (at, &element) in a.iter().enumerate() {
        expected[at * STEP % COUNT] = element.into();
    }

    let arguments = [a.into(), vec![0i64; COUNT].into()];
    let mut run = configuration.launch(arguments).unwrap();
    run.set_engine(engine);
    assert_eq!(run.step(30_000), Stop::Paused);
    let snapshot_midway = run.extract().as_bytes().to_vec();
    let b = run.final_arguments().unwrap()[1].elements();
    assert!(b == Some(expected), "{engine:?}");
    Observed {
        snapshot_midway,
        cycles: run.cycles(),
    }
}

#[test]
fn a_scatter_into_unwritten_pages_leaves_the_same_state_in_both_engines() {
    let source = format!(
        "fn main(a: [i16; n], b: mut [i64; n]) {{
            for i in 0..n {{ b[i * {STEP} % n] = a[i] as i64; }}
        }}"
    );
    for (key, value) in [
        ("memory.model", "fixed"),
        ("memory.banks", "2"),
        ("cache.bytes", "1048576"),
    ] {
        println!("with {key}={value}");
        let configuration = Compiler::new().set(key, value).compile(&source).unwrap();
        let interpreted = scatter(&configuration, Engine::Interpreter);
        let compiled = scatter(&configuration, Engine::Jit);
        assert!(interpreted == compiled);
    }
}
