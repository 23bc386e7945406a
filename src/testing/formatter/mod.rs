//! Tests the formatter on the project's files and on generated programs, in random layouts.
//!
//! | step | module |
//! | --- | --- |
//! | make a program that compiles | `program_generator`, with its three generators |
//! | make a program that only parses, from any rule of the grammar | `grammar` |
//! | put white space and comments between any two of its tokens | `layouts` |
//! | format it twice, and compare the trees and the comments | `../format_promises` |
//!
//! `CSA_FORMATTED_PROGRAMS` sets how many programs of each kind are tried, and `CSA_SEED` the seed
//! of the first. `CSA_FORMATTED_FOLDER` names one more folder of `.csa` files to try.

mod grammar;
mod layouts;

use std::fs;
use std::path::{Path, PathBuf};

use super::format_promises::{check_promises, formatted, parses};
use super::program_generator::campaign::seeds_from_environment;
use super::program_generator::choices::Choices;
use super::program_generator::{irregular, nests, program};
use crate::api::internal::format::source_files_under;
use crate::api::internal::with_large_stack;
use layouts::{with_comments, without_comments};

/// One comment in so many gaps: in every gap, in many, and in few.
const COMMENT_ODDS: [usize; 3] = [1, 6, 60];

/// Checks a program as it is, and in several other layouts.
fn check_layouts(text: &str, choices: &mut Choices) {
    check_promises(text);
    for odds in COMMENT_ODDS {
        check_promises(&with_comments(text, odds, choices));
    }
    let [one, other] = [(); 2].map(|()| formatted(&without_comments(text, choices)));
    pretty_assertions::assert_eq!(one, other, "the old layout shows in the new one");
}

fn check_generated(default_count: u64, generate: fn(Choices) -> String) {
    with_large_stack(|| {
        for seed in seeds_from_environment("CSA_FORMATTED_PROGRAMS", default_count) {
            // The harness shows this only if the test fails.
            println!("seed {seed}");
            let text = generate(Choices::random(seed));
            check_layouts(&text, &mut Choices::random(!seed));
        }
    });
}

#[test]
fn generated_programs_keep_their_trees_and_comments() {
    check_generated(40, |choices| program::generate(choices).text);
}

#[test]
fn generated_nests_keep_their_trees_and_comments() {
    check_generated(40, |choices| nests::nest::generate(choices).program.text);
}

#[test]
fn generated_irregular_loops_keep_their_trees_and_comments() {
    check_generated(40, |choices| irregular::program::generate(choices).text);
}

#[test]
fn sentences_of_the_grammar_keep_their_trees_and_comments() {
    check_generated(500, grammar::generate);
}

#[test]
fn files_keep_their_trees_and_comments() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut folders = Vec::from(["examples", "std", "tests"].map(|name| checkout.join(name)));
    folders.extend(std::env::var_os("CSA_FORMATTED_FOLDER").map(PathBuf::from));
    let files = folders.iter().flat_map(|top| source_files_under(top).files);
    let mut checked = 0;
    with_large_stack(|| {
        for path in files {
            println!("{}", path.display());
            let text = fs::read_to_string(path).unwrap();
            if parses(&text) {
                check_layouts(&text, &mut Choices::random(checked));
                checked += 1;
            }
        }
    });
    println!("{checked} files were checked");
    assert!(checked > 100, "only {checked} files were found");
}
