//! Regression tests for inputs that once made `csa` panic or hang.
//!
//! `docs/fuzzing.md` says how to look for more.

use csa::{Compiler, Configuration, Error};

fn compile_graph(text: &str) -> Result<Configuration, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("main.dfg");
    std::fs::write(&path, text).unwrap();
    Compiler::new().compile_file(path)
}

fn result_of(source: &str, argument: i64) -> Option<i64> {
    let configuration = Compiler::new().compile(source).unwrap();
    let mut run = configuration.launch([argument.into()]).unwrap();
    run.finish().unwrap().scalar()
}

#[test]
fn recursion_that_folds_away_leaves_a_plain_function() {
    let alone = "fn f(a: i64) -> i64 { if a == a { a } else { f(a - 1) } }
                 fn main(a: i64) -> i64 { f(a) }";
    assert_eq!(result_of(alone, 7), Some(7));

    let one_of_two = "fn f(a: i64) -> i64 { if a == a { a } else { g(a) } }
                      fn g(a: i64) -> i64 { if a > 3 { 10 + g(a - 1) } else { f(a) } }
                      fn main(a: i64) -> i64 { 100 * f(a) + g(a) }";
    assert_eq!(result_of(one_of_two, 5), Some(523));
}

#[test]
fn a_graph_with_very_many_parameters_is_read_to_its_end() {
    let parameters: String = (0..100_000)
        .map(|at| format!("a{at}: [i64; n{at}], "))
        .collect();
    let graph = format!("version 1\nfn main({parameters}last: [i64; m + 1])\n");
    let error = compile_graph(&graph).unwrap_err();
    assert!(error.to_string().contains("`m` is not a size"), "{error}");
}
