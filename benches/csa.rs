//! Times the compiler and each engine through the public interface: `cargo bench`

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use csa::{Compiler, Engine, Value};

/// A pipeline in which every operator fires in every cycle.
const DENSE: &str = "
fn main(n: u64) -> u64 {
    loop all = 0 for x in 0..n {
        let x = (x ^ (x >> 7)) * 6364136223846793005 + 1;
        let x = (x ^ (x >> 11)) * 6364136223846793005 + 2;
        let x = (x ^ (x >> 13)) * 6364136223846793005 + 3;
        all ^ x
    }
}";
/// Each step waits for the last, so few operators fire in a cycle.
const SPARSE: &str = include_str!("../examples/collatz.csa");
/// Two loads through the cache for each product.
const MEMORY_BOUND: &str = include_str!("../examples/gemm.csa");

fn compile(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile");
    for (name, source) in [
        ("dense", DENSE),
        ("gemm", MEMORY_BOUND),
        ("sobel", include_str!("../examples/sobel.csa")),
    ] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| Compiler::new().compile(source).expect("it compiles"))
        });
    }
    group.finish();
}

/// Reports throughput in operator firings a second. The JIT's time includes compiling its code.
fn emulate(criterion: &mut Criterion) {
    const SIDE: usize = 96;
    let elements: Vec<f32> = (0..SIDE * SIDE).map(|at| (at % 17) as f32).collect();
    let matrix = Value::array(&[SIDE, SIDE], &elements).expect("the shape fits");
    for (name, source, arguments) in [
        ("dense", DENSE, vec![1_000_000u64.into()]),
        ("sparse", SPARSE, vec![5000i64.into()]),
        ("memory-bound", MEMORY_BOUND, vec![matrix; 3]),
    ] {
        let configuration = Compiler::new().compile(source).expect("it compiles");
        let launch = |engine| {
            let mut run = configuration
                .launch(arguments.clone())
                .expect("the arguments fit");
            run.set_engine(engine);
            run
        };
        let mut reference_run = launch(Engine::Auto);
        reference_run.finish().expect("it finishes");

        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(reference_run.firings()));
        for (name, engine) in [("interpreter", Engine::Interpreter), ("jit", Engine::Jit)] {
            group.bench_function(name, |bencher| {
                bencher.iter_batched_ref(
                    || launch(engine),
                    |run| run.finish().expect("it finishes"),
                    BatchSize::PerIteration,
                );
            });
        }
        group.finish();
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20);
    targets = compile, emulate
}
criterion_main!(benches);
