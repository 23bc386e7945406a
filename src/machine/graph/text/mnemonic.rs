//! Finds an operator by its mnemonic, and suggests a mnemonic when there is no such operator.
//!
//! The index is built by printing every operator, so parsing and printing cannot disagree.

use rustc_hash::FxHashMap;

use super::errors::malformed;
use super::tokens::Token;
use crate::base::source::{Diagnostic, nearest};
use crate::machine::operator::Operator;

/// What a suggestion offers for the operators that have a number in their mnemonic.
const NUMBERED_EXAMPLES: [&str; 9] = [
    "result.0",
    "keep.0",
    "buffer.16",
    "ahead.2.16",
    "cursor.8",
    "dispatch.16",
    "queued_load.i64.0.0",
    "queued_store.i64.0.1",
    "announce.i64.0.1",
];

/// An index of the operators that have no number in their mnemonic.
pub struct Mnemonics {
    /// The mnemonics in a fixed order, so that a suggestion does not depend on hashing.
    in_order: Vec<String>,
    by_name: FxHashMap<String, Operator>,
}

impl Mnemonics {
    pub fn new() -> Mnemonics {
        let operators = Operator::all_unnumbered();
        let in_order: Vec<String> = operators.iter().map(Operator::to_string).collect();
        Mnemonics {
            by_name: in_order.iter().cloned().zip(operators).collect(),
            in_order,
        }
    }

    pub fn find_quietly(&self, name: &str) -> Option<Operator> {
        Operator::parse_numbered(name).or_else(|| self.by_name.get(name).copied())
    }

    /// Returns the operator that `name` spells, or an error with a suggestion.
    pub fn find(&self, name: Token) -> Result<Operator, Diagnostic> {
        self.find_quietly(name.text).ok_or_else(|| {
            let message = format!("there is no operator `{}`", name.text);
            malformed(message, name.span, "not an operator").help(self.suggestion(name.text))
        })
    }

    fn suggestion(&self, unknown: &str) -> String {
        let names = || {
            self.in_order
                .iter()
                .map(String::as_str)
                .chain(NUMBERED_EXAMPLES)
        };
        // The user may have left the type off. The example is then for `i64`, if there is one.
        let start = format!("{unknown}.");
        let completed = names()
            .filter(|full| full.starts_with(&start))
            .min_by_key(|full| !full.ends_with("i64"));
        if let Some(full) = completed {
            return format!("its name has more parts, as in `{full}`");
        }
        match nearest(unknown, names()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "the manual's page on the fabric lists the operators".to_owned(),
        }
    }
}
