//! Takes `par` off each loop whose iterations race. `eval` is the judge.

use super::super::case::{Source, evaluate};
use crate::base::value::{Data, ExceptionKind};
use crate::ir::eval::Stop;

/// Returns the numbers of the lines whose `par` is false for some of the `runs`.
pub fn false_promises(text: &str, runs: &[Vec<Data>], max_steps: u64) -> Vec<usize> {
    let lines = text.lines().enumerate();
    let promises: Vec<usize> = lines
        .filter(|(_, line)| line.trim_start().starts_with("par"))
        .map(|(number, _)| number)
        .collect();
    let races = |promise: &usize| {
        let mut others = promises.clone();
        others.retain(|other| other != promise);
        // If the front end refuses the program, the comparison will report that.
        Source::new(&without_promises(text, &others)).is_ok_and(|source| {
            runs.iter().any(|arguments| {
                let outcome = evaluate(&source.kernel, arguments, max_steps);
                matches!(outcome, Err(Stop::Exception(it)) if it.kind == ExceptionKind::DataRace)
            })
        })
    };
    promises.iter().copied().filter(races).collect()
}

/// Removes the first word, which is `par` or `par(N)`, from each line that has one of `numbers`.
pub fn without_promises(text: &str, numbers: &[usize]) -> String {
    let mut edited = String::new();
    for (number, line) in text.lines().enumerate() {
        if numbers.contains(&number) {
            let (mark, _) = line.trim_start().split_once(' ').expect("a loop follows");
            edited += &line.replacen(&format!("{mark} "), "", 1);
        } else {
            edited += line;
        }
        edited.push('\n');
    }
    edited
}
