//! The engines agree on accesses that range over many pages and cache lines.

use csa::{Compiler, Engine, Stop};

const COUNT: usize = 40_000;
const STEP: usize = 7919;

#[test]
fn a_scatter_into_untouched_pages_leaves_the_same_state_in_both_engines() {
    let source = format!(
        "fn main(a: [i16; n], b: mut [i64; n]) {{ for i in 0..n {{ b[i * {STEP} % n] = a[i] as i64; }} }}"
    );
    // The zeros at the start keep the pages of `b` untouched until generated code is running.
    let a: Vec<i16> = (0..COUNT)
        .map(|at| if at < 5000 { 0 } else { at as i16 })
        .collect();
    let mut expected = vec![0i64; COUNT];
    a.iter()
        .enumerate()
        .for_each(|(at, &element)| expected[at * STEP % COUNT] = element.into());

    for (key, value) in [
        ("memory.model", "fixed"),
        ("memory.banks", "2"),
        ("cache.bytes", "1048576"),
    ] {
        let configuration = Compiler::new().set(key, value).compile(&source).unwrap();
        let [interpreted, generated] = [Engine::Interpreter, Engine::Jit].map(|engine| {
            let mut run = configuration
                .launch([a.clone().into(), vec![0i64; COUNT].into()])
                .unwrap();
            run.set_engine(engine);
            assert_eq!(run.step(30_000), Stop::Paused);
            let midway = run.extract().as_bytes().to_vec();
            assert!(
                run.final_arguments().unwrap()[1].elements() == Some(expected.clone()),
                "{key}, {engine:?}"
            );
            (midway, run.cycles())
        });
        assert!(interpreted == generated, "{key}");
    }
}
