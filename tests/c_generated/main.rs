//! Tests the C front end against the C compiler, on small random programs.
//!
//! | step | module |
//! | --- | --- |
//! | turn a seed into a program | `functions`, `program` |
//! | build and run it with `cc` | `native` |
//! | run it with `csa`, and shrink it if the two differ | `compare` |
//!
//! The grammar's rules are methods of `generator::Generator`. They are in `functions`,
//! `declarations`, `statements`, `loops`, `expressions` and `places`. A program has no undefined
//! behaviour but signed overflow, which wraps, and nothing in it depends on an open order.
//!
//! | variable | meaning |
//! | --- | --- |
//! | `CSA_C_PROGRAMS` | how many programs are tried |
//! | `CSA_SEED` | the seed of the first |
//! | `CSA_C_WAYS` | the ways to run each, with commas between, such as `eval,run --unmapped` |
//! | `CSA_C_SHRINK` | how many failures are shrunk and shown |
//! | `CSA_BINARY` | another build of `csa` to test |

mod compare;
mod declarations;
mod expressions;
mod functions;
mod generator;
mod loops;
mod native;
mod places;
mod program;
mod random;
mod statements;
mod types;

use std::collections::BTreeMap;
use std::sync::Mutex;

use functions::generate;
use program::Program;

/// How many programs the C compiler is given at once.
const BATCH: usize = 30;
const THREADS: usize = 2;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// Hands batches of seeds and their programs to `check`, on several threads.
fn for_each_batch(check: impl Fn(&[u64], &[Program]) + Sync) {
    let first = setting("CSA_SEED", 0);
    let seeds: Vec<u64> = (first..first + setting("CSA_C_PROGRAMS", 60)).collect();
    let batches = Mutex::new(seeds.chunks(BATCH));
    let next_batch = || batches.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while let Some(seeds) = next_batch() {
                    let programs: Vec<Program> = seeds.iter().map(|seed| generate(*seed)).collect();
                    check(seeds, &programs);
                }
            });
        }
    });
}

fn ways(seed: u64) -> Vec<String> {
    if let Ok(ways) = std::env::var("CSA_C_WAYS") {
        return ways.split(',').map(String::from).collect();
    }
    let second = match seed % 20 {
        0 => "run",
        5 | 15 => "run -O0 --unmapped",
        10 => "run --fabric small",
        13 => "run --jitter 7",
        _ => "run --unmapped",
    };
    vec!["eval".to_string(), second.to_string()]
}

#[test]
fn csa_agrees_with_the_c_compiler() {
    let most_shown = setting("CSA_C_SHRINK", 10) as usize;
    let failed_seeds = Mutex::new(BTreeMap::<String, Vec<u64>>::new());
    for_each_batch(|seeds, programs| {
        let outcomes = native::run(programs, native::REFERENCE).unwrap();
        for ((seed, program), wanted) in seeds.iter().zip(programs).zip(&outcomes) {
            let first_difference = ways(*seed).into_iter().find_map(|way| {
                compare::difference(program, &way, wanted).map(|found| (way, found))
            });
            let Some((way, found)) = first_difference else {
                continue;
            };
            let mut failed = failed_seeds.lock().unwrap();
            let earlier: usize = failed.values().map(Vec::len).sum();
            failed
                .entry(format!("{way}: {}", found.kind))
                .or_default()
                .push(*seed);
            drop(failed);
            if earlier < most_shown {
                let (small, found) = compare::shrink(program.clone(), &way, found);
                let text = small.text();
                println!(
                    "seed {seed}, csa {way}: {}\n{}\n{text}",
                    found.kind, found.details
                );
            }
        }
    });
    let failed = failed_seeds.into_inner().unwrap();
    for (kind, seeds) in &failed {
        println!(
            "{kind}: {} programs, such as {:?}",
            seeds.len(),
            &seeds[..seeds.len().min(12)]
        );
    }
    assert!(failed.is_empty(), "csa differs from the C compiler");
}

#[test]
#[ignore = "checks the generator itself, and needs the C compiler's sanitisers"]
fn the_programs_are_well_defined() {
    // At `-O2`, GCC 12's built-in `memmove` may copy a byte where the size is 0.
    let builds = [native::SANITISED, "-O2 -fopenmp -fno-builtin"];
    let agree = |programs: &[Program]| -> Result<(), String> {
        let wanted = native::run(programs, native::REFERENCE)?;
        for flags in builds {
            let got = native::run(programs, flags)?;
            if got != wanted
                || got
                    .iter()
                    .any(|it| it.result < 0 || it.printed.contains('n'))
            {
                return Err(format!(
                    "{flags} gives {got:?}, and the reference gives {wanted:?}"
                ));
            }
        }
        Ok(())
    };
    for_each_batch(|seeds, programs| {
        let Err(problem) = agree(programs) else {
            return;
        };
        for (seed, program) in seeds.iter().zip(programs) {
            if let Err(problem) = agree(std::slice::from_ref(program)) {
                panic!("seed {seed}: {problem}\n{}", program.text());
            }
        }
        panic!("seeds {seeds:?}: {problem}");
    });
}
